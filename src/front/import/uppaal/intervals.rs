//! Interval analysis in plain numbers. It ends unrolled loops, and rules out most range errors of a written system.
//!
//! It takes each variable to be within its declared range, and each check that has been passed to have held.
//! `bounds` does the same for ranges that grow with N.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::size::Range;
use super::translator::Translator;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Operator};

/// The integers from `lower` to `upper`. A truth value is 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub lower: i64,
    pub upper: i64,
}

/// What is known of some names on the present path, beyond their declared ranges.
pub type Facts = Rc<FxHashMap<String, Interval>>;

impl Interval {
    pub const TRUTHS: Self = Self { lower: 0, upper: 1 };
    /// What UPPAAL computes with.
    pub const WORD: Self = Self { lower: i32::MIN as i64, upper: i32::MAX as i64 };

    pub fn only(value: i64) -> Self {
        Self { lower: value, upper: value }
    }

    /// Unless the range grows with N.
    pub fn of(range: &Range) -> Option<Self> {
        Some(Self { lower: range.lower.as_fixed()?.to_i64()?, upper: range.upper.as_fixed()?.to_i64()? })
    }

    pub fn as_only(self) -> Option<i64> {
        (self.lower == self.upper).then_some(self.lower)
    }

    pub fn contains(self, value: i64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.contains(self.lower) && other.contains(self.upper)
    }

    pub fn count(self) -> u64 {
        self.upper.abs_diff(self.lower).saturating_add(1)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { lower: self.lower.min(other.lower), upper: self.upper.max(other.upper) }
    }

    fn meet(self, other: Self) -> Option<Self> {
        let common = Self { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) };
        (common.lower <= common.upper).then_some(common)
    }

    /// The values of an operation that is monotonic in each operand, unless it overflows.
    fn by_corners(self, other: Self, operation: fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let mut result = Self::only(operation(self.lower, other.lower)?);
        for (a, b) in [(self.lower, other.upper), (self.upper, other.lower), (self.upper, other.upper)] {
            result = result.hull(Self::only(operation(a, b)?));
        }
        Some(result)
    }

    /// Those of its values that stand in this comparison to some value of `other`.
    fn satisfying(self, comparison: Operator, other: Self) -> Option<Self> {
        let below = |upper| self.meet(Self { lower: i64::MIN, upper });
        let above = |lower| self.meet(Self { lower, upper: i64::MAX });
        match comparison {
            Operator::Eq => self.meet(other),
            Operator::Le => below(other.upper),
            Operator::Lt => below(other.upper.checked_sub(1)?),
            Operator::Ge => above(other.lower),
            Operator::Gt => above(other.lower.checked_add(1)?),
            _ if other.as_only() == Some(self.lower) => self.satisfying(Operator::Gt, other),
            _ if other.as_only() == Some(self.upper) => self.satisfying(Operator::Lt, other),
            _ => Some(self),
        }
    }

    /// The values of one of the integer functions of `.rha`.
    fn applied(function: &str, a: Self, b: Self) -> Option<Self> {
        let up_to = |upper| Some(Self { lower: 0, upper });
        let are_words = a.is_within(Self::WORD) && b.is_within(Self::WORD);
        match function {
            "div" if b.lower > 0 => a.by_corners(b, i64::checked_div_euclid),
            "div" => a.hull(Self::only(0)).by_corners(Self { lower: -1, upper: 1 }, i64::checked_mul),
            "mod" if b.lower > 0 && a.lower >= 0 => up_to(a.upper.min(b.upper - 1)),
            "mod" if b.lower > 0 => up_to(b.upper - 1),
            "mod" => up_to(b.upper.max(b.lower.checked_abs()?)).map(|remainders| remainders.hull(a)),
            _ if !are_words => None,
            "bitand" if a.lower >= 0 && b.lower >= 0 => up_to(a.upper.min(b.upper)),
            "bitand" if a.lower >= 0 => up_to(a.upper),
            "bitand" if b.lower >= 0 => up_to(b.upper),
            _ if a.lower >= 0 && b.lower >= 0 => {
                up_to((a.upper.max(b.upper) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            _ => Some(Self::WORD),
        }
    }
}

impl Translator<'_> {
    /// The values that an integer or a formula may have on the present path.
    pub fn interval(&self, expr: &Expr) -> Option<Interval> {
        let may_be_known = self.has_intervals() || matches!(expr.kind, Kind::Number(_));
        self.interval_given(&self.store.facts, expr).filter(|_| may_be_known)
    }

    pub fn interval_anywhere(&self, expr: &Expr) -> Option<Interval> {
        self.interval_given(&Facts::default(), expr)
    }

    /// Whether the analysis is in use. For every N it would rely on ranges that hold only at the file's size.
    pub fn has_intervals(&self) -> bool {
        self.reading.is_flat() || self.has_loops && !self.reading.has_many_sizes()
    }

    /// `None` for a clock, an id, a constant that can still be set, and all that depends on one.
    pub fn interval_given(&self, facts: &Facts, expr: &Expr) -> Option<Interval> {
        let operand = |k: usize| self.interval_given(facts, &expr.operands[k]);
        match &expr.kind {
            Kind::Number(value) => value.to_i64().map(Interval::only),
            Kind::Truth(truth) => Some(Interval::only((*truth).into())),
            Kind::Reference(name) if self.pinned.contains(&name.text) => {
                self.constants.get(&name.text)?.as_fixed()?.to_i64().map(Interval::only)
            }
            Kind::Reference(name) => facts.get(&name.text).or(self.intervals.get(&name.text)).copied(),
            Kind::Negate => Interval::only(0).by_corners(operand(0)?, i64::checked_sub),
            Kind::Infix(Operator::Add) => operand(0)?.by_corners(operand(1)?, i64::checked_add),
            Kind::Infix(Operator::Sub) => operand(0)?.by_corners(operand(1)?, i64::checked_sub),
            Kind::Infix(Operator::Mul) => operand(0)?.by_corners(operand(1)?, i64::checked_mul),
            Kind::Call(function) => Interval::applied(&function.text, operand(0)?, operand(1)?),
            Kind::If => {
                let mut cases = [true, false].into_iter().zip(&expr.operands[1..]).filter_map(|(truth, branch)| {
                    Some(self.interval_given(&self.assuming(facts.clone(), &expr.operands[0], truth)?, branch))
                });
                let first = cases.next()??;
                cases.try_fold(first, |hull, other| Some(hull.hull(other?)))
            }
            Kind::Not | Kind::Infix(_) | Kind::Forall(_) | Kind::Exists(_) => Some(Interval::TRUTHS),
            _ => None,
        }
    }

    /// `facts` with what follows from `formula` having this truth value. `None` if it cannot have it.
    pub fn assuming(&self, facts: Facts, formula: &Expr, truth: bool) -> Option<Facts> {
        match (&formula.kind, formula.operands.as_slice()) {
            (Kind::Truth(own), _) => (*own == truth).then_some(facts),
            (Kind::Not, [inner]) => self.assuming(facts, inner, !truth),
            (Kind::Infix(operator @ (Operator::And | Operator::Or)), parts) => {
                if truth == (*operator == Operator::And) {
                    return parts.iter().try_fold(facts, |facts, part| self.assuming(facts, part, truth));
                }
                let mut cases = parts.iter().filter_map(|part| self.assuming(facts.clone(), part, truth));
                let first = cases.next()?;
                Some(if cases.next().is_none() { first } else { facts.clone() })
            }
            (Kind::Infix(operator), [left, right]) if operator.is_comparison() => {
                let comparison = if truth { *operator } else { tree::negated(*operator) };
                let Some((a, b)) = self.interval_given(&facts, left).zip(self.interval_given(&facts, right)) else {
                    return Some(facts);
                };
                let facts = self.narrowed(facts, left, a.satisfying(comparison, b)?)?;
                self.narrowed(facts, right, b.satisfying(comparison.mirrored(), a)?)
            }
            (Kind::Reference(_), []) => {
                let is_new = self.interval_given(&facts, formula) == Some(Interval::TRUTHS);
                let facts = self.narrowed(facts, formula, Interval::only(truth.into()))?;
                // Only a comparison is looked into, which keeps the work for each assumption small.
                let is_comparison =
                    |it: &Rc<Expr>| matches!(it.kind, Kind::Infix(operator) if operator.is_comparison());
                match self.lets.definition(formula).filter(|definition| is_new && is_comparison(definition)) {
                    Some(definition) => self.assuming(facts, &definition, truth),
                    None => Some(facts),
                }
            }
            _ => Some(facts),
        }
    }

    /// `facts` with what follows from `expr` lying within `allowed`. `None` if it cannot.
    pub fn narrowed(&self, mut facts: Facts, expr: &Expr, allowed: Interval) -> Option<Facts> {
        let Some(known) = self.interval_given(&facts, expr) else { return Some(facts) };
        let narrow = known.meet(allowed)?;
        match (&expr.kind, expr.operands.as_slice()) {
            _ if narrow == known => {}
            (Kind::Reference(name), []) => {
                Rc::make_mut(&mut facts).insert(name.text.clone(), narrow);
            }
            (Kind::Infix(operator @ (Operator::Add | Operator::Sub)), [left, right]) => {
                let inverse = if *operator == Operator::Add { i64::checked_sub } else { i64::checked_add };
                let of_left = self.interval_given(&facts, right).and_then(|right| narrow.by_corners(right, inverse));
                if let Some(of_left) = of_left {
                    return self.narrowed(facts, left, of_left);
                }
            }
            _ => {}
        }
        Some(facts)
    }

    /// From here on, the present path has `expr` within `allowed`.
    pub fn confine(&mut self, expr: &Expr, allowed: Interval) {
        if self.has_intervals() {
            let facts = self.narrowed(self.store.facts.clone(), expr, allowed);
            self.store.learn(facts);
        }
    }
}
