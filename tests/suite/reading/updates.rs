//! Random updates: of one cell, of a cell behind a pointer, and of many cells.

use itertools::Itertools;

use super::expressions::Writer;
use super::scope::Scope;
use super::tree::*;

impl Writer {
    /// `None` if the variable that it picks cannot be named here.
    pub fn update(&mut self, outer: &Scope, transition: &Transition, may_choose: bool) -> Option<Update> {
        let program = outer.program;
        let variable = self.updated_variable(program, transition)?;
        let declared = &program.variables[variable];
        let rank = program.rank(declared);
        let mut binders = Binders::default();
        let is_location = declared.name == "q";
        if rank > 0 && self.chance(if is_location { 25 } else { 55 }) {
            let count = self.pick(&[1, rank, rank]);
            binders = self.binders(outer, count);
        }
        let scope = &outer.with_processes(&binders.names);
        let mut target = self.cell(scope, variable)?;
        let mut condition = None;
        if binders.names.is_empty() {
            if self.chance(if is_location { 80 } else { 40 }) {
                self.redirect(scope, &mut target);
            }
        } else {
            // Each binder must be one of the subscripts.
            let others = target.subscripts.drain(..).chain([Expr::Number(1)]);
            let subscripts = binders.names.iter().map(|name| Expr::named(name)).chain(others).take(rank).collect();
            target.subscripts = subscripts;
            self.random.shuffle(&mut target.subscripts);
            if binders.excluded.is_empty() && self.chance(60) {
                let depth = self.random.u32(..=1);
                condition = Some(self.formula(scope, depth));
            }
        }
        // An id past N blocks a step. On a channel, a receiver might read through it first.
        let may_overflow = declared.type_ == Type::Index && transition.sync.is_none();
        let value = if may_choose && binders.names.len() < 2 && self.chance(8) {
            None
        } else if may_overflow && self.chance(25) {
            Some(Expr::Read(self.reference(scope, Type::Index)?).binary(Operator::Plus, Expr::Number(1)))
        } else {
            Some(self.value(scope, declared.type_, 2))
        };
        Some(Update { binders, condition, target, value })
    }

    /// Senders favour the pointer `g` and receivers the locations, so that whether a step leaves a committed
    /// location often depends on both.
    fn updated_variable(&mut self, program: &Program, transition: &Transition) -> Option<usize> {
        let favourite = transition.sync.as_ref().map(|sync| if sync.sends { "g" } else { "q" });
        let favourite = favourite.filter(|_| self.chance(if has_committed_processes(program) { 70 } else { 25 }));
        let moves_itself = |variable: &Variable| {
            let is_its_location = variable.name == "q" && variable.automaton == transition.automaton;
            is_its_location && transition.target.is_some()
        };
        let may_repeat_the_move = program.is_replicated(transition.automaton) && self.chance(15);
        let candidates = program.variables.iter().positions(|variable| {
            let is_wanted = favourite.is_none_or(|name| variable.name == name);
            !variable.constant && is_wanted && (may_repeat_the_move || !moves_itself(variable))
        });
        self.random.choice(candidates.collect_vec())
    }

    /// An update that a process may make when it receives a broadcast.
    pub fn own_update(&mut self, scope: &Scope) -> Option<Update> {
        let variables = &scope.program.variables;
        let is_own =
            |variable: &Variable| variable.automaton == scope.automaton && !variable.constant && variable.name != "q";
        let variable = self.random.choice(variables.iter().positions(is_own).collect_vec())?;
        let mut target = self.cell(scope, variable)?;
        if let Some(first) = target.subscripts.first_mut() {
            *first = Expr::named(scope.locals[0].name);
        }
        let value = Some(self.value(scope, variables[variable].type_, 2));
        Some(Update { binders: Binders::default(), condition: None, target, value })
    }
}

fn has_committed_processes(program: &Program) -> bool {
    let replicated = program.automata.iter().filter(|automaton| automaton.process.is_some());
    replicated.flat_map(|automaton| &automaton.locations).any(|location| location.urgency == Urgency::Committed)
}
