//! The formulas about one state: `init`, `unsafe` and `invariant`.

use itertools::Itertools;

use super::{Pair, Reader, Rule};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Property;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::front::syntax::pest_support::Children;
use crate::model::PropertyKind;

impl<'i> Reader<'i> {
    /// Each conjunct holds for all values of the parameters, which may coincide.
    pub(super) fn init(&mut self, item: &Pair<'i>) -> Imported<()> {
        if !self.document.initially.is_empty() {
            return Err(self.text.span(&item.required(Rule::kw_init)).error("there is already an `init`"));
        }
        let scope = self.scope_of(item)?;
        let formula = self.expr(&item.required(Rule::expr), &scope)?;
        if matches!(self.normal_form(&formula, true)?.kind, Kind::Forall(binders) if binders.len() > 1) {
            let error =
                formula.span.error("this `<>` is not supported: in `init`, Cubicle lets the processes coincide");
            return Err(
                error.with_help("write `init (x y) { ... }`, and for distinct ones `init (x y) { x = y || ... }`")
            );
        }
        let conjuncts = formula.conjuncts().into_iter().map(|part| tree::forall(&scope.parameters, part.clone()));
        self.document.initially.extend(conjuncts);
        Ok(())
    }

    /// An `invariant` is proved like any lemma, never assumed.
    pub(super) fn lemma(&mut self, item: &Pair<'i>) -> Imported<()> {
        let formula = self.never(item)?;
        let name = Name::new(format!("invariant_{}", self.document.properties.len() + 1), &formula.span);
        self.document.properties.push(Property { name, kind: PropertyKind::Lemma, formula });
        Ok(())
    }

    /// That no distinct processes satisfy the formula of an `unsafe` or an `invariant`.
    pub(super) fn never(&self, item: &Pair<'i>) -> Imported<Expr> {
        let span = self.text.span(item);
        let scope = self.scope_of(item)?;
        let mut bad = self.expr(&item.required(Rule::expr), &scope)?;
        if item.has(Rule::kw_unsafe) {
            self.refuse_other_ticks(&bad, true, &[])?;
        }
        let mut processes = scope.parameters;
        let mut normal = self.normal_form(&bad, true)?;
        // A leading `exists` only adds parameters, so its processes differ from the others too.
        if let Kind::Exists(binders) = normal.kind.clone() {
            let range = tree::distinct(&binders).collect_vec();
            let body = normal.operands[0].conjuncts().into_iter();
            bad = tree::all(body.filter(|part| !range.iter().any(|pair| tree::same(part, pair))).cloned(), &span);
            normal = bad.clone();
            processes.extend(binders);
        }
        let mut cases = vec![bad];
        self.add_smaller_cases(&normal, &processes, &mut cases)?;
        let never = |case: Expr| {
            let named = tree::mentioned(&processes, &case);
            if named.is_empty() {
                // The text describes the bad states. A `not` with the very place of its operand tells a report so.
                let case = tree::placed(case, &span);
                return if matches!(case.kind, Kind::Truth(_)) { case.negation() } else { tree::opposite(case) };
            }
            let good = tree::implies(tree::all(tree::distinct(&named), &span), tree::opposite(case));
            tree::placed(tree::forall(&named, good), &span)
        };
        Ok(tree::all(cases.into_iter().unique_by(Expr::to_string).map(never), &span))
    }

    /// Adds what is left of `bad` without each choice among `processes`.
    ///
    /// Cubicle takes each disjunct by itself, so one needs only as many processes as it mentions.
    fn add_smaller_cases(&self, bad: &Expr, processes: &[Name], cases: &mut Vec<Expr>) -> Imported<()> {
        let processes = tree::mentioned(processes, bad);
        for (position, process) in processes.iter().enumerate() {
            if let Some(smaller) = without(bad, process) {
                self.add_smaller_cases(&smaller, &processes[position + 1..], cases)?;
                cases.push(self.growth.admit(smaller)?);
            }
        }
        Ok(())
    }
}

/// The disjuncts of `formula`, which is in negation normal form, that do not mention `process`, if it has any.
fn without(formula: &Expr, process: &Name) -> Option<Expr> {
    let parts = formula.operands.iter().map(|part| without(part, process));
    match formula.kind {
        Kind::Infix(Operator::And) => Some(Expr::all(parts.collect::<Option<Vec<_>>>()?, &formula.span)),
        Kind::Infix(Operator::Or) => parts.flatten().reduce(|a, b| a.infix(Operator::Or, b)),
        _ => (!tree::mentions(formula, &process.text)).then(|| formula.clone()),
    }
}
