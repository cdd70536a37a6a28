//! Whether a run breaks a claim that something will happen.
//!
//! From the state in which the premise holds, the run is taken once more, in a model that has the negated response as
//! a further constraint. So the response is watched exactly as an invariant is: inside delays, and along curves.

use itertools::Itertools;
use serde::Serialize;

use super::loops::Leg;
use crate::base::budget::GaveUp;
use crate::interpreter::trace::{Ending, Tail, Trace};
use crate::interpreter::{Arbitrary, Blame, Instance, Move, Replayed, Run, State, Violation};
use crate::logic::{Evaluator, Rational, Term};
use crate::model::{Fact, Model, Property, Response, Runs, Stuck};

/// A wait that goes unanswered.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unanswered {
    /// What holds when it begins, as written. With none, it begins with the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premise: Option<String>,
    /// How long it has lasted at the end of the run.
    pub waited: Rational,
    /// How long it may last, if there is a bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<Rational>,
}

/// A replayed run, and what is claimed of it.
struct Trial<'a> {
    instance: &'a Instance<'a>,
    replayed: &'a Replayed,
    ending: Ending,
    response: &'a Response,
    /// The arbitrary values up to the first transition, up to the second, and so on.
    stretches: Vec<Arbitrary<'static>>,
}

impl Instance<'_> {
    /// Replays `run`, which an engine says breaks the response that `property` claims, and goes on as `ending` says.
    pub fn unanswered(&self, run: &Run, ending: Ending, property: &Property) -> Result<Violation, GaveUp> {
        self.tidy_violation(run, ending, property).map_err(|why| self.does_not_replay(&property.name, &why))
    }

    /// The same. The error says why the run does not break `property`.
    pub(in crate::interpreter) fn tidy_violation(
        &self,
        run: &Run,
        ending: Ending,
        property: &Property,
    ) -> Result<Violation, String> {
        let (run, ending) = without_instants(run, ending);
        let (trace, blame) = self.judge_response(&run, ending, property)?;
        Ok(Violation::new(trace, blame))
    }

    /// The run in the user's names, and who waits in vain in it. The error says why it does not break `property`.
    pub(in crate::interpreter) fn judge_response(
        &self,
        run: &Run,
        ending: Ending,
        property: &Property,
    ) -> Result<(Trace, Blame), String> {
        let response = property.goal.response().ok_or_else(|| format!("`{}` is no claim about runs", property.name))?;
        let replayed = self.replay(run, None).map_err(|(step, refusal)| format!("at step {step}, {refusal}"))?;
        let readings = (0..=run.length()).map(|stretch| run.arbitrary.get(stretch).cloned().unwrap_or_default());
        let stretches = readings.map(Arbitrary::known).collect();
        let trial = Trial { instance: self, replayed: &replayed, ending, response, stretches };
        trial.check_form()?;

        let mut reason = "its premise does not hold where the wait is said to begin".to_owned();
        for processes in self.tuples(response.binders.len()).filter(|processes| trial.premise_holds(processes)) {
            match trial.blame(&processes) {
                Ok(blame) => {
                    let readings = trial.stretches.iter().map(|stretch| stretch.read.take()).collect();
                    let trace = self.trace(&replayed.with_readings(readings));
                    return Ok((Trace { ending: Some(ending), ..trace }, blame));
                }
                Err(why) => reason = why,
            }
        }
        Err(reason)
    }
}

/// `run` without its delays of no time.
fn without_instants(run: &Run, ending: Ending) -> (Run, Ending) {
    let is_kept = |step: &&Move| !matches!(step, Move::Wait { duration, .. } if duration.is_zero());
    let moved = |position: usize| run.moves.iter().take(position).filter(is_kept).count();
    let moves = run.moves.iter().filter(is_kept).cloned().collect_vec();
    let tail = match ending.tail {
        Tail::Loop { from } if matches!(moves[moved(from)..], [Move::Wait { .. }]) => Tail::Waits,
        Tail::Loop { from } => Tail::Loop { from: moved(from) },
        other => other,
    };
    (Run { moves, ..run.clone() }, Ending { since: moved(ending.since), tail })
}

fn duration(moves: &[Move]) -> Rational {
    moves.iter().fold(Rational::ZERO, |sum, step| match step {
        Move::Wait { duration, .. } => &sum + duration,
        Move::Fire { .. } => sum,
    })
}

impl Trial<'_> {
    fn moves(&self) -> &[Move] {
        &self.replayed.run().moves
    }

    /// The arbitrary values in the state at `position`.
    fn stretch(&self, position: usize) -> usize {
        self.replayed.run().stretch_at(position)
    }

    /// Where the moves that repeat begin, if any do. An endless delay is a loop of one move.
    fn loop_start(&self) -> Option<usize> {
        match self.ending.tail {
            Tail::Loop { from } => Some(from),
            Tail::Waits => Some(self.moves().len().saturating_sub(1)),
            Tail::Overdue | Tail::Stuck => None,
        }
    }

    /// Checks that a run with this ending is among those that the claim is about.
    fn check_form(&self) -> Result<(), String> {
        let Ending { since, tail } = self.ending;
        let moves = self.moves();
        let repeated = self.loop_start().map(|from| moves.get(from..).filter(|_| since <= from).unwrap_or_default());
        let fault = match (&self.response.runs, tail, repeated) {
            _ if since > moves.len() => "the wait is said to begin after its end",
            _ if self.response.premise.is_none() && since > 0 => "the claim is about the start of a run",
            (Runs::Within(_), Tail::Overdue, _) | (Runs::Maximal, Tail::Stuck, _) => return Ok(()),
            (Runs::Within(_), ..) => "a run against a bound ends when that has passed",
            (_, _, None) => "a run against this claim goes on for ever",
            (_, _, Some([])) => "no loop lies between the start of the wait and its end",
            (_, Tail::Waits, Some([Move::Fire { .. }])) => "it does not end in a delay",
            (Runs::Maximal, _, Some(repeated))
                if self.stretch(moves.len() - repeated.len()) + 1 < self.stretches.len() =>
            {
                return Ok(());
            }
            (_, _, Some(repeated)) if duration(repeated).is_zero() => "its loop takes no time",
            _ => return Ok(()),
        };
        Err(fault.to_owned())
    }

    fn said_of(&self, fact: &Fact, processes: &[i64]) -> Term {
        let binders = self.response.binders.iter().map(|binder| binder.id).collect_vec();
        fact.formula.bind(&binders, &processes.iter().map(|&process| Term::id(process as usize)).collect_vec())
    }

    /// Whether the closed `formula` surely holds when the wait begins.
    fn holds_at_first(&self, formula: &Term) -> bool {
        let since = self.ending.since;
        let arbitrary = &self.stretches[self.stretch(since)];
        match self.replayed.enclosure(since) {
            Some(enclosure) => self.instance.surely_breaks(&formula.not(), enclosure, arbitrary),
            None => self.instance.holds(formula, &self.replayed.states()[since], arbitrary),
        }
    }

    fn premise_holds(&self, processes: &[i64]) -> bool {
        self.response.premise.iter().all(|premise| self.holds_at_first(&self.said_of(premise, processes)))
    }

    /// The blame for `processes`, of which the premise holds, if they get no response.
    fn blame(&self, processes: &[i64]) -> Result<Blame, String> {
        let Response { response, premise, binders, .. } = self.response;
        let awaited = self.said_of(response, processes);
        if !self.holds_at_first(&awaited.not()) {
            return Err(format!("`{}` answers the wait at once", response.span.excerpt()));
        }
        let mut model = Model { properties: Vec::new(), ..self.instance.model.clone() };
        model.constraints.push(Fact { formula: awaited.not(), span: response.span.clone() });
        let deaf = &Instance::new(&model, self.instance.n);

        let last = &self.replayed.states()[self.moves().len()];
        let arbitrary = &self.stretches[self.stretches.len() - 1];
        let value = |bound| Evaluator::new(&self.instance.view(last, arbitrary)).value(&self.said_of(bound, processes));
        let bound = self.response.bound().map(value);
        let waited = duration(&self.moves()[self.ending.since..]);
        if bound.as_ref().is_some_and(|bound| waited <= *bound) {
            return Err("it ends before the bound has passed".to_owned());
        }
        self.check_no_response(deaf, bound.clone())?;
        if let Some(from) = self.loop_start() {
            self.check_loop(deaf, from).map_err(|why| format!("it cannot go on for ever: {why}"))?;
        }
        let mut standstill = None;
        if self.ending.tail == Tail::Stuck {
            let is_final = matches!(self.instance.is_stuck(Stuck::Deadlock, last, arbitrary), Ok(true))
                && matches!(self.instance.may_come_to(&awaited, last, arbitrary), Ok(false));
            if !is_final {
                return Err("it does not end in a deadlock in which the response stays away".to_owned());
            }
            standstill = self.instance.standstill(last, arbitrary).ok().flatten().map(Box::new);
        }

        let premise = premise.as_ref().map(|premise| premise.span.excerpt());
        let (processes, kinds) = self.instance.naming(last).bindings(binders, processes);
        Ok(Blame {
            processes,
            kinds,
            standstill,
            unanswered: Some(Box::new(Unanswered { premise, waited, bound })),
            ..Blame::of(&response.span, self.response.is_denied)
        })
    }

    /// Takes the moves of the wait in `deaf`, until more than the time that is `left` would have passed.
    fn check_no_response(&self, deaf: &Instance, mut left: Option<Rational>) -> Result<(), String> {
        for (position, step) in self.moves().iter().enumerate().skip(self.ending.since) {
            let mut step = step.clone();
            if let Some(left) = &mut left {
                if left.sign().is_lt() {
                    break;
                }
                let whole = duration(std::slice::from_ref(&step));
                step = step.cut_off_at(left);
                *left = &*left - &whole;
            }
            let [before, after] = [position, position + 1].map(|position| &self.stretches[self.stretch(position)]);
            let taken = match self.replayed.enclosure(position) {
                Some(enclosure) => deaf.advance(enclosure, &step, before, after).err(),
                None => deaf.apply(&self.replayed.states()[position], &step, before, after).err(),
            };
            if taken.is_some() {
                return Err(format!("`{}` answers the wait", self.response.response.span.excerpt()));
            }
        }
        Ok(())
    }

    /// Each round has the arbitrary values of the first, so its last transition brings back those that it began with.
    fn check_loop(&self, deaf: &Instance, from: usize) -> Result<(), String> {
        let arbitrary = |position: usize| match self.stretch(position) {
            last if last + 1 == self.stretches.len() => &self.stretches[self.stretch(from)],
            stretch => &self.stretches[stretch],
        };
        let leg = |(position, step)| Leg { step, before: arbitrary(position), after: arbitrary(position + 1) };
        let legs = self.moves().iter().enumerate().skip(from).map(leg).collect_vec();
        let start: &State = &self.replayed.states()[from];
        deaf.check_repeats(start, &legs)
    }
}
