//! A count that is compared with a small number, as a statement about so many distinct processes.
//!
//! That form needs no arithmetic, the cutoff applies to it, and its counterexamples are cubes.

use itertools::Itertools;

use super::Elaborator;
use crate::base::limits::MAX_QUANTIFIED;
use crate::front::syntax::expr::Operator;
use crate::logic::{BinderId, Op, Term};

/// Beyond this many processes, reasoning about the number is quicker than naming them.
const MOST_NAMED: usize = 5;

impl Elaborator<'_> {
    /// `count operator limit` with quantifiers in place of the count, if the limit is a small whole number.
    pub(super) fn spelled_out(&mut self, count: &Term, operator: Operator, limit: &Term) -> Option<Term> {
        let Op::Count(binder) = *count.op() else { return None };
        let body = &count.args()[0];
        let Ok(limit) = usize::try_from(limit.as_value()?.to_i64()?) else {
            return Some(Term::truth(matches!(operator, Operator::Ge | Operator::Gt | Operator::Ne)));
        };
        let named = limit + usize::from(!matches!(operator, Operator::Ge | Operator::Lt));
        // Only this form of a count that time can change may stand in an invariant.
        let is_wanted = named <= MOST_NAMED || self.model.reads_continuous(body);
        if !is_wanted || self.scope.width + named + body.quantifier_depth() > MAX_QUANTIFIED {
            return None;
        }
        let mut at_least = |wanted: usize| self.at_least(wanted, binder, body);
        Some(match operator {
            Operator::Ge => at_least(limit),
            Operator::Gt => at_least(limit + 1),
            Operator::Le => at_least(limit + 1).not(),
            Operator::Lt => at_least(limit).not(),
            _ => at_least(limit).and(&at_least(limit + 1).not()).with_sign(operator == Operator::Eq),
        })
    }

    fn at_least(&mut self, wanted: usize, binder: BinderId, body: &Term) -> Term {
        let binders = (0..wanted).map(|_| self.binder_like(binder)).collect_vec();
        let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
        let each = processes.iter().map(|process| body.bind(&[binder], std::slice::from_ref(process)));
        Term::exists(&binders, Term::all([Term::distinct(&processes)].into_iter().chain(each)))
    }
}
