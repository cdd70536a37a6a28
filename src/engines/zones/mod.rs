//! The zone engine, for a model of one size. `kernel::zones` explores; this times its paths and posts what it finds.

mod reachable;
mod timing;

use itertools::Itertools;
use tracing::info;

pub use reachable::Reachable;

use super::{Engine, Task, Turn};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::Instance;
use crate::interpreter::trace::{Ending, Tail};
use crate::kernel::Proof;
use crate::kernel::zones::{Answer, End, Extreme, Layout, Path, Precision, Prover, Reduction, Stop, Unfit};
use crate::logic::{Rational, Term};
use crate::model::{Fact, Goal, Property, Runs};
use crate::outcome::{Cause, GoalId, Measured};

/// States that are expanded in one turn, at first and at most.
const FIRST_QUOTA: usize = 256;
const LAST_QUOTA: usize = 1 << 14;
/// What [`Zones::try_briefly`] may store, and how many more states each transition of the model buys it: the larger the
/// model, the longer the symbolic engines take to start.
const BRIEF_STATES: usize = 1500;
const BRIEF_STATES_PER_TRANSITION: usize = 50;
const BRIEF_QUOTA: usize = 32;
const BRIEF_BREADTH: usize = 4000;

pub struct Zones<'t> {
    task: Task<'t>,
    /// Beside other engines it has only a part of the memory, so that they can go on when that is used up.
    budget: Budget,
    /// Beside other engines, it leaves them one.
    threads: usize,
    is_alone: bool,
    /// That of the round.
    reduction: Reduction,
    round: Option<Round<'t>>,
    /// The goals of later rounds. Those with the same reduction share one.
    queued: Vec<(GoalId, Reduction)>,
    quota: usize,
}

/// One exploration, for several goals.
struct Round<'t> {
    prover: Prover<'t>,
    /// In the order of the prover. `None` once it has answered.
    goals: Vec<Option<GoalId>>,
}

impl Engine for Zones<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        if self.has(goal) {
            self.advance()?;
        }
        Ok(if self.has(goal) { Turn::MoreToDo } else { Turn::Exhausted })
    }
}

impl<'t> Zones<'t> {
    /// Whether the model has just one size.
    pub fn may_suit(task: Task) -> bool {
        Prover::size_of(task.system).is_some()
    }

    /// It takes up all the open goals.
    pub fn beside_others(task: Task<'t>, symmetry: bool) -> Self {
        let budget = task.budget.clone().with_memory(task.budget.memory() / 2);
        Self { budget, threads: (task.budget.jobs() - 1).max(1), is_alone: false, ..Self::alone(task, symmetry) }
    }

    /// The same where no other engine runs, so that it says why it leaves a goal open.
    pub fn alone(task: Task<'t>, symmetry: bool) -> Self {
        let reduction = Reduction { symmetry, ..Reduction::default() };
        let goals = task.board.open().into_iter().filter(|&goal| !matches!(task.goal(goal).goal, Goal::Observed));
        let queued = goals.map(|goal| (goal, reduction)).collect();
        Self {
            task,
            budget: task.budget.clone(),
            threads: task.budget.jobs(),
            is_alone: true,
            reduction,
            round: None,
            queued,
            quota: FIRST_QUOTA,
        }
    }

    /// Works until it is done with `goals`. The others gain from the same exploration.
    pub fn decide(&mut self, goals: &[GoalId]) -> Result<(), GaveUp> {
        while goals.iter().any(|&goal| self.has(goal)) {
            self.advance()?;
        }
        Ok(())
    }

    /// Settles what a small exploration does, and says whether a larger one may settle more.
    pub fn try_briefly(mut self) -> Result<Turn, GaveUp> {
        let most = BRIEF_STATES + BRIEF_STATES_PER_TRANSITION * self.task.model().transitions.len();
        self.queued.iter_mut().for_each(|(_, reduction)| reduction.breadth = BRIEF_BREADTH);
        while self.round.as_ref().map_or(!self.queued.is_empty(), |round| round.prover.states() < most) {
            self.quota = BRIEF_QUOTA;
            match self.work() {
                Err(Stop::Unfit(Unfit::LargeInstance)) => return Ok(Turn::MoreToDo),
                result => self.conclude(result)?,
            }
        }
        Ok(if self.round.is_some() { Turn::MoreToDo } else { Turn::Exhausted })
    }

    fn has(&self, goal: GoalId) -> bool {
        let is_in_round = self.round.as_ref().is_some_and(|round| round.goals.contains(&Some(goal)));
        (is_in_round || self.queued.iter().any(|(own, _)| *own == goal)) && self.task.board.is_open(goal)
    }

    fn advance(&mut self) -> Result<(), GaveUp> {
        let result = self.work();
        self.conclude(result)
    }

    /// Gives up all goals if `result` says that zones cannot go on.
    fn conclude(&mut self, result: Result<(), Stop>) -> Result<(), GaveUp> {
        let cause = match result {
            Ok(()) => return Ok(()),
            Err(Stop::Unfit(reason)) => Cause::NoZones(reason),
            Err(Stop::GaveUp(GaveUp::OutOfMemory)) if !self.is_alone => Cause::MemoryLimit,
            Err(Stop::GaveUp(reason)) => return Err(reason),
            Err(Stop::Rescale(_) | Stop::Raise(..)) => unreachable!("the prover sees to these"),
        };
        info!("zones end: {cause:?}");
        let in_round = self.round.take().into_iter().flat_map(|round| round.goals).flatten();
        for goal in in_round.chain(std::mem::take(&mut self.queued).into_iter().map(|(goal, _)| goal)) {
            self.leave_open(goal, cause.clone());
        }
        Ok(())
    }

    fn leave_open(&self, goal: GoalId, cause: Cause) {
        if self.is_alone || !self.task.goal(goal).goal.is_invariant() {
            self.task.board.reason(goal, |reason| reason.cause = cause);
        }
    }

    fn work(&mut self) -> Result<(), Stop> {
        let task = self.task;
        let round = match &mut self.round {
            Some(round) => round,
            empty => {
                self.reduction = self.queued[0].1;
                let is_next = |(_, reduction): &(GoalId, Reduction)| *reduction == self.reduction;
                let goals = self.queued.iter().filter(|it| is_next(it)).map(|(goal, _)| *goal).collect_vec();
                let properties = goals.iter().map(|&goal| task.goal(goal)).collect();
                let prover = Prover::new(task.system, properties, self.reduction, &self.budget)?;
                info!("zones: the instance is compiled, with {:?}", self.reduction);
                self.queued.retain(|it| !is_next(it));
                empty.insert(Round { prover, goals: goals.into_iter().map(Some).collect() })
            }
        };
        for (position, goal) in round.goals.iter_mut().enumerate() {
            if goal.take_if(|goal| !task.board.is_open(*goal)).is_some() {
                round.prover.forget(position);
            }
        }
        let answers = round.prover.advance(self.quota, self.threads, &self.budget);
        self.quota = LAST_QUOTA.min(2 * self.quota);
        let states = round.prover.states();
        let finer = if self.reduction.precision > Precision::LowerUpper { "finer " } else { "" };
        self.budget.report(|| format!("{finer}zones: {states} states"));
        for &goal in round.goals.iter().flatten() {
            task.board.reason(goal, |reason| reason.established.states = reason.established.states.max(Some(states)));
        }
        for (position, answer) in answers? {
            if let Some(goal) = self.round.as_mut().and_then(|round| round.goals[position].take()) {
                self.post(goal, answer)?;
            }
        }
        if self.round.take_if(|round| round.prover.is_done()).is_some() {
            info!("zones: {states} states");
        }
        Ok(())
    }

    fn post(&mut self, goal: GoalId, answer: Answer) -> Result<(), GaveUp> {
        // The prover does not answer again, so the end of a turn may not cut this short.
        self.task.budget.start_turn(None);
        let is_settled = match answer {
            // It is not given to `Invariant`, as `check` could not repeat a proof that assumed it.
            Answer::Proved(proof) => return self.task.board.post_proof(goal, proof),
            Answer::Unfit(reason) => {
                self.leave_open(goal, Cause::NoZones(reason));
                return Ok(());
            }
            Answer::Path(path) => self.post_path(goal, &path)?,
            Answer::Extremes(proof, extremes) => self.post_extremes(goal, proof, extremes)?,
            Answer::TooCoarse => false,
        };
        if !is_settled {
            info!("zones: they are too coarse for `{}`", self.task.goal(goal).name);
            let measures = matches!(self.task.goal(goal).goal, Goal::Extremes(_));
            match self.reduction.finer(measures) {
                Some(finer) => self.queued.push((goal, finer)),
                None => self.leave_open(goal, if measures { Cause::NoExtreme } else { Cause::CoarseZones }),
            }
        }
        Ok(())
    }

    fn layout(&self) -> &Layout<'t> {
        self.round.as_ref().expect("an answer comes from a round").prover.layout()
    }

    /// `false` unless the interpreter confirms, for each of `found`, a run that goes as far.
    fn post_extremes(&self, goal: GoalId, proof: Proof, found: Vec<(Extreme, Option<Path>)>) -> Result<bool, GaveUp> {
        let Goal::Extremes(asked) = &self.task.goal(goal).goal else { unreachable!("only that has such an answer") };
        let layout = self.layout();
        let unit = Term::number(&Rational::ONE / &layout.scale.into());
        let mut values = Vec::new();
        for (Fact { formula: number, span }, (extreme, path)) in asked.measured.iter().zip(found) {
            let goes_as_far = match &extreme {
                Extreme::Attained(value) => number.equals(&Term::number(value.clone())),
                Extreme::Approached(value) if asked.are_suprema => {
                    Term::number(value.clone()).less(&number.plus(&unit))
                }
                Extreme::Approached(value) => number.minus(&unit).less(&Term::number(value.clone())),
                Extreme::Unbounded | Extreme::Empty => Term::truth(true),
            };
            if let Some(path) = path {
                let Some(timed) = timing::time(layout, &path, false, self.task.budget)? else { return Ok(false) };
                let falls_short = Property::unwritten(asked.condition.formula.and(&goes_as_far).not(), span);
                if Instance::new(layout.model, layout.n).violation_by(&timed.run, &falls_short)?.is_none() {
                    return Ok(false);
                }
            }
            values.push(Measured { expression: span.excerpt(), is_supremum: asked.are_suprema, extreme });
        }
        self.task.board.post_values(goal, proof, values).map(|()| true)
    }

    /// `false` if no run follows `path`.
    fn post_path(&self, goal: GoalId, path: &Path) -> Result<bool, GaveUp> {
        let Task { board, budget, .. } = self.task;
        let layout = self.layout();
        let property = self.task.goal(goal);
        let must_diverge = property.goal.response().is_some_and(|response| matches!(response.runs, Runs::Divergent));
        let Some(timed) = timing::time(layout, path, must_diverge, budget)? else { return Ok(false) };
        let instance = Instance::new(layout.model, layout.n);
        let violation = match path.wait {
            // Shortening takes quadratic time, and a search that is mostly breadth first leaves little to do.
            None => match instance.violation_by(&timed.run, property)? {
                Some(violation) => Ok(violation),
                None => instance.violation(&timed.run, property, budget),
            },
            Some((since, end)) => {
                let tail = match end {
                    End::Overdue => Tail::Overdue,
                    End::Waits => Tail::Waits,
                    End::Stuck => Tail::Stuck,
                    End::Loop { .. } => Tail::Loop { from: timed.before_loop().expect("it was timed with its loop") },
                };
                instance.unanswered(&timed.run, Ending { since: timed.arrivals[since], tail }, property)
            }
        };
        match violation {
            Err(GaveUp::Undecided) => Ok(false),
            violation => board.post_violation(goal, violation?).map(|()| true),
        }
    }
}

#[cfg(test)]
mod tests;
