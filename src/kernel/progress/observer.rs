//! A response as a bound on a ghost clock.
//!
//! The observer may start one wait, at any moment at which the premise holds and the response does not. From then on it
//! lets the run continue only while the response stays away. A run of the model that does not respond in time is thus a
//! run of the observed model in which `waited` passes the bound. Until it starts, the observer restricts nothing, so
//! every run of the model is also a run of the observed one.

use std::sync::Arc;

use itertools::Itertools;

use crate::kernel::proof::{Method, Proof};
use crate::kernel::system::System;
use crate::logic::{Rational, Sort, Term};
use crate::model::{CELL, Fact, Goal, Model, Property, Rate, Response, Role, Runs, Transition, Update, Variable};

/// A model with the observer of one of its responses.
pub struct Observed {
    model: Arc<Model>,
    response: Response,
}

impl Observed {
    /// `None` unless `property`, which is one of `plain`'s, claims a response that has a premise.
    pub fn new(plain: &Model, property: &Property) -> Option<Self> {
        let response = property.goal.response()?.clone();
        let mut model = Model { properties: Vec::new(), ..plain.clone() };
        add_observer(&mut model, property)?;
        Some(Self { model: Arc::new(model), response })
    }

    pub fn response(&self) -> &Response {
        &self.response
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The same, with `goals` for the properties of its model.
    pub fn with_goals(mut self, goals: Vec<Property>) -> Self {
        Arc::make_mut(&mut self.model).properties = goals;
        self
    }

    /// The formula that says that no wait lasts longer than `bound`.
    pub fn waits_at_most(&self, bound: &Term) -> Term {
        self.response.waits_at_most(&self.model, Some(bound))
    }

    /// The proof of `claim`, if that is about this wait, and `proof` shows of this model that it ends within `bound`.
    ///
    /// A bound that no step changes is passed in every run in which time diverges. So any such bound proves a response
    /// over those runs. It says nothing of maximal paths, which may end or take no time.
    pub fn conclude(&self, claim: &Response, system: &System, proof: &Proof, bound: &Term) -> Option<Proof> {
        let is_bound_proved = proof.invariant_of(system.id()) == Some(&self.waits_at_most(bound));
        let is_observed = std::ptr::eq(system.model(), &*self.model) && self.response.has_same_wait(claim);
        // A written bound is part of its observer, and only that observer sees a response that comes just too late.
        let written = self.response.bound().map(|own| &own.formula);
        let method = match &claim.runs {
            Runs::Within(claimed) if written == Some(bound) && claimed.formula == *bound => proof.method(),
            Runs::Divergent if self.is_fixed(bound) => Method::Bounded,
            _ => return None,
        };
        (is_bound_proved && is_observed).then(|| Proof::of_query(method))
    }

    /// Whether `term` has one value throughout a run, for given processes of the response.
    pub fn is_fixed(&self, term: &Term) -> bool {
        let may_change = |part: &Term| {
            let Some(read) = part.as_symbol().and_then(|symbol| self.model.variable(symbol)) else { return false };
            read.role != Role::Constant || !part.args().iter().all(Term::names_a_process)
        };
        let is_own = |binder| self.response.binders.iter().any(|own| own.id == binder);
        !term.contains(may_change) && term.free_binders().into_iter().all(is_own)
    }
}

/// `plain` with the observers of all its responses, and with just those claims that are then invariants.
///
/// What is inductive with one observer is so with all, since no other one changes what it reads.
pub fn with_observers(plain: &Model) -> Model {
    let mut model = Model { properties: Vec::new(), ..plain.clone() };
    for property in &plain.properties {
        let is_invariant = match &property.goal {
            Goal::Response(response) => add_observer(&mut model, property).is_some() && response.bound().is_some(),
            Goal::Invariant | Goal::Observed => true,
            Goal::Stuck | Goal::Extremes(_) => false,
        };
        model.properties.extend(is_invariant.then(|| Property { goal: Goal::Invariant, ..property.clone() }));
    }
    model
}

/// The name of the transition with which the observer of `property` starts a wait.
pub fn watch_name(plain: &Model, property: &Property) -> String {
    let mut name = format!("start of the wait for {}", property.name);
    while plain.transitions.iter().any(|transition| transition.name == name) {
        name.push('\'');
    }
    name
}

fn add_observer(model: &mut Model, property: &Property) -> Option<()> {
    let response = property.goal.response()?;
    let premise = response.premise.as_ref()?;
    let fact = |formula: Term| Fact { formula, span: response.response.span.clone() };
    let observer = response.observer;
    model.variables[observer.pending].role = Role::State;
    let clock = &mut model.variables[observer.waited];
    *clock = Variable { role: Role::State, rate: Rate::exactly(Rational::ONE), continuous: true, ..clock.clone() };
    let pending = model.variables[observer.pending].clone();
    let waited = model.variables[observer.waited].read([]);

    let is_idle = pending.read(pending.any_cell()).not().closed();
    model.initial.extend([is_idle.clone(), waited.equals(&Term::int(0))].map(fact));

    // A response that a delay brings about may come after the bound, and that run must not be cut off.
    let awaited = &response.response.formula;
    let mut is_waiting = pending.read(response.binders.iter().map(|binder| Term::bound(binder.id)));
    if let Some(bound) = response.bound().filter(|_| model.reads_continuous(awaited)) {
        is_waiting = is_waiting.and(&waited.at_most(&bound.formula));
    }
    model.constraints.push(fact(is_waiting.implies(&awaited.not()).closed()));

    // Movers are distinct, and the processes of a response need not be. So all but the first are choices.
    let mut watch = Transition::empty(watch_name(model, property), &premise.span);
    watch.movers.extend(response.binders.first().cloned());
    let mut processes = watch.movers.iter().map(|mover| Term::bound(mover.id)).collect_vec();
    for binder in response.binders.iter().skip(1) {
        let id = model.variables.len();
        let name = binder.name.clone();
        model.variables.push(Variable { id, name, sort: Sort::Index, rank: 0, role: Role::Input, ..pending.clone() });
        watch.choices.push(id);
        processes.push(model.variables[id].read([]));
    }
    let binders = response.binders.iter().map(|binder| binder.id).collect_vec();
    let begins = premise.formula.and(&awaited.not());
    // The formula is about processes, and its terms were simplified on that account, so it is stated of processes.
    let is_chosen = binders.iter().zip(&processes).skip(1).map(|(&binder, chosen)| Term::bound(binder).equals(chosen));
    let begins = Term::exists(binders.get(1..).unwrap_or_default(), Term::all(is_chosen).and(&begins));
    watch.guards = [is_idle, begins].map(fact).into();

    let is_watched = Term::all(pending.any_cell().iter().zip(&processes).map(|(cell, process)| cell.equals(process)));
    let update = |variable: &Variable, value: Term| Update {
        variable: variable.id,
        binders: CELL[..variable.rank].to_vec(),
        condition: Term::truth(true),
        subscripts: variable.any_cell(),
        value,
    };
    watch.updates = vec![update(&pending, is_watched), update(&model.variables[observer.waited], Term::int(0))];
    model.transitions.push(watch);
    Some(())
}
