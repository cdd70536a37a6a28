//! After a proof: warnings that it may be hollow, each with its cause and its place.
//!
//! A warning states a fact that has been shown, by the kernel or by an exact query. A part of the model that is
//! neither reached nor proved out of reach gets only a note. All limits are counts, so the warnings are the same on
//! every machine.

mod dead;
mod parameters;
mod parts;
mod probe;
mod restated;
mod seen;
mod time;
mod waits;
mod windows;

use std::sync::PoisonError;

pub use seen::Seen;
pub use waits::{HollowWait, hollow_wait, where_time_stops};

use super::Task;
use crate::base::budget::GaveUp;
use crate::model::{IN_RANGE, LOOP_BOUND, NO_CONFLICT, Property, PropertyKind};
use crate::outcome::{Remark, Verdict};
use seen::Walks;

/// How hard to look, after a proof, for signs that it is hollow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanity {
    /// Do not look
    Off,
    /// Random runs, and a short search and proof for what they miss
    #[default]
    Quick,
    /// Many more random runs, all runs of up to 20 steps for up to 4 processes, and longer proofs
    Thorough,
}

struct Plan {
    /// How many of the smallest sizes get random runs.
    sizes: usize,
    /// Random moves on one instance without anything new, before giving up on it.
    patience: usize,
    /// Random moves on one instance in search of a state where time stops.
    timed_moves: usize,
    searched_sizes: usize,
    depth: usize,
    effort: Option<u32>,
    /// Transitions times steps that the search may unroll.
    unrolled: usize,
    /// How many of the parts that no run has come across are looked into.
    examined: usize,
    /// Those parts times the transitions and the properties, as each query is about them all.
    queried: usize,
    /// How many of the parts that are left then are handed to inference.
    inferred: usize,
    /// The turns that each of those gets.
    turns: usize,
}

const QUICK: Plan = Plan {
    sizes: 3,
    patience: 600,
    timed_moves: 80,
    searched_sizes: 1,
    depth: 8,
    effort: Some(100_000),
    unrolled: 100,
    examined: usize::MAX,
    queried: 10_000,
    inferred: 6,
    turns: 1,
};

/// For a network without processes whose edges times its automata are more than `LARGE`. Each query there is about all
/// the automata, so that `QUICK` would take several times as long as most proofs.
const QUICK_ON_LARGE: Plan =
    Plan { patience: 80, timed_moves: 40, searched_sizes: 0, examined: 8, inferred: 0, ..QUICK };
const LARGE: usize = 50;

const THOROUGH: Plan = Plan {
    sizes: 4,
    patience: 50_000,
    timed_moves: 5000,
    searched_sizes: 4,
    depth: 20,
    effort: None,
    unrolled: usize::MAX,
    examined: usize::MAX,
    queried: usize::MAX,
    inferred: usize::MAX,
    turns: 8,
};

/// Does nothing unless every claim among the first `asked` goals is proved. Running out of time here takes nothing from the proof.
pub fn warn_if_hollow(task: Task, asked: usize, sanity: Sanity) -> Result<(), GaveUp> {
    let Some(plan) = sanity.plan(task) else { return Ok(()) };
    let is_claim = |goal| task.goal(goal).kind != PropertyKind::Reachable;
    let has_failed =
        task.board.goals().take(asked).any(|goal| is_claim(goal) && task.board.verdict(goal) != Verdict::Proved);
    let proved = task.board.goals().take(asked).filter(|&goal| task.board.verdict(goal).is_proof());
    let proved: Vec<&Property> = proved.map(|goal| task.goal(goal)).collect();
    if has_failed || proved.is_empty() {
        return Ok(());
    }
    let _span = tracing::info_span!("vacuity").entered();
    let mut seen = task.seen.lock().unwrap_or_else(PoisonError::into_inner).clone();
    seen.missing.retain(|part| part.goal.is_none_or(|goal| goal < asked));
    let audit = Audit { task, plan, proved };
    match audit.run(Walks::new(task, plan, seen), sanity) {
        Err(
            reason @ (GaveUp::OutOfTime
            | GaveUp::OutOfMemory
            | GaveUp::Cancelled
            | GaveUp::TooLarge
            | GaveUp::Spurious
            | GaveUp::Undecided),
        ) => {
            audit.note(Remark::new(format!("the search for signs of a hollow proof is unfinished: {reason}")));
            Ok(())
        }
        result => result,
    }
}

impl Sanity {
    fn plan(self, task: Task) -> Option<&'static Plan> {
        match self {
            Self::Off => None,
            Self::Quick if is_large_network(task) => Some(&QUICK_ON_LARGE),
            Self::Quick => Some(&QUICK),
            Self::Thorough => Some(&THOROUGH),
        }
    }
}

fn is_large_network(task: Task) -> bool {
    let model = task.model();
    let edges: usize = model.transitions.iter().map(|transition| transition.edges.len()).sum();
    task.system.coverage().is_none() && edges * model.automata.len() > LARGE
}

/// What the checks share.
struct Audit<'t> {
    task: Task<'t>,
    plan: &'static Plan,
    /// The goals that are proved, unreachable queries included.
    proved: Vec<&'t Property>,
}

impl<'t> Audit<'t> {
    fn run(&self, mut walks: Walks<'t>, sanity: Sanity) -> Result<(), GaveUp> {
        restated::warn_of_frozen_reals(self);
        parameters::warn_of_missing_starts(self)?;
        restated::warn_of_empty_properties(self, &mut walks)?;
        walks.cover()?;
        if let Some(warning) = time::where_time_stops(self, &mut walks)? {
            self.warn(warning);
        }
        dead::warn_of_dead_parts(self, &walks.seen, sanity)
    }

    /// Lemmas are left out: they are there to help, and one that says nothing does no harm.
    fn properties(&self) -> impl Iterator<Item = &'t Property> {
        // A model that cannot be stuck in any legal state is the better for it.
        let model = self.task.model();
        let is_about_stuck = |goal: &Property| goal.conjuncts.iter().any(|it| model.reads_stuck(&it.formula));
        let about_state = self.proved.iter().copied().filter(move |goal| !is_about_stuck(goal));
        // The user did not write these, and the plainer they are the better.
        let is_added = |goal: &Property| [IN_RANGE, LOOP_BOUND, NO_CONFLICT].contains(&goal.name.as_str());
        about_state.filter(move |goal| goal.kind == PropertyKind::Property && !is_added(goal))
    }

    fn warn(&self, warning: Remark) {
        self.task.board.edit(|outcome| outcome.warnings.push(warning));
    }

    fn note(&self, note: Remark) {
        self.task.board.edit(|outcome| outcome.notes.push(note));
    }
}
