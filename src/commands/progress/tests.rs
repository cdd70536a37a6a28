//! The kernel's formulas for being stuck against the interpreter's own reading, on random states of random networks.

#[path = "../../../tests/suite/progress/generator.rs"]
mod generator;

use fastrand::Rng;

use crate::base::budget::Budget;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::interpreter::{Arbitrary, Instance, Reading, State};
use crate::kernel::progress::with_stuck_expanded;
use crate::logic::{Rational, Sort};
use crate::model::{Stuck, Variable};
use generator::{Class, Generator, seeds};

const STATES: usize = 40;

/// Halves lie on the boundaries and between them.
fn any_value(variable: &Variable, n: usize, random: &mut Rng) -> Rational {
    match variable.sort {
        Sort::Enum { size, .. } => random.i64(0..size.into()).into(),
        Sort::Index => random.i64(0..=n as i64).into(),
        _ => &Rational::from(random.i64(0..8)) / &2.into(),
    }
}

/// Adds to `counts`, for each way to be stuck, the states that are not and those that are.
fn compare(seed: u64, counts: &mut [[usize; 2]; 2]) {
    let mut generator = Generator { random: Rng::with_seed(seed), class: Class::Hybrid };
    let n = 1 + seed as usize % 3;
    let text = generator.model(n) + "property d: deadlock property t: timelock";
    let model = with_stuck_expanded(&Network::parse(&text).unwrap().model, &Budget::default());
    let instance = Instance::new(&model, n);
    for _ in 0..STATES {
        let state: State = instance.cell_variables().map(|it| any_value(it, n, &mut generator.random)).collect();
        let through_none = Rational::from(generator.random.i64(0..4));
        let source = |_: &Reading| Some(through_none.clone());
        let arbitrary = &Arbitrary::from(&source);
        if instance.check_legal(&state, arbitrary).is_err() {
            continue;
        }
        for (k, stuck) in Stuck::ALL.into_iter().enumerate().filter(|(k, _)| model.properties[*k].goal.is_invariant()) {
            let by_formula = instance.holds(&model.properties[k].formula, &state, arbitrary);
            let Ok(by_interpreter) = instance.is_stuck(stuck, &state, arbitrary) else { continue };
            assert_eq!(by_formula, by_interpreter, "seed {seed}, {stuck:?} in {state:?} with {through_none}\n{text}");
            counts[k][usize::from(by_formula)] += 1;
        }
    }
}

#[test]
fn the_kernel_and_the_interpreter_agree_on_which_states_are_stuck() {
    let mut counts = [[0; 2]; 2];
    on_deep_stack(|| seeds(100).for_each(|seed| compare(seed, &mut counts)));
    println!("{counts:?}");
    assert!(counts.iter().flatten().all(|&count| count >= 100), "{counts:?}");
}
