//! One instance of a model, compiled: a step for each transition and each way to pick its movers.

use itertools::Itertools;

use super::circuit::{Cell, Circuit, FALSE, Node, NodeId, TRUE};
use super::dbm::{Clock, ORIGIN, greatest_constant};
use super::index::{Index, Test};
use super::layout::{Layout, Place, Process, tuples};
use super::rates::{RateRules, rate_rules, require_clocks, types_of_clocks};
use super::start::{Start, initial_values};
use super::translate::Translator;
use super::{Stop, Unfit};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{BinderId, Rational, Sort, Term};
use crate::model::{Model, OWN, Transition, Update};

const MAX_SITES: usize = 100_000;
const MAX_CLOCKS: usize = 1000;
const MAX_SCALE: i64 = 1 << 24;

/// A formula, in the parts in which it is tried.
#[derive(Clone, Default)]
pub struct Guard {
    /// The conjuncts that are no plain comparisons of clocks. Those that read no clock come first.
    pub conjuncts: Vec<NodeId>,
    /// Nodes of the kind `Clocks`. Only the part of a zone that meets them is of interest.
    pub clocks: Vec<NodeId>,
    pub limits: Vec<Limit>,
}

/// A conjunct that bounds a choice: `coefficient * choice + rest <= 0`.
#[derive(Clone, Copy)]
pub struct Limit {
    pub choice: NodeId,
    pub coefficient: i64,
    pub rest: NodeId,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub condition: NodeId,
    pub target: Target,
    pub value: NodeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Cell(Cell),
    /// It gets the value plus the old value of `source`.
    Clock {
        clock: Clock,
        source: Clock,
    },
}

impl Target {
    pub fn is_same_place(self, other: Self) -> bool {
        match (self, other) {
            (Self::Clock { clock, .. }, Self::Clock { clock: other, .. }) => clock == other,
            _ => self == other,
        }
    }
}

#[derive(Clone, Default)]
pub struct Step {
    pub transition: usize,
    pub movers: Vec<Process>,
    /// The conjuncts of the guard that the index tests.
    pub tests: Vec<Test>,
    pub guard: Guard,
    /// Of two to one place, the later wins.
    pub writes: Vec<Write>,
}

/// What a state must meet, if it passes the tests.
#[derive(Clone)]
pub struct Demand {
    pub tests: Vec<Test>,
    pub formula: NodeId,
    /// It need only hold for time to pass: it is the negation of a stop.
    pub is_for_delay: bool,
}

/// A formula that will be asked of states, with processes for the binders that are free in it.
#[derive(Clone)]
pub struct Question {
    pub formula: Term,
    pub binders: Vec<BinderId>,
    pub processes: Vec<Process>,
}

impl From<Term> for Question {
    fn from(formula: Term) -> Self {
        Self { formula, binders: Vec::new(), processes: Vec::new() }
    }
}

/// A [`Question`], compiled.
pub struct Formula {
    pub node: NodeId,
    /// If it is a number, `node` is that times this.
    pub unit: i64,
    pub guard: Guard,
}

impl Formula {
    fn new(circuit: &mut Circuit, node: NodeId, unit: i64) -> Self {
        let conjuncts = circuit.conjuncts(node);
        Self { node, unit, guard: Guard::new(circuit, conjuncts) }
    }
}

pub struct Program<'m> {
    pub layout: Layout<'m>,
    pub circuit: Circuit,
    pub start: Start,
    pub steps: Vec<Step>,
    pub step_index: Index<u32>,
    pub demands: Vec<Demand>,
    pub demand_index: Index<u32>,
    pub rates: Vec<RateRules>,
    /// In the order in which they were given.
    pub formulas: Vec<Formula>,
    pub deadlock: Formula,
    /// For each cell, the values of its type.
    pub ranges: Vec<std::ops::RangeInclusive<i64>>,
    /// No clock may be compared with more, in units of the scale.
    pub greatest_constant: i32,
}

impl<'m> Program<'m> {
    pub fn new(model: &'m Model, n: usize, questions: &[Question], budget: &Budget) -> Result<Self, Stop> {
        require_clocks(model)?;
        let sites = model.variables.iter().map(|variable| n.saturating_pow(variable.rank as u32));
        if sites.fold(0, usize::saturating_add) > MAX_SITES {
            return Err(Unfit::LargeInstance.into());
        }
        let mut scale = 1;
        loop {
            match Self::on_scale(model, n, scale, questions, budget) {
                Err(Stop::Rescale(factor)) => scale = scale.saturating_mul(factor),
                Err(Stop::GaveUp(GaveUp::TooLarge)) => return Err(Unfit::LargeInstance.into()),
                result => return result,
            }
            if scale > MAX_SCALE {
                return Err(Unfit::FineFractions.into());
            }
        }
    }

    /// The question at this position, which is a number, in the units of the clocks.
    pub fn time(&self, question: usize) -> Result<i32, Unfit> {
        let Formula { node, unit, .. } = self.formulas[question];
        let time = self.circuit.as_number(node).ok_or(Unfit::OpenBound)?.saturating_mul(self.layout.scale / unit);
        i32::try_from(time)
            .ok()
            .filter(|time| time.unsigned_abs() <= self.greatest_constant as u32)
            .ok_or(Unfit::LargeNumber)
    }

    fn on_scale(model: &'m Model, n: usize, scale: i64, questions: &[Question], budget: &Budget) -> Result<Self, Stop> {
        let values = initial_values(model, n, scale, budget)?;
        let mut is_written = vec![false; model.variables.len()];
        for update in model.transitions.iter().flat_map(|transition| &transition.updates) {
            is_written[update.variable] = true;
        }
        let at_start = Layout::new(model, n, scale, |site| values[site]);
        let layout = Layout::new(model, n, scale, |it| values[it].filter(|_| !is_written[at_start.sites[it].variable]));
        if layout.clocks.len() > MAX_CLOCKS {
            return Err(Unfit::LargeInstance.into());
        }
        let start = Start::new(&at_start, &layout, budget)?;

        let mut translator = Translator::new(&layout, budget);
        let mut steps = Vec::new();
        for (position, transition) in model.transitions.iter().enumerate() {
            let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
            for movers in tuples(n, binders.len()).filter(|movers| movers.iter().all_unique()) {
                let step = translator.with(&binders, &movers, |moving| step(moving, transition))?;
                steps.extend(step.map(|step| Step { transition: position, movers, ..step }));
            }
        }
        let demands = demands(&mut translator)?;
        let rates = rate_rules(&mut translator)?;
        let mut formulas = Vec::new();
        for question in questions {
            let unit = if question.formula.sort() == Sort::Real { scale } else { 1 };
            let value = translator.with(&question.binders, &question.processes, |it| it.value(&question.formula))?;
            let node = translator.in_units(value, unit)?;
            formulas.push(Formula::new(&mut translator.circuit, node, unit));
        }
        let mut circuit = translator.circuit;
        let deadlock = circuit.add(Node::Stuck { needs_time_to_stop: false });
        Ok(Self {
            formulas,
            deadlock: Formula::new(&mut circuit, deadlock, 1),
            step_index: Index::new(steps.iter().map(|step| step.tests.clone()).zip(0..).collect()),
            demand_index: Index::new(demands.iter().map(|demand| demand.tests.clone()).zip(0..).collect()),
            ranges: layout.cells.iter().map(|&site| layout.range(layout.variable_of(&layout.sites[site]))).collect(),
            greatest_constant: greatest_constant(layout.clocks.len()),
            layout,
            circuit,
            start,
            steps,
            demands,
            rates,
        })
    }
}

impl Guard {
    pub fn new(circuit: &mut Circuit, conjuncts: Vec<NodeId>) -> Self {
        let mut guard = Self::default();
        for conjunct in conjuncts {
            guard.add_limits(circuit, conjunct);
            match circuit[conjunct] {
                Node::Clocks { .. } => guard.clocks.push(conjunct),
                _ => guard.conjuncts.push(conjunct),
            }
        }
        guard.conjuncts.sort_by_key(|&conjunct| circuit.reads(conjunct).clocks);
        guard
    }

    /// Notes what `conjunct` says of the last choice in it, if it is a linear comparison.
    fn add_limits(&mut self, circuit: &mut Circuit, conjunct: NodeId) {
        let sums = match circuit[conjunct] {
            _ if !circuit.reads(conjunct).choices => return,
            Node::AtMostZero(sum) => vec![sum],
            Node::IsZero(sum) => vec![sum, circuit.sum([(sum, -1)], 0)],
            Node::Not(inner) => match circuit[inner] {
                Node::AtMostZero(sum) => vec![circuit.sum([(sum, -1)], 1)],
                _ => return,
            },
            _ => return,
        };
        for sum in sums {
            let (terms, _) = circuit.as_sum(sum);
            // The rest has only earlier nodes, so no choice is needed to find its own bounds.
            let last = terms.into_iter().filter(|(term, _)| circuit.reads(*term).choices).max();
            if let Some((choice, coefficient)) = last.filter(|(term, _)| matches!(circuit[*term], Node::Choice { .. }))
            {
                let rest = circuit.sum([(sum, 1), (choice, -coefficient)], 0);
                self.limits.push(Limit { choice, coefficient, rest });
            }
        }
    }
}

/// The conjuncts of `formula` that an index can test, and the others.
fn split(circuit: &mut Circuit, formula: NodeId) -> (Vec<Test>, Vec<NodeId>) {
    circuit.conjuncts(formula).into_iter().partition_map(|conjunct| match circuit[conjunct] {
        Node::Is(cell, value) => itertools::Either::Left((cell, value)),
        _ => itertools::Either::Right(conjunct),
    })
}

/// `None` if it is plainly never enabled.
fn step(translator: &mut Translator, transition: &Transition) -> Result<Option<Step>, Stop> {
    let guards = translator.nodes(transition.guards.iter().map(|guard| &guard.formula))?;
    let guard = translator.circuit.all(guards);
    if guard == FALSE {
        return Ok(None);
    }
    let (tests, conjuncts) = split(&mut translator.circuit, guard);
    let mut writes = Vec::new();
    for update in &transition.updates {
        for processes in tuples(translator.layout.n, update.binders.len()) {
            translator.with(&update.binders, &processes, |each| add_writes(each, update, &mut writes))?;
        }
    }
    Ok(Some(Step { tests, guard: Guard::new(&mut translator.circuit, conjuncts), writes, ..Step::default() }))
}

fn add_writes(translator: &mut Translator, update: &Update, writes: &mut Vec<Write>) -> Result<(), Stop> {
    let layout = translator.layout;
    let applies = translator.node(&update.condition)?;
    if applies == FALSE {
        return Ok(());
    }
    let unit = layout.unit(&layout.model.variables[update.variable]);
    for (is_named, subscripts) in translator.cells_named(&update.subscripts)? {
        for case in translator.cases(&update.value)? {
            let target = match (layout.place(update.variable, &subscripts), &case.clocks[..]) {
                (Some(Place::Cell(cell)), []) => Target::Cell(cell),
                (Some(Place::Clock(clock)), []) => Target::Clock { clock, source: ORIGIN },
                (Some(Place::Clock(clock)), [(source, factor)]) if *factor == Rational::ONE => {
                    Target::Clock { clock, source: *source }
                }
                (_, [(clock, _), ..]) => return Err(translator.misuse_of(*clock).into()),
                _ => unreachable!("what is written has a place"),
            };
            let condition = translator.circuit.all([applies, is_named, case.condition]);
            writes.push(Write { condition, target, value: translator.in_units(case.rest, unit)? });
        }
    }
    Ok(())
}

/// The invariants, the constraints, the types of the clocks, and the stops.
fn demands(translator: &mut Translator) -> Result<Vec<Demand>, Stop> {
    let layout = translator.layout;
    let model = layout.model;
    // Each is a formula that no state may meet, or in which no time may pass.
    let mut forbidden = Vec::new();
    for automaton in &model.automata {
        let copies = if automaton.replicated { layout.n } else { 1 };
        for (process, location) in (1..=copies as Process).cartesian_product(&automaton.locations) {
            let invariants = location.invariants.iter().map(|invariant| (invariant.formula.not(), false));
            for (formula, is_stop) in invariants.chain(location.stops.iter().map(|stop| (stop.formula.clone(), true))) {
                let parts = translator.with(&[OWN], &[process], |own| own.nodes([&location.occupied, &formula]))?;
                forbidden.push((translator.circuit.all(parts), is_stop));
            }
        }
    }
    for formula in model.constraints.iter().map(|constraint| constraint.formula.clone()).chain([types_of_clocks(model)])
    {
        forbidden.push((translator.node(&formula.not())?, false));
    }
    for stop in &model.stops {
        forbidden.push((translator.node(&stop.formula)?, true));
    }

    let circuit = &mut translator.circuit;
    let mut demands = Vec::new();
    for (formula, is_for_delay) in forbidden {
        let allowed = circuit.not(formula);
        for conjunct in circuit.conjuncts(allowed) {
            let case = circuit.not(conjunct);
            let (tests, rest) = split(circuit, case);
            let escapes = rest.into_iter().map(|part| circuit.not(part)).collect_vec();
            let formula = circuit.any(escapes);
            if formula != TRUE {
                demands.push(Demand { tests, formula, is_for_delay });
            }
        }
    }
    Ok(demands)
}
