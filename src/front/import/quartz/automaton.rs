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

pub fn document(machine: &Machine, claims: &Claims) -> Imported<Document> {
    let program = &machine.program;
    let cell = tree::fresh(&Name::new("k", &program.name.span), |text| program.symbols.is_taken(text));
    let writer = Writer { machine, cell, variables: state_variables(machine) };
    let mut automaton = tree::automaton(program.name.clone(), None);
    automaton.locations = locations(machine, claims);
    for step in &machine.steps {
        for location in &step.locations {
            for exit in &location.exits {
                automaton.transitions.extend(writer.transitions(Before {
                    reaction: &step.reaction,
                    location,
                    exit,
                })?);
                if automaton.transitions.len() > MAX_CONTROL_EDGES {
                    return Err(too_large(program));
                }
            }
        }
    }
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
            variables
                .push(Variable { name: Name::new(cont(&variable.name.text), &variable.name.span), ..variable.clone() });
        }
    }
    variables
}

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
        locations.extend(step.locations.iter().map(|location| ast::Location {
            initial: position == 0,
            urgency: if is_timed && location.stops.is_empty() { Urgency::Urgent } else { Urgency::Ordinary },
            invariants: claims.assumed[position].clone(),
            stops: location.stops.clone(),
            flows: location.rates.formulas().map(|formula| Flow::of(formula.clone(), &formula.span)).collect(),
            ..bare(&location.name)
        }));
    }
    locations.extend(machine.end.iter().map(bare));
    locations
}

struct Writer<'m> {
    machine: &'m Machine,
    /// The subscript of every array.
    cell: Name,
    variables: Vec<Variable>,
}

impl Writer<'_> {
    fn subscripts(&self, variable: &Variable) -> Vec<Name> {
        variable.is_array.then(|| self.cell.clone()).into_iter().collect()
    }

    /// A type in `.rha` blocks a step that would leave it. That suits an input, but would hide the error of a `nat`.
    fn declaration(&self, name: Name, variable: &Variable) -> ast::Variable {
        let is_checked = variable.values == Type::Nat && variable.storage != Storage::Input;
        tree::variable(name, self.subscripts(variable), if is_checked { Type::Int } else { variable.values }.name())
    }

    /// Each starts with its value in the first macro step.
    fn globals(&self) -> Imported<Vec<ast::Variable>> {
        let values = Values::new(self.machine, &self.machine.steps[0], None, &self.cell)?;
        let global = |variable: &Variable| ast::Variable {
            value: (variable.storage != Storage::Input).then(|| values.known[&variable.name.text].clone()),
            ..self.declaration(variable.name.clone(), variable)
        };
        Ok(self.variables.iter().map(global).collect())
    }

    /// One into each location of the step that follows.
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
            let mut copied = updates.iter().filter_map(|update| update.value.as_ref()).chain([&guard]);
            copied.try_for_each(|expr| machine.program.growth.count(expr))?;
            transitions.push(Transition {
                name: Some(Name::new(self.title(source, location), &location.name.span)),
                choices: choices.clone(),
                updates: updates.clone(),
                ..edge(&location.name, &[guard.clone(), values.of(&location.condition)?])
            });
        }
        Ok(transitions)
    }

    /// As in `p1_q1 -> p2_q2 (lines 3, 7)`, with the lines of the labels of the step that is entered.
    fn title(&self, source: &Name, target: &Location) -> String {
        let labels = &self.machine.program.symbols.labels;
        let lines = target.labels.iter().map(|&label| labels[label].span.line()).unique().collect_vec();
        let word = if lines.len() == 1 { "line" } else { "lines" };
        format!("{} -> {} ({word} {})", source.text, target.name.text, lines.iter().format(", "))
    }

    /// `None` if it keeps its value.
    fn update(&self, variable: &Variable, values: &Values) -> Option<Update> {
        let binders = self.subscripts(variable);
        let target = Expr::reference(&variable.name, binders.iter().map(named));
        let value = &values.known[&variable.name.text];
        let changes = tree::referent(value).is_none() || !tree::same(&target, value);
        changes.then(|| Update { binders, ..tree::assignment(target, value.clone(), &variable.name.span) })
    }
}
