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

/// The closed existentials of some hypotheses, each with a witness for its outermost process.
///
/// Such a formula has one truth, whatever universals it stands under, so one witness does for all its instances.
pub struct ClosedExistentials {
    first: usize,
    /// The `Forall`s whose negations they are.
    named: Vec<Term>,
}

impl ClosedExistentials {
    /// Each widens every window.
    const MOST: usize = 3;

    /// The witnesses are numbered from `first` on.
    pub fn new(first: usize) -> Self {
        Self { first, named: Vec::new() }
    }

    /// The first number that is still free.
    pub fn end(&self) -> usize {
        self.first + self.named.len()
    }

    /// `formula` with witnesses for some of them. It may be assumed in place of `formula`, but not negated.
    pub fn named_in(&mut self, formula: &Term, positive: bool) -> Term {
        match formula.op() {
            _ if !formula.has_quantifier() => formula.clone(),
            Op::Not => formula.map_args(|arg| self.named_in(arg, !positive)),
            Op::Forall(binder) if !positive => match self.witness_for(formula) {
                Some(witness) => formula.args()[0].bind(&[*binder], &[witness]),
                None => formula.clone(),
            },
            Op::And | Op::Or | Op::Forall(_) => formula.map_args(|arg| self.named_in(arg, positive)),
            _ => formula.clone(),
        }
    }

    fn witness_for(&mut self, quantifier: &Term) -> Option<Term> {
        if self.named.len() < Self::MOST && !self.named.contains(quantifier) && quantifier.free_binders().is_empty() {
            self.named.push(quantifier.clone());
        }
        self.named.iter().position(|known| known == quantifier).map(|k| Term::witness(self.first + k))
    }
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
