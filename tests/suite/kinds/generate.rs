//! Seeded random models with two or three kinds, in which no expression mixes two.

use fastrand::Rng;
use itertools::Itertools;

use super::program::{Binder, Cell, Expr, Kind, Port, Program, Transition, Type, Update, Variable};

const DEPTH: usize = 2;
const PROPERTIES: usize = 6;

struct Generator {
    random: Rng,
    kinds: usize,
    variables: Vec<Variable>,
    /// The processes that have names here.
    scope: Vec<Binder>,
    /// The kind of the subscripts of the channel.
    called: Kind,
}

pub fn program(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let kinds = random.usize(2..=3);
    let variables = variables(kinds, &mut random);
    let called = random.usize(..kinds);
    let mut generator = Generator { random, kinds, variables, scope: Vec::new(), called };
    let mut transitions = Vec::new();
    for kind in 0..kinds {
        for port in ["plain", "plain", "send", "receive", "announce", "hear", "label"] {
            if port == "plain" || generator.random.usize(..3) > 0 {
                transitions.push(generator.transition(format!("t{}", transitions.len()), kind, port));
            }
        }
    }
    generator.scope.clear();
    let properties = (0..PROPERTIES).map(|_| generator.over("forall", DEPTH + 1)).collect();
    Program { kinds, variables: generator.variables, transitions, properties }
}

/// All kinds use the same names.
fn variables(kinds: usize, random: &mut Rng) -> Vec<Variable> {
    let mut kind = || random.usize(..kinds);
    let global = |name, subscripts, of_type| Variable { name, owner: None, subscripts, of_type };
    let mut variables = vec![
        global("n", vec![], Type::Int),
        global("g", vec![], Type::Pointer(kind())),
        global("link", vec![kind(), kind()], Type::Bool),
    ];
    for owner in 0..kinds {
        for (name, of_type) in [("q", Type::Location), ("f", Type::Bool), ("p", Type::Pointer(kind()))] {
            variables.push(Variable { name, owner: Some(owner), subscripts: vec![owner], of_type });
        }
    }
    variables
}

fn infix(left: Expr, operator: &'static str, right: Expr) -> Expr {
    Expr::Infix(operator, Box::new([left, right]))
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    fn kind(&mut self) -> Kind {
        self.random.usize(..self.kinds)
    }

    fn variable(&mut self, is_wanted: impl Fn(&Variable) -> bool) -> Option<usize> {
        let wanted = self.variables.iter().positions(is_wanted).collect_vec();
        self.random.choice(wanted)
    }

    fn cell_with(&mut self, variable: usize, subscripts: Vec<Expr>) -> Cell {
        let Variable { name, owner, .. } = self.variables[variable];
        let name = match owner {
            Some(kind) if !matches!(subscripts[0], Expr::Name(_)) || self.random.bool() => format!("k{kind}.{name}"),
            _ => name.to_owned(),
        };
        Cell { variable, name, subscripts }
    }

    fn cell(&mut self, variable: usize, depth: usize) -> Cell {
        let subscripts = self.variables[variable].subscripts.clone().into_iter().map(|kind| self.id(kind, depth));
        let subscripts = subscripts.collect();
        self.cell_with(variable, subscripts)
    }

    fn read(&mut self, of_type: Type, depth: usize) -> Option<Expr> {
        let variable = self.variable(|variable| variable.of_type == of_type)?;
        Some(Expr::Read(self.cell(variable, depth)))
    }

    /// A name in scope for a process of this kind.
    fn name(&mut self, kind: Kind) -> Option<Expr> {
        let names = self.scope.iter().filter(|(_, own)| *own == kind).map(|(name, _)| name.clone()).collect_vec();
        self.random.choice(names).map(Expr::Name)
    }

    /// What may stand for a process of this kind. It need not be one.
    fn id(&mut self, kind: Kind, depth: usize) -> Expr {
        let name = self.name(kind);
        let id = match (if depth == 0 { 0 } else { self.random.usize(..11) }, name) {
            (0..=3, name) => name,
            (4 | 5, _) => self.read(Type::Pointer(kind), depth - 1),
            (6, Some(name)) => Some(infix(name, self.pick(&["+", "-"]), Expr::Number(self.random.i64(1..=2)))),
            (7, Some(name)) => Some(Expr::Ring(self.pick(&["succ", "pred"]), kind, vec![name])),
            (8, Some(name)) => Some(Expr::If(Box::new([self.formula(depth - 1), name, self.id(kind, depth - 1)]))),
            _ => Some(self.number(depth - 1)),
        };
        id.unwrap_or_else(|| Expr::Number(self.random.i64(0..=3)))
    }

    /// An integer of no kind.
    fn number(&mut self, depth: usize) -> Expr {
        let kind = self.kind();
        match (self.random.usize(..if depth == 0 { 4 } else { 8 }), self.name(kind), self.name(kind)) {
            (0, ..) => Expr::Size(kind),
            (1, ..) => Expr::Read(self.cell(0, 0)),
            (2, Some(name), _) => Expr::Plain(Box::new(name)),
            (3, Some(a), Some(b)) => Expr::Ring("distance", kind, vec![a, b]),
            (4, ..) => Expr::Plain(Box::new(self.id(kind, depth))),
            (5, ..) => self.over("count", depth),
            (6, ..) => infix(self.number(depth - 1), self.pick(&["+", "-"]), self.number(depth - 1)),
            _ => Expr::Number(self.random.i64(0..=3)),
        }
    }

    fn over(&mut self, quantifier: &'static str, depth: usize) -> Expr {
        let binder = (format!("b{}", self.scope.len()), self.kind());
        self.scope.push(binder.clone());
        let body = self.formula(depth - 1);
        self.scope.pop();
        Expr::Over(quantifier, binder, Box::new(body))
    }

    fn formula(&mut self, depth: usize) -> Expr {
        let kind = self.kind();
        let inner = depth.saturating_sub(1);
        let order = self.pick(&["=", "!=", "<", "<="]);
        let formula = match self.random.usize(..if depth == 0 { 6 } else { 12 }) {
            0 => self.read(Type::Bool, depth),
            1 => self.read(Type::Location, depth).map(|place| infix(place, "=", Expr::Location(self.random.i64(0..2)))),
            2 => Some(infix(self.id(kind, depth), order, self.id(kind, depth))),
            3 => self.read(Type::Pointer(kind), depth).map(|pointer| infix(pointer, "!=", Expr::None)),
            4 => Some(infix(self.number(depth), order, self.number(depth))),
            5 => self.name(kind).map(|name| {
                let (function, more) = self.pick(&[("adjacent", 1), ("between", 2)]);
                Expr::Ring(function, kind, [name].into_iter().chain((0..more).map(|_| self.id(kind, inner))).collect())
            }),
            6 => Some(Expr::Not(Box::new(self.formula(inner)))),
            7 | 8 => Some(infix(self.formula(inner), self.pick(&["and", "or", "implies"]), self.formula(inner))),
            9 => Some(self.over("forall", depth)),
            10 => Some(self.over("exists", depth)),
            _ => Some(infix(self.over("count", depth), order, Expr::Number(self.random.i64(0..=2)))),
        };
        formula.unwrap_or_else(|| self.formula(depth))
    }

    fn value(&mut self, variable: usize) -> Expr {
        match self.variables[variable].of_type {
            Type::Pointer(_) if self.random.usize(..6) == 0 => Expr::None,
            Type::Pointer(kind) => self.id(kind, DEPTH),
            Type::Int => self.number(DEPTH),
            _ => self.formula(DEPTH - 1),
        }
    }

    fn update(&mut self, variable: usize) -> Update {
        let Some(&kind) = self.variables[variable].subscripts.first().filter(|_| self.random.usize(..3) == 0) else {
            return Update { binder: None, cell: self.cell(variable, DEPTH), value: self.value(variable) };
        };
        let binder = ("u".to_owned(), kind);
        self.scope.push(binder.clone());
        let mut subscripts = self.cell(variable, 1).subscripts;
        subscripts[0] = Expr::Name("u".to_owned());
        let update = Update {
            binder: Some((binder, self.formula(1))),
            cell: self.cell_with(variable, subscripts),
            value: self.value(variable),
        };
        self.scope.pop();
        update
    }

    fn transition(&mut self, name: String, kind: Kind, port: &str) -> Transition {
        let partner = (port == "plain" && self.random.bool()).then(|| ("j".to_owned(), self.kind()));
        let choice = (port == "plain" && self.random.bool()).then(|| self.kind());
        self.scope = [("i".to_owned(), kind)].into_iter().chain(partner.clone()).collect();
        self.scope.extend(choice.map(|kind| ("d".to_owned(), kind)));

        // Where many move at once, each writes a flag of its own.
        let updates = if matches!(port, "receive" | "hear" | "label") {
            let flag = self.variable(|it| it.owner == Some(kind) && it.of_type == Type::Bool).unwrap();
            let cell = self.cell_with(flag, vec![Expr::Name("i".to_owned())]);
            vec![Update { binder: None, cell, value: self.value(flag) }]
        } else {
            let written = (0..3).filter_map(|_| self.variable(|it| it.of_type != Type::Location)).unique();
            written.collect_vec().into_iter().map(|variable| self.update(variable)).collect()
        };
        let guard = infix(self.formula(DEPTH), "or", self.formula(0));
        let port = match port {
            "send" => Port::Send(self.id(self.called, 1)),
            "receive" => Port::Receive(self.id(self.called, 1)),
            "announce" => Port::Announce,
            "hear" => Port::Hear,
            "label" => Port::Label,
            _ => Port::None,
        };
        let source = self.random.i64(0..2);
        Transition { name, kind, source, target: self.random.i64(0..2), partner, choice, port, guard, updates }
    }
}
