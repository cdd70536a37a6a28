//! Random discrete Quartz programs, against a direct reading of macro steps.
//!
//! The reading has no labels, no automaton and no order of assignments. It rewrites the program into what is left of it,
//! and finds the values of a step by running the step until they no longer change.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use itertools::Itertools;
use throng::{Budget, Network, ProveOptions, Sanity, SearchOptions, Source, Verdict};

/// The two inputs, then the variables of the main module. Local variables are numbered from there on.
const GLOBALS: [&str; 6] = ["bool ?", "bool ?", "event bool ", "bool ", "int ", "bool "];
const INPUTS: usize = 2;
const EVENT: usize = 2;
const COUNTER: usize = 4;
const DEPTH: usize = 6;

/// Truths are 0 and 1.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Value {
    Truth(bool),
    Read(usize),
    Not(Box<Value>),
    And(Box<[Value; 2]>),
    Same(Box<[Value; 2]>),
    CounterIs(i64),
    /// The counter plus one, round from 2 to 0.
    Successor,
    Number(i64),
}

/// What a variable brings into a step.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Carried {
    value: i64,
    is_assigned: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Code {
    Pause,
    Assign {
        variable: usize,
        value: Value,
        is_delayed: bool,
    },
    Assert(usize, Value),
    Assume(Value),
    Sequence(Vec<Code>),
    Parallel(Vec<Code>),
    If(Value, Box<[Code; 2]>),
    /// `do body while (again)`, with a number of its own. With `is_past_body`, only the test is left.
    Loop {
        id: usize,
        body: Box<Code>,
        again: Value,
        is_past_body: bool,
    },
    Local {
        variable: usize,
        carried: Carried,
        body: Box<Code>,
    },
    /// The same code, written as a module of its own.
    Call(Box<Code>),
}

/// Every other local variable is an event.
fn is_event(variable: usize) -> bool {
    variable == EVENT || variable >= GLOBALS.len() && variable % 2 == 1
}

struct Generator {
    random: Rng,
    visible: Vec<usize>,
    ids: usize,
    assertions: usize,
}

impl Generator {
    fn truth(&mut self, depth: usize) -> Value {
        match self.random.usize(..if depth == 0 { 6 } else { 10 }) {
            0 => Value::Truth(self.random.bool()),
            1 => Value::Read(self.random.usize(..INPUTS)),
            2..6 => match self.variable(0) {
                COUNTER => Value::CounterIs(self.random.i64(0..3)),
                other => Value::Read(other),
            },
            6 | 7 => Value::Not(Box::new(self.truth(depth - 1))),
            8 => Value::And(Box::new([self.truth(depth - 1), self.truth(depth - 1)])),
            _ => Value::Same(Box::new([self.truth(depth - 1), self.truth(depth - 1)])),
        }
    }

    /// The innermost is picked most often.
    fn variable(&mut self, least: usize) -> usize {
        let position = self.random.usize(least..self.visible.len() + 3);
        self.visible[position.min(self.visible.len() - 1)]
    }

    fn parts(&mut self, depth: usize, most: usize) -> Vec<Code> {
        (0..self.random.usize(2..=most)).map(|_| self.code(depth - 1)).collect()
    }

    fn code(&mut self, depth: usize) -> Code {
        match self.random.usize(if depth == 0 { 0..16 } else { 10..32 }) {
            0..5 | 10 => Code::Pause,
            5..10 | 11 | 12 => {
                let variable = self.variable(INPUTS);
                let is_delayed = self.random.bool();
                let value = match variable {
                    COUNTER if is_delayed => Value::Successor,
                    COUNTER => Value::Number(self.random.i64(0..3)),
                    _ => self.truth(1),
                };
                Code::Assign { variable, value, is_delayed }
            }
            13 if self.random.usize(..4) == 0 => Code::Assume(self.truth(1)),
            13..16 => self.assertion(),
            16..21 => Code::Sequence(self.parts(depth, 4)),
            21..23 => Code::Parallel(self.parts(depth, 2)),
            23..26 => Code::If(self.truth(1), Box::new([self.code(depth - 1), self.code(depth - 1)])),
            26..29 => self.repetition(depth),
            29..31 => self.local(depth),
            _ => Code::Call(Box::new(self.code(depth - 1))),
        }
    }

    fn assertion(&mut self) -> Code {
        self.assertions += 1;
        Code::Assert(self.assertions - 1, self.truth(2))
    }

    fn local(&mut self, depth: usize) -> Code {
        self.ids += 1;
        let variable = self.ids;
        self.visible.push(variable);
        let body =
            Code::Sequence(vec![self.code(0), self.code(depth - 1), Code::Pause, self.code(0), self.assertion()]);
        self.visible.pop();
        Code::Local { variable, carried: Carried::default(), body: Box::new(body) }
    }

    fn repetition(&mut self, depth: usize) -> Code {
        let body = match self.random.usize(..3) {
            0 => self.local(depth),
            _ => {
                let mut parts = self.parts(depth, 3);
                parts.insert(self.random.usize(..=parts.len()), Code::Pause);
                Code::Sequence(parts)
            }
        };
        self.ids += 1;
        let again = if self.random.bool() { Value::Truth(true) } else { self.truth(1) };
        Code::Loop { id: self.ids, body: Box::new(body), again, is_past_body: false }
    }
}

fn written(value: &Value) -> String {
    match value {
        Value::Truth(truth) => truth.to_string(),
        Value::Read(variable) => format!("v{variable}"),
        Value::Not(operand) => format!("!{}", written(operand)),
        Value::And(sides) => format!("({} and {})", written(&sides[0]), written(&sides[1])),
        Value::Same(sides) => format!("({} == {})", written(&sides[0]), written(&sides[1])),
        Value::CounterIs(number) => format!("(v{COUNTER} == {number})"),
        Value::Successor => format!("(v{COUNTER} < 2 ? v{COUNTER} + 1 : 0)"),
        Value::Number(number) => number.to_string(),
    }
}

fn declared(variable: usize) -> String {
    let local = if is_event(variable) { "event bool " } else { "bool " };
    format!("{}v{variable}", GLOBALS.get(variable).unwrap_or(&local))
}

/// Adds `body` to `modules` as one that takes the `visible` variables, and returns its name.
fn module(body: &Code, visible: &[usize], modules: &mut Vec<String>) -> String {
    let body = printed(body, visible, modules);
    let name = format!("M{}", modules.len());
    modules.push(format!("module {name}({}) {{\n{body}\n}}", visible.iter().copied().map(declared).join(", ")));
    name
}

fn printed(code: &Code, visible: &[usize], modules: &mut Vec<String>) -> String {
    let mut joined = |parts: &[Code], between| parts.iter().map(|part| printed(part, visible, modules)).join(between);
    match code {
        Code::Pause => "pause;".to_owned(),
        Code::Assign { variable, value, is_delayed: true } => format!("next(v{variable}) = {};", written(value)),
        Code::Assign { variable, value, .. } => format!("v{variable} = {};", written(value)),
        Code::Assert(id, claim) => format!("a{id}: assert({});", written(claim)),
        Code::Assume(claim) => format!("assume({});", written(claim)),
        Code::Sequence(parts) => format!("{{ {} }}", joined(parts, "\n")),
        Code::Parallel(parts) => format!("{{ {} }}", joined(parts, "\n|| ")),
        Code::If(condition, branches) => format!("if ({}) {}", written(condition), joined(&branches[..], " else ")),
        Code::Loop { body, again: Value::Truth(true), .. } => format!("loop {}", printed(body, visible, modules)),
        Code::Loop { body, again, .. } => format!("do {} while ({});", printed(body, visible, modules), written(again)),
        Code::Local { variable, body, .. } => {
            format!("{{ {}; {} }}", declared(*variable), printed(body, &[visible, &[*variable]].concat(), modules))
        }
        Code::Call(body) => {
            format!("{}({});", module(body, visible, modules), visible.iter().map(|it| format!("v{it}")).join(", "))
        }
    }
}

/// A variable, and the loop whose new round declared it, if one did in this step.
type Cell = (usize, Option<usize>);

/// What one pass over a macro step finds.
#[derive(Clone, Default, PartialEq)]
struct Findings {
    immediate: BTreeMap<Cell, Vec<i64>>,
    delayed: BTreeMap<Cell, Vec<i64>>,
    failed: Vec<usize>,
    is_ruled_out: bool,
}

/// One pass, which reads the values that the pass before it found.
struct Pass<'a> {
    guess: &'a Findings,
    found: Findings,
    carried: BTreeMap<Cell, Carried>,
    /// The cell of each variable that is in scope.
    cells: BTreeMap<usize, Cell>,
}

impl Pass<'_> {
    fn read(&self, variable: usize) -> i64 {
        let cell = self.cells[&variable];
        self.guess.immediate.get(&cell).map_or(self.carried[&cell].value, |values| values[0])
    }

    fn value(&self, value: &Value) -> i64 {
        match value {
            Value::Truth(truth) => i64::from(*truth),
            Value::Read(variable) => self.read(*variable),
            Value::Not(operand) => 1 - self.value(operand),
            Value::And(sides) => self.value(&sides[0]) * self.value(&sides[1]),
            Value::Same(sides) => i64::from(self.value(&sides[0]) == self.value(&sides[1])),
            Value::CounterIs(number) => i64::from(self.read(COUNTER) == *number),
            Value::Successor => (self.read(COUNTER) + 1) % 3,
            Value::Number(number) => *number,
        }
    }

    fn carried_on(&self, variable: usize) -> Carried {
        match self.guess.delayed.get(&self.cells[&variable]) {
            Some(values) => Carried { value: values[0], is_assigned: true },
            None => Carried { value: if is_event(variable) { 0 } else { self.read(variable) }, is_assigned: false },
        }
    }

    /// What is left of `code` for the next step; `None` if it terminates in this one.
    fn run(&mut self, code: &Code, round: Option<usize>) -> Option<Code> {
        match code {
            Code::Pause => return Some(Code::Sequence(Vec::new())),
            Code::Assign { variable, value, is_delayed } => {
                let value = self.value(value);
                let writes = if *is_delayed { &mut self.found.delayed } else { &mut self.found.immediate };
                writes.entry(self.cells[variable]).or_default().push(value);
            }
            Code::Assert(id, claim) if self.value(claim) == 0 => self.found.failed.push(*id),
            Code::Assert(..) => {}
            Code::Assume(claim) => self.found.is_ruled_out |= self.value(claim) == 0,
            Code::Sequence(parts) => {
                let (done, left) = parts.iter().enumerate().find_map(|(k, part)| Some((k, self.run(part, round)?)))?;
                let is_last = done + 1 == parts.len();
                return Some(if is_last { left } else { Code::Sequence([&[left], &parts[done + 1..]].concat()) });
            }
            Code::Parallel(threads) => {
                let left = threads.iter().filter_map(|thread| self.run(thread, round)).collect_vec();
                return (!left.is_empty()).then_some(Code::Parallel(left));
            }
            Code::If(condition, branches) => return self.run(&branches[1 - self.value(condition) as usize], round),
            Code::Loop { again, is_past_body: true, .. } if self.value(again) == 0 => {}
            Code::Loop { id, body, again, is_past_body } => {
                let left = self.run(body, if *is_past_body { Some(*id) } else { round }).expect("a body pauses");
                let test = Code::Loop { id: *id, body: body.clone(), again: again.clone(), is_past_body: true };
                return Some(Code::Sequence(vec![left, test]));
            }
            Code::Local { variable, carried, body } => {
                self.cells.insert(*variable, (*variable, round));
                self.carried.insert((*variable, round), *carried);
                let body = Box::new(self.run(body, round)?);
                return Some(Code::Local { variable: *variable, carried: self.carried_on(*variable), body });
            }
            Code::Call(body) => return self.run(body, round),
        }
        None
    }

    fn has_conflict(&self) -> bool {
        let contradicts_the_last_step = |(cell, values): (&Cell, &Vec<i64>)| {
            self.carried[cell].is_assigned && self.carried[cell].value != values[0]
        };
        let mut writes = self.found.immediate.values().chain(self.found.delayed.values());
        writes.any(|values| !values.iter().all_equal()) || self.found.immediate.iter().any(contradicts_the_last_step)
    }
}

/// What is left of the program, and what the main module's variables carry.
type State = (Code, Vec<Carried>);

enum Reaction {
    Conflict,
    RuledOut,
    Step { failed: Vec<usize>, next: Option<State> },
}

fn react((code, carried): &State, inputs: [i64; INPUTS]) -> Reaction {
    let mut carried = carried.clone();
    carried[..INPUTS].copy_from_slice(&inputs.map(|value| Carried { value, is_assigned: false }));
    let mut guess = Findings::default();
    for _ in 0..100 {
        let mut pass = Pass {
            guess: &guess,
            found: Findings::default(),
            carried: carried.iter().enumerate().map(|(variable, own)| ((variable, None), *own)).collect(),
            cells: (0..GLOBALS.len()).map(|variable| (variable, (variable, None))).collect(),
        };
        let left = pass.run(code, None);
        if pass.found != guess {
            guess = pass.found;
            continue;
        }
        let carried_on = |variable| if variable < INPUTS { Carried::default() } else { pass.carried_on(variable) };
        let next = left.map(|left| (left, (0..GLOBALS.len()).map(carried_on).collect()));
        return match (pass.has_conflict(), guess.is_ruled_out) {
            (true, _) => Reaction::Conflict,
            (_, true) => Reaction::RuledOut,
            _ => Reaction::Step { failed: guess.failed, next },
        };
    }
    panic!("the values of a step do not settle, so the importer has missed a cycle");
}

/// The first macro step in which each assertion fails, and the first with a conflict.
#[derive(Default)]
struct Failures {
    assertions: BTreeMap<usize, usize>,
    conflict: Option<usize>,
    can_start: bool,
}

fn explore(code: &Code) -> Failures {
    let mut failures = Failures::default();
    let mut seen = HashSet::new();
    let mut frontier = vec![(code.clone(), vec![Carried::default(); GLOBALS.len()])];
    let mut step = 0;
    while !frontier.is_empty() {
        for (state, inputs) in std::mem::take(&mut frontier).iter().cartesian_product([[0, 0], [0, 1], [1, 0], [1, 1]])
        {
            match react(state, inputs) {
                Reaction::RuledOut => continue,
                Reaction::Conflict => failures.conflict = failures.conflict.or(Some(step)),
                Reaction::Step { failed, next } => {
                    for id in failed {
                        failures.assertions.entry(id).or_insert(step);
                    }
                    frontier.extend(next.filter(|next| seen.insert(next.clone())));
                }
            }
            failures.can_start = true;
        }
        step += 1;
    }
    failures
}

/// How often each kind of answer was compared.
#[derive(Debug, Default)]
struct Tally {
    proofs: usize,
    late_failures: usize,
    conflicts: usize,
    reincarnations: usize,
}

fn compare(seed: u64, tally: &mut Tally) {
    let globals = (0..GLOBALS.len()).collect_vec();
    let mut generator =
        Generator { random: Rng::with_seed(seed), visible: globals.clone(), ids: GLOBALS.len(), assertions: 0 };
    let code =
        Code::Parallel(vec![generator.repetition(3), Code::Sequence(vec![generator.code(2), generator.assertion()])]);
    let mut modules = Vec::new();
    module(&code, &globals, &mut modules);
    let text = modules.join("\n");
    let network = match Network::from_source(&Source::new("random.qrz", &text), &Default::default()) {
        Err(error) if error.message().contains("cyclic") => return,
        loaded => loaded.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
    };
    let failures = explore(&code);
    let options = ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() };
    let proved = throng::prove(&network, &options, &Budget::default());
    assert_eq!(proved.is_ok(), failures.can_start, "seed {seed}\n{text}");
    let Ok(proved) = proved else { return };
    let searched = throng::search(&network, &SearchOptions { max_n: None, depth: DEPTH }, &Budget::default()).unwrap();
    for (proved, searched) in proved.properties.iter().zip(&searched.properties) {
        let id = proved.name.rsplit_once('a').and_then(|(_, id)| id.parse().ok());
        let own = id.and_then(|id: usize| failures.assertions.get(&id).copied());
        let first = own.into_iter().chain(failures.conflict).min();
        let context = format!("seed {seed}, `{}`\n{text}", proved.name);
        assert_eq!(
            proved.finding.verdict(),
            if first.is_some() { Verdict::Violated } else { Verdict::Proved },
            "{context}"
        );
        assert_eq!(searched.finding.trace().map(|run| run.length), first.filter(|&step| step <= DEPTH), "{context}");
        tally.proofs += usize::from(first.is_none());
        tally.late_failures += usize::from(first > Some(1));
    }
    tally.conflicts += usize::from(failures.conflict.is_some());
    tally.reincarnations += usize::from(network.to_rha().contains("#2`"));
}

#[test]
fn random_programs_agree_with_a_direct_reading_of_macro_steps() {
    let mut tally = Tally::default();
    for seed in 0..150 {
        compare(seed, &mut tally);
    }
    let Tally { proofs, late_failures, conflicts, reincarnations } = tally;
    assert!([proofs, late_failures, conflicts, reincarnations].iter().all(|&count| count >= 15), "{tally:?}");
}
