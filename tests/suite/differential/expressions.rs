//! Random well-typed expressions over a network's vocabulary.

use fastrand::Rng;
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Enum,
    Data,
    Index,
    Id,
    Int,
    Real,
}

#[derive(Clone)]
pub struct Variable {
    /// As written outside its automaton.
    pub name: String,
    pub kind: Type,
    pub rank: usize,
    pub constant: bool,
    /// It belongs to the replicated automaton.
    pub own: bool,
}

/// What a network's formulas may use. Each network takes only a few, so that they meet often.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub quantifiers: bool,
    pub order: bool,
    pub id_arithmetic: bool,
    pub conditionals: bool,
    pub indirection: bool,
}

/// Every name that it invents is letters and then digits, which no keyword is.
pub struct Writer {
    pub random: Rng,
    pub features: Features,
    pub variables: Vec<Variable>,
    pub locations: Vec<String>,
    /// The automata that exist once, with their locations.
    pub singles: Vec<(String, Vec<String>)>,
    /// Of one process each.
    pub predicates: Vec<String>,
    /// The processes in scope.
    pub processes: Vec<String>,
    /// Set where an `if` that gives a value may not test a real.
    pub lasting: bool,
}

pub const MEMBERS: [&str; 3] = ["m0", "m1", "m2"];

impl Writer {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    pub fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let can_subscript = !self.processes.is_empty() || self.features.indirection;
        let usable = self.variables.iter().filter(|v| wanted(v) && (v.rank == 0 || can_subscript));
        self.random.choice(usable.cloned().collect_vec())
    }

    /// Runs `body` with one more process in scope, and gives it that name.
    pub fn binding<T>(&mut self, body: impl FnOnce(&mut Self, &str) -> T) -> T {
        let name = format!("i{}", self.processes.len());
        self.processes.push(name.clone());
        let result = body(self, &name);
        self.processes.pop();
        result
    }

    /// Mostly the innermost.
    fn process(&mut self) -> Option<String> {
        if self.chance(40) { self.processes.last().cloned() } else { self.random.choice(&self.processes).cloned() }
    }

    pub fn subscript(&mut self, depth: usize) -> String {
        let is_indirect = self.features.indirection && depth > 0 && self.chance(30);
        match self.process() {
            Some(process) if !is_indirect => process,
            _ if depth == 0 => "1".to_owned(),
            _ => self.value(Type::Index, depth - 1),
        }
    }

    pub fn cell(&mut self, variable: &Variable, depth: usize) -> String {
        match variable.rank {
            0 => variable.name.clone(),
            rank => format!("{}[{}]", variable.name, (0..rank).map(|_| self.subscript(depth)).join(", ")),
        }
    }

    fn read(&mut self, kind: Type, depth: usize) -> Option<String> {
        self.variable(|variable| variable.kind == kind).map(|variable| self.cell(&variable, depth))
    }

    pub fn literal(&mut self, kind: Type) -> String {
        match kind {
            Type::Bool => self.pick(&["true", "false"]).to_owned(),
            Type::Enum => self.pick(&MEMBERS).to_owned(),
            Type::Data => self.read(kind, 0).unwrap_or_else(|| "d0".to_owned()),
            Type::Index | Type::Id if self.features.order && self.chance(30) => self.pick(&["1", "N"]).to_owned(),
            Type::Index | Type::Id => match self.process() {
                Some(process) if self.chance(70) => process,
                _ => "none".to_owned(),
            },
            Type::Int => self.pick(&["0", "0", "1", "1", "2", "3", "-1"]).to_owned(),
            Type::Real => self.pick(&["0", "0", "1", "1", "2", "3", "0.5", "5/3", "-1"]).to_owned(),
        }
    }

    pub fn value(&mut self, kind: Type, depth: usize) -> String {
        if kind == Type::Bool && depth > 0 && self.chance(40) {
            return format!("({})", self.formula(depth - 1));
        }
        if self.features.conditionals && depth > 0 && self.chance(20) {
            return self.conditional(kind, depth - 1);
        }
        let computed = match kind {
            Type::Int | Type::Real if depth > 0 && self.chance(35) => self.sum(kind, depth - 1),
            Type::Int if self.features.quantifiers && !self.lasting && depth > 0 && self.chance(20) => {
                Some(self.counted(0))
            }
            Type::Int | Type::Index | Type::Id if self.features.id_arithmetic && self.chance(30) => self.on_ids(kind),
            Type::Real if self.chance(10) => self.read(Type::Int, depth),
            Type::Id if self.chance(30) => self.read(Type::Index, depth),
            Type::Index if self.chance(10) => self.read(Type::Id, depth),
            _ if self.chance(40) => self.read(kind, depth),
            _ => None,
        };
        computed.unwrap_or_else(|| self.literal(kind))
    }

    fn conditional(&mut self, kind: Type, depth: usize) -> String {
        let all = self.variables.clone();
        let predicates = self.predicates.clone();
        if self.lasting {
            self.variables.retain(|variable| variable.kind != Type::Real || variable.constant);
            self.predicates.clear();
        }
        let condition = self.formula(1);
        (self.variables, self.predicates) = (all, predicates);
        let then = self.read(kind, depth).unwrap_or_else(|| self.literal(kind));
        format!("(if {condition} then {then} else {})", self.value(kind, depth))
    }

    fn sum(&mut self, kind: Type, depth: usize) -> Option<String> {
        let (left, right) = (self.read(kind, depth)?, self.value(kind, depth));
        Some(match self.random.usize(..8) {
            0 => format!("(2 * {left} - {right})"),
            1 if kind == Type::Real => format!("({left} / 2 + {right})"),
            2 | 3 => format!("({left} - {right})"),
            4 | 5 => format!("({left} + {right})"),
            _ => format!("({left} + 1)"),
        })
    }

    fn on_ids(&mut self, kind: Type) -> Option<String> {
        let id = if self.chance(50) { self.process() } else { self.read(Type::Index, 0) };
        let id = id.unwrap_or_else(|| "N".to_owned());
        match self.random.usize(..9) {
            0 | 1 => Some(format!("({id} + 1)")),
            7 => Some(format!("{}({id})", self.pick(&["succ", "pred"]))),
            8 if kind == Type::Int => Some(format!("distance({id}, {})", self.subscript(0))),
            2 => Some(format!("({id} - 1)")),
            3 => Some(self.pick(&["2", "4", "N", "(N - 1)"]).to_owned()),
            _ if kind == Type::Int => Some(id),
            _ => self.read(Type::Int, 0),
        }
    }

    pub fn relation(&mut self, ordered: bool) -> &'static str {
        if ordered { self.pick(&["<", "<=", "<=", ">=", ">=", ">", "=", "!="]) } else { self.pick(&["=", "!="]) }
    }

    fn location_test(&mut self, depth: usize) -> Option<String> {
        let (subject, locations) = if !self.singles.is_empty() && self.chance(35) {
            self.pick(&self.singles.clone())
        } else if self.locations.is_empty() || (self.processes.is_empty() && !self.features.indirection) {
            return None;
        } else {
            (self.subscript(depth), self.locations.clone())
        };
        Some(format!("q[{subject}] {} {}", self.relation(false), self.pick(&locations)))
    }

    fn comparison(&mut self, depth: usize) -> Option<String> {
        let variable = if self.chance(80) { self.variable(|v| !v.constant) } else { self.variable(|_| true) }?;
        let left = self.cell(&variable, depth);
        let ordered = match variable.kind {
            Type::Bool if self.chance(80) => return Some(format!("{}{left}", self.pick(&["", "not "]))),
            Type::Index | Type::Id => self.features.order && self.chance(50),
            kind => matches!(kind, Type::Int | Type::Real),
        };
        Some(format!("{left} {} {}", self.relation(ordered), self.value(variable.kind, depth)))
    }

    fn about_ids(&mut self, depth: usize) -> Option<String> {
        let (a, b) = (self.process()?, self.subscript(depth));
        Some(match self.random.usize(..6) {
            0 if self.features.order => format!("between({a}, {b}, {})", self.subscript(depth)),
            1 if self.features.order => format!("adjacent({a}, {b})"),
            2 if self.features.id_arithmetic => format!("{a} {} {}", self.relation(true), self.on_ids(Type::Int)?),
            _ if a == b => return None,
            _ => format!("{a} {} {b}", self.relation(self.features.order)),
        })
    }

    pub fn atom(&mut self, depth: usize) -> String {
        let attempt = |_| match self.random.usize(..20) {
            0..=4 => self.location_test(depth),
            5 | 6 => self.about_ids(depth),
            7 | 8 => self.random.choice(self.predicates.clone()).map(|p| format!("{p}({})", self.subscript(depth))),
            9 if self.features.id_arithmetic => Some(format!("N {} {}", self.relation(true), self.random.usize(2..6))),
            _ => self.comparison(depth),
        };
        (0..8).find_map(attempt).unwrap_or_else(|| "true".to_owned())
    }

    fn counted(&mut self, depth: usize) -> String {
        self.binding(|this, i| format!("count({i}: {})", this.formula(depth)))
    }

    pub fn count(&mut self, depth: usize) -> String {
        let limits: &[&str] = if self.lasting { &["0", "1", "1", "2"] } else { &["0", "1", "1", "2", "N", "N - 1"] };
        format!("{} {} {}", self.counted(depth), self.relation(true), self.pick(limits))
    }

    pub fn quantified(&mut self, quantifier: &str, depth: usize) -> String {
        let other = self.process().filter(|_| self.chance(40)).map_or(String::new(), |other| format!(" != {other}"));
        self.binding(|this, i| format!("({quantifier} {i}{other}: {})", this.formula(depth)))
    }

    pub fn formula(&mut self, depth: usize) -> String {
        let may_quantify = self.features.quantifiers && self.processes.len() < 3;
        let joint = match self.random.usize(..20) {
            _ if depth == 0 => return self.atom(1),
            0..=2 if may_quantify => return self.quantified("forall", depth - 1),
            3 | 4 if may_quantify => return self.quantified("exists", depth - 1),
            5 if may_quantify && self.processes.len() < 2 => return self.count(0),
            6 => return format!("not ({})", self.formula(depth - 1)),
            7 if self.features.conditionals => {
                return format!("(if {} then {} else {})", self.formula(depth - 1), self.atom(1), self.atom(1));
            }
            8..=10 => "or",
            11 | 12 => "and",
            13 => "implies",
            14 if self.chance(50) => "iff",
            _ => return self.atom(2),
        };
        format!("({} {joint} {})", self.formula(depth - 1), self.formula(depth - 1))
    }
}
