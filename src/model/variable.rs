//! Variables, with what their types allow and how time moves them.

use super::CELL;
use crate::base::source::Span;
use crate::logic::{Frame, Rational, Relation, Sort, Symbol, Term};

pub type VariableId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A parameter, or a constant of each process.
    Constant,
    State,
    /// Chosen afresh for each step; no part of the state.
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floor {
    NonNegative,
    Positive,
}

/// A closed interval of rates; a missing end is unbounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub lower: Option<Rational>,
    pub upper: Option<Rational>,
}

impl Rate {
    pub const ANY: Self = Self { lower: None, upper: None };

    pub fn exactly(rate: Rational) -> Self {
        Self { lower: Some(rate.clone()), upper: Some(rate) }
    }

    /// The rates `r` that meet `coefficient * r + offset`, compared with zero. A strict bound is taken as a weak one.
    pub fn solving(coefficient: &Rational, offset: &Rational, relation: Relation) -> Self {
        let bound = -&(offset / coefficient);
        match relation {
            Relation::Eq => Self::exactly(bound),
            _ if coefficient.sign().is_gt() => Self { lower: None, upper: Some(bound) },
            _ => Self { lower: Some(bound), upper: None },
        }
    }

    pub fn fixed(&self) -> Option<&Rational> {
        self.lower.as_ref().filter(|_| self.lower == self.upper)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let upper = self.upper.iter().chain(&other.upper).min().cloned();
        Self { lower: self.lower.clone().max(other.lower.clone()), upper }
    }

    pub fn is_empty(&self) -> bool {
        self.upper.is_some() && self.lower > self.upper
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub id: VariableId,
    /// As written outside its automaton: `x`, `gate.y`, `q`, `q[gate]`.
    pub name: String,
    pub span: Span,
    pub sort: Sort,
    /// How many processes subscript it.
    pub rank: usize,
    pub floor: Option<Floor>,
    pub role: Role,
    /// Its rate wherever no occupied location gives one.
    pub rate: Rate,
    /// Whether time can change it anywhere.
    pub continuous: bool,
}

impl Variable {
    pub fn read(&self, subscripts: impl IntoIterator<Item = Term>) -> Term {
        Term::read(self.symbol(0), self.sort, subscripts)
    }

    /// A constant array has frames too, as what is read from it through `none` may change.
    pub fn symbol(&self, frame: u32) -> Symbol {
        self.symbol_in(Frame::State(frame))
    }

    pub fn symbol_in(&self, frame: Frame) -> Symbol {
        let is_shared = self.role == Role::Constant && self.rank == 0;
        Symbol { id: self.id as u32, frame: if is_shared { Frame::NOW } else { frame } }
    }

    /// Subscripts that stand for any of its cells.
    pub fn any_cell(&self) -> Vec<Term> {
        CELL[..self.rank].iter().map(|&binder| Term::bound(binder)).collect()
    }

    pub fn admits(&self, value: &Term) -> Term {
        admits(self.sort, self.floor, value)
    }

    /// Like `admits`, for a solver to which an `index` is any integer.
    pub fn promises(&self, value: &Term) -> Term {
        if self.sort == Sort::Index { is_index(value) } else { self.admits(value) }
    }

    /// A value that is always of its type.
    pub fn plainest_value(&self) -> Rational {
        (self.floor == Some(Floor::Positive)).into()
    }
}

/// The formula that says that `value`, whose sort fits the type, lies within it.
pub fn admits(sort: Sort, floor: Option<Floor>, value: &Term) -> Term {
    match floor {
        Some(Floor::NonNegative) => Term::int(0).at_most(value),
        Some(Floor::Positive) => Term::int(0).less(value),
        None if sort == Sort::Index && value.sort() != Sort::Index => is_index(value),
        None => Term::truth(true),
    }
}

/// That `value` is a process or `none`.
fn is_index(value: &Term) -> Term {
    Term::none().at_most(value).and(&value.at_most(&Term::size()))
}
