//! Which part of a property is false in a state.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Arbitrary, Instance, View};
use crate::base::source::Place;
use crate::logic::{Evaluator, Rational};
use crate::model::{Conjunct, IN_RANGE, Property, PropertyKind};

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
}

impl Instance<'_> {
    /// The first conjunct of `property` that is false in `state`, if any.
    pub fn blame(&self, property: &Property, state: &[Rational], arbitrary: &Arbitrary) -> Option<Blame> {
        if !property.goal.is_invariant() {
            return None;
        }
        let view = self.view(state, arbitrary);
        property.conjuncts.iter().find_map(|conjunct| {
            Some(Blame {
                processes: culprits(conjunct, &view)?,
                conjunct: conjunct.span.excerpt(),
                value: conjunct.is_written_negated,
                out_of_range: conjunct.is_written_negated
                    && property.kind == PropertyKind::Property
                    && property.name == IN_RANGE,
                place: conjunct.span.place(),
            })
        })
    }
}

/// The first processes for which `conjunct` is false.
fn culprits(conjunct: &Conjunct, view: &View) -> Option<IndexMap<String, usize>> {
    let binders = conjunct.binders.iter().map(|binder| binder.id).collect_vec();
    let mut culprits = None;
    Evaluator::new(view).for_all(&binders, &mut |each| {
        if each.holds(&conjunct.formula) {
            return true;
        }
        let processes = conjunct.binders.iter().map(|binder| (binder.name.clone(), each.bound(binder.id) as usize));
        culprits = Some(processes.collect());
        false
    });
    culprits
}
