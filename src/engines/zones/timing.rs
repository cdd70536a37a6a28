//! Finds the delays that make a path of the zone graph a run.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Move, Readings, Run, State};
use crate::kernel::zones::dbm::{Clock, Constraint, ORIGIN, constant_of, is_weak};
use crate::kernel::zones::{Action, End, Hop, Layout, Path, Place};
use crate::logic::{Frame, Rational, Sort, Symbol, Term};
use crate::solver::{Population, Solver};

/// How often a loop is gone round before the round that has to repeat exactly.
const LEAD_INS: [usize; 4] = [0, 1, 3, 8];

/// A run along a path.
pub struct Timed {
    pub run: Run,
    /// For each hop, and then for the end, the number of moves before its delay.
    starts: Vec<usize>,
    /// For each hop, the number of moves before its action.
    pub arrivals: Vec<usize>,
    loop_from: Option<usize>,
}

impl Timed {
    /// The number of moves before its loop, if it has one.
    pub fn before_loop(&self) -> Option<usize> {
        self.loop_from.map(|hop| self.starts[hop])
    }
}

/// `None` if no run follows `path`. With `must_diverge`, its loop has to take time.
pub fn time(layout: &Layout, path: &Path, must_diverge: bool, budget: &Budget) -> Result<Option<Timed>, GaveUp> {
    if changes_its_mind(&path.hops) {
        return Ok(None);
    }
    let Some((_, End::Loop { from })) = path.wait else {
        let mut schedule = Schedule::new(layout);
        path.hops.iter().for_each(|hop| schedule.add(hop));
        let mut timed = schedule.solve(&path.hops.iter().collect_vec(), None, budget)?;
        if let (Some(timed), Some((_, End::Waits))) = (&mut timed, path.wait) {
            timed.run.moves.push(delay(layout, Rational::ONE, &[]));
        }
        return Ok(timed);
    };
    let round = &path.hops[from..];
    for lead_in in LEAD_INS {
        let mut hops = path.hops[..from].iter().chain(std::iter::repeat_n(round, lead_in).flatten()).collect_vec();
        let mut schedule = Schedule::new(layout);
        // The timer only made sure that time can pass in the loop.
        schedule.ignores_timer = true;
        hops.iter().for_each(|hop| schedule.add(hop));
        schedule.repeat(round, must_diverge);
        let loop_from = hops.len();
        hops.extend(round);
        if let Some(timed) = schedule.solve(&hops, Some(loop_from), budget)? {
            return Ok(Some(timed));
        }
    }
    Ok(None)
}

/// Whether one read through `none` gives two values with no transition between them.
fn changes_its_mind(hops: &[Hop]) -> bool {
    hops.split_inclusive(|hop| matches!(hop.action, Action::Fire { .. })).any(|stretch| {
        let readings = stretch.iter().flat_map(|hop| &hop.readings).map(|it| (it.variable, &it.subscripts, it.value));
        !readings.unique().map(|(variable, subscripts, _)| (variable, subscripts)).all_unique()
    })
}

/// The constraints on the times of the hops so far.
struct Schedule<'p> {
    layout: &'p Layout<'p>,
    /// For each clock, its value at the start and now.
    initial: Vec<Term>,
    values: Vec<Term>,
    /// Of each hop.
    times: Vec<Term>,
    last: Option<&'p Hop>,
    facts: Vec<Term>,
    ignores_timer: bool,
}

fn unknown(id: usize, hop: usize) -> Term {
    Term::read(Symbol { id: id as u32, frame: Frame::State(hop as u32) }, Sort::Real, [])
}

impl<'p> Schedule<'p> {
    fn new(layout: &'p Layout<'p>) -> Self {
        let clocks = (1..=layout.clocks.len() + 1).map(|clock| unknown(clock, 0));
        let values = [Term::int(0)].into_iter().chain(clocks).collect_vec();
        let initial = values.clone();
        Self { layout, initial, values, times: Vec::new(), last: None, facts: Vec::new(), ignores_timer: false }
    }

    fn timer(&self) -> Clock {
        self.layout.clocks.len() as Clock + 1
    }

    fn in_time_units(&self, constant: i32) -> Term {
        Term::number(&Rational::from(i64::from(constant)) / &self.layout.scale.into())
    }

    fn holds(&self, constraints: impl IntoIterator<Item = Constraint>) -> Term {
        let heeded = constraints.into_iter().filter(|it| !self.ignores_timer || it.right != self.timer());
        Term::all(heeded.map(|Constraint { left, right, bound }| {
            let difference = self.values[left as usize].minus(&self.values[right as usize]);
            let constant = self.in_time_units(constant_of(bound));
            if is_weak(bound) { difference.at_most(&constant) } else { difference.less(&constant) }
        }))
    }

    fn add(&mut self, hop: &'p Hop) {
        let now = self.times.last().cloned().unwrap_or(Term::int(0));
        let time = match self.last.map(|last| &last.conditions) {
            Some(conditions) if conditions.can_wait => {
                let time = unknown(0, self.times.len());
                let duration = time.minus(&now);
                let can_start = self.holds(conditions.running.iter().copied());
                for clock in (1..=self.timer()).filter(|clock| !conditions.stopped.contains(clock)) {
                    self.values[clock as usize] = self.values[clock as usize].plus(&duration);
                }
                let can_end = self.holds(conditions.running.iter().map(|&limit| conditions.at_end(limit)));
                self.facts.push(now.at_most(&time));
                self.facts.push(now.less(&time).implies(&can_start.and(&can_end)));
                self.facts.push(self.holds(conditions.invariant.iter().copied()));
                time
            }
            _ => now,
        };
        self.times.push(time);
        self.facts.push(self.holds(hop.guard.iter().copied()));
        let old = self.values.clone();
        for reset in &hop.resets {
            self.values[reset.clock as usize] = old[reset.source as usize].plus(&self.in_time_units(reset.offset));
        }
        self.facts.push(self.holds(hop.conditions.invariant.iter().copied()));
        self.last = Some(hop);
    }

    /// Adds `round`, such that it can be gone through again and again with the same delays.
    fn repeat(&mut self, round: &'p [Hop], must_diverge: bool) {
        let before = self.values.clone();
        let began = self.times[self.times.len() - 1].clone();
        round.iter().for_each(|hop| self.add(hop));
        let takes_time = began.less(&self.times[self.times.len() - 1]);
        let resets = round.iter().flat_map(|hop| &hop.resets).filter(|it| it.clock != it.source || it.offset != 0);
        let set = resets.map(|reset| reset.clock).chain([ORIGIN]).unique().collect_vec();
        for &clock in set.iter().filter(|&&clock| clock != self.layout.clocks.len() as Clock + 1) {
            self.facts.push(before[clock as usize].equals(&self.values[clock as usize]));
        }
        // The other clocks grow without bound if the round takes time.
        let limits =
            round.iter().flat_map(|it| [&it.guard, &it.conditions.invariant, &it.conditions.running]).flatten();
        if limits.into_iter().any(|limit| !set.contains(&limit.left) && set.contains(&limit.right)) {
            self.facts.push(takes_time.not());
        }
        if must_diverge {
            self.facts.push(takes_time);
        }
    }

    fn solve(self, hops: &[&Hop], loop_from: Option<usize>, budget: &Budget) -> Result<Option<Timed>, GaveUp> {
        if self.layout.clocks.is_empty() && !hops.iter().any(|hop| !hop.guard.is_empty()) && loop_from.is_none() {
            return Ok(Some(self.run(hops, loop_from, |_| Rational::ZERO)));
        }
        let mut solver = Solver::new(Population::Exactly(self.layout.n), budget);
        self.facts.iter().unique().for_each(|fact| solver.assert(fact));
        if !solver.check(&[])?.is_sat() {
            return Ok(None);
        }
        Ok(Some(self.run(hops, loop_from, |term| solver.model().value(term))))
    }

    fn run(&self, hops: &[&Hop], loop_from: Option<usize>, value: impl Fn(&Term) -> Rational) -> Timed {
        let layout = self.layout;
        let run = Run { n: layout.n, start: State::default(), moves: Vec::new(), arbitrary: vec![Readings::new()] };
        let mut timed = Timed { run, starts: Vec::new(), arrivals: Vec::new(), loop_from };
        let Run { start, moves, arbitrary, .. } = &mut timed.run;
        for (position, hop) in hops.iter().enumerate() {
            timed.starts.push(moves.len());
            let earlier = position.saturating_sub(1);
            let duration = &value(&self.times[position]) - &value(&self.times[earlier]);
            if !duration.is_zero() {
                moves.push(delay(layout, duration, &hops[earlier].conditions.stopped));
            }
            timed.arrivals.push(moves.len());
            let stretch = arbitrary.last_mut().expect("there is a first");
            for reading in hop.readings.iter().filter(|it| layout.site(it.variable, &it.subscripts).is_none()) {
                let subscripts = reading.subscripts.iter().map(|&id| id.into()).collect();
                stretch.insert((reading.variable, subscripts), layout.value(reading.variable, reading.value));
            }
            match &hop.action {
                Action::Start(cells) => *start = state(layout, cells, |clock| value(&self.initial[clock as usize])),
                Action::Fire { transition, movers } => {
                    moves.push(Move::Fire { transition: *transition, movers: movers.clone() });
                    arbitrary.push(Readings::new());
                }
                Action::Observe => {}
            }
        }
        timed
    }
}

/// The interpreter's state with these cells and clocks.
pub fn state(layout: &Layout, cells: &[i32], clock: impl Fn(Clock) -> Rational) -> State {
    let values = layout.sites.iter().map(|site| match site.place {
        Place::Fixed(value) => layout.value(site.variable, value),
        Place::Cell(cell) => layout.value(site.variable, cells[cell as usize].into()),
        Place::Clock(own) => clock(own),
    });
    values.collect()
}

fn delay(layout: &Layout, duration: Rational, stopped: &[Clock]) -> Move {
    let gains = layout.sites.iter().map(|site| match site.place {
        Place::Clock(clock) if !stopped.contains(&clock) => duration.clone(),
        _ => Rational::ZERO,
    });
    Move::Wait { gains: gains.collect(), duration }
}
