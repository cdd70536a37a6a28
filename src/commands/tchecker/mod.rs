//! One instance of a model in the file format of TChecker.
//!
//! Each automaton, and each copy of a replicated one, is a process with its own locations, and each bound on a clock
//! stands with the process that declares the clock. So TChecker's analyses work as well as on a file written for it.

mod expressions;
mod moves;
mod text;

use itertools::Itertools;

use crate::base::budget::Budget;
use crate::base::error::{Error, Halt};
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::front::syntax::ast::Urgency;
use crate::kernel::System;
use crate::kernel::zones::dbm::{AT_MOST_ZERO, Zone};
use crate::kernel::zones::{Action, Graph, Prover, Question, Reduction, Search, Stepper, Stop, Tracer, Unfit};

/// Why a model has no export.
enum Refusal {
    /// TChecker lacks this, as in "a stopwatch".
    Lacks(&'static str),
    Stop(Stop),
}

impl<T: Into<Stop>> From<T> for Refusal {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

impl Network {
    /// The one size that the model has, for TChecker. A comment for each invariant gives the labels of its bad states.
    pub fn to_tchecker(&self, budget: &Budget) -> Result<String, Error> {
        on_deep_stack(|| {
            // TChecker gives committed locations their priority itself.
            let mut document = (*self.document).clone();
            let mut committed = Vec::new();
            for (automaton, written) in document.automata.iter_mut().enumerate() {
                let locations = written.locations.iter_mut().enumerate();
                for (position, location) in locations.filter(|(_, it)| it.urgency == Urgency::Committed) {
                    location.urgency = Urgency::Urgent;
                    committed.push((automaton, position));
                }
            }
            let network = Self::from_document(document)?;
            let system = System::new(&network.model, budget).map_err(|halt| match halt {
                Halt::Input(error) => Error::from(error),
                Halt::GaveUp(reason) => reason.into(),
            })?;
            export(&system, &committed, budget).map_err(|refusal| {
                let cannot = |why: String| InputError::new(format!("cannot export for TChecker: {why}"));
                match refusal {
                    Refusal::Lacks(what) => cannot(format!("it has no way to say {what}")).into(),
                    Refusal::Stop(Stop::Unfit(reason @ Unfit::OpenSize)) => {
                        cannot(reason.to_string()).with_help("fix the size with `--set N=...`").into()
                    }
                    Refusal::Stop(Stop::Unfit(reason)) => cannot(reason.to_string()).into(),
                    Refusal::Stop(Stop::GaveUp(reason)) => reason.into(),
                    Refusal::Stop(Stop::Rescale(_) | Stop::Raise(..)) => unreachable!("these are seen to"),
                }
            })
        })
    }
}

/// `committed` are the positions of automata and of their locations.
fn export(system: &System, committed: &[(usize, usize)], budget: &Budget) -> Result<String, Refusal> {
    let model = system.model();
    let n = Prover::size_of(system).ok_or(Unfit::OpenSize)?;
    let invariants = model.properties.iter().filter(|property| property.goal.is_invariant()).collect_vec();
    let questions = invariants.iter().map(|property| Question::from(property.formula.not())).collect_vec();
    let mut graph = Graph::new(model, n, &questions, Reduction { symmetry: false, ..Reduction::default() }, budget)?;
    let start = loop {
        match only_start(&graph) {
            Err(Refusal::Stop(Stop::Raise(clock, value))) => graph.raise(clock, value),
            start => break start?,
        }
    };
    text::write(graph.program, &start, committed, &invariants, budget)
}

/// The cells of the initial state.
fn only_start(graph: &Graph) -> Result<Vec<i32>, Refusal> {
    let has_one = Search::new(graph, Vec::new())?.store.discrete_states() == 1;
    let hop = Tracer::along(Stepper::new(graph), &[0])?.hops.remove(0);
    let mut clocks = Zone::universe(graph.program.layout.clocks.len());
    clocks.constrain_all(&hop.guard);
    let is_plain =
        !graph.program.start.step.guard.conjuncts.iter().any(|&it| graph.program.start.circuit.reads(it).clocks);
    match hop.action {
        Action::Start(cells) if has_one && is_plain && clocks.bounds.iter().all(|&it| it == AT_MOST_ZERO) => Ok(cells),
        _ => Err(Refusal::Lacks("that a variable starts with several values, or a clock with any but 0")),
    }
}
