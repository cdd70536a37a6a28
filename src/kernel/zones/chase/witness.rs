//! The path of a run that a chase has found. No proof rests on it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::wait::is_past;
use super::{Chase, Edge, Runs, Silence, successors};
use crate::kernel::zones::Stop;
use crate::kernel::zones::graph::Graph;
use crate::kernel::zones::path::{End, Hop, Path, Tracer};
use crate::kernel::zones::search::Search;
use crate::kernel::zones::stepper::Stepper;

impl Chase {
    /// A shortest way between two open states of one component.
    pub(super) fn way(&self, stepper: &mut Stepper, from: usize, to: usize) -> Result<Vec<Edge>, Stop> {
        let mut came_by: FxHashMap<usize, (usize, Edge)> = FxHashMap::default();
        let mut waiting = VecDeque::from([from]);
        while let Some(next) = waiting.pop_front().filter(|&next| next != to) {
            stepper.leave(&self.open[next]);
            for (edge, state) in successors(stepper, &self.wait.expansions())? {
                if let Some(found) = self.open.get_index_of(&state)
                    && found != from
                    && !came_by.contains_key(&found)
                {
                    came_by.insert(found, (next, edge));
                    waiting.push_back(found);
                }
            }
        }
        let backwards = std::iter::successors(came_by.get(&to), |(earlier, _)| came_by.get(earlier));
        let mut edges: Vec<Edge> = backwards.map(|(_, edge)| *edge).collect();
        edges.reverse();
        Ok(edges)
    }

    /// The path to the present source, and from there along `silence`.
    pub(super) fn trace(&self, graph: &Graph, search: &Search, silence: &Silence) -> Result<Path, Stop> {
        let &Silence { ref edges, end } = silence;
        let ordinals = self.source.map(|id| search.ordinals(id)).unwrap_or_default();
        let mut tracer = Tracer::along(Stepper::new(graph), &ordinals)?;
        let since = tracer.hops.len();
        self.wait.confine(&mut tracer.stepper, &self.symmetry);
        tracer.follow(self.wait.seeding(graph), edges[0].ordinal)?;
        for edge in &edges[1..] {
            tracer.follow(self.wait.expansions()[usize::from(edge.is_tick)], edge.ordinal)?;
        }
        if let End::Loop { from } = end {
            return Ok(Path { hops: tracer.hops, wait: Some((since, End::Loop { from: since + from })) });
        }
        self.wait.ending(&mut tracer.stepper)?;
        let last = tracer.stepper.conditions.clone();
        let mut hops = tracer.observe();
        if let Runs::Longer(time) = self.wait.runs
            && let Some(due) = hops.last_mut()
        {
            // One more delay takes the run past the bound.
            let overdue = Hop { guard: vec![is_past(graph, time)], ..due.clone() };
            due.conditions = last;
            hops.push(overdue);
        }
        Ok(Path { hops, wait: Some((since, end)) })
    }
}
