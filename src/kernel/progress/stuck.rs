//! `deadlock` and `timelock` as formulas about the state, from the steps of the one encoding.
//!
//! Invariant: in every legal state, for every N, each formula is equivalent to the word that it stands for. So it may
//! be negated, and a run that breaks it is a real violation.

use indexmap::IndexMap;
use itertools::Itertools;

use super::elimination::{Eliminator, MAX_WEIGHT};
use crate::base::budget::Budget;
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind, legal_facts_in};
use crate::logic::{Frame, Op, Sort, Term};
use crate::model::{FIRST_WRITTEN_BINDER, Goal, Model, Stuck};

/// `model` with each claim about being stuck as an invariant, where the words in it have a formula.
///
/// The conjuncts keep the words, so that the interpreter judges a run by its own reading of them.
pub fn with_stuck_expanded(model: &Model, budget: &Budget) -> Model {
    let mut expanded = model.clone();
    if model.stuck_variables.is_empty() {
        return expanded;
    }
    let semantics = Semantics::new(model);
    let formulas = StuckFormulas::new(&semantics, budget);
    let deadlock = formulas.deadlock();
    let mut words = Vec::new();
    for &(stuck, variable) in &model.stuck_variables {
        let formula = match stuck {
            Stuck::Deadlock => deadlock.clone(),
            Stuck::Timelock => deadlock.as_ref().and_then(|deadlock| formulas.timelock_given(deadlock)),
        };
        words.extend(formula.map(|formula| (model.variables[variable].read([]), formula)));
    }
    // Each formula is closed, so no quantifier captures anything of it.
    let expand = |term: &Term| words.iter().fold(term.clone(), |term, (word, formula)| term.replace(word, formula));
    for property in expanded.properties.iter_mut().filter(|property| matches!(property.goal, Goal::Stuck)) {
        let formula = expand(&property.formula);
        if model.reads_stuck(&formula) {
            continue;
        }
        property.formula = formula;
        property.goal = Goal::Invariant;
        for premise in property.conjuncts.iter_mut().flat_map(|conjunct| &mut conjunct.premises) {
            premise.formula = expand(&premise.formula);
        }
    }
    expanded
}

/// Each formula is `None` where it is too large, or a choice or a delay cannot be eliminated exactly.
pub struct StuckFormulas<'s> {
    semantics: &'s Semantics<'s>,
    /// What holds in every state.
    legal: Vec<Term>,
    eliminator: Eliminator<'s>,
}

/// Every delay, as one step.
struct AnyDelay<'s> {
    step: Choice<'s>,
    duration: Term,
    is_possible: Term,
}

impl<'s> StuckFormulas<'s> {
    pub fn new(semantics: &'s Semantics<'s>, budget: &'s Budget) -> Self {
        // Movers become slots, and the binders of an update become the subscripts that are read.
        let unused = semantics.model.terms().map(Term::first_unused_binder).fold(FIRST_WRITTEN_BINDER, Ord::max);
        Self {
            semantics,
            legal: legal_with_shared_invariants(semantics.model),
            eliminator: Eliminator::new(unused, budget),
        }
    }

    pub fn deadlock(&self) -> Option<Term> {
        // Transitions that ask the same of the clocks share what is said of the delay, which has every invariant in it.
        let mut by_timing: IndexMap<(usize, Term), Vec<Term>> = IndexMap::new();
        for step in &self.semantics.transitions {
            let slots = (0..step.movers.len()).map(Term::slot).collect_vec();
            let enabled = self.enabled_now(step.taken_by(&slots))?;
            let (moving, fixed): (Vec<_>, Vec<_>) =
                enabled.conjuncts().into_iter().partition(|conjunct| self.semantics.model.reads_continuous(conjunct));
            let fixed = if moving.is_empty() { enabled } else { Term::all(fixed) };
            by_timing.entry((slots.len(), Term::all(moving))).or_default().push(fixed);
        }
        let mut cases = Vec::new();
        let mut weight = 0;
        let mut delay = None;
        for ((movers, mut timing), ways) in by_timing {
            if !timing.is_true() {
                if delay.is_none() {
                    delay = self.any_delay();
                }
                timing = self.after_some_delay(delay.as_ref()?, &timing)?;
            }
            let enabled = Term::any(ways).and(&timing);
            weight += enabled.weight();
            if weight > MAX_WEIGHT {
                return None;
            }
            cases.push((movers, enabled));
        }
        // Transitions with as many movers share their quantifiers, and so the instances of those.
        let mut some_step = Vec::new();
        for movers in cases.iter().map(|(movers, _)| *movers).unique() {
            let binders = (0..movers).map(|_| self.eliminator.fresh_binder()).collect_vec();
            let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
            let enabled = Term::any(cases.iter().filter(|(own, _)| *own == movers).map(|(_, case)| case.clone()));
            some_step.push(Term::exists(&binders, Term::distinct(&processes).and(&enabled.fill_slots(&processes))));
        }
        Some(Term::any(some_step).not())
    }

    pub fn timelock_given(&self, deadlock: &Term) -> Option<Term> {
        Some(deadlock.and(&self.can_wait_for_ever()?.not()))
    }

    /// That time can pass without bound, with no transition.
    pub fn can_wait_for_ever(&self) -> Option<Term> {
        if self.semantics.delays.is_empty() {
            return Some(running(self.semantics.model));
        }
        let delay = self.any_delay()?;
        self.eliminator.for_all_large(&delay.duration, &self.can_last(&delay)?)
    }

    /// That `step`, whose movers are slots, can be taken with some choices.
    fn enabled_now(&self, step: Step) -> Option<Term> {
        let choice = Choice::new(self.semantics, vec![step]);
        let arrival = self.legal.iter().map(|fact| stays_true(&choice, fact, &[]));
        let possible = Term::all([choice.guard()].into_iter().chain(arrival));
        // The guard gives the cells of a chosen array their type, but not what is read from it through `none`.
        let chosen = possible.collect(|part| self.semantics.is_input(part));
        let typed = Term::all(chosen.iter().filter_map(|read| self.semantics.floor_through_none(read)));
        self.for_some_inputs(self.for_some_reads_through_none(possible.and(&typed))?, None)
    }

    /// After a transition, what is read through `none` is arbitrary. An `index` has just that one way to miss a cell.
    fn for_some_reads_through_none(&self, mut formula: Term) -> Option<Term> {
        let is_afterwards = |part: &Term| part.as_symbol().is_some_and(|symbol| symbol.frame != Frame::NOW);
        while let Some(read) = formula.find(&mut |part| is_afterwards(part)).cloned() {
            let symbol = read.as_symbol()?;
            let reads = formula.collect(|part| part.as_symbol() == Some(symbol));
            if !reads.iter().all(|read| matches!(read.args(), [id] if id.sort() == Sort::Index)) {
                return None;
            }
            let value = read.with_args([Term::none()]);
            let at_none = formula.rewrite(&mut |part| reads.contains(part).then(|| value.clone()));
            let is_typed = self.semantics.variable(symbol)?.admits(&value);
            formula = self.eliminator.for_some(symbol, &at_none.and(&is_typed))?;
        }
        Some(formula)
    }

    /// Eliminates all inputs but the one that is `kept`.
    fn for_some_inputs(&self, mut formula: Term, kept: Option<&Term>) -> Option<Term> {
        let inputs = formula.collect(|part| self.semantics.is_input(part) && Some(part) != kept);
        for symbol in inputs.iter().filter_map(Term::as_symbol).unique() {
            formula = self.eliminator.for_some(symbol, &formula)?;
        }
        Some(formula)
    }

    fn after_some_delay(&self, delay: &AnyDelay, formula: &Term) -> Option<Term> {
        let later = delay.step.after(formula);
        let duration = &delay.duration;
        if later.contains(|part| self.semantics.is_input(part) && part != duration) {
            let for_some_gains = self.for_some_inputs(delay.is_possible.and(&later), Some(duration))?;
            self.for_some_inputs(for_some_gains, None)
        } else {
            // Whatever lasts some time can also last less.
            self.eliminator.for_some_moment(duration, &later, &self.can_last(delay)?)
        }
    }

    /// That some delay has the duration of `delay`.
    fn can_last(&self, delay: &AnyDelay) -> Option<Term> {
        self.for_some_inputs(delay.is_possible.clone(), Some(&delay.duration))
    }

    fn any_delay(&self) -> Option<AnyDelay<'s>> {
        let semantics = self.semantics;
        let with_duration = |step: &Step| match &step.kind {
            StepKind::Delay { duration } => (Choice::new(semantics, vec![step.clone()]), duration.clone()),
            StepKind::Transition(_) => unreachable!("it is a delay"),
        };
        let legal = Term::all(self.legal.iter().filter(|fact| semantics.model.reads_continuous(fact)).cloned());
        match semantics.delays.as_slice() {
            _ if semantics.model.is_curved() => None,
            // Whatever time can reach, one straight delay reaches.
            [only] => {
                let (step, duration) = with_duration(only);
                Some(AnyDelay { is_possible: step.guard().and(&step.after(&legal)), step, duration })
            }
            // The encoding cuts delays at boundaries. If the rates leave no choice, all pieces lie on one ray.
            [first, second, ..] => {
                let (step, duration) = with_duration(first);
                let (shorter, moment) = with_duration(second);
                let is_gain = |part: &Term| semantics.is_input(part) && *part != duration;
                if !semantics.model.flows.is_empty() || first.updates.iter().any(|it| it.value.contains(is_gain)) {
                    return None;
                }
                let is_earlier = Term::int(0).at_most(&moment).and(&moment.less(&duration));
                let is_barred = is_earlier.and(&shorter.after(&legal.and(&running(self.semantics.model))).not());
                let is_open = self.eliminator.for_some(moment.as_symbol()?, &is_barred)?.not();
                let is_possible = Term::all([Term::int(0).at_most(&duration), step.after(&legal), is_open]);
                Some(AnyDelay { step, duration, is_possible })
            }
            [] => None,
        }
    }
}

/// The legal facts, with an invariant that several locations have stated once. Denied, each takes a process of its own.
fn legal_with_shared_invariants(model: &Model) -> Vec<Term> {
    let mut places: IndexMap<Term, Vec<Term>> = IndexMap::new();
    for location in model.locations() {
        for invariant in &location.invariants {
            places.entry(invariant.formula.clone()).or_default().push(location.occupied.clone());
        }
    }
    let invariants = places.into_iter().map(|(invariant, occupied)| Term::any(occupied).implies(&invariant).closed());
    let others = legal_facts_in(model, |_| false).into_iter().map(|fact| fact.formula);
    others.chain(invariants).flat_map(|fact| fact.conjuncts()).collect()
}

/// That `fact`, which holds now, does so after the one step of `choice`. `bystanders` are none of its movers.
///
/// A universal is split into the movers and the rest, of whom most steps change nothing.
fn stays_true(choice: &Choice, fact: &Term, bystanders: &[Term]) -> Term {
    let movers = &choice.steps[0].movers;
    let mut after = choice.after(fact);
    for bystander in bystanders {
        let hides_it =
            |part: &Term| matches!(part.op(), Op::Forall(own) | Op::Count(own) if Term::bound(*own) == *bystander);
        if !after.contains(hides_it) {
            after = movers.iter().fold(after, |after, it| after.replace(&bystander.equals(it), &Term::truth(false)));
        }
    }
    match fact.op() {
        _ if after == *fact => Term::truth(true),
        Op::Forall(binder) => {
            let body = &fact.args()[0];
            let each = Term::bound(*binder);
            let of_mover = |mover| stays_true(choice, &body.bind(&[*binder], std::slice::from_ref(mover)), bystanders);
            let is_bystander = Term::all(movers.iter().map(|mover| each.differs(mover)));
            let of_bystander = stays_true(choice, body, &[bystanders, &[each]].concat());
            Term::all(movers.iter().map(of_mover)).and(&Term::forall(&[*binder], is_bystander.implies(&of_bystander)))
        }
        _ => after,
    }
}

/// That no stop holds.
pub fn running(model: &Model) -> Term {
    let mut conditions = model.stops.iter().map(|stop| stop.formula.not()).collect_vec();
    for location in model.locations() {
        let stops = location.stops.iter().map(|stop| location.occupied.implies(&stop.formula.not()));
        conditions.extend(stops.map(|stop| stop.closed()));
    }
    Term::all(conditions)
}
