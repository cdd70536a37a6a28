//! Locations and edges.

use itertools::Itertools;

use super::arrays::{Dimension, Place, Role};
use super::ast::{Binding, Edge, Form, Node, State};
use super::size::Range;
use super::translator::{Entity, Instance, Translator};
use super::value::{Sort, Value};
use crate::import::{Imported, tree};
use crate::limits::MAX_UNROLLED;
use crate::logic::Rational;
use crate::syntax::ast::{Flow, Location, Sync, Transition};
use crate::syntax::expr::{Expr, Kind, Name, Operator};

/// A `select` over more values than this is a choice, and no longer an edge for each value.
const MOST_COPIES: usize = 16;

impl<'a> Translator<'a> {
    pub fn fill(&mut self, Instance { automaton, template, scope }: Instance<'a>) -> Imported<()> {
        let initial = &template.initial;
        if template.states.iter().all(|state| state.name.text != initial.text) {
            return Err(initial.span.error(format!("there is no location `{}`", initial.text)));
        }
        self.owner = Some(automaton);
        for state in &template.states {
            let location = self.inside(scope, |this| this.location(state, initial))?;
            self.document.automata[automaton].locations.push(location);
        }
        for edge in &template.edges {
            let (sources, target) = (vec![edge.source.clone()], Some(edge.target.clone()));
            let transition = Transition { sources, target, ..Transition::empty(&edge.span) };
            let copies = self.inside(scope, |this| this.select(edge, &edge.selects, transition, MAX_UNROLLED))?;
            self.document.automata[automaton].transitions.extend(copies);
        }
        self.owner = None;
        Ok(())
    }

    fn location(&mut self, state: &'a State, initial: &Name) -> Imported<Location> {
        let (mut invariants, mut flows) = (Vec::new(), Vec::new());
        for part in state.invariants.iter().flat_map(Node::conjuncts) {
            match (&part.form, part.operands.as_slice()) {
                (Form::Binary(symbol), [rate, value]) if symbol.text == "==" && matches!(rate.form, Form::Rate) => {
                    let (variable, value) = (self.pure(&rate.operands[0])?.expr, self.pure(value)?.into_real());
                    flows.push(Flow {
                        variable,
                        lower: Some(value.clone()),
                        upper: Some(value),
                        span: part.span.clone(),
                    });
                }
                _ => invariants.push(self.formula(part)?),
            }
        }
        let (name, initial) = (state.name.clone(), state.name.text == initial.text);
        Ok(Location { name, initial, urgency: state.urgency, invariants, stops: Vec::new(), flows })
    }

    /// At most `room` copies of the edge, one for each way to settle `selects`.
    fn select(
        &mut self,
        edge: &'a Edge,
        selects: &'a [Binding],
        mut transition: Transition,
        room: usize,
    ) -> Imported<Vec<Transition>> {
        let Some((Binding { name, of }, rest)) = selects.split_first() else {
            return Ok(vec![self.edge(edge, transition)?]);
        };
        let range = self.range(of)?;
        let with = |this: &mut Self, value, transition, room| {
            this.nested(&name.span, |this| {
                this.inside(this.scope, |this| {
                    this.define(name, Entity::Value(value))?;
                    this.select(edge, rest, transition, room)
                })
            })
        };
        let Some(values) = range.values(room.min(MOST_COPIES)) else {
            let value = self.choose(name, &range, edge, &mut transition)?;
            return with(self, value, transition, room);
        };
        let copies = values
            .iter()
            .map(|value| with(self, Value::number(value.clone(), &name.span), transition.clone(), room / values.len()));
        copies.flatten_ok().collect()
    }

    fn choose(&mut self, name: &Name, range: &Range, edge: &Edge, transition: &mut Transition) -> Imported<Value> {
        let span = &name.span;
        let Some(offset) = range.id_offset() else {
            let choice = self.bind(name, range.clone())?;
            let (lower, upper) = (range.lower.to_expr(span), range.upper.to_expr(span));
            let bounds =
                [lower.infix(Operator::Le, tree::named(&choice)), tree::named(&choice).infix(Operator::Le, upper)];
            transition.guards.push(Expr::all(bounds, span).into());
            transition.choices.push(tree::variable(choice.clone(), Vec::new(), "int"));
            return Ok(Value::integer(tree::named(&choice)));
        };
        let process = self.bind(name, Range::up_to_processes(Rational::ONE))?;
        let is_single = self.owner.is_some_and(|owner| self.document.automata[owner].process.is_none());
        // Movers are distinct, so the selected process can be one only if there is no other.
        if is_single && edge.sync.is_none() && transition.movers.is_empty() {
            transition.movers.push(process.clone());
        } else {
            transition.guards.push(tree::named(&process).infix(Operator::Ne, Expr::new(Kind::None, [], span)).into());
            transition.choices.push(tree::variable(process.clone(), Vec::new(), "index"));
        }
        Ok(Value { expr: tree::named(&process), sort: Sort::Id(offset) })
    }

    fn edge(&mut self, edge: &'a Edge, mut transition: Transition) -> Imported<Transition> {
        for guard in &edge.guards {
            transition.guards.push(self.formula(guard)?.into());
        }
        transition.sync = edge.sync.as_ref().map(|(channel, sends)| self.sync(channel, *sends)).transpose()?;
        edge.updates.iter().try_for_each(|update| self.run(update))?;
        transition.updates.extend(self.writes.drain(..).map(|(cell, value)| {
            let span = cell.span.clone();
            tree::assignment(cell, value, &span)
        }));
        Ok(transition)
    }

    fn sync(&mut self, node: &'a Node, sends: bool) -> Imported<Sync> {
        let (array, subscripts) = match self.entity(node)? {
            _ if !self.writes.is_empty() => return Err(node.span.error("a variable cannot change here")),
            Entity::Place(Place { array, subscripts })
                if array.role == Role::Channel && subscripts.len() == array.dimensions.len() =>
            {
                (array, subscripts)
            }
            _ => return Err(node.span.error("expected a single channel")),
        };
        let subscript = match (array.dimensions.first(), subscripts.into_iter().next()) {
            (Some(Dimension::Processes { offset, .. }), Some(subscript)) => Some(subscript.less(offset)),
            _ => None,
        };
        let channel = Name::new(tree::referent(&array.cells[0].expr).unwrap_or_default(), &node.span);
        Ok(Sync { channel, sends, subscript })
    }
}
