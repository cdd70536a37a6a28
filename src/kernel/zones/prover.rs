//! Decides properties of a model of one size. They all share one search.

use itertools::Itertools;

use super::chase::{Chase, Runs, Wait};
use super::extremes::{Extreme, Measure, Quantity, measure};
use super::graph::{Graph, Reduction};
use super::layout::{Layout, Place, tuples};
use super::path::{End, Path, Tracer};
use super::program::Question;
use super::search::{Search, Sighting};
use super::stepper::Stepper;
use super::walks::Walks;
use super::{Precision, Stop, Unfit};
use crate::base::budget::Budget;
use crate::kernel::{Method, Proof, System};
use crate::logic::Term;
use crate::model::{self, Extremes, Fact, Goal, Model, Property, PropertyKind, Response, Role};

/// The most ways to pick the processes of one response.
const MAX_WAITS: usize = 4096;
/// A search that ends sooner gives shorter runs than walks would.
const STATES_BEFORE_WALKS: usize = 50_000;
/// Where only invariants are open, which mostly hold, the walks get one step for so many states.
const STATES_FOR_A_STEP: usize = 32;

pub enum Answer {
    Proved(Proof),
    /// It breaks the property, if some run follows it.
    Path(Path),
    /// No state goes beyond these. Each is the best such bound if some run follows its path.
    Extremes(Proof, Vec<(Extreme, Option<Path>)>),
    /// The zones have forgotten what is asked for.
    TooCoarse,
    Unfit(Unfit),
}

pub struct Prover<'s> {
    system: &'s System<'s>,
    properties: Vec<&'s Property>,
    graph: Graph<'s>,
    /// For each property, what is to be shown. `None` once it has its answer.
    claims: Vec<Option<Claim>>,
    /// It is made when it is first needed.
    search: Option<Search>,
    walks: Option<Walks>,
    /// The property whose last wait is being looked into.
    chase: Option<(usize, Chase)>,
    /// The states of the chases that have ended.
    chased: usize,
}

enum Claim {
    /// No reachable state meets the formula at this position in the program.
    Never(usize),
    /// No run makes one of these last for ever. Those that are done with are removed.
    Ends(Vec<Wait>),
    Measures(Vec<Measure>),
    Unfit(Unfit),
}

impl<'s> Prover<'s> {
    /// The one size that `system` has. Without processes, any will do.
    pub fn size_of(system: &System) -> Option<usize> {
        match system.coverage() {
            Some(coverage) => Some(coverage.least).filter(|&least| coverage.greatest == Some(least)),
            None => system.instances().next(),
        }
    }

    /// `properties` are of the model of `system`, and none is about an observer.
    pub fn new(
        system: &'s System<'s>,
        properties: Vec<&'s Property>,
        reduction: Reduction,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let model = system.model();
        let n = Self::size_of(system).ok_or(Unfit::OpenSize)?;
        let mut questions = Vec::new();
        let mut claims = Vec::new();
        for property in &properties {
            claims.push(match &property.goal {
                Goal::Response(response) => waits(response, n, &mut questions),
                Goal::Invariant | Goal::Stuck => {
                    Claim::Never(ask(&mut questions, state_formula(model, property).not().into()))
                }
                Goal::Extremes(extremes) => measures(model, n, extremes, reduction.horizon, &mut questions),
                Goal::Observed => unreachable!("no state has a value for an observer"),
            });
        }
        let graph = Graph::new(model, n, &questions, reduction, budget)?;
        let timed = |(claim, property): (Claim, &&Property)| match (claim, property.goal.response()) {
            (Claim::Ends(waits), Some(response)) => with_runs(waits, response, &graph, reduction.precision),
            (claim, _) => claim,
        };
        let claims = claims.into_iter().zip(&properties).map(timed).map(Some).collect();
        Ok(Self { system, properties, graph, claims, search: None, walks: None, chase: None, chased: 0 })
    }

    pub fn layout(&self) -> &Layout<'s> {
        &self.graph.program.layout
    }

    pub fn is_done(&self) -> bool {
        self.claims.iter().all(Option::is_none)
    }

    /// How many symbolic states it has come across.
    pub fn states(&self) -> usize {
        let of_chase = self.chase.as_ref().map_or(0, |(_, chase)| chase.states());
        self.search.as_ref().map_or(0, |search| search.store.added()) + self.chased + of_chase
    }

    /// Stops work on a property.
    pub fn forget(&mut self, property: usize) {
        if let (Some(Claim::Never(formula)), Some(search)) = (self.claims[property].take(), &mut self.search) {
            search.watched.retain(|&watched| watched != formula);
        }
        if let Some((_, chase)) = self.chase.take_if(|(own, _)| *own == property) {
            self.chased += chase.states();
        }
    }

    /// Expands about `quota` states. The answers come with the positions of their properties.
    ///
    /// It can go on after the budget has ended a call.
    pub fn advance(&mut self, quota: usize, threads: usize, budget: &Budget) -> Result<Vec<(usize, Answer)>, Stop> {
        match self.work(quota, threads, budget) {
            Err(Stop::Raise(clock, value)) => {
                self.graph.raise(clock, value);
                self.search = None;
                self.chase = None;
                Ok(Vec::new())
            }
            Ok(answers) => {
                answers.iter().for_each(|(property, _)| self.forget(*property));
                Ok(answers)
            }
            Err(stop) => Err(stop),
        }
    }

    fn work(&mut self, quota: usize, threads: usize, budget: &Budget) -> Result<Vec<(usize, Answer)>, Stop> {
        let open = self.claims.iter().enumerate().filter_map(|(property, claim)| Some((property, claim.as_ref()?)));
        let search = match &mut self.search {
            Some(search) => search,
            empty => {
                let never = |(_, claim): (usize, &Claim)| if let Claim::Never(it) = claim { Some(*it) } else { None };
                empty.insert(Search::new(&self.graph, open.clone().filter_map(never).collect())?)
            }
        };
        let is_complete = search.is_complete();
        let unmet = search.watched.clone();
        let sightings = std::mem::take(&mut search.sightings);
        let mut answers = Vec::new();
        let mut ready = None;
        for (property, claim) in open {
            match claim {
                Claim::Unfit(reason) => answers.push((property, Answer::Unfit(reason.clone()))),
                Claim::Never(formula) => match sightings.iter().find(|(sighted, _)| sighted == formula) {
                    Some((_, sighting)) => answers.push((property, self.answer(*formula, sighting)?)),
                    None if is_complete && unmet.contains(formula) => {
                        answers.push((property, Answer::Proved(self.proof(property))))
                    }
                    None => {}
                },
                Claim::Measures(measures) if is_complete => {
                    answers.push((property, self.measure(property, measures, budget)?))
                }
                Claim::Measures(_) => {}
                Claim::Ends(waits) => match waits.last() {
                    None => answers.push((property, Answer::Proved(self.proof(property)))),
                    Some(wait) if is_complete || wait.premise.is_none() => _ = ready.get_or_insert((property, wait)),
                    Some(_) => {}
                },
            }
        }
        match ready.map(|(property, wait)| (property, wait.clone())) {
            _ if !answers.is_empty() => {}
            None => self.explore(quota, threads, budget)?,
            Some((property, wait)) => {
                let search = self.search.as_ref().expect("it was just made");
                self.chase.get_or_insert_with(|| (property, Chase::new(&self.graph, search, wait, true)));
                answers.extend(self.chase(quota, budget)?);
            }
        }
        Ok(answers)
    }

    /// Goes on with the search, and once that is large, gives random walks their share.
    fn explore(&mut self, quota: usize, threads: usize, budget: &Budget) -> Result<(), Stop> {
        let Some(search) = &mut self.search else { return Ok(()) };
        search.advance(&self.graph, quota, threads, budget)?;
        let states = search.store.added();
        if states < STATES_BEFORE_WALKS || search.is_complete() || search.watched.is_empty() {
            return Ok(());
        }
        let mut goals = self.properties.iter().zip(&self.claims);
        let expects_a_run = goals.any(|(property, claim)| claim.is_some() && property.kind == PropertyKind::Reachable);
        let steps = if expects_a_run { states } else { states / STATES_FOR_A_STEP };
        let walks = self.walks.get_or_insert_with(|| Walks::new(&self.graph));
        if let Some((formula, sighting)) = walks.go(&self.graph, &search.watched, steps, budget)? {
            search.note(formula, sighting);
        }
        Ok(())
    }

    fn chase(&mut self, quota: usize, budget: &Budget) -> Result<Option<(usize, Answer)>, Stop> {
        let (Some((property, chase)), Some(search)) = (&mut self.chase, &self.search) else { return Ok(None) };
        match chase.advance(&self.graph, search, quota, budget) {
            Ok(Some(Path { wait: Some((_, End::Loop { .. })), .. })) if chase.renames() => {
                *chase = Chase::new(&self.graph, search, chase.wait.clone(), false);
            }
            Ok(Some(path)) => {
                let answer = match open_parameter(&self.graph.program.layout) {
                    // `E[]` claims a run for every value of the parameters, and this is one for a single value.
                    Some(name) if self.properties[*property].goal.response().is_some_and(|it| it.is_denied) => {
                        Answer::Unfit(Unfit::OpenParameter(name.to_owned()))
                    }
                    _ => Answer::Path(path),
                };
                return Ok(Some((*property, answer)));
            }
            Ok(None) if chase.is_complete() => {
                if let Some(Claim::Ends(waits)) = &mut self.claims[*property] {
                    waits.pop();
                }
                self.chased += chase.states();
                self.chase = None;
            }
            Ok(None) => {}
            Err(Stop::Unfit(reason)) => return Ok(Some((*property, Answer::Unfit(reason)))),
            Err(stop) => return Err(stop),
        }
        Ok(None)
    }

    fn answer(&self, formula: usize, sighting: &Sighting) -> Result<Answer, Stop> {
        let search = self.search.as_ref().expect("a sighting comes from a search");
        let ordinals = match sighting {
            Sighting::Unfit(reason) => return Ok(Answer::Unfit(reason.clone())),
            Sighting::At(state) => &search.ordinals(*state),
            Sighting::After(ordinals) => ordinals,
        };
        let mut tracer = Tracer::along(Stepper::new(&self.graph), ordinals)?;
        tracer.stepper.meets(&self.graph.program.formulas[formula], None)?;
        Ok(Answer::Path(Path { hops: tracer.observe(), wait: None }))
    }

    fn measure(&self, property: usize, measures: &[Measure], budget: &Budget) -> Result<Answer, Stop> {
        let search = self.search.as_ref().expect("the search is complete");
        let found: Result<Option<Vec<_>>, Stop> =
            measures.iter().map(|&it| measure(&self.graph, search, it, budget)).collect();
        match found {
            Ok(Some(extremes)) => Ok(Answer::Extremes(self.proof(property), extremes)),
            Ok(None) => Ok(Answer::TooCoarse),
            Err(Stop::Unfit(reason)) => Ok(Answer::Unfit(reason)),
            Err(stop) => Err(stop),
        }
    }

    fn proof(&self, property: usize) -> Proof {
        let method = Method::Zones { states: self.states(), has_clocks: !self.layout().clocks.is_empty() };
        let property = self.properties[property];
        match property.goal {
            Goal::Response(_) | Goal::Extremes(_) => Proof::of_query(method),
            _ => Proof::of_invariant(self.system.id(), &property.formula, method),
        }
    }
}

/// The name of a constant that may have several values.
fn open_parameter<'m>(layout: &Layout<'m>) -> Option<&'m str> {
    let mut variables = layout.cells.iter().map(|&site| layout.variable_of(&layout.sites[site]));
    variables.find(|variable| variable.role == Role::Constant).map(|variable| variable.name.as_str())
}

/// The formula of `property`, with `deadlock` and `timelock` as they were written.
fn state_formula(model: &Model, property: &Property) -> Term {
    if property.conjuncts.iter().any(|conjunct| model.reads_stuck(&conjunct.formula)) {
        Term::all(property.conjuncts.iter().map(|conjunct| conjunct.formula.closed()))
    } else {
        property.formula.clone()
    }
}

fn ask(questions: &mut Vec<Question>, question: Question) -> usize {
    questions.push(question);
    questions.len() - 1
}

fn measures(model: &Model, n: usize, extremes: &Extremes, horizon: i64, questions: &mut Vec<Question>) -> Claim {
    let layout = Layout::new(model, n, 1, |_| None);
    let is_supremum = extremes.are_suprema;
    let condition = ask(questions, extremes.condition.formula.clone().into());
    let mut measures = Vec::new();
    for Fact { formula: number, .. } in &extremes.measured {
        let subscripts: Option<Vec<i64>> = number.args().iter().map(|it| it.as_value()?.to_i64()).collect();
        let place =
            model.moving(number).zip(subscripts).and_then(|(clock, subscripts)| layout.place(clock.id, &subscripts));
        let quantity = if let Some(Place::Clock(clock)) = place {
            // No state is asked this. It only keeps the zones from forgetting the clock.
            let is_beyond = Term::int(horizon).less(number);
            ask(questions, extremes.condition.formula.and(&is_beyond.with_sign(is_supremum)).into());
            Quantity::Clock(clock)
        } else {
            Quantity::Number(ask(questions, number.clone().into()))
        };
        measures.push(Measure { condition, quantity, is_supremum });
    }
    Claim::Measures(measures)
}

/// The bound of a wait, if it has one, is the question after its silence.
fn waits(response: &Response, n: usize, questions: &mut Vec<Question>) -> Claim {
    let binders = response.binders.iter().map(|binder| binder.id).collect_vec();
    if n.saturating_pow(binders.len() as u32) > MAX_WAITS {
        return Claim::Unfit(Unfit::LargeInstance);
    }
    let mut waits = Vec::new();
    for processes in tuples(n, binders.len()) {
        let mut add =
            |formula| ask(questions, Question { formula, binders: binders.clone(), processes: processes.clone() });
        let premise = response.premise.as_ref().map(|premise| add(premise.formula.clone()));
        let silence = add(response.response.formula.not());
        if let Some(bound) = response.bound() {
            add(bound.formula.clone());
        }
        waits.push(Wait { premise, silence, processes, runs: Runs::Maximal });
    }
    waits.reverse();
    Claim::Ends(waits)
}

fn with_runs(mut waits: Vec<Wait>, response: &Response, graph: &Graph, precision: Precision) -> Claim {
    for wait in &mut waits {
        wait.runs = match response.runs {
            model::Runs::Maximal => Runs::Maximal,
            // A timer makes the graph much larger, and is needed only where some loop takes no time.
            model::Runs::Divergent if precision <= Precision::LowerUpper => Runs::Endless,
            model::Runs::Divergent => Runs::Ticking(graph.bounds.greatest.clamp(1, graph.program.greatest_constant)),
            model::Runs::Within(_) => match graph.program.time(wait.silence + 1) {
                Ok(time) => Runs::Longer(time),
                Err(reason) => return Claim::Unfit(reason),
            },
        };
    }
    Claim::Ends(waits)
}
