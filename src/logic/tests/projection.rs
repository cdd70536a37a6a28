//! Projection against its source, in both directions.

use itertools::Itertools;
use proptest::prelude::*;

use super::config;
use super::shape::{INTEGER, World, formula, halves, variable, world};
use crate::logic::{
    Evaluator, Inexact, Linear, Literals, Op, Rational, Relation, Term, eliminate_by_pairs, implicant, project,
};

/// The unknown is variable 0 or the integer. The reals 1 and 2 stay.
#[derive(Clone, Debug)]
struct Row {
    /// Of the unknown, of the two that stay, and the constant.
    coefficients: [i64; 4],
    /// Of the unknown times the first that stays.
    mixed: i64,
    relation: Relation,
}

fn rows(mixed: std::ops::RangeInclusive<i64>, most: usize) -> impl Strategy<Value = Vec<Row>> {
    let relation = prop_oneof![5 => Just(Relation::Le), 5 => Just(Relation::Lt), 1 => Just(Relation::Eq)];
    let sparse = prop_oneof![Just(0), -2..=2i64];
    let row = (prop::array::uniform4(sparse), mixed, relation);
    prop::collection::vec(
        row.prop_map(|(coefficients, mixed, relation)| Row { coefficients, mixed, relation }),
        1..most,
    )
}

/// The literals of `rows`, each with the sign that it has in `world`.
fn literals(rows: &[Row], unknown: &Term, world: &World) -> Vec<Term> {
    let parts = [unknown.clone(), variable(1, []), variable(2, []), Term::int(1)];
    let literal = |row: &Row| {
        let mixed = unknown.multiplied_by(&parts[1]).times(&row.mixed.into());
        let sum = parts.iter().zip(row.coefficients).fold(mixed, |sum, (part, c)| sum.plus(&part.times(&c.into())));
        let atom = Linear::of(&sum).compare(row.relation);
        atom.with_sign(holds(world, std::slice::from_ref(&atom)))
    };
    rows.iter().map(literal).collect()
}

fn holds(world: &World, literals: &[Term]) -> bool {
    literals.iter().all(|literal| !world.evaluate(literal).is_zero())
}

/// `world`, with each pair of values for the two reals that stay.
fn neighbours(world: &World) -> impl Iterator<Item = World> {
    (-3..=3).cartesian_product(-3..=3).map(|(first, second)| {
        let mut other = world.clone();
        other.seeds[1][0] = first;
        other.seeds[2][0] = second;
        other
    })
}

/// Whether some value of `unknown` satisfies the `literals` of `rows`. Their truth changes only at their roots.
fn exists(rows: &[Row], literals: &[Term], unknown: &Term, world: &World) -> bool {
    let [first, second] = [1, 2].map(|id| world.seeds[id][0]);
    let root = |row: &Row| {
        let [a, b, c, d] = row.coefficients;
        let slope = halves(2 * a + row.mixed * first);
        (!slope.is_zero()).then(|| &halves(-(b * first + c * second + 2 * d)) / &slope)
    };
    let roots = rows.iter().filter_map(root).chain([(-100).into(), 100.into()]).sorted().dedup().collect_vec();
    let between = roots.iter().tuple_windows().map(|(low, high)| &(low + high) / &2.into());
    let mut candidates: Vec<Rational> = between.chain(roots.iter().cloned()).collect();
    if unknown.sort().is_integral() {
        candidates = candidates.iter().flat_map(|value| [value.floor(), value.ceil()]).collect();
    }
    let fits = |value: Rational| {
        let value = Term::number(value);
        literals.iter().all(|literal| holds(world, &[literal.replace(unknown, &value)]))
    };
    candidates.into_iter().any(fits)
}

fn projected(literals: &[Term], unknown: &Term, inexact: Inexact, world: &World) -> Vec<Term> {
    project(literals.to_vec(), |part| part == unknown, inexact, &mut Evaluator::new(world))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_linear_projection_is_implied_by_its_source(
        rows in rows(0..=0, 7),
        id in prop_oneof![Just(0), Just(INTEGER)],
        world in world(),
    ) {
        let unknown = variable(id, []);
        let source = literals(&rows, &unknown, &world);
        // Of a disequation, only the side that the model is on is kept.
        let is_convex = |literal: &Term| literal.atom().1 || *literal.atom().0.op() != Op::Compare(Relation::Eq);
        let source = source.into_iter().filter(is_convex).collect_vec();
        let results = [projected(&source, &unknown, Inexact::Relaxed, &world), eliminate_by_pairs(&source, &unknown)];
        for other in neighbours(&world).filter(|other| exists(&rows, &source, &unknown, other)) {
            prop_assert!(results.iter().all(|result| holds(&other, result)), "{results:?} at {other:?}");
        }
    }

    #[test]
    fn a_projection_holds_in_its_model_and_only_where_the_unknown_exists(
        rows in prop_oneof![3 => rows(-1..=1, 5), 1 => rows(-1..=1, 24)],
        id in prop_oneof![3 => Just(0), 1 => Just(INTEGER)],
        world in world(),
    ) {
        let unknown = variable(id, []);
        let source = literals(&rows, &unknown, &world);
        let inexact = if id == INTEGER { Inexact::Pinned } else { Inexact::Relaxed };
        let result = projected(&source, &unknown, inexact, &world);
        prop_assert!(holds(&world, &result));
        prop_assert!(!result.iter().any(|literal| literal.contains(|part| *part == unknown)));
        for other in neighbours(&world).filter(|other| holds(other, &result)) {
            prop_assert!(exists(&rows, &source, &unknown, &other), "{result:?} at {other:?}");
        }
    }

    #[test]
    fn an_implicant_holds_in_its_model_and_implies_its_formula(shape in formula(), world in world()) {
        let term = shape.term().bind(&[0, 1], &[Term::slot(0), Term::witness(0)]);
        if !term.has_quantifier() {
            let term = term.with_sign(holds(&world, std::slice::from_ref(&term)));
            let mut found = Literals::default();
            implicant(&term, &mut Evaluator::new(&world), &mut found);
            let found = Vec::from_iter(found);
            prop_assert!(holds(&world, &found));
            for other in neighbours(&world).filter(|other| holds(other, &found)) {
                prop_assert!(holds(&other, std::slice::from_ref(&term)));
            }
        }
    }
}

#[test]
fn a_drifting_delay_projects_to_one_product_and_its_signs() {
    let [t, rho, far] = [0, 1, 2].map(|id| variable(id, []));
    let fast = Term::int(1).plus(&rho);
    let slow = Term::int(1).minus(&rho);
    let mut world = World::default();
    world.seeds[0][0] = 2;
    world.seeds[1][0] = 1;
    world.seeds[2][0] = 1;
    let source = [
        far.at_most(&t.multiplied_by(&fast)),
        t.multiplied_by(&slow).at_most(&Term::int(1)),
        t.multiplied_by(&fast).at_most(&Term::int(2)),
    ];
    let expected = [
        Term::int(0).less(&fast),
        Term::int(0).less(&slow),
        far.multiplied_by(&slow).at_most(&fast),
        far.at_most(&Term::int(2)),
    ];
    assert_eq!(projected(&source, &t, Inexact::Relaxed, &world), expected);
}

#[test]
fn among_many_bounds_a_strict_one_stays_below_the_greatest() {
    let [unknown, greatest, strict] = [0, 1, 2].map(|id| variable(id, []));
    let mut world = World::default();
    world.seeds[0][0] = 1;
    world.seeds[1][0] = 1;
    let mut source = vec![greatest.at_most(&unknown), strict.less(&unknown), unknown.at_most(&greatest)];
    for far in 10..16 {
        source.extend([Term::int(-far).at_most(&unknown), unknown.at_most(&Term::int(far))]);
    }
    let expected = [strict.less(&greatest), Term::int(-10).at_most(&greatest), greatest.at_most(&Term::int(10))];
    assert_eq!(projected(&source, &unknown, Inexact::Relaxed, &world), expected);
}

#[test]
fn a_power_is_pinned_or_dropped() {
    let [v, h] = [0, 1].map(|id| variable(id, []));
    let mut world = World::default();
    world.seeds[0][0] = 2;
    world.seeds[1][0] = 3;
    let source = [v.multiplied_by(&v).at_most(&h)];
    assert_eq!(projected(&source, &v, Inexact::Pinned, &world), [Term::int(1).at_most(&h)]);
    assert_eq!(projected(&source, &v, Inexact::Relaxed, &world), []);
}
