//! Values and subscripts outside their ranges, at which UPPAAL stops with an error.
//!
//! Translating an expression collects the conditions under which it is invalid. A step is not taken, and a query is
//! not judged, where one of them holds, so that every run is one that UPPAAL has too. The property
//! `in-range` says whether that ever happens.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::arrays::Role;
use super::bounds::{Intervals, Side, Systems};
use super::dimensions::Dimension;
use super::intervals::Interval;
use super::size::{Range, Size};
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::{InputError, Span};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Rational;

/// One way in which an expression can be invalid.
#[derive(Clone)]
pub struct Fault {
    /// It happens where all of these hold: first those of the path, and last that the value is out of range.
    pub conditions: Vec<Expr>,
    /// Such as "a subscript of `a` is outside its range".
    complaint: String,
    pub span: Span,
    /// Whether the file's size and constants allow it. If not, it takes a smaller N, or a parameter that is set.
    pub is_possible: bool,
    /// Whether the file's size and constants alone put the value out of range.
    is_constant: bool,
    pub check: Check,
}

/// The added property that denies a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// UPPAAL stops at the fault.
    InRange,
    /// UPPAAL goes on, but the translation does not.
    LoopBound,
}

impl Fault {
    pub fn formula(&self) -> Expr {
        tree::all(self.conditions.iter().cloned(), &self.span)
    }

    fn error(&self) -> InputError {
        self.span.error(format!("{} here", self.complaint))
    }
}

/// The formulas that exclude the faults, in a place where all of `known` hold.
pub fn absences(faults: &[Fault], known: &[Expr]) -> Vec<Expr> {
    if faults.is_empty() {
        return Vec::new();
    }
    let known: FxHashSet<String> = known.iter().flat_map(Expr::conjuncts).map(Expr::to_string).collect();
    let absence = |fault: &Fault| {
        let conjuncts = fault.conditions.iter().flat_map(Expr::conjuncts);
        let open = conjuncts.filter(|conjunct| !known.contains(&conjunct.to_string()));
        tree::not(tree::all(open.cloned(), &fault.span))
    };
    faults.iter().map(absence).unique_by(Expr::to_string).collect()
}

/// The range for `value` in a place that is meant for ids. If the file's ids fit, so do those of a larger system.
pub fn grown_for_ids(range: &Range, value: &Value, written_size: &Rational) -> Range {
    match (&value.sort, range.upper.as_fixed()) {
        (Sort::Id(offset), Some(upper)) if *upper >= offset + written_size => {
            Range { lower: range.lower.clone(), upper: Size::processes_plus(offset.clone()) }
        }
        _ => range.clone(),
    }
}

/// An integer as `expr + offset`, where an id stays as it is.
struct Shifted {
    expr: Expr,
    offset: Rational,
}

impl Shifted {
    /// `None` for a clock or a fraction.
    fn of(value: &Value) -> Option<Self> {
        match &value.sort {
            Sort::Real => None,
            Sort::Id(offset) => Some(Self { expr: value.expr.clone(), offset: offset.clone() }),
            _ => Some(Self { expr: value.clone().into_number(), offset: Rational::ZERO }),
        }
    }
}

impl<'a> Translator<'a> {
    /// Whether the value is within the range at every size.
    pub fn is_always_within(&self, value: &Value, range: &Range) -> bool {
        let Some(Shifted { expr, offset }) = Shifted::of(value) else { return false };
        [Side::Lower, Side::Upper].into_iter().all(|side| {
            let limit = side.of(range).minus(&Size::fixed(offset.clone()));
            self.stays_within(&expr, side, &limit, Systems::EverySize)
        })
    }

    /// Records a fault for each end of the range that the value may pass.
    pub fn require(&mut self, value: &Value, range: &Range, subject: &str, span: &Span) -> Imported<()> {
        let Some(Shifted { expr, offset }) = Shifted::of(value) else { return Ok(()) };
        let complaint = format!("{subject} is outside its range");
        for side in [Side::Lower, Side::Upper] {
            let limit = side.of(range).minus(&Size::fixed(offset.clone()));
            let test = match side {
                // An equation keeps the processes symmetric, which an order on ids would not.
                Side::Lower if matches!(value.sort, Sort::Id(_)) && limit == Size::fixed(Rational::ONE) => {
                    expr.clone().infix(Operator::Eq, Expr::new(Kind::None, [], span))
                }
                Side::Lower => expr.clone().infix(Operator::Lt, limit.to_expr(span)),
                Side::Upper => expr.clone().infix(Operator::Gt, limit.to_expr(span)),
            };
            // With plain numbers all round, the intervals have the last word.
            let needs_bounds = !self.has_intervals() || self.interval(&expr).is_none() || Interval::of(range).is_none();
            if !needs_bounds {
                self.record_fault(test, true, &complaint, span)?;
            } else if !self.stays_within(&expr, side, &limit, Systems::All) {
                let may_pass = !self.stays_within(&expr, side, &limit, Systems::FromWritten);
                self.record_fault(test, may_pass, &complaint, span)?;
            }
        }
        Ok(())
    }

    /// Records a fault where `test` holds.
    pub fn fail_if(&mut self, test: Expr, complaint: &str, span: &Span) -> Imported<()> {
        self.record_fault(test, true, complaint, span)
    }

    /// Ends the runs that get here with a fault.
    pub fn abort(&mut self, check: Check, complaint: &str, span: &Span) -> Imported<()> {
        let earlier = self.faults.len();
        self.fail_if(Expr::truth(true, span), complaint, span)?;
        for fault in &mut self.faults[earlier..] {
            fault.check = check;
            // A loop that is cut short is no error of the file's, to refuse a query for.
            fault.is_constant &= check == Check::InRange;
        }
        self.store.is_dead = true;
        Ok(())
    }

    /// `may_hold` is false if the file's size and constants are known to rule `test` out.
    fn record_fault(&mut self, test: Expr, may_hold: bool, complaint: &str, span: &Span) -> Imported<()> {
        if self.store_where(&test, true).is_dead {
            return Ok(());
        }
        let as_written = self.truth_as_written(&test);
        let is_folded = self.reading.is_flat();
        let is_evaluated =
            is_folded || self.path.iter().all(|condition| self.truth_as_written(condition) != Some(false));
        if self.has_intervals() {
            self.store = self.store_where(&test, false);
        }
        let conditions = self.path.iter().cloned().chain([test]).collect_vec();
        conditions.iter().try_for_each(|condition| self.growth.count(condition))?;
        self.faults.push(Fault {
            conditions,
            complaint: complaint.to_owned(),
            span: span.clone(),
            is_possible: may_hold && is_evaluated && as_written != Some(false),
            is_constant: as_written == Some(true),
            check: Check::InRange,
        });
        Ok(())
    }

    fn stays_within(&self, expr: &Expr, side: Side, limit: &Size, systems: Systems) -> bool {
        let mut intervals = Intervals::new(self, systems);
        // Most values need no facts, and there may be many.
        if intervals.stays_within(expr, side, limit) {
            return true;
        }
        for fact in self.guards.iter().chain(&self.path) {
            intervals.assume(fact, true);
        }
        intervals.stays_within(expr, side, limit)
    }

    /// Requires that `subscript` is within the next dimension of the array.
    pub fn require_cell(&mut self, array: &Entity<'a>, subscript: &Value, span: &Span) -> Imported<()> {
        let place = array.first_place().expect("an array has a place");
        let range = match &place.array.dimensions[place.subscripts.len()] {
            Dimension::Fixed(values) => {
                Range::starting_at(values[0].clone(), &Size::fixed((values.len() as i64).into()))
            }
            Dimension::Processes { spare: Some(whole), .. } => grown_for_ids(whole, subscript, &self.written_size()),
            // Only the sizes that have this process are checked.
            Dimension::Processes { offset, .. }
                if place.array.role != Role::Channel && self.is_written_process(subscript, offset) == Some(true) =>
            {
                return Ok(());
            }
            Dimension::Processes { offset, .. } => Range::of_ids(offset),
        };
        self.require(subscript, &range, &format!("a subscript of `{}`", place.array.key.1), span)
    }

    /// The faults of what has been translated since the last call.
    ///
    /// Among many sizes they count only at the file's. A range that was written for it says nothing of the others, and
    /// blocking their steps would make a proof for every N hollow.
    pub fn take_faults(&mut self) -> Vec<Fault> {
        let mut faults = std::mem::take(&mut self.faults);
        if self.reading.has_many_sizes() {
            faults.retain(|fault| fault.is_possible);
            for fault in &mut faults {
                fault.conditions.insert(0, self.has_written_size(&fault.span));
            }
        }
        faults
    }

    /// Refuses a query that asks about a cell that the written system does not have.
    pub fn check_constant_faults(&self) -> Imported<()> {
        match self.faults.iter().find(|fault| fault.is_constant && fault.is_possible) {
            Some(fault) => Err(fault.error()),
            None => Ok(()),
        }
    }

    /// Refuses the faults of declarations if the written system has them, and else assumes that no other system does.
    pub fn settle_initial_faults(&mut self) -> Imported<()> {
        let own = Vec::from_iter(self.own_process().cloned());
        let last = self.written_size();
        let ids = (1..=MAX_UNROLLED as i64).map(Rational::from).take_while(|id| *id < last).chain([last.clone()]);
        for fault in std::mem::take(&mut self.faults) {
            let formula = fault.formula();
            let of_process = |id: Expr| tree::substitute(&formula, &own, &[id]);
            for id in ids.clone() {
                match self.truth_as_written(&of_process(Expr::number(id, &fault.span))) {
                    Some(false) => {}
                    Some(true) => return Err(fault.error()),
                    None => return Err(fault.span.error("this value is too hard to check against its range")),
                }
            }
            let ends = [Expr::number(Rational::ONE, &fault.span), tree::size(&fault.span)].map(of_process);
            let ends = ends.into_iter().dedup_by(tree::same).collect_vec();
            if ends.iter().any(|end| tree::mentions(end, "N")) {
                let text = format!("the sizes at which {} from the start are left out", fault.complaint);
                self.document.notes.push(tree::note(text, &fault.span));
            }
            self.document.assumptions.extend(ends.into_iter().map(|end| tree::not(end).into()));
        }
        Ok(())
    }
}
