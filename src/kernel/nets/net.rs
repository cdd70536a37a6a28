//! The folded Petri net: it first derives the processes of an instance, and then moves them.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::folding::{Class, Folding, Origin, Party, Precision};
use crate::base::budget::{Budget, GaveUp};
use crate::base::meter::Meter;
use crate::model::family::{Comparison, System, Tag};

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

/// Sorted multisets of places.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub take: Vec<usize>,
    pub put: Vec<usize>,
}

/// What a transition stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Rule(usize),
    Step(Vec<Party>),
}

/// At the start there is one token, on `Net::START`.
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
    pub const START: usize = 0;

    fn new(system: System, folding: &Folding, start: usize, meter: &mut Meter) -> Result<Self, GaveUp> {
        let mut net = Self::default();
        let links = net.add_derivations(system, folding, start, meter)?;
        let classes = net.places.iter().filter_map(|site| match site {
            Site::State { class, .. } => Some(*class),
            Site::Part { .. } => None,
        });
        let alone =
            |class: Class| system.terms[class.term].internal_labels().map(move |label| vec![Party { class, label }]);
        let steps = classes.flat_map(alone).chain(links.iter().map(|&link| folding.links[link].clone())).collect_vec();
        // Only edges from places that can be marked become transitions, and these may mark more places.
        loop {
            let marked = net.places.len();
            steps.iter().try_for_each(|parties| net.add_step(system, parties, meter))?;
            if net.places.len() == marked {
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
        let (mut links, mut next) = (IndexSet::new(), Self::START);
        self.places.insert(site(start));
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

    /// One transition for each choice of an edge for every party.
    fn add_step(&mut self, system: System, parties: &[Party], meter: &mut Meter) -> Result<(), GaveUp> {
        let mut choices = Vec::new();
        for &Party { class, label } in parties {
            let edges = &system.terms[class.term].edges[label];
            meter.spend(1 + edges.len())?;
            let sites = edges.iter().map(|&(from, to)| [from, to].map(|state| Site::State { class, state }));
            choices.push(sites.filter(|[from, _]| self.places.contains(from)).collect_vec());
        }
        choices.iter().multi_cartesian_product().try_for_each(|edges| {
            let (take, put): (Vec<Site>, Vec<Site>) = edges.iter().map(|[from, to]| (*from, *to)).unzip();
            self.add(&take, &put, Cause::Step(parties.to_vec()), meter)
        })
    }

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
        let places = comparison.counts.iter().flat_map(|count| {
            self.places.iter().positions(move |site| match *site {
                Site::State { class, state } => {
                    (class.term, state) == (count.term, count.state) && (count.tag.is_none() || count.tag == class.tag)
                }
                Site::Part { .. } => false,
            })
        });
        places.collect()
    }
}
