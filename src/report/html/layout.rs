//! Lays a graph out in rows, from the top down. Labels get rows of their own, so nothing overlaps.

use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use serde::Serialize;

const COLUMN_GAP: f64 = 18.0;
const ROW_GAP: f64 = 22.0;
const MARGIN: f64 = 24.0;
const ORDERING_SWEEPS: usize = 6;
const SWEEPS: usize = 30;

/// A width and a height.
pub type Size = (f64, f64);

/// A box around a centre.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Layout {
    pub size: Size,
    pub nodes: Vec<Frame>,
    /// For each edge, its label and its SVG path.
    pub edges: Vec<(Frame, String)>,
}

/// A node, a label, or a place where an edge crosses a row.
struct Slot {
    row: usize,
    frame: Frame,
    neighbours: Vec<usize>,
}

/// `roots` lists every node, those that should be on top first.
pub fn lay_out(nodes: &[Size], edges: &[(usize, usize, Size)], roots: &[usize]) -> Layout {
    let slot =
        |row, (width, height)| Slot { row, frame: Frame { width, height, ..Frame::default() }, neighbours: vec![] };
    let ranks = ranks(edges, roots);
    let mut slots = nodes.iter().zip(&ranks).map(|(&size, rank)| slot(2 * rank, size)).collect_vec();
    let mut routes = Vec::new();
    for &(from, to, size) in edges {
        let (start, end) = (slots[from].row, slots[to].row);
        let rows = match start.cmp(&end) {
            std::cmp::Ordering::Less => (start + 1..end).collect(),
            std::cmp::Ordering::Equal => vec![start + 1],
            std::cmp::Ordering::Greater => (end + 1..start).rev().collect_vec(),
        };
        let (first, label) = (slots.len(), slots.len() + rows.len() / 4 * 2);
        slots.extend(rows.iter().zip(first..).map(|(&row, k)| slot(row, if k == label { size } else { (0.0, 0.0) })));
        let route = [from].into_iter().chain(first..slots.len()).chain([to]).collect_vec();
        for (&a, &b) in route.iter().tuple_windows() {
            slots[a].neighbours.push(b);
            slots[b].neighbours.push(a);
        }
        routes.push((label, route));
    }
    let (size, heights) = place(&mut slots);
    routes.iter().for_each(|(label, route)| straighten(&mut slots, *label, &route[1..route.len() - 1]));
    let edges = routes.iter().map(|(label, route)| (slots[*label].frame, path(&slots, &heights, route))).collect();
    Layout { size, nodes: slots[..nodes.len()].iter().map(|slot| slot.frame).collect(), edges }
}

/// The longest path to each node, leaving out the edges that lead back.
fn ranks(edges: &[(usize, usize, Size)], roots: &[usize]) -> Vec<usize> {
    let mut graph: DiGraphMap<usize, ()> = edges.iter().rev().map(|&(from, to, _)| (from, to)).collect();
    roots.iter().for_each(|&root| _ = graph.add_node(root));
    let (mut search, mut order) = (DfsPostOrder::empty(&graph), Vec::new());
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

/// Moves each slot towards its neighbours. Returns the size of the whole, and the height of each row.
fn place(slots: &mut [Slot]) -> (Size, Vec<f64>) {
    let mut rows = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(k, slot)| rows[slot.row].push(k));
    for sweep in 0..SWEEPS {
        for row in &mut rows {
            // The first sweep looks only up, where things have a place already.
            let wish = |k: usize| {
                let near = slots[k].neighbours.iter().filter(|&&other| sweep > 0 || slots[other].row < slots[k].row);
                let xs = near.map(|&other| slots[other].frame.x).collect_vec();
                if xs.is_empty() { slots[k].frame.x } else { xs.iter().sum::<f64>() / xs.len() as f64 }
            };
            if sweep < ORDERING_SWEEPS {
                row.sort_by(|&a, &b| wish(a).total_cmp(&wish(b)));
            }
            let xs = spread(&row.iter().map(|&k| (wish(k), slots[k].frame.width)).collect_vec());
            row.iter().zip(xs).for_each(|(&k, x)| slots[k].frame.x = x);
        }
    }
    let left = slots.iter().map(|slot| slot.frame.x - slot.frame.width / 2.0).fold(f64::MAX, f64::min);
    let heights = rows.iter().map(|row| row.iter().map(|&k| slots[k].frame.height).fold(0.0, f64::max)).collect_vec();
    let (mut top, mut right) = (MARGIN, 0.0_f64);
    for (row, height) in rows.iter().zip(&heights) {
        for &k in row {
            let frame = &mut slots[k].frame;
            (frame.x, frame.y) = ((frame.x - left + MARGIN).round(), top + height / 2.0);
            right = right.max(frame.x + frame.width / 2.0);
        }
        top += height + ROW_GAP;
    }
    ((right + MARGIN, top), heights)
}

/// Centres for boxes in this order, each given as its wished centre and its width, so that none overlap.
fn spread(boxes: &[(f64, f64)]) -> Vec<f64> {
    let gaps = boxes.iter().tuple_windows().map(|(a, b)| (a.1 + b.1) / 2.0 + COLUMN_GAP).collect_vec();
    let mut pushed_right = boxes.iter().map(|(wish, _)| *wish).collect_vec();
    let mut pushed_left = pushed_right.clone();
    (0..gaps.len()).for_each(|k| pushed_right[k + 1] = pushed_right[k + 1].max(pushed_right[k] + gaps[k]));
    (0..gaps.len()).rev().for_each(|k| pushed_left[k] = pushed_left[k].min(pushed_left[k + 1] - gaps[k]));
    pushed_right.iter().zip(pushed_left).map(|(a, b)| (a + b) / 2.0).collect()
}

/// Lines an edge's crossings up with its label, as far as the slots beside them allow.
fn straighten(slots: &mut [Slot], label: usize, crossings: &[usize]) {
    for &k in crossings {
        let (own, mut x) = (slots[k].frame.x, slots[label].frame.x);
        for other in slots.iter().filter(|other| other.row == slots[k].row && other.frame.x != own) {
            let room = (other.frame.width + COLUMN_GAP) / 2.0;
            x = if other.frame.x < own { x.max(other.frame.x + room) } else { x.min(other.frame.x - room) };
        }
        slots[k].frame.x = x;
    }
}

/// Straight through each row, and curved between rows.
fn path(slots: &[Slot], heights: &[f64], route: &[usize]) -> String {
    const LOOP_WIDTH: f64 = 7.0;
    let is_loop = route[0] == route[route.len() - 1];
    let legs = route.iter().tuple_windows().enumerate().map(|(k, (&a, &b))| {
        let down = if slots[a].row < slots[b].row { 1.0 } else { -1.0 };
        let aside = if is_loop { -down * LOOP_WIDTH } else { 0.0 };
        let x = |own, other, is_node| aside + if is_node { port(slots, own, other) } else { slots[own].frame.x };
        let (x1, x2) = (x(a, b, k == 0), x(b, a, k + 2 == route.len()));
        let (from, to) = (slots[a].frame, slots[b].frame);
        let (y1, y2) = (from.y + down * heights[slots[a].row] / 2.0, to.y - down * (heights[slots[b].row] / 2.0 + 4.0));
        let (start, end, middle) = (from.y + down * from.height / 2.0, to.y - down * to.height / 2.0, (y1 + y2) / 2.0);
        let pen = if k == 0 { 'M' } else { 'L' };
        format!("{pen}{x1:.0} {start:.0}V{y1:.0}C{x1:.0} {middle:.0} {x2:.0} {middle:.0} {x2:.0} {y2:.0}V{end:.0}")
    });
    legs.collect()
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
            let mut size = || (random.u8(20..200).into(), random.u8(20..80).into());
            let (nodes, labels) =
                ((0..count).map(|_| size()).collect_vec(), (0..2 * count).map(|_| size()).collect_vec());
            let edges = labels.iter().map(|&size| (random.usize(..count), random.usize(..count), size)).collect_vec();
            let layout = lay_out(&nodes, &edges, &(0..count).collect_vec());
            let boxes = layout.nodes.iter().chain(layout.edges.iter().map(|(label, _)| label)).collect_vec();
            for (a, b) in boxes.iter().tuple_combinations() {
                assert!((a.x - b.x).abs() * 2.0 > a.width + b.width || (a.y - b.y).abs() * 2.0 > a.height + b.height);
            }
            assert!(boxes.iter().all(|a| a.x > a.width / 2.0 && a.x + a.width / 2.0 < layout.size.0));
        }
    }
}
