//! Refutes polynomial comparisons by multiplying them in pairs, and then reasoning linearly.
//!
//! From `p <= 0` and `q <= 0` follows `p * q >= 0`. Adding such products and relaxing each monomial is the first level
//! of Sherali and Adams's reformulation-linearisation. It is all that most obligations about rates need, it takes one
//! linear query, and a certificate can state its steps.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::conjunction::position;
use super::pin::MAX_PINNED;
use crate::base::budget::GaveUp;
use crate::logic::{Constraint, Frame, Op, Relation, Sort, Symbol, Term};
use crate::solver::backend::Backend;

/// Products in one linear query.
const MAX_PAIRS: usize = 600;

/// Why some literals cannot hold together. It names them by their positions.
pub(super) struct Refutation {
    /// All that it needs, those in `pairs` too.
    pub literals: Vec<usize>,
    /// The pairs whose products it needs.
    pub pairs: Vec<[usize; 2]>,
}

/// Two comparisons with zero, which settle the sign of their product.
pub struct SignRule {
    factors: [Constraint; 2],
}

impl SignRule {
    /// `None` unless both literals are inequalities or equations.
    pub(super) fn new(literals: [&Term; 2]) -> Option<Self> {
        let [first, second] = literals.map(|literal| Constraint::of(literal).filter(|it| it.relation != Relation::Ne));
        Some(Self { factors: [first?, second?] })
    }

    /// How the negated product compares with zero.
    fn relation(&self) -> Relation {
        match self.factors.each_ref().map(|factor| factor.relation) {
            [Relation::Eq, _] | [_, Relation::Eq] => Relation::Eq,
            [Relation::Lt, Relation::Lt] => Relation::Lt,
            _ => Relation::Le,
        }
    }

    fn conclusion(&self) -> Term {
        let [first, second] = &self.factors;
        first.expression.multiplied_by(&second.expression).negated().compare(self.relation())
    }

    fn premises(&self) -> Term {
        Term::all(self.factors.iter().map(|factor| factor.expression.compare(factor.relation)))
    }

    /// The rule as a formula, which is true of all numbers.
    pub(super) fn formula(&self) -> Term {
        self.premises().implies(&self.conclusion())
    }

    /// `formula`, with the product not multiplied out so that a reader sees why it is true. It is only for printing.
    pub fn as_written(&self) -> Term {
        let factors = self.factors.each_ref().map(|factor| factor.expression.to_term());
        let sort = factors[0].sort().max(factors[1].sort()).max(Sort::Int);
        let product = Term::raw(Op::Product, sort, factors);
        let compared = |relation| Term::raw(Op::Compare(relation), Sort::Bool, [product.clone()]);
        self.premises().implies(&match self.relation() {
            Relation::Eq => compared(Relation::Eq),
            Relation::Lt => compared(Relation::Le).not(),
            _ => compared(Relation::Lt).not(),
        })
    }
}

/// The pairs of some literals that are worth multiplying.
pub(super) struct Pairs<'a> {
    literals: &'a IndexSet<Term, FxBuildHasher>,
    /// The most promising first.
    pairs: Vec<[usize; 2]>,
    /// This many of them bring in no new monomial.
    familiar: usize,
}

impl<'a> Pairs<'a> {
    /// `mentions` has the variables of each of `literals`, and fixing those in `fixed` would make them all linear.
    ///
    /// A linear literal multiplies another if each of its variables is a factor with one of the other's somewhere. The
    /// other is linear too, unless the multiplier bounds one of a few parameters.
    pub fn new(literals: &'a IndexSet<Term, FxBuildHasher>, mentions: &[Vec<usize>], fixed: &[usize]) -> Self {
        let partners = partners(literals);
        let multiplies = |multiplier: usize, other: usize| {
            let has_partner = |own: &usize| mentions[other].iter().any(|theirs| partners.contains(&(*own, *theirs)));
            let is_on_parameters =
                fixed.len() <= MAX_PINNED && mentions[multiplier].iter().all(|it| fixed.contains(it));
            let suits = is_on_parameters || fixed.len() > 1 && !literals[other].has_product();
            suits && !literals[multiplier].has_product() && mentions[multiplier].iter().all(has_partner)
        };
        let novelty = |&[a, b]: &[usize; 2]| {
            let monomials = mentions[a].iter().copied().cartesian_product(mentions[b].iter().copied());
            let is_cubic = literals[a].has_product() || literals[b].has_product();
            monomials.filter(|monomial| !partners.contains(monomial)).count() + usize::from(is_cubic)
        };
        let all = (0..literals.len()).flat_map(|a| (a..literals.len()).map(move |b| [a, b]));
        let promising = all.filter(|&[a, b]| multiplies(a, b) || multiplies(b, a));
        let pairs = promising.sorted_by_cached_key(novelty).take(MAX_PAIRS).collect_vec();
        Self { literals, familiar: pairs.partition_point(|pair| novelty(pair) == 0), pairs }
    }

    /// Tries the familiar products, and then all, each time with a `new_solver`.
    pub fn refute(&self, new_solver: impl Fn() -> Backend) -> Result<Option<Refutation>, GaveUp> {
        for count in [self.familiar, self.pairs.len()].into_iter().dedup() {
            match self.refute_with(&self.pairs[..count], new_solver()) {
                Ok(None) | Err(GaveUp::Undecided) => {}
                result => return result,
            }
        }
        Ok(None)
    }

    fn refute_with(&self, pairs: &[[usize; 2]], mut solver: Backend) -> Result<Option<Refutation>, GaveUp> {
        let product = |pair: &[usize; 2]| match SignRule::new(pair.map(|k| &self.literals[k])) {
            Some(rule) => rule.conclusion(),
            None => Term::truth(true),
        };
        let mut monomials: IndexSet<Term, FxBuildHasher> = IndexSet::default();
        let mut stand_in = |part: &Term| {
            let (id, _) = (*part.op() == Op::Product).then(|| monomials.insert_full(part.clone()))?;
            Some(Term::read(Symbol { id: id as u32, frame: Frame::Relaxation }, part.sort(), []))
        };
        let all = self.literals.iter().cloned().chain(pairs.iter().map(product));
        if solver.check(&all.map(|literal| literal.rewrite(&mut stand_in)).collect_vec())?.is_sat() {
            return Ok(None);
        }
        let count = self.literals.len();
        let (given, multiplied): (Vec<usize>, Vec<usize>) = solver.core().into_iter().partition(|&k| k < count);
        let pairs = multiplied.into_iter().map(|k| pairs[k - count]).collect_vec();
        let literals = given.into_iter().chain(pairs.iter().flatten().copied()).unique().collect();
        Ok(Some(Refutation { literals, pairs }))
    }
}

/// The pairs of variables, in both orders, that are factors of one monomial in `literals`.
fn partners(literals: &IndexSet<Term, FxBuildHasher>) -> FxHashSet<(usize, usize)> {
    let mut partners = FxHashSet::default();
    let everything = Term::raw(Op::And, Sort::Bool, literals.iter().cloned());
    for monomial in everything.collect(|part| *part.op() == Op::Product) {
        let factors = monomial.args().iter().map(position).collect_vec();
        partners.extend(factors.into_iter().tuple_combinations().flat_map(|(a, b)| [(a, b), (b, a)]));
    }
    partners
}
