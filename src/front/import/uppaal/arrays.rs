//! Reading and writing variables. Writes on one edge run in sequence, so a read sees those before it.

use std::rc::Rc;

use super::dimensions::Dimension;
use super::faults::grown_for_ids;
use super::inference::Key;
use super::size::Range;
use super::store::{Write, content};
use super::translator::Translator;
use super::value::{Sort, Value, conditional};
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Operator};
use crate::logic::Rational;

/// A choice among more cells than this is named in parts, to keep within the limit on nesting.
const LONGEST_CHAIN: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Constant,
    Variable,
    Channel,
}

/// A declaration; with no dimensions, a single value.
#[derive(Clone)]
pub struct Array {
    pub key: Key,
    pub role: Role,
    /// The values that a cell may be given.
    pub limits: Option<Range>,
    pub dimensions: Vec<Dimension>,
    /// One for each combination of the fixed subscripts.
    pub cells: Vec<Value>,
    /// If it belongs to a function, where its cells start among the locals. `cells` then has their first values.
    pub first_local: Option<usize>,
}

/// An array with the subscripts that it has been given so far.
#[derive(Clone)]
pub struct Place {
    pub array: Rc<Array>,
    pub subscripts: Vec<Value>,
}

/// A cell that a place may be.
pub struct Candidate {
    /// When it is this one.
    pub test: Expr,
    /// Among the array's `cells`.
    pub position: usize,
}

impl Translator<'_> {
    /// The place's subscripts in the dimensions that have a cell for each process. It must be a single value.
    fn processes_of(&mut self, Place { array, subscripts }: &Place, span: &Span) -> Imported<Vec<Expr>> {
        let name = &array.key.1;
        if array.role == Role::Channel || subscripts.len() < array.dimensions.len() {
            return Err(span.error(format!("expected a single value, but `{name}` is an array or a channel")));
        }
        let mut processes = Vec::new();
        for (dimension, subscript) in array.dimensions.iter().zip(subscripts) {
            match dimension {
                Dimension::Processes { offset, spare: Some(_) } if !self.is_process(subscript, offset) => {
                    let text = format!("`{name}` has cells that belong to no process, so only an id can subscript it");
                    return Err(span.error(text).with_help("a queue that grows with N is not supported"));
                }
                Dimension::Processes { offset, .. } => processes.push(self.process(subscript.clone(), offset)?),
                Dimension::Fixed(_) => {}
            }
        }
        Ok(processes)
    }

    /// The cells that the place may be or hold, going by the subscripts of the fixed dimensions alone.
    pub fn candidates(&mut self, Place { array, subscripts }: &Place, span: &Span) -> Vec<Candidate> {
        let mut candidates = vec![Candidate { test: Expr::truth(true, span), position: 0 }];
        for (k, dimension) in array.dimensions.iter().enumerate() {
            let Dimension::Fixed(values) = dimension else { continue };
            let is_id = subscripts.get(k).is_some_and(|subscript| matches!(subscript.sort, Sort::Id(_)));
            if is_id && array.first_local.is_none() && self.written_size() <= (values.len() as i64).into() {
                self.evidence.by_process.insert((array.key.clone(), k));
            }
            let own = self.candidates_along(subscripts.get(k), values, span);
            let combined = itertools::iproduct!(&candidates, &own).map(|(outer, inner)| Candidate {
                test: tree::all([outer.test.clone(), inner.test.clone()], span),
                position: outer.position * values.len() + inner.position,
            });
            candidates = combined.collect();
        }
        // A subscript past the end is a fault only where it is evaluated, so any cell can stand for it.
        if candidates.is_empty() {
            candidates.push(Candidate { test: Expr::truth(false, span), position: 0 });
        }
        candidates
    }

    /// The positions in one dimension that the subscript may select. With no subscript, all.
    fn candidates_along(&mut self, subscript: Option<&Value>, values: &[Rational], span: &Span) -> Vec<Candidate> {
        let certain = |position| Candidate { test: Expr::truth(true, span), position };
        let Some(subscript) = subscript else { return (0..values.len()).map(certain).collect() };
        let expr = subscript.clone().into_number();
        if let Some(known) = self.number_of(&expr) {
            return values.binary_search(&known).map(certain).into_iter().collect();
        }
        let interval = self.interval(&expr);
        let mut candidates = Vec::new();
        for (position, value) in values.iter().enumerate() {
            if interval.zip(value.to_i64()).is_none_or(|(interval, value)| interval.contains(value)) {
                let test = expr.clone().infix(Operator::Eq, Expr::number(value.clone(), &expr.span));
                candidates.push(Candidate { test, position });
            }
        }
        candidates
    }

    /// The value at the place, after the writes so far.
    pub fn read(&mut self, place: &Place, span: &Span) -> Imported<Value> {
        let processes = self.processes_of(place, span)?;
        let array = &place.array;
        let mut result: Option<Value> = None;
        for (count, Candidate { test, position }) in (1..).zip(self.candidates(place, span).into_iter().rev()) {
            let cell = &array.cells[position];
            let mut value = match (array.first_local, array.role) {
                (Some(first), _) => (*self.store.locals[first + position]).clone(),
                (None, Role::Variable) => {
                    let expr = content(&self.store.writes, &whole(cell, &processes, span), &self.growth)?;
                    Value { expr, sort: cell.sort.clone() }
                }
                (None, _) => cell.clone().placed(span),
            };
            if let Some(otherwise) = result {
                value = self.either(test, value, otherwise);
            }
            result = Some(if count % LONGEST_CHAIN == 0 { self.shared_value(value) } else { value });
        }
        let value = result.expect("a place has a cell");
        Ok(self.settled(Value { expr: self.growth.admit(value.expr)?, ..value }))
    }

    /// Stores `value` at the place.
    pub fn write(&mut self, place: &Place, value: Value, span: &Span) -> Imported<()> {
        let array = &place.array;
        if array.role == Role::Constant {
            return Err(span.error(format!("`{}` is a constant, so it cannot change", array.key.1)));
        }
        let processes = self.processes_of(place, span)?;
        let value = self.shared_value(value);
        self.note_unless_confined(array, &value);
        self.require_fit(array, &value, span)?;
        for Candidate { test, position } in self.candidates(place, span) {
            let cell = &array.cells[position];
            if let Some(first) = array.first_local {
                let before = (*self.store.locals[first + position]).clone();
                let after = self.either(test, self.cast(value.clone(), &before.sort)?, before);
                self.growth.count(&after.expr)?;
                self.store.locals[first + position] = Rc::new(self.shared_value(after));
                continue;
            }
            let stored = self.stored(value.clone(), &cell.sort, &array.key)?;
            let cell = whole(cell, &processes, span);
            let before = content(&self.store.writes, &cell, &self.growth)?;
            let value = self.shared(self.growth.admit(conditional(test, stored, before))?);
            let is_other = |other: &Expr| tree::referent(other) != tree::referent(&cell) || !tree::same(other, &cell);
            self.store.writes.retain(|earlier| is_other(&earlier.cell));
            self.store.writes.push(Rc::new(Write { cell, value }));
        }
        Ok(())
    }

    /// Requires that the value is one that the array's cells may be given.
    pub fn require_fit(&mut self, array: &Array, value: &Value, span: &Span) -> Imported<()> {
        let Some(limits) = self.limits_for(array, value) else { return Ok(()) };
        self.require(value, &limits, &format!("`{}`", array.key.1), span)
    }

    /// The range that `value` must be in, to be given to a cell of the array.
    pub fn limits_for(&self, array: &Array, value: &Value) -> Option<Range> {
        let limits = array.limits.as_ref()?;
        let holds_ids = array.first_local.is_some() || self.reading.holders.contains_key(&array.key);
        Some(if holds_ids { grown_for_ids(limits, value, &self.written_size()) } else { limits.clone() })
    }
}

/// The reference to a variable's `cell`, with `processes` as its last subscripts.
fn whole(cell: &Value, processes: &[Expr], span: &Span) -> Expr {
    Expr::new(cell.expr.kind.clone(), cell.expr.operands.iter().chain(processes).cloned(), span)
}
