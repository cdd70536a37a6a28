//! Terms back to expressions in the user's own names, in the form that a person would write.

use itertools::Itertools;

use super::expr::{Expr, Kind, Name, Operator};
use crate::base::source::{Source, Span};
use crate::logic::{BinderId, Constraint, Linear, Op, Rational, Relation, Sort, Term};
use crate::model::Model;

/// `term` is closed, and reads only the model's variables.
pub fn unparse(model: &Model, term: &Term) -> Expr {
    Unparser { model, span: Source::new("<inferred>", "").span(0..0), binders: Vec::new() }.expr(term)
}

struct Unparser<'a> {
    model: &'a Model,
    span: Span,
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

    fn expr(&mut self, term: &Term) -> Expr {
        let (atom, positive) = term.atom();
        let parts = || atom.args().iter().map(|arg| arg.with_sign(positive)).collect_vec();
        match (atom.op(), atom.args()) {
            (Op::Forall(_), _) => self.quantified(atom, positive),
            (op @ (Op::And | Op::Or), _) if (*op == Op::And) == positive => self.conjunction(&parts()),
            (Op::And | Op::Or, _) => self.clause(&parts()),
            (Op::Compare(_), _) => self.comparison(Constraint::of(term).expect("a comparison is a constraint")),
            (Op::Eq, [a, b]) => self.expr(a).infix(if positive { Operator::Eq } else { Operator::Ne }, self.expr(b)),
            (Op::Less, [a, b]) => self.expr(a).infix(if positive { Operator::Lt } else { Operator::Ge }, self.expr(b)),
            _ if !positive => self.expr(atom).negation(),
            (Op::Value(value), _) => self.value(value, term.sort()),
            (Op::Bound(binder), _) => {
                Expr::reference(&self.binders.iter().rfind(|(own, _)| own == binder).expect("the term is closed").1, [])
            }
            (Op::Size, _) => self.named("N", []),
            (Op::Ite, parts) => Expr::new(Kind::If, self.exprs(parts), &self.span),
            (Op::Sum(_), _) => self.sum(&Linear::of(term)),
            (Op::Product, _) => self.multiple(&Rational::ONE, term),
            (Op::Read(symbol), subscripts) => {
                let subscripts = self.exprs(subscripts);
                match self
                    .model
                    .automata
                    .iter()
                    .find(|automaton| !automaton.replicated && automaton.location == symbol.id as usize)
                {
                    Some(single) => self.named("q", [self.named(&single.name, [])]),
                    None => self.named(&self.model.variables[symbol.id as usize].name, subscripts),
                }
            }
            (op, _) => unreachable!("{op:?} has no written form"),
        }
    }

    fn value(&self, value: &Rational, sort: Sort) -> Expr {
        match sort {
            Sort::Bool => Expr::truth(!value.is_zero(), &self.span),
            Sort::Enum { .. } => self.named(&self.model.show(value, sort), []),
            Sort::Index if value.is_zero() => self.node(Kind::None, []),
            _ => Expr::number(value.clone(), &self.span),
        }
    }

    fn quantified(&mut self, mut body: &Term, positive: bool) -> Expr {
        let outer = self.binders.len();
        while let Op::Forall(binder) = body.op() {
            let candidates =
                ["i", "j", "k", "l", "m"].map(str::to_owned).into_iter().chain((1..).map(|k| format!("i{k}")));
            let name = candidates.into_iter().find(|name| !self.is_taken(name)).expect("there are ever more names");
            self.binders.push((*binder, Name::new(name, &self.span)));
            body = &body.args()[0];
        }
        let body = self.expr(&body.with_sign(positive));
        let names = self.binders.drain(outer..).map(|(_, name)| name).collect();
        self.node(if positive { Kind::Forall(names) } else { Kind::Exists(names) }, [body])
    }

    fn is_taken(&self, name: &str) -> bool {
        let variables = self.model.variables.iter().map(|variable| &variable.name);
        let members = self.model.enums.iter().flat_map(|declared| &declared.members);
        let automata = self.model.automata.iter().map(|automaton| &automaton.name);
        variables
            .chain(members)
            .chain(automata)
            .chain(self.binders.iter().map(|(_, name)| &name.text))
            .any(|taken| taken == name)
    }

    fn conjunction(&mut self, parts: &[Term]) -> Expr {
        let parts = tidied(parts);
        let parts = parts.iter().map(|part| match part.op() {
            Op::Or => Expr::any(self.exprs(part.args()), &self.span),
            _ => self.expr(part),
        });
        Expr::all(parts.collect_vec(), &self.span)
    }

    /// A disjunction reads best as premises and one conclusion: the most telling of its parts.
    fn clause(&mut self, parts: &[Term]) -> Expr {
        let mut denied = tidied(&parts.iter().map(Term::not).collect_vec());
        let conclusion = denied.pop().expect("a disjunction has parts").not();
        let conclusion = match conclusion.atom() {
            (members, false)
                if *members.op() == Op::Or && members.args().iter().all(|part| membership(part).is_some()) =>
            {
                Expr::all(self.exprs(&members.args().iter().map(Term::not).collect_vec()), &self.span)
            }
            _ => self.expr(&conclusion),
        };
        if denied.is_empty() { conclusion } else { self.conjunction(&denied).infix(Operator::Implies, conclusion) }
    }

    fn comparison(&mut self, Constraint { mut expression, mut relation }: Constraint) -> Expr {
        if relation == Relation::Le
            && expression.is_integral()
            && expression.constant == Rational::ONE
            && expression.terms.len() > 1
        {
            (relation, expression.constant) = (Relation::Lt, Rational::ZERO);
        }
        let operator = match relation {
            Relation::Eq => Operator::Eq,
            Relation::Ne => Operator::Ne,
            Relation::Le => Operator::Le,
            Relation::Lt => Operator::Lt,
        };
        let (mut expression, operator) = match expression.terms.iter().any(|(_, c)| c.sign().is_gt()) {
            true => (expression, operator),
            false => (expression.negated(), operator.mirrored()),
        };
        let is_mixed = |sort: fn(Sort) -> bool| expression.terms.iter().any(|(term, _)| sort(term.sort()));
        let keeps_all = is_mixed(Sort::is_id) && expression.to_term().sort() == Sort::Real;
        let moved = expression.terms.extract_if(.., |(_, c)| c.sign().is_lt() && !keeps_all).collect();
        let right =
            Linear { terms: moved, constant: std::mem::replace(&mut expression.constant, Rational::ZERO) }.negated();
        self.sum(&expression).infix(operator, self.sum(&right))
    }

    /// `coefficient` times a term that is no sum, with a power for each factor that repeats.
    fn multiple(&mut self, coefficient: &Rational, term: &Term) -> Expr {
        let mut factors = Vec::new();
        if *coefficient != Rational::ONE {
            factors.push(Expr::number(coefficient.clone(), &self.span));
        }
        for (count, factor) in term.factors().iter().dedup_with_count() {
            let base = self.expr(factor);
            let exponent = Expr::number((count as i64).into(), &self.span);
            factors.push(if count == 1 { base } else { base.infix(Operator::Pow, exponent) });
        }
        factors.into_iter().reduce(|a, b| a.infix(Operator::Mul, b)).expect("a term has a factor")
    }

    fn sum(&mut self, linear: &Linear) -> Expr {
        let mut summands = Vec::new();
        for (term, coefficient) in linear.terms.iter().sorted_by_key(|(_, c)| c.sign().is_lt()) {
            summands.push((coefficient.sign().is_lt(), self.multiple(&coefficient.abs(), term)));
        }
        if !linear.constant.is_zero() || summands.is_empty() {
            summands.push((linear.constant.sign().is_lt(), Expr::number(linear.constant.abs(), &self.span)));
        }
        let (negative, first) = summands.remove(0);
        let first = if negative { self.node(Kind::Negate, [first]) } else { first };
        summands.into_iter().fold(first, |sum, (negative, summand)| {
            sum.infix(if negative { Operator::Sub } else { Operator::Add }, summand)
        })
    }
}

/// The cell and the member, if `atom` compares an enum with one of its members.
fn membership(atom: &Term) -> Option<(&Term, &Term)> {
    match (atom.op(), atom.args()) {
        (Op::Eq, [cell, member]) if matches!(cell.sort(), Sort::Enum { .. }) && member.as_value().is_some() => {
            Some((cell, member))
        }
        _ => None,
    }
}

/// The same conjunction with bounds joined into equations and long exclusions turned round, the plainest parts first.
fn tidied(parts: &[Term]) -> Vec<Term> {
    let mut tidy: Vec<Term> = Vec::new();
    for part in parts {
        let bound = Constraint::of(part).and_then(|mut bound| {
            let is_whole = matches!(part.atom().0.op(), Op::Compare(_)) && part.atom().0.args()[0].sort() == Sort::Int;
            if is_whole && bound.relation == Relation::Lt {
                (bound.relation, bound.expression.constant) =
                    (Relation::Le, &bound.expression.constant + &Rational::ONE);
            }
            (bound.relation == Relation::Le).then_some(bound)
        });
        let opposite = bound.as_ref().map(|bound| bound.expression.negated().compare(Relation::Le));
        let excluded_from = |literal: &Term| {
            Some(literal)
                .filter(|literal| !literal.atom().1)
                .and_then(|literal| membership(literal.atom().0))
                .map(|(cell, _)| cell.clone())
        };
        tidy.push(match (bound, excluded_from(part)) {
            (Some(bound), _) if opposite.is_some_and(|opposite| parts.contains(&opposite)) => {
                bound.expression.compare(Relation::Eq)
            }
            (_, Some(cell)) => {
                let Sort::Enum { size, .. } = cell.sort() else { unreachable!("only enums have members") };
                let tests = (0..size as usize).map(|k| cell.equals(&Term::member(cell.sort(), k)));
                let allowed = tests.filter(|test| !parts.contains(&test.not())).collect_vec();
                if 2 * allowed.len() < size as usize { Term::any(allowed) } else { part.clone() }
            }
            _ => part.clone(),
        });
    }
    let rank = |part: &Term| match part.atom() {
        (atom, _) if !atom.has_read() => (0, false),
        (atom, _) if matches!(atom.op(), Op::Compare(_)) => (2, false),
        (_, positive) => (1, !positive),
    };
    tidy.into_iter().unique().sorted_by_key(rank).collect()
}
