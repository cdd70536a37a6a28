//! What inference tries on a model: which sizes it samples, for how long, and which scopes it goes through.

use std::collections::VecDeque;

use super::Aids;
use super::scope::{MAX_WIDTH, Scope, is_global_pointer};
use crate::engines::Task;

/// Random moves on each instance before the first turn.
const FIRST_MOVES: usize = 400;
/// Without numbers a wrong guess is cheap to refute, so there are at most this many moves for each transition.
const DISCRETE_MOVES_PER_TRANSITION: usize = 30;
/// Without processes, a move costs about as much again for every so many edges in each automaton.
const EDGES_PER_MOVE: usize = 60;
/// Instances with more cells than this are not sampled.
const MAX_SAMPLED_CELLS: usize = 2000;
const SIZES_SAMPLED: usize = 4;
/// Processes beyond one of each kind in the first sample. A few of one kind can do little without a few of another.
const SPARE_WITH_KINDS: usize = 3;
/// Sizes that are proved or refuted one by one, when nothing holds for all.
const INSTANCES_TRIED: usize = 4;
const MAX_CROWD: usize = 8;

/// The size up to which instances are sampled in this round. One more joins every second round.
pub(super) fn largest_sampled(task: Task, round: usize) -> usize {
    // Two processes show enough of most discrete models, and a wider cube asks for its instance itself.
    if round == 0 && !task.model().has_numbers() { 2 } else { 3 + round / 2 }
}

pub(super) fn first_moves(task: Task) -> usize {
    let model = task.model();
    if task.system.coverage().is_some() {
        let discrete_moves = DISCRETE_MOVES_PER_TRANSITION * model.transitions.len();
        return if model.has_numbers() { FIRST_MOVES } else { discrete_moves.min(FIRST_MOVES) };
    }
    let edges: usize = model.transitions.iter().map(|transition| transition.edges.len()).sum();
    FIRST_MOVES.div_ceil(1 + edges / model.automata.len().max(1) / EDGES_PER_MOVE)
}

/// One process shows too little to be worth sampling, unless N is bounded or makes no difference.
pub(super) fn sampled_sizes(task: Task) -> Vec<usize> {
    let system = task.system;
    let samples_one = system.sizes.largest.is_some() || system.coverage().is_none();
    let cells =
        |n: usize| task.model().variables.iter().map(|variable| n.saturating_pow(variable.rank as u32)).sum::<usize>();
    let kinds = &task.model().kinds;
    let least = if kinds.are_several() { kinds.all.len() + SPARE_WITH_KINDS } else { 2 };
    let sizes = system.instances().filter(|&n| n >= least || samples_one).take(SIZES_SAMPLED);
    sizes.filter(|&n| cells(n) <= MAX_SAMPLED_CELLS).collect()
}

/// From the coarsest to the finest, leaving out those that this model cannot tell from the one before.
pub(super) fn scopes(task: Task, aids: Aids) -> VecDeque<Scope> {
    let mut scopes = VecDeque::from([Scope::NoOthers]);
    if task.system.coverage().is_none() {
        return scopes;
    }
    let has_guards_on_all = task.semantics().transitions.iter().any(|step| step.guard.has_quantifier());
    if aids.prepass && has_guards_on_all {
        scopes.push_back(Scope::Witnessed);
    }
    if task.model().variables.iter().any(is_global_pointer) {
        scopes.push_back(Scope::PointedAt);
    }
    let sizes = &task.system.sizes;
    let crowd = task.system.instances().next().filter(|least| (2..=MAX_CROWD).contains(least));
    if has_guards_on_all && sizes.largest.is_none() {
        scopes.extend(crowd.map(Scope::Crowd));
    }
    let tried = if sizes.largest.is_some() { MAX_WIDTH } else { INSTANCES_TRIED };
    scopes.extend(sizes.up_to(MAX_WIDTH).take(tried).map(Scope::Instance));
    scopes
}

/// Whether the scopes of single instances cover every allowed size.
pub(super) fn instances_decide(task: Task) -> bool {
    task.system.coverage().is_some() && task.system.sizes.largest.is_some_and(|largest| largest <= MAX_WIDTH)
}
