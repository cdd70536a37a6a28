//! The state machine of a program, written as one automaton over global variables.

use itertools::Itertools;

use super::claims::Claims;
use super::machine::{Location, Machine, too_large};
use super::program::{Storage, Type, Variable, cont};
use super::queries::label_predicates;
use super::values::{Before, Values, choice_for};
use crate::base::limits::MAX_CONTROL_EDGES;
use crate::front::import::Imported;
use crate::front::import::tree::{self, implies, is_true, named, note};
use crate::front::syntax::ast::{self, Document, Flow, Transition, Update, Urgency};
use crate::front::syntax::expr::{Expr, Name};

/// The model in `.rha` that `machine` stands for, with `claims` as its properties.
pub fn document(machine: &Machine, claims: &Claims) -> Imported<Document> {
    let program = &machine.program;
    let cell = tree::fresh(&Name::new("k", &program.name.span), |text| program.symbols.is_taken(text));
    let writer = Writer { machine, cell, variables: state_variables(machine) };
    let mut automaton = tree::automaton(program.name.clone(), None);
    automaton.locations = locations(machine, claims);
    automaton.transitions = writer.all_transitions()?;
    // Which flows run in the first step may depend on its inputs.
    let starts = machine.steps[0].locations.iter().filter(|start| !is_true(&start.condition));
    let initially = starts.map(|start| implies(machine.is_in([start], &start.name.span), start.condition.clone()));
    let mut notes = program.symbols.notes.clone();
    if let Some(array) = writer.variables.iter().find(|variable| variable.is_array) {
        notes.push(note("runs and queries number the cells of an array of length N from 1", &array.name.span));
    }
    Ok(Document {
        parameters: program.symbols.parameters.clone(),
        globals: writer.globals()?,
        predicates: label_predicates(machine)?,
        initially: initially.collect(),
        automata: vec![automaton],
        properties: [claims.assertions(machine)?, claims.absence_of_errors()].concat(),
        notes,
        ..Document::default()
    })
}

/// The program's variables, with the `cont` of each hybrid one.
fn state_variables(machine: &Machine) -> Vec<Variable> {
    let mut variables = Vec::new();
    for variable in machine.program.symbols.variables.values() {
        variables.push(variable.clone());
        if variable.storage == Storage::Hybrid {
            let name = Name::new(cont(&variable.name.text), &variable.name.span);
            variables.push(Variable { name, ..variable.clone() });
        }
    }
    variables
}

/// A location for each set of flows of each macro step, and one for the end.
fn locations(machine: &Machine, claims: &Claims) -> Vec<ast::Location> {
    let is_timed = machine.locations().any(|location| !location.stops.is_empty());
    let bare = |name: &Name| ast::Location {
        name: name.clone(),
        initial: false,
        urgency: Urgency::Ordinary,
        invariants: Vec::new(),
        stops: Vec::new(),
        flows: Vec::new(),
    };
    let mut locations = Vec::new();
    for (position, step) in machine.steps.iter().enumerate() {
        for location in &step.locations {
            // A step with no flow takes no time. In a program with no flow at all, that need not be said.
            let is_urgent = is_timed && location.stops.is_empty();
            locations.push(ast::Location {
                initial: position == 0,
                urgency: if is_urgent { Urgency::Urgent } else { Urgency::Ordinary },
                invariants: claims.assumed[position].clone(),
                stops: location.stops.clone(),
                flows: location.rates.formulas().map(|formula| Flow::of(formula.clone(), &formula.span)).collect(),
                ..bare(&location.name)
            });
        }
    }
    locations.extend(machine.end.iter().map(bare));
    locations
}

/// Writes the variables and the transitions.
struct Writer<'m> {
    machine: &'m Machine,
    /// The subscript of every array.
    cell: Name,
    variables: Vec<Variable>,
}

impl Writer<'_> {
    fn subscripts(&self, variable: &Variable) -> Vec<Name> {
        if variable.is_array { vec![self.cell.clone()] } else { Vec::new() }
    }

    /// Declares `name` with the shape and the type of `variable`.
    ///
    /// A type in `.rha` blocks a step that would leave it. That suits an input, but would hide the error of a `nat`.
    fn declaration(&self, name: Name, variable: &Variable) -> ast::Variable {
        let is_checked = variable.values == Type::Nat && variable.storage != Storage::Input;
        let values = if is_checked { Type::Int } else { variable.values };
        tree::variable(name, self.subscripts(variable), values.name())
    }

    /// The variables, each of which starts with its value in the first macro step.
    fn globals(&self) -> Imported<Vec<ast::Variable>> {
        let values = Values::new(self.machine, &self.machine.steps[0], None, &self.cell)?;
        let global = |variable: &Variable| ast::Variable {
            value: (variable.storage != Storage::Input).then(|| values.known[&variable.name.text].clone()),
            ..self.declaration(variable.name.clone(), variable)
        };
        Ok(self.variables.iter().map(global).collect())
    }

    /// The transitions of every exit of every location.
    fn all_transitions(&self) -> Imported<Vec<Transition>> {
        let mut transitions = Vec::new();
        for step in &self.machine.steps {
            for location in &step.locations {
                for exit in &location.exits {
                    transitions.extend(self.transitions(Before { reaction: &step.reaction, location, exit })?);
                    if transitions.len() > MAX_CONTROL_EDGES {
                        return Err(too_large(&self.machine.program));
                    }
                }
            }
        }
        Ok(transitions)
    }

    /// The transitions of one exit: one into each location of the step that follows.
    fn transitions(&self, before: Before) -> Imported<Vec<Transition>> {
        let machine = self.machine;
        let source = &before.location.name;
        let guard = machine.in_moving_terms(&before.exit.guard, before.location);
        let edge = |target: &Name, guards: &[Expr]| Transition {
            sources: vec![source.clone()],
            target: Some(target.clone()),
            guards: guards.iter().filter(|guard| !is_true(guard)).map(|guard| guard.clone().into()).collect(),
            ..Transition::empty(&target.span)
        };
        let Some(target) = before.exit.target else {
            return Ok(machine.end.iter().map(|end| edge(end, std::slice::from_ref(&guard))).collect());
        };
        let step = &machine.steps[target];
        let values = Values::new(machine, step, Some(before), &self.cell)?;
        let inputs = self.variables.iter().filter(|variable| variable.storage == Storage::Input);
        let choices = inputs.map(|input| self.declaration(choice_for(&input.name), input)).collect_vec();
        let updates = self.variables.iter().filter_map(|variable| self.update(variable, &values)).collect_vec();
        let mut transitions = Vec::new();
        for location in &step.locations {
            for copied in updates.iter().filter_map(|update| update.value.as_ref()).chain([&guard]) {
                machine.program.growth.count(copied)?;
            }
            transitions.push(Transition {
                name: Some(Name::new(self.title(source, location), &location.name.span)),
                choices: choices.clone(),
                updates: updates.clone(),
                ..edge(&location.name, &[guard.clone(), values.of(&location.condition)?])
            });
        }
        Ok(transitions)
    }

    /// The name of a transition, as in `p1_q1 -> p2_q2 (lines 3, 7)`, with the lines of the labels that it enters.
    fn title(&self, source: &Name, target: &Location) -> String {
        let labels = &self.machine.program.symbols.labels;
        let lines = target.labels.iter().map(|&label| labels[label].span.line()).unique().collect_vec();
        let word = if lines.len() == 1 { "line" } else { "lines" };
        format!("{} -> {} ({word} {})", source.text, target.name.text, lines.iter().format(", "))
    }

    /// The update that gives `variable` its value among `values`, unless it keeps the one it has.
    fn update(&self, variable: &Variable, values: &Values) -> Option<Update> {
        let binders = self.subscripts(variable);
        let target = Expr::reference(&variable.name, binders.iter().map(named));
        let value = &values.known[&variable.name.text];
        let is_kept =
            tree::referent(value) == Some(&variable.name.text) && (!variable.is_array || tree::same(&target, value));
        if is_kept {
            return None;
        }
        Some(Update { binders, ..tree::assignment(target, value.clone(), &variable.name.span) })
    }
}
