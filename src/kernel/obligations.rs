//! The proof obligations of a list of formulas, in one incremental solver.
//!
//! Each obligation is a satisfiability query for a counterexample, and holds if there is none:
//!
//! - initiation: the state is legal and initial, and the goal is false in it;
//! - consecution: the state is legal and satisfies the assumed formulas, some transition or delay leads from it to a
//!   legal state, and the goal is false there. The goal itself is assumed only if it is in the list.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::Stage;
use super::extremes::Extremes;
use super::instantiate::{Processes, Window, add_id, ground_ids};
use super::query::Query;
use super::semantics::{Choice, Semantics, Step};
use super::skolem::{ClosedExistentials, skolemize};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::model::{Flow, OWN};

/// What is asked of a formula.
#[derive(Clone, Copy)]
pub enum Obligation<'a> {
    /// It holds in every initial state.
    Initiation,
    /// It holds after any step from a state that satisfies the formulas at these positions.
    Consecution(&'a [usize]),
}

impl<'a> Obligation<'a> {
    /// The positions of the formulas that it assumes.
    pub fn assumed(self) -> &'a [usize] {
        match self {
            Self::Initiation => &[],
            Self::Consecution(assumed) => assumed,
        }
    }
}

/// That a goal is false, with witnesses for the processes that break it.
struct Negation {
    now: Term,
    after_step: Term,
    /// The witnesses of `now`.
    witnesses: Range<usize>,
}

/// The obligations, written down. A window is chosen from these formulas before any of them is asserted.
pub(super) struct Statement<'s> {
    semantics: &'s Semantics<'s>,
    choice: Choice<'s>,
    formulas: &'s [Term],
    /// `formulas` as they are assumed.
    hypotheses: Vec<Term>,
    /// Some step of `choice` is taken.
    step: Term,
    goals: Vec<usize>,
    negations: FxHashMap<usize, Negation>,
    /// The witnesses of `step` come first. Goals share those that follow, as no query has two goals.
    witnesses: usize,
}

impl<'s> Statement<'s> {
    fn of_choice(semantics: &'s Semantics<'s>, choice: Choice<'s>, formulas: &'s [Term], goals: &[usize]) -> Self {
        let (step, first_free) = choice.possible_with_witnesses();
        let mut witnesses = first_free;
        let mut negations = FxHashMap::default();
        for &goal in goals {
            let (now, next) = skolemize(&formulas[goal].not(), first_free);
            let own = first_free..next;
            // An update can bring in quantifiers of its own.
            let (after_step, next) = skolemize(&choice.after(&now), next);
            witnesses = witnesses.max(next);
            negations.insert(goal, Negation { now, after_step, witnesses: own });
        }
        let mut existentials = ClosedExistentials::new(witnesses);
        let hypotheses = formulas.iter().map(|formula| existentials.named_in(formula, true)).collect();
        let witnesses = existentials.end();
        Self { semantics, choice, formulas, hypotheses, step, goals: goals.to_vec(), negations, witnesses }
    }

    /// For any of `steps`, taken by any processes.
    pub fn new(semantics: &'s Semantics<'s>, steps: Vec<Step>, formulas: &'s [Term], goals: &[usize]) -> Self {
        Self::of_choice(semantics, Choice::new(semantics, steps), formulas, goals)
    }

    /// The witnesses, the movers, and the pointers that the step or a goal reads through.
    pub fn first_window(&self) -> Window {
        let mut ids = (0..self.witnesses.max(1)).map(Term::witness).collect_vec();
        let mut seen = FxHashSet::default();
        for goal in &self.goals {
            ground_ids(&self.negations[goal].now, true, &mut seen, &mut ids);
            ground_ids(&self.negations[goal].after_step, true, &mut seen, &mut ids);
        }
        ground_ids(&self.step, true, &mut seen, &mut ids);
        // A process's rate may depend on its neighbours, and theirs matter then.
        let of_flows = self.semantics.model.flows.iter().flat_map(Flow::terms);
        for (term, witness) in of_flows.cartesian_product(0..self.witnesses) {
            ground_ids(&term.bind(&[OWN], &[Term::witness(witness)]), true, &mut seen, &mut ids);
        }
        Window::over(ids)
    }

    /// The ways to pick extreme processes in a counterexample to `goal`.
    pub fn extremes(&self, goal: usize) -> Vec<Extremes> {
        let negation = &self.negations[&goal];
        Extremes::choices(&negation.now, negation.witnesses.clone(), self.witnesses)
    }

    /// Says what `extremes` are in the state where `goal` is false.
    pub fn name_extremes(&mut self, goal: usize, extremes: &Extremes) {
        let negation = self.negations.get_mut(&goal).expect("it is a goal");
        negation.now = negation.now.and(&extremes.facts);
        negation.after_step = negation.after_step.and(&self.choice.after(&extremes.facts));
    }

    /// `window` with every id that its instances mention.
    pub fn next_window(&self, window: Window, obligation: Obligation, budget: &Budget) -> Result<Window, GaveUp> {
        let mut formulas = self.semantics.legal.iter().collect_vec();
        formulas.extend(self.goals.iter().map(|&goal| self.negation(obligation, goal)));
        formulas.push(self.premise(obligation));
        formulas.extend(obligation.assumed().iter().map(|&k| &self.hypotheses[k]));

        let mut processes = Processes::Window(window);
        let mut ids = Vec::new();
        let mut seen = FxHashSet::default();
        for formula in formulas {
            let ground = processes.ground(formula, &mut 0, budget)?;
            ground_ids(&ground, false, &mut seen, &mut ids);
        }
        // A computed id is an integer until it is stored.
        for update in self.choice.steps.iter().flat_map(|step| &step.updates) {
            if self.semantics.symbols[update.variable].sort.is_id() {
                add_id(&update.value, &mut ids);
            }
        }
        // On a ring, the process after the last is the first.
        if ids.contains(&Term::size()) {
            ids.push(Term::id(1));
        }
        let Processes::Window(window) = processes else { unreachable!("it was made from a window") };
        Ok(window.widened(ids.into_iter().unique()))
    }

    fn premise(&self, obligation: Obligation) -> &Term {
        match obligation {
            Obligation::Initiation => &self.semantics.initial,
            Obligation::Consecution(_) => &self.step,
        }
    }

    fn negation(&self, obligation: Obligation, goal: usize) -> &Term {
        match obligation {
            Obligation::Initiation => &self.negations[&goal].now,
            Obligation::Consecution(_) => &self.negations[&goal].after_step,
        }
    }

    pub fn solve(self, processes: Processes, budget: &Budget) -> Result<Obligations<'s>, GaveUp> {
        let query = Query::new(self.semantics, processes, budget)?;
        Ok(Obligations { statement: self, query, assumptions: Vec::new() })
    }
}

/// A statement in a solver. Only the legal facts are asserted: all else is assumed by the query that needs it.
pub struct Obligations<'s> {
    statement: Statement<'s>,
    pub query: Query<'s>,
    /// What the last query assumed.
    pub assumptions: Vec<Term>,
}

impl<'s> Obligations<'s> {
    /// The obligations of `goals` for exactly `n` processes, where every counterexample is a real step.
    pub fn of_instance(
        semantics: &'s Semantics<'s>,
        formulas: &'s [Term],
        goals: &[usize],
        n: usize,
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let choice = Choice::among(semantics, &semantics.steps_for(formulas), n)?;
        Statement::of_choice(semantics, choice, formulas, goals).solve(Processes::Exactly(n), budget)
    }

    /// The obligations of all `formulas` for every N, over the first window. A counterexample need not be a real step.
    pub fn in_first_window(
        semantics: &'s Semantics<'s>,
        formulas: &'s [Term],
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let goals = (0..formulas.len()).collect_vec();
        let statement = Statement::new(semantics, semantics.steps_for(formulas), formulas, &goals);
        let window = statement.first_window();
        statement.solve(Processes::Window(window), budget)
    }

    pub fn semantics(&self) -> &'s Semantics<'s> {
        self.statement.semantics
    }

    /// The steps that consecution is about.
    pub fn choice(&self) -> &Choice<'s> {
        &self.statement.choice
    }

    /// The assumed formulas that the proof needs. If there is none, the solver is left with a counterexample.
    pub fn prove(&mut self, obligation: Obligation, goal: usize) -> Result<Option<Vec<usize>>, GaveUp> {
        let assumed = obligation.assumed();
        // A formula that no step can change keeps itself true, whatever its quantifiers.
        let formula = &self.statement.formulas[goal];
        if formula.quantifier_depth() > 1 && assumed.contains(&goal) && self.choice().after(formula) == *formula {
            return Ok(Some(vec![goal]));
        }
        let mut flags = vec![
            self.query.flag_for(self.statement.premise(obligation))?,
            self.query.flag_for(self.statement.negation(obligation, goal))?,
        ];
        let first_assumed = flags.len();
        for &k in assumed {
            flags.push(self.query.flag_for(&self.statement.hypotheses[k])?);
        }
        self.assumptions = flags;
        if self.query.is_sat(&self.assumptions)? {
            return Ok(None);
        }
        let core = self.query.solver.core().into_iter().filter(|&k| k >= first_assumed);
        Ok(Some(core.map(|k| assumed[k - first_assumed]).collect()))
    }

    /// Right after `prove` has found a counterexample: which part of `obligation` it is for.
    pub(super) fn failing_stage(&self, obligation: Obligation) -> Stage {
        match obligation {
            Obligation::Initiation => Stage::Initiation,
            Obligation::Consecution(_) => {
                let selected = self.choice().selected(&mut self.query.solver.model(), 0);
                Stage::Step(self.choice().steps[selected].kind.clone())
            }
        }
    }
}
