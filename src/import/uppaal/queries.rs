//! Queries as properties. One that names processes speaks only of systems that have them.

use itertools::Itertools;

use super::ast::Query;
use super::translator::Translator;
use crate::import::{Imported, tree};
use crate::logic::Rational;
use crate::model::{PropertyKind, is_symmetric};
use crate::syntax::ast::{Document, Property};
use crate::syntax::elaborate;
use crate::syntax::expr::{Expr, Kind, Name, Operator};

/// Past this many, fixed processes are easier to reason about than quantified ones.
const MOST_GENERALISED: usize = 4;

impl Translator<'_> {
    /// The finished translation.
    pub fn with_queries(mut self) -> Imported<Document> {
        let mut general = Vec::new();
        for (query, number) in self.file.queries.iter().zip(1..) {
            match query {
                Query::Skipped(reason, span) => {
                    self.document.notes.push(tree::note(format!("query {number} is skipped: {reason}"), span))
                }
                Query::Checked(kind, node) => {
                    self.least_size = Rational::ONE;
                    let (name, formula) = (Name::new(number.to_string(), &node.span), self.formula(node)?);
                    general.push(Property {
                        name: name.clone(),
                        kind: *kind,
                        formula: self.generalised(*kind, &formula),
                    });
                    self.document.properties.push(Property {
                        name,
                        kind: *kind,
                        formula: restricted(*kind, self.is_large_enough(&Rational::ONE, &formula), formula),
                    });
                }
            }
        }
        self.pin_parameters();
        self.dissolve_companions()?;
        let mut document = self.document;
        // Where nothing tells ids apart, what holds of some distinct processes holds of any.
        let model = elaborate(&Document { properties: general.clone(), ..document.clone() })
            .ok()
            .filter(|model| model.is_symmetric());
        for (position, (property, typed)) in
            general.into_iter().zip(model.iter().flat_map(|model| &model.properties)).enumerate()
        {
            if is_symmetric(&typed.formula) {
                document.properties[position] = property;
            }
        }
        Ok(document)
    }

    /// The formula that says that the processes of the present query exist, given that `known` do.
    fn is_large_enough(&self, known: &Rational, formula: &Expr) -> Option<Expr> {
        let least = Expr::number(self.least_size.clone(), &formula.span);
        (self.least_size > *known).then(|| tree::size(&formula.span).infix(Operator::Ge, least))
    }

    /// The formula with distinct quantified processes in place of the fixed ones.
    fn generalised(&self, kind: PropertyKind, formula: &Expr) -> Expr {
        let number = |expr: &Expr| if let Kind::Number(number) = &expr.kind { Some(number.clone()) } else { None };
        let subscripts =
            tree::parts(formula).filter(|part| tree::referent(part).is_some()).flat_map(|part| &part.operands);
        let mut ids = subscripts.filter_map(number).sorted().dedup().collect_vec();
        if ids.len() > MOST_GENERALISED {
            ids.clear();
        }
        let is_taken = |text: &str| self.taken.contains(text) || tree::mentions(formula, text);
        let binders =
            ids.iter().map(|id| tree::fresh(&Name::new(format!("p{id}"), &formula.span), is_taken)).collect_vec();
        let body = tree::rewrite(formula, &mut |mut part| {
            for subscript in part.operands.iter_mut().filter(|_| matches!(part.kind, Kind::Reference(_))) {
                if let Some(position) = ids.iter().position(|id| Some(id) == number(subscript).as_ref()) {
                    *subscript = tree::named(&binders[position]);
                }
            }
            part
        });
        let known = Rational::from(ids.len().max(1) as i64);
        let body =
            restricted(kind, self.is_large_enough(&known, formula).into_iter().chain(tree::distinct(&binders)), body);
        if kind == PropertyKind::Reachable { tree::exists(&binders, body) } else { tree::forall(&binders, body) }
    }

    /// Another value for a parameter that shaped the translation would give a model that the file does not mean.
    fn pin_parameters(&mut self) {
        for parameter in self.document.parameters.iter().filter(|parameter| self.pinned.contains(&parameter.name.text))
        {
            let value = self.constants[&parameter.name.text].to_expr(&parameter.name.span);
            self.document.assumptions.push(tree::named(&parameter.name).infix(Operator::Eq, value).into());
        }
    }
}

/// The query, about only the cases where all `conditions` hold.
fn restricted(kind: PropertyKind, conditions: impl IntoIterator<Item = Expr>, formula: Expr) -> Expr {
    let span = formula.span.clone();
    match kind {
        PropertyKind::Reachable => tree::all(conditions.into_iter().chain([formula]), &span),
        _ => tree::implies(tree::all(conditions, &span), formula),
    }
}
