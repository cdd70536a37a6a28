//! Whether a state is a deadlock or a timelock, and what blocks each transition out of it.

use itertools::Itertools;
use serde::Serialize;

use super::Undecided;
use super::symbolic::{Condition, Symbolic, all_of};
use super::unknowns::Unknowns;
use super::waiting::Wait;
use crate::base::source::{Place, Span};
use crate::interpreter::names::{Naming, Processes};
use crate::interpreter::{Arbitrary, Instance, Reading};
use crate::logic::{Rational, Term, Valuation};
use crate::model::{Edge, Model, OWN, Role, Stuck, Transition};

/// Why nothing more can happen in a deadlock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Standstill {
    /// The transitions that leave an occupied location, or that belong to no automaton.
    pub blocked: Vec<Blocked>,
    /// What time cannot get past, if this is a timelock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_stops_at: Option<Quotation>,
}

/// A transition that cannot be taken, now or after any delay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Blocked {
    /// Its name in the model.
    pub transition: String,
    /// The processes that would take it.
    pub movers: Vec<usize>,
    /// The kind of each, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
    /// The first conjunct that cannot hold together with those before it.
    #[serde(flatten)]
    pub by: Quotation,
    /// That is no guard, but an invariant, a constraint or a type that the state afterwards would break.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub afterwards: bool,
    /// That is no guard, but the source of an edge, where its automaton is not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
}

/// A piece of the model's text.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Quotation {
    /// As written.
    pub conjunct: String,
    /// Where it is written.
    pub place: Place,
}

impl From<&Span> for Quotation {
    fn from(span: &Span) -> Self {
        Self { conjunct: span.excerpt(), place: span.place() }
    }
}

/// One state, with any delay from it.
struct Outlook<'a, 'm> {
    instance: &'a Instance<'m>,
    unknowns: &'a Unknowns,
    wait: Wait<'a, 'm>,
}

impl<'m> Instance<'m> {
    /// Whether `state` is stuck in this way.
    pub fn is_stuck(&self, stuck: Stuck, state: &[Rational], arbitrary: &Arbitrary) -> Result<bool, Undecided> {
        self.with_outlook(state, arbitrary, |outlook| match stuck {
            Stuck::Timelock if outlook.can_wait_for_ever(&outlook.wait.limits)? => Ok(false),
            _ => outlook.is_deadlock(),
        })
    }

    /// What keeps `state` as it is, if it is a deadlock.
    pub fn standstill(&self, state: &[Rational], arbitrary: &Arbitrary) -> Result<Option<Standstill>, Undecided> {
        self.with_outlook(state, arbitrary, |outlook| {
            if !outlook.is_deadlock()? {
                return Ok(None);
            }
            let naming = self.naming(state);
            let steps = outlook.steps().filter(|(transition, movers)| naming.fits(&transition.movers, movers));
            let blocked = steps.filter_map(|(transition, movers)| outlook.blocked(transition, &movers, &naming));
            Ok(Some(Standstill { blocked: blocked.collect(), time_stops_at: outlook.what_stops_time() }))
        })
    }

    /// Whether the closed `formula` holds after some delay from `state`.
    pub(super) fn may_come_to(&self, formula: &Term, state: &[Rational], at: &Arbitrary) -> Result<bool, Undecided> {
        self.with_outlook(state, at, |Outlook { unknowns, wait, .. }| {
            unknowns.allow(&wait.is_possible().and(&wait.end.value(formula)))
        })
    }

    fn with_outlook<T>(
        &self,
        state: &[Rational],
        arbitrary: &Arbitrary,
        job: impl FnOnce(&Outlook<'_, 'm>) -> Result<T, Undecided>,
    ) -> Result<T, Undecided> {
        let view = self.view(state, arbitrary);
        // What is read through `none` is settled until the next transition, whose choices are open.
        let outside = |(id, subscripts): &Reading| {
            let variable = &self.model.variables[*id];
            (variable.role != Role::Input).then(|| view.read(variable.symbol(0), variable.sort, subscripts))
        };
        let unknowns = &Unknowns::default();
        job(&Outlook { instance: self, unknowns, wait: self.any_wait(state, arbitrary, unknowns, &outside)? })
    }
}

impl<'m> Outlook<'_, 'm> {
    /// Each transition with each choice of distinct movers.
    fn steps(&self) -> impl Iterator<Item = (&'m Transition, Vec<i64>)> {
        self.instance.model.transitions.iter().flat_map(|transition| {
            let movers = (1..=self.instance.n as i64).permutations(transition.movers.len());
            movers.map(move |movers| (transition, movers))
        })
    }

    fn is_deadlock(&self) -> Result<bool, Undecided> {
        let waits = self.wait.is_possible();
        let mut answer = Ok(true);
        for (transition, movers) in self.steps() {
            let guard = Term::all(self.wait.end.guards(transition, &movers).map(|guard| guard.formula));
            if guard.is_false() {
                continue;
            }
            let arrives = all_of(&self.arrival(transition, &movers));
            match self.unknowns.allow(&Term::all([guard, waits.clone(), arrives])) {
                Ok(true) => return Ok(false),
                Ok(false) => {}
                // A later transition may still be enabled.
                Err(undecided) => answer = Err(undecided),
            }
        }
        answer
    }

    /// What the state after the step must meet. Reads through `none` are chosen afresh there.
    fn arrival(&self, transition: &Transition, movers: &[i64]) -> Vec<Condition<'m>> {
        let cells = self.wait.end.cells_after(transition, movers);
        Symbolic::new(self.instance, self.unknowns, cells, &|_| None).legality()
    }

    fn can_wait_for_ever(&self, limits: &[Condition]) -> Result<bool, Undecided> {
        self.unknowns.allow_unbounded(&self.wait.meets(limits), &self.wait.duration)
    }

    fn what_stops_time(&self) -> Option<Quotation> {
        let limits = &self.wait.limits;
        let last = (0..limits.len()).find(|&last| matches!(self.can_wait_for_ever(&limits[..=last]), Ok(false)))?;
        Some(limits[last].span.into())
    }

    /// What blocks the step, unless all its automata are elsewhere.
    fn blocked(&self, transition: &'m Transition, movers: &[i64], naming: &Naming) -> Option<Blocked> {
        let mut conditions = self.wait.end.guards(transition, movers).collect_vec();
        let guards = conditions.len();
        let sources = source_guards(self.instance.model, transition);
        if !sources.is_empty() && sources.iter().all(|&guard| conditions[guard].formula.is_false()) {
            return None;
        }
        conditions.extend(self.arrival(transition, movers));
        let waits = self.wait.is_possible();
        let fails = |last: &usize| matches!(self.unknowns.allow(&all_of(&conditions[..=*last]).and(&waits)), Ok(false));
        let first = (0..conditions.len()).find(fails)?;
        let Processes { numbers, kinds } = naming.processes(movers);
        Some(Blocked {
            transition: transition.name.clone(),
            movers: numbers,
            kinds,
            by: conditions[first].span.into(),
            afterwards: first >= guards,
            absent: sources.contains(&first),
        })
    }
}

/// The positions of the guards that say that an automaton is in the source of its edge.
fn source_guards(model: &Model, transition: &Transition) -> Vec<usize> {
    let mut wanted = Vec::new();
    for Edge { automaton, sources, .. } in &transition.edges {
        let is_there = model.automata[*automaton].is_among(sources);
        wanted.extend(transition.movers.iter().map(|mover| is_there.bind(&[OWN], &[Term::bound(mover.id)])));
        wanted.push(is_there);
    }
    transition.guards.iter().positions(|guard| wanted.contains(&guard.formula)).collect()
}
