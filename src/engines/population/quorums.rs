//! From counts to what they say of single processes: a quorum has a correct member, two have one in common, and all have
//! arrived at a full barrier.
//!
//! That is all that most protocols need of their thresholds: Berkovits et al., "Verification of Threshold-Based
//! Distributed Algorithms by Decomposition to Decidable Logics" (2019). The kernel's query finds which hold.

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::kernel::{Processes, Query, Window, skolemize};
use crate::logic::{BinderId, Op, Term};
use crate::model::{CELL, Fact, Model};

/// Free in the formula of a set.
const MEMBER: BinderId = CELL[0];
const MAX_SETS: usize = 8;

/// `goal`, said only where there is a process that the facts promise every counterexample to have.
pub fn goal_with_member(task: Task, goal: &Term, facts: &[Term]) -> Result<Term, GaveUp> {
    let mut conjuncts = Vec::new();
    for conjunct in goal.conjuncts() {
        let (broken, witnesses) = skolemize(&conjunct.not(), 0);
        let Some(member) = promised_member(task, &broken, witnesses, facts)? else {
            conjuncts.push(conjunct);
            continue;
        };
        let broken = broken.weakened_without(&Term::is_count).and(&member.bind(&[MEMBER], &[Term::witness(witnesses)]));
        let binders = (broken.first_unused_binder()..).take(witnesses + 1).collect_vec();
        conjuncts.push(Term::forall(&binders, with_binders(&broken, &binders).not()));
    }
    let simpler = Term::all(conjuncts.iter().cloned());
    Ok(if conjuncts == goal.conjuncts() { goal.clone() } else { simpler })
}

/// The model with such a process in place of what each guard says of the terms that are `hidden`, which include the counts.
/// `None` if no guard has one.
pub fn model_with_members(
    task: Task,
    facts: &[Term],
    hidden: &impl Fn(&Term) -> bool,
) -> Result<Option<Model>, GaveUp> {
    let counts = |guards: &[Fact]| guards.iter().any(|guard| guard.formula.contains(hidden));
    if !task.model().transitions.iter().any(|transition| counts(&transition.guards)) {
        return Ok(None);
    }
    let mut model = task.model().clone();
    model.assumptions.iter_mut().for_each(|fact| fact.formula = fact.formula.weakened_without(&Term::is_count));
    for transition in model.transitions.iter_mut().filter(|transition| counts(&transition.guards)) {
        let movers = transition.movers.iter().map(|mover| mover.id).collect_vec();
        let witnesses = (0..movers.len()).map(Term::witness).collect_vec();
        let whole = transition.guard().bind(&movers, &witnesses);
        let member_for = |literal: &Term| promised_member(task, &literal.and(&whole), movers.len(), facts);
        for guard in &mut transition.guards {
            let named = guard.formula.bind(&movers, &witnesses);
            guard.formula = with_binders(&with_members(&named, hidden, &member_for)?, &movers);
        }
        if whole.contains(|part| hidden(part) && !part.is_count()) {
            let formula = with_binders(&promised_of_the_others(task, &whole, movers.len(), facts)?, &movers);
            transition.guards.push(Fact { formula, span: transition.span.clone() });
        }
    }
    Ok(Some(model))
}

/// A formula that `formula` implies, in which each literal that has a `hidden` term gives way to the member that it promises.
fn with_members(
    formula: &Term,
    hidden: &impl Fn(&Term) -> bool,
    member_for: &impl Fn(&Term) -> Result<Option<Term>, GaveUp>,
) -> Result<Term, GaveUp> {
    let (atom, positive) = formula.atom();
    let weaken = |part: &Term| with_members(&part.with_sign(positive), hidden, member_for);
    Ok(match (atom.op(), positive) {
        _ if !formula.contains(hidden) => formula.clone(),
        (Op::And, true) | (Op::Or, false) => Term::all(atom.args().iter().map(weaken).collect::<Result<Vec<_>, _>>()?),
        (Op::Or, true) | (Op::And, false) => Term::any(atom.args().iter().map(weaken).collect::<Result<Vec<_>, _>>()?),
        (Op::Forall(_), _) => formula.weakened_without(hidden),
        _ => match member_for(formula)? {
            Some(member) => Term::exists(&[MEMBER], member),
            None => Term::truth(true),
        },
    })
}

/// As much as can be said, by the counted sets that it is in or outside, of some process wherever `premise` holds.
fn promised_member(task: Task, premise: &Term, witnesses: usize, facts: &[Term]) -> Result<Option<Term>, GaveUp> {
    let named = (0..witnesses.max(1)).map(Term::witness).collect_vec();
    let sets = counted_sets(task, premise, &named[..witnesses], facts);
    if sets.is_empty() {
        return Ok(None);
    }
    let mut query = Query::new(task.semantics(), Processes::Window(Window::over(named.clone())), task.budget)?;
    facts.iter().chain([premise]).try_for_each(|formula| query.assert(formula))?;
    let mut promised = Term::truth(true);
    for test in sets.iter().cloned().chain(sets.iter().map(Term::not)) {
        let narrower = promised.and(&test);
        let there_is_none = query.guarded(&Term::forall(&[MEMBER], narrower.not()))?;
        if !query.is_sat(&[there_is_none])? {
            promised = narrower;
        }
    }
    // What a witness of the premise is by itself owes nothing to the counts.
    let mut plain = Query::empty(task.semantics(), Processes::Window(Window::over(named)), task.budget);
    plain.assert(&premise.weakened_without(&Term::is_count))?;
    plain.assert(&Term::forall(&[MEMBER], promised.not()))?;
    Ok(plain.is_sat(&[])?.then_some(promised))
}

/// What `premise` says of all processes but its witnesses: that they are in a counted set, outside it, or unlike the first
/// witness there. That is what a barrier needs of its counter.
fn promised_of_the_others(task: Task, premise: &Term, witnesses: usize, facts: &[Term]) -> Result<Term, GaveUp> {
    let named = (0..=witnesses).map(Term::witness).collect_vec();
    let (other, movers) = named.split_last().expect("there is one more than the witnesses");
    let is_other = Term::all(movers.iter().map(|mover| Term::bound(MEMBER).differs(mover)));
    let said_of = |test: &Term, process: &Term| test.bind(&[MEMBER], std::slice::from_ref(process));
    let mut query = Query::new(task.semantics(), Processes::Window(Window::over(named.clone())), task.budget)?;
    facts.iter().chain([premise, &said_of(&is_other, other)]).try_for_each(|formula| query.assert(formula))?;
    let mut promised = Vec::new();
    for set in counted_sets(task, premise, movers, facts) {
        let unlike_the_first = movers.first().map(|mover| set.differs(&said_of(&set, mover)));
        for test in [set.clone(), set.not()].into_iter().chain(unlike_the_first) {
            let fails = query.guarded(&said_of(&test, other).not())?;
            if !query.is_sat(&[fails])? {
                promised.push(test);
                break;
            }
        }
    }
    Ok(Term::forall(&[MEMBER], is_other.implies(&Term::all(promised))))
}

/// The sets that `premise`, the `facts` and the model's own assumptions count.
fn counted_sets(task: Task, premise: &Term, named: &[Term], facts: &[Term]) -> Vec<Term> {
    let known = [premise].into_iter().chain(facts).chain(&task.semantics().legal);
    let counts = known.filter(|formula| formula.has_count()).flat_map(|formula| formula.collect(Term::is_count));
    counts.flat_map(|count| sets_of(&count, named)).unique().take(MAX_SETS).collect()
}

/// What `count` counts, for each choice among the `named` for the processes that it depends on.
fn sets_of(count: &Term, named: &[Term]) -> Vec<Term> {
    let free = count.free_binders();
    let choices = itertools::repeat_n(named.iter().cloned(), free.len()).multi_cartesian_product();
    let set = |closed: Term| match closed.op() {
        Op::Count(binder) => Some(closed.args()[0].bind(&[*binder], &[Term::bound(MEMBER)])),
        _ => None,
    };
    choices.filter_map(|ids| set(count.bind(&free, &ids))).collect()
}

/// `formula` with `binders[k]` for witness k.
fn with_binders(formula: &Term, binders: &[BinderId]) -> Term {
    formula.rename(&|op| Some(Term::bound(binders[op.as_witness()?])))
}
