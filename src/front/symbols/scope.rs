//! Looking up a name in an expression.

use super::{Symbol, named};
use crate::front::syntax::ast::{Automaton, Document};
use crate::front::syntax::expr::{Expr, Kind, Name};

/// The names that are in sight at some place.
pub struct Scope<'a> {
    pub document: &'a Document,
    pub automaton: Option<&'a Automaton>,
    /// The innermost last.
    pub locals: Vec<Symbol<'a>>,
}

impl<'a> Scope<'a> {
    /// What `name[subscripts]` can be. There are several answers only where the text leaves it open.
    ///
    /// `expected` are the members of the type that belongs here, if that is known and has any.
    pub fn resolve(&self, name: &str, subscripts: &[Expr], expected: &[Symbol<'a>]) -> Vec<Symbol<'a>> {
        let values = self.values(name, subscripts);
        if !subscripts.is_empty() {
            return values;
        }
        if let Some(&member) = named(expected.iter().copied(), name).first() {
            let has_member = |value: &Symbol<'a>| {
                self.members_of_type(*value).iter().any(|other| std::ptr::eq(other.name(), member.name()))
            };
            // Only a value of the member's own type hides it.
            return if values.iter().any(has_member) { values } else { vec![member] };
        }
        if !values.is_empty() {
            return values;
        }
        let enums = self.document.enums.iter().map(Symbol::Enum);
        let automata = self.document.automata.iter().map(Symbol::Whereabouts);
        named(enums.chain(automata).flat_map(Symbol::members), name)
    }

    /// The same, leaving out members and locations.
    fn values(&self, name: &str, subscripts: &[Expr]) -> Vec<Symbol<'a>> {
        if let Some(local) = self.local(name) {
            return vec![local];
        }
        if name == "q"
            && let Some(single) = subscripts.first().and_then(|subscript| self.single_automaton(subscript))
        {
            return vec![Symbol::Whereabouts(single)];
        }
        let of_kind = subscripts.first().and_then(|subscript| self.kind_of(subscript));
        let present = self.automaton.filter(|automaton| name != "q" || automaton.process.is_some());
        let is_replicated = |automaton: &&Automaton| automaton.process.is_some();
        let (replicated, singles): (Vec<_>, Vec<_>) = self.document.automata.iter().partition(is_replicated);
        let of_any = |automata: &[&'a Automaton]| automata.iter().flat_map(|owner| owned(owner, name)).collect();

        let nearest_first: [Vec<Symbol>; 6] = [
            // A subscript picks among the kinds, but does not take a single automaton's own variable from it.
            of_any(of_kind.filter(|_| present.is_none_or(|it| !hides(it, name))).as_slice()),
            of_any(present.as_slice()),
            named(Symbol::globals(self.document), name),
            of_any(&replicated),
            self.qualified(name),
            if self.automaton.is_none() { of_any(&singles) } else { Vec::new() },
        ];
        nearest_first.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn local(&self, name: &str) -> Option<Symbol<'a>> {
        self.locals.iter().copied().rfind(|local| local.name().text == name)
    }

    /// What `gate.y` or `response.pending` is.
    fn qualified(&self, name: &str) -> Vec<Symbol<'a>> {
        let Some((owner, part)) = name.split_once('.') else { return Vec::new() };
        let variables = self.automaton_named(owner).map(|owner| owned(owner, part)).unwrap_or_default();
        if !variables.is_empty() || !matches!(part, "pending" | "waited") {
            return variables;
        }
        named(self.document.properties.iter().map(Symbol::Observed), owner)
    }

    pub fn automaton_named(&self, name: &str) -> Option<&'a Automaton> {
        self.document.automata.iter().find(|automaton| automaton.name.text == name)
    }

    /// The automaton that exists once, and that `subscript` names in `q[subscript]`.
    pub fn single_automaton(&self, subscript: &Expr) -> Option<&'a Automaton> {
        let name = &subscript.as_name()?.text;
        self.automaton_named(name).filter(|automaton| automaton.process.is_none() && self.local(name).is_none())
    }

    /// The declaration that gives `expr` its type, if just one does.
    fn head(&self, expr: &Expr) -> Option<Symbol<'a>> {
        match &expr.kind {
            Kind::Reference(name) => match self.values(&name.text, &expr.operands)[..] {
                [only] => Some(only),
                _ => None,
            },
            Kind::If => self.head(&expr.operands[1]).or_else(|| self.head(&expr.operands[2])),
            Kind::Call(name) if matches!(name.text.as_str(), "succ" | "pred") => self.head(expr.operands.first()?),
            _ => None,
        }
    }

    /// The replicated automaton that the process `expr` runs, where the text says so.
    fn kind_of(&self, expr: &Expr) -> Option<&'a Automaton> {
        let kind: &Name = match self.head(expr)? {
            Symbol::OwnProcess(automaton, _) => &automaton.name,
            Symbol::Process(name) | Symbol::Argument(_, name) => name.kind.as_deref()?,
            other => &other.variable()?.type_name,
        };
        self.automaton_named(&kind.text).filter(|automaton| automaton.process.is_some())
    }

    /// The members or the locations that `expr` can be equal to.
    pub fn members_like(&self, expr: &Expr) -> Vec<Symbol<'a>> {
        self.head(expr).map(|head| self.members_of_type(head)).unwrap_or_default()
    }

    /// The members or the locations that are the values of `symbol`.
    pub fn members_of_type(&self, symbol: Symbol<'a>) -> Vec<Symbol<'a>> {
        let Some(variable) = symbol.variable() else { return symbol.members() };
        let types = named(self.document.enums.iter().map(Symbol::Enum), &variable.type_name.text);
        types.into_iter().flat_map(Symbol::members).collect()
    }
}

/// What `automaton` has under this name.
fn owned<'a>(automaton: &'a Automaton, name: &str) -> Vec<Symbol<'a>> {
    if name == "q" { vec![Symbol::Whereabouts(automaton)] } else { named(Symbol::owned_by(automaton), name) }
}

/// Whether `automaton` exists once, and has something of this name.
fn hides(automaton: &Automaton, name: &str) -> bool {
    automaton.process.is_none() && !owned(automaton, name).is_empty()
}
