//! The values that variables have in a macro step, in terms of the step before it and of the new inputs.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::machine::{Exit, Location, Machine, MacroStep};
use super::program::{Storage, Timing, Variable, cont};
use super::reaction::{Guarded, Reaction};
use crate::base::limits::MAX_NESTING;
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth, conditional, named, parts, referent};
use crate::front::syntax::expr::{Expr, Name, Operator, too_deep};

/// The variables that `reaction` assigns at once, each after those that its assignments read. Fails on a cycle.
pub fn dependency_order(reaction: &Reaction) -> Imported<Vec<String>> {
    let mut order = IndexSet::new();
    for variable in reaction.actions.iter().filter_map(|guarded| guarded.action.writes(Timing::Now)) {
        visit(reaction, variable, &mut Vec::new(), &mut order)?;
    }
    Ok(order.into_iter().map(str::to_owned).collect())
}

/// Depth-first search. `waiting` has the variables that need this one, each with the assignment that does.
fn visit<'r>(
    reaction: &'r Reaction,
    variable: &'r str,
    waiting: &mut Vec<(&'r str, &'r Guarded)>,
    order: &mut IndexSet<&'r str>,
) -> Imported<()> {
    let writes = reaction.writes(Timing::Now, variable);
    if writes.is_empty() || order.contains(variable) {
        return Ok(());
    }
    if let Some(first) = waiting.iter().position(|(other, _)| *other == variable) {
        let mut links =
            waiting[first..].iter().map(|(name, write)| format!("`{name}` (line {})", write.action.span.line()));
        let message = format!("a cyclic dependency in one macro step: {} needs `{variable}`", links.join(" needs "));
        return Err(waiting[first].1.action.span.error(message).with_help("delay one of the assignments with `next`"));
    }
    if waiting.len() == MAX_NESTING {
        return Err(too_deep(&writes[0].action.span));
    }
    for write in writes {
        waiting.push((variable, write));
        let read = [&write.guard, &write.action.value].into_iter().chain(write.action.subscript());
        for needed in read.flat_map(parts).filter_map(referent) {
            visit(reaction, needed, waiting, order)?;
        }
        waiting.pop();
    }
    order.insert(variable);
    Ok(())
}

/// The value that the first of `writes` to take place gives, at `cell` if they are to an array, or else `otherwise`.
/// `read` is applied to all that they read.
pub fn first_written(
    writes: &[&Guarded],
    cell: Option<&Expr>,
    otherwise: Expr,
    read: &impl Fn(&Expr) -> Imported<Expr>,
) -> Imported<Expr> {
    let mut value = otherwise;
    for Guarded { guard, action, .. } in writes.iter().rev() {
        let mut conditions = vec![read(guard)?];
        if let Some((cell, subscript)) = cell.zip(action.subscript()) {
            conditions.push(cell.clone().infix(Operator::Eq, read(subscript)?));
        }
        value = conditional(tree::all(conditions, &action.span), read(&action.value)?, value).within_limit()?;
    }
    Ok(value)
}

/// The way by which a macro step is entered.
#[derive(Clone, Copy)]
pub struct Before<'m> {
    pub reaction: &'m Reaction,
    pub location: &'m Location,
    pub exit: &'m Exit,
}

pub struct Values<'m> {
    machine: &'m Machine,
    step: &'m MacroStep,
    /// `None` for the first step.
    before: Option<Before<'m>>,
    /// The subscript in the value of an array.
    cell: &'m Name,
    /// By variable. Each `cont` has the value from which it starts to move.
    pub known: IndexMap<String, Expr>,
}

/// The name of the value that a transition chooses for an input.
pub fn choice_for(input: &Name) -> Name {
    Name::new(format!("new {}", input.text), &input.span)
}

impl<'m> Values<'m> {
    pub fn new(
        machine: &'m Machine,
        step: &'m MacroStep,
        before: Option<Before<'m>>,
        cell: &'m Name,
    ) -> Imported<Self> {
        let mut values = Self { machine, step, before, cell, known: IndexMap::new() };
        let variables = &machine.program.symbols.variables;
        let unassigned = variables.keys().filter(|name| step.reaction.writes(Timing::Now, name).is_empty());
        // Only flows read a `cont`, so those can wait until all else is known.
        let (assigned, moving): (Vec<_>, Vec<_>) = step.order.iter().partition(|name| variables.contains_key(*name));
        for name in unassigned.chain(assigned) {
            values.compute(&variables[name])?;
        }
        for name in moving {
            values.compute_start_of(name)?;
        }
        Ok(values)
    }

    fn growth(&self) -> &Growth {
        &self.machine.program.growth
    }

    /// `expr`, which is about the step, in terms of the step before.
    pub fn of(&self, expr: &Expr) -> Imported<Expr> {
        let operands: Vec<Expr> = expr.operands.iter().map(|operand| self.of(operand)).try_collect()?;
        let Some(value) = referent(expr).and_then(|name| self.known.get(name)) else {
            return Expr::new(expr.kind.clone(), operands, &expr.span).within_limit();
        };
        let Some(subscript) = operands.first() else { return self.growth().admit(value.clone()) };
        for _ in parts(value).filter(|part| referent(part) == Some(&self.cell.text)) {
            self.growth().count(subscript)?;
        }
        self.growth().admit(tree::substitute(value, std::slice::from_ref(self.cell), &operands))
    }

    /// A delayed assignment outranks an immediate one, so that the claim of the latter shows if the two differ.
    fn compute(&mut self, variable: &Variable) -> Imported<()> {
        let name = &variable.name.text;
        let cell = variable.is_array.then(|| named(self.cell));
        let read = |name: &Name| Expr::reference(name, cell.clone());
        let before = self.before.filter(|_| !self.step.reaction.entered.contains(name));
        let survivor = before.and_then(|before| before.exit.survivors.iter().find(|(local, _)| local == name));
        let earlier = survivor.map_or(name, |(_, copy)| copy);
        let unassigned = match (variable.storage, before) {
            (Storage::Input, None) => read(&variable.name),
            (Storage::Input, Some(_)) => read(&choice_for(&variable.name)),
            (Storage::Event, _) | (_, None) => variable.zero(),
            (Storage::Memory, Some(_)) => read(&Name::new(earlier, &variable.name.span)),
            (Storage::Hybrid, Some(_)) => read(&Name::new(cont(earlier), &variable.name.span)),
        };
        let immediate = self.step.reaction.writes(Timing::Now, name);
        let mut value = first_written(&immediate, cell.as_ref(), unassigned, &|expr| self.of(expr))?;
        if let Some(Before { reaction, location, .. }) = before {
            let as_before = |expr: &Expr| self.growth().admit(self.machine.in_moving_terms(expr, location));
            value = first_written(&reaction.writes(Timing::Next, earlier), cell.as_ref(), value, &as_before)?;
        }
        if variable.storage == Storage::Hybrid {
            self.known.insert(cont(name), self.growth().admit(value.clone())?);
        }
        self.known.insert(name.clone(), self.growth().admit(value)?);
        Ok(())
    }

    /// For a `cont` that some flow sets.
    fn compute_start_of(&mut self, moving: &str) -> Imported<()> {
        let writes = self.step.reaction.writes(Timing::Now, moving);
        let value = first_written(&writes, None, self.known[moving].clone(), &|expr| self.of(expr))?;
        self.known.insert(moving.to_owned(), value);
        Ok(())
    }
}
