//! Runs in the user's own names.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Arbitrary, Enclosure, Instance, Move, Readings, Replayed};
use crate::interpreter::trace::{Action, Step, Trace, Values};
use crate::logic::{Rational, Sort, Term};
use crate::model::{OWN, Role, Transition, Variable};

impl Instance<'_> {
    pub fn cell_name(&self, variable: &Variable, subscripts: &[Rational]) -> String {
        match subscripts {
            [] => variable.name.clone(),
            _ => format!(
                "{}[{}]",
                variable.name,
                subscripts.iter().map(|id| self.model.show(id, Sort::Index)).format(", ")
            ),
        }
    }

    /// The name of each cell of a state.
    pub fn cell_names(&self) -> Vec<String> {
        let in_state = self.model.variables.iter().filter(|variable| variable.role != Role::Input);
        let cells = in_state.flat_map(|variable| {
            let processes = (1..=self.n as i64).map(Rational::from);
            itertools::repeat_n(processes, variable.rank)
                .multi_cartesian_product()
                .map(|subscripts| self.cell_name(variable, &subscripts))
        });
        cells.collect()
    }

    /// The cells of the variables with this role.
    pub fn values(&self, state: &[Rational], role: Role) -> Values {
        self.enclosed_values(state, None, role)
    }

    /// The variables of the state at `position` in a run.
    pub fn values_in(&self, replayed: &Replayed, position: usize) -> Values {
        self.enclosed_values(&replayed.states()[position], replayed.enclosure(position), Role::State)
    }

    fn enclosed_values(&self, state: &[Rational], enclosure: Option<&Enclosure>, role: Role) -> Values {
        let mut values = Values::new();
        for (position, (name, variable)) in self.cell_names().into_iter().zip(self.cell_variables()).enumerate() {
            if variable.role == role {
                let approximate = enclosure.and_then(|enclosure| enclosure.approximate(position));
                values.insert(name, approximate.unwrap_or_else(|| self.model.show(&state[position], variable.sort)));
            }
        }
        values
    }

    fn readings(&self, readings: &Readings, choices: bool) -> Values {
        let named = readings.iter().map(|((id, subscripts), value)| (&self.model.variables[*id], subscripts, value));
        let wanted = named.filter(|(variable, ..)| (variable.role == Role::Input) == choices);
        wanted
            .map(|(variable, subscripts, value)| {
                (self.cell_name(variable, subscripts), self.model.show(value, variable.sort))
            })
            .collect()
    }

    /// The edge that each party takes, if `transition` is a step on a label from `state`.
    pub fn edges_taken(&self, transition: &Transition, state: &[Rational], arbitrary: &Arbitrary) -> Vec<String> {
        let mut edges = Vec::new();
        for (automaton, own) in &transition.edges.iter().chunk_by(|edge| edge.automaton) {
            let automaton = &self.model.automata[automaton];
            let own = own.filter_map(|edge| Some((edge.taken.as_ref()?, &edge.title))).collect_vec();
            let copies = if automaton.replicated { self.n } else { 1 };
            for (process, (taken, title)) in (1..=copies).cartesian_product(own) {
                if self.holds(&taken.bind(&[OWN], &[Term::id(process)]), state, arbitrary) {
                    let party =
                        if automaton.replicated { format!("process {process}") } else { automaton.name.clone() };
                    edges.push(format!("{party}: {title}"));
                }
            }
        }
        edges
    }

    pub fn trace(&self, replayed: &Replayed) -> Trace {
        let run = replayed.run();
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
                    let waypoints = curves.map(|curves| self.cell_names().into_iter().zip(curves).collect());
                    let action = Action::Delay { delay: duration.clone() };
                    Step {
                        action,
                        edges: Vec::new(),
                        changes,
                        through_none: Values::new(),
                        waypoints: waypoints.unwrap_or_default(),
                    }
                }
                Move::Fire { transition, movers } => {
                    stretch += 1;
                    let action = Action::Transition {
                        transition: self.model.transitions[*transition].name.clone(),
                        movers: movers.iter().map(|&mover| mover as usize).collect(),
                        choices: self.readings(&run.arbitrary[stretch - 1], true),
                    };
                    let chosen = Arbitrary::known(run.arbitrary[stretch - 1].clone());
                    let edges = self.edges_taken(&self.model.transitions[*transition], state, &chosen);
                    Step {
                        action,
                        edges,
                        changes,
                        through_none: self.readings(&run.arbitrary[stretch], false),
                        waypoints: IndexMap::new(),
                    }
                }
            }
        });
        Trace {
            n: self.n,
            has_processes: self.model.has_processes(),
            length: run.length(),
            parameters: self.values(&run.start, Role::Constant),
            initial: states[0].clone(),
            through_none: self.readings(&run.arbitrary[0], false),
            steps: steps.collect(),
            instance: None,
            ending: None,
        }
    }
}
