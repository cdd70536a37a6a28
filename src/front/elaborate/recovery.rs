//! Going on after an error, to find the others. It yields only errors and hints, and never a model.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::names::Meaning;
use super::{Checked, Elaborator, repeats};
use crate::base::limits::MAX_ERRORS;
use crate::base::source::InputError;
use crate::front::syntax::ast::Document;
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::front::syntax::tokens::tokens;
use crate::logic::Rational;
use crate::model::Stuck;

/// A faulty predicate fails anew at each use, and uses can be exponentially many.
const MOST_FAILURES: usize = 10 * MAX_ERRORS;

/// What has gone wrong so far.
#[derive(Default)]
pub(super) struct Recovery {
    errors: Vec<InputError>,
    /// The names whose declarations are faulty. An error that mentions one may be a mere consequence.
    broken: FxHashSet<String>,
    /// This counts repeated errors and consequences too.
    failures: usize,
}

/// What the type checker makes of a document that may have errors.
pub struct Findings {
    /// Each at a place of its own.
    pub errors: Vec<InputError>,
    /// The constants and `let`s that are plain numbers, by the names that they have outside any automaton.
    pub numbers: Vec<(String, Rational)>,
}

/// Checks all of `document`, from which the declarations of `lost_names` are missing.
pub fn examine(document: &Document, lost_names: FxHashSet<String>) -> Findings {
    let mut elaborator = Elaborator::new(document);
    elaborator.recovery = Some(Recovery { broken: lost_names, ..Recovery::default() });
    let result = elaborator.read(document);
    let mut recovery = elaborator.recovery.unwrap_or_default();
    if let Err(last) = result {
        recovery.record(&last);
    }
    let number = |(name, meaning): (String, Meaning)| match meaning {
        Meaning::Value(value) if value.sort().is_numeric() => Some((name, value.as_value()?.clone())),
        _ => None,
    };
    Findings { errors: recovery.errors, numbers: elaborator.globals.into_iter().filter_map(number).collect() }
}

impl Recovery {
    /// Keeps `error`, unless its place is blamed already or it mentions a broken name.
    fn record(&mut self, error: &InputError) {
        self.failures += 1;
        if self.errors.iter().any(|earlier| earlier.offset() == error.offset()) {
            return;
        }
        let blamed = tokens(error.span().map_or("", |span| span.text()));
        if !blamed.iter().filter_map(|token| token.word()).any(|word| self.broken.contains(word)) {
            self.errors.push(error.clone());
        }
    }
}

impl<'a> Elaborator<'a> {
    /// Records `error` if the work can go on after it. Otherwise, as always when a model is wanted, returns it.
    pub(super) fn recover(&mut self, error: InputError) -> Checked<()> {
        let Some(recovery) = &mut self.recovery else { return Err(error) };
        recovery.record(&error);
        let is_worn_out = recovery.errors.len() >= MAX_ERRORS || recovery.failures > MOST_FAILURES;
        if is_worn_out || error.is_final() { Err(error) } else { Ok(()) }
    }

    /// Runs `job`, and recovers if it fails. `None` if it or any part of it has failed.
    pub(super) fn attempt<T>(&mut self, job: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<Option<T>> {
        let earlier = self.failures();
        match job(self) {
            Ok(result) => Ok((self.failures() == earlier).then_some(result)),
            Err(error) => self.recover(error).map(|()| None),
        }
    }

    /// Attempts `job`, which declares `name`. If it fails, the uses of that name are not blamed.
    pub(super) fn attempt_declaration<T>(
        &mut self,
        name: &str,
        job: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<Option<T>> {
        let result = self.attempt(job)?;
        if result.is_none() {
            self.excuse(name);
        }
        Ok(result)
    }

    /// From now on, an error that mentions `name` is not recorded.
    pub(super) fn excuse(&mut self, name: &str) {
        if let Some(recovery) = &mut self.recovery {
            recovery.broken.insert(name.to_owned());
        }
    }

    /// The results of `job` for all `items`. It fails if one does, but in recovery tries the others first.
    pub(super) fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut job: impl FnMut(&mut Self, I) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let mut results = Vec::new();
        let mut failure = None;
        for item in items {
            match job(self, item) {
                Ok(result) => results.push(result),
                Err(error) => {
                    self.recover(error.clone())?;
                    failure = Some(error);
                }
            }
        }
        failure.map_or(Ok(results), Err)
    }

    fn failures(&self) -> usize {
        self.recovery.as_ref().map_or(0, |recovery| recovery.failures)
    }

    /// Whether the model so far lacks some part, so that a check of the whole would mislead.
    pub(super) fn is_incomplete(&self) -> bool {
        self.recovery.as_ref().is_some_and(|recovery| recovery.failures > 0 || !recovery.broken.is_empty())
    }

    /// Recovers from each name that repeats an earlier one. `what` has its article, as in "a channel".
    pub(super) fn recover_from_repeats<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n Name>,
        what: &str,
    ) -> Checked<()> {
        repeats(names, what).try_for_each(|error| self.recover(error))
    }

    /// What to blame, now that reading `exprs` has stopped at `error`.
    ///
    /// In recovery, each unknown name in them is recorded, and an error about anything else gives way to the first.
    pub(super) fn blame_unknown_names<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        error: InputError,
    ) -> InputError {
        if self.recovery.is_none() || self.failures() > MOST_FAILURES {
            return error;
        }
        let mut names = Vec::new();
        exprs.into_iter().for_each(|expr| self.collect_unknown_names(expr, &mut names));
        // Where `error` is about the name itself, it knows which type was expected, and has the better advice.
        let is_about = |name: &Name| error.offset() == Some(name.span.range().start);
        let error_at = |name: &&Name| if is_about(name) { error.clone() } else { self.unknown(name, None) };
        let errors = names.iter().take(MAX_ERRORS).map(error_at).collect_vec();
        if let Some(recovery) = &mut self.recovery {
            errors.iter().for_each(|error| recovery.record(error));
        }
        errors.into_iter().next().unwrap_or(error)
    }

    /// It leaves out quantified formulas, which have names of their own.
    fn collect_unknown_names<'e>(&self, expr: &'e Expr, names: &mut Vec<&'e Name>) {
        match &expr.kind {
            Kind::Forall(_) | Kind::Exists(_) | Kind::Count(_) => return,
            Kind::Reference(name) if !self.is_known(&name.text) => names.push(name),
            _ => {}
        }
        expr.operands.iter().for_each(|operand| self.collect_unknown_names(operand, names));
    }

    /// Whether `name` can stand anywhere in an expression here.
    fn is_known(&self, name: &str) -> bool {
        self.meaning(name).is_some()
            || self.members.contains_key(name)
            || self.model.automata.iter().any(|automaton| automaton.name == name)
            || Stuck::ALL.iter().any(|stuck| stuck.name() == name)
            || (name == "q" && !self.model.automata.is_empty())
    }
}
