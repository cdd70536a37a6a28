//! Goals that the user did not ask about, and that are proved only to help with those that the user did.

use std::time::Instant;

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::threads::on_deep_stack;
use crate::engines::paths::path_lemmas;
use crate::front::network::Network;
use crate::front::syntax::unparse;
use crate::outcome::{Outcome, Remark, Verdict};

/// Runs `engine` on `network` with its helpers after its own properties. Those that it proves are named in the outcome.
pub fn with_helpers(
    network: &Network,
    engine: impl FnOnce(&Network) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    if network.helpers.is_empty() || network.model.properties.is_empty() {
        return engine(network);
    }
    let mut outcome = engine(&on_deep_stack(|| network.with_more_properties(&network.helpers))?)?;
    let helpers = outcome.properties.split_off(network.model.properties.len());
    let may_be_missed = outcome.summary() != Verdict::Proved;
    for helper in helpers {
        match helper.finding.verdict() {
            Verdict::Proved => outcome.helpers.push(helper.name),
            verdict if may_be_missed => {
                let text = format!("`{}` is {verdict}, so it is not assumed", helper.name);
                outcome.notes.push(Remark { text, place: Some(helper.place) });
            }
            _ => {}
        }
    }
    Ok(outcome)
}

/// Runs `engine` on `network` with the lemmas for its paths. Those that it proves join the outcome's lemmas.
pub fn with_paths(
    network: &Network,
    budget: &Budget,
    engine: impl FnOnce(&Network) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let started = Instant::now();
    if network.document.properties.iter().all(|property| property.region().is_none()) {
        return engine(network);
    }
    let lemmas = on_deep_stack(|| printed_path_lemmas(network, budget))?;
    let extended = on_deep_stack(|| network.with_more_properties(&Network::parse_lemmas("<path lemmas>", &lemmas)?));
    let Ok(extended) = extended else { return engine(network) };

    let mut outcome = engine(&extended)?;
    let computed = outcome.properties.split_off(network.model.properties.len());
    for (entry, lemma) in computed.into_iter().zip(lemmas).rev() {
        match entry.finding.verdict() {
            Verdict::Proved => outcome.lemmas.insert(0, lemma),
            _ => outcome.notes.push(Remark::new(format!("computed for a path, and not proved: {lemma}"))),
        }
    }
    Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..outcome })
}

/// Leaves out those that the model states already.
fn printed_path_lemmas(network: &Network, budget: &Budget) -> Result<Vec<String>, Error> {
    let lemmas = match path_lemmas(network, budget) {
        Err(GaveUp::Internal(fault)) => return Err(Error::Internal(fault)),
        // The engine finds the budget spent, and says so.
        lemmas => lemmas.unwrap_or_default(),
    };
    let stated = network.document.properties.iter().map(|property| property.formula.to_string()).collect_vec();
    let mut names = network.property_names.clone();
    let mut printed = Vec::new();
    for (location, lemma) in lemmas {
        if stated.contains(&unparse(&network.model, &lemma).to_string()) {
            continue;
        }
        let numbered = (2..).map(|k| format!("path_{location}_{k}"));
        let name = [format!("path_{location}")].into_iter().chain(numbered).find(|name| !names.contains(name));
        let name = name.expect("there are ever more names");
        printed.push(network.print_lemma(&name, &lemma));
        names.push(name);
    }
    Ok(printed)
}
