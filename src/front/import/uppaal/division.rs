//! `/` and `%` on integers, which `.rha` lacks: by cases, or with a new name for the quotient.

use super::size::{Range, Size};
use super::translator::Translator;
use crate::base::limits::MAX_UNROLLED;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;

/// The quotients that the present edge chooses.
pub struct Quotients {
    /// How many binders are the edge's own. A choice cannot depend on a later one.
    pub binders: usize,
    /// Each with the guard that leaves it one value.
    pub chosen: Vec<(Name, Expr)>,
}

impl Translator<'_> {
    /// The quotient or the remainder, unless `.rha` cannot say it.
    pub fn division(&mut self, dividend: &Expr, divisor: &Expr, remainder: bool) -> Option<Expr> {
        self.by_cases(dividend, divisor, remainder).or_else(|| self.by_quotient(dividend, divisor, remainder))
    }

    /// A case for each quotient that the dividend's range allows.
    fn by_cases(&mut self, dividend: &Expr, divisor: &Expr, remainder: bool) -> Option<Expr> {
        let Range { lower, upper } = self.range_of(dividend)?;
        let divisor = self.size_of(divisor)?;
        let span = &dividend.span;
        let multiple = |k: i64| divisor.times(&k.into());
        let is_never_negative = Size::fixed((-1).into()).is_below(&lower);
        if !is_never_negative || !multiple(0).is_below(&divisor) {
            return None;
        }
        let greatest = (0..MAX_UNROLLED as i64).find(|k| upper.is_below(&multiple(k + 1)))?;
        let case = |k: i64| match (remainder, k) {
            (false, _) => Expr::number(k.into(), span),
            (true, 0) => dividend.clone(),
            (true, _) => dividend.clone().infix(Operator::Sub, multiple(k).to_expr(span)),
        };
        let is_below = |k: i64| dividend.clone().infix(Operator::Lt, multiple(k + 1).to_expr(span));
        Some((0..greatest).rfold(case(greatest), |otherwise, k| tree::conditional(is_below(k), case(k), otherwise)))
    }

    /// The quotient is a parameter if it depends on N alone, and else a choice of the edge.
    fn by_quotient(&mut self, dividend: &Expr, divisor: &Expr, remainder: bool) -> Option<Expr> {
        let divisor = self.number_of(divisor).filter(|divisor| divisor.sign().is_gt())?;
        let span = &dividend.span;
        let is_constant = self.peek_size(dividend).is_some();
        if !is_constant {
            let quantified = &self.binders[self.quotients.as_ref()?.binders..];
            if !tree::mentioned(quantified, dividend).is_empty() {
                return None;
            }
        }
        let name = self.claim(&tree::fresh(&Name::new("quotient", span), |text| self.is_in_use(text)));
        let multiple = Expr::number(divisor.clone(), span).infix(Operator::Mul, tree::named(&name));
        let rest = dividend.clone().infix(Operator::Sub, multiple);
        let definition = self.growth.admit(is_remainder(&rest, dividend, &divisor)).ok()?;
        match &mut self.quotients {
            Some(quotients) if !is_constant => quotients.chosen.push((name.clone(), definition)),
            _ => {
                let written = &self.peek_size(dividend)?.at(&self.written_size()) / &divisor;
                let truncated = if written.sign().is_lt() { -&written.abs().floor() } else { written.floor() };
                self.written_quotients.insert(name.text.clone(), truncated);
                self.document.parameters.push(tree::variable(name.clone(), Vec::new(), "int"));
                self.document.assumptions.push(definition.into());
            }
        }
        Some(if remainder { rest } else { tree::named(&name) })
    }
}

/// As in C, a remainder has the sign of the dividend.
fn is_remainder(rest: &Expr, dividend: &Expr, divisor: &Rational) -> Expr {
    let span = &dividend.span;
    let compare = |expr: &Expr, operator, limit: Rational| expr.clone().infix(operator, Expr::number(limit, span));
    let has_sign =
        |operator| tree::implies(compare(dividend, operator, Rational::ZERO), compare(rest, operator, Rational::ZERO));
    let bounds = [compare(rest, Operator::Gt, -divisor), compare(rest, Operator::Lt, divisor.clone())];
    tree::all(bounds.into_iter().chain([Operator::Ge, Operator::Le].map(has_sign)), span)
}
