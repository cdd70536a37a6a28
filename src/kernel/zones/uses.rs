//! Finds each comparison of a clock, and the locations from which it is reached with no reset on the way.

use std::collections::BTreeMap;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Constants;
use super::circuit::{Cell, FALSE, Node, NodeId, TRUE};
use super::dbm::{Clock, Constraint, NO_CONSTANT, ORIGIN, bound};
use super::index::Test;
use super::program::{Program, Step, Target, Write};

/// Past this many, a node is visited once and not once for each context.
const MAX_VISITS: usize = 200_000;

/// For some of the cells that hold a location, where they may be.
type Context = Rc<BTreeMap<Cell, FixedBitSet>>;

/// Which value of a formula is of use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wanted {
    Value(bool),
    Either,
}

pub struct Uses {
    /// Each with the locations of one automaton outside which it does not matter, if there is such an automaton.
    pub live: Vec<(Constants, Option<(Cell, FixedBitSet)>)>,
    pub ceilings: Vec<i32>,
    pub diagonals: Vec<Constraint>,
}

/// A move of one automaton.
#[derive(PartialEq, Eq, Hash)]
struct Arrow {
    sources: FixedBitSet,
    /// `None` if it is computed.
    target: Option<usize>,
    resets: Vec<Clock>,
}

struct Survey<'p> {
    program: &'p Program<'p>,
    /// For each cell, the number of locations if it holds one.
    locations: Vec<Option<usize>>,
    implied: FxHashMap<(NodeId, bool), Context>,
    visited: FxHashSet<(NodeId, Wanted, Context)>,
    comparisons: Vec<(NodeId, Wanted, Context)>,
    /// The clocks whose values are copied, each with the write that does it.
    copies: Vec<(Clock, NodeId, Context)>,
    arrows: FxHashMap<Cell, FxHashSet<Arrow>>,
    magnitudes: FxHashMap<NodeId, i64>,
    reaching: FxHashMap<(Clock, Cell, FixedBitSet), FixedBitSet>,
}

impl Uses {
    pub fn of(program: &Program, mut ceilings: Vec<i32>) -> Self {
        ceilings.resize(program.layout.clocks.len() + 2, 0);
        ceilings[ORIGIN as usize] = i32::MAX;
        let mut uses = Self { live: Vec::new(), ceilings, diagonals: Vec::new() };
        if !program.layout.clocks.is_empty() {
            uses.add_all(&mut Survey::of(program));
        }
        uses
    }

    fn add_all(&mut self, survey: &mut Survey) {
        let program = survey.program;
        let mut comparisons = Vec::new();
        for (node, wanted, context) in std::mem::take(&mut survey.comparisons) {
            let Node::Clocks { left, right, is_weak, limit } = program.circuit[node] else { continue };
            let magnitude = survey.magnitude(limit);
            let number = program.circuit.as_number(limit).filter(|number| number.unsigned_abs() == magnitude as u64);
            if number.is_none() {
                [left, right]
                    .iter()
                    .for_each(|&it| self.ceilings[it as usize] = self.ceilings[it as usize].max(magnitude));
            }
            if let Some(number) = number.filter(|_| left != ORIGIN && right != ORIGIN) {
                let diagonal = Constraint { left, right, bound: bound(number as i32, is_weak) };
                self.diagonals.push(if left < right { diagonal } else { diagonal.negated() });
            }
            comparisons.push(([left, right], number.map(|_| magnitude), wanted, context));
        }
        self.diagonals = self.diagonals.iter().copied().unique().collect();

        let writes = program.steps.iter().flat_map(|step| &step.writes);
        let resets = writes.filter(|write| matches!(write.target, Target::Clock { .. }));
        let greatest_reset = resets.map(|write| survey.magnitude(write.value)).max().unwrap_or(0);
        let mut greatest = 0;
        for (clocks, magnitude, wanted, context) in comparisons {
            let is_diagonal = !clocks.contains(&ORIGIN);
            // Where the comparison holds, the first clock is bounded from above.
            for (clock, is_above) in clocks.into_iter().zip([true, false]).filter(|(clock, _)| *clock != ORIGIN) {
                // A reset of one clock turns a diagonal into a bound on the other.
                let shift = if is_diagonal { greatest_reset } else { 0 };
                let constant = magnitude.unwrap_or(self.ceilings[clock as usize]) + shift;
                let unless = |side| if !is_diagonal && wanted == Wanted::Value(side) { NO_CONSTANT } else { constant };
                let constants = Constants { clock, lower: unless(is_above), upper: unless(!is_above) };
                self.live.push((constants, survey.live_locations(clock, &context)));
                greatest = greatest.max(constant);
            }
        }
        for (clock, offset, context) in std::mem::take(&mut survey.copies) {
            let constant = greatest + survey.magnitude(offset);
            self.live
                .push((Constants { clock, lower: constant, upper: constant }, survey.live_locations(clock, &context)));
        }
    }
}

impl<'p> Survey<'p> {
    fn of(program: &'p Program<'p>) -> Self {
        let layout = &program.layout;
        let mut survey = Self {
            program,
            locations: (0..layout.cells.len() as Cell).map(|cell| layout.locations_in(cell)).collect(),
            implied: FxHashMap::default(),
            visited: FxHashSet::default(),
            comparisons: Vec::new(),
            copies: Vec::new(),
            arrows: FxHashMap::default(),
            magnitudes: FxHashMap::default(),
            reaching: FxHashMap::default(),
        };
        program.steps.iter().for_each(|step| survey.add_step(step));
        for demand in &program.demands {
            let wanted = if demand.is_for_delay { Wanted::Either } else { Wanted::Value(true) };
            survey.visit(demand.formula, wanted, &survey.passing(&demand.tests));
        }
        for formula in &program.formulas {
            survey.visit(formula.node, Wanted::Value(true), &Context::default());
        }
        survey
    }

    fn add_step(&mut self, step: &Step) {
        let mut context = self.passing(&step.tests);
        for &conjunct in &step.guard.conjuncts {
            context = self.given(&context, conjunct, true);
        }
        for &conjunct in step.guard.conjuncts.iter().chain(&step.guard.clocks) {
            self.visit(conjunct, Wanted::Value(true), &context);
        }
        for write in &step.writes {
            self.visit(write.condition, Wanted::Either, &context);
            let context = self.given(&context, write.condition, true);
            self.visit(write.value, Wanted::Either, &context);
            match write.target {
                Target::Cell(cell) => self.add_arrow(step, write, cell, &context),
                Target::Clock { clock, source } if source == ORIGIN || source == clock && write.value == FALSE => {}
                Target::Clock { source, .. } => self.copies.push((source, write.value, context)),
            }
        }
    }

    fn add_arrow(&mut self, step: &Step, write: &Write, cell: Cell, context: &Context) {
        let Some(count) = self.locations[cell as usize] else { return };
        let along = step.writes.iter().filter(|other| [TRUE, write.condition].contains(&other.condition));
        let resets = along.filter_map(|other| match other.target {
            Target::Clock { clock, source } => (source != clock).then_some(clock),
            Target::Cell(_) => None,
        });
        let sources = context.get(&cell).cloned().unwrap_or_else(|| (0..count).collect());
        let target = self.program.circuit.as_number(write.value).map(|target| target as usize);
        self.arrows.entry(cell).or_default().insert(Arrow { sources, target, resets: resets.collect() });
    }

    fn passing(&self, tests: &[Test]) -> Context {
        Rc::new(tests.iter().filter_map(|&(cell, value)| Some((cell, self.just(cell, value)?))).collect())
    }

    /// The set of one location, if `cell` holds a location.
    fn just(&self, cell: Cell, location: i32) -> Option<FixedBitSet> {
        let mut set = FixedBitSet::with_capacity(self.locations[cell as usize]?);
        set.extend(usize::try_from(location).ok().filter(|&location| location < set.len()));
        Some(set)
    }

    /// `context`, where `formula` has the value `truth`.
    fn given(&mut self, context: &Context, formula: NodeId, truth: bool) -> Context {
        let mut both = context.clone();
        for (cell, set) in self.implied(formula, truth).iter() {
            Rc::make_mut(&mut both).entry(*cell).and_modify(|known| *known &= set).or_insert_with(|| set.clone());
        }
        both
    }

    /// What follows for the locations if `formula` has the value `truth`.
    fn implied(&mut self, formula: NodeId, truth: bool) -> Context {
        if let Some(known) = self.implied.get(&(formula, truth)) {
            return known.clone();
        }
        let implied = match (&self.program.circuit[formula], truth) {
            (&Node::Is(cell, value), _) => {
                let mut set = self.just(cell, value);
                set.iter_mut().filter(|_| !truth).for_each(|set| set.toggle_range(..));
                Rc::new(set.map(|set| (cell, set)).into_iter().collect())
            }
            (Node::Not(inner), _) => self.implied(*inner, !truth),
            (Node::All(parts), true) | (Node::Any(parts), false) => {
                parts.iter().fold(Context::default(), |context, &part| self.given(&context, part, truth))
            }
            (Node::All(parts), false) | (Node::Any(parts), true) => {
                let either = |a: Context, b: Context| {
                    Rc::new(a.iter().filter_map(|(cell, set)| Some((*cell, set | b.get(cell)?))).collect())
                };
                parts.iter().map(|&part| self.implied(part, truth)).reduce(either).unwrap_or_default()
            }
            _ => Context::default(),
        };
        self.implied.insert((formula, truth), implied.clone());
        implied
    }

    fn visit(&mut self, node: NodeId, wanted: Wanted, context: &Context) {
        let circuit = &self.program.circuit;
        if !circuit.reads(node).clocks {
            return;
        }
        let context = if self.visited.len() < MAX_VISITS { context.clone() } else { Context::default() };
        if !self.visited.insert((node, wanted, context.clone())) {
            return;
        }
        match (&circuit[node], wanted) {
            (Node::Not(inner), Wanted::Value(truth)) => self.visit(*inner, Wanted::Value(!truth), &context),
            (junction @ (Node::All(parts) | Node::Any(parts)), _) => {
                // Elsewhere the locations alone decide it.
                let context = self.given(&context, node, matches!(junction, Node::All(_)));
                parts.iter().for_each(|&part| self.visit(part, wanted, &context));
            }
            (other, _) => {
                other.operands().into_iter().for_each(|operand| self.visit(operand, Wanted::Either, &context));
                self.comparisons.push((node, wanted, context));
            }
        }
    }

    /// A guess at the greatest absolute value of `node`, which takes cells to be 0.
    fn magnitude(&mut self, node: NodeId) -> i32 {
        let program = self.program;
        let magnitude = self.magnitudes.get(&node).copied().unwrap_or_else(|| {
            let mut of = |part: &NodeId| i64::from(self.magnitude(*part));
            match &program.circuit[node] {
                Node::Number(value) => value.saturating_abs(),
                Node::If { then, otherwise, .. } => of(then).max(of(otherwise)),
                Node::Select { options, otherwise, .. } => options.iter().chain([otherwise]).map(of).max().unwrap_or(0),
                Node::Sum(terms, constant) => {
                    let parts = terms.iter().map(|(term, factor)| of(term).saturating_mul(factor.saturating_abs()));
                    parts.fold(constant.saturating_abs(), i64::saturating_add)
                }
                _ => 0,
            }
        });
        self.magnitudes.insert(node, magnitude);
        magnitude.min(program.greatest_constant.into()) as i32
    }

    /// Where the value of `clock` may come to be read in `context`, by the automaton that says most about that.
    fn live_locations(&mut self, clock: Clock, context: &Context) -> Option<(Cell, FixedBitSet)> {
        let candidates = context.iter().map(|(&cell, set)| (cell, self.reaching(clock, cell, set)));
        let telling = candidates.filter(|(_, live)| !live.is_full());
        telling.min_by_key(|(_, live)| 1000 * live.count_ones(..) / live.len())
    }

    /// The locations of `cell` that lead to one of `targets` with no reset of `clock`.
    fn reaching(&mut self, clock: Clock, cell: Cell, targets: &FixedBitSet) -> FixedBitSet {
        let arrows = self.arrows.get(&cell).into_iter().flatten().filter(|arrow| !arrow.resets.contains(&clock));
        let closure = || {
            let mut live = targets.clone();
            loop {
                let before = live.count_ones(..);
                for arrow in arrows.clone() {
                    if arrow.target.is_none_or(|target| live.contains(target)) {
                        live |= &arrow.sources;
                    }
                }
                if live.count_ones(..) == before {
                    return live;
                }
            }
        };
        self.reaching.entry((clock, cell, targets.clone())).or_insert_with(closure).clone()
    }
}
