//! A second reading of models with several kinds, in which each kind really has its own processes 1, 2, ...

use std::cell::RefCell;
use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use super::program::{Cell, Expr, Kind, Port, Program, Transition, Type, Update};

/// A variable with its subscripts.
pub type Place = (usize, Vec<i64>);
/// Truths are 0 and 1, and `none` is 0.
pub type State = BTreeMap<Place, i64>;
type Names = Vec<(String, i64)>;

pub struct World<'p> {
    pub program: &'p Program,
    pub sizes: Vec<i64>,
    /// What is read outside the kinds. It is drawn when first needed, and never changes.
    pub outside: RefCell<State>,
    pub random: RefCell<Rng>,
}

/// A step that may or may not be possible.
pub struct Step {
    pub name: String,
    pub movers: Vec<(Kind, i64)>,
    pub choice: Option<(Kind, i64)>,
    /// `None` if it cannot be taken.
    pub result: Option<State>,
}

impl World<'_> {
    fn processes(&self, kind: Kind) -> impl Iterator<Item = i64> + Clone + use<> {
        1..=self.sizes[kind]
    }

    fn any_value(&self, variable: usize) -> i64 {
        let greatest = match self.program.variables[variable].of_type {
            Type::Pointer(kind) => self.sizes[kind],
            Type::Int => 3,
            Type::Bool | Type::Location => 1,
        };
        self.random.borrow_mut().i64(0..=greatest)
    }

    /// No variable has an initial value, so every state is initial.
    pub fn any_state(&self) -> State {
        let mut state = State::new();
        for (position, variable) in self.program.variables.iter().enumerate() {
            for subscripts in variable.subscripts.iter().map(|&kind| self.processes(kind)).multi_cartesian_product() {
                state.insert((position, subscripts), self.any_value(position));
            }
        }
        state
    }

    fn place(&self, cell: &Cell, state: &State, names: &Names) -> Place {
        (cell.variable, cell.subscripts.iter().map(|subscript| self.value(subscript, state, names)).collect())
    }

    pub fn value(&self, expr: &Expr, state: &State, names: &Names) -> i64 {
        let value = |expr| self.value(expr, state, names);
        match expr {
            Expr::Number(number) | Expr::Location(number) => *number,
            Expr::None => 0,
            Expr::Name(name) => names.iter().rfind(|(own, _)| own == name).unwrap().1,
            Expr::Read(cell) => {
                let place = self.place(cell, state, names);
                let outside =
                    || *self.outside.borrow_mut().entry(place.clone()).or_insert(self.any_value(cell.variable));
                state.get(&place).copied().unwrap_or_else(outside)
            }
            Expr::Size(kind) => self.sizes[*kind],
            Expr::Ring(function, kind, ids) => {
                on_ring(function, self.sizes[*kind], &ids.iter().map(value).collect_vec())
            }
            Expr::Plain(id) => value(id),
            Expr::Not(formula) => 1 - value(formula),
            Expr::Infix(operator, sides) => apply(operator, value(&sides[0]), value(&sides[1])),
            Expr::If(parts) => [value(&parts[2]), value(&parts[1])][value(&parts[0]) as usize],
            Expr::Over(quantifier, (name, kind), body) => {
                let holds = |process| self.value(body, state, &[names.clone(), vec![(name.clone(), process)]].concat());
                let count: i64 = self.processes(*kind).map(holds).sum();
                match *quantifier {
                    "forall" => (count == self.sizes[*kind]).into(),
                    "exists" => (count > 0).into(),
                    _ => count,
                }
            }
        }
    }

    fn location(&self, kind: Kind, process: i64) -> Place {
        let mut variables = self.program.variables.iter();
        (variables.position(|it| it.owner == Some(kind) && it.of_type == Type::Location).unwrap(), vec![process])
    }

    /// The first of `names` is the process itself.
    fn is_enabled(&self, transition: &Transition, state: &State, names: &Names) -> bool {
        let holds = self.value(&transition.guard, state, names) == 1;
        holds && state[&self.location(transition.kind, names[0].1)] == transition.source
    }

    /// Writes to `next` what the transition computes from `state`.
    fn carry_out(&self, transition: &Transition, state: &State, names: &Names, next: &mut State) {
        next.insert(self.location(transition.kind, names[0].1), transition.target);
        for Update { binder, cell, value } in &transition.updates {
            let mut cases = vec![names.clone()];
            if let Some(((name, kind), condition)) = binder {
                cases =
                    self.processes(*kind).map(|each| [names.clone(), vec![(name.clone(), each)]].concat()).collect();
                cases.retain(|names| self.value(condition, state, names) == 1);
            }
            for names in cases {
                let value = self.value(value, state, &names);
                next.entry(self.place(cell, state, &names)).and_modify(|held| *held = value);
            }
        }
    }

    /// `state`, if all its pointers are of their types.
    fn if_legal(&self, state: State) -> Option<State> {
        let fits = |((variable, _), value): (&Place, &i64)| match self.program.variables[*variable].of_type {
            Type::Pointer(kind) => (0..=self.sizes[kind]).contains(value),
            _ => true,
        };
        state.iter().all(fits).then_some(state)
    }

    /// Each transition with such a port, with each process that has it.
    fn parties(&self, has_port: impl Fn(&Port) -> bool) -> Vec<(&Transition, Names)> {
        let transitions = self.program.transitions.iter().filter(|transition| has_port(&transition.port));
        transitions.flat_map(|it| self.processes(it.kind).map(move |i| (it, vec![("i".to_owned(), i)]))).collect()
    }

    /// Every step that a run could name.
    pub fn steps(&self, state: &State) -> Vec<Step> {
        let mut steps = Vec::new();
        for (transition, names) in self.parties(|_| true) {
            match transition.port {
                Port::None => steps.extend(self.plain_steps(transition, &names, state)),
                Port::Send(_) => steps.extend(self.handshakes(transition, &names, state)),
                Port::Announce => steps.push(self.broadcast(transition, &names, state)),
                Port::Receive(_) | Port::Hear | Port::Label => {}
            }
        }
        let labelled = self.parties(|port| matches!(port, Port::Label));
        if !labelled.is_empty() {
            let mut next = state.clone();
            labelled.iter().for_each(|(transition, names)| self.carry_out(transition, state, names, &mut next));
            let is_enabled = labelled.iter().all(|(transition, names)| self.is_enabled(transition, state, names));
            steps.push(Step {
                name: "tick".to_owned(),
                movers: vec![],
                choice: None,
                result: is_enabled.then_some(next),
            });
        }
        steps
    }

    fn plain_steps(&self, transition: &Transition, own: &Names, state: &State) -> Vec<Step> {
        let each = |kind: Option<Kind>, first: i64| match kind {
            Some(kind) => (first..=self.sizes[kind]).map(|process| Some((kind, process))).collect(),
            None => vec![None],
        };
        let mover = (transition.kind, own[0].1);
        let partners = each(transition.partner.as_ref().map(|(_, kind)| *kind), 1);
        let mut steps = Vec::new();
        for (partner, choice) in partners.into_iter().cartesian_product(each(transition.choice, 0)) {
            let mut names = own.clone();
            names.extend(partner.map(|(_, process)| ("j".to_owned(), process)));
            names.extend(choice.map(|(_, process)| ("d".to_owned(), process)));
            let mut next = state.clone();
            self.carry_out(transition, state, &names, &mut next);
            let is_enabled = self.is_enabled(transition, state, &names) && partner != Some(mover);
            let movers = [mover].into_iter().chain(partner).collect();
            let result = self.if_legal(next).filter(|_| is_enabled);
            steps.push(Step { name: transition.name.clone(), movers, choice, result });
        }
        steps
    }

    fn handshakes(&self, sender: &Transition, senders: &Names, state: &State) -> Vec<Step> {
        let mut sent = state.clone();
        self.carry_out(sender, state, senders, &mut sent);
        let mut steps = Vec::new();
        for (receiver, names) in self.parties(|port| matches!(port, Port::Receive(_))) {
            let (Port::Send(called), Port::Receive(awaited)) = (&sender.port, &receiver.port) else { unreachable!() };
            let movers = vec![(sender.kind, senders[0].1), (receiver.kind, names[0].1)];
            let mut next = sent.clone();
            self.carry_out(receiver, &sent, &names, &mut next);
            let is_enabled = movers[0] != movers[1]
                && self.is_enabled(sender, state, senders)
                && self.is_enabled(receiver, state, &names)
                && self.value(called, state, senders) == self.value(awaited, state, &names);
            let result = self.if_legal(next).filter(|_| is_enabled);
            steps.push(Step { name: format!("{} & {}", sender.name, receiver.name), movers, choice: None, result });
        }
        steps
    }

    /// The kinds receive one after the other, and the processes of each at once.
    fn broadcast(&self, sender: &Transition, senders: &Names, state: &State) -> Step {
        let mover = (sender.kind, senders[0].1);
        let mut next = state.clone();
        self.carry_out(sender, state, senders, &mut next);
        let listeners = self.parties(|port| matches!(port, Port::Hear));
        for of_kind in listeners.chunk_by(|(a, _), (b, _)| a.kind == b.kind) {
            let before = next.clone();
            for (receiver, names) in of_kind {
                if self.is_enabled(receiver, state, names) && (receiver.kind, names[0].1) != mover {
                    self.carry_out(receiver, &before, names, &mut next);
                }
            }
        }
        let result = self.if_legal(next).filter(|_| self.is_enabled(sender, state, senders));
        Step { name: sender.name.clone(), movers: vec![mover], choice: None, result }
    }
}

fn apply(operator: &str, a: i64, b: i64) -> i64 {
    match operator {
        "+" => a + b,
        "-" => a - b,
        "and" => a.min(b),
        "or" => a.max(b),
        "=" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" | "implies" => (a <= b).into(),
        _ => unreachable!("`{operator}` is not generated"),
    }
}

fn on_ring(function: &str, size: i64, ids: &[i64]) -> i64 {
    let is_process = |id: &i64| (1..=size).contains(id);
    match (function, ids) {
        ("succ", &[a]) => {
            if a == size {
                1
            } else {
                a + 1
            }
        }
        ("pred", &[a]) => {
            if a == 1 {
                size
            } else {
                a - 1
            }
        }
        ("distance", &[a, b]) => {
            if a <= b {
                b - a
            } else {
                b - a + size
            }
        }
        ("adjacent", &[a, b]) => (ids.iter().all(is_process) && b == a % size + 1).into(),
        ("between", &[a, b, c]) => ([a < b, b < c, c < a].iter().filter(|rises| **rises).count() == 2).into(),
        _ => unreachable!("`{function}` is not generated"),
    }
}
