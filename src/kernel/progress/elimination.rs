//! Exact elimination of "for some value of this input" from a formula that quantifies over processes.
//!
//! Invariant: each result is equivalent to the existential that it replaces, for every N. Where no rule here gives such
//! a result, there is none.

use std::cell::Cell;

use itertools::Itertools;

use super::test_points::{TestPoint, test_points, with_plain_comparisons};
use crate::base::budget::Budget;
use crate::logic::{BinderId, Constraint, Op, Relation, Sort, Symbol, Term};

/// No engine gets through a formula that is heavier than this.
pub const MAX_WEIGHT: usize = 50_000;
/// An integer between two numbers that are at most this far apart is tried at each value.
const MAX_RANGE: i64 = 64;

pub struct Eliminator<'a> {
    /// Above every binder that is in use.
    next_binder: Cell<BinderId>,
    budget: &'a Budget,
}

/// The two ways to read the top of a formula through its negations.
enum Shape {
    Any(Vec<Term>),
    Exists(BinderId, Term),
    /// One conjunct or more.
    All(Vec<Term>),
}

fn shape(formula: &Term) -> Shape {
    let (atom, positive) = formula.atom();
    match (atom.op(), positive) {
        (Op::Or, true) | (Op::And, false) => Shape::Any(atom.args().iter().map(|it| it.with_sign(positive)).collect()),
        (Op::Forall(binder), false) => Shape::Exists(*binder, atom.args()[0].not()),
        _ => Shape::All(formula.conjuncts()),
    }
}

impl<'a> Eliminator<'a> {
    pub fn new(first_unused_binder: BinderId, budget: &'a Budget) -> Self {
        Self { next_binder: Cell::new(first_unused_binder), budget }
    }

    pub fn fresh_binder(&self) -> BinderId {
        self.next_binder.replace(self.next_binder.get() + 1)
    }

    /// That `formula` holds for some values of all cells of `symbol`.
    pub fn for_some(&self, symbol: Symbol, formula: &Term) -> Option<Term> {
        let is_cell = |part: &Term| part.as_symbol() == Some(symbol);
        self.in_least_scope(&self.renamed_apart(formula)?, &is_cell, &|core| self.for_some_array(&is_cell, core))
    }

    /// That `formula` holds for all large enough values of the real `unknown`.
    pub fn for_all_large(&self, unknown: &Term, formula: &Term) -> Option<Term> {
        TestPoint::PlusInfinity.tried_in(&with_plain_comparisons(formula, unknown), unknown)
    }

    /// `formula` with a fresh binder for each quantifier, so that nothing that is substituted in it is captured.
    fn renamed_apart(&self, formula: &Term) -> Option<Term> {
        (formula.weight() <= MAX_WEIGHT && self.budget.check().is_ok()).then(|| self.renamed(formula))
    }

    fn renamed(&self, formula: &Term) -> Term {
        formula.rewrite(&mut |part| match part.op() {
            _ if !part.has_quantifier() => Some(part.clone()),
            Op::Forall(binder) => {
                let fresh = self.fresh_binder();
                Some(Term::forall(&[fresh], self.renamed(&part.args()[0]).bind(&[*binder], &[Term::bound(fresh)])))
            }
            _ => None,
        })
    }

    /// Moves an existential inwards as far as it goes, and has `eliminate` deal with the conjunction that is left.
    fn in_least_scope(
        &self,
        formula: &Term,
        is_unknown: &dyn Fn(&Term) -> bool,
        eliminate: &dyn Fn(&Term) -> Option<Term>,
    ) -> Option<Term> {
        if !formula.contains(is_unknown) {
            return Some(formula.clone());
        }
        let inside = |part: &Term| self.in_least_scope(part, is_unknown, eliminate);
        match shape(formula) {
            Shape::Any(cases) => Some(Term::any(cases.iter().map(inside).collect::<Option<Vec<_>>>()?)),
            Shape::Exists(binder, body) => Some(Term::exists(&[binder], inside(&body)?)),
            Shape::All(conjuncts) => {
                let (touched, rest): (Vec<_>, Vec<_>) = conjuncts.into_iter().partition(|it| it.contains(is_unknown));
                let core = match touched.as_slice() {
                    [only] if !matches!(shape(only), Shape::All(_)) => inside(only)?,
                    _ => eliminate(&Term::all(touched))?,
                };
                Some(Term::all(rest).and(&core))
            }
        }
    }

    /// The cells that no closed subscript names are independent, if `formula` reads them one process at a time.
    fn for_some_array(&self, is_cell: &dyn Fn(&Term) -> bool, formula: &Term) -> Option<Term> {
        let cells = formula.collect(is_cell);
        if cells.iter().any(|cell| cell.args().len() > 1 || cell.args().iter().any(|id| id.contains(is_cell))) {
            return None;
        }
        let is_closed = |cell: &Term| cell.free_binders().iter().all(|&binder| formula.mentions_binder(binder));
        let (named, quantified): (Vec<Term>, Vec<Term>) = cells.into_iter().partition(is_closed);
        let Some(example) = quantified.first() else { return self.for_some_cells(&named, formula) };

        let each = self.fresh_binder();
        let own_cell = example.with_args([Term::bound(each)]);
        let is_quantified = |part: &Term| is_cell(part) && !named.contains(part);
        let (universal, rest): (Vec<_>, Vec<_>) =
            formula.conjuncts().into_iter().partition(|conjunct| conjunct.contains(is_quantified));
        let body = body_of_universal(&Term::all(universal), each, &is_quantified)?;
        if body.contains(|part| is_quantified(part) && *part != own_cell) {
            return None;
        }
        let ids = named.iter().map(|cell| &cell.args()[0]);
        let is_unnamed = Term::all(ids.clone().map(|id| id.differs(&Term::bound(each))));
        let of_unnamed = Term::forall(&[each], is_unnamed.implies(&self.for_some_value(&own_cell, &body)?));
        let of_named = ids.map(|id| id.is_process().implies(&body.bind(&[each], std::slice::from_ref(id))));
        self.for_some_cells(&named, &Term::all(rest.into_iter().chain(of_named).chain([of_unnamed])))
    }

    /// Ackermann's reduction: a cell is either one of the others, or an unknown of its own.
    fn for_some_cells(&self, cells: &[Term], formula: &Term) -> Option<Term> {
        let Some((cell, others)) = cells.split_first() else { return Some(formula.clone()) };
        let is_same = |other: &Term| cell.args()[0].equals(&other.args()[0]);
        let mut cases =
            vec![Term::all(others.iter().map(|it| is_same(it).not())).and(&self.for_some_value(cell, formula)?)];
        cases.extend(others.iter().map(|other| is_same(other).and(&formula.replace(cell, other))));
        self.for_some_cells(others, &Term::any(cases))
    }

    /// That `formula` holds for some value of the one cell `unknown`.
    fn for_some_value(&self, unknown: &Term, formula: &Term) -> Option<Term> {
        self.in_least_scope(&self.renamed_apart(formula)?, &|part| part == unknown, &|core| {
            let with = |value: Term| core.replace(unknown, &value);
            match (unknown.sort(), range(unknown, core)) {
                (Sort::Bool, _) => Some(Term::any([false, true].map(Term::truth).map(with))),
                (sort @ Sort::Enum { size, .. }, _) => {
                    Some(Term::any((0..size as usize).map(|member| with(Term::member(sort, member)))))
                }
                (Sort::Index, _) => {
                    let process = self.fresh_binder();
                    Some(with(Term::none()).or(&Term::exists(&[process], with(Term::bound(process)))))
                }
                (Sort::Int, Some(values)) => Some(Term::any(values.map(Term::int).map(with))),
                (Sort::Int | Sort::Real, _) => self.at_some_test_point(unknown, core, &Term::truth(true)),
                (Sort::Id | Sort::Data(_), _) => None,
            }
        })
    }

    /// That `formula` and `limit` hold for some `duration`. Where `limit` holds must be an interval that starts with 0.
    ///
    /// It is then enough to try the moments at which `formula` becomes true.
    pub fn for_some_moment(&self, duration: &Term, formula: &Term, limit: &Term) -> Option<Term> {
        let zero = Term::int(0);
        let limit = self.renamed_apart(&with_plain_comparisons(limit, duration))?;
        self.at_some_test_point(duration, &zero.at_most(duration).and(formula), &duration.equals(&zero).or(&limit))
    }

    /// That `formula` and `rest` hold at one of the test points of `formula`.
    fn at_some_test_point(&self, unknown: &Term, formula: &Term, rest: &Term) -> Option<Term> {
        let formula = self.renamed_apart(&with_plain_comparisons(formula, unknown))?;
        // Points that differ only in the names of their processes become one.
        let mut fresh = Vec::new();
        let mut points = Vec::new();
        for point in test_points(&formula, unknown)? {
            let inner = point.binders().into_iter().filter(|&binder| !formula.mentions_binder(binder)).collect_vec();
            fresh.resize_with(fresh.len().max(inner.len()), || self.fresh_binder());
            points.push(point.bind(&inner, &fresh.iter().map(|&binder| Term::bound(binder)).collect_vec()));
        }
        let whole = formula.and(rest);
        let mut cases = Vec::new();
        let mut weight = 0;
        for point in points.into_iter().unique() {
            let case = Term::exists(&fresh, point.tried_in(&whole, unknown)?);
            weight += case.weight();
            if weight > MAX_WEIGHT {
                return None;
            }
            cases.push(case);
        }
        Some(Term::any(cases))
    }
}

/// The formula that holds for all values of `each` just if `formula` does. One universal of each case becomes `each`.
fn body_of_universal(formula: &Term, each: BinderId, is_quantified: &dyn Fn(&Term) -> bool) -> Option<Term> {
    let inside = |part: &Term| body_of_universal(part, each, is_quantified);
    match (formula.op(), shape(formula)) {
        _ if !formula.contains(is_quantified) => Some(formula.clone()),
        (Op::Forall(binder), _) => Some(formula.args()[0].bind(&[*binder], &[Term::bound(each)])),
        (_, Shape::Any(cases)) if cases.iter().filter(|case| case.contains(is_quantified)).count() == 1 => {
            Some(Term::any(cases.iter().map(inside).collect::<Option<Vec<_>>>()?))
        }
        (_, Shape::All(conjuncts)) if conjuncts.len() > 1 => {
            Some(Term::all(conjuncts.iter().map(inside).collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}

/// The few whole values that the conjuncts of `formula` leave `unknown`, if they bound it by numbers.
fn range(unknown: &Term, formula: &Term) -> Option<std::ops::RangeInclusive<i64>> {
    let mut lower = None;
    let mut upper = None;
    for Constraint { expression, relation } in formula.conjuncts().iter().filter_map(Constraint::of) {
        let [(term, coefficient)] = expression.terms.as_slice() else { continue };
        let root = -&(&expression.constant / coefficient);
        match relation {
            Relation::Le if term == unknown && coefficient.sign().is_gt() => upper = root.floor().to_i64(),
            Relation::Le if term == unknown => lower = root.ceil().to_i64(),
            _ => {}
        }
    }
    (upper?.checked_sub(lower?)? <= MAX_RANGE).then_some(lower?..=upper?)
}
