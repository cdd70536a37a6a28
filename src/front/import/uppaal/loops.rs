//! `while`, `do` and `for (;;)`, unrolled until no run can go round again.
//!
//! The ranges of the variables usually show when that is. Where they do not, as in `while (p != -1) p = next[p];`, the
//! pigeonhole principle may: a run that goes round more often than there are values for the variables that steer the
//! loop has been in the same state twice, and never leaves. That is a fault, like a range error.
//!
//! A loop with no bound of either kind is cut short. The property `loop-bound` says whether a run gets that far.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::ast::Loop;
use super::faults::Check;
use super::intervals::Interval;
use super::statements::{Frame, Returned};
use super::store::{Store, Write, content};
use super::translator::Translator;
use super::value::Value;
use crate::base::limits::{MAX_LOOP_ROUNDS, MAX_UNROLLED};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name};

/// What a loop may change.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    Local(usize),
    Variable(String),
}

/// The runs that leave a loop at one test.
struct Exit {
    /// It fails in them.
    test: Expr,
    store: Store,
}

/// A loop as far as it has been unrolled.
struct Unrolling {
    /// The length of the path before it.
    outer: usize,
    /// That every test so far has held.
    entered: Expr,
    exits: Vec<Exit>,
    returned: Option<Returned>,
}

impl Unrolling {
    /// After how many tests to first look for a repeated state. A loop on plain numbers is cheap, and nearly always ends.
    fn first_check(&self) -> usize {
        if self.has_been_left() { 8 } else { MAX_UNROLLED }
    }

    /// Whether some runs are through with the loop.
    fn has_been_left(&self) -> bool {
        !self.exits.is_empty() || self.returned.is_some()
    }

    /// Whether round number `round` of `written` is one too many. Rounds that plain numbers decide on are cheap.
    fn is_too_long(&self, written: &Loop, round: usize) -> bool {
        let only_returns_end_it = self.returned.is_some() && written.is_unconditional();
        self.exits.len() > MAX_UNROLLED || round >= if only_returns_end_it { MAX_UNROLLED } else { MAX_LOOP_ROUNDS }
    }
}

impl<'a> Translator<'a> {
    pub fn unroll(&mut self, written: &'a Loop, frame: &Frame<'a>) -> Imported<Option<Returned>> {
        let mut unrolling = self.start_unrolling(written);
        // The store before each test. Of a loop that runs on plain numbers, the first few are enough.
        let mut heads = Vec::new();
        for round in 0.. {
            if round > 0 || !written.tests_last {
                if heads.len() <= MAX_UNROLLED {
                    heads.push(self.store.clone());
                    let is_due = heads.len().is_power_of_two() && heads.len() >= unrolling.first_check();
                    if is_due && self.must_repeat(written, frame, &heads)? {
                        self.abort(Check::InRange, "this loop never ends", &written.span)?;
                    }
                }
                if !self.enter_round(written, &mut unrolling)? {
                    break;
                }
            }
            if unrolling.is_too_long(written, round) {
                self.cut_short(written, &unrolling, round)?;
                break;
            }
            self.run_round(written, frame, &mut unrolling)?;
        }
        self.path.truncate(unrolling.outer);
        for Exit { test, store } in unrolling.exits.into_iter().rev() {
            let later = std::mem::take(&mut self.store);
            self.store = self.merged(&test, later, store)?;
        }
        Ok(unrolling.returned)
    }

    /// Blocks the runs that go round more than `rounds` times. Refuses the loop if that cannot be right or be checked.
    fn cut_short(&mut self, written: &Loop, unrolling: &Unrolling, rounds: usize) -> Imported<()> {
        let complaint = format!("this loop may go round more than the limit of {rounds} times");
        if !self.has_intervals() {
            return Err(written.span.error(complaint).with_help("for every N, only plain numbers can bound a loop"));
        }
        if !unrolling.has_been_left() {
            return Err(written.span.error(complaint));
        }
        self.abort(Check::LoopBound, &complaint, &written.span)
    }

    fn start_unrolling(&self, written: &Loop) -> Unrolling {
        let entered = Expr::truth(true, &written.span);
        Unrolling { outer: self.path.len(), entered, exits: Vec::new(), returned: None }
    }

    /// Runs the test, and says whether some run passes it.
    fn enter_round(&mut self, written: &'a Loop, unrolling: &mut Unrolling) -> Imported<bool> {
        if self.store.is_dead {
            return Ok(false);
        }
        let test = self.condition(&written.tests, &written.span)?;
        let stays = self.store_where(&test, true);
        let leaves = self.store_where(&test, false);
        if stays.is_dead {
            self.store = leaves;
            return Ok(false);
        }
        self.store = stays;
        if !leaves.is_dead {
            let test = self.shared(test);
            let entered = tree::all([unrolling.entered.clone(), test.clone()], &written.span);
            unrolling.entered = self.shared(self.growth.admit(entered)?);
            self.extend_path(unrolling.outer, test.clone());
            unrolling.exits.push(Exit { test, store: leaves });
        }
        Ok(true)
    }

    fn run_round(&mut self, written: &'a Loop, frame: &Frame<'a>, unrolling: &mut Unrolling) -> Imported<()> {
        if let Some(new) = self.block(|this| this.statement(&written.body, frame))? {
            self.extend_path(unrolling.outer, tree::not(new.when.clone()));
            let new = self.only_where(unrolling.entered.clone(), new)?;
            unrolling.returned = Some(self.followed_by(unrolling.returned.take(), new)?);
        }
        written.steps.iter().try_for_each(|step| self.run(step))
    }

    /// Whether a run that has been at all of `heads` has been in the same state at two, as far as the loop can tell.
    fn must_repeat(&mut self, written: &'a Loop, frame: &Frame<'a>, heads: &[Store]) -> Imported<bool> {
        let last = &heads[heads.len() - 1];
        if !self.has_intervals() || last.is_dead || last.writes.iter().any(|write| !write.cell.operands.is_empty()) {
            return Ok(false);
        }
        let mut changing: IndexMap<Slot, Option<Interval>> = IndexMap::new();
        for slot in heads.iter().flat_map(|head| changed_slots(&heads[0], head)) {
            changing.entry(slot).or_insert_with_key(|slot| self.hull_over(heads, slot, written));
        }
        let is_few = |count: Option<u64>| count.is_some_and(|count| count < heads.len() as u64);
        if !changing.is_empty() && !changing.values().any(|hull| is_few(hull.map(Interval::count))) {
            return Ok(false);
        }
        let Some(steering) = self.steering(written, frame, &heads[0], &changing)? else { return Ok(false) };
        Ok(is_few(steering.iter().try_fold(1_u64, |states, slot| states.checked_mul(changing[slot]?.count()))))
    }

    /// The values that `slot` has at any of `heads`.
    fn hull_over(&self, heads: &[Store], slot: &Slot, written: &Loop) -> Option<Interval> {
        let mut intervals = heads.iter().map(|head| {
            let value = self.value_of(head, slot, written).ok()?;
            self.interval_given(&head.facts, &value)
        });
        let first = intervals.next()??;
        intervals.try_fold(first, |hull, other| Some(hull.hull(other?)))
    }

    fn value_of(&self, store: &Store, slot: &Slot, written: &Loop) -> Imported<Expr> {
        match slot {
            Slot::Local(position) => Ok(store.locals[*position].expr.clone()),
            Slot::Variable(name) => content(&store.writes, &tree::named(&Name::new(name, &written.span)), &self.growth),
        }
    }

    /// Those of `changing` that decide whether the loop goes on, now or later. `None` if that cannot be told.
    ///
    /// One round is tried from `first` with an unknown in each of them, to see which unknowns each result mentions.
    fn steering(
        &mut self,
        written: &'a Loop,
        frame: &Frame<'a>,
        first: &Store,
        changing: &IndexMap<Slot, Option<Interval>>,
    ) -> Imported<Option<Vec<Slot>>> {
        let mut start = first.clone();
        let mut unknowns = Vec::new();
        for slot in changing.keys() {
            let name = Name::new(format!("unknown {}", self.scope_after(self.scope, 0)), &written.span);
            self.intervals.insert(name.text.clone(), Interval::WORD);
            let value = tree::named(&name);
            match slot {
                Slot::Local(k) => {
                    start.locals[*k] = Rc::new(Value { expr: value, sort: start.locals[*k].sort.clone() })
                }
                Slot::Variable(cell) => {
                    start.writes.push(Rc::new(Write { cell: tree::named(&Name::new(cell, &written.span)), value }))
                }
            }
            unknowns.push(name.text);
        }

        let present = std::mem::replace(&mut self.store, start.clone());
        let faults = self.faults.len();
        let mut trial = self.start_unrolling(written);
        let tried = self.enter_round(written, &mut trial).and_then(|_| self.run_round(written, frame, &mut trial));
        self.path.truncate(trial.outer);
        self.faults.truncate(faults);
        let end = std::mem::replace(&mut self.store, present);
        if tried.is_err() || end.is_dead || changed_slots(&start, &end).iter().any(|slot| !changing.contains_key(slot))
        {
            return Ok(None);
        }

        let mut read: FxHashSet<String> = self.lets.names_in(&trial.entered);
        read.extend(trial.returned.iter().flat_map(|returned| self.lets.names_in(&returned.when)));
        let mut steering = Vec::new();
        while let Some((slot, _)) =
            changing.keys().zip(&unknowns).find(|(slot, name)| read.contains(*name) && !steering.contains(*slot))
        {
            read.extend(self.lets.names_in(&self.value_of(&end, slot, written)?));
            steering.push(slot.clone());
        }
        Ok(Some(steering))
    }
}

/// What has been written between two stores at the head of one loop.
fn changed_slots(before: &Store, after: &Store) -> Vec<Slot> {
    let locals = (0..before.locals.len()).filter(|&k| !Rc::ptr_eq(&before.locals[k], &after.locals[k]));
    let variables = before.differences(after).into_iter().map(|name| Slot::Variable(name.to_owned()));
    locals.map(Slot::Local).chain(variables).collect()
}
