//! What the variables hold part of the way through an edge, in terms of the state before it.
//!
//! Each side of a test runs on a copy of the store, and the two are merged afterwards. So within a branch a loop's
//! counter is still a plain number.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::intervals::{Facts, Interval};
use super::translator::Translator;
use super::value::{Value, conditional};
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::expr::{Expr, Kind, Operator};

/// A cell that has been written, with its new value.
pub struct Write {
    pub cell: Expr,
    pub value: Expr,
}

/// Where two may be the same cell, the later counts.
pub type Writes = Vec<Rc<Write>>;

#[derive(Clone, Default)]
pub struct Store {
    pub writes: Writes,
    /// The variables of the functions that are running, with a place for each cell.
    pub locals: Vec<Rc<Value>>,
    pub facts: Facts,
    /// No run gets here: it has returned, has met a range error, or fails a test on the way.
    pub is_dead: bool,
}

/// What the two sides of a test gave. A side that the test rules out is not run.
pub struct Branches<T> {
    pub test: Expr,
    pub then: Option<T>,
    pub otherwise: Option<T>,
}

impl Store {
    /// Takes on `facts`, where `None` is a contradiction.
    pub fn learn(&mut self, facts: Option<Facts>) {
        match facts {
            Some(facts) => self.facts = facts,
            None => self.is_dead = true,
        }
    }

    /// Whether nothing has been written since it was `earlier`.
    pub fn is_as(&self, earlier: &Self) -> bool {
        fn same<T>(now: &[Rc<T>], before: &[Rc<T>]) -> bool {
            now.iter().map(Rc::as_ptr).eq(before.iter().map(Rc::as_ptr))
        }
        same(&self.writes, &earlier.writes) && same(&self.locals, &earlier.locals)
    }

    /// The names of the variables that one of the two has written since they parted.
    pub fn differences<'s>(&'s self, other: &'s Self) -> FxHashSet<&'s str> {
        let mut names = FxHashSet::default();
        for (own, others) in [(self, other), (other, self)] {
            let others: FxHashSet<_> = others.writes.iter().map(Rc::as_ptr).collect();
            let new = own.writes.iter().filter(|write| !others.contains(&Rc::as_ptr(write)));
            names.extend(new.filter_map(|write| tree::referent(&write.cell)));
        }
        names
    }
}

/// What `cell` holds after `writes`.
pub fn content(writes: &Writes, cell: &Expr, growth: &Growth) -> Imported<Expr> {
    let mut content = cell.clone();
    for write in writes.iter().filter(|write| tree::referent(&write.cell) == tree::referent(cell)) {
        let unlike = write.cell.operands.iter().zip(&cell.operands).filter(|(a, b)| !tree::same(a, b));
        let meets = tree::all(unlike.map(|(a, b)| a.clone().infix(Operator::Eq, b.clone())), &cell.span);
        content = tree::conditional(meets, growth.admit(write.value.clone())?, content).within_limit()?;
    }
    Ok(content)
}

impl Translator<'_> {
    /// The present store, on the path where `test` has this truth value.
    pub fn store_where(&self, test: &Expr, truth: bool) -> Store {
        let mut store = self.store.clone();
        if self.has_intervals() || matches!(test.kind, Kind::Truth(_)) {
            store.learn(self.assuming(store.facts.clone(), test, truth));
        }
        store
    }

    /// Goes on only where `test` holds.
    pub fn pass_test(&mut self, test: Expr) {
        self.store = self.store_where(&test, true);
        self.path.push(test);
    }

    /// Runs `job` for each truth value that `test` may have, or for `true` alone where no run gets to it.
    pub fn branch<T>(
        &mut self,
        test: Expr,
        mut job: impl FnMut(&mut Self, bool) -> Imported<T>,
    ) -> Imported<Branches<T>> {
        let then = self.store_where(&test, true);
        let otherwise = self.store_where(&test, false);
        if otherwise.is_dead {
            self.store = then;
            return Ok(Branches { test, then: Some(job(self, true)?), otherwise: None });
        }
        if then.is_dead {
            self.store = otherwise;
            return Ok(Branches { test, then: None, otherwise: Some(job(self, false)?) });
        }
        let test = self.shared(test);
        let mut run = |store: Store, truth: bool| -> Imported<(T, Store)> {
            self.store = store;
            self.path.push(if truth { test.clone() } else { tree::not(test.clone()) });
            let result = job(self, truth)?;
            self.path.pop();
            Ok((result, std::mem::take(&mut self.store)))
        };
        let (first, then) = run(then, true)?;
        let (second, otherwise) = run(otherwise, false)?;
        self.store = self.merged(&test, then, otherwise)?;
        Ok(Branches { test, then: Some(first), otherwise: Some(second) })
    }

    /// The store that is `then` where `test` holds, and `otherwise` elsewhere. Both have the same locals.
    pub fn merged(&mut self, test: &Expr, then: Store, otherwise: Store) -> Imported<Store> {
        if then.is_dead || otherwise.is_dead {
            return Ok(if otherwise.is_dead { then } else { otherwise });
        }
        let facts = common_facts(&then.facts, &otherwise.facts);
        if then.is_as(&otherwise) {
            return Ok(Store { facts, ..then });
        }
        // New names are noted in the present store, so that is the one that is filled.
        let outer = std::mem::replace(&mut self.store, Store { facts, ..Store::default() });
        let test = self.shared(test.clone());
        let hull = |this: &Self, a: &Expr, b: &Expr| {
            Some(this.interval_given(&then.facts, a)?.hull(this.interval_given(&otherwise.facts, b)?))
        };
        for (a, b) in then.locals.iter().zip(&otherwise.locals) {
            let mut local = a.clone();
            if !Rc::ptr_eq(a, b) {
                let value = self.either(test.clone(), (**a).clone(), (**b).clone());
                let expr = self.merged_value(value.expr, hull(self, &a.expr, &b.expr))?;
                local = Rc::new(Value { expr, ..value });
            }
            self.store.locals.push(local);
        }
        let changed = then.differences(&otherwise);
        let is_changed = |write: &&Rc<Write>| tree::referent(&write.cell).is_some_and(|name| changed.contains(name));
        self.store.writes.extend(then.writes.iter().filter(|write| !is_changed(write)).cloned());
        let written = then.writes.iter().chain(&otherwise.writes).filter(is_changed);
        let cells: IndexMap<String, &Expr> = written.map(|write| (write.cell.to_string(), &write.cell)).collect();
        for cell in cells.into_values() {
            let a = content(&then.writes, cell, &self.growth)?;
            let b = content(&otherwise.writes, cell, &self.growth)?;
            let within = hull(self, &a, &b);
            let value = self.merged_value(conditional(test.clone(), a, b), within)?;
            self.store.writes.push(Rc::new(Write { cell: cell.clone(), value }));
        }
        Ok(std::mem::replace(&mut self.store, outer))
    }

    fn merged_value(&mut self, value: Expr, within: Option<Interval>) -> Imported<Expr> {
        let value = self.shared(self.growth.admit(value)?);
        if let Some(within) = within {
            self.confine(&value, within);
        }
        Ok(value)
    }
}

/// What holds on both of two paths.
fn common_facts(a: &Facts, b: &Facts) -> Facts {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    let both = a.iter().filter_map(|(name, own)| Some((name.clone(), own.hull(*b.get(name)?))));
    Rc::new(both.collect::<FxHashMap<_, _>>())
}
