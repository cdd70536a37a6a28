//! Several kinds of process in one range of ids.
//!
//! The ids 1 to N are cut into one range for each kind, by constants whose values are left open. Every array has cells
//! for all ids, and those that belong to no process of its kind are *idle*: nothing reads or writes them. The front end
//! states all this in ordinary facts and guards, so no engine needs what is here. It serves to show ids, states and
//! formulas in the user's terms again.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Fact, Model, Variable, VariableId};
use crate::logic::{BinderId, Op, Sort, Term};

/// A position in [`Kinds::all`].
pub type KindId = usize;

/// The kinds of a model that has several. With one or none, this is empty.
#[derive(Clone, Debug, Default)]
pub struct Kinds {
    /// In the order of their ranges.
    pub all: Vec<ProcessKind>,
    pub signatures: FxHashMap<VariableId, Signature>,
    /// The kind of each written binder and mover.
    pub ranges: FxHashMap<BinderId, KindId>,
    /// The variables that are declared with a plain value, or an only initial location, to start with.
    pub given: Vec<VariableId>,
    /// The assumptions rule out some sizes that lie within the bounds of each kind.
    pub are_sizes_tied: bool,
}

/// The processes that run one replicated automaton.
#[derive(Clone, Debug)]
pub struct ProcessKind {
    pub name: String,
    /// The position of its automaton.
    pub automaton: usize,
    /// The sort of its locations. Their last member is no written one: the ids of other kinds stay there.
    pub locations: Sort,
    /// Its greatest id: a constant, or N for the last kind.
    pub last: Term,
    /// The assumptions allow no smaller size.
    pub least: usize,
    /// The assumptions allow no larger size.
    pub greatest: Option<usize>,
}

/// The kinds that a variable speaks of.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub subscripts: Vec<KindId>,
    /// For a pointer, the kind that it points to.
    pub value: Option<KindId>,
}

/// The sizes of one kind of process that a proof covers.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct KindSizes {
    /// The name of its automaton.
    pub kind: String,
    /// No smaller size is covered.
    pub least: usize,
    /// No larger size is covered.
    pub greatest: Option<usize>,
}

/// The size of each kind in one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub sizes: Vec<usize>,
}

impl Kinds {
    pub fn are_several(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn of_automaton(&self, automaton: usize) -> Option<KindId> {
        self.all.iter().position(|kind| kind.automaton == automaton)
    }

    pub fn named(&self, name: &str) -> Option<KindId> {
        self.all.iter().position(|kind| kind.name == name)
    }

    /// The kind of each subscript of `variable`.
    pub fn subscripts(&self, variable: VariableId) -> &[KindId] {
        self.signatures.get(&variable).map_or(&[], |signature| &signature.subscripts)
    }

    /// The kind that `variable` points to.
    pub fn target(&self, variable: VariableId) -> Option<KindId> {
        self.signatures.get(&variable)?.value
    }

    /// The location of the ids of other kinds, if `sort` is that of a kind's locations.
    pub fn idle_location(&self, sort: Sort) -> Option<Term> {
        let Sort::Enum { size, .. } = sort else { return None };
        self.all.iter().any(|kind| kind.locations == sort).then(|| Term::member(sort, size as usize - 1))
    }

    /// What the idle cells of `variable` start with.
    pub fn idle_value(&self, variable: &Variable) -> Term {
        self.idle_location(variable.sort).unwrap_or_else(|| Term::value(variable.plainest_value(), variable.sort))
    }

    /// The name of `variable` without that of its kind, which tells it from another kind's of the same name.
    pub fn short_name<'v>(&self, variable: &'v Variable) -> &'v str {
        let own = self.subscripts(variable.id).first().map(|&kind| &self.all[kind].name);
        let short = own.and_then(|kind| variable.name.strip_prefix(kind.as_str())?.strip_prefix('.'));
        short.unwrap_or(&variable.name)
    }

    /// The number of ids before those of `kind`.
    pub fn offset(&self, kind: KindId) -> Term {
        if kind == 0 { Term::none() } else { self.all[kind - 1].last.clone() }
    }

    pub fn size(&self, kind: KindId) -> Term {
        self.all[kind].last.minus(&self.offset(kind))
    }

    /// That `process`, which is one of 1 to N, is of this kind.
    pub fn contains(&self, kind: KindId, process: &Term) -> Term {
        let above = if kind == 0 { Term::truth(true) } else { self.offset(kind).less(process) };
        let last = &self.all[kind].last;
        if *last.op() == Op::Size { above } else { above.and(&process.at_most(last)) }
    }

    /// That `pointer`, an `index`, is `none` or of this kind.
    pub fn admits(&self, kind: KindId, pointer: &Term) -> Term {
        let inside = self.contains(kind, pointer);
        if kind == 0 { inside } else { pointer.equals(&Term::none()).or(&inside) }
    }

    /// That the kinds have these sizes, given that N is their sum.
    pub fn have_sizes(&self, split: &Split) -> Term {
        let but_last = &self.all[..self.all.len() - 1];
        Term::all(but_last.iter().enumerate().map(|(kind, own)| own.last.equals(&Term::id(split.last(kind)))))
    }

    /// The ways to share `n` processes among the kinds, within their bounds. At most `most`, the most even first.
    pub fn splits(&self, n: usize, most: usize) -> Vec<Split> {
        let smallest = Split { sizes: self.all.iter().map(|kind| kind.least).collect() };
        let Some(spare) = n.checked_sub(smallest.total()) else { return Vec::new() };
        let mut splits = vec![smallest];
        for _ in 0..spare {
            let grown = splits.iter().flat_map(|split| (0..self.all.len()).filter_map(|kind| self.grown(split, kind)));
            splits =
                grown.sorted_by_key(|split| (split.unevenness(), split.sizes.clone())).dedup().take(most).collect();
        }
        splits
    }

    /// `split` with one more process of `kind`, if its bounds allow that.
    fn grown(&self, split: &Split, kind: KindId) -> Option<Split> {
        let mut grown = split.clone();
        grown.sizes[kind] += 1;
        self.all[kind].greatest.is_none_or(|greatest| grown.sizes[kind] <= greatest).then_some(grown)
    }

    /// As in `size(segment) = 2, size(train) = 1`.
    pub fn describe(&self, split: &Split) -> String {
        describe_sizes(self.all.iter().map(|kind| &kind.name).zip(&split.sizes))
    }
}

/// As in `size(segment) = 2, size(train) = 1`.
pub fn describe_sizes<'s>(sizes: impl IntoIterator<Item = (&'s String, &'s usize)>) -> String {
    sizes.into_iter().map(|(kind, size)| format!("size({kind}) = {size}")).join(", ")
}

impl Model {
    /// This model, with the kinds assumed to have these sizes in the instance that has as many processes in all.
    pub fn with_split(&self, split: &Split) -> Self {
        let span = self.variables[self.automata[self.kinds.all[0].automaton].location].span.clone();
        let mut model = self.clone();
        model.assumptions.push(Fact { formula: self.kinds.have_sizes(split), span });
        model
    }
}

impl Split {
    pub fn total(&self) -> usize {
        self.sizes.iter().sum()
    }

    fn unevenness(&self) -> usize {
        self.sizes.iter().map(|size| size.saturating_mul(*size)).fold(0, usize::saturating_add)
    }

    /// The number of ids before those of `kind`.
    pub fn offset(&self, kind: KindId) -> usize {
        self.sizes[..kind].iter().sum()
    }

    /// The greatest id of `kind`.
    pub fn last(&self, kind: KindId) -> usize {
        self.offset(kind) + self.sizes[kind]
    }

    /// The kind of the process with this id, and its number within that kind.
    pub fn process(&self, id: usize) -> Option<(KindId, usize)> {
        let kind = (0..self.sizes.len()).find(|&kind| id <= self.last(kind))?;
        (id > 0).then(|| (kind, id - self.offset(kind)))
    }
}

/// `id` as a plain number, which is of no kind. It stays in this form only until it is simplified.
pub fn kindless(id: &Term) -> Term {
    Term::raw(Op::Ite, Sort::Int, [Term::truth(true), id.clone(), id.clone()])
}

/// The id of which `term` is the [`kindless`] form.
pub fn as_kindless(term: &Term) -> Option<&Term> {
    (*term.op() == Op::Ite && term.args()[0].is_true()).then(|| &term.args()[1])
}
