//! The flow of a location.

use rustc_hash::FxHashSet;

use super::formulas::{self, PRIME, Scope, primed_variable, primed_variables, with_prime};
use super::instances::{Instance, Meaning, System};
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Flow;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// What a location lets time do.
pub enum Dynamics {
    /// The flow is `false`.
    TimeStops,
    Rates {
        flows: Vec<Flow>,
        /// The variables that they prime.
        governed: FxHashSet<String>,
    },
}

/// The names of an instance in one of its flows.
struct InFlow<'i> {
    instance: &'i Instance<'i>,
    system: &'i System<'i>,
}

impl Scope for InFlow<'_> {
    fn value(&self, name: Name) -> Imported<Expr> {
        self.instance.value(name)
    }

    fn primed(&self, name: Name) -> Imported<Expr> {
        match self.instance.meaning(&name)? {
            Meaning::Variable(variable) if !self.system.variables[variable].is_const => {
                Ok(with_prime(variable, &name.span))
            }
            Meaning::Variable(_) | Meaning::Number(_) => Ok(Expr::number(Rational::ZERO, &name.span)),
            label => label.value(&name),
        }
    }
}

/// Translates the text of a `<flow>`. A location without one allows every rate.
pub fn translate(text: Option<Text>, instance: &Instance, system: &System) -> Imported<Dynamics> {
    let conjuncts = formulas::conjuncts(text.as_ref(), &InFlow { instance, system })?;
    let mut flows = Vec::new();
    let mut governed = FxHashSet::default();
    for conjunct in conjuncts {
        if primed_variables(&conjunct).next().is_some() {
            governed.extend(primed_variables(&conjunct).map(str::to_owned));
            flows.push(flow(&conjunct));
            continue;
        }
        let span = &conjunct.span;
        // The rate of a constant has been read as 0, so only the text shows its prime.
        let primes_a_constant = span.excerpt().contains(PRIME);
        match (truth(&conjunct), primes_a_constant) {
            (Some(true), _) => {}
            (Some(false), false) => return Ok(Dynamics::TimeStops),
            (_, true) => {
                return Err(span.error("the rate of a `const`, or of a param that is mapped to a number, is 0"));
            }
            (None, false) => {
                let error = span.error("this part of the flow has no derivative");
                return Err(error.with_help("a condition on the state belongs in the invariant"));
            }
        }
    }
    Ok(Dynamics::Rates { flows, governed })
}

/// The flow that lets a variable change at any rate.
pub fn any_rate(variable: &Name) -> Flow {
    Flow::bounds(tree::named(variable), None, None, &variable.span)
}

/// A conjunct with primes as a flow.
fn flow(conjunct: &Expr) -> Flow {
    let formula = tree::rewrite(conjunct, &mut |part| match primed_variable(&part) {
        Some(variable) => Expr::new(Kind::Derivative, [tree::named(&Name::new(variable, &part.span))], &part.span),
        None => part,
    });
    Flow::of(formula, &conjunct.span)
}

/// The truth of `false`, or of a comparison of numbers.
fn truth(formula: &Expr) -> Option<bool> {
    let operator = match formula.kind {
        Kind::Truth(truth) => return Some(truth),
        Kind::Infix(operator) if operator.is_comparison() => operator,
        _ => return None,
    };
    let side = |k: usize| tree::evaluate(&formula.operands[k], &|_| None);
    let order = side(0)?.cmp(&side(1)?);
    Some(match operator {
        Operator::Eq => order.is_eq(),
        Operator::Ne => order.is_ne(),
        Operator::Lt => order.is_lt(),
        Operator::Le => order.is_le(),
        Operator::Gt => order.is_gt(),
        _ => order.is_ge(),
    })
}
