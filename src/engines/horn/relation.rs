//! What the unknown relations speak of: the shared state, and the state of some distinct processes.

use itertools::Itertools;

use crate::kernel::semantics::Semantics;
use crate::logic::{Sort, Term};
use crate::model::{Role, is_symmetric};

/// Whether neither the model nor `formulas` tell one process from another.
pub fn treats_all_alike(semantics: &Semantics, formulas: &[Term]) -> bool {
    semantics.model.is_symmetric() && formulas.iter().all(is_symmetric)
}

/// The arguments of the relation over slots 0 to `width` - 1.
///
/// What has no order is given by which equations hold. Over integers, a solver would look for an order.
pub fn arguments(semantics: &Semantics, formulas: &[Term], width: usize) -> Vec<Term> {
    let symmetric = treats_all_alike(semantics, formulas);
    let slots = (0..width).map(Term::slot).collect_vec();
    let mut cells = Vec::new();
    for variable in semantics.model.variables.iter().filter(|variable| variable.role != Role::Input) {
        let subscripts = itertools::repeat_n(slots.iter().cloned(), variable.rank).multi_cartesian_product();
        cells.extend(subscripts.map(|subscripts| variable.read(subscripts)));
    }
    let mut arguments = Vec::new();
    for (position, cell) in cells.iter().enumerate() {
        let is_comparable =
            |other: &&Term| other.sort() == cell.sort() || (other.sort().is_id() && cell.sort().is_id());
        let equations = cells[..position].iter().filter(is_comparable).map(|other| cell.equals(other));
        match cell.sort() {
            Sort::Enum { size, .. } => {
                // Of two members, one tells the other.
                let told = if size > 2 { size } else { size - 1 };
                arguments.extend((0..told as usize).map(|member| cell.equals(&Term::member(cell.sort(), member))));
            }
            Sort::Data(_) => arguments.extend(equations),
            Sort::Index | Sort::Id if symmetric => {
                arguments.extend(slots.iter().chain([&Term::none()]).map(|id| cell.equals(id)).chain(equations));
            }
            _ => arguments.push(cell.clone()),
        }
    }
    let mut terms = semantics.model.terms().chain(formulas);
    if !symmetric || arguments.is_empty() || terms.any(|term| term.has_size() && term.has_read()) {
        arguments.push(Term::size());
    }
    if !symmetric {
        arguments.extend(slots);
    }
    arguments
}
