//! Initial states, discrete steps and delays, by enumeration: "Meaning" and "Channels" in docs/language.md.

use itertools::Itertools;

use super::scope::{Meaning, Scope};
use super::state::{State, tuples};
use super::tree::*;

/// A transition whose guards hold, with its movers and its choice.
pub struct Party<'p> {
    pub transition: &'p Transition,
    scope: Scope<'p>,
    /// The automaton that takes it, and which process if that is replicated.
    pub taker: Option<(usize, Option<Value>)>,
    /// The value of the channel's subscript.
    subscript: Option<Value>,
}

/// A discrete step, and where it leads.
pub struct Successor {
    /// The label, or the transition that starts the step.
    pub name: String,
    /// On a label, who takes which transition.
    pub edges: Vec<String>,
    pub left_committed: bool,
    pub state: State,
}

/// The parties of one step, the sender first. Those of one stage update at once, and read what earlier stages leave.
type Stages<'a, 'p> = Vec<Vec<&'a Party<'p>>>;

/// A state in the making, and whether the step has left a committed location so far.
type Partial = (State, bool);

impl Party<'_> {
    fn receives_from(&self, sender: &Party) -> bool {
        let (Some(own), Some(sent)) = (&self.transition.sync, &sender.transition.sync) else { return false };
        let is_another = self.taker.is_none() || self.taker != sender.taker;
        !own.sends && own.channel == sent.channel && self.subscript == sender.subscript && is_another
    }
}

impl Program {
    fn values(&self, type_: Type, n: Value) -> Vec<Value> {
        match type_ {
            Type::Bool => vec![0, 1],
            Type::Index => (0..=n).collect(),
            Type::Colour => COLOURS.map(member_value).to_vec(),
            Type::Location(automaton) => {
                self.automata[automaton].locations.iter().map(|location| member_value(location.name)).collect()
            }
        }
    }

    fn location(&self, automaton: usize, value: Value) -> &Location {
        let mut locations = self.automata[automaton].locations.iter();
        locations.find(|location| member_value(location.name) == value).expect("it is one of the automaton's")
    }

    /// Each occupied location, with its automaton and the number of the copy that is there.
    fn occupied(&self, state: &State) -> Vec<(usize, Value, &Location)> {
        let mut occupied = Vec::new();
        for automaton in 0..self.automata.len() {
            for (copy, &value) in (1..).zip(&state.cells[self.location_variable(automaton)]) {
                occupied.push((automaton, copy, self.location(automaton, value)));
            }
        }
        occupied
    }

    fn is_legal(&self, state: &State) -> bool {
        let is_typed = |(variable, cells): (&Variable, &Vec<Value>)| {
            variable.type_ != Type::Index || cells.iter().all(|value| (0..=state.n).contains(value))
        };
        let keeps_invariant = |(automaton, copy, location): (usize, Value, &Location)| {
            let scope = || Scope::new(self, Some(automaton)).with_values(&[copy]);
            location.invariant.as_ref().is_none_or(|invariant| state.holds(&scope(), invariant))
        };
        self.variables.iter().zip(&state.cells).all(is_typed) && self.occupied(state).into_iter().all(keeps_invariant)
    }

    /// The generator's initial values read no variable, and its initial locations have no invariants.
    pub fn initial_states(&self, n: Value) -> Vec<State> {
        let empty = State { n, cells: Vec::new(), time_has_passed: false };
        let start_of_cell = |variable: &Variable, subscripts: &[Value]| match (&variable.initial, variable.type_) {
            (Some(value), _) => {
                let scope = Scope::new(self, variable.automaton).with_processes(&variable.subscripts);
                vec![empty.value(&scope.with_values(subscripts), value)]
            }
            (None, Type::Location(automaton)) => {
                let all = self.values(variable.type_, n).into_iter();
                all.filter(|&value| self.location(automaton, value).initial).collect()
            }
            (None, type_) => self.values(type_, n),
        };
        let starts = self.variables.iter().map(|variable| {
            let cells = tuples(n, self.rank(variable)).map(|subscripts| start_of_cell(variable, &subscripts));
            cells.multi_cartesian_product().collect_vec()
        });
        starts.multi_cartesian_product().map(|cells| State { cells, ..empty.clone() }).collect()
    }

    fn parties(&self, state: &State) -> Vec<Party<'_>> {
        let mut parties = Vec::new();
        for transition in &self.transitions {
            for scope in self.movers_and_choices(transition, state.n) {
                let process = self.is_replicated(transition.automaton).then(|| scope.locals[0].values[0]);
                let taker = transition.automaton.map(|automaton| (automaton, process));
                let is_at_a_source = taker.is_none_or(|taker| {
                    let (variable, position) = self.location_cell(taker);
                    transition.sources.contains(&MEMBERS[state.cells[variable][position] as usize])
                });
                if is_at_a_source && transition.guard.iter().all(|guard| state.holds(&scope, guard)) {
                    let subscript = transition.sync.as_ref().and_then(|sync| sync.subscript.as_ref());
                    let subscript = subscript.map(|subscript| state.value(&scope, subscript));
                    parties.push(Party { transition, scope, taker, subscript });
                }
            }
        }
        parties
    }

    pub fn location_cell(&self, (automaton, process): (usize, Option<Value>)) -> (usize, usize) {
        (self.location_variable(automaton), process.map_or(0, |process| process as usize - 1))
    }

    fn movers_and_choices(&self, transition: &Transition, n: Value) -> Vec<Scope<'_>> {
        let declared = Scope::of_transition(self, transition);
        let choices = match &transition.choice {
            Some(choice) => {
                let cells = if choice.per_process { n as usize } else { 1 };
                itertools::repeat_n(self.values(choice.type_, n), cells).multi_cartesian_product().collect()
            }
            None => vec![Vec::new()],
        };
        let movers = transition.movers.len() + usize::from(self.is_replicated(transition.automaton));
        let mut scopes = Vec::new();
        for (processes, chosen) in (1..=n).permutations(movers).cartesian_product(&choices) {
            let mut scope = declared.clone();
            let values = processes.iter().map(|&process| vec![process]).chain([chosen.clone()]);
            for (local, values) in scope.locals.iter_mut().zip(values) {
                local.values = values;
            }
            scopes.push(scope);
        }
        scopes
    }

    /// The steps that `first` starts, judged by the guards alone.
    fn enabled<'a, 'p>(&self, first: &'a Party<'p>, parties: &'a [Party<'p>]) -> Vec<Stages<'a, 'p>> {
        let Some(sync) = &first.transition.sync else { return vec![vec![vec![first]]] };
        if !sync.sends {
            return Vec::new();
        }
        let receivers = parties.iter().filter(|party| party.receives_from(first));
        if !self.channels[sync.channel].broadcast {
            return receivers.map(|receiver| vec![vec![first], vec![receiver]]).collect();
        }
        // Each taker that can receive does, by one of its transitions. Automata do so in the order of declaration.
        let by_taker = receivers.into_group_map_by(|party| party.taker).into_iter().sorted_by_key(|(taker, _)| *taker);
        let mut steps = Vec::new();
        for picked in by_taker.map(|(_, alternatives)| alternatives).multi_cartesian_product() {
            let automata = picked.chunk_by(|one, other| one.transition.automaton == other.transition.automaton);
            steps.push([vec![first]].into_iter().chain(automata.map(<[_]>::to_vec)).collect());
        }
        steps
    }

    /// Each discrete step that can be taken.
    pub fn successors(&self, old: &State) -> Vec<Successor> {
        let is_committed = self.occupied(old).iter().any(|(.., location)| location.urgency == Urgency::Committed);
        let parties = self.parties(old);
        let mut successors = Vec::new();
        let unlabelled = parties.iter().filter(|party| party.transition.label.is_none());
        for stages in unlabelled.flat_map(|first| self.enabled(first, &parties)) {
            let mut partials = vec![(old.clone(), false)];
            for stage in &stages {
                partials = partials.into_iter().flat_map(|partial| self.update(old, partial, stage)).unique().collect();
            }
            for (state, left_committed) in partials {
                let name = stages[0][0].transition.name.clone();
                successors.push(Successor { name, edges: Vec::new(), left_committed, state });
            }
        }
        successors.extend(LABELS.into_iter().flat_map(|label| self.joint_steps(label, old, &parties)));
        successors.retain(|step| (step.left_committed || !is_committed) && self.is_legal(&step.state));
        successors
    }

    /// Whether a cell holds a location, and a committed one.
    pub fn is_committed(&self, state: &State, (variable, position): (usize, usize)) -> bool {
        let Type::Location(automaton) = self.variables[variable].type_ else { return false };
        self.location(automaton, state.cells[variable][position]).urgency == Urgency::Committed
    }

    /// What the updates of one stage can make of `read`, in a step that began in `old`.
    fn update(&self, old: &State, (read, mut left_committed): Partial, stage: &[&Party]) -> Vec<Partial> {
        let writes = stage.iter().flat_map(|party| self.writes(&read, party)).collect_vec();
        let mut states = vec![read];
        states[0].time_has_passed &= !stage.iter().any(|party| party.transition.resets_clock);
        for ((variable, position), values) in writes {
            left_committed |= self.is_committed(old, (variable, position));
            let written = states.into_iter().cartesian_product(values).map(|(mut state, value)| {
                state.cells[variable][position] = value;
                state
            });
            states = written.collect();
        }
        states.into_iter().map(|state| (state, left_committed)).collect()
    }

    /// The cells that a party writes, the later winning, each with the values that it may get.
    pub fn writes(&self, read: &State, party: &Party) -> Vec<((usize, usize), Vec<Value>)> {
        let mut writes = Vec::new();
        if let Some(taker) = party.taker {
            let (variable, position) = self.location_cell(taker);
            let target = party.transition.target.map_or(read.cells[variable][position], member_value);
            writes.push(((variable, position), vec![target]));
        }
        for update in &party.transition.updates {
            for scope in read.range(&party.scope, &update.binders) {
                let Some(Meaning::Variable(variable)) = scope.meaning(&update.target) else {
                    unreachable!("only variables are updated")
                };
                let Some(position) = read.position_of(&scope, &update.target) else { continue };
                if update.condition.iter().all(|condition| read.holds(&scope, condition)) {
                    let values = match &update.value {
                        Some(value) => vec![read.value(&scope, value)],
                        None => self.values(self.variables[variable].type_, read.n),
                    };
                    writes.push(((variable, position), values));
                }
            }
        }
        writes
    }

    /// The state after a delay, if time can pass.
    pub fn delayed(&self, state: &State) -> Option<State> {
        if !self.timed || self.occupied(state).iter().any(|(.., location)| location.urgency != Urgency::Ordinary) {
            return None;
        }
        let parties = self.parties(state);
        let is_urgent = |party: &&Party| party.transition.sync.iter().any(|sync| self.channels[sync.channel].urgent);
        let may_wait = parties.iter().filter(is_urgent).all(|first| self.enabled(first, &parties).is_empty());
        may_wait.then(|| State { time_has_passed: true, ..state.clone() })
    }
}
