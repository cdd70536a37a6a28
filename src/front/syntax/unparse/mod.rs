//! Terms back to expressions in the user's own names, in the form that a person would write.

mod arithmetic;
mod kinds;
mod tidy;

use itertools::Itertools;

use super::expr::{Expr, Kind, Name, Operator};
use crate::base::source::{Source, Span};
use crate::logic::{BinderId, Constraint, Linear, Op, Rational, RingFunction, Sort, Symbol, Term};
use crate::model::{KindId, Model, as_kindless};
use tidy::{membership, tidied};

/// The first names for quantified processes. `i1`, `i2` and so on follow.
const BINDER_NAMES: [&str; 5] = ["i", "j", "k", "l", "m"];

/// `term` is closed, and reads only the model's variables.
pub fn unparse(model: &Model, term: &Term) -> Expr {
    unparse_about(model, &[], term).1
}

/// Names for the binders 0, 1, ..., and `term`, in which they are free, written with them. `kinds` has the kind of
/// each, which is 0 unless there are several.
pub fn unparse_about(model: &Model, kinds: &[KindId], term: &Term) -> (Vec<Name>, Expr) {
    let mut unparser = Unparser { model, span: Source::new("<inferred>", "").span(0..0), binders: Vec::new() };
    let names = (0..).zip(kinds).map(|(binder, &kind)| unparser.enter(kinds::binder_in(model, binder, kind))).collect();
    let term = if model.kinds.are_several() { kinds::by_kinds(model, term, kinds) } else { term.clone() };
    (names, unparser.expr(&term))
}

struct Unparser<'a> {
    model: &'a Model,
    /// The place of every node, as none has a source.
    span: Span,
    /// The quantifiers in scope, the innermost last.
    binders: Vec<(BinderId, Name)>,
}

impl Unparser<'_> {
    fn node(&self, kind: Kind, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(kind, operands, &self.span)
    }

    fn named(&self, text: &str, subscripts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::reference(&Name::new(text, &self.span), subscripts)
    }

    fn exprs<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) -> Vec<Expr> {
        terms.into_iter().map(|term| self.expr(term)).collect()
    }

    /// A negation is pushed inside wherever it can be.
    fn expr(&mut self, term: &Term) -> Expr {
        let (atom, positive) = term.atom();
        let parts = || atom.args().iter().map(|arg| arg.with_sign(positive)).collect_vec();
        match (atom.op(), atom.args()) {
            (Op::Forall(_), _) => self.quantified(atom, positive),
            (Op::And, _) if positive => self.conjunction(&parts()),
            (Op::Or, _) if !positive => self.conjunction(&parts()),
            (Op::And | Op::Or, _) => self.clause(&parts()),
            (Op::Compare(_), _) => self.comparison(Constraint::of(term).expect("a comparison is a constraint")),
            (Op::Eq, [a, b]) => self.expr(a).infix(if positive { Operator::Eq } else { Operator::Ne }, self.expr(b)),
            (Op::Less, [a, b]) => self.expr(a).infix(if positive { Operator::Lt } else { Operator::Ge }, self.expr(b)),
            _ if !positive => self.expr(atom).negation(),
            (Op::Value(value), _) => self.value(value, term.sort()),
            (Op::Bound(binder), _) => {
                let (_, name) = self.binders.iter().rfind(|(own, _)| own == binder).expect("the term is closed");
                Expr::reference(name, [])
            }
            (Op::Size, _) => self.named("N", []),
            (Op::Ite, _) => self.choice(term),
            (Op::Count(binder), [body]) => self.count(*binder, body),
            (Op::Sum(_) | Op::Product, _) => self.sum(&Linear::of(term)),
            (Op::Integer(operator), operands) => {
                Expr::new(Kind::Call(Name::new(operator.name(), &self.span)), self.exprs(operands), &self.span)
            }
            (Op::Read(symbol), subscripts) => self.read(*symbol, subscripts),
            (op, _) => unreachable!("{op:?} has no written form"),
        }
    }

    /// An `if`, or the function on the ring that it spells out.
    fn choice(&mut self, term: &Term) -> Expr {
        if let Some(process) = as_kindless(term) {
            return Expr::new(Kind::Call(Name::new("number", &self.span)), [self.expr(process)], &self.span);
        }
        let is_hidden = |function: RingFunction| self.model.predicates.iter().any(|own| own == function.name());
        match RingFunction::recognise(term).filter(|(function, _)| !is_hidden(*function)) {
            Some((function, ids)) => {
                Expr::new(Kind::Call(Name::new(function.name(), &self.span)), self.exprs(&ids), &self.span)
            }
            None => Expr::new(Kind::If, self.exprs(term.args()), &self.span),
        }
    }

    fn count(&mut self, binder: BinderId, body: &Term) -> Expr {
        let name = self.enter(binder);
        let body = self.expr(body);
        self.binders.pop();
        self.node(Kind::Count(name), [body])
    }

    fn read(&mut self, symbol: Symbol, subscripts: &[Term]) -> Expr {
        if let Some(kind) = kinds::sized_kind(self.model, symbol) {
            let kind = self.named(&self.model.kinds.all[kind].name, []);
            return self.node(Kind::Call(Name::new("size", &self.span)), [kind]);
        }
        let variable = symbol.id as usize;
        let mut singles = self.model.automata.iter().filter(|automaton| !automaton.replicated);
        if let Some(single) = singles.find(|automaton| automaton.location == variable) {
            return self.named("q", [self.named(&single.name, [])]);
        }
        // A binder tells whose variable is meant, where kinds share a name.
        let variable = &self.model.variables[variable];
        let is_clear = subscripts.first().is_some_and(Term::names_a_process);
        let subscripts = self.exprs(subscripts);
        self.named(if is_clear { self.model.kinds.short_name(variable) } else { &variable.name }, subscripts)
    }

    fn value(&self, value: &Rational, sort: Sort) -> Expr {
        match sort {
            Sort::Bool => Expr::truth(!value.is_zero(), &self.span),
            Sort::Enum { .. } => self.named(&self.model.show(value, sort), []),
            Sort::Index if value.is_zero() => self.node(Kind::None, []),
            _ => Expr::number(value.clone(), &self.span),
        }
    }

    /// A run of universals as one `forall`, or if it is negated, as one `exists`.
    fn quantified(&mut self, mut body: &Term, positive: bool) -> Expr {
        let outer = self.binders.len();
        while let Op::Forall(binder) = body.op() {
            self.enter(*binder);
            body = &body.args()[0];
        }
        let body = self.expr(&body.with_sign(positive));
        let names = self.binders.drain(outer..).map(|(_, name)| name).collect();
        self.node(if positive { Kind::Forall(names) } else { Kind::Exists(names) }, [body])
    }

    /// Brings `binder` into scope, and returns the name that it gets.
    fn enter(&mut self, binder: BinderId) -> Name {
        let kind = kinds::kind_of_binder(self.model, binder).map(|kind| &self.model.kinds.all[kind].name);
        let name = self.unused_name().of_kind(kind.map(|kind| Name::new(kind, &self.span)));
        self.binders.push((binder, name.clone()));
        name
    }

    fn unused_name(&self) -> Name {
        let variables = self.model.variables.iter().map(|variable| self.model.kinds.short_name(variable));
        let members = self.model.enums.iter().flat_map(|declared| &declared.members);
        let automata = self.model.automata.iter().map(|automaton| &automaton.name);
        let binders = self.binders.iter().map(|(_, name)| &name.text);
        let taken = variables.chain(members.chain(automata).chain(binders).map(String::as_str)).collect_vec();
        let mut candidates = BINDER_NAMES.map(str::to_owned).into_iter().chain((1..).map(|k| format!("i{k}")));
        let name = candidates.find(|name| !taken.contains(&name.as_str())).expect("there are ever more names");
        Name::new(name, &self.span)
    }

    fn conjunction(&mut self, parts: &[Term]) -> Expr {
        let mut written = Vec::new();
        for part in tidied(parts) {
            written.push(match part.op() {
                Op::Or => Expr::any(self.exprs(part.args()), &self.span),
                _ => self.expr(&part),
            });
        }
        Expr::all(written, &self.span)
    }

    /// A disjunction reads best as premises and one conclusion: the most telling of its parts.
    fn clause(&mut self, parts: &[Term]) -> Expr {
        let mut premises = tidied(&parts.iter().map(Term::not).collect_vec());
        let denied = premises.pop().expect("a disjunction has parts");
        let lists_members = *denied.op() == Op::Or && denied.args().iter().all(|part| membership(part).is_some());
        let conclusion = if lists_members {
            let exclusions = denied.args().iter().map(Term::not).collect_vec();
            Expr::all(self.exprs(&exclusions), &self.span)
        } else {
            self.expr(&denied.not())
        };
        if premises.is_empty() { conclusion } else { self.conjunction(&premises).infix(Operator::Implies, conclusion) }
    }
}
