//! Symbols that stay close to the user's names, and mean nothing else to a solver.

use rustc_hash::{FxHashMap, FxHashSet};

/// Words of the standard, its theories and the common solvers. Quoting does not free them: `|and|` is `and`.
const RESERVED: &str = "! _ as BINARY DECIMAL HEXADECIMAL NUMERAL STRING exists forall lambda let match par is update \
    assert echo exit pop push reset simplify include const char true false not and or xor implies iff distinct if ite \
    equals equiv abs div mod rem div0 mod0 rem0 divisible iand to_real to_int is_int exp sqrt sin cos tan sec csc cot arcsin \
    arccos arctan arcsec arccsc arccot asin acos atan sinh cosh tanh asinh acosh atanh pi euler select store eqrange \
    map default union intersection difference complement setminus subset member insert nil head tail concat extract \
    repeat zero_extend sign_extend rotate_left rotate_right ext_rotate_left ext_rotate_right int2bv nat2bv bit0 bit1 \
    bit2bool mkbv fp to_fp to_fp_unsigned to_ieee_bv NaN RNE RNA RTP RTN RTZ roundNearestTiesToEven \
    roundNearestTiesToAway roundTowardPositive roundTowardNegative roundTowardZero tuple sep pto wand pbeq pbge pble";
/// Theories name whole families of functions in these ways.
const RESERVED_PREFIXES: [&str; 15] = [
    "bv", "bag.", "dt.", "ff.", "fp.", "int.", "re.", "real.", "rel.", "sep.", "seq.", "set.", "str.", "table.",
    "tuple.",
];

/// The symbols of one script.
#[derive(Clone, Default)]
pub struct Names {
    taken: FxHashSet<String>,
    uses: FxHashMap<String, usize>,
}

impl Names {
    /// A symbol that differs from all earlier ones, and is `wanted` itself if it can be.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let base = harmless(wanted);
        let uses = self.uses.entry(base.clone()).or_default();
        loop {
            *uses += 1;
            let name = if *uses == 1 { base.clone() } else { format!("{base}!{uses}") };
            if self.taken.insert(name.clone()) {
                let is_simple = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.!%".contains(c));
                return if is_simple { name } else { format!("|{name}|") };
            }
        }
    }
}

/// Bars and backslashes cannot be quoted, and solvers disagree on all but printable ASCII.
fn harmless(wanted: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"|\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let name: String = wanted.bytes().map(escape).collect();
    // Operators, numerals and a solver's own symbols start with something else, and commands hold a hyphen.
    if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') || name.contains('-') {
        return format!("_{name}_");
    }
    let is_reserved = RESERVED.split_whitespace().any(|word| word == name)
        || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    if is_reserved { name + "_" } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_symbol_of_its_own() {
        let mut names = Names::default();
        let wanted = ["x", "x", "x!2", "x'", "and", "and_", "a|b\\\n", "1", "+", "check-sat", "set.card", "é"];
        let symbols = [
            "x",
            "x!2",
            "x!2!2",
            "|x'|",
            "and_",
            "and_!2",
            "a%7Cb%5C%0A",
            "_1_",
            "|_+_|",
            "|_check-sat_|",
            "set.card_",
            "_%C3%A9_",
        ];
        assert_eq!(wanted.map(|name| names.fresh(name)), symbols);
    }
}
