//! Finds which integers hold ids and which arrays have a cell for each process, by translating until they settle.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::File;
use super::system::Replication;
use super::translator::Translator;
use crate::front::import::Imported;
use crate::logic::Rational;

/// Enough for ids that are passed on through several variables. Any others stay integers, which means the same.
const ROUNDS: usize = 6;

/// A declaration: the automaton that it belongs to, and its written name.
pub type Key = (Option<usize>, String);

/// The decisions that a pass takes as given.
#[derive(Default)]
pub struct Reading {
    pub replication: Option<Replication>,
    /// The constants, and perhaps `N`, that the user gives other values than the file does.
    pub set: Vec<String>,
    /// Integers that become an `index`, each with the value that stands for `none`.
    pub holders: FxHashMap<Key, Rational>,
    /// Dimensions of a fixed size that ids subscript.
    pub by_process: FxHashSet<(Key, usize)>,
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
pub fn settle(file: &File, replication: Option<Replication>) -> Imported<Reading> {
    let mut reading = Reading { replication, ..Reading::default() };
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
