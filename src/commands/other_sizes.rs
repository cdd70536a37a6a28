//! A file that states one system is also tried for every N, and with `every_n` it is also tried as it is written.
//!
//! Whichever was not asked for runs beside the other on one thread. It adds a remark to each verdict, and changes one
//! only by a run: one of the written system breaks a claim about every N too.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::engines::portfolio::{ProveEngine, ProveOptions};
use crate::engines::vacuity::Sanity;
use crate::front::network::Network;
use crate::front::syntax::ast::Breadth;
use crate::model::IN_RANGE;
use crate::outcome::{Elsewhere, Outcome, PropertyOutcome, Remark, Verdict};

/// How long the question that was not asked may keep the user waiting.
const PATIENCE: Duration = Duration::from_secs(1);

type Prove = fn(&Network, &ProveOptions, &Budget) -> Result<Outcome, Error>;

/// What `prove` says of `network`, and of the other sizes that its file can stand for.
pub fn with_other_sizes(
    network: &Network,
    options: &ProveOptions,
    budget: &Budget,
    prove: Prove,
) -> Result<Outcome, Error> {
    let other = match network.origin.as_ref().and(network.document.breadth) {
        Some(Breadth::Written) if options.engine == ProveEngine::Auto => Breadth::EveryUnasked,
        Some(Breadth::Every) if options.engine == ProveEngine::Auto => Breadth::WrittenAmongEvery,
        _ => return prove(network, options, budget),
    };
    let started = Instant::now();
    let side_budget = budget.child().with_jobs(1).with_progress(|_| {});
    let attempt = |budget: &Budget| attempt(network, other, budget, prove);
    let (outcome, found) = if budget.jobs() == 1 {
        let found = attempt(&side_budget.with_timeout(PATIENCE));
        (prove(network, options, budget), found)
    } else {
        // The written size is part of the question for every N, so it may take as long as that does.
        let side_budget = if other == Breadth::EveryUnasked { side_budget.with_timeout(PATIENCE) } else { side_budget };
        let (sender, receiver) = channel();
        std::thread::scope(|scope| {
            let side = std::thread::Builder::new().spawn_scoped(scope, || sender.send(attempt(&side_budget)).ok());
            let outcome = prove(network, options, budget);
            let is_wanted =
                side.is_ok() && outcome.as_ref().is_ok_and(|it| it.properties.iter().any(|it| is_open_to(it, other)));
            let wait = if is_wanted { PATIENCE.saturating_sub(started.elapsed()) } else { Duration::ZERO };
            let found = receiver.recv_timeout(wait).ok();
            side_budget.cancel();
            let found = found.or_else(|| side.ok().and_then(|_| receiver.recv().ok()));
            (outcome, found.unwrap_or(Ok(None)))
        })
    };
    let mut outcome = outcome?;
    match found {
        Ok(Some(found)) => merge(&mut outcome, found, other),
        Err(Error::Internal(fault)) => return Err(Error::Internal(fault)),
        Err(Error::Input(error)) if outcome.properties.iter().any(|it| is_open_to(it, other)) => {
            let text = format!("this is not tried for every N: {}", error.message());
            outcome.notes.extend((other == Breadth::EveryUnasked).then(|| Remark { text, place: error.place() }));
        }
        _ => {}
    }
    Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..outcome })
}

/// The outcome for the same properties in the `other` reading. `None` if the file has none, or it has none of them.
fn attempt(network: &Network, other: Breadth, budget: &Budget, prove: Prove) -> Result<Option<Outcome>, Error> {
    let network = network.clone();
    let loaded = budget.load(move || {
        let names = network.properties().map(|(name, _)| name).filter(|name| *name != IN_RANGE).collect_vec();
        let Some(reread) = network.reread(other)? else { return Ok(None) };
        let wanted = reread.document.properties.iter().filter(|property| names.contains(&property.name.text.as_str()));
        let wanted = wanted.cloned().collect_vec();
        (!wanted.is_empty()).then(|| reread.with_properties(wanted)).transpose()
    })?;
    let options = ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() };
    loaded.map(|network| prove(&network, &options, budget)).transpose()
}

/// Whether the `other` reading could add to the verdict.
fn is_open_to(property: &PropertyOutcome, other: Breadth) -> bool {
    let is_unknown = property.finding.verdict() == Verdict::Unknown;
    let may_extend = other == Breadth::EveryUnasked && property.finding.proof().is_some();
    property.name != IN_RANGE && (is_unknown || may_extend)
}

fn merge(outcome: &mut Outcome, found: Outcome, other: Breadth) {
    for PropertyOutcome { name, finding, .. } in found.properties {
        let own = outcome.properties.iter_mut().find(|own| own.name == name && is_open_to(own, other));
        let Some(own) = own.filter(|_| !finding.is_skipped()) else { continue };
        let elsewhere = Elsewhere {
            verdict: finding.verdict(),
            n: finding.trace().map(|trace| trace.n),
            sizes: found.sizes.clone().filter(|_| finding.proof().is_some()),
        };
        match (other, elsewhere.verdict) {
            (Breadth::EveryUnasked, _) => own.every_n = Some(elsewhere),
            (_, Verdict::Violated | Verdict::Reached) if elsewhere.n.is_some() => own.finding = finding,
            (_, Verdict::Unknown) => {}
            _ => own.as_written = Some(elsewhere),
        }
    }
}
