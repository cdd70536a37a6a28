//! Flows: intervals of rates where that is all they say, and otherwise comparisons that are linear in derivatives.

use itertools::Itertools;

use super::{Checked, Elaborator};
use crate::base::source::Span;
use crate::front::syntax::ast::{self, Bounds};
use crate::front::syntax::expr::{Expr, Kind};
use crate::logic::{Constraint, Frame, Linear, Op, Rational, Relation, Sort, Symbol, Term};
use crate::model::{Flow, Model, OWN, Rate, Role, VariableId};

const SUPPORTED: &str = "a flow compares a sum of derivatives with a term that is affine in the moving variables, as in \
                         `x' - y' <= 1`, `x' in [1 - rho, 1 + rho]` or `T' = 5 - T / 10`. Parameters and variables \
                         that do not move may be factors";
/// While a flow is read, a derivative is its cell in this frame.
const DERIVATIVE: Frame = Frame::State(1);

/// The flows of one location, or those that stand outside any.
#[derive(Default)]
pub(super) struct Flows {
    /// For each variable that they govern, its bounds and the first flow that primes it.
    pub rates: Vec<(VariableId, Rate, Span)>,
    /// What the bounds leave unsaid, each with the variables that it governs.
    pub others: Vec<(Flow, Vec<VariableId>)>,
}

impl Flows {
    fn bound(&mut self, id: VariableId, rate: Rate, span: &Span) -> Checked<()> {
        let Some((_, earlier, _)) = self.rates.iter_mut().find(|(other, ..)| *other == id) else {
            self.rates.push((id, rate, span.clone()));
            return Ok(());
        };
        *earlier = earlier.intersection(&rate);
        if earlier.is_empty() { Err(span.error("no rate lies within these bounds")) } else { Ok(()) }
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn flows(&mut self, written: &'a [ast::Flow]) -> Checked<Flows> {
        let mut flows = Flows::default();
        for flow in written {
            self.attempt(|this| this.add_flow(flow, &mut flows))?;
        }
        for (id, rate, _) in &flows.rates {
            self.model.variables[*id].continuous |= rate.fixed() != Some(&Rational::ZERO);
        }
        Ok(flows)
    }

    fn add_flow(&mut self, flow: &'a ast::Flow, flows: &mut Flows) -> Checked<()> {
        let (formula, primed) = self.flow_formula(flow)?;
        for cell in &primed {
            if let Some(id) = self.governed(cell) {
                flows.bound(id, Rate::ANY, flow.span())?;
            }
        }
        if primed.iter().all(|cell| self.governed(cell).is_none()) {
            return Err(flow.span().error("a process gives flows only to its own variables and to globals"));
        }
        let mut comparisons = Vec::new();
        split(&formula, &Term::truth(true), flow.span(), &mut comparisons)?;
        for comparison in comparisons {
            match self.as_rate(&comparison) {
                Some((id, rate)) => flows.bound(id, rate, flow.span())?,
                None => {
                    let governed = comparison.rates.iter().filter_map(|(cell, _)| self.governed(cell)).collect();
                    flows.others.push((comparison, governed));
                }
            }
        }
        Ok(())
    }

    /// What `flow` says, and the cells that it primes.
    fn flow_formula(&mut self, flow: &'a ast::Flow) -> Checked<(Term, Vec<Term>)> {
        self.primed = Some(Vec::new());
        let formula = match flow {
            ast::Flow::Bounds(bounds) => self.bounds(bounds),
            ast::Flow::Formula(formula) => self.formula(formula),
        };
        let primed = self.primed.take().unwrap_or_default();
        let formula = formula?;
        if primed.is_empty() {
            let help = "a rate is written `x'`, and a condition on the state belongs in an invariant";
            return Err(flow.span().error("this flow has no derivative").with_help(help));
        }
        Ok((self.encoded(formula, flow.span())?, primed))
    }

    fn bounds(&mut self, Bounds { variable, lower, upper, .. }: &'a Bounds) -> Checked<Term> {
        let rate = self.derivative(variable)?;
        let lower = lower.as_ref().map(|bound| self.typed(bound, Sort::Real)).transpose()?;
        let upper = upper.as_ref().map(|bound| self.typed(bound, Sort::Real)).transpose()?;
        if let Some(only) = lower.as_ref().filter(|_| lower == upper) {
            return Ok(rate.equals(only));
        }
        let from_below = lower.map(|lower| lower.at_most(&rate));
        let from_above = upper.map(|upper| rate.at_most(&upper));
        Ok(Term::all(from_below.into_iter().chain(from_above)))
    }

    /// The rate of the variable that `expr` names.
    pub(super) fn derivative(&mut self, expr: &'a Expr) -> Checked<Term> {
        if self.primed.is_none() {
            let help = "an update is written `x := ...`";
            return Err(expr.span.error("a derivative can stand only in a flow").with_help(help));
        }
        if !matches!(expr.kind, Kind::Reference(_)) {
            return Err(expr.span.error("only a variable has a derivative").with_help(SUPPORTED));
        }
        let (id, subscripts) = self.assignable(expr)?;
        let variable = &self.model.variables[id];
        if variable.sort != Sort::Real || variable.role != Role::State {
            let message = format!("`{}` cannot flow: only `real` and `clock` variables do", variable.name);
            return Err(expr.span.error(message));
        }
        self.primed.get_or_insert_default().push(variable.read(subscripts.clone()));
        Ok(Term::read(Symbol { id: id as u32, frame: DERIVATIVE }, Sort::Real, subscripts))
    }

    /// The variable of `cell`, if it is a global or belongs to the process whose flows are being read.
    fn governed(&self, cell: &Term) -> Option<VariableId> {
        let is_own = cell.args().is_empty() || cell.args() == self.scope.own.as_slice();
        cell.as_symbol().filter(|_| is_own).map(|symbol| symbol.id as VariableId)
    }

    /// The interval of numbers to which `flow` confines one rate, if that is all it says.
    fn as_rate(&self, flow: &Flow) -> Option<(VariableId, Rate)> {
        let [(cell, coefficient)] = flow.rates.as_slice() else { return None };
        let coefficient = coefficient.as_value().filter(|_| flow.condition.is_true())?;
        if matches!(flow.relation, Relation::Lt | Relation::Ne) {
            return None;
        }
        let rate = Rate::solving(coefficient, flow.offset.as_value()?, flow.relation);
        Some((self.governed(cell)?, rate))
    }
}

fn is_derivative(term: &Term) -> bool {
    term.as_symbol().is_some_and(|symbol| symbol.frame == DERIVATIVE)
}

fn has_derivative(term: &Term) -> bool {
    term.contains(is_derivative)
}

/// Adds to `flows` the comparisons that together say `condition implies formula`.
fn split(formula: &Term, condition: &Term, span: &Span, flows: &mut Vec<Flow>) -> Checked<()> {
    if formula.is_true() {
        return Ok(());
    }
    if !has_derivative(formula) {
        let help = "a condition on the state belongs in an invariant, or before `implies`";
        return Err(span.error("a part of this flow says nothing of any rate").with_help(help));
    }
    if formula.contains(|part| part.is_count() && has_derivative(part)) {
        return Err(span.error("a count cannot test a derivative").with_help(SUPPORTED));
    }
    // An `if` on a quantified condition has been multiplied out, and no longer looks like one.
    let is_test = |part: &Term| {
        let is_closed = || part.free_binders().iter().all(|&binder| binder == OWN);
        let compares_a_count = matches!(part.op(), Op::Compare(_)) && part.has_count();
        (matches!(part.op(), Op::Forall(_)) || compares_a_count) && !has_derivative(part) && is_closed()
    };
    if let Some(test) = formula.find(&mut |part| is_test(part)) {
        return [true, false].into_iter().try_for_each(|truth| {
            let case = formula.replace(test, &Term::truth(truth));
            split(&case, &condition.and(&test.with_sign(truth)), span, flows)
        });
    }
    let not_convex = || span.error("this flow allows a choice between rates").with_help(SUPPORTED);
    let (atom, positive) = formula.atom();
    let parts = atom.args().iter().map(|part| part.with_sign(positive));
    match (atom.op(), positive) {
        (Op::And | Op::Forall(_), true) | (Op::Or, false) => {
            parts.into_iter().try_for_each(|part| split(&part, condition, span, flows))
        }
        (Op::And | Op::Or, _) => {
            let (of_rates, excuses): (Vec<_>, Vec<_>) = parts.partition(has_derivative);
            let of_rates = of_rates.into_iter().exactly_one().map_err(|_| not_convex())?;
            split(&of_rates, &condition.and(&Term::any(excuses).not()), span, flows)
        }
        _ => match atom.find(&mut |part| *part.op() == Op::Ite && has_derivative(part)) {
            Some(choice) => {
                let [test, then, otherwise] = choice.args() else { unreachable!("`if` has three parts") };
                if has_derivative(test) || atom.has_quantifier() {
                    return Err(not_convex());
                }
                split(&formula.replace(choice, then), &condition.and(test), span, flows)?;
                split(&formula.replace(choice, otherwise), &condition.and(&test.not()), span, flows)
            }
            None => {
                let constraint = Constraint::of(formula).filter(|it| it.relation != Relation::Ne);
                flows.push(comparison(constraint.ok_or_else(not_convex)?, condition, span)?);
                Ok(())
            }
        },
    }
}

/// Parts the derivatives of `constraint` from the rest.
fn comparison(constraint: Constraint, condition: &Term, span: &Span) -> Checked<Flow> {
    let Linear { terms, constant } = constraint.expression;
    let (of_rates, terms): (Vec<_>, Vec<_>) = terms.into_iter().partition(|(term, _)| has_derivative(term));
    let mut rates: Vec<(Term, Term)> = Vec::new();
    for (monomial, number) in of_rates {
        let (derivatives, factors): (Vec<_>, Vec<_>) = monomial.factors().iter().cloned().partition(has_derivative);
        let [derivative] = derivatives.as_slice() else {
            return Err(span.error("this flow multiplies two derivatives").with_help(SUPPORTED));
        };
        let Some(mut symbol) = derivative.as_symbol().filter(|_| !derivative.args().iter().any(has_derivative)) else {
            return Err(span.error("a derivative cannot stand in a subscript").with_help(SUPPORTED));
        };
        symbol.frame = Frame::NOW;
        let cell = Term::read(symbol, Sort::Real, derivative.args().iter().cloned());
        let coefficient = Term::product(factors).times(&number);
        match rates.iter_mut().find(|(other, _)| *other == cell) {
            Some((_, earlier)) => *earlier = earlier.plus(&coefficient),
            None => rates.push((cell, coefficient)),
        }
    }
    let offset = Linear { terms, constant }.to_term();
    Ok(Flow { condition: condition.clone(), rates, offset, relation: constraint.relation, span: span.clone() })
}

/// Fails unless `flow` is affine in the moving variables. Which those are is known only once all flows are read.
pub(super) fn require_affine(model: &Model, flow: &Flow) -> Checked<()> {
    let moves = |term: &Term| model.reads_continuous(term);
    let is_picked_by_moving = |part: &Term| match part.op() {
        Op::Ite | Op::Count(_) => moves(&part.args()[0]),
        Op::Read(_) => part.args().iter().any(moves),
        _ => false,
    };
    if moves(&flow.condition) || flow.terms().any(|term| term.contains(is_picked_by_moving)) {
        let error = flow.span.error("a delay can change a condition of this flow");
        return Err(error.with_help("give each case a location, with the condition for its invariant"));
    }
    if model.multiplies_moving(&flow.offset) {
        return Err(flow.span.error("this flow multiplies two moving variables").with_help(SUPPORTED));
    }
    if flow.rates.iter().any(|(_, coefficient)| moves(coefficient)) {
        return Err(flow.span.error("this flow multiplies a derivative by a moving variable").with_help(SUPPORTED));
    }
    Ok(())
}
