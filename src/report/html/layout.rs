//! Layered graph drawing, after Sugiyama: rank the nodes, give an edge a slot in each row that it crosses, and order
//! each row by barycentres. Nodes take the even rows and labels the odd ones, so nothing overlaps.

use std::cmp::Ordering;

use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use serde::Serialize;

const COLUMN_GAP: f64 = 18.0;
const ROW_GAP: f64 = 22.0;
const MARGIN: f64 = 24.0;
const ORDERING_SWEEPS: usize = 6;
const SWEEPS: usize = 30;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

/// An edge between two nodes, by their positions.
pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub label: Size,
}

/// A box around a centre.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// Where everything is, in the order in which it was given.
pub struct Layout {
    pub size: Size,
    pub nodes: Vec<Frame>,
    pub routes: Vec<Route>,
}

/// How an edge is drawn.
pub struct Route {
    pub label: Frame,
    /// In the syntax of SVG.
    pub path: String,
}

/// A node, a label, or a place where an edge crosses a row.
struct Slot {
    row: usize,
    frame: Frame,
    neighbours: Vec<usize>,
}

impl Slot {
    fn new(row: usize, Size { width, height }: Size) -> Self {
        Self { row, frame: Frame { width, height, ..Frame::default() }, neighbours: Vec::new() }
    }
}

/// The slots that an edge passes through, from node to node.
struct Chain {
    slots: Vec<usize>,
    label: usize,
}

/// `roots` lists every node, those that should be on top first.
pub fn lay_out(nodes: &[Size], arcs: &[Arc], roots: &[usize]) -> Layout {
    let ranks = ranks(arcs, roots);
    let mut slots = nodes.iter().zip(&ranks).map(|(&size, rank)| Slot::new(2 * rank, size)).collect_vec();
    let chains = arcs.iter().map(|arc| add_chain(&mut slots, arc)).collect_vec();
    let rows = order_rows(&mut slots);
    let heights = rows.iter().map(|row| row.iter().map(|&k| slots[k].frame.height).fold(0.0, f64::max)).collect_vec();
    let size = stack_rows(&mut slots, &rows, &heights);
    for chain in &chains {
        straighten(&mut slots, chain);
    }
    let route = |chain: &Chain| Route { label: slots[chain.label].frame, path: path(&slots, &heights, &chain.slots) };
    Layout {
        size,
        nodes: slots[..nodes.len()].iter().map(|slot| slot.frame).collect(),
        routes: chains.iter().map(route).collect(),
    }
}

/// Adds a slot for each row that `arc` crosses. Its label takes an odd row near the middle.
fn add_chain(slots: &mut Vec<Slot>, arc: &Arc) -> Chain {
    let start = slots[arc.from].row;
    let end = slots[arc.to].row;
    let rows = match start.cmp(&end) {
        Ordering::Less => (start + 1..end).collect(),
        Ordering::Equal => vec![start + 1],
        Ordering::Greater => (end + 1..start).rev().collect_vec(),
    };
    let label = slots.len() + rows.len() / 4 * 2;
    let mut chain = vec![arc.from];
    for row in rows {
        let size = if slots.len() == label { arc.label } else { Size::default() };
        chain.push(slots.len());
        slots.push(Slot::new(row, size));
    }
    chain.push(arc.to);
    for (&a, &b) in chain.iter().tuple_windows() {
        slots[a].neighbours.push(b);
        slots[b].neighbours.push(a);
    }
    Chain { slots: chain, label }
}

/// The longest path to each node, leaving out the edges that lead back.
fn ranks(arcs: &[Arc], roots: &[usize]) -> Vec<usize> {
    let mut graph: DiGraphMap<usize, ()> = arcs.iter().rev().map(|arc| (arc.from, arc.to)).collect();
    for &root in roots {
        graph.add_node(root);
    }
    let mut search = DfsPostOrder::empty(&graph);
    let mut order = Vec::new();
    for &root in roots {
        search.move_to(root);
        order.extend(std::iter::from_fn(|| search.next(&graph)));
    }
    let mut ranks = vec![0; roots.len()];
    for (k, &node) in order.iter().enumerate().rev() {
        for next in graph.neighbors(node).filter(|next| order[..k].contains(next)) {
            ranks[next] = ranks[next].max(ranks[node] + 1);
        }
    }
    ranks
}

/// Moves each slot sideways towards its neighbours. Returns the slots of each row, from left to right.
fn order_rows(slots: &mut [Slot]) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    for (k, slot) in slots.iter().enumerate() {
        rows[slot.row].push(k);
    }
    for sweep in 0..SWEEPS {
        for row in &mut rows {
            // The first sweep looks only up, where things have a place already.
            let wish = |k: usize| barycentre(slots, k, sweep == 0);
            if sweep < ORDERING_SWEEPS {
                row.sort_by(|&a, &b| wish(a).total_cmp(&wish(b)));
            }
            let wishes = row.iter().map(|&k| Frame { x: wish(k), ..slots[k].frame }).collect_vec();
            for (&k, x) in row.iter().zip(spread(&wishes)) {
                slots[k].frame.x = x;
            }
        }
    }
    rows
}

/// The mean x of a slot's neighbours, or its own if it has none.
fn barycentre(slots: &[Slot], k: usize, only_above: bool) -> f64 {
    let neighbours = slots[k].neighbours.iter().map(|&other| &slots[other]);
    let xs =
        neighbours.filter(|other| !only_above || other.row < slots[k].row).map(|other| other.frame.x).collect_vec();
    if xs.is_empty() { slots[k].frame.x } else { xs.iter().sum::<f64>() / xs.len() as f64 }
}

/// Puts the rows under one another, inside the margin. Returns the size of the whole.
fn stack_rows(slots: &mut [Slot], rows: &[Vec<usize>], heights: &[f64]) -> Size {
    let left = slots.iter().map(|slot| slot.frame.x - slot.frame.width / 2.0).fold(f64::MAX, f64::min);
    let mut top = MARGIN;
    let mut right = 0.0_f64;
    for (row, height) in rows.iter().zip(heights) {
        for &k in row {
            let frame = &mut slots[k].frame;
            frame.x = (frame.x - left + MARGIN).round();
            frame.y = top + height / 2.0;
            right = right.max(frame.x + frame.width / 2.0);
        }
        top += height + ROW_GAP;
    }
    Size { width: right + MARGIN, height: top }
}

/// Centres for a row of boxes, near where they are and in the same order, so that none overlap.
fn spread(boxes: &[Frame]) -> Vec<f64> {
    let gaps = boxes.iter().tuple_windows().map(|(a, b)| (a.width + b.width) / 2.0 + COLUMN_GAP).collect_vec();
    let mut pushed_right = boxes.iter().map(|frame| frame.x).collect_vec();
    let mut pushed_left = pushed_right.clone();
    for (k, gap) in gaps.iter().enumerate() {
        pushed_right[k + 1] = pushed_right[k + 1].max(pushed_right[k] + gap);
    }
    for (k, gap) in gaps.iter().enumerate().rev() {
        pushed_left[k] = pushed_left[k].min(pushed_left[k + 1] - gap);
    }
    // Both keep the gaps, so their mean does too.
    pushed_right.iter().zip(pushed_left).map(|(a, b)| (a + b) / 2.0).collect()
}

/// Lines an edge's crossings up with its label, as far as the slots beside them allow.
fn straighten(slots: &mut [Slot], chain: &Chain) {
    for &k in &chain.slots[1..chain.slots.len() - 1] {
        let own = slots[k].frame.x;
        let mut x = slots[chain.label].frame.x;
        for other in slots.iter().filter(|other| other.row == slots[k].row && other.frame.x != own) {
            let room = (other.frame.width + COLUMN_GAP) / 2.0;
            x = if other.frame.x < own { x.max(other.frame.x + room) } else { x.min(other.frame.x - room) };
        }
        slots[k].frame.x = x;
    }
}

/// An SVG path through the slots of `chain`: straight through each row, and curved between rows.
fn path(slots: &[Slot], heights: &[f64], chain: &[usize]) -> String {
    const LOOP_WIDTH: f64 = 7.0;
    const ARROW_ROOM: f64 = 4.0;
    let is_loop = chain.first() == chain.last();
    let mut path = String::new();
    for (leg, (&a, &b)) in chain.iter().tuple_windows().enumerate() {
        let from = &slots[a];
        let to = &slots[b];
        let is_first = leg == 0;
        let is_last = leg + 2 == chain.len();
        let down = if from.row < to.row { 1.0 } else { -1.0 };
        let aside = if is_loop { -down * LOOP_WIDTH } else { 0.0 };
        let x1 = aside + if is_first { port(slots, a, b) } else { from.frame.x };
        let x2 = aside + if is_last { port(slots, b, a) } else { to.frame.x };

        // The leg runs from box to box, and its curve from the border of one row to that of the next.
        let start = from.frame.y + down * from.frame.height / 2.0;
        let end = to.frame.y - down * to.frame.height / 2.0;
        let y1 = from.frame.y + down * heights[from.row] / 2.0;
        let y2 = to.frame.y - down * (heights[to.row] / 2.0 + ARROW_ROOM);
        let middle = (y1 + y2) / 2.0;
        let pen = if is_first { 'M' } else { 'L' };
        path += &format!("{pen}{x1:.0} {start:.0}V{y1:.0}");
        path += &format!("C{x1:.0} {middle:.0} {x2:.0} {middle:.0} {x2:.0} {y2:.0}V{end:.0}");
    }
    path
}

/// Where the edge from `other` meets `node`. Those on one side share it evenly, in their order.
fn port(slots: &[Slot], node: usize, other: usize) -> f64 {
    let side = slots[node].neighbours.iter().unique().filter(|&&k| slots[k].row == slots[other].row).collect_vec();
    let before = side.iter().filter(|&&&k| slots[k].frame.x < slots[other].frame.x).count();
    let Frame { x, width, .. } = slots[node].frame;
    x + width * ((before + 1) as f64 / (side.len() + 1) as f64 - 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_boxes_overlap_in_random_graphs() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in (1..12).cycle().take(100) {
            let mut size = || Size { width: random.u8(20..200).into(), height: random.u8(20..80).into() };
            let nodes = (0..count).map(|_| size()).collect_vec();
            let labels = (0..2 * count).map(|_| size()).collect_vec();
            let arc = |label| Arc { from: random.usize(..count), to: random.usize(..count), label };
            let arcs = labels.into_iter().map(arc).collect_vec();
            let layout = lay_out(&nodes, &arcs, &(0..count).collect_vec());
            let boxes = layout.nodes.iter().chain(layout.routes.iter().map(|route| &route.label)).collect_vec();
            for (a, b) in boxes.iter().tuple_combinations() {
                assert!((a.x - b.x).abs() * 2.0 > a.width + b.width || (a.y - b.y).abs() * 2.0 > a.height + b.height);
            }
            assert!(boxes.iter().all(|a| a.x > a.width / 2.0 && a.x + a.width / 2.0 < layout.size.width));
        }
    }
}
