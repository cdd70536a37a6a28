//! UPPAAL's text to its syntax tree: the templates and their instances.

use itertools::Itertools;

use super::ast::{Binding, Edge, Form, Instantiation, Node, State, Synchronisation, Template};
use super::parse::{Pair, Reader, Rule};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Urgency;
use crate::front::syntax::pest_support::Children;

/// The note on a location's rate, which only stochastic queries read.
pub const IGNORED_RATE: &str = "an exponential rate changes no run, and is ignored";

impl Reader<'_> {
    /// A `process`, which comes after so many global declarations.
    pub fn template(self, item: &Pair, globals: usize) -> Imported<Template> {
        let mut states = Vec::new();
        for state in item.all(Rule::state) {
            if let Some(rate) = state.optional(Rule::exit_rate) {
                self.notes.borrow_mut().push(tree::note(IGNORED_RATE, &self.text.span(&rate)));
            }
            states.push(State {
                name: self.name(&state),
                urgency: Urgency::Ordinary,
                invariants: self.listed(&state)?,
            });
        }
        for (rule, urgency) in [(Rule::urgent, Urgency::Urgent), (Rule::committed, Urgency::Committed)] {
            for name in item.all(rule).flat_map(|list| self.text.names(&list, Rule::name)) {
                let Some(state) = states.iter_mut().find(|state| state.name.text == name.text) else {
                    return Err(name.span.error(format!("there is no location `{}`", name.text)));
                };
                state.urgency = urgency;
            }
        }
        let mut edges: Vec<Edge> = Vec::new();
        for edge in item.all(Rule::edge) {
            edges.push(self.edge(&edge, edges.last())?);
        }
        let name = self.name(item);
        let initial = self.name(&item.required(Rule::initial));
        Ok(Template {
            name,
            globals,
            parameters: self.parameters(item)?,
            declarations: self.declarations(item)?,
            states,
            initial,
            edges,
        })
    }

    /// An edge with no source has that of the one before it.
    fn edge(self, edge: &Pair, previous: Option<&Edge>) -> Imported<Edge> {
        let mut ends = self.text.names(edge, Rule::name);
        let span = self.text.span(edge);
        let target = ends.pop().expect("an edge has a target");
        let source = ends.pop().or_else(|| previous.map(|edge| edge.source.clone()));
        Ok(Edge {
            source: source.ok_or_else(|| span.error("this edge has no source"))?,
            target,
            selects: self.selects(edge)?,
            guards: edge.optional(Rule::guard).map_or(Ok(Vec::new()), |guard| self.listed(&guard))?,
            sync: self.sync(edge)?,
            updates: self.listed(edge)?,
            span,
        })
    }

    pub fn selects(self, parent: &Pair) -> Imported<Vec<Binding>> {
        parent
            .all(Rule::selects)
            .flat_map(|list| list.all(Rule::binding))
            .map(|binding| self.binding(&binding))
            .collect()
    }

    pub fn binding(self, pair: &Pair) -> Imported<Binding> {
        Ok(Binding { name: self.name(pair), of: self.type_in(pair)? })
    }

    pub fn sync(self, parent: &Pair) -> Imported<Option<Synchronisation>> {
        let Some(sync) = parent.optional(Rule::sync) else { return Ok(None) };
        Ok(Some(Synchronisation { channel: self.channel(&sync)?, sends: sync.has(Rule::send) }))
    }

    /// The name in `parent`, with its subscripts.
    pub fn channel(self, parent: &Pair) -> Imported<Node> {
        let inner = self.deeper(parent)?;
        let name = self.name(parent);
        let mut channel = Node::new(Form::Name(name.clone()), [], &name.span);
        for subscript in parent.all(Rule::subscript) {
            channel = inner.postfix(channel, &subscript)?;
        }
        Ok(channel)
    }

    pub fn instantiation(self, item: &Pair, globals: usize) -> Imported<Instantiation> {
        let (name, template) = self.text.names(item, Rule::name).into_iter().collect_tuple().expect("it has two names");
        Ok(Instantiation {
            name,
            globals,
            has_old_sign: item.required(Rule::gets).as_str() == ":=",
            parameters: self.parameters(item)?,
            template,
            arguments: self.nodes(&item.required(Rule::arguments))?,
        })
    }
}
