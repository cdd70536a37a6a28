//! The rules on names that make a program ill-formed. The generator keeps to the rules on types.

use itertools::Itertools;

use super::scope::{Meaning, Scope};
use super::tree::{Binders, Expr, Name, Program, Reference, Transition, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    HidesSize,
    ExcludesOnlyItself,
    NamedTwice,
    ForeignVariable,
    AmbiguousSubscript,
    OwnProcessHidden,
}

type Checked = Result<(), Breach>;

fn require(holds: bool, otherwise: Breach) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn check(program: &Program, queries: &[Expr]) -> Checked {
    let outside = Scope::new(program, None);
    for variable in &program.variables {
        declared(&[variable.name])?;
        declared(&variable.subscripts)?;
    }
    for (position, automaton) in program.automata.iter().enumerate() {
        declared(automaton.process.as_slice())?;
        if automaton.process.is_none() {
            only_an_automaton(&outside, automaton.name)?;
        }
        for invariant in automaton.locations.iter().flat_map(|location| &location.invariant) {
            expr(&Scope::new(program, Some(position)), invariant)?;
        }
    }
    for predicate in &program.predicates {
        declared(&predicate.parameters.iter().map(|(name, _)| *name).collect_vec())?;
    }
    for written in &program.transitions {
        transition(&Scope::of_transition(program, written), written)?;
    }
    queries.iter().try_for_each(|query| expr(&outside, query))
}

/// For names that are declared together.
fn declared(names: &[Name]) -> Checked {
    require(!names.contains(&"N"), Breach::HidesSize)?;
    require(names.iter().all_unique(), Breach::NamedTwice)
}

fn only_an_automaton(scope: &Scope, name: Name) -> Checked {
    let has_processes = scope.program.automata.iter().any(|automaton| automaton.process.is_some());
    require(!has_processes || scope.bare_type(name) != Some(Type::Index), Breach::AmbiguousSubscript)
}

fn transition(scope: &Scope, written: &Transition) -> Checked {
    declared(&scope.locals.iter().map(|local| local.name).collect_vec())?;
    let subscript = written.sync.iter().flat_map(|sync| &sync.subscript);
    for part in written.guard.iter().chain(subscript) {
        expr(scope, part)?;
    }
    for update in &written.updates {
        let inner = bound(scope, &update.binders)?;
        reference(&inner, &update.target)?;
        for part in update.condition.iter().chain(&update.value) {
            expr(&inner, part)?;
        }
    }
    Ok(())
}

fn bound<'p>(scope: &Scope<'p>, binders: &Binders) -> Result<Scope<'p>, Breach> {
    declared(&binders.names)?;
    let inner = scope.with_processes(&binders.names);
    for &excluded in &binders.excluded {
        require(binders.names != [excluded], Breach::ExcludesOnlyItself)?;
        reference(&inner, &Reference::bare(excluded))?;
    }
    Ok(inner)
}

fn reference(scope: &Scope, written: &Reference) -> Checked {
    if let Some(automaton) = scope.automaton_in_subscript(written) {
        return only_an_automaton(scope, scope.program.automata[automaton].name);
    }
    let meaning = scope.meaning(written).ok_or(Breach::ForeignVariable)?;
    if let Meaning::Variable(variable) = meaning {
        let leaves_out_its_process = scope.program.rank(&scope.program.variables[variable]) > written.subscripts.len();
        require(!leaves_out_its_process || scope.sees_own_process(), Breach::OwnProcessHidden)?;
    }
    written.subscripts.iter().try_for_each(|subscript| expr(scope, subscript))
}

fn expr(scope: &Scope, written: &Expr) -> Checked {
    match written {
        Expr::Truth(_) | Expr::Number(_) | Expr::None | Expr::Member(..) | Expr::TimeHasPassed => Ok(()),
        Expr::Read(read) => reference(scope, read),
        Expr::Call(_, arguments) => arguments.iter().try_for_each(|argument| expr(scope, argument)),
        Expr::Not(operand) => expr(scope, operand),
        Expr::Binary(left, _, right) => expr(scope, left).and(expr(scope, right)),
        Expr::If(parts) => parts.iter().try_for_each(|part| expr(scope, part)),
        Expr::Forall(binders, body) | Expr::Exists(binders, body) | Expr::Count(binders, body) => {
            expr(&bound(scope, binders)?, body)
        }
    }
}
