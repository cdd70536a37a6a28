//! Runs in the user's own names.

mod naming;

use indexmap::IndexMap;
use itertools::Itertools;

pub(super) use naming::{Cell, Naming, Processes};

use super::{Arbitrary, Enclosure, Instance, Move, Readings, Replayed};
use crate::interpreter::trace::{Action, Step, Trace, Values, party};
use crate::logic::{Rational, Term};
use crate::model::{OWN, Role, Transition};

impl Instance<'_> {
    /// The cells of the variables with this role.
    pub fn values(&self, state: &[Rational], role: Role) -> Values {
        self.enclosed_values(state, None, role)
    }

    /// The variables of the state at `position` in a run.
    pub fn values_in(&self, replayed: &Replayed, position: usize) -> Values {
        self.enclosed_values(&replayed.states()[position], replayed.enclosure(position), Role::State)
    }

    fn enclosed_values(&self, state: &[Rational], enclosure: Option<&Enclosure>, role: Role) -> Values {
        let naming = self.naming(state);
        let mut values = Values::new();
        for (position, Cell { name, variable, unshown }) in self.cells(&naming).into_iter().enumerate() {
            if variable.role == role && unshown.is_none() {
                let approximate = enclosure.and_then(|enclosure| enclosure.approximate(position));
                values.insert(name, approximate.unwrap_or_else(|| naming.value(variable, &state[position])));
            }
        }
        values
    }

    /// Those of `readings` that are `choices`, or else those through `none`.
    fn readings(&self, naming: &Naming, readings: &Readings, choices: bool) -> Values {
        let mut values = Values::new();
        for ((id, subscripts), value) in readings {
            let variable = &self.model.variables[*id];
            if (variable.role == Role::Input) == choices {
                values.insert(naming.cell(variable, subscripts), naming.value(variable, value));
            }
        }
        values
    }

    /// The edge that each party takes, if `transition` is a step on a label from `state`.
    pub fn edges_taken(&self, transition: &Transition, state: &[Rational], arbitrary: &Arbitrary) -> Vec<String> {
        let naming = self.naming(state);
        let mut edges = Vec::new();
        for (automaton, own) in &transition.edges.iter().chunk_by(|edge| edge.automaton) {
            let automaton = &self.model.automata[automaton];
            let own = own.filter_map(|edge| Some((edge.taken.as_ref()?, &edge.title))).collect_vec();
            let copies = if automaton.replicated { self.n } else { 1 };
            for (process, (taken, title)) in (1..=copies).cartesian_product(own) {
                if self.holds(&taken.bind(&[OWN], &[Term::id(process)]), state, arbitrary) {
                    let Processes { numbers, kinds } = naming.processes(&[process as i64]);
                    let party = if automaton.replicated { party(&numbers, &kinds) } else { automaton.name.clone() };
                    edges.push(format!("{party}: {title}"));
                }
            }
        }
        edges
    }

    pub fn trace(&self, replayed: &Replayed) -> Trace {
        let run = replayed.run();
        let naming = &self.naming(&run.start);
        let states = (0..=run.moves.len()).map(|position| self.values_in(replayed, position)).collect_vec();
        let mut stretch = 0;
        let moves = run.moves.iter().zip(replayed.states()).enumerate();
        let steps = moves.zip(states.iter().tuple_windows()).map(|((position, (step, state)), (before, after))| {
            let changes = after
                .iter()
                .filter(|(cell, value)| before[*cell] != **value)
                .map(|(cell, value)| (cell.clone(), value.clone()))
                .collect();
            match step {
                Move::Wait { duration, gains } => {
                    let arbitrary = Arbitrary::known(run.arbitrary[stretch].clone());
                    let curves =
                        replayed.enclosure(position).and_then(|at| self.sketch(at, duration, gains, &arbitrary));
                    let waypoints = curves.map(|curves| {
                        let shown =
                            self.cells(naming).into_iter().zip(curves).filter(|(cell, _)| cell.unshown.is_none());
                        shown.map(|(cell, curve)| (cell.name, curve)).collect()
                    });
                    let action = Action::Delay { delay: duration.clone() };
                    Step {
                        action,
                        kinds: Vec::new(),
                        edges: Vec::new(),
                        changes,
                        through_none: Values::new(),
                        waypoints: waypoints.unwrap_or_default(),
                    }
                }
                Move::Fire { transition, movers } => {
                    stretch += 1;
                    let Processes { numbers, kinds } = naming.processes(movers);
                    let action = Action::Transition {
                        transition: self.model.transitions[*transition].name.clone(),
                        movers: numbers,
                        choices: self.readings(naming, &run.arbitrary[stretch - 1], true),
                    };
                    let chosen = Arbitrary::known(run.arbitrary[stretch - 1].clone());
                    let edges = self.edges_taken(&self.model.transitions[*transition], state, &chosen);
                    Step {
                        action,
                        kinds,
                        edges,
                        changes,
                        through_none: self.readings(naming, &run.arbitrary[stretch], false),
                        waypoints: IndexMap::new(),
                    }
                }
            }
        });
        Trace {
            n: self.n,
            sizes: naming.sizes(),
            has_processes: self.model.has_processes(),
            length: run.length(),
            parameters: self.values(&run.start, Role::Constant),
            initial: states[0].clone(),
            through_none: self.readings(naming, &run.arbitrary[0], false),
            steps: steps.collect(),
            instance: None,
            ending: None,
        }
    }
}
