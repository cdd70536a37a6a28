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

/// One of Z3's functions that build a term from two others.
type Binary = unsafe extern "C" fn(Z3_context, Z3_ast, Z3_ast) -> Option<Z3_ast>;
/// One of Z3's functions that build a term from a counted array of others.
type Variadic = unsafe extern "C" fn(Z3_context, u32, *const Z3_ast) -> Option<Z3_ast>;

/// Invariant: `raw` is live while `session` is, and each handle that is stored has a `Dynamic` beside it that keeps it
/// alive. Z3 keeps a new term only until the next call, so each is given to `own` at once.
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
        // Safety: the session's context is live, and each sort is wrapped as soon as it is made.
        let sorts = [Z3_mk_bool_sort, Z3_mk_int_sort, Z3_mk_real_sort].map(|make| unsafe {
            let sort = make(raw).expect("Z3 has the basic sorts");
            (sort, Dynamic::wrap(&session.context, Z3_sort_to_ast(raw, sort).expect("a sort is a term")))
        });
        Self { translated: FxHashMap::default(), functions: FxHashMap::default(), sorts, size, names: 0, session, raw }
    }

    /// The error that the last call left behind, if any.
    pub fn status(&self) -> Result<(), GaveUp> {
        // Safety: the context is live.
        match unsafe { Z3_get_error_code(self.raw) } {
            ErrorCode::Ok => Ok(()),
            ErrorCode::MemoutFail => {
                crate::base::memory::note_shortage();
                Err(GaveUp::OutOfMemory)
            }
            code => {
                // Safety: the message ends in NUL, and is copied before the next call.
                let message = unsafe { CStr::from_ptr(Z3_get_error_msg(self.raw, code)) };
                Err(GaveUp::Internal(format!("Z3 says: {}", message.to_string_lossy())))
            }
        }
    }

    /// Takes a reference to the term that the last call returned.
    pub fn own(&self, ast: Option<Z3_ast>) -> Dynamic {
        let ast = ast.unwrap_or_else(|| match self.status() {
            // This is no fault of the program, so it unwinds with no message. The budget holds the reason.
            Err(reason @ GaveUp::OutOfMemory) => std::panic::resume_unwind(Box::new(reason)),
            status => panic!("Z3 refused a term: {status:?}"),
        });
        // Safety: the term is of this context, and no call has been made since it was returned.
        unsafe { Dynamic::wrap(&self.session.context, ast) }
    }

    pub fn symbol(&self, name: &CStr) -> Z3_symbol {
        // Safety: the context is live, and Z3 copies the name.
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
        // Safety: the context is live.
        unsafe { Z3_mk_int_symbol(self.raw, self.names as i32) }.expect("Z3 makes symbols")
    }

    pub fn fresh_constant(&mut self, sort: Sort) -> Dynamic {
        let name = self.fresh_name();
        // Safety: the sort is held by the invariant, and symbols are never freed.
        self.own(unsafe { Z3_mk_const(self.raw, name, self.sort(sort)) })
    }

    pub fn number(&self, value: &Rational, sort: Sort) -> Dynamic {
        if let Some(small) = value.to_i64() {
            // Safety: the sort is held by the invariant.
            return self.own(unsafe { Z3_mk_int64(self.raw, small, self.sort(sort)) });
        }
        let text = CString::new(value.to_string()).expect("a number has no NUL");
        // Safety: the sort is held by the invariant, and the text outlives the call.
        self.own(unsafe { Z3_mk_numeral(self.raw, text.as_ptr(), self.sort(sort)) })
    }

    /// The value of `term`, if it is a rational numeral.
    pub fn rational(&self, term: &Dynamic) -> Option<Rational> {
        // Safety: the term is held by its wrapper. The text ends in NUL, and is read before the next call.
        let text = unsafe {
            if !Z3_is_numeral_ast(self.raw, term.get_z3_ast()) {
                return None;
            }
            CStr::from_ptr(Z3_get_numeral_string(self.raw, term.get_z3_ast()))
        };
        Rational::parse_unbounded(&text.to_string_lossy())
    }

    /// The translation of `term`, if it has been made.
    pub fn known(&self, term: &Term) -> Option<&Dynamic> {
        self.translated.get(term)
    }

    /// `None` for a symbol that no translated term mentions.
    pub fn apply(&self, symbol: Symbol, subscripts: &[Dynamic]) -> Option<Dynamic> {
        let (function, _) = self.functions.get(&symbol)?;
        let subscripts = subscripts.iter().map(Dynamic::get_z3_ast).collect_vec();
        // Safety: the function is held by the invariant, and the subscripts by their wrappers.
        Some(self.own(unsafe { Z3_mk_app(self.raw, *function, subscripts.len() as u32, subscripts.as_ptr()) }))
    }

    fn declare(&mut self, symbol: Symbol, rank: usize, sort: Sort) {
        if self.functions.contains_key(&symbol) {
            return;
        }
        let name = self.fresh_name();
        let domain = vec![self.sort(Sort::Id); rank];
        // Safety: the sorts are held by the invariant, and `domain` has `rank` of them.
        let function = unsafe { Z3_mk_func_decl(self.raw, name, rank as u32, domain.as_ptr(), self.sort(sort)) };
        let function = function.expect("Z3 declares functions");
        // Safety: the function has just been made, and this is only a cast.
        let holder = self.own(unsafe { Z3_func_decl_to_ast(self.raw, function) });
        self.functions.insert(symbol, (function, holder));
    }

    fn variadic(&self, make: Variadic, args: &[Dynamic]) -> Dynamic {
        let args = args.iter().map(Dynamic::get_z3_ast).collect_vec();
        // Safety: the arguments are held by their wrappers, and the count is their number.
        self.own(unsafe { make(self.raw, args.len() as u32, args.as_ptr()) })
    }

    pub fn binary(&self, make: Binary, a: &Dynamic, b: &Dynamic) -> Dynamic {
        // Safety: both arguments are held by their wrappers.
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
        // Safety: the argument is held by its wrapper.
        self.own(unsafe { Z3_mk_int2real(self.raw, whole.get_z3_ast()) })
    }

    pub fn translate(&mut self, term: &Term) -> Dynamic {
        if let Some(known) = self.translated.get(term) {
            return known.clone();
        }
        let raw = self.raw;
        let sort = term.sort();
        let args = term.args().iter().map(|arg| {
            let shares_sort = matches!(term.op(), Op::Sum(_) | Op::Product | Op::Ite) && arg.sort() != Sort::Bool;
            self.translate_as(arg, if shares_sort { sort } else { arg.sort() })
        });
        let args = args.collect_vec();
        let ast = |k: usize| args[k].get_z3_ast();
        let translated = match term.op() {
            Op::Value(_) if sort == Sort::Bool => {
                // Safety: the context is live.
                self.own(unsafe { if term.is_true() { Z3_mk_true(raw) } else { Z3_mk_false(raw) } })
            }
            Op::Value(value) => self.number(value, sort),
            Op::Bound(_) | Op::Slot(_) | Op::Witness(_) | Op::Size => self.fresh_constant(sort),
            Op::Read(symbol) => {
                self.declare(*symbol, args.len(), sort);
                self.apply(*symbol, &args).expect("just declared")
            }
            // Safety: `args` holds the argument.
            Op::Not => self.own(unsafe { Z3_mk_not(raw, ast(0)) }),
            Op::And => self.variadic(Z3_mk_and, &args),
            Op::Or => self.variadic(Z3_mk_or, &args),
            // Safety: `args` holds all three arguments.
            Op::Ite => self.own(unsafe { Z3_mk_ite(raw, ast(0), ast(1), ast(2)) }),
            Op::Eq => self.binary(Z3_mk_eq, &args[0], &args[1]),
            Op::Less => self.binary(Z3_mk_lt, &args[0], &args[1]),
            Op::Sum(coefficients) => self.sum(coefficients, &args, sort),
            Op::Product => self.variadic(Z3_mk_mul, &args),
            Op::Integer(_) => unreachable!("integer operators are lowered"),
            Op::Compare(relation) => {
                let compare = match relation {
                    Relation::Eq => Z3_mk_eq,
                    Relation::Le => Z3_mk_le,
                    Relation::Lt => Z3_mk_lt,
                    Relation::Ne => unreachable!("atoms are never built with `Ne`"),
                };
                self.binary(compare, &args[0], &self.number(&Rational::ZERO, term.args()[0].sort()))
            }
            Op::Count(_) => unreachable!("the kernel removes every count"),
            Op::Forall(binder) => self.forall(&Term::bound(*binder), &args[0]),
        };
        self.translated.insert(term.clone(), translated.clone());
        translated
    }

    fn sum(&self, coefficients: &[Rational], args: &[Dynamic], sort: Sort) -> Dynamic {
        let mut summands = Vec::with_capacity(coefficients.len());
        for (arg, coefficient) in args.iter().zip(coefficients) {
            if *coefficient == Rational::ONE {
                summands.push(arg.clone());
            } else {
                summands.push(self.variadic(Z3_mk_mul, &[self.number(coefficient, sort), arg.clone()]));
            }
        }
        summands.push(self.number(&coefficients[args.len()], sort));
        self.variadic(Z3_mk_add, &summands)
    }

    /// That `body` holds for every `process` from 1 to the size.
    fn forall(&mut self, process: &Term, body: &Dynamic) -> Dynamic {
        let [first, process, last] = [&Term::id(1), process, &self.size.clone()].map(|term| self.translate(term));
        let bounds = [self.binary(Z3_mk_le, &first, &process), self.binary(Z3_mk_le, &process, &last)];
        let in_range = self.variadic(Z3_mk_and, &bounds);
        let body = self.binary(Z3_mk_implies, &in_range, body);
        // Safety: the binder and the body are held by their wrappers. There is one binder, and no pattern to read.
        self.own(unsafe {
            let bound = Z3_to_app(self.raw, process.get_z3_ast()).expect("a binder is a constant");
            Z3_mk_forall_const(self.raw, 0, 1, &bound, 0, std::ptr::null(), body.get_z3_ast())
        })
    }
}
