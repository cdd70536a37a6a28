//! Whether a state of an instance is bad, and for which chosen processes.

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Count, Query};

/// Different processes for the query's tags that make its condition true, given each process's term and state.
pub fn choose_bad(
    query: &Query,
    terms: &[usize],
    states: &[u16],
    meter: &mut Meter,
) -> Result<Option<Vec<usize>>, GaveUp> {
    let mut chosen = Vec::new();
    Ok(extend(query, terms, states, &mut chosen, meter)?.then_some(chosen))
}

/// Completes `chosen`, which has a process for each of the first tags, by backtracking. Returns whether it could.
fn extend(
    query: &Query,
    terms: &[usize],
    states: &[u16],
    chosen: &mut Vec<usize>,
    meter: &mut Meter,
) -> Result<bool, GaveUp> {
    meter.spend(query.counts().count() * (1 + terms.len() / 4))?;
    let is_in =
        |process: usize, count: &Count| terms[process] == count.term && usize::from(states[process]) == count.state;
    let total = |count: &Count| (0..terms.len()).filter(|&process| is_in(process, count)).count();
    // Larger counts never make a condition false, so a tag that is still open is given the benefit of the doubt.
    let at_most = |count: &Count| match count.tag {
        None => total(count),
        Some(tag) if tag < chosen.len() => is_in(chosen[tag], count).into(),
        Some(_) => total(count).min(1),
    };
    if !query.is_bad(at_most) {
        return Ok(false);
    }
    let Some(tag) = query.tags.get(chosen.len()) else { return Ok(true) };
    let free = (0..terms.len()).filter(|process| terms[*process] == tag.term && !chosen.contains(process));
    // Processes of one term in one state are interchangeable.
    for process in free.unique_by(|&process| states[process]).collect_vec() {
        chosen.push(process);
        if extend(query, terms, states, chosen, meter)? {
            return Ok(true);
        }
        chosen.pop();
    }
    Ok(false)
}
