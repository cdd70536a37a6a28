//! Finds which integers hold ids and which arrays have a cell for each process, by translating until they settle.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::File;
use super::system::Replication;
use super::translator::Translator;
use crate::front::import::Imported;
use crate::front::syntax::ast::Breadth;
use crate::logic::Rational;

/// Enough for ids that are passed on through several variables. Any others stay integers, which means the same.
const ROUNDS: usize = 6;

/// A declaration: the automaton that it belongs to, and its written name.
pub type Key = (Option<usize>, String);

/// The decisions that a pass takes as given.
#[derive(Default)]
pub struct Reading {
    pub replication: Option<Replication>,
    pub breadth: Breadth,
    /// Whether the user says how many processes there are.
    pub is_size_set: bool,
    /// Integers that become an `index`, each with the value that stands for `none`.
    pub holders: FxHashMap<Key, Rational>,
    /// Dimensions of a fixed size that ids subscript.
    pub by_process: FxHashSet<(Key, usize)>,
}

impl Reading {
    /// Whether this is the system as written, with an automaton for each process and a variable for each cell.
    pub fn is_flat(&self) -> bool {
        self.breadth == Breadth::Written && self.replication.is_none()
    }

    /// Whether N may differ from the file's.
    pub fn is_resized(&self) -> bool {
        self.replication.is_some() && (self.is_size_set || self.has_many_sizes())
    }

    pub fn has_many_sizes(&self) -> bool {
        self.replication.is_some()
            && !self.is_size_set
            && matches!(self.breadth, Breadth::Every | Breadth::EveryUnasked)
    }
}

/// What a pass saw.
#[derive(Default)]
pub struct Evidence {
    /// Integers that were given an id.
    pub holders: FxHashMap<Key, Rational>,
    pub by_process: FxHashSet<(Key, usize)>,
    /// Holders that were given something else.
    pub misfits: FxHashSet<Key>,
}

/// Takes all that is ever given an id as a holder, then drops those that are also given something else.
pub fn settle(file: &File, mut reading: Reading) -> Imported<Reading> {
    let observe = |reading: &Reading| Translator::new(file, reading).model().map(|translator| translator.evidence);
    for _ in 0..ROUNDS {
        let evidence = observe(&reading)?;
        if evidence.holders.is_empty() && evidence.by_process.is_empty() {
            break;
        }
        reading.holders.extend(evidence.holders);
        reading.by_process.extend(evidence.by_process);
    }
    for _ in 0..ROUNDS {
        let misfits = observe(&reading)?.misfits;
        if misfits.is_empty() {
            return Ok(reading);
        }
        reading.holders.retain(|key, _| !misfits.contains(key));
    }
    reading.holders.clear();
    Ok(reading)
}
