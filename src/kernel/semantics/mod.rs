//! The one encoding of what a model means: initial states, legal states and steps as formulas.
//!
//! The formulas quantify over processes. An exact instance, the all-N query, the quantified query and inference differ
//! only in how `Processes` removes those quantifiers.
//!
//! Invariant: a run of the model is a sequence of legal states, the first of them initial, in which each follows from
//! the one before by a [`Step`] whose guard holds. docs/language.md defines the runs, and the interpreter is a second,
//! independent reading of them.

mod choice;
mod curves;
mod cuts;
mod delay;
mod flows;
mod watched;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use choice::Choice;
use curves::Curve;

use crate::base::source::Source;
use crate::logic::{Op, Rational, Sort, Symbol, Term};
use crate::model::{CELL, Fact, Location, Model, Rate, Role, Transition, Update, Variable, VariableId, value_after};

/// A discrete transition or a delay: a function of the state, the movers and the inputs.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    /// Witnesses 0, 1, ... until they are bound.
    pub movers: Vec<Term>,
    /// With this, and a legal state afterwards, the step can be taken.
    pub guard: Term,
    pub updates: Vec<Update>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// By its position in the model.
    Transition(usize),
    Delay {
        duration: Term,
    },
}

impl Step {
    pub fn is_delay(&self) -> bool {
        matches!(self.kind, StepKind::Delay { .. })
    }

    /// This step with `processes` for its movers.
    pub fn taken_by(&self, processes: &[Term]) -> Self {
        let process = |op: &Op| match op {
            Op::Witness(_) => processes.get(op.as_witness()?).cloned(),
            _ => None,
        };
        Self {
            kind: self.kind.clone(),
            movers: processes.to_vec(),
            guard: self.guard.rename(&process),
            updates: self.updates.iter().map(|update| update.map_terms(|term| term.rename(&process))).collect(),
        }
    }
}

/// A model as formulas. They read frame 0, which is the state before a step.
pub struct Semantics<'m> {
    pub model: &'m Model,
    /// The model's variables, then the inputs that the encoding adds.
    pub symbols: Vec<Variable>,
    /// Conjuncts that hold in every state: assumptions, types, invariants and constraints.
    pub legal: Vec<Term>,
    /// With `legal`, the initial states.
    pub initial: Term,
    pub transitions: Vec<Step>,
    /// Empty without continuous variables. Each is the same delay with inputs of its own; there are several if one
    /// straight delay may have to be cut where it crosses a boundary.
    pub delays: Vec<Step>,
    /// `None` unless a rate depends on the state.
    curve: Option<Curve>,
    /// The input that says which of several steps is taken.
    selector: VariableId,
}

impl<'m> Semantics<'m> {
    pub fn new(model: &'m Model) -> Self {
        let transitions = model.transitions.iter().enumerate();
        let mut semantics = Self {
            model,
            symbols: model.variables.clone(),
            legal: legal_facts(model).iter().flat_map(|fact| fact.formula.conjuncts()).collect(),
            initial: Term::all(model.initial.iter().map(|fact| fact.formula.clone())),
            transitions: transitions.map(|(k, transition)| discrete_step(model, k, transition)).collect(),
            delays: Vec::new(),
            curve: None,
            selector: model.variables.len(),
        };
        semantics.new_input("step".to_owned(), Sort::Bool, 0);
        semantics.add_delays();
        semantics
    }

    fn new_input(&mut self, name: String, sort: Sort, rank: usize) -> &Variable {
        let id = self.symbols.len();
        self.symbols.push(Variable {
            id,
            name,
            span: Source::new("", "").span(0..0),
            sort,
            rank,
            floor: None,
            role: Role::Input,
            rate: Rate::exactly(Rational::ZERO),
            continuous: false,
        });
        &self.symbols[id]
    }

    /// Every transition, then the delay.
    pub fn steps(&self) -> Vec<Step> {
        self.transitions.iter().chain(self.delays.first()).cloned().collect()
    }

    /// The same, for proving `claims`. A delay along a curve is cut wherever one of their comparisons changes.
    pub fn steps_for(&self, claims: &[Term]) -> Vec<Step> {
        let mut steps = self.steps();
        if let (Some(curve), Some(delay)) = (&self.curve, steps.last_mut()) {
            delay.guard = delay.guard.and(&curve.is_piece(self, delay, &cuts::cuts(self.model, claims)));
        }
        steps
    }

    /// What kind of step it is, in a few words.
    pub fn title(&self, step: &Step) -> String {
        match step.kind {
            StepKind::Transition(position) => format!("transition {}", self.model.transitions[position].name),
            StepKind::Delay { .. } => "trajectory".to_owned(),
        }
    }

    /// `None` for a solver's own flags.
    pub fn variable(&self, symbol: Symbol) -> Option<&Variable> {
        self.symbols.get(symbol.id as usize).filter(|_| !symbol.frame.is_private())
    }

    /// The variable that `term` reads, if it is a read.
    pub fn variable_of(&self, term: &Term) -> Option<&Variable> {
        self.variable(term.as_symbol()?)
    }

    pub fn is_input(&self, term: &Term) -> bool {
        self.variable_of(term).is_some_and(|variable| variable.role == Role::Input)
    }

    /// Every cell of the state of an instance, in the order of the variables.
    pub fn cells(&self, n: usize) -> impl Iterator<Item = Term> {
        let in_state = self.model.variables.iter().filter(|variable| variable.role != Role::Input);
        in_state.flat_map(move |variable| {
            let subscripts = itertools::repeat_n(1..=n, variable.rank).multi_cartesian_product();
            subscripts.map(|subscripts| variable.read(subscripts.into_iter().map(Term::id)))
        })
    }

    /// `term`, said of the state that is `steps` later.
    pub fn shifted(&self, term: &Term, steps: u32) -> Term {
        self.shift(term, steps, &mut FxHashMap::default())
    }

    fn shift(&self, term: &Term, steps: u32, done: &mut FxHashMap<Term, Term>) -> Term {
        if steps == 0 || !term.has_read() {
            return term.clone();
        }
        if let Some(known) = done.get(term) {
            return known.clone();
        }
        let shifted = match (term.as_symbol(), self.variable_of(term)) {
            (Some(symbol), Some(variable)) => {
                let subscripts = term.args().iter().map(|subscript| self.shift(subscript, steps, done));
                Term::read(variable.symbol_in(symbol.frame.later(steps)), term.sort(), subscripts)
            }
            _ => term.map_args(|arg| self.shift(arg, steps, done)),
        };
        done.insert(term.clone(), shifted.clone());
        shifted
    }

    /// What the type promises of a value that may have been read through `none`.
    pub fn floor_through_none(&self, read: &Term) -> Option<Term> {
        let variable = self.variable_of(read)?;
        let is_in_state = read.args().iter().all(Term::names_a_process);
        (variable.floor.is_some() && !is_in_state).then(|| variable.admits(read).closed())
    }
}

/// What holds in every state, with where each part is written. The assumptions come first.
pub fn legal_facts(model: &Model) -> Vec<Fact> {
    legal_facts_in(model, |_| true)
}

/// The same, with the invariants of only the locations that are `wanted`.
pub fn legal_facts_in(model: &Model, wanted: impl Fn(&Location) -> bool) -> Vec<Fact> {
    let mut facts = model.assumptions.clone();
    for variable in &model.variables {
        if variable.role != Role::Input && variable.floor.is_some() {
            facts.push(Fact { formula: well_typed(variable), span: variable.span.clone() });
        }
    }
    for location in model.locations().filter(|location| wanted(location)) {
        for invariant in &location.invariants {
            let formula = location.occupied.implies(&invariant.formula).closed();
            facts.push(Fact { formula, span: invariant.span.clone() });
        }
    }
    facts.extend(model.constraints.iter().cloned());
    facts
}

fn well_typed(variable: &Variable) -> Term {
    Term::forall(&CELL, variable.admits(&variable.read(variable.any_cell())))
}

fn discrete_step(model: &Model, position: usize, transition: &Transition) -> Step {
    let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
    let movers = (0..binders.len()).map(Term::witness).collect_vec();
    let with_movers = |term: &Term| term.bind(&binders, &movers);
    let updates = transition.updates.iter().map(|update| update.map_terms(with_movers)).collect_vec();

    let mut conditions = vec![Term::distinct(&movers), with_movers(&transition.guard())];
    conditions.extend(transition.choices.iter().map(|&choice| well_typed(&model.variables[choice])));
    // The solver takes every `index` to be in range, so a computed one is checked before it is stored.
    for update in &updates {
        let variable = &model.variables[update.variable];
        if variable.sort == Sort::Index && update.value.sort() != Sort::Index {
            let stored = value_after(&updates, &variable.read(variable.any_cell()));
            conditions.push(Term::forall(&CELL, variable.admits(&stored)));
        }
    }
    Step { kind: StepKind::Transition(position), movers, guard: Term::all(conditions), updates }
}
