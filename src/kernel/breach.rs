//! The ids at which a model breaks a universal. Nothing here is trusted: it only picks the instances that are worth stating.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::logic::{BinderId, Evaluator, Term, Valuation};

/// Instances of one universal that one model gives rise to.
const INSTANCES_PER_ROUND: usize = 6;

/// The atoms of some universals, numbered. Hundreds of lemmas share a few dozen.
pub type Atoms = IndexSet<Term, FxBuildHasher>;

/// Distinct values of ids in a model, each with the first id that was found to have it.
#[derive(Default)]
pub struct NamedValues {
    ids: Vec<Term>,
    values: Vec<i64>,
    /// The truth of an atom, by its number and the positions of the values of its binders.
    truths: FxHashMap<(usize, u64), bool>,
}

impl NamedValues {
    pub fn add<V: Valuation>(&mut self, id: Term, model: &mut Evaluator<V>) {
        if let Some(value) = model.value(&id).to_i64().filter(|value| !self.values.contains(value)) {
            self.ids.push(id);
            self.values.push(value);
            self.truths.clear();
        }
    }

    pub fn ids(&self) -> &[Term] {
        &self.ids
    }
}

/// What it takes for the body of a universal to be false.
pub struct Breach {
    binders: Vec<BinderId>,
    /// The conjuncts of the negated body, by the position of the last binder that they mention.
    parts: Vec<Vec<Part>>,
}

struct Part {
    atom: Term,
    /// That of the atom.
    number: usize,
    sign: bool,
    /// The positions of the binders that it mentions.
    binders: SmallVec<[usize; 2]>,
}

/// A backtracking search that gives the binders their ids one by one.
struct Search<'a, F> {
    breach: &'a Breach,
    among: &'a mut NamedValues,
    is_new: F,
    /// Positions in `among`.
    chosen: SmallVec<[usize; 8]>,
    found: Vec<Vec<Term>>,
}

impl Breach {
    /// There is at least one binder. All that are tried on one model share their `atoms`.
    pub fn new(binders: &[BinderId], body: &Term, atoms: &mut Atoms) -> Self {
        let mut parts: Vec<Vec<Part>> = binders.iter().map(|_| Vec::new()).collect();
        for conjunct in body.not().conjuncts() {
            let (atom, sign) = conjunct.atom();
            let position = |binder| binders.iter().position(|own| *own == binder);
            let binders: SmallVec<_> = atom.free_binders().into_iter().filter_map(position).collect();
            let last = binders.iter().copied().max().unwrap_or(0);
            parts[last].push(Part { atom: atom.clone(), number: atoms.insert_full(atom.clone()).0, sign, binders });
        }
        Self { binders: binders.to_vec(), parts }
    }

    /// A few ways to pick an id for each binder, from `among`, that make the body false in `model` and pass `is_new`.
    pub fn places<V: Valuation>(
        &self,
        among: &mut NamedValues,
        model: &mut Evaluator<V>,
        is_new: impl FnMut(&[Term]) -> bool,
    ) -> Vec<Vec<Term>> {
        let mut search = Search { breach: self, among, is_new, chosen: SmallVec::new(), found: Vec::new() };
        search.go_on(model);
        search.found
    }
}

impl<F: FnMut(&[Term]) -> bool> Search<'_, F> {
    fn go_on<V: Valuation>(&mut self, model: &mut Evaluator<V>) {
        let Some(parts) = self.breach.parts.get(self.chosen.len()) else {
            let ids: Vec<Term> = self.chosen.iter().map(|&position| self.among.ids[position].clone()).collect();
            if (self.is_new)(&ids) {
                self.found.push(ids);
            }
            return;
        };
        for position in 0..self.among.ids.len() {
            self.chosen.push(position);
            if self.found.len() < INSTANCES_PER_ROUND && parts.iter().all(|part| self.holds(part, model)) {
                self.go_on(model);
            }
            self.chosen.pop();
        }
    }

    fn holds<V: Valuation>(&mut self, part: &Part, model: &mut Evaluator<V>) -> bool {
        let NamedValues { values, truths, .. } = &mut *self.among;
        let digits = part.binders.iter().map(|&binder| self.chosen[binder] as u64);
        let place = digits.fold(0u64, |place, digit| place.wrapping_mul(values.len() as u64).wrapping_add(digit));
        let truth = truths.entry((part.number, place)).or_insert_with(|| {
            let chosen: SmallVec<[i64; 8]> = self.chosen.iter().map(|&position| values[position]).collect();
            model.with(&self.breach.binders, &chosen, |model| model.holds(&part.atom))
        });
        *truth == part.sign
    }
}
