//! The successors of a symbolic state: a step, and then any delay.
//!
//! Every state that a step and a delay lead to lies, renamed perhaps, in one of the successors. That is all that a proof
//! needs of them.

use super::bounds::{Constants, Local};
use super::circuit::NodeId;
use super::conditions::Conditions;
use super::dbm::{Clock, Constraint, Loosened, NO_CONSTANT, ORIGIN, Reset, Source, Zone, bound};
use super::graph::{Graph, State};
use super::machine::Machine;
use super::program::{Guard, Step, Target};
use super::symmetry::{Renaming, Sorter, Symmetry};
use super::{Stop, Unfit};

/// Gets each successor, which is `next` of the stepper.
pub trait Visit<'g>: FnMut(&Stepper<'g>) -> Result<(), Stop> {}
impl<'g, F: FnMut(&Stepper<'g>) -> Result<(), Stop>> Visit<'g> for F {}

/// Which successors are meant.
#[derive(Clone, Copy)]
pub enum Expansion<'g> {
    /// The initial states.
    Start,
    Steps,
    /// No step is taken, and the timer starts where this holds.
    Where(&'g Guard),
    /// No step is taken, and the timer starts anew once it has reached this.
    Tick(i32),
}

/// Keeps to a part of the graph.
#[derive(Clone, Copy, Default)]
pub struct Confinement {
    /// One more invariant.
    pub formula: Option<NodeId>,
    /// The timer is tracked, and is compared with this from below.
    pub timer: Option<i32>,
}

pub struct Stepper<'g> {
    pub graph: &'g Graph<'g>,
    pub symmetry: &'g Symmetry,
    pub confinement: Confinement,
    /// In the state that is left.
    pub before: Machine<'g>,
    /// In the state that is entered, before it is renamed.
    pub after: Machine<'g>,
    /// The one that is being taken, if it is one of the model's.
    pub step: Option<&'g Step>,
    pub resets: Vec<Reset>,
    pub conditions: Conditions,
    pub next: State,
    /// What has been done to `next`.
    pub renaming: Renaming,
    local: Local,
    renamed_local: Local,
    entered: Zone,
    spare: Zone,
    candidates: Vec<u32>,
    sources: Vec<Source>,
    loosened: Loosened,
    sorter: Sorter,
}

impl<'g> Stepper<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        Self {
            graph,
            symmetry: &graph.symmetry,
            confinement: Confinement::default(),
            before: Machine::new(graph, &graph.program.circuit),
            after: Machine::new(graph, &graph.program.circuit),
            step: None,
            resets: Vec::new(),
            conditions: Conditions::default(),
            next: State::default(),
            renaming: Renaming::default(),
            local: Local::default(),
            renamed_local: Local::default(),
            entered: Zone::default(),
            spare: Zone::default(),
            candidates: Vec::new(),
            sources: Vec::new(),
            loosened: Loosened::default(),
            sorter: Sorter::default(),
        }
    }

    /// Makes `state` the one that is left.
    pub fn leave(&mut self, state: &State) {
        self.before.cells.clone_from(&state.cells);
        self.before.whole.clone_from(&state.zone);
        self.before.forget();
    }

    /// The clocks that the zones of these cells track.
    pub fn tracked(&mut self, cells: &[i32], clocks: &mut Vec<Clock>) {
        read_constants(self.graph, self.confinement, cells, &mut self.local);
        self.local.active(clocks);
    }

    pub fn expand(&mut self, expansion: Expansion<'g>, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        match expansion {
            Expansion::Start => self.initial(visit),
            Expansion::Steps => self.each_step(|stepper| stepper.enter(visit).map(|()| true)),
            Expansion::Where(guard) => {
                self.before.restart();
                while self.before.next_way(guard)? {
                    self.stay(visit)?;
                }
                Ok(())
            }
            Expansion::Tick(time) => {
                let is_due = Constraint { left: ORIGIN, right: self.graph.timer(), bound: bound(-time, true) };
                if self.before.narrow(&[is_due]) { self.stay(visit) } else { Ok(()) }
            }
        }
    }

    fn initial(&mut self, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        let program = &self.graph.program;
        let ordinary = std::mem::replace(&mut self.before, Machine::new(self.graph, &program.start.circuit));
        self.before.cells = vec![0; program.layout.cells.len()];
        self.before.whole = Zone::universe(program.layout.clocks.len());
        let timer = self.confinement.timer.map(|_| Reset { clock: self.graph.timer(), source: ORIGIN, offset: 0 });
        let mut enumerate = || {
            while self.before.next_way(&program.start.step.guard)? {
                let zone = self.before.zone();
                if let Some(&clock) = zone.clocks.iter().find(|&&clock| !is_at_least(zone, clock, 0)) {
                    return Err(self.negative(clock));
                }
                if self.write(&program.start.step)? {
                    self.step = None;
                    self.resets.extend(timer);
                    self.enter(visit)?;
                }
            }
            Ok(())
        };
        let result = enumerate();
        self.before = ordinary;
        result
    }

    /// Calls `job` for each way to take a step, with its writes done, until it returns `false`.
    pub fn each_step(&mut self, mut job: impl FnMut(&mut Self) -> Result<bool, Stop>) -> Result<(), Stop> {
        let program = &self.graph.program;
        self.candidates.clear();
        program.step_index.visit(&self.before.cells, &mut |&step| self.candidates.push(step));
        for position in 0..self.candidates.len() {
            let step = &program.steps[self.candidates[position] as usize];
            self.before.restart();
            while self.before.next_way(&step.guard)? {
                if self.write(step)? && !job(self)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Stays in the cells and the part of the zone that `before` has come to, and starts the timer anew.
    fn stay(&mut self, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        self.step = None;
        self.after.cells.clone_from(&self.before.cells);
        self.after.forget();
        self.resets.clear();
        self.resets.push(Reset { clock: self.graph.timer(), source: ORIGIN, offset: 0 });
        self.enter(visit)
    }

    /// Sets the cells of `after`, and `resets`. `false` if a value is outside its type.
    fn write(&mut self, step: &'g Step) -> Result<bool, Stop> {
        self.step = Some(step);
        self.after.cells.clone_from(&self.before.cells);
        self.resets.clear();
        let mut is_typed = true;
        for write in &step.writes {
            if !self.before.holds(write.condition) {
                continue;
            }
            match write.target {
                Target::Cell(cell) => {
                    let value = i32::try_from(self.before.value(write.value));
                    let value = value.unwrap_or_else(|_| self.before.fail(Unfit::LargeNumber) as i32);
                    is_typed &= self.graph.program.ranges[cell as usize].contains(&value.into());
                    self.after.cells[cell as usize] = value;
                }
                Target::Clock { clock, source } => {
                    self.resets.push(Reset { clock, source, offset: self.before.time(write.value) });
                }
            }
        }
        self.before.check()?;
        self.after.forget();
        // A later write may have mended it.
        let mut cells = self.after.cells.iter().zip(&self.graph.program.ranges);
        Ok(is_typed || cells.all(|(&value, range)| range.contains(&value.into())))
    }

    fn negative(&self, clock: Clock) -> Stop {
        let layout = &self.graph.program.layout;
        Unfit::NegativeClock(layout.variable_of(layout.site_of_clock(clock)).name.clone()).into()
    }

    /// Visits what the writes lead to, if the invariants allow it.
    fn enter(&mut self, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        if !self.conditions.read(&self.graph.program, &mut self.after, self.confinement.formula)? {
            return Ok(());
        }
        let left = self.before.zone();
        // A clock that is not tracked is taken to be at least 0.
        if let Some(reset) = self.resets.iter().find(|it| it.offset < 0 && !is_at_least(left, it.source, -it.offset)) {
            return Err(self.negative(reset.clock));
        }
        read_constants(self.graph, self.confinement, &self.after.cells, &mut self.local);
        let zone = &mut self.next.zone;
        self.local.active(&mut zone.clocks);
        zone.assign(left, &self.resets, &mut self.sources);
        if !zone.constrain_all(&self.conditions.invariant) {
            return Ok(());
        }
        if self.conditions.running.is_empty() {
            self.conditions.wait(zone);
            return self.split(0, visit);
        }
        // Time passes from only a part of the zone, and the rest may not be in what that leads to.
        self.entered.clone_from(zone);
        let has_waited = self.conditions.wait(zone);
        let is_covered = has_waited && zone.includes(&self.entered);
        if has_waited {
            self.split(0, visit)?;
        }
        if !is_covered {
            self.next.zone.clone_from(&self.entered);
            self.split(0, visit)?;
        }
        Ok(())
    }

    /// Cuts the zone along the diagonals from the `first` on, and widens each part only up to them.
    ///
    /// That is the remedy of Bengtsson and Yi for the extrapolation that Bouyer showed to be too coarse.
    fn split(&mut self, first: usize, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        let diagonals = &self.graph.bounds.diagonals;
        let zone = &self.next.zone;
        let cuts = |it: &Constraint| zone.difference(it.left, it.right).is_some() && zone.decides(*it).is_none();
        let Some(position) = (first..diagonals.len()).find(|&position| cuts(&diagonals[position])) else {
            return self.widen(visit);
        };
        let whole = zone.clone();
        for side in [diagonals[position], diagonals[position].negated()] {
            self.next.zone.clone_from(&whole);
            self.next.zone.constrain(side);
            self.split(position + 1, visit)?;
        }
        Ok(())
    }

    fn widen(&mut self, visit: &mut impl Visit<'g>) -> Result<(), Stop> {
        let zone = &mut self.next.zone;
        let side = |it: &Constraint| Some(if zone.decides(*it)? { *it } else { it.negated() });
        let sides: Vec<Constraint> = self.graph.bounds.diagonals.iter().filter_map(side).collect();
        if !zone.fits(self.graph.program.greatest_constant) {
            return Err(Unfit::LargeNumber.into());
        }
        zone.extrapolate(&self.local.lower, &self.local.upper, &mut self.loosened);
        zone.constrain_all(&sides);
        self.rename();
        visit(self)
    }

    /// Puts the processes of the cells of `after` and of the zone of `next` in order, which completes `next`.
    fn rename(&mut self) {
        let layout = &self.graph.program.layout;
        let State { cells, zone } = &mut self.next;
        let old = &self.after.cells;
        if self.symmetry.is_trivial() || !self.symmetry.order(layout.n, old, zone, &mut self.sorter, &mut self.renaming)
        {
            self.renaming.0.clear();
            return cells.clone_from(old);
        }
        self.symmetry.rename_cells(layout, &self.renaming, old, cells);
        std::mem::swap(zone, &mut self.spare);
        self.spare.clocks.iter_mut().for_each(|clock| *clock = self.renaming.clock(layout, *clock));
        // The other parts of the zone still need the constants of the cells as they were.
        read_constants(self.graph, self.confinement, cells, &mut self.renamed_local);
        self.renamed_local.active(&mut zone.clocks);
        zone.assign(&self.spare, &[], &mut self.sources);
    }
}

fn read_constants(graph: &Graph, confinement: Confinement, cells: &[i32], local: &mut Local) {
    graph.bounds.read(cells, local);
    if let Some(lower) = confinement.timer {
        local.add(&Constants { clock: graph.timer(), lower, upper: NO_CONSTANT });
    }
}

fn is_at_least(zone: &Zone, clock: Clock, least: i32) -> bool {
    zone.decides(Constraint { left: ORIGIN, right: clock, bound: bound(-least, true) }) == Some(true)
}
