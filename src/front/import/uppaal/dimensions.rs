//! The dimensions of an array. One has a cell for each process, or else a fixed size.

use itertools::Itertools;

use super::arrays::Role;
use super::inference::Key;
use super::size::Range;
use super::translator::Translator;
use super::value::{Value, id};
use crate::base::limits::MAX_RANK;
use crate::front::import::Imported;
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::Rational;

/// One dimension of an array.
#[derive(Clone)]
pub enum Dimension {
    /// Each of these subscripts has a variable of its own.
    Fixed(Vec<Rational>),
    /// UPPAAL's subscript is the process plus `offset`. If some cells belong to no process, `spare` is the whole range.
    Processes { offset: Rational, spare: Option<Range> },
}

impl Dimension {
    /// `_0`, `_1`, ... for each combination of the fixed subscripts.
    pub fn suffixes(dimensions: &[Self]) -> Vec<String> {
        let fixed = dimensions.iter().filter_map(|dimension| match dimension {
            Self::Fixed(values) => Some(values),
            Self::Processes { .. } => None,
        });
        let suffix = |values: Vec<&Rational>| values.iter().map(|value| format!("_{value}")).join("");
        fixed.multi_cartesian_product().map(suffix).collect()
    }
}

impl Translator<'_> {
    /// The dimensions of the array that is declared with these ranges.
    pub fn layout(
        &self,
        key: &Key,
        ranges: &[Range],
        role: Role,
        name: &Name,
        is_local: bool,
    ) -> Imported<Vec<Dimension>> {
        let refuse = |what: &str| name.span.error(format!("the array `{}` is not supported: {what}", name.text));
        if ranges.len() > MAX_RANK && !self.reading.is_flat() {
            return Err(refuse("it has too many dimensions"));
        }
        let size = self.written_size();
        let mut dimensions = Vec::new();
        let most = self.most_unrolled();
        let mut room = most;
        for (position, range) in ranges.iter().enumerate() {
            let count = range.count();
            let is_fixed = count.as_fixed().is_some();
            let is_by_process = self.reading.by_process.contains(&(key.clone(), position));
            let grows = !is_local && (count.beyond_processes().is_some() || is_by_process);
            let has_spare_cells = grows && count.at(&size) > size;
            // Sender and receiver only have to agree on a channel's subscript.
            let takes_any_subscript =
                role == Role::Channel && !self.reading.is_flat() && (ranges.len() == 1 || !is_fixed);
            dimensions.push(match range.offset() {
                Some(offset) if grows && count.at(&size) == size => Dimension::Processes { offset, spare: None },
                _ if takes_any_subscript || has_spare_cells => {
                    Dimension::Processes { offset: self.id_offset(), spare: Some(range.clone()) }
                }
                _ if !is_fixed && is_local => return Err(refuse("it belongs to a function, and grows with N")),
                _ if !is_fixed => return Err(refuse("its size grows with N, but not by a cell for each process")),
                _ => {
                    let Some(values) = range.values(room).filter(|values| !values.is_empty()) else {
                        return Err(refuse(&format!("it must have from 1 to {most} cells")));
                    };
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
    pub fn is_process(&mut self, subscript: &Value, offset: &Rational) -> bool {
        self.is_written_process(subscript, offset).unwrap_or_else(|| {
            self.range_of(&subscript.clone().less(offset)) == Some(Range::up_to_processes(Rational::ONE))
        })
    }
}
