//! Whether some moves can be repeated for ever, with the same durations and choices.
//!
//! A round need not end in the state in which it began, since a clock that it never resets moves on. So the state
//! before each move is taken to drift by a fixed amount in each round, which two further rounds show. That is then
//! confirmed by induction: for every k >= 0, each move leads from its state in round k to the next.

use itertools::{Itertools, izip};

use super::symbolic::{Condition, Symbolic, constant};
use super::unknowns::Unknowns;
use crate::interpreter::{Arbitrary, Instance, Move, Reading, State};
use crate::logic::{Rational, Sort, Term, Valuation};

/// A move with the arbitrary values on either side of it.
#[derive(Clone, Copy)]
pub struct Leg<'a> {
    pub step: &'a Move,
    pub before: &'a Arbitrary<'a>,
    pub after: &'a Arbitrary<'a>,
}

/// The number of rounds that have gone by.
struct Rounds {
    unknowns: Unknowns,
    count: Term,
}

impl Instance<'_> {
    /// Checks that `legs` can be taken from `start` again and again. The error says what is in the way.
    pub(super) fn check_repeats(&self, start: &State, legs: &[Leg]) -> Result<(), String> {
        if self.model.is_curved() {
            return Err("the interpreter repeats no loop along curves".to_owned());
        }
        // The first round may differ from all others, as it starts with clocks that the loop has not reset yet.
        let first = self.round(start, legs)?;
        let second = self.round(&first[legs.len()], legs)?;
        let third = self.round(&second[legs.len()], legs)?;

        let unknowns = Unknowns::default();
        let rounds = Rounds { count: unknowns.number(Sort::Int), unknowns };
        let states: Vec<Vec<Term>> =
            second.iter().zip(&third).map(|(now, next)| self.drifting(now, next, &rounds.count)).try_collect()?;
        let next_start = self.drifting(&second[0], &third[0], &rounds.count.plus(&Term::int(1)))?;
        if states[legs.len()] != next_start {
            return Err("its rounds do not change the state alike".to_owned());
        }
        for (leg, state, (from, to)) in izip!(legs, &second, states.iter().tuple_windows()) {
            self.check_in_every_round(leg, state, from, to, &rounds)?;
        }
        Ok(())
    }

    /// `start`, and the state after each of `legs`.
    fn round(&self, start: &State, legs: &[Leg]) -> Result<Vec<State>, String> {
        let mut states = vec![start.clone()];
        for leg in legs {
            let next = self.apply(&states[states.len() - 1], leg.step, leg.before, leg.after);
            states.push(next.map_err(|refusal| format!("in a later round, {refusal}"))?);
        }
        Ok(states)
    }

    /// The state that is `now` after no rounds and `next` after one, after `count` of them.
    fn drifting(&self, now: &State, next: &State, count: &Term) -> Result<Vec<Term>, String> {
        let mut cells = Vec::new();
        for (variable, now, next) in izip!(self.cell_variables(), now, next) {
            // The rates are checked in one round only, so nothing that a flow could read may drift.
            let is_unread = variable.continuous || self.model.flows.is_empty();
            let cell = constant(now, variable.sort);
            cells.push(match variable.sort {
                _ if now == next => cell,
                Sort::Int | Sort::Real if is_unread => cell.plus(&count.times(&(next - now))),
                _ => return Err(format!("`{}` differs from one round to the next", variable.name)),
            });
        }
        Ok(cells)
    }

    /// Checks that `leg` leads from the cells `from` to the cells `to`. `state` is what `from` is in one round.
    fn check_in_every_round(
        &self,
        leg: &Leg,
        state: &State,
        from: &[Term],
        to: &[Term],
        Rounds { unknowns, count }: &Rounds,
    ) -> Result<(), String> {
        let read = |arbitrary: &Arbitrary, (id, subscripts): &Reading| {
            let variable = &self.model.variables[*id];
            Some(self.view(state, arbitrary).read(variable.symbol(0), variable.sort, subscripts))
        };
        let before = |reading: &Reading| read(leg.before, reading);
        let after = |reading: &Reading| read(leg.after, reading);
        let mut given = Term::int(0).at_most(count);
        let mut conditions = Symbolic::new(self, unknowns, to.to_vec(), &after).legality();
        match leg.step {
            Move::Fire { transition, movers } => {
                let transition = &self.model.transitions[*transition];
                let source = Symbolic::new(self, unknowns, from.to_vec(), &before);
                conditions.extend(source.guards(transition, movers));
                for (computed, expected) in source.cells_after(transition, movers).iter().zip(to) {
                    conditions.push(Condition { formula: computed.equals(expected), span: &transition.span });
                }
            }
            Move::Wait { duration, gains } if !duration.is_zero() => {
                let share = unknowns.number(Sort::Real);
                given = Term::all([given, Term::int(0).at_most(&share), share.less(&Term::int(1))]);
                let moved = |(cell, gain): (&Term, &Rational)| match gain.is_zero() {
                    true => cell.clone(),
                    false => cell.plus(&share.times(gain)),
                };
                let inside = Symbolic::new(self, unknowns, from.iter().zip(gains).map(moved).collect(), &before);
                conditions.extend(inside.legality().into_iter().chain(inside.running()));
            }
            Move::Wait { .. } => {}
        }
        match conditions.iter().find(|condition| !unknowns.entail(&given, &condition.formula)) {
            Some(Condition { span, .. }) => {
                Err(format!("`{}` ({}) may stand in the way of a later round", span.excerpt(), span.place()))
            }
            None => Ok(()),
        }
    }
}
