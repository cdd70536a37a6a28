//! Locations, with their invariants, stops and flows.

use itertools::Itertools;

use super::{Checked, Elaborator};
use crate::front::syntax::ast::{Automaton, Document, Flow, Location, Urgency};
use crate::front::syntax::expr::Expr;
use crate::logic::{Op, Rational, Sort, Term};
use crate::model::{self, Fact, Rate, Role, VariableId};

const RECTANGULAR_ONLY: &str = "a rate lies between numbers, as in `flow x[i]' in [1, 2]`. A parameter counts as a number \
                                once it has a value. For other dynamics, cut the state into bands, one location each";

impl<'a> Elaborator<'a> {
    pub(super) fn locations(&mut self, document: &'a Document) -> Checked<()> {
        self.default_rates(&document.flows)?;
        // Flows come first, as they decide which variables are continuous.
        for (position, automaton) in document.automata.iter().enumerate() {
            self.scoped(|this| this.declare_locations(position, automaton))?;
        }
        for (position, automaton) in document.automata.iter().enumerate() {
            self.scoped(|this| {
                this.enter(position, automaton);
                automaton
                    .locations
                    .iter()
                    .enumerate()
                    .try_for_each(|(k, location)| this.restrict_location(position, k, location))
            })?;
        }
        Ok(())
    }

    fn declare_locations(&mut self, position: usize, automaton: &'a Automaton) -> Checked<()> {
        self.enter(position, automaton);
        self.default_rates(&automaton.flows)?;
        let place = self.model.variables[self.model.automata[position].location].read(self.scope.own.clone());
        let mut starts = Vec::new();
        for (k, Location { name, initial, flows, .. }) in automaton.locations.iter().enumerate() {
            let (occupied, flows) = (place.equals(&Term::member(place.sort(), k)), self.rates(flows)?);
            starts.extend(initial.then(|| occupied.clone()));
            let (span, invariants, stops) = (name.span.clone(), Vec::new(), Vec::new());
            let location = model::Location { name: name.text.clone(), span, occupied, invariants, stops, flows };
            self.model.automata[position].locations.push(location);
        }
        let first = automaton.locations.iter().find(|location| location.initial).expect("checked when it was declared");
        self.model.initial.push(Fact { formula: Term::any(starts).closed(), span: first.name.span.clone() });
        Ok(())
    }

    fn restrict_location(&mut self, automaton: usize, position: usize, written: &'a Location) -> Checked<()> {
        let (invariants, mut stops) =
            (self.lasting_conditions(&written.invariants)?, self.lasting_conditions(&written.stops)?);
        if written.urgency != Urgency::Ordinary {
            stops.push(Fact { formula: Term::truth(true), span: written.name.span.clone() });
        }
        let location = &mut self.model.automata[automaton].locations[position];
        (location.invariants, location.stops) = (invariants, stops);
        Ok(())
    }

    pub(super) fn lasting_conditions(&mut self, exprs: &'a [Expr]) -> Checked<Vec<Fact>> {
        exprs.iter().map(|expr| self.fact(expr).and_then(|fact| self.lasting(fact))).collect()
    }

    /// A condition that is watched while time passes: each comparison in it must move in a straight line.
    pub(super) fn lasting(&self, fact: Fact) -> Checked<Fact> {
        let bends = |part: &Term| {
            *part.op() == Op::Ite && part.sort() != Sort::Bool && self.model.reads_continuous(&part.args()[0])
        };
        if fact.formula.contains(bends) {
            let error = fact
                .span
                .error("in an invariant or a stop, an `if` that gives a value cannot test a continuous variable");
            return Err(error.with_help("let the `if` choose between two comparisons instead"));
        }
        let is_curved = |part: &Term| part.factors().iter().filter(|it| self.model.reads_continuous(it)).count() > 1;
        if fact.formula.has_product() && fact.formula.contains(is_curved) {
            let error = fact.span.error("in an invariant or a stop, continuous variables cannot multiply each other");
            return Err(error.with_help("one factor may flow, as in `x * (1 + rho) <= A`"));
        }
        Ok(fact)
    }

    fn default_rates(&mut self, flows: &'a [Flow]) -> Checked<()> {
        for (id, rate) in self.rates(flows)? {
            if !self.with_default_rate.insert(id) {
                let flow = flows.iter().find(|flow| self.flowing_variable(&flow.variable).is_ok_and(|own| own == id));
                let message = format!("`{}` already has a flow outside any location", self.model.variables[id].name);
                let error = flow.expect("each rate comes from a flow").span.error(message);
                return Err(error.with_help("keep one of the two, or move this one into the locations that it is for"));
            }
            self.model.variables[id].rate = rate;
        }
        Ok(())
    }

    fn rates(&mut self, flows: &'a [Flow]) -> Checked<Vec<(VariableId, Rate)>> {
        let mut rates: Vec<(VariableId, Rate)> = Vec::new();
        for flow in flows {
            let id = self.flowing_variable(&flow.variable)?;
            let mut rate =
                Rate { lower: self.rate_bound(flow.lower.as_ref())?, upper: self.rate_bound(flow.upper.as_ref())? };
            if let Some((k, (_, earlier))) = rates.iter().find_position(|(other, _)| *other == id) {
                rate = rate.intersection(earlier);
                rates.remove(k);
            }
            if rate.is_empty() {
                return Err(flow.span.error("no rate lies within these bounds"));
            }
            rates.push((id, rate));
        }
        for (id, rate) in &rates {
            self.model.variables[*id].continuous |= rate.fixed() != Some(&Rational::ZERO);
        }
        Ok(rates)
    }

    fn flowing_variable(&mut self, expr: &'a Expr) -> Checked<VariableId> {
        let (id, subscripts) = self.assignable(expr)?;
        let variable = &self.model.variables[id];
        if variable.sort != Sort::Real || variable.role != Role::State {
            return Err(expr
                .span
                .error(format!("`{}` cannot flow: only `real` and `clock` variables do", variable.name)));
        }
        match subscripts.is_empty() || subscripts.as_slice() == self.scope.own.as_slice() {
            true => Ok(id),
            false => Err(expr.span.error("a process gives flows only to its own variables and to globals")),
        }
    }

    fn rate_bound(&mut self, bound: Option<&'a Expr>) -> Checked<Option<Rational>> {
        let Some(expr) = bound else { return Ok(None) };
        let term = self.typed(expr, Sort::Real)?;
        let culprit = term
            .find(&mut |part| part.as_symbol().is_some())
            .and_then(Term::as_symbol)
            .and_then(|s| self.model.variable(s));
        let message = match culprit {
            _ if term.as_value().is_some() => return Ok(term.as_value().cloned()),
            Some(parameter) if parameter.role == Role::Constant => {
                format!("this flow is not rectangular: `{}` has no value", parameter.name)
            }
            Some(variable) => format!("this flow is not rectangular: the rate depends on `{}`", variable.name),
            None => "this flow is not rectangular: the rate is not a number".to_owned(),
        };
        Err(expr.span.error(message).with_help(RECTANGULAR_ONLY))
    }
}
