//! One thread of the scheduler.

use std::time::{Duration, Instant};

use itertools::Itertools;
use tracing::{debug, info};

use super::signals::Signals;
use super::{Lane, Stage};
use crate::base::budget::GaveUp;
use crate::engines::{Engine, Task, Turn};
use crate::model::PropertyKind;
use crate::outcome::{Board, GoalId};

/// No turn is cut off sooner. Z3 has to be set up again afterwards.
const SHORTEST_SLICE: Duration = Duration::from_millis(250);
/// The same where only other goals of its engine wait. Much of a first turn serves them too.
const SHORTEST_SLICE_AMONG_GOALS: Duration = Duration::from_secs(1);

pub(super) struct Worker<'t> {
    task: Task<'t>,
    signals: &'t Signals<'t>,
    /// The stages of each lane follow each other.
    seats: Vec<Seat<'t>>,
    /// Lemmas come first, since the other goals may need them.
    order: Vec<GoalId>,
}

/// A stage, with its accounts.
struct Seat<'t> {
    stage: &'t Stage,
    starts_after: Duration,
    /// The seats before it in its lane.
    earlier: std::ops::Range<usize>,
    engine: Option<Box<dyn Engine + 't>>,
    /// Its time so far over its weight. An engine that joins late starts level with the others.
    virtual_time: Duration,
    turns: usize,
    /// For each goal.
    accounts: Vec<Account>,
}

impl Seat<'_> {
    fn spent(&self) -> Duration {
        self.accounts.iter().map(|account| account.spent).sum()
    }
}

#[derive(Clone, Copy, Default)]
struct Account {
    spent: Duration,
    is_exhausted: bool,
}

/// A turn that could be taken.
#[derive(Clone, Copy)]
struct Bid {
    seat: usize,
    goal: GoalId,
}

impl<'t> Worker<'t> {
    pub fn new(task: Task<'t>, lanes: impl Iterator<Item = &'t Lane>, signals: &'t Signals<'t>) -> Self {
        let mut seats = Vec::new();
        for lane in lanes {
            let first = seats.len();
            for stage in &lane.stages {
                seats.push(Seat {
                    stage,
                    starts_after: lane.starts_after,
                    earlier: first..seats.len(),
                    engine: None,
                    virtual_time: Duration::ZERO,
                    turns: 0,
                    accounts: vec![Account::default(); task.goals.len()],
                });
            }
        }
        let order = task.board.goals().sorted_by_key(|&goal| task.goal(goal).kind != PropertyKind::Lemma).collect();
        Self { task, signals, seats, order }
    }

    pub fn run(mut self, is_enough: &dyn Fn(&Board) -> bool) -> Result<(), GaveUp> {
        let result = self.take_turns(is_enough);
        for seat in self.seats.iter().filter(|seat| seat.turns > 0) {
            info!("{}: {:.3} s in {} turns", seat.stage.name, seat.spent().as_secs_f64(), seat.turns);
        }
        result
    }

    fn take_turns(&mut self, is_enough: &dyn Fn(&Board) -> bool) -> Result<(), GaveUp> {
        let mut has_main_work = true;
        loop {
            self.task.budget.start_turn(None);
            if is_enough(self.task.board) || self.signals.end().is_some_and(|end| Instant::now() >= end) {
                self.signals.stop();
                return Ok(());
            }
            self.task.budget.check()?;
            let bids = self.bids();
            if has_main_work && bids.iter().all(|bid| self.seats[bid.seat].stage.is_in_reserve) {
                has_main_work = false;
                self.signals.main_work_is_done();
            }
            if bids.is_empty() {
                self.signals.all_work_is_done();
                return Ok(());
            }
            let start_of = |bid: &Bid| self.signals.start_of(self.seats[bid.seat].starts_after);
            let ready = bids.iter().copied().filter(|bid| start_of(bid).is_none()).collect_vec();
            if ready.is_empty() {
                self.signals.wait_for_start(bids.iter().filter_map(start_of).min().unwrap_or_else(Instant::now));
                continue;
            }
            let bid = self.fairest(&ready);
            let shortest = match bids.iter().any(|other| other.seat != bid.seat) {
                true => Some(SHORTEST_SLICE),
                false => (bids.len() > 1).then_some(SHORTEST_SLICE_AMONG_GOALS),
            };
            self.take_turn(bid, shortest)?;
        }
    }

    fn bids(&self) -> Vec<Bid> {
        let open = self.order.iter().copied().filter(|&goal| self.task.board.is_open(goal)).collect_vec();
        let is_exhausted = |seat: usize, goal: GoalId| self.seats[seat].accounts[goal.0].is_exhausted;
        let mut bids = Vec::new();
        for (seat, &goal) in (0..self.seats.len()).cartesian_product(&open) {
            let has_its_turn_come = self.seats[seat].earlier.clone().all(|earlier| is_exhausted(earlier, goal));
            if has_its_turn_come && !is_exhausted(seat, goal) {
                bids.push(Bid { seat, goal });
            }
        }
        bids
    }

    fn fairest(&mut self, bids: &[Bid]) -> Bid {
        let started = bids.iter().map(|bid| &self.seats[bid.seat]).filter(|seat| seat.turns > 0);
        let level = started.map(|seat| seat.virtual_time).min().unwrap_or_default();
        for bid in bids {
            let seat = &mut self.seats[bid.seat];
            if seat.turns == 0 && seat.virtual_time.is_zero() {
                seat.virtual_time = level;
            }
        }
        let standing = |bid: &&Bid| {
            let seat = &self.seats[bid.seat];
            (seat.virtual_time, seat.turns > 0, seat.accounts[bid.goal.0].spent)
        };
        *bids.iter().min_by_key(standing).expect("there is a bid")
    }

    /// `shortest` is `None` if nothing else waits, and then the turn is not cut off.
    fn take_turn(&mut self, Bid { seat, goal }: Bid, shortest: Option<Duration>) -> Result<(), GaveUp> {
        let slice = shortest.map(|shortest| self.seats[seat].spent().max(shortest));
        let Seat { stage, engine, virtual_time, turns, accounts, .. } = &mut self.seats[seat];
        let account = &mut accounts[goal.0];
        let started = Instant::now();
        let slice_ends = slice.map(|slice| started + slice);
        self.task.budget.start_turn(slice_ends.into_iter().chain(self.signals.end()).min());

        let _span = tracing::info_span!("turn", engine = stage.name).entered();
        let result = engine.get_or_insert_with(|| (stage.make)(self.task)).turn(goal);

        let elapsed = started.elapsed();
        account.spent += elapsed;
        *virtual_time += elapsed / stage.weight;
        *turns += 1;
        let name = &self.task.goal(goal).name;
        debug!("`{name}`: {:.3} s, {result:?}", elapsed.as_secs_f64());
        match result {
            Ok(Turn::MoreToDo) | Err(GaveUp::Preempted) => {}
            Ok(Turn::Exhausted) | Err(GaveUp::TooLarge | GaveUp::Undecided | GaveUp::Spurious) => {
                account.is_exhausted = true;
                if self.task.board.is_open(goal) {
                    info!("nothing more to try on `{name}`");
                    self.signals.end_head_start();
                }
            }
            Err(reason) => return Err(reason),
        }
        Ok(())
    }
}
