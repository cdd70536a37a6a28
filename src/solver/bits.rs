//! An enum variable as Booleans: each cell has one for each member, its *bits*.
//!
//! Of a large enum, a query often names only a few members. Only their bits are constrained, and a cell in which none of
//! those is set holds some other member. So a query about one of 500 locations costs what it would among five.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::logic::{Frame, Op, Sort, Symbol, Term};

/// Up to this size, excluding each pair of members is smaller than a chain of helpers.
const MAX_PAIRWISE_MEMBERS: u32 = 7;
/// Up to this size, all members count as named from the start.
pub(super) const FEW_MEMBERS: u32 = 64;

/// The bits of one variable. Invariant: the facts so far say of each cell that at most one named bit is set, and that
/// one is if all members are named.
pub(super) struct Bits {
    /// The private symbol of the first member. After the members come the helpers.
    first: u32,
    size: u32,
    named: IndexSet<u32, FxBuildHasher>,
    /// The subscripts of each cell that has been met.
    cells: IndexSet<Vec<Term>, FxBuildHasher>,
}

impl Bits {
    /// How many private symbols an enum of this size takes.
    pub fn symbols_for(size: u32) -> u32 {
        2 * size
    }

    pub fn new(first: u32, size: u32) -> Self {
        let named = if size <= FEW_MEMBERS { (0..size).collect() } else { IndexSet::default() };
        Self { first, size, named, cells: IndexSet::default() }
    }

    /// The formula that says that a cell holds `member`. What the solver has yet to know of it goes to `facts`.
    pub fn test(&mut self, cell: &[Term], member: u32, facts: &mut Vec<Term>) -> Term {
        if self.size <= 2 {
            return self.bit(cell, 0).with_sign(member == 0);
        }
        if self.named.insert(member) {
            facts.extend(self.cells.iter().map(|earlier| self.exclusion(earlier, self.named.len() - 1)));
        }
        if !self.cells.contains(cell) {
            self.cells.insert(cell.to_vec());
            facts.push(self.exclusion(cell, 0));
        }
        self.bit(cell, member)
    }

    /// The member that a cell holds, given which of its bits are set.
    pub fn decode(&self, is_set: impl Fn(Symbol) -> bool) -> u32 {
        if self.size <= 2 {
            return if is_set(private(self.first)) { 0 } else { self.size - 1 };
        }
        let set = self.named.iter().copied().find(|member| is_set(private(self.first + member)));
        let unnamed = || (0..self.size).find(|member| !self.named.contains(member));
        set.or_else(unnamed).unwrap_or(self.size - 1)
    }

    fn bit(&self, cell: &[Term], offset: u32) -> Term {
        Term::read(private(self.first + offset), Sort::Bool, cell.iter().cloned())
    }

    /// The bit of the member that was named in this place.
    fn named_bit(&self, cell: &[Term], place: usize) -> Term {
        self.bit(cell, self.named[place])
    }

    /// True if one of the named bits up to this place is set.
    fn so_far(&self, cell: &[Term], place: usize) -> Term {
        if place == 0 { self.named_bit(cell, 0) } else { self.bit(cell, self.size + place as u32) }
    }

    /// What the members that were named from `start` on add to the invariant, by pairs or by Sinz's sequential counter.
    fn exclusion(&self, cell: &[Term], start: usize) -> Term {
        let places = 0..self.named.len();
        let bits = places.clone().map(|place| self.named_bit(cell, place));
        let mut clauses = Vec::new();
        if places.end == self.size as usize {
            clauses.push(Term::any(bits.clone()));
        }
        if self.size <= MAX_PAIRWISE_MEMBERS {
            let unset = bits.map(|bit| bit.not()).collect_vec();
            clauses.extend(unset.iter().tuple_combinations().map(|(a, b)| a.or(b)));
        } else {
            for place in start.max(1)..places.end {
                let earlier = self.so_far(cell, place - 1);
                let own = self.named_bit(cell, place);
                let so_far = self.so_far(cell, place);
                clauses.extend([earlier.implies(&own.not()), earlier.implies(&so_far), own.implies(&so_far)]);
            }
        }
        if clauses.is_empty() { Term::truth(true) } else { Term::raw(Op::And, Sort::Bool, clauses).closed() }
    }
}

pub(super) fn private(id: u32) -> Symbol {
    Symbol { id, frame: Frame::Lowering }
}
