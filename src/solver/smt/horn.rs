//! Horn clauses, solved by Spacer. Nothing that it says is a verdict.

use std::ffi::{CStr, CString};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3_sys::*;

use super::{Setting, Smt, isolated};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Rational, Term};

/// What Spacer makes of some clauses.
pub enum HornAnswer {
    /// A formula for each relation.
    Solved(Vec<Term>),
    /// There is a solution, but not in linear arithmetic.
    Unreadable,
    Unsolvable,
}

/// Solves an SMT-LIB `script`. Each of `relations` has its name, and the terms to put for its arguments.
pub fn solve_horn(
    script: &str,
    relations: &[(String, Vec<Term>)],
    effort: u32,
    budget: &Budget,
) -> Result<HornAnswer, GaveUp> {
    let script = CString::new(script).expect("a script has no control characters");
    isolated(|| {
        let mut smt = Smt::for_horn(budget);
        unsafe { Z3_solver_from_string(smt.context.raw, smt.solver, script.as_ptr()) };
        smt.note_status();
        let answer = smt.check(&[], Some(effort));
        budget.check()?;
        if !answer?.is_sat() {
            return Ok(HornAnswer::Unsolvable);
        }
        Ok(smt.solution(relations).map_or(HornAnswer::Unreadable, HornAnswer::Solved))
    })
}

/// Safety, for the whole file: the model keeps alive every term that is reached from it.
impl Smt {
    fn for_horn(budget: &Budget) -> Self {
        let mut smt = Self::new(Term::size(), true, budget);
        let raw = smt.context.raw;
        unsafe {
            Z3_solver_dec_ref(raw, smt.solver);
            smt.solver = Z3_mk_solver_for_logic(raw, smt.context.symbol(c"HORN")).expect("Z3 makes solvers");
            Z3_solver_inc_ref(raw, smt.solver);
        }
        // With these transformations on, Z3 4.8.12 finds no solution for some clauses that have one.
        let off = [c"ctrl_c", c"xform.slice", c"xform.inline_eager", c"xform.inline_linear"];
        smt.configure(&off.map(|name| (name, Setting::Flag(false))));
        smt.configure(&[(c"engine", Setting::Name(c"spacer"))]);
        smt
    }

    /// A relation that the model leaves out is not needed, and stands for `true`.
    fn solution(&self, relations: &[(String, Vec<Term>)]) -> Option<Vec<Term>> {
        let raw = self.context.raw;
        unsafe {
            let model = Z3_solver_get_model(raw, self.solver)?;
            Z3_model_inc_ref(raw, model);
            self.model.set(model).ok()?;
            let functions =
                (0..Z3_model_get_num_funcs(raw, model)).filter_map(|k| Z3_model_get_func_decl(raw, model, k));
            let functions: FxHashMap<String, Z3_func_decl> =
                functions.filter_map(|function| Some((name_of(raw, function)?, function))).collect();
            let read = |(name, arguments): &(String, Vec<Term>)| {
                let Some(&function) = functions.get(name) else { return Some(Term::truth(true)) };
                let table = Z3_model_get_func_interp(raw, model, function)?;
                Z3_func_interp_inc_ref(raw, table);
                let body =
                    Z3_func_interp_get_else(raw, table).filter(|_| Z3_func_interp_get_num_entries(raw, table) == 0);
                Z3_func_interp_dec_ref(raw, table);
                Reader { raw, arguments, done: FxHashMap::default() }.term(body?)
            };
            relations.iter().map(read).collect()
        }
    }
}

/// The kinds of functions are numbered differently from version to version, but their names stay.
fn name_of(raw: Z3_context, function: Z3_func_decl) -> Option<String> {
    unsafe {
        Some(CStr::from_ptr(Z3_get_symbol_string(raw, Z3_get_decl_name(raw, function)?)).to_string_lossy().into_owned())
    }
}

struct Reader<'a> {
    raw: Z3_context,
    arguments: &'a [Term],
    done: FxHashMap<Z3_ast, Term>,
}

impl Reader<'_> {
    fn term(&mut self, ast: Z3_ast) -> Option<Term> {
        if let Some(known) = self.done.get(&ast) {
            return Some(known.clone());
        }
        let raw = self.raw;
        let term = unsafe {
            match Z3_get_ast_kind(raw, ast) {
                AstKind::Var => self.arguments.get(Z3_get_index_value(raw, ast) as usize)?.clone(),
                AstKind::Numeral => Term::number(Rational::parse_unbounded(
                    &CStr::from_ptr(Z3_get_numeral_string(raw, ast)).to_string_lossy(),
                )?),
                AstKind::App => {
                    let app = Z3_to_app(raw, ast)?;
                    let args = (0..Z3_get_app_num_args(raw, app)).map(|k| self.term(Z3_get_app_arg(raw, app, k)?));
                    let args: Vec<Term> = args.collect::<Option<_>>()?;
                    apply(&name_of(raw, Z3_get_app_decl(raw, app)?)?, &args)?
                }
                _ => return None,
            }
        };
        self.done.insert(ast, term.clone());
        Some(term)
    }
}

fn apply(function: &str, args: &[Term]) -> Option<Term> {
    Some(match (function, args) {
        ("true" | "false", []) => Term::truth(function == "true"),
        ("not", [a]) => a.not(),
        ("and", _) => Term::all(args.iter().cloned()),
        ("or", _) => Term::any(args.iter().cloned()),
        ("=>", [a, b]) => a.implies(b),
        ("if" | "ite", [condition, a, b]) => Term::ite(condition, a.clone(), b.clone()),
        ("=" | "iff", [a, b]) => a.equals(b),
        ("distinct", _) => Term::distinct(args),
        ("<=", [a, b]) | (">=", [b, a]) => a.at_most(b),
        ("<", [a, b]) | (">", [b, a]) => a.less(b),
        ("to_real", [a]) => a.clone(),
        ("+", _) => args.iter().cloned().tree_reduce(|a, b| a.plus(&b))?,
        ("-", [a]) => Term::int(0).minus(a),
        ("-", [a, b]) => a.minus(b),
        ("*", [a, b]) => a.as_value().map(|factor| b.times(factor)).or_else(|| Some(a.times(b.as_value()?)))?,
        _ => return None,
    })
}
