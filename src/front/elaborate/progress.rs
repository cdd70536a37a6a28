//! `deadlock`, `timelock`, and claims about runs.

use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::base::limits::MAX_RANK;
use crate::base::source::{InputError, Span};
use crate::front::syntax::ast::{self, Document};
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::front::syntax::temporal::{SUPPORTED_FORM, Temporal};
use crate::logic::{Sort, Term};
use crate::model::{Binder, Extremes, Fact, Goal, Observer, Property, PropertyKind, Response, Role, Runs, Stuck};

impl<'a> Elaborator<'a> {
    /// Declares the observer of each claim about runs, so that lemmas can speak of it wherever they stand.
    pub(super) fn declare_observers(&mut self, document: &'a Document) -> Checked<()> {
        for property in document.properties.iter().filter(|property| property.is_about_runs()) {
            let name = &property.name;
            let rank = quantified_names(&property.formula).len();
            if rank > MAX_RANK {
                return Err(name.span.error(format!("a claim about runs is made of at most {MAX_RANK} processes")));
            }
            let pending = self.observer_variable(name, "pending", Sort::Bool, rank);
            self.attempt_declaration(&name.text, |this| {
                this.sign_by_binders(pending, quantified_names(&property.formula))
            })?;
            let waited = self.observer_variable(name, "waited", Sort::Real, 0);
            if !property
                .formula
                .temporal_claim()
                .is_some_and(|claim| matches!(claim.kind, Kind::Temporal(Temporal::LeadsTo)))
            {
                // No observer follows maximal paths, so no lemma may speak of one.
                for variable in [pending, waited] {
                    self.globals.remove(&self.model.variables[variable].name);
                }
            }
            self.observers.insert(&name.text, Observer { pending, waited });
        }
        Ok(())
    }

    /// An automaton of the property's name may have a variable called `part`, and keeps it.
    fn observer_variable(&mut self, property: &Name, part: &str, sort: Sort, rank: usize) -> usize {
        let mut name = format!("{}.{part}", property.text);
        while self.globals.contains_key(&name) {
            name.push('_');
        }
        let id = self.new_variable(name.clone(), &property.span, sort, rank, Role::Input);
        self.globals.insert(name, Meaning::Variable(id));
        id
    }

    /// `deadlock` or `timelock`, if `name`, which the model does not declare, is one.
    pub(super) fn stuck(&mut self, name: &Name) -> Checked<Option<Term>> {
        let Some(stuck) = Stuck::ALL.into_iter().find(|stuck| stuck.name() == name.text) else { return Ok(None) };
        if !self.is_in_properties {
            let error = name.span.error(format!("only a property can speak of `{}`", name.text));
            return Err(error.with_help(format!("write `property p: not {}`", name.text)));
        }
        let known = self.model.stuck_variables.iter().find(|(own, _)| *own == stuck);
        let variable = match known {
            Some(&(_, variable)) => variable,
            None => {
                let variable = self.new_variable(name.text.clone(), &name.span, Sort::Bool, 0, Role::Input);
                self.model.stuck_variables.push((stuck, variable));
                variable
            }
        };
        Ok(Some(self.model.variables[variable].read([])))
    }

    /// What kind of claim a state formula is.
    pub(super) fn goal_of(&self, formula: &Term, span: &Span) -> Checked<Goal> {
        let observers = self.observers.values().filter(|observer| observer.is_read_by(formula)).count();
        match (observers, self.model.reads_stuck(formula)) {
            (0, false) => Ok(Goal::Invariant),
            (0, true) => Ok(Goal::Stuck),
            (1, false) => Ok(Goal::Observed),
            _ => {
                Err(span.error("a formula about the wait for one property cannot speak of another, or of being stuck"))
            }
        }
    }

    /// The property `written`, whose formula is `claim` under universal quantifiers.
    pub(super) fn response(&mut self, written: &'a ast::Property, claim: &'a Expr) -> Checked<Property> {
        let Kind::Temporal(operator) = claim.kind else { unreachable!("it is a claim about runs") };
        let names = quantified_names(&written.formula);
        let is_denied = operator == Temporal::PossiblyAlways;
        if written.kind == PropertyKind::Reachable || is_denied && !names.is_empty() {
            return Err(misplaced(operator, &claim.span));
        }
        let mut binders: Vec<Binder> = Vec::new();
        for name in names {
            binders.extend(self.bind([name])?);
        }

        let mut operands = claim.operands.iter();
        let premise = if operator.has_premise() { operands.next() } else { None };
        let watched = premise.into_iter().chain(operands.next());
        let mut watched = self.each(watched, |this, expr| this.watched_formula(expr, operator))?;
        let mut response = watched.pop().expect("there is a response");
        let premise = watched.pop();
        response.formula = response.formula.with_sign(!is_denied);
        let runs = match (operator, operands.next()) {
            (Temporal::LeadsTo, Some(bound)) => Runs::Within(self.bound(bound)?),
            (Temporal::LeadsTo, None) => Runs::Divergent,
            _ => Runs::Maximal,
        };

        let observer = self.observers[written.name.text.as_str()];
        let mut response = Response { binders, premise, response, runs, is_denied, observer };
        self.encode_response(&mut response)?;
        let formula = response.waits_at_most(&self.model, response.bound().map(|bound| &bound.formula));
        Ok(Property {
            name: written.name.text.clone(),
            kind: written.kind,
            span: written.name.span.clone(),
            goal: Goal::Response(Box::new(response)),
            ..Property::unwritten(formula, &claim.span)
        })
    }

    /// The property `written`, which is a `sup` or an `inf`.
    pub(super) fn extremes(&mut self, written: &'a ast::Property) -> Checked<Property> {
        let Expr { kind: Kind::Temporal(operator), operands, span, .. } = &written.formula else {
            unreachable!("it measures")
        };
        if written.kind != PropertyKind::Property {
            return Err(span.error(format!("`{}` stands only in a `property`", operator.symbol())));
        }
        let condition = self.fact(&operands[0])?;
        let mut measured = Vec::new();
        for expr in &operands[1..] {
            let number = self.numeric(expr)?;
            measured.push(Fact { formula: self.encoded(number, &expr.span)?, span: expr.span.clone() });
        }
        for fact in measured.iter().chain([&condition]) {
            if !self.goal_of(&fact.formula, &fact.span)?.is_invariant() {
                return Err(fact.span.error(format!("`{}` speaks only of the model's variables", operator.symbol())));
            }
        }
        let extremes = Extremes { are_suprema: *operator == Temporal::Supremum, condition, measured };
        Ok(Property {
            name: written.name.text.clone(),
            span: written.name.span.clone(),
            goal: Goal::Extremes(Box::new(extremes)),
            ..Property::unwritten(Term::truth(true), span)
        })
    }

    /// A premise or a response. Like an invariant, it is watched while time passes.
    fn watched_formula(&mut self, expr: &'a Expr, operator: Temporal) -> Checked<Fact> {
        let fact = self.fact(expr)?;
        if !self.goal_of(&fact.formula, &expr.span)?.is_invariant() {
            let error =
                expr.span.error(format!("`{}` relates formulas about the model's variables", operator.symbol()));
            return Err(error.with_help("claim `not deadlock` or `not timelock` in a property of its own"));
        }
        self.lasting(fact)
    }

    fn bound(&mut self, expr: &'a Expr) -> Checked<Fact> {
        let formula = self.numeric(expr)?;
        self.require_constant(&formula, expr, "the bound after `within`")?;
        // What is read through `none` may change with each step, even from a constant.
        let may_change = |part: &Term| part.as_symbol().is_some() && !part.args().iter().all(Term::names_a_process);
        if formula.contains(may_change) {
            return Err(expr.span.error("in the bound after `within`, a subscript is a quantified process"));
        }
        Ok(Fact { formula, span: expr.span.clone() })
    }
}

/// The error for a claim about runs that does not stand at the top of a property.
pub(super) fn misplaced(operator: Temporal, span: &Span) -> InputError {
    let message = match operator {
        Temporal::PossiblyAlways => "`E[]` stands only at the very top of a property".to_owned(),
        _ => format!("`{}` stands only at the top of a property, under its universal quantifiers", operator.symbol()),
    };
    span.error(message).with_help(SUPPORTED_FORM)
}

/// The names that the universal quantifiers at the top of `formula` bind, the outermost first.
fn quantified_names(mut formula: &Expr) -> Vec<&Name> {
    let mut all = Vec::new();
    while let Kind::Forall(names) = &formula.kind {
        all.extend(names);
        formula = &formula.operands[0];
    }
    all
}
