//! The slips that a modeller might make, as small edits of the syntax tree.

use serde::Serialize;

use super::flows::flow_lists;
use crate::base::source::Span;
use crate::front::syntax::ast::{Document, Flow, Transition};
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Rational;

/// A kind of slip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Slip {
    /// An update is left out, or a conjunct of a guard, an invariant, a stop or an assumption.
    Drop,
    /// A conjunct inside one of those is left out, or a `forall` becomes `exists`.
    Weaken,
    /// A comparison gives way: a strict one admits equality, and any other moves by 1.
    Shift,
    /// A comparison becomes its opposite.
    Flip,
    /// A bound on a rate moves out by 1.
    Widen,
}

/// One slip at one place.
pub struct Edit {
    pub slip: Slip,
    pub span: Span,
    pub description: String,
    /// `None` if it may change the initial states.
    pub part: Option<Part>,
    pub change: Change,
}

/// The parts of a model that say how it moves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Guards,
    Updates,
    /// Invariants and stops.
    Deadlines,
    Flows,
}

/// Numbers count in the order of `conditions`, `all_transitions_mut` and `flow_lists`.
pub enum Change {
    /// `path` leads from the root of the condition through operands.
    Replace {
        condition: usize,
        path: Vec<usize>,
        by: Expr,
    },
    DropUpdate {
        transition: usize,
        update: usize,
    },
    /// A position past the end of the list adds the flow.
    SetFlow {
        list: usize,
        position: usize,
        flow: Flow,
    },
}

impl Edit {
    pub fn applied_to(&self, document: &Document) -> Document {
        let mut document = document.clone();
        match &self.change {
            Change::Replace { condition, path, by } => {
                *conditions(&mut document)[*condition].at(path) = by.clone();
            }
            Change::DropUpdate { transition, update } => {
                document.all_transitions_mut().nth(*transition).expect("it was counted there").updates.remove(*update);
            }
            Change::SetFlow { list, position, flow } => {
                flow_lists(&mut document)[*list].set(*position, flow.clone());
            }
        }
        document
    }
}

/// Every edit, in file order.
pub fn edits(document: &Document) -> Vec<Edit> {
    // The same listings serve to change a document, so they need one that they may change.
    let document = &mut document.clone();
    let mut edits = Vec::new();
    for (number, condition) in conditions(document).iter().enumerate() {
        let mut walk = Walk { number, condition, path: Vec::new(), edits: &mut edits };
        match condition.role {
            Role::Stop => walk.replace(Slip::Drop, condition.formula, Expr::truth(false, &condition.formula.span)),
            _ => walk.visit(condition.formula, Some(true), Some(Slip::Drop)),
        }
    }
    for (transition, written) in document.all_transitions_mut().enumerate() {
        edits.extend(written.updates.iter().enumerate().map(|(update, dropped)| Edit {
            slip: Slip::Drop,
            span: dropped.span.clone(),
            description: format!("{}: drop `{dropped}`", written.title()),
            part: Some(Part::Updates),
            change: Change::DropUpdate { transition, update },
        }));
    }
    for (list, flows) in flow_lists(document).iter().enumerate() {
        edits.extend(flows.widenings(list));
    }
    edits.sort_by_key(|edit| edit.span.range().start);
    edits
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Assumption,
    /// Or the invariant of an initial location.
    Constraint,
    Invariant,
    Guard,
    Stop,
}

/// A formula that restricts the model's behaviour.
pub struct Condition<'a> {
    /// What it is part of, for the user.
    owner: String,
    role: Role,
    formula: &'a mut Expr,
}

impl Condition<'_> {
    /// The operand that `path` leads to.
    pub fn at(&mut self, path: &[usize]) -> &mut Expr {
        path.iter().fold(&mut *self.formula, |expr, &k| &mut expr.operands[k])
    }

    fn part(&self) -> Option<Part> {
        match self.role {
            Role::Assumption | Role::Constraint => None,
            Role::Invariant | Role::Stop => Some(Part::Deadlines),
            Role::Guard => Some(Part::Guards),
        }
    }
}

/// Every formula that restricts the model's behaviour.
pub fn conditions(document: &mut Document) -> Vec<Condition<'_>> {
    fn each<'a>(owner: &str, role: Role, formulas: impl IntoIterator<Item = &'a mut Expr>) -> Vec<Condition<'a>> {
        formulas.into_iter().map(|formula| Condition { owner: owner.to_owned(), role, formula }).collect()
    }
    fn guards(transition: &mut Transition) -> Vec<Condition<'_>> {
        each(&transition.title(), Role::Guard, transition.guards.iter_mut().map(|guard| &mut guard.formula))
    }
    let mut all = each("assumption", Role::Assumption, document.assumptions.iter_mut().map(|it| &mut it.formula));
    all.extend(each("constraint", Role::Constraint, &mut document.constraints));
    all.extend(each("stop", Role::Stop, &mut document.stops));
    for automaton in &mut document.automata {
        for location in &mut automaton.locations {
            let role = if location.initial { Role::Constraint } else { Role::Invariant };
            all.extend(each(&format!("invariant of {}", location.name), role, &mut location.invariants));
            all.extend(each(&format!("stop of {}", location.name), Role::Stop, &mut location.stops));
        }
        all.extend(automaton.transitions.iter_mut().flat_map(guards));
    }
    all.extend(document.transitions.iter_mut().flat_map(guards));
    all
}

/// Collects the edits of one condition.
struct Walk<'a> {
    number: usize,
    condition: &'a Condition<'a>,
    path: Vec<usize>,
    edits: &'a mut Vec<Edit>,
}

impl Walk<'_> {
    fn replace(&mut self, slip: Slip, old: &Expr, by: Expr) {
        let owner = &self.condition.owner;
        let description = match by.kind {
            Kind::Truth(_) => format!("{owner}: drop `{old}`"),
            _ => format!("{owner}: `{old}` becomes `{by}`"),
        };
        let change = Change::Replace { condition: self.number, path: self.path.clone(), by };
        self.edits.push(Edit { slip, span: old.span.clone(), description, part: self.condition.part(), change });
    }

    /// `weaker` is the truth that `expr` must tend to for the condition to allow more, if there is one.
    /// `removal` is what leaving it out is called, if it is a conjunct.
    fn visit(&mut self, expr: &Expr, weaker: Option<bool>, removal: Option<Slip>) {
        let is_conjunction = weaker.is_some_and(|truth| expr.is(if truth { Operator::And } else { Operator::Or }));
        if let Some(slip) = removal
            && let Some(truth) = weaker
            && !is_conjunction
            && !matches!(expr.kind, Kind::Truth(_))
        {
            self.replace(slip, expr, Expr::truth(truth, &expr.span));
        }
        match (&expr.kind, weaker) {
            (Kind::Infix(operator), _) if operator.is_comparison() => return self.comparison(expr, *operator, weaker),
            (Kind::Forall(names), Some(true)) => {
                let exists = Expr::new(Kind::Exists(names.clone()), expr.operands.clone(), &expr.span);
                self.replace(Slip::Weaken, expr, exists);
            }
            _ => {}
        }
        for (k, operand) in expr.operands.iter().enumerate() {
            let weaker = match (&expr.kind, k) {
                (Kind::Not, _) | (Kind::Infix(Operator::Implies), 0) => weaker.map(|truth| !truth),
                (Kind::Infix(Operator::And | Operator::Or | Operator::Implies), _) | (Kind::If, 1..) => weaker,
                (Kind::Forall(_) | Kind::Exists(_), _) => weaker,
                _ => None,
            };
            self.path.push(k);
            self.visit(operand, weaker, is_conjunction.then(|| removal.unwrap_or(Slip::Weaken)));
            self.path.pop();
        }
    }

    /// Shifts a comparison so that the condition allows more, and flips it.
    fn comparison(&mut self, expr: &Expr, operator: Operator, weaker: Option<bool>) {
        use Operator::{Add, Eq, Ge, Gt, Le, Lt, Ne, Sub};
        let left = &expr.operands[0];
        let right = &expr.operands[1];
        let compare = |operator, right| Expr::new(Kind::Infix(operator), [left.clone(), right], &expr.span);
        let shifted = match (operator, weaker) {
            (Eq | Ne, _) | (_, None) => None,
            (Lt, Some(true)) => Some(compare(Le, right.clone())),
            (Gt, Some(true)) => Some(compare(Ge, right.clone())),
            (Le, Some(false)) => Some(compare(Lt, right.clone())),
            (Ge, Some(false)) => Some(compare(Gt, right.clone())),
            (Le | Gt, _) => Some(compare(operator, by_one(right, Add))),
            _ => Some(compare(operator, by_one(right, Sub))),
        };
        if let Some(shifted) = shifted {
            self.replace(Slip::Shift, expr, shifted);
        }
        // Dropping an assumption already allows all that its opposite does.
        if self.condition.role != Role::Assumption {
            let opposites = [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Le, Gt), (Gt, Le)];
            let (_, opposite) = opposites.into_iter().find(|(own, _)| *own == operator).expect("it is a comparison");
            self.replace(Slip::Flip, expr, compare(opposite, right.clone()));
        }
    }
}

/// `expr` plus or minus 1, as `operator` says.
pub fn by_one(expr: &Expr, operator: Operator) -> Expr {
    match &expr.kind {
        Kind::Number(value) if operator == Operator::Add => Expr::number(value + &Rational::ONE, &expr.span),
        Kind::Number(value) => Expr::number(value - &Rational::ONE, &expr.span),
        _ => expr.clone().infix(operator, Expr::number(Rational::ONE, &expr.span)),
    }
}
