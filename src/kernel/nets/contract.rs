//! Contracts: which ports of an open network can fire in the same run.
//!
//! Folding forgets which process a port belongs to, so a net may fire a rendezvous that no instance can. A contract
//! keeps just enough to drop some of those.
//!
//! Invariant: in any context, the set of ports that a run fires at least once is a member of the network's contract. For
//! a process, the contract comes from its automaton. For a rule it is the conjunction of the atoms' contracts, where a
//! port fires just if one of the names fires under which it is offered. A hidden name that fires in no solution fires
//! in no run. The order of firings is lost, so a circular wait goes unnoticed.
//!
//! The idea, and composition by conjunction, are from part 7 of the talk, "Refinement". The rest is our reading.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Automaton, Rule};

/// A set of a rule's names, one bit each.
type Names = u128;

/// A set of ports, one bit each.
type Ports = u64;

/// The sets of ports that a run may fire, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Contract(Vec<Ports>);

/// What the contracts of a rule's atoms say of the rule.
pub struct Composed {
    pub head: Contract,
    /// The names that fire in some solution.
    firing: Names,
}

impl Composed {
    /// If not, no run of any instance fires this name of the rule, with atoms that have these contracts.
    pub fn may_fire(&self, name: usize) -> bool {
        self.firing >> name & 1 == 1
    }
}

impl Contract {
    /// Explores the pairs of a state and the ports fired so far, as if every port always had a partner.
    pub fn of_term(term: &Automaton, meter: &mut Meter) -> Result<Self, GaveUp> {
        let mut seen: IndexSet<(usize, Ports)> = IndexSet::from([(term.start, 0)]);
        let mut next = 0;
        while let Some(&(state, fired)) = seen.get_index(next) {
            next += 1;
            for (label, edges) in term.edges.iter().enumerate() {
                meter.spend(1 + 2 * edges.len())?;
                let is_port = label < term.ports;
                let fired_after = if is_port { fired | 1 << label } else { fired };
                for &(from, to) in edges {
                    if from == state {
                        seen.insert((to, fired_after));
                    }
                }
            }
        }
        Ok(Self(seen.into_iter().map(|(_, fired)| fired).sorted().dedup().collect()))
    }

    /// Solves the conjunction of the atoms' contracts by variable elimination: it joins them from left to right, and
    /// forgets each hidden name after its last use.
    pub fn compose(rule: &Rule, atoms: &[&Self], meter: &mut Meter) -> Result<Composed, GaveUp> {
        if rule.names.len() > Names::BITS as usize {
            return Err(GaveUp::TooLarge);
        }
        let open = set(0..rule.arity);
        // The names that no atom so far has. A hidden name with no partner is not among them, so it never fires.
        let mut undecided = open | set(rule.hidden().map(|(name, _)| name));
        // The solutions for the atoms so far. A key says which of the names that are still needed fire. Its value has
        // every name that fires in some solution with that key.
        let mut solutions = FxHashMap::<Names, Names>::from_iter([(0, 0)]);
        for (position, (atom, contract)) in rule.atoms.iter().zip(atoms).enumerate() {
            let arguments = atom.arguments.iter().map(|names| set(names.iter().copied())).collect_vec();
            let needed = open | used_after(rule, position);
            let mut extended = FxHashMap::default();
            for (&firing, &ever) in &solutions {
                for &ports in &contract.0 {
                    for firing in extensions(firing, undecided, &arguments, ports, meter)? {
                        *extended.entry(firing & needed).or_default() |= ever | firing;
                    }
                }
            }
            for names in arguments {
                undecided &= !names;
            }
            solutions = extended;
        }
        // Only the head's names are still needed. They come first, so their bits are those of its ports.
        let head = Self(solutions.keys().map(|&firing| firing as Ports).sorted().collect());
        let firing = solutions.values().fold(0, |all, ever| all | ever);
        Ok(Composed { head, firing })
    }
}

/// The names that occur in an atom after the one at `position`.
fn used_after(rule: &Rule, position: usize) -> Names {
    set(rule.names.iter().positions(|uses| uses.last().is_some_and(|slot| slot.atom > position)))
}

/// Every subset of `names`, from the whole down to the empty set.
fn subsets(names: Names) -> impl Iterator<Item = Names> {
    std::iter::successors(Some(names), move |&subset| subset.checked_sub(1).map(|less| less & names))
}

fn set(names: impl Iterator<Item = usize>) -> Names {
    names.fold(0, |set, name| set | 1 << name)
}

/// Each way to add `undecided` names to `firing` so that exactly the arguments in `ports` have a name that fires.
///
/// No name occurs twice in one atom, so what is added for one argument cannot upset another.
fn extensions(
    firing: Names,
    undecided: Names,
    arguments: &[Names],
    ports: Ports,
    meter: &mut Meter,
) -> Result<Vec<Names>, GaveUp> {
    meter.spend(1)?;
    let mut found = vec![firing];
    for (port, &names) in arguments.iter().enumerate() {
        let must_fire = ports >> port & 1 == 1;
        let free = if must_fire { names & undecided } else { 0 };
        meter.spend(found.len().saturating_mul(2usize.saturating_pow(free.count_ones())))?;
        let mut extended = Vec::new();
        for firing in found {
            for added in subsets(free) {
                let fires = (firing | added) & names != 0;
                if fires == must_fire {
                    extended.push(firing | added);
                }
            }
        }
        found = extended;
    }
    Ok(found)
}
