//! The reachable states of one instance, for engines that guess from them. The model may allow any number of sizes.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::timing::{state, time};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{self, Run};
use crate::kernel::zones::circuit::Cell;
use crate::kernel::zones::dbm::{Clock, ORIGIN, constant_of, is_weak};
use crate::kernel::zones::{Graph, Layout, Path, Question, Reduction, Search, State, Stepper, Stop, Tracer};
use crate::logic::{Rational, Term};
use crate::model::Model;

/// States that are expanded between two looks at the cap.
const QUOTA: usize = 64;

/// Symbolic states, roughly in the order of their distance from the start. Renamings of one are mostly left out.
pub struct Reachable<'m> {
    graph: Graph<'m>,
    search: Search,
    is_started: bool,
    /// The formulas that a run may be asked for.
    asked: Vec<Term>,
}

impl<'m> Reachable<'m> {
    /// Stops at about `cap` states. `None` if zones do not suit the model, as when a real parameter has no value.
    ///
    /// The formulas that are `asked` treat all processes alike.
    pub fn explore(
        model: &'m Model,
        n: usize,
        asked: &[Term],
        cap: usize,
        budget: &Budget,
    ) -> Result<Option<Self>, GaveUp> {
        let questions = asked.iter().cloned().map(Question::from).collect_vec();
        let start = || {
            let graph = Graph::new(model, n, &questions, Reduction::default(), budget)?;
            Ok(Self { graph, search: Search::default(), is_started: false, asked: asked.to_vec() })
        };
        fit(start())?.map_or(Ok(None), |reachable| reachable.extended(cap, budget))
    }

    /// The same, having gone on up to about `cap` states.
    pub fn extended(mut self, cap: usize, budget: &Budget) -> Result<Option<Self>, GaveUp> {
        loop {
            match self.search_up_to(cap, budget) {
                Err(Stop::Raise(clock, value)) => {
                    self.graph.raise(clock, value);
                    self.is_started = false;
                }
                result => return fit(result.map(|()| self)),
            }
        }
    }

    fn search_up_to(&mut self, cap: usize, budget: &Budget) -> Result<(), Stop> {
        if !self.is_started {
            self.search = Search::new(&self.graph, Vec::new())?;
            self.is_started = true;
        }
        while !self.search.is_complete() && self.search.store.kept() < cap {
            self.search.advance(&self.graph, QUOTA, 1, budget)?;
        }
        Ok(())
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
        self.search.kept().map(move |id| {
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

    /// A run to a state that meets the asked formula at `position`, if one is here. With stopwatches there may be none.
    pub fn run_to(&self, position: usize, budget: &Budget) -> Result<Option<Run>, GaveUp> {
        let Some(path) = fit(self.path_to(position, budget))?.flatten() else { return Ok(None) };
        Ok(time(&self.graph.program.layout, &path, false, budget)?.map(|timed| timed.run))
    }

    fn path_to(&self, position: usize, budget: &Budget) -> Result<Option<Path>, Stop> {
        let formula = &self.graph.program.formulas[position];
        let outline = Outline::of(&self.graph.program.layout, &self.asked[position]);
        let mut tested = FxHashSet::default();
        let mut stepper = Stepper::new(&self.graph);
        let mut state = State::default();
        for id in self.search.kept() {
            self.search.read(id, &mut stepper, &mut state);
            if !tested.insert(outline.hash(&state)) {
                continue;
            }
            budget.check()?;
            stepper.leave(&state);
            if stepper.meets(formula, None)? {
                let mut tracer = Tracer::along(stepper, &self.search.ordinals(id))?;
                tracer.stepper.meets(formula, None)?;
                return Ok(Some(Path { hops: tracer.observe(), wait: None }));
            }
        }
        Ok(None)
    }
}

/// The cells that a formula reads. A formula about many processes is dear to test, but few states differ in those.
struct Outline {
    /// The cells of no process, and then those of each.
    rows: Vec<Vec<usize>>,
}

impl Outline {
    fn of(layout: &Layout, formula: &Term) -> Self {
        let symbols = formula.collect(|part| part.as_symbol().is_some());
        let read = symbols.iter().filter_map(|cell| layout.model.variable(cell.as_symbol()?)).collect_vec();
        // Where cells tie processes together, it matters which process has which row.
        let has_links = read.iter().any(|variable| variable.rank > 1 || variable.sort.is_id() || variable.continuous);
        let mut rows = vec![Vec::new(); layout.n + 1];
        for cell in 0..layout.cells.len() {
            let site = layout.site_of_cell(cell as Cell);
            if read.iter().any(|variable| variable.id == site.variable) {
                let owner = site.subscripts.first().filter(|_| !has_links);
                rows[owner.map_or(0, |&process| process as usize)].push(cell);
            }
        }
        Self { rows }
    }

    /// The same for two states that differ only in other cells, and in the order of the processes' rows.
    fn hash(&self, state: &State) -> u64 {
        let values = |row: &Vec<usize>| row.iter().map(|&cell| state.cells[cell]).collect::<SmallVec<[i32; 8]>>();
        let mut rows: SmallVec<[_; 8]> = self.rows.iter().map(values).collect();
        rows[1..].sort_unstable();
        FxBuildHasher.hash_one((rows, &state.zone))
    }
}

fn fit<T>(result: Result<T, Stop>) -> Result<Option<T>, GaveUp> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::GaveUp(reason)) => Err(reason),
        Err(_) => Ok(None),
    }
}
