//! The polynomial comparisons that a model of the relaxation relies on, over plain variables.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Repairs;
use super::relaxation::Relaxation;
use crate::logic::cube::entails;
use crate::logic::{Evaluator, Frame, Literals, Op, Rational, Sort, Symbol, Term, Valuation, implicant};

type Model<'a> = Evaluator<'a, dyn Valuation + 'a>;

/// Any solution, put into the model in place of its numbers, satisfies the formulas that this came from. The reasons
/// for each literal are true in the model once they are relaxed, so denying some of them rules the model out.
#[derive(Default)]
pub(super) struct Conjunction {
    /// What each variable stands for: an id, or a cell as it was first written.
    pub cells: IndexSet<Term, FxBuildHasher>,
    /// The value of each variable in the model.
    pub values: Vec<Rational>,
    /// Over the variables.
    pub literals: IndexSet<Term, FxBuildHasher>,
    /// For each literal, the same in the terms of the query.
    pub sources: Vec<Term>,
    /// Other ways of writing a cell, each with the position of its variable.
    aliases: FxHashMap<Term, usize>,
    /// The position of the variable for each cell that holds a number.
    addresses: IndexMap<(Symbol, Vec<Rational>), usize, FxBuildHasher>,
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
        let mut found = Literals::default();
        for formula in formulas {
            implicant(&settle(formula, model, &mut settled), model, &mut found);
        }
        let mut conjunction = Self::default();
        for relaxed in found.iter().filter(|literal| matches!(literal.atom().0.op(), Op::Compare(_))) {
            let source = map_operands(relaxed, &mut |part| relaxation.monomials.get(part).unwrap_or(part).clone());
            let literal = map_operands(&source, &mut |cell| conjunction.variable_for(cell, model));
            conjunction.add(literal, source);
        }
        conjunction.hold_subscripts(&Vec::from_iter(found), model);
        conjunction
    }

    /// Of two bounds on one polynomial, keeps the tighter.
    fn add(&mut self, literal: Term, source: Term) {
        if literal.is_true() || self.literals.iter().any(|known| entails(known, &literal)) {
            return;
        }
        while let Some(looser) = self.literals.iter().position(|known| entails(&literal, known)) {
            self.literals.swap_remove_index(looser);
            self.sources.swap_remove(looser);
        }
        self.literals.insert(literal);
        self.sources.push(source);
    }

    /// The variable at this position.
    pub fn variable(&self, position: usize) -> Term {
        let sort = if self.cells[position].sort().is_integral() { Sort::Int } else { Sort::Real };
        Term::read(Symbol { id: position as u32, frame: Frame::NOW }, sort, [])
    }

    /// Cells whose subscripts are equal in the model share a variable.
    fn variable_for(&mut self, cell: &Term, model: &mut Model) -> Term {
        if let Some(position) = self.cells.get_index_of(cell).or_else(|| self.aliases.get(cell).copied()) {
            return self.variable(position);
        }
        let unused = self.cells.len();
        let position = address(cell, model).map_or(unused, |address| *self.addresses.entry(address).or_insert(unused));
        if position == unused {
            self.cells.insert(cell.clone());
            self.values.push(model.value(cell));
        } else {
            self.aliases.insert(cell.clone(), position);
        }
        self.variable(position)
    }

    /// Formulas in the terms of the query which, together, say of the cells what this literal says of the variables.
    pub fn reasons_for(&self, literal: usize) -> Vec<Term> {
        let mut reasons = vec![self.sources[literal].clone()];
        map_operands(&self.sources[literal], &mut |cell| {
            reasons.extend(self.aliases.get(cell).map(|&position| cell.equals(&self.cells[position])));
            cell.clone()
        });
        reasons
    }

    /// Ids, and numbers in subscripts, decide which cells are meant, so they keep their values. Each gets two bounds,
    /// of which a conflict may need only one.
    fn hold_subscripts(&mut self, found: &[Term], model: &mut Model) {
        let everything = Term::raw(Op::And, Sort::Bool, found.iter().cloned());
        let reads = everything.collect(|part| part.as_symbol().is_some());
        let subscripts = reads.iter().flat_map(Term::args).filter(|subscript| subscript.has_numeric_read());
        let numbers = subscripts.flat_map(|subscript| subscript.collect(|part| part.as_symbol().is_some()));
        let ids = self.cells.iter().filter(|cell| cell.sort().is_id()).cloned();
        for held in ids.chain(numbers.filter(|cell| cell.sort() == Sort::Int)).unique().collect_vec() {
            let variable = self.variable_for(&held, model);
            let value = Term::number(model.value(&held));
            self.add(variable.at_most(&value), held.at_most(&value));
            self.add(value.at_most(&variable), value.at_most(&held));
        }
    }

    /// The cells to overwrite, so that the variables have these `values`.
    pub fn repairs(&self, values: &[Rational]) -> Repairs {
        self.addresses.iter().map(|(address, &position)| (address.clone(), values[position].clone())).collect()
    }
}

/// The inverse of `Conjunction::variable`.
pub(super) fn position(variable: &Term) -> usize {
    variable.as_symbol().expect("a variable has a symbol").id as usize
}

/// The comparison `literal`, with `map` applied to each cell and each id that it adds up or multiplies.
fn map_operands(literal: &Term, map: &mut impl FnMut(&Term) -> Term) -> Term {
    literal.rewrite(&mut |part| match part.op() {
        Op::Not | Op::Compare(_) | Op::Sum(_) | Op::Product => None,
        _ => Some(map(part)),
    })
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
