//! A move as edges that are taken together, one for each party.

use itertools::Itertools;

use super::{Edge, File, HOST, WIDEST};
use crate::commands::tchecker::Refusal;
use crate::commands::tchecker::moves::{Move, Party, choices};
use crate::kernel::zones::circuit::{Cell, Node, TRUE};
use crate::kernel::zones::dbm::{Clock, ORIGIN};
use crate::kernel::zones::{Program, Target, Unfit, Write};

/// The most combinations of values for the choices of one move.
const MAX_CHOSEN: usize = 4096;

impl File<'_> {
    /// Adds `each` once for all values of its choices. With a `label`, the host goes to a location that has it.
    pub(super) fn add(&mut self, each: &Move, label: Option<&str>) -> Result<(), Refusal> {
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

    /// The edges of `each`, for the values that the printer has for its choices.
    fn edges(&mut self, each: &Move, label: Option<&str>) -> Result<Vec<Edge>, Refusal> {
        let mut edges = each.parties.iter().map(|(&cell, party)| self.bare_edge(cell, party)).collect_vec();
        if edges.is_empty() || label.is_some() {
            let target = label.unwrap_or("idle").to_owned();
            edges.push(Edge { process: HOST.to_owned(), source: "idle".to_owned(), target, ..Edge::default() });
        }
        let circuit = &self.program.circuit;
        for &guard in &each.guards {
            let edge = match circuit[guard] {
                Node::Clocks { left, right, .. } => self.edge_for(each, left.max(right)),
                _ => 0,
            };
            edges[edge].guards.push(self.printer.condition(circuit, guard, true)?);
        }
        // The edges are run one after the other, so all that reads or writes a cell goes into the first.
        let mut clock_writes = each.writes.iter().filter(|write| matches!(write.target, Target::Clock { .. }));
        let are_plain = clock_writes.all(|write| self.sets_clock_to_number(write));
        let mut shared = Vec::new();
        for write in &each.writes {
            match write.target {
                Target::Clock { clock, .. } if are_plain => {
                    let statements = self.printer.statements(circuit, &[*write])?;
                    edges[self.edge_for(each, clock)].statements.extend(statements);
                }
                _ => shared.push(*write),
            }
        }
        let statements = self.printer.statements(circuit, &shared)?;
        edges[0].statements.extend(statements);
        Ok(edges)
    }

    /// The edge of the party whose location `cell` holds, with no guards or statements yet.
    fn bare_edge(&self, cell: Cell, party: &Party) -> Edge {
        let process = &self.processes[self.process(cell).expect("a party is a process")];
        let name = |at: i32| process.locations[at as usize].name.clone();
        let source = party.source.expect("a move has its sources");
        Edge {
            process: process.name.clone(),
            source: name(source),
            target: name(party.target.unwrap_or(source)),
            arrival: party.target.map(|target| (cell, target)),
            ..Edge::default()
        }
    }

    fn sets_clock_to_number(&self, write: &Write) -> bool {
        let sets_clock = matches!(write.target, Target::Clock { source: ORIGIN, .. });
        sets_clock && write.condition == TRUE && self.program.circuit.as_number(write.value).is_some()
    }

    /// The position of the edge that gets what `each` does with `clock`: that of its owner, or else the first.
    fn edge_for(&self, each: &Move, clock: Clock) -> usize {
        each.parties.keys().position(|&cell| self.owns(cell, clock)).unwrap_or(0)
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
}
