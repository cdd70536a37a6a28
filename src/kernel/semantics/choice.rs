//! One of several steps, and the weakest precondition of a term under it.
//!
//! Steps are functions of the state and the inputs, so the state after one needs no symbols of its own: a cell after
//! the step is a term about the state before (Dijkstra's substitution rule), with a case for each step that writes it.

use std::cell::RefCell;

use indexmap::IndexMap;
use indexmap::map::Slice;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Semantics, Step};
use crate::base::budget::GaveUp;
use crate::kernel::skolem::skolemize;
use crate::logic::{Evaluator, Frame, Op, Sort, Term, Valuation};
use crate::model::{Role, VariableId, apply_updates, value_after};

/// Beyond this, no solver gets through one step.
const MAX_ALTERNATIVES: usize = 40_000;

/// Values for a cell, each with the selections of the steps that write it.
type Outcomes = IndexMap<Term, Vec<Term>, FxBuildHasher>;

/// A selector picks exactly one of `steps`.
pub struct Choice<'s> {
    semantics: &'s Semantics<'s>,
    pub steps: Vec<Step>,
    selector: Term,
    /// For each variable, the steps that update it.
    writers: FxHashMap<VariableId, Vec<usize>>,
    cells_after: RefCell<FxHashMap<Term, Term>>,
}

impl<'s> Choice<'s> {
    pub fn new(semantics: &'s Semantics<'s>, steps: Vec<Step>) -> Self {
        let sort = Sort::Enum { id: None, size: steps.len().max(1) as u32 };
        let selector = Term::read(semantics.symbols[semantics.selector].symbol(0), sort, []);
        let mut writers: FxHashMap<VariableId, Vec<usize>> = FxHashMap::default();
        for (position, step) in steps.iter().enumerate() {
            for variable in step.updates.iter().map(|update| update.variable).unique() {
                writers.entry(variable).or_default().push(position);
            }
        }
        Self { semantics, steps, selector, writers, cells_after: RefCell::default() }
    }

    /// One alternative for each step and each choice of its movers among `n` processes.
    pub fn among(semantics: &'s Semantics<'s>, steps: &[Step], n: usize) -> Result<Self, GaveUp> {
        let mut alternatives = Vec::new();
        for step in steps {
            for movers in (1..=n).map(Term::id).permutations(step.movers.len()) {
                if alternatives.len() == MAX_ALTERNATIVES {
                    return Err(GaveUp::TooLarge);
                }
                alternatives.push(step.taken_by(&movers));
            }
        }
        alternatives.retain(|step| !step.guard.is_false());
        Ok(Self::new(semantics, alternatives))
    }

    /// The formula that says that the step at `position` is the one taken.
    pub fn selects(&self, position: usize) -> Term {
        self.selector.equals(&Term::member(self.selector.sort(), position))
    }

    /// Which step `model` takes from the state in `frame`.
    pub fn selected<V: Valuation>(&self, model: &mut Evaluator<V>, frame: u32) -> usize {
        let member = model.value(&self.semantics.shifted(&self.selector, frame));
        member.to_i64().expect("a member is a small number") as usize
    }

    /// Some step is selected, and its guard holds.
    pub fn guard(&self) -> Term {
        self.guard_after(Term::clone)
    }

    fn guard_after(&self, mut prepare: impl FnMut(&Term) -> Term) -> Term {
        let guards = self.steps.iter().enumerate().map(|(k, step)| self.selects(k).implies(&prepare(&step.guard)));
        Term::all(guards.chain([Term::truth(!self.steps.is_empty())]))
    }

    /// The state after is legal, given that the state before is.
    fn keeps_legal(&self) -> Term {
        let changed = self.semantics.legal.iter().filter_map(|fact| {
            let after = self.after(fact);
            (after != *fact).then_some(after)
        });
        Term::all(changed)
    }

    /// The whole condition for taking the step from a legal state.
    pub fn possible(&self) -> Term {
        self.guard().and(&self.keeps_legal())
    }

    /// `possible` with the guards skolemised, and the number of witnesses. Those of the movers come first. The steps
    /// share the rest, as only one is taken.
    pub fn possible_with_witnesses(&self) -> (Term, usize) {
        let movers = self.steps.iter().flat_map(|step| &step.movers).filter(|mover| mover.has_named());
        let first_free = movers.unique().count();
        let mut witnesses = first_free;
        let guard = self.guard_after(|guard| {
            let (named, next) = skolemize(guard, first_free);
            witnesses = witnesses.max(next);
            named
        });
        (guard.and(&self.keeps_legal()), witnesses)
    }

    /// `term` in the state after the step, as a term about the state before and the inputs.
    pub fn after(&self, term: &Term) -> Term {
        apply_updates(term, &mut |cell| self.cell_after(cell), &|cell| self.arbitrary_after(cell))
    }

    /// The content of `cell` after the step. Its subscripts must be processes.
    pub fn cell_after(&self, cell: &Term) -> Term {
        let symbol = cell.as_symbol().filter(|symbol| symbol.frame == Frame::NOW);
        let Some(writers) = symbol.and_then(|symbol| self.writers.get(&(symbol.id as VariableId))) else {
            return cell.clone();
        };
        if let Some(known) = self.cells_after.borrow().get(cell) {
            return known.clone();
        }
        // By the condition under which the cell is written, and then by value. With the condition stated once, a
        // test for one of many locations stays short.
        let mut writes: IndexMap<Term, Outcomes, FxBuildHasher> = IndexMap::default();
        for &position in writers {
            let after = balanced(value_after(&self.steps[position].updates, cell), cell);
            let (condition, value) = match (after.op(), after.args()) {
                _ if after == *cell => continue,
                (Op::Ite, [condition, value, otherwise]) if otherwise == cell => (condition.clone(), value.clone()),
                _ => (Term::truth(true), after),
            };
            writes.entry(condition).or_default().entry(value).or_default().push(self.selects(position));
        }
        let mut content = cell.clone();
        for (condition, outcomes) in writes {
            let is_written = any_selected(outcomes.as_slice()).and(&condition);
            content = Term::ite(&is_written, value_among(outcomes.as_slice()), content);
        }
        self.cells_after.borrow_mut().insert(cell.clone(), content.clone());
        content
    }

    /// What is read through `none` is chosen afresh by each transition, in frame 1, and lasts through delays.
    fn arbitrary_after(&self, cell: &Term) -> Term {
        let is_now = cell.as_symbol().is_some_and(|symbol| symbol.frame == Frame::NOW);
        match self.semantics.variable_of(cell) {
            Some(variable) if is_now && variable.role != Role::Input => {
                let waits = Term::any(self.steps.iter().positions(Step::is_delay).map(|k| self.selects(k)));
                let fresh = Term::read(variable.symbol(1), cell.sort(), cell.args().iter().cloned());
                Term::ite(&waits, cell.clone(), fresh)
            }
            _ => cell.clone(),
        }
    }
}

/// `value`, with a long chain `if a then x else if b then y else ... cell` as a balanced tree that means the same.
///
/// A label with many edges gives such a chain, and a test for one location would otherwise go down all of it.
fn balanced(value: Term, cell: &Term) -> Term {
    let mut conditions = Vec::new();
    let mut values = Vec::new();
    let mut rest = &value;
    while let (Op::Ite, [condition, then, otherwise]) = (rest.op(), rest.args()) {
        conditions.push(condition.clone());
        values.push(then.clone());
        rest = otherwise;
    }
    if rest != cell || conditions.len() < 2 || !cell.args().is_empty() || value.has_quantifier() {
        return value;
    }
    Term::ite(&Term::any(conditions.iter().cloned()), first_that_applies(&conditions, &values), cell.clone())
}

/// The value of the first of `conditions` that holds, given that one does.
fn first_that_applies(conditions: &[Term], values: &[Term]) -> Term {
    if let [only] = values {
        return only.clone();
    }
    let half = values.len() / 2;
    let early = first_that_applies(&conditions[..half], &values[..half]);
    let late = first_that_applies(&conditions[half..], &values[half..]);
    Term::ite(&Term::any(conditions[..half].iter().cloned()), early, late)
}

fn any_selected(outcomes: &Slice<Term, Vec<Term>>) -> Term {
    Term::any(outcomes.values().flatten().cloned())
}

/// The value of whichever of `outcomes` is selected, as a balanced tree of `if`s.
fn value_among(outcomes: &Slice<Term, Vec<Term>>) -> Term {
    match outcomes.split_at(outcomes.len() / 2) {
        (left, only) if left.is_empty() => only.keys().next().expect("a write has a value").clone(),
        (left, right) => Term::ite(&any_selected(left), value_among(left), value_among(right)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::{Frame, Symbol};

    #[test]
    fn a_balanced_chain_picks_the_same_value_whatever_conditions_hold() {
        let read = |id, sort| Term::read(Symbol { id, frame: Frame::NOW }, sort, []);
        let cell = read(9, Sort::Int);
        let link = |rest, k: u32| Term::ite(&read(k, Sort::Bool), Term::int(k.into()), rest);
        let chain = (0..5).fold(cell.clone(), link);
        let tree = balanced(chain.clone(), &cell);
        assert_ne!(tree, chain);
        for truths in 0..32 {
            let mut truth_of = |part: &Term| {
                let condition = part.as_symbol().filter(|_| part.sort() == Sort::Bool)?;
                Some(Term::truth(truths >> condition.id & 1 == 1))
            };
            assert_eq!(tree.rewrite(&mut truth_of), chain.rewrite(&mut truth_of), "{truths:05b}");
        }
    }
}
