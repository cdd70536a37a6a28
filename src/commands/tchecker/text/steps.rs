//! Who takes part in a step.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::File;
use crate::commands::tchecker::Refusal;
use crate::commands::tchecker::moves::{Draft, Move, Party};
use crate::kernel::zones::circuit::Node;
use crate::kernel::zones::{Place, Program, Step};

impl File<'_> {
    /// The parties are the automata whose edges the step takes. That matters for the priority of committed locations.
    pub(super) fn draft(&mut self, step: &Step, has_committed: bool) -> Result<Draft, Refusal> {
        let Program { layout, circuit, .. } = &mut self.program;
        let transition = &layout.model.transitions[step.transition];
        let is_receiver = |span| transition.receivers.iter().any(|receiver| receiver.span.range() == span);
        let edges = transition.edges.iter().filter(|edge| !is_receiver(edge.span.range())).collect_vec();
        let mut parties = BTreeMap::new();
        for edge in &edges {
            let automaton = &layout.model.automata[edge.automaton];
            let copies = edges.iter().filter(|other| other.automaton == edge.automaton).count();
            let sites = layout.sites.iter().filter(|site| site.variable == automaton.location);
            for site in sites {
                let takes_part = edge.taken.is_some() || site.subscripts.iter().all(|own| step.movers.contains(own));
                if takes_part && let Place::Cell(cell) = site.place {
                    parties.insert(cell, Party::default());
                }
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
}
