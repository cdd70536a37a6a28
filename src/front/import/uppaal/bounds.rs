//! Interval analysis: the bounds of an integer, without a solver.

use super::built_in;
use super::size::{Range, Size};
use super::translator::Translator;
use crate::base::limits::MAX_PROCESSES;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Rational;

/// Comparisons of larger terms are not remembered: matching them costs more than the check that they might save.
const LARGEST_TERM: usize = 32;

/// An end of a range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    pub fn of(self, range: &Range) -> &Size {
        if self == Self::Lower { &range.lower } else { &range.upper }
    }

    /// The next integer beyond `limit` on this side.
    fn beyond(self, limit: &Size) -> Size {
        limit.plus(&Size::fixed(if self == Self::Lower { (-1).into() } else { Rational::ONE }))
    }
}

/// The systems that a bound must hold in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Systems {
    /// Of every size, whatever the parameters are set to.
    All,
    /// Of the file's size or larger, with the file's constants.
    FromWritten,
    /// Of every size, with the file's constants. The ranges of unconfined variables do not count.
    EverySize,
}

/// `term operator size`.
struct Fact {
    term: String,
    operator: Operator,
    size: Size,
}

/// Bounds integers by their declared ranges, and by the conditions under which they are evaluated.
pub struct Intervals<'t, 'a> {
    translator: &'t Translator<'a>,
    systems: Systems,
    facts: Vec<Fact>,
}

impl<'t, 'a> Intervals<'t, 'a> {
    pub fn new(translator: &'t Translator<'a>, systems: Systems) -> Self {
        Self { translator, systems, facts: Vec::new() }
    }

    /// Remembers the comparisons that follow from `formula` having this truth value.
    pub fn assume(&mut self, formula: &Expr, truth: bool) {
        match (&formula.kind, formula.operands.as_slice()) {
            (Kind::Not, [inner]) => self.assume(inner, !truth),
            (Kind::Infix(Operator::And), all) if truth => all.iter().for_each(|one| self.assume(one, true)),
            (Kind::Infix(Operator::Or), all) if !truth => all.iter().for_each(|one| self.assume(one, false)),
            (Kind::Infix(operator), [left, right]) if operator.is_comparison() => {
                let operator = if truth { *operator } else { tree::negated(*operator) };
                self.remember(left, operator, right);
                self.remember(right, operator.mirrored(), left);
            }
            _ => {}
        }
    }

    fn remember(&mut self, term: &Expr, operator: Operator, other: &Expr) {
        if let Some(size) = self.size(other)
            && is_small(term)
        {
            self.facts.push(Fact { term: term.to_string(), operator, size });
        }
    }

    /// Whether `expr` certainly does not pass `limit` on this side.
    pub fn stays_within(&mut self, expr: &Expr, side: Side, limit: &Size) -> bool {
        if self.bounds(expr, side).iter().any(|bound| self.is_within(bound, side, limit)) {
            return true;
        }
        match (&expr.kind, expr.operands.as_slice()) {
            (Kind::If, [test, then, otherwise]) => {
                [(true, then), (false, otherwise)].into_iter().all(|(truth, branch)| {
                    let known = self.facts.len();
                    self.assume(test, truth);
                    let stays = self.stays_within(branch, side, limit);
                    self.facts.truncate(known);
                    stays
                })
            }
            (Kind::Negate, [inner]) => self.stays_within(inner, side.opposite(), &limit.times(&(-1).into())),
            (Kind::Infix(Operator::Add), [a, b]) => match self.tightest(b, side) {
                Some(bound) => self.stays_within(a, side, &limit.minus(&bound)),
                None => self.tightest(a, side).is_some_and(|bound| self.stays_within(b, side, &limit.minus(&bound))),
            },
            (Kind::Infix(Operator::Sub), [a, b]) => {
                self.tightest(b, side.opposite()).is_some_and(|bound| self.stays_within(a, side, &limit.plus(&bound)))
            }
            _ => false,
        }
    }

    /// The bounds that its value, its declaration or a fact gives `expr` as a whole.
    fn bounds(&self, expr: &Expr, side: Side) -> Vec<Size> {
        if let Some(size) = self.size(expr) {
            return vec![size];
        }
        let mut bounds = Vec::from_iter(self.declared(expr).map(|range| side.of(&range).clone()));
        if self.facts.is_empty() || !is_small(expr) {
            return bounds;
        }
        let term = expr.to_string();
        let facts = || self.facts.iter().filter(|fact| fact.term == term);
        for Fact { operator, size, .. } in facts() {
            match (operator, side) {
                (Operator::Eq, _) | (Operator::Le, Side::Upper) | (Operator::Ge, Side::Lower) => {
                    bounds.push(size.clone())
                }
                (Operator::Lt, Side::Upper) | (Operator::Gt, Side::Lower) => bounds.push(side.opposite().beyond(size)),
                _ => {}
            }
        }
        for Fact { operator, size, .. } in facts() {
            if *operator == Operator::Ne && bounds.contains(size) {
                bounds.push(side.opposite().beyond(size));
            }
        }
        bounds
    }

    /// The best of the bounds on `expr` as a whole.
    fn tightest(&self, expr: &Expr, side: Side) -> Option<Size> {
        let bounds = self.bounds(expr, side).into_iter();
        bounds.reduce(|best, other| if self.is_within(&other, side, &best) { other } else { best })
    }

    fn declared(&self, expr: &Expr) -> Option<Range> {
        let name = tree::referent(expr)?;
        if self.systems == Systems::EverySize && self.translator.reading.unconfined.contains(name) {
            return None;
        }
        match self.translator.ranges.get(name) {
            Some(range) => Some(range.clone()),
            None => self.translator.variables.contains(name).then(built_in::plain_integer),
        }
    }

    /// The value of `expr`, if it is a whole number that is the same in all the systems of one size.
    fn size(&self, expr: &Expr) -> Option<Size> {
        if matches!(expr.kind, Kind::None) {
            return Some(Size::fixed(Rational::ZERO));
        }
        let size = self.translator.peek_size(expr)?;
        let can_be_set = |name: &str| name != "N" && !self.translator.pinned.contains(name);
        let is_known = self.systems != Systems::All || !tree::parts(expr).filter_map(tree::referent).any(can_be_set);
        (is_known && size.constant.is_integer() && size.per_process.is_integer()).then_some(size)
    }

    /// Both are linear in N, so the ends decide. No system is set to more than `MAX_PROCESSES` processes, but a proof for
    /// every size has no upper end.
    fn is_within(&self, bound: &Size, side: Side, limit: &Size) -> bool {
        let room = if side == Side::Upper { limit.minus(bound) } else { bound.minus(limit) };
        let least = if self.systems == Systems::FromWritten { self.translator.written_size() } else { Rational::ONE };
        let most = self.translator.written_size().max((MAX_PROCESSES as i64).into());
        let room_at_the_end =
            if self.systems == Systems::EverySize { room.per_process.clone() } else { room.at(&most) };
        room.at(&least).sign().is_ge() && room_at_the_end.sign().is_ge()
    }
}

fn is_small(term: &Expr) -> bool {
    tree::parts(term).nth(LARGEST_TERM).is_none()
}
