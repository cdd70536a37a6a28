//! Updates by `case`. One that only singles out cells becomes updates of those cells.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Pair, Reader, Rule, Scope, choice_name};
use crate::base::limits::MAX_NESTING;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Update, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, too_deep};
use crate::front::syntax::pest_support::Children;

/// The cell gets `value` if `condition` is the first to hold.
struct Arm {
    condition: Expr,
    value: Expr,
}

/// The arms that are about one cell.
struct Cell {
    subscripts: Vec<Expr>,
    arms: Vec<Arm>,
}

impl<'i> Reader<'i> {
    /// Adds the updates that a `case` comes to. With no `_` arm, the cells that no arm is about get any value.
    pub(super) fn case(
        &mut self,
        update: &Pair<'i>,
        mut scope: Scope,
        ticks: &[Variable],
        transition: &mut Transition,
    ) -> Imported<()> {
        let cell = update.required(Rule::cell);
        let span = self.text.span(update);
        let written: Vec<Name> = cell.all(Rule::expr).map(|index| self.case_binder(&index, &scope)).try_collect()?;
        let binders = scope.bind(&written)?;
        let target = self.operand(&cell, &scope)?;
        let symbol = self.symbol_named(&cell.required(Rule::upper))?;
        if symbol.is_const {
            self.document.notes.push(tree::note(format!("`{target}` is a const, so this update does nothing"), &span));
            return Ok(());
        }
        let mut arms = Vec::new();
        for arm in update.all(Rule::arm) {
            let (condition, value) =
                self.exprs(&arm, &scope)?.into_iter().collect_tuple().expect("an arm has two parts");
            arms.push(Arm { condition, value });
        }
        if arms.len() > MAX_NESTING {
            return Err(too_deep(&span));
        }
        for Arm { condition, .. } in &arms {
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
        if tree::same(&default, &target)
            && let Some(cells) = single_cells(&arms, &binders, &scope.parameters)
        {
            for Cell { subscripts, arms } in cells {
                let cell = tree::substitute(&target, &binders, &subscripts);
                transition.updates.push(tree::assignment(cell.clone(), first_that_holds(arms, cell), &span));
            }
        } else {
            let value = first_that_holds(arms, default);
            transition.updates.push(Update { binders, ..tree::assignment(target, value, &span) });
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
    arms.into_iter().rfold(default, |otherwise, arm| tree::conditional(arm.condition, arm.value, otherwise))
}

/// The arms for each cell, if each arm is about one cell and those cells surely differ.
fn single_cells(arms: &[Arm], binders: &[Name], movers: &[Name]) -> Option<Vec<Cell>> {
    let is_mover = |expr: &Expr| expr.as_name().is_some_and(|name| movers.iter().any(|mover| mover.text == name.text));
    let is_fixed = |expr: &Expr| matches!(expr.kind, Kind::Number(_));
    let mut cells: IndexMap<String, Cell> = IndexMap::new();
    for Arm { condition, value } in arms {
        let mut rest = condition.conjuncts();
        let mut pin = |binder: &Name| {
            let mut pins = rest.iter().enumerate().filter_map(|(k, part)| Some((k, equated_with(binder, part)?)));
            let (position, process) = pins.find(|(_, other)| is_mover(other) || is_fixed(other))?;
            rest.remove(position);
            Some(process.clone())
        };
        let subscripts: Vec<Expr> = binders.iter().map(&mut pin).collect::<Option<_>>()?;
        let here = |expr: &Expr| tree::substitute(expr, binders, &subscripts);
        let arm = Arm { condition: tree::all(rest.into_iter().map(here), &condition.span), value: here(value) };
        let cell = cells.entry(subscripts.iter().join(",")).or_insert(Cell { subscripts, arms: Vec::new() });
        cell.arms.push(arm);
    }
    // Two movers differ, and so do two fixed processes, but a mover may be a fixed process.
    let are_of_one_kind = cells.values().flat_map(|cell| &cell.subscripts).map(is_mover).all_equal();
    are_of_one_kind.then(|| cells.into_values().collect())
}

/// The other side, if `formula` is an equation with `binder` on one side.
fn equated_with<'a>(binder: &Name, formula: &'a Expr) -> Option<&'a Expr> {
    tree::sides(formula)
        .find(|(side, _)| side.as_name().is_some_and(|name| name.text == binder.text))
        .map(|(_, other)| other)
}
