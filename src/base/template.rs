//! Templates, in which every value is escaped.

use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

/// Fills in the first of `templates`, which may import the others by name.
pub fn render(templates: &[(&str, &str)], context: impl Serialize) -> String {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_keep_trailing_newline(true);
    for (name, text) in templates {
        environment.add_template(name, text).expect("the built-in templates are well formed");
    }
    let (first, _) = templates[0];
    let template = environment.get_template(first).expect("it was just added");
    let text = template.render(context).expect("the built-in templates fit their data");
    // XML has no way to write these, not even escaped.
    let is_unwritable = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unwritable, "\u{fffd}")
}
