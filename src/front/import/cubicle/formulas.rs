//! Cubicle's terms and formulas. Predicates are expanded here, as `forall_other` in one depends on its caller.

use std::rc::Rc;

use itertools::Itertools;

use super::{Pair, Reader, Rule, Symbol};
use crate::base::limits::MAX_NESTING;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::front::syntax::precedence::{Grouping, Token, group};
use crate::logic::Rational;

const QUANTIFIER: u8 = 0;
/// `not`, and the last branch of an `if`, take in one comparison.
const NOT: u8 = 4;
const NEGATE: u8 = 8;

/// What lower-case names stand for.
#[derive(Clone)]
pub(super) struct Scope {
    /// The processes that `forall_other` leaves out.
    pub parameters: Vec<Name>,
    /// What each bound process, `let` and parameter of a predicate stands for.
    pub values: Vec<(String, Rc<Expr>)>,
    /// Our names for all bound processes, those around the use of a predicate included.
    bound: Vec<Name>,
    /// How many of the predicates may be used.
    predicates: usize,
    depth: usize,
}

impl Scope {
    pub fn new(predicates: usize) -> Self {
        Self { parameters: Vec::new(), values: Vec::new(), bound: Vec::new(), predicates, depth: 0 }
    }

    /// Brings processes into scope, and gives our names for them.
    pub fn bind(&mut self, written: &[Name]) -> Imported<Vec<Name>> {
        if let Some(name) = written.iter().duplicates_by(|name| &name.text).next() {
            return Err(name.span.error(format!("there is already a process named `{}`", name.text)));
        }
        let first = self.bound.len();
        for name in written {
            let ours = tree::fresh(name, |text| self.bound.iter().any(|other| other.text == text));
            self.values.push((name.text.clone(), tree::named(&ours).into()));
            self.bound.push(ours);
            tree::check_width(&self.bound)?;
        }
        Ok(self.bound[first..].to_vec())
    }
}

fn operator(rule: Rule) -> Token {
    let (operator, power, grouping) = match rule {
        Rule::iff => (Operator::Iff, 1, Grouping::Right),
        Rule::implies => (Operator::Implies, 1, Grouping::Right),
        Rule::or => (Operator::Or, 2, Grouping::Left),
        Rule::and => (Operator::And, 3, Grouping::Left),
        Rule::le => (Operator::Le, 5, Grouping::Chain),
        Rule::ge => (Operator::Ge, 5, Grouping::Chain),
        Rule::ne => (Operator::Ne, 5, Grouping::Chain),
        Rule::eq => (Operator::Eq, 5, Grouping::Chain),
        Rule::lt => (Operator::Lt, 5, Grouping::Chain),
        Rule::gt => (Operator::Gt, 5, Grouping::Chain),
        Rule::plus => (Operator::Add, 6, Grouping::Left),
        Rule::minus => (Operator::Sub, 6, Grouping::Left),
        Rule::times => (Operator::Mul, 7, Grouping::Left),
        other => unreachable!("{other:?} cannot follow an operand"),
    };
    tree::infix(operator, power, grouping)
}

impl<'i> Reader<'i> {
    pub(super) fn expr(&self, pair: &Pair<'i>, outer: &Scope) -> Imported<Expr> {
        if outer.depth > MAX_NESTING {
            return Err(too_deep(&self.text.span(pair)));
        }
        // A quantifier's body is all that follows it in this run of operators.
        let mut scope = Scope { depth: outer.depth + 1, ..outer.clone() };
        let mut tokens = Vec::new();
        for part in pair.clone().into_inner() {
            let span = self.text.span(&part);
            tokens.push(match part.as_rule() {
                rule if matches!(tokens.last(), Some(Token::Operand(_))) => operator(rule),
                Rule::not => Token::prefix(Kind::Not, Vec::new(), NOT, span),
                Rule::minus => Token::prefix(Kind::Negate, Vec::new(), NEGATE, span),
                Rule::conditional => Token::prefix(Kind::If, self.exprs(&part, &scope)?, NOT, span),
                Rule::quantifier => self.quantifier(&part, &mut scope)?,
                _ => Token::Operand(tree::placed(self.operand(&part, &scope)?, &span)),
            });
        }
        group(tokens)
    }

    pub(super) fn exprs(&self, parent: &Pair<'i>, scope: &Scope) -> Imported<Vec<Expr>> {
        parent.all(Rule::expr).map(|expr| self.expr(&expr, scope)).collect()
    }

    /// Its processes differ from each other, and with `_other` from the parameters too.
    fn quantifier(&self, pair: &Pair, scope: &mut Scope) -> Imported<Token> {
        let binders = scope.bind(&self.text.names(pair, Rule::lower))?;
        let span = self.text.span(pair);
        let word = pair.clone().into_inner().next().expect("a quantifier starts with its word");
        let left_out = if word.as_str().ends_with("_other") { scope.parameters.as_slice() } else { &[] };
        let pairs = binders.iter().cartesian_product(left_out);
        let others = pairs.map(|(a, b)| tree::named(a).infix(Operator::Ne, tree::named(b)));
        let range = tree::all(tree::distinct(&binders).chain(others), &span);
        let is_universal = word.as_rule() == Rule::forall;
        let complete = move |body: Expr, span: &Span| {
            if is_universal {
                Expr::new(Kind::Forall(binders), [tree::implies(range, body)], span)
            } else {
                Expr::new(Kind::Exists(binders), [tree::all([range, body], span)], span)
            }
        };
        Ok(Token::Prefix { power: QUANTIFIER, span, complete: Box::new(complete) })
    }

    pub(super) fn operand(&self, pair: &Pair<'i>, scope: &Scope) -> Imported<Expr> {
        let span = self.text.span(pair);
        match pair.as_rule() {
            Rule::number => Ok(Expr::number(self.text.number(pair)?, &span)),
            Rule::fixed_process => self.fixed_process(pair),
            Rule::truth | Rule::falsity => Ok(Expr::truth(pair.as_rule() == Rule::truth, &span)),
            Rule::call => self.call(pair, scope),
            Rule::cell => {
                let written = pair.required(Rule::upper);
                let name = Name::new(&self.symbol_named(&written)?.name, &self.text.span(&written));
                Expr::new(Kind::Reference(name), self.exprs(pair, scope)?, &span).within_limit()
            }
            Rule::lower => match scope.values.iter().rfind(|(name, _)| name == pair.as_str()) {
                Some((_, value)) => self.growth.admit(Expr::clone(value)),
                None => Err(span
                    .error(format!("unknown name `{}`", pair.as_str()))
                    .suggesting(pair.as_str(), scope.values.iter().map(|(name, _)| name))),
            },
            _ => self.expr(&pair.required(Rule::expr), scope),
        }
    }

    pub(super) fn symbol_named(&self, written: &Pair) -> Imported<&Symbol> {
        let name = written.as_str();
        let unknown = || self.text.span(written).error(format!("unknown name `{name}`"));
        self.symbols.get(name).ok_or_else(|| unknown().suggesting(name, self.symbols.keys()))
    }

    /// `#2`.
    fn fixed_process(&self, pair: &Pair) -> Imported<Expr> {
        let id = self.text.number(pair)?;
        let span = self.text.span(pair);
        match &self.size {
            Some(size) if Rational::ONE <= id && id <= *size => Ok(Expr::number(id, &span)),
            Some(size) => Err(span.error(format!("the processes are #1 to #{size}"))),
            None => Err(span.error("a fixed process needs `number_procs` at the top of the file")),
        }
    }

    /// A predicate's body, with the arguments in place of its parameters.
    fn call(&self, pair: &Pair<'i>, scope: &Scope) -> Imported<Expr> {
        let name = self.text.name(&pair.required(Rule::lower));
        let visible = self.predicates.get(name.text.as_str()).filter(|(position, _)| *position < scope.predicates);
        let Some((position, predicate)) = visible else {
            let error = name.span.error(format!("unknown predicate `{}`", name.text));
            return Err(error.with_help("a predicate is defined before it is used"));
        };
        let parameters = predicate.all(Rule::lower).skip(1).map(|name| name.as_str().to_owned()).collect_vec();
        let arguments = self.exprs(pair, scope)?;
        if arguments.len() != parameters.len() {
            let wanted = parameters.len();
            let given = arguments.len();
            return Err(name.span.error(format!("`{}` takes {wanted} arguments, not {given}", name.text)));
        }
        let values = parameters.into_iter().zip(arguments.into_iter().map(Into::into)).collect();
        let inner = Scope { values, predicates: *position, ..scope.clone() };
        self.growth.admit(self.expr(&predicate.required(Rule::expr), &inner)?)
    }
}
