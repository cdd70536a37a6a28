//! Incremental solving with Z3.

mod context;
mod horn;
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
pub use session::isolated;

/// The version of the Z3 library that is linked.
pub fn z3_version() -> String {
    let version = z3::full_version();
    version.trim_start_matches("Z3 ").to_owned()
}

enum Setting {
    Flag(bool),
    Count(u32),
    Name(&'static CStr),
}

/// Safety, for the whole file: `solver` and `model` hold a reference each, and belong to `context`.
pub(super) struct Smt {
    solver: Z3_solver,
    /// Fetched on first use, as most queries never look at it.
    model: OnceCell<Z3_model>,
    values: RefCell<FxHashMap<(Symbol, Vec<Rational>), Rational>>,
    proxies: FxHashMap<Term, Dynamic>,
    assumed: Vec<Dynamic>,
    effort: Option<u32>,
    /// Z3 drops an assertion after an error, so the first error answers all later queries.
    status: Result<(), GaveUp>,
    budget: Budget,
    context: Context,
}

impl Smt {
    pub fn new(size: Term, has_quantifiers: bool, budget: &Budget) -> Self {
        let context = Context::new(size);
        // The general solver takes milliseconds to set up tactics that incremental use never runs.
        let solver = unsafe { Z3_mk_simple_solver(context.raw) }.expect("Z3 makes solvers");
        unsafe { Z3_solver_inc_ref(context.raw, solver) };
        let mut smt = Self {
            solver,
            model: OnceCell::new(),
            values: RefCell::default(),
            proxies: FxHashMap::default(),
            assumed: Vec::new(),
            effort: None,
            status: Ok(()),
            budget: budget.clone(),
            context,
        };
        // Measured on many small incremental queries: the older simplex is quicker, and relevancy
        // and early equalities pay only by holding back quantifier instances.
        smt.configure(&[
            (c"ctrl_c", Setting::Flag(false)),
            (c"arith.solver", Setting::Count(2)),
            (c"relevancy", Setting::Count(if has_quantifiers { 2 } else { 0 })),
            (c"arith.propagate_eqs", Setting::Flag(has_quantifiers)),
        ]);
        smt
    }

    fn configure(&mut self, settings: &[(&CStr, Setting)]) {
        let raw = self.context.raw;
        unsafe {
            let params = Z3_mk_params(raw).expect("Z3 makes parameter sets");
            Z3_params_inc_ref(raw, params);
            for (name, setting) in settings {
                match setting {
                    Setting::Flag(flag) => Z3_params_set_bool(raw, params, self.context.symbol(name), *flag),
                    Setting::Count(count) => Z3_params_set_uint(raw, params, self.context.symbol(name), *count),
                    Setting::Name(value) => {
                        Z3_params_set_symbol(raw, params, self.context.symbol(name), self.context.symbol(value))
                    }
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
        unsafe { Z3_solver_assert(self.context.raw, self.solver, formula.get_z3_ast()) };
        self.note_status();
    }

    /// Z3 reports cores over constants only, so any other assumption is given a name.
    fn proxy(&mut self, assumption: &Term) -> Dynamic {
        if assumption.as_symbol().is_some() && assumption.args().is_empty() {
            return self.context.translate(assumption);
        }
        if let Some(known) = self.proxies.get(assumption) {
            return known.clone();
        }
        let (proxy, formula) = (self.context.fresh_constant(Sort::Bool), self.context.translate(assumption));
        self.assert_translated(&self.context.binary(Z3_mk_implies, &proxy, &formula));
        self.proxies.insert(assumption.clone(), proxy.clone());
        proxy
    }

    pub fn check(&mut self, assumptions: &[Term], effort: Option<u32>) -> Result<Answer, GaveUp> {
        self.forget_model();
        if effort != self.effort {
            self.effort = effort;
            self.configure(&[(c"rlimit", Setting::Count(effort.unwrap_or(0)))]);
        }
        self.assumed = assumptions.iter().map(|assumption| self.proxy(assumption)).collect();
        self.status.clone()?;
        let (raw, assumed) = (self.context.raw, self.assumed.iter().map(Dynamic::get_z3_ast).collect_vec());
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

    pub fn core(&self) -> Vec<usize> {
        let raw = self.context.raw;
        let core: FxHashSet<Z3_ast> = unsafe {
            let core = Z3_solver_get_unsat_core(raw, self.solver).expect("the last answer was unsat");
            Z3_ast_vector_inc_ref(raw, core);
            let members = (0..Z3_ast_vector_size(raw, core)).filter_map(|k| Z3_ast_vector_get(raw, core, k)).collect();
            Z3_ast_vector_dec_ref(raw, core);
            members
        };
        self.assumed.iter().positions(|assumption| core.contains(&assumption.get_z3_ast())).collect()
    }

    pub fn instantiations(&self) -> u64 {
        let raw = self.context.raw;
        unsafe {
            let Some(statistics) = Z3_solver_get_statistics(raw, self.solver) else { return 0 };
            Z3_stats_inc_ref(raw, statistics);
            let is_wanted = |&k: &u32| CStr::from_ptr(Z3_stats_get_key(raw, statistics, k)) == c"quant instantiations";
            let count = (0..Z3_stats_size(raw, statistics))
                .find(is_wanted)
                .map_or(0, |k| Z3_stats_get_uint_value(raw, statistics, k));
            Z3_stats_dec_ref(raw, statistics);
            count.into()
        }
    }

    fn forget_model(&mut self) {
        self.values.get_mut().clear();
        if let Some(model) = self.model.take() {
            unsafe { Z3_model_dec_ref(self.context.raw, model) };
        }
    }

    fn evaluate(&self, term: &Dynamic, sort: Sort) -> Rational {
        let raw = self.context.raw;
        unsafe {
            let model = *self.model.get_or_init(|| {
                let model = Z3_solver_get_model(raw, self.solver).expect("the last answer was sat");
                Z3_model_inc_ref(raw, model);
                model
            });
            let mut value = term.get_z3_ast();
            assert!(Z3_model_eval(raw, model, term.get_z3_ast(), true, &mut value), "Z3 evaluates a cell");
            let value = self.context.own(Some(value));
            if sort == Sort::Bool {
                return (Z3_get_bool_value(raw, value.get_z3_ast()) == Z3_L_TRUE).into();
            }
            let text = CStr::from_ptr(Z3_get_numeral_string(raw, value.get_z3_ast())).to_string_lossy();
            Rational::parse_unbounded(&text).expect("linear arithmetic has rational models")
        }
    }
}

impl Valuation for Smt {
    fn process(&self, name: &Op) -> Rational {
        let known = self.context.known(&Term::raw(name.clone(), Sort::Index, []));
        known.map_or(Rational::ONE, |name| self.evaluate(name, Sort::Index))
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        let mut values = self.values.borrow_mut();
        let value = values.entry((symbol, subscripts.to_vec())).or_insert_with(|| {
            let subscripts = subscripts.iter().map(|subscript| self.context.number(subscript, Sort::Id)).collect_vec();
            self.context.apply(symbol, &subscripts).map_or(Rational::ZERO, |cell| self.evaluate(&cell, sort))
        });
        value.clone()
    }
}

impl Drop for Smt {
    fn drop(&mut self) {
        self.forget_model();
        unsafe { Z3_solver_dec_ref(self.context.raw, self.solver) };
    }
}
