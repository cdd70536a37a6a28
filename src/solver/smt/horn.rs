//! Horn clauses, solved by Spacer. Nothing that it says is a verdict.

use std::ffi::{CStr, CString};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3_sys::*;

use super::context::Context;
use super::{Setting, Smt, isolated};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Rational, Term};
use crate::solver::dump;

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
    dump::script(script);
    let script = CString::new(script).expect("a script has no control characters");
    isolated(|| {
        let mut smt = Smt::for_horn(budget);
        // Safety: the solver is held by `smt`, and the script outlives the call.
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

impl Smt {
    fn for_horn(budget: &Budget) -> Self {
        let context = Context::new(Term::size());
        let logic = context.symbol(c"HORN");
        // Safety: the context is live, and the solver is made in it just now.
        let mut smt = unsafe { Self::around(Z3_mk_solver_for_logic(context.raw, logic), context, budget) };
        // With these transformations on, Z3 4.8.12 finds no solution for some clauses that have one.
        let off = [c"xform.slice", c"xform.inline_eager", c"xform.inline_linear"];
        smt.configure(&off.map(|name| (name, Setting::Flag(false))));
        smt.configure(&[(c"engine", Setting::Name(c"spacer"))]);
        smt
    }

    /// A relation that the model leaves out is not needed, and stands for `true`.
    fn solution(&self, relations: &[(String, Vec<Term>)]) -> Option<Vec<Term>> {
        let raw = self.context.raw;
        let model = self.model()?;
        // Safety: the model keeps its functions alive, and they are read only at positions below their number.
        let functions = unsafe {
            (0..Z3_model_get_num_funcs(raw, model)).filter_map(|k| Z3_model_get_func_decl(raw, model, k)).collect_vec()
        };
        let functions: FxHashMap<String, Z3_func_decl> =
            functions.into_iter().filter_map(|function| Some((name_of(raw, function)?, function))).collect();
        let read = |(name, arguments): &(String, Vec<Term>)| {
            let Some(&function) = functions.get(name) else { return Some(Term::truth(true)) };
            // Safety: the table is held while it is read, and the model keeps its body alive afterwards.
            let body = unsafe {
                let table = Z3_model_get_func_interp(raw, model, function)?;
                Z3_func_interp_inc_ref(raw, table);
                let is_one_formula = Z3_func_interp_get_num_entries(raw, table) == 0;
                let body = Z3_func_interp_get_else(raw, table).filter(|_| is_one_formula);
                Z3_func_interp_dec_ref(raw, table);
                body?
            };
            Reader { raw, arguments, done: FxHashMap::default() }.term(body)
        };
        relations.iter().map(read).collect()
    }
}

/// The kinds of functions are numbered differently from version to version, but their names stay.
fn name_of(raw: Z3_context, function: Z3_func_decl) -> Option<String> {
    // Safety: the function comes from a live model. Its name ends in NUL, and is copied before the next call.
    let name = unsafe { CStr::from_ptr(Z3_get_symbol_string(raw, Z3_get_decl_name(raw, function)?)) };
    Some(name.to_string_lossy().into_owned())
}

/// Reads the body of a relation in Spacer's model back as a term.
struct Reader<'a> {
    raw: Z3_context,
    /// What to put for the relation's parameters.
    arguments: &'a [Term],
    done: FxHashMap<Z3_ast, Term>,
}

impl Reader<'_> {
    /// `None` for what is not linear arithmetic.
    fn term(&mut self, ast: Z3_ast) -> Option<Term> {
        if let Some(known) = self.done.get(&ast) {
            return Some(known.clone());
        }
        let raw = self.raw;
        // Safety: the model keeps alive all that is reached from it, and each term is read as the kind that it is.
        let term = unsafe {
            match Z3_get_ast_kind(raw, ast) {
                AstKind::Var => self.arguments.get(Z3_get_index_value(raw, ast) as usize)?.clone(),
                AstKind::Numeral => {
                    let text = CStr::from_ptr(Z3_get_numeral_string(raw, ast)).to_string_lossy();
                    Term::number(Rational::parse_unbounded(&text)?)
                }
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

/// The SMT-LIB `function`, applied to `args`.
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
