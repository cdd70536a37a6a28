//! Shares the work among the open properties and the algorithms, in rounds of growing length.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::ProveOptions;
use super::abstraction::{Abstraction, Lemma, MAX_WIDTH, Scope};
use super::certify::Certifier;
use super::conjectures::Conjectures;
use super::cube::Cube;
use super::guess::discrete_candidates;
use super::oracle::Oracle;
use super::pdr::Pdr;
use super::witnessed::{Strengthening, strengthened};
use super::workbench::{Path, Progress, Workbench};
use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::{Instance, Run};
use crate::logic::{Sort, Term};
use crate::model::{PropertyKind, Role};

/// Queries for each algorithm and property in the first round.
const FIRST_ALLOWANCE: usize = 150;
/// Random moves on each instance before the first round.
const FIRST_MOVES: usize = 400;
/// Sizes that are proved or refuted one by one, when nothing holds for all.
const INSTANCES_TRIED: usize = 4;

/// The algorithms' state for one property in one scope.
struct Attempt {
    roots: Vec<Cube>,
    conjectures: Option<Conjectures>,
    pdr: Option<Pdr>,
}

struct Goal {
    property: usize,
    /// The scopes still to try, the present one first.
    scopes: Vec<Scope>,
    attempt: Option<Attempt>,
    /// For the instances that are done.
    lemmas: Vec<Term>,
    /// The largest size up to which all instances are done.
    holds_up_to: Option<usize>,
    has_gap: bool,
    obstacle: Option<String>,
}

enum Ending {
    Proved(Vec<Cube>),
    Violated(Run),
    Paused,
    Failed(String),
}

pub struct Campaign<'s> {
    task: &'s Task<'s>,
    options: ProveOptions,
    pub oracle: Oracle<'s>,
    abstractions: FxHashMap<Scope, (Abstraction<'s>, Vec<Lemma>)>,
    strengthenings: Vec<Strengthening>,
    certifier: Certifier<'s>,
    goals: Vec<Goal>,
    round: u32,
}

impl<'s> Campaign<'s> {
    pub fn new(
        task: &'s Task<'s>,
        options: ProveOptions,
        instances: &'s [Instance<'s>],
        certifier: Certifier<'s>,
    ) -> Self {
        let model = task.semantics.model;
        let has_pointers = model
            .variables
            .iter()
            .any(|variable| variable.sort.is_id() && variable.rank == 0 && variable.role != Role::Input);
        let has_universals =
            options.prepass && task.semantics.transitions.iter().any(|step| step.guard.has_quantifier());
        let sizes =
            task.sizes.up_to(MAX_WIDTH).take(if task.sizes.largest.is_some() { MAX_WIDTH } else { INSTANCES_TRIED });
        let scopes = [
            Some(Scope::NoOthers),
            has_universals.then_some(Scope::Witnessed),
            has_pointers.then_some(Scope::PointedAt),
        ]
        .into_iter()
        .flatten()
        .chain(sizes.map(Scope::Instance))
        .collect_vec();
        let open = task.board.open().into_iter().sorted_by_key(|&k| model.properties[k].kind != PropertyKind::Lemma);
        let goal = |property| Goal {
            property,
            scopes: scopes.clone(),
            attempt: None,
            lemmas: Vec::new(),
            holds_up_to: None,
            has_gap: false,
            obstacle: None,
        };
        Self {
            task,
            options,
            oracle: Oracle::new(task.semantics, if options.prepass { instances } else { &[] }, task.budget),
            abstractions: FxHashMap::default(),
            strengthenings: Vec::new(),
            certifier,
            goals: open.map(goal).collect(),
            round: 0,
        }
    }

    /// Why a property is open, as far as inference can say.
    pub fn standing(&self, property: usize) -> Vec<String> {
        let Some(goal) = self.goals.iter().find(|goal| goal.property == property) else { return Vec::new() };
        goal.obstacle
            .iter()
            .cloned()
            .chain(goal.holds_up_to.map(|n| format!("no violation, however long, for N <= {n}")))
            .collect()
    }

    /// Returns whether anything is left to try. `between` is called after each property's turn.
    pub fn play_round(&mut self, between: &mut dyn FnMut(&Self) -> Result<(), GaveUp>) -> Result<bool, GaveUp> {
        self.sample()?;
        for k in 0..self.goals.len() {
            while self.task.board.is_open(self.goals[k].property)
                && !self.goals[k].scopes.is_empty()
                && self.take_turn(k)?
            {}
            between(self)?;
        }
        let is_going = self.is_going();
        if !self.task.board.open().is_empty() && (self.round == 0 || !is_going) {
            self.certifier.check_as_written(self.task)?;
        }
        self.round += 1;
        Ok(self.is_going())
    }

    fn is_going(&self) -> bool {
        self.goals.iter().any(|goal| self.task.board.is_open(goal.property) && !goal.scopes.is_empty())
    }

    fn scale(&self, first: usize) -> usize {
        first << self.round.min(20)
    }

    /// More samples each round; the larger instances join later.
    fn sample(&mut self) -> Result<(), GaveUp> {
        self.oracle.grow(self.scale(FIRST_MOVES))?;
        self.oracle.extend_to(3 + self.round as usize / 2)?;
        for property in self.task.board.open() {
            if let Some(run) = self.oracle.violation(&self.task.formulas[property]) {
                self.task.post_shortened(property, &run)?;
            }
        }
        Ok(())
    }

    /// Returns whether the goal has moved on to another scope, which can be tried at once.
    fn take_turn(&mut self, k: usize) -> Result<bool, GaveUp> {
        const ROUNDS_BEFORE_INSTANCES: u32 = 2;
        let (scope, property) = (self.goals[k].scopes[0], self.goals[k].property);
        let ending = match self.work_on(k, scope) {
            Err(reason @ (GaveUp::TooLarge | GaveUp::Undecided)) => Ending::Failed(reason.to_string()),
            ending => ending?,
        };
        let (goal, is_bounded) =
            (&mut self.goals[k], self.task.sizes.largest.is_some_and(|largest| largest <= MAX_WIDTH));
        match (ending, scope) {
            (Ending::Paused, Scope::NoOthers | Scope::Witnessed | Scope::PointedAt)
                if is_bounded && self.round >= ROUNDS_BEFORE_INSTANCES => {}
            (Ending::Paused, _) => return Ok(false),
            (Ending::Violated(run), _) => self.task.post_shortened(property, &run)?,
            (Ending::Failed(obstacle), _) => {
                goal.has_gap |= matches!(scope, Scope::Instance(_));
                goal.obstacle.get_or_insert(obstacle);
            }
            (Ending::Proved(cubes), Scope::Instance(n)) => {
                let of_this_size = |cube: &Cube| {
                    Cube::new(cube.literals.iter().cloned().chain([Term::size().equals(&Term::id(n))])).denial()
                };
                goal.lemmas.extend(cubes.iter().map(of_this_size));
                goal.holds_up_to = if goal.has_gap { goal.holds_up_to } else { Some(n) };
                if goal.holds_up_to == self.task.sizes.largest && is_bounded {
                    self.certifier.certify(self.task, property, &goal.lemmas)?;
                }
            }
            (Ending::Proved(cubes), _) => {
                let lemmas = if scope == Scope::Witnessed {
                    self.with_witnesses(property, &cubes)?
                } else {
                    cubes.iter().map(Cube::denial).collect()
                };
                if !self.certifier.certify(self.task, property, &lemmas)? {
                    self.goals[k]
                        .obstacle
                        .get_or_insert("lemmas were found, but `check` could not confirm them".to_owned());
                }
            }
        }
        self.goals[k].scopes.remove(0);
        self.goals[k].attempt = None;
        Ok(true)
    }

    fn abstraction(&self, scope: Scope, strengthenings: &[Strengthening]) -> Abstraction<'s> {
        Abstraction::new(
            self.task.semantics,
            strengthened(self.task.semantics, strengthenings),
            scope,
            self.task.budget,
        )
    }

    /// The lemmas of a proof with strengthened guards, with just the strengthenings that it needs.
    fn with_witnesses(&mut self, property: usize, cubes: &[Cube]) -> Result<Vec<Term>, GaveUp> {
        let mut needed = self.strengthenings.clone();
        for k in (0..needed.len()).rev() {
            let fewer = [&needed[..k], &needed[k + 1..]].concat();
            let abstraction = &mut self.abstraction(Scope::Witnessed, &fewer);
            self.certifier.proved.iter().for_each(|&proved| abstraction.learn(&self.task.formulas[proved]));
            let (roots, invariants) = (
                abstraction.roots(&self.task.formulas[property])?,
                &mut cubes.iter().cloned().map(Lemma::from).collect(),
            );
            if (Workbench { abstraction, oracle: &mut self.oracle, invariants, options: &self.options })
                .needed_for(&roots)?
                .is_some()
            {
                needed = fewer;
            }
        }
        Ok(cubes.iter().map(Cube::denial).chain(needed.into_iter().map(|strengthening| strengthening.lemma)).collect())
    }

    fn work_on(&mut self, k: usize, scope: Scope) -> Result<Ending, GaveUp> {
        let (task, allowance) = (self.task, self.scale(FIRST_ALLOWANCE));
        let (model, is_new) = (task.semantics.model, !self.abstractions.contains_key(&scope));
        self.oracle.only = if let Scope::Instance(n) = scope { Some(n) } else { None };
        if is_new {
            if scope == Scope::Witnessed {
                let proved = self.certifier.proved.iter().map(|&proved| task.formulas[proved].clone()).collect_vec();
                self.strengthenings = task.strengthenings(&mut self.oracle, &proved)?;
            }
            let abstraction =
                self.abstraction(scope, if scope == Scope::Witnessed { &self.strengthenings } else { &[] });
            self.abstractions.insert(scope, (abstraction, Vec::new()));
        }
        let (abstraction, invariants) = self.abstractions.get_mut(&scope).expect("made just above");
        self.certifier.proved.iter().for_each(|&proved| abstraction.learn(&task.formulas[proved]));
        let bench = &mut Workbench { abstraction, oracle: &mut self.oracle, invariants, options: &self.options };
        let has_numbers = model.variables.iter().any(|variable| matches!(variable.sort, Sort::Int | Sort::Real));
        if is_new && has_numbers && self.options.control_flow {
            bench.learn_discrete_facts()?;
        }
        let Goal { property, attempt, .. } = &mut self.goals[k];
        let Attempt { roots, conjectures, pdr } = match attempt {
            Some(attempt) => attempt,
            None => {
                let roots = bench.abstraction.roots(&task.formulas[*property])?;
                for root in &roots {
                    if let Some(from) = bench.reachable(root)? {
                        return conclude(
                            task,
                            bench,
                            *property,
                            &roots,
                            Progress::Counterexample(Path { from, steps: Vec::new(), width: root.width }),
                        );
                    }
                }
                attempt.insert(Attempt {
                    conjectures: self.options.prepass.then(|| Conjectures::new(&roots)),
                    pdr: Some(Pdr::new(&roots)),
                    roots,
                })
            }
        };
        // Without numbers the pre-pass nearly always ends first; with them, PDR often does.
        if let Some(running) = conjectures {
            match running.advance(bench, bench.abstraction.queries + allowance * if has_numbers { 1 } else { 16 })? {
                Progress::Paused if has_numbers || self.round > 0 => running.salvage(bench)?,
                Progress::Paused => return Ok(Ending::Paused),
                Progress::TooWide if pdr.is_some() => *conjectures = None,
                end => return conclude(task, bench, *property, roots, end),
            }
        }
        let Some(running) = pdr else { return Ok(Ending::Paused) };
        task.budget
            .report(|| format!("inferring lemmas for `{}`: {}", model.properties[*property].name, running.status()));
        match running.advance(bench, bench.abstraction.queries + 2 * allowance)? {
            Progress::TooWide if conjectures.is_some() => *pdr = None,
            end => return conclude(task, bench, *property, roots, end),
        }
        Ok(Ending::Paused)
    }
}

impl Workbench<'_, '_> {
    /// Facts about locations, flags and pointers, which keep PDR from exploring numbers where control never goes.
    fn learn_discrete_facts(&mut self) -> Result<(), GaveUp> {
        let mut candidates = Vec::new();
        for cube in discrete_candidates(self.oracle, self.abstraction.semantics.model) {
            if !self.abstraction.meets_start(&cube)? {
                candidates.push(cube.into());
            }
        }
        self.keep_inductive(candidates)
    }
}

fn conclude(
    task: &Task,
    bench: &mut Workbench,
    property: usize,
    roots: &[Cube],
    progress: Progress,
) -> Result<Ending, GaveUp> {
    Ok(match progress {
        Progress::Paused => Ending::Paused,
        Progress::TooWide => Ending::Failed(format!("a lemma would have to speak of more than {MAX_WIDTH} processes")),
        Progress::Proved => {
            let all = |bench: &Workbench| bench.invariants.iter().map(|lemma| (*lemma.cube).clone()).collect();
            Ending::Proved(bench.needed_for(roots)?.unwrap_or_else(|| all(bench)))
        }
        Progress::Counterexample(path) => {
            bench.follow(&path);
            match bench
                .oracle
                .violation(&task.formulas[property])
                .map_or_else(|| task.concretise(bench.oracle, &path, property), |run| Ok(Some(run)))?
            {
                Some(run) => Ending::Violated(run),
                None => Ending::Failed("inference ends in an abstract counterexample that no run follows".to_owned()),
            }
        }
    })
}
