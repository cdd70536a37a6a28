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
/// How often every slot moves towards its neighbours.
const SWEEPS: usize = 30;
/// Only in these first sweeps may slots pass one another. The rest let them settle.
const ORDERING_SWEEPS: usize = 6;

/// In pixels.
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
    /// The slots that edges join it to, in the rows above and below.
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
    /// The one among them that holds the label.
    label: usize,
}

/// Places boxes of these sizes, and routes the arcs between them. `roots` lists every node, those that should be on top
/// first.
pub fn lay_out(nodes: &[Size], arcs: &[Arc], roots: &[usize]) -> Layout {
    let ranks = ranks(arcs, roots);
    let mut slots = nodes.iter().zip(&ranks).map(|(&size, rank)| Slot::new(2 * rank, size)).collect_vec();
    let chains = arcs.iter().map(|arc| add_chain(&mut slots, arc)).collect_vec();
    let rows = order_rows(&mut slots);
    let tallest = |row: &Vec<usize>| row.iter().map(|&k| slots[k].frame.height).fold(0.0, f64::max);
    let heights = rows.iter().map(tallest).collect_vec();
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
    // The crossed rows are odd and even by turns, and the first is odd.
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
    let mut postorder = Vec::new();
    for &root in roots {
        search.move_to(root);
        while let Some(node) = search.next(&graph) {
            postorder.push(node);
        }
    }
    // An edge leads back exactly if its target is not finished before its source.
    let mut ranks = vec![0; roots.len()];
    for (finished, &node) in postorder.iter().enumerate().rev() {
        for next in graph.neighbors(node).filter(|next| postorder[..finished].contains(next)) {
            ranks[next] = ranks[next].max(ranks[node] + 1);
        }
    }
    ranks
}

/// Moves each slot sideways towards its neighbours. Returns the slots of each row, from left to right.
fn order_rows(slots: &mut [Slot]) -> Vec<Vec<usize>> {
    let count = slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0);
    let mut rows = vec![Vec::new(); count];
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
            let wishes = row.iter().map(|&k| wish(k)).collect_vec();
            for (&k, x) in row.iter().zip(spread(slots, row, &wishes)) {
                slots[k].frame.x = x;
            }
        }
    }
    rows
}

/// The mean x of a slot's neighbours, or its own if it has none.
fn barycentre(slots: &[Slot], k: usize, only_above: bool) -> f64 {
    let neighbours = slots[k].neighbours.iter().map(|&other| &slots[other]);
    let counted = neighbours.filter(|other| !only_above || other.row < slots[k].row);
    let xs = counted.map(|other| other.frame.x).collect_vec();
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

/// Slots that are pressed together, and so move as one.
struct Block {
    count: usize,
    /// How many edges pull at it.
    weight: f64,
    /// How far it stands from where it would in a row that is packed tightly from 0.
    shift: f64,
}

/// Centres for the slots of `row`, as near to their `wishes` as their order and their widths allow.
///
/// This is isotonic regression, by pooling adjacent violators. A slot counts once for each of its edges, so that a crowded
/// row pulls equally to both sides, and the drawing does not lean further with each sweep.
fn spread(slots: &[Slot], row: &[usize], wishes: &[f64]) -> Vec<f64> {
    let mut packed = Vec::new();
    let mut left = 0.0;
    let mut blocks: Vec<Block> = Vec::new();
    for (&k, wish) in row.iter().zip(wishes) {
        let centre = left + slots[k].frame.width / 2.0;
        left += slots[k].frame.width + COLUMN_GAP;
        packed.push(centre);
        let mut block = Block { count: 1, weight: slots[k].neighbours.len().max(1) as f64, shift: wish - centre };
        while let Some(earlier) = blocks.pop_if(|earlier| earlier.shift > block.shift) {
            let weight = earlier.weight + block.weight;
            let shift = (earlier.weight * earlier.shift + block.weight * block.shift) / weight;
            block = Block { count: earlier.count + block.count, weight, shift };
        }
        blocks.push(block);
    }
    let shifts = blocks.iter().flat_map(|block| std::iter::repeat_n(block.shift, block.count));
    packed.iter().zip(shifts).map(|(centre, shift)| centre + shift).collect()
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
    /// How far the two legs of a loop stand from its middle.
    const LOOP_WIDTH: f64 = 7.0;
    /// A straight piece before a box, so that the arrowhead points at it.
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
    let neighbours = slots[node].neighbours.iter().unique().map(|&k| &slots[k]);
    let side = neighbours.filter(|slot| slot.row == slots[other].row).collect_vec();
    let before = side.iter().filter(|slot| slot.frame.x < slots[other].frame.x).count();
    let Frame { x, width, .. } = slots[node].frame;
    x + width * ((before + 1) as f64 / (side.len() + 1) as f64 - 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_above_a_crowded_row_stands_upright() {
        let size = |width: f64| Size { width, height: 20.0 };
        let chain = (0..4).map(|from| Arc { from, to: from + 1, label: size(40.0) });
        let loops = [300.0, 20.0, 20.0].map(|width| Arc { from: 4, to: 4, label: size(width) });
        let layout = lay_out(&[size(60.0); 5], &chain.chain(loops).collect_vec(), &[0, 1, 2, 3, 4]);
        assert!(layout.nodes.iter().all(|node| (node.x - layout.nodes[0].x).abs() <= 1.0));
    }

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
