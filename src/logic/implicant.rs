//! From a formula and one of its models to a conjunction of literals that implies it.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{Evaluator, Op, Sort, Term, Valuation};

/// In the order in which they were found.
pub type Literals = IndexSet<Term, FxBuildHasher>;

/// Adds literals without `if` that hold in `model` and imply `formula`, which is quantifier-free and holds there.
pub fn implicant<V: Valuation + ?Sized>(formula: &Term, model: &mut Evaluator<V>, literals: &mut Literals) {
    explain(formula, true, model, literals);
}

/// Adds the reasons why `formula` has this `truth` in `model`.
fn explain<V: Valuation + ?Sized>(formula: &Term, truth: bool, model: &mut Evaluator<V>, literals: &mut Literals) {
    let args = formula.args();
    match (formula.op(), truth) {
        (Op::Value(_), _) => {}
        (Op::Not, _) => explain(&args[0], !truth, model, literals),
        (Op::And, true) | (Op::Or, false) => args.iter().for_each(|arg| explain(arg, truth, model, literals)),
        (Op::And, false) | (Op::Or, true) => {
            // One operand decides it, best of all one that is among the literals already.
            let reasons = args.iter().filter(|arg| model.holds(arg) == truth).collect_vec();
            let is_explained = reasons.iter().any(|reason| literals.contains(&reason.with_sign(truth)));
            if !is_explained && let Some(reason) = reasons.first() {
                explain(reason, truth, model, literals);
            }
        }
        (Op::Eq, _) if args[0].sort() == Sort::Bool => {
            for arg in args {
                explain(arg, model.holds(arg), model, literals);
            }
        }
        _ => explain_atom(formula, truth, model, literals),
    }
}

/// Follows the branch that `model` takes in each `if` of `atom`.
fn explain_atom<V: Valuation + ?Sized>(atom: &Term, truth: bool, model: &mut Evaluator<V>, literals: &mut Literals) {
    let Some(choice) = atom.find(&mut |part| *part.op() == Op::Ite) else {
        literals.insert(atom.with_sign(truth));
        return;
    };
    let [condition, then, otherwise] = choice.args() else { unreachable!("`if` has three parts") };
    let taken = model.holds(condition);
    explain(condition, taken, model, literals);
    explain(&atom.replace(choice, if taken { then } else { otherwise }), truth, model, literals);
}
