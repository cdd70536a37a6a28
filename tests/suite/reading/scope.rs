//! What a name means where it stands: "Names" in docs/language.md.

use super::tree::{Expr, Name, Program, Reference, Transition, Type, Value};

/// A binder, a mover, a choice or a predicate's parameter.
#[derive(Clone)]
pub struct Local {
    pub name: Name,
    pub type_: Type,
    pub shape: Shape,
    /// One value, or one for each process. Empty until the program is run.
    pub values: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Never `none`.
    Process,
    Scalar,
    Array,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// A position in `Scope::locals`.
    Local(usize),
    /// A position in `Program::variables`.
    Variable(usize),
    Size,
}

#[derive(Clone)]
pub struct Scope<'p> {
    pub program: &'p Program,
    pub automaton: Option<usize>,
    /// The innermost is last. In the replicated automaton, the first is its own process.
    pub locals: Vec<Local>,
}

impl<'p> Scope<'p> {
    /// Inside `automaton`, or outside any.
    pub fn new(program: &'p Program, automaton: Option<usize>) -> Self {
        let process = automaton.and_then(|automaton| program.automata[automaton].process);
        Self { program, automaton, locals: Vec::new() }.with_processes(process.as_slice())
    }

    /// Its locals are the movers, and then the choice.
    pub fn of_transition(program: &'p Program, transition: &Transition) -> Self {
        let mut scope = Self::new(program, transition.automaton).with_processes(&transition.movers);
        if let Some(choice) = &transition.choice {
            scope.declare(choice.name, choice.type_, if choice.per_process { Shape::Array } else { Shape::Scalar });
        }
        scope
    }

    pub fn of_predicate(program: &'p Program, parameters: &[(Name, Type)]) -> Self {
        let mut scope = Self::new(program, None);
        for &(name, type_) in parameters {
            scope.declare(name, type_, Shape::Scalar);
        }
        scope
    }

    pub fn with_processes(&self, names: &[Name]) -> Self {
        let mut inner = self.clone();
        for name in names {
            inner.declare(name, Type::Index, Shape::Process);
        }
        inner
    }

    fn declare(&mut self, name: Name, type_: Type, shape: Shape) {
        self.locals.push(Local { name, type_, shape, values: Vec::new() });
    }

    /// Gives the innermost locals these values, one each.
    pub fn with_values(&self, values: &[Value]) -> Self {
        let mut valued = self.clone();
        for (local, value) in valued.locals.iter_mut().rev().zip(values.iter().rev()) {
            local.values = vec![*value];
        }
        valued
    }

    pub fn meaning(&self, reference: &Reference) -> Option<Meaning> {
        if let Some(automaton) = self.automaton_in_subscript(reference) {
            return Some(Meaning::Variable(self.program.location_variable(automaton)));
        }
        match reference.automaton {
            Some(owner) => self.variable(Some(owner), reference.name),
            None => self.meaning_of_name(reference.name),
        }
    }

    pub fn meaning_of_name(&self, name: Name) -> Option<Meaning> {
        if let Some(local) = self.locals.iter().rposition(|local| local.name == name) {
            return Some(Meaning::Local(local));
        }
        if name == "N" {
            return Some(Meaning::Size);
        }
        let automata = &self.program.automata;
        let own = self.automaton.and_then(|present| self.variable(Some(automata[present].name), name));
        if let Some(found) = own.or_else(|| self.variable(None, name)) {
            return Some(found);
        }
        if self.automaton.is_some() || automata.iter().any(|automaton| automaton.name == name) {
            return None;
        }
        let mut others = automata.iter().filter_map(|automaton| self.variable(Some(automaton.name), name));
        let first = others.next();
        if others.next().is_some() { None } else { first }
    }

    /// A variable of this single automaton, or else a global or one of the replicated automaton.
    fn variable(&self, owner: Option<Name>, name: Name) -> Option<Meaning> {
        if name == "q" && owner.is_some() {
            return None;
        }
        let mut variables = self.program.variables.iter();
        let found =
            variables.position(|variable| variable.name == name && self.program.single_owner(variable) == owner);
        found.map(Meaning::Variable)
    }

    /// The automaton `gate`, if the reference is `q[gate]` and no local hides it.
    pub fn automaton_in_subscript(&self, reference: &Reference) -> Option<usize> {
        let [Expr::Read(subscript)] = &reference.subscripts[..] else { return None };
        let is_bare = subscript.automaton.is_none() && subscript.subscripts.is_empty();
        if reference.name != "q" || !is_bare || self.locals.iter().any(|local| local.name == subscript.name) {
            return None;
        }
        self.program
            .automata
            .iter()
            .position(|automaton| automaton.process.is_none() && automaton.name == subscript.name)
    }

    /// The type of what a name means, if that needs no subscript here.
    pub fn bare_type(&self, name: Name) -> Option<Type> {
        match self.meaning_of_name(name)? {
            Meaning::Size => Some(Type::Index),
            Meaning::Local(local) => {
                let local = &self.locals[local];
                (local.shape != Shape::Array).then_some(local.type_)
            }
            Meaning::Variable(variable) => {
                let variable = &self.program.variables[variable];
                let is_own = variable.automaton == self.automaton && variable.subscripts.is_empty();
                (is_own || self.program.rank(variable) == 0).then_some(variable.type_)
            }
        }
    }

    /// Whether this is the replicated automaton, with the name of its process not taken by another local.
    pub fn sees_own_process(&self) -> bool {
        self.program.is_replicated(self.automaton)
            && self.meaning_of_name(self.locals[0].name) == Some(Meaning::Local(0))
    }
}
