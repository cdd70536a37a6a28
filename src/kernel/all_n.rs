//! One quantifier-free query for every N.
//!
//! A counterexample to an obligation, for any N, satisfies each instance of the facts about all processes. So if the
//! instances at a window of ids are unsatisfiable by themselves, there is no counterexample for any N. The converse
//! fails: a satisfiable query says nothing, and a larger window may refute it.

use itertools::Itertools;

use super::decision::{Context, Stage};
use super::instantiate::{Processes, Window};
use super::obligations::{Obligation, Obligations, Statement};
use super::skolem::width;
use crate::base::budget::GaveUp;
use crate::logic::Term;
use crate::model::is_symmetric;

/// Goals that share a solver. More of them are split up, to be solved in parallel.
const GOALS_PER_SOLVER: usize = 200;
/// Goals with up to this many witnesses share their window.
const NARROW: usize = 2;
/// A hard query is put off after this, so that it cannot keep the easy ones from their verdicts.
const FIRST_EFFORT: u32 = 3_000_000;
/// So many sums over the ids of all steps at once are a pigeonhole problem, which each step's own few ids are not.
const MANY_COUNTS: usize = 3;
/// How often a window is widened by the ids that its instances mention.
const LAYERS: usize = 3;
/// Instances of one hypothesis in a widened window.
const MAX_INSTANCES: usize = 20_000;

/// What the all-N query says of one obligation.
#[derive(Clone)]
pub(super) enum Attempt {
    /// It holds, assuming only the formulas at these positions.
    Holds(Vec<usize>),
    Open(Stage),
}

/// The query over the first window, with solvers that last from one round of Houdini to the next.
pub(super) struct FirstWindow<'s> {
    context: Context<'s>,
    groups: Vec<Group<'s>>,
}

/// Goals of one width. A wide goal would make the window of the narrow ones larger than they need.
struct Group<'s> {
    goals: Vec<usize>,
    /// Made on first use.
    solver: Option<Obligations<'s>>,
}

fn statement<'s>(context: &Context<'s>, goals: &[usize]) -> Statement<'s> {
    let semantics = &context.system.semantics;
    Statement::new(semantics, semantics.steps_for(context.formulas), context.formulas, goals)
}

/// The statement of one obligation alone. Initiation has no use for the witnesses of the steps.
fn statement_of<'s>(context: &Context<'s>, obligation: Obligation, goal: usize) -> Statement<'s> {
    match obligation {
        Obligation::Initiation => Statement::new(&context.system.semantics, Vec::new(), context.formulas, &[goal]),
        Obligation::Consecution(_) => statement(context, &[goal]),
    }
}

/// `statement` in a solver over `window`, with a cap on the `effort` of each query.
fn solve_in<'s>(
    context: &Context<'s>,
    statement: Statement<'s>,
    window: Window,
    effort: Option<u32>,
) -> Result<Obligations<'s>, GaveUp> {
    let mut obligations = statement.solve(Processes::Window(window), context.budget)?;
    obligations.query.solver.limit_effort(effort);
    Ok(obligations)
}

fn solve_in_first_window<'s>(context: &Context<'s>, statement: Statement<'s>) -> Result<Obligations<'s>, GaveUp> {
    let window = statement.first_window();
    solve_in(context, statement, window, Some(FIRST_EFFORT))
}

impl<'s> FirstWindow<'s> {
    pub fn new(context: Context<'s>, goals: &[usize]) -> Self {
        let by_width = goals.iter().copied().into_group_map_by(|&goal| width(&context.formulas[goal]).max(NARROW));
        let mut groups = Vec::new();
        for (_, goals) in by_width.into_iter().sorted().rev() {
            groups.extend(goals.chunks(GOALS_PER_SOLVER).map(Group::new));
        }
        Self { context, groups }
    }

    /// Tries each of `goals`, with limited effort.
    pub fn prove(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Attempt>, GaveUp> {
        let context = self.context;
        let is_worth_threads = goals.len() > GOALS_PER_SOLVER && matches!(obligation, Obligation::Consecution(_));
        let results = if is_worth_threads {
            // A solver cannot move between threads, so each group gets a new one.
            let groups = self.groups.iter().map(|group| &group.goals).collect_vec();
            context.budget.map(&groups, |group| Group::new(group).prove(&context, obligation, goals))
        } else {
            self.groups.iter_mut().map(|group| group.prove(&context, obligation, goals)).collect()
        };
        let mut attempts = vec![None; context.formulas.len()];
        for result in results {
            for (goal, attempt) in result? {
                attempts[goal] = Some(attempt);
            }
        }
        Ok(goals.iter().map(|&goal| attempts[goal].take().expect("each goal is in a group")).collect())
    }
}

impl<'s> Group<'s> {
    fn new(goals: &[usize]) -> Self {
        Self { goals: goals.to_vec(), solver: None }
    }

    /// Tries those of its goals that are `wanted`.
    fn prove(
        &mut self,
        context: &Context<'s>,
        obligation: Obligation,
        wanted: &[usize],
    ) -> Result<Vec<(usize, Attempt)>, GaveUp> {
        let goals = self.goals.iter().copied().filter(|goal| wanted.contains(goal)).collect_vec();
        let mut attempts = Vec::new();
        for goal in goals {
            let attempt = match (self.prove_one(context, obligation, goal), obligation) {
                (Err(GaveUp::Undecided | GaveUp::TooLarge), Obligation::Initiation) => Attempt::Open(Stage::Initiation),
                (Err(GaveUp::Undecided | GaveUp::TooLarge), _) => Attempt::Open(Stage::Consecution),
                (result, _) => result?,
            };
            attempts.push((goal, attempt));
        }
        Ok(attempts)
    }

    fn prove_one(&mut self, context: &Context<'s>, obligation: Obligation, goal: usize) -> Result<Attempt, GaveUp> {
        if matches!(obligation, Obligation::Consecution(_)) && has_many_counts(&context.formulas[goal]) {
            return prove_step_by_step(context, obligation, goal);
        }
        let obligations = match &mut self.solver {
            Some(obligations) => obligations,
            empty => empty.insert(solve_in_first_window(context, statement(context, &self.goals))?),
        };
        Ok(match obligations.prove(obligation, goal)? {
            Some(needs) => Attempt::Holds(needs),
            None => Attempt::Open(obligations.failing_stage(obligation)),
        })
    }
}

fn has_many_counts(formula: &Term) -> bool {
    formula.has_count() && formula.collect(Term::is_count).len() >= MANY_COUNTS
}

/// Consecution with a query, and a first window, for each step.
fn prove_step_by_step(context: &Context, obligation: Obligation, goal: usize) -> Result<Attempt, GaveUp> {
    let semantics = &context.system.semantics;
    let mut needs = Vec::new();
    for step in semantics.steps_for(context.formulas) {
        let statement = Statement::new(semantics, vec![step.clone()], context.formulas, &[goal]);
        match solve_in_first_window(context, statement)?.prove(obligation, goal)? {
            Some(more) => needs.extend(more),
            None => return Ok(Attempt::Open(Stage::Step(step.kind))),
        }
    }
    Ok(Attempt::Holds(needs.into_iter().unique().collect()))
}

/// How much work the larger windows get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patience {
    /// Each gets a limited effort. The first window has had that already, and is skipped.
    Limited,
    /// The first two windows take as long as they need.
    Unlimited,
}

/// Tries one goal in ever larger windows. Returns the assumed formulas that its proof needs, if it has one.
pub(super) fn prove_in_larger_windows(
    context: &Context,
    obligation: Obligation,
    goal: usize,
    patience: Patience,
) -> Result<Option<Vec<usize>>, GaveUp> {
    match widen_until_proved(context, obligation, goal, patience) {
        Err(GaveUp::Undecided | GaveUp::TooLarge) => Ok(None),
        result => result,
    }
}

fn widen_until_proved(
    context: &Context,
    obligation: Obligation,
    goal: usize,
    patience: Patience,
) -> Result<Option<Vec<usize>>, GaveUp> {
    let hypotheses = context.formulas.iter().chain(&context.system.semantics.legal);
    let depth = hypotheses.map(Term::quantifier_depth).max().unwrap_or(0).max(1);
    let mut window = statement_of(context, obligation, goal).first_window();
    let first_layer = usize::from(patience == Patience::Limited);
    for layer in first_layer..=LAYERS {
        let statement = statement_of(context, obligation, goal);
        if layer > 0 {
            let before = window.terms().len();
            window = statement.next_window(window, obligation, context.budget)?;
            let size = window.terms().len();
            if size == before || size.saturating_pow(depth as u32) > MAX_INSTANCES {
                break;
            }
        }
        let effort = (patience == Patience::Limited || layer > 1).then_some(FIRST_EFFORT);
        let mut obligations = solve_in(context, statement, window.widened([]), effort)?;
        if let Some(needs) = obligations.prove(obligation, goal)? {
            return Ok(Some(needs));
        }
    }
    Ok(None)
}

/// Tries one goal by induction over the ids. Returns the assumed formulas that its proof needs, if it has one.
pub(super) fn prove_by_extremes(
    context: &Context,
    obligation: Obligation,
    goal: usize,
) -> Result<Option<Vec<usize>>, GaveUp> {
    // Where no formula can tell the order of the ids, the least process is as good as any.
    if context.system.model().is_symmetric() && context.formulas.iter().all(is_symmetric) {
        return Ok(None);
    }
    for extremes in statement_of(context, obligation, goal).extremes(goal) {
        let mut statement = statement_of(context, obligation, goal);
        let window = statement.first_window().widened(extremes.ids());
        statement.name_extremes(goal, &extremes);
        let obligations = solve_in(context, statement, window, Some(FIRST_EFFORT));
        match obligations.and_then(|mut obligations| obligations.prove(obligation, goal)) {
            Ok(None) | Err(GaveUp::Undecided | GaveUp::TooLarge) => {}
            result => return result,
        }
    }
    Ok(None)
}

/// The larger windows, and then induction over the ids.
pub(super) fn prove_by_any_window(
    context: &Context,
    obligation: Obligation,
    goal: usize,
    patience: Patience,
) -> Result<Option<Vec<usize>>, GaveUp> {
    match prove_in_larger_windows(context, obligation, goal, patience)? {
        None => prove_by_extremes(context, obligation, goal),
        needs => Ok(needs),
    }
}
