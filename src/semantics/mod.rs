//! The one encoding of what a model means: initial states, legal states and steps as formulas.
//!
//! The formulas quantify over processes. An exact instance, the all-N query, the quantified query
//! and inference differ only in how `Processes` removes those quantifiers.

mod choice;
mod delay;
mod processes;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use choice::Choice;
pub use processes::{Processes, Window, name_witnesses};

use crate::logic::{Op, Rational, Sort, Symbol, Term};
use crate::model::{CELL, Fact, Model, Rate, Role, Transition, Update, Variable, value_after};
use crate::source::Source;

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
    Transition(usize),
    Delay { duration: Term },
}

impl Step {
    pub fn is_delay(&self) -> bool {
        matches!(self.kind, StepKind::Delay { .. })
    }

    /// The same step, taken by these processes.
    pub fn taken_by(&self, processes: &[Term]) -> Self {
        let rename = |term: &Term| {
            term.rename(&|op| if let Op::Witness(k) = op { processes.get(*k as usize).cloned() } else { None })
        };
        let updates = self.updates.iter().map(|update| update.map_terms(rename)).collect();
        Self { kind: self.kind.clone(), movers: processes.to_vec(), guard: rename(&self.guard), updates }
    }
}

pub struct Semantics<'m> {
    pub model: &'m Model,
    /// The model's variables, then the inputs that the encoding adds.
    pub symbols: Vec<Variable>,
    /// Conjuncts that hold in every state: assumptions, types, invariants and constraints.
    pub legal: Vec<Term>,
    /// With `legal`, the initial states.
    pub initial: Term,
    pub transitions: Vec<Step>,
    /// Empty without continuous variables. Each is the same delay with inputs of its own; there are
    /// several if one straight delay may have to be cut where it crosses a boundary.
    pub delays: Vec<Step>,
    selector: usize,
}

impl<'m> Semantics<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut semantics = Self {
            model,
            symbols: model.variables.clone(),
            legal: legal_facts(model).iter().flat_map(|fact| fact.formula.conjuncts()).collect(),
            initial: Term::all(model.initial.iter().map(|fact| fact.formula.clone())),
            transitions: model
                .transitions
                .iter()
                .enumerate()
                .map(|(k, transition)| discrete_step(model, k, transition))
                .collect(),
            delays: Vec::new(),
            selector: 0,
        };
        semantics.selector = semantics.new_input("step".to_owned(), Sort::Bool, 0).id;
        semantics.add_delays();
        semantics
    }

    fn new_input(&mut self, name: String, sort: Sort, rank: usize) -> &Variable {
        let (id, span, rate) = (self.symbols.len(), Source::new("", "").span(0..0), Rate::exactly(Rational::ZERO));
        self.symbols.push(Variable {
            id,
            name,
            span,
            sort,
            rank,
            floor: None,
            role: Role::Input,
            rate,
            continuous: false,
        });
        &self.symbols[id]
    }

    /// Every transition, then the delay.
    pub fn steps(&self) -> Vec<Step> {
        self.transitions.iter().chain(self.delays.first()).cloned().collect()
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
        self.symbols.get(symbol.id as usize).filter(|_| symbol.frame != u32::MAX)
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
                let symbol = variable.symbol(symbol.frame + steps);
                Term::read(symbol, term.sort(), term.args().iter().map(|arg| self.shift(arg, steps, done)))
            }
            _ => term.map_args(|arg| self.shift(arg, steps, done)),
        };
        done.insert(term.clone(), shifted.clone());
        shifted
    }

    /// What the type promises of a value that may have been read through `none`.
    pub fn floor_through_none(&self, read: &Term) -> Option<Term> {
        let variable = self.variable_of(read).filter(|variable| variable.floor.is_some())?;
        (!read.args().iter().all(Term::names_a_process)).then(|| variable.admits(read).closed())
    }
}

/// What holds in every state, with where each part is written.
pub fn legal_facts(model: &Model) -> Vec<Fact> {
    let typed = model.variables.iter().filter(|variable| variable.role != Role::Input && variable.floor.is_some());
    let types = typed.map(|variable| Fact { formula: well_typed(variable), span: variable.span.clone() });
    let invariants = model.locations().flat_map(|location| {
        let here =
            |fact: &Fact| Fact { formula: location.occupied.implies(&fact.formula).closed(), span: fact.span.clone() };
        location.invariants.iter().map(here)
    });
    model.assumptions.iter().cloned().chain(types).chain(invariants).chain(model.constraints.iter().cloned()).collect()
}

fn well_typed(variable: &Variable) -> Term {
    Term::forall(&CELL, variable.admits(&variable.read(variable.any_cell())))
}

fn discrete_step(model: &Model, position: usize, transition: &Transition) -> Step {
    let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
    let movers = (0..binders.len()).map(Term::witness).collect_vec();
    let updates =
        transition.updates.iter().map(|update| update.map_terms(|term| term.bind(&binders, &movers))).collect_vec();
    let choices = transition.choices.iter().map(|&choice| well_typed(&model.variables[choice]));
    // The solver takes every `index` to be in range, so a computed one is checked before it is stored.
    let computed = updates
        .iter()
        .filter(|update| update.value.sort() != Sort::Index)
        .map(|update| &model.variables[update.variable]);
    let in_range = computed.filter(|variable| variable.sort == Sort::Index).map(|variable| {
        Term::forall(&CELL, variable.admits(&value_after(&updates, &variable.read(variable.any_cell()))))
    });
    let guard = Term::all(
        [Term::distinct(&movers), transition.guard().bind(&binders, &movers)]
            .into_iter()
            .chain(choices)
            .chain(in_range),
    );
    Step { kind: StepKind::Transition(position), movers, guard, updates }
}
