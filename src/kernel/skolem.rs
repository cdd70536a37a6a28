//! Skolemisation: constants for the processes that a formula says exist.

use crate::logic::{Op, Term};

/// Replaces each existential that stands under no universal by a witness, numbered from `first` on. Also returns the
/// first number that is still free.
///
/// The result is satisfiable exactly if `formula` is, provided that nothing else constrains those witnesses. The cases
/// of a disjunction share their witnesses, since one true case is enough.
pub fn skolemize(formula: &Term, first: usize) -> (Term, usize) {
    let mut next = first;
    let named = name_witnesses(formula, true, &mut next);
    (named, next)
}

/// How many processes it takes, at most, to show that `formula` is false, not counting nested existentials.
pub fn width(formula: &Term) -> usize {
    skolemize(&formula.not(), 0).1
}

fn name_witnesses(formula: &Term, positive: bool, next: &mut usize) -> Term {
    if !formula.has_quantifier() {
        return formula.clone();
    }
    match formula.op() {
        Op::Forall(_) if positive => formula.clone(),
        Op::Forall(binder) => {
            let instance = formula.args()[0].bind(&[*binder], &[Term::witness(*next)]);
            *next += 1;
            name_witnesses(&instance, positive, next)
        }
        Op::Not => formula.map_args(|arg| name_witnesses(arg, !positive, next)),
        // What a count says of a process may matter whether it is true or false.
        op if !matches!(op, Op::And | Op::Or) => formula.clone(),
        op if (*op == Op::And) == positive => formula.map_args(|conjunct| name_witnesses(conjunct, positive, next)),
        _ => {
            let first = *next;
            formula.map_args(|case| {
                let mut own = first;
                let named = name_witnesses(case, positive, &mut own);
                *next = own.max(*next);
                named
            })
        }
    }
}
