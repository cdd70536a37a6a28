//! Removing the quantifiers over processes, by instantiation.
//!
//! Invariant: if a formula is satisfiable, so is what [`Processes::ground`] makes of it. On an exact instance the
//! converse holds too. Over a window, a universal is replaced by some of its instances, which only weakens it, and an
//! existential by a new constant. This is the instantiation of Bradley, Manna and Sipma, "What's Decidable About
//! Arrays?" (2006), with the window as the index set.
//!
//! On an exact instance a count becomes a sum. Over a window it stays, for `census`.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::base::budget::{Budget, GaveUp};
use crate::logic::{BinderId, Op, Sort, Term};
use crate::solver::Population;

/// Instances of quantified formulas in one query, by weight. More would take the solver a gigabyte.
const MAX_INSTANTIATED_WEIGHT: usize = 12_000_000;
/// The budget is looked at each time this much weight has been added.
const CLOCK_INTERVAL: usize = 4096;

/// Which processes a query is about.
pub enum Processes {
    /// Exactly this many. Quantifiers are expanded, which loses nothing.
    Exactly(usize),
    /// Quantifiers are left to the solver.
    Quantified(Population),
    /// Any number, of which some are named. The result is weaker, so only `Unsat` means anything.
    Window(Window),
}

/// The terms at which universals are instantiated.
pub struct Window {
    /// Ids, which need not be processes.
    terms: Vec<Term>,
    population: Population,
    /// For each closed existential that instantiation has met, the constant that names its process.
    late_witnesses: FxHashMap<Term, Term>,
}

impl Window {
    pub fn over(terms: Vec<Term>) -> Self {
        Self { terms, population: Population::Any, late_witnesses: FxHashMap::default() }
    }

    pub fn among(self, population: Population) -> Self {
        Self { population, ..self }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// This window with more terms. Witnesses keep their names, so `more` may mention them.
    pub fn widened(&self, more: impl IntoIterator<Item = Term>) -> Self {
        let more = more.into_iter().filter(|term| !self.terms.contains(term));
        Self {
            terms: self.terms.iter().cloned().chain(more).collect(),
            late_witnesses: self.late_witnesses.clone(),
            population: self.population,
        }
    }
}

impl Processes {
    pub fn population(&self) -> Population {
        match self {
            Self::Exactly(n) => Population::Exactly(*n),
            Self::Quantified(population) => *population,
            Self::Window(window) => window.population,
        }
    }

    /// A formula that is satisfiable if `formula` is. `spent` counts the weight of the instances.
    pub fn ground(&mut self, formula: &Term, spent: &mut usize, budget: &Budget) -> Result<Term, GaveUp> {
        if !formula.has_quantifier() {
            return Ok(formula.clone());
        }
        let (ids, late_witnesses): (Vec<_>, _) = match self {
            Self::Quantified(_) if !formula.has_count() => return Ok(formula.clone()),
            // The solver cannot count.
            Self::Quantified(Population::Any) => return Err(GaveUp::Undecided),
            Self::Exactly(n) | Self::Quantified(Population::Exactly(n)) => {
                ((1..=*n).map(|process| (Term::id(process), Term::truth(true))).collect(), None)
            }
            Self::Window(Window { terms, late_witnesses, .. }) => {
                (terms.iter().map(|id| (id.clone(), id.is_process())).collect(), Some(late_witnesses))
            }
        };
        let mut grounding = Grounding {
            ids: &ids,
            late_witnesses,
            binders: Vec::new(),
            values: Vec::new(),
            atoms: FxHashMap::default(),
            spent,
            budget,
            status: Ok(()),
        };
        let ground = grounding.ground(formula, true);
        grounding.status?;
        Ok(ground)
    }

    /// `ground`, with `id` in the window for this once.
    pub(super) fn ground_also_at(
        &mut self,
        id: &Term,
        formula: &Term,
        spent: &mut usize,
        budget: &Budget,
    ) -> Result<Term, GaveUp> {
        if let Self::Window(window) = self {
            window.terms.push(id.clone());
        }
        let ground = self.ground(formula, spent, budget);
        if let Self::Window(window) = self {
            window.terms.pop();
        }
        ground
    }
}

/// The instances of one atom. Most atoms mention few of the binders in scope, so each instance comes up many times.
struct Instances {
    binders: Vec<BinderId>,
    /// What a new instance adds to the query.
    weight: usize,
    by_values: FxHashMap<SmallVec<[Term; 2]>, Term>,
}

struct Grounding<'a> {
    /// What universals range over, each with the condition that it is a process.
    ids: &'a [(Term, Term)],
    /// `None` on an exact instance, where existentials are expanded too.
    late_witnesses: Option<&'a mut FxHashMap<Term, Term>>,
    /// The binders in scope, the innermost first.
    binders: Vec<BinderId>,
    /// What each of `binders` stands for.
    values: Vec<Term>,
    atoms: FxHashMap<Term, Instances>,
    spent: &'a mut usize,
    budget: &'a Budget,
    /// After an error the result is thrown away, so the rest of the formula is skipped.
    status: Result<(), GaveUp>,
}

impl Grounding<'_> {
    /// `positive` is false under an odd number of negations, where a universal acts as an existential.
    fn ground(&mut self, formula: &Term, positive: bool) -> Term {
        let args = formula.args();
        match formula.op() {
            _ if !formula.has_bound() => formula.clone(),
            _ if self.status.is_err() => Term::truth(false),
            Op::Not if matches!(args[0].op(), Op::And | Op::Or | Op::Forall(_)) => {
                self.ground(&args[0], !positive).not()
            }
            Op::And => Term::all(args.iter().map(|arg| self.ground(arg, positive))),
            Op::Or => Term::any(args.iter().map(|arg| self.ground(arg, positive))),
            Op::Forall(binder) => match self.late_witness(formula, positive) {
                Some(witness) => self.instance(*binder, witness, &args[0], positive),
                None => self.all_instances(*binder, &args[0], positive),
            },
            _ if formula.has_count() && self.late_witnesses.is_none() => self.with_sums(formula),
            // Binding can simplify a count away, and leave the quantifiers of its formula in the open.
            _ if formula.has_count() => match self.atom(formula) {
                open if matches!(open.atom().0.op(), Op::And | Op::Or | Op::Forall(_)) => self.ground(&open, positive),
                atom => atom,
            },
            _ => self.atom(formula),
        }
    }

    /// `term` on an exact instance, where a count is the sum of a 1 or a 0 for each process.
    fn with_sums(&mut self, term: &Term) -> Term {
        match term.op() {
            _ if !term.has_count() => self.atom(term),
            Op::Count(binder) => {
                let ones = self.ids.iter().map(|(id, _)| self.instance(*binder, id.clone(), &term.args()[0], true));
                Term::how_many(ones)
            }
            _ => term.map_args(|arg| self.with_sums(arg)),
        }
    }

    /// The constant for an existential in a window. Equal existentials share one, as one process serves for both.
    fn late_witness(&mut self, quantifier: &Term, positive: bool) -> Option<Term> {
        let known = self.late_witnesses.as_mut().filter(|_| !positive)?;
        let fresh = Term::late_witness(known.len());
        let closed = quantifier.bind(&self.binders, &self.values);
        Some(known.entry(closed).or_insert(fresh).clone())
    }

    /// A universal speaks only of processes, so its instance at an id that may be `none` is conditional.
    fn all_instances(&mut self, binder: BinderId, body: &Term, positive: bool) -> Term {
        Term::all(self.ids.iter().map(|(id, is_process)| {
            let instance = self.instance(binder, id.clone(), body, positive);
            if is_process.is_true() { instance } else { is_process.implies(&instance) }
        }))
    }

    fn instance(&mut self, binder: BinderId, value: Term, body: &Term, positive: bool) -> Term {
        self.binders.insert(0, binder);
        self.values.insert(0, value);
        let instance = if self.repeats_a_process(body) { Term::truth(true) } else { self.ground(body, positive) };
        self.binders.remove(0);
        self.values.remove(0);
        instance
    }

    /// Whether `body` is true, whatever its further universals range over, because it speaks of distinct processes and
    /// the newest binder repeats one. Seeing that early spares all the instances of those universals.
    fn repeats_a_process(&self, body: &Term) -> bool {
        if !matches!(body.op(), Op::Forall(_)) || !self.values[1..].contains(&self.values[0]) {
            return false;
        }
        let mut matrix = body;
        let mut hidden = SmallVec::<[BinderId; 4]>::new();
        while let Op::Forall(inner) = matrix.op() {
            hidden.push(*inner);
            matrix = &matrix.args()[0];
        }
        let is_visible = |k: usize| !hidden.contains(&self.binders[k]) && !self.binders[..k].contains(&self.binders[k]);
        let newest = Term::bound(self.binders[0]);
        let mut twins = (1..self.binders.len()).filter(|&k| self.values[k] == self.values[0] && is_visible(k));
        is_visible(0) && twins.any(|k| follows_from(&Term::bound(self.binders[k]).equals(&newest), matrix, true))
    }

    fn atom(&mut self, atom: &Term) -> Term {
        // The tests for each of many locations after a step share one large side, which is then bound only once.
        if atom.is_heavy() && !atom.has_quantifier() && matches!(atom.op(), Op::Not | Op::Eq) {
            return atom.map_args(|side| self.atom(side));
        }
        let instances = self.atoms.entry(atom.clone()).or_insert_with(|| Instances {
            binders: atom.free_binders(),
            weight: rebuilt_parts(atom, &mut FxHashSet::default()),
            by_values: FxHashMap::default(),
        });
        let value_of = |binder: &BinderId| {
            let position = self.binders.iter().position(|bound| bound == binder);
            self.values[position.expect("the formula is closed")].clone()
        };
        let values = instances.binders.iter().map(value_of).collect();
        let mut weight = 1;
        let instance = instances.by_values.entry(values).or_insert_with_key(|values| {
            weight = instances.weight;
            atom.bind(&instances.binders, values)
        });
        let instance = instance.clone();
        self.spend(weight);
        instance
    }

    fn spend(&mut self, weight: usize) {
        let before = *self.spent;
        *self.spent += weight;
        if *self.spent > MAX_INSTANTIATED_WEIGHT {
            self.status = Err(GaveUp::TooLarge);
        } else if before / CLOCK_INTERVAL != *self.spent / CLOCK_INTERVAL {
            self.status = self.budget.check();
        }
    }
}

/// The size of what an instance of `term` cannot share with it.
fn rebuilt_parts(term: &Term, seen: &mut FxHashSet<Term>) -> usize {
    if !term.has_bound() || !seen.insert(term.clone()) {
        return 1;
    }
    1 + term.args().iter().map(|arg| rebuilt_parts(arg, seen)).sum::<usize>()
}

/// Whether `atom` alone gives `formula` this truth.
fn follows_from(atom: &Term, formula: &Term, truth: bool) -> bool {
    match (formula.op(), truth) {
        (Op::Not, _) => follows_from(atom, &formula.args()[0], !truth),
        (Op::Or, true) | (Op::And, false) => formula.args().iter().any(|arg| follows_from(atom, arg, truth)),
        _ => truth && formula == atom,
    }
}

/// Adds to `ids` those in `formula` that mention no binder: the candidates for a window. With `subscripts_only`, just
/// those that are read through. `seen` holds the subterms that have been searched.
pub fn ground_ids(formula: &Term, subscripts_only: bool, seen: &mut FxHashSet<Term>, ids: &mut Vec<Term>) {
    formula.visit(seen, &mut |part| {
        if !subscripts_only && matches!(part.sort(), Sort::Index | Sort::Id) {
            add_id(part, ids);
        }
        match part.op() {
            Op::Read(_) => part.args().iter().for_each(|subscript| add_id(subscript, ids)),
            // A count treats these apart from the rest, as it does the cells that a step has written.
            Op::Count(binder) => {
                let singles_out = |it: &Term| *it.op() == Op::Eq && it.args().contains(&Term::bound(*binder));
                part.collect(singles_out).iter().flat_map(Term::args).for_each(|id| add_id(id, ids));
            }
            _ => {}
        }
    });
}

/// Adds `id`, or each branch of it, unless a binder occurs in that.
pub(super) fn add_id(id: &Term, ids: &mut Vec<Term>) {
    if *id.op() == Op::Ite {
        id.args()[1..].iter().for_each(|branch| add_id(branch, ids));
    } else if !id.has_bound() && !id.is_false() && !ids.contains(id) {
        ids.push(id.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::{Frame, Symbol};

    fn flag(process: Term) -> Term {
        Term::read(Symbol { id: 0, frame: Frame::NOW }, Sort::Bool, [process])
    }

    fn ground(mut processes: Processes, formula: &Term) -> Term {
        processes.ground(formula, &mut 0, &Budget::default()).unwrap()
    }

    #[test]
    fn a_repeated_process_is_skipped_only_where_the_body_asks_for_distinct_ones() {
        let [i, j, k] = [0, 1, 2].map(Term::bound);
        let all_three = Term::all([&i, &j, &k].map(|process| flag(process.clone())));
        let of_distinct = Term::forall(&[0, 1, 2], i.equals(&j).or(&all_three));
        let of_equal = Term::forall(&[0, 1, 2], i.differs(&j).or(&all_three));
        assert_eq!(ground(Processes::Exactly(1), &of_distinct), Term::truth(true));
        assert_eq!(ground(Processes::Exactly(1), &of_equal), flag(Term::id(1)));
    }

    #[test]
    fn an_inner_binder_hides_the_repeated_one() {
        let [i, j] = [0, 1].map(Term::bound);
        let inner = Term::forall(&[0], i.equals(&j).or(&flag(i.clone())));
        let formula = Term::raw(Op::Forall(0), Sort::Bool, [Term::forall(&[1], inner)]);
        let ground = ground(Processes::Exactly(2), &formula);
        assert_eq!(ground, flag(Term::id(2)).and(&flag(Term::id(1))));
    }

    #[test]
    fn a_universal_says_nothing_of_an_id_that_is_no_process() {
        let pointer = Term::read(Symbol { id: 1, frame: Frame::NOW }, Sort::Index, []);
        let window = Processes::Window(Window::over(vec![pointer.clone()]));
        let ground = ground(window, &Term::forall(&[0], flag(Term::bound(0))));
        assert_eq!(ground, pointer.is_process().implies(&flag(pointer)));
    }
}
