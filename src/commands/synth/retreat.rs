//! When the exact border is out of reach: conditions that keep clear of it, in the hope of a proof.

use itertools::Itertools;

use super::freed::Attempt;
use super::refine::{Refinement, Stop};
use super::space::atoms_of;
use crate::logic::{Constraint, Linear, Rational, Relation, Term};

const MAX_ATTEMPTS: usize = 12;
/// The part of the remaining time that one attempt may take.
const ATTEMPT_SHARE: f64 = 1.0 / 3.0;

impl Refinement<'_> {
    /// Adds each guess to the safe values if the whole is then proved.
    pub fn retreat(&mut self) -> Result<(), Stop> {
        let mut attempts = 0;
        let mut excluded = self.known_unsafe();
        let mut tried = vec![self.space.written(&excluded.not())?];
        for guess in self.guesses()? {
            let wider = self.safe.or(&guess);
            let is_new = !self.space.excludes(&[guess.clone(), self.safe.not()])?;
            if !is_new || !self.space.excludes(&[guess, excluded.clone()])? {
                continue;
            }
            let condition = self.space.written(&wider)?;
            if tried.contains(&condition) {
                continue;
            }
            tried.push(condition.clone());
            self.budget.report(|| format!("trying `{condition}`"));
            match self.freed.attempt(&condition, &self.budget.share(ATTEMPT_SHARE))? {
                Attempt::Proved { lemmas, sizes } => self.accept(wider, condition, lemmas, sizes)?,
                Attempt::Broken(run) => excluded = excluded.or(&self.freed.point_of(&run.trace)),
                Attempt::Empty(_) | Attempt::Open(_) => {}
            }
            attempts += 1;
            if attempts == MAX_ATTEMPTS {
                break;
            }
        }
        Ok(())
    }

    /// Half-spaces that miss the unsafe values, from the nearest to the farthest, then the model's own values.
    fn guesses(&mut self) -> Result<Vec<Term>, Stop> {
        let excluded = self.known_unsafe();
        let mut clear = Vec::new();
        for side in atoms_of(&excluded).into_iter().flat_map(|atom| [atom.not(), atom]) {
            if self.space.excludes(&[side.clone(), excluded.clone()])? {
                clear.push(side);
            }
        }
        let mut guesses = clear.clone();
        let bounds = clear.iter().filter_map(Constraint::of).map(|bound| bound.expression).collect_vec();
        for retreated in [Rational::ceil, well_above] {
            for bound in &bounds {
                guesses.push(Linear { constant: retreated(&bound.constant), ..bound.clone() }.compare(Relation::Le));
            }
        }
        let is_foreign =
            |part: &Term| part.has_size() || part.as_symbol().is_some() && !self.freed.parameters.contains(part);
        if !self.freed.as_written.contains(is_foreign) {
            guesses.push(self.freed.as_written.clone());
        }
        Ok(guesses.into_iter().unique().collect())
    }
}

/// A whole number above both 0 and twice `number`.
fn well_above(number: &Rational) -> Rational {
    &(number + &number.abs()).floor() + &Rational::ONE
}
