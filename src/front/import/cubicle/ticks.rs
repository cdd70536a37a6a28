//! Ticks: consts that a guard requires to be positive.
//!
//! Cubicle searches backward, and eliminates `C` from each preimage that holds `0 < C`. Read forward, such a step
//! picks a new `C`, which its guard and its updates see, and which lasts until the next such step.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Reader, choice_name, formulas};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Variable};
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Rational;

impl Reader<'_> {
    /// The consts that a step with this guard picks anew.
    pub(super) fn ticks_of(&self, guard: &Expr) -> Imported<Vec<Variable>> {
        if self.document.parameters.is_empty() {
            return Ok(Vec::new());
        }
        let normal = self.normal_form(guard, true)?;
        let ticks = normal.conjuncts().into_iter().filter_map(|part| self.required_positive(part));
        let ticks = ticks.unique_by(|tick| &tick.name.text).cloned().collect_vec();
        self.refuse_other_ticks(guard, true, &ticks)?;
        Ok(ticks)
    }

    /// Refuses `0 < C` in what it takes for `formula` to have this `truth`, unless `C` is one of `ticks`.
    ///
    /// Cubicle eliminates `C` there too, but only on some branches of its search.
    pub(super) fn refuse_other_ticks(&self, formula: &Expr, truth: bool, ticks: &[Variable]) -> Imported<()> {
        if self.document.parameters.is_empty() {
            return Ok(());
        }
        for part in tree::parts(&self.normal_form(formula, truth)?) {
            let Some(Variable { name, .. }) = self.required_positive(part) else { continue };
            if ticks.iter().all(|tick| tick.name.text != name.text) {
                let name = &name.text;
                let message =
                    format!("this test of `0 < {name}` is not supported: Cubicle may pick a new `{name}` here");
                return Err(part.span.error(message).with_help(format!(
                    "for a new value, make `0 < {name}` a conjunct of `requires`, outside any quantifier; \
                     for one that stays, declare `var {name}`"
                )));
            }
        }
        Ok(())
    }

    /// The const `C`, if `literal` comes to `0 < C`.
    fn required_positive(&self, literal: &Expr) -> Option<&Variable> {
        let (less, greater) = match (&literal.kind, literal.operands.as_slice()) {
            (Kind::Infix(Operator::Lt), [less, greater]) | (Kind::Infix(Operator::Gt), [greater, less]) => {
                (less, greater)
            }
            _ => return None,
        };
        let mut difference = BTreeMap::new();
        add_terms(greater, &Rational::ONE, &mut difference);
        add_terms(less, &-&Rational::ONE, &mut difference);
        let (name, factor) = difference.into_iter().filter(|(_, factor)| !factor.is_zero()).exactly_one().ok()?;
        // Cubicle takes `-1 * C < 0` as it stands.
        if factor.sign().is_lt() || !tree::mentions(greater, &name) {
            return None;
        }
        self.document.parameters.iter().find(|parameter| parameter.name.text == name)
    }

    /// Makes `transition` choose a value for `tick`, use that throughout, and store it.
    pub(super) fn pick_anew(&mut self, tick: Variable, transition: &mut Transition) {
        let choice = choice_name(&tick.name);
        let with_choice = |expr: &mut Expr| {
            *expr = tree::substitute(expr, std::slice::from_ref(&tick.name), &[tree::named(&choice)]);
        };
        for guard in &mut transition.guards {
            with_choice(&mut guard.formula);
        }
        for update in &mut transition.updates {
            with_choice(&mut update.target);
            update.value.iter_mut().for_each(with_choice);
        }
        transition.updates.push(tree::assignment(tree::named(&tick.name), tree::named(&choice), &transition.span));
        self.ticks.insert(tick.name.text.clone());
        transition.choices.push(Variable { name: choice, ..tick });
    }

    /// A const that some step picks anew is a variable. If nothing reads the stored value, it stays out of the state.
    pub(super) fn make_ticks_variables(&mut self) {
        let ticks = self.document.parameters.extract_if(.., |parameter| self.ticks.contains(&parameter.name.text));
        for tick in ticks.collect_vec() {
            let name = tick.name.text.as_str();
            if formulas(&self.document).into_iter().any(|formula| tree::mentions(formula, name)) {
                self.document.globals.push(tick);
                continue;
            }
            for transition in &mut self.document.transitions {
                transition.updates.retain(|update| tree::referent(&update.target) != Some(name));
            }
        }
    }
}

/// Adds `factor * term` to `sum`, which has a coefficient for each summand as written, and for `1`.
fn add_terms(term: &Expr, factor: &Rational, sum: &mut BTreeMap<String, Rational>) {
    let number = |expr: &Expr| tree::evaluate(expr, &|_| None);
    let mut add = |summand: String, amount: &Rational| {
        let coefficient = sum.entry(summand).or_insert(Rational::ZERO);
        *coefficient = &*coefficient + amount;
    };
    match (&term.kind, term.operands.as_slice()) {
        (Kind::Number(value), _) => add("1".to_owned(), &(factor * value)),
        (Kind::Negate, [inner]) => add_terms(inner, &-factor, sum),
        (Kind::Infix(Operator::Add), [a, b]) => {
            add_terms(a, factor, sum);
            add_terms(b, factor, sum);
        }
        (Kind::Infix(Operator::Sub), [a, b]) => {
            add_terms(a, factor, sum);
            add_terms(b, &-factor, sum);
        }
        (Kind::Infix(Operator::Mul), [a, b]) => match (number(a), number(b)) {
            (Some(value), _) => add_terms(b, &(factor * &value), sum),
            (_, Some(value)) => add_terms(a, &(factor * &value), sum),
            _ => add(term.to_string(), factor),
        },
        _ => add(term.to_string(), factor),
    }
}
