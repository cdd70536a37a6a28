//! From a satisfied formula to a conjunction of literals, and eliminating unknowns from that.
//!
//! Each result is true in the valuation that guides it. Over the reals it also implies that the
//! unknown exists; over the other sorts it may say less than that.

use itertools::Itertools;

use super::{Constraint, Evaluator, Linear, Op, Relation, Sort, Term, Valuation};

/// Adds literals without `if` that hold in `model` and imply `formula`, which is quantifier-free.
pub fn implicant<V: Valuation + ?Sized>(formula: &Term, model: &mut Evaluator<V>, literals: &mut Vec<Term>) {
    explain(formula, true, model, literals);
}

fn explain<V: Valuation + ?Sized>(formula: &Term, truth: bool, model: &mut Evaluator<V>, literals: &mut Vec<Term>) {
    let args = formula.args();
    match formula.op() {
        Op::Value(_) => {}
        Op::Not => explain(&args[0], !truth, model, literals),
        op @ (Op::And | Op::Or) if (*op == Op::And) == truth => {
            args.iter().for_each(|arg| explain(arg, truth, model, literals))
        }
        Op::And | Op::Or => {
            let reasons = args.iter().filter(|arg| model.holds(arg) == truth).collect_vec();
            let already_given = reasons.iter().any(|reason| literals.contains(&reason.with_sign(truth)));
            if let Some(reason) = reasons.first().filter(|_| !already_given) {
                explain(reason, truth, model, literals);
            }
        }
        Op::Eq if args[0].sort() == Sort::Bool => {
            for arg in args {
                explain(arg, model.holds(arg), model, literals);
            }
        }
        _ => match formula.find(&mut |part| *part.op() == Op::Ite) {
            Some(choice) => {
                let taken = model.holds(&choice.args()[0]);
                explain(&choice.args()[0], taken, model, literals);
                let branch = &choice.args()[if taken { 1 } else { 2 }];
                explain(&formula.replace(choice, branch), truth, model, literals);
            }
            None => {
                let literal = formula.with_sign(truth);
                if !literals.contains(&literal) {
                    literals.push(literal);
                }
            }
        },
    }
}

/// Eliminates `unknown`, which occurs in no subscript, from a conjunction of literals.
pub fn project<V: Valuation + ?Sized>(literals: Vec<Term>, unknown: &Term, model: &mut Evaluator<V>) -> Vec<Term> {
    let (touched, mut rest): (Vec<Term>, Vec<Term>) =
        literals.into_iter().partition(|l| l.contains(|part| part == unknown));
    let definition = touched.iter().find_map(|literal| definition(literal, unknown));
    let enumerated =
        || matches!(unknown.sort(), Sort::Enum { .. }).then(|| Term::value(model.value(unknown), unknown.sort()));
    let derived = match definition.or_else(enumerated) {
        Some(value) => touched.iter().map(|literal| literal.replace(unknown, &value)).collect(),
        None => {
            let strict = touched.iter().filter_map(Constraint::of).map(|constraint| oriented(constraint, model));
            let bounds = Bounds::on(unknown, strict.collect_vec());
            bounds.through_tightest(model)
        }
    };
    for literal in derived {
        if !literal.is_true() && !rest.contains(&literal) {
            rest.push(literal);
        }
    }
    rest
}

/// Fourier-Motzkin elimination: what the literals imply whatever `unknown` is.
pub fn eliminate_by_pairs(literals: &[Term], unknown: &Term) -> Vec<Term> {
    let (touched, mut rest): (Vec<Term>, Vec<Term>) =
        literals.iter().cloned().partition(|l| l.contains(|part| part == unknown));
    match touched.iter().find_map(|literal| definition(literal, unknown)) {
        Some(value) => rest.extend(touched.iter().map(|literal| literal.replace(unknown, &value))),
        None => rest.extend(Bounds::on(unknown, touched.iter().filter_map(Constraint::of)).pairs()),
    }
    rest.into_iter().filter(|literal| !literal.is_true()).unique().collect()
}

fn definition(literal: &Term, unknown: &Term) -> Option<Term> {
    match (literal.op(), literal.args()) {
        (Op::Eq, [a, b]) if a == unknown => Some(b.clone()),
        (Op::Eq, [a, b]) if b == unknown => Some(a.clone()),
        (Op::Compare(Relation::Eq), [sum]) => Some(Linear::of(sum).solved_for(unknown)?.to_term()),
        _ => None,
    }
}

/// Turns a difference of numbers into the strict inequality that the model satisfies.
fn oriented<V: Valuation + ?Sized>(constraint: Constraint, model: &mut Evaluator<V>) -> Constraint {
    let on_ids = constraint.expression.terms.iter().all(|(term, _)| term.sort().is_id());
    if constraint.relation != Relation::Ne || on_ids {
        return constraint;
    }
    let below = model.value(&constraint.expression.to_term()).sign().is_lt();
    let expression = if below { constraint.expression } else { constraint.expression.negated() };
    Constraint { expression, relation: Relation::Lt }.tightened()
}

#[derive(Clone)]
struct Bound {
    limit: Linear,
    strict: bool,
}

impl Bound {
    fn below(&self, other: &Bound, strict: bool) -> Term {
        let gap = self.limit.clone().plus_scaled(&other.limit, &(-1).into());
        gap.compare(if strict { Relation::Lt } else { Relation::Le })
    }
}

#[derive(Default)]
struct Bounds {
    lower: Vec<Bound>,
    upper: Vec<Bound>,
}

impl Bounds {
    fn on(unknown: &Term, constraints: impl IntoIterator<Item = Constraint>) -> Self {
        let mut bounds = Self::default();
        for Constraint { expression, relation } in constraints {
            let Some(coefficient) = expression.coefficient(unknown).filter(|_| relation != Relation::Ne) else {
                continue;
            };
            let side = if coefficient.sign().is_gt() { &mut bounds.upper } else { &mut bounds.lower };
            let strict = relation == Relation::Lt;
            side.extend(expression.solved_for(unknown).map(|limit| Bound { limit, strict }));
        }
        bounds
    }

    fn pairs(&self) -> Vec<Term> {
        let pairs = self.lower.iter().cartesian_product(&self.upper);
        pairs.map(|(low, high)| low.below(high, low.strict || high.strict)).collect()
    }

    /// All pairs while they are few, since that loses nothing; else the case that the model is in.
    fn through_tightest<V: Valuation + ?Sized>(&self, model: &mut Evaluator<V>) -> Vec<Term> {
        const MAX_PAIRS: usize = 48;
        if self.lower.len() * self.upper.len() <= MAX_PAIRS {
            return self.pairs();
        }
        let tightest = self.lower.iter().max_by_key(|low| (model.value(&low.limit.to_term()), low.strict));
        let tightest = tightest.expect("there are many lower bounds");
        let looser = self.lower.iter().map(|low| low.below(tightest, low.strict && !tightest.strict));
        looser.chain(self.upper.iter().map(|high| tightest.below(high, tightest.strict || high.strict))).collect()
    }
}
