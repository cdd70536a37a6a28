//! What deciding an obligation can come to, and what the caller is told on the way.

use serde::Serialize;

use super::coverage::Coverage;
use super::cutoff::{Obstacle, SmallModel, Sweep};
use super::obligations::{Obligation, Obligations};
use super::proof::{Method, Proof};
use super::semantics::StepKind;
use super::system::System;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;

/// The part of an induction that is not shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    Initiation,
    Step(StepKind),
    /// The solver gave up before it named a step.
    Consecution,
}

/// Why an obligation is neither shown nor refuted.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// It holds on each instance up to the cutoff, but the theorem does not carry that over to the rest.
    NoCutoff {
        bound: usize,
        obstacle: Obstacle,
    },
    SolverUndecided,
    /// It fails without the candidates at these positions, which are in doubt themselves.
    NeedsUndecided(Vec<usize>),
}

/// Solver work.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Time in the solver, summed over threads.
    pub seconds: f64,
    /// Quantifier instantiations.
    pub instantiations: u64,
}

/// News of one candidate. It is sent as soon as it is known, so that a time-out loses none.
pub enum Event<'e, 's> {
    Proved(Proof),
    /// It is false in an initial state with `n` processes.
    FalseInitially {
        n: usize,
    },
    /// With `n` processes, a step from a state that satisfies the known formulas and the `assumed` candidates breaks it.
    NotInductive {
        n: usize,
        assumed: Vec<usize>,
        /// The obligations of that instance, if the procedure has them at hand.
        instance: Option<&'e mut Obligations<'s>>,
    },
    Undecided(Doubt),
    /// The all-N query does not show this stage. One of the four above may follow.
    Open(Stage),
    /// Consecution holds on every instance up to this size.
    InductiveUpTo(usize),
    Spent(Cost),
}

/// What a procedure makes of one obligation of one formula.
pub(super) enum Decision {
    /// For every allowed N, assuming only the formulas at the positions in `needs`.
    Holds {
        needs: Vec<usize>,
        method: Method,
    },
    Fails {
        n: usize,
    },
    Open(Doubt),
    /// Others failed first, so this has to be asked again without them.
    Postponed,
}

/// A way to decide obligations.
pub(super) trait Procedure<'s> {
    /// One decision for each of `goals`. Some goal must not be postponed.
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp>;

    /// The obligations for `n` processes, if it has kept them. They spare a listener from stating them again.
    fn instance_of(&mut self, _n: usize) -> Option<&mut Obligations<'s>> {
        None
    }
}

/// What the procedures work on. Goals are positions in `formulas`.
#[derive(Clone, Copy)]
pub(super) struct Context<'s> {
    pub system: &'s System<'s>,
    pub formulas: &'s [Term],
    pub budget: &'s Budget,
    pub listener: &'s (dyn Fn(usize, Event) -> Result<(), GaveUp> + Sync),
}

impl Context<'_> {
    pub fn tell(&self, goal: usize, event: Event) -> Result<(), GaveUp> {
        (self.listener)(goal, event)
    }

    /// The method of a proof by the all-N query.
    pub fn one_query(&self) -> Method {
        Method::OneQuery { every_n: self.system.coverage() == Some(&Coverage::EVERY_N) }
    }

    /// How far to sweep for each of `goals`.
    pub fn sweeps(&self, obligation: Obligation, goals: &[usize]) -> Vec<Sweep> {
        let hypotheses = obligation.assumed().iter().map(|&k| &self.formulas[k]);
        let theorem = SmallModel::new(&self.system.semantics, &self.system.sizes, hypotheses);
        goals.iter().map(|&goal| theorem.sweep(&self.formulas[goal])).collect()
    }

    /// What it amounts to that no allowed instance up to the bound of `sweep` has a counterexample.
    pub fn after_clean(&self, sweep: &Sweep, needs: Vec<usize>) -> Decision {
        let bound = sweep.bound;
        let method = match sweep.obstacle {
            Some(obstacle) => return Decision::Open(Doubt::NoCutoff { bound, obstacle }),
            None if self.system.coverage().is_none() => self.one_query(),
            None if self.system.sizes.largest.is_some() => Method::EachSize { bound },
            None => Method::Cutoff { bound },
        };
        Decision::Holds { needs, method }
    }
}
