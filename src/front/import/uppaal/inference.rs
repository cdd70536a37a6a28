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
    /// Our names for the variables that may leave their ranges at other sizes than the file's.
    pub unconfined: FxHashSet<String>,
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
    /// Variables that were given a value which may be out of range at some size.
    pub unconfined: FxHashSet<String>,
}

/// `reading`, with the decisions that a last pass can take as given.
pub fn settle(file: &File, mut reading: Reading) -> Imported<Reading> {
    let mut evidence = settle_holders(file, &mut reading)?;
    while !evidence.unconfined.is_subset(&reading.unconfined) {
        reading.unconfined.extend(evidence.unconfined);
        evidence = observe(file, &reading)?;
    }
    Ok(reading)
}

/// Takes all that is ever given an id as a holder, then drops those that are also given something else.
///
/// The result is what a pass sees after that.
fn settle_holders(file: &File, reading: &mut Reading) -> Imported<Evidence> {
    for _ in 0..ROUNDS {
        let evidence = observe(file, reading)?;
        if evidence.holders.is_empty() && evidence.by_process.is_empty() {
            break;
        }
        reading.holders.extend(evidence.holders);
        reading.by_process.extend(evidence.by_process);
    }
    for _ in 0..ROUNDS {
        let evidence = observe(file, reading)?;
        if evidence.misfits.is_empty() {
            return Ok(evidence);
        }
        reading.holders.retain(|key, _| !evidence.misfits.contains(key));
    }
    reading.holders.clear();
    observe(file, reading)
}

fn observe(file: &File, reading: &Reading) -> Imported<Evidence> {
    Ok(Translator::new(file, reading).model()?.evidence)
}
