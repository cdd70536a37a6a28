//! One state of a network of `n` processes, and the value of an expression in it.

use itertools::Itertools;

use super::print::list;
use super::scope::{Meaning, Scope};
use super::tree::*;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub n: Value,
    /// For each variable, its cells in the order of `tuples`.
    pub cells: Vec<Vec<Value>>,
    /// Whether `t` is above 0, which is all that is ever asked of it.
    pub time_has_passed: bool,
}

/// Every list of `length` processes, in lexicographic order.
pub fn tuples(n: Value, length: usize) -> impl Iterator<Item = Vec<Value>> {
    itertools::repeat_n(1..=n, length).multi_cartesian_product()
}

impl State {
    /// Where a cell is among those of its variable; `None` if a subscript is no process.
    pub fn position(&self, subscripts: &[Value]) -> Option<usize> {
        let mut position = 0;
        for subscript in subscripts {
            if !(1..=self.n).contains(subscript) {
                return None;
            }
            position = position * self.n + subscript - 1;
        }
        Some(position as usize)
    }

    pub fn holds(&self, scope: &Scope, formula: &Expr) -> bool {
        self.value(scope, formula) != 0
    }

    /// Only what is needed is evaluated, so that `g != none and x[g]` never reads through `none`.
    pub fn value(&self, scope: &Scope, expr: &Expr) -> Value {
        match expr {
            Expr::Truth(truth) => Value::from(*truth),
            Expr::Number(number) => *number,
            Expr::None => 0,
            Expr::Member(name, type_) if scope.bare_type(name) == Some(*type_) => {
                self.read(scope, &Reference::bare(name))
            }
            Expr::Member(name, _) => member_value(name),
            Expr::Read(reference) => self.read(scope, reference),
            Expr::Call(name, arguments) => {
                let predicate = scope.program.predicates.iter().find(|predicate| predicate.name == *name);
                let predicate = predicate.expect("only declared predicates are called");
                let values = arguments.iter().map(|argument| self.value(scope, argument)).collect_vec();
                self.value(
                    &Scope::of_predicate(scope.program, &predicate.parameters).with_values(&values),
                    &predicate.body,
                )
            }
            Expr::Not(operand) => Value::from(!self.holds(scope, operand)),
            Expr::Binary(left, operator, right) => {
                let left = self.value(scope, left);
                let right = || self.value(scope, right);
                match operator {
                    Operator::Iff | Operator::Equal => Value::from(left == right()),
                    Operator::Implies => Value::from(left == 0 || right() != 0),
                    Operator::Or => Value::from(left != 0 || right() != 0),
                    Operator::And => Value::from(left != 0 && right() != 0),
                    Operator::Unequal => Value::from(left != right()),
                    Operator::Less => Value::from(left < right()),
                    Operator::AtMost => Value::from(left <= right()),
                    Operator::Plus => left + right(),
                }
            }
            Expr::If(parts) => self.value(scope, if self.holds(scope, &parts[0]) { &parts[1] } else { &parts[2] }),
            Expr::Forall(binders, body) => {
                self.range(scope, binders).iter().all(|inner| self.holds(inner, body)).into()
            }
            Expr::Exists(binders, body) => {
                self.range(scope, binders).iter().any(|inner| self.holds(inner, body)).into()
            }
            Expr::Count(binders, body) => {
                self.range(scope, binders).iter().filter(|inner| self.holds(inner, body)).count() as Value
            }
            Expr::TimeHasPassed => Value::from(self.time_has_passed),
        }
    }

    /// A scope for each choice of processes that the binders range over.
    pub fn range<'p>(&self, scope: &Scope<'p>, binders: &Binders) -> Vec<Scope<'p>> {
        let inner = scope.with_processes(&binders.names);
        let mut scopes = Vec::new();
        for processes in tuples(self.n, binders.names.len()) {
            let valued = inner.with_values(&processes);
            let is_left_out = binders.excluded.iter().any(|excluded| {
                let value = self.read(&valued, &Reference::bare(excluded));
                binders.names.iter().zip(&processes).any(|(name, process)| name != excluded && *process == value)
            });
            if !is_left_out {
                scopes.push(valued);
            }
        }
        scopes
    }

    fn read(&self, scope: &Scope, reference: &Reference) -> Value {
        let cells = match scope.meaning(reference).expect("the program is well-formed") {
            Meaning::Size => return self.n,
            Meaning::Local(local) => &scope.locals[local].values,
            Meaning::Variable(variable) => &self.cells[variable],
        };
        cells[self.position_of(scope, reference).expect("the generator never reads through `none`")]
    }

    /// `position`, for a cell as it is written.
    pub fn position_of(&self, scope: &Scope, reference: &Reference) -> Option<usize> {
        if let Some(Meaning::Variable(variable)) = scope.meaning(reference) {
            match scope.program.rank(&scope.program.variables[variable]) {
                0 => return Some(0),
                _ if reference.subscripts.is_empty() => return self.position(&scope.locals[0].values),
                _ => {}
            }
        }
        self.position(&reference.subscripts.iter().map(|subscript| self.value(scope, subscript)).collect_vec())
    }

    /// Each cell that can change, and its value, both as they are written outside any automaton.
    pub fn written(&self, program: &Program) -> Vec<(String, String)> {
        let mut written = Vec::new();
        for (variable, values) in program.variables.iter().zip(&self.cells).filter(|(variable, _)| !variable.constant) {
            for (subscripts, &value) in tuples(self.n, program.rank(variable)).zip(values) {
                let cell = match program.single_owner(variable) {
                    Some(owner) if variable.name == "q" => format!("q[{owner}]"),
                    owner => format!("{}{}{}", list("", owner, "."), variable.name, list("[", subscripts, "]")),
                };
                let value = match variable.type_ {
                    Type::Bool => (value != 0).to_string(),
                    Type::Index if value == 0 => "none".to_owned(),
                    Type::Index => value.to_string(),
                    Type::Colour | Type::Location(_) => MEMBERS[value as usize].to_owned(),
                };
                written.push((cell, value));
            }
        }
        written
    }

    /// A formula that holds in this state and no other.
    pub fn description(&self, program: &Program) -> String {
        let mut facts = self.written(program).iter().map(|(cell, value)| format!("{cell} = {value}")).collect_vec();
        if program.timed {
            facts.push(if self.time_has_passed { "t > 0" } else { "t = 0" }.to_owned());
        }
        facts.join(" and ")
    }
}
