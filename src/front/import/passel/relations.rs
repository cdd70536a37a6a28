//! Actions that leave a choice: the new values are chosen, and a guard says which will do.
//!
//! A cell keeps its value unless it is primed in a branch that the old state selects.

use itertools::Itertools;

use super::actions::{has_prime, is_primed, unprimed};
use super::symbols::{LOCATION, Mode, Symbols};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Update, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// A primed cell, with the quantifiers and the conditions that it stands under.
#[derive(Clone)]
struct Mention<'a> {
    cell: &'a Expr,
    binders: Vec<Name>,
    path: Vec<Expr>,
}

impl<'a> Mention<'a> {
    /// The primed cells in `self.cell`, which is any expression.
    fn collect(mut self, found: &mut Vec<Mention<'a>>) {
        let expr = self.cell;
        if is_primed(expr) {
            found.push(self.clone());
        }
        if let Kind::Forall(binders) | Kind::Exists(binders) = &expr.kind {
            self.binders.extend(binders.iter().cloned());
        }
        let branches = (matches!(expr.kind, Kind::If) || expr.is(Operator::Implies)) && !has_prime(&expr.operands[0]);
        for (position, cell) in expr.operands.iter().enumerate().filter(|(_, operand)| has_prime(operand)) {
            let mut inner = Mention { cell, ..self.clone() };
            if branches {
                let test = expr.operands[0].clone();
                inner.path.push(if position == 1 { test } else { tree::not(test) });
            }
            inner.collect(found);
        }
    }

    /// The formula that says that it is selected, and is about `process` if one is given.
    fn selects(&self, process: Option<&Name>) -> Expr {
        let path = tree::all(self.path.iter().cloned(), &self.cell.span);
        let subscript = self.cell.operands.first().and_then(Expr::as_name);
        let bound = subscript.filter(|name| self.binders.iter().any(|binder| binder.text == name.text));
        let selected = match (bound, process) {
            (Some(bound), Some(process)) => {
                tree::substitute(&path, std::slice::from_ref(bound), &[tree::named(process)])
            }
            (None, Some(process)) => {
                let is_subscript = tree::named(process).infix(Operator::Eq, self.cell.operands[0].clone());
                tree::all([path, is_subscript], &self.cell.span)
            }
            (_, None) => path,
        };
        tree::exists(&self.binders, selected)
    }
}

/// Adds choices, guards and updates that say the same as `conjuncts`.
pub fn add(conjuncts: &[&Expr], symbols: &Symbols, transition: &mut Transition) -> Imported<()> {
    let mut mentions = Vec::new();
    for cell in conjuncts {
        Mention { cell, binders: Vec::new(), path: Vec::new() }.collect(&mut mentions);
    }
    let mut updates = Vec::new();
    for variable in mentions.iter().map(|mention| mention.cell).unique_by(|cell| tree::referent(cell)) {
        let own =
            mentions.iter().filter(|mention| tree::referent(mention.cell) == tree::referent(variable)).collect_vec();
        let type_name = symbols.of(variable).expect("only a variable is primed").type_name;
        let type_name = if type_name == LOCATION { "int" } else { type_name };
        let update = update(&own);
        transition.choices.push(tree::variable(choice_for(variable), update.binders.clone(), type_name));
        updates.push(update);
    }
    let with_choices = |expr: &Expr| tree::rewrite(expr, &mut |part| as_choice(part, &transition.choices, symbols));
    transition.guards.extend(conjuncts.iter().map(|part| with_choices(part).into()));
    transition.updates.extend(updates.into_iter().map(|update| Update {
        condition: update.condition.as_ref().map(with_choices),
        value: update.value.as_ref().map(with_choices),
        ..update
    }));
    Ok(())
}

/// The choice that stands for `part`, if that is a primed cell.
fn as_choice(part: Expr, choices: &[Variable], symbols: &Symbols) -> Expr {
    if !is_primed(&part) {
        return part;
    }
    let name = choice_for(&part);
    let Some(choice) = choices.iter().find(|choice| choice.name.text == name.text) else { return part };
    let subscripts = part.operands.iter().take(choice.subscripts.len()).cloned();
    let chosen = tree::placed(Expr::reference(&choice.name, subscripts), &part.span);
    if symbols.has_type(&part, LOCATION) { numbered_mode(&chosen, &symbols.modes, 0) } else { chosen }
}

/// The type of locations has no name, so one is chosen by its position, which is `first` for `modes[0]`.
fn numbered_mode(position: &Expr, modes: &[Mode], first: usize) -> Expr {
    let half = modes.len() / 2;
    let span = &position.span;
    if half == 0 {
        return tree::named(&Name::new(&modes[0].name, span));
    }
    let is_early = position.clone().infix(Operator::Lt, Expr::number(((first + half) as i64).into(), span));
    let (early, late) = modes.split_at(half);
    tree::conditional(is_early, numbered_mode(position, early, first), numbered_mode(position, late, first + half))
}

/// The name of the choice for a cell's new value. No name in the file starts with `_`.
fn choice_for(cell: &Expr) -> Name {
    Name::new(format!("_new_{}", tree::referent(&unprimed(cell)).unwrap_or_default()), &cell.span)
}

/// The update of one variable, whose value still has a prime.
fn update(mentions: &[&Mention]) -> Update {
    let cell = mentions[0].cell;
    let span = &mentions[0].cell.span;
    let is_fixed = |mention: &&Mention| {
        tree::same(mention.cell, cell)
            && tree::mentioned(&mention.binders, cell).is_empty()
            && !cell.operands.iter().any(has_prime)
    };
    let selected = |process: Option<&Name>| {
        let cases = mentions.iter().map(|mention| mention.selects(process)).unique_by(Expr::to_string).collect_vec();
        if cases.iter().any(tree::is_true) { Expr::truth(true, span) } else { Expr::any(cases, span) }
    };
    if mentions.iter().all(is_fixed) {
        return tree::assignment(unprimed(cell), tree::conditional(selected(None), cell.clone(), unprimed(cell)), span);
    }
    let process = Name::new("_k", span);
    let any_cell = Expr::new(cell.kind.clone(), [tree::named(&process)], span);
    let condition = Some(selected(Some(&process)));
    Update { binders: vec![process], condition, ..tree::assignment(unprimed(&any_cell), any_cell, span) }
}
