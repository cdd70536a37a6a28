//! Cubicle's transitions.

use itertools::Itertools;

use super::{Pair, Reader, Rule, Scope};
use crate::front::import::Imported;
use crate::front::syntax::ast::{Transition, Update};
use crate::front::syntax::pest_support::Children;

impl<'i> Reader<'i> {
    pub(super) fn transition(&mut self, item: &Pair<'i>) -> Imported<()> {
        let mut scope = self.scope_of(item)?;
        let mut transition = Transition::empty(&self.text.span(item));
        transition.name = Some(self.text.name(&item.required(Rule::title)));
        transition.movers = scope.parameters.clone();
        let mut ticks = Vec::new();
        if let Some(guard) = self.exprs(item, &scope)?.pop() {
            ticks = self.ticks_of(&guard)?;
            transition.guards.push(guard.into());
        }
        for binding in item.all(Rule::binding) {
            let value = self.expr(&binding.required(Rule::expr), &scope)?;
            scope.values.push((binding.required(Rule::lower).as_str().to_owned(), value.into()));
        }
        let targets = item.all(Rule::update).map(|update| update.required(Rule::cell).required(Rule::upper));
        if let Some(again) = targets.duplicates_by(Pair::as_str).next() {
            let error = self.text.span(&again).error(format!("this transition already updates `{}`", again.as_str()));
            return Err(error.with_help("one `case` can write several cells"));
        }
        for update in item.all(Rule::update) {
            if update.has(Rule::kw_case) {
                self.case(&update, scope.clone(), &ticks, &mut transition)?;
            } else {
                transition.updates.push(self.assignment(&update, &scope)?);
            }
        }
        for tick in ticks {
            self.pick_anew(tick, &mut transition);
        }
        self.document.transitions.push(transition);
        Ok(())
    }

    /// `cell := value`, or `cell := ?`.
    fn assignment(&self, update: &Pair<'i>, scope: &Scope) -> Imported<Update> {
        let cell = update.required(Rule::cell);
        let written = cell.required(Rule::upper);
        if self.symbol_named(&written)?.is_const {
            let message = format!("`{}` is a const, so it cannot be assigned", written.as_str());
            return Err(self.text.span(&written).error(message));
        }
        let target = self.operand(&cell, scope)?;
        let value = self.exprs(update, scope)?.pop();
        Ok(Update { binders: Vec::new(), condition: None, target, value, span: self.text.span(update) })
    }
}
