//! The one outcome that the jobs add up to.

use itertools::Itertools;

use crate::base::error::Error;
use crate::front::network::Network;
use crate::outcome::{Board, Finding, GoalId, Outcome, PropertyOutcome, Verdict};

/// Takes over the entry of a goal whose claim is the same in a job as in the model, unless it has a verdict already.
pub fn adopt(board: &Board, goal: GoalId, entry: &PropertyOutcome) -> Result<(), Error> {
    board.edit(|outcome| {
        let own = &mut outcome.properties[goal.0];
        if let Finding::Unknown { .. } = own.finding {
            *own = entry.clone();
        } else if own.finding.contradicts(&entry.finding) {
            return Err(Error::Internal(format!(
                "one job proves `{}`, and another has a run that breaks it",
                own.name
            )));
        }
        Ok(())
    })?;
    if entry.finding.verdict() != Verdict::Unknown {
        board.give_up(goal);
    }
    Ok(())
}

/// Takes over what `part` says of the model as a whole.
pub fn adopt_remarks(board: &Board, part: &Outcome) {
    board.edit(|outcome| {
        outcome.sizes = outcome.sizes.take().or(part.sizes.clone());
        for (own, more) in [(&mut outcome.warnings, &part.warnings), (&mut outcome.notes, &part.notes)] {
            let fresh = more.iter().filter(|remark| !own.contains(remark)).cloned().collect_vec();
            own.extend(fresh);
        }
    });
}

/// Adds the lemmas that are new. Each job has numbered its own from 1, so they are named again.
pub fn adopt_lemmas(board: &Board, network: &Network, lemmas: &[String]) {
    let formula_in = |line: &str| line.split_once(": ").map(|(_, formula)| formula.to_owned());
    board.edit(|outcome| {
        for formula in lemmas.iter().filter_map(|line| formula_in(line)) {
            if outcome.lemmas.iter().all(|known| formula_in(known).as_ref() != Some(&formula)) {
                let name = network.fresh_names("inferred").nth(outcome.lemmas.len());
                outcome.lemmas.extend(name.map(|name| format!("lemma {name}: {formula}")));
            }
        }
    });
}
