//! The facts about counts that a script takes as axioms. A solver has no theory of them.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::script::Script;
use crate::kernel::{AxiomKind, Census};
use crate::logic::smtlib::comment;
use crate::logic::{Frame, Term};

const HEADINGS: [(AxiomKind, &str); 3] = [
    (
        AxiomKind::Partition,
        "AXIOMS about counts, 1: no count is negative, and those of the parts of a set add up to its own.",
    ),
    (AxiomKind::Sum, "AXIOMS about counts, 2: a count is that among the named processes, plus those of its regions."),
    (
        AxiomKind::Member,
        "AXIOMS about counts, 3: a region with a positive count has a member, which a new constant names.",
    ),
];

/// The axioms that some proof needs, over the symbols of each window's census.
#[derive(Clone, Default)]
pub struct CountAxioms {
    needed: IndexMap<Term, AxiomKind>,
    /// The count that each symbol but a member stands for.
    meanings: FxHashMap<Term, Term>,
    next_symbol: u32,
}

impl CountAxioms {
    pub fn new_census(&self, window: &[Term]) -> Census {
        Census::new(window, self.next_symbol)
    }

    pub fn learn_regions(&mut self, census: &Census) {
        self.meanings.extend(census.regions());
        self.next_symbol = census.next_symbol();
    }

    /// `count` is an application of one of the script's functions.
    pub fn learn_count(&mut self, symbol: &Term, count: &Term) {
        self.meanings.entry(symbol.clone()).or_insert_with(|| count.clone());
    }

    pub fn keep(&mut self, kind: AxiomKind, axiom: &Term) {
        self.needed.insert(axiom.clone(), kind);
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Term> {
        self.needed.keys()
    }

    /// The axioms, and the definitions of their regions.
    pub fn mentioned(&self) -> impl Iterator<Item = &Term> {
        let regions =
            self.formulas().flat_map(|axiom| axiom.collect(is_of_a_census)).filter_map(|it| self.meanings.get(&it));
        self.formulas().chain(regions)
    }

    /// Declares the symbols among `mentioned`. Returns how to put a formula in those names.
    pub fn declare(&self, script: &mut Script, mentioned: &FxHashSet<Term>) -> impl Fn(&Term) -> Term + use<> {
        let mut symbols: IndexSet<&Term> = mentioned.iter().filter(|term| is_of_a_census(term)).collect();
        // A count may be about a member, so those come first.
        symbols.sort_by_key(|&symbol| (self.meanings.contains_key(symbol), symbol));
        if !symbols.is_empty() {
            script.text +=
                &comment("Regions are sets of the processes that have no name here, and members lie in them.");
        }
        let mut functions = FxHashMap::default();
        for symbol in symbols {
            match self.meanings.get(symbol) {
                Some(count) => drop(functions.insert(symbol.clone(), script.without_quantifiers("region", count))),
                None => script.declare_member(symbol),
            }
        }
        move |formula: &Term| formula.rewrite(&mut |part| functions.get(part).cloned())
    }

    pub fn write(&self, script: &mut Script, named: impl Fn(&Term) -> Term) {
        for (kind, heading) in HEADINGS {
            let axioms = self.needed.iter().filter(|(_, own)| **own == kind).map(|(axiom, _)| named(axiom));
            let axioms = axioms.filter(|axiom| !axiom.is_true()).unique().collect_vec();
            if !axioms.is_empty() {
                script.section(heading);
            }
            axioms.iter().for_each(|axiom| script.assert(axiom));
        }
    }
}

fn is_of_a_census(term: &Term) -> bool {
    term.as_symbol().is_some_and(|symbol| symbol.frame == Frame::Counting)
}
