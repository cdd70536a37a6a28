//! Cubicle's transitions. A `case` that only singles out cells becomes updates of those cells.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Pair, Reader, Rule, Scope, choice_name};
use crate::base::limits::MAX_NESTING;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Update, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, too_deep};
use crate::front::syntax::pest_support::Children;

/// A condition, and the value if it is the first to hold.
type Arm = (Expr, Expr);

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
                continue;
            }
            let written = update.required(Rule::cell).required(Rule::upper);
            if self.symbol_named(&written)?.is_const {
                let message = format!("`{}` is a const, so it cannot be assigned", written.as_str());
                return Err(self.text.span(&written).error(message));
            }
            let (target, value) =
                (self.operand(&update.required(Rule::cell), &scope)?, self.exprs(&update, &scope)?.pop());
            let span = self.text.span(&update);
            transition.updates.push(Update { binders: Vec::new(), condition: None, target, value, span });
        }
        for tick in ticks {
            self.pick_anew(tick, &mut transition);
        }
        self.document.transitions.push(transition);
        Ok(())
    }

    fn case(
        &mut self,
        update: &Pair<'i>,
        mut scope: Scope,
        ticks: &[Variable],
        transition: &mut Transition,
    ) -> Imported<()> {
        let (cell, span) = (update.required(Rule::cell), self.text.span(update));
        let written: Vec<Name> = cell.all(Rule::expr).map(|index| self.case_binder(&index, &scope)).try_collect()?;
        let binders = scope.bind(&written)?;
        let target = self.operand(&cell, &scope)?;
        let symbol = self.symbol_named(&cell.required(Rule::upper))?;
        if symbol.is_const {
            self.document.notes.push(tree::note(format!("`{target}` is a const, so this update does nothing"), &span));
            return Ok(());
        }
        let arm =
            |arm: Pair<'i>| Ok(self.exprs(&arm, &scope)?.into_iter().collect_tuple().expect("an arm has two parts"));
        let arms: Vec<Arm> = update.all(Rule::arm).map(arm).collect::<Imported<_>>()?;
        if arms.len() > MAX_NESTING {
            return Err(too_deep(&span));
        }
        for (condition, _) in &arms {
            self.refuse_other_ticks(condition, true, ticks)?;
            self.refuse_other_ticks(condition, false, ticks)?;
        }
        let default = match update.optional(Rule::default_arm) {
            Some(arm) => self.expr(&arm.required(Rule::expr), &scope)?,
            None if arms.is_empty() => return Err(span.error("this `case` has no arm")),
            None => {
                let choice = choice_name(&Name::new(&symbol.name, &span));
                transition.choices.push(tree::variable(choice.clone(), binders.clone(), &symbol.type_name));
                Expr::reference(&choice, target.operands.clone())
            }
        };
        let cells = tree::same(&default, &target).then(|| single_cells(&arms, &binders, &scope.parameters)).flatten();
        match cells {
            Some(cells) => transition.updates.extend(cells.map(|(at, arms)| {
                let cell = tree::substitute(&target, &binders, &at);
                tree::assignment(cell.clone(), first_that_holds(arms, cell), &span)
            })),
            None => transition
                .updates
                .push(Update { binders, ..tree::assignment(target, first_that_holds(arms, default), &span) }),
        }
        Ok(())
    }

    fn case_binder(&self, index: &Pair, scope: &Scope) -> Imported<Name> {
        let only = index.clone().into_inner().exactly_one().ok().filter(|only| only.as_rule() == Rule::lower);
        let is_new = |name: &Name| scope.parameters.iter().all(|parameter| parameter.text != name.text);
        only.map(|only| self.text.name(&only)).filter(is_new).ok_or_else(|| {
            let error = self.text.span(index).error("a `case` writes every cell, so its index must be a new name");
            error.with_help("single out a cell with an arm such as `| j = x : ...`")
        })
    }
}

fn first_that_holds(arms: Vec<Arm>, default: Expr) -> Expr {
    arms.into_iter().rfold(default, |otherwise, (condition, value)| tree::conditional(condition, value, otherwise))
}

/// The arms for each cell, if each arm is about one cell and those cells surely differ.
fn single_cells(
    arms: &[Arm],
    binders: &[Name],
    movers: &[Name],
) -> Option<impl Iterator<Item = (Vec<Expr>, Vec<Arm>)> + use<>> {
    let is_mover = |expr: &Expr| expr.as_name().is_some_and(|name| movers.iter().any(|mover| mover.text == name.text));
    let is_fixed = |expr: &Expr| matches!(expr.kind, Kind::Number(_));
    let mut cells: IndexMap<String, (Vec<Expr>, Vec<Arm>)> = IndexMap::new();
    for (condition, value) in arms {
        let mut rest = condition.conjuncts();
        let mut pin = |binder: &Name| {
            let mut pins = rest.iter().enumerate().filter_map(|(k, part)| Some((k, equated_with(binder, part)?)));
            let (position, process) = pins.find(|(_, other)| is_mover(other) || is_fixed(other))?;
            rest.remove(position);
            Some(process.clone())
        };
        let at: Vec<Expr> = binders.iter().map(&mut pin).collect::<Option<_>>()?;
        let here = |expr: &Expr| tree::substitute(expr, binders, &at);
        let arm = (tree::all(rest.into_iter().map(here), &condition.span), here(value));
        cells.entry(at.iter().join(",")).or_insert((at, Vec::new())).1.push(arm);
    }
    let are_of_one_kind = cells.values().flat_map(|(at, _)| at).map(is_mover).all_equal();
    are_of_one_kind.then(|| cells.into_values())
}

/// The other side, if `formula` is an equation with `binder` on one side.
fn equated_with<'a>(binder: &Name, formula: &'a Expr) -> Option<&'a Expr> {
    tree::sides(formula)
        .find(|(side, _)| side.as_name().is_some_and(|name| name.text == binder.text))
        .map(|(_, other)| other)
}
