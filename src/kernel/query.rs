//! A solver that takes quantified formulas about a model, over some choice of processes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::census::Census;
use super::instantiate::Processes;
use super::on_demand::{OnDemand, is_costly};
use super::semantics::Semantics;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::solver::Solver;

/// Invariant: if the formulas that it is given hold together in some state of the model, the solver's do too.
pub struct Query<'s> {
    pub solver: Solver,
    pub processes: Processes,
    semantics: &'s Semantics<'s>,
    budget: Budget,
    /// The weight of the instances so far.
    spent: usize,
    /// Subterms whose reads have been given their types. `None` if no array has a type with a floor.
    typed: Option<FxHashSet<Term>>,
    flags: FxHashMap<Term, Term>,
    /// Over a window, from the first count on.
    census: Option<Census>,
    /// Over a window, the quantified formulas that it was given, each with the condition under which it holds.
    quantified: Vec<(Term, Term)>,
    /// Which of those have been instantiated at which member of a region.
    instantiated: FxHashSet<(usize, Term)>,
    /// Over a window, from the first costly universal on.
    on_demand: Option<OnDemand>,
    /// Whether instances on demand may also be for the targets of the window's pointers.
    pub follows_pointers: bool,
}

impl<'s> Query<'s> {
    /// Knows nothing yet, not even that the state is legal.
    pub fn empty(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Self {
        let has_floors = semantics.symbols.iter().any(|variable| variable.floor.is_some() && variable.rank > 0);
        let mut solver = Solver::new(processes.population(), budget);
        if let Processes::Quantified(_) = processes {
            solver.expect_quantifiers();
        }
        Self {
            solver,
            processes,
            semantics,
            budget: budget.clone(),
            spent: 0,
            typed: has_floors.then(FxHashSet::default),
            flags: FxHashMap::default(),
            census: None,
            quantified: Vec::new(),
            instantiated: FxHashSet::default(),
            on_demand: None,
            follows_pointers: true,
        }
    }

    /// About any legal state.
    pub fn new(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Result<Self, GaveUp> {
        let mut query = Self::empty(semantics, processes, budget);
        for fact in &semantics.legal {
            query.assert(fact)?;
        }
        Ok(query)
    }

    /// `formula` in a form that the solver can assert or assume. Over a window, the result may not be negated.
    pub fn ground(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let formula = self.deferred(formula)?;
        self.ground_at_once(&formula)
    }

    fn ground_at_once(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.processes.ground(formula, &mut self.spent, &self.budget)?;
        self.for_the_solver(ground)
    }

    /// `formula`, with a flag for each universal that is instantiated on demand.
    fn deferred(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let Processes::Window(window) = &self.processes else { return Ok(formula.clone()) };
        let window = window.terms().len();
        if self.on_demand.is_none() && is_costly(formula, window) {
            self.on_demand = Some(OnDemand::default());
            // What was given before has its instances over the window, but none beyond.
            for (condition, earlier) in
                self.quantified.clone().into_iter().filter(|_| self.follows_pointers).collect_vec()
            {
                let ground = self.ground(&earlier)?;
                self.solver.assert(&condition.implies(&ground));
            }
        }
        let Some(on_demand) = &mut self.on_demand else { return Ok(formula.clone()) };
        let mut at_once = Vec::new();
        let deferred = on_demand.defer(formula, window, &mut self.solver, &mut at_once);
        self.assert_at_once(&at_once)?;
        Ok(deferred)
    }

    fn assert_at_once(&mut self, formulas: &[Term]) -> Result<(), GaveUp> {
        for formula in formulas {
            let ground = self.ground_at_once(formula)?;
            self.solver.assert(&ground);
        }
        Ok(())
    }

    fn for_the_solver(&mut self, mut ground: Term) -> Result<Term, GaveUp> {
        if let (true, Processes::Window(window)) = (ground.has_count(), &self.processes) {
            ground = self.census.get_or_insert_with(|| Census::new(window.terms(), 0)).without_counts(&ground);
            self.assert_axioms()?;
        }
        self.state_types(&ground);
        Ok(ground)
    }

    /// Whether the census had any that were new.
    fn assert_axioms(&mut self) -> Result<bool, GaveUp> {
        let axioms = self.census.as_mut().map(Census::take_axioms).unwrap_or_default();
        for axiom in &axioms {
            self.assert(&axiom.formula)?;
        }
        Ok(!axioms.is_empty())
    }

    /// What is read through `none` is in no state, so the legal facts do not say that it is of its type.
    fn state_types(&mut self, ground: &Term) {
        let Some(typed) = &mut self.typed else { return };
        ground.visit(typed, &mut |part| {
            if let Some(floor) = self.semantics.floor_through_none(part) {
                self.solver.assert(&floor);
            }
        });
    }

    pub fn assert(&mut self, formula: &Term) -> Result<(), GaveUp> {
        let ground = self.ground(formula)?;
        self.solver.assert(&ground);
        self.remember(&Term::truth(true), formula);
        Ok(())
    }

    fn remember(&mut self, condition: &Term, formula: &Term) {
        if formula.has_quantifier() && matches!(self.processes, Processes::Window(_)) {
            self.quantified.push((condition.clone(), formula.clone()));
        }
    }

    /// A new flag which, while it is assumed, makes `formula` hold.
    pub fn guarded(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.ground(formula)?;
        let flag = self.solver.guarded(&ground);
        self.remember(&flag, formula);
        Ok(flag)
    }

    /// The flag which makes `formula` hold, made when it is first asked for.
    pub fn flag_for(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        if let Some(known) = self.flags.get(formula) {
            return Ok(known.clone());
        }
        let flag = self.guarded(formula)?;
        self.flags.insert(formula.clone(), flag.clone());
        Ok(flag)
    }

    /// The number of formulas that `flag_for` has made a flag for.
    pub fn flag_count(&self) -> usize {
        self.flags.len()
    }

    pub fn is_sat(&mut self, assumptions: &[Term]) -> Result<bool, GaveUp> {
        while self.solver.check(assumptions)?.is_sat() {
            if !self.instantiate_on_demand()? && !self.name_members()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// States instances that the model breaks. False if there are none.
    fn instantiate_on_demand(&mut self) -> Result<bool, GaveUp> {
        let (Some(on_demand), Processes::Window(window)) = (&mut self.on_demand, &self.processes) else {
            return Ok(false);
        };
        let follows = self.follows_pointers.then_some(self.semantics.model);
        let broken = on_demand.broken_instances(&self.solver, window.terms(), follows);
        self.assert_at_once(&broken)?;
        Ok(!broken.is_empty())
    }

    /// Names a member of each region that the model takes to have one, and says of it what holds of all processes.
    /// False if that has all been said, and the model stands.
    fn name_members(&mut self) -> Result<bool, GaveUp> {
        let Some(census) = &mut self.census else { return Ok(false) };
        let mut model = self.solver.model();
        let members = census.members(&mut model);
        let in_force = self.quantified.iter().positions(|(condition, _)| model.holds(condition)).collect_vec();
        let mut wanted = in_force.into_iter().cartesian_product(members).collect_vec();
        wanted.retain(|instance| self.instantiated.insert(instance.clone()));
        drop(model);

        census.is_settled = true;
        let has_new_members = self.assert_axioms()?;
        for (position, member) in &wanted {
            let (condition, formula) = self.quantified[*position].clone();
            let ground = self.processes.ground_also_at(member, &formula, &mut self.spent, &self.budget)?;
            let ground = self.for_the_solver(ground)?;
            self.solver.assert(&condition.implies(&ground));
        }
        if let Some(census) = &mut self.census {
            census.is_settled = false;
        }
        Ok(has_new_members || !wanted.is_empty())
    }
}
