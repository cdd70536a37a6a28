//! One of several steps, and formulas about the state after it.

use std::cell::RefCell;

use indexmap::IndexMap;
use indexmap::map::Slice;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Semantics, Step, name_witnesses};
use crate::budget::GaveUp;
use crate::logic::{Evaluator, Op, Sort, Term, Valuation};
use crate::model::{Role, VariableId, apply_updates, value_after};

/// Beyond this, no solver gets through one step.
const MAX_ALTERNATIVES: usize = 40_000;

/// Values for a cell, each with the alternatives that write it.
type Outcomes = IndexMap<Term, Vec<Term>, FxBuildHasher>;

pub struct Choice<'s> {
    semantics: &'s Semantics<'s>,
    pub steps: Vec<Step>,
    selector: Term,
    writers: FxHashMap<VariableId, Vec<usize>>,
    cells_after: RefCell<FxHashMap<Term, Term>>,
}

impl<'s> Choice<'s> {
    pub fn new(semantics: &'s Semantics<'s>, steps: Vec<Step>) -> Self {
        let sort = Sort::Enum { id: u32::MAX, size: steps.len().max(1) as u32 };
        let selector = Term::read(semantics.symbols[semantics.selector].symbol(0), sort, []);
        let mut writers: FxHashMap<VariableId, Vec<usize>> = FxHashMap::default();
        for (k, step) in steps.iter().enumerate() {
            step.updates
                .iter()
                .map(|update| update.variable)
                .unique()
                .for_each(|variable| writers.entry(variable).or_default().push(k));
        }
        Self { semantics, steps, selector, writers, cells_after: RefCell::default() }
    }

    /// One alternative for each step and each choice of its movers among `n` processes.
    pub fn among(semantics: &'s Semantics<'s>, steps: &[Step], n: usize) -> Result<Self, GaveUp> {
        let taken = steps.iter().flat_map(|step| {
            (1..=n).map(Term::id).permutations(step.movers.len()).map(|movers| step.taken_by(&movers))
        });
        let taken = taken.take(MAX_ALTERNATIVES + 1).collect_vec();
        if taken.len() > MAX_ALTERNATIVES {
            return Err(GaveUp::TooLarge);
        }
        Ok(Self::new(semantics, taken.into_iter().filter(|step| !step.guard.is_false()).collect()))
    }

    pub fn selects(&self, position: usize) -> Term {
        self.selector.equals(&Term::member(self.selector.sort(), position))
    }

    /// Which alternative `model` takes from the state in `frame`.
    pub fn selected<V: Valuation>(&self, model: &mut Evaluator<V>, frame: u32) -> usize {
        model.value(&self.semantics.shifted(&self.selector, frame)).to_i64().expect("a member is a small number")
            as usize
    }

    /// Some alternative is selected, and its guard holds. `prepare` is applied to each guard.
    pub fn guard(&self, mut prepare: impl FnMut(&Term) -> Term) -> Term {
        let guards = self.steps.iter().enumerate().map(|(k, step)| self.selects(k).implies(&prepare(&step.guard)));
        Term::all(guards.chain([Term::truth(!self.steps.is_empty())]))
    }

    /// The state after is legal, given that the state before is.
    fn keeps_legal(&self) -> Term {
        Term::all(self.semantics.legal.iter().filter_map(|fact| Some(self.after(fact)).filter(|after| after != fact)))
    }

    /// The whole condition for taking the step from a legal state.
    pub fn possible(&self) -> Term {
        self.guard(Term::clone).and(&self.keeps_legal())
    }

    /// `possible`, with witnesses for the guards' existentials after those of the movers; and their number in all.
    pub fn possible_with_witnesses(&self) -> (Term, usize) {
        let movers = self.steps.iter().flat_map(|step| &step.movers).filter(|mover| mover.has_named()).unique().count();
        let mut witnesses = movers;
        let guard = self.guard(|guard| {
            let (named, next) = name_witnesses(guard, movers);
            witnesses = witnesses.max(next);
            named
        });
        (guard.and(&self.keeps_legal()), witnesses)
    }

    /// `term` in the state after the step, as a term about the state before and the inputs.
    pub fn after(&self, term: &Term) -> Term {
        apply_updates(term, &mut |cell| self.cell_after(cell), &|cell| self.arbitrary_after(cell))
    }

    /// `after`, for a cell whose subscripts are known to be processes.
    pub fn cell_after(&self, cell: &Term) -> Term {
        let symbol = cell.as_symbol().filter(|symbol| symbol.frame == 0);
        let Some(writers) = symbol.and_then(|symbol| self.writers.get(&(symbol.id as VariableId))) else {
            return cell.clone();
        };
        if let Some(known) = self.cells_after.borrow().get(cell) {
            return known.clone();
        }
        // By the condition under which the cell is written, and then by value. With the condition stated once, a
        // test for one of many locations stays short.
        let mut writes: IndexMap<Term, Outcomes, FxBuildHasher> = IndexMap::default();
        for &k in writers {
            let after = value_after(&self.steps[k].updates, cell);
            let (condition, value) = match (after.op(), after.args()) {
                _ if after == *cell => continue,
                (Op::Ite, [condition, value, otherwise]) if otherwise == cell => (condition.clone(), value.clone()),
                _ => (Term::truth(true), after),
            };
            writes.entry(condition).or_default().entry(value).or_default().push(self.selects(k));
        }
        let value = writes.into_iter().fold(cell.clone(), |otherwise, (condition, outcomes)| {
            Term::ite(&any_selected(outcomes.as_slice()).and(&condition), value_among(outcomes.as_slice()), otherwise)
        });
        self.cells_after.borrow_mut().insert(cell.clone(), value.clone());
        value
    }

    /// What is read through `none` is chosen afresh by each transition, and lasts through delays.
    fn arbitrary_after(&self, cell: &Term) -> Term {
        let in_state = self.semantics.variable_of(cell).filter(|variable| variable.role != Role::Input);
        match in_state.filter(|_| cell.as_symbol().is_some_and(|symbol| symbol.frame == 0)) {
            Some(variable) => {
                let waits = Term::any(self.steps.iter().positions(Step::is_delay).map(|k| self.selects(k)));
                Term::ite(
                    &waits,
                    cell.clone(),
                    Term::read(variable.symbol(1), cell.sort(), cell.args().iter().cloned()),
                )
            }
            None => cell.clone(),
        }
    }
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
