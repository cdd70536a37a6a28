//! Comparisons, and which sorts may meet in one.

use super::expressions::is_written_as_id;
use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::{Sort, Term};

/// A side of a comparison or a branch of an `if`, as it is written and as it is read.
struct Side<'a> {
    expr: &'a Expr,
    term: Term,
}

impl<'a> Elaborator<'a> {
    pub(super) fn comparison(&mut self, expr: &'a Expr, operator: Operator) -> Checked<Term> {
        let [left, right] = expr.operands.as_slice() else { unreachable!("a comparison has two sides") };
        let sides = self.alike(left, right, None, expr)?;
        self.spend_on_cases(&sides, &expr.span)?;
        let [a, b] = sides;
        if let Some(formula) =
            self.spelled_out(&a, operator, &b).or_else(|| self.spelled_out(&b, operator.mirrored(), &a))
        {
            return Ok(formula);
        }
        Ok(match operator {
            Operator::Eq => a.equals(&b),
            Operator::Ne => a.differs(&b),
            _ if !a.sort().is_numeric() => {
                return Err(expr.span.error(format!("{} has no order; use `=` or `!=`", self.describe(a.sort()))));
            }
            Operator::Lt => a.less(&b),
            Operator::Le => a.at_most(&b),
            Operator::Gt => b.less(&a),
            _ => b.at_most(&a),
        })
    }

    /// Two parts of `whole` whose sorts go together.
    pub(super) fn alike(
        &mut self,
        left: &'a Expr,
        right: &'a Expr,
        expected: Option<Sort>,
        whole: &Expr,
    ) -> Checked<[Term; 2]> {
        if expected.is_none() {
            self.reject_crossed_members(left, right, whole)?;
        }
        // The one that surely has a sort is read first, and settles which enum the other's members belong to.
        let is_swapped = self.may_be_member(left) && !self.may_be_member(right);
        let [first, second] = if is_swapped { [right, left] } else { [left, right] };
        let first = Side { expr: first, term: self.term(first, expected)? };
        let second = Side { expr: second, term: self.term(second, Some(first.term.sort()))? };
        let [left, right] = if is_swapped { [second, first] } else { [first, second] };

        let [a, b] = [left.term.sort(), right.term.sort()];
        let are_comparable = a == b || a.is_numeric() && b.is_numeric();
        if !are_comparable || self.is_a_slip(&left, &right, whole) || self.is_a_slip(&right, &left, whole) {
            return Err(whole.span.error(format!(
                "one side is {}, and the other {}",
                self.describe(a),
                self.describe(b)
            )));
        }
        self.require_one_kind(&left.term, &right.term, &whole.span)?;
        Ok([left.term, right.term])
    }

    fn may_be_member(&self, expr: &Expr) -> bool {
        match expr.as_name() {
            Some(name) => self.members.contains_key(name.text.as_str()) || self.meaning(&name.text).is_none(),
            None => matches!(expr.kind, Kind::If),
        }
    }

    /// Whether `side` is an id that makes no sense beside `other`, though both are numbers.
    fn is_a_slip(&self, side: &Side, other: &Side, whole: &Expr) -> bool {
        if !matches!(side.expr.kind, Kind::None) {
            return is_written_as_id(side.expr, &side.term) && other.term.sort() == Sort::Real;
        }
        // `none` goes with any computed id, as in `if i = N then none else i + 1`. Comparing a variable that holds
        // integers with it is more likely a slip.
        let is_variable =
            |name: &Name| matches!(self.meaning(&name.text), Some(Meaning::Variable(_) | Meaning::OwnVariable(_)));
        let is_counter =
            other.term.sort() == Sort::Int && matches!(&other.expr.kind, Kind::Reference(name) if is_variable(name));
        !other.term.sort().is_integral() || is_counter && !matches!(whole.kind, Kind::If)
    }
}
