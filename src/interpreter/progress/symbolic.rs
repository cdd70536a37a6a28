//! States whose cells are terms over unknowns, and the model's formulas and transitions on them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::unknowns::Unknowns;
use crate::base::source::Span;
use crate::interpreter::{Instance, Reading};
use crate::logic::{BinderId, Op, Rational, Sort, Term};
use crate::model::{Fact, OWN, Transition, Variable, VariableId, admits};

/// A formula over the unknowns, and the text that asks for it.
pub struct Condition<'m> {
    pub formula: Term,
    pub span: &'m Span,
}

pub fn all_of(conditions: &[Condition]) -> Term {
    Term::all(conditions.iter().map(|condition| condition.formula.clone()))
}

/// `value` as a cell of a symbolic state, where all but truths are numbers.
pub fn constant(value: &Rational, sort: Sort) -> Term {
    if sort == Sort::Bool { Term::truth(!value.is_zero()) } else { Term::number(value.clone()) }
}

/// The value of a choice, or of a read through `none`. With `None` it may be anything, and is one more unknown.
pub type Outside<'a> = &'a dyn Fn(&Reading) -> Option<Rational>;

/// A state in terms of unknowns.
pub struct Symbolic<'a, 'm> {
    instance: &'a Instance<'m>,
    unknowns: &'a Unknowns,
    /// In the order of a [`State`](crate::interpreter::State).
    pub cells: Vec<Term>,
    outside: Outside<'a>,
    readings: RefCell<BTreeMap<Reading, Term>>,
    values: RefCell<FxHashMap<Term, Term>>,
}

impl<'a, 'm> Symbolic<'a, 'm> {
    pub fn new(instance: &'a Instance<'m>, unknowns: &'a Unknowns, cells: Vec<Term>, outside: Outside<'a>) -> Self {
        Self { instance, unknowns, cells, outside, readings: RefCell::default(), values: RefCell::default() }
    }

    /// What `term` comes to here, with `processes` for `binders`.
    pub fn value_for(&self, term: &Term, binders: &[BinderId], processes: &[i64]) -> Term {
        self.value(&term.bind(binders, &processes.iter().map(|&process| Term::id(process as usize)).collect_vec()))
    }

    /// What the closed `term` comes to here.
    pub fn value(&self, term: &Term) -> Term {
        if let Some(known) = self.values.borrow().get(term) {
            return known.clone();
        }
        let args = term.args();
        let value = match term.op() {
            Op::Value(value) => constant(value, term.sort()),
            Op::Size => Term::int(self.instance.n as i64),
            Op::Read(symbol) => {
                let subscripts = args.iter().map(|subscript| self.value(subscript)).collect_vec();
                self.read(symbol.id as VariableId, &subscripts)
            }
            Op::Forall(binder) => Term::all(self.processes().map(|each| self.value_for(&args[0], &[*binder], &[each]))),
            Op::Count(binder) => {
                Term::how_many(self.processes().map(|each| self.value_for(&args[0], &[*binder], &[each])))
            }
            Op::Ite => match self.value(&args[0]) {
                condition if condition.is_true() => self.value(&args[1]),
                condition if condition.is_false() => self.value(&args[2]),
                condition => Term::ite(&condition, self.value(&args[1]), self.value(&args[2])),
            },
            _ => term.with_args(args.iter().map(|arg| self.value(arg))),
        };
        self.values.borrow_mut().insert(term.clone(), value.clone());
        value
    }

    fn processes(&self) -> std::ops::RangeInclusive<i64> {
        1..=self.instance.n as i64
    }

    fn read(&self, id: VariableId, subscripts: &[Term]) -> Term {
        let variable = &self.instance.model.variables[id];
        if let Some(open) = subscripts.iter().position(|subscript| subscript.as_value().is_none()) {
            return self.read_by_cases(variable, subscripts, open);
        }
        let subscripts = subscripts.iter().filter_map(Term::as_value).cloned().collect_vec();
        if let Some(position) = self.instance.position(id, &subscripts) {
            return self.cells[position].clone();
        }
        let mut readings = self.readings.borrow_mut();
        let value = readings.entry((id, subscripts)).or_insert_with_key(|reading| match (self.outside)(reading) {
            Some(value) => constant(&value, variable.sort),
            None => self.unknowns.value_of(variable, self.instance.n),
        });
        value.clone()
    }

    /// A case for each value of the subscript at `open`.
    fn read_by_cases(&self, variable: &Variable, subscripts: &[Term], open: usize) -> Term {
        let subscript = &subscripts[open];
        let at = |id: i64| {
            let mut subscripts = subscripts.to_vec();
            subscripts[open] = Term::int(id);
            self.read(variable.id, &subscripts)
        };
        let mut value = at(0);
        if !self.unknowns.entail(&Term::truth(true), &self.is_index(subscript)) {
            self.unknowns.loosen();
            let elsewhere = self.unknowns.value_of(variable, self.instance.n);
            value = Term::ite(&subscript.equals(&Term::int(0)), value, elsewhere);
        }
        self.processes().fold(value, |value, id| Term::ite(&subscript.equals(&Term::int(id)), at(id), value))
    }

    fn is_index(&self, value: &Term) -> Term {
        Term::int(0).at_most(value).and(&value.at_most(&Term::int(self.instance.n as i64)))
    }

    /// The guards of `transition`, as `movers` take it.
    pub fn guards(&self, transition: &'m Transition, movers: &[i64]) -> impl Iterator<Item = Condition<'m>> {
        let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
        transition.guards.iter().map(move |guard| self.condition(guard, &binders, movers))
    }

    fn condition(&self, fact: &'m Fact, binders: &[BinderId], processes: &[i64]) -> Condition<'m> {
        Condition { formula: self.value_for(&fact.formula, binders, processes), span: &fact.span }
    }

    /// The cells after `movers` have taken `transition`.
    pub fn cells_after(&self, transition: &Transition, movers: &[i64]) -> Vec<Term> {
        let mut next = self.cells.clone();
        for update in &transition.updates {
            let binders = transition.movers.iter().map(|mover| mover.id).chain(update.binders.clone()).collect_vec();
            for each in self.instance.tuples(update.binders.len()) {
                let value = |term: &Term| self.value_for(term, &binders, &[movers, &each].concat());
                let condition = value(&update.condition);
                if condition.is_false() {
                    continue;
                }
                let subscripts = update.subscripts.iter().map(value).collect_vec();
                let cells = self.instance.tuples(subscripts.len()).zip(self.instance.positions(update.variable));
                for (cell, position) in cells {
                    let is_meant = subscripts.iter().zip(cell).map(|(written, id)| written.equals(&Term::int(id)));
                    let is_written = Term::all(is_meant).and(&condition);
                    if !is_written.is_false() {
                        next[position] = Term::ite(&is_written, value(&update.value), next[position].clone());
                    }
                }
            }
        }
        next
    }

    /// All that must hold in every state and does not plainly hold here: types, constraints and invariants.
    pub fn legality(&self) -> Vec<Condition<'m>> {
        let model = self.instance.model;
        let mut conditions = Vec::new();
        for (variable, cell) in self.instance.cell_variables().zip(&self.cells) {
            let formula = match variable.sort {
                Sort::Index => self.is_index(cell),
                sort => admits(sort, variable.floor, cell),
            };
            conditions.push(Condition { formula, span: &variable.span });
        }
        conditions
            .extend(model.assumptions.iter().chain(&model.constraints).map(|fact| self.condition(fact, &[], &[])));
        conditions.extend(self.where_occupied(|location| &location.invariants, true));
        conditions.retain(|condition| !condition.formula.is_true());
        conditions
    }

    /// That no stop holds.
    pub fn running(&self) -> Vec<Condition<'m>> {
        let mut conditions = self.where_occupied(|location| &location.stops, false);
        for stop in &self.instance.model.stops {
            conditions.push(Condition { formula: self.value(&stop.formula).not(), span: &stop.span });
        }
        conditions
    }

    /// That the `facts` of each location have this `truth`, for each process that is there.
    fn where_occupied(
        &self,
        facts: fn(&'m crate::model::Location) -> &'m Vec<Fact>,
        truth: bool,
    ) -> Vec<Condition<'m>> {
        let mut conditions = Vec::new();
        for automaton in &self.instance.model.automata {
            for (process, place) in (1..).zip(&self.cells[self.instance.positions(automaton.location)]) {
                for (position, location) in (0..).zip(&automaton.locations) {
                    let is_there = place.equals(&Term::int(position));
                    for fact in facts(location).iter().filter(|_| !is_there.is_false()) {
                        let value = self.value_for(&fact.formula, &[OWN], &[process]);
                        let formula = is_there.implies(&value.with_sign(truth));
                        conditions.push(Condition { formula, span: &fact.span });
                    }
                }
            }
        }
        conditions
    }
}
