//! Properties, split into the conjuncts that a failure can be blamed on.

use super::{Checked, Elaborator, reject_repeats};
use crate::logic::Term;
use crate::model::{Binder, Conjunct, Property, PropertyKind};
use crate::syntax::ast::Document;
use crate::syntax::expr::{Expr, Kind, Operator};

impl<'a> Elaborator<'a> {
    pub(super) fn properties(&mut self, document: &'a Document) -> Checked<()> {
        reject_repeats(document.properties.iter().map(|property| &property.name), "a property")?;
        for written in &document.properties {
            let mut conjuncts = Vec::new();
            let formula = match (written.kind, written.region()) {
                (_, Some(region)) => {
                    self.scoped(|this| this.assertion(document, region, &written.formula.operands[0], &mut conjuncts))?
                }
                (PropertyKind::Reachable, _) => {
                    let formula = self.formula(&written.formula)?.not();
                    conjuncts.push(Conjunct {
                        binders: Vec::new(),
                        formula: formula.clone(),
                        span: written.formula.span.clone(),
                        is_written_negated: true,
                    });
                    formula
                }
                _ => self.split(&written.formula, &[], &Term::truth(true), &mut conjuncts)?,
            };
            let (name, span) = (written.name.text.clone(), written.name.span.clone());
            self.model.properties.push(Property { name, kind: written.kind, span, formula, conjuncts });
        }
        Ok(())
    }

    /// The term for `expr`, which stands under `binders` and matters only given `premise`.
    pub(super) fn split(
        &mut self,
        expr: &'a Expr,
        binders: &[Binder],
        premise: &Term,
        conjuncts: &mut Vec<Conjunct>,
    ) -> Checked<Term> {
        match &expr.kind {
            Kind::Forall(names) => self.scoped(|this| {
                let inner = this.bind(names)?;
                let body = this.split(&expr.operands[0], &[binders, &inner].concat(), premise, conjuncts)?;
                Ok(Term::forall(&inner.iter().map(|binder| binder.id).collect::<Vec<_>>(), body))
            }),
            Kind::Infix(Operator::And) => {
                let parts = expr.operands.iter().map(|part| self.split(part, binders, premise, conjuncts));
                Ok(Term::all(parts.collect::<Checked<Vec<_>>>()?))
            }
            Kind::Infix(Operator::Implies) => {
                let condition = self.formula(&expr.operands[0])?;
                Ok(condition.implies(&self.split(&expr.operands[1], binders, &premise.and(&condition), conjuncts)?))
            }
            _ => {
                let formula = self.formula(expr)?;
                self.spend(premise.args().len(), &expr.span)?;
                conjuncts.push(Conjunct {
                    binders: binders.to_vec(),
                    formula: premise.implies(&formula),
                    span: expr.span.clone(),
                    // A `not` that an importer added takes up no text.
                    is_written_negated: matches!(expr.kind, Kind::Not)
                        && expr.span.range() == expr.operands[0].span.range(),
                });
                Ok(formula)
            }
        }
    }
}
