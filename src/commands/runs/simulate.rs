//! `simulate`: one seeded random run.

use std::rc::Rc;
use std::sync::mpsc::channel;

use serde::Serialize;

use crate::base::budget::{Budget, GaveUp};
use crate::base::error::{Error, Halt};
use crate::base::limits::{MAX_PROCESSES, MAX_RUN_VALUES};
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::commands::loop_bound::heed_loop_bound;
use crate::engines::bmc::Unrolling;
use crate::front::network::Network;
use crate::interpreter::trace::Trace;
use crate::interpreter::{Arbitrary, Enclosure, Instance, Move, Replayed, Run, State, Stride, Walker};
use crate::kernel::Sizes;
use crate::kernel::semantics::Semantics;
use crate::model::{LOOP_BOUND, Model, ProcessKind, PropertyKind};
use crate::outcome::{Board, Cause, Outcome, Verdict};

/// Delays in a row, none of which enables a transition, before the run ends.
const PATIENCE: usize = 30;
/// Longer numbers are slow, and would near the limit on digits in a saved run.
const MAX_BITS: u64 = 2000;

/// What `simulate` does.
#[derive(Clone, Copy, Debug)]
pub struct SimulateOptions {
    /// The number of processes, of all kinds together.
    pub n: usize,
    /// The most discrete steps.
    pub steps: usize,
    /// The same seed gives the same run.
    pub seed: u64,
}

impl SimulateOptions {
    /// A number of processes that shows something: three or, with several kinds, two of each. Else the nearest allowed.
    pub fn usual_size(network: &Network) -> usize {
        let kinds = &network.model.kinds;
        let size = |kind: &ProcessKind| kind.greatest.unwrap_or(2).min(2).max(kind.least);
        let wanted = if kinds.are_several() { kinds.all.iter().map(size).sum() } else { 3 };
        let sizes = on_deep_stack(|| Sizes::of(&Semantics::new(&network.model), &Budget::default())).ok();
        sizes.and_then(|sizes| sizes.allowed().min_by_key(|n| n.abs_diff(wanted))).unwrap_or(wanted)
    }
}

/// A random run, and what it shows of the properties. It proves none.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The seed that gives it.
    pub seed: u64,
    /// Why it ends where it does.
    pub ending: Ending,
    /// The run, unless the budget ended first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// Each property is `violated`, `reached` or `unknown`.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// Why a random run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It has as many steps as were asked for.
    Complete,
    /// A property is false.
    Violation,
    /// No enabled transition was found.
    Stuck,
    /// Its numbers grew too long.
    LongNumbers,
    /// The time limit was reached, or the budget was cancelled.
    CutShort,
}

/// Takes random transitions and delays from a random initial state, until a property is false.
pub fn simulate(network: &Network, options: &SimulateOptions, budget: &Budget) -> Result<Simulation, Error> {
    let model = network.model.clone();
    let SimulateOptions { n, steps, seed } = *options;
    if !(1..=MAX_PROCESSES).contains(&n) {
        return Err(InputError::new(format!("a run has from 1 to {MAX_PROCESSES} processes")).into());
    }
    let most = MAX_RUN_VALUES / Instance::new(&model, n).cell_count().max(1);
    if steps >= most {
        let size = if model.has_processes() { format!(" with N = {n}") } else { String::new() };
        let message = format!("{steps} steps{size} are past the limit of {MAX_RUN_VALUES} values in a run");
        return Err(InputError::new(message).with_help("lower `--steps` or `--n`").into());
    }
    let (sender, receiver) = channel();
    let mut outcome = Board::for_model(&model).run(budget, move |board, budget| {
        let instance = Rc::new(Instance::new(&model, n));
        let mut walk = Walk::start(instance.clone(), seed, budget)?;
        let ending = walk.go(steps, board, budget)?;
        let trace = instance.trace(&walk.replay()?);
        for goal in board.open() {
            board.reason(goal, |reason| reason.cause = Cause::NotOnThisRun);
        }
        sender.send((ending, trace)).ok();
        Ok(())
    })?;
    // Each state of the run has been judged, so no loop was cut short in it unless it says so.
    if outcome.verdict(LOOP_BOUND) == Some(Verdict::Violated) {
        heed_loop_bound(network, &mut outcome);
    }
    let (ending, trace) = receiver.try_recv().ok().unzip();
    Ok(Simulation { seed, ending: ending.unwrap_or(Ending::CutShort), trace, outcome })
}

/// An initial state of `n` processes, which are shared among the kinds as evenly as the model allows.
fn some_start(model: &Model, n: usize, budget: &Budget) -> Result<Option<Run>, GaveUp> {
    const MOST_SPLITS_TRIED: usize = 16;
    for split in model.kinds.splits(n, MOST_SPLITS_TRIED) {
        if let Some(run) = Unrolling::any_start(&Semantics::new(&model.with_split(&split)), n, budget)? {
            return Ok(Some(run));
        }
    }
    Unrolling::any_start(&Semantics::new(model), n, budget)
}

/// A random run as it grows.
struct Walk<'i> {
    instance: Rc<Instance<'i>>,
    walker: Walker<'i>,
    run: Run,
    state: State,
    /// The state before the last move.
    previous: State,
    /// What is known of the state, if trajectories are curves. `state` is then its centre.
    enclosure: Option<Enclosure>,
}

impl<'i> Walk<'i> {
    /// The solver finds one initial state, and random changes to it find another.
    fn start(instance: Rc<Instance<'i>>, seed: u64, budget: &Budget) -> Result<Self, Halt> {
        const MOST_VARIATIONS: usize = 400;
        let no_start = || InputError::new(format!("the model has no initial state with N = {}", instance.n));
        let mut run = some_start(instance.model, instance.n, budget)?.ok_or_else(no_start)?;
        let walker = Walker::new(instance.clone(), seed);
        run.start = walker.vary_start(run.start.clone(), &run.arbitrary[0], MOST_VARIATIONS.min(8 * run.start.len()));
        let enclosure = instance.model.is_curved().then(|| Enclosure::exactly(&run.start));
        Ok(Self { instance, walker, state: run.start.clone(), previous: run.start.clone(), enclosure, run })
    }

    /// Extends the run until it has `steps` transitions, or something else ends it.
    fn go(&mut self, steps: usize, board: &Board, budget: &Budget) -> Result<Ending, GaveUp> {
        let mut taken = 0;
        let mut delays_in_a_row = 0;
        loop {
            if self.post_findings(board)? {
                return Ok(Ending::Violation);
            }
            if taken == steps {
                return Ok(Ending::Complete);
            }
            if budget.check().is_err() {
                return Ok(Ending::CutShort);
            }
            let stride = match self.next_stride(delays_in_a_row > 0) {
                Some(stride) if delays_in_a_row < PATIENCE => stride,
                _ => return Ok(Ending::Stuck),
            };
            if stride.state.iter().any(|value| value.bits() > MAX_BITS) {
                return Ok(Ending::LongNumbers);
            }
            if matches!(stride.step, Move::Fire { .. }) {
                taken += 1;
                delays_in_a_row = 0;
            } else {
                delays_in_a_row += 1;
            }
            self.record(stride);
        }
    }

    /// A random move. Along curves, it must be one that the whole enclosure allows.
    fn next_stride(&mut self, has_waited: bool) -> Option<Stride> {
        const TRIES: usize = 20;
        let known = &self.run.arbitrary[self.run.arbitrary.len() - 1];
        let Some(enclosure) = &mut self.enclosure else { return self.walker.any_move(&self.state, known, has_waited) };
        (0..TRIES).find_map(|_| {
            let stride = self.walker.any_move(&self.state, known, has_waited)?;
            let [before, after] = [&stride.before, &stride.after].map(|readings| Arbitrary::known(readings.clone()));
            *enclosure = self.instance.advance(enclosure, &stride.step, &before, &after).ok()?;
            Some(Stride { state: enclosure.centre(), ..stride })
        })
    }

    fn record(&mut self, Stride { step, state, before, after }: Stride) {
        self.run.arbitrary.pop();
        self.run.arbitrary.push(before);
        self.run.arbitrary.extend(matches!(step, Move::Fire { .. }).then_some(after));
        let last = std::mem::replace(&mut self.state, state);
        if let Some(joined) = self.joined_with_last(&step) {
            self.run.moves.pop();
            self.run.moves.push(joined);
        } else {
            self.run.moves.push(step);
            self.previous = last;
        }
    }

    /// One delay in place of two, if the model allows that.
    fn joined_with_last(&self, step: &Move) -> Option<Move> {
        let Move::Wait { duration: first, .. } = self.run.moves.last()? else { return None };
        let Move::Wait { duration: second, .. } = step else { return None };
        let duration = first + second;
        self.instance.wait(&self.previous, &duration, &self.state, &self.arbitrary()).ok()?;
        Some(Move::Wait {
            duration,
            gains: self.state.iter().zip(&self.previous).map(|(to, from)| to - from).collect(),
        })
    }

    fn arbitrary(&self) -> Arbitrary<'static> {
        Arbitrary::known(self.run.arbitrary.last().cloned().unwrap_or_default())
    }

    /// Returns whether a property is violated. A query that is reached does not end the run.
    fn post_findings(&self, board: &Board) -> Result<bool, GaveUp> {
        let mut is_violated = false;
        for goal in board.open() {
            let property = &self.instance.model.properties[goal.0];
            if self.instance.blame(property, &self.state, &self.arbitrary()).is_none() {
                continue;
            }
            if let Some(violation) = self.instance.violation_by(&self.run, property)? {
                board.post_violation(goal, violation)?;
                is_violated |= property.kind != PropertyKind::Reachable;
            }
        }
        Ok(is_violated)
    }

    fn replay(&self) -> Result<Replayed, GaveUp> {
        self.instance.replay(&self.run, None).map_err(|(step, refusal)| {
            GaveUp::Internal(format!("a random run does not replay: at move {step}, {refusal}"))
        })
    }
}
