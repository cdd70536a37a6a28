//! The polynomials at whose zeros a curved trajectory is cut. Any choice is sound; more of them prove more.

use itertools::Itertools;

use crate::logic::{Op, Term};
use crate::model::{CELL, Model, Role};

/// What `claims`, the invariants and the stops compare with zero, and the linear ones of the guards.
pub(super) fn cuts(model: &Model, claims: &[Term]) -> Vec<Term> {
    let of_locations = model.locations().flat_map(|location| location.invariants.iter().chain(&location.stops));
    let lasting = of_locations.chain(&model.constraints).chain(&model.stops).map(|fact| &fact.formula);
    let guards = model.transitions.iter().flat_map(|transition| &transition.guards);
    let of_guards = guards.flat_map(|guard| compared(model, &guard.formula)).filter(|cut| !cut.has_product());
    let all = lasting.chain(claims).flat_map(|formula| compared(model, formula)).chain(of_guards);
    all.filter_map(|cut| with_standard_binders(&cut)).unique().collect()
}

/// The polynomials in the state that `formula` compares with zero, and that time can change smoothly.
fn compared(model: &Model, formula: &Term) -> Vec<Term> {
    let is_unfit = |part: &Term| match part.op() {
        Op::Ite => part.args()[0].has_quantifier() || model.reads_continuous(&part.args()[0]),
        Op::Count(_) => model.reads_continuous(part),
        Op::Read(symbol) => {
            let is_input = model.variable(*symbol).is_none_or(|read| read.role == Role::Input);
            is_input || part.args().iter().any(|subscript| model.reads_continuous(subscript))
        }
        _ => false,
    };
    let comparisons = formula.collect(|part| matches!(part.op(), Op::Compare(_)));
    let sides = comparisons.into_iter().map(|comparison| comparison.args()[0].clone());
    sides.filter(|side| model.reads_continuous(side) && !side.contains(is_unfit)).collect()
}

/// The same cut has different binders wherever it is written. `None` if it has too many.
fn with_standard_binders(cut: &Term) -> Option<Term> {
    let binders = cut.free_binders();
    let standard = CELL.get(..binders.len())?.iter().map(|&binder| Term::bound(binder)).collect_vec();
    Some(cut.bind(&binders, &standard))
}
