//! The folded Petri net: it first derives the processes of an instance, and then moves them.
//!
//! A production becomes a transition that takes a token for its head, and puts one for each atom. That is the talk's
//! net of initial markings. A folded rendezvous becomes a transition for each choice of edges. Arcs add up, so two
//! parties in one place need two tokens.
//!
//! Invariant: take a run of an instance whose summary is the net's start. Firing the productions of its derivation
//! empties every [`Site::Part`], and leaves a token for each process in its start state. From there each step of the run
//! is a transition, so every state that the run reaches is, counted, a reachable marking.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::folding::{Class, Folding, Origin, Party, Precision};
use crate::base::budget::{Budget, GaveUp};
use crate::base::meter::Meter;
use crate::model::family::{Comparison, Count, System, Tag};

/// Work for one fixed point and its nets together: some tens of megabytes at most.
const FOLDING_WORK: usize = 4_000_000;
const MOST_NETS: usize = 500;
const MOST_TRANSITIONS: usize = 5_000;
/// Places times transitions. The solver's tableau can fill up, at over 100 bytes an entry.
const MOST_ENTRIES: usize = 1_000_000;

/// What a place counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// Open networks that are still to be derived.
    Part { nonterminal: usize, summary: usize },
    /// Processes in a state.
    State { class: Class, state: usize },
}

impl Site {
    /// A count with no tag includes the chosen processes of its term.
    fn is_counted_by(&self, count: &Count) -> bool {
        let Self::State { class, state } = *self else { return false };
        class.term == count.term && state == count.state && (count.tag.is_none() || count.tag == class.tag)
    }
}

/// The places that a transition takes tokens from and puts tokens on, as sorted multisets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub take: Vec<usize>,
    pub put: Vec<usize>,
}

/// What a transition stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A use of this rule of the grammar.
    Rule(usize),
    /// A rendezvous, or a label that one process fires alone.
    Step(Vec<Party>),
}

/// A Petri net, whose places are referred to by position. At the start there is one token, on [`Net::START`].
#[derive(Debug, Default)]
pub struct Net {
    pub places: IndexSet<Site, FxBuildHasher>,
    pub transitions: IndexMap<Transition, Cause, FxBuildHasher>,
}

/// Nets that together can do all that the instances with these chosen processes can.
pub fn fold(system: System, tags: &[Tag], precision: Precision, budget: &Budget) -> Result<Vec<Net>, GaveUp> {
    let meter = &mut Meter::new(budget, FOLDING_WORK);
    let folding = Folding::new(system, tags, precision, meter)?;
    if folding.starts.len() > MOST_NETS {
        return Err(GaveUp::TooLarge);
    }
    folding.starts.iter().map(|&start| Net::new(system, &folding, start, meter)).collect()
}

impl Net {
    /// The place for the whole instance, before anything is derived.
    pub const START: usize = 0;

    /// The net of the instances with the summary `start`.
    fn new(system: System, folding: &Folding, start: usize, meter: &mut Meter) -> Result<Self, GaveUp> {
        let mut net = Self::default();
        let links = net.add_derivations(system, folding, start, meter)?;

        // So far each class has one place, that of its start state.
        let mut steps = Vec::new();
        for site in &net.places {
            if let Site::State { class, .. } = *site {
                steps.extend(system.terms[class.term].internal_labels().map(|label| vec![Party { class, label }]));
            }
        }
        steps.extend(links.iter().map(|&link| folding.links[link].clone()));

        // Only edges from places that can be marked become transitions, and these may mark more places.
        loop {
            let known = net.places.len();
            for parties in &steps {
                net.add_step(system, parties, meter)?;
            }
            if net.places.len() == known {
                return Ok(net);
            }
        }
    }

    /// Adds the rules that can be reached from `start`, and returns the folded rendezvous that they make.
    fn add_derivations(
        &mut self,
        system: System,
        folding: &Folding,
        start: usize,
        meter: &mut Meter,
    ) -> Result<IndexSet<usize>, GaveUp> {
        let site = |summary: usize| match folding.summaries[summary].origin {
            Origin::Process(class) => Site::State { class, state: system.terms[class.term].start },
            Origin::Nonterminal(nonterminal) => Site::Part { nonterminal, summary },
        };
        let mut links = IndexSet::new();
        // The places are the work list too.
        self.places.insert(site(start));
        let mut next = Self::START;
        while let Some(&place) = self.places.get_index(next) {
            next += 1;
            let Site::Part { summary, .. } = place else { continue };
            for production in &folding.productions[&summary] {
                links.extend(&production.links);
                let put = production.body.iter().map(|&atom| site(atom)).collect_vec();
                self.add(&[place], &put, Cause::Rule(production.rule), meter)?;
            }
        }
        Ok(links)
    }

    /// Adds a transition for each choice of an edge for every party, among the edges from places that exist.
    fn add_step(&mut self, system: System, parties: &[Party], meter: &mut Meter) -> Result<(), GaveUp> {
        let mut edges_by_party = Vec::new();
        for &Party { class, label } in parties {
            let edges = &system.terms[class.term].edges[label];
            meter.spend(1 + edges.len())?;
            let site = |state| Site::State { class, state };
            let folded = edges.iter().map(|&(from, to)| (site(from), site(to)));
            edges_by_party.push(folded.filter(|(from, _)| self.places.contains(from)).collect_vec());
        }
        for edges in edges_by_party.iter().multi_cartesian_product() {
            let (take, put): (Vec<Site>, Vec<Site>) = edges.into_iter().copied().unzip();
            self.add(&take, &put, Cause::Step(parties.to_vec()), meter)?;
        }
        Ok(())
    }

    /// Adds a transition and its places, unless the net has one with the same arcs.
    fn add(&mut self, take: &[Site], put: &[Site], cause: Cause, meter: &mut Meter) -> Result<(), GaveUp> {
        meter.spend(8 + 4 * (take.len() + put.len()))?;
        let mut places = |sites: &[Site]| sites.iter().map(|site| self.places.insert_full(*site).0).sorted().collect();
        let transition = Transition { take: places(take), put: places(put) };
        self.transitions.entry(transition).or_insert(cause);
        let most = MOST_TRANSITIONS.min(MOST_ENTRIES / self.places.len());
        if self.transitions.len() > most { Err(GaveUp::TooLarge) } else { Ok(()) }
    }

    /// Whether any process might ever take a step.
    pub fn can_move(&self) -> bool {
        self.transitions.values().any(|cause| matches!(cause, Cause::Step(_)))
    }

    /// The places whose tokens the comparison adds up, each as often as it is counted.
    pub fn counted(&self, comparison: &Comparison) -> Vec<usize> {
        let mut places = Vec::new();
        for count in &comparison.counts {
            places.extend(self.places.iter().positions(|site| site.is_counted_by(count)));
        }
        places
    }
}
