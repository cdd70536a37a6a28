//! The Z3 context of the present thread.
//!
//! A context takes 30 MB, so the solvers of one piece of work share it. Each command starts on a new
//! thread and each parallel task is `isolated`, so no answer depends on what else a thread has done.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Once;

use z3_sys::*;

use crate::base::memory;

/// A Z3 context, which lives until its last solver is dropped.
pub(super) struct Session {
    pub context: z3::Context,
    pub raw: Z3_context,
    /// An interrupted context may drop assertions, so it is never used again.
    spoilt: Cell<bool>,
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
}

impl Session {
    /// The context of this thread, made anew if there is none or it is spoilt.
    pub fn current() -> Rc<Self> {
        CURRENT.with_borrow_mut(|current| {
            current.take_if(|session| session.is_spoilt());
            current.get_or_insert_with(|| Rc::new(Self::new())).clone()
        })
    }

    fn new() -> Self {
        memory::prepare_for_z3();
        // Models are only evaluated, so tidying them, which takes as long as making them, buys nothing.
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| z3::set_global_param("model.compact", "false"));
        // Safety: the context is new, and `z3::Context` becomes its only owner.
        unsafe {
            let config = Z3_mk_config().expect("Z3 starts");
            let raw = Z3_mk_context_rc(config).expect("Z3 starts");
            Z3_del_config(config);
            Z3_set_error_handler(raw, None);
            Self { context: z3::Context::from_raw(raw), raw, spoilt: Cell::new(false) }
        }
    }

    pub fn spoil(&self) {
        self.spoilt.set(true);
    }

    pub fn is_spoilt(&self) -> bool {
        self.spoilt.get()
    }
}

/// Runs `job` so that the solvers that it makes share nothing with any others.
pub fn isolated<R>(job: impl FnOnce() -> R) -> R {
    let outer = CURRENT.take();
    let result = job();
    CURRENT.set(outer);
    result
}
