//! The part of a large model that short runs can get to, read off its locations with no solver.

use rustc_hash::FxHashSet;

use crate::logic::{Op, Sort, Term};
use crate::model::{Fact, Model, Transition};

/// With fewer transitions than this, there is little to leave out.
const MANY_TRANSITIONS: usize = 64;

/// A model with the same runs of up to `steps` transitions, in which what lies beyond them is disabled. `None` if that
/// spares little.
pub(super) fn within(model: &Model, steps: usize) -> Option<Model> {
    // With kinds, no initial condition names the location of an idle id.
    if model.transitions.len() < MANY_TRANSITIONS || model.kinds.are_several() {
        return None;
    }
    let mut horizon = Horizon::at_start(model);
    let mut beyond: Vec<usize> = (0..model.transitions.len()).collect();
    // One step more, as a claim about deadlock speaks of the transitions that may follow a run.
    for _ in 0..=steps {
        let is_beyond = |&position: &usize| horizon.rules_out(&model.transitions[position].guard());
        let (still_beyond, enabled): (Vec<usize>, Vec<usize>) = beyond.into_iter().partition(is_beyond);
        beyond = still_beyond;
        if enabled.is_empty() {
            break;
        }
        enabled.into_iter().for_each(|position| horizon.take(&model.transitions[position]));
    }
    if 2 * beyond.len() < model.transitions.len() {
        return None;
    }

    let mut near = model.clone();
    for position in beyond {
        let transition = &mut near.transitions[position];
        transition.guards = vec![Fact { formula: Term::truth(false), span: transition.span.clone() }];
        transition.updates.clear();
    }
    for location in near.automata.iter_mut().flat_map(|automaton| &mut automaton.locations) {
        if horizon.rules_out(&location.occupied) {
            location.invariants.clear();
            location.stops.clear();
        }
    }
    Some(near)
}

/// The locations that may have been entered so far.
struct Horizon {
    /// The variables of the automata of which that is known.
    tracked: FxHashSet<usize>,
    /// As members of their enums.
    entered: FxHashSet<Term>,
}

impl Horizon {
    fn at_start(model: &Model) -> Self {
        let is_member = |part: &Term| part.as_value().is_some() && matches!(part.sort(), Sort::Enum { .. });
        Self {
            tracked: model.automata.iter().map(|automaton| automaton.location).collect(),
            entered: model.initial.iter().flat_map(|fact| fact.formula.collect(is_member)).collect(),
        }
    }

    /// The variable that `term` reads, if it is the location of a tracked automaton. A read through `none` is arbitrary.
    fn tracked_in(&self, term: &Term) -> Option<usize> {
        let variable = term.as_symbol()?.id as usize;
        (self.tracked.contains(&variable) && term.args().iter().all(Term::names_a_process)).then_some(variable)
    }

    fn rules_out(&self, formula: &Term) -> bool {
        let mut falsify = |part: &Term| {
            let (Op::Eq, [place, member]) = (part.op(), part.args()) else { return None };
            let is_beyond =
                self.tracked_in(place).is_some() && member.as_value().is_some() && !self.entered.contains(member);
            is_beyond.then(|| Term::truth(false))
        };
        formula.rewrite(&mut falsify).is_false()
    }

    fn take(&mut self, transition: &Transition) {
        for update in &transition.updates {
            if !self.tracked.contains(&update.variable) {
                continue;
            }
            for value in update.value.outcomes() {
                if value.as_value().is_some() {
                    self.entered.insert(value.clone());
                } else if self.tracked_in(value) != Some(update.variable) {
                    self.tracked.remove(&update.variable);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::within;
    use crate::front::network::Network;

    /// The transitions of a chain of 70 locations that two steps leave enabled, if it also has this one.
    fn enabled_with(jump: &str) -> Option<Vec<String>> {
        let chain = (1..70).map(|k| format!("location s{k} transition s{} -> s{k}", k - 1)).join("\n");
        let text = format!("global p: index = none automaton a(i) {{ initial location s0 {chain} }} {jump}");
        let near = within(&Network::parse(&text).unwrap().model, 2)?;
        Some(near.transitions.iter().filter(|it| !it.guard().is_false()).map(|it| it.name.clone()).collect())
    }

    #[test]
    fn what_a_short_run_can_take_stays() {
        assert_eq!(enabled_with("").unwrap(), ["s0 -> s1", "s1 -> s2", "s2 -> s3"]);
        let jumps =
            enabled_with("transition jump(i) { when q[p] = s60; q[i] := if p = i then s40 else q[i] }").unwrap();
        assert_eq!(jumps, ["s0 -> s1", "s1 -> s2", "s2 -> s3", "s40 -> s41", "s41 -> s42", "jump"]);
        assert_eq!(enabled_with("transition copy(i) { q[i] := q[p] }"), None);
    }
}
