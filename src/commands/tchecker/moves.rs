//! Splits a step into moves, in each of which it is plain who goes from where to where and how the clocks are bounded.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Refusal;
use crate::kernel::zones::circuit::{Cell, Circuit, FALSE, Node, NodeId, TRUE};
use crate::kernel::zones::{Layout, Target, Write};
use crate::model::Role;

/// The most moves of one step. A broadcast has one for each set of receivers.
const MAX_MOVES: usize = 10_000;

/// An automaton that takes part in a move.
#[derive(Clone, Copy, Default)]
pub struct Party {
    pub source: Option<i32>,
    /// `None` stays.
    pub target: Option<i32>,
}

#[derive(Clone, Default)]
pub struct Move {
    /// By the cells of their locations.
    pub parties: BTreeMap<Cell, Party>,
    /// Each reads no clock, or is one bound.
    pub guards: Vec<NodeId>,
    /// None is to a location, and no condition reads a clock.
    pub writes: Vec<Write>,
}

/// A move, and what has yet to be worked into it.
#[derive(Clone, Default)]
pub struct Draft {
    pub so_far: Move,
    pub formulas: Vec<NodeId>,
    /// The last comes first.
    pub writes: Vec<Write>,
}

/// The moves that together are `draft`.
pub fn moves(circuit: &mut Circuit, layout: &Layout, draft: Draft) -> Result<Vec<Move>, Refusal> {
    let mut done = Vec::new();
    let mut open = vec![draft];
    while let Some(mut draft) = open.pop() {
        if let Some(formula) = draft.formulas.pop() {
            open.extend(with_formula(circuit, layout, draft, formula)?);
        } else if let Some(write) = draft.writes.pop() {
            open.extend(with_write(circuit, layout, draft, write)?);
        } else if let Some((&cell, _)) = draft.so_far.parties.iter().find(|(_, party)| party.source.is_none()) {
            let locations = 0..layout.locations_in(cell).unwrap_or(0) as i32;
            open.extend(locations.map(|location| draft.given(circuit.add(Node::Is(cell, location)))));
        } else {
            done.push(draft.so_far);
        }
        if done.len() + open.len() > MAX_MOVES {
            return Err(Refusal::Lacks("a step with so many cases, such as a broadcast to many"));
        }
    }
    Ok(done)
}

impl Draft {
    fn given(&self, formula: NodeId) -> Self {
        let mut narrowed = self.clone();
        narrowed.formulas.push(formula);
        narrowed
    }
}

fn with_formula(
    circuit: &mut Circuit,
    layout: &Layout,
    mut draft: Draft,
    formula: NodeId,
) -> Result<Vec<Draft>, Refusal> {
    let conjuncts = circuit.conjuncts(formula);
    if conjuncts != [formula] {
        draft.formulas.extend(conjuncts.into_iter().rev());
        return Ok(vec![draft]);
    }
    let is_timed = circuit.reads(formula).clocks;
    let is_of_party =
        |part: &NodeId| matches!(circuit[*part], Node::Is(cell, _) if draft.so_far.parties.contains_key(&cell));
    let cases = match circuit[formula].clone() {
        _ if formula == FALSE => Vec::new(),
        Node::Is(cell, location) if is_of_party(&formula) => {
            let party = draft.so_far.parties.entry(cell).or_default();
            let is_there = *party.source.get_or_insert(location) == location;
            let exists = (0..layout.locations_in(cell).unwrap_or(0) as i32).contains(&location);
            return Ok(if is_there && exists { vec![draft] } else { Vec::new() });
        }
        Node::Any(parts) if is_timed || parts.iter().all(is_of_party) => parts.to_vec(),
        Node::Not(inner) if is_timed && matches!(circuit[inner], Node::All(_)) => {
            circuit[inner].operands().into_iter().map(|part| circuit.not(part)).collect()
        }
        other if is_timed && !matches!(other, Node::Clocks { limit, .. } if !circuit.reads(limit).clocks) => {
            return Err(Refusal::Lacks("a value that depends on a comparison of clocks"));
        }
        _ => {
            draft.so_far.guards.push(formula);
            return Ok(vec![draft]);
        }
    };
    Ok(cases.into_iter().map(|case| draft.given(case)).collect())
}

fn with_write(circuit: &mut Circuit, layout: &Layout, mut draft: Draft, write: Write) -> Result<Vec<Draft>, Refusal> {
    let location = match write.target {
        Target::Cell(cell) => layout.locations_in(cell).map(|count| (cell, count as i32)),
        Target::Clock { .. } => None,
    };
    let mut cases = Vec::new();
    if write.condition != TRUE && (location.is_some() || circuit.reads(write.condition).clocks) {
        let fails = circuit.not(write.condition);
        let is_settled = |formula| draft.so_far.guards.contains(&formula);
        cases.extend((!is_settled(write.condition)).then(|| draft.given(fails)));
        if !is_settled(fails) {
            draft.so_far.parties.extend(
                location.filter(|it| !draft.so_far.parties.contains_key(&it.0)).map(|it| (it.0, Party::default())),
            );
            draft.writes.push(Write { condition: TRUE, ..write });
            cases.push(draft.given(write.condition));
        }
    } else if let Some((cell, count)) = location {
        for target in 0..count {
            let number = circuit.number(target.into());
            let is_target = circuit.equals(write.value, number);
            if is_target != FALSE {
                let mut case = draft.given(is_target);
                case.so_far.parties.entry(cell).or_default().target = Some(target);
                cases.push(case);
            }
        }
    } else if let Node::If { condition, then, otherwise } = circuit[write.value]
        && circuit.reads(write.value).clocks
    {
        for (holds, value) in [(condition, then), (circuit.not(condition), otherwise)] {
            let mut case = draft.given(holds);
            case.writes.push(Write { value, ..write });
            cases.push(case);
        }
    } else {
        draft.so_far.writes.push(write);
        cases.push(draft);
    }
    Ok(cases)
}

/// The choices in `nodes`, but for the reads through `none`.
pub fn choices(circuit: &Circuit, layout: &Layout, nodes: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    let is_input = |node: &NodeId| matches!(circuit[*node], Node::Choice { variable, .. } if layout.model.variables[variable].role == Role::Input);
    circuit.below(nodes).into_iter().filter(is_input).collect_vec()
}
