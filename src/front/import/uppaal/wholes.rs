//! Arrays and structs as values: initialisers, copies, results and comparisons.

use itertools::Itertools;

use super::dimensions::Dimension;
use super::records::Record;
use super::store::Branches;
use super::translator::{Entity, Translator};
use super::value::Value;
use crate::base::source::{InputError, Span};
use crate::front::import::Imported;
use crate::front::syntax::expr::Expr;

/// The value of any expression.
#[derive(Clone)]
pub enum Whole {
    Single(Value),
    /// The cells of an array, or the fields of a struct.
    Parts(Vec<Whole>, Span),
}

impl Whole {
    pub fn single(self) -> Imported<Value> {
        match self {
            Self::Single(value) => Ok(value),
            Self::Parts(_, span) => Err(span.error("expected a single value, found a list, an array or a struct")),
        }
    }

    pub fn span(&self) -> &Span {
        match self {
            Self::Single(value) => &value.expr.span,
            Self::Parts(_, span) => span,
        }
    }

    /// Its parts, of which there must be `count`.
    pub fn parts(&self, count: usize) -> Imported<&[Whole]> {
        match self {
            Self::Parts(parts, _) if parts.len() == count => Ok(parts),
            _ => Err(self.span().error(format!("expected a list of {count} values"))),
        }
    }
}

fn unlike(span: &Span) -> InputError {
    span.error("the two sides do not have the same fields and sizes")
}

impl<'a> Translator<'a> {
    /// The present value of all that `entity` holds.
    pub fn load_whole(&mut self, entity: &Entity<'a>, span: &Span) -> Imported<Whole> {
        if !entity.is_compound() {
            return Ok(Whole::Single(self.load(entity, span)?.placed(span)));
        }
        let parts = parts_of(entity, span)?.iter().map(|part| self.load_whole(part, span)).try_collect()?;
        Ok(Whole::Parts(parts, span.clone()))
    }

    /// Gives each cell of `target` what is in the same place of `whole`.
    pub fn write_whole(&mut self, target: &Entity<'a>, whole: Whole, span: &Span) -> Imported<()> {
        match (target, whole) {
            (_, Whole::Parts(values, _)) if target.is_compound() => {
                let parts = parts_of(target, span)?;
                if parts.len() != values.len() {
                    return Err(unlike(span));
                }
                parts.iter().zip(values).try_for_each(|(part, value)| self.write_whole(part, value, span))
            }
            (Entity::Place(place), Whole::Single(value)) => self.write(place, value, span),
            (Entity::Place(_) | Entity::Record(_), _) => Err(unlike(span)),
            _ => Err(span.error("only a variable can change")),
        }
    }

    /// What `combine` makes of each two single values that are in the same place.
    pub fn zipped(
        &mut self,
        a: Whole,
        b: Whole,
        span: &Span,
        combine: &mut impl FnMut(&mut Self, Value, Value) -> Imported<Value>,
    ) -> Imported<Whole> {
        match (a, b) {
            (Whole::Single(a), Whole::Single(b)) => combine(self, a, b).map(Whole::Single),
            (Whole::Parts(a, own), Whole::Parts(b, _)) if a.len() == b.len() => {
                let parts = a.into_iter().zip(b).map(|(a, b)| self.zipped(a, b, span, combine)).try_collect()?;
                Ok(Whole::Parts(parts, own))
            }
            _ => Err(unlike(span)),
        }
    }

    /// `test ? a : b`.
    pub fn either_whole(&mut self, test: &Expr, a: Whole, b: Whole) -> Imported<Whole> {
        self.zipped(a, b, &test.span, &mut |this, a, b| {
            let value = this.either(test.clone(), a, b);
            Ok(Value { expr: this.growth.admit(value.expr)?, ..value })
        })
    }

    /// `whole`, with each value or a name for it, whichever is better to copy.
    pub fn shared_whole(&mut self, whole: Whole) -> Whole {
        match whole {
            Whole::Single(value) => Whole::Single(self.shared_value(value)),
            Whole::Parts(parts, span) => {
                Whole::Parts(parts.into_iter().map(|part| self.shared_whole(part)).collect(), span)
            }
        }
    }

    /// The value of whichever side is taken.
    pub fn taken(&mut self, Branches { test, then, otherwise }: Branches<Whole>) -> Imported<Whole> {
        match (then, otherwise) {
            (Some(a), Some(b)) => self.either_whole(&test, a, b),
            (a, b) => Ok(a.or(b).expect("one side is run")),
        }
    }
}

/// The cells of an array, or the fields of a struct.
fn parts_of<'a>(entity: &Entity<'a>, span: &Span) -> Imported<Vec<Entity<'a>>> {
    if let Entity::Record(Record { rank: 0, fields }) = entity {
        return Ok(fields.iter().map(|(_, field)| field.clone()).collect());
    }
    let place = entity.first_place().expect("an array has a place");
    let Dimension::Fixed(values) = &place.array.dimensions[place.subscripts.len()] else {
        return Err(span.error("copying or comparing a whole array over the processes is not supported"));
    };
    Ok(values.iter().map(|value| entity.clone().at(&Value::number(value.clone(), span))).collect())
}
