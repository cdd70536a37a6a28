//! The text of the file.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Edge, File, HOST, Location, Process, WIDEST};
use crate::commands::tchecker::Refusal;
use crate::commands::tchecker::expressions::{FAULT, Printer};
use crate::kernel::zones::circuit::TRUE;

impl File<'_> {
    /// `start` are the cells of the initial state, and `labels` those that the host has a location for.
    pub(super) fn declarations(mut self, start: &[i32], labels: &[String]) -> Result<String, Refusal> {
        let circuit = &mut self.program.circuit;
        let running = circuit.all(self.running.iter().copied());
        let [runs, stands] = [true, false].map(|truth| self.printer.condition(circuit, running, truth));
        let mut text = format!("system:throng\nint:1:1:1:1:{FAULT}\n");
        for (cell, (name, range)) in (0..).zip(self.printer.cells.iter().zip(&self.program.ranges)) {
            if self.process(cell).is_none() || self.printer.read.contains(&cell) {
                let [least, greatest] = [range.start(), range.end()].map(|&end| end.clamp(-WIDEST, WIDEST));
                writeln!(text, "int:1:{least}:{greatest}:{}:{name}", start[cell as usize]).ok();
            }
        }
        text.extend(self.printer.clocks.iter().map(|name| format!("clock:1:{name}\n")));
        for Process { name, cell, locations } in &self.processes {
            writeln!(text, "\nprocess:{name}").ok();
            text.extend(
                (0..).zip(locations).map(|(at, location)| location.declaration(name, at == start[*cell as usize])),
            );
        }
        let mut add_process = |name: &str, locations: Vec<Location>, initial: usize| {
            writeln!(text, "\nprocess:{name}").ok();
            text.extend(locations.iter().enumerate().map(|(at, location)| location.declaration(name, at < initial)));
        };
        let idle = Location { name: "idle".to_owned(), invariant: self.constraints.clone(), ..Location::default() };
        let bad =
            labels.iter().map(|it| Location { name: it.clone(), labels: vec![it.clone()], ..Location::default() });
        add_process(HOST, [idle].into_iter().chain(bad).collect(), 1);
        if running != TRUE {
            let runs = Location { name: "runs".to_owned(), invariant: vec![runs?], ..Location::default() };
            let stands = Location {
                name: "stands".to_owned(),
                invariant: vec![stands?],
                is_urgent: true,
                ..Location::default()
            };
            add_process("_stops", vec![runs, stands], 2);
            text += "event:_step\n";
            let pairs = ["runs", "stands"].into_iter().cartesian_product(["runs", "stands"]);
            text.extend(pairs.map(|(source, target)| format!("edge:_stops:{source}:{target}:_step\n")));
        }
        Ok(text + &self.synchronisations(running != TRUE))
    }

    /// Moves that differ in one party's edge share an event, so that TChecker has few synchronisations to try.
    fn synchronisations(&self, has_stops: bool) -> String {
        let singletons = |edges: &Vec<Edge>| edges.iter().map(|edge| BTreeSet::from([edge.clone()])).collect_vec();
        let mut products = self.moves.iter().map(singletons).collect_vec();
        for party in 0..products.iter().map(Vec::len).max().unwrap_or(0) {
            let mut merged: IndexMap<_, Vec<BTreeSet<Edge>>> = IndexMap::new();
            for product in products {
                let mut others = product.clone();
                let process =
                    others.get_mut(party).and_then(|edges| std::mem::take(edges).pop_first()).map(|edge| edge.process);
                let known = merged.entry((process, others)).or_insert_with(|| product.clone());
                known.iter_mut().zip(product).for_each(|(known, edges)| known.extend(edges));
            }
            products = merged.into_values().collect();
        }
        let mut text = String::new();
        for (number, product) in products.iter().enumerate() {
            writeln!(text, "\nevent:_e{number}").ok();
            text.extend(product.iter().flatten().map(|edge| edge.declaration(number, &self.printer)));
            let parties = product.iter().filter_map(BTreeSet::first).map(|edge| format!("{}@_e{number}", edge.process));
            let parties = parties.chain(has_stops.then(|| "_stops@_step".to_owned())).collect_vec();
            text.extend((parties.len() > 1).then(|| format!("sync:{}\n", parties.join(":"))));
        }
        text
    }
}

/// As in `{a: x : b: y}`, without the keys whose lists are empty.
fn attributes(flags: &[(&str, bool)], lists: &[(&str, &[String], &str)]) -> String {
    let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| format!("{key}:"));
    let lists = lists.iter().filter(|(_, items, _)| !items.is_empty());
    format!("{{{}}}", flags.chain(lists.map(|(key, items, joint)| format!("{key}: {}", items.join(joint)))).join(" : "))
}

impl Location {
    fn declaration(&self, process: &str, is_initial: bool) -> String {
        let flags = [
            ("initial", is_initial),
            ("committed", self.is_committed),
            ("urgent", self.is_urgent && !self.is_committed),
        ];
        let lists = [("invariant", &self.invariant[..], "&&"), ("labels", &self.labels[..], ",")];
        format!("location:{process}:{}{}\n", self.name, attributes(&flags, &lists))
    }
}

impl Edge {
    fn declaration(&self, event: usize, printer: &Printer) -> String {
        let mirrored = self.arrival.filter(|(cell, _)| printer.read.contains(cell));
        let mirror = mirrored.map(|(cell, target)| format!("{}={target}", printer.cells[cell as usize]));
        let statements = self.statements.iter().cloned().chain(mirror).collect_vec();
        let lists = [("provided", &self.guards[..], "&&"), ("do", &statements[..], ";")];
        format!("edge:{}:{}:{}:_e{event}{}\n", self.process, self.source, self.target, attributes(&[], &lists))
    }
}
