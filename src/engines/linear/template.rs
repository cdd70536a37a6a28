//! The regions, features and directions of a view of one or two processes, all read off the model.

use itertools::Itertools;

use crate::engines::views::{Atoms, Row, cells_in_view};
use crate::logic::cube::{Cube, slots_of};
use crate::logic::{Linear, Op, Rational, Relation, Sort, Term};
use crate::model::{Model, Role, Variable};

const MAX_DIRECTIONS: usize = 120;
/// Comparisons from guards that split the regions.
const MAX_SPLITS: usize = 4;

#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    /// Regions also tell what the guards compare, and which process has the greater value of a variable.
    pub splits_numbers: bool,
}

/// A linear expression whose greatest value is looked for.
pub struct Direction {
    pub expression: Linear,
    /// The same, with the position of each term among the template's `numbers`.
    pub weights: Vec<(usize, f64)>,
}

pub struct Template {
    pub width: usize,
    /// Their truths make up a region.
    pub atoms: Atoms,
    /// What is true of the slots in every region.
    pub order: Term,
    /// What a bound may depend on. Where some depend on each other, the earlier ones are used.
    pub features: Vec<Term>,
    /// The cells that directions are made of.
    pub numbers: Vec<Term>,
    /// Each at an even position is followed by its negation.
    pub directions: Vec<Direction>,
    /// For each slot, the atoms that say that a global points at it.
    pointed_at: Vec<Row>,
}

fn is_number(sort: Sort) -> bool {
    matches!(sort, Sort::Int | Sort::Real)
}

/// The numbers that the model leaves open.
pub fn parameters(model: &Model) -> Vec<Term> {
    let is_parameter = |it: &&Variable| it.role == Role::Constant && it.rank == 0 && is_number(it.sort);
    model.variables.iter().filter(is_parameter).map(|parameter| parameter.read([])).collect()
}

fn formulas(model: &Model) -> impl Iterator<Item = &Term> {
    model.terms().chain(model.properties.iter().map(|property| &property.formula))
}

/// The expressions that `formulas` compare with zero.
fn compared<'a>(formulas: impl Iterator<Item = &'a Term>) -> Vec<Term> {
    let comparisons = formulas.flat_map(|formula| formula.collect(|part| matches!(part.op(), Op::Compare(_))));
    comparisons.unique().collect()
}

/// Whether an id or N is a summand of `term`, or a factor of one.
fn counts_with_ids(term: &Term) -> bool {
    let is_id = |factor: &Term| factor.sort().is_id() && factor.as_value().is_none();
    Linear::of(term).terms.iter().any(|(summand, _)| summand.factors().iter().any(is_id))
}

/// Whether a bound on some number is likely to depend on ids or N: they are added up together somewhere, or a pointer
/// is computed.
pub fn ties_numbers_to_ids(model: &Model) -> bool {
    let mixes = |part: &Term| matches!(part.op(), Op::Sum(_)) && counts_with_ids(part) && part.has_numeric_read();
    let computes = |part: &Term| matches!(part.op(), Op::Sum(_)) && counts_with_ids(part);
    let mut updates = model.transitions.iter().flat_map(|transition| &transition.updates);
    formulas(model).any(|formula| formula.contains(mixes)) || updates.any(|update| update.value.contains(computes))
}

/// The globals that mark a place among the ids: pointers, and integers that are compared with ids.
fn markers(model: &Model) -> Vec<Term> {
    let expressions = compared(model.terms()).iter().map(|comparison| comparison.args()[0].clone()).collect_vec();
    let is_compared_with_ids = |cell: &Term| {
        let of_ids = expressions.iter().filter(|it| it.sort() == Sort::Int && counts_with_ids(it));
        of_ids.into_iter().any(|expression| Linear::of(expression).coefficient(cell).is_some())
    };
    let globals = model.variables.iter().filter(|variable| variable.rank == 0 && variable.role == Role::State);
    let cells = globals.map(|variable| variable.read([]));
    cells.filter(|cell| cell.sort().is_id() || is_compared_with_ids(cell)).collect()
}

/// That an integer which marks a place lies outside the ids, counted from 0 or from 1.
pub fn marker_bounds(model: &Model) -> Vec<Cube> {
    let mut cubes = Vec::new();
    for marker in markers(model).into_iter().filter(|marker| marker.sort() == Sort::Int) {
        let below = [1, 0].map(|least| marker.less(&Term::int(least)));
        let above = [-1, 0, 1].map(|more| Term::size().plus(&Term::int(more)).less(&marker));
        cubes.extend(below.into_iter().chain(above).map(|literal| Cube::new([literal])));
    }
    cubes
}

/// `term` with slots for its free binders, in every way.
fn on_slots(term: &Term, width: usize) -> Vec<Term> {
    let binders = term.free_binders();
    (0..width).map(Term::slot).permutations(binders.len()).map(|slots| term.bind(&binders, &slots)).collect()
}

impl Template {
    pub fn new(model: &Model, shape: Shape) -> Self {
        let slots = (0..shape.width).map(Term::slot).collect_vec();
        let is_ordered = !model.is_symmetric();
        let markers = if is_ordered { markers(model) } else { Vec::new() };
        let parameters = parameters(model);
        let mut cells = cells_in_view(model, shape.width);
        cells.retain(|cell| !markers.contains(cell) && !parameters.contains(cell));
        let numbers = cells.iter().filter(|cell| is_number(cell.sort())).cloned().collect_vec();

        let mut atoms = Atoms::default();
        cells.iter().for_each(|cell| atoms.add_cell(cell, shape.width));
        let places = if is_ordered { [slots.clone(), markers].concat() } else { Vec::new() };
        for (a, b) in places.iter().tuple_combinations() {
            let cases = [a.less(b), a.equals(b), b.less(a)];
            atoms.add_cases(cases.into_iter().filter(|case| !case.is_false()).collect(), true);
        }
        if shape.splits_numbers {
            splits(model, &numbers, shape.width).into_iter().for_each(|split| atoms.add_truth(split));
        }
        let points_at = |atom: &Term, slot: &Term| {
            let is_equation = matches!(atom.op(), Op::Eq | Op::Compare(Relation::Eq));
            is_equation
                && slots_of(atom) == slots_of(slot)
                && !atom.contains(|part| part.as_symbol().is_some() && part.has_named())
        };
        let pointed_at = slots.iter().map(|slot| atoms.row(|atom| points_at(atom, slot))).collect();

        // Where ids are ordered, one order of the slots shows all that the other would.
        let order = Term::all(slots.iter().tuple_windows().filter(|_| is_ordered).map(|(a, b)| a.less(b)));
        let features = features(model, places, parameters);
        let directions = directions(model, &numbers, shape.width);
        Self { width: shape.width, atoms, order, features, numbers, directions, pointed_at }
    }

    /// Whether a bound on `direction` in this region can say more than a narrower view does. A process that the
    /// direction leaves out matters only if a global points at it.
    pub fn is_wanted(&self, direction: &Direction, region: Row) -> bool {
        let used = slots_of(&direction.expression.to_term());
        self.width == 1 || (0..self.width).all(|k| used >> k & 1 == 1 || region & self.pointed_at[k] != 0)
    }
}

fn features(model: &Model, mut places: Vec<Term>, parameters: Vec<Term>) -> Vec<Term> {
    places.push(Term::size());
    let products = formulas(model).flat_map(|formula| formula.collect(|part| *part.op() == Op::Product));
    let with_ids = products.filter(counts_with_ids).collect_vec();
    let is_a_slope = |parameter: &&Term| with_ids.iter().any(|product| product.args().contains(parameter));
    let slopes = parameters.iter().filter(is_a_slope).cartesian_product(&places);
    let products = slopes.map(|(slope, place)| slope.multiplied_by(place)).collect_vec();
    [products, parameters, places].concat()
}

/// Comparisons on either side of which the bounds may differ.
fn splits(model: &Model, numbers: &[Term], width: usize) -> Vec<Term> {
    let guards = model.transitions.iter().flat_map(|transition| &transition.guards).map(|guard| &guard.formula);
    let mut of_guards = compared(guards);
    of_guards.retain(|it| *it.op() != Op::Compare(Relation::Eq) && it.free_binders().len() == 1);
    let is_in_view = |atom: &Term| {
        let reads = atom.collect(|part| part.as_symbol().is_some());
        !reads.is_empty() && reads.iter().all(|read| numbers.contains(read) || parameters(model).contains(read))
    };
    let instances = of_guards.iter().flat_map(|comparison| on_slots(comparison, width)).filter(is_in_view);
    let mut splits = instances.unique().take(MAX_SPLITS * width).collect_vec();
    let twins = numbers.iter().tuple_combinations().filter(|(a, b)| a.as_symbol() == b.as_symbol());
    splits.extend(twins.map(|(a, b)| a.less(b)));
    splits
}

/// The nonzero ends of the intervals that the rate of `cell` lies in. Just 1 for a number that time does not change.
fn rates(model: &Model, cell: &Term) -> Vec<Rational> {
    let Some(variable) = model.moving(cell) else { return vec![Rational::ONE] };
    let flows = model.locations().flat_map(|location| &location.flows).filter(|(id, _)| *id == variable.id);
    let intervals = flows.map(|(_, rate)| rate).chain([&variable.rate]);
    let ends = intervals.flat_map(|rate| rate.lower.iter().chain(&rate.upper));
    ends.filter(|end| !end.is_zero()).cloned().unique().collect()
}

/// Each number, each difference, what the model compares, and the combinations that a delay can leave unchanged.
fn directions(model: &Model, numbers: &[Term], width: usize) -> Vec<Direction> {
    let pairs = numbers.iter().tuple_combinations::<(_, _)>().collect_vec();
    let mut terms = numbers.to_vec();
    terms.extend(pairs.iter().map(|(a, b)| a.minus(b)));
    for comparison in compared(formulas(model)) {
        for instance in on_slots(&comparison.args()[0], width) {
            let mut part = Linear { constant: Rational::ZERO, ..Linear::of(&instance) };
            part.terms.retain(|(term, _)| numbers.contains(term));
            terms.push(part.to_term());
        }
    }
    for (a, b) in pairs {
        let ratios = rates(model, a).into_iter().cartesian_product(rates(model, b));
        terms.extend(ratios.map(|(of_a, of_b)| a.times(&of_b).minus(&b.times(&of_a))));
        if a.sort() == Sort::Int && b.sort() == Sort::Int {
            terms.push(a.plus(b));
        }
    }
    // The atom of a comparison is the same for all multiples of an expression.
    let atoms = terms.iter().map(|term| Linear::of(term).compare(Relation::Eq)).unique();
    let normal = atoms.filter_map(|atom| atom.args().first().map(Linear::of));
    let weights = |expression: &Linear| {
        let position = |term: &Term| numbers.iter().position(|number| number == term).expect("it is made of them");
        expression.terms.iter().map(|(term, factor)| (position(term), factor.to_f64())).collect()
    };
    let both_ways = normal.flat_map(|expression| [expression.negated(), expression]).take(MAX_DIRECTIONS);
    both_ways.map(|expression| Direction { weights: weights(&expression), expression }).collect()
}
