//! Nodes as TChecker's expressions. It has `&&` and `if`, but no `||`.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Refusal;
use crate::kernel::zones::circuit::{Cell, Circuit, FALSE, Node, NodeId, TRUE};
use crate::kernel::zones::dbm::{Clock, ORIGIN};
use crate::kernel::zones::{Layout, Target, Write};
use crate::logic::IntegerOp;

/// TChecker has no way to share a part, so a term can be exponentially longer than its nodes.
const MAX_LENGTH: usize = 1 << 20;
/// An array of one cell. Reading past its end stops TChecker, and stands where the value is arbitrary.
pub const FAULT: &str = "_fault";

/// Identifiers that are all different, and none a keyword.
#[derive(Default)]
pub struct Names(IndexSet<String>);

impl Names {
    pub fn claim(&mut self, wanted: &str) -> String {
        const KEYWORDS: &str = "clock edge event int location process sync system if then else end while do local nop";
        let words = wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.format("_").to_string();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'p');
        }
        while KEYWORDS.split(' ').contains(&name.as_str()) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

pub struct Printer {
    pub cells: Vec<String>,
    /// By clock, from 1.
    pub clocks: Vec<String>,
    /// The cells that some expression has read.
    pub read: BTreeSet<Cell>,
    /// The values of the choices of the move that is being written.
    pub chosen: FxHashMap<NodeId, i64>,
}

impl Printer {
    pub fn new(layout: &Layout, names: &mut Names) -> Self {
        let mut name = |&site: &usize| {
            let site = &layout.sites[site];
            names.claim(&format!("{} {}", layout.variable_of(site).name, site.subscripts.iter().format(" ")))
        };
        let cells = layout.cells.iter().map(&mut name).collect();
        Self {
            cells,
            clocks: layout.clocks.iter().map(name).collect(),
            read: BTreeSet::new(),
            chosen: FxHashMap::default(),
        }
    }

    pub fn clock(&self, clock: Clock) -> &str {
        &self.clocks[clock as usize - 1]
    }

    fn cell(&mut self, cell: Cell) -> String {
        self.read.insert(cell);
        self.cells[cell as usize].clone()
    }

    /// That `formula` has the value `truth`, as something that `&&` can join.
    pub fn condition(&mut self, circuit: &Circuit, formula: NodeId, truth: bool) -> Result<String, Refusal> {
        let equals = if truth { "==" } else { "!=" };
        Ok(match (&circuit[formula], truth) {
            (Node::Is(cell, value), _) => format!("{}{equals}{}", self.cell(*cell), number((*value).into())),
            (Node::IsZero(inner), _) => format!("{}{equals}0", self.term(circuit, *inner)?),
            (Node::AtMostZero(inner), _) => {
                format!("{}{}0", self.term(circuit, *inner)?, if truth { "<=" } else { ">" })
            }
            (Node::Not(inner), _) => self.condition(circuit, *inner, !truth)?,
            (Node::All(parts), true) | (Node::Any(parts), false) => {
                let parts: Vec<String> =
                    parts.iter().map(|&part| self.condition(circuit, part, truth)).try_collect()?;
                within_limit(parts.join("&&"))?
            }
            (Node::All(_) | Node::Any(_), _) => {
                format!("(if {} then 0 else 1)==1", self.condition(circuit, formula, !truth)?)
            }
            (&Node::Clocks { left, right, is_weak, limit }, true) => {
                let or_equal = if is_weak { "=" } else { "" };
                let bound = self.term(circuit, limit)?;
                match (left, right, circuit.as_number(limit)) {
                    (ORIGIN, _, Some(limit)) => format!("{}>{or_equal}{}", self.clock(right), number(-limit)),
                    (ORIGIN, _, None) => format!("{}>{or_equal}-{bound}", self.clock(right)),
                    (_, ORIGIN, _) => format!("{}<{or_equal}{bound}", self.clock(left)),
                    _ => format!("{}-{}<{or_equal}{bound}", self.clock(left), self.clock(right)),
                }
            }
            _ => format!("{}{}0", self.term(circuit, formula)?, if truth { "!=" } else { "==" }),
        })
    }

    /// Statements that have the effect of `writes`, which all read the old state.
    pub fn statements(&mut self, circuit: &Circuit, writes: &[Write]) -> Result<Vec<String>, Refusal> {
        let mut saved = Vec::new();
        let mut statements = Vec::new();
        for (position, write) in writes.iter().enumerate() {
            let is_written =
                |target: Target| writes[..position].iter().any(|earlier| earlier.target.is_same_place(target));
            let is_changed = |node: &NodeId| matches!(circuit[*node], Node::Cell(it) | Node::Is(it, _) if is_written(Target::Cell(it)));
            let mut old_value = |node, role: char| {
                let text = self.term(circuit, node)?;
                if !circuit.below([node]).iter().any(is_changed) {
                    return Ok::<_, Refusal>(text);
                }
                saved.push(format!("local _{role}{position}={text}"));
                Ok(format!("_{role}{position}"))
            };
            let condition = old_value(write.condition, 'c')?;
            let value = old_value(write.value, 'v')?;
            let assignment = match write.target {
                Target::Cell(cell) => format!("{}={value}", self.cells[cell as usize]),
                Target::Clock { clock, source: ORIGIN } => format!("{}={value}", self.clock(clock)),
                Target::Clock { clock, source } if clock == source && write.value == FALSE => continue,
                Target::Clock { source, .. } if is_written(Target::Clock { clock: source, source }) => {
                    return Err(Refusal::Lacks("that a clock is copied in the step that sets it"));
                }
                Target::Clock { clock, source } => format!("{}={value}+{}", self.clock(clock), self.clock(source)),
            };
            statements.push(if write.condition == TRUE {
                assignment
            } else {
                format!("if {condition}!=0 then {assignment} end")
            });
        }
        Ok([saved, statements].concat())
    }

    /// An integer, in brackets unless it is a name or a number.
    pub fn term(&mut self, circuit: &Circuit, node: NodeId) -> Result<String, Refusal> {
        within_limit(match &circuit[node] {
            _ if circuit.reads(node).clocks => return Err(Refusal::Lacks("a choice among bounds on clocks here")),
            Node::Number(value) => number(*value),
            Node::Cell(cell) => self.cell(*cell),
            Node::Choice { .. } => self.chosen.get(&node).map_or(format!("{FAULT}[{FAULT}[0]]"), |&it| number(it)),
            Node::If { condition, then, otherwise } => {
                let condition = self.condition(circuit, *condition, true)?;
                format!("(if {condition} then {} else {})", self.term(circuit, *then)?, self.term(circuit, *otherwise)?)
            }
            Node::Select { index, first, options, otherwise } => {
                let index = self.term(circuit, *index)?;
                let mut text = self.term(circuit, *otherwise)?;
                for (position, &option) in options.iter().enumerate().rev() {
                    let value = number(first + position as i64);
                    text = within_limit(format!(
                        "(if {index}=={value} then {} else {text})",
                        self.term(circuit, option)?
                    ))?;
                }
                text
            }
            Node::Sum(terms, constant) => {
                let mut parts = Vec::new();
                for &(term, factor) in terms {
                    let factor = if factor == 1 { String::new() } else { format!("{}*", number(factor)) };
                    parts.push(factor + &self.term(circuit, term)?);
                }
                parts.extend((*constant != 0).then(|| number(*constant)));
                format!("({})", parts.join("+"))
            }
            Node::Product(a, b) => format!("({}*{})", self.term(circuit, *a)?, self.term(circuit, *b)?),
            Node::Integer(operator, a, b) => {
                let divisor = circuit.as_number(*b).filter(|&divisor| divisor > 0 && *operator != IntegerOp::BitAnd);
                let divisor =
                    divisor.ok_or(Refusal::Lacks("a bit operator, or a divisor that is no positive number"))?;
                let dividend = self.term(circuit, *a)?;
                // TChecker rounds towards 0.
                let remainder = format!("(({dividend}%{divisor}+{divisor})%{divisor})");
                if *operator == IntegerOp::Mod { remainder } else { format!("(({dividend}-{remainder})/{divisor})") }
            }
            Node::Refuse(reason) => return Err((**reason).clone().into()),
            _ => format!("(if {} then 1 else 0)", self.condition(circuit, node, true)?),
        })
    }
}

fn number(value: i64) -> String {
    if value < 0 { format!("({value})") } else { value.to_string() }
}

fn within_limit(text: String) -> Result<String, Refusal> {
    if text.len() > MAX_LENGTH { Err(Refusal::Lacks("an expression that shares so many parts")) } else { Ok(text) }
}
