//! The term type: an immutable tree that is cheap to clone, hash and send between threads.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::{IntegerOp, Rational, Relation};

/// What a term denotes. Ids are integers: 0 is `none` and 1..=N are the processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    Bool,
    /// Its members are numbered from 0 to `size - 1`.
    Enum {
        /// Its position among the model's enums, or `None` for the choice among steps.
        id: Option<u32>,
        size: u32,
    },
    /// A process or `none`.
    Index,
    /// A process or any id outside the network.
    Id,
    /// Unboundedly many values with equality only.
    Data(u32),
    Int,
    Real,
}

impl Sort {
    pub fn is_id(self) -> bool {
        matches!(self, Self::Index | Self::Id)
    }

    /// Whether its values are whole numbers that can be computed with.
    pub fn is_integral(self) -> bool {
        self.is_id() || self == Self::Int
    }

    pub fn is_numeric(self) -> bool {
        self.is_integral() || self == Self::Real
    }
}

/// Which copy of the variables a symbol belongs to. Symbols of different frames never clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Frame {
    /// The state after this many steps of a run.
    State(u32),
    /// The end of a step whose image is being computed.
    Image,
    /// A solver's flags, and its bits for enums.
    Lowering,
    /// A solver's stand-ins for monomials.
    Relaxation,
    /// The all-N query's sizes and witnesses of sets of processes.
    Counting,
}

impl Frame {
    /// The state before a step, which a model's own formulas read.
    pub const NOW: Self = Self::State(0);

    /// The state so many steps later. Other frames do not move.
    pub fn later(self, steps: u32) -> Self {
        match self {
            Self::State(number) => Self::State(number + steps),
            other => other,
        }
    }

    /// Whether its symbols are a solver's own, and so no variables of the model.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Lowering | Self::Relaxation | Self::Counting)
    }
}

/// A variable in one frame. Constants stay in `Frame::NOW`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub id: u32,
    pub frame: Frame,
}

/// The name of a quantified process. An inner quantifier hides an outer one with the same binder.
pub type BinderId = u32;

/// The name of a Skolem constant. Each kind is numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WitnessId {
    /// For a mover, or for an existential that stands under no universal.
    Early(u32),
    /// For an existential that instantiating a universal has brought out.
    Late(u32),
}

/// The operator at the top of a term. Terms are ordered by it first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    /// A variable or an array cell; the arguments are its subscripts.
    Read(Symbol),
    /// A quantified process.
    Bound(BinderId),
    /// A named process that differs from every other slot.
    Slot(u32),
    /// A named process that may coincide with any other.
    Witness(WitnessId),
    /// The number of processes, which is also the last id.
    Size,
    /// A value of any sort: truths are 0 and 1, and enum members count from 0.
    Value(Rational),
    Not,
    And,
    Or,
    /// The arguments are a condition, the value if it holds, and the value otherwise.
    Ite,
    /// Equality on every sort but the arithmetic ones.
    Eq,
    /// The order on ids.
    Less,
    /// One coefficient for each argument, then the constant.
    Sum(Box<[Rational]>),
    /// A monomial: two or more factors in term order, with repeats. None is a number, a sum or a product.
    Product,
    /// On two integers, which are not both numbers.
    Integer(IntegerOp),
    /// The argument compared with zero; never `Relation::Ne`.
    Compare(Relation),
    /// Ranges over the processes. Only `Not`, `And`, `Or`, `Forall` and `Count` stand above it.
    Forall(BinderId),
    /// The number of processes that satisfy the argument.
    Count(BinderId),
}

impl Op {
    /// The `k` of `Term::witness(k)`.
    pub fn as_witness(&self) -> Option<usize> {
        match self {
            Self::Witness(WitnessId::Early(position)) => Some(*position as usize),
            _ => None,
        }
    }
}

// What occurs somewhere in a term, as bits of `Node::contents`.
const HAS_BOUND: u16 = 1;
const HAS_QUANTIFIER: u16 = 2;
const HAS_READ: u16 = 4;
const HAS_NAMED: u16 = 8;
const HAS_SIZE: u16 = 16;
const HAS_PRODUCT: u16 = 32;
const HAS_NUMERIC_READ: u16 = 64;
const HAS_COUNT: u16 = 128;

/// An operator and its arguments, with figures about the whole subtree that are worked out once.
struct Node {
    op: Op,
    args: SmallVec<[Term; 2]>,
    sort: Sort,
    hash: u64,
    contents: u16,
    depth: u16,
    weight: u32,
}

/// A formula or a value. The constructors simplify, so equal terms are often structurally equal.
#[derive(Clone)]
pub struct Term(Arc<Node>);

impl Term {
    /// Builds the node as given, without simplifying.
    pub fn raw(op: Op, sort: Sort, args: impl IntoIterator<Item = Term>) -> Self {
        crate::base::threads::stop_if_abandoned();
        let args: SmallVec<[Term; 2]> = args.into_iter().collect();
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        let mut contents = match op {
            Op::Bound(_) => HAS_BOUND,
            Op::Forall(_) => HAS_QUANTIFIER,
            Op::Count(_) => HAS_BOUND | HAS_QUANTIFIER | HAS_COUNT,
            Op::Read(_) if matches!(sort, Sort::Int | Sort::Real) => HAS_READ | HAS_NUMERIC_READ,
            Op::Read(_) => HAS_READ,
            Op::Slot(_) | Op::Witness(_) => HAS_NAMED,
            Op::Size => HAS_SIZE,
            Op::Product => HAS_PRODUCT,
            _ => 0,
        };
        let mut depth = 1u16;
        let mut weight = 1u32;
        for arg in &args {
            depth = depth.max(arg.0.depth.saturating_add(1));
            weight = weight.saturating_add(arg.0.weight);
            hasher.write_u64(arg.0.hash);
            contents |= arg.0.contents;
        }
        Self(Arc::new(Node { op, args, sort, hash: hasher.finish(), contents, depth, weight }))
    }

    pub fn op(&self) -> &Op {
        &self.0.op
    }

    pub fn args(&self) -> &[Term] {
        &self.0.args
    }

    pub fn sort(&self) -> Sort {
        self.0.sort
    }

    /// The most nodes on a path from the top to a leaf.
    pub fn depth(&self) -> usize {
        self.0.depth.into()
    }

    /// The number of nodes, counting a shared one each time it occurs.
    pub fn weight(&self) -> usize {
        self.0.weight as usize
    }

    /// Whether a binder occurs, free or not.
    pub fn has_bound(&self) -> bool {
        self.0.contents & HAS_BOUND != 0
    }

    /// Whether a `Forall` or a `Count` occurs.
    pub fn has_quantifier(&self) -> bool {
        self.0.contents & HAS_QUANTIFIER != 0
    }

    pub fn has_count(&self) -> bool {
        self.0.contents & HAS_COUNT != 0
    }

    pub fn is_count(&self) -> bool {
        matches!(self.op(), Op::Count(_))
    }

    pub fn has_read(&self) -> bool {
        self.0.contents & HAS_READ != 0
    }

    /// Whether it reads an integer or a real.
    pub fn has_numeric_read(&self) -> bool {
        self.0.contents & HAS_NUMERIC_READ != 0
    }

    /// Whether a slot or a witness occurs.
    pub fn has_named(&self) -> bool {
        self.0.contents & HAS_NAMED != 0
    }

    pub fn has_size(&self) -> bool {
        self.0.contents & HAS_SIZE != 0
    }

    /// Whether two terms that are not numbers are multiplied somewhere in it.
    pub fn has_product(&self) -> bool {
        self.0.contents & HAS_PRODUCT != 0
    }

    /// Whether both are one node in memory, which is a quick way to be equal.
    pub fn is_same_node(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether the two are equal if their arguments are.
    pub(super) fn has_same_top(&self, other: &Self) -> bool {
        let a = &*self.0;
        let b = &*other.0;
        a.hash == b.hash && a.sort == b.sort && a.op == b.op && a.args.len() == b.args.len()
    }

    pub fn as_value(&self) -> Option<&Rational> {
        match self.op() {
            Op::Value(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.op() {
            Op::Read(symbol) => Some(*symbol),
            _ => None,
        }
    }

    /// Whether it is the value `true`, or any other but 0.
    pub fn is_true(&self) -> bool {
        self.as_value().is_some_and(|value| !value.is_zero())
    }

    /// Whether it is the value `false`, 0 or `none`.
    pub fn is_false(&self) -> bool {
        self.as_value().is_some_and(Rational::is_zero)
    }

    /// Whether the term is a process by its very form.
    pub fn names_a_process(&self) -> bool {
        matches!(self.op(), Op::Bound(_) | Op::Slot(_) | Op::Witness(_) | Op::Size)
    }

    /// The atom of a literal, and whether the literal affirms it.
    pub fn atom(&self) -> (&Term, bool) {
        match self.op() {
            Op::Not => (&self.args()[0], false),
            _ => (self, true),
        }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        if self.is_same_node(other) {
            return true;
        }
        if self.is_heavy() {
            return self.equals_sharing(other, &mut FxHashSet::default());
        }
        self.has_same_top(other) && self.args() == other.args()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.0.hash);
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.is_same_node(other) {
            return Ordering::Equal;
        }
        let a = &*self.0;
        let b = &*other.0;
        let by_args = || if self.is_heavy() { self.compare_args_sharing(other) } else { a.args.cmp(&b.args) };
        (&a.op, a.sort).cmp(&(&b.op, b.sort)).then_with(by_args)
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op() {
            Op::Read(Symbol { id, frame: Frame::State(number) }) => write!(out, "v{id}@{number}")?,
            Op::Read(Symbol { id, frame }) => write!(out, "v{id}@{frame:?}")?,
            Op::Value(value) => write!(out, "{value}")?,
            op => write!(out, "{op:?}")?,
        }
        if self.args().is_empty() { Ok(()) } else { write!(out, "{:?}", self.args()) }
    }
}
