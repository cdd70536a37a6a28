//! Properties, split into the conjuncts that a failure can be blamed on.

use super::{Checked, Elaborator};
use crate::front::syntax::ast::{self, Document};
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Term;
use crate::model::{Binder, Conjunct, Fact, Property, PropertyKind};

impl<'a> Elaborator<'a> {
    pub(super) fn properties(&mut self, document: &'a Document) -> Checked<()> {
        self.recover_from_repeats(document.properties.iter().map(|property| &property.name), "a property")?;
        self.is_in_properties = true;
        self.declare_observers(document)?;
        for written in &document.properties {
            let property = self.attempt(|this| this.property(document, written))?;
            self.model.properties.extend(property);
        }
        Ok(())
    }

    fn property(&mut self, document: &'a Document, written: &'a ast::Property) -> Checked<Property> {
        if let Some(claim) = written.formula.temporal_claim() {
            return self.scoped(|this| this.response(written, claim));
        }
        if matches!(written.formula.kind, Kind::Temporal(operator) if operator.measures()) {
            return self.extremes(written);
        }
        let mut conjuncts = Vec::new();
        let formula = match (written.kind, written.region()) {
            (_, Some(region)) => {
                self.scoped(|this| this.assertion(document, region, &written.formula.operands[0], &mut conjuncts))?
            }
            (PropertyKind::Reachable, _) => {
                let formula = self.formula(&written.formula)?.not();
                conjuncts.push(Conjunct {
                    binders: Vec::new(),
                    premises: Vec::new(),
                    formula: formula.clone(),
                    span: written.formula.span.clone(),
                    is_written_negated: true,
                });
                formula
            }
            _ => self.split(&written.formula, &[], &[], &mut conjuncts)?,
        };
        let formula = self.encoded(formula, &written.formula.span)?;
        conjuncts.iter_mut().try_for_each(|conjunct| self.encode_conjunct(conjunct))?;
        let name = written.name.text.clone();
        let span = written.name.span.clone();
        let goal = self.goal_of(&formula, &written.formula.span)?;
        Ok(Property { name, kind: written.kind, goal, span, formula, conjuncts })
    }

    /// The term for `expr`, which stands under `binders` and matters only given `premises`.
    pub(super) fn split(
        &mut self,
        expr: &'a Expr,
        binders: &[Binder],
        premises: &[Fact],
        conjuncts: &mut Vec<Conjunct>,
    ) -> Checked<Term> {
        match &expr.kind {
            Kind::Forall(names) => self.scoped(|this| {
                let inner = this.bind(names)?;
                let body = this.split(&expr.operands[0], &[binders, &inner].concat(), premises, conjuncts)?;
                let inner: Vec<_> = inner.iter().map(|binder| binder.id).collect();
                Ok(this.written_forall(&inner, body, false))
            }),
            Kind::Infix(Operator::And) => {
                let parts = self.each(&expr.operands, |this, part| this.split(part, binders, premises, conjuncts))?;
                Ok(Term::all(parts))
            }
            Kind::Infix(Operator::Implies) => {
                let own = self.attempt(|this| this.premises(&expr.operands[0]))?.unwrap_or_default();
                let conclusion = self.split(&expr.operands[1], binders, &[premises, &own].concat(), conjuncts)?;
                Ok(all_of(&own).implies(&conclusion))
            }
            _ => {
                let formula = self.formula(expr)?;
                let premise = all_of(premises);
                self.spend(premises.len().max(premise.args().len()), &expr.span)?;
                conjuncts.push(Conjunct {
                    binders: binders.to_vec(),
                    premises: premises.to_vec(),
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

    /// The conjuncts of `condition`, as they are written.
    fn premises(&mut self, condition: &'a Expr) -> Checked<Vec<Fact>> {
        let parts = match condition.kind {
            Kind::Infix(Operator::And) => &condition.operands[..],
            _ => std::slice::from_ref(condition),
        };
        self.each(parts, |this, part| Ok(Fact { formula: this.formula(part)?, span: part.span.clone() }))
    }
}

fn all_of(premises: &[Fact]) -> Term {
    Term::all(premises.iter().map(|premise| premise.formula.clone()))
}
