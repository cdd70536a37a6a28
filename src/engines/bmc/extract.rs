//! Reads states and moves of an exact instance out of a solver's model.

use crate::base::budget::GaveUp;
use crate::interpreter::{Instance, Move, Reading, Run, State};
use crate::kernel::semantics::{Semantics, Step, StepKind};
use crate::logic::{Rational, Term, Valuation};
use crate::model::{Property, value_after};
use crate::solver::Solver;

/// The state in frame 0.
pub fn state_in(semantics: &Semantics, solver: &Solver, n: usize) -> State {
    let instance = Instance::new(semantics.model, n);
    let values = semantics.cells(n).map(|cell| solver.model().value(&cell)).zip(instance.cell_variables());
    // The solver may say anything of a cell that no formula mentions.
    values
        .map(|(value, variable)| if instance.admits(variable, &value) { value } else { variable.plainest_value() })
        .collect()
}

/// The value of an input, or of what is read through `none`, in `frame`.
pub fn reading_in(semantics: &Semantics, solver: &Solver, frame: u32, (id, subscripts): &Reading) -> Rational {
    let variable = &semantics.symbols[*id];
    solver.read(variable.symbol(frame), variable.sort, subscripts)
}

/// `step`, whose movers are fixed, with the inputs that it has in `frame`.
pub fn move_of(semantics: &Semantics, solver: &Solver, step: &Step, n: usize, frame: u32) -> Move {
    let value = |term: &Term| solver.model().value(&semantics.shifted(term, frame));
    match &step.kind {
        StepKind::Transition(transition) => Move::Fire {
            transition: *transition,
            movers: step.movers.iter().filter_map(|mover| value(mover).to_i64()).collect(),
        },
        StepKind::Delay { duration } => Move::Wait {
            duration: value(duration),
            gains: semantics.cells(n).map(|cell| value(&gain(step, &cell))).collect(),
        },
    }
}

/// By how much a delay changes a cell.
pub fn gain(delay: &Step, cell: &Term) -> Term {
    let after = value_after(&delay.updates, cell);
    if after == *cell { Term::int(0) } else { after.minus(cell) }
}

/// The run with these moves from the model's first state, with the arbitrary values that it and `property` read.
pub fn confirmed(
    semantics: &Semantics,
    solver: &Solver,
    n: usize,
    moves: Vec<Move>,
    property: Option<&Property>,
) -> Result<Run, GaveUp> {
    let instance = Instance::new(semantics.model, n);
    let run = Run { n, start: state_in(semantics, solver, n), moves, arbitrary: Vec::new() };
    let source = |stretch: usize, reading: &Reading| Some(reading_in(semantics, solver, stretch as u32, reading));
    match instance.follow(&run, &source, |start, arbitrary| instance.check_initial(start, arbitrary), property) {
        Ok(replayed) => Ok(replayed.run().clone()),
        Err(_) if semantics.model.is_curved() => Err(GaveUp::Spurious),
        Err((step, refusal)) => {
            Err(GaveUp::Internal(format!("a run from the solver does not replay: at step {step}, {refusal}")))
        }
    }
}
