//! How far each direction goes, found by going on from each state that has set a record.
//!
//! It is the search of Mouret and Clune, "Illuminating Search Spaces by Mapping Elites" (2015). Random runs seldom
//! reach an extreme, as that takes an extreme choice at every step.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::envelope::Point;
use super::template::Template;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::starts::Start;
use crate::engines::views::{Placed, Row};
use crate::interpreter::{Arbitrary, Instance, Stride, Walker};
use crate::logic::{Evaluator, Rational};
use crate::model::Rate;

/// A record has to be beaten by more than this. Delays that just pass a strict bound differ by far less.
const TOLERANCE: f64 = 1.0 / 512.0;
/// A record that is still being beaten after this many of its holders were expanded is taken to grow for ever.
const MAX_RISES: u32 = 12;
/// States with longer numbers are not expanded.
const MAX_BITS: u64 = 40;

/// The greatest value so far of one direction, in one region and for one value of the features.
struct Record {
    value: f64,
    holder: Rc<Holder>,
    /// The values of the template's numbers there.
    numbers: Rc<[Rational]>,
    rises: u32,
    /// The first few distinct values that were seen.
    values: SmallVec<[f64; 3]>,
}

/// A state that has set a record. The queue has one reference to it, and each record that it still holds another.
struct Holder {
    start: Start,
    is_expanded: Cell<bool>,
}

/// What is known of a direction in a region.
pub enum Reach {
    Unbounded,
    Points(Vec<Point>),
}

/// The records of one template, from all instances.
pub struct Table {
    pub template: Template,
    /// One for each direction.
    records: IndexMap<Niche, Vec<Record>, FxBuildHasher>,
}

/// The views that compete for a record.
#[derive(PartialEq, Eq, Hash)]
struct Niche {
    region: Row,
    features: Vec<Rational>,
    /// A state after a delay is not expanded, so it may not displace one that is.
    is_after_delay: bool,
}

impl Table {
    pub fn new(template: Template) -> Self {
        Self { template, records: IndexMap::default() }
    }

    /// Enters what `processes` see of `holder`'s state. Returns whether that is a reason to go on from it.
    fn offer(&mut self, instance: &Instance, holder: &Rc<Holder>, processes: &[i64], is_after_delay: bool) -> bool {
        let Template { atoms, features, numbers, directions, .. } = &self.template;
        let arbitrary = Arbitrary::plain();
        let placed = Placed { state: &instance.view(&holder.start.state, &arbitrary), processes };
        let mut evaluator = Evaluator::new(&placed);
        let region = atoms.row(|atom| evaluator.holds(atom));
        let features = features.iter().map(|feature| evaluator.value(feature)).collect();
        let numbers: Rc<[Rational]> = numbers.iter().map(|number| evaluator.value(number)).collect();
        let rough = numbers.iter().map(Rational::to_f64).collect_vec();

        let records = self.records.entry(Niche { region, features, is_after_delay }).or_default();
        let mut is_promising = false;
        for (position, direction) in directions.iter().enumerate() {
            let value: f64 = direction.weights.iter().map(|(number, weight)| rough[*number] * weight).sum();
            let Some(record) = records.get_mut(position) else {
                let values = SmallVec::from_slice(&[value]);
                records.push(Record { value, holder: holder.clone(), numbers: numbers.clone(), rises: 0, values });
                is_promising = true;
                continue;
            };
            if record.values.len() < 3 && record.values.iter().all(|seen| (seen - value).abs() > TOLERANCE) {
                record.values.push(value);
            }
            if value > record.value + TOLERANCE && record.rises <= MAX_RISES {
                record.rises += u32::from(record.holder.is_expanded.get());
                record.value = value;
                record.holder = holder.clone();
                record.numbers = numbers.clone();
                is_promising = true;
            }
        }
        is_promising
    }

    /// The regions in which the direction at `position` takes at most two values for each value of the features.
    pub fn two_valued(&self, position: usize) -> Vec<Row> {
        let has_more = |records: &Vec<Record>| records[position].values.len() > 2;
        let others = self.records.iter().filter(|(_, records)| has_more(records)).map(|(niche, _)| niche.region);
        let others = others.unique().collect_vec();
        self.records.keys().map(|niche| niche.region).unique().filter(|region| !others.contains(region)).collect()
    }

    /// For each region that was seen, how far the direction at `position` goes.
    pub fn reaches(&self, position: usize) -> IndexMap<Row, Reach> {
        let direction = &self.template.directions[position];
        let mut reaches = IndexMap::new();
        for (Niche { region, features, .. }, records) in &self.records {
            let record = &records[position];
            match reaches.entry(*region).or_insert_with(|| Reach::Points(Vec::new())) {
                reach if record.rises > MAX_RISES => *reach = Reach::Unbounded,
                Reach::Unbounded => {}
                Reach::Points(points) => {
                    let terms = direction.weights.iter().zip(&direction.expression.terms);
                    let parts = terms.map(|((number, _), (_, factor))| &record.numbers[*number] * factor);
                    let value = parts.fold(Rational::ZERO, |sum, part| &sum + &part);
                    points.push(Point { features: features.clone(), value: rounded(value) });
                }
            }
        }
        reaches
    }
}

/// A simple fraction within the tolerance of `value`, if there is one: the strict bound that it has come close to.
fn rounded(value: Rational) -> Rational {
    const MAX_DENOMINATOR: i64 = 20;
    let half = &Rational::ONE / &2.into();
    let nearest = |denominator: Rational| &(&(&value * &denominator) + &half).floor() / &denominator;
    let is_close = |simple: &Rational| (simple - &value).abs().to_f64() <= TOLERANCE;
    (1..=MAX_DENOMINATOR).map(Rational::from).map(nearest).find(is_close).unwrap_or(value)
}

/// The search on one instance.
pub struct Explorer<'a> {
    instance: &'a Instance<'a>,
    walker: &'a Walker<'a>,
    tables: &'a mut [Table],
    /// For each table, the ways to place its slots.
    placements: Vec<Vec<Vec<i64>>>,
    queue: VecDeque<Rc<Holder>>,
}

impl<'a> Explorer<'a> {
    pub fn new(instance: &'a Instance<'a>, walker: &'a Walker<'a>, tables: &'a mut [Table]) -> Self {
        let placements = |table: &Table| {
            let all = (1..=instance.n as i64).permutations(table.template.width);
            all.filter(|processes| table.template.order.is_true() || processes.is_sorted()).collect()
        };
        Self { instance, walker, placements: tables.iter().map(placements).collect(), tables, queue: VecDeque::new() }
    }

    /// Expands states, breadth first, until no record is beaten or it has made so many `expansions`.
    pub fn run(mut self, starts: Vec<Start>, mut expansions: usize, budget: &Budget) -> Result<(), GaveUp> {
        starts.into_iter().for_each(|start| self.offer(start, false));
        while let Some(holder) = self.queue.pop_front().filter(|_| expansions > 0) {
            budget.check()?;
            let holds_a_record = Rc::strong_count(&holder) > 1;
            if holds_a_record && holder.start.state.iter().all(|value| value.bits() <= MAX_BITS) {
                holder.is_expanded.set(true);
                self.expand(&holder.start);
                expansions -= 1;
            }
        }
        Ok(())
    }

    /// Takes each transition as early and as late as it can be taken.
    fn expand(&mut self, from: &Start) {
        let is_rigid = |rate: &Rate| rate.fixed().is_some();
        let tries = if self.instance.rates(&from.state).iter().all(is_rigid) { 1 } else { 3 };
        for _ in 0..tries {
            let delays = self.walker.delays_to_boundaries(&from.state, &from.arbitrary);
            let moments = [from.clone()].into_iter().chain(delays.into_iter().map(reached)).collect_vec();
            for (transition, movers) in self.walker.actions() {
                let fire = |at: &Start| self.walker.fire(&at.state, &at.arbitrary, *transition, movers);
                let mut strides = moments.iter().filter_map(fire);
                for stride in [strides.next(), strides.next_back()].into_iter().flatten() {
                    self.offer(reached(stride), false);
                }
            }
            // Regions may end at any boundary. What follows a delay has been taken care of above.
            moments.into_iter().skip(1).for_each(|moment| self.offer(moment, true));
        }
    }

    fn offer(&mut self, start: Start, is_after_delay: bool) {
        let holder = Rc::new(Holder { start, is_expanded: Cell::new(false) });
        let mut is_promising = false;
        for (table, placements) in self.tables.iter_mut().zip(&self.placements) {
            for processes in placements {
                is_promising |= table.offer(self.instance, &holder, processes, is_after_delay);
            }
        }
        if is_promising && !is_after_delay {
            self.queue.push_back(holder);
        }
    }
}

fn reached(stride: Stride) -> Start {
    Start { state: stride.state, arbitrary: stride.after }
}
