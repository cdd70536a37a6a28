//! The ring 1, ..., N, 1 of the processes, in terms of the order and the arithmetic of ids.

use itertools::Itertools;

use super::{BinderId, Op, Term};

/// A function on the ring. It has no operator of its own, so a term is recognised as one by its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RingFunction {
    Successor,
    Predecessor,
    /// The steps up from the first argument to the second.
    Distance,
}

impl RingFunction {
    pub const ALL: [Self; 3] = [Self::Successor, Self::Predecessor, Self::Distance];

    /// As it is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Successor => "succ",
            Self::Predecessor => "pred",
            Self::Distance => "distance",
        }
    }

    pub fn arity(self) -> usize {
        if self == Self::Distance { 2 } else { 1 }
    }

    /// Its value at `ids` on the ring from 1 to `last`.
    pub fn on_ring(self, last: &Term, ids: &[Term]) -> Term {
        let one = Term::int(1);
        let id = &ids[0];
        match self {
            Self::Successor => Term::ite(&id.equals(last), one.clone(), id.plus(&one)),
            Self::Predecessor => Term::ite(&id.equals(&one), last.clone(), id.minus(&one)),
            Self::Distance => {
                let straight = ids[1].minus(id);
                Term::ite(&id.at_most(&ids[1]), straight.clone(), straight.plus(last))
            }
        }
    }

    /// The function and the arguments of which `term` is the value.
    pub fn recognise(term: &Term) -> Option<(Self, Vec<Term>)> {
        let (Op::Ite, [test, ..]) = (term.op(), term.args()) else { return None };
        let compared = test.atom().0.args().iter().filter(|side| side.sort().is_id()).cloned().collect_vec();
        Self::ALL.into_iter().find_map(|function| {
            let mut arguments = compared.iter().cloned().permutations(function.arity());
            arguments.find(|ids| function.on_ring(&Term::size(), ids) == *term).map(|ids| (function, ids))
        })
    }
}

impl Term {
    pub fn successor(&self) -> Self {
        RingFunction::Successor.on_ring(&Self::size(), std::slice::from_ref(self))
    }

    pub fn predecessor(&self) -> Self {
        RingFunction::Predecessor.on_ring(&Self::size(), std::slice::from_ref(self))
    }

    /// Going up the ring from `a`, `b` comes strictly before `c`, and `c` before `a` comes again.
    pub fn between(a: &Term, b: &Term, c: &Term) -> Self {
        Self::any([(a, b, c), (b, c, a), (c, a, b)].map(|(x, y, z)| x.less(y).and(&y.less(z))))
    }

    /// That every process but `a` and `b` comes after `b`, going up from `a`. Of two processes, it says that `b` is the
    /// successor of `a`, with no arithmetic. `binder` must not be free in either.
    pub fn none_between(a: &Term, b: &Term, binder: BinderId) -> Self {
        let other = Self::bound(binder);
        Self::forall(&[binder], Self::any([other.equals(a), other.equals(b), Self::between(a, b, &other)]))
    }

    /// The `a` and `b` of [`none_between`](Self::none_between), if it has that form.
    pub(super) fn as_none_between(&self) -> Option<[Term; 2]> {
        let Op::Forall(binder) = self.op() else { return None };
        let [first, second, ..] = self.args()[0].args() else { return None };
        let other_side = |equation: &Term| equation.args().iter().find(|side| **side != Self::bound(*binder)).cloned();
        let ends = [other_side(first)?, other_side(second)?];
        let are_ids = ends.iter().all(|end| end.sort().is_id() && !end.mentions_binder(*binder));
        (are_ids && Self::none_between(&ends[0], &ends[1], *binder) == *self).then_some(ends)
    }
}
