//! Bad states, as labels that TChecker can search for.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::File;
use crate::commands::tchecker::Refusal;
use crate::commands::tchecker::moves::{Draft, Move, Party, moves};
use crate::kernel::zones::Program;
use crate::kernel::zones::circuit::{Cell, Node, NodeId};

impl File<'_> {
    /// Marks the states that meet the formula at `position`, and returns the labels to search for.
    ///
    /// `labels` gains those of the host.
    pub(super) fn add_property(
        &mut self,
        position: usize,
        label: &str,
        labels: &mut Vec<String>,
    ) -> Result<String, Refusal> {
        let Program { layout, circuit, formulas, .. } = &mut self.program;
        let formula = formulas[position].node;
        let conjuncts = circuit.conjuncts(formula);
        let place = |&node: &NodeId| match circuit[node] {
            Node::Is(cell, at) => layout.locations_in(cell).map(|_| (cell, at)),
            _ => None,
        };
        let places = conjuncts.iter().filter_map(place).collect_vec();
        if !places.is_empty() && places.len() == conjuncts.len() {
            return Ok(self.label_locations(&places, label));
        }
        labels.push(label.to_owned());
        self.add_moves_to_label(formula, &places, label)?;
        Ok(label.to_owned())
    }

    /// Gives a label of its own to each of `places`, which are cells with their locations, and lists those.
    fn label_locations(&mut self, places: &[(Cell, i32)], stem: &str) -> String {
        let labels = (1..=places.len()).map(|number| format!("{stem}.{number}")).collect_vec();
        for (&(cell, at), label) in places.iter().zip(&labels) {
            let process = self.process(cell).expect("it holds a location");
            self.processes[process].locations[at as usize].labels.push(label.clone());
        }
        labels.join(",")
    }

    /// Lets the host go to `label` wherever `formula` holds. `places` are the locations that it requires.
    fn add_moves_to_label(&mut self, formula: NodeId, places: &[(Cell, i32)], label: &str) -> Result<(), Refusal> {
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
        Ok(())
    }
}
