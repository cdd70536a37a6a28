//! Formulas that determine the new state, read as guards and writes.

use super::actions::{has_prime, is_primed, unprimed};
use super::symbols::{LOCATION, Symbols};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Update;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// For all `binders` that meet `when`, `cell` becomes `value`.
#[derive(Clone)]
pub struct Write {
    binders: Vec<Name>,
    when: Expr,
    pub cell: Expr,
    value: Expr,
}

impl Write {
    /// Whether the two write the same cells, as written.
    fn is_like(&self, other: &Self) -> bool {
        self.binders.len() == other.binders.len() && tree::same(&self.cell, &other.cell)
    }

    /// Whether its condition excludes the one cell that `other` writes.
    fn leaves_out(&self, other: &Self) -> bool {
        let ([own], [left_out]) = (self.cell.operands.as_slice(), other.cell.operands.as_slice()) else { return false };
        let differences = [(own, left_out), (left_out, own)].map(|(a, b)| a.clone().infix(Operator::Ne, b.clone()));
        let says_so = |part: &&Expr| differences.iter().any(|difference| tree::same(part, difference));
        other.binders.is_empty() && self.when.conjuncts().iter().any(says_so)
    }

    /// Whether the two may write the same cell.
    pub fn may_meet(&self, other: &Self) -> bool {
        tree::referent(&self.cell) == tree::referent(&other.cell) && !self.leaves_out(other) && !other.leaves_out(self)
    }

    pub fn into_update(self) -> Imported<Update> {
        let Self { binders, when, cell, value } = self;
        let span = cell.span.to(&value.span);
        if binders.is_empty() {
            let value = tree::conditional(when, value, cell.clone());
            return Ok(tree::assignment(cell, value.within_limit()?, &span));
        }
        let condition = Some(when).filter(|when| !tree::is_true(when));
        Ok(Update { binders, condition, ..tree::assignment(cell, value.within_limit()?, &span) })
    }
}

/// A formula as guards and at most one write for each cell as written.
#[derive(Clone, Default)]
pub struct Plan {
    pub guards: Vec<Expr>,
    pub writes: Vec<Write>,
}

impl Plan {
    /// `None` if the formula does not determine the new values.
    pub fn of(formula: &Expr, symbols: &Symbols) -> Option<Self> {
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

    /// The plan for `cell = value`, if that gives a new cell an old value of its own type.
    fn write(cell: &Expr, value: &Expr, symbols: &Symbols) -> Option<Self> {
        let is_plain = is_primed(cell) && !cell.operands.iter().chain([value]).any(has_prime);
        let fits = symbols.is_real(cell) || symbols.has_type(cell, LOCATION) || !symbols.is_real(value);
        if !is_plain || !fits {
            return None;
        }
        let when = Expr::truth(true, &cell.span);
        let write = Write { binders: Vec::new(), when, cell: unprimed(cell), value: value.clone() };
        Some(Self { guards: Vec::new(), writes: vec![write] })
    }

    /// Where both write one cell, they must agree.
    pub fn and(mut self, other: Self) -> Self {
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

    /// The plan for `test implies self`.
    fn given(self, test: &Expr) -> Self {
        let guards = self.guards.into_iter().map(|guard| tree::implies(test.clone(), guard)).collect();
        let narrow = |write: Write| Write { when: tree::all([test.clone(), write.when], &test.span), ..write };
        Self { guards, writes: self.writes.into_iter().map(narrow).collect() }
    }

    /// The plan for `if test then ... else ...`. A cell that both branches write gets one write.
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
        let otherwise = otherwise.given(&tree::not(test.clone()));
        Self { guards: Vec::new(), writes: shared }.and(then.given(test)).and(otherwise)
    }

    /// The plan for `forall binders: self`, unless many values of a binder write one cell.
    fn for_all(mut self, binders: &[Name]) -> Option<Self> {
        for write in &mut self.writes {
            let span = write.cell.span.clone();
            let whole = Expr::all([&write.when, &write.cell, &write.value].map(Expr::clone), &span);
            let used = tree::mentioned(binders, &whole);
            let is_subscript =
                |binder: &Name| write.cell.operands.iter().any(|subscript| tree::same(subscript, &tree::named(binder)));
            if !used.iter().all(is_subscript) {
                return None;
            }
            write.binders.extend(used);
        }
        self.guards = self.guards.into_iter().map(|guard| tree::forall(binders, guard)).collect();
        Some(self)
    }
}
