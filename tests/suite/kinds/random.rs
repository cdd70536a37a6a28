//! Random models against the second reading: the same steps must be possible, lead to the same states, and break the
//! same properties. throng is asked through saved runs, so their form is tested too.

use std::cell::RefCell;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Map, Value, json};
use throng::runs::{Ruling, SavedRuns};
use throng::{Budget, Source};

use super::generate::program;
use super::program::{Kind, Type};
use super::reading::{State, Step, World};
use crate::library::{chosen_seeds, network};

const STATES: usize = 4;
/// Of those that are possible in a state, and as many of the others.
const STEPS: usize = 8;

fn process(kind: Kind, number: i64) -> String {
    if number == 0 { "none".to_owned() } else { format!("k{kind} {number}") }
}

fn cells(world: &World, state: &State) -> Map<String, Value> {
    let mut cells = Map::new();
    for ((variable, subscripts), value) in state {
        let variable = &world.program.variables[*variable];
        let listed =
            variable.subscripts.iter().zip(subscripts).map(|(&kind, &number)| process(kind, number)).join(", ");
        let name = match (variable.owner, subscripts.first()) {
            (_, None) => variable.name.to_owned(),
            (Some(kind), Some(0)) => format!("k{kind}.{}[{listed}]", variable.name),
            _ => format!("{}[{listed}]", variable.name),
        };
        let text = match variable.of_type {
            Type::Bool => (*value == 1).to_string(),
            Type::Int => value.to_string(),
            Type::Pointer(kind) => process(kind, *value),
            Type::Location => format!("l{value}"),
        };
        cells.insert(name, text.into());
    }
    cells
}

fn trace(world: &World, state: &State, step: Option<&Step>) -> Value {
    let steps = step.map(|step| {
        json!({
            "transition": step.name,
            "movers": step.movers.iter().map(|(_, number)| number).collect_vec(),
            "kinds": step.movers.iter().map(|(kind, _)| format!("k{kind}")).collect_vec(),
            "choices": Map::from_iter(step.choice.map(|(kind, number)| ("d".to_owned(), process(kind, number).into()))),
            "changes": cells(world, step.result.as_ref().unwrap_or(state)),
        })
    });
    json!({
        "n": world.sizes.iter().sum::<i64>(),
        "sizes": Map::from_iter(world.sizes.iter().enumerate().map(|(kind, size)| (format!("k{kind}"), json!(size)))),
        "length": steps.iter().len(),
        "parameters": {},
        "initial": cells(world, state),
        "through_none": cells(world, &world.outside.borrow()),
        "steps": Vec::from_iter(steps),
    })
}

/// Returns how many runs replay, and how many are refused.
fn compare(seed: u64) -> [usize; 2] {
    let program = &program(seed);
    let mut random = Rng::with_seed(seed);
    let mut runs = Vec::new();
    let mut expected = Vec::new();
    for _ in 0..STATES {
        let sizes = (0..program.kinds).map(|_| random.i64(1..=3)).collect();
        let world = &World { program, sizes, outside: RefCell::default(), random: random.fork().into() };
        let state = &world.any_state();
        for (k, property) in program.properties.iter().enumerate() {
            expected.push(world.value(property, state, &Vec::new()) == 0);
            runs.push(json!({ "property": format!("p{k}"), "trace": trace(world, state, None) }));
        }
        let mut steps = world.steps(state);
        random.shuffle(&mut steps);
        let (possible, others): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.result.is_some());
        for step in possible.into_iter().take(STEPS).chain(others.into_iter().take(STEPS)) {
            expected.push(step.result.is_some());
            runs.push(json!({ "trace": trace(world, state, Some(step)) }));
        }
    }

    let saved = SavedRuns::from_source(&Source::new("runs.json", &json!({ "version": 1, "runs": runs }).to_string()));
    // The model goes through the printer first.
    let printed = network(&network(&program.to_string()).to_rha());
    let replays = saved.unwrap().replay(&printed, &Budget::default()).unwrap();
    for (replay, run, &is_expected) in itertools::izip!(&replays.runs, &runs, &expected) {
        let agrees = match &replay.ruling {
            Ruling::Replays { .. } => is_expected,
            // A step that cannot be taken is saved as changing nothing, which must not be the reason.
            Ruling::Refused(refusal) => {
                !is_expected && refusal.at != "at the start" && !refusal.reason.contains("but the model gives")
            }
            Ruling::Unknown { .. } => false,
        };
        assert!(agrees, "seed {seed}: {:?}\n{run}\n{program}", replay.ruling);
    }
    [true, false].map(|replays| expected.iter().filter(|expected| **expected == replays).count())
}

#[test]
fn steps_and_properties_mean_what_they_do_with_separate_kinds() {
    let counts = (0..5).map(compare).collect_vec();
    for outcome in 0..2 {
        assert!(counts.iter().map(|counts| counts[outcome]).sum::<usize>() > 100);
    }
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS"]
fn more_seeds() {
    let runs: usize = chosen_seeds().flat_map(compare).sum();
    println!("{runs} runs agree");
}
