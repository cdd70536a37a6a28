//! Symbols that stay close to the user's names, and mean nothing else to a solver.

use rustc_hash::{FxHashMap, FxHashSet};

/// Starts every name that comes from the model. Each solver reserves words of its own, which quoting does not free
/// (`|and|` is `and`), but no word of the standard, of a theory or of a solver starts with this.
const MARK: char = '$';

/// The symbols of one script. Each differs from all earlier ones.
#[derive(Clone, Default)]
pub struct Names {
    taken: FxHashSet<String>,
    uses: FxHashMap<String, usize>,
}

impl Names {
    /// A symbol for what the model calls `name`, which may be any text.
    pub fn for_user(&mut self, name: &str) -> String {
        let quotable: String = name.bytes().map(escape).collect();
        self.unique(format!("{MARK}{quotable}"))
    }

    /// A symbol for something of the script's own, such as a bound variable.
    pub fn own(&mut self, word: &'static str) -> String {
        self.unique(word.to_owned())
    }

    fn unique(&mut self, base: String) -> String {
        let uses = self.uses.entry(base.clone()).or_default();
        loop {
            *uses += 1;
            let name = if *uses == 1 { base.clone() } else { format!("{base}!{uses}") };
            if self.taken.insert(name.clone()) {
                let is_simple = name.chars().all(|c| c.is_ascii_alphanumeric() || "$_.!%".contains(c));
                return if is_simple { name } else { format!("|{name}|") };
            }
        }
    }
}

/// Bars and backslashes cannot be quoted, and solvers disagree on all but printable ASCII.
fn escape(byte: u8) -> String {
    match byte {
        b' '..=b'~' if !b"|\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_symbol_of_its_own() {
        let mut names = Names::default();
        assert_eq!([names.own("x"), names.own("x")], ["x", "x!2"]);
        for (name, symbol) in [
            ("x", "$x"),
            ("x", "$x!2"),
            ("x!2", "$x!2!2"),
            ("$x", "$$x"),
            ("x'", "|$x'|"),
            ("and", "$and"),
            ("a|b\\\n", "$a%7Cb%5C%0A"),
            ("1", "$1"),
            ("check-sat", "|$check-sat|"),
            ("é", "$%C3%A9"),
        ] {
            assert_eq!(names.for_user(name), symbol);
        }
    }
}
