//! The fixed point over a grammar: a finite summary of every open network that it derives.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::contract::Contract;
use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Callee, System, Tag};

/// Processes that are counted together: those of one term, except that each chosen one is a class of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class {
    pub term: usize,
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

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    pub origin: Origin,
    ports: Vec<Party>,
    /// The chosen processes inside, one bit each.
    tags: u32,
    /// The folded rendezvous inside, in order. Empty unless summaries are split.
    links: Vec<usize>,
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

/// Summaries and links are referred to by position.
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
    pub fn new(system: System, tags: &[Tag], precision: Precision, meter: &mut Meter) -> Result<Self, GaveUp> {
        let mut run = FixedPoint { system, precision, meter, folding: Self::default(), done: FxHashMap::default() };
        run.add_processes(tags)?;
        let mut next = 0;
        while next < run.folding.summaries.len() {
            run.combine_with(next)?;
            next += 1;
        }
        let whole = (Origin::Nonterminal(system.grammar.start), (1 << tags.len()) - 1);
        let starts =
            run.folding.summaries.iter().positions(|summary| (summary.origin, summary.tags) == whole).collect();
        Ok(Self { starts, ..run.folding })
    }
}

struct FixedPoint<'a, 'b> {
    system: System<'a>,
    precision: Precision,
    meter: &'a mut Meter<'b>,
    folding: Folding,
    /// The summaries that have been combined with each other so far.
    done: FxHashMap<Callee, Vec<usize>>,
}

impl FixedPoint<'_, '_> {
    fn add_processes(&mut self, tags: &[Tag]) -> Result<(), GaveUp> {
        let System { terms, grammar } = self.system;
        for (term, automaton) in terms.iter().enumerate().filter(|(term, _)| grammar.uses(*term)) {
            self.meter.spend(grammar.rules.len())?;
            let contract = self.precision.contracts.then(|| Contract::of_term(automaton, self.meter)).transpose()?;
            for tag in [None].into_iter().chain(tags.iter().positions(|tag| tag.term == term).map(Some)) {
                let class = Class { term, tag };
                self.folding.summaries.insert(Summary {
                    origin: Origin::Process(class),
                    ports: (0..automaton.ports).map(|label| Party { class, label }).collect(),
                    tags: tag.map_or(0, |tag| 1 << tag),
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
            if rule.atoms.iter().all(|atom| self.done.contains_key(&atom.callee)) {
                for first in rule.atoms.iter().positions(|atom| atom.callee == callee) {
                    self.fill(position, (first, newest), &mut Vec::new(), 0)?;
                }
            }
        }
        Ok(())
    }

    /// Completes `body` in every way in which `newest` first occurs at atom `first` and no tag occurs twice.
    fn fill(
        &mut self,
        rule: usize,
        (first, newest): (usize, usize),
        body: &mut Vec<usize>,
        tags: u32,
    ) -> Result<(), GaveUp> {
        let Some(atom) = self.system.grammar.rules[rule].atoms.get(body.len()) else {
            return self.apply(rule, body, tags);
        };
        let candidates = if body.len() == first { vec![newest] } else { self.done[&atom.callee].clone() };
        self.meter.spend(candidates.len())?;
        for summary in candidates {
            let own = self.folding.summaries[summary].tags;
            if tags & own == 0 && (summary != newest || body.len() >= first) {
                body.push(summary);
                self.fill(rule, (first, newest), body, tags | own)?;
                body.pop();
            }
        }
        Ok(())
    }

    fn apply(&mut self, position: usize, body: &[usize], tags: u32) -> Result<(), GaveUp> {
        /// What a production and a summary take, apart from their lists.
        const OVERHEAD: usize = 32;
        let (rule, folding) = (&self.system.grammar.rules[position], &mut self.folding);
        let atoms = body.iter().map(|&summary| &folding.summaries[summary]).collect_vec();
        let slots: usize = rule.names.iter().map(Vec::len).sum();
        self.meter.spend(OVERHEAD + 4 * slots + atoms.iter().map(|atom| 1 + atom.links.len()).sum::<usize>())?;

        let contracts: Option<Vec<&Contract>> = atoms.iter().map(|atom| atom.contract.as_ref()).collect();
        let composed = contracts.map(|contracts| Contract::compose(rule, &contracts, self.meter)).transpose()?;
        let live = rule.hidden().filter(|(name, _)| composed.as_ref().is_none_or(|composed| composed.may_fire(*name)));
        let folded = live.map(|(_, uses)| uses.iter().map(|slot| atoms[slot.atom].ports[slot.port]).sorted().collect());
        let links = folded.map(|link| folding.links.insert_full(link).0).collect_vec();

        let inside = atoms.iter().flat_map(|atom| &atom.links).chain(&links).copied();
        let summary = Summary {
            origin: Origin::Nonterminal(rule.head),
            ports: rule.open().map(|slot| atoms[slot.atom].ports[slot.port]).collect(),
            tags,
            links: if self.precision.split { inside.sorted().dedup().collect() } else { Vec::new() },
            contract: composed.map(|composed| composed.head),
        };
        let head = folding.summaries.insert_full(summary).0;
        folding.productions.entry(head).or_default().push(Production { rule: position, body: body.to_vec(), links });
        Ok(())
    }
}
