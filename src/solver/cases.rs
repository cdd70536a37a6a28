//! Trees of `if`s with many values at their leaves, as a choice among many steps makes them.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::logic::{Linear, Memo, Op, Relation, Term};

/// A solver of arithmetic takes time that is quadratic in the number of values, which tells from about here.
const MANY_VALUES: usize = 64;
/// A deeper tree is a chain, in which the condition for each value is as long as all before it.
const MAX_DEPTH: usize = 40;

/// For each enum tree, the members that it can be. `None` if it has a cell for a leaf, and so can be any.
#[derive(Default)]
pub(super) struct PossibleMembers(FxHashMap<Term, Option<Rc<FixedBitSet>>>);

impl PossibleMembers {
    /// `false` if each leaf of `tree` is some other member.
    pub fn include(&mut self, tree: &Term, member: u32) -> bool {
        self.of(tree).is_none_or(|members| members.contains(member as usize))
    }

    fn of(&mut self, tree: &Term) -> Option<Rc<FixedBitSet>> {
        if let Some(known) = self.0.get(tree) {
            return known.clone();
        }
        let members = match (tree.op(), tree.args()) {
            (Op::Ite, [_, then, otherwise]) => self.of(then).zip(self.of(otherwise)).map(|(a, b)| &*a | &*b),
            (Op::Value(member), _) => member.to_i64().map(|member| FixedBitSet::from_iter([member as usize])),
            _ => None,
        };
        self.0.entry(tree.clone()).or_insert(members.map(Rc::new)).clone()
    }
}

/// The comparison of `sum` with zero as a choice among comparisons, if just one summand has many plain values.
pub(super) fn compared_one_by_one(sum: &Term, relation: Relation) -> Option<Term> {
    if sum.weight() < 2 * MANY_VALUES || sum.depth() > MAX_DEPTH {
        return None;
    }
    let mut rest = Linear::of(sum);
    let position = rest.terms.iter().positions(|(summand, _)| has_many_plain_values(summand)).exactly_one().ok()?;
    let (tree, factor) = rest.terms.remove(position);
    let compare = |leaf: &Term| rest.clone().plus_scaled(&Linear::of(leaf), &factor).compare(relation);
    Some(map_leaves(&tree, &compare, &mut Memo::default()))
}

/// A value is plain if it holds no `if`. Any other might be split in turn, and the cases would multiply.
fn has_many_plain_values(tree: &Term) -> bool {
    let leaves = tree.outcomes();
    leaves.len() >= MANY_VALUES && !leaves.iter().any(|leaf| leaf.contains(|part| *part.op() == Op::Ite))
}

fn map_leaves(tree: &Term, map: &impl Fn(&Term) -> Term, done: &mut Memo<Term>) -> Term {
    let (Op::Ite, [condition, then, otherwise]) = (tree.op(), tree.args()) else { return map(tree) };
    done.get(tree).unwrap_or_else(|| {
        let mapped = Term::ite(condition, map_leaves(then, map, done), map_leaves(otherwise, map, done));
        done.keep(tree, mapped)
    })
}
