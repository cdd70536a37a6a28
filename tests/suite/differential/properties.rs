//! Properties for a random network: guesses, and descriptions of states that a run was in.

use itertools::Itertools;
use throng::trace::Trace;

use super::expressions::{Type, Writer};

impl Writer {
    /// A formula of a shape that invariants often have.
    pub fn conjecture(&mut self) -> String {
        let place = self.random.choice(self.locations.clone());
        let at = |i: &str| place.as_ref().map_or("true".to_owned(), |place| format!("q[{i}] = {place}"));
        match self.random.usize(..12) {
            0..=3 => self.binding(|this, i| format!("forall {i}: {} implies {}", at(i), this.formula(0))),
            4 | 5 => self.binding(|this, i| {
                this.binding(|this, j| format!("forall {i}, {j}: {i} != {j} and {} implies {}", at(i), this.formula(0)))
            }),
            6 => self.count(0),
            7 => self.binding(|this, i| format!("forall {i}: {} implies {}", at(i), this.quantified("exists", 1))),
            8 => format!("{} or {}", self.formula(0), self.quantified("exists", 1)),
            9 => self.formula(2),
            _ => self.quantified("forall", 2),
        }
    }

    /// A formula that is true in the last state of `run`, and says much about a few of its processes.
    pub fn description(&mut self, run: &Trace) -> String {
        let named = self.random.usize(1..=run.n.min(3));
        let process = |id: &str| match id.parse::<usize>() {
            Ok(id) => (1..=named).contains(&id).then(|| format!("i{id}")),
            Err(_) => (id == "none" || id.starts_with('s')).then(|| id.to_owned()),
        };
        let state = run.states().pop().expect("a run has a state");
        let facts = state.iter().chain(&run.parameters).filter_map(|(cell, value)| {
            let mut parts = cell.split(['[', ',', ' ', ']']).filter(|part| !part.is_empty());
            let name = parts.next()?;
            let subscripts: Vec<String> = parts.map(process).collect::<Option<_>>()?;
            let value = match self.variables.iter().find(|variable| variable.name == name).map(|v| v.kind) {
                Some(Type::Index | Type::Id) => process(value)?,
                Some(Type::Data) => return None,
                None if name != "q" => return None,
                _ => value.clone(),
            };
            let cell =
                if subscripts.is_empty() { name.to_owned() } else { format!("{name}[{}]", subscripts.join(", ")) };
            Some(format!("{cell} = {value}"))
        });
        let names = (1..=named).map(|id| format!("i{id}")).collect_vec();
        let apart = if self.features.order || self.features.id_arithmetic { "<" } else { "!=" };
        let distinct = names.iter().tuple_combinations().map(|(a, b)| format!("{a} {apart} {b}"));
        let body = distinct.chain(facts).chain(["true".to_owned()]).join(" and ");
        format!("exists {}: {body}", names.join(", "))
    }
}
