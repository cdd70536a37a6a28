//! The search for bugs that runs beside the provers: several instances, each deepened in turn, and beside them the
//! simulation of large ones.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::search::InstanceSearch;
use super::shorten::post_shortened;
use crate::base::budget::GaveUp;
use crate::engines::climb::Climber;
use crate::engines::{Engine, Task, Turn};
use crate::kernel::width;
use crate::outcome::GoalId;

/// The smallest sizes, which hold nearly every bug, are searched from the start.
const FIRST_SIZES: usize = 4;
/// Larger sizes join, up to this one, while short runs on the largest are cheap to search.
const LARGEST_WHILE_BUSY: usize = 16;
/// They join up to this one when there is nothing else to do.
const LARGEST: usize = 64;
const CHEAP: Duration = Duration::from_millis(100);
/// Few bugs take just one process, or many, so time on those sizes counts this many times.
const UNLIKELY: u32 = 8;
/// All sizes go this deep, and then larger ones join. Only after that does any go deeper.
const SHALLOW: usize = 60;
const MAX_DEPTH: usize = 1000;
/// Transitions times steps in one unrolling, to keep its memory small.
const MAX_UNROLLED: usize = 6000;
const MAX_UNROLLED_OF_LARGER: usize = 600;
const FIRST_EFFORT: u32 = 800_000;
/// Goals that hold others up get a search of their own only while there are fewer than this.
const MAX_FRONTS: usize = 32;
/// Simulation of large instances begins when the unrollings have had this long,
const BEFORE_CLIMBING: Duration = Duration::from_millis(30);
/// and its time then counts this many times.
const CLIMBING_COST: u32 = 2;

/// The sizes that some [`BugSearch`] has taken on, so that several can share the work.
#[derive(Default)]
pub struct Sizes {
    unrolled: Mutex<BTreeSet<usize>>,
    /// Some search simulates the large ones.
    has_climber: AtomicBool,
}

impl Sizes {
    /// `false` if it is taken.
    fn claim(&self, n: usize) -> bool {
        self.unrolled.lock().unwrap_or_else(PoisonError::into_inner).insert(n)
    }
}

pub struct BugSearch<'t> {
    task: Task<'t>,
    sizes: Arc<Sizes>,
    fronts: Vec<Front<'t>>,
    /// The size that it last took on has shown itself cheap.
    wants_larger: bool,
    climber: Option<Climber<'t>>,
    time_unrolling: Duration,
    time_climbing: Duration,
}

/// The search on one instance for some of the goals.
struct Front<'t> {
    search: InstanceSearch<'t>,
    is_among_first: bool,
    spent: Duration,
    effort: u32,
}

impl Front<'_> {
    fn weighted_time(&self) -> Duration {
        let is_likely = self.is_among_first && self.search.n > 1;
        self.spent * if is_likely { 1 } else { UNLIKELY }
    }

    fn is_full(&self) -> bool {
        let most = if self.is_among_first { MAX_UNROLLED } else { MAX_UNROLLED_OF_LARGER };
        self.search.searched > MAX_DEPTH || self.search.size() > most
    }
}

impl Engine for BugSearch<'_> {
    /// One more depth on the instance that has had the least time. It serves all the goals at once.
    fn turn(&mut self, _: GoalId) -> Result<Turn, GaveUp> {
        self.drop_finished();
        self.admit_larger();
        let is_climbers_turn =
            self.fronts.is_empty() || self.time_unrolling > BEFORE_CLIMBING + self.time_climbing * CLIMBING_COST;
        if let Some(climber) = self.climber.as_mut().filter(|climber| is_climbers_turn && !climber.is_done()) {
            let started = Instant::now();
            let result = climber.advance();
            self.time_climbing += started.elapsed();
            return result.map(|()| Turn::MoreToDo);
        }
        let standing = |front: &Front| (front.search.searched > SHALLOW, front.weighted_time());
        let Some(next) = self.fronts.iter().position_min_by_key(|front| standing(front)) else {
            return Ok(Turn::Exhausted);
        };
        let started = Instant::now();
        let result = self.deepen(next);
        let is_largest = self.fronts.iter().all(|other| other.search.n <= self.fronts[next].search.n);
        let front = &mut self.fronts[next];
        front.spent += started.elapsed();
        self.time_unrolling += started.elapsed();
        self.wants_larger |= is_largest && front.spent < CHEAP && front.search.searched == 2;
        match result {
            Ok(()) if !front.is_full() => {}
            Ok(()) | Err(GaveUp::TooLarge | GaveUp::Undecided) => drop(self.fronts.remove(next)),
            Err(reason) => return Err(reason),
        }
        Ok(Turn::MoreToDo)
    }
}

impl<'t> BugSearch<'t> {
    pub fn new(task: Task<'t>, sizes: Arc<Sizes>) -> Self {
        let is_first = !sizes.has_climber.swap(true, Ordering::Relaxed);
        let mut search = Self {
            task,
            sizes,
            fronts: Vec::new(),
            wants_larger: false,
            climber: is_first.then(|| Climber::new(task)),
            time_unrolling: Duration::ZERO,
            time_climbing: Duration::ZERO,
        };
        // A property about many processes may need them all to break.
        let widths = task.board.open().into_iter().map(|goal| width(task.formula(goal)));
        let wide_enough = widths.filter_map(|width| task.system.instances().find(|&n| n >= width));
        for n in task.system.instances().take(FIRST_SIZES).chain(wide_enough).sorted() {
            search.take_on(n);
        }
        search
    }

    /// `false` if some search has this size already.
    fn take_on(&mut self, n: usize) -> bool {
        let is_free = self.sizes.claim(n);
        if is_free {
            self.fronts.push(Front {
                search: InstanceSearch::new(self.task, self.task.board.open(), n),
                is_among_first: self.task.system.instances().take(FIRST_SIZES).contains(&n),
                spent: Duration::ZERO,
                effort: FIRST_EFFORT,
            });
        }
        is_free
    }

    /// Leaves the goals that are settled, or known to be safe for a size however long the run.
    fn drop_finished(&mut self) {
        let board = self.task.board;
        for Front { search, .. } in &mut self.fronts {
            let n = Some(search.n);
            search.goals.retain(|&goal| board.reason(goal, |reason| reason.established.safe_up_to < n) == Some(true));
        }
        self.fronts.retain(|front| !front.search.open_goals().is_empty());
    }

    fn admit_larger(&mut self) {
        let is_idle = self.fronts.iter().all(|front| front.search.searched > SHALLOW);
        let largest = match std::mem::take(&mut self.wants_larger) {
            _ if is_idle => LARGEST,
            true => LARGEST_WHILE_BUSY,
            false => return,
        };
        for n in self.task.system.instances().take_while(|&n| n <= largest) {
            if self.take_on(n) {
                return;
            }
        }
    }

    /// `Undecided` only if no effort is enough.
    fn deepen(&mut self, position: usize) -> Result<(), GaveUp> {
        let task = self.task;
        let front = &mut self.fronts[position];
        task.budget.report(|| format!("searching runs of {} steps, N = {}", front.search.searched, front.search.n));
        match front.search.next_depth(Some(front.effort), &|goal, run| post_shortened(task, goal, run)) {
            Err(GaveUp::Undecided) if front.effort < u32::MAX => self.set_hard_goals_aside(position),
            result => result,
        }
    }

    /// After a query that was too hard: gives the goals that are too hard by themselves a front with more effort, so
    /// that they do not keep the search from the bugs of the others.
    fn set_hard_goals_aside(&mut self, position: usize) -> Result<(), GaveUp> {
        let task = self.task;
        let has_room = self.fronts.len() < MAX_FRONTS;
        let front = &mut self.fronts[position];
        let open = front.search.open_goals();
        let mut hard = Vec::new();
        for &goal in open.iter().filter(|_| open.len() > 1 && has_room) {
            match front.search.ask(vec![goal], Some(front.effort), &|goal, run| post_shortened(task, goal, run)) {
                Err(GaveUp::Undecided) => hard.push(goal),
                result => result?,
            }
        }
        let more_effort = front.effort.saturating_mul(2);
        if hard.is_empty() || hard.len() == open.len() {
            front.effort = more_effort;
            return Ok(());
        }
        front.search.goals.retain(|goal| !hard.contains(goal));
        let mut search = InstanceSearch::new(task, hard, front.search.n);
        search.searched = front.search.searched;
        let aside = Front { search, effort: more_effort, ..*front };
        self.fronts.push(aside);
        Ok(())
    }
}
