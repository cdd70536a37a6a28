//! Many variants as one model, with a parameter that says which slip is made: Untch et al., "Mutation Analysis Using
//! Mutant Schemata" (1993).
//!
//! Invariant: with the parameter at its k-th member, the schema means what the k-th edit makes of the model. With it at
//! the last, the schema means what the model does.

use std::cmp::Reverse;

use itertools::Itertools;

use super::edits::{Change, Edit, conditions};
use super::flows::flow_lists;
use crate::base::source::Span;
use crate::front::syntax::ast::{Document, Enum, Flow, Transition, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// The name of the parameter and of its type. With its space, it is none that a model can have.
pub const SLIP: &str = "which slip";

/// Each condition on the parameter, with what is meant under it.
type Alternatives<T> = Vec<(Expr, T)>;

/// `document` with all of `edits`, which are in one [`Part`](super::edits::Part). `span` is for what it adds.
pub fn schema(document: &Document, edits: &[&Edit], span: &Span) -> Document {
    let mut document = document.clone();
    let name = Name::new(SLIP, span);
    let members = (0..=edits.len()).map(|k| Name::new(format!("slip {k}"), span)).collect_vec();
    let mut in_conditions = Vec::new();
    let mut in_updates = Vec::new();
    let mut in_flows = Vec::new();
    for (edit, member) in edits.iter().zip(&members) {
        let is_made = Expr::reference(&name, []).infix(Operator::Eq, Expr::reference(member, []));
        match &edit.change {
            Change::Replace { condition, path, by } => in_conditions.push(((*condition, path), (is_made, by.clone()))),
            Change::DropUpdate { transition, update } => in_updates.push((*transition, (is_made, *update))),
            Change::SetFlow { list, position, flow } => in_flows.push(((*list, *position), (is_made, formula(flow)))),
        }
    }

    // Operands come before what holds them, so that each path still leads where it did.
    let mut written = conditions(&mut document);
    let places = in_conditions.into_iter().into_group_map().into_iter();
    for ((condition, path), alternatives) in places.sorted_by_key(|((_, path), _)| Reverse(path.len())) {
        let operand = written[condition].at(path);
        *operand = one_of(alternatives, operand.clone());
    }

    let mut lists = flow_lists(&mut document);
    let places = in_flows.into_iter().into_group_map().into_iter();
    for ((list, position), alternatives) in places.sorted_by_key(|(place, _)| *place) {
        let flow = one_of(alternatives, formula(lists[list].get(position)));
        lists[list].set(position, Flow::Formula(flow));
    }

    let mut dropped = in_updates.into_iter().into_group_map();
    let mut numbers = 0..;
    let lists = document.automata.iter_mut().map(|automaton| &mut automaton.transitions);
    for list in lists.chain([&mut document.transitions]) {
        for (transition, number) in std::mem::take(list).into_iter().zip(&mut numbers) {
            list.extend(copies(transition, dropped.remove(&number).unwrap_or_default()));
        }
    }

    let parameter = Variable { name: name.clone(), subscripts: Vec::new(), type_name: name.clone(), value: None };
    document.parameters.push(parameter);
    document.enums.push(Enum { name, members });
    document
}

/// The alternative whose condition holds, or else `original`. As a conjunction, it is convex if each of them is.
fn one_of(alternatives: Alternatives<Expr>, original: Expr) -> Expr {
    let span = original.span.clone();
    let join = |operator, operands: Vec<Expr>| Expr::new(Kind::Infix(operator), operands, &span);
    let mut excuses = Vec::new();
    let mut conjuncts = Vec::new();
    for (is_made, formula) in alternatives {
        excuses.push(is_made.clone());
        conjuncts.push(join(Operator::Implies, vec![is_made, formula]));
    }
    excuses.push(original);
    conjuncts.push(join(Operator::Or, excuses));
    join(Operator::And, conjuncts)
}

/// `transition`, and a copy for each update that may be dropped. Just one of them is in force.
fn copies(transition: Transition, dropped: Alternatives<usize>) -> Vec<Transition> {
    let mut all = vec![transition.clone()];
    for (is_made, update) in dropped {
        all[0].guards.push(is_made.clone().negation().into());
        let mut copy = transition.clone();
        copy.updates.remove(update);
        copy.guards.push(is_made.into());
        all.push(copy);
    }
    all
}

/// What `flow` says of derivatives.
fn formula(flow: &Flow) -> Expr {
    let bounds = match flow {
        Flow::Formula(formula) => return formula.clone(),
        Flow::Bounds(bounds) => bounds,
    };
    let rate = Expr::new(Kind::Derivative, [bounds.variable.clone()], &bounds.span);
    let compare =
        |operator, bound: &Expr| Expr::new(Kind::Infix(operator), [rate.clone(), bound.clone()], &bounds.span);
    let from_below = bounds.lower.iter().map(|lower| compare(Operator::Ge, lower));
    let from_above = bounds.upper.iter().map(|upper| compare(Operator::Le, upper));
    Expr::all(from_below.chain(from_above), &bounds.span)
}
