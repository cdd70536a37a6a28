//! Properties as claims about the zone graph, and the formulas that those ask of its states.

use itertools::Itertools;

use crate::kernel::zones::chase::{Runs, Wait};
use crate::kernel::zones::extremes::{Measure, Quantity};
use crate::kernel::zones::graph::{Graph, Reduction};
use crate::kernel::zones::layout::{Layout, Place, tuples};
use crate::kernel::zones::program::Question;
use crate::kernel::zones::{Precision, Unfit};
use crate::logic::Term;
use crate::model::{self, Extremes, Fact, Goal, Model, Property, Response};

/// The most ways to pick the processes of one response.
const MAX_WAITS: usize = 4096;

/// What is to be shown of a property.
pub enum Claim {
    /// No reachable state meets the formula at this position in the program.
    Never(usize),
    /// No run makes one of these last for ever. Those that are done with are removed.
    Ends(Vec<Wait>),
    Measures(Vec<Measure>),
    Unfit(Unfit),
}

impl Claim {
    /// Adds the formulas that it needs to `questions`. A response is complete only after [`Claim::timed`].
    pub fn new(
        model: &Model,
        n: usize,
        property: &Property,
        reduction: Reduction,
        questions: &mut Vec<Question>,
    ) -> Self {
        match &property.goal {
            Goal::Response(response) => waits(response, n, questions),
            Goal::Invariant | Goal::Stuck => Self::Never(ask(questions, state_formula(model, property).not().into())),
            Goal::Extremes(extremes) => measures(model, n, extremes, reduction.horizon, questions),
            Goal::Observed => unreachable!("no state has a value for an observer"),
        }
    }

    /// Says of each wait which runs count, in the time units of `graph`.
    pub fn timed(mut self, property: &Property, graph: &Graph) -> Self {
        if let Self::Ends(waits) = &mut self
            && let Some(response) = property.goal.response()
        {
            for wait in waits {
                match runs_of(wait, response, graph) {
                    Ok(runs) => wait.runs = runs,
                    Err(reason) => return Self::Unfit(reason),
                }
            }
        }
        self
    }

    /// The formula that the search has to watch for, if there is one.
    pub fn watched(&self) -> Option<usize> {
        if let Self::Never(formula) = self { Some(*formula) } else { None }
    }
}

/// The formula of `property`, with `deadlock` and `timelock` as they were written.
fn state_formula(model: &Model, property: &Property) -> Term {
    if property.conjuncts.iter().any(|conjunct| model.reads_stuck(&conjunct.formula)) {
        Term::all(property.conjuncts.iter().map(|conjunct| conjunct.formula.closed()))
    } else {
        property.formula.clone()
    }
}

/// Adds `question`, and gives the position that it will have in the program.
fn ask(questions: &mut Vec<Question>, question: Question) -> usize {
    questions.push(question);
    questions.len() - 1
}

/// A `sup` or an `inf`. A clock is followed up to `horizon`.
fn measures(model: &Model, n: usize, extremes: &Extremes, horizon: i64, questions: &mut Vec<Question>) -> Claim {
    let layout = Layout::new(model, n, 1, |_| None);
    let is_supremum = extremes.are_suprema;
    let condition = ask(questions, extremes.condition.formula.clone().into());
    let mut measures = Vec::new();
    for Fact { formula: number, .. } in &extremes.measured {
        let quantity = if let Some(Place::Clock(clock)) = place_of(&layout, number) {
            // No state is asked this. It only keeps the zones from forgetting the clock.
            let is_beyond = Term::int(horizon).less(number);
            ask(questions, extremes.condition.formula.and(&is_beyond.with_sign(is_supremum)).into());
            Quantity::Clock(clock)
        } else {
            Quantity::Number(ask(questions, number.clone().into()))
        };
        measures.push(Measure { condition, quantity, is_supremum });
    }
    Claim::Measures(measures)
}

/// The place of `number`, if it is one cell of a continuous variable.
fn place_of(layout: &Layout, number: &Term) -> Option<Place> {
    let variable = layout.model.moving(number)?;
    let subscripts: Option<Vec<i64>> = number.args().iter().map(|subscript| subscript.as_value()?.to_i64()).collect();
    layout.place(variable.id, &subscripts?)
}

/// A wait for each choice of processes, the first last. The bound of one, if it has any, is the question after its silence.
fn waits(response: &Response, n: usize, questions: &mut Vec<Question>) -> Claim {
    let binders = response.binders.iter().map(|binder| binder.id).collect_vec();
    if n.saturating_pow(binders.len() as u32) > MAX_WAITS {
        return Claim::Unfit(Unfit::LargeInstance);
    }
    let mut waits = Vec::new();
    for processes in tuples(n, binders.len()) {
        let mut add =
            |formula| ask(questions, Question { formula, binders: binders.clone(), processes: processes.clone() });
        let premise = response.premise.as_ref().map(|premise| add(premise.formula.clone()));
        let silence = add(response.response.formula.not());
        if let Some(bound) = response.bound() {
            add(bound.formula.clone());
        }
        waits.push(Wait { premise, silence, processes, runs: Runs::Maximal });
    }
    waits.reverse();
    Claim::Ends(waits)
}

/// The runs that count against `wait`, which belongs to `response`.
fn runs_of(wait: &Wait, response: &Response, graph: &Graph) -> Result<Runs, Unfit> {
    Ok(match response.runs {
        model::Runs::Maximal => Runs::Maximal,
        // A timer makes the graph much larger, and is needed only where some loop takes no time.
        model::Runs::Divergent if graph.reduction.precision <= Precision::LowerUpper => Runs::Endless,
        model::Runs::Divergent => Runs::Ticking(graph.bounds.greatest.clamp(1, graph.program.greatest_constant)),
        model::Runs::Within(_) => Runs::Longer(graph.program.time(wait.silence + 1)?),
    })
}
