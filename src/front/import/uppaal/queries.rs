//! Queries as properties. Among many sizes, one that names processes speaks only of those that have them.

use itertools::Itertools;

use super::ast::{Node, Query};
use super::faults::{Check, absences};
use super::in_range::Site;
use super::lets::Lets;
use super::translator::Translator;
use crate::base::source::InputError;
use crate::front::elaborate::elaborate;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Document, Property, Skipped};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::front::syntax::temporal::Temporal;
use crate::logic::Rational;
use crate::model::{Model, PropertyKind, is_symmetric};

/// Past this many, fixed processes are easier to reason about than quantified ones.
const MOST_GENERALISED: usize = 4;

/// A query as written, and with quantified processes in place of its fixed ones.
struct Readings {
    written: Property,
    general: Option<Property>,
}

impl<'a> Translator<'a> {
    /// The finished translation. A faulty query is skipped, unless that leaves nothing to check.
    pub fn with_queries(mut self) -> Imported<Document> {
        self.check_meta_variables()?;
        let mut checked = Vec::new();
        let mut faulty = Vec::new();
        for (query, number) in self.file.queries.iter().zip(1..) {
            let name = |span| Name::new(number.to_string(), span);
            match query {
                Query::Skipped(reason, span) => {
                    self.document.skipped.push(Skipped { name: name(span), reason: reason.clone() })
                }
                Query::OfOneSize(operator, _, span) if self.reading.has_many_sizes() => {
                    let reason = format!("`{}` is answered for one size only", operator.symbol());
                    self.document.skipped.push(Skipped { name: name(span), reason })
                }
                Query::OfOneSize(operator, operands, span) => match self.of_one_size(name(span), *operator, operands) {
                    Ok(property) => checked.push(Readings { written: property, general: None }),
                    Err(error) => faulty.push((name(span), error)),
                },
                Query::Malformed(error, span) => faulty.push((name(span), error.clone())),
                Query::Checked(kind, node) => match self.query(name(&node.span), *kind, node) {
                    Ok(readings) => checked.push(readings),
                    Err(error) => faulty.push((name(&node.span), error)),
                },
            }
        }
        self.pin_parameters();
        let checks = [Check::InRange, Check::LoopBound].map(|check| self.range_check(check));
        self.dissolve_companions()?;
        let mut document = self.document;
        document.properties = properties(&document, &self.lets, checked, &mut faulty)?;
        self.lets.attach(&mut document);
        if document.properties.is_empty() && !faulty.is_empty() {
            return Err(faulty.remove(0).1);
        }
        for (name, error) in faulty {
            let help = error.help().map(|help| format!(" ({help})")).unwrap_or_default();
            document.skipped.push(Skipped { name, reason: format!("{}{help}", error.message()) });
        }
        document.skipped.sort_by_key(|skipped| skipped.name.text.parse::<usize>().ok());
        for check in checks.into_iter().flatten() {
            check.add_to(&mut document, &self.lets);
        }
        Ok(document)
    }

    fn query(&mut self, name: Name, kind: PropertyKind, node: &'a Node) -> Imported<Readings> {
        let formula = self.state_formula(&name, kind, node)?;
        let general = self.reading.replication.is_some().then(|| self.generalised(kind, &formula));
        let general = general.map(|formula| Property { name: name.clone(), kind, formula });
        let formula = restricted(kind, self.is_large_enough(&Rational::ONE, &formula), formula);
        Ok(Readings { written: Property { name, kind, formula }, general })
    }

    /// As in the other queries, a state where an operand has no value is not held against it.
    fn of_one_size(&mut self, name: Name, operator: Temporal, nodes: &'a [Node]) -> Imported<Property> {
        let mut operands = Vec::new();
        if matches!(operator, Temporal::Supremum | Temporal::Infimum) {
            operands = self.extremes(&name, nodes)?;
        } else {
            for (position, node) in nodes.iter().enumerate() {
                let is_sought = operator == Temporal::PossiblyAlways || position + 1 < nodes.len();
                let kind = if is_sought { PropertyKind::Reachable } else { PropertyKind::Property };
                let formula = self.state_formula(&name, kind, node)?;
                operands.push(restricted(kind, self.is_large_enough(&Rational::ONE, &formula), formula));
            }
        }
        let formula = Expr::new(Kind::Temporal(operator), operands, &name.span);
        Ok(Property { name, kind: PropertyKind::Property, formula })
    }

    /// The condition of a `sup` or an `inf`, and then the numbers, which are evaluated only where it holds.
    fn extremes(&mut self, name: &Name, nodes: &'a [Node]) -> Imported<Vec<Expr>> {
        self.start_query();
        let condition = self.formula(&nodes[0])?;
        self.pass_test(condition.clone());
        let mut operands = vec![condition];
        for node in &nodes[1..] {
            operands.push(self.pure(node)?.into_number());
        }
        let mut conditions = self.finish_query(name, &operands)?;
        conditions.extend(self.is_large_enough(&Rational::ONE, &operands[0]));
        operands[0] = restricted(PropertyKind::Reachable, conditions, operands[0].clone());
        Ok(operands)
    }

    /// A formula of the query `name`, about the states in which it has a value.
    fn state_formula(&mut self, name: &Name, kind: PropertyKind, node: &'a Node) -> Imported<Expr> {
        self.start_query();
        let formula = self.formula(node)?;
        let conditions = self.finish_query(name, std::slice::from_ref(&formula))?;
        Ok(restricted(kind, conditions, formula))
    }

    fn start_query(&mut self) {
        self.start_afresh();
        self.faults.clear();
        self.least_size = Rational::ONE;
    }

    /// Checks what has been translated of the query `name`, and gives the conditions under which it has a value.
    fn finish_query(&mut self, name: &Name, translated: &[Expr]) -> Imported<Vec<Expr>> {
        translated.iter().try_for_each(|expr| self.check_meta_reads(expr, |_| false))?;
        self.check_constant_faults()?;
        let mut faults = self.take_faults();
        let conditions = absences(&faults, &[]);
        for fault in &mut faults {
            fault.conditions.extend(self.is_large_enough(&Rational::ONE, &translated[0]));
        }
        self.record(&faults, || Site::Query(name.clone()));
        Ok(conditions)
    }

    /// The formula that says that the processes of the present query exist, given that `known` do.
    fn is_large_enough(&self, known: &Rational, formula: &Expr) -> Option<Expr> {
        let least = Expr::number(self.least_size.clone(), &formula.span);
        (self.reading.is_resized() && self.least_size > *known)
            .then(|| tree::size(&formula.span).infix(Operator::Ge, least))
    }

    /// The formula with distinct quantified processes in place of the fixed ones.
    fn generalised(&self, kind: PropertyKind, formula: &Expr) -> Expr {
        let number = |expr: &Expr| if let Kind::Number(number) = &expr.kind { Some(number.clone()) } else { None };
        let subscripts =
            tree::parts(formula).filter(|part| tree::referent(part).is_some()).flat_map(|part| &part.operands);
        let mut ids = subscripts.filter_map(number).sorted().dedup().collect_vec();
        // A process that the written system lacks would leave that system out.
        if ids.len() > MOST_GENERALISED || ids.iter().any(|id| *id > self.written_size()) {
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
        let conditions = self.is_large_enough(&known, formula).into_iter().chain(tree::distinct(&binders));
        let body = restricted(kind, conditions, body);
        if kind == PropertyKind::Reachable { tree::exists(&binders, body) } else { tree::forall(&binders, body) }
    }

    /// Another value for a parameter that shaped the translation would give a model that the file does not mean.
    fn pin_parameters(&mut self) {
        let pinned = self.document.parameters.iter().filter(|parameter| self.pinned.contains(&parameter.name.text));
        for parameter in pinned {
            let value = self.constants[&parameter.name.text].to_expr(&parameter.name.span);
            self.document.assumptions.push(tree::named(&parameter.name).infix(Operator::Eq, value).into());
        }
    }
}

/// The reading to check of each query. Those that `.rha` cannot say are moved to `faulty`.
fn properties(
    model: &Document,
    lets: &Lets,
    checked: Vec<Readings>,
    faulty: &mut Vec<(Name, InputError)>,
) -> Imported<Vec<Property>> {
    let typed = |properties: Vec<Property>| {
        let mut document = Document { properties, ..model.clone() };
        lets.attach(&mut document);
        elaborate(&document)
    };
    let together =
        typed(checked.iter().map(|readings| readings.general.as_ref().unwrap_or(&readings.written).clone()).collect());
    if together.is_err() {
        // A fault of the model itself is no query's.
        typed(Vec::new())?;
    }
    let mut chosen = Vec::new();
    for (position, Readings { written, general }) in checked.into_iter().enumerate() {
        // Where nothing tells ids apart, what holds of some distinct processes holds of any.
        let generalises =
            |model: &Model, position: usize| model.is_symmetric() && is_symmetric(&model.properties[position].formula);
        let is_general = |general: &Property| match &together {
            Ok(model) => generalises(model, position),
            Err(_) => typed(vec![general.clone()]).is_ok_and(|model| generalises(&model, 0)),
        };
        if let Some(general) = general.filter(is_general) {
            chosen.push(general);
        } else if together.is_err()
            && let Err(error) = typed(vec![written.clone()])
        {
            faulty.push((written.name, error));
        } else {
            chosen.push(written);
        }
    }
    Ok(chosen)
}

/// The query, about only the cases where all `conditions` hold.
fn restricted(kind: PropertyKind, conditions: impl IntoIterator<Item = Expr>, formula: Expr) -> Expr {
    let span = formula.span.clone();
    match kind {
        PropertyKind::Reachable => tree::all(conditions.into_iter().chain([formula]), &span),
        _ => tree::implies(tree::all(conditions, &span), formula),
    }
}
