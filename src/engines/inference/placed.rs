//! Literals about slots, for each way to put the processes of one instance in those.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::truth_table::{Signed, TruthTable};
use crate::logic::Term;
use crate::logic::cube::slots_of;

/// The process in each slot.
pub type Placement = SmallVec<[usize; 8]>;

/// Each way to put distinct processes, of `n`, in `width` slots.
pub fn placements(n: usize, width: usize) -> impl Iterator<Item = Placement> {
    (1..=n).permutations(width).map(Placement::from_vec)
}

/// Building a ground literal takes far longer than reading its truth in thousands of samples, so each is built once.
#[derive(Default)]
pub struct PlacedLiterals(IndexMap<Term, Instances, FxBuildHasher>);

struct Instances {
    /// Those that the literal mentions.
    slots: SmallVec<[usize; 2]>,
    /// By the processes in the `slots`.
    known: FxHashMap<SmallVec<[usize; 2]>, Signed>,
}

impl PlacedLiterals {
    /// What stands for `literal` in `placed`.
    pub fn number(&mut self, literal: &Term) -> usize {
        self.0.get_index_of(literal).unwrap_or_else(|| {
            let mentioned = slots_of(literal);
            let slots = (0..u32::BITS as usize).filter(|slot| mentioned >> slot & 1 == 1).collect();
            self.0.insert_full(literal.clone(), Instances { slots, known: FxHashMap::default() }).0
        })
    }

    /// The literal with this number, said of the processes of `placement`. `table` is the same in each call.
    pub fn placed(&mut self, number: usize, placement: &[usize], table: &mut TruthTable) -> Signed {
        let (literal, Instances { slots, known }) = self.0.get_index_mut(number).expect("it has been numbered");
        *known.entry(slots.iter().map(|&slot| placement[slot]).collect()).or_insert_with(|| {
            table.look_up(&literal.fill_slots(&placement.iter().copied().map(Term::id).collect_vec()))
        })
    }
}
