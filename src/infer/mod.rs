//! `prove`: finds the lemmas, or the bug.

mod abstraction;
mod campaign;
mod certify;
mod concretise;
mod conjectures;
pub mod cube;
mod generalise;
mod guess;
mod hunter;
mod oracle;
mod pdr;
mod preimage;
mod shorten;
mod standing;
mod witnessed;
mod workbench;

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::budget::{GaveUp, STACK_BYTES};
use crate::check::{BY_ALL_N_QUERY, Task};
use crate::horn::Ascent;
use crate::interpreter::Instance;
use crate::network::Network;
use crate::outcome::Finding;
use crate::sanity::{Coverage, Sanity};
use campaign::Campaign;
pub use certify::Certifier;
use hunter::Hunter;
use standing::Standing;

/// Most proofs take less than this, and the bounded search would only take a core from them.
const HEAD_START: Duration = Duration::from_millis(100);
/// Instances with more cells than this are not sampled.
const MAX_SAMPLED_CELLS: usize = 2000;

/// Where `prove` gets its lemmas from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProveEngine {
    /// Try `check`, then infer lemmas beside a search for bugs
    #[default]
    Auto,
    /// Property-directed reachability with its pre-pass, and no separate search for bugs
    Pdr,
    /// Relational invariants over k = 1, 2, ... processes, from Horn clauses, beside a search for bugs
    Horn,
}

/// How `prove` works. The defaults need no tuning; the switches are there to measure what each buys.
#[derive(Clone, Copy, Debug)]
pub struct ProveOptions {
    /// Where lemmas come from.
    pub engine: ProveEngine,
    /// Draw candidate lemmas from samples of small instances.
    pub prepass: bool,
    /// Prove facts about the discrete part first, and try each cube without its numbers.
    pub control_flow: bool,
    /// How hard to look, after a proof, for parts of the model that never run.
    pub sanity: Sanity,
}

impl Default for ProveOptions {
    fn default() -> Self {
        Self { engine: ProveEngine::default(), prepass: true, control_flow: true, sanity: Sanity::default() }
    }
}

impl<'s> Task<'s> {
    pub fn prove(&'s self, network: &'s Network, options: ProveOptions) -> Result<(), GaveUp> {
        let proved = self.plainly_inductive()?;
        proved
            .iter()
            .try_for_each(|&goal| self.board.post(goal, Finding::Proved { method: BY_ALL_N_QUERY.to_owned() }))?;
        let mut coverage = Coverage::new(self.semantics.model);
        if !self.board.open().is_empty() {
            // Whichever side settles the last property cancels the other.
            let budget = self.budget.child();
            let result =
                Task { budget: &budget, ..*self }.race(Certifier::new(network, proved), options, &mut coverage);
            if result
                .as_ref()
                .is_err_and(|reason| matches!(reason, GaveUp::Internal(_)) || !self.board.open().is_empty())
            {
                return result;
            }
        }
        self.warn_of_dead_parts(options.sanity, coverage)
    }

    fn race(&self, certifier: Certifier, options: ProveOptions, coverage: &mut Coverage) -> Result<(), GaveUp> {
        let standing = &Standing::new(self.board);
        let hunts = options.engine != ProveEngine::Pdr;
        if !hunts || self.budget.jobs() == 1 {
            return self.infer(certifier, options, hunts.then(|| Hunter::new(self)), standing, coverage);
        }
        std::thread::scope(|scope| {
            let (inference_ended, end_of_inference) = channel::<()>();
            let hunt = move || {
                end_of_inference.recv_timeout(HEAD_START).ok();
                let mut hunter = Hunter::new(self);
                let mut last_turn = None;
                while last_turn.is_none_or(|end: Instant| Instant::now() < end) && hunter.step(true)? {
                    standing.after_search(hunter.bounds());
                    if last_turn.is_none()
                        && end_of_inference.try_recv() == Err(std::sync::mpsc::TryRecvError::Disconnected)
                    {
                        last_turn = Some(Instant::now() + LAST_HUNT);
                    }
                }
                Ok(())
            };
            let settle = |result: Result<(), GaveUp>| {
                if self.board.open().is_empty() || result.is_err() {
                    self.budget.cancel();
                }
                result
            };
            let hunter =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || settle(hunt()));
            let hunter = hunter.map_err(|_| GaveUp::OutOfMemory)?;
            let inferred = settle(self.infer(certifier, options, None, standing, coverage));
            drop(inference_ended);
            let hunted = hunter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            if matches!(hunted, Err(GaveUp::Internal(_))) { hunted } else { inferred.and(hunted) }
        })
    }

    /// With a `hunter`, gives it a third of the time.
    fn infer(
        &self,
        certifier: Certifier,
        options: ProveOptions,
        mut hunter: Option<Hunter>,
        standing: &Standing,
        coverage: &mut Coverage,
    ) -> Result<(), GaveUp> {
        let (model, started) = (self.semantics.model, Instant::now());
        let cells =
            |n: usize| model.variables.iter().map(|variable| n.saturating_pow(variable.rank as u32)).sum::<usize>();
        let sizes = self.sizes.allowed().filter(|&n| n > 1 || self.sizes.largest.is_some()).take(4);
        let instances = sizes.filter(|&n| cells(n) <= MAX_SAMPLED_CELLS).map(|n| Instance::new(model, n)).collect_vec();
        let mut hunt = |obstacles: &dyn Fn(usize) -> Vec<String>, share: Duration| {
            standing.after_inference(obstacles);
            if let Some(hunter) = &mut hunter {
                while hunter.spent() < share && hunter.step(false)? {}
                standing.after_search(hunter.bounds());
            }
            Ok(())
        };
        let share = || started.elapsed().saturating_sub(HEAD_START) / 3;
        if options.engine == ProveEngine::Horn {
            let mut ascent = Ascent::new(self, certifier);
            while ascent.step()? {
                hunt(&|goal| ascent.standing(goal), share())?;
            }
            return hunt(&|goal| ascent.standing(goal), share() + LAST_HUNT);
        }
        let mut campaign = Campaign::new(self, options, &instances, certifier);
        while campaign.play_round(&mut |campaign| hunt(&|goal| campaign.standing(goal), share()))? {}
        campaign.oracle.samples().for_each(|samples| coverage.add(samples, 0));
        hunt(&|goal| campaign.standing(goal), started.elapsed() / 3 + LAST_HUNT)
    }
}

/// How much longer the search for bugs goes on once inference has given up.
const LAST_HUNT: Duration = Duration::from_secs(3);
