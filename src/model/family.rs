//! A `.gram` file with its names resolved.

use indexmap::IndexSet;

use crate::base::source::Span;

/// A finite automaton: what `term` declares.
#[derive(Debug)]
pub struct Automaton {
    pub name: String,
    pub states: IndexSet<String>,
    pub start: usize,
    /// The ports come first. The other labels fire alone.
    pub labels: IndexSet<String>,
    pub ports: usize,
    /// For each label, its edges as (from, to).
    pub edges: Vec<Vec<(usize, usize)>>,
}

impl Automaton {
    /// The labels that are no ports.
    pub fn internal_labels(&self) -> std::ops::Range<usize> {
        self.ports..self.labels.len()
    }
}

/// What an atom of a rule stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Term(usize),
    Nonterminal(usize),
}

/// A term or a nonterminal in the body of a rule.
#[derive(Debug)]
pub struct Atom {
    pub callee: Callee,
    /// For each port, the names under which it is offered, as positions in `Rule::names`.
    pub arguments: Vec<Vec<usize>>,
}

/// One port of one atom.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub atom: usize,
    pub port: usize,
}

/// A production: the nonterminal `head`, with `arity` ports, may be replaced by the atoms.
#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub head: usize,
    pub arity: usize,
    pub atoms: Vec<Atom>,
    /// Where each name is used. The head's come first, and have exactly one use each.
    pub names: Vec<Vec<Slot>>,
}

impl Rule {
    /// What each port of the head leads to.
    pub fn open(&self) -> impl Iterator<Item = Slot> {
        self.names[..self.arity].iter().map(|uses| uses[0])
    }

    /// The rendezvous that the rule makes: each hidden name that has a partner, with its uses.
    pub fn hidden(&self) -> impl Iterator<Item = (usize, &[Slot])> {
        self.names.iter().map(Vec::as_slice).enumerate().skip(self.arity).filter(|(_, uses)| uses.len() > 1)
    }
}

/// A family of networks: each complete derivation from `start` is an instance.
#[derive(Debug)]
pub struct Grammar {
    pub name: String,
    pub span: Span,
    pub nonterminals: Vec<String>,
    pub start: usize,
    /// Only those that take part in some instance.
    pub rules: Vec<Rule>,
    /// For each nonterminal, the fewest processes that it derives, or `usize::MAX` if that is more.
    pub smallest: Vec<usize>,
}

impl Grammar {
    /// Whether some instance has a process of this term.
    pub fn uses(&self, term: usize) -> bool {
        self.rules.iter().flat_map(|rule| &rule.atoms).any(|atom| atom.callee == Callee::Term(term))
    }
}

/// One process that `choose` singles out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub name: String,
    pub term: usize,
}

/// The number of processes of a term in a state; with a tag, that process alone is counted.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub term: usize,
    pub tag: Option<usize>,
    pub state: usize,
}

/// The sum of the counts is at least so much.
#[derive(Debug)]
pub struct Comparison {
    pub counts: Vec<Count>,
    pub at_least: u32,
}

/// A condition that no instance should reach.
#[derive(Debug)]
pub struct Query {
    pub name: String,
    pub span: Span,
    /// The condition, as written.
    pub text: String,
    pub grammar: usize,
    pub tags: Vec<Tag>,
    /// A disjunction of conjunctions.
    pub bad: Vec<Vec<Comparison>>,
}

impl Query {
    /// Whether the condition holds when each count has the given value.
    pub fn is_bad(&self, value: impl Fn(&Count) -> usize) -> bool {
        let holds = |sum: &Comparison| sum.counts.iter().map(&value).sum::<usize>() >= sum.at_least as usize;
        self.bad.iter().any(|conjunction| conjunction.iter().all(holds))
    }

    /// Every count in the condition, in written order.
    pub fn counts(&self) -> impl Iterator<Item = &Count> {
        self.bad.iter().flatten().flat_map(|comparison| &comparison.counts)
    }
}

/// A grammar together with the terms that it is built from.
#[derive(Clone, Copy)]
pub struct System<'a> {
    pub terms: &'a [Automaton],
    pub grammar: &'a Grammar,
}
