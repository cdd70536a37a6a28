//! The slips in flows: a bound on a rate moves out.

use super::edits::{Change, Edit, Part, Slip, by_one};
use crate::front::syntax::ast::{Bounds, Document, Flow, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// The flows that are written in one place: the model, an automaton or a location.
pub struct FlowList<'a> {
    owner: String,
    flows: &'a mut Vec<Flow>,
    /// How many there were at first.
    written: usize,
    /// The rates that clocks have without any flow.
    implicit: Vec<Flow>,
}

/// Every place that may have flows.
pub fn flow_lists(document: &mut Document) -> Vec<FlowList<'_>> {
    let mut lists = vec![FlowList::defaults(&mut document.flows, &document.globals, None)];
    for automaton in &mut document.automata {
        lists.push(FlowList::defaults(&mut automaton.flows, &automaton.variables, automaton.process.as_ref()));
        for location in &mut automaton.locations {
            let owner = format!("rate in {}", location.name);
            lists.push(FlowList {
                owner,
                written: location.flows.len(),
                flows: &mut location.flows,
                implicit: Vec::new(),
            });
        }
    }
    lists
}

impl<'a> FlowList<'a> {
    /// The flows that hold where no location says otherwise. A clock that has none runs at rate 1.
    fn defaults(flows: &'a mut Vec<Flow>, variables: &[Variable], process: Option<&Name>) -> Self {
        let mut implicit = Vec::new();
        for Variable { name, type_name, .. } in variables {
            if type_name.text == "clock" && !flows.iter().any(|flow| primes(flow, name)) {
                let variable = Expr::reference(name, process.map(|own| Expr::reference(own, [])));
                let one = Expr::number(Rational::ONE, &name.span);
                implicit.push(Flow::bounds(variable, Some(one.clone()), Some(one), &name.span));
            }
        }
        Self { owner: "rate".to_owned(), written: flows.len(), implicit, flows }
    }

    /// The flow at `position`, where those that are implicit come after the written ones.
    pub fn get(&self, position: usize) -> &Flow {
        if position < self.written { &self.flows[position] } else { &self.implicit[position - self.written] }
    }

    /// Puts `flow` in the place of the one at `position`.
    pub fn set(&mut self, position: usize, flow: Flow) {
        if position < self.written {
            self.flows[position] = flow;
        } else {
            self.flows.push(flow);
        }
    }

    /// An edit for each bound of each flow. `list` is the number of this list.
    pub fn widenings(&self, list: usize) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (position, old) in self.flows.iter().chain(&self.implicit).enumerate() {
            for flow in widened(old) {
                edits.push(Edit {
                    slip: Slip::Widen,
                    span: old.span().clone(),
                    description: format!("{}: widen to `{flow}`", self.owner),
                    part: Some(Part::Flows),
                    change: Change::SetFlow { list, position, flow },
                });
            }
        }
        edits
    }
}

fn primes(flow: &Flow, variable: &Name) -> bool {
    fn in_formula(formula: &Expr, is_it: &dyn Fn(&Expr) -> bool) -> bool {
        let is_primed = matches!(formula.kind, Kind::Derivative) && is_it(&formula.operands[0]);
        is_primed || formula.operands.iter().any(|operand| in_formula(operand, is_it))
    }
    let is_it = |cell: &Expr| matches!(&cell.kind, Kind::Reference(name) if name.text == variable.text);
    match flow {
        Flow::Bounds(bounds) => is_it(&bounds.variable),
        Flow::Formula(formula) => in_formula(formula, &is_it),
    }
}

/// `flow` with one of its bounds further out by 1, in every way.
fn widened(flow: &Flow) -> Vec<Flow> {
    let old = match flow {
        Flow::Bounds(bounds) => &**bounds,
        Flow::Formula(formula) => return loosened(formula).into_iter().map(Flow::Formula).collect(),
    };
    let slower = old.lower.as_ref().map(|low| Bounds { lower: Some(by_one(low, Operator::Sub)), ..old.clone() });
    let faster = old.upper.as_ref().map(|high| Bounds { upper: Some(by_one(high, Operator::Add)), ..old.clone() });
    slower.into_iter().chain(faster).map(Box::new).map(Flow::Bounds).collect()
}

/// `formula` with one comparison of derivatives loosened by 1, in every way.
fn loosened(formula: &Expr) -> Vec<Expr> {
    let Kind::Infix(operator) = formula.kind else { return Vec::new() };
    let with = |position: usize, operand: Expr| {
        let mut changed = formula.clone();
        changed.operands[position] = operand;
        changed
    };
    let operands = &formula.operands;
    let up_to = |low: &Expr, high: &Expr| {
        let at_most = |a: &Expr, b: Expr| a.clone().infix(Operator::Le, b);
        at_most(low, by_one(high, Operator::Add)).infix(Operator::And, at_most(high, low.clone()))
    };
    match operator {
        _ if !formula.has_derivative() => Vec::new(),
        Operator::Le | Operator::Lt => vec![with(1, by_one(&operands[1], Operator::Add))],
        Operator::Ge | Operator::Gt => vec![with(1, by_one(&operands[1], Operator::Sub))],
        Operator::Eq => vec![up_to(&operands[0], &operands[1]), up_to(&operands[1], &operands[0])],
        _ => {
            let within = |(k, operand)| loosened(operand).into_iter().map(move |new| with(k, new));
            operands.iter().enumerate().flat_map(within).collect()
        }
    }
}
