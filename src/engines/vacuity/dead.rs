//! Locations that are never reached, transitions that are never taken, and premises that are never true.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::parts::{Kind, Part};
use super::probe::{for_some_movers, only, probe};
use super::seen::Seen;
use super::windows::Windows;
use super::{Audit, Sanity};
use crate::base::budget::GaveUp;
use crate::base::wording::count;
use crate::engines::primes::shortened;
use crate::kernel::semantics::{Choice, Step};
use crate::logic::Term;
use crate::model::{Edge, OWN};
use crate::outcome::{Remark, Verdict};

/// An automaton, and one of its locations.
type Place = (usize, usize);

pub(super) fn warn_of_dead_parts(audit: &Audit, seen: &Seen, sanity: Sanity) -> Result<(), GaveUp> {
    let affordable = audit.plan.queried / (audit.task.model().transitions.len() + audit.proved.len()).max(1);
    let most = audit.plan.examined.min(affordable.max(1));
    let (examined, others) = seen.missing.split_at(seen.missing.len().min(most));
    let suspects = suspects(audit, examined)?;
    let targets = suspects.iter().map(|part| (target(audit, part), &part.span)).collect();
    let verdicts = probe(audit, targets)?;

    let mut copies: IndexMap<_, (&Part, Vec<Verdict>)> = IndexMap::new();
    for (part, verdict) in suspects.into_iter().zip(verdicts) {
        copies.entry(part.identity()).or_insert((part, Vec::new())).1.push(verdict);
    }
    let mut undecided = Vec::new();
    for (part, verdicts) in copies.into_values() {
        if verdicts.iter().all(|verdict| *verdict == Verdict::Unreachable) {
            audit.warn(Remark::at(&part.span, &part.complaint));
        } else if !verdicts.contains(&Verdict::Reached) {
            undecided.push(part);
        }
    }
    undecided.extend(others);
    if let Some(first) = undecided.first() {
        let others = match undecided.len() - 1 {
            0 => String::new(),
            others => format!("; likewise for {}", count(others, "other part")),
        };
        let hint = if sanity == Sanity::Quick { "; `--sanity thorough` tries more" } else { "" };
        let text = format!("no run was found to this part of the model, nor a proof that there is none{others}{hint}");
        audit.note(Remark::at(&first.span, text));
    }
    Ok(())
}

/// The `missing` parts that would be a surprise. What a property denies is none, nor is what only follows on that.
fn suspects<'p>(audit: &Audit, missing: &'p [Part]) -> Result<Vec<&'p Part>, GaveUp> {
    let unreached: FxHashSet<Place> = missing.iter().filter_map(place_of).collect();
    let mut suspects = Vec::new();
    let mut excused = Vec::new();
    let mut legal = Windows::new(audit.task, &audit.task.semantics().legal);
    let mut claims = Term::all(audit.proved.iter().map(|goal| goal.formula.clone()));
    if audit.task.system.coverage().is_none() && !missing.is_empty() {
        claims = shortened(&claims, audit.task.budget)?;
    }
    for part in missing {
        let edge = if let Kind::Transition { edge, .. } = &part.kind { edge.as_ref() } else { None };
        // That no transition leaves a location that is never reached goes without saying.
        if edge.is_some_and(|edge| edge.sources.iter().all(|&source| unreached.contains(&(edge.automaton, source)))) {
            continue;
        }
        if is_denied(audit, part, &claims, &mut legal)? {
            excused.extend(place_of(part).or(edge.and_then(|edge| Some((edge.automaton, edge.target?)))));
        } else {
            suspects.push(part);
        }
    }
    let excused = with_successors(audit, excused, &unreached);
    suspects.retain(|part| place_of(part).is_none_or(|place| !excused.contains(&place)));
    Ok(suspects)
}

fn place_of(part: &Part) -> Option<Place> {
    match part.kind {
        Kind::Location { automaton, location } => Some((automaton, location)),
        _ => None,
    }
}

/// `places`, and the `unreached` ones that edges lead to from there.
fn with_successors(audit: &Audit, mut places: Vec<Place>, unreached: &FxHashSet<Place>) -> FxHashSet<Place> {
    let edges = audit.task.model().transitions.iter().flat_map(|transition| &transition.edges).collect_vec();
    let mut found = FxHashSet::default();
    while let Some(place) = places.pop() {
        if unreached.contains(&place) && found.insert(place) {
            let leaving = edges.iter().filter(|edge| edge.automaton == place.0 && edge.sources.contains(&place.1));
            places.extend(leaving.filter_map(|edge| Some((edge.automaton, edge.target?))));
        }
    }
    found
}

/// A closed formula that holds in every state in which `part` is in play.
fn target(audit: &Audit, part: &Part) -> Term {
    let semantics = audit.task.semantics();
    match &part.kind {
        Kind::Location { automaton, location } => {
            semantics.model.automata[*automaton].locations[*location].occupied.not().closed().not()
        }
        Kind::Transition { taken_in, edge, .. } => Term::any(taken_in.iter().map(|&transition| {
            let step = by_way_of(&semantics.transitions[transition], edge.as_ref());
            for_some_movers(semantics, &step, &only(semantics, &step).possible())
        })),
        Kind::Condition(formula) => formula.clone(),
    }
}

/// `step`, on the condition that it takes `edge`. A step on a label may take others instead.
fn by_way_of(step: &Step, edge: Option<&Edge>) -> Step {
    match edge.and_then(|edge| edge.taken.as_ref()) {
        Some(taken) => Step { guard: step.guard.and(&Term::exists(&[OWN], taken.clone())), ..step.clone() },
        None => step.clone(),
    }
}

/// Whether `part` could come into play in some legal state, but only by breaking `claims`, which are proved.
fn is_denied(audit: &Audit, part: &Part, claims: &Term, legal: &mut Windows) -> Result<bool, GaveUp> {
    let semantics = audit.task.semantics();
    let (in_play, witnesses, claims) = match &part.kind {
        Kind::Transition { taken_in, edge, .. } => {
            let steps = taken_in.iter().map(|&step| by_way_of(&semantics.transitions[step], edge.as_ref())).collect();
            let choice = Choice::new(semantics, steps);
            let (possible, witnesses) = choice.possible_with_witnesses();
            (possible, witnesses, claims.and(&choice.after(claims)))
        }
        _ => (target(audit, part), 0, claims.clone()),
    };
    Ok(!legal.allow(&in_play, witnesses, &claims)? && legal.allow(&in_play, witnesses, &Term::truth(true))?)
}
