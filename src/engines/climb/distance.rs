//! How far a state is from satisfying a formula: the branch distance of Korel, "Automated Software Test Data
//! Generation" (1990).

use crate::logic::{Evaluator, Op, Relation, Term, Valuation};

/// For a location, a flag or a pointer that is wrong. It outweighs any difference between numbers.
const MISMATCH: f64 = 1e9;
/// For a strict comparison that fails at its very bound.
const HAIR: f64 = 1e-3;

/// 0 just if `formula` has this `truth`, and otherwise the less, the nearer the state is to that.
pub fn distance<V: Valuation>(formula: &Term, truth: bool, state: &mut Evaluator<V>) -> f64 {
    let args = formula.args();
    // All parts have to be mended, or else the nearest.
    let needs_all = (*formula.op() == Op::Or) != truth;
    let join = |sum: f64, part: f64| if needs_all { sum + part } else { sum.min(part) };
    let neutral = if needs_all { 0.0 } else { f64::INFINITY };
    match formula.op() {
        Op::Not => distance(&args[0], !truth, state),
        Op::And | Op::Or => args.iter().map(|arg| distance(arg, truth, state)).fold(neutral, join),
        Op::Forall(binder) => {
            let mut total = neutral;
            state.for_all(&[*binder], &mut |each| {
                total = join(total, distance(&args[0], truth, each));
                true
            });
            total
        }
        _ if state.holds(formula) == truth => 0.0,
        Op::Compare(Relation::Eq) if !truth => HAIR,
        Op::Compare(_) => state.value(&args[0]).abs().to_f64() + HAIR,
        _ => MISMATCH,
    }
}
