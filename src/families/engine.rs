//! From queries to verdicts.

use itertools::Itertools;

use super::Family;
use super::search::{Cleared, Reach, search};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::limits::MAX_PROCESSES;
use crate::base::meter::Meter;
use crate::base::source::InputError;
use crate::engines::bmc::SearchOptions;
use crate::interpreter::family::violation;
use crate::kernel::{Coverage, Method, nets};
use crate::model::PropertyKind;
use crate::model::family::{Query, System};
use crate::outcome::{Board, Cause, GoalId, Outcome, PropertyOutcome, Remark, Searched};

/// Work for the search before any proof is tried. It finds most bugs sooner than the solver can start.
const GLANCE_WORK: usize = 50_000;
/// Work for the search when the user sets no number of processes.
const SEARCH_WORK: usize = 8_000_000;

/// How far the instances are searched. Proofs are never bounded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// The most processes. By default the search stops after a fixed amount of work instead.
    pub max_n: Option<usize>,
    /// The most steps. By default each instance is searched to the end.
    pub depth: Option<usize>,
}

impl From<Bounds> for SearchOptions {
    /// The same bounds for a network of automata, with its defaults.
    fn from(Bounds { max_n, depth }: Bounds) -> Self {
        Self { max_n, depth: depth.unwrap_or(Self::default().depth) }
    }
}

/// The work on one query.
struct Inquiry<'a> {
    system: System<'a>,
    query: &'a Query,
    bounds: Bounds,
    budget: &'a Budget,
    board: &'a Board,
    goal: GoalId,
    cleared: Cleared,
}

impl Family {
    /// Proves each query for every instance, or finds a smallest instance that violates it.
    pub fn prove(&self, bounds: Bounds, budget: &Budget) -> Result<Outcome, Error> {
        self.answer(bounds, budget, |inquiry| inquiry.prove())
    }

    /// Looks for a smallest instance that violates each query, and proves nothing.
    pub fn search(&self, bounds: Bounds, budget: &Budget) -> Result<Outcome, Error> {
        self.answer(bounds, budget, |inquiry| inquiry.search())
    }

    /// Has `decide` work on each query, in parallel.
    fn answer(
        &self,
        bounds: Bounds,
        budget: &Budget,
        decide: fn(&mut Inquiry) -> Result<(), GaveUp>,
    ) -> Result<Outcome, Error> {
        let family = self.clone();
        let mut outcome = self.board()?.run(budget, move |board, budget| {
            let frozen = family.frozen(budget).collect_vec();
            board.edit(|outcome| outcome.warnings.extend(frozen));
            let results = budget.map(&board.open(), |&goal| {
                let query = &family.0.queries[goal.0];
                let system = family.system_of(query);
                budget.report(|| format!("query {}", query.name));
                decide(&mut Inquiry { system, query, bounds, budget, board, goal, cleared: Cleared::default() })?;
                board.give_up(goal);
                Ok(())
            });
            // A fault must not hide behind a limit that another query has reached.
            let stops = results.into_iter().filter_map(Result::err);
            match stops.max_by_key(|stop| matches!(stop, GaveUp::Internal(_))) {
                Some(stop) => Err(stop.into()),
                None => Ok(()),
            }
        })?;
        for (query, entry) in self.0.queries.iter().zip(&outcome.properties) {
            if entry.finding.proof().is_some_and(|proof| proof.method() == Method::NoSuchInstance) {
                let text = format!(
                    "query {} holds only because no instance has all the processes that it chooses",
                    query.name
                );
                outcome.warnings.push(Remark::at(&query.span, text));
            }
        }
        Ok(outcome)
    }

    fn board(&self) -> Result<Board, InputError> {
        let open = |query: &Query| PropertyOutcome::open(&query.name, PropertyKind::Property, &query.span);
        Ok(Board::new(Outcome {
            properties: self.queries()?.iter().map(open).collect(),
            sizes: Some(Coverage::EVERY_N),
            warnings: self.0.warnings.iter().map(Remark::from).collect(),
            ..Outcome::default()
        }))
    }

    /// A warning for each queried grammar in which nothing can move.
    fn frozen(&self, budget: &Budget) -> impl Iterator<Item = Remark> {
        let queried = self.0.queries.iter().map(|query| query.grammar).unique().map(|grammar| self.system(grammar));
        queried.filter(|system| nets::is_frozen(*system, budget)).map(|System { grammar, .. }| {
            let name = &grammar.name;
            let text = format!(
                "nothing in `{name}` can move: no instance has a first step, so its queries speak only of the start"
            );
            Remark::at(&grammar.span, text)
        })
    }
}

impl Inquiry<'_> {
    /// A short search, then the nets, and if those give no proof a longer search.
    fn prove(&mut self) -> Result<(), GaveUp> {
        match self.search_within(GLANCE_WORK) {
            Ok(()) | Err(GaveUp::TooLarge) if self.board.is_open(self.goal) => {}
            result => return result,
        }
        match nets::prove(self.system, self.query, self.budget)? {
            Ok(proof) => self.board.post_proof(self.goal, proof),
            Err(obstacle) => {
                self.board.reason(self.goal, |reason| reason.cause = Cause::Nets(obstacle));
                self.search()
            }
        }
    }

    /// Running out of work is the expected end, unless the user has named the sizes to search.
    fn search(&mut self) -> Result<(), GaveUp> {
        let is_sized = self.bounds.max_n.is_some();
        match self.search_within(if is_sized { usize::MAX } else { SEARCH_WORK }) {
            Err(GaveUp::TooLarge) if is_sized => {
                self.board.reason(self.goal, |reason| reason.stop(Cause::MemoryLimit));
                Ok(())
            }
            Err(GaveUp::TooLarge) => Ok(()),
            result => result,
        }
    }

    /// Posts the run that it finds, or records how far it got.
    fn search_within(&mut self, work: usize) -> Result<(), GaveUp> {
        let reach = Reach {
            max_n: self.bounds.max_n.map_or(MAX_PROCESSES, |max_n| max_n.min(MAX_PROCESSES)),
            depth: self.bounds.depth.unwrap_or(usize::MAX),
        };
        let meter = &mut Meter::new(self.budget, work);
        let found = search(self.system, self.query, reach, meter, &mut self.cleared);
        self.record_cleared();
        let Some(trace) = found? else { return Ok(()) };
        self.board.post_violation(self.goal, violation(self.system, trace, self.query, self.budget)?)
    }

    fn record_cleared(&self) {
        let Cleared { size, instances } = self.cleared;
        self.board.reason(self.goal, |reason| {
            let established = &mut reason.established;
            established.instances = Some(instances);
            match self.bounds.depth {
                _ if size == 0 => {}
                Some(steps) => established.searched = vec![Searched { n: Some(size), steps }],
                None => established.safe_up_to = Some(size),
            }
        });
    }
}
