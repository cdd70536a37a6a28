//! The linear relaxation: each monomial is replaced by a cell of its own, its stand-in.
//!
//! Invariant: every model of a formula becomes a model of its relaxation, and of every fact made here, once each
//! stand-in is given the value of its monomial.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::logic::{Frame, Op, Rational, Sort, Symbol, Term};

/// The array that each factor of a monomial reads, or `None` for an id such as `N`. Monomials of one shape share an
/// array of stand-ins, so they agree wherever their subscripts do.
type Shape = Vec<Option<Symbol>>;

#[derive(Default)]
pub(super) struct Relaxation {
    relaxed: FxHashMap<Term, Term>,
    arrays: FxHashMap<Shape, Symbol>,
    symbols: u32,
    /// By their stand-ins, in the order that they were met. They hold no `if`.
    pub monomials: IndexMap<Term, Term, FxBuildHasher>,
    /// Relaxed facts about the monomials that have been met since these were last taken.
    pub facts: Vec<Term>,
}

impl Relaxation {
    /// `term` with a stand-in for each monomial.
    pub fn relax(&mut self, term: &Term) -> Term {
        if !term.has_product() {
            return term.clone();
        }
        if let Some(known) = self.relaxed.get(term) {
            return known.clone();
        }
        let relaxed = match term.op() {
            Op::Product => self.relax_monomial(term),
            _ => term.map_args(|arg| self.relax(arg)),
        };
        self.relaxed.insert(term.clone(), relaxed.clone());
        relaxed
    }

    fn relax_monomial(&mut self, monomial: &Term) -> Term {
        // Conditionals move out, so that the same monomial is recognised in whichever branch it arises.
        if let Some(choice) = monomial.find(&mut |part| *part.op() == Op::Ite) {
            let condition = &choice.args()[0];
            let [then, otherwise] = [true, false].map(|truth| monomial.replace(condition, &Term::truth(truth)));
            return Term::ite(&self.relax(condition), self.relax(&then), self.relax(&otherwise));
        }
        if monomial.args().iter().any(Term::has_product) {
            let with_linear_subscripts = monomial.map_args(|factor| self.relax(factor));
            return self.relax(&with_linear_subscripts);
        }
        let stand_in = self.stand_in(monomial);
        if self.monomials.insert(stand_in.clone(), monomial.clone()).is_none() {
            let signs = self.signs_around(monomial, &Rational::ZERO, &Rational::ZERO);
            self.facts.push(signs.closed());
        }
        stand_in
    }

    fn stand_in(&mut self, monomial: &Term) -> Term {
        let shape = monomial.args().iter().map(Term::as_symbol).collect();
        let unused = self.fresh_symbol();
        let array = *self.arrays.entry(shape).or_insert(unused);
        let subscripts = monomial.args().iter().flat_map(|factor| match factor.op() {
            Op::Read(_) => factor.args(),
            _ => std::slice::from_ref(factor),
        });
        Term::read(array, monomial.sort(), subscripts.cloned())
    }

    /// The rule of signs for `(x - a) * (y - b)`, relaxed, where `x` and `y` are the `halves` of `monomial`. It fixes
    /// the stand-in where `x = a` or `y = b`, and elsewhere puts it on the right side of the tangent plane.
    pub fn signs_around(&mut self, monomial: &Term, a: &Rational, b: &Rational) -> Term {
        let [x, y] = halves(monomial);
        let left = x.minus(&Term::number(a.clone()));
        let right = y.minus(&Term::number(b.clone()));
        let product = left.multiplied_by(&right);
        let zero = Term::int(0);
        let mut rules = Vec::new();
        for left_sign in [1, -1] {
            for right_sign in [1, -1] {
                let signed = |term: &Term, sign: i64| term.times(&sign.into());
                let parts = [signed(&left, left_sign), signed(&right, right_sign)];
                let product = signed(&product, left_sign * right_sign);
                rules.push(Term::all(parts.iter().map(|part| zero.at_most(part))).implies(&zero.at_most(&product)));
                rules.push(Term::all(parts.iter().map(|part| zero.less(part))).implies(&zero.less(&product)));
            }
        }
        // The rules mention the monomial itself, which is known by now.
        self.relax(&Term::all(rules))
    }

    /// A Boolean that nothing else mentions.
    pub fn flag(&mut self) -> Term {
        Term::read(self.fresh_symbol(), Sort::Bool, [])
    }

    fn fresh_symbol(&mut self) -> Symbol {
        self.symbols += 1;
        Symbol { id: self.symbols, frame: Frame::Relaxation }
    }
}

/// The first factor of a monomial, and the product of the others.
pub(super) fn halves(monomial: &Term) -> [Term; 2] {
    let (first, others) = monomial.args().split_first().expect("a monomial has factors");
    [first.clone(), Term::product(others.iter().cloned())]
}
