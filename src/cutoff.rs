//! The small model theorem: its figures, and whether it really applies. docs/method.md has the argument.

use rustc_hash::FxHashSet;

use crate::logic::{Op, Sort, Term};
use crate::model::{Model, Role};
use crate::outcome::Cutoff;
use crate::semantics::{Choice, Semantics, name_witnesses};
use crate::sizes::{Sizes, restricts_size};

/// Why a large counterexample might not shrink to a small one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("a fact about all processes reads through a pointer")]
    ReadThroughPointer,
    #[error("a fact about all processes needs a pointer to be set, to differ from another, or to be in order")]
    PointerMustStay,
    #[error("a fact says that for all processes there is another")]
    Alternation,
    #[error("the model computes with ids or with N")]
    ArithmeticOnIds,
    #[error("ids may lie outside the network")]
    OutsideIds,
}

/// The processes that a model of some formulas must keep when it is shrunk.
#[derive(Clone, Default)]
struct Kept {
    ids: FxHashSet<Term>,
    /// The ground terms already searched for ids.
    seen: FxHashSet<Term>,
    obstacle: Option<Obstacle>,
}

/// How far to sweep for the obligations of each property, given a set of hypotheses.
pub struct SmallModel<'s> {
    semantics: &'s Semantics<'s>,
    sizes: &'s Sizes,
    choice: Choice<'s>,
    shared: Kept,
    witnesses: usize,
}

/// Sweeping to `bound` covers N0; with no obstacle, it decides every N.
pub struct Sweep {
    pub bound: usize,
    pub obstacle: Option<Obstacle>,
}

impl<'s> SmallModel<'s> {
    pub fn new<'h>(semantics: &'s Semantics<'s>, sizes: &'s Sizes, hypotheses: impl Iterator<Item = &'h Term>) -> Self {
        let choice = Choice::new(semantics, semantics.steps());
        let (step, mut witnesses) = choice.possible_with_witnesses();
        let mut shared = Kept { ids: (0..witnesses).map(Term::witness).collect(), ..Kept::default() };
        let facts = semantics.legal.iter().filter(|fact| !restricts_size(fact)).cloned().chain(hypotheses.cloned());
        for fact in facts.chain([step, semantics.initial.clone()]) {
            let named;
            (named, witnesses) = name_witnesses(&fact, witnesses);
            shared.formula(&named, Some(true));
        }
        Self { semantics, sizes, choice, shared, witnesses }
    }

    pub fn sweep(&self, property: &Term) -> Sweep {
        let n0 = figures(self.semantics.model, property).2;
        if let Some(largest) = self.sizes.largest {
            return Sweep { bound: largest, obstacle: None };
        }
        let mut kept =
            Kept { ids: self.shared.ids.clone(), seen: FxHashSet::default(), obstacle: self.shared.obstacle };
        let (broken, next) = name_witnesses(&property.not(), self.witnesses);
        kept.formula(&broken, Some(true));
        kept.formula(&name_witnesses(&self.choice.after(&broken), next).0, Some(true));
        let needed = if kept.obstacle.is_none() { kept.ids.len().max(n0) } else { n0 };
        match self.sizes.allowed().find(|&n| n >= needed) {
            Some(bound) => Sweep { bound, obstacle: kept.obstacle },
            None => Sweep { bound: needed, obstacle: kept.obstacle.or(Some(Obstacle::ArithmeticOnIds)) },
        }
    }

    pub fn cutoff(&self, property: &Term) -> Cutoff {
        let ((e, k, n0), obstacle) = (figures(self.semantics.model, property), self.sweep(property).obstacle);
        Cutoff { e, k, n0, applies: obstacle.is_none(), obstacle: obstacle.map(|obstacle| obstacle.to_string()) }
    }
}

/// e, k and N0, counted as in the published tables.
fn figures(model: &Model, property: &Term) -> (usize, usize, usize) {
    let e = model.variables.iter().filter(|variable| variable.sort.is_id() && variable.role != Role::Input).count();
    let k = universals(property, true);
    (e, k, (e + 1) * (k + 2))
}

fn universals(formula: &Term, positive: bool) -> usize {
    let parts = formula.args().iter().filter(|arg| arg.has_quantifier());
    let inner = parts.map(|arg| universals(arg, positive != (*formula.op() == Op::Not))).max().unwrap_or(0);
    inner + usize::from(positive && matches!(formula.op(), Op::Forall(_)))
}

/// The values that an id can take, looking through each `if`.
fn branches(id: &Term) -> Vec<&Term> {
    if *id.op() == Op::Ite { id.args()[1..].iter().flat_map(branches).collect() } else { vec![id] }
}

/// A pointer of a quantified process: its target may be deleted, and it is then set to `none`.
fn may_dangle(id: &Term) -> bool {
    id.sort().is_id() && branches(id).iter().any(|branch| branch.as_symbol().is_some() && branch.has_bound())
}

impl Kept {
    fn blocked_by(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// `polarity` is `None` where the formula is needed both ways.
    fn formula(&mut self, formula: &Term, polarity: Option<bool>) {
        let args = formula.args();
        match formula.op() {
            Op::Not => self.formula(&args[0], polarity.map(|positive| !positive)),
            Op::Forall(_) if polarity != Some(true) => self.blocked_by(Obstacle::Alternation),
            Op::And | Op::Or | Op::Forall(_) => args.iter().for_each(|arg| self.formula(arg, polarity)),
            Op::Eq if args[0].sort().is_id() => {
                let is_process =
                    |id: &Term| branches(id).iter().all(|branch| branch.names_a_process() || **branch == Term::id(1));
                if polarity != Some(true) && args.iter().any(may_dangle) && !args.iter().any(is_process) {
                    self.blocked_by(Obstacle::PointerMustStay);
                }
                args.iter().for_each(|arg| self.term(arg));
            }
            _ => self.term(formula),
        }
    }

    fn term(&mut self, term: &Term) {
        if self.obstacle.is_some() || !self.seen.insert(term.clone()) {
            return;
        }
        let (args, has_id) = (term.args(), term.args().iter().any(|arg| arg.sort().is_id()));
        match term.op() {
            Op::Not | Op::And | Op::Or | Op::Forall(_) => return self.formula(term, None),
            Op::Eq if has_id => return self.formula(term, None),
            Op::Less if args.iter().any(may_dangle) => self.blocked_by(Obstacle::PointerMustStay),
            Op::Read(_) if term.sort() == Sort::Id => self.blocked_by(Obstacle::OutsideIds),
            Op::Read(_) if args.iter().any(may_dangle) => self.blocked_by(Obstacle::ReadThroughPointer),
            Op::Read(_) if args.iter().any(|arg| !arg.sort().is_id()) => self.blocked_by(Obstacle::ArithmeticOnIds),
            Op::Value(_) if term.sort() == Sort::Id => self.blocked_by(Obstacle::ArithmeticOnIds),
            Op::Sum(_) | Op::Compare(_) if has_id => self.blocked_by(Obstacle::ArithmeticOnIds),
            Op::Ite if has_id && !term.sort().is_id() => self.blocked_by(Obstacle::ArithmeticOnIds),
            _ => {}
        }
        if term.sort().is_id() && *term.op() != Op::Ite && !term.has_bound() && !term.is_false() {
            self.ids.insert(term.clone());
        }
        args.iter().for_each(|arg| self.term(arg));
    }
}
