//! Reading and writing variables. Writes on one edge run in sequence, so a read sees those before it.
//!
//! A dimension has a cell for each process, or else a fixed size, and then each cell is a variable of its own.

use std::rc::Rc;

use itertools::Itertools;

use super::faults::grown_for_ids;
use super::inference::Key;
use super::size::Range;
use super::translator::Translator;
use super::value::{Sort, Value, id};
use crate::base::limits::{MAX_RANK, MAX_UNROLLED};
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Constant,
    Variable,
    Channel,
}

#[derive(Clone)]
pub enum Dimension {
    Fixed(Vec<Rational>),
    /// UPPAAL's subscript is the process plus `offset`. If some cells belong to no process, `spare` is the whole range.
    Processes {
        offset: Rational,
        spare: Option<Range>,
    },
}

impl Dimension {
    /// `_0`, `_1`, ... for each combination of the fixed subscripts.
    pub fn suffixes(dimensions: &[Self]) -> Vec<String> {
        let fixed = dimensions
            .iter()
            .filter_map(|dimension| if let Self::Fixed(values) = dimension { Some(values) } else { None });
        fixed.multi_cartesian_product().map(|values| values.iter().map(|value| format!("_{value}")).join("")).collect()
    }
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
    pub fn layout(&self, key: &Key, ranges: &[Range], role: Role, name: &Name) -> Imported<Vec<Dimension>> {
        let refuse = |what: &str| name.span.error(format!("the array `{}` is not supported: {what}", name.text));
        if ranges.len() > MAX_RANK {
            return Err(refuse("it has too many dimensions"));
        }
        let (mut dimensions, mut room) = (Vec::new(), MAX_UNROLLED);
        for (position, range) in ranges.iter().enumerate() {
            let (count, size) = (range.count(), self.written_size());
            let grows =
                count.beyond_processes().is_some() || self.reading.by_process.contains(&(key.clone(), position));
            dimensions.push(match range.offset() {
                Some(offset) if grows && count.at(&size) == size => Dimension::Processes { offset, spare: None },
                // Sender and receiver only have to agree on a channel's subscript.
                _ if role == Role::Channel && (ranges.len() == 1 || count.as_fixed().is_none())
                    || grows && count.at(&size) > size =>
                {
                    Dimension::Processes { offset: self.id_offset(), spare: Some(range.clone()) }
                }
                _ if count.as_fixed().is_none() => {
                    return Err(refuse("its size grows with N, but not by a cell for each process"));
                }
                _ => {
                    let values = range.values(room).filter(|values| !values.is_empty());
                    let values =
                        values.ok_or_else(|| refuse(&format!("it must have from 1 to {MAX_UNROLLED} cells")))?;
                    room /= values.len();
                    Dimension::Fixed(values)
                }
            });
        }
        Ok(dimensions)
    }

    /// Our number for the process that UPPAAL calls `subscript`.
    pub fn process(&mut self, subscript: Value, offset: &Rational) -> Imported<Expr> {
        let is_written = self.is_written_process(&subscript, offset);
        let expr = subscript.less(offset);
        let Some(size) = self.size_of(&expr) else { return Ok(expr) };
        // The file may never evaluate it, so it must not leave out the file's own size.
        if is_written == Some(false) {
            let is_below = size.as_fixed().is_some_and(|number| number.sign().is_le());
            return Ok(if is_below { id(Rational::ZERO, &expr.span) } else { size.to_expr(&expr.span) });
        }
        let least = match (size.as_fixed(), size.beyond_processes()) {
            (Some(number), _) if number.sign().is_gt() && number.is_integer() => number.clone(),
            (_, Some(excess)) if excess.sign().is_le() => &Rational::ONE - excess,
            _ => return Err(expr.span.error("no process has this id")),
        };
        self.least_size = least.max(self.least_size.clone());
        Ok(size.to_expr(&expr.span))
    }

    /// For a constant subscript, whether the written system has that process.
    pub fn is_written_process(&self, subscript: &Value, offset: &Rational) -> Option<bool> {
        let number = self.peek_size(&subscript.clone().less(offset))?.at(&self.written_size());
        Some((Rational::ONE..=self.written_size()).contains(&number))
    }

    /// Whether the subscript is a process for every N.
    fn is_process(&mut self, subscript: &Value, offset: &Rational) -> bool {
        self.is_written_process(subscript, offset).unwrap_or_else(|| {
            self.range_of(&subscript.clone().less(offset)) == Some(Range::up_to_processes(Rational::ONE))
        })
    }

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
            Role::Variable => Value {
                expr: Expr::new(cell.expr.kind.clone(), [&cell.expr.operands[..], &processes].concat(), span),
                ..cell
            },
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
        let conditions =
            tests.into_iter().multi_cartesian_product().map(|tests| tests.into_iter().collect::<Option<Vec<_>>>());
        let cells = conditions
            .zip(&array.cells)
            .filter_map(|(tests, cell)| Some((tree::all(tests?, span), cell.clone())))
            .collect_vec();
        // A constant subscript past the end is a fault only where it is evaluated, so any cell can stand for it.
        Ok(if cells.is_empty() { vec![(Expr::truth(false, span), array.cells[0].clone())] } else { cells })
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

    pub fn write(&mut self, place: &Place, value: Value, span: &Span) -> Imported<()> {
        if place.array.role == Role::Constant {
            let error = span.error(format!("`{}` is a constant, so it cannot change", place.array.key.1));
            return Err(
                error.with_help("changing a constant array or struct that is passed by value is not supported either")
            );
        }
        self.require_fit(&place.array, &value, span)?;
        for (test, cell) in self.cells(place, span)? {
            let (value, test) = (
                self.stored(value.clone(), &cell.sort, &place.array.key)?,
                tree::all([self.condition(0, span), test], span),
            );
            let value = self.growth.admit(tree::conditional(
                test,
                value,
                content(self.writes_to(place), &cell.expr, &self.growth)?,
            ))?;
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
        let limits = match self.reading.holders.contains_key(&array.key) {
            true => grown_for_ids(limits, value, &self.written_size()),
            false => limits.clone(),
        };
        self.require(value, &limits, &format!("`{}`", array.key.1), span)
    }

    /// The value as a variable of this sort holds it.
    pub fn stored(&mut self, value: Value, sort: &Sort, key: &Key) -> Imported<Expr> {
        let Sort::Id(offset) = sort else {
            if let (Sort::Int, Sort::Id(offset)) = (sort, &value.sort) {
                self.evidence.holders.entry(key.clone()).or_insert(offset.clone());
            }
            let value = self.cast(value, sort)?;
            return Ok(if *sort == Sort::Bool { value.expr } else { value.into_number() });
        };
        let expr = self.as_id(&value, offset);
        self.evidence.misfits.extend(expr.is_none().then(|| key.clone()));
        Ok(expr.unwrap_or(value.expr))
    }

    /// The value as an `index` with this offset, if it is one for every N.
    pub fn as_id(&mut self, value: &Value, offset: &Rational) -> Option<Expr> {
        if value.sort == Sort::Id(offset.clone()) {
            return Some(value.expr.clone());
        }
        let expr = value.clone().less(offset);
        let fits = |number: &Rational| number.is_zero() || *number == Rational::ONE;
        self.peek_size(&expr)?.as_fixed().filter(|number| fits(number))?;
        self.number_of(&expr).map(|number| id(number, &expr.span))
    }

    /// Converts as an assignment does. An id stays one where an integer is wanted.
    pub fn cast(&self, value: Value, sort: &Sort) -> Imported<Value> {
        match (sort, &value.sort) {
            (Sort::Bool, _) => Ok(Value::truth(value.into_formula())),
            (Sort::Real, _) => Ok(Value { expr: value.into_real(), sort: Sort::Real }),
            (_, Sort::Real) => Err(value.expr.span.error("expected an integer, found a clock or a fraction")),
            _ if matches!(value.expr.kind, Kind::Count(_)) => {
                Err(value.expr.span.error("a `sum` over the processes can only be compared with a number"))
            }
            (_, Sort::Bool) => Ok(Value::integer(value.into_number())),
            _ => Ok(value),
        }
    }
}
