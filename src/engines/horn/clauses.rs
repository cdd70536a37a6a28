//! The clauses of a relational invariant. docs/horn.md has the rule.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::relation::{arguments, treats_all_alike};
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::kernel::{Processes, Window, ground_ids, skolemize};
use crate::logic::{Op, Term};
use crate::model::Property;

/// Each pointer whose target joins a clause doubles the clauses. Further ones lead to an arbitrary state.
const MAX_FOLLOWED_POINTERS: usize = 2;
const MAX_CLAUSES: usize = 20_000;
/// Operators and operands in all clauses.
const MAX_WEIGHT: usize = 10_000_000;

/// The relation over `width` processes, applied.
pub struct Application {
    pub width: usize,
    pub arguments: Vec<Term>,
}

/// Its terms have no quantifier, and speak of the state before the step.
pub struct Clause {
    pub title: String,
    /// It names this many distinct processes, as slots.
    pub processes: usize,
    pub body: Vec<Application>,
    pub constraint: Term,
    /// `None` is `false`.
    pub head: Option<Application>,
}

pub struct System<'s> {
    pub semantics: &'s Semantics<'s>,
    /// The arguments of the relations over 1, 2, ... k processes.
    pub relations: Vec<Vec<Term>>,
    /// Those with no head come last.
    pub clauses: Vec<Clause>,
    pub symmetric: bool,
    /// What holds in every reachable state.
    known: Vec<Term>,
    budget: &'s Budget,
    weight: usize,
}

/// A clause before it is decided which of its processes coincide.
struct Rule<'a> {
    title: String,
    /// Over the slots of the head and the first `witnesses`.
    condition: Term,
    witnesses: usize,
    /// How many of the witnesses take the step.
    movers: usize,
    from_reachable_state: bool,
    head: Option<&'a Application>,
}

impl<'s> System<'s> {
    /// Has a solution only if the `goals` hold. The formulas that are `proved` are taken for granted.
    pub fn new(
        semantics: &'s Semantics<'s>,
        k: usize,
        goals: &[&Property],
        proved: &[Term],
        budget: &'s Budget,
    ) -> Result<Self, GaveUp> {
        let formulas = goals.iter().map(|goal| &goal.formula).chain(proved).cloned().collect_vec();
        let mut system = Self {
            semantics,
            relations: (1..=k).map(|width| arguments(semantics, &formulas, width)).collect(),
            clauses: Vec::new(),
            symmetric: treats_all_alike(semantics, &formulas),
            known: semantics.legal.iter().chain(proved).cloned().collect(),
            budget,
            weight: 0,
        };
        for width in 1..=k {
            let head = Application { width, arguments: system.relations[width - 1].clone() };
            system.add(&Rule::of_state("initiation".to_owned(), &semantics.initial, Some(&head)))?;
            semantics.steps().into_iter().try_for_each(|step| system.add_step(step, &head))?;
        }
        for property in goals {
            system.add(&Rule::of_state(format!("property {}", property.name), &property.formula.not(), None))?;
        }
        Ok(system)
    }

    fn add_step(&mut self, step: Step, before: &Application) -> Result<(), GaveUp> {
        let title = self.semantics.title(&step);
        let (movers, choice) = (step.movers.len(), Choice::new(self.semantics, vec![step]));
        let (condition, witnesses) = choice.possible_with_witnesses();
        let head = Application {
            width: before.width,
            arguments: before.arguments.iter().map(|argument| choice.after(argument)).collect(),
        };
        self.add(&Rule { title, condition, witnesses, movers, from_reachable_state: true, head: Some(&head) })
    }

    /// One case for each way in which the witnesses can coincide with the head's processes, and with each other.
    fn add(&mut self, rule: &Rule) -> Result<(), GaveUp> {
        let mut cases = vec![(Vec::new(), rule.head.map_or(1, |head| head.width))];
        for witness in 0..rule.witnesses {
            let place = |(slots, named): (Vec<usize>, usize)| {
                let most = if rule.head.is_none() && witness == 0 { 0 } else { named };
                let is_free = |slot: &usize| witness >= rule.movers || !slots.contains(slot);
                (0..=most)
                    .filter(is_free)
                    .map(|slot| ([&slots[..], &[slot]].concat(), named.max(slot + 1)))
                    .collect_vec()
            };
            cases = cases.into_iter().flat_map(place).collect();
            if cases.len() > MAX_CLAUSES {
                return Err(GaveUp::TooLarge);
            }
        }
        cases.into_iter().try_for_each(|(slots, named)| self.add_case(rule, &slots, named))
    }

    fn add_case(&mut self, rule: &Rule, slots: &[usize], named: usize) -> Result<(), GaveUp> {
        let placed = |term: &Term| term.rename(&|op| op.as_witness().map(|k| Term::slot(slots[k])));
        let condition = placed(&rule.condition);
        let head = rule
            .head
            .map(|head| Application { width: head.width, arguments: head.arguments.iter().map(placed).collect() });
        let changes_nothing =
            |head: &Application| rule.from_reachable_state && head.arguments == self.relations[head.width - 1];
        if condition.is_false() || head.as_ref().is_some_and(changes_nothing) {
            return Ok(());
        }
        let interferes = head.as_ref().is_some_and(|head| slots[..rule.movers].iter().any(|&slot| slot >= head.width));
        let title = if interferes { format!("interference by {}", rule.title) } else { rule.title.clone() };
        let read = head.iter().flat_map(|head| &head.arguments).chain([&condition]);
        let pointers = if rule.from_reachable_state { pointers_in(read) } else { Vec::new() };
        for (targets, processes) in follow(&pointers, named) {
            let body = if rule.from_reachable_state { self.applications(processes) } else { Vec::new() };
            let (head, constraint) = self.ground(head.as_ref(), &condition.and(&targets), processes)?;
            let applied = body.iter().chain(&head).flat_map(|application| &application.arguments);
            self.weight += applied.chain([&constraint]).map(Term::weight).sum::<usize>();
            if self.clauses.len() == MAX_CLAUSES || self.weight > MAX_WEIGHT {
                return Err(GaveUp::TooLarge);
            }
            if !constraint.is_false() {
                self.clauses.push(Clause { title: title.clone(), processes, body, constraint, head });
            }
        }
        self.budget.check()
    }

    /// The widest relation that fits, for each choice of so many of the named processes.
    fn applications(&self, processes: usize) -> Vec<Application> {
        let width = processes.min(self.relations.len());
        let apply = |chosen: Vec<Term>| Application {
            width,
            arguments: self.relations[width - 1].iter().map(|argument| argument.fill_slots(&chosen)).collect(),
        };
        (0..processes).map(Term::slot).combinations(width).map(apply).collect()
    }

    /// Says of the named processes what `condition` and the known facts say of all.
    fn ground(
        &self,
        head: Option<&Application>,
        condition: &Term,
        processes: usize,
    ) -> Result<(Option<Application>, Term), GaveUp> {
        let mut facts = [&self.known[..], std::slice::from_ref(condition)].concat();
        let head = head.map(|head| {
            // A quantifier may stand only in the constraint, so such an argument becomes an unknown.
            let plain = |(position, argument): (usize, &Term)| {
                if !argument.has_quantifier() {
                    return argument.clone();
                }
                let unknown = super::text::unknown(self.semantics, position, argument.sort());
                facts.push(unknown.equals(argument));
                unknown
            };
            Application { width: head.width, arguments: head.arguments.iter().enumerate().map(plain).collect() }
        });
        let mut window = Processes::Window(Window::over((0..processes).map(Term::slot).collect()));
        Ok((head, window.ground(&Term::all(facts), &mut 0, self.budget)?))
    }
}

impl<'a> Rule<'a> {
    fn of_state(title: String, formula: &Term, head: Option<&'a Application>) -> Self {
        let (condition, witnesses) = skolemize(formula, 0);
        Self { title, condition, witnesses, movers: 0, from_reachable_state: head.is_none(), head }
    }
}

/// The first few ids that `terms` read through.
fn pointers_in<'t>(terms: impl Iterator<Item = &'t Term>) -> Vec<Term> {
    let (mut ids, mut seen) = (Vec::new(), FxHashSet::default());
    terms.for_each(|term| ground_ids(term, true, &mut seen, &mut ids));
    ids.into_iter().filter(|id| !matches!(id.op(), Op::Slot(_))).take(MAX_FOLLOWED_POINTERS).collect()
}

/// Each pointer leads to a further process, or to none but the named ones. Gives the cases, with their processes.
fn follow(pointers: &[Term], named: usize) -> Vec<(Term, usize)> {
    pointers.iter().fold(vec![(Term::truth(true), named)], |cases, pointer| {
        let split = |(case, named): (Term, usize)| {
            let stays =
                Term::any((0..named).map(|slot| pointer.equals(&Term::slot(slot)))).or(&pointer.is_process().not());
            [(case.and(&stays), named), (case.and(&pointer.equals(&Term::slot(named))), named + 1)]
        };
        cases.into_iter().flat_map(split).collect()
    })
}
