//! Universals with too many instances to state them all. Each gets just those that some model has broken.
//!
//! A closed universal that stands unnegated is replaced by a new flag, and each instance is stated under that flag.
//! Invariant: with each flag read as its universal, all that is stated is true. So `Unsat` means what it did. It is the
//! model-based instantiation of Ge and de Moura, "Complete Instantiation for Quantified Formulas in Satisfiability
//! Modulo Theories" (2009), over the ids of a window.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::breach::{Atoms, Breach, NamedValues};
use crate::logic::{BinderId, Op, Sort, Term};
use crate::model::{Model, Role};
use crate::solver::Solver;

/// A universal with this many instances over the window makes a query instantiate on demand.
const COSTLY: usize = 600;
/// One with no more than this gets them all from the start even then, which spares rounds.
const CHEAP: usize = 150;
/// How many pointers in a row are followed from the window.
const REACH: usize = 2;

/// The binders at the top of `formula` and what is under them, if it is a closed universal with no other quantifier.
fn as_universal(formula: &Term) -> Option<(Vec<BinderId>, &Term)> {
    let mut binders = Vec::new();
    let mut body = formula;
    while let Op::Forall(binder) = body.op() {
        binders.push(*binder);
        body = &body.args()[0];
    }
    let is_plain = !binders.is_empty() && !body.has_quantifier() && binders.iter().all_unique();
    (is_plain && formula.free_binders().is_empty()).then_some((binders, body))
}

/// `formula` with `replace` applied to each universal that stands unnegated and under no other quantifier.
fn map_universals(formula: &Term, positive: bool, replace: &mut impl FnMut(&Term) -> Term) -> Term {
    match formula.op() {
        _ if !formula.has_quantifier() => formula.clone(),
        Op::Not => formula.map_args(|arg| map_universals(arg, !positive, replace)),
        Op::And | Op::Or => formula.map_args(|arg| map_universals(arg, positive, replace)),
        Op::Forall(_) if positive => replace(formula),
        _ => formula.clone(),
    }
}

/// Whether `formula` has a universal that is better instantiated on demand, over a window of this size.
pub(super) fn is_costly(formula: &Term, window: usize) -> bool {
    window.saturating_pow(formula.quantifier_depth() as u32) >= COSTLY
}

struct Universal {
    flag: Term,
    binders: Vec<BinderId>,
    body: Term,
    breach: Breach,
    /// The ids that it has been instantiated at.
    instances: FxHashSet<Vec<Term>>,
}

#[derive(Default)]
pub(super) struct OnDemand {
    universals: Vec<Universal>,
    flags: FxHashMap<Term, Term>,
    atoms: Atoms,
}

impl OnDemand {
    /// `formula` with flags for its universals. What is to be grounded and asserted at once is added to `at_once`.
    pub fn defer(&mut self, formula: &Term, window: usize, solver: &mut Solver, at_once: &mut Vec<Term>) -> Term {
        map_universals(formula, true, &mut |universal| {
            if let Some(flag) = self.flags.get(universal) {
                return flag.clone();
            }
            let Some((binders, body)) = as_universal(universal) else { return universal.clone() };
            let flag = solver.flag();
            if window.saturating_pow(binders.len() as u32) <= CHEAP {
                at_once.push(flag.implies(universal));
            }
            let breach = Breach::new(&binders, body, &mut self.atoms);
            let instances = FxHashSet::default();
            self.universals.push(Universal { flag: flag.clone(), binders, body: body.clone(), breach, instances });
            self.flags.insert(universal.clone(), flag.clone());
            flag
        })
    }

    /// New instances that the model of `solver` breaks, at the ids of `window`. If there are none, then also at what the
    /// pointers of `follows` lead to from there.
    pub fn broken_instances(&mut self, solver: &Solver, window: &[Term], follows: Option<&Model>) -> Vec<Term> {
        let mut model = solver.model();
        let mut processes = NamedValues::default();
        let mut ids = window.to_vec();
        let mut broken = Vec::new();
        for _ in 0..=REACH {
            let known = processes.ids().len();
            for id in ids {
                if model.holds(&id.is_process()) {
                    processes.add(id, &mut model);
                }
            }
            if processes.ids().len() == known {
                break;
            }
            for universal in &mut self.universals {
                if model.holds(&universal.flag) {
                    let is_new = |ids: &[Term]| universal.instances.insert(ids.to_vec());
                    let places = universal.breach.places(&mut processes, &mut model, is_new);
                    broken.extend(places.iter().map(|ids| universal.instance(ids)));
                }
            }
            match follows {
                Some(network) if broken.is_empty() => ids = pointers(network, &processes.ids()[known..]),
                _ => break,
            }
        }
        broken
    }
}

impl Universal {
    fn instance(&self, ids: &[Term]) -> Term {
        // In another model an id may be `none`, of which a universal says nothing.
        let applies = Term::all(ids.iter().map(Term::is_process).chain([self.flag.clone()]));
        applies.implies(&self.body.bind(&self.binders, ids))
    }
}

/// The global pointers, and those of `owners`.
fn pointers(model: &Model, owners: &[Term]) -> Vec<Term> {
    let mut pointers = Vec::new();
    for variable in model.variables.iter().filter(|it| it.sort == Sort::Index && it.role != Role::Input) {
        match variable.rank {
            0 => pointers.push(variable.read([])),
            1 => pointers.extend(owners.iter().map(|owner| variable.read([owner.clone()]))),
            _ => {}
        }
    }
    pointers
}

#[cfg(test)]
mod tests;
