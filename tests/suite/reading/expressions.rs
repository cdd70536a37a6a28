//! Random expressions of a given type. Names come from a few short lists, so that they often hide one another.

use fastrand::Rng;
use itertools::Itertools;

use super::scope::{Meaning, Scope, Shape};
use super::tree::*;

/// Besides the usual ones, the names of variables, of a member and of an automaton.
const LOCAL_NAMES: [Name; 12] = ["i", "i", "j", "j", "j", "k", "k", "x", "y", "g", "red", "gate"];

/// No quantifier takes the processes in scope past this, as throng's work grows exponentially with them.
const MOST_PROCESSES: usize = 3;

/// A way to break a rule on names.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    VariableCalledN,
    ProcessCalledN,
    ChoiceCalledN,
    ParameterCalledN,
    NameUsedTwice,
    SelfExclusion,
    ForeignVariable,
    HiddenOwnProcess,
}

impl Slip {
    pub const ALL: [Self; 8] = [
        Self::VariableCalledN,
        Self::ProcessCalledN,
        Self::ChoiceCalledN,
        Self::ParameterCalledN,
        Self::NameUsedTwice,
        Self::SelfExclusion,
        Self::ForeignVariable,
        Self::HiddenOwnProcess,
    ];
}

pub struct Writer {
    pub random: Rng,
    /// The slip that it has yet to make. It makes no other, so that a refusal has one cause.
    pub slip: Option<Slip>,
}

impl Writer {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    /// Whether to make this slip here.
    pub fn slips(&mut self, slip: Slip) -> bool {
        let slips = self.slip == Some(slip) && self.chance(25);
        if slips {
            self.slip = None;
        }
        slips
    }

    /// `count` different names, none of them in `taken`. With the slip `called_n`, one may be `N`.
    pub fn local_names(&mut self, count: usize, taken: &[Name], called_n: Slip) -> Vec<Name> {
        let mut names = Vec::new();
        while names.len() < count {
            let name = if self.slips(called_n) { "N" } else { self.pick(&LOCAL_NAMES) };
            if !names.contains(&name) && (!taken.contains(&name) || self.slips(Slip::NameUsedTwice)) {
                names.push(name);
            }
        }
        names
    }

    /// Binders with exclusions, which may name the binders themselves, outer processes and pointers.
    pub fn binders(&mut self, scope: &Scope, count: usize) -> Binders {
        let names = self.local_names(count, &[], Slip::ProcessCalledN);
        let inner = scope.with_processes(&names);
        let visible = inner.locals.iter().map(|local| local.name).chain(["N", "g"]);
        let is_own_variable = |name: Name| match inner.meaning_of_name(name) {
            Some(Meaning::Variable(variable)) => inner.program.rank(&inner.program.variables[variable]) > 0,
            _ => false,
        };
        let ids =
            visible.filter(|name| inner.bare_type(name) == Some(Type::Index) && !is_own_variable(name)).collect_vec();
        let mut excluded = Vec::new();
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2]) {
            let name = self.pick(&ids);
            if names != [name] || self.slips(Slip::SelfExclusion) {
                excluded.push(name);
            }
        }
        Binders { names, excluded }
    }

    /// Never `none`. Mostly the innermost names, so that bodies speak of their binders.
    fn process(&mut self, scope: &Scope) -> Expr {
        let is_visible =
            |position: usize| scope.meaning_of_name(scope.locals[position].name) == Some(Meaning::Local(position));
        for (position, local) in scope.locals.iter().enumerate().rev() {
            if local.shape == Shape::Process && is_visible(position) && self.chance(65) {
                return Expr::named(local.name);
            }
        }
        if self.chance(50) { Expr::named("N") } else { Expr::Number(1) }
    }

    /// One of the ways to write a cell of `variable` here, if there is any.
    pub fn cell(&mut self, scope: &Scope, variable: usize) -> Option<Reference> {
        let program = scope.program;
        let declared = &program.variables[variable];
        let mut reference = Reference::bare(declared.name);
        let is_own = declared.automaton == scope.automaton && declared.subscripts.is_empty();
        let is_short = is_own && program.rank(declared) == 1 && self.chance(40);
        if !is_short || !(scope.sees_own_process() || self.slips(Slip::HiddenOwnProcess)) {
            reference.subscripts = (0..program.rank(declared)).map(|_| self.process(scope)).collect();
        }
        if let Some(owner) = program.single_owner(declared) {
            let bare = scope.meaning(&reference);
            if declared.name == "q" {
                reference.subscripts = vec![Expr::named(owner)];
            } else if bare.is_none() && self.slips(Slip::ForeignVariable) && !MEMBERS.contains(&declared.name) {
                // With the name of a member it would be that member, and break no rule.
                return Some(reference);
            } else if bare != Some(Meaning::Variable(variable)) || self.chance(30) {
                reference.automaton = Some(owner);
            }
        }
        (scope.meaning(&reference) == Some(Meaning::Variable(variable))).then_some(reference)
    }

    /// A variable or a local of this type.
    pub fn reference(&mut self, scope: &Scope, type_: Type) -> Option<Reference> {
        let variables = scope.program.variables.iter().positions(|variable| variable.type_ == type_);
        let locals = scope.locals.iter().positions(|local| local.type_ == type_);
        let candidates = variables.map(Meaning::Variable).chain(locals.map(Meaning::Local)).collect_vec();
        match self.random.choice(candidates)? {
            Meaning::Variable(variable) => self.cell(scope, variable),
            meaning @ Meaning::Local(local) => {
                let mut reference = Reference::bare(scope.locals[local].name);
                if scope.locals[local].shape == Shape::Array {
                    reference.subscripts.push(self.process(scope));
                }
                (scope.meaning(&reference) == Some(meaning)).then_some(reference)
            }
            Meaning::Size => unreachable!("it is no candidate"),
        }
    }

    /// Puts a pointer for the last subscript of `cell`, and returns it.
    pub fn redirect(&mut self, scope: &Scope, cell: &mut Reference) -> Option<Expr> {
        if cell.subscripts.is_empty() || scope.automaton_in_subscript(cell).is_some() {
            return None;
        }
        let pointer = match scope.meaning_of_name("g") {
            Some(Meaning::Variable(_)) if self.chance(75) => Reference::bare("g"),
            _ => self.reference(scope, Type::Index)?,
        };
        // `q[gate]` would be another variable, of another type.
        if cell.name == "q" && pointer.name == "gate" {
            return None;
        }
        *cell.subscripts.last_mut()? = Expr::Read(pointer.clone());
        Some(Expr::Read(pointer))
    }

    pub fn literal(&mut self, program: &Program, type_: Type) -> Expr {
        match type_ {
            Type::Bool => Expr::Truth(self.chance(50)),
            Type::Index => self.pick(&[Expr::None, Expr::None, Expr::Number(1), Expr::named("N")]),
            Type::Colour => Expr::Member(self.pick(&COLOURS), type_),
            Type::Location(automaton) => {
                let names = program.automata[automaton].locations.iter().map(|location| location.name).collect_vec();
                Expr::Member(self.pick(&names), type_)
            }
        }
    }

    /// For a place where the type is known, as on the right of `:=`.
    pub fn value(&mut self, scope: &Scope, type_: Type, depth: u32) -> Expr {
        match self.random.u32(..10) {
            0..=4 if type_ == Type::Bool && depth > 0 => self.formula(scope, depth - 1),
            0..=3 if type_ == Type::Index => self.process(scope),
            5 if depth > 0 => {
                let condition = self.formula(scope, depth - 1);
                Expr::If(Box::new([condition, self.value(scope, type_, 0), self.value(scope, type_, 0)]))
            }
            6..=8 => {
                let otherwise = self.literal(scope.program, type_);
                let Some(mut cell) = self.reference(scope, type_) else { return otherwise };
                let pointer = if self.chance(25) { self.redirect(scope, &mut cell) } else { None };
                match pointer {
                    Some(pointer) => {
                        Expr::If(Box::new([pointer.binary(Operator::Equal, Expr::None), otherwise, Expr::Read(cell)]))
                    }
                    None => Expr::Read(cell),
                }
            }
            _ => self.literal(scope.program, type_),
        }
    }

    pub fn formula(&mut self, scope: &Scope, depth: u32) -> Expr {
        if depth == 0 {
            return self.comparison(scope);
        }
        let processes = scope.locals.iter().filter(|local| local.shape == Shape::Process).count();
        let room = MOST_PROCESSES.saturating_sub(processes);
        match self.random.u32(..12) {
            0..=3 if room > 0 => {
                let count = self.pick(&[1, 1, 1, 2, 2, 3]).min(room);
                let binders = self.binders(scope, count);
                let body = Box::new(self.formula(&scope.with_processes(&binders.names), depth - 1));
                if self.chance(50) { Expr::Forall(binders, body) } else { Expr::Exists(binders, body) }
            }
            4 if room > 1 => self.count(scope, depth),
            5..=7 => {
                let operator = self.pick(&[Operator::And, Operator::Or, Operator::Implies, Operator::Iff]);
                self.formula(scope, depth - 1).binary(operator, self.formula(scope, depth - 1))
            }
            8 => self.formula(scope, depth - 1).negated(),
            9 | 10 if !scope.program.predicates.is_empty() => {
                let predicate = &scope.program.predicates[self.random.usize(..scope.program.predicates.len())];
                let arguments = predicate.parameters.iter().map(|(_, type_)| self.value(scope, *type_, 0));
                Expr::Call(predicate.name, arguments.collect())
            }
            _ => self.comparison(scope),
        }
    }

    fn count(&mut self, scope: &Scope, depth: u32) -> Expr {
        let binders = self.binders(scope, 1);
        let body = self.formula(&scope.with_processes(&binders.names), depth - 1);
        let count = Expr::Count(binders, Box::new(body));
        let limit = Expr::Number(self.pick(&[0, 1, 1, 1, 2]));
        let operator = self.pick(&[Operator::Equal, Operator::Unequal, Operator::Less, Operator::AtMost]);
        if self.chance(50) { count.binary(operator, limit) } else { limit.binary(operator, count) }
    }

    fn comparison(&mut self, scope: &Scope) -> Expr {
        let variables = &scope.program.variables;
        let type_ = variables[self.random.usize(..variables.len())].type_;
        let Some(left) = self.reference(scope, type_).map(Expr::Read) else {
            return self.process(scope).binary(Operator::AtMost, self.process(scope));
        };
        let operator = match type_ {
            Type::Bool if self.chance(70) => return if self.chance(50) { left } else { left.negated() },
            Type::Index => self.pick(&[Operator::Equal, Operator::Unequal, Operator::Unequal, Operator::Less]),
            _ => self.pick(&[Operator::Equal, Operator::Unequal]),
        };
        left.binary(operator, self.value(scope, type_, 0))
    }
}
