//! Asks a formula of a symbolic state, which for `deadlock` means finding where a step can still be taken.
//!
//! The answer is exact for each point of the zone, however large extrapolation has made it.

use super::circuit::NodeId;
use super::conditions::{Conditions, conjoin};
use super::dbm::{Constraint, ORIGIN, Reset, Zone, bound};
use super::machine::Escapes;
use super::program::Formula;
use super::stepper::Stepper;
use super::{Stop, Unfit};
use crate::model::Role;

impl<'g> Stepper<'g> {
    /// Whether `formula` holds somewhere in the state that is left. If so, `before` says where.
    ///
    /// `deadlock` and `timelock` in it are also false where a delay would make `staying` false.
    pub fn meets(&mut self, formula: &'g Formula, staying: Option<NodeId>) -> Result<bool, Stop> {
        if !self.graph.program.circuit.reads(formula.node).stuck {
            self.before.restart();
            return self.before.next_way(&formula.guard);
        }
        let stored = self.before.whole.clone();
        let result = self.meets_stuck(formula, staying);
        self.before.whole = stored;
        result
    }

    fn meets_stuck(&mut self, formula: &'g Formula, staying: Option<NodeId>) -> Result<bool, Stop> {
        let program = &self.graph.program;
        let mut here = Conditions::default();
        let mut kept = Vec::new();
        self.before.forget();
        let is_legal = here.read(program, &mut self.before, None)?
            && staying.is_none_or(|staying| conjoin(&mut self.before, staying, true, &mut kept));
        self.before.check()?;
        let mut zone = self.before.whole.clone();
        if !is_legal {
            return Ok(false);
        }
        if !here.stopped.is_empty() {
            return Err(Unfit::Stopwatch.into());
        }
        let mut escapes = None;
        while escapes.is_none() {
            // Extrapolation may have added points that break the invariant.
            if !zone.constrain_all(&here.invariant) || !zone.constrain_all(&kept) {
                return Ok(false);
            }
            escapes = self.escapes(&zone, &here, &kept)?;
            if escapes.is_none() {
                let mut all_clocks = Zone::universe(program.layout.clocks.len());
                all_clocks.assign(&zone, &[], &mut Vec::new());
                zone = all_clocks;
            }
        }
        self.before.escapes = escapes.unwrap_or_default();
        self.before.whole = zone;
        self.before.forget();
        let meets = self.before.next_way(&formula.guard)?;
        self.before.constraints.extend(kept);
        Ok(meets)
    }

    /// `None` if that depends on a clock that `zone` does not track.
    fn escapes(&mut self, zone: &Zone, here: &Conditions, kept: &[Constraint]) -> Result<Option<Escapes>, Stop> {
        let mut future = zone.clone();
        if here.can_wait {
            future.delay(&here.invariant);
        }
        let mut finder = Finder { zone, here, regions: Vec::new(), is_blind: false, is_complete: false };
        for limit in kept {
            finder.add(&future, &[limit.negated()]);
        }
        self.before.whole = future;
        self.before.was_blind = false;
        let variables = &self.graph.program.layout.model.variables;
        let mut through_none = None;
        self.each_step(|stepper| {
            // What a read through `none` gives is not the step's to choose, so the step may or may not be enabled.
            let mut read = stepper.before.readings.iter().map(|reading| &variables[reading.variable]);
            if let Some(variable) = read.find(|variable| variable.role != Role::Input) {
                through_none = Some(variable);
            } else if stepper.conditions.read(&stepper.graph.program, &mut stepper.after, None)? {
                let needed: Vec<Constraint> =
                    stepper.conditions.invariant.iter().map(|&it| before_resets(it, &stepper.resets)).collect();
                finder.add(stepper.before.zone(), &needed);
            }
            Ok(!finder.is_complete)
        })?;
        if let Some(variable) = through_none.filter(|_| !finder.is_complete) {
            return Err(Unfit::ThroughNone(variable.name.clone()).into());
        }
        let is_untracked = |limit: &Constraint| zone.difference(limit.left, limit.right).is_none();
        if finder.is_blind || self.before.was_blind || here.invariant.iter().chain(&here.running).any(is_untracked) {
            return Ok(None);
        }
        Ok(Some(Escapes {
            by_step: finder.regions,
            by_waiting: here.allow_endless_delay().then(|| here.running.clone()),
        }))
    }
}

struct Finder<'a> {
    zone: &'a Zone,
    here: &'a Conditions,
    regions: Vec<Vec<Constraint>>,
    is_blind: bool,
    /// One region holds all of the zone.
    is_complete: bool,
}

impl Finder<'_> {
    /// Adds the points that are in `target` and meet `needed`, and those from which a delay leads to one.
    fn add(&mut self, target: &Zone, needed: &[Constraint]) {
        self.is_blind |= needed.iter().any(|limit| target.difference(limit.left, limit.right).is_none());
        let mut target = target.clone();
        if !target.constrain_all(needed) {
            return;
        }
        let here = self.here;
        if !here.can_wait || !here.running.is_empty() {
            self.add_region(target.constraints());
        }
        if here.can_wait && here.running.iter().all(|&limit| target.constrain(here.at_end(limit))) {
            // The past of a zone is the zone without its lower bounds.
            let past = target.constraints().filter(|limit| limit.left != ORIGIN);
            self.add_region(past.chain(here.running.iter().copied()));
        }
    }

    fn add_region(&mut self, region: impl Iterator<Item = Constraint>) {
        let open: Vec<Constraint> = region.filter(|&limit| self.zone.decides(limit) != Some(true)).collect();
        if open.is_empty() {
            self.is_complete = true;
            self.regions.clear();
        }
        self.regions.push(open);
    }
}

/// What must hold before `resets` for `limit` to hold after them.
fn before_resets(limit: Constraint, resets: &[Reset]) -> Constraint {
    let origin = |clock| {
        let reset = resets.iter().rfind(|reset| reset.clock == clock);
        reset.map_or((clock, 0), |reset| (reset.source, reset.offset))
    };
    let (left, added) = origin(limit.left);
    let (right, taken) = origin(limit.right);
    Constraint { left, right, bound: limit.bound + bound(taken - added, false) }
}
