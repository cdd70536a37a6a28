//! A walk over the syntax tree that keeps track of the scope, and looks up the one name that it is after.

use super::scope::Scope;
use super::{Symbol, named};
use crate::base::source::Span;
use crate::front::syntax::assertion::{LocationName, Region};
use crate::front::syntax::ast::{Automaton, Document, Flow, Transition, Update};
use crate::front::syntax::expr::{Expr, Kind, Name};

/// A name in the text, and what it can stand for. That is nothing if it is built in or unknown.
pub struct Found<'a> {
    pub span: Span,
    pub symbols: Vec<Symbol<'a>>,
}

/// The name that includes the byte at `offset`, or ends just before it.
pub fn find(document: &Document, offset: usize) -> Option<Found<'_>> {
    let mut finder = Finder { scope: Scope { document, automaton: None, locals: Vec::new() }, offset, found: None };
    finder.document(document);
    finder.found
}

/// What says which type an expression should have, and so whose member a name in it is.
#[derive(Clone, Copy)]
enum Expected<'a> {
    Anything,
    Like(&'a Expr),
    ValueOf(Symbol<'a>),
}

struct Finder<'a> {
    scope: Scope<'a>,
    offset: usize,
    found: Option<Found<'a>>,
}

impl<'a> Finder<'a> {
    /// If `span` is the one that is wanted, `look_up` says what it stands for.
    fn mention(&mut self, span: &Span, look_up: impl FnOnce(&Scope<'a>) -> Vec<Symbol<'a>>) {
        let bytes = span.range();
        if self.found.is_none() && (bytes.start..=bytes.end).contains(&self.offset) {
            self.found = Some(Found { span: span.clone(), symbols: look_up(&self.scope) });
        }
    }

    fn mention_automaton(&mut self, name: &Name) {
        self.mention(&name.span, |scope| named(scope.document.automata.iter().map(Symbol::Automaton), &name.text));
    }

    fn declaration(&mut self, symbol: Symbol<'a>) {
        self.mention(&symbol.name().span, |_| vec![symbol]);
        if let Some(kind) = &symbol.name().kind {
            self.mention_automaton(kind);
        }
        if let Some(variable) = symbol.variable() {
            let type_name = &variable.type_name;
            self.mention(&type_name.span, |scope| named(Symbol::types(scope.document), &type_name.text));
            self.with_locals(variable.subscripts.iter().map(Symbol::Process), |this| {
                variable.value.iter().for_each(|value| this.expr(value, Expected::ValueOf(symbol)));
            });
        }
    }

    /// Declares `locals`, and has them in scope during `walk`.
    fn with_locals(&mut self, locals: impl IntoIterator<Item = Symbol<'a>>, walk: impl FnOnce(&mut Self)) {
        let outer = self.scope.locals.len();
        for local in locals {
            self.declaration(local);
            self.scope.locals.push(local);
        }
        walk(self);
        self.scope.locals.truncate(outer);
    }

    /// Has the names of `automaton` in scope during `walk`. `process` is what its own process is called.
    fn inside(&mut self, automaton: &'a Automaton, process: Option<&'a Name>, walk: impl FnOnce(&mut Self)) {
        self.scope.automaton = Some(automaton);
        self.with_locals(process.map(|name| Symbol::OwnProcess(automaton, name)), walk);
        self.scope.automaton = None;
    }

    fn document(&mut self, document: &'a Document) {
        let types = Symbol::types(document);
        let members: Vec<Symbol> = types.iter().flat_map(|declared| declared.members()).collect();
        let channels = document.channels.iter().map(Symbol::Channel);
        for symbol in [types, members, Symbol::globals(document)].into_iter().flatten().chain(channels) {
            self.declaration(symbol);
        }
        for predicate in &document.predicates {
            let arguments = predicate.parameters.iter().map(|name| Symbol::Argument(predicate, name));
            self.with_locals(arguments, |this| this.exprs([&predicate.body]));
        }
        self.exprs(document.lets.iter().map(|shared| &shared.value));
        self.exprs(document.assumptions.iter().map(|assumption| &assumption.formula));
        self.exprs([&document.initially, &document.constraints, &document.stops].into_iter().flatten());
        self.flows(&document.flows);
        for automaton in &document.automata {
            self.inside(automaton, automaton.process.as_ref(), |this| this.automaton(automaton));
        }
        document.transitions.iter().for_each(|transition| self.transition(transition));
        self.exprs(document.properties.iter().map(|property| &property.formula));
    }

    fn automaton(&mut self, automaton: &'a Automaton) {
        Symbol::owned_by(automaton).for_each(|symbol| self.declaration(symbol));
        automaton.labels.iter().for_each(|label| self.declaration(Symbol::Label(automaton, label)));
        self.flows(&automaton.flows);
        for location in &automaton.locations {
            self.declaration(Symbol::Location(automaton, location));
            self.flows(&location.flows);
            self.exprs(location.invariants.iter().chain(&location.stops));
        }
        for transition in &automaton.transitions {
            for end in transition.sources.iter().chain(&transition.target) {
                self.mention(&end.span, |_| named(Symbol::Whereabouts(automaton).members(), &end.text));
            }
            if let Some(label) = &transition.label {
                let alphabet = automaton.labels.iter().map(|own| Symbol::Label(automaton, own));
                self.mention(&label.span, |_| named(alphabet, &label.text));
            }
            self.transition(transition);
        }
    }

    fn flows(&mut self, flows: &'a [Flow]) {
        for flow in flows {
            match flow {
                Flow::Formula(formula) => self.exprs([formula]),
                Flow::Bounds(bounds) => {
                    self.exprs([&bounds.variable].into_iter().chain(&bounds.lower).chain(&bounds.upper))
                }
            }
        }
    }

    fn transition(&mut self, transition: &'a Transition) {
        let movers = transition.movers.iter().map(Symbol::Process);
        self.with_locals(movers.chain(transition.choices.iter().map(Symbol::Choice)), |this| {
            this.exprs(transition.guards.iter().map(|guard| &guard.formula));
            transition.updates.iter().for_each(|update| this.update(update));
            if let Some(sync) = &transition.sync {
                let channels = this.scope.document.channels.iter().map(Symbol::Channel);
                this.mention(&sync.channel.span, |_| named(channels, &sync.channel.text));
                this.exprs(&sync.subscript);
            }
        });
    }

    fn update(&mut self, update: &'a Update) {
        self.with_locals(update.binders.iter().map(Symbol::Process), |this| {
            this.exprs([&update.target].into_iter().chain(&update.condition));
            update.value.iter().for_each(|value| this.expr(value, Expected::Like(&update.target)));
        });
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr, Expected::Anything));
    }

    fn expr(&mut self, expr: &'a Expr, expected: Expected<'a>) {
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Reference(name), subscripts) => self.reference(name, subscripts, expected),
            (Kind::Call(name), arguments) => {
                let predicates = self.scope.document.predicates.iter().map(Symbol::Predicate);
                self.mention(&name.span, |_| named(predicates, &name.text));
                if name.text == "size" {
                    arguments.iter().filter_map(Expr::as_name).for_each(|kind| self.mention_automaton(kind));
                }
                self.exprs(arguments);
            }
            (Kind::Forall(names) | Kind::Exists(names), body) => {
                self.with_locals(names.iter().map(Symbol::Process), |this| this.exprs(body));
            }
            (Kind::Count(name), body) => self.with_locals([Symbol::Process(name)], |this| this.exprs(body)),
            (Kind::Infix(operator), [left, right]) if operator.is_comparison() => {
                self.expr(left, Expected::Like(right));
                self.expr(right, Expected::Like(left));
            }
            (Kind::If, [condition, then, otherwise]) => {
                self.exprs([condition]);
                self.expr(then, expected);
                self.expr(otherwise, expected);
            }
            (Kind::Within(region), body) => self.assertion(region, body),
            (_, operands) => self.exprs(operands),
        }
    }

    fn reference(&mut self, name: &'a Name, subscripts: &'a [Expr], expected: Expected<'a>) {
        // In `gate.y`, the first part is a name of its own.
        if let Some((owner, _)) = name.span.text().split_once('.')
            && let Some(automaton) = self.scope.automaton_named(owner)
        {
            let start = name.span.range().start;
            self.mention(&name.span.source().span(start..start + owner.len()), |_| vec![Symbol::Automaton(automaton)]);
        }
        self.mention(&name.span, |scope| {
            let members = match expected {
                Expected::Anything => Vec::new(),
                Expected::Like(other) => scope.members_like(other),
                Expected::ValueOf(symbol) => scope.members_of_type(symbol),
            };
            scope.resolve(&name.text, subscripts, &members)
        });
        if let ("q", [subscript]) = (name.text.as_str(), subscripts)
            && let Some(automaton) = self.scope.single_automaton(subscript)
        {
            self.mention(&subscript.span, |_| vec![Symbol::Automaton(automaton)]);
        }
        self.exprs(subscripts);
    }

    fn assertion(&mut self, region: &'a Region, body: &'a [Expr]) {
        for location in &region.locations {
            location.automaton.iter().for_each(|owner| self.mention_automaton(owner));
            self.mention(&location.name.span, |scope| locations(scope.document, location));
        }
        match locations(self.scope.document, &region.locations[0]).first() {
            Some(&Symbol::Location(automaton, _)) => {
                let process = region.process.as_ref().or(automaton.process.as_ref());
                self.inside(automaton, process, |this| this.exprs(body));
            }
            _ => self.exprs(body),
        }
    }
}

/// The locations that an assertion can mean by `written`.
fn locations<'a>(document: &'a Document, written: &LocationName) -> Vec<Symbol<'a>> {
    let is_meant = |automaton: &&Automaton| written.automaton.as_ref().is_none_or(|it| it.text == automaton.name.text);
    let owners = document.automata.iter().filter(is_meant).map(Symbol::Whereabouts);
    named(owners.flat_map(Symbol::members), &written.name.text)
}
