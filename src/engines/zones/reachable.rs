//! The reachable states of one instance, for engines that guess from them. The model may allow any number of sizes.

use super::timing::{state, time};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{self, Run};
use crate::kernel::zones::dbm::{Clock, ORIGIN, constant_of, is_weak};
use crate::kernel::zones::{Graph, Path, Reduction, Search, State, StateId, Stepper, Stop, Tracer};
use crate::logic::{Rational, Term};
use crate::model::Model;

/// States that are expanded between two looks at the cap.
const QUOTA: usize = 64;

/// Symbolic states, roughly in the order of their distance from the start. Renamings of one are mostly left out.
pub struct Reachable<'m> {
    graph: Graph<'m>,
    search: Search,
    kept: Vec<StateId>,
}

impl<'m> Reachable<'m> {
    /// Stops at about `cap` states. `None` if zones do not suit the model, as when a real parameter has no value.
    pub fn explore(model: &'m Model, n: usize, cap: usize, budget: &Budget) -> Result<Option<Self>, GaveUp> {
        let attempt = || {
            let mut graph = Graph::new(model, n, &[], Reduction::default(), budget)?;
            loop {
                match search(&graph, cap, budget) {
                    Err(Stop::Raise(clock, value)) => graph.raise(clock, value),
                    Err(stop) => return Err(stop),
                    Ok(search) => return Ok(Self { kept: search.kept().collect(), graph, search }),
                }
            }
        };
        fit(attempt())
    }

    /// Whether every reachable state is a renaming of one that is here.
    pub fn is_complete(&self) -> bool {
        self.search.is_complete()
    }

    /// Each state with 0 for all clocks, and a formula that its clocks meet. Two may differ only in the formula.
    ///
    /// The formula forgets what no guard can tell, so it allows more than is reachable.
    pub fn states(&self) -> impl Iterator<Item = (interpreter::State, Term)> {
        let layout = &self.graph.program.layout;
        let mut stepper = Stepper::new(&self.graph);
        let mut read = State::default();
        let clock = |clock: Clock| match clock {
            ORIGIN => Term::int(0),
            _ => {
                let site = layout.site_of_clock(clock);
                layout.variable_of(site).read(site.subscripts.iter().map(|&process| Term::id(process as usize)))
            }
        };
        self.kept.iter().map(move |&id| {
            self.search.read(id, &mut stepper, &mut read);
            let limits = read.zone.constraints().map(|limit| {
                let difference = clock(limit.left).minus(&clock(limit.right));
                let constant =
                    Term::number(&Rational::from(i64::from(constant_of(limit.bound))) / &layout.scale.into());
                if is_weak(limit.bound) { difference.at_most(&constant) } else { difference.less(&constant) }
            });
            (state(layout, &read.cells, |_| Rational::ZERO), Term::all(limits))
        })
    }

    /// A run to a renaming of the discrete part of the state at `position`. With stopwatches there may be none.
    pub fn run_to(&self, position: usize, budget: &Budget) -> Result<Option<Run>, GaveUp> {
        let tracer = Tracer::along(Stepper::new(&self.graph), &self.search.ordinals(self.kept[position]));
        let Some(tracer) = fit(tracer)? else { return Ok(None) };
        let timed = time(&self.graph.program.layout, &Path { hops: tracer.hops, wait: None }, false, budget)?;
        Ok(timed.map(|timed| timed.run))
    }
}

fn search(graph: &Graph, cap: usize, budget: &Budget) -> Result<Search, Stop> {
    let mut search = Search::new(graph, Vec::new())?;
    while !search.is_complete() && search.store.kept() < cap {
        search.advance(graph, QUOTA, 1, budget)?;
    }
    Ok(search)
}

fn fit<T>(result: Result<T, Stop>) -> Result<Option<T>, GaveUp> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::GaveUp(reason)) => Err(reason),
        Err(_) => Ok(None),
    }
}
