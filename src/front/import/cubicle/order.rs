//! The order of `proc` values that are no processes.
//!
//! Cubicle lets such a value lie between two processes. Our processes are 1 to N, which leaves no id between them.

use super::{Reader, formulas};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Operator};

impl Reader<'_> {
    /// Refuses `<` on a stored `proc` value, if no idle process can stand in for one that lies between two others.
    pub(super) fn refuse_order_of_outsiders(&self) -> Imported<()> {
        let is_order = |part: &&Expr| {
            matches!(part.kind, Kind::Infix(Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge))
                && part.operands.iter().any(|side| self.is_pointer(side))
        };
        let Some(comparison) = formulas(&self.document).into_iter().flat_map(tree::parts).find(is_order) else {
            return Ok(());
        };
        if self.starts_outside()? || self.size.is_some() && self.has_arbitrary_pointer() {
            let message = "ordering a `proc` value is not supported where it may be none of the processes";
            let help = "Cubicle lets such a value lie between two processes";
            return Err(comparison.span.error(message).with_help(help));
        }
        Ok(())
    }

    /// The variables and consts of type `proc`.
    fn pointers(&self) -> impl Iterator<Item = &str> {
        let variables = self.document.globals.iter().chain(&self.document.parameters);
        variables.filter(|variable| variable.type_name.text == "id").map(|variable| variable.name.text.as_str())
    }

    fn is_pointer(&self, term: &Expr) -> bool {
        self.pointers().any(|name| tree::referent(term) == Some(name))
    }

    /// Whether `init` says that some pointer differs from every process.
    fn starts_outside(&self) -> Imported<bool> {
        for formula in &self.document.initially {
            let Kind::Forall(binders) = &formula.kind else { continue };
            let excludes = |pointer: &Expr, process: &Expr| {
                let is_any =
                    |name: &str| binders.iter().any(|binder| binder.text == name) && !tree::mentions(pointer, name);
                self.is_pointer(pointer) && tree::referent(process).is_some_and(is_any)
            };
            for part in self.normal_form(&formula.operands[0], true)?.conjuncts() {
                if let (Kind::Infix(Operator::Ne), [a, b]) = (&part.kind, part.operands.as_slice())
                    && (excludes(a, b) || excludes(b, a))
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether some pointer is left open by `init`, or gets any value in a step.
    fn has_arbitrary_pointer(&self) -> bool {
        let is_set = |name: &str| {
            let mut parts = self.document.initially.iter().flat_map(tree::parts);
            parts.any(|part| tree::sides(part).any(|(side, _)| tree::referent(side) == Some(name)))
        };
        let is_chosen = self.document.transitions.iter().any(|transition| {
            transition.choices.iter().any(|choice| choice.type_name.text == "id")
                || transition.updates.iter().any(|update| update.value.is_none() && self.is_pointer(&update.target))
        });
        is_chosen || !self.pointers().all(is_set)
    }
}
