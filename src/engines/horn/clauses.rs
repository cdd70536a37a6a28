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

/// `body` and `constraint` imply `head`. Its terms have no quantifier, and speak of the state before the step.
pub struct Clause {
    pub title: String,
    /// It names this many distinct processes, as slots.
    pub processes: usize,
    pub body: Vec<Application>,
    pub constraint: Term,
    /// `None` is `false`.
    pub head: Option<Application>,
}

/// The clauses whose solutions are the invariants over up to k processes that show some goals.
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
    /// The size of `clauses`, as `MAX_WEIGHT` counts it.
    weight: usize,
}

/// Which of a clause's processes each witness of a rule is.
struct Placement {
    /// For each witness.
    slots: Vec<usize>,
    /// How many processes the clause names.
    named: usize,
}

/// One way for some pointers to lead.
struct Targets {
    condition: Term,
    /// How many processes the clause names, with those that the pointers add.
    named: usize,
}

/// A clause before it is decided which of its processes coincide.
struct Rule<'a> {
    title: String,
    /// Over the slots of the head and the first `witnesses`.
    condition: Term,
    witnesses: usize,
    /// How many of the witnesses take the step.
    movers: usize,
    /// Whether the relations hold of the state that it starts from, as they do for all but initiation.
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
            for step in semantics.steps() {
                system.add_step(step, &head)?;
            }
        }
        for property in goals {
            system.add(&Rule::of_state(format!("property {}", property.name), &property.formula.not(), None))?;
        }
        Ok(system)
    }

    /// Whether some clause multiplies variables, which neither Spacer nor the format of CHC-COMP allows.
    pub fn has_products(&self) -> bool {
        self.clauses.iter().any(|clause| {
            let mut arguments = clause.head.iter().flat_map(|head| &head.arguments);
            clause.constraint.has_product() || arguments.any(Term::has_product)
        })
    }

    /// The clauses by which `step` keeps the relation that is applied in `before`.
    fn add_step(&mut self, step: Step, before: &Application) -> Result<(), GaveUp> {
        let title = self.semantics.title(&step);
        let movers = step.movers.len();
        let choice = Choice::new(self.semantics, vec![step]);
        let (condition, witnesses) = choice.possible_with_witnesses();
        let head = Application {
            width: before.width,
            arguments: before.arguments.iter().map(|argument| choice.after(argument)).collect(),
        };
        self.add(&Rule { title, condition, witnesses, movers, from_reachable_state: true, head: Some(&head) })
    }

    fn add(&mut self, rule: &Rule) -> Result<(), GaveUp> {
        for placement in rule.placements()? {
            self.add_case(rule, &placement)?;
        }
        Ok(())
    }

    /// A clause for each way in which the pointers that the rule reads through can lead.
    fn add_case(&mut self, rule: &Rule, Placement { slots, named }: &Placement) -> Result<(), GaveUp> {
        let placed = |term: &Term| term.rename(&|op| op.as_witness().map(|k| Term::slot(slots[k])));
        let place_all = |head: &Application| Application {
            width: head.width,
            arguments: head.arguments.iter().map(placed).collect(),
        };
        let condition = placed(&rule.condition);
        let head = rule.head.map(place_all);
        let changes_nothing =
            |head: &Application| rule.from_reachable_state && head.arguments == self.relations[head.width - 1];
        if condition.is_false() || head.as_ref().is_some_and(changes_nothing) {
            return Ok(());
        }

        let interferes = head.as_ref().is_some_and(|head| slots[..rule.movers].iter().any(|&slot| slot >= head.width));
        let title = if interferes { format!("interference by {}", rule.title) } else { rule.title.clone() };
        let read = head.iter().flat_map(|head| &head.arguments).chain([&condition]);
        let pointers = if rule.from_reachable_state { pointers_in(read) } else { Vec::new() };
        for targets in follow(&pointers, *named) {
            let processes = targets.named;
            let body = if rule.from_reachable_state { self.applications(processes) } else { Vec::new() };
            let (head, constraint) = self.ground(head.as_ref(), &condition.and(&targets.condition), processes)?;
            self.push(Clause { title: title.clone(), processes, body, constraint, head })?;
        }
        self.budget.check()
    }

    /// Keeps `clause` unless it is trivially true. Either way it counts towards the limits.
    fn push(&mut self, clause: Clause) -> Result<(), GaveUp> {
        let applied = clause.body.iter().chain(&clause.head).flat_map(|application| &application.arguments);
        self.weight += applied.chain([&clause.constraint]).map(Term::weight).sum::<usize>();
        if self.clauses.len() == MAX_CLAUSES || self.weight > MAX_WEIGHT {
            return Err(GaveUp::TooLarge);
        }
        if !clause.constraint.is_false() {
            self.clauses.push(clause);
        }
        Ok(())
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
        // A relation over a few processes cannot hold a count, so what is said of one is left out.
        Ok((head, window.ground(&Term::all(facts), &mut 0, self.budget)?.weakened_without(&Term::is_count)))
    }
}

impl<'a> Rule<'a> {
    /// A rule with no step: initiation, or with no `head` a broken property.
    fn of_state(title: String, formula: &Term, head: Option<&'a Application>) -> Self {
        let (condition, witnesses) = skolemize(formula, 0);
        Self { title, condition, witnesses, movers: 0, from_reachable_state: head.is_none(), head }
    }

    /// Each way in which the witnesses can coincide with the head's processes, and with each other.
    fn placements(&self) -> Result<Vec<Placement>, GaveUp> {
        let mut placements = vec![Placement { slots: Vec::new(), named: self.head.map_or(1, |head| head.width) }];
        for witness in 0..self.witnesses {
            let mut extended = Vec::new();
            for Placement { slots, named } in placements {
                // A witness is a named process or the next one. With no head, the first witness is the first process.
                let last = if self.head.is_none() && witness == 0 { 0 } else { named };
                for slot in 0..=last {
                    let is_another_mover = witness < self.movers && slots.contains(&slot);
                    if !is_another_mover {
                        extended.push(Placement { slots: [&slots[..], &[slot]].concat(), named: named.max(slot + 1) });
                    }
                }
            }
            if extended.len() > MAX_CLAUSES {
                return Err(GaveUp::TooLarge);
            }
            placements = extended;
        }
        Ok(placements)
    }
}

/// The first few ids that `terms` read through.
fn pointers_in<'t>(terms: impl Iterator<Item = &'t Term>) -> Vec<Term> {
    let mut ids = Vec::new();
    let mut seen = FxHashSet::default();
    for term in terms {
        ground_ids(term, true, &mut seen, &mut ids);
    }
    ids.into_iter().filter(|id| !matches!(id.op(), Op::Slot(_))).take(MAX_FOLLOWED_POINTERS).collect()
}

/// Splits cases on each pointer: it leads to a further process, or to none but the `named` ones.
fn follow(pointers: &[Term], named: usize) -> Vec<Targets> {
    let mut cases = vec![Targets { condition: Term::truth(true), named }];
    for pointer in pointers {
        let mut split = Vec::new();
        for Targets { condition, named } in cases {
            let to_named = Term::any((0..named).map(|slot| pointer.equals(&Term::slot(slot))));
            let to_none = pointer.is_process().not();
            let to_further = pointer.equals(&Term::slot(named));
            split.push(Targets { condition: condition.and(&to_named.or(&to_none)), named });
            split.push(Targets { condition: condition.and(&to_further), named: named + 1 });
        }
        cases = split;
    }
    cases
}
