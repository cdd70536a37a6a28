//! Phrases that messages share.

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `text` from a file in backticks, with escapes for what cannot be seen.
pub fn quoted(text: &str) -> String {
    match text {
        "'" | "\"" | "\\" => format!("`{text}`"),
        _ => format!("`{}`", text.escape_debug()),
    }
}
