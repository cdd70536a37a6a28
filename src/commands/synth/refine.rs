//! The loop that narrows the condition until it is proved.

use itertools::Itertools;

use super::freed::{Attempt, Freed};
use super::growth::UnsafeBySize;
use super::regions::Region;
use super::space::Space;
use super::{Refutation, Synthesis};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::kernel::Sizes;
use crate::kernel::semantics::Semantics;
use crate::logic::Term;
use crate::outcome::{Coverage, Remark, Verdict};

/// Runs to learn from, before the border is taken to be out of reach.
pub const MAX_RUNS: usize = 24;
/// The part of the time that goes to the exact condition. The rest is kept for a sufficient one.
const EXACT_SHARE: f64 = 2.0 / 3.0;
/// Small sizes at which an initial state is looked for.
const STARTING_SIZES: usize = 3;

/// Why the work ends early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    GaveUp(#[from] GaveUp),
    #[error(transparent)]
    Failed(#[from] Error),
}

/// Counterexample-guided refinement of a condition: each run rules out a region of values.
pub struct Refinement<'a> {
    pub freed: &'a Freed,
    pub space: Space<'a>,
    pub budget: &'a Budget,
    /// The values that are ruled out.
    regions: Vec<Region>,
    pub by_size: UnsafeBySize,
    /// The values that are proved safe.
    pub safe: Term,
    /// True at every moment, so that it can be returned at any.
    pub result: Synthesis,
}

impl<'a> Refinement<'a> {
    pub fn new(freed: &'a Freed, budget: &'a Budget) -> Self {
        let assumptions = &freed.network.document.assumptions;
        let result = Synthesis {
            parameters: freed.names[..freed.asked].to_vec(),
            verdict: Verdict::Unknown,
            condition: None,
            sizes: None,
            exact: false,
            known_unsafe: false.to_string(),
            reason: None,
            assumptions: assumptions.iter().map(|assumption| assumption.formula.to_string()).collect(),
            runs: Vec::new(),
            lemmas: Vec::new(),
            warnings: Vec::new(),
            notes: freed.notes.clone(),
            seconds: 0.0,
        };
        let space = Space::new(&freed.network.model, freed.response_time.clone(), budget);
        Self {
            freed,
            space,
            budget,
            regions: Vec::new(),
            by_size: UnsafeBySize::default(),
            safe: Term::truth(false),
            result,
        }
    }

    pub fn run(mut self) -> Result<Synthesis, Error> {
        let narrowed = self.narrow(&self.budget.share(EXACT_SHARE));
        self.absorb(narrowed)?;
        if self.result.condition.is_none() {
            let retreated = self.retreat();
            self.absorb(retreated)?;
        }
        let warned = self.warn_of_missing_starts();
        self.absorb(warned)?;
        self.note_other_parameters();
        let exact = self.result.exact;
        Ok(Synthesis { reason: self.result.reason.filter(|_| !exact), ..self.result })
    }

    /// A limit only becomes the reason in the result. An error ends the command.
    fn absorb(&mut self, result: Result<(), Stop>) -> Result<(), Error> {
        match result {
            Ok(()) => {}
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::GaveUp(GaveUp::Internal(fault))) => return Err(Error::Internal(fault)),
            Err(Stop::GaveUp(reason)) => self.give_reason(reason.to_string()),
        }
        Ok(())
    }

    /// The first reason stands.
    fn give_reason(&mut self, reason: String) {
        self.result.reason.get_or_insert(reason);
    }

    /// The values that are ruled out, though some of them may be safe.
    fn ruled_out(&self) -> Term {
        Term::any(self.regions.iter().map(|region| region.formula.clone()))
    }

    /// The values that surely have a run.
    pub fn known_unsafe(&self) -> Term {
        Term::any(self.regions.iter().filter(|region| region.certain).map(|region| region.formula.clone()))
    }

    /// Tries all the values that are not ruled out, until they are proved safe or there are none.
    fn narrow(&mut self, budget: &Budget) -> Result<(), Stop> {
        while self.result.runs.len() < MAX_RUNS {
            let rest = self.ruled_out().not();
            let condition = self.space.written(&rest)?;
            self.budget.report(|| format!("trying `{condition}`"));
            match self.freed.attempt(&condition, budget)? {
                Attempt::Proved { lemmas, sizes } => return self.accept(rest, condition, lemmas, sizes),
                Attempt::Empty(error) if self.regions.is_empty() => return Err(Error::Input(error).into()),
                Attempt::Empty(_) => {
                    self.conclude_that_none_is_safe();
                    return Ok(());
                }
                Attempt::Open(reason) => {
                    self.give_reason(format!("under `{condition}`, {reason}"));
                    return Ok(());
                }
                Attempt::Broken(run) => {
                    self.learn_from(*run, budget)?;
                    if self.extrapolate(budget)? {
                        return Ok(());
                    }
                }
            }
        }
        self.give_reason(format!("the border was still moving after {MAX_RUNS} runs"));
        Ok(())
    }

    /// Rules out the values that have a run like `run`.
    pub fn learn_from(&mut self, run: Refutation, budget: &Budget) -> Result<(), Stop> {
        let n = run.trace.n;
        let point = self.freed.point_of(&run.trace);
        // A response time has a border for each size.
        let known = if self.freed.response_time.is_some() { self.by_size.at(n) } else { self.ruled_out() };
        let found = self.freed.regions_like(&run, &known, budget);
        self.result.runs.push(run);
        // After a failure the point is still learnt.
        let status = found.as_ref().map(|_| ()).map_err(|reason| reason.clone().into());
        for region in found.unwrap_or_default() {
            if region.certain {
                self.by_size.add(n, &region.formula);
            }
            self.regions.push(region);
        }
        self.by_size.add(n, &point);
        // A run may need more delays in a row than an unrolling has, and it must not be found again.
        if !self.space.excludes(&[point.clone(), self.known_unsafe().not()])? {
            self.regions.push(Region { formula: point, certain: true });
        }
        if self.regions.iter().any(|region| !region.certain) {
            self.give_reason(
                "which values are unsafe depends on an integer or a power that cannot be eliminated".to_owned(),
            );
        }
        self.result.known_unsafe = self.space.written(&self.known_unsafe())?;
        status
    }

    /// Records that `condition`, which is how `safe` is written, has been proved.
    pub fn accept(
        &mut self,
        safe: Term,
        condition: String,
        lemmas: Vec<String>,
        sizes: Option<Coverage>,
    ) -> Result<(), Stop> {
        self.result.verdict = Verdict::Proved;
        self.result.condition = Some(condition);
        self.result.lemmas = lemmas;
        self.result.sizes = sizes;
        self.safe = safe;
        let known = if self.safe.has_size() { self.by_size.formula() } else { self.known_unsafe() };
        self.result.exact = self.space.excludes(&[self.safe.not(), known.not()])?;
        Ok(())
    }

    /// Every value is ruled out or has no initial state. That is an answer only if the ruling was certain.
    fn conclude_that_none_is_safe(&mut self) {
        if self.regions.iter().all(|region| region.certain) {
            self.result.verdict = Verdict::Violated;
            self.result.exact = true;
            self.result.condition = Some(false.to_string());
        }
    }

    /// Values with no initial state have no runs, so they count as neither safe nor unsafe.
    fn warn_of_missing_starts(&mut self) -> Result<(), Stop> {
        if self.result.condition.is_none() {
            return Ok(());
        }
        let sizes = Sizes::of(&Semantics::new(&self.freed.network.model), self.budget)?;
        let mut missing = Term::truth(true);
        for n in sizes.allowed().take(STARTING_SIZES) {
            missing = missing.and(&self.freed.starting_values(n, self.budget)?.not());
            if self.space.excludes(&[missing.clone()])? {
                return Ok(());
            }
        }
        let missing = self.space.written(&missing)?;
        let text =
            format!("no initial state was found where `{missing}`; values with none are neither safe nor unsafe");
        self.result.warnings.push(Remark { text, place: None });
        Ok(())
    }

    fn note_other_parameters(&mut self) {
        let others = self.freed.others().map(|name| format!("`{name}`")).join(", ");
        if !others.is_empty() && !self.result.runs.is_empty() {
            let text = format!(
                "values count as safe only if they are so for every allowed value of {others}; \
                 to see how they depend on a parameter, add it to `--for`"
            );
            self.result.notes.push(Remark { text, place: None });
        }
    }
}
