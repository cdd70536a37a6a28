//! The polynomial comparisons that a model of the relaxation relies on, over plain variables.

use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Repairs;
use super::relaxation::Relaxation;
use crate::logic::{Evaluator, Frame, Op, Rational, Sort, Symbol, Term, Valuation, implicant};

type Model<'a> = Evaluator<'a, dyn Valuation + 'a>;

/// Any solution, put into the model in place of its numbers, satisfies the formulas that this came from. Each literal
/// is true in the model once its monomials are relaxed, so denying some of them together rules the model out.
pub(super) struct Conjunction {
    /// What each variable stands for: a cell as it is written, or an id.
    pub cells: IndexSet<Term, FxBuildHasher>,
    /// The value of each variable in the model.
    pub values: Vec<Rational>,
    pub literals: Vec<Term>,
}

impl Conjunction {
    /// `formulas` are relaxed, have no quantifier, and hold in `valuation`.
    pub fn new<'t>(
        formulas: impl Iterator<Item = &'t Term>,
        relaxation: &Relaxation,
        valuation: &dyn Valuation,
    ) -> Self {
        let model = &mut Evaluator::new(valuation);
        let mut settled = FxHashMap::default();
        let mut found = Vec::new();
        for formula in formulas {
            implicant(&settle(formula, model, &mut settled), model, &mut found);
        }
        let mut conjunction = Self { cells: IndexSet::default(), values: Vec::new(), literals: Vec::new() };
        for literal in found.iter().filter(|literal| matches!(literal.atom().0.op(), Op::Compare(_))) {
            let literal = conjunction.over_variables(literal, relaxation);
            conjunction.literals.push(literal);
        }
        conjunction.values = conjunction.cells.iter().map(|cell| model.value(cell)).collect();
        conjunction.equate_aliases(model);
        conjunction.hold_subscripts(&found);
        conjunction.literals.retain(|literal| !literal.is_true());
        conjunction
    }

    /// The variable at this position.
    pub fn variable(&self, position: usize) -> Term {
        let sort = if self.cells[position].sort().is_integral() { Sort::Int } else { Sort::Real };
        Term::read(Symbol { id: position as u32, frame: Frame::NOW }, sort, [])
    }

    fn variable_for(&mut self, cell: &Term) -> Term {
        let (position, _) = self.cells.insert_full(cell.clone());
        self.variable(position)
    }

    fn over_variables(&mut self, literal: &Term, relaxation: &Relaxation) -> Term {
        literal.rewrite(&mut |part| match (part.op(), relaxation.monomials.get(part)) {
            (Op::Not | Op::Compare(_) | Op::Sum(_), _) => None,
            (_, Some(monomial)) => Some(Term::product(monomial.args().iter().map(|factor| self.variable_for(factor)))),
            (_, None) => Some(self.variable_for(part)),
        })
    }

    /// The literal at this position, in the terms of the query.
    pub fn over_cells(&self, position: usize) -> Term {
        self.literals[position].rewrite(&mut |part| Some(self.cells[part.as_symbol()?.id as usize].clone()))
    }

    /// Two ways of writing one cell have one value.
    fn equate_aliases(&mut self, model: &mut Model) {
        let mut first_names = FxHashMap::default();
        for position in 0..self.cells.len() {
            let Some(address) = address(&self.cells[position], model) else { continue };
            match first_names.entry(address) {
                Entry::Occupied(first) => {
                    self.literals.push(self.variable(*first.get()).equals(&self.variable(position)))
                }
                Entry::Vacant(place) => drop(place.insert(position)),
            }
        }
    }

    /// Ids, and numbers in subscripts, decide which cells are meant, so they keep their values. Each gets two bounds,
    /// of which a conflict may need only one.
    fn hold_subscripts(&mut self, literals: &[Term]) {
        let everything = Term::raw(Op::And, Sort::Bool, literals.iter().cloned());
        let reads = everything.collect(|part| part.as_symbol().is_some());
        let subscripts =
            reads.iter().flat_map(Term::args).filter(|subscript| subscript.has_numeric_read()).collect_vec();
        for position in 0..self.cells.len() {
            let cell = &self.cells[position];
            if cell.sort().is_id() || subscripts.iter().any(|subscript| subscript.contains(|part| part == cell)) {
                let value = Term::number(self.values[position].clone());
                self.literals.push(self.variable(position).at_most(&value));
                self.literals.push(value.at_most(&self.variable(position)));
            }
        }
    }

    /// The cells of `valuation` to overwrite, so that the variables have these `values`.
    pub fn repairs(&self, values: &[Rational], valuation: &dyn Valuation) -> Repairs {
        let model = &mut Evaluator::new(valuation);
        let cells = self.cells.iter().zip(values);
        cells.filter_map(|(cell, value)| Some((address(cell, model)?, value.clone()))).collect()
    }
}

/// The symbol and the subscripts of a cell that holds a number.
fn address(cell: &Term, model: &mut Model) -> Option<(Symbol, Vec<Rational>)> {
    let symbol = cell.as_symbol().filter(|_| !cell.sort().is_id())?;
    Some((symbol, cell.args().iter().map(|subscript| model.value(subscript)).collect()))
}

/// `term` with the model's truth for each formula in it that reads no number.
fn settle(term: &Term, model: &mut Model, settled: &mut FxHashMap<Term, Term>) -> Term {
    if let Some(known) = settled.get(term) {
        return known.clone();
    }
    let result = match term.op() {
        _ if term.sort() == Sort::Bool && !term.has_numeric_read() => Term::truth(model.holds(term)),
        // These stop at the first operand that decides them.
        Op::And => Term::all(term.args().iter().map(|arg| settle(arg, model, settled))),
        Op::Or => Term::any(term.args().iter().map(|arg| settle(arg, model, settled))),
        _ => term.map_args(|arg| settle(arg, model, settled)),
    };
    settled.insert(term.clone(), result.clone());
    result
}
