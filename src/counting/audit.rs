//! Whether a run, found or saved, belongs to a grammar and ends as it claims.

use super::Family;
use super::meter::Meter;
use super::model::{Query, System};
use super::replay::replay;
use super::witness::choose_bad;
use crate::budget::{Budget, GaveUp};
use crate::error::Error;
use crate::outcome::Blame;
use crate::runs::{Refusal, Replays, Ruling, SavedRun, SavedRuns};
use crate::trace::Trace;

const NO_INSTANCE: &str = "the run names no instance of a grammar";

impl Family {
    /// Derives each run's instance again, takes its steps, and checks that it violates the query that it names.
    pub fn replay(&self, saved: &SavedRuns, budget: &Budget) -> Result<Replays, Error> {
        let family = self.clone();
        saved.replay_by(budget, move |run, budget| match family.subject(run) {
            Ok((system, query)) => audit(system, &run.trace, query, budget),
            Err(reason) => Ok(Ruling::Refused(Refusal::at_start(reason))),
        })
    }

    /// The grammar and the query that a run names.
    fn subject(&self, run: &SavedRun) -> Result<(System<'_>, Option<&Query>), String> {
        let name = &run.trace.instance.as_ref().ok_or(NO_INSTANCE)?.grammar;
        let grammar = self.0.grammars.iter().position(|grammar| grammar.name == *name);
        let grammar = grammar.ok_or_else(|| format!("the file has no grammar `{name}`"))?;
        let Some(property) = &run.property else { return Ok((self.system(grammar), None)) };
        match self.0.queries.iter().find(|query| query.name == *property) {
            Some(query) if query.grammar == grammar => Ok((self.system(grammar), Some(query))),
            Some(query) => {
                let other = &self.0.grammars[query.grammar].name;
                Err(format!("query {property} is about `{other}`, and the run about `{name}`"))
            }
            None => Err(format!("the file has no query `{property}`")),
        }
    }
}

pub fn audit(system: System, trace: &Trace, query: Option<&Query>, budget: &Budget) -> Result<Ruling, GaveUp> {
    let instance = trace.instance.as_ref().ok_or_else(|| Refusal::at_start(NO_INSTANCE.into()));
    let end = match instance.and_then(|instance| replay(system, instance, trace)) {
        Ok(end) => end,
        Err(refusal) => return Ok(Ruling::Refused(refusal)),
    };
    let Some(query) = query else { return Ok(Ruling::Replays { broken: None }) };
    let Some(chosen) = choose_bad(query, &end.terms, &end.states, &mut Meter::new(budget, usize::MAX))? else {
        let reason = format!("the grammar allows the run, but query {} holds", query.name);
        return Ok(Ruling::Refused(Refusal::at_end(trace, reason)));
    };
    let processes = query.tags.iter().zip(chosen).map(|(tag, process)| (tag.name.clone(), process + 1)).collect();
    let broken = Blame { conjunct: query.text.clone(), value: true, place: query.span.place(), processes };
    Ok(Ruling::Replays { broken: Some(broken) })
}
