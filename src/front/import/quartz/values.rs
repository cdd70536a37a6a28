//! The values that variables have in a macro step, in terms of the step before it and of the new inputs.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::machine::{Exit, Location, Machine, MacroStep};
use super::program::{Storage, Timing, Variable, cont};
use super::reaction::{Guarded, Reaction};
use crate::base::limits::MAX_NESTING;
use crate::base::source::InputError;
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

/// A variable whose place in the order has to wait, with the assignment of it whose inputs are being visited.
struct Waiting<'r> {
    variable: &'r str,
    write: &'r Guarded,
}

/// Adds `variable` to `order` after all that it needs, by depth-first search. Those in `waiting` need it in turn.
fn visit<'r>(
    reaction: &'r Reaction,
    variable: &'r str,
    waiting: &mut Vec<Waiting<'r>>,
    order: &mut IndexSet<&'r str>,
) -> Imported<()> {
    let writes = reaction.writes(Timing::Now, variable);
    if writes.is_empty() || order.contains(variable) {
        return Ok(());
    }
    if let Some(first) = waiting.iter().position(|other| other.variable == variable) {
        return Err(cyclic(&waiting[first..]));
    }
    if waiting.len() == MAX_NESTING {
        return Err(too_deep(&writes[0].action.span));
    }
    for write in writes {
        waiting.push(Waiting { variable, write });
        let read = [&write.guard, &write.action.value].into_iter().chain(write.action.subscript());
        for needed in read.flat_map(parts).filter_map(referent) {
            visit(reaction, needed, waiting, order)?;
        }
        waiting.pop();
    }
    order.insert(variable);
    Ok(())
}

/// The error for variables of which each needs the next, and the last the first.
fn cyclic(cycle: &[Waiting]) -> InputError {
    let link = |link: &Waiting| format!("`{}` (line {})", link.variable, link.write.action.span.line());
    let links = cycle.iter().map(link).join(" needs ");
    let message = format!("a cyclic dependency in one macro step: {links} needs `{}`", cycle[0].variable);
    cycle[0].write.action.span.error(message).with_help("delay one of the assignments with `next`")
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

impl Before<'_> {
    /// The incarnation of `variable` that was alive when the step before ended.
    fn last_incarnation<'s>(&'s self, variable: &'s str) -> &'s str {
        match self.exit.survivors.iter().find(|survivor| survivor.local == variable) {
            Some(survivor) => &survivor.copy,
            None => variable,
        }
    }
}

/// The value of each variable in one macro step that is entered in one way.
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
    /// Computes them all. `cell` is the name that stands for any subscript of an array.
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
        // The subscript is copied to each place where the value mentions it, so count the copies before making them.
        for _ in parts(value).filter(|part| referent(part) == Some(&self.cell.text)) {
            self.growth().count(subscript)?;
        }
        self.growth().admit(tree::substitute(value, std::slice::from_ref(self.cell), &operands))
    }

    /// Adds the value of `variable`, whose inputs must be known.
    ///
    /// A delayed assignment outranks an immediate one, so that the claim of the latter shows if the two differ.
    fn compute(&mut self, variable: &Variable) -> Imported<()> {
        let name = &variable.name.text;
        let cell = variable.is_array.then(|| named(self.cell));
        let read = |name: &Name| Expr::reference(name, cell.clone());
        // A local variable whose scope is entered has no past.
        let before = self.before.filter(|_| !self.step.reaction.entered.contains(name));
        let earlier = match &before {
            Some(before) => before.last_incarnation(name),
            None => name,
        };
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

    /// Adds the value from which a `cont` starts to move, if some flow sets it.
    fn compute_start_of(&mut self, moving: &str) -> Imported<()> {
        let writes = self.step.reaction.writes(Timing::Now, moving);
        let value = first_written(&writes, None, self.known[moving].clone(), &|expr| self.of(expr))?;
        self.known.insert(moving.to_owned(), value);
        Ok(())
    }
}
