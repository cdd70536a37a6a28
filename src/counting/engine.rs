//! From queries to verdicts.

use std::time::Instant;

use itertools::Itertools;

use super::Family;
use super::meter::Meter;
use super::model::{Query, System};
use super::proof::{self, Attempt};
use super::replay::{End, replay};
use super::search::{Cleared, search};
use super::witness::choose_bad;
use crate::budget::{Budget, GaveUp, on_deep_stack};
use crate::limits::MAX_PROCESSES;
use crate::model::PropertyKind;
use crate::outcome::{Blame, Finding, Outcome, PropertyOutcome, Remark};
use crate::source::InputError;
use crate::trace::Trace;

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

/// The work on one query.
struct Inquiry<'a> {
    system: System<'a>,
    query: &'a Query,
    bounds: Bounds,
    budget: &'a Budget,
    cleared: Cleared,
    /// Why there is no verdict yet.
    obstacles: Vec<String>,
    warning: Option<Remark>,
}

impl Family {
    /// Proves each query for every instance, or finds a smallest instance that violates it.
    pub fn prove(&self, bounds: Bounds, budget: &Budget) -> Outcome {
        self.answer(bounds, budget, |inquiry| inquiry.prove())
    }

    /// Looks for a smallest instance that violates each query, and proves nothing.
    pub fn search(&self, bounds: Bounds, budget: &Budget) -> Outcome {
        self.answer(bounds, budget, |inquiry| inquiry.search())
    }

    /// Checks a saved run against the grammar, and finds the queries that its last state violates.
    pub fn replay(&self, trace: &Trace, budget: &Budget) -> Result<Outcome, InputError> {
        let instance =
            trace.instance.as_ref().ok_or_else(|| InputError::new("the run names no instance of a grammar"))?;
        let grammars = self.0.grammars.iter().map(|grammar| grammar.name.as_str());
        let grammar = grammars.clone().position(|name| name == instance.grammar);
        let grammar = grammar.ok_or_else(|| crate::network::unknown("grammar", &instance.grammar, grammars))?;
        let end = on_deep_stack(|| replay(self.system(grammar), instance, trace))
            .map_err(|why| InputError::new(format!("this is not a run of `{}`: {why}", instance.grammar)))?;
        Ok(self.answer(Bounds::default(), budget, |inquiry| {
            let violation = if inquiry.query.grammar == grammar { inquiry.violation(trace, &end)? } else { None };
            Ok(violation.or_else(|| Some(Finding::unknown("the run does not end in a violation of it"))))
        }))
    }

    fn answer(
        &self,
        bounds: Bounds,
        budget: &Budget,
        decide: impl Fn(&mut Inquiry) -> Result<Option<Finding>, GaveUp> + Sync,
    ) -> Outcome {
        let started = Instant::now();
        let answer = |query: &Query| {
            let (system, cleared) = (self.system_of(query), Cleared::default());
            let mut inquiry = Inquiry { system, query, bounds, budget, cleared, obstacles: Vec::new(), warning: None };
            let decided = decide(&mut inquiry).unwrap_or_else(|stop| {
                inquiry.obstacles.push(stop.to_string());
                None
            });
            let finding = decided.unwrap_or_else(|| inquiry.unknown());
            let (name, place) = (query.name.clone(), query.span.place());
            (
                PropertyOutcome { name, kind: PropertyKind::Property, place, finding, cutoff: None, cost: None },
                inquiry.warning,
            )
        };
        on_deep_stack(|| {
            let (properties, vacuous): (_, Vec<_>) = budget.map(&self.0.queries, answer).into_iter().unzip();
            let warnings =
                self.0.warnings.iter().cloned().chain(self.frozen(budget)).chain(vacuous.into_iter().flatten());
            let warnings = warnings.collect();
            Outcome { properties, warnings, seconds: started.elapsed().as_secs_f64(), ..Outcome::default() }
        })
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
        let refused = |why: &str| GaveUp::Internal(format!("a run that the search found does not replay: {why}"));
        let instance = trace.instance.as_ref().expect("the search names the instance");
        let end = replay(self.system, instance, &trace).map_err(|why| refused(&why))?;
        self.violation(&trace, &end)?.map(Some).ok_or_else(|| refused("its last state is not bad"))
    }

    /// The finding, if the replayed run ends in a bad state.
    fn violation(&self, trace: &Trace, end: &End) -> Result<Option<Finding>, GaveUp> {
        let chosen = choose_bad(self.query, &end.terms, &end.states, &mut Meter::new(self.budget, usize::MAX))?;
        Ok(chosen.map(|chosen| Finding::Violated {
            trace: Box::new(trace.clone()),
            broken: Blame {
                conjunct: format!("not ({})", self.query.text),
                place: self.query.span.place(),
                processes: self
                    .query
                    .tags
                    .iter()
                    .zip(chosen)
                    .map(|(tag, process)| (tag.name.clone(), process + 1))
                    .collect(),
            },
        }))
    }

    fn unknown(&self) -> Finding {
        let Cleared { size, instances } = self.cleared;
        let within = self.bounds.depth.map_or(String::new(), |depth| format!(" within {depth} steps"));
        let searched = match instances {
            0 if size == 0 => "no instance was searched".to_owned(),
            0 => format!("there is no instance with N <= {size}"),
            1 => format!("no violation{within} for N <= {size} (1 instance)"),
            _ => format!("no violation{within} for N <= {size} ({instances} instances)"),
        };
        Finding::unknown(self.obstacles.iter().chain([&searched]).join("; "))
    }
}
