//! The names that UPPAAL declares. A model's own declaration hides them.

use super::ast::Node;
use super::size::{Range, Size};
use super::translator::Translator;
use super::value::Value;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Name, Operator};
use crate::logic::Rational;

const INTEGERS: [(&str, i64, i64); 5] = [
    ("int8", i8::MIN as i64, i8::MAX as i64),
    ("uint8", 0, u8::MAX as i64),
    ("int16", i16::MIN as i64, i16::MAX as i64),
    ("uint16", 0, u16::MAX as i64),
    ("int32", i32::MIN as i64, i32::MAX as i64),
];

/// The range of `int`.
pub fn plain_integer() -> Range {
    between(i16::MIN.into(), i16::MAX.into())
}

/// The values that a clock can be set to.
pub fn clock_values() -> Range {
    between(0, i32::MAX.into())
}

fn between(lower: i64, upper: i64) -> Range {
    Range { lower: Size::fixed(lower.into()), upper: Size::fixed(upper.into()) }
}

/// The range of a type such as `int8_t`.
pub fn range(name: &Name) -> Option<Range> {
    let (_, lower, upper) = INTEGERS.into_iter().find(|(stem, ..)| name.text.strip_suffix("_t") == Some(stem))?;
    Some(between(lower, upper))
}

/// The value of a constant such as `INT8_MAX`.
pub fn constant(name: &Name) -> Option<Value> {
    let bounds = INTEGERS.into_iter().flat_map(|(stem, lower, upper)| [(stem, "MIN", lower), (stem, "MAX", upper)]);
    let mut found = bounds.filter(|(stem, end, _)| name.text == format!("{}_{end}", stem.to_uppercase()));
    found.next().map(|(.., value)| Value::number(value.into(), &name.span))
}

impl<'a> Translator<'a> {
    /// The argument of `call`, if that is of the built-in function with this name.
    pub fn built_in_argument(&self, call: &'a Node, function: &str) -> Option<&'a Node> {
        let [callee, argument] = call.operands.as_slice() else { return None };
        callee.as_name().is_some_and(|name| name.text == function && self.lookup(name).is_err()).then_some(argument)
    }

    /// Runs `assert(claim)`. UPPAAL stops where it fails, as it does at a range error.
    pub fn assertion(&mut self, claim: &'a Node, span: &Span) -> Imported<()> {
        let holds = self.truth(claim)?;
        self.fail_if(tree::not(holds), "an assertion fails", span)
    }

    /// The value of `abs(argument)`.
    pub fn absolute(&mut self, argument: &'a Node, span: &Span) -> Imported<Value> {
        let value = self.value(argument)?;
        let value = self.shared_value(value);
        let zero = Value::number(Rational::ZERO, span);
        self.growth.count(&value.expr)?;
        let negated = self.operate(&Name::new("-", span), zero.clone(), value.clone())?;
        let is_negative = self.compare(Operator::Lt, value.clone(), zero);
        Ok(self.either(is_negative, negated, value))
    }
}
