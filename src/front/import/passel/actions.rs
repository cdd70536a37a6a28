//! An action is a relation between the old state and the new. Equations in it become plain updates.

use itertools::Itertools;

use super::plans::Plan;
use super::relations;
use super::symbols::{PRIME, Symbols};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Transition;
use crate::front::syntax::expr::{Expr, Name};

/// Whether it is a cell of the new state, or a rate.
pub fn is_primed(expr: &Expr) -> bool {
    tree::referent(expr).is_some_and(|name| name.ends_with(PRIME))
}

/// Whether any part of it is primed.
pub fn has_prime(expr: &Expr) -> bool {
    tree::parts(expr).any(is_primed)
}

/// The same cell in the old state.
pub fn unprimed(cell: &Expr) -> Expr {
    let name = tree::referent(cell).unwrap_or_default().trim_end_matches(PRIME);
    Expr::reference(&Name::new(name, &cell.span), cell.operands.clone())
}

/// Adds the guards and updates that say the same as `conjuncts`.
pub fn add(conjuncts: Vec<&Expr>, symbols: &Symbols, transition: &mut Transition) -> Imported<()> {
    let mut plans = conjuncts.into_iter().map(|part| (part, Plan::of(part, symbols))).collect_vec();
    let mut relational: Vec<&Expr> = Vec::new();
    let whole = loop {
        // A variable has either plain updates or a choice, so its conjuncts go together.
        let primed = relational.iter().flat_map(|part| tree::parts(part)).filter(|part| is_primed(part));
        let mut chosen = primed.filter_map(tree::referent).map(str::to_owned).unique().collect_vec();
        let whole = plans.iter().flat_map(|(_, plan)| plan.clone()).fold(Plan::default(), Plan::and);
        // Writes that may meet have to agree, which only a guard on a choice can say.
        for (write, other) in whole.writes.iter().tuple_combinations() {
            if write.may_meet(other) {
                chosen.extend(tree::referent(&write.cell).map(|name| format!("{name}{PRIME}")));
            }
        }
        let before = relational.len();
        let taken =
            plans.extract_if(.., |(part, plan)| plan.is_none() || chosen.iter().any(|name| tree::mentions(part, name)));
        relational.extend(taken.map(|(part, _)| part));
        if relational.len() == before {
            break whole;
        }
    };
    transition.guards.extend(whole.guards.into_iter().filter(|guard| !tree::is_true(guard)).map(Into::into));
    for write in whole.writes {
        transition.updates.push(write.into_update()?);
    }
    relations::add(&relational, symbols, transition)
}
