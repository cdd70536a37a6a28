//! The bounds that the initial condition puts on single variables. Lemmas are tight at the corners of that box, which
//! changing one variable at a time is slow to reach.

use itertools::Itertools;

use crate::interpreter::{Instance, State, Walker};
use crate::kernel::System;
use crate::logic::{Constraint, Op, Rational, Relation, Term};

pub struct StartBox {
    /// For each cell, the values that the initial condition or an assumption compares it with.
    ends: Vec<Vec<Rational>>,
    /// Each cell is given a value, or two bounds that it may take.
    pub has_every_cell: bool,
}

impl StartBox {
    /// The model must have no processes.
    pub fn of(system: &System, instance: &Instance) -> Self {
        let mut ends = vec![Vec::new(); instance.cell_count()];
        let assumptions = system.model().assumptions.iter().flat_map(|fact| fact.formula.conjuncts());
        for fact in system.semantics.initial.conjuncts().into_iter().chain(assumptions) {
            let Some((cell, values)) = bound_in(&fact) else { continue };
            if let Some(position) = cell.as_symbol().and_then(|symbol| instance.position(symbol.id as usize, &[])) {
                ends[position].extend(values);
            }
        }
        let cells = instance.cell_variables().zip(&ends);
        let mut open = cells.filter(|(_, ends)| ends.len() < 2).map(|(variable, _)| variable.id);
        // An automaton with one location needs no initial condition.
        let automata = system.model().automata.iter().filter(|automaton| automaton.locations.len() == 1);
        let immobile = automata.map(|automaton| automaton.location).collect_vec();
        Self { has_every_cell: open.all(|variable| immobile.contains(&variable)), ends }
    }

    /// `start`, with each bounded cell at one of its ends or, less often, between two. It need not be initial.
    pub fn some_corner(&self, start: &State, walker: &Walker) -> State {
        let value = |(old, ends): (&Rational, &Vec<Rational>)| {
            if ends.is_empty() {
                return old.clone();
            }
            let end = &ends[walker.below(ends.len())];
            let middle = &(end + &ends[0]) / &2.into();
            let may_be_between = middle.is_integer() || ends.iter().any(|end| !end.is_integer());
            if may_be_between && walker.below(3) == 0 { middle } else { end.clone() }
        };
        start.iter().zip(&self.ends).map(value).collect()
    }
}

/// The cell that `fact` bounds, with the bound. An equation gives it twice, as the lower and the upper.
fn bound_in(fact: &Term) -> Option<(Term, Vec<Rational>)> {
    if let (Op::Eq, [cell, value]) = (fact.op(), fact.args()) {
        return Some((cell.clone(), vec![value.as_value()?.clone(); 2]));
    }
    let Constraint { expression, relation } = Constraint::of(fact)?;
    let [(cell, _)] = &expression.terms[..] else { return None };
    let bound = expression.solved_for(cell)?.constant;
    match relation {
        Relation::Eq => Some((cell.clone(), vec![bound; 2])),
        Relation::Le => Some((cell.clone(), vec![bound])),
        Relation::Lt | Relation::Ne => None,
    }
}
