//! Zones as difference-bound matrices, after Bengtsson and Yi, "Timed automata: semantics, algorithms and tools".

mod extrapolation;

pub use extrapolation::Loosened;

/// A clock of the instance. Clock 0 is always zero, so that a bound on one clock is a bound on a difference too.
pub type Clock = u32;
pub const ORIGIN: Clock = 0;

/// `< c` is `2c`, and `<= c` is `2c + 1`, so that the smaller number is the tighter bound.
pub type Bound = i32;
pub const UNBOUNDED: Bound = i32::MAX;
pub const AT_MOST_ZERO: Bound = 1;

/// In place of the greatest constant that a clock is compared with, where there is none.
pub const NO_CONSTANT: i32 = -1;

/// `< constant`, or if it is weak, `<= constant`.
pub fn bound(constant: i32, is_weak: bool) -> Bound {
    2 * constant + i32::from(is_weak)
}

pub fn constant_of(bound: Bound) -> i32 {
    bound >> 1
}

pub fn is_weak(bound: Bound) -> bool {
    bound & 1 == 1
}

/// The greatest constant for which no path through a matrix of so many clocks overflows.
pub fn greatest_constant(clocks: usize) -> i32 {
    (1 << 26) / (clocks as i32 + 1)
}

/// The bound on a sum of two differences. It is weak only if both are.
#[inline(always)]
fn add(a: Bound, b: Bound) -> Bound {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a + b - ((a | b) & 1) }
}

/// `left - right` is within `bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub left: Clock,
    pub right: Clock,
    pub bound: Bound,
}

impl Constraint {
    pub fn negated(self) -> Self {
        Self { left: self.right, right: self.left, bound: 1 - self.bound }
    }

    /// Whether enough time makes it false, if all clocks run.
    #[inline]
    pub fn is_deadline(self) -> bool {
        self.right == ORIGIN
    }
}

/// What a step leaves in a clock: the old value of `source`, plus `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reset {
    pub clock: Clock,
    pub source: Clock,
    pub offset: i32,
}

/// A convex set of clock values that is not empty. Every bound is as tight as the others imply.
///
/// It tracks only some clocks, and says nothing of the others.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Zone {
    /// In ascending order, from [`ORIGIN`].
    pub clocks: Vec<Clock>,
    /// Row `i` and column `j` bound `clocks[i] - clocks[j]`.
    pub bounds: Vec<Bound>,
}

impl Clone for Zone {
    fn clone(&self) -> Self {
        Self { clocks: self.clocks.clone(), bounds: self.bounds.clone() }
    }

    /// Keeps the allocations, which a derived one would not.
    fn clone_from(&mut self, other: &Self) {
        self.clocks.clone_from(&other.clocks);
        self.bounds.clone_from(&other.bounds);
    }
}

impl Zone {
    /// All values of the clocks from 1 to `count`, negative ones too.
    pub fn universe(count: usize) -> Self {
        let size = count + 1;
        let mut bounds = vec![UNBOUNDED; size * size];
        bounds.iter_mut().step_by(size + 1).for_each(|own| *own = AT_MOST_ZERO);
        Self { clocks: (0..size as Clock).collect(), bounds }
    }

    #[inline]
    pub fn position(&self, clock: Clock) -> Option<usize> {
        self.clocks.iter().position(|&tracked| tracked == clock)
    }

    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> Bound {
        self.bounds[row * self.clocks.len() + column]
    }

    /// The bound on `left - right`, if both are tracked.
    pub fn difference(&self, left: Clock, right: Clock) -> Option<Bound> {
        Some(self.at(self.position(left)?, self.position(right)?))
    }

    /// `Some` if `constraint` has one truth value throughout the zone.
    #[inline]
    pub fn decides(&self, constraint: Constraint) -> Option<bool> {
        let row = self.position(constraint.left)?;
        let column = self.position(constraint.right)?;
        if self.at(row, column) <= constraint.bound {
            return Some(true);
        }
        (add(self.at(column, row), constraint.bound) < AT_MOST_ZERO).then_some(false)
    }

    /// Keeps the part that meets `constraint`. If there is none, it returns `false` and changes nothing.
    ///
    /// A constraint on a clock that is not tracked is ignored, which can only leave the zone too large.
    pub fn constrain(&mut self, constraint: Constraint) -> bool {
        let Some(left) = self.position(constraint.left) else { return true };
        let Some(right) = self.position(constraint.right) else { return true };
        if self.at(left, right) <= constraint.bound {
            return true;
        }
        if add(self.at(right, left), constraint.bound) < AT_MOST_ZERO {
            return false;
        }
        for row in 0..self.clocks.len() {
            let to_right = add(self.at(row, left), constraint.bound);
            if to_right < self.at(row, right) {
                self.tighten_row(row, to_right, right);
            }
        }
        true
    }

    /// Like `constrain`, but if it fails the zone is of no use.
    pub fn constrain_all(&mut self, constraints: &[Constraint]) -> bool {
        let mut others = constraints.iter().filter(|constraint| !constraint.is_deadline());
        others.all(|&constraint| self.constrain(constraint)) && self.constrain_from_above(constraints)
    }

    /// Keeps the part that meets the deadlines among `constraints`, in one pass for them all.
    ///
    /// Each is an edge to the origin, which a shortest path visits at most once.
    fn constrain_from_above(&mut self, constraints: &[Constraint]) -> bool {
        let size = self.clocks.len();
        let mut has_changed = false;
        for limit in constraints.iter().filter(|limit| limit.is_deadline()) {
            let Some(column) = self.position(limit.left) else { continue };
            if self.at(column, 0) <= limit.bound {
                continue;
            }
            if add(self.at(0, column), limit.bound) < AT_MOST_ZERO {
                return false;
            }
            self.bound_through(column, limit.bound);
            has_changed = true;
        }
        if has_changed {
            for row in 1..size {
                self.tighten_row(row, self.at(row, 0), 0);
            }
        }
        true
    }

    /// Tightens the upper bound of each clock by the path to the one in `column`, which is within `limit`.
    #[inline]
    fn bound_through(&mut self, column: usize, limit: Bound) {
        for row in self.bounds.chunks_exact_mut(self.clocks.len()).skip(1) {
            row[0] = row[0].min(add(row[column], limit));
        }
    }

    /// Tightens `row` by the paths that reach `via` within `to_via` and go on from there.
    #[inline]
    fn tighten_row(&mut self, row: usize, to_via: Bound, via: usize) {
        let size = self.clocks.len();
        let rows = [row * size..(row + 1) * size, via * size..(via + 1) * size];
        let [own, onwards] = self.bounds.get_disjoint_mut(rows).expect("no cycle is negative");
        for (entry, &rest) in own.iter_mut().zip(&*onwards) {
            *entry = (*entry).min(add(to_via, rest));
        }
    }

    /// Lets time pass for as long as `limits` hold, which they do throughout the zone now.
    pub fn delay(&mut self, limits: &[Constraint]) {
        let size = self.clocks.len();
        for row in 1..size {
            self.bounds[row * size] = UNBOUNDED;
        }
        // The zone only grows, so the bounds between clocks stay tight.
        for limit in limits.iter().filter(|limit| limit.is_deadline()) {
            let Some(column) = self.position(limit.left) else { continue };
            self.bound_through(column, limit.bound);
        }
    }

    /// The least zone that holds all that any delay leads to, while the clocks in `stopped` stand still.
    pub fn delay_without(&mut self, stopped: &[Clock]) {
        let size = self.clocks.len();
        let stands = |clock: &Clock| *clock == ORIGIN || stopped.contains(clock);
        for (row, _) in self.bounds.chunks_exact_mut(size).zip(&self.clocks).filter(|(_, clock)| !stands(clock)) {
            for (entry, _) in row.iter_mut().zip(&self.clocks).filter(|(_, clock)| stands(clock)) {
                *entry = UNBOUNDED;
            }
        }
    }

    /// Becomes the image of `old` under `resets`, on the clocks that this zone tracks now.
    ///
    /// All resets read `old`, and the last for a clock counts. A clock that `old` does not track is anywhere from 0 up.
    pub fn assign(&mut self, old: &Zone, resets: &[Reset], sources: &mut Vec<Source>) {
        sources.clear();
        for &clock in &self.clocks {
            sources.push(match resets.iter().rfind(|reset| reset.clock == clock) {
                Some(reset) => Source::of(old, reset.source, reset.offset),
                None => Source::of(old, clock, 0),
            });
        }
        let size = self.clocks.len();
        let old_size = old.clocks.len();
        self.bounds.clear();
        for source in sources.iter() {
            let row = &old.bounds[source.position * old_size..][..old_size];
            self.bounds.extend(sources.iter().map(|column| row[column.position]));
        }
        for (own, source) in sources.iter().enumerate().filter(|(_, source)| source.offset != 0 || source.is_free) {
            for other in (0..size).filter(|&other| other != own) {
                let ahead = add(self.at(own, other), bound(source.offset, true));
                self.bounds[own * size + other] = if source.is_free { UNBOUNDED } else { ahead };
                self.bounds[other * size + own] = add(self.at(other, own), bound(-source.offset, true));
            }
        }
    }

    /// Whether no constant in it is greater than `limit`, either way.
    pub fn fits(&self, limit: i32) -> bool {
        let limit = bound(limit, true);
        self.bounds.iter().fold(true, |fits, &bound| fits & ((bound == UNBOUNDED) | (bound.abs() <= limit)))
    }

    /// Whether it holds all of `other`, which tracks the same clocks.
    pub fn includes(&self, other: &Zone) -> bool {
        includes(&self.bounds, &other.bounds)
    }

    /// Its bounds, as constraints.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let pairs = self.clocks.iter().flat_map(|&left| self.clocks.iter().map(move |&right| (left, right)));
        let all = pairs.zip(&self.bounds).map(|((left, right), &bound)| Constraint { left, right, bound });
        all.filter(|constraint| constraint.left != constraint.right && constraint.bound != UNBOUNDED)
    }
}

/// Whether the first matrix is nowhere tighter than the second.
#[inline]
pub fn includes<T: Ord>(outer: &[T], inner: &[T]) -> bool {
    // A block has no branches, so it is compared in vector registers.
    const BLOCK: usize = 16;
    let within = |outer: &[T], inner: &[T]| outer.iter().zip(inner).fold(true, |all, (a, b)| all & (a >= b));
    let (outer_blocks, outer_rest) = outer.as_chunks::<BLOCK>();
    let (inner_blocks, inner_rest) = inner.as_chunks::<BLOCK>();
    outer_blocks.iter().zip(inner_blocks).all(|(outer, inner)| within(outer, inner)) && within(outer_rest, inner_rest)
}

/// Where a clock gets its value from in [`Zone::assign`].
#[derive(Clone, Copy)]
pub struct Source {
    position: usize,
    offset: i32,
    /// The value is only known to be at least that.
    is_free: bool,
}

impl Source {
    #[inline]
    fn of(old: &Zone, clock: Clock, offset: i32) -> Self {
        let position = old.position(clock);
        Self { position: position.unwrap_or(0), offset, is_free: position.is_none() }
    }
}
