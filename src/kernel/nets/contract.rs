//! Contracts: which ports of an open network can fire in the same run.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Automaton, Rule};

/// A set of a rule's names, one bit each.
type Names = u128;

/// Sets of ports, one bit each, in order. Whatever the context, the ports that a run fires are one of these sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Contract(Vec<u64>);

/// What the contracts of a rule's atoms say of the rule.
pub struct Composed {
    pub head: Contract,
    firing: Names,
}

impl Composed {
    pub fn may_fire(&self, name: usize) -> bool {
        self.firing >> name & 1 == 1
    }
}

impl Contract {
    pub fn of_term(term: &Automaton, meter: &mut Meter) -> Result<Self, GaveUp> {
        let (mut seen, mut next) = (IndexSet::from([(term.start, 0u64)]), 0);
        while let Some(&(state, fired)) = seen.get_index(next) {
            next += 1;
            for (label, edges) in term.edges.iter().enumerate() {
                meter.spend(1 + 2 * edges.len())?;
                let fired = if label < term.ports { fired | 1 << label } else { fired };
                seen.extend(edges.iter().filter(|(from, _)| *from == state).map(|&(_, to)| (to, fired)));
            }
        }
        Ok(Self(seen.into_iter().map(|(_, fired)| fired).sorted().dedup().collect()))
    }

    /// Joins the atoms' contracts from left to right, forgetting each hidden name after its last use.
    pub fn compose(rule: &Rule, atoms: &[&Self], meter: &mut Meter) -> Result<Composed, GaveUp> {
        if rule.names.len() > Names::BITS as usize {
            return Err(GaveUp::TooLarge);
        }
        let (open, names) = (set(0..rule.arity), 0..rule.names.len());
        let mut undecided = open | set(rule.hidden().map(|(name, _)| name));
        // The names still needed that fire, and all names that fire in some way of getting there.
        let mut ways = FxHashMap::<Names, Names>::from_iter([(0, 0)]);
        for (position, (atom, contract)) in rule.atoms.iter().zip(atoms).enumerate() {
            let arguments = atom.arguments.iter().map(|names| set(names.iter().copied())).collect_vec();
            let used_later = |&name: &usize| rule.names[name].last().is_some_and(|slot| slot.atom > position);
            let needed = open | set(names.clone().filter(used_later));
            let mut extended = FxHashMap::default();
            for ((&firing, &ever), &ports) in ways.iter().cartesian_product(&contract.0) {
                for firing in extensions(firing, undecided, &arguments, ports, meter)? {
                    *extended.entry(firing & needed).or_default() |= ever | firing;
                }
            }
            undecided &= !arguments.iter().fold(0, |all, names| all | names);
            ways = extended;
        }
        let head = Self(ways.keys().map(|&firing| firing as u64).sorted().collect());
        Ok(Composed { head, firing: ways.values().fold(0, |all, ever| all | ever) })
    }
}

fn set(names: impl Iterator<Item = usize>) -> Names {
    names.fold(0, |set, name| set | 1 << name)
}

/// Each way to add `undecided` names to `firing` so that exactly the arguments in `ports` have a name that fires.
fn extensions(
    firing: Names,
    undecided: Names,
    arguments: &[Names],
    ports: u64,
    meter: &mut Meter,
) -> Result<Vec<Names>, GaveUp> {
    let mut found = vec![firing];
    meter.spend(1)?;
    for (port, &names) in arguments.iter().enumerate() {
        let fires = ports >> port & 1 == 1;
        let free = if fires { names & undecided } else { 0 };
        meter.spend(found.len().saturating_mul(2usize.saturating_pow(free.count_ones())))?;
        let subsets = std::iter::successors(Some(free), |&subset| subset.checked_sub(1).map(|less| less & free));
        let candidates = found.iter().cartesian_product(subsets).map(|(firing, subset)| firing | subset);
        found = candidates.filter(|firing| (firing & names != 0) == fires).collect();
    }
    Ok(found)
}
