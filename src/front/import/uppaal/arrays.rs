//! Reading and writing variables. Writes on one edge run in sequence, so a read sees those before it.

use std::rc::Rc;

use itertools::Itertools;

use super::dimensions::Dimension;
use super::faults::grown_for_ids;
use super::inference::Key;
use super::size::Range;
use super::translator::Translator;
use super::value::{Sort, Value};
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::expr::{Expr, Operator};
use crate::logic::Rational;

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
}

/// An array with the subscripts that it has been given so far.
#[derive(Clone)]
pub struct Place {
    pub array: Rc<Array>,
    pub subscripts: Vec<Value>,
    /// If it was passed by value, the position of its own writes in `copies`.
    pub copy: Option<usize>,
}

/// Cells that have been written, each with its new value in terms of the old state.
pub type Writes = Vec<(Expr, Expr)>;

/// What `cell` holds after `writes`.
pub fn content(writes: &Writes, cell: &Expr, growth: &Growth) -> Imported<Expr> {
    let mut content = cell.clone();
    for (target, value) in writes.iter().filter(|(target, _)| tree::referent(target) == tree::referent(cell)) {
        let unlike = target.operands.iter().zip(&cell.operands).filter(|(a, b)| !tree::same(a, b));
        let meets = tree::all(unlike.map(|(a, b)| a.clone().infix(Operator::Eq, b.clone())), &cell.span);
        content = tree::conditional(meets, growth.admit(value.clone())?, content).within_limit()?;
    }
    Ok(content)
}

impl Translator<'_> {
    /// The cells that the place may be, each with the condition that it is.
    fn cells(&mut self, place: &Place, span: &Span) -> Imported<Vec<(Expr, Value)>> {
        let Place { array, subscripts, .. } = place;
        let name = &array.key.1;
        if array.role == Role::Channel || subscripts.len() < array.dimensions.len() {
            return Err(span.error(format!("expected a single value, but `{name}` is an array or a channel")));
        }
        let mut processes = Vec::new();
        for (dimension, subscript) in array.dimensions.iter().zip(subscripts) {
            match dimension {
                Dimension::Processes { offset, spare: Some(_) } if !self.is_process(subscript, offset) => {
                    let text = format!("`{name}` has cells that belong to no process, so only an id can subscript it");
                    return Err(span
                        .error(text)
                        .with_help("queues and other arrays that grow with N are not supported"));
                }
                Dimension::Processes { offset, .. } => processes.push(self.process(subscript.clone(), offset)?),
                Dimension::Fixed(_) => {}
            }
        }
        let whole = |cell: Value| match array.role {
            Role::Variable => {
                let subscripts = cell.expr.operands.iter().chain(&processes).cloned();
                Value { expr: Expr::new(cell.expr.kind.clone(), subscripts, span), sort: cell.sort }
            }
            _ => cell.placed(span),
        };
        Ok(self.fixed_cells(place, span)?.into_iter().map(|(test, cell)| (test, whole(cell))).collect())
    }

    /// Like `cells`, going by the subscripts of the fixed dimensions alone.
    pub fn fixed_cells(
        &mut self,
        Place { array, subscripts, .. }: &Place,
        span: &Span,
    ) -> Imported<Vec<(Expr, Value)>> {
        let mut tests = Vec::new();
        for (position, (dimension, subscript)) in array.dimensions.iter().zip(subscripts).enumerate() {
            if let Dimension::Fixed(values) = dimension {
                if matches!(subscript.sort, Sort::Id(_)) && self.written_size() <= (values.len() as i64).into() {
                    self.evidence.by_process.insert((array.key.clone(), position));
                }
                tests.push(self.tests(subscript, values));
            }
        }
        let mut cells = Vec::new();
        for (tests, cell) in tests.into_iter().multi_cartesian_product().zip(&array.cells) {
            if let Some(tests) = tests.into_iter().collect::<Option<Vec<_>>>() {
                cells.push((tree::all(tests, span), cell.clone()));
            }
        }
        // A constant subscript past the end is a fault only where it is evaluated, so any cell can stand for it.
        if cells.is_empty() {
            cells.push((Expr::truth(false, span), array.cells[0].clone()));
        }
        Ok(cells)
    }

    /// For each value, the formula that says that the subscript has it, unless it cannot.
    fn tests(&mut self, subscript: &Value, values: &[Rational]) -> Vec<Option<Expr>> {
        let expr = subscript.clone().into_number();
        let known = self.number_of(&expr);
        let test = |value: &Rational| match &known {
            Some(known) => (known == value).then(|| Expr::truth(true, &expr.span)),
            None => Some(expr.clone().infix(Operator::Eq, Expr::number(value.clone(), &expr.span))),
        };
        values.iter().map(test).collect()
    }

    /// The value at the place, after the writes so far.
    pub fn read(&mut self, place: &Place, span: &Span) -> Imported<Value> {
        let mut result: Option<Value> = None;
        for (test, cell) in self.cells(place, span)?.into_iter().rev() {
            let value = if place.array.role == Role::Variable {
                Value { expr: content(self.writes_to(place), &cell.expr, &self.growth)?, ..cell }
            } else {
                cell
            };
            result = Some(match result {
                Some(otherwise) => self.either(test, value, otherwise),
                None => value,
            });
        }
        let value = result.expect("a place has a cell");
        Ok(Value { expr: self.growth.admit(value.expr)?, ..value })
    }

    /// The writes that a read of the place sees.
    pub fn writes_to(&self, place: &Place) -> &Writes {
        place.copy.map_or(&self.writes, |position| &self.copies[position])
    }

    /// Stores `value` at the place, where the present path is taken.
    pub fn write(&mut self, place: &Place, value: Value, span: &Span) -> Imported<()> {
        if place.array.role == Role::Constant {
            let error = span.error(format!("`{}` is a constant, so it cannot change", place.array.key.1));
            return Err(
                error.with_help("changing a constant array or struct that is passed by value is not supported either")
            );
        }
        self.require_fit(&place.array, &value, span)?;
        for (test, cell) in self.cells(place, span)? {
            let stored = self.stored(value.clone(), &cell.sort, &place.array.key)?;
            let test = tree::all([self.condition(0, span), test], span);
            let before = content(self.writes_to(place), &cell.expr, &self.growth)?;
            let value = self.growth.admit(tree::conditional(test, stored, before))?;
            let writes = place.copy.map_or(&mut self.writes, |position| &mut self.copies[position]);
            writes.retain(|(target, _)| {
                tree::referent(target) != tree::referent(&cell.expr) || !tree::same(target, &cell.expr)
            });
            writes.push((cell.expr, value));
        }
        Ok(())
    }

    /// Requires that the value is one that the array's cells may be given.
    pub fn require_fit(&mut self, array: &Array, value: &Value, span: &Span) -> Imported<()> {
        let Some(limits) = &array.limits else { return Ok(()) };
        let holds_ids = self.reading.holders.contains_key(&array.key);
        let limits = if holds_ids { grown_for_ids(limits, value, &self.written_size()) } else { limits.clone() };
        self.require(value, &limits, &format!("`{}`", array.key.1), span)
    }
}
