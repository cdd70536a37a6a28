//! `select`: a copy of the edge for each value, or else a choice or a further mover.

use super::ast::{Binding, Edge};
use super::size::Range;
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Transition;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// A `select` over more values than this is a choice, and no longer an edge for each value.
const MOST_COPIES: usize = 16;
/// The same in a system as it is written. A copy knows its value, so its loops and subscripts are plain numbers.
const MOST_COPIES_AS_WRITTEN: usize = 512;
/// Each selected process that is a mover multiplies the copies of an edge.
const MOST_MOVERS: usize = 3;

/// One way to settle a `select`.
struct Selection {
    value: Value,
    /// With the mover or the choice that `value` names.
    transition: Transition,
}

impl<'a> Translator<'a> {
    /// At most `room` copies of the edge, one for each way to settle `selects`.
    pub fn select(
        &mut self,
        edge: &'a Edge,
        selects: &'a [Binding],
        transition: Transition,
        room: usize,
    ) -> Imported<Vec<Transition>> {
        let Some((Binding { name, of }, rest)) = selects.split_first() else {
            return self.edge(edge, transition);
        };
        let range = self.range(of)?;
        let selections = self.selections(name, &range, edge, transition, room)?;
        let room = room / selections.len().max(1);
        let mut copies = Vec::new();
        for Selection { value, transition } in selections {
            let with_value = |this: &mut Self| {
                this.define(name, Entity::Value(value))?;
                this.select(edge, rest, transition, room)
            };
            copies.extend(self.nested(&name.span, |this| this.inside(this.scope, with_value))?);
        }
        Ok(copies)
    }

    fn selections(
        &mut self,
        name: &Name,
        range: &Range,
        edge: &Edge,
        mut transition: Transition,
        room: usize,
    ) -> Imported<Vec<Selection>> {
        let most = match self.may_choose(edge) {
            true if self.reading.is_flat() => room.min(MOST_COPIES_AS_WRITTEN),
            true => room.min(MOST_COPIES),
            false => room,
        };
        if let Some(values) = range.values(most) {
            let copy = |value| Selection { value: Value::number(value, &name.span), transition: transition.clone() };
            return Ok(values.into_iter().map(copy).collect());
        }
        if self.hears_broadcast(edge) {
            let text = "an edge that receives a broadcast can `select` only from a small range of a fixed size";
            return Err(name.span.error(text));
        }
        let value = match range.id_offset() {
            Some(offset) if self.is_urgent(edge) && transition.movers.len() < MOST_MOVERS => {
                return self.as_mover(name, &offset, transition);
            }
            Some(offset) => Value { expr: self.choose_process(name, edge, &mut transition)?, sort: Sort::Id(offset) },
            None => Value::integer(self.choose_integer(name, range, &mut transition)?),
        };
        Ok(vec![Selection { value, transition }])
    }

    /// In `.rha`, a transition chooses no value if it is on an urgent channel or receives a broadcast.
    pub fn may_choose(&self, edge: &Edge) -> bool {
        !self.is_urgent(edge) && !self.hears_broadcast(edge)
    }

    /// The selected process is one that takes part already, or else one more mover.
    fn as_mover(&mut self, name: &Name, offset: &Rational, mut transition: Transition) -> Imported<Vec<Selection>> {
        let id = |process: &Name| Value { expr: tree::named(process), sort: Sort::Id(offset.clone()) };
        let mover = self.bind(name, Range::up_to_processes(Rational::ONE))?;
        let mut selections = Vec::new();
        for known in self.own_process().into_iter().chain(&transition.movers) {
            selections.push(Selection { value: id(known), transition: transition.clone() });
        }
        transition.movers.push(mover.clone());
        selections.push(Selection { value: id(&mover), transition });
        Ok(selections)
    }

    fn choose_integer(&mut self, name: &Name, range: &Range, transition: &mut Transition) -> Imported<Expr> {
        let span = &name.span;
        let choice = self.bind(name, range.clone())?;
        let above = range.lower.to_expr(span).infix(Operator::Le, tree::named(&choice));
        let below = tree::named(&choice).infix(Operator::Le, range.upper.to_expr(span));
        transition.guards.push(Expr::all([above, below], span).into());
        transition.choices.push(tree::variable(choice.clone(), Vec::new(), "int"));
        Ok(tree::named(&choice))
    }

    fn choose_process(&mut self, name: &Name, edge: &Edge, transition: &mut Transition) -> Imported<Expr> {
        let process = self.bind(name, Range::up_to_processes(Rational::ONE))?;
        // Movers are distinct, so the selected process can be one only if there is no other.
        if self.own_process().is_none() && edge.sync.is_none() && transition.movers.is_empty() {
            transition.movers.push(process.clone());
        } else {
            let none = Expr::new(Kind::None, [], &name.span);
            transition.guards.push(tree::named(&process).infix(Operator::Ne, none).into());
            transition.choices.push(tree::variable(process.clone(), Vec::new(), "index"));
        }
        Ok(tree::named(&process))
    }
}
