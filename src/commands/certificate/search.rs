//! The search for the hints of one goal.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::hints::{Hints, Premises};
use super::script::Script;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::{Atoms, AxiomKind, Breach, NamedValues, Processes, Query, Sizes, Window, ground_ids};
use crate::logic::{BinderId, Frame, Op, Sort, Term};

/// How often the ids that instances mention are added to those that they are made for.
const LAYERS: usize = 5;
/// Instances tried for one goal.
const MAX_INSTANCES: usize = 200_000;
/// A quantifier with more than this gets only those that some model breaks.
const FEW_INSTANCES: usize = 100;

/// The proof of one goal, in a solver to which a quantified formula is just an atom.
pub struct Search<'a, 's> {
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
    /// The counts that have been met, as the script's functions.
    counts: IndexSet<Term>,
    /// The axioms about them, each with the assumption that turns it on.
    axioms: Vec<(AxiomKind, Term, Term)>,
}

impl<'a, 's> Search<'a, 's> {
    pub fn new(script: &'a Script<'s>, hints: &'a mut Hints, budget: &Budget) -> Self {
        Self {
            script,
            hints,
            query: Query::empty(script.semantics, Processes::Window(Window::over(Vec::new())), budget),
            flags: IndexMap::new(),
            scanned: FxHashSet::default(),
            universals: Vec::new(),
            asserted: Vec::new(),
            counts: IndexSet::new(),
            axioms: Vec::new(),
        }
    }

    /// Whether `goal` follows from the premises. If so, the hints gain what that takes.
    pub fn refute(
        mut self,
        premises: &Premises,
        goal: &Term,
        own: Option<&Term>,
        sizes: &Sizes,
    ) -> Result<bool, GaveUp> {
        match self.try_windows(premises, goal, own, sizes) {
            Ok(true) => self.keep_core(premises, own),
            Err(GaveUp::TooLarge) => return Ok(false),
            other => return other,
        }
        Ok(true)
    }

    /// Most goals need no other part of the invariant than their `own` and what earlier goals needed, and no ids but the nearest.
    fn try_windows(
        &mut self,
        premises: &Premises,
        goal: &Term,
        own: Option<&Term>,
        sizes: &Sizes,
    ) -> Result<bool, GaveUp> {
        self.assume(premises.step.iter().chain([&goal.not()]))?;
        let named =
            self.asserted.iter().flat_map(|formula| formula.collect(|part| matches!(part.op(), Op::Witness(_))));
        let mut window = named.unique().collect_vec();
        self.widen(&mut window, true);
        window = window.into_iter().chain(premises.ids.iter().cloned()).unique().collect();
        if window.iter().all(|id| !id.names_a_process()) {
            window.push(Term::id(1));
        }
        let lemmas = self.hints.lemmas.clone();
        self.assume(premises.legal.iter().chain(own).chain(&lemmas))?;
        if self.is_refuted_over(&window)? {
            return Ok(true);
        }
        self.assume(&premises.invariant)?;
        for _ in 0..if premises.ids.is_empty() { LAYERS } else { 1 } {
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
        let counts = self.counts.iter().filter_map(|count| self.script.as_count(count)).collect_vec();
        for formula in self.asserted.iter().chain(&counts).filter(|formula| !is_about_a_member(formula)) {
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
            None if self.script.as_count(formula).is_some() => drop(self.counts.insert(formula.clone())),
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
        if self.flags.len() > MAX_INSTANCES {
            return Err(GaveUp::TooLarge);
        }
        self.asserted.push(instance.clone());
        self.scan(&instance, truth)
    }

    /// Offers the instances and the axioms about counts for `window`, and then for the members that a model needs.
    fn is_refuted_over(&mut self, window: &[Term]) -> Result<bool, GaveUp> {
        let mut census = self.hints.counts.new_census(window);
        let mut counted = 0;
        let mut members = Vec::new();
        self.offer_instances(window)?;
        loop {
            while let Some(count) = self.counts.get_index(counted).cloned() {
                let meaning = self.script.as_count(&count).expect("it is a count");
                let symbol = census.without_counts(&meaning);
                self.hints.counts.learn_count(&symbol, &count);
                self.hints.counts.learn_regions(&census);
                self.offer_axiom(AxiomKind::Sum, count.equals(&symbol))?;
                for axiom in census.take_axioms() {
                    self.offer_axiom(axiom.kind, axiom.formula)?;
                }
                self.offer_instances(window)?;
                counted += 1;
            }
            let assumed = self.flags.values().chain(self.axioms.iter().map(|(.., flag)| flag)).cloned().collect_vec();
            if !self.query.is_sat(&assumed)? {
                return Ok(true);
            }
            if self.offer_broken_instances(&[window, &members].concat())? {
                continue;
            }
            let mut new_members = census.members(&mut self.query.solver.model());
            new_members.retain(|member| !members.contains(member));
            if new_members.is_empty() {
                return Ok(false);
            }
            self.hints.counts.learn_regions(&census);
            census.is_settled = true;
            for axiom in census.take_axioms() {
                self.offer_axiom(axiom.kind, axiom.formula)?;
            }
            for member in new_members {
                self.offer_instances(&[window, std::slice::from_ref(&member)].concat())?;
                members.push(member);
            }
        }
    }

    fn offer_axiom(&mut self, kind: AxiomKind, axiom: Term) -> Result<(), GaveUp> {
        self.scan(&axiom, true)?;
        let flag = self.query.guarded(&axiom)?;
        self.axioms.push((kind, axiom, flag));
        Ok(())
    }

    /// Offers every instance over `window` of the quantifiers that have few, also of those that instances bring to light.
    fn offer_instances(&mut self, window: &[Term]) -> Result<(), GaveUp> {
        let mut done = 0;
        while let Some((atom, width)) = self.universals.get(done).cloned() {
            if window.len().saturating_pow(width as u32) <= FEW_INSTANCES {
                for ids in itertools::repeat_n(window.iter().cloned(), width).multi_cartesian_product() {
                    self.offer(&atom, &ids, true)?;
                }
            }
            done += 1;
        }
        Ok(())
    }

    /// Offers instances of the other quantifiers that the solver's model breaks. False if none is new.
    fn offer_broken_instances(&mut self, window: &[Term]) -> Result<bool, GaveUp> {
        let mut broken = Vec::new();
        let mut model = self.query.solver.model();
        let mut named = NamedValues::default();
        let mut atoms = Atoms::default();
        window.iter().for_each(|id| named.add(id.clone(), &mut model));
        for (atom, width) in &self.universals {
            if window.len().saturating_pow(*width as u32) <= FEW_INSTANCES || !model.holds(atom) {
                continue;
            }
            let binders = (0..*width as BinderId).collect_vec();
            let any_ids = binders.iter().map(|&binder| Term::raw(Op::Bound(binder), Sort::Id, [])).collect_vec();
            let body = self.script.expanded(&self.script.instance(atom, &any_ids));
            let is_new = |ids: &[Term]| !self.flags.contains_key(&atom.implies(&self.script.instance(atom, ids)));
            let places = Breach::new(&binders, &body, &mut atoms).places(&mut named, &mut model, is_new);
            broken.extend(places.into_iter().map(|ids| (atom.clone(), ids)));
        }
        drop(model);
        for (atom, ids) in &broken {
            self.offer(atom, ids, true)?;
        }
        if !broken.is_empty() {
            self.offer_instances(window)?;
        }
        Ok(!broken.is_empty())
    }

    /// Keeps the hints and the axioms in the unsatisfiable core of the last query.
    fn keep_core(&mut self, premises: &Premises, own: Option<&Term>) {
        for position in self.query.solver.core().into_iter().sorted() {
            match self.flags.get_index(position) {
                Some((hint, _)) => {
                    let instantiated = hint.args().iter().map(|side| side.atom().0);
                    let lemmas = instantiated.filter(|&part| Some(part) != own && premises.invariant.contains(part));
                    self.hints.lemmas.extend(lemmas.cloned());
                    self.hints.needed.insert(hint.clone());
                }
                None => {
                    let (kind, axiom, _) = &self.axioms[position - self.flags.len()];
                    self.hints.counts.keep(*kind, axiom);
                }
            }
        }
        self.hints.needed.extend(self.query.solver.sign_rules());
    }
}

/// A member belongs to one window, and has no place in the next.
fn is_about_a_member(formula: &Term) -> bool {
    formula.contains(|part| part.as_symbol().is_some_and(|symbol| symbol.frame == Frame::Counting))
}
