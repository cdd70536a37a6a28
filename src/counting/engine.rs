//! From queries to verdicts.

use itertools::Itertools;

use super::Family;
use super::audit::audit;
use super::meter::Meter;
use super::model::{Query, System};
use super::proof::{self, Attempt};
use super::search::{Cleared, search};
use crate::board::Board;
use crate::budget::{Budget, GaveUp};
use crate::error::Error;
use crate::limits::MAX_PROCESSES;
use crate::model::PropertyKind;
use crate::outcome::{Finding, Outcome, PropertyOutcome, Remark};
use crate::runs::Ruling;
use crate::search::SearchOptions;
use crate::source::InputError;
use crate::wording::count;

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
    /// Where the verdict goes.
    entry: (&'a Board, usize),
    cleared: Cleared,
    /// Why there is no verdict yet.
    obstacles: Vec<String>,
    warning: Option<Remark>,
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

    fn answer(
        &self,
        bounds: Bounds,
        budget: &Budget,
        decide: fn(&mut Inquiry) -> Result<Option<Finding>, GaveUp>,
    ) -> Result<Outcome, Error> {
        let family = self.clone();
        self.board()?.run(budget, move |board, budget| {
            let frozen = family.frozen(budget).collect_vec();
            board.edit(|outcome| outcome.warnings.extend(frozen));
            let warnings = budget.map(&board.open(), |&position| {
                let query = &family.0.queries[position];
                let (system, cleared) = (family.system_of(query), Cleared::default());
                let mut inquiry = Inquiry {
                    system,
                    query,
                    bounds,
                    budget,
                    entry: (board, position),
                    cleared,
                    obstacles: Vec::new(),
                    warning: None,
                };
                budget.report(|| format!("query {}", query.name));
                let decided = decide(&mut inquiry);
                inquiry.publish();
                board.post(position, decided?.unwrap_or_else(|| Finding::unknown(inquiry.established())))?;
                Ok(inquiry.warning)
            });
            board.edit(|outcome| outcome.warnings.extend(warnings.iter().flatten().flatten().cloned()));
            let stops = warnings.into_iter().filter_map(Result::err);
            stops.max_by_key(|stop| matches!(stop, GaveUp::Internal(_))).map_or(Ok(()), |stop| Err(stop.into()))
        })
    }

    fn board(&self) -> Result<Board, InputError> {
        let (queries, warnings) = (self.queries()?, self.0.warnings.clone());
        let properties = queries.iter().map(|query| PropertyOutcome {
            name: query.name.clone(),
            kind: PropertyKind::Property,
            place: query.span.place(),
            finding: Finding::unknown(""),
            cutoff: None,
            cost: None,
        });
        Ok(Board::new(Outcome { properties: properties.collect(), warnings, ..Outcome::default() }))
    }

    /// A warning for each queried grammar in which nothing can move.
    fn frozen(&self, budget: &Budget) -> impl Iterator<Item = Remark> {
        let queried = self.0.queries.iter().map(|query| query.grammar).unique().map(|grammar| self.system(grammar));
        queried.filter(|system| proof::is_frozen(*system, budget)).map(|System { grammar, .. }| Remark {
            text: format!(
                "nothing in `{}` can move: no instance has a first step, so its queries speak only of the start",
                grammar.name
            ),
            place: Some(grammar.span.place()),
        })
    }
}

impl Inquiry<'_> {
    fn prove(&mut self) -> Result<Option<Finding>, GaveUp> {
        match self.search_within(GLANCE_WORK) {
            Ok(None) | Err(GaveUp::TooLarge) => {}
            decided => return decided,
        }
        self.publish();
        match proof::prove(self.system, self.query, self.budget)? {
            Attempt::Proved(method) => Ok(Some(Finding::Proved { method })),
            Attempt::Vacuous => {
                let method = "no instance has all the processes that it chooses".to_owned();
                let text = format!("query {} holds only because {method}", self.query.name);
                self.warning = Some(Remark { text, place: Some(self.query.span.place()) });
                Ok(Some(Finding::Proved { method }))
            }
            Attempt::Failed(why) => {
                self.obstacles.push(why.to_owned());
                self.search()
            }
        }
    }

    fn search(&mut self) -> Result<Option<Finding>, GaveUp> {
        match (self.search_within(self.bounds.max_n.map_or(SEARCH_WORK, |_| usize::MAX)), self.bounds.max_n) {
            (Err(GaveUp::TooLarge), None) => Ok(None),
            (Err(GaveUp::TooLarge), Some(_)) => {
                self.obstacles.push("the search reached its memory limit".to_owned());
                Ok(None)
            }
            (result, _) => result,
        }
    }

    fn search_within(&mut self, work: usize) -> Result<Option<Finding>, GaveUp> {
        let max_n = self.bounds.max_n.map_or(MAX_PROCESSES, |max_n| max_n.min(MAX_PROCESSES));
        let (bounds, meter) = ((max_n, self.bounds.depth.unwrap_or(usize::MAX)), &mut Meter::new(self.budget, work));
        let Some(trace) = search(self.system, self.query, bounds, meter, &mut self.cleared)? else { return Ok(None) };
        match audit(self.system, &trace, Some(self.query), self.budget)? {
            Ruling::Replays { broken: Some(broken) } => Ok(Some(Finding::Violated { trace: Box::new(trace), broken })),
            other => Err(GaveUp::Internal(format!("a run that the search found does not replay: {other:?}"))),
        }
    }

    /// Keeps what is known for the case that the budget ends, as the solver may be slow to notice.
    fn publish(&self) {
        let (board, position) = self.entry;
        board.establish(position, self.established());
    }

    /// What is known of a query that has no verdict.
    fn established(&self) -> String {
        let Cleared { size, instances } = self.cleared;
        let within = self.bounds.depth.map_or(String::new(), |depth| format!(" in {}", count(depth, "step")));
        let searched = match instances {
            0 if size == 0 => "no instance was searched".to_owned(),
            0 => format!("there is no instance with N <= {size}"),
            _ => format!("no violation{within} for N <= {size} ({})", count(instances, "instance")),
        };
        self.obstacles.iter().chain([&searched]).join("; ")
    }
}
