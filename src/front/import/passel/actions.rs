//! An action is a relation between the old state and the new. Equations in it become plain updates.

use itertools::Itertools;

use super::relations;
use super::symbols::{LOCATION, PRIME, Symbols};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Update};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

pub fn is_primed(expr: &Expr) -> bool {
    tree::referent(expr).is_some_and(|name| name.ends_with(PRIME))
}

pub fn has_prime(expr: &Expr) -> bool {
    tree::parts(expr).any(is_primed)
}

/// The same cell in the old state.
pub fn unprimed(cell: &Expr) -> Expr {
    let name = tree::referent(cell).unwrap_or_default().trim_end_matches(PRIME);
    Expr::reference(&Name::new(name, &cell.span), cell.operands.clone())
}

/// Adds the guards and updates that say the same as `conjuncts`.
pub fn add(conjuncts: Vec<&Expr>, symbols: &Symbols, transition: &mut Transition) -> Imported<()> {
    let mut plans = conjuncts.into_iter().map(|part| (part, Plan::of(part, symbols))).collect_vec();
    let mut relational: Vec<&Expr> = Vec::new();
    let whole = loop {
        // A variable has either plain updates or a choice, so its conjuncts go together.
        let chosen = relational.iter().flat_map(|part| tree::parts(part)).filter(|part| is_primed(part));
        let mut chosen = chosen.filter_map(|cell| Some(tree::referent(cell)?.to_owned())).unique().collect_vec();
        let whole = plans.iter().flat_map(|(_, plan)| plan.clone()).fold(Plan::default(), Plan::and);
        let pairs = whole.writes.iter().tuple_combinations().filter(|(a, b)| a.may_meet(b));
        chosen.extend(pairs.filter_map(|(write, _)| Some(format!("{}{PRIME}", tree::referent(&write.cell)?))));
        let before = relational.len();
        let taken =
            plans.extract_if(.., |(part, plan)| plan.is_none() || chosen.iter().any(|name| tree::mentions(part, name)));
        relational.extend(taken.map(|(part, _)| part));
        if relational.len() == before {
            break whole;
        }
    };
    transition.guards.extend(whole.guards.into_iter().filter(|guard| !tree::is_true(guard)).map(Into::into));
    for write in whole.writes {
        transition.updates.push(write.into_update()?);
    }
    relations::add(&relational, symbols, transition)
}

/// For all `binders` that meet `when`, `cell` becomes `value`.
#[derive(Clone)]
struct Write {
    binders: Vec<Name>,
    when: Expr,
    cell: Expr,
    value: Expr,
}

impl Write {
    fn is_like(&self, other: &Self) -> bool {
        self.binders.len() == other.binders.len() && tree::same(&self.cell, &other.cell)
    }

    fn leaves_out(&self, other: &Self) -> bool {
        let ([own], [left_out]) = (self.cell.operands.as_slice(), other.cell.operands.as_slice()) else { return false };
        let differences = [(own, left_out), (left_out, own)].map(|(a, b)| a.clone().infix(Operator::Ne, b.clone()));
        let says_so = |part: &&Expr| differences.iter().any(|difference| tree::same(part, difference));
        other.binders.is_empty() && self.when.conjuncts().iter().any(says_so)
    }

    fn may_meet(&self, other: &Self) -> bool {
        tree::referent(&self.cell) == tree::referent(&other.cell) && !self.leaves_out(other) && !other.leaves_out(self)
    }

    fn into_update(self) -> Imported<Update> {
        let Self { binders, when, cell, value } = self;
        let span = cell.span.to(&value.span);
        let (condition, value) = match binders.is_empty() {
            true => (None, tree::conditional(when, value, cell.clone())),
            false => (Some(when).filter(|when| !tree::is_true(when)), value),
        };
        Ok(Update { binders, condition, ..tree::assignment(cell, value.within_limit()?, &span) })
    }
}

/// A formula as guards and at most one write for each cell as written.
#[derive(Clone, Default)]
struct Plan {
    guards: Vec<Expr>,
    writes: Vec<Write>,
}

impl Plan {
    /// `None` if the formula does not determine the new values.
    fn of(formula: &Expr, symbols: &Symbols) -> Option<Self> {
        let inner = |part: &Expr| Self::of(part, symbols);
        let truth = |truth| Expr::truth(truth, &formula.span);
        match (&formula.kind, formula.operands.as_slice()) {
            _ if !has_prime(formula) => Some(Self { guards: vec![formula.clone()], writes: Vec::new() }),
            (Kind::Infix(Operator::And), parts) => {
                parts.iter().try_fold(Self::default(), |all, part| Some(all.and(inner(part)?)))
            }
            (Kind::Infix(Operator::Eq | Operator::Iff), [a, b]) => {
                Self::write(a, b, symbols).or_else(|| Self::write(b, a, symbols))
            }
            (Kind::Reference(_), _) => Self::write(formula, &truth(true), symbols),
            (Kind::Not, [cell]) => Self::write(cell, &truth(false), symbols),
            (Kind::Infix(Operator::Implies), [test, then]) if !has_prime(test) => Some(inner(then)?.given(test)),
            (Kind::If, [test, then, otherwise]) if !has_prime(test) => {
                Some(Self::branches(test, inner(then)?, inner(otherwise)?))
            }
            (Kind::Forall(binders), [body]) => inner(body)?.for_all(binders),
            _ => None,
        }
    }

    fn write(cell: &Expr, value: &Expr, symbols: &Symbols) -> Option<Self> {
        let is_plain = is_primed(cell) && !cell.operands.iter().chain([value]).any(has_prime);
        (is_plain && (symbols.is_real(cell) || symbols.has_type(cell, LOCATION) || !symbols.is_real(value))).then(
            || {
                let (when, value) = (Expr::truth(true, &cell.span), value.clone());
                Self {
                    guards: Vec::new(),
                    writes: vec![Write { binders: Vec::new(), when, cell: unprimed(cell), value }],
                }
            },
        )
    }

    /// Where both write one cell, they must agree.
    fn and(mut self, other: Self) -> Self {
        self.guards.extend(other.guards);
        for write in other.writes {
            let Some(earlier) = self.writes.iter_mut().find(|earlier| earlier.is_like(&write)) else {
                self.writes.push(write);
                continue;
            };
            let both = tree::all([earlier.when.clone(), write.when.clone()], &write.cell.span);
            let agreement = tree::implies(both, earlier.value.clone().infix(Operator::Eq, write.value.clone()));
            self.guards.push(tree::forall(&write.binders, agreement));
            earlier.value = tree::conditional(write.when.clone(), write.value, earlier.value.clone());
            earlier.when = earlier.when.clone().infix(Operator::Or, write.when);
        }
        self
    }

    fn given(self, test: &Expr) -> Self {
        let guards = self.guards.into_iter().map(|guard| tree::implies(test.clone(), guard)).collect();
        let narrow = |write: Write| Write { when: tree::all([test.clone(), write.when], &test.span), ..write };
        Self { guards, writes: self.writes.into_iter().map(narrow).collect() }
    }

    fn branches(test: &Expr, mut then: Self, mut otherwise: Self) -> Self {
        let mut shared = Vec::new();
        then.writes.retain(|write| {
            let Some(position) = otherwise.writes.iter().position(|other| other.is_like(write)) else { return true };
            let other = otherwise.writes.remove(position);
            let pick =
                |a: &Expr, b: Expr| if tree::same(a, &b) { b } else { tree::conditional(test.clone(), a.clone(), b) };
            shared.push(Write { when: pick(&write.when, other.when), value: pick(&write.value, other.value), ..other });
            false
        });
        Self { guards: Vec::new(), writes: shared }.and(then.given(test)).and(otherwise.given(&tree::not(test.clone())))
    }

    fn for_all(mut self, binders: &[Name]) -> Option<Self> {
        for write in &mut self.writes {
            let span = write.cell.span.clone();
            let whole = Expr::all([&write.when, &write.cell, &write.value].map(Expr::clone), &span);
            let used = tree::mentioned(binders, &whole);
            let is_subscript =
                |binder: &Name| write.cell.operands.iter().any(|subscript| tree::same(subscript, &tree::named(binder)));
            used.iter().all(is_subscript).then(|| write.binders.extend(used.clone()))?;
        }
        self.guards = self.guards.into_iter().map(|guard| tree::forall(binders, guard)).collect();
        Some(self)
    }
}
