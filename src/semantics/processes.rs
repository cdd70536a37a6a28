//! Which processes a query names, and what becomes of quantifiers over them.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::budget::{Budget, GaveUp};
use crate::logic::{BinderId, Op, Term};
use crate::solver::Population;

/// Instances of quantified formulas in one query, by weight. More would take the solver a gigabyte.
const MAX_INSTANTIATED_WEIGHT: usize = 12_000_000;
/// Witnesses that instantiation introduces are numbered from here, clear of those named up front.
const FIRST_LATE_WITNESS: usize = 1 << 20;

pub enum Processes {
    /// Exactly this many. Quantifiers are expanded, which loses nothing.
    Exactly(usize),
    /// Quantifiers are left to the solver.
    Quantified(Population),
    /// Any number, of which some are named. The result is weaker, so only `Unsat` means anything.
    Window(Window),
}

pub struct Window {
    /// Ids, which need not be processes.
    terms: Vec<Term>,
    population: Population,
    /// For each existential under a universal, once the universal is instantiated.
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

    /// The same window with more terms. Witnesses keep their names, so `more` may mention them.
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
        if !formula.has_quantifier() || matches!(self, Self::Quantified(_)) {
            return Ok(formula.clone());
        }
        let ids: Vec<(Term, Term)> = match self {
            Self::Window(window) => window.terms.iter().map(|id| (id.clone(), id.is_process())).collect(),
            Self::Exactly(n) => (1..=*n).map(|process| (Term::id(process), Term::truth(true))).collect(),
            Self::Quantified(_) => Vec::new(),
        };
        let late_witnesses = if let Self::Window(window) = self { Some(&mut window.late_witnesses) } else { None };
        let (binders, values, atoms) = Default::default();
        let mut grounding =
            Grounding { ids: &ids, late_witnesses, binders, values, atoms, spent, budget, status: Ok(()) };
        let ground = grounding.ground(formula, true);
        grounding.status.map(|()| ground)
    }
}

/// The binders of an atom, the size of an instance, and the instance for each of their values.
type Instances = (Vec<BinderId>, usize, FxHashMap<SmallVec<[Term; 2]>, Term>);

struct Grounding<'a> {
    /// What universals range over, each with the condition that it is a process.
    ids: &'a [(Term, Term)],
    /// Without these, existentials are expanded too.
    late_witnesses: Option<&'a mut FxHashMap<Term, Term>>,
    /// The binders in scope and their values, the innermost first.
    binders: Vec<BinderId>,
    values: Vec<Term>,
    /// Most atoms mention few of the binders in scope, so the same instance comes up again and again.
    atoms: FxHashMap<Term, Instances>,
    spent: &'a mut usize,
    budget: &'a Budget,
    status: Result<(), GaveUp>,
}

impl Grounding<'_> {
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
            Op::Forall(binder) => match self.late_witnesses.as_mut().filter(|_| !positive) {
                Some(known) => {
                    let next = Term::witness(FIRST_LATE_WITNESS + known.len());
                    let witness = known.entry(formula.bind(&self.binders, &self.values)).or_insert(next).clone();
                    self.instance(*binder, witness, &args[0], positive)
                }
                None => Term::all(self.ids.iter().map(|(id, is_process)| {
                    let instance = self.instance(*binder, id.clone(), &args[0], positive);
                    if is_process.is_true() { instance } else { is_process.implies(&instance) }
                })),
            },
            _ => self.atom(formula),
        }
    }

    fn instance(&mut self, binder: BinderId, value: Term, body: &Term, positive: bool) -> Term {
        self.binders.insert(0, binder);
        self.values.insert(0, value);
        let instance = if self.repeats_a_process(body) { Term::truth(true) } else { self.ground(body, positive) };
        self.binders.remove(0);
        self.values.remove(0);
        instance
    }

    /// Whether `body`, under further universals, speaks of distinct processes, and the newest binder repeats one.
    /// Seeing that early spares all the instances of those universals.
    fn repeats_a_process(&self, mut body: &Term) -> bool {
        if !matches!(body.op(), Op::Forall(_)) || !self.values[1..].contains(&self.values[0]) {
            return false;
        }
        while let Op::Forall(_) = body.op() {
            body = &body.args()[0];
        }
        let twins = self.binders.iter().zip(&self.values).skip(1).filter(|(_, value)| **value == self.values[0]);
        twins
            .into_iter()
            .any(|(&twin, _)| follows_from(&Term::bound(twin).equals(&Term::bound(self.binders[0])), body, true))
    }

    fn atom(&mut self, atom: &Term) -> Term {
        let (own, size, instances) = self.atoms.entry(atom.clone()).or_insert_with(|| {
            (atom.free_binders(), rebuilt_parts(atom, &mut FxHashSet::default()), FxHashMap::default())
        });
        let value = |binder: &BinderId| {
            self.values[self.binders.iter().position(|bound| bound == binder).expect("the formula is closed")].clone()
        };
        let mut cost = 1;
        let instance = instances.entry(own.iter().map(value).collect()).or_insert_with_key(|values| {
            cost = *size;
            atom.bind(own, values)
        });
        let instance = instance.clone();
        self.spend(cost);
        instance
    }

    fn spend(&mut self, weight: usize) {
        const CLOCK_INTERVAL: usize = 4096;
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
    match term.has_bound() && seen.insert(term.clone()) {
        true => 1 + term.args().iter().map(|arg| rebuilt_parts(arg, seen)).sum::<usize>(),
        false => 1,
    }
}

/// Whether `atom` alone gives `formula` this truth.
fn follows_from(atom: &Term, formula: &Term, truth: bool) -> bool {
    match (formula.op(), truth) {
        (Op::Not, _) => follows_from(atom, &formula.args()[0], !truth),
        (Op::Or, true) | (Op::And, false) => formula.args().iter().any(|arg| follows_from(atom, arg, truth)),
        _ => truth && formula == atom,
    }
}

/// Names the processes that `formula` says exist, outside any universal, from witness `first` on.
/// Alternatives share witnesses. Also returns the first witness that is still free.
pub fn name_witnesses(formula: &Term, first: usize) -> (Term, usize) {
    let mut next = first;
    (name(formula, true, &mut next), next)
}

fn name(formula: &Term, positive: bool, next: &mut usize) -> Term {
    match formula.op() {
        _ if !formula.has_quantifier() => formula.clone(),
        Op::Forall(_) if positive => formula.clone(),
        Op::Forall(binder) => {
            *next += 1;
            name(&formula.args()[0].bind(&[*binder], &[Term::witness(*next - 1)]), positive, next)
        }
        Op::Not => formula.map_args(|arg| name(arg, !positive, next)),
        op if (*op == Op::And) == positive => formula.map_args(|arg| name(arg, positive, next)),
        _ => {
            let first = *next;
            formula.map_args(|arg| {
                let mut own = first;
                let named = name(arg, positive, &mut own);
                *next = own.max(*next);
                named
            })
        }
    }
}
