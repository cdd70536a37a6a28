//! Incremental solving with Z3.

mod context;
mod horn;
mod nlsat;
mod session;
mod watchdog;

use std::cell::{OnceCell, RefCell};
use std::ffi::CStr;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use z3::ast::{Ast, Dynamic};
use z3_sys::*;

use super::Answer;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Op, Rational, Sort, Symbol, Term, Valuation};
use context::Context;
pub use horn::{HornAnswer, solve_horn};
pub(super) use nlsat::{RealAnswer, solve_over_reals};
pub use session::isolated;

/// The version of the Z3 library that is linked.
pub fn z3_version() -> String {
    let version = z3::full_version();
    version.trim_start_matches("Z3 ").to_owned()
}

/// The value of one of Z3's parameters.
enum Setting {
    Flag(bool),
    Count(u32),
    Name(&'static CStr),
}

/// One Z3 solver. Invariant: `solver` and `model` belong to `context`, and this holds a reference to each.
pub(super) struct Smt {
    solver: Z3_solver,
    /// Fetched on first use, as most queries never look at it.
    model: OnceCell<Z3_model>,
    /// What has been read from the model.
    cells: RefCell<FxHashMap<(Symbol, Vec<Rational>), Rational>>,
    processes: RefCell<FxHashMap<Op, Rational>>,
    proxies: FxHashMap<Term, Dynamic>,
    /// The assumptions of the last query.
    assumed: Vec<Dynamic>,
    effort: Option<u32>,
    /// Z3 drops an assertion after an error, so the first error answers all later queries.
    status: Result<(), GaveUp>,
    budget: Budget,
    context: Context,
}

impl Smt {
    /// `size` is where quantifiers end.
    pub fn new(size: Term, has_quantifiers: bool, budget: &Budget) -> Self {
        let context = Context::new(size);
        // The general solver takes milliseconds to set up tactics that incremental use never runs.
        // Safety: the context is live, and the solver is made in it just now.
        let mut smt = unsafe { Self::around(Z3_mk_simple_solver(context.raw), context, budget) };
        // Measured on many small incremental queries: the older simplex is quicker, and relevancy
        // and early equalities pay only by holding back quantifier instances.
        smt.configure(&[
            (c"arith.solver", Setting::Count(2)),
            (c"relevancy", Setting::Count(if has_quantifiers { 2 } else { 0 })),
            (c"arith.propagate_eqs", Setting::Flag(has_quantifiers)),
        ]);
        smt
    }

    /// # Safety
    ///
    /// `solver` is what the last call in `context` returned.
    unsafe fn around(solver: Option<Z3_solver>, context: Context, budget: &Budget) -> Self {
        let solver = solver.expect("Z3 makes solvers");
        // Safety: Z3 keeps its last result alive until the next call.
        unsafe { Z3_solver_inc_ref(context.raw, solver) };
        Self {
            solver,
            model: OnceCell::new(),
            cells: RefCell::default(),
            processes: RefCell::default(),
            proxies: FxHashMap::default(),
            assumed: Vec::new(),
            effort: None,
            status: Ok(()),
            budget: budget.clone(),
            context,
        }
    }

    /// Also keeps Z3 from taking over Ctrl-C.
    fn configure(&mut self, settings: &[(&CStr, Setting)]) {
        let raw = self.context.raw;
        // Safety: the parameter set is held from its making to its last use, and the solver by the invariant.
        unsafe {
            let params = Z3_mk_params(raw).expect("Z3 makes parameter sets");
            Z3_params_inc_ref(raw, params);
            for (name, setting) in [(c"ctrl_c", Setting::Flag(false))].iter().chain(settings) {
                let name = self.context.symbol(name);
                match setting {
                    Setting::Flag(flag) => Z3_params_set_bool(raw, params, name, *flag),
                    Setting::Count(count) => Z3_params_set_uint(raw, params, name, *count),
                    Setting::Name(value) => Z3_params_set_symbol(raw, params, name, self.context.symbol(value)),
                }
            }
            Z3_solver_set_params(raw, self.solver, params);
            self.note_status();
            Z3_params_dec_ref(raw, params);
        }
    }

    fn note_status(&mut self) {
        if self.status.is_ok() {
            self.status = self.context.status();
        }
    }

    /// Whether its context has been interrupted, so that it has to be made anew.
    pub fn is_spoilt(&self) -> bool {
        self.context.session.is_spoilt()
    }

    pub fn assert(&mut self, formula: &Term) {
        if !self.is_spoilt() {
            let formula = self.context.translate(formula);
            self.assert_translated(&formula);
        }
    }

    fn assert_translated(&mut self, formula: &Dynamic) {
        // Safety: the solver is held by the invariant, and the formula by its wrapper.
        unsafe { Z3_solver_assert(self.context.raw, self.solver, formula.get_z3_ast()) };
        self.note_status();
    }

    /// The declarations and assertions so far, as SMT-LIB.
    pub fn assertions(&self) -> String {
        // Safety: the solver is held by the invariant. The text ends in NUL, and is copied before the next call.
        let text = unsafe { CStr::from_ptr(Z3_solver_to_string(self.context.raw, self.solver)) };
        text.to_string_lossy().into_owned()
    }

    /// Z3 reports cores over constants only, so any other assumption is given a name.
    fn proxy(&mut self, assumption: &Term) -> Dynamic {
        if assumption.as_symbol().is_some() && assumption.args().is_empty() {
            return self.context.translate(assumption);
        }
        if let Some(known) = self.proxies.get(assumption) {
            return known.clone();
        }
        let proxy = self.context.fresh_constant(Sort::Bool);
        let formula = self.context.translate(assumption);
        self.assert_translated(&self.context.binary(Z3_mk_implies, &proxy, &formula));
        self.proxies.insert(assumption.clone(), proxy.clone());
        proxy
    }

    pub fn check(&mut self, assumptions: &[Term], effort: Option<u32>) -> Result<Answer, GaveUp> {
        let assumed = assumptions.iter().map(|assumption| self.proxy(assumption)).collect();
        self.check_translated(assumed, effort)
    }

    fn check_translated(&mut self, assumed: Vec<Dynamic>, effort: Option<u32>) -> Result<Answer, GaveUp> {
        self.forget_model();
        if effort != self.effort {
            self.effort = effort;
            self.configure(&[(c"rlimit", Setting::Count(effort.unwrap_or(0)))]);
        }
        self.assumed = assumed;
        self.status.clone()?;
        let raw = self.context.raw;
        let assumed = self.assumed.iter().map(Dynamic::get_z3_ast).collect_vec();
        // Safety: the solver is held by the invariant, and the assumptions by `self.assumed`.
        let result = watchdog::watch(raw, &self.budget, || unsafe {
            Z3_solver_check_assumptions(raw, self.solver, assumed.len() as u32, assumed.as_ptr())
        });
        if self.budget.check().is_err() {
            self.context.session.spoil();
        }
        match result {
            Z3_L_TRUE => self.context.status().map(|()| Answer::Sat),
            Z3_L_FALSE => self.context.status().map(|()| Answer::Unsat),
            _ => Err(GaveUp::Undecided),
        }
    }

    /// After `Unsat`: the positions of assumptions that are enough for it.
    pub fn core(&self) -> Vec<usize> {
        let raw = self.context.raw;
        // Safety: the vector is held while it is read. Its members are afterwards only compared, as addresses.
        let core: FxHashSet<Z3_ast> = unsafe {
            let core = Z3_solver_get_unsat_core(raw, self.solver).expect("the last answer was unsat");
            Z3_ast_vector_inc_ref(raw, core);
            let members = (0..Z3_ast_vector_size(raw, core)).filter_map(|k| Z3_ast_vector_get(raw, core, k)).collect();
            Z3_ast_vector_dec_ref(raw, core);
            members
        };
        self.assumed.iter().positions(|assumption| core.contains(&assumption.get_z3_ast())).collect()
    }

    /// How often a quantifier has been instantiated.
    pub fn instantiations(&self) -> u64 {
        let raw = self.context.raw;
        // Safety: the statistics are held while they are read, and only at positions below their size.
        unsafe {
            let Some(statistics) = Z3_solver_get_statistics(raw, self.solver) else { return 0 };
            Z3_stats_inc_ref(raw, statistics);
            let is_wanted = |&k: &u32| CStr::from_ptr(Z3_stats_get_key(raw, statistics, k)) == c"quant instantiations";
            let position = (0..Z3_stats_size(raw, statistics)).find(is_wanted);
            let count = position.map_or(0, |k| Z3_stats_get_uint_value(raw, statistics, k));
            Z3_stats_dec_ref(raw, statistics);
            count.into()
        }
    }

    /// After `Sat`: the model, which stays alive until the next query.
    fn model(&self) -> Option<Z3_model> {
        if self.model.get().is_none() {
            // Safety: the solver is held by the invariant, and the model is held as soon as it is made.
            let model = unsafe {
                let model = Z3_solver_get_model(self.context.raw, self.solver)?;
                Z3_model_inc_ref(self.context.raw, model);
                model
            };
            self.model.set(model).ok()?;
        }
        self.model.get().copied()
    }

    fn forget_model(&mut self) {
        self.cells.get_mut().clear();
        self.processes.get_mut().clear();
        if let Some(model) = self.model.take() {
            // Safety: this gives up the one reference that `self.model` held.
            unsafe { Z3_model_dec_ref(self.context.raw, model) };
        }
    }

    /// After `Sat`: what `term` comes to in the model, which is completed as need be.
    fn value_of(&self, term: &Dynamic) -> Option<Dynamic> {
        let model = self.model()?;
        let mut value = term.get_z3_ast();
        // Safety: the model is held by the invariant, and the term by its wrapper. The result is wrapped at once.
        let succeeded = unsafe { Z3_model_eval(self.context.raw, model, term.get_z3_ast(), true, &mut value) };
        succeeded.then(|| self.context.own(Some(value)))
    }

    fn evaluate(&self, term: &Dynamic, sort: Sort) -> Rational {
        let value = self.value_of(term).expect("the last answer was sat");
        if sort == Sort::Bool {
            // Safety: `value` is kept alive by its wrapper.
            return (unsafe { Z3_get_bool_value(self.context.raw, value.get_z3_ast()) } == Z3_L_TRUE).into();
        }
        self.context.rational(&value).expect("linear arithmetic has rational models")
    }
}

impl Valuation for Smt {
    fn process(&self, name: &Op) -> Rational {
        let mut processes = self.processes.borrow_mut();
        let value = processes.entry(name.clone()).or_insert_with(|| {
            let known = self.context.known(&Term::raw(name.clone(), Sort::Index, []));
            known.map_or(Rational::ONE, |name| self.evaluate(name, Sort::Index))
        });
        value.clone()
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        let mut cells = self.cells.borrow_mut();
        let value = cells.entry((symbol, subscripts.to_vec())).or_insert_with(|| {
            let subscripts = subscripts.iter().map(|subscript| self.context.number(subscript, Sort::Id)).collect_vec();
            self.context.apply(symbol, &subscripts).map_or(Rational::ZERO, |cell| self.evaluate(&cell, sort))
        });
        value.clone()
    }
}

impl Drop for Smt {
    fn drop(&mut self) {
        self.forget_model();
        // Safety: this gives up the one reference that `around` took. The context is dropped only afterwards.
        unsafe { Z3_solver_dec_ref(self.context.raw, self.solver) };
    }
}
