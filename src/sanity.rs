//! After a proof: warns of locations and transitions that no small instance reaches.

use itertools::Itertools;

use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::{Instance, Move, State};
use crate::logic::Term;
use crate::model::Model;
use crate::outcome::{Remark, Verdict};
use crate::sample::Samples;
use crate::search::Unrolling;
use crate::semantics::StepKind;
use crate::source::Span;

/// How hard to look, after a proof, for parts of the model that never run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanity {
    /// Do not look
    Off,
    /// Random runs, and a short search for what they miss
    #[default]
    Quick,
    /// Many more random runs, and all runs of up to 20 steps for up to 4 processes
    Thorough,
}

struct Plan {
    largest: usize,
    /// Random moves on one instance without anything new, before giving up on it.
    patience: usize,
    searched_sizes: usize,
    depth: u32,
    effort: Option<u32>,
    /// Transitions times steps that the search may unroll.
    unrolled: usize,
}

impl Sanity {
    fn plan(self) -> Option<Plan> {
        match self {
            Self::Off => None,
            Self::Quick => Some(Plan {
                largest: 3,
                patience: 1000,
                searched_sizes: 1,
                depth: 8,
                effort: Some(20_000),
                unrolled: 100,
            }),
            Self::Thorough => Some(Plan {
                largest: 4,
                patience: 50_000,
                searched_sizes: 4,
                depth: 20,
                effort: None,
                unrolled: usize::MAX,
            }),
        }
    }
}

/// What has been seen in some run.
pub struct Coverage<'m> {
    model: &'m Model,
    taken: Vec<bool>,
    /// In the order of `Model::locations`.
    occupied: Vec<bool>,
}

impl<'m> Coverage<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self {
            model,
            taken: vec![false; model.transitions.len()],
            occupied: model.locations().map(|_| false).collect(),
        }
    }

    fn missing(&self) -> usize {
        self.taken.iter().chain(&self.occupied).filter(|seen| !**seen).count()
    }

    /// Takes in the samples from the one at `first` on.
    pub fn add(&mut self, samples: &Samples, first: usize) {
        samples.found[first..].iter().for_each(|sample| self.see(samples.instance, &sample.state));
        self.taken.iter_mut().zip(&samples.taken).for_each(|(taken, count)| *taken |= *count > 0);
    }

    fn see(&mut self, instance: &Instance, state: &State) {
        let mut first = 0;
        for automaton in &self.model.automata {
            for place in state[instance.positions(automaton.location)].iter().filter_map(|place| place.to_i64()) {
                self.occupied[first + place as usize] = true;
            }
            first += automaton.locations.len();
        }
    }

    /// A transition out of a location that is never reached goes without saying.
    fn warnings(&self) -> Vec<Remark> {
        let unreached = self
            .model
            .locations()
            .zip(&self.occupied)
            .filter(|(_, seen)| !**seen)
            .map(|(location, _)| location)
            .collect_vec();
        let is_unreached = |automaton: usize, k: usize| {
            unreached.iter().any(|other| std::ptr::eq(*other, &self.model.automata[automaton].locations[k]))
        };
        let untaken = self
            .model
            .transitions
            .iter()
            .zip(&self.taken)
            .filter(|(_, taken)| !**taken)
            .map(|(transition, _)| transition);
        let surprising = untaken.filter(|transition| {
            !transition.edges.iter().any(|edge| edge.sources.iter().all(|&k| is_unreached(edge.automaton, k)))
        });
        let remark = |text, span: &Span| Remark { text, place: Some(span.place()) };
        let locations = unreached.iter().map(|location| {
            remark(format!("location `{}` is never reached in the runs tried", location.name), &location.span)
        });
        locations
            .chain(surprising.map(|transition| {
                remark(format!("transition `{}` is never taken in the runs tried", transition.name), &transition.span)
            }))
            .collect()
    }
}

impl Task<'_> {
    /// Does nothing unless everything is proved. Running out of time here takes nothing from the proof.
    pub fn warn_of_dead_parts(&self, sanity: Sanity, mut coverage: Coverage) -> Result<(), GaveUp> {
        let Some(plan) = sanity.plan().filter(|_| self.board.edit(|outcome| outcome.summary()) == Verdict::Proved)
        else {
            return Ok(());
        };
        let sizes = self.sizes.up_to(plan.largest).collect_vec();
        let sizes = if sizes.is_empty() { self.sizes.up_to(4 * plan.largest).take(1).collect() } else { sizes };
        let mut tried = Vec::new();
        // Two processes show nearly everything, so they go first.
        let by_promise = sizes.iter().copied().sorted_by_key(|&n| (n == 1, n)).collect_vec();
        let mut moves = 0;
        for &n in &by_promise {
            moves += self.walk(n, &plan, &mut coverage)?;
        }
        tried.push(format!("{moves} random steps for N = {}", sizes.iter().format(", ")));
        for &n in by_promise.iter().take(plan.searched_sizes) {
            tried.extend(
                self.unroll(n, &plan, &mut coverage)?.map(|depth| format!("all runs of {depth} steps for N = {n}")),
            );
        }
        if coverage.missing() > 0 && !sizes.is_empty() {
            let hint = if sanity == Sanity::Quick { "; `--sanity thorough` tries more" } else { "" };
            self.board.edit(|outcome| {
                outcome.warnings.extend(coverage.warnings());
                outcome
                    .notes
                    .push(Remark { text: format!("the runs tried: {}{hint}", tried.join(", and ")), place: None });
            });
        }
        Ok(())
    }

    fn walk(&self, n: usize, plan: &Plan, coverage: &mut Coverage) -> Result<usize, GaveUp> {
        const BATCH: usize = 40;
        let instance = Instance::new(self.semantics.model, n);
        let samples =
            if coverage.missing() == 0 { None } else { Samples::new(self.semantics, &instance, 0, self.budget)? };
        let Some(mut samples) = samples else { return Ok(0) };
        let (mut seen, mut fruitless) = (0, 0);
        while coverage.missing() > 0 && fruitless < plan.patience {
            let missing = coverage.missing();
            samples.grow(BATCH, self.budget)?;
            self.aim_at_untaken(&mut samples, seen, coverage)?;
            coverage.add(&samples, seen);
            (seen, fruitless) = (samples.found.len(), if coverage.missing() < missing { 0 } else { fruitless + BATCH });
        }
        Ok(samples.moves_made)
    }

    /// A walk misses some among many enabled transitions, and the end of a long chain. So those that are left are
    /// tried from a few of the samples from `first` on, and again from wherever that leads.
    fn aim_at_untaken(&self, samples: &mut Samples, first: usize, coverage: &Coverage) -> Result<(), GaveUp> {
        let mut pending = (first..samples.found.len()).step_by(4).collect_vec();
        while let Some(from) = pending.pop() {
            self.budget.check()?;
            let known = samples.found.len();
            for transition in coverage.taken.iter().positions(|taken| !taken) {
                if samples.taken[transition] == 0 {
                    samples.branch(from, &StepKind::Transition(transition));
                }
            }
            if let Some(delay) = self.semantics.delays.first().filter(|_| samples.found.len() > known) {
                samples.branch(samples.found.len() - 1, &delay.kind);
            }
            pending.extend(known..samples.found.len());
        }
        Ok(())
    }

    /// Returns the depth to which all runs were searched, if to any.
    fn unroll(&self, n: usize, plan: &Plan, coverage: &mut Coverage) -> Result<Option<u32>, GaveUp> {
        let model = self.semantics.model;
        let depth = plan.depth.min(u32::try_from(plan.unrolled / model.transitions.len().max(1)).unwrap_or(u32::MAX));
        if coverage.missing() == 0 || depth < 2 {
            return Ok(None);
        }
        let (instance, mut unrolling) =
            (Instance::new(model, n), Unrolling::new(self.semantics, n, model.is_symmetric(), self.budget)?);
        unrolling.query.solver.limit_effort(plan.effort);
        while coverage.missing() > 0 {
            let unreached = model.locations().zip(&coverage.occupied).filter(|(_, seen)| !**seen);
            let arrives =
                unrolling.at_end(&Term::any(unreached.map(|(location, _)| location.occupied.not().closed().not())))?;
            let untaken = coverage.taken.iter().positions(|taken| !taken).filter(|_| unrolling.depth > 0);
            let anything_new = [Term::any(untaken.map(|transition| unrolling.last_is(transition)).chain([arrives]))];
            let run = unrolling
                .query
                .is_sat(&anything_new)
                .and_then(|found| found.then(|| unrolling.run(&anything_new, None)).transpose());
            match run {
                Ok(Some(run)) => {
                    instance
                        .replay(&run, None)
                        .into_iter()
                        .flat_map(|replayed| replayed.states)
                        .for_each(|state| coverage.see(&instance, &state));
                    for step in &run.moves {
                        if let Move::Fire { transition, .. } = step {
                            coverage.taken[*transition] = true;
                        }
                    }
                }
                Ok(None) if unrolling.depth < depth => unrolling.deepen()?,
                Ok(None) => break,
                Err(GaveUp::Undecided) => return Ok(unrolling.depth.checked_sub(1)),
                Err(reason) => return Err(reason),
            }
        }
        Ok(Some(unrolling.depth))
    }
}
