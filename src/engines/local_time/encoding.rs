//! Runs as formulas, in the local-time semantics of Bengtsson et al., "Partial Order Reductions for Timed Systems"
//! (1998): each component has a time of its own, and components agree on it only when they move together.
//!
//! Each wait and each jump has a frame of its own for what it chooses and writes. So it costs nothing for the
//! components that have no part in it.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::engines::components::Components;
use crate::kernel::semantics::{Choice, Semantics};
use crate::logic::Term;
use crate::model::{Role, VariableId};

/// A variable, and a term for its next value.
#[derive(Clone)]
pub struct Assignment {
    pub variable: VariableId,
    pub value: Term,
}

/// A discrete step of some components.
#[derive(Clone)]
pub struct Jump {
    pub footprint: Vec<usize>,
    pub guard: Term,
    pub updates: Vec<Assignment>,
}

impl Jump {
    pub fn of(semantics: &Semantics, choice: &Choice, footprint: Vec<usize>) -> Self {
        let written = choice.steps.iter().flat_map(|step| &step.updates).map(|update| update.variable).unique();
        let after = |variable: VariableId| choice.cell_after(&semantics.symbols[variable].read([]));
        let updates = written.map(|variable| Assignment { variable, value: after(variable) }).collect();
        Self { footprint, guard: choice.guard(), updates }
    }
}

/// The model with the numbers of some components hidden, which lets it do more.
pub struct View<'s> {
    pub semantics: &'s Semantics<'s>,
    /// For each symbol.
    hidden: Vec<bool>,
    parts: Vec<Part>,
    duration: Option<Term>,
}

/// One component's share of the legal facts and of the delay.
#[derive(Default)]
struct Part {
    is_timed: bool,
    legal: Vec<Term>,
    delay_guard: Vec<Term>,
    delay_updates: Vec<Assignment>,
}

impl<'s> View<'s> {
    /// Shows the numbers of the components that are `timed`. With none, it has no arithmetic at all.
    pub fn new(semantics: &'s Semantics<'s>, components: &Components, timed: &[bool]) -> Self {
        let is_shown = |variable| components.of_variable(variable).map_or(timed.contains(&true), |own| timed[own]);
        let hidden = semantics.symbols.iter().map(|variable| variable.sort.is_numeric() && !is_shown(variable.id));
        let parts = timed.iter().map(|&is_timed| Part { is_timed, ..Part::default() }).collect();
        let mut view = Self { semantics, hidden: hidden.collect(), parts, duration: components.duration.clone() };
        for fact in &semantics.legal {
            let shown = view.shown(fact);
            if let Some(owner) = components.owner(fact).filter(|_| !shown.is_true()) {
                view.parts[owner].legal.push(shown);
            }
        }
        let Some(delay) = semantics.delays.first() else { return view };
        for conjunct in delay.guard.conjuncts() {
            let owners = components.owner(&conjunct).map_or(0..timed.len(), |owner| owner..owner + 1);
            for part in &mut view.parts[owners] {
                part.delay_guard.push(conjunct.clone());
            }
        }
        for update in &delay.updates {
            let owner = components.of_variable(update.variable).expect("time changes only the state");
            view.parts[owner].delay_updates.push(Assignment { variable: update.variable, value: update.value.clone() });
        }
        view
    }

    fn is_hidden(&self, term: &Term) -> bool {
        term.as_symbol().is_some_and(|symbol| self.hidden[symbol.id as usize])
    }

    /// What `formula` says of the variables that are not hidden.
    pub fn shown(&self, formula: &Term) -> Term {
        if formula.has_numeric_read() {
            formula.weakened_without(&|part| self.is_hidden(part))
        } else {
            formula.clone()
        }
    }

    pub fn shown_jump(&self, jump: &Jump) -> Jump {
        let updates = jump.updates.iter().filter(|update| !self.hidden[update.variable]).cloned().collect();
        Jump { footprint: jump.footprint.clone(), guard: self.shown(&jump.guard), updates }
    }
}

/// A delay of one component.
#[derive(Clone)]
pub struct Wait {
    pub from: Term,
    pub until: Term,
    pub gains: Vec<Assignment>,
}

/// When a jump is taken, and which frame has its inputs.
pub struct Taken {
    pub time: Term,
    pub frame: u32,
}

/// A run so far. It ends in a state in which each component has a time of its own.
#[derive(Clone)]
pub struct Encoding<'s> {
    pub view: Rc<View<'s>>,
    /// For each variable of the model. An input has a value here only while it is pinned.
    values: Vec<Option<Term>>,
    /// For each component.
    times: Vec<Term>,
    /// The last frame in use.
    pub frames: u32,
    pub waits: Vec<Wait>,
    /// What the run must satisfy, as far as that has not been taken.
    pub facts: Vec<Term>,
}

impl<'s> Encoding<'s> {
    /// The initial states in which the `pinned` variables have these values.
    pub fn new(view: View<'s>, pinned: &[Assignment]) -> Self {
        let semantics = view.semantics;
        let variables = semantics.symbols.iter();
        let mut encoding = Self {
            values: variables.map(|variable| (variable.role != Role::Input).then(|| variable.read([]))).collect(),
            times: vec![Term::int(0); view.parts.len()],
            frames: 0,
            waits: Vec::new(),
            facts: Vec::new(),
            view: Rc::new(view),
        };
        for assignment in pinned {
            encoding.pin(assignment, 0);
        }
        for fact in semantics.legal.iter().chain([&semantics.initial]) {
            encoding.require(&encoding.view.shown(fact), 0);
        }
        encoding
    }

    /// What a variable of the state is at the end of the run so far.
    pub fn value_of(&self, variable: VariableId) -> Term {
        self.values[variable].clone().expect("the state has values")
    }

    /// Takes `jump` for sure, with these values for its inputs.
    pub fn take(&mut self, jump: &Jump, inputs: &[Assignment]) -> Taken {
        let frame = self.new_frame();
        for input in inputs {
            self.pin(input, frame);
        }
        Taken { time: self.jump(jump, frame, &Term::truth(true)), frame }
    }

    pub fn new_frame(&mut self) -> u32 {
        self.frames += 1;
        self.frames
    }

    /// Fixes what a variable is in `frame`, where it is next read. The formulas that read it then simplify.
    fn pin(&mut self, Assignment { variable, value }: &Assignment, frame: u32) {
        self.facts.push(self.cell(*variable, frame).equals(value));
        self.values[*variable] = Some(value.clone());
    }

    fn cell(&self, variable: VariableId, frame: u32) -> Term {
        let variable = &self.view.semantics.symbols[variable];
        Term::read(variable.symbol(frame), variable.sort, [])
    }

    /// Takes `jump` with the inputs of `frame`, after a wait if `moves` holds. Returns the time at which it does.
    pub fn jump(&mut self, jump: &Jump, frame: u32, moves: &Term) -> Term {
        let view = self.view.clone();
        let time = self.meet(&jump.footprint, moves);
        self.require(&jump.guard, frame);
        let mut written = Vec::new();
        for Assignment { variable, value } in &jump.updates {
            let cell = self.cell(*variable, frame);
            if value.has_numeric_read() && value.contains(|part| view.is_hidden(part)) {
                let before = self.said_now(&self.cell(*variable, 0), frame);
                self.facts.push(moves.or(&cell.equals(&before)));
                written.push(cell);
                continue;
            }
            let value = self.said_now(value, frame);
            if value.depth() <= 2 {
                written.push(value);
            } else {
                self.facts.push(cell.equals(&value));
                written.push(cell);
            }
        }
        for (update, value) in jump.updates.iter().zip(written) {
            self.values[update.variable] = Some(value);
        }
        for fact in jump.footprint.iter().flat_map(|&component| &view.parts[component].legal) {
            self.require(fact, frame);
        }
        time
    }

    /// Lets all components wait until their times agree, and requires that `claim` is false then.
    pub fn end_against(&mut self, claim: &Term) {
        self.meet(&(0..self.times.len()).collect_vec(), &Term::truth(true));
        self.require(&self.view.shown(&claim.not()), 0);
    }

    /// Lets `components` wait until their times agree if `moves` holds, and else not at all. Returns that time.
    fn meet(&mut self, components: &[usize], moves: &Term) -> Term {
        let view = self.view.clone();
        let Some(duration) = &view.duration else { return Term::int(0) };
        let timed = components.iter().copied().filter(|&component| view.parts[component].is_timed).collect_vec();
        let mut ends = Vec::new();
        for component in timed {
            let frame = self.new_frame();
            // The unknown is the time at which the wait ends, which keeps sums short. A sure move needs only one.
            let until = match ends.first() {
                Some(common) if moves.is_true() => Term::clone(common),
                _ => view.semantics.shifted(duration, frame),
            };
            self.facts.push(moves.or(&until.at_most(&self.times[component])));
            self.wait(component, duration, frame, &until);
            ends.push(until);
        }
        for (a, b) in ends.iter().tuple_windows() {
            self.facts.push(moves.implies(&a.equals(b)));
        }
        ends.first().cloned().unwrap_or(Term::int(0))
    }

    fn wait(&mut self, component: usize, duration: &Term, frame: u32, until: &Term) {
        let view = self.view.clone();
        let part = &view.parts[component];
        let from = std::mem::replace(&mut self.times[component], until.clone());
        self.values[duration.as_symbol().expect("it is an input").id as usize] = Some(until.minus(&from));
        // Likewise the unknown is where a variable ends, and not what it gains. An invariant is then a plain bound.
        for Assignment { variable, value } in &part.delay_updates {
            let before = self.cell(*variable, 0);
            let gain = value.minus(&before);
            if let Some(input) = gain.as_symbol().filter(|_| gain != *duration && view.semantics.is_input(&gain)) {
                let change = self.cell(*variable, frame).minus(&self.said_now(&before, frame));
                self.values[input.id as usize] = Some(change);
            }
        }
        for conjunct in &part.delay_guard {
            self.require(conjunct, frame);
        }
        let values = part.delay_updates.iter().map(|update| self.said_now(&update.value, frame)).collect_vec();
        let mut gains = Vec::new();
        for (&Assignment { variable, .. }, value) in part.delay_updates.iter().zip(values) {
            let before = self.values[variable].replace(value.clone()).expect("the state has values");
            gains.push(Assignment { variable, value: value.minus(&before) });
        }
        for fact in &part.legal {
            self.require(fact, frame);
        }
        self.waits.push(Wait { from, until: until.clone(), gains });
    }

    fn require(&mut self, formula: &Term, frame: u32) {
        let fact = self.said_now(formula, frame);
        if !fact.is_true() {
            self.facts.push(fact);
        }
    }

    /// `term`, said of the end of the run so far, with the inputs of `frame`.
    fn said_now(&self, term: &Term, frame: u32) -> Term {
        self.substitute(term, frame, &mut FxHashMap::default())
    }

    fn substitute(&self, term: &Term, frame: u32, done: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(variable) = self.view.semantics.variable_of(term) {
            // The selector of a choice has a sort that its variable does not know.
            let input = || Term::read(variable.symbol(frame), term.sort(), []);
            return self.values[variable.id].clone().unwrap_or_else(input);
        }
        if !term.has_read() {
            return term.clone();
        }
        if let Some(known) = done.get(term) {
            return known.clone();
        }
        let result = term.map_args(|arg| self.substitute(arg, frame, done));
        done.insert(term.clone(), result.clone());
        result
    }
}
