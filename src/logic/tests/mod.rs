//! Properties of random terms. The judge is `Shape::value`, which reads a term as it was written, before any
//! constructor has simplified it.

mod projection;
mod shape;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Evaluator, Linear, Term};
use shape::{World, formula, number, world};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn worlds() -> impl Strategy<Value = Vec<World>> {
    prop::collection::vec(world(), 8)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_simplified_number_keeps_its_value(shape in number(), worlds in worlds()) {
        let term = shape.term();
        for world in &worlds {
            let value = world.evaluate(&term);
            prop_assert!(value.is_integer() || !term.sort().is_integral());
            prop_assert_eq!(value, shape.value(world));
        }
    }

    #[test]
    fn a_simplified_formula_keeps_its_truth(shapes in prop::collection::vec(formula(), 8), worlds in worlds()) {
        for shape in shapes {
            let term = shape.term();
            let conjuncts = Term::all(term.conjuncts());
            for world in &worlds {
                prop_assert_eq!(world.evaluate(&term), shape.value(world));
                prop_assert_eq!(world.evaluate(&conjuncts), shape.value(world));
            }
        }
    }

    #[test]
    fn binding_is_evaluating_with_other_values(
        shapes in prop::collection::vec(formula(), 8),
        sources in [0..2u32, 0..2u32],
        worlds in worlds(),
    ) {
        for shape in shapes {
            let bound = shape.term().bind(&[0, 1], &sources.map(Term::bound));
            for world in &worlds {
                let moved = World { binders: sources.map(|source| world.binders[source as usize]), ..world.clone() };
                prop_assert_eq!(world.evaluate(&bound), shape.value(&moved));
            }
        }
    }

    #[test]
    fn equal_polynomials_are_equal_terms(shapes in [number(), number(), number()]) {
        let [a, b, c] = shapes.map(|shape| shape.term());
        // `Linear::of` sets aside whether a whole number has the sort of ids.
        let same = |left: Term, right: Term| Linear::of(&left) == Linear::of(&right);
        prop_assert!(same(a.multiplied_by(&b), b.multiplied_by(&a)));
        prop_assert!(same(a.multiplied_by(&b).multiplied_by(&c), a.multiplied_by(&b.multiplied_by(&c))));
        prop_assert!(same(a.multiplied_by(&b.plus(&c)), a.multiplied_by(&b).plus(&a.multiplied_by(&c))));
    }

    #[test]
    fn division_undoes_multiplication_and_nothing_else(shapes in [number(), number()]) {
        let [a, b] = shapes.map(|shape| Linear::of(&shape.term()));
        if !b.terms.is_empty() {
            prop_assert_eq!(a.multiplied_by(&b).divided_by(&b), Some(a.clone()));
            prop_assert!(a.divided_by(&b).is_none_or(|quotient| quotient.multiplied_by(&b) == a));
        }
    }
}

#[test]
fn a_quantifier_does_not_capture_what_is_put_under_it() {
    let [i, j] = [0, 1].map(Term::bound);
    let is_last = Term::forall(&[1], j.at_most(&i));
    let of_j = is_last.bind(&[0], &[j]);
    let world = World::default();
    let holds_of = |process| Evaluator::new(&world).with(&[1], &[process], |inner| inner.holds(&of_j));
    assert_eq!([1, 2, 3].map(holds_of), [false, false, true]);
}
