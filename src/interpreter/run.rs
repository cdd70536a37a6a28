//! Runs, and how they are replayed.

use super::{Arbitrary, Blame, Enclosure, Instance, Reading, Readings, Refusal, State};
use crate::logic::Rational;
use crate::model::Property;

#[derive(Clone, Debug)]
pub enum Move {
    Fire {
        transition: usize,
        movers: Vec<i64>,
    },
    /// Each cell changes by its entry in `gains`, unless a rate that depends on the state decides that.
    Wait {
        duration: Rational,
        gains: State,
    },
}

impl Move {
    /// As much of it as takes no more than `time`, which is not negative.
    pub(super) fn cut_off_at(self, time: &Rational) -> Self {
        match self {
            Self::Wait { duration, gains } if duration > *time => {
                let share = time / &duration;
                Self::Wait { duration: time.clone(), gains: gains.iter().map(|gain| gain * &share).collect() }
            }
            whole => whole,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub n: usize,
    pub start: State,
    pub moves: Vec<Move>,
    /// The arbitrary values up to the first transition, up to the second, and so on.
    pub arbitrary: Vec<Readings>,
}

/// A run that the interpreter has accepted, with just the arbitrary values that were read.
pub struct Replayed {
    run: Run,
    states: Vec<State>,
    /// What is known of each state, if trajectories are curves. `states` then has their centres.
    enclosures: Vec<Enclosure>,
    broken: Option<Blame>,
}

impl Run {
    pub fn length(&self) -> usize {
        self.stretch_at(self.moves.len())
    }

    /// The stretch in which the move at `position` begins: the number of transitions before it.
    pub(super) fn stretch_at(&self, position: usize) -> usize {
        self.moves[..position].iter().filter(|step| matches!(step, Move::Fire { .. })).count()
    }

    /// Its own arbitrary values, by stretch.
    pub fn recorded(&self) -> impl Fn(usize, &Reading) -> Option<Rational> {
        |stretch, reading| self.arbitrary.get(stretch)?.get(reading).cloned()
    }

    pub(super) fn without(&self, position: usize) -> Self {
        let mut shorter = self.clone();
        if let Move::Fire { .. } = shorter.moves.remove(position) {
            shorter.arbitrary.remove(self.stretch_at(position));
        }
        shorter
    }

    pub(super) fn with_delays_joined(&self, position: usize) -> Option<Self> {
        let [Move::Wait { duration, gains }, Move::Wait { duration: longer, gains: more }, ..] =
            &self.moves[position..]
        else {
            return None;
        };
        let mut joined = self.without(position);
        joined.moves[position] = Move::Wait { duration: duration + longer, gains: sum(gains, more) };
        Some(joined)
    }
}

fn sum(a: &[Rational], b: &[Rational]) -> State {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

impl<'m> Instance<'m> {
    /// The state after one move, if trajectories are straight. A delay has no use for `after`.
    pub fn apply(
        &self,
        state: &[Rational],
        step: &Move,
        before: &Arbitrary,
        after: &Arbitrary,
    ) -> Result<State, Refusal<'m>> {
        match step {
            Move::Fire { transition, movers } => self.fire(state, *transition, movers, before, after),
            Move::Wait { duration, gains } => {
                let end = sum(state, gains);
                self.wait(state, duration, &end, before).map(|()| end)
            }
        }
    }

    /// Checks each move from a legal start, which need not be initial, with the arbitrary values of
    /// `source`. `admit` may ask more of the start. A refusal comes with the number of its move, 0 for the start.
    pub fn follow(
        &self,
        run: &Run,
        source: &dyn Fn(usize, &Reading) -> Option<Rational>,
        admit: impl FnOnce(&[Rational], &Arbitrary) -> Result<(), Refusal<'m>>,
        property: Option<&Property>,
    ) -> Result<Replayed, (usize, Refusal<'m>)> {
        let sources: Vec<_> =
            (0..run.length() + 2).map(|stretch| move |reading: &Reading| source(stretch, reading)).collect();
        let stretches: Vec<Arbitrary> = sources.iter().map(|source| Arbitrary::from(source)).collect();
        let first = &stretches[0];
        self.check_legal(&run.start, first).and_then(|()| admit(&run.start, first)).map_err(|refusal| (0, refusal))?;
        let mut states = vec![run.start.clone()];
        let mut enclosures = Vec::from_iter(self.model.is_curved().then(|| Enclosure::exactly(&run.start)));
        let mut stretch = 0;
        for (k, step) in run.moves.iter().enumerate() {
            let before = &stretches[stretch];
            let after = &stretches[stretch + 1];
            let numbered = |refusal| (k + 1, refusal);
            if let Some(known) = enclosures.last() {
                let next = self.advance(known, step, before, after).map_err(numbered)?;
                states.push(next.centre());
                enclosures.push(next);
            } else {
                states.push(self.apply(&states[k], step, before, after).map_err(numbered)?);
            }
            stretch += usize::from(matches!(step, Move::Fire { .. }));
        }
        let last = &stretches[stretch];
        let is_sure = |it: &&Property| enclosures.last().is_none_or(|end| self.surely_breaks(&it.formula, end, last));
        let broken = property.filter(is_sure).and_then(|property| self.blame(property, &states[run.moves.len()], last));
        let arbitrary = stretches[..=stretch].iter().map(|stretch| stretch.read.take()).collect();
        Ok(Replayed { run: Run { arbitrary, ..run.clone() }, states, enclosures, broken })
    }

    /// `follow`, from an initial state and with the run's own arbitrary values.
    pub fn replay(&self, run: &Run, property: Option<&Property>) -> Result<Replayed, (usize, Refusal<'m>)> {
        self.follow(run, &run.recorded(), |start, arbitrary| self.check_initial(start, arbitrary), property)
    }
}

impl Replayed {
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The start, and the state after each move.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// What is known of the state at `position`, if it need not be exact.
    pub fn enclosure(&self, position: usize) -> Option<&Enclosure> {
        self.enclosures.get(position)
    }

    /// What is false at the end, if a property was given and is.
    pub fn broken(&self) -> Option<&Blame> {
        self.broken.as_ref()
    }

    /// The same run with more of its arbitrary values, which must agree with those that it has.
    pub(super) fn with_readings(self, arbitrary: Vec<Readings>) -> Self {
        Self { run: Run { arbitrary, ..self.run }, ..self }
    }

    pub(super) fn without_cycle_from(&self, position: usize) -> Option<Run> {
        let back =
            self.states.iter().rposition(|state| *state == self.states[position]).filter(|&back| back > position)?;
        Some((position..back).fold(self.run.clone(), |run, _| run.without(position)))
    }
}

impl std::fmt::Display for Refusal<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} `{}` ({})", self.reason, self.span.excerpt(), self.span.place())
    }
}
