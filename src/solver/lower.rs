//! Turns enums into Booleans, and states what the sorts promise: one member, ids in range.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Population;
use super::bits::{Bits, FEW_MEMBERS, private};
use super::cases::{PossibleMembers, compared_one_by_one};
use crate::logic::{IntegerOp, Op, Sort, Symbol, Term};

/// The terms that a solver has been given so far, in their lowered forms.
pub(super) struct Lowering {
    population: Population,
    lowered: FxHashMap<Term, Term>,
    /// By an enum term and the position of a member.
    member_tests: FxHashMap<(Term, u32), Term>,
    possible_members: PossibleMembers,
    /// For each enum variable.
    bits: FxHashMap<Symbol, Bits>,
    private_symbols: u32,
    /// Those that have been met. Each differs from the others.
    slots: Vec<Term>,
    /// What the solver has yet to be told.
    facts: Vec<Term>,
    /// Bounds on ids cannot matter until ids are ordered or counted, so they wait here until then.
    withheld_bounds: Option<Vec<Term>>,
}

impl Lowering {
    pub fn new(population: Population) -> Self {
        Self {
            population,
            lowered: FxHashMap::default(),
            member_tests: FxHashMap::default(),
            possible_members: PossibleMembers::default(),
            bits: FxHashMap::default(),
            private_symbols: 0,
            slots: Vec::new(),
            facts: Vec::new(),
            withheld_bounds: (population == Population::Any).then(Vec::new),
        }
    }

    pub fn size(&self) -> Term {
        match self.population {
            Population::Any => Term::size(),
            Population::Exactly(n) => Term::id(n),
        }
    }

    pub fn fresh_symbol(&mut self) -> Symbol {
        self.private_symbols += 1;
        private(self.private_symbols - 1)
    }

    /// What the sorts promise of all that has been lowered since the last call.
    pub fn take_facts(&mut self) -> Vec<Term> {
        std::mem::take(&mut self.facts)
    }

    /// `term` with no enum and no integer operator in it, and with a number for `N` if that is fixed.
    pub fn lower(&mut self, term: &Term) -> Term {
        match term.op() {
            Op::Value(_) | Op::Bound(_) => return term.clone(),
            Op::Read(_) if term.sort() == Sort::Bool && term.args().is_empty() => return term.clone(),
            Op::Not => return term.map_args(|arg| self.lower(arg)),
            _ => {}
        }
        if let Some(known) = self.lowered.get(term) {
            return known.clone();
        }
        let lowered = match (term.op(), term.args()) {
            (Op::Eq, [a, b]) if matches!(a.sort(), Sort::Enum { .. }) => self.same_member(a, b),
            (Op::Size, _) => self.size(),
            (Op::Integer(operator), [a, b]) => self.integer(*operator, a, b),
            (Op::Compare(relation), [sum]) => match compared_one_by_one(sum, *relation) {
                Some(cases) => self.lower(&cases),
                None => term.map_args(|arg| self.lower(arg)),
            },
            _ => term.map_args(|arg| self.lower(arg)),
        };
        self.state_facts_about(term, &lowered);
        self.lowered.insert(term.clone(), lowered.clone());
        lowered
    }

    /// Each of the operators comes down to quotients.
    fn integer(&mut self, operator: IntegerOp, a: &Term, b: &Term) -> Term {
        match operator {
            IntegerOp::BitAnd => self.lower(&Term::bit_and_by_remainders(a, b)),
            IntegerOp::Mod => {
                let quotient = self.lower(&Term::integer(IntegerOp::Div, a, b));
                self.lower(a).minus(&self.lower(b).multiplied_by(&quotient))
            }
            IntegerOp::Div => {
                let dividend = self.lower(a);
                let divisor = self.lower(b);
                self.quotient(&dividend, &divisor)
            }
        }
    }

    /// A new integer, with the facts that leave it one value.
    fn quotient(&mut self, dividend: &Term, divisor: &Term) -> Term {
        let binders = [dividend, divisor].into_iter().flat_map(Term::free_binders).unique();
        let quotient = Term::read(self.fresh_symbol(), Sort::Int, binders.map(Term::bound));
        let remainder = dividend.minus(&divisor.multiplied_by(&quotient));
        let zero = Term::int(0);
        let is_below_divisor = remainder.less(divisor).or(&remainder.less(&zero.minus(divisor)));
        let is_remainder = zero.at_most(&remainder).and(&is_below_divisor);
        self.facts.push(Term::ite(&divisor.equals(&zero), quotient.equals(&zero), is_remainder).closed());
        quotient
    }

    /// The facts are built raw, since the constructors take them for granted and would simplify them away.
    fn state_facts_about(&mut self, term: &Term, lowered: &Term) {
        match term.op() {
            Op::Slot(_) | Op::Witness(_) => {
                let raw_difference = |other: &Term| Term::raw(Op::Eq, Sort::Bool, [term.clone(), other.clone()]).not();
                self.facts.push(raw_difference(&Term::none()));
                if matches!(term.op(), Op::Slot(_)) {
                    self.facts.extend(self.slots.iter().map(raw_difference));
                    self.slots.push(term.clone());
                }
                self.bound_id(term);
            }
            Op::Read(_) if term.sort() == Sort::Index => self.bound_id(lowered),
            Op::Size if self.population == Population::Any => {
                self.facts.push(Term::raw(Op::Less, Sort::Bool, [Term::none(), Term::size()]));
                self.release_bounds();
            }
            Op::Less | Op::Forall(_) => self.release_bounds(),
            Op::Sum(_) | Op::Product | Op::Integer(_) | Op::Compare(_)
                if term.args().iter().any(|arg| arg.sort().is_id()) =>
            {
                self.release_bounds()
            }
            Op::Ite if !term.sort().is_id() && term.args().iter().any(|arg| arg.sort().is_id()) => {
                self.release_bounds()
            }
            _ => {}
        }
    }

    /// States that `id` lies from 0 to N. For a fixed N it lists the values, which the SAT core needs.
    fn bound_id(&mut self, id: &Term) {
        let bounds = match self.population {
            Population::Exactly(n) if !id.has_bound() => Term::any((0..=n).map(|k| id.equals(&Term::id(k)))),
            _ => {
                let not_less = |a: &Term, b: &Term| Term::raw(Op::Less, Sort::Bool, [a.clone(), b.clone()]).not();
                not_less(id, &Term::none()).and(&not_less(&self.size(), id)).closed()
            }
        };
        self.withheld_bounds.as_mut().unwrap_or(&mut self.facts).push(bounds);
    }

    fn release_bounds(&mut self) {
        self.facts.extend(self.withheld_bounds.take().into_iter().flatten());
    }

    /// The lowered equation of two enum terms.
    fn same_member(&mut self, a: &Term, b: &Term) -> Term {
        let position = |term: &Term| term.as_value().and_then(|value| value.to_i64()).map(|k| k as u32);
        match (position(a), position(b)) {
            (Some(k), _) => self.is_member(b, k),
            (_, Some(k)) => self.is_member(a, k),
            _ => Term::all((0..members(a)).map(|k| self.is_member(a, k).equals(&self.is_member(b, k)))),
        }
    }

    /// The lowered test that an enum term is the member at `position`.
    fn is_member(&mut self, term: &Term, position: u32) -> Term {
        if let Some(value) = term.as_value() {
            return Term::truth(value.to_i64() == Some(position.into()));
        }
        // Otherwise the test for each member would walk through the cases of all the others.
        if members(term) > FEW_MEMBERS && !self.possible_members.include(term, position) {
            return Term::truth(false);
        }
        let key = (term.clone(), position);
        if let Some(known) = self.member_tests.get(&key) {
            return known.clone();
        }
        let test = match (term.op(), term.args()) {
            (Op::Ite, [condition, then, otherwise]) => {
                Term::ite(&self.lower(condition), self.is_member(then, position), self.is_member(otherwise, position))
            }
            (Op::Read(symbol), _) => self.bit_of_cell(*symbol, term, position),
            _ => unreachable!("an enum term is a member, a cell or a choice"),
        };
        self.member_tests.insert(key, test.clone());
        test
    }

    fn bit_of_cell(&mut self, symbol: Symbol, cell: &Term, position: u32) -> Term {
        let size = members(cell);
        let subscripts = cell.args().iter().map(|subscript| self.lower(subscript)).collect_vec();
        let bits = self.bits.entry(symbol).or_insert_with(|| {
            let first = self.private_symbols;
            self.private_symbols += Bits::symbols_for(size);
            Bits::new(first, size)
        });
        bits.test(&subscripts, position, &mut self.facts)
    }

    /// The member that a cell of `symbol` holds, given which of its bits are set.
    pub fn decode(&self, symbol: Symbol, is_set: impl Fn(Symbol) -> bool) -> i64 {
        self.bits.get(&symbol).map_or(0, |bits| bits.decode(is_set)).into()
    }
}

fn members(term: &Term) -> u32 {
    let Sort::Enum { size, .. } = term.sort() else { unreachable!("only enum terms have members") };
    size
}
