//! Random programs with finite types, small enough to enumerate.

use fastrand::Rng;
use itertools::Itertools;

use super::expressions::{Slip, Writer};
use super::scope::{Meaning, Scope};
use super::tree::*;

/// Among them a member, a location and an automaton.
const VARIABLE_NAMES: [Name; 12] = ["x", "x", "x", "y", "y", "y", "z", "z", "k", "red", "b", "gate"];
const FORMULAS: usize = 4;

/// How the automata of a program meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meeting {
    Channels,
    /// And sometimes a channel too.
    Labels,
}

/// A program, and formulas to ask about it. It makes the slip only if it comes to a place for one.
pub fn generate(random: Rng, slip: Option<Slip>, meeting: Meeting) -> (Program, Vec<Expr>) {
    let mut writer = Writer { random, slip };
    let mut program = Program { timed: writer.chance(25), ..Program::default() };
    writer.add_automata(&mut program);
    writer.add_variables(&mut program);
    writer.add_predicates(&mut program);
    writer.add_invariants(&mut program);
    if meeting == Meeting::Channels || writer.chance(25) {
        writer.add_transitions(&mut program);
    }
    if meeting == Meeting::Labels {
        writer.add_labels(&mut program);
    }
    let mut formulas = (0..FORMULAS).map(|_| writer.formula(&Scope::new(&program, None), 2)).collect_vec();
    if program.timed {
        formulas[0] = Expr::TimeHasPassed.binary(Operator::And, formulas[0].clone());
    }
    (program, formulas)
}

impl Writer {
    fn add_automata(&mut self, program: &mut Program) {
        let has_committed = self.chance(45);
        let mut kinds = [("p", 90), ("gate", 65), ("ctl", 30)];
        self.random.shuffle(&mut kinds);
        for (name, percent) in kinds {
            if !self.chance(percent) {
                continue;
            }
            let mut names = LOCATIONS;
            self.random.shuffle(&mut names);
            let mut locations = Vec::new();
            for name in names.into_iter().take(self.pick(&[1, 2, 2, 2, 3])) {
                let urgency = if has_committed && self.chance(if name == "a" { 70 } else { 25 }) {
                    Urgency::Committed
                } else if program.timed && self.chance(15) {
                    Urgency::Urgent
                } else {
                    Urgency::Ordinary
                };
                let initial = locations.is_empty() || self.chance(8);
                locations.push(Location { name, initial, urgency, invariant: None });
            }
            self.random.shuffle(&mut locations);
            let process = (name == "p")
                .then(|| if self.chance(85) { "i" } else { self.local_names(1, &[], Slip::ProcessCalledN)[0] });
            let position = program.automata.len();
            program.automata.push(Automaton { name, process, labels: Vec::new(), locations });
            program.variables.push(variable("q", Some(position), Type::Location(position)));
        }
    }

    fn add_variables(&mut self, program: &mut Program) {
        let pointer =
            Variable { initial: Some(self.literal(program, Type::Index)), ..variable("g", None, Type::Index) };
        program.variables.push(pointer);
        for _ in 0..self.random.usize(1..=4) {
            let owner = self.random.usize(..=program.automata.len()).checked_sub(1);
            let name = if self.slips(Slip::VariableCalledN) { "N" } else { self.pick(&VARIABLE_NAMES) };
            // A variable may not have the name of a member of its own type.
            let types = [Type::Colour, Type::Bool, Type::Bool, Type::Index];
            let type_ = self.pick(&types[usize::from(COLOURS.contains(&name))..]);
            let mut new = variable(name, owner, type_);
            let clashes = |old: &Variable| old.name == name && program.single_owner(old) == program.single_owner(&new);
            if program.variables.iter().any(clashes) {
                continue;
            }
            let subscripts = self.pick(if owner.is_none() { &[0, 1, 1, 2, 2] } else { &[0, 0, 0, 1, 1] });
            new.subscripts = self.local_names(subscripts, &[], Slip::ProcessCalledN);
            new.constant = self.chance(10);
            if new.constant || program.rank(&new) > 0 || self.chance(90) {
                new.initial = Some(self.initial_value(program, &new));
            }
            program.variables.push(new);
        }
    }

    fn initial_value(&mut self, program: &Program, variable: &Variable) -> Expr {
        let scope = Scope::new(program, variable.automaton).with_processes(&variable.subscripts);
        let process = self.random.choice(&scope.locals).map(|local| Expr::named(local.name));
        match (process, variable.type_) {
            (Some(process), Type::Index) if self.chance(50) => process,
            (Some(process), Type::Bool) if self.chance(25) => process.binary(Operator::Less, Expr::named("N")),
            _ => self.literal(program, variable.type_),
        }
    }

    fn add_predicates(&mut self, program: &mut Program) {
        for name in ["ready", "fine"].into_iter().take(self.random.usize(..=2)) {
            let count = self.random.usize(..=2);
            let names = self.local_names(count, &[], Slip::ParameterCalledN);
            let parameters =
                names.into_iter().map(|name| (name, self.pick(&[Type::Index, Type::Index, Type::Bool]))).collect_vec();
            // A body is checked only where it is used, so it must break no rule.
            let mut careful = Writer { random: self.random.fork(), slip: None };
            let body = careful.formula(&Scope::of_predicate(program, &parameters), 1);
            program.predicates.push(Predicate { name, parameters, body });
        }
    }

    /// Initial locations get none, so that every size can start.
    fn add_invariants(&mut self, program: &mut Program) {
        for automaton in 0..program.automata.len() {
            for location in 0..program.automata[automaton].locations.len() {
                if !program.automata[automaton].locations[location].initial && self.chance(12) {
                    let invariant = self.formula(&Scope::new(program, Some(automaton)), 1);
                    program.automata[automaton].locations[location].invariant = Some(invariant);
                }
            }
        }
    }

    fn add_transitions(&mut self, program: &mut Program) {
        for name in ["go", "x"].into_iter().take(self.pick(&[0, 1, 1, 1, 2])) {
            let broadcast = !program.automata.is_empty() && self.chance(45);
            let urgent = program.timed && self.chance(60);
            program.channels.push(Channel { name, broadcast, urgent, subscripted: self.chance(30) });
            let channel = program.channels.len() - 1;
            let receivers = self.random.usize(1..=if broadcast { 3 } else { 2 });
            for end in 0..=receivers {
                self.add_transition(program, Some(Sync { channel, sends: end == 0, subscript: None }));
            }
        }
        for _ in 0..self.random.usize(0..=1) + 2 - program.channels.len() {
            self.add_transition(program, None);
        }
    }

    fn add_transition(&mut self, program: &mut Program, sync: Option<Sync>) {
        let channel = sync.as_ref().map(|sync| &program.channels[sync.channel]);
        let hears_broadcast = sync.as_ref().is_some_and(|sync| !sync.sends) && channel.is_some_and(|one| one.broadcast);
        let may_choose = !hears_broadcast && !channel.is_some_and(|channel| channel.urgent);
        let mut transition =
            Transition { name: format!("t{}", program.transitions.len()), sync, ..Transition::default() };
        if hears_broadcast || (!program.automata.is_empty() && self.chance(65)) {
            let automaton = self.random.usize(..program.automata.len());
            self.place(program, automaton, &mut transition);
        }
        let mut taken = Scope::new(program, transition.automaton).locals.iter().map(|local| local.name).collect_vec();
        if !hears_broadcast {
            let movers = self.pick(if transition.automaton.is_some() { &[0, 0, 0, 0, 1] } else { &[0, 0, 1, 1, 2] });
            transition.movers = self.local_names(movers, &taken, Slip::ProcessCalledN);
            taken.extend(&transition.movers);
        }
        if may_choose && self.chance(20) {
            let type_ = self.pick(&[Type::Bool, Type::Index, Type::Colour]);
            let per_process = type_ != Type::Index && self.chance(30);
            transition.choice =
                Some(Choice { name: self.local_names(1, &taken, Slip::ChoiceCalledN)[0], type_, per_process });
        }
        let scope = Scope::of_transition(program, &transition);
        if self.chance(40) {
            let depth = self.random.u32(..=2);
            transition.guard = Some(self.formula(&scope, depth));
        }
        if let Some(sync) = transition.sync.as_mut().filter(|sync| program.channels[sync.channel].subscripted) {
            sync.subscript = Some(self.value(&scope, Type::Index, 0));
        }
        let writes_only_its_own = hears_broadcast && program.is_replicated(transition.automaton);
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 3]) {
            let update = match writes_only_its_own {
                true => self.own_update(&scope),
                false => self.update(&scope, &transition, may_choose),
            };
            // A second update of one variable is often an error, and then the program tests nothing.
            let repeats = |update: &Update| transition.updates.iter().any(|old| old.target.name == update.target.name);
            if let Some(update) = update.filter(|update| !repeats(update) || update.condition.is_some()) {
                transition.updates.push(update);
            }
        }
        transition.resets_clock = program.timed && !writes_only_its_own && self.chance(50);
        program.transitions.push(transition);
    }

    fn add_labels(&mut self, program: &mut Program) {
        for label in LABELS.into_iter().take(self.random.usize(1..=2)) {
            for automaton in 0..program.automata.len() {
                if self.chance(85) {
                    program.automata[automaton].labels.push(label);
                    for _ in 0..self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 3, 3]) {
                        self.add_labelled_edge(program, automaton, label);
                    }
                }
            }
        }
        self.add_transition(program, None);
    }

    fn add_labelled_edge(&mut self, program: &mut Program, automaton: usize, label: Name) {
        let name = format!("t{}", program.transitions.len());
        let mut transition = Transition { name, label: Some(label), ..Transition::default() };
        self.place(program, automaton, &mut transition);
        let is_process = program.is_replicated(Some(automaton));
        if self.chance(20) {
            let taken = program.automata[automaton].process;
            let name = self.local_names(1, taken.as_slice(), Slip::ChoiceCalledN)[0];
            let type_ = self.pick(&[Type::Bool, Type::Colour]);
            transition.choice = Some(Choice { name, type_, per_process: !is_process && self.chance(30) });
        }
        let scope = Scope::of_transition(program, &transition);
        if self.chance(30) {
            transition.guard = Some(self.formula(&scope, 1));
        }
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let update = match is_process {
                true if self.chance(50) => self.own_update(&scope),
                true => self.update(&scope, &transition, true).filter(|update| is_of_a_scalar(&scope, update)),
                false => self.update(&scope, &transition, true),
            };
            let repeats = |update: &Update| transition.updates.iter().any(|old| old.target.name == update.target.name);
            transition.updates.extend(update.filter(|update| !repeats(update)));
        }
        transition.resets_clock = program.timed && self.chance(30);
        program.transitions.push(transition);
    }

    /// Makes the transition an edge of the automaton.
    fn place(&mut self, program: &Program, automaton: usize, transition: &mut Transition) {
        let locations = &program.automata[automaton].locations;
        transition.automaton = Some(automaton);
        for location in locations {
            if self.chance(if location.initial { 70 } else { 50 }) {
                transition.sources.push(location.name);
            }
        }
        let mut any_location = || locations[self.random.usize(..locations.len())].name;
        if transition.sources.is_empty() {
            transition.sources.push(any_location());
        }
        transition.target = Some(any_location()).filter(|_| self.chance(70));
    }
}

fn is_of_a_scalar(scope: &Scope, update: &Update) -> bool {
    let program = scope.program;
    matches!(scope.meaning(&update.target), Some(Meaning::Variable(id)) if program.rank(&program.variables[id]) == 0)
}

fn variable(name: Name, automaton: Option<usize>, type_: Type) -> Variable {
    Variable { name, automaton, constant: false, type_, subscripts: Vec::new(), initial: None }
}
