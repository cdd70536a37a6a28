//! Moving a solver to a model whose numbers are easy to read.

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::kernel::Query;
use crate::logic::{Rational, Term};

/// What to try for a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    /// A smaller denominator.
    Round,
    /// Zero, and else a smaller denominator.
    Zero,
    /// A power of ten well below it, and else a smaller denominator. Ten leaves room for whole numbers below it.
    Small,
}

/// After `Sat` under `assumptions`: moves to a model where each of `numbers`, in turn, is as simple as it can be.
pub fn prefer_simple(
    query: &mut Query,
    mut assumptions: Vec<Term>,
    numbers: &[(Term, Preference)],
) -> Result<(), GaveUp> {
    let values_in = |query: &Query| numbers.iter().map(|(number, _)| query.solver.model().value(number)).collect_vec();
    let mut values = values_in(query);
    let mut has_model = true;
    for (k, (number, preference)) in numbers.iter().enumerate() {
        let pinned = |value: &Rational| number.equals(&Term::number(value.clone()));
        for candidate in simpler_than(&values[k], *preference) {
            has_model = query.is_sat(&[&assumptions[..], &[pinned(&candidate)]].concat())?;
            if has_model {
                values = values_in(query);
                break;
            }
        }
        assumptions.push(pinned(&values[k]));
    }
    if !has_model && !query.is_sat(&assumptions)? {
        return Err(GaveUp::Internal("the solver rejects values that it gave".to_owned()));
    }
    Ok(())
}

/// Numbers worth trying in place of `value`, simplest first.
fn simpler_than(value: &Rational, preference: Preference) -> Vec<Rational> {
    let mut candidates = Vec::new();
    if preference == Preference::Zero {
        candidates.push(Rational::ZERO);
    }
    if preference == Preference::Small {
        let powers = [10, 100, 1000].map(Rational::from);
        candidates.extend(powers.into_iter().filter(|power| power + power < *value));
    }
    for parts in [1, 2, 4, 10].map(Rational::from) {
        let scaled = value * &parts;
        let nearby = [&scaled.ceil() / &parts, &scaled.floor() / &parts];
        candidates.extend(nearby.into_iter().filter(|near| near.denominator() < value.denominator()));
    }
    candidates.into_iter().filter(|candidate| candidate != value).unique().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_parameter_is_tried_smaller_and_a_small_one_is_left() {
        let tried = |value: &str| simpler_than(&value.parse().unwrap(), Preference::Small).iter().join(" ");
        assert_eq!(tried("3598"), "10 100 1000");
        assert_eq!(tried("150"), "10");
        assert_eq!(tried("12"), "");
        assert_eq!(tried("5/2"), "3 2");
    }
}
