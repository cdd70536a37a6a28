//! Decides properties of a model of one size. They all share one search.

mod claims;

use super::chase::Chase;
use super::extremes::{Extreme, Measure, measure};
use super::graph::{Graph, Reduction};
use super::layout::Layout;
use super::path::{End, Path, Tracer};
use super::search::{Search, Sighting};
use super::stepper::Stepper;
use super::walks::Walks;
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::kernel::{Method, Proof, System};
use crate::model::{Goal, Property, PropertyKind, Role};
use claims::Claim;

/// A search that ends sooner gives shorter runs than walks would.
const STATES_BEFORE_WALKS: usize = 50_000;
/// Where only invariants are open, which mostly hold, the walks get one step for so many states.
const STATES_FOR_A_STEP: usize = 32;

/// What zones have to say of one property.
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

/// Work on some properties, which goes on a little with each call of [`Prover::advance`].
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
            claims.push(Claim::new(model, n, property, reduction, &mut questions));
        }
        let graph = Graph::new(model, n, &questions, reduction, budget)?;
        let claims = claims.into_iter().zip(&properties).map(|(claim, property)| Some(claim.timed(property, &graph)));
        let claims = claims.collect();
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

    /// Gives the answers that are at hand, or else goes on with a chase or with the search.
    fn work(&mut self, quota: usize, threads: usize, budget: &Budget) -> Result<Vec<(usize, Answer)>, Stop> {
        if self.search.is_none() {
            let watched = self.claims.iter().flatten().filter_map(Claim::watched).collect();
            self.search = Some(Search::new(&self.graph, watched)?);
        }
        let mut answers = Vec::new();
        for (property, claim) in self.open_claims() {
            if let Some(answer) = self.answer(property, claim, budget)? {
                answers.push((property, answer));
            }
        }
        if let Some(search) = &mut self.search {
            search.sightings.clear();
        }
        if !answers.is_empty() {
            return Ok(answers);
        }
        if self.chase.is_none() {
            self.chase = self.next_chase();
        }
        if self.chase.is_some() {
            answers.extend(self.chase(quota, budget)?);
        } else {
            self.explore(quota, threads, budget)?;
        }
        Ok(answers)
    }

    /// Each with the position of its property.
    fn open_claims(&self) -> impl Iterator<Item = (usize, &Claim)> {
        self.claims.iter().enumerate().filter_map(|(property, claim)| Some((property, claim.as_ref()?)))
    }

    fn search(&self) -> &Search {
        self.search.as_ref().expect("work begins with the search")
    }

    /// The answer to `claim`, if the search so far gives one.
    fn answer(&self, property: usize, claim: &Claim, budget: &Budget) -> Result<Option<Answer>, Stop> {
        let search = self.search();
        let answer = match claim {
            Claim::Unfit(reason) => Answer::Unfit(reason.clone()),
            Claim::Never(formula) => match search.sightings.iter().find(|(sighted, _)| sighted == formula) {
                Some((_, sighting)) => self.path_to(*formula, sighting)?,
                None if search.is_complete() && search.watched.contains(formula) => {
                    Answer::Proved(self.proof(property))
                }
                None => return Ok(None),
            },
            Claim::Measures(measures) if search.is_complete() => self.measure(property, measures, budget)?,
            Claim::Ends(waits) if waits.is_empty() => Answer::Proved(self.proof(property)),
            Claim::Measures(_) | Claim::Ends(_) => return Ok(None),
        };
        Ok(Some(answer))
    }

    /// One for the first wait that can be looked into. A wait with a premise needs all the reachable states.
    fn next_chase(&self) -> Option<(usize, Chase)> {
        let search = self.search();
        for (property, claim) in self.open_claims() {
            if let Claim::Ends(waits) = claim
                && let Some(wait) = waits.last()
                && (search.is_complete() || wait.premise.is_none())
            {
                return Some((property, Chase::new(&self.graph, search, wait.clone(), true)));
            }
        }
        None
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
        let walks = self.walks.get_or_insert_with(|| Walks::new(&self.graph, &search.store));
        let steps = if expects_a_run { states } else { states / STATES_FOR_A_STEP };
        if let Some((formula, sighting)) = walks.go(&self.graph, &search.watched, steps, states, budget)? {
            search.note(formula, sighting);
        }
        Ok(())
    }

    /// Goes on with the chase. One that finds no run takes its wait off the claim.
    fn chase(&mut self, quota: usize, budget: &Budget) -> Result<Option<(usize, Answer)>, Stop> {
        let (Some((property, chase)), Some(search)) = (&mut self.chase, &self.search) else { return Ok(None) };
        match chase.advance(&self.graph, search, quota, budget) {
            Ok(Some(Path { wait: Some((_, End::Loop { .. })), .. })) if chase.renames() => {
                // The loop may end in a mere renaming of its start, so the search is made again with no symmetry.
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

    /// The path to where the formula at this position was sighted.
    fn path_to(&self, formula: usize, sighting: &Sighting) -> Result<Answer, Stop> {
        let ordinals = match sighting {
            Sighting::Unfit(reason) => return Ok(Answer::Unfit(reason.clone())),
            Sighting::At(state) => &self.search().ordinals(*state),
            Sighting::After(ordinals) => ordinals,
        };
        let mut tracer = Tracer::along(Stepper::new(&self.graph), ordinals)?;
        tracer.stepper.meets(&self.graph.program.formulas[formula], None)?;
        Ok(Answer::Path(Path { hops: tracer.observe(), wait: None }))
    }

    /// The search must be complete.
    fn measure(&self, property: usize, measures: &[Measure], budget: &Budget) -> Result<Answer, Stop> {
        let mut extremes = Vec::new();
        for &wanted in measures {
            match measure(&self.graph, self.search(), wanted, budget) {
                Ok(Some(extreme)) => extremes.push(extreme),
                Ok(None) => return Ok(Answer::TooCoarse),
                Err(Stop::Unfit(reason)) => return Ok(Answer::Unfit(reason)),
                Err(stop) => return Err(stop),
            }
        }
        Ok(Answer::Extremes(self.proof(property), extremes))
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
