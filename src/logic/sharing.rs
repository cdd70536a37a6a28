//! Walking terms that share their parts. An unrolled loop has few distinct nodes, but exponentially many paths to them.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Term;

/// Up to this weight, walking a term again costs less than remembering it.
const HEAVY: usize = 1024;

/// What a walk has found for the heavy terms that it has met.
pub struct Memo<T>(FxHashMap<Term, T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, term: &Term) -> Option<T> {
        if term.is_heavy() { self.0.get(term).cloned() } else { None }
    }

    /// Passes `result` on.
    pub fn keep(&mut self, term: &Term, result: T) -> T {
        if term.is_heavy() {
            self.0.insert(term.clone(), result.clone());
        }
        result
    }
}

impl Term {
    /// Whether a walk should take care to enter it only once.
    pub fn is_heavy(&self) -> bool {
        self.weight() > HEAVY
    }

    /// Equality that compares each pair of heavy nodes once. Those in `met` are equal, or else the answer is known.
    pub(super) fn equals_sharing(&self, other: &Term, met: &mut FxHashSet<[usize; 2]>) -> bool {
        if !self.is_heavy() || self.is_same_node(other) {
            return self == other;
        }
        if !self.has_same_top(other) {
            return false;
        }
        let is_new = met.insert([self.address(), other.address()]);
        !is_new || self.args().iter().zip(other.args()).all(|(a, b)| a.equals_sharing(b, met))
    }

    /// The order of two lists of arguments, which enters only the first two that differ.
    pub(super) fn compare_args_sharing(&self, other: &Term) -> Ordering {
        match self.args().iter().zip(other.args()).find(|(a, b)| a != b) {
            Some((a, b)) => a.cmp(b),
            None => self.args().len().cmp(&other.args().len()),
        }
    }
}
