//! Folding: the least fixed point of a grammar over summaries.
//!
//! A nonterminal derives infinitely many *open networks*: processes, the rendezvous among them, and ports that are
//! still free. A [`Summary`] forgets how many processes there are, and which one a port belongs to. There are finitely
//! many, and the summary of a rule's head depends only on those of its atoms. So applying every rule to all known
//! summaries comes to an end.
//!
//! Invariant at the end: label each node of any derivation tree with the summary of what it derives. Then each inner
//! node, with its children, is a [`Production`], whose `links` include every rendezvous that the node makes and that can
//! fire. The proof is by induction on the tree.
//!
//! The fixed point is the talk's. The content of a summary, and the processes that a query chooses, are our reading.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::contract::Contract;
use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Callee, Slot, System, Tag};

/// Processes that are counted together: those of one term, except that each chosen one is a class of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class {
    pub term: usize,
    /// For a chosen process, its position among the query's tags.
    pub tag: Option<usize>,
}

/// One side of a folded rendezvous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Party {
    pub class: Class,
    pub label: usize,
}

/// What summaries keep apart. Every setting is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    /// Networks with different sets of folded rendezvous, which then get a net each.
    pub split: bool,
    /// Networks with different contracts. Rendezvous that the contracts rule out are dropped.
    pub contracts: bool,
}

/// What a summary stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Process(Class),
    Nonterminal(usize),
}

/// What is kept of an open network.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    pub origin: Origin,
    /// What each free port leads to.
    ports: Vec<Party>,
    /// The chosen processes inside, one bit each.
    tags: u32,
    /// The folded rendezvous inside, in order. Empty unless summaries are split.
    links: Vec<usize>,
    /// Present for all summaries of a folding with contracts, and for none of another.
    contract: Option<Contract>,
}

/// A rule with a summary for each atom.
#[derive(Debug)]
pub struct Production {
    pub rule: usize,
    pub body: Vec<usize>,
    /// The folded rendezvous that this use of the rule makes.
    pub links: Vec<usize>,
}

/// The fixed point. Summaries and links are referred to by position.
#[derive(Default)]
pub struct Folding {
    pub summaries: IndexSet<Summary, FxBuildHasher>,
    /// By the summary of their head.
    pub productions: FxHashMap<usize, Vec<Production>>,
    /// Each folded rendezvous, as a sorted multiset.
    pub links: IndexSet<Vec<Party>, FxBuildHasher>,
    /// The summaries of whole instances that hold every chosen process.
    pub starts: Vec<usize>,
}

impl Folding {
    /// Folds the grammar, with a class of its own for the process that each of `tags` chooses.
    pub fn new(system: System, tags: &[Tag], precision: Precision, meter: &mut Meter) -> Result<Self, GaveUp> {
        let mut fixed_point =
            FixedPoint { system, precision, meter, folding: Self::default(), done: FxHashMap::default() };
        fixed_point.add_processes(tags)?;
        // The summaries are the work list too: every body made of those before `next` has had its rules applied.
        let mut next = 0;
        while next < fixed_point.folding.summaries.len() {
            fixed_point.combine_with(next)?;
            next += 1;
        }

        let mut folding = fixed_point.folding;
        let start = Origin::Nonterminal(system.grammar.start);
        let all_tags = (1 << tags.len()) - 1;
        let is_instance = |summary: &Summary| summary.origin == start && summary.tags == all_tags;
        folding.starts = folding.summaries.iter().positions(is_instance).collect();
        Ok(folding)
    }
}

/// Semi-naive evaluation: each body is built once, when the latest of its summaries has its turn.
struct FixedPoint<'a, 'b> {
    system: System<'a>,
    precision: Precision,
    meter: &'a mut Meter<'b>,
    folding: Folding,
    /// The summaries that have been combined with each other so far.
    done: FxHashMap<Callee, Vec<usize>>,
}

/// The bodies of one rule in which the summary `newest` first occurs at the atom `first`.
#[derive(Clone, Copy)]
struct Pivot {
    rule: usize,
    first: usize,
    newest: usize,
}

impl FixedPoint<'_, '_> {
    /// The base case: a summary for a process of each class.
    fn add_processes(&mut self, tags: &[Tag]) -> Result<(), GaveUp> {
        let System { terms, grammar } = self.system;
        for (term, automaton) in terms.iter().enumerate() {
            if !grammar.uses(term) {
                continue;
            }
            self.meter.spend(grammar.rules.len())?;
            let contract =
                if self.precision.contracts { Some(Contract::of_term(automaton, self.meter)?) } else { None };
            let mut classes = vec![Class { term, tag: None }];
            classes.extend(tags.iter().positions(|tag| tag.term == term).map(|tag| Class { term, tag: Some(tag) }));
            for class in classes {
                self.folding.summaries.insert(Summary {
                    origin: Origin::Process(class),
                    ports: (0..automaton.ports).map(|label| Party { class, label }).collect(),
                    tags: class.tag.map_or(0, |tag| 1 << tag),
                    links: Vec::new(),
                    contract: contract.clone(),
                });
            }
        }
        Ok(())
    }

    /// Applies each rule to every body in which `newest` is the latest summary.
    fn combine_with(&mut self, newest: usize) -> Result<(), GaveUp> {
        let callee = match self.folding.summaries[newest].origin {
            Origin::Process(class) => Callee::Term(class.term),
            Origin::Nonterminal(nonterminal) => Callee::Nonterminal(nonterminal),
        };
        self.done.entry(callee).or_default().push(newest);
        for (position, rule) in self.system.grammar.rules.iter().enumerate() {
            self.meter.spend(rule.atoms.len())?;
            if !rule.atoms.iter().all(|atom| self.done.contains_key(&atom.callee)) {
                continue;
            }
            for first in rule.atoms.iter().positions(|atom| atom.callee == callee) {
                self.fill(Pivot { rule: position, first, newest }, &mut Vec::new(), 0)?;
            }
        }
        Ok(())
    }

    /// Completes `body`, which holds the chosen processes `tags`, in every way that fits `pivot`.
    fn fill(&mut self, pivot: Pivot, body: &mut Vec<usize>, tags: u32) -> Result<(), GaveUp> {
        let position = body.len();
        let Some(atom) = self.system.grammar.rules[pivot.rule].atoms.get(position) else {
            return self.apply(pivot.rule, body, tags);
        };
        let candidates = if position == pivot.first { vec![pivot.newest] } else { self.done[&atom.callee].clone() };
        self.meter.spend(candidates.len())?;
        for summary in candidates {
            let own_tags = self.folding.summaries[summary].tags;
            // A chosen process is one process, so it lies in one atom only.
            let repeats_a_tag = tags & own_tags != 0;
            let belongs_to_another_pivot = summary == pivot.newest && position < pivot.first;
            if repeats_a_tag || belongs_to_another_pivot {
                continue;
            }
            body.push(summary);
            self.fill(pivot, body, tags | own_tags)?;
            body.pop();
        }
        Ok(())
    }

    /// Records the production of the rule at `position` with this `body`, and the summary of its head.
    fn apply(&mut self, position: usize, body: &[usize], tags: u32) -> Result<(), GaveUp> {
        /// What a production and a summary take, apart from their lists.
        const OVERHEAD: usize = 32;
        let rule = &self.system.grammar.rules[position];
        let folding = &mut self.folding;
        let atoms = body.iter().map(|&summary| &folding.summaries[summary]).collect_vec();
        let slots: usize = rule.names.iter().map(Vec::len).sum();
        self.meter.spend(OVERHEAD + 4 * slots + atoms.iter().map(|atom| 1 + atom.links.len()).sum::<usize>())?;

        let contracts: Option<Vec<&Contract>> = atoms.iter().map(|atom| atom.contract.as_ref()).collect();
        let composed = match contracts {
            Some(contracts) => Some(Contract::compose(rule, &contracts, self.meter)?),
            None => None,
        };

        // Each hidden name is a rendezvous of the ports that are offered under it.
        let party = |slot: Slot| atoms[slot.atom].ports[slot.port];
        let mut links = Vec::new();
        for (name, uses) in rule.hidden() {
            if composed.as_ref().is_some_and(|composed| !composed.may_fire(name)) {
                continue;
            }
            let parties = uses.iter().copied().map(party).sorted().collect();
            let (link, _) = folding.links.insert_full(parties);
            links.push(link);
        }

        let inside = atoms.iter().flat_map(|atom| &atom.links).chain(&links).copied();
        let summary = Summary {
            origin: Origin::Nonterminal(rule.head),
            ports: rule.open().map(party).collect(),
            tags,
            links: if self.precision.split { inside.sorted().dedup().collect() } else { Vec::new() },
            contract: composed.map(|composed| composed.head),
        };
        let (head, _) = folding.summaries.insert_full(summary);
        folding.productions.entry(head).or_default().push(Production { rule: position, body: body.to_vec(), links });
        Ok(())
    }
}
