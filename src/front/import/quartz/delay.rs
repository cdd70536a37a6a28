//! The delay of a macro step: the rates of the flows that share it, and the moment at which each is released.

use indexmap::IndexMap;

use super::program::{Action, Flow, Timing};
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth, named, parts, referent};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// The rate of each `cont` that moves.
#[derive(Default)]
pub struct Rates {
    pub of: IndexMap<String, Expr>,
}

impl Rates {
    /// The rates while `flows` run. `order` lists the variables, each after those from which the step computes it.
    pub fn new(flows: &[&Flow], order: &[String], growth: &Growth) -> Imported<Self> {
        let derivatives = equations(flows, Timing::Rate)?;
        let values = equations(flows, Timing::Now)?;
        let of = derivatives.iter().map(|(&name, equation)| (name.to_owned(), equation.value.clone())).collect();
        let mut rates = Self { of };
        // After `x <- e`, x follows e. If e stands still, `drv(x)` may move x on from there.
        for name in order {
            let Some(equation) = values.get(name.as_str()) else { continue };
            if !rates.moves(&equation.value) {
                continue;
            }
            if derivatives.contains_key(name.as_str()) {
                return Err(equation.span.error(format!("`{name}` follows a moving value, so it cannot have a `drv`")));
            }
            let rate = growth.admit(rates.derivative(&equation.value, growth)?)?;
            rates.of.insert(name.clone(), rate);
        }
        Ok(rates)
    }

    /// The rates as equations such as `x' = e`.
    pub fn formulas(&self) -> impl Iterator<Item = Expr> {
        self.of.iter().map(|(name, rate)| {
            let variable = named(&Name::new(name, &rate.span));
            Expr::new(Kind::Derivative, [variable], &rate.span).infix(Operator::Eq, rate.clone())
        })
    }

    /// Whether `expr` reads a `cont` that has a rate.
    fn moves(&self, expr: &Expr) -> bool {
        parts(expr).filter_map(referent).any(|name| self.of.contains_key(name))
    }

    /// The Lie derivative of a term that is affine in what moves.
    fn derivative(&self, term: &Expr, growth: &Growth) -> Imported<Expr> {
        if !self.moves(term) {
            return Ok(Expr::number(Rational::ZERO, &term.span));
        }
        let is_still = |position: usize| !self.moves(&term.operands[position]);
        // The operand that the derivative keeps as it is: a factor, a divisor or a condition.
        let kept = match &term.kind {
            Kind::Reference(name) => return growth.admit(self.of[&name.text].clone()),
            Kind::Negate | Kind::Infix(Operator::Add | Operator::Sub) => None,
            Kind::Infix(Operator::Mul) | Kind::If if is_still(0) => Some(0),
            Kind::Infix(Operator::Mul | Operator::Div) if is_still(1) => Some(1),
            _ => return Err(term.span.error("this must be affine in the values that move")),
        };
        let mut operands = term.operands.clone();
        for (position, operand) in operands.iter_mut().enumerate() {
            if Some(position) != kept {
                *operand = self.derivative(operand, growth)?;
            }
        }
        Ok(Expr::new(term.kind.clone(), operands, &term.span))
    }

    /// Where a flow with this condition is released.
    ///
    /// A condition such as `cont(x) > 5` has no first moment. Time then stops at the last moment before it, and the flow
    /// must end there: otherwise nothing could follow, and all that comes after it would be proved.
    pub fn release(&self, until: &Expr, growth: &Growth) -> Imported<Expr> {
        if self.is_closed(until, true) {
            return Ok(until.clone());
        }
        growth.admit(until.clone().infix(Operator::Or, self.just_after(until, growth)?))
    }

    /// Whether the moments at which `formula` has this `truth` plainly include their limits.
    fn is_closed(&self, formula: &Expr, truth: bool) -> bool {
        use Operator::*;
        let operands = &formula.operands;
        match formula.kind {
            _ if !self.moves(formula) => true,
            Kind::Not => self.is_closed(&operands[0], !truth),
            Kind::Infix(And | Or) => operands.iter().all(|operand| self.is_closed(operand, truth)),
            Kind::Infix(Le | Ge | Eq) => truth,
            Kind::Infix(Lt | Gt | Ne) => !truth,
            _ => false,
        }
    }

    /// The formula that says that `formula` holds for some time right after the present moment.
    fn just_after(&self, formula: &Expr, growth: &Growth) -> Imported<Expr> {
        match formula.kind {
            _ if !self.moves(formula) => Ok(formula.clone()),
            Kind::Infix(operator) if operator.is_comparison() => self.compared_just_after(formula, operator, growth),
            _ => {
                let operands = formula.operands.iter().map(|operand| self.just_after(operand, growth));
                Ok(Expr::new(formula.kind.clone(), operands.collect::<Imported<Vec<_>>>()?, &formula.span))
            }
        }
    }

    /// `just_after` for a comparison. The first derivative of its sides' difference that is not zero gives the sign.
    ///
    /// In a system of n affine equations, if the first n derivatives are zero, all are.
    fn compared_just_after(&self, comparison: &Expr, operator: Operator, growth: &Growth) -> Imported<Expr> {
        let span = &comparison.span;
        let mut last = comparison.operands[0].clone().infix(Operator::Sub, comparison.operands[1].clone());
        let mut earlier = Vec::new();
        while earlier.len() < self.of.len() && self.moves(&last) {
            let next = growth.admit(self.derivative(&last, growth)?)?;
            earlier.push(std::mem::replace(&mut last, next));
        }
        let sign = |term: &Expr, operator| term.clone().infix(operator, Expr::number(Rational::ZERO, span));
        let mut formula = sign(&last, operator);
        for term in earlier.iter().rev() {
            let is_left_open = tree::all([sign(term, Operator::Eq), formula], span);
            formula = match operator {
                Operator::Lt | Operator::Le => sign(term, Operator::Lt).infix(Operator::Or, is_left_open),
                Operator::Gt | Operator::Ge => sign(term, Operator::Gt).infix(Operator::Or, is_left_open),
                Operator::Ne => sign(term, Operator::Ne).infix(Operator::Or, is_left_open),
                _ => is_left_open,
            };
            formula = formula.within_limit()?;
        }
        Ok(formula)
    }
}

/// The equation with this `timing` for each variable that has one. Fails if `flows` have two that differ.
fn equations<'f>(flows: &[&'f Flow], timing: Timing) -> Imported<IndexMap<&'f str, &'f Action>> {
    let mut equations = IndexMap::new();
    for equation in flows.iter().flat_map(|flow| &flow.equations) {
        let Some(name) = equation.writes(timing) else { continue };
        if let Some(other) = equations.insert(name, equation)
            && !tree::same(&other.value, &equation.value)
        {
            let message =
                format!("this conflicts with `{}` (line {}) in one delay", other.span.excerpt(), other.span.line());
            return Err(equation.span.error(message));
        }
    }
    Ok(equations)
}
