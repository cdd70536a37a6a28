//! Negation normal form. Cubicle gives some formulas a meaning by the shape that they have in it.

use super::Reader;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Operator};

impl Reader<'_> {
    /// That `formula` has this `truth`, said with `and`, `or`, quantifiers and literals alone.
    pub(super) fn normal_form(&self, formula: &Expr, truth: bool) -> Imported<Expr> {
        let span = &formula.span;
        let join = |is_conjunction: bool, parts: Vec<Expr>| {
            if is_conjunction { Expr::all(parts, span) } else { Expr::any(parts, span) }
        };
        let branch = |test: &Expr, then: Expr, otherwise: Expr| -> Imported<Expr> {
            let if_true = join(true, vec![self.normal_form(test, true)?, then]);
            let if_false = join(true, vec![self.normal_form(test, false)?, otherwise]);
            Ok(join(false, vec![if_true, if_false]))
        };
        Ok(match (&formula.kind, formula.operands.as_slice()) {
            (Kind::Not, [inner]) => self.normal_form(inner, !truth)?,
            (Kind::Infix(Operator::And | Operator::Or), parts) => {
                let parts = parts.iter().map(|part| self.normal_form(part, truth)).collect::<Imported<_>>()?;
                join(formula.is(Operator::And) == truth, parts)
            }
            (Kind::Infix(Operator::Implies), [premise, conclusion]) => {
                join(!truth, vec![self.normal_form(premise, !truth)?, self.normal_form(conclusion, truth)?])
            }
            (Kind::Infix(Operator::Iff), [a, b]) => {
                branch(a, self.normal_form(b, truth)?, self.normal_form(b, !truth)?)?
            }
            (Kind::If, [test, then, otherwise]) => {
                branch(test, self.normal_form(then, truth)?, self.normal_form(otherwise, truth)?)?
            }
            (Kind::Forall(binders) | Kind::Exists(binders), [body]) => {
                let is_universal = matches!(formula.kind, Kind::Forall(_)) == truth;
                let quantifier = if is_universal { Kind::Forall } else { Kind::Exists };
                Expr::new(quantifier(binders.clone()), [self.normal_form(body, truth)?], span)
            }
            _ => self.normal_growth.admit(if truth { formula.clone() } else { denied(formula) })?,
        })
    }
}

fn denied(atom: &Expr) -> Expr {
    match atom.kind {
        Kind::Infix(operator) if operator.is_comparison() => {
            Expr::new(Kind::Infix(tree::negated(operator)), atom.operands.clone(), &atom.span)
        }
        _ => tree::not(atom.clone()),
    }
}
