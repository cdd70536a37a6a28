//! Hands the goals to the kernel as they are written, with no lemma added: `check`, and the same as an engine.

mod counterexample;

use itertools::Itertools;

pub use counterexample::Counterexample;

use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::kernel::semantics::StepKind;
use crate::kernel::{CheckEngine, Conjecture, Doubt, Event, Obligation, Obligations, Stage};
use crate::logic::Term;
use crate::model::{Model, PropertyKind};
use crate::outcome::{Cause, GoalId, OpenObligation};

/// Posts the open goals that the all-N query proves at once, and records of the others which obligation is open.
pub fn prove_plainly(task: Task) -> Result<(), GaveUp> {
    let _span = tracing::info_span!("induction").entered();
    let open = task.board.open();
    let known = task.invariant.proofs();
    let candidates = formulas(task, &open);
    let conjecture = Conjecture { system: task.system, known: &known, candidates: &candidates, budget: task.budget };
    for (goal, result) in open.into_iter().zip(conjecture.check_quickly()?) {
        match result {
            Ok(proof) => task.invariant.post(task, goal, proof)?,
            Err(stage) => record_open(task, goal, &stage),
        }
    }
    Ok(())
}

/// Settles every open goal but the `reachable` queries that are neither proved nor reached at the start.
pub fn check(task: Task, engine: CheckEngine) -> Result<(), GaveUp> {
    let _span = tracing::info_span!("induction").entered();
    Check::new(task, Aim::Explain).run(engine)
}

/// The engine that makes `prove` prove whatever `check` does. Its larger windows and sweeps reach what inference
/// cannot say, such as a lemma that some process exists.
pub struct Induction<'t> {
    task: Task<'t>,
    /// How many proofs were known when it last ran to the end.
    checked_with: Option<usize>,
}

impl<'t> Induction<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, checked_with: None }
    }
}

impl Engine for Induction<'_> {
    /// One turn does all the open goals, since they may need each other.
    fn turn(&mut self, _: GoalId) -> Result<Turn, GaveUp> {
        let known = Some(self.task.invariant.proofs().len());
        if self.checked_with != known {
            Check::new(self.task, Aim::Prove).run(CheckEngine::Auto)?;
            self.checked_with = known;
        }
        Ok(Turn::Exhausted)
    }
}

/// What becomes of a goal that is not inductive.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// It is settled, with its counterexample or its reason.
    Explain,
    /// It stays open for other engines.
    Prove,
}

/// One call of the kernel.
struct Check<'t> {
    task: Task<'t>,
    aim: Aim,
    goals: Vec<GoalId>,
    candidates: Vec<Term>,
}

fn formulas(task: Task, goals: &[GoalId]) -> Vec<Term> {
    goals.iter().map(|&goal| task.formula(goal).clone()).collect()
}

impl<'t> Check<'t> {
    fn new(task: Task<'t>, aim: Aim) -> Self {
        // A counterexample lists all that it assumes, so what is proved is stated again among the candidates.
        let is_candidate =
            |&goal: &GoalId| task.board.is_open(goal) || aim == Aim::Explain && task.board.verdict(goal).is_proof();
        let goals = task.board.goals().filter(is_candidate).collect_vec();
        Self { task, aim, candidates: formulas(task, &goals), goals }
    }

    fn run(self, engine: CheckEngine) -> Result<(), GaveUp> {
        let Task { system, budget, invariant, .. } = self.task;
        let known = if self.aim == Aim::Prove { invariant.proofs() } else { Vec::new() };
        let conjecture = Conjecture { system, known: &known, candidates: &self.candidates, budget };
        conjecture.check(engine, &|candidate, event| self.hear(candidate, event))
    }

    fn hear(&self, candidate: usize, event: Event) -> Result<(), GaveUp> {
        let task = self.task;
        let goal = self.goals[candidate];
        let explains = self.aim == Aim::Explain && task.goal(goal).kind != PropertyKind::Reachable;
        match event {
            Event::Proved(proof) => task.invariant.post(task, goal, proof)?,
            Event::FalseInitially { n } => self.show(candidate, n, Obligation::Initiation, None)?,
            Event::NotInductive { n, assumed, instance } if explains => {
                match self.show(candidate, n, Obligation::Consecution(&assumed), instance) {
                    Err(GaveUp::Spurious) => {
                        task.board.reason(goal, |reason| reason.cause = Cause::CoarseFlows);
                        task.board.give_up(goal);
                    }
                    shown => shown?,
                }
            }
            Event::Undecided(doubt) if explains => {
                self.record_doubt(goal, doubt);
                task.board.give_up(goal);
            }
            Event::NotInductive { .. } | Event::Undecided(_) => {}
            Event::Open(stage) => record_open(task, goal, &stage),
            Event::InductiveUpTo(n) if explains => {
                task.board.reason(goal, |reason| reason.established.inductive_up_to = Some(n));
            }
            Event::InductiveUpTo(_) => {}
            Event::Spent(cost) => task.board.edit(|outcome| {
                let total = outcome.properties[goal.0].cost.get_or_insert_default();
                total.seconds += cost.seconds;
                total.instantiations += cost.instantiations;
            }),
        }
        Ok(())
    }

    fn record_doubt(&self, goal: GoalId, doubt: Doubt) {
        let name = |&candidate: &usize| self.task.goal(self.goals[candidate]).name.clone();
        self.task.board.reason(goal, |reason| match doubt {
            Doubt::NoCutoff { bound, obstacle } => {
                reason.cause = Cause::NoCutoff(obstacle);
                reason.established.inductive_up_to = Some(bound);
            }
            Doubt::SolverUndecided => reason.cause = Cause::SolverUndecided,
            Doubt::NeedsUndecided(needed) => {
                reason.cause = Cause::NeedsUndecided(needed.iter().map(name).collect());
                reason.established.inductive_up_to = None;
            }
        });
    }

    /// Solves the obligation of the exact instance again, and has the interpreter confirm the result.
    fn show(
        &self,
        candidate: usize,
        n: usize,
        obligation: Obligation,
        instance: Option<&mut Obligations>,
    ) -> Result<(), GaveUp> {
        let task = self.task;
        let goal = self.goals[candidate];
        let Some(exact) = instance else {
            let mut exact = Obligations::of_instance(task.semantics(), &self.candidates, &[candidate], n, task.budget)?;
            return self.show(candidate, n, obligation, Some(&mut exact));
        };
        if exact.prove(obligation, candidate)?.is_some() {
            return Err(GaveUp::Internal(format!("two queries disagree on an obligation for N = {n}")));
        }
        let counterexample = Counterexample { semantics: exact.semantics(), obligations: exact, n };
        match obligation {
            Obligation::Initiation => task.post_run(goal, &counterexample.initial_state(task.goal(goal))?),
            Obligation::Consecution(assumed) => {
                let assumed = assumed.iter().map(|&candidate| task.goal(self.goals[candidate])).collect_vec();
                task.board.post_failed_step(goal, counterexample.failed_step(task.goal(goal), &assumed)?)
            }
        }
    }
}

fn record_open(task: Task, goal: GoalId, stage: &Stage) {
    task.board.reason(goal, |reason| reason.obligation = Some(open_obligation(task.model(), stage)));
}

fn open_obligation(model: &Model, stage: &Stage) -> OpenObligation {
    match stage {
        Stage::Initiation => OpenObligation::Initiation,
        Stage::Consecution => OpenObligation::Consecution,
        Stage::Step(StepKind::Delay { .. }) => OpenObligation::Delay,
        Stage::Step(StepKind::Transition(position)) => {
            let transition = &model.transitions[*position];
            OpenObligation::Transition { name: transition.name.clone(), place: transition.span.place() }
        }
    }
}
