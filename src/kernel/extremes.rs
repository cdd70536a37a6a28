//! Induction over the ids: a set of processes that is not empty has a least and a greatest member.
//!
//! So a counterexample may be taken to be the nearest pair, or to have a highest process of some sort, and what holds of
//! the neighbour just beyond it can be used. The facts hold of any set, in any state, provided that nothing else
//! constrains the new witnesses. Which sets are tried therefore bears on what is proved, and not on soundness.

use std::ops::Range;

use itertools::Itertools;

use crate::logic::{BinderId, Op, Sort, Term};

/// Sets that are tried for one goal, each in a query of its own.
const MAX_SETS: usize = 12;

/// The least member of one set and the greatest of another.
pub struct Extremes {
    /// The new witnesses, which name those two if the sets are not empty.
    pub least: Term,
    pub greatest: Term,
    /// What that means.
    pub facts: Term,
}

impl Extremes {
    /// The choices for a counterexample that satisfies `negation`, whose own witnesses are `own`. The new witnesses are
    /// numbered from `first_free`.
    pub fn choices(negation: &Term, own: Range<usize>, first_free: usize) -> Vec<Self> {
        let binder = negation.first_unused_binder();
        let member = Term::bound(binder);
        let mut choices = Vec::new();
        for moved in own.clone() {
            let moved_witness = Term::witness(moved);
            let of_moved = negation.conjuncts().into_iter().filter(|part| part.contains(|it| *it == moved_witness));
            let breaks = Term::all(of_moved).replace(&moved_witness, &member);
            let sets = match own.clone().find(|&other| other != moved).map(Term::witness) {
                // The nearest on either side of another process of the counterexample.
                Some(fixed) => [breaks.and(&fixed.less(&member)), breaks.and(&member.less(&fixed))],
                None => [breaks.clone(), breaks],
            };
            choices.push(Self::of(binder, sets, first_free));
        }
        choices.extend(Self::choices_among_tests(negation, first_free));
        choices.truncate(MAX_SETS);
        choices
    }

    /// The choices in which both sets are the processes that pass one of the tests in `formula`, or fail it.
    pub fn choices_among_tests(formula: &Term, first_free: usize) -> Vec<Self> {
        let binder = formula.first_unused_binder();
        let tests = tests_of_one_process(formula, &Term::bound(binder));
        let sets = tests.into_iter().flat_map(|test| [test.not(), test]).take(MAX_SETS);
        sets.map(|set| Self::of(binder, [set.clone(), set], first_free)).collect()
    }

    fn of(binder: BinderId, [upward, downward]: [Term; 2], first_free: usize) -> Self {
        let member = Term::bound(binder);
        let least = Term::witness(first_free);
        let greatest = Term::witness(first_free + 1);
        let is_extreme = |set: &Term, extreme: &Term, order: Term| {
            let belongs = set.bind(&[binder], std::slice::from_ref(extreme));
            Term::forall(&[binder], set.implies(&belongs.and(&order)))
        };
        let has_least = is_extreme(&upward, &least, least.at_most(&member));
        let has_greatest = is_extreme(&downward, &greatest, member.at_most(&greatest));
        Self { least, greatest, facts: has_least.and(&has_greatest) }
    }

    /// The ids that a window needs to make use of the facts: the two, their neighbours, and the ends of the line.
    pub fn ids(&self) -> Vec<Term> {
        let around = |id: &Term| [-1, 0, 1].map(|offset| id.plus(&Term::int(offset)));
        [&around(&self.least)[..], &around(&self.greatest), &[Term::id(1), Term::size()]].concat()
    }
}

/// The conditions in `formula` that read one cell of one quantified process, said of `member`.
fn tests_of_one_process(formula: &Term, member: &Term) -> Vec<Term> {
    let is_test = |part: &Term| {
        let is_atom = part.sort() == Sort::Bool && matches!(part.op(), Op::Eq | Op::Read(_));
        is_atom && part.has_read() && !part.has_numeric_read() && part.free_binders().len() == 1
    };
    let is_of_own_cell = |test: &Term| {
        let is_beyond = |part: &Term| part.as_symbol().is_some() && part.args().iter().any(|it| !it.names_a_process());
        !test.contains(is_beyond)
    };
    let tests = formula.collect(is_test).into_iter().filter(is_of_own_cell);
    tests.map(|test| test.bind(&test.free_binders(), std::slice::from_ref(member))).unique().collect()
}
