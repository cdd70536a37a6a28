//! `check`: the greatest mutually inductive subset of the properties, for every N.

mod all_n;
mod auto;
pub mod exact;
mod mbqi;
pub mod obligations;

use itertools::Itertools;

pub use all_n::AllN;
use obligations::Obligation;

use crate::board::Board;
use crate::budget::{Budget, GaveUp};
use crate::cutoff::{SmallModel, Sweep};
use crate::logic::Term;
use crate::model::PropertyKind;
use crate::outcome::Finding;
use crate::semantics::Semantics;
use crate::sizes::Sizes;

/// How `check` decides an obligation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckEngine {
    /// One quantifier-free query for every N, with a sweep over exact instances behind it
    #[default]
    Auto,
    /// The published method: a quantified query for each obligation and each n up to the cutoff
    Mbqi,
}

pub const BY_ALL_N_QUERY: &str = "inductive, by one query for every N";

/// What an engine makes of one obligation.
enum Decision {
    Holds {
        needed: Vec<usize>,
        method: String,
    },
    Fails(Finding),
    Open(String),
    /// Others failed first, so this has to be asked again without them.
    Postponed,
}

trait Decide {
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp>;
}

/// What both engines work from.
#[derive(Clone, Copy)]
pub struct Task<'s> {
    pub semantics: &'s Semantics<'s>,
    pub sizes: &'s Sizes,
    /// The formula of each of the model's properties.
    pub formulas: &'s [Term],
    pub board: &'s Board,
    pub budget: &'s Budget,
}

impl<'s> Task<'s> {
    pub fn all_n(&self) -> AllN<'s> {
        AllN { semantics: self.semantics, formulas: self.formulas, budget: self.budget }
    }

    /// The properties that the all-N query proves at once.
    pub fn plainly_inductive(&self) -> Result<Vec<usize>, GaveUp> {
        Ok(self.all_n().rounds().inductive_subset(&[])?.iter().positions(Option::is_some).collect())
    }

    fn sweeps(&self, obligation: Obligation, goals: &[usize]) -> Vec<Sweep> {
        let assumed = if let Obligation::Consecution(assumed) = obligation { assumed } else { &[] };
        let theorem = SmallModel::new(self.semantics, self.sizes, assumed.iter().map(|&k| &self.formulas[k]));
        goals.iter().map(|&goal| theorem.sweep(&self.formulas[goal])).collect()
    }

    /// What a sweep with no counterexample amounts to, if nothing else is known.
    fn after_clean(&self, sweep: &Sweep, needed: Vec<usize>) -> Decision {
        let bound = sweep.bound;
        match sweep.obstacle {
            None if self.sizes.largest.is_some() => {
                Decision::Holds { needed, method: format!("inductive for each allowed N, all at most {bound}") }
            }
            None => Decision::Holds {
                needed,
                method: format!("inductive for each N <= {bound}, and the cutoff theorem applies"),
            },
            Some(obstacle) => {
                Decision::Open(format!("inductive for N <= {bound}, but the cutoff theorem does not apply: {obstacle}"))
            }
        }
    }

    pub fn post_cutoffs(&self) {
        let theorem = SmallModel::new(self.semantics, self.sizes, self.formulas.iter());
        let cutoffs = self.formulas.iter().map(|formula| theorem.cutoff(formula)).collect_vec();
        self.board.edit(|outcome| {
            outcome.properties.iter_mut().zip(cutoffs).for_each(|(entry, cutoff)| entry.cutoff = Some(cutoff))
        });
    }

    /// Settles every property but the `reachable` queries that it cannot refute.
    pub fn check(self, engine: CheckEngine) -> Result<(), GaveUp> {
        match engine {
            CheckEngine::Auto => self.check_given(&[]),
            CheckEngine::Mbqi => self.sift(&mut mbqi::Mbqi { task: self, all_n: self.all_n() }, &[]),
        }
    }

    /// `check` with the default engine, where some properties have been proved before.
    pub fn check_given(self, given: &[usize]) -> Result<(), GaveUp> {
        let mut rounds = self.all_n().rounds();
        // Most lists pass at once; and what does so is not held up by what is hard.
        let proved = rounds.inductive_subset(given)?.iter().positions(Option::is_some).collect_vec();
        proved
            .iter()
            .try_for_each(|&goal| self.board.post(goal, Finding::Proved { method: BY_ALL_N_QUERY.to_owned() }))?;
        self.sift(&mut auto::Auto::new(self, rounds), &proved)
    }

    /// Drops properties until the rest are inductive. One that is undecided is assumed for as long as
    /// others fail regardless, so that `not-inductive` never comes from a solver's weakness.
    fn sift(&self, engine: &mut dyn Decide, proved: &[usize]) -> Result<(), GaveUp> {
        let mut pending = (0..self.formulas.len()).filter(|goal| !proved.contains(goal)).collect_vec();
        let mut sieve = Sieve {
            task: self,
            standing: (0..self.formulas.len()).collect(),
            doubts: Vec::new(),
            proofs: Vec::new(),
            doubted: Vec::new(),
        };
        while !pending.is_empty() {
            pending = sieve.record(&pending, engine.decide(Obligation::Initiation, &pending)?)?;
        }
        let doubtful_at_start = std::mem::take(&mut sieve.doubts);
        sieve.proofs.clear();
        pending = sieve.standing.iter().copied().filter(|goal| !proved.contains(goal)).collect();
        sieve.settle(engine, pending)?;
        sieve.doubts.extend(doubtful_at_start);
        while !sieve.doubts.is_empty() {
            sieve.drop_doubtful()?;
            sieve.settle(engine, Vec::new())?;
        }
        sieve.proofs.into_iter().try_for_each(|(goal, _, method)| self.board.post(goal, Finding::Proved { method }))
    }
}

struct Sieve<'a> {
    task: &'a Task<'a>,
    /// What may be assumed.
    standing: Vec<usize>,
    /// Standing but undecided, with the reason.
    doubts: Vec<(usize, String)>,
    /// Standing, with what the proof needs and its method.
    proofs: Vec<(usize, Vec<usize>, String)>,
    /// Dropped for being undecided.
    doubted: Vec<usize>,
}

impl Sieve<'_> {
    fn settle(&mut self, engine: &mut dyn Decide, mut pending: Vec<usize>) -> Result<(), GaveUp> {
        loop {
            let standing = self.standing.clone();
            let undermined =
                self.proofs.extract_if(.., |(_, needed, _)| needed.iter().any(|goal| !standing.contains(goal)));
            pending.extend(undermined.map(|(goal, ..)| goal));
            if pending.is_empty() {
                return Ok(());
            }
            pending.sort_unstable();
            pending = self.record(&pending, engine.decide(Obligation::Consecution(&standing), &pending)?)?;
            if self.standing.len() < standing.len() {
                // With fewer hypotheses, what was undecided may now fail outright.
                pending.extend(self.doubts.drain(..).map(|(goal, _)| goal));
            }
        }
    }

    /// Returns the goals to ask again.
    fn record(&mut self, goals: &[usize], decisions: Vec<Decision>) -> Result<Vec<usize>, GaveUp> {
        let mut postponed = Vec::new();
        for (&goal, decision) in goals.iter().zip(decisions) {
            match decision {
                Decision::Holds { needed, method } => self.proofs.push((goal, needed, method)),
                Decision::Open(reason) => self.doubts.push((goal, reason)),
                Decision::Postponed => postponed.push(goal),
                Decision::Fails(finding) if self.doubted.is_empty() => self.remove(goal, finding)?,
                Decision::Fails(_) => {
                    let names =
                        self.doubted.iter().map(|&k| format!("`{}`", self.task.semantics.model.properties[k].name));
                    self.remove(
                        goal,
                        Finding::unknown(format!("its proof needs what is undecided: {}", names.format(", "))),
                    )?;
                }
            }
        }
        Ok(postponed)
    }

    fn drop_doubtful(&mut self) -> Result<(), GaveUp> {
        for (goal, reason) in std::mem::take(&mut self.doubts) {
            if self.standing.contains(&goal) {
                self.doubted.push(goal);
                self.remove(goal, Finding::unknown(reason))?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, goal: usize, finding: Finding) -> Result<(), GaveUp> {
        self.standing.retain(|&other| other != goal);
        self.proofs.retain(|(other, ..)| *other != goal);
        let is_query = self.task.semantics.model.properties[goal].kind == PropertyKind::Reachable;
        if is_query && finding.trace().is_none() { Ok(()) } else { self.task.board.post(goal, finding) }
    }
}
