//! Which part of a property is false in a state.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::trace::{Sizes, id_of};
use super::{Arbitrary, Instance, Standstill, Unanswered, View};
use crate::base::source::{Place, Span};
use crate::logic::{Evaluator, Rational, Term};
use crate::model::{Conjunct, Goal, IN_RANGE, Property, PropertyKind};

/// The part of a property that fails, and for which processes.
#[derive(Clone, Debug, Serialize)]
pub struct Blame {
    /// The conjunct, as written.
    pub conjunct: String,
    /// What that text comes to: `false`, unless it describes the bad states.
    pub value: bool,
    /// The text is no formula, but an expression that is about to leave its range.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub out_of_range: bool,
    /// Where it is written.
    pub place: Place,
    /// The process that each quantified name stands for.
    pub processes: IndexMap<String, usize>,
    /// The kind of each, if there are several. The processes are then numbered within their kinds.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub kinds: IndexMap<String, String>,
    /// What blocks each transition, if it matters that the last state is a deadlock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standstill: Option<Box<Standstill>>,
    /// For a claim about runs, whose conjunct is the response: the wait for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unanswered: Option<Box<Unanswered>>,
}

impl Blame {
    /// The ids from 1 to N of its processes.
    pub(crate) fn ids<'a>(&'a self, sizes: &'a Sizes) -> impl Iterator<Item = usize> + 'a {
        self.processes.iter().map(|(name, &number)| id_of(sizes, self.kinds.get(name).map(String::as_str), number))
    }

    /// The text at `span` has this `value`, whatever the processes.
    pub(super) fn of(span: &Span, value: bool) -> Self {
        Self {
            conjunct: span.excerpt(),
            value,
            out_of_range: false,
            place: span.place(),
            processes: IndexMap::new(),
            kinds: IndexMap::new(),
            standstill: None,
            unanswered: None,
        }
    }
}

impl Instance<'_> {
    /// The first conjunct of `property` that is false in `state`, if any.
    pub fn blame(&self, property: &Property, state: &[Rational], arbitrary: &Arbitrary) -> Option<Blame> {
        if matches!(property.goal, Goal::Observed | Goal::Response(_)) {
            return None;
        }
        let view = self.view(state, arbitrary);
        property.conjuncts.iter().find_map(|conjunct| {
            let ids = culprits(conjunct, &self.with_stuck_decided(&conjunct.formula, state, arbitrary)?, &view)?;
            let (processes, kinds) = self.naming(state).bindings(&conjunct.binders, &ids);
            let is_about_stuck = self.model.reads_stuck(&conjunct.formula);
            Some(Blame {
                processes,
                kinds,
                out_of_range: conjunct.is_written_negated
                    && property.kind == PropertyKind::Property
                    && property.name == IN_RANGE,
                standstill: if is_about_stuck { self.standstill(state, arbitrary).ok()?.map(Box::new) } else { None },
                ..Blame::of(&conjunct.span, conjunct.is_written_negated)
            })
        })
    }

    /// `formula` with the truths that `deadlock` and `timelock` have in `state`, if the interpreter can tell them.
    pub(super) fn with_stuck_decided(&self, formula: &Term, state: &[Rational], at: &Arbitrary) -> Option<Term> {
        let mut decided = formula.clone();
        for &(stuck, variable) in &self.model.stuck_variables {
            let leaf = self.model.variables[variable].read([]);
            if decided.contains(|part| *part == leaf) {
                decided = decided.replace(&leaf, &Term::truth(self.is_stuck(stuck, state, at).ok()?));
            }
        }
        Some(decided)
    }
}

/// The first processes for which `formula`, which is that of `conjunct`, is false.
fn culprits(conjunct: &Conjunct, formula: &Term, view: &View) -> Option<Vec<i64>> {
    let binders = conjunct.binders.iter().map(|binder| binder.id).collect_vec();
    let mut culprits = None;
    Evaluator::new(view).for_all(&binders, &mut |each| {
        if each.holds(formula) {
            return true;
        }
        culprits = Some(binders.iter().map(|&binder| each.bound(binder)).collect());
        false
    });
    culprits
}
