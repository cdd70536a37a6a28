//! The ids at which a model breaks a universal. Nothing here is trusted: it only picks the instances that are worth stating.

use crate::logic::{BinderId, Evaluator, Term, Valuation};

/// Instances of one universal that one model gives rise to.
const INSTANCES_PER_ROUND: usize = 6;

/// Distinct values of ids in a model, each with the first id that was found to have it.
#[derive(Default)]
pub struct NamedValues {
    ids: Vec<Term>,
    values: Vec<i64>,
}

impl NamedValues {
    pub fn add<V: Valuation>(&mut self, id: Term, model: &mut Evaluator<V>) {
        if let Some(value) = model.value(&id).to_i64().filter(|value| !self.values.contains(value)) {
            self.ids.push(id);
            self.values.push(value);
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
    parts: Vec<Vec<Term>>,
}

/// A backtracking search that gives the binders their ids one by one.
struct Search<'a, F> {
    breach: &'a Breach,
    among: &'a NamedValues,
    is_new: F,
    chosen: Vec<Term>,
    found: Vec<Vec<Term>>,
}

impl Breach {
    /// There is at least one binder.
    pub fn new(binders: &[BinderId], body: &Term) -> Self {
        let mut parts = vec![Vec::new(); binders.len()];
        for part in body.not().conjuncts() {
            parts[binders.iter().rposition(|binder| part.mentions_binder(*binder)).unwrap_or(0)].push(part);
        }
        Self { binders: binders.to_vec(), parts }
    }

    /// A few ways to pick an id for each binder, from `among`, that make the body false in `model` and pass `is_new`.
    pub fn places<V: Valuation>(
        &self,
        among: &NamedValues,
        model: &mut Evaluator<V>,
        is_new: impl FnMut(&[Term]) -> bool,
    ) -> Vec<Vec<Term>> {
        let mut search = Search { breach: self, among, is_new, chosen: Vec::new(), found: Vec::new() };
        search.go_on(model);
        search.found
    }
}

impl<F: FnMut(&[Term]) -> bool> Search<'_, F> {
    fn go_on<V: Valuation>(&mut self, model: &mut Evaluator<V>) {
        let depth = self.chosen.len();
        let Some(&binder) = self.breach.binders.get(depth) else {
            if (self.is_new)(&self.chosen) {
                self.found.push(self.chosen.clone());
            }
            return;
        };
        for (id, &value) in self.among.ids.iter().zip(&self.among.values) {
            model.with(&[binder], &[value], |model| {
                if self.found.len() < INSTANCES_PER_ROUND && self.breach.parts[depth].iter().all(|it| model.holds(it)) {
                    self.chosen.push(id.clone());
                    self.go_on(model);
                    self.chosen.pop();
                }
            });
        }
    }
}
