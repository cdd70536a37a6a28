//! Each query as an SMT-LIB script, for whoever listens to [`QUERY_TARGET`].

use tracing::{Level, enabled, trace};

use super::smt::{Smt, isolated};
use super::{Answer, Solver};
use crate::base::budget::GaveUp;
use crate::logic::Term;

/// The target of the `tracing` events whose message is one solver query, as an SMT-LIB script. Their level is `TRACE`.
pub const QUERY_TARGET: &str = "throng::query";

/// Tells of the query that `solver` has just answered under the lowered `assumptions`.
pub(super) fn query(solver: &Solver, assumptions: &[Term], answer: &Result<Answer, GaveUp>) {
    if !enabled!(target: QUERY_TARGET, Level::TRACE) {
        return;
    }
    // In a context of its own, so that writing a query down changes no later answer.
    let assertions = isolated(|| {
        let mut printer = Smt::new(solver.lowering.size(), false, &solver.backend.budget);
        solver.asserted.iter().chain(assumptions).for_each(|formula| printer.assert(formula));
        printer.assertions()
    });
    let status = match answer {
        Ok(Answer::Sat) => "sat",
        Ok(Answer::Unsat) => "unsat",
        Err(_) => "unknown",
    };
    script(&format!("(set-info :status {status})\n{assertions}(check-sat)\n"));
}

/// Tells of a query that is a script already.
pub(super) fn script(text: &str) {
    trace!(target: QUERY_TARGET, "{text}");
}
