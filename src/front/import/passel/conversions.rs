//! Passel mixes truth values, numbers, ids and modes, and `.rha` does not.

use super::automaton::location_for;
use super::symbols::{LOCATION, Symbols};
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

impl Symbols {
    /// Spells out what Passel converts unasked.
    pub fn reconciled(&self, mut expr: Expr) -> Expr {
        match (&expr.kind, expr.operands.as_mut_slice()) {
            (Kind::Infix(operator), [a, b]) if operator.is_comparison() => self.convert_both(a, b),
            (Kind::If, [_, a, b]) => self.convert_both(a, b),
            _ => {}
        }
        self.with_size_known(expr)
    }

    /// A product or a quotient with `N` is linear only once that is a number.
    pub fn with_size_known(&self, product: Expr) -> Expr {
        let is_product = product.is(Operator::Mul) || product.is(Operator::Div);
        let Some(size) = self.size.clone().filter(|_| is_product) else { return product };
        tree::substitute(&product, &[Name::new("N", &product.span)], &[Expr::number(size, &product.span)])
    }

    fn convert_both(&self, a: &mut Expr, b: &mut Expr) {
        self.convert(a, b);
        self.convert(b, a);
    }

    /// Makes `side` fit `other`: 0 or 1 as a truth value, a number or a name as a mode, an id as a real.
    fn convert(&self, side: &mut Expr, other: &Expr) {
        let span = side.span.clone();
        match &side.kind {
            Kind::Number(value) if self.has_type(other, "bool") && (value.is_zero() || *value == Rational::ONE) => {
                *side = Expr::truth(!value.is_zero(), &span);
            }
            Kind::Number(id) if self.has_type(other, LOCATION) => {
                if let Ok(mode) = self.mode(&Name::new(id.to_string(), &span)) {
                    *side = tree::named(&mode);
                }
            }
            Kind::Reference(name) if side.operands.is_empty() && self.has_type(other, LOCATION) => {
                // The name was read as a variable or as `N`, but beside a location it is the mode that is written alike.
                let written = self.renamed.iter().find(|(_, ours)| **ours == name.text);
                let wanted = written.map(|((written, _), _)| location_for(written));
                if let Some(mode) = self.mode_names().find(|mode| Some(mode.as_str()) == wanted) {
                    *side = tree::named(&Name::new(mode, &span));
                }
            }
            Kind::Reference(_)
                if self.of(side).is_none_or(|symbol| symbol.type_name == "index") && self.is_real(other) =>
            {
                *side = side.clone().infix(Operator::Add, Expr::number(Rational::ZERO, &span));
            }
            _ => {}
        }
    }
}
