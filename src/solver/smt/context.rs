//! Terms translated for Z3.
//!
//! The `z3` crate builds terms in a context that a thread keeps for life, which would make an answer
//! depend on what the thread did before. So it owns the context and the terms, and `z3-sys` builds them.

use std::ffi::{CStr, CString};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Dynamic};
use z3_sys::*;

use super::session::Session;
use crate::base::budget::GaveUp;
use crate::logic::{Op, Rational, Relation, Sort, Symbol, Term};

/// Safety, for the whole file: `raw` is live while `session` is, every `Z3_ast` passed in is kept
/// alive by a `Dynamic`, and every one that comes out is wrapped before the next call.
pub(super) struct Context {
    translated: FxHashMap<Term, Dynamic>,
    functions: FxHashMap<Symbol, (Z3_func_decl, Dynamic)>,
    /// Bool, Int and Real.
    sorts: [(Z3_sort, Dynamic); 3],
    size: Term,
    names: u32,
    pub session: Rc<Session>,
    pub raw: Z3_context,
}

impl Context {
    /// `size` is where quantifiers end.
    pub fn new(size: Term) -> Self {
        let session = Session::current();
        let raw = session.raw;
        let sorts = [Z3_mk_bool_sort, Z3_mk_int_sort, Z3_mk_real_sort].map(|make| unsafe {
            let sort = make(raw).expect("Z3 has the basic sorts");
            (sort, Dynamic::wrap(&session.context, Z3_sort_to_ast(raw, sort).expect("a sort is a term")))
        });
        Self { translated: FxHashMap::default(), functions: FxHashMap::default(), sorts, size, names: 0, session, raw }
    }

    /// The error that the last call left behind, if any.
    pub fn status(&self) -> Result<(), GaveUp> {
        match unsafe { Z3_get_error_code(self.raw) } {
            ErrorCode::Ok => Ok(()),
            ErrorCode::MemoutFail => {
                crate::base::memory::note_shortage();
                Err(GaveUp::OutOfMemory)
            }
            code => {
                let message = unsafe { CStr::from_ptr(Z3_get_error_msg(self.raw, code)) };
                Err(GaveUp::Internal(format!("Z3 says: {}", message.to_string_lossy())))
            }
        }
    }

    pub fn own(&self, ast: Option<Z3_ast>) -> Dynamic {
        let ast = ast.unwrap_or_else(|| match self.status() {
            // This is no fault of the program, so it unwinds with no message. The budget holds the reason.
            Err(reason @ GaveUp::OutOfMemory) => std::panic::resume_unwind(Box::new(reason)),
            status => panic!("Z3 refused a term: {status:?}"),
        });
        unsafe { Dynamic::wrap(&self.session.context, ast) }
    }

    pub fn symbol(&self, name: &CStr) -> Z3_symbol {
        unsafe { Z3_mk_string_symbol(self.raw, name.as_ptr()) }.expect("Z3 makes symbols")
    }

    fn sort(&self, sort: Sort) -> Z3_sort {
        match sort {
            Sort::Bool => self.sorts[0].0,
            Sort::Real => self.sorts[2].0,
            _ => self.sorts[1].0,
        }
    }

    fn fresh_name(&mut self) -> Z3_symbol {
        self.names += 1;
        unsafe { Z3_mk_int_symbol(self.raw, self.names as i32) }.expect("Z3 makes symbols")
    }

    pub fn fresh_constant(&mut self, sort: Sort) -> Dynamic {
        let name = self.fresh_name();
        self.own(unsafe { Z3_mk_const(self.raw, name, self.sort(sort)) })
    }

    pub fn number(&self, value: &Rational, sort: Sort) -> Dynamic {
        self.own(match value.to_i64() {
            Some(small) => unsafe { Z3_mk_int64(self.raw, small, self.sort(sort)) },
            None => {
                let text = CString::new(value.to_string()).expect("a number has no NUL");
                unsafe { Z3_mk_numeral(self.raw, text.as_ptr(), self.sort(sort)) }
            }
        })
    }

    pub fn known(&self, term: &Term) -> Option<&Dynamic> {
        self.translated.get(term)
    }

    /// `None` for a symbol that no translated term mentions.
    pub fn apply(&self, symbol: Symbol, subscripts: &[Dynamic]) -> Option<Dynamic> {
        let (function, _) = self.functions.get(&symbol)?;
        let subscripts = subscripts.iter().map(Dynamic::get_z3_ast).collect_vec();
        Some(self.own(unsafe { Z3_mk_app(self.raw, *function, subscripts.len() as u32, subscripts.as_ptr()) }))
    }

    fn declare(&mut self, symbol: Symbol, rank: usize, sort: Sort) {
        if !self.functions.contains_key(&symbol) {
            let (name, domain) = (self.fresh_name(), vec![self.sort(Sort::Id); rank]);
            let function = unsafe { Z3_mk_func_decl(self.raw, name, rank as u32, domain.as_ptr(), self.sort(sort)) };
            let function = function.expect("Z3 declares functions");
            self.functions.insert(symbol, (function, self.own(unsafe { Z3_func_decl_to_ast(self.raw, function) })));
        }
    }

    fn variadic(
        &self,
        make: unsafe extern "C" fn(Z3_context, u32, *const Z3_ast) -> Option<Z3_ast>,
        args: &[Dynamic],
    ) -> Dynamic {
        let args = args.iter().map(Dynamic::get_z3_ast).collect_vec();
        self.own(unsafe { make(self.raw, args.len() as u32, args.as_ptr()) })
    }

    pub fn binary(
        &self,
        make: unsafe extern "C" fn(Z3_context, Z3_ast, Z3_ast) -> Option<Z3_ast>,
        a: &Dynamic,
        b: &Dynamic,
    ) -> Dynamic {
        self.own(unsafe { make(self.raw, a.get_z3_ast(), b.get_z3_ast()) })
    }

    /// Z3 keeps integers and reals apart.
    fn translate_as(&mut self, term: &Term, sort: Sort) -> Dynamic {
        if sort != Sort::Real || term.sort() == Sort::Real {
            return self.translate(term);
        }
        if let Some(value) = term.as_value() {
            return self.number(value, sort);
        }
        let whole = self.translate(term);
        self.own(unsafe { Z3_mk_int2real(self.raw, whole.get_z3_ast()) })
    }

    pub fn translate(&mut self, term: &Term) -> Dynamic {
        if let Some(known) = self.translated.get(term) {
            return known.clone();
        }
        let (raw, sort) = (self.raw, term.sort());
        let args = term.args().iter().map(|arg| {
            let shares_sort = matches!(term.op(), Op::Sum(_) | Op::Product | Op::Ite) && arg.sort() != Sort::Bool;
            self.translate_as(arg, if shares_sort { sort } else { arg.sort() })
        });
        let args = args.collect_vec();
        let ast = |k: usize| args[k].get_z3_ast();
        let translated = match term.op() {
            Op::Value(_) if sort == Sort::Bool => {
                self.own(unsafe { if term.is_true() { Z3_mk_true(raw) } else { Z3_mk_false(raw) } })
            }
            Op::Value(value) => self.number(value, sort),
            Op::Bound(_) | Op::Slot(_) | Op::Witness(_) | Op::Size => self.fresh_constant(sort),
            Op::Read(symbol) => {
                self.declare(*symbol, args.len(), sort);
                self.apply(*symbol, &args).expect("just declared")
            }
            Op::Not => self.own(unsafe { Z3_mk_not(raw, ast(0)) }),
            Op::And => self.variadic(Z3_mk_and, &args),
            Op::Or => self.variadic(Z3_mk_or, &args),
            Op::Ite => self.own(unsafe { Z3_mk_ite(raw, ast(0), ast(1), ast(2)) }),
            Op::Eq => self.binary(Z3_mk_eq, &args[0], &args[1]),
            Op::Less => self.binary(Z3_mk_lt, &args[0], &args[1]),
            Op::Sum(coefficients) => self.sum(coefficients, &args, sort),
            Op::Product => self.variadic(Z3_mk_mul, &args),
            Op::Compare(relation) => {
                let compare = match relation {
                    Relation::Eq => Z3_mk_eq,
                    Relation::Le => Z3_mk_le,
                    Relation::Lt => Z3_mk_lt,
                    Relation::Ne => unreachable!("atoms are never built with `Ne`"),
                };
                self.binary(compare, &args[0], &self.number(&Rational::ZERO, term.args()[0].sort()))
            }
            Op::Forall(binder) => self.forall(&Term::bound(*binder), &args[0]),
        };
        self.translated.insert(term.clone(), translated.clone());
        translated
    }

    fn sum(&self, coefficients: &[Rational], args: &[Dynamic], sort: Sort) -> Dynamic {
        let product = |(arg, factor): (&Dynamic, &Rational)| match *factor == Rational::ONE {
            true => arg.clone(),
            false => self.variadic(Z3_mk_mul, &[self.number(factor, sort), arg.clone()]),
        };
        let summands = args.iter().zip(coefficients).map(product).chain([self.number(&coefficients[args.len()], sort)]);
        self.variadic(Z3_mk_add, &summands.collect_vec())
    }

    fn forall(&mut self, process: &Term, body: &Dynamic) -> Dynamic {
        let [first, process, last] = [&Term::id(1), process, &self.size.clone()].map(|term| self.translate(term));
        let in_range = self
            .variadic(Z3_mk_and, &[self.binary(Z3_mk_le, &first, &process), self.binary(Z3_mk_le, &process, &last)]);
        let body = self.binary(Z3_mk_implies, &in_range, body);
        self.own(unsafe {
            let bound = Z3_to_app(self.raw, process.get_z3_ast()).expect("a binder is a constant");
            Z3_mk_forall_const(self.raw, 0, 1, &bound, 0, std::ptr::null(), body.get_z3_ast())
        })
    }
}
