//! What the discrete part of a state asks of the clocks: its invariant, and how time passes.

use smallvec::SmallVec;

use super::circuit::{Node, NodeId};
use super::dbm::{AT_MOST_ZERO, Clock, Constraint, ORIGIN, Zone};
use super::machine::Machine;
use super::program::Program;
use super::{Stop, Unfit};

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    /// Holds at every moment.
    pub invariant: Vec<Constraint>,
    /// Whether any time can pass.
    pub can_wait: bool,
    /// Holds at every moment of a delay but its last: no stop is reached.
    pub running: Vec<Constraint>,
    /// The clocks whose rate is 0.
    pub stopped: Vec<Clock>,
}

impl Conditions {
    /// Reads them from the cells of `machine`, with `extra` as one more invariant. `false` if no clock values will do.
    pub fn read(&mut self, program: &Program, machine: &mut Machine, extra: Option<NodeId>) -> Result<bool, Stop> {
        let mut applying: SmallVec<[u32; 32]> = SmallVec::new();
        program.demand_index.visit(&machine.cells, &mut |&demand| applying.push(demand));
        let demands = applying.iter().map(|&demand| &program.demands[demand as usize]);

        let all = &mut self.invariant;
        all.clear();
        let invariants = demands.clone().filter(|demand| !demand.is_for_delay).map(|demand| demand.formula);
        let is_legal = invariants.chain(extra).all(|formula| conjoin(machine, formula, true, all));
        let count = all.len();
        let mut stops = demands.filter(|demand| demand.is_for_delay);
        self.can_wait = is_legal && stops.all(|demand| conjoin(machine, demand.formula, true, all));
        self.running.clear();
        self.running.extend(all.drain(count..));

        self.stopped.clear();
        if self.can_wait {
            self.read_rates(program, machine);
        }
        if let Some(reading) = machine.readings.first() {
            machine.fail(Unfit::ThroughNone(program.layout.model.variables[reading.variable].name.clone()));
        }
        machine.check()?;
        Ok(is_legal)
    }

    fn read_rates(&mut self, program: &Program, machine: &mut Machine) {
        for rates in &program.rates {
            let mut may_run = true;
            let mut may_stand = true;
            let mut is_other = false;
            for rule in &rates.rules {
                if machine.holds(rule.applies) {
                    may_run &= machine.holds(rule.runs);
                    may_stand &= machine.holds(rule.stands);
                    is_other |= !machine.holds(rule.runs) && !machine.holds(rule.stands);
                }
            }
            if is_other || may_run && may_stand {
                let layout = &program.layout;
                machine.fail(Unfit::Rate(layout.variable_of(layout.site_of_clock(rates.clock)).name.clone()));
            }
            // Flows that have no rate in common stop time.
            self.can_wait &= may_run || may_stand;
            if may_stand {
                self.stopped.push(rates.clock);
            }
        }
    }

    /// Lets time pass from the part of `zone` in which it can, which is within the invariant. `false` if there is none.
    pub fn wait(&self, zone: &mut Zone) -> bool {
        if !self.can_wait || !zone.constrain_all(&self.running) {
            return false;
        }
        if self.stopped.is_empty() {
            zone.delay(&self.invariant);
        } else {
            zone.delay_without(&self.stopped);
            zone.constrain_all(&self.invariant);
        }
        self.running.iter().all(|limit| zone.constrain(self.at_end(*limit)))
    }

    /// What is left of one of `running` at the last moment of a delay.
    pub fn at_end(&self, limit: Constraint) -> Constraint {
        if self.is_approached(&limit) { Constraint { bound: limit.bound | 1, ..limit } } else { limit }
    }

    /// Where some time can pass. `None` if that is nowhere.
    pub fn to_wait_a_little(&self) -> Option<Vec<Constraint>> {
        let with_room =
            |limit: &Constraint| Constraint { bound: limit.bound & !i32::from(self.is_approached(limit)), ..*limit };
        self.can_wait.then(|| self.invariant.iter().chain(&self.running).map(with_room).collect())
    }

    /// Whether enough time makes `limit` false.
    fn is_approached(&self, limit: &Constraint) -> bool {
        self.moves(limit.left) && !self.moves(limit.right)
    }

    fn moves(&self, clock: Clock) -> bool {
        clock != ORIGIN && !self.stopped.contains(&clock)
    }

    /// Whether time passes for ever from where `running` holds.
    pub fn allow_endless_delay(&self) -> bool {
        self.can_wait && !self.invariant.iter().chain(&self.running).any(|limit| self.is_approached(limit))
    }
}

/// Adds to `all` the constraints under which `formula` has the value `truth`. `false` if it never has.
pub fn conjoin(machine: &mut Machine, formula: NodeId, truth: bool, all: &mut Vec<Constraint>) -> bool {
    let circuit = machine.circuit();
    if !circuit.reads(formula).clocks {
        return machine.holds(formula) == truth;
    }
    match (&circuit[formula], truth) {
        (Node::Clocks { .. }, _) if is_plain(machine, formula) => {
            let constraint = machine.constraint(formula);
            all.push(if truth { constraint } else { constraint.negated() });
            true
        }
        (Node::Not(inner), _) => conjoin(machine, *inner, !truth, all),
        (Node::All(parts), true) | (Node::Any(parts), false) => {
            parts.iter().all(|&part| conjoin(machine, part, truth, all))
        }
        (Node::All(parts), false) | (Node::Any(parts), true) => conjoin_one_of(machine, parts, truth, all),
        _ => machine.fail(Unfit::NotConvex) != 0,
    }
}

/// Whether the limit of a comparison does not itself depend on a clock.
#[inline]
fn is_plain(machine: &Machine, comparison: NodeId) -> bool {
    let circuit = machine.circuit();
    matches!(circuit[comparison], Node::Clocks { limit, .. } if !circuit.reads(limit).clocks)
}

/// `conjoin` for a disjunction. Given the cells and `all`, one of the `cases` must hold wherever any does.
fn conjoin_one_of(machine: &mut Machine, cases: &[NodeId], truth: bool, all: &mut Vec<Constraint>) -> bool {
    let known = all.len();
    let mut possible: Vec<Vec<Constraint>> = Vec::new();
    for &case in cases {
        let can_hold = conjoin(machine, case, truth, all);
        if can_hold && all.len() == known {
            return true;
        }
        let clashes = all[known..].iter().any(|own| all.iter().any(|other| contradict(own, other)));
        if can_hold && !clashes {
            possible.push(all[known..].to_vec());
        }
        all.truncate(known);
    }
    let follows_from = |weak: &Constraint, case: &[Constraint]| case.iter().any(|own| contradict(own, &weak.negated()));
    let is_weakest =
        |case: &&Vec<Constraint>| possible.iter().all(|other| case.iter().all(|it| follows_from(it, other)));
    match possible.iter().find(is_weakest) {
        Some(weakest) => all.extend(weakest),
        None if possible.is_empty() => return false,
        None => _ = machine.fail(Unfit::NotConvex),
    }
    true
}

fn contradict(a: &Constraint, b: &Constraint) -> bool {
    a.left == b.right && a.right == b.left && a.bound <= AT_MOST_ZERO - b.bound
}
