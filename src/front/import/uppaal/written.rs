//! Constant folding: what a formula comes to with the size and the constants that the file has.

use super::integers::applied;
use super::operators::holds;
use super::translator::Translator;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

impl Translator<'_> {
    /// The truth of a formula in the system as written, if its constants decide it.
    pub fn truth_as_written(&self, formula: &Expr) -> Option<bool> {
        truth(&tree::rewrite(formula, &mut |part| self.folded(part)))
    }

    /// `expr` with a number for each constant that does not grow with N.
    pub fn with_written_constants(&self, expr: &Expr) -> Expr {
        tree::rewrite(
            expr,
            &mut |part| match part.as_name().and_then(|name| self.constants.get(&name.text)?.as_fixed()) {
                Some(value) => Expr::number(value.clone(), &part.span),
                None => part,
            },
        )
    }

    /// The value of `part`, whose operands are folded already, or else `part` itself.
    fn folded(&self, mut part: Expr) -> Expr {
        let span = part.span.clone();
        let truths: Vec<Option<bool>> = part.operands.iter().map(truth).collect();
        let known = |name: &Name| Some(self.constants.get(&name.text)?.at(&self.written_size()));
        let number = |expr: &Expr| tree::evaluate(expr, &known);
        let decided = match (&part.kind, truths.as_slice()) {
            (Kind::None, _) => return Expr::number(Rational::ZERO, &span),
            (Kind::Call(function), _) => match number(&part.operands[0]).zip(number(&part.operands[1])) {
                Some((a, b)) => return applied(&function.text, Expr::number(a, &span), Expr::number(b, &span)),
                None => None,
            },
            (Kind::If, [Some(test), ..]) => return part.operands.remove(if *test { 1 } else { 2 }),
            (Kind::Not, [Some(inner)]) => Some(!inner),
            (Kind::Infix(Operator::And), all) if all.contains(&Some(false)) => Some(false),
            (Kind::Infix(Operator::Or), all) if all.contains(&Some(true)) => Some(true),
            (Kind::Infix(Operator::And | Operator::Or), all) if !all.contains(&None) => all[0],
            (Kind::Infix(Operator::Implies), [Some(true), conclusion]) => *conclusion,
            (Kind::Infix(Operator::Implies), [Some(false), _]) => Some(true),
            (Kind::Infix(operator), [Some(a), Some(b)]) if operator.is_comparison() => Some(holds(*operator, a.cmp(b))),
            (Kind::Infix(operator), _) if operator.is_comparison() => {
                let sides = number(&part.operands[0]).zip(number(&part.operands[1]));
                sides.map(|(a, b)| holds(*operator, a.cmp(&b)))
            }
            _ => None,
        };
        decided.map_or(part, |truth| Expr::truth(truth, &span))
    }
}

fn truth(formula: &Expr) -> Option<bool> {
    if let Kind::Truth(truth) = formula.kind { Some(truth) } else { None }
}
