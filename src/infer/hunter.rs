//! The search for bugs that runs beside inference: several instances, each deepened in turn.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::budget::GaveUp;
use crate::check::Task;
use crate::search::Hunt;
use crate::semantics::name_witnesses;
use crate::wording::count;

const SIZES: usize = 4;
/// Larger instances join, up to this size, if short runs on the largest are cheap to search or all are done.
const LARGEST: usize = 16;
const SHORT_RUN: usize = 1;
const CHEAP: Duration = Duration::from_millis(100);
const MAX_DEPTH: usize = 60;
/// Transitions times steps in one unrolling, to keep its memory small.
const MAX_UNROLLED: usize = 6000;
const MAX_UNROLLED_OF_LARGER: usize = 600;
const FIRST_EFFORT: u32 = 100_000;

struct Front<'t> {
    n: usize,
    /// Made on its first turn, and dropped after its last.
    hunt: Option<Hunt<'t>>,
    /// The number of depths that are done.
    searched: usize,
    spent: Duration,
    effort: u32,
    done: bool,
}

impl Front<'_> {
    fn new(n: usize) -> Self {
        Self { n, hunt: None, searched: 0, spent: Duration::ZERO, effort: FIRST_EFFORT, done: false }
    }

    fn is_cheap(&self) -> bool {
        self.spent < CHEAP && self.searched > SHORT_RUN && !self.done
    }
}

pub struct Hunter<'t> {
    task: &'t Task<'t>,
    fronts: Vec<Front<'t>>,
}

impl<'t> Hunter<'t> {
    pub fn new(task: &'t Task<'t>) -> Self {
        // A property about many processes may need them all to break.
        let widths = task.board.open().into_iter().map(|goal| name_witnesses(&task.formulas[goal].not(), 0).1);
        let wide_enough = widths.filter_map(|width| task.sizes.allowed().find(|&n| n >= width));
        let fronts = task.sizes.allowed().take(SIZES).chain(wide_enough).sorted().dedup().map(Front::new);
        Self { task, fronts: fronts.collect() }
    }

    pub fn spent(&self) -> Duration {
        self.fronts.iter().map(|front| front.spent).sum()
    }

    /// What has been ruled out.
    pub fn bounds(&self) -> Option<String> {
        let depths = self.fronts.iter().filter_map(|front| Some((front.searched.checked_sub(1)?, front.n)));
        let depths = depths.collect_vec();
        let larger = depths.get(SIZES..).unwrap_or_default();
        let each = depths.iter().take(SIZES).map(|(depth, n)| format!("{} for N = {n}", count(*depth, "step")));
        let least = larger.iter().map(|(depth, _)| depth).min();
        let sizes = larger.iter().map(|(_, n)| n).join(", ");
        let mut searched = each.chain(least.map(|depth| format!("{} for N = {sizes}", count(*depth, "step"))));
        Some(searched.join(", ")).filter(|bounds| !bounds.is_empty()).map(|bounds| format!("no violation in {bounds}"))
    }

    /// One more depth on the instance that has had the least time. `false` when nothing is left to do.
    /// Unless `patient`, it returns soon, and a hard depth takes several calls.
    pub fn step(&mut self, patient: bool) -> Result<bool, GaveUp> {
        let (task, goals, started) = (self.task, self.task.board.open(), Instant::now());
        let is_idle = self.fronts.iter().all(|front| front.done);
        if let Some(largest) = self.fronts.last().filter(|front| is_idle || front.is_cheap()).map(|front| front.n) {
            self.fronts.extend(task.sizes.up_to(LARGEST).find(|&n| n > largest).map(Front::new));
        }
        let fronts = self.fronts.iter_mut().filter(|front| !front.done && !goals.is_empty());
        // Few bugs take just one process, or many, so those sizes get less of the time.
        let is_among_smallest = |n: usize| task.sizes.allowed().take(SIZES).contains(&n);
        let Some(front) =
            fronts.min_by_key(|front| front.spent * if front.n > 1 && is_among_smallest(front.n) { 1 } else { 8 })
        else {
            return Ok(false);
        };
        let mut deepen = || {
            let hunt = match &mut front.hunt {
                Some(hunt) => hunt,
                none => none.insert(Hunt::new(task, &goals, front.n)?),
            };
            hunt.unrolling.query.solver.limit_effort(Some(if patient {
                front.effort.saturating_mul(8)
            } else {
                front.effort
            }));
            hunt.next_depth_with(&goals, |goal, run| task.post_shortened(goal, run))?;
            front.searched = hunt.searched;
            let most = if is_among_smallest(front.n) { MAX_UNROLLED } else { MAX_UNROLLED_OF_LARGER };
            Ok(hunt.searched > MAX_DEPTH || hunt.unrolling.size() > most)
        };
        match deepen() {
            Ok(done) => front.done = done,
            Err(GaveUp::Undecided) => {
                (front.effort, front.done) = (front.effort.saturating_mul(2), front.effort == u32::MAX)
            }
            Err(GaveUp::TooLarge) => front.done = true,
            Err(reason) => return Err(reason),
        }
        front.hunt.take_if(|_| front.done);
        front.spent += started.elapsed();
        Ok(true)
    }
}
