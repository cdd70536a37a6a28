//! Steps on labels, as the product of the parties' edges: "Labels" in docs/language.md.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::state::State;
use super::steps::{Party, Successor};
use super::tree::*;

/// For each cell, by its variable and its position, the value that a party gives it.
type Effect = BTreeMap<(usize, usize), Value>;

impl Program {
    /// What the steps on `label` can make of `old`. `parties` are the transitions whose guards hold.
    pub fn joint_steps(&self, label: Name, old: &State, parties: &[Party]) -> Vec<Successor> {
        let mut takers = Vec::new();
        for (position, automaton) in self.automata.iter().enumerate().filter(|(_, one)| one.labels.contains(&label)) {
            match automaton.process {
                Some(_) => takers.extend((1..=old.n).map(|process| (position, Some(process)))),
                None => takers.push((position, None)),
            }
        }
        let alternatives = |taker| {
            let own =
                parties.iter().filter(|party| party.taker == Some(taker) && party.transition.label == Some(label));
            own.flat_map(|party| self.effects(old, party).into_iter().map(move |effect| (party, effect))).collect_vec()
        };
        let product = takers.into_iter().map(alternatives).multi_cartesian_product();
        product.filter(|picked| !picked.is_empty()).filter_map(|picked| self.joined(label, old, &picked)).collect()
    }

    /// Each thing that a party may do by itself. An edge with no target gives its location no value.
    fn effects(&self, old: &State, party: &Party) -> Vec<Effect> {
        let writes = self.writes(old, party).into_iter().skip(usize::from(party.transition.target.is_none()));
        let last_writes: BTreeMap<_, _> = writes.collect();
        let ways = last_writes.into_iter().map(|(cell, values)| values.into_iter().map(move |value| (cell, value)));
        ways.multi_cartesian_product().map(Effect::from_iter).collect()
    }

    /// `None` if two of the parties disagree.
    fn joined(&self, label: Name, old: &State, picked: &[(&Party, Effect)]) -> Option<Successor> {
        let mut together = Effect::new();
        for (&cell, &value) in picked.iter().flat_map(|(_, effect)| effect) {
            if *together.entry(cell).or_insert(value) != value {
                return None;
            }
        }
        let mut state = old.clone();
        state.time_has_passed &= !picked.iter().any(|(party, _)| party.transition.resets_clock);
        for (&(variable, position), &value) in &together {
            state.cells[variable][position] = value;
        }
        let own_locations = picked.iter().filter_map(|(party, _)| party.taker).map(|taker| self.location_cell(taker));
        let edge = |party: &Party| match party.taker.expect("only automata have labels") {
            (_, Some(process)) => format!("process {process}: {}", party.transition.name),
            (automaton, None) => format!("{}: {}", self.automata[automaton].name, party.transition.name),
        };
        Some(Successor {
            name: label.to_owned(),
            edges: picked.iter().map(|(party, _)| edge(party)).collect(),
            left_committed: own_locations.chain(together.into_keys()).any(|cell| self.is_committed(old, cell)),
            state,
        })
    }
}
