//! The instances that make an obligation unsatisfiable with no reasoning about quantifiers.
//!
//! A hint is `f => f.for(ids)`, a tautology, or `f.for(w) => f` for new constants `w`, which only names a
//! counterexample to `f` if there is one. Neither can make a satisfiable file unsatisfiable, nor can the sign of a
//! product, which follows from the signs of its factors.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::script::Script;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::{Processes, Query, Sizes, Window, ground_ids};
use crate::logic::{Op, Term};

/// How often the ids that instances mention are added to those that they are made for.
const LAYERS: usize = 5;
/// Instances tried for one goal.
const MAX_INSTANCES: usize = 200_000;

/// What a script asserts, apart from the broken goal.
#[derive(Default)]
pub struct Premises {
    pub legal: Vec<Term>,
    /// The guard, or the initial condition.
    pub step: Vec<Term>,
    /// Empty, or one for each goal.
    pub invariant: Vec<Term>,
}

/// The hints for one script.
pub struct Hints {
    movers: usize,
    /// For each quantifier that may be false, in the order of their numbers.
    witnesses: IndexMap<Term, Vec<Term>>,
    /// The hints that some proof needs.
    needed: IndexSet<Term>,
    /// That each cell which is mentioned lies within its type.
    types: IndexSet<Term>,
}

impl Hints {
    /// `None` if no instances were found that are enough.
    pub fn find(
        script: &Script,
        premises: &Premises,
        goals: &[Term],
        movers: usize,
        sizes: &Sizes,
        budget: &Budget,
    ) -> Result<Option<Self>, GaveUp> {
        let mut hints = Self { movers, witnesses: IndexMap::new(), needed: IndexSet::new(), types: IndexSet::new() };
        for (position, goal) in goals.iter().enumerate().filter(|(_, goal)| !premises.invariant.contains(goal)) {
            let query = Query::empty(script.semantics, Processes::Window(Window::over(Vec::new())), budget);
            let mut search = Search {
                script,
                hints: &mut hints,
                query,
                flags: IndexMap::new(),
                scanned: FxHashSet::default(),
                universals: Vec::new(),
                asserted: Vec::new(),
            };
            if !search.refute(premises, goal, premises.invariant.get(position), sizes)? {
                return Ok(None);
            }
            search.keep_core();
            search.hints.needed.extend(search.query.solver.sign_rules());
        }
        let stated =
            premises.legal.iter().chain(&premises.step).chain(&premises.invariant).chain(goals).chain(&hints.needed);
        let cells = stated.flat_map(|formula| script.expanded(formula).collect(|part| part.as_symbol().is_some()));
        hints.types = cells.filter_map(|cell| script.type_instance(&cell)).collect();
        Ok(Some(hints))
    }

    /// The Skolem constants of the quantifier `atom`. They are numbered on from the movers.
    fn witnesses_of(&mut self, atom: &Term, width: usize) -> Vec<Term> {
        let first = self.movers + self.witnesses.values().map(Vec::len).sum::<usize>();
        let fresh = || (first..first + width).map(Term::witness).collect();
        self.witnesses.entry(atom.clone()).or_insert_with(fresh).clone()
    }

    pub fn write(mut self, script: &mut Script) {
        if self.needed.is_empty() && self.types.is_empty() {
            return;
        }
        script.section(
            "The rest only spares the solver a search, and cannot make the file unsatisfiable.\n\
             New constants name the processes for which a quantified formula is false, if it is.",
        );
        let mut mentioned = FxHashSet::default();
        for hint in self.needed.iter().chain(&self.types) {
            hint.visit(&mut mentioned, &mut |_| {});
        }
        for (atom, witnesses) in &self.witnesses {
            for witness in witnesses.iter().filter(|witness| mentioned.contains(witness)) {
                script.declare_process(witness, "w");
            }
            let hint = script.instance(atom, witnesses).implies(atom);
            if self.needed.shift_remove(&hint) {
                script.assert(&hint);
            }
        }
        script.section(if script.has_products {
            "Instances, and signs of products: each line is always true."
        } else {
            "Instances: each line is a tautology."
        });
        for hint in self.needed.iter().chain(&self.types) {
            script.assert(hint);
        }
    }
}

/// The proof of one goal, in a solver to which a quantified formula is just an atom.
struct Search<'a, 's> {
    script: &'a Script<'s>,
    hints: &'a mut Hints,
    query: Query<'s>,
    /// Each hint, with the assumption that turns it on.
    flags: IndexMap<Term, Term>,
    /// Formulas, each with a truth value that it may be asked to have.
    scanned: FxHashSet<(Term, bool)>,
    /// The quantifiers that may be true, each with the number of its binders.
    universals: Vec<(Term, usize)>,
    asserted: Vec<Term>,
}

impl Search<'_, '_> {
    /// Most goals need no other part of the invariant than their `own`, and no ids but the nearest.
    fn refute(&mut self, premises: &Premises, goal: &Term, own: Option<&Term>, sizes: &Sizes) -> Result<bool, GaveUp> {
        self.assume(premises.step.iter().chain([&goal.not()]))?;
        let named =
            self.asserted.iter().flat_map(|formula| formula.collect(|part| matches!(part.op(), Op::Witness(_))));
        let mut window = named.unique().collect_vec();
        self.widen(&mut window, true);
        if window.iter().all(|id| !id.names_a_process()) {
            window.push(Term::id(1));
        }
        self.assume(premises.legal.iter().chain(own))?;
        if self.is_refuted_over(&window)? {
            return Ok(true);
        }
        self.assume(&premises.invariant)?;
        for _ in 0..LAYERS {
            if self.is_refuted_over(&window)? {
                return Ok(true);
            }
            if let Some(largest) = sizes.largest {
                return self.is_refuted_over(&(1..=largest).map(Term::id).collect_vec());
            }
            self.widen(&mut window, false);
        }
        Ok(false)
    }

    /// Adds the ids that the asserted formulas mention to `window`.
    fn widen(&self, window: &mut Vec<Term>, subscripts_only: bool) {
        let mut seen = FxHashSet::default();
        for formula in &self.asserted {
            ground_ids(formula, subscripts_only, &mut seen, window);
        }
        if window.contains(&Term::size()) && !window.contains(&Term::id(1)) {
            window.push(Term::id(1));
        }
    }

    fn assume<'t>(&mut self, formulas: impl IntoIterator<Item = &'t Term>) -> Result<(), GaveUp> {
        for formula in formulas {
            let formula = self.script.expanded(formula);
            self.query.assert(&formula)?;
            self.scan(&formula, true)?;
            self.asserted.push(formula);
        }
        Ok(())
    }

    /// Finds the quantifiers that `formula` rests on for having this `truth`.
    fn scan(&mut self, formula: &Term, truth: bool) -> Result<(), GaveUp> {
        if !formula.has_read() || !self.scanned.insert((formula.clone(), truth)) {
            return Ok(());
        }
        match self.script.width(formula) {
            Some(width) if truth => self.universals.push((formula.clone(), width)),
            Some(width) => {
                let witnesses = self.hints.witnesses_of(formula, width);
                self.offer(formula, &witnesses, false)?;
            }
            None => {}
        }
        let truths = match formula.op() {
            Op::Not => &[!truth][..],
            Op::And | Op::Or => &[truth],
            _ => &[true, false],
        };
        for (arg, &truth) in formula.args().iter().cartesian_product(truths) {
            self.scan(arg, truth)?;
        }
        Ok(())
    }

    /// Gives the solver the hint that, if `atom` has this `truth`, so has its instance for `ids`.
    fn offer(&mut self, atom: &Term, ids: &[Term], truth: bool) -> Result<(), GaveUp> {
        let instance = self.script.instance(atom, ids);
        let hint = if truth { atom.implies(&instance) } else { instance.implies(atom) };
        if self.flags.contains_key(&hint) {
            return Ok(());
        }
        let instance = self.script.expanded(&instance);
        let flag = self.query.guarded(&atom.with_sign(truth).implies(&instance.with_sign(truth)))?;
        self.flags.insert(hint, flag);
        self.asserted.push(instance.clone());
        self.scan(&instance, truth)
    }

    /// Offers every instance over `window`, also of the quantifiers that instances bring to light.
    fn is_refuted_over(&mut self, window: &[Term]) -> Result<bool, GaveUp> {
        let mut done = 0;
        while let Some((atom, width)) = self.universals.get(done).cloned() {
            if self.flags.len().saturating_add(window.len().saturating_pow(width as u32)) > MAX_INSTANCES {
                return Err(GaveUp::TooLarge);
            }
            for ids in itertools::repeat_n(window.iter().cloned(), width).multi_cartesian_product() {
                self.offer(&atom, &ids, true)?;
            }
            done += 1;
        }
        Ok(!self.query.is_sat(&self.flags.values().cloned().collect_vec())?)
    }

    /// Keeps the hints in the unsatisfiable core of the last query.
    fn keep_core(&mut self) {
        let hint = |position: usize| self.flags.get_index(position).expect("a core is made of assumptions").0.clone();
        self.hints.needed.extend(self.query.solver.core().into_iter().sorted().map(hint));
    }
}
