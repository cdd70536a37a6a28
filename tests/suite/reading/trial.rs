//! One random program, read by this test and by throng.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use throng::{Budget, Changes, CheckEngine, CheckOptions, Network, Outcome, ProveOptions, Sanity, Source, Verdict};

use super::expressions::Slip;
use super::programs::{Meeting, generate};
use super::reach::{Reach, follow};
use super::rules::{self, Breach};
use super::scope::Scope;
use super::state::State;
use super::tree::{Expr, Program, Value};

const SAMPLED_STATES: usize = 3;
/// An `unknown` that comes after these limits contradicts nothing. Few calls reach the first; `prove` may never end.
const TIME_FOR_ONE_SIZE: Duration = Duration::from_secs(3);
const TIME_FOR_EVERY_SIZE: Duration = Duration::from_millis(200);

/// What the two readings agreed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// The program breaks this rule, and throng refuses it.
    Refused(Breach),
    /// A step updates one variable twice, and throng refuses it. Whether it always hits one cell is not judged.
    DoubleUpdate,
    /// For one N, a shortest run. It has this many steps.
    Run(usize),
    /// For one N, there is no run at all.
    NoRun,
    /// For one N, there is no run as short as those that the reading has followed.
    NoShortRun,
    /// For one N, throng ran out of time, or its solver could not decide a proof.
    Undecided,
    /// With N open, throng's run is one.
    RunForSomeSize,
    /// With N open, throng has a proof, and the reading no run for a small N.
    ProofForEverySize,
}

/// A set of states that throng is asked to reach.
struct Goal<'p> {
    formula: String,
    contains: Box<dyn Fn(&State) -> bool + 'p>,
}

type Compared = Result<(), String>;

pub struct Trial {
    /// The text that throng was last given.
    pub text: String,
    pub agreements: Vec<Agreement>,
    random: Rng,
    meeting: Meeting,
}

impl Trial {
    /// The error says how the readings differ.
    pub fn run(seed: u64, meeting: Meeting) -> (Self, Compared) {
        let mut trial = Self { text: String::new(), agreements: Vec::new(), random: Rng::with_seed(seed), meeting };
        let compared = trial.compare();
        (trial, compared)
    }

    /// Most random programs come to a halt at once. Those are mostly passed over, and so are any that are too wide.
    fn draw(&mut self, n: Value) -> (Program, Vec<Expr>) {
        let slip = self.random.choice(Slip::ALL).filter(|_| self.random.u8(..100) < 25);
        loop {
            let (program, formulas) = generate(self.random.fork(), slip, self.meeting);
            if rules::check(&program, &formulas).is_err() {
                return (program, formulas);
            }
            if slip.is_some() {
                continue;
            }
            let reach = Reach::of(&program, n);
            if reach.depth >= 2 || (reach.is_complete && self.random.u8(..100) < 15) {
                return (program, formulas);
            }
        }
    }

    fn compare(&mut self) -> Compared {
        let n = self.random.choice([1, 2, 2, 2, 2, 3, 3]).expect("there are sizes");
        let (program, formulas) = self.draw(n);
        let program = &program;
        if let Err(breach) = rules::check(program, &formulas) {
            self.write(program, formulas.iter().map(|formula| (formula.to_string(), true)));
            if Network::parse(&self.text).is_ok() {
                return Err(format!("throng accepts a program that breaks a rule: {breach:?}"));
            }
            self.agreements.push(Agreement::Refused(breach));
            return Ok(());
        }
        let reach = Reach::of(program, n);
        let mut goals = formulas.into_iter().map(|formula| formula_goal(program, &reach, formula)).collect_vec();
        let for_every_size = goals.len();
        goals.extend(self.state_goals(program, &reach));
        // `check` looks for a run to a `reachable` query, but only calls a false property not inductive.
        let may_be_a_property = |goal: &Goal| reach.is_complete && reach.distance(&goal.contains).is_none();
        self.write(program, goals.iter().map(|goal| (goal.formula.clone(), may_be_a_property(goal))));
        let one_size = Changes { values: vec![("N".to_owned(), n.to_string())], ..Changes::default() };
        match Network::from_source(&Source::new("random.rha", &self.text), &one_size) {
            Ok(network) => {
                self.compare_one_size(program, &network, &reach, &goals).map_err(|fault| format!("N = {n}: {fault}"))?
            }
            Err(error) if error.message().contains("already updates") && updates_twice(program) => {
                self.agreements.push(Agreement::DoubleUpdate);
                return Ok(());
            }
            Err(error) => return Err(format!("throng refuses a well-formed program: {}", error.message())),
        }
        if self.random.u8(..8) == 0 {
            self.compare_every_size(program, &goals[..for_every_size])?;
        }
        Ok(())
    }

    /// Each goal becomes a `reachable` query or, if its flag allows, the property that denies it.
    fn write(&mut self, program: &Program, goals: impl Iterator<Item = (String, bool)>) {
        self.text = program.to_string();
        for (k, (goal, may_be_a_property)) in goals.enumerate() {
            self.text += &match may_be_a_property && self.random.bool() {
                true => format!("property goal{k}: not ({goal})\n"),
                false => format!("reachable goal{k}: {goal}\n"),
            };
        }
    }

    /// Some states that the reading reaches, which show a step that throng lacks; and all those that it does not,
    /// which show a step that throng adds.
    fn state_goals<'p>(&mut self, program: &Program, reach: &'p Reach) -> Vec<Goal<'p>> {
        let states = reach.distances.keys();
        let mut goals = Vec::new();
        for state in self.random.choose_multiple(states.clone().skip(1), SAMPLED_STATES) {
            goals.push(Goal { formula: state.description(program), contains: Box::new(move |other| other == state) });
        }
        let known = states.map(|state| state.description(program)).join("\n    or ");
        let is_unknown = |state: &State| !reach.distances.contains_key(state);
        goals.push(Goal { formula: format!("not ({known})"), contains: Box::new(is_unknown) });
        goals
    }

    /// If the reading has found every state, the last goal makes all that is true inductive. So `check` can decide
    /// every goal. The `mbqi` engine goes straight to the one size, where the default first tries a query for all.
    fn compare_one_size(&mut self, program: &Program, network: &Network, reach: &Reach, goals: &[Goal]) -> Compared {
        let started = Instant::now();
        let budget = Budget::default().with_jobs(1).with_timeout(TIME_FOR_ONE_SIZE);
        let options = CheckOptions { engine: CheckEngine::Mbqi, sanity: Sanity::Off };
        let outcome = throng::check(network, &options, &budget).map_err(|error| error.to_string())?;
        let is_late = started.elapsed() >= TIME_FOR_ONE_SIZE;
        follow_runs(program, &outcome, goals)?;
        for (goal, property) in goals.iter().zip_eq(&outcome.properties) {
            let distance = reach.distance(&goal.contains);
            let length = property.finding.trace().map(|trace| trace.length);
            let verdict = property.finding.verdict();
            self.agreements.push(match (distance, verdict) {
                (Some(steps), _) if length == distance => Agreement::Run(steps),
                (_, Verdict::Unknown) if is_late => Agreement::Undecided,
                (None, Verdict::Proved | Verdict::Unreachable) if reach.is_complete => Agreement::NoRun,
                (None, Verdict::Unknown) if reach.is_complete => Agreement::Undecided,
                (None, _) if !reach.is_complete && length.is_none_or(|steps| steps > reach.depth) => {
                    Agreement::NoShortRun
                }
                _ => {
                    let name = &property.name;
                    return Err(format!(
                        "{name} is {verdict} with a run of {length:?}, but the shortest has {distance:?}"
                    ));
                }
            });
        }
        Ok(())
    }

    fn compare_every_size(&mut self, program: &Program, goals: &[Goal]) -> Compared {
        self.write(program, goals.iter().map(|goal| (goal.formula.clone(), true)));
        let network = Network::parse(&self.text).map_err(|error| error.to_string())?;
        let options = ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() };
        let budget = Budget::default().with_jobs(1).with_timeout(TIME_FOR_EVERY_SIZE);
        let outcome = throng::prove(&network, &options, &budget).map_err(|error| error.to_string())?;
        follow_runs(program, &outcome, goals)?;
        let reaches = (1..=3).map(|n: Value| Reach::of(program, n)).collect_vec();
        for (goal, property) in goals.iter().zip_eq(&outcome.properties) {
            match property.finding.verdict() {
                Verdict::Proved | Verdict::Unreachable => {
                    if let Some(size) = reaches.iter().position(|reach| reach.distance(&goal.contains).is_some()) {
                        return Err(format!("{} has a proof, but also a run for N = {}", property.name, size + 1));
                    }
                    self.agreements.push(Agreement::ProofForEverySize);
                }
                Verdict::Violated | Verdict::Reached => self.agreements.push(Agreement::RunForSomeSize),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The formula or its negation, whichever is false at the start: a goal that is met at once says little.
fn formula_goal<'p>(program: &'p Program, reach: &Reach, formula: Expr) -> Goal<'p> {
    let outside = Scope::new(program, None);
    let (start, _) = reach.distances.first().expect("every program can start");
    let formula = if start.holds(&outside, &formula) { formula.negated() } else { formula };
    Goal { formula: formula.to_string(), contains: Box::new(move |state| state.holds(&outside, &formula)) }
}

fn follow_runs(program: &Program, outcome: &Outcome, goals: &[Goal]) -> Compared {
    for (goal, property) in goals.iter().zip_eq(&outcome.properties) {
        let Some(trace) = property.finding.trace() else { continue };
        let last = follow(program, trace).map_err(|fault| format!("in the run for {}, {fault}", property.name))?;
        if !(goal.contains)(&last) {
            return Err(format!("the run for {} misses it, and ends in {}", property.name, last.description(program)));
        }
    }
    Ok(())
}

fn updates_twice(program: &Program) -> bool {
    program.transitions.iter().any(|transition| {
        let updated = transition.updates.iter().map(|update| update.target.name);
        !updated.chain(transition.target.map(|_| "q")).all_unique()
    })
}
