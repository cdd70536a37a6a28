//! The bounds that the assumptions put on the size of each kind, and so on N.

use crate::front::elaborate::{Checked, Elaborator};
use crate::front::syntax::ast::Document;
use crate::logic::{Constraint, Rational, Relation, Term};
use crate::model::{Fact, Kinds, Model};

/// `coefficients[0] * size of kind 0 + ... + constant <= 0`.
struct Bound {
    coefficients: Vec<Rational>,
    constant: Rational,
}

impl<'a> Elaborator<'a> {
    /// Assumes that the ranges follow each other and are not empty, and tells the engines which N that leaves.
    pub(super) fn bound_sizes(&mut self, document: &'a Document) -> Checked<()> {
        let mut bounds = Vec::new();
        for assumption in &document.assumptions {
            for conjunct in self.formula(&assumption.formula)?.conjuncts() {
                let kinds = &mut self.model.kinds;
                if !conjunct.contains(|part| kinds.all.iter().any(|kind| kind.last == *part)) {
                    continue;
                }
                let own = Bound::all_in(kinds, &conjunct);
                kinds.are_sizes_tied |= own.first().is_none_or(Bound::ties_kinds);
                bounds.extend(own);
            }
        }
        let kinds = &mut self.model.kinds;
        // A bound on one kind passes to the next through each assumption that ties the two.
        for _ in 0..kinds.all.len() {
            bounds.iter().for_each(|bound| bound.narrow(kinds));
        }

        let mut formulas = Vec::new();
        let mut known_last = Some(0);
        for (kind, own) in kinds.all.iter().enumerate() {
            formulas.push((own.automaton, kinds.offset(kind).less(&own.last)));
            known_last = known_last.filter(|_| own.greatest == Some(own.least)).map(|before| before + own.least);
            formulas.extend(known_last.map(|last| (own.automaton, own.last.equals(&Term::id(last)))));
        }
        // Engines take their sizes from what is assumed of N alone.
        let last = kinds.all[kinds.all.len() - 1].automaton;
        let least = kinds.all.iter().map(|kind| kind.least).sum();
        formulas.push((last, Term::id(least).at_most(&Term::size())));
        if let Some(greatest) = kinds.all.iter().map(|kind| kind.greatest).sum() {
            formulas.push((last, Term::size().at_most(&Term::id(greatest))));
        }
        // They come first, so that a contradiction is blamed on what is written.
        let fact = |(automaton, formula): (usize, Term)| Fact {
            formula,
            span: document.automata[automaton].name.span.clone(),
        };
        self.model.assumptions.splice(..0, formulas.into_iter().map(fact));
        Ok(())
    }

    /// Says how many ids each range has, if the model counts. The engines do not work that out from the order on ids.
    pub fn count_kinds(&mut self, document: &Document) {
        let properties = self.model.properties.iter().map(|property| &property.formula);
        if !self.model.kinds.are_several() || !self.model.terms().chain(properties).any(Term::has_count) {
            return;
        }
        let binder = self.fresh_binder();
        let Model { kinds, assumptions, .. } = &mut self.model;
        for (kind, own) in kinds.all.iter().enumerate() {
            let formula = Term::count(binder, kinds.contains(kind, &Term::bound(binder))).equals(&kinds.size(kind));
            assumptions.push(Fact { formula, span: document.automata[own.automaton].name.span.clone() });
        }
    }
}

impl Bound {
    /// The bounds that together say `literal`. Empty unless it is convex, and linear in the sizes alone.
    fn all_in(kinds: &Kinds, literal: &Term) -> Vec<Self> {
        let Some(Constraint { expression, relation }) = Constraint::of(literal) else { return Vec::new() };
        let mut coefficients = vec![Rational::ZERO; kinds.all.len()];
        for (term, coefficient) in &expression.terms {
            let Some(ended) = kinds.all.iter().position(|kind| kind.last == *term) else { return Vec::new() };
            // A kind's last id is the sum of the sizes so far.
            for sum in &mut coefficients[..=ended] {
                *sum = &*sum + coefficient;
            }
        }
        let bound = Self { coefficients, constant: expression.constant };
        match relation {
            Relation::Le => vec![bound],
            // A comparison of whole terms has whole coefficients.
            Relation::Lt => vec![Self { constant: &bound.constant.floor() + &Rational::ONE, ..bound }],
            Relation::Eq => vec![bound.negated(), bound],
            Relation::Ne => Vec::new(),
        }
    }

    fn negated(&self) -> Self {
        Self { coefficients: self.coefficients.iter().map(|it| -it).collect(), constant: -&self.constant }
    }

    fn ties_kinds(&self) -> bool {
        self.coefficients.iter().filter(|coefficient| !coefficient.is_zero()).count() > 1
    }

    /// Tightens the bounds of each kind, given those of the others.
    fn narrow(&self, kinds: &mut Kinds) {
        for (kind, coefficient) in self.coefficients.iter().enumerate().filter(|(_, it)| !it.is_zero()) {
            let Some(rest) = self.least_without(kind, kinds) else { continue };
            let limit = -&(&rest / coefficient);
            let own = &mut kinds.all[kind];
            // A limit that is negative or huge is left to the solver.
            let size = |limit: Rational| u32::try_from(limit.to_i64()?).ok().map(|size| size as usize);
            if coefficient.sign().is_lt() {
                own.least = own.least.max(size(limit.ceil()).unwrap_or(1));
            } else {
                own.greatest = own.greatest.into_iter().chain(size(limit.floor())).min();
            }
            kinds.are_sizes_tied |= size(limit.abs().floor()).is_none();
        }
    }

    /// The least value of the left side without the summand of `left_out`, if there is one.
    fn least_without(&self, left_out: usize, kinds: &Kinds) -> Option<Rational> {
        let mut sum = self.constant.clone();
        for (kind, coefficient) in self.coefficients.iter().enumerate().filter(|(kind, _)| *kind != left_out) {
            let own = &kinds.all[kind];
            let size = if coefficient.sign().is_lt() { own.greatest? } else { own.least };
            sum = &sum + &(coefficient * &Rational::from(size as i64));
        }
        Some(sum)
    }
}
