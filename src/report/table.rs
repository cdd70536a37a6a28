//! The layout of text for the terminal.

use itertools::Itertools;

/// Left-aligned columns, two spaces apart. A column with nothing in it takes no room.
pub(super) fn table(rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (cell, width) in row.iter().zip(&mut widths) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            // Formatting cannot pad to a width past 65,535.
            line += cell;
            line += &" ".repeat(width - cell.chars().count() + 2);
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

/// A whole report: those of `sections` that are not empty, with a blank line between them.
pub(super) fn paragraphs(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|section| !section.is_empty()).join("\n\n") + "\n"
}
