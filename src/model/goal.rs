//! What a property claims: something of every reachable state, or of what follows one.

use super::{Binder, Fact, Model, Property, VariableId};
use crate::logic::Term;

/// The kind of claim that a [`Property`] makes, and so what its `formula` means.
///
/// The engines for safety take only [`Goal::Invariant`]. Every other formula reads variables that are no part of the
/// state, which this model has as inputs that no step chooses.
#[derive(Clone, Debug, Default)]
pub enum Goal {
    /// The formula holds in every reachable state.
    #[default]
    Invariant,
    /// The same, for a formula that reads `deadlock` or `timelock`. See [`Model::stuck`].
    Stuck,
    /// The same, for a formula that reads the [`Observer`] of a response.
    Observed,
    /// A claim about runs. The formula is about its observer, and is enough for a response over divergent runs.
    Response(Box<Response>),
    /// No claim, but a question for values. The formula is `true`.
    Extremes(Box<Extremes>),
}

/// How great or how small some numbers get, in the reachable states that meet a condition.
#[derive(Clone, Debug)]
pub struct Extremes {
    /// Otherwise they are infima.
    pub are_suprema: bool,
    pub condition: Fact,
    pub measured: Vec<Fact>,
}

/// The two state formulas that say that a network is stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stuck {
    /// No transition can be taken, now or after any delay.
    Deadlock,
    /// A deadlock in which time cannot pass without bound either.
    Timelock,
}

impl Stuck {
    pub const ALL: [Self; 2] = [Self::Deadlock, Self::Timelock];

    /// How it is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deadlock => "deadlock",
            Self::Timelock => "timelock",
        }
    }
}

/// For all `binders`: whenever `premise` holds, `response` holds then or later.
///
/// Neither reads `deadlock`, `timelock` or an observer.
#[derive(Clone, Debug)]
pub struct Response {
    /// Free in the premise, the response and the bound. They need not be distinct.
    pub binders: Vec<Binder>,
    /// `None` asks it of the start of each run alone, as `A<>` does.
    pub premise: Option<Fact>,
    pub response: Fact,
    pub runs: Runs,
    /// The property claims the opposite: that some run from the start never responds. This is `E[] not response`.
    pub is_denied: bool,
    pub observer: Observer,
}

/// The runs that a response is claimed of.
#[derive(Clone, Debug)]
pub enum Runs {
    /// Those in which more than this much time passes, and the response is due by then. It reads only constants.
    Within(Fact),
    /// Those in which time grows without bound.
    Divergent,
    /// UPPAAL's maximal paths. Those with endlessly many transitions in bounded time count too, and so do those that
    /// end in a deadlock.
    Maximal,
}

/// The variables with which one wait for a response is timed. Lemmas call them `p.pending` and `p.waited`.
#[derive(Clone, Copy, Debug)]
pub struct Observer {
    /// True in the cell, with a subscript for each binder, whose wait is being timed.
    pub pending: VariableId,
    /// The time since that wait began.
    pub waited: VariableId,
}

impl Goal {
    pub fn is_invariant(&self) -> bool {
        matches!(self, Self::Invariant)
    }

    /// The terms that it has besides the formula of its property.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Response(response) => response.terms().collect(),
            Self::Extremes(it) => it.measured.iter().chain([&it.condition]).map(|fact| &fact.formula).collect(),
            Self::Invariant | Self::Stuck | Self::Observed => Vec::new(),
        }
    }

    pub fn response(&self) -> Option<&Response> {
        match self {
            Self::Response(response) => Some(response),
            _ => None,
        }
    }
}

impl Response {
    pub fn bound(&self) -> Option<&Fact> {
        match &self.runs {
            Runs::Within(bound) => Some(bound),
            Runs::Divergent | Runs::Maximal => None,
        }
    }

    /// The premise, the response and the bound.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.premise.iter().chain([&self.response]).chain(self.bound()).map(|fact| &fact.formula)
    }

    /// Whether `other` has the same premise and the same response, but for the names of their processes.
    pub fn has_same_wait(&self, other: &Self) -> bool {
        let binders: Vec<_> = other.binders.iter().map(|binder| binder.id).collect();
        let processes: Vec<_> = self.binders.iter().map(|binder| Term::bound(binder.id)).collect();
        let is_same = |own: &Fact, its: &Fact| own.formula == its.formula.bind(&binders, &processes);
        binders.len() == processes.len()
            && self.premise.as_ref().zip(other.premise.as_ref()).is_some_and(|(own, its)| is_same(own, its))
            && is_same(&self.response, &other.response)
    }

    /// The observer's formula that says that no wait lasts longer than `bound`, or with none, that there is no wait.
    pub fn waits_at_most(&self, model: &Model, bound: Option<&Term>) -> Term {
        let subscripts = self.binders.iter().map(|binder| Term::bound(binder.id));
        let pending = model.variables[self.observer.pending].read(subscripts);
        let waited = model.variables[self.observer.waited].read([]);
        let is_early = bound.map_or(Term::truth(false), |bound| waited.at_most(bound));
        // No wait is timed for a process of the wrong kind, and no lemma could say so.
        let kinds = model.kinds.subscripts(self.observer.pending).iter().zip(pending.args());
        let in_range = Term::all(kinds.map(|(&kind, process)| model.kinds.contains(kind, process)));
        in_range.and(&pending).implies(&is_early).closed()
    }
}

impl Model {
    /// Which of `deadlock` and `timelock` this very term is, if it is one. In a formula each is a Boolean read.
    pub fn stuck(&self, term: &Term) -> Option<Stuck> {
        let read = term.as_symbol()?.id as VariableId;
        self.stuck_variables.iter().find(|(_, variable)| *variable == read).map(|(stuck, _)| *stuck)
    }

    /// The response whose observer the lemma called `name` reads, if it reads one.
    pub fn observer_in(&self, name: &str) -> Option<&Property> {
        let lemma = self.properties.iter().find(|it| it.name == name && matches!(it.goal, Goal::Observed))?;
        self.properties.iter().find(|it| it.goal.response().is_some_and(|it| it.observer.is_read_by(&lemma.formula)))
    }

    pub fn reads_stuck(&self, term: &Term) -> bool {
        !self.stuck_variables.is_empty() && term.contains(|part| self.stuck(part).is_some())
    }
}

impl Observer {
    pub fn is_read_by(self, term: &Term) -> bool {
        let is_own = |id: u32| [self.pending, self.waited].contains(&(id as VariableId));
        term.contains(|part| part.as_symbol().is_some_and(|symbol| is_own(symbol.id)))
    }
}
