//! The processes of the file, and their edges.
//!
//! A location that some expression reads is kept in an integer too. A stop that is not of one location is kept by a
//! process `_stops`, which takes part in every move and is urgent just while a stop holds.

mod declarations;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Refusal;
use super::expressions::{Names, Printer};
use super::moves::{Draft, Move, Party, choices, moves};
use crate::base::budget::Budget;
use crate::kernel::zones::circuit::{Cell, FALSE, Node, NodeId, TRUE};
use crate::kernel::zones::dbm::{Clock, ORIGIN};
use crate::kernel::zones::{Place, Program, Step, Target, Unfit, Write};
use crate::model::{Property, PropertyKind};

/// TChecker's integers have 32 bits, and it does not look out for overflow.
const WIDEST: i64 = 1 << 30;
const MAX_CHOSEN: usize = 4096;
/// Takes the moves that belong to no automaton, and those that find a bad state.
const HOST: &str = "_host";

struct Process {
    name: String,
    cell: Cell,
    locations: Vec<Location>,
}

#[derive(Default)]
struct Location {
    name: String,
    is_urgent: bool,
    is_committed: bool,
    invariant: Vec<String>,
    labels: Vec<String>,
}

/// One process's share of a move.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Edge {
    process: String,
    source: String,
    target: String,
    guards: Vec<String>,
    statements: Vec<String>,
    /// The cell that holds its location, and the number of the target.
    arrival: Option<(Cell, i32)>,
}

struct File<'m> {
    program: Program<'m>,
    printer: Printer,
    processes: Vec<Process>,
    moves: Vec<Vec<Edge>>,
    /// What holds in every state, and what lets time pass.
    constraints: Vec<String>,
    running: Vec<NodeId>,
}

pub fn write(
    program: Program,
    start: &[i32],
    committed: &[(usize, usize)],
    properties: &[&Property],
    budget: &Budget,
) -> Result<String, Refusal> {
    if !program.rates.is_empty() {
        return Err(Refusal::Lacks("that a clock stands still"));
    }
    let mut names = Names::default();
    let printer = Printer::new(&program.layout, &mut names);
    let processes = processes(&program, committed, &mut names);
    let mut file =
        File { program, printer, processes, moves: Vec::new(), constraints: Vec::new(), running: Vec::new() };
    file.add_demands()?;
    let mut all = Vec::new();
    for step in std::mem::take(&mut file.program.steps) {
        budget.check()?;
        let draft = file.draft(&step, !committed.is_empty())?;
        all.extend(moves(&mut file.program.circuit, &file.program.layout, draft)?);
    }
    all.iter().try_for_each(|each| file.add(each, None))?;

    let mut text = String::new();
    let scale = file.program.layout.scale;
    text.extend((scale != 1).then(|| format!("# Times and reals are multiplied by {scale}.\n")));
    let mut labels = Vec::new();
    for (position, property) in properties.iter().enumerate() {
        let label = names.claim(&format!("bad {}", property.name));
        let searched = file.add_property(position, &label, &mut labels)?;
        text += &format!(
            "# {:?} is {} just if this is reachable: -l {searched}\n",
            property.name,
            match property.kind {
                PropertyKind::Reachable => "reached",
                _ => "violated",
            }
        );
    }
    Ok(text + &file.declarations(start, &labels)?)
}

/// One for each automaton, and each copy of one, that can move.
fn processes(program: &Program, committed: &[(usize, usize)], names: &mut Names) -> Vec<Process> {
    let layout = &program.layout;
    let mut processes = Vec::new();
    for (position, automaton) in layout.model.automata.iter().enumerate() {
        for site in layout.sites.iter().filter(|site| site.variable == automaton.location) {
            let Place::Cell(cell) = site.place else { continue };
            let mut own = Names::default();
            let count = layout.locations_in(cell).unwrap_or(0);
            let locations = (0..count).map(|location| Location {
                name: own.claim(automaton.locations.get(location).map_or("absent", |it| &it.name)),
                is_committed: committed.contains(&(position, location)),
                ..Location::default()
            });
            let name = names.claim(&format!("{} {}", automaton.name, site.subscripts.iter().format(" ")));
            processes.push(Process { name, cell, locations: locations.collect() });
        }
    }
    processes
}

impl File<'_> {
    fn process(&self, cell: Cell) -> Option<usize> {
        self.processes.iter().position(|process| process.cell == cell)
    }

    fn add_demands(&mut self) -> Result<(), Refusal> {
        for demand in self.program.demands.clone() {
            let place =
                demand.tests.iter().exactly_one().ok().and_then(|&(cell, at)| Some((self.process(cell)?, at as usize)));
            let circuit = &mut self.program.circuit;
            let elsewhere = demand.tests.iter().map(|&(cell, value)| {
                let is_there = circuit.add(Node::Is(cell, value));
                circuit.not(is_there)
            });
            let escapes = elsewhere.chain([demand.formula]).collect_vec();
            let anywhere = circuit.any(escapes);
            match (place, demand.is_for_delay) {
                (Some((process, at)), true) if demand.formula == FALSE => {
                    self.processes[process].locations[at].is_urgent = true
                }
                (_, true) if circuit.reads(anywhere).clocks => return Err(Refusal::Lacks("a stop that reads a clock")),
                (_, true) => self.running.push(anywhere),
                (Some((process, at)), false) => {
                    self.processes[process].locations[at].invariant.push(self.printer.condition(
                        circuit,
                        demand.formula,
                        true,
                    )?);
                }
                (None, false) => self.constraints.push(self.printer.condition(circuit, anywhere, true)?),
            }
        }
        Ok(())
    }

    /// The parties are the automata whose edges the step takes. That matters for the priority of committed locations.
    fn draft(&mut self, step: &Step, has_committed: bool) -> Result<Draft, Refusal> {
        let Program { layout, circuit, .. } = &mut self.program;
        let transition = &layout.model.transitions[step.transition];
        let is_receiver = |span| transition.receivers.iter().any(|receiver| receiver.span.range() == span);
        let edges = transition.edges.iter().filter(|edge| !is_receiver(edge.span.range())).collect_vec();
        let mut parties = BTreeMap::new();
        for edge in &edges {
            let automaton = &layout.model.automata[edge.automaton];
            let copies = edges.iter().filter(|other| other.automaton == edge.automaton).count();
            let sites = layout.sites.iter().filter(|site| site.variable == automaton.location);
            let taking =
                sites.filter(|it| edge.taken.is_some() || it.subscripts.iter().all(|own| step.movers.contains(own)));
            for site in taking {
                let Place::Cell(cell) = site.place else { continue };
                parties.insert(cell, Party::default());
            }
            if has_committed && automaton.replicated && edge.taken.is_none() && copies != step.movers.len() {
                return Err(Refusal::Lacks("`with` beside committed locations"));
            }
        }
        let mut receivers = transition.edges.iter().filter(|edge| is_receiver(edge.span.range()));
        if has_committed && receivers.any(|edge| edge.target.is_none()) {
            return Err(Refusal::Lacks("a receiver of a broadcast with no target, beside committed locations"));
        }
        let tests = step.tests.iter().map(|&(cell, value)| circuit.add(Node::Is(cell, value)));
        let mut formulas = tests.chain(step.guard.conjuncts.iter().chain(&step.guard.clocks).copied()).collect_vec();
        formulas.reverse();
        Ok(Draft {
            so_far: Move { parties, ..Move::default() },
            formulas,
            writes: step.writes.iter().rev().copied().collect(),
        })
    }

    /// Whether `clock` is declared in the automaton, or in the copy of one, whose location `cell` holds.
    fn owns(&self, cell: Cell, clock: Clock) -> bool {
        let layout = &self.program.layout;
        let location = layout.site_of_cell(cell);
        let clock = layout.site_of_clock(clock);
        let mut automata = layout.model.automata.iter().filter(|automaton| automaton.location == location.variable);
        let name = &layout.variable_of(clock).name;
        location.subscripts.first() == clock.subscripts.first()
            && automata.any(|automaton| automaton.replicated || name.starts_with(&format!("{}.", automaton.name)))
    }

    /// Returns the labels to search for. `labels` gains those of the host.
    fn add_property(&mut self, position: usize, label: &str, labels: &mut Vec<String>) -> Result<String, Refusal> {
        let Program { layout, circuit, formulas, .. } = &mut self.program;
        let formula = formulas[position].node;
        let conjuncts = circuit.conjuncts(formula);
        let place = |&node: &NodeId| match circuit[node] {
            Node::Is(cell, at) => layout.locations_in(cell).map(|_| (cell, at)),
            _ => None,
        };
        let places = conjuncts.iter().filter_map(place).collect_vec();
        if !places.is_empty() && places.len() == conjuncts.len() {
            let own = (1..=places.len()).map(|number| format!("{label}.{number}")).collect_vec();
            for (&(cell, at), label) in places.iter().zip(&own) {
                let process = self.process(cell).expect("it holds a location");
                self.processes[process].locations[at as usize].labels.push(label.clone());
            }
            return Ok(own.join(","));
        }
        labels.push(label.to_owned());
        let parties: BTreeMap<Cell, Party> = places.iter().map(|&(cell, _)| (cell, Party::default())).collect();
        let plain = Draft { so_far: Move { parties, ..Move::default() }, formulas: vec![formula], writes: Vec::new() };
        let mut drafts = vec![plain.clone()];
        // While a location is committed, only a move that it takes part in is allowed.
        for process in self.processes.iter().filter(|process| !plain.so_far.parties.contains_key(&process.cell)) {
            for (at, _) in (0..).zip(&process.locations).filter(|(_, location)| location.is_committed) {
                let mut draft = plain.clone();
                draft.so_far.parties.insert(process.cell, Party { source: Some(at), target: None });
                drafts.push(draft);
            }
        }
        for draft in drafts {
            for each in moves(&mut self.program.circuit, &self.program.layout, draft)? {
                self.add(&each, Some(label))?;
            }
        }
        Ok(label.to_owned())
    }

    /// Adds `each` once for all values of its choices. With a `label`, the host goes to a location that has it.
    fn add(&mut self, each: &Move, label: Option<&str>) -> Result<(), Refusal> {
        let Program { layout, circuit, .. } = &self.program;
        let written = each.writes.iter().flat_map(|write| [write.condition, write.value]);
        let choices = choices(circuit, layout, each.guards.iter().copied().chain(written));
        let mut ranges = Vec::new();
        for &choice in &choices {
            let Node::Choice { variable, subscripts } = &circuit[choice] else { continue };
            let variable = &layout.model.variables[*variable];
            let is_named = subscripts.iter().all(|&subscript| circuit.as_number(subscript).is_some());
            let range = Some(layout.range(variable)).filter(|range| is_named && *range.end() < WIDEST);
            ranges.push(range.ok_or_else(|| Unfit::OpenValue(variable.name.clone()))?);
        }
        for (count, values) in ranges.into_iter().multi_cartesian_product().enumerate() {
            if count > MAX_CHOSEN {
                return Err(Unfit::LargeInstance.into());
            }
            self.printer.chosen = choices.iter().copied().zip(values).collect();
            let edges = self.edges(each, label)?;
            self.moves.push(edges);
        }
        Ok(())
    }

    fn edges(&mut self, each: &Move, label: Option<&str>) -> Result<Vec<Edge>, Refusal> {
        let mut edges = Vec::new();
        for (&cell, party) in &each.parties {
            let process = &self.processes[self.process(cell).expect("a party is a process")];
            let source = party.source.expect("a move has its sources");
            let [source, target] =
                [source, party.target.unwrap_or(source)].map(|at| process.locations[at as usize].name.clone());
            let arrival = party.target.map(|target| (cell, target));
            edges.push(Edge { process: process.name.clone(), source, target, arrival, ..Edge::default() });
        }
        if edges.is_empty() || label.is_some() {
            let target = label.unwrap_or("idle").to_owned();
            edges.push(Edge { process: HOST.to_owned(), source: "idle".to_owned(), target, ..Edge::default() });
        }
        let circuit = &self.program.circuit;
        let clocks = 1..=self.program.layout.clocks.len() as Clock;
        let owners = clocks.map(|clock| each.parties.keys().position(|&cell| self.owns(cell, clock))).collect_vec();
        let owner = |clock: Clock| owners[clock as usize - 1];
        for &guard in &each.guards {
            let edge =
                if let Node::Clocks { left, right, .. } = circuit[guard] { owner(left.max(right)) } else { None };
            edges[edge.unwrap_or(0)].guards.push(self.printer.condition(circuit, guard, true)?);
        }
        // The edges are run one after the other, so all that reads or writes a cell goes into the first.
        let is_plain = |write: &Write| {
            let sets_clock = matches!(write.target, Target::Clock { source: ORIGIN, .. });
            sets_clock && write.condition == TRUE && circuit.as_number(write.value).is_some()
        };
        let mut clock_writes = each.writes.iter().filter(|write| matches!(write.target, Target::Clock { .. }));
        let are_plain = clock_writes.all(is_plain);
        let mut shared = Vec::new();
        for write in &each.writes {
            match write.target {
                Target::Clock { clock, .. } if are_plain => {
                    let statements = self.printer.statements(circuit, &[*write])?;
                    edges[owner(clock).unwrap_or(0)].statements.extend(statements);
                }
                _ => shared.push(*write),
            }
        }
        let statements = self.printer.statements(circuit, &shared)?;
        edges[0].statements.extend(statements);
        Ok(edges)
    }
}
