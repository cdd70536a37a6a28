//! Conversions among truth values, integers and ids, as an assignment makes them.

use super::inference::Key;
use super::translator::Translator;
use super::value::{Sort, Value, id};
use crate::front::import::Imported;
use crate::front::syntax::expr::Expr;
use crate::logic::Rational;

impl Translator<'_> {
    /// The value as a variable of this sort holds it.
    pub fn stored(&mut self, value: Value, sort: &Sort, key: &Key) -> Imported<Expr> {
        let Sort::Id(offset) = sort else {
            if let (Sort::Int, Sort::Id(offset)) = (sort, &value.sort) {
                self.evidence.holders.entry(key.clone()).or_insert(offset.clone());
            }
            let value = self.cast(value, sort)?;
            return Ok(if *sort == Sort::Bool { value.expr } else { value.into_number() });
        };
        if let Some(id) = self.as_id(&value, offset) {
            return Ok(id);
        }
        // The next pass takes the variable as an integer.
        self.evidence.misfits.insert(key.clone());
        Ok(value.expr)
    }

    /// The value as an `index` with this offset, if it is one for every N.
    pub fn as_id(&mut self, value: &Value, offset: &Rational) -> Option<Expr> {
        if value.sort == Sort::Id(offset.clone()) {
            return Some(value.expr.clone());
        }
        let expr = value.clone().less(offset);
        let size = self.peek_size(&expr)?;
        if ![Rational::ZERO, Rational::ONE].contains(size.as_fixed()?) {
            return None;
        }
        self.number_of(&expr).map(|number| id(number, &expr.span))
    }

    /// Converts as an assignment does. An id stays one where an integer is wanted.
    pub fn cast(&self, value: Value, sort: &Sort) -> Imported<Value> {
        match (sort, &value.sort) {
            (Sort::Bool, _) => Ok(Value::truth(value.into_formula())),
            (Sort::Real, _) => Ok(Value { expr: value.into_real(), sort: Sort::Real }),
            (_, Sort::Real) => Err(value.expr.span.error("expected an integer, found a clock or a fraction")),
            (_, Sort::Bool) => Ok(Value::integer(value.into_number())),
            _ => Ok(value),
        }
    }
}
