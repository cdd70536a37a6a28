//! How much room text takes in the page's monospace font.

/// An upper estimate in pixels, for the font size of 12 that all pictures use.
const CHARACTER_WIDTH: f64 = 7.3;

/// The width of a line in pixels.
pub fn width_of(text: &str) -> f64 {
    (text.chars().count() as f64 * CHARACTER_WIDTH).ceil()
}

/// At most `room` characters.
pub fn clipped(text: &str, room: usize) -> String {
    if text.chars().count() <= room {
        text.to_owned()
    } else {
        text.chars().take(room.saturating_sub(1)).collect::<String>() + "…"
    }
}
