//! The one-point rule, for neighbours: `forall j: j = i + 1 implies f(j)` says `f(i + 1)` if `i + 1` is a process.
//!
//! Instantiation finds a neighbour only where it is a subscript, so every other spelling is brought to that one.

use itertools::Itertools;

use super::{BinderId, Constraint, Op, Relation, RingFunction, Term};

/// A premise is split into at most this many cases.
const MAX_CASES: usize = 4;

impl Term {
    /// The same as [`Term::forall`], with no quantifier for a binder that a premise equates with a computed id.
    /// If `by_adjacency`, a premise `adjacent(a, b)` counts as `b = succ(a)`.
    pub fn forall_with_neighbours(binders: &[BinderId], body: Term, by_adjacency: bool) -> Self {
        let mut formula = body;
        for &binder in binders.iter().rev() {
            formula = match (Premises { binder, by_adjacency }).points(&formula.not()) {
                Some(points) => Term::all(points.into_iter().unique().map(|point| at_point(binder, &formula, point))),
                None => Term::forall(&[binder], formula),
            };
        }
        formula
    }
}

fn at_point(binder: BinderId, body: &Term, point: Term) -> Term {
    let is_process = match RingFunction::recognise(&point) {
        Some((RingFunction::Successor | RingFunction::Predecessor, of)) if of[0].names_a_process() => Term::truth(true),
        _ => point.is_process(),
    };
    let instance = body.rewrite(&mut |part| {
        let [a, b] = part.as_none_between().filter(|ends| ends.iter().all(Term::names_a_process))?;
        let is_of_point =
            |from: &Term, to: &Term, step: Term| *to == Term::bound(binder) && from != to && step == point;
        (is_of_point(&a, &b, a.successor()) || is_of_point(&b, &a, b.predecessor())).then(|| Term::truth(true))
    });
    is_process.implies(&instance.bind(&[binder], &[point]))
}

/// Reads off a formula which few processes can satisfy it.
struct Premises {
    binder: BinderId,
    by_adjacency: bool,
}

impl Premises {
    /// Ids of which the binder is one, wherever `formula` holds. At least one of them is computed.
    fn points(&self, formula: &Term) -> Option<Vec<Term>> {
        let points = self.candidates(formula)?;
        let is_computed = |point: &Term| matches!(point.op(), Op::Sum(_) | Op::Ite);
        (points.len() <= MAX_CASES && points.iter().any(is_computed)).then_some(points)
    }

    fn candidates(&self, formula: &Term) -> Option<Vec<Term>> {
        let (atom, positive) = formula.atom();
        let parts = || atom.args().iter().map(move |part| part.with_sign(positive));
        match (atom.op(), positive) {
            (Op::And, true) | (Op::Or, false) => {
                parts().find_map(|part| self.points(&part)).or_else(|| parts().find_map(|part| self.candidates(&part)))
            }
            (Op::Or, true) | (Op::And, false) => {
                let cases: Option<Vec<Vec<Term>>> = parts().map(|part| self.candidates(&part)).collect();
                Some(cases?.concat())
            }
            (Op::Forall(_), true) if self.by_adjacency => Some(vec![self.adjacent(atom)?]),
            (Op::Eq | Op::Compare(Relation::Eq), true) => Some(vec![self.solution(atom)?]),
            _ => None,
        }
    }

    /// The value that `equation` gives the binder, if that is a whole number made of ids.
    fn solution(&self, equation: &Term) -> Option<Term> {
        let solved = Constraint::of(equation)?.expression.solved_for(&Term::bound(self.binder))?;
        let point = solved.to_term().into_id_if_whole();
        let is_of_ids = solved.is_integral() && !point.has_numeric_read() && !point.has_quantifier();
        (is_of_ids && !point.mentions_binder(self.binder)).then_some(point)
    }

    fn adjacent(&self, formula: &Term) -> Option<Term> {
        let [a, b] = formula.as_none_between().filter(|ends| ends.iter().all(Term::names_a_process))?;
        match [&a, &b].map(|end| *end == Term::bound(self.binder)) {
            [false, true] => Some(a.successor()),
            [true, false] => Some(b.predecessor()),
            _ => None,
        }
    }
}
