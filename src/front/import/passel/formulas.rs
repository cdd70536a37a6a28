//! Passel's formulas.

use itertools::Itertools;

use super::symbols::{PRIME, Role, Symbols};
use crate::base::limits::MAX_NESTING;
use crate::base::source::{InputError, Span};
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::front::syntax::precedence::{Grouping, Token, group};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/passel.pest"]
pub struct Grammar;

type Pair<'i> = pest::iterators::Pair<'i, Rule>;

const QUANTIFIER: u8 = 0;
/// `not`, `-` and `else` take one atom.
const UNARY: u8 = 7;

pub fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        iff | implies | or | xor | and | le | ge | ne | eq | lt | gt | plus | minus | times | divide | unsupported
        | prime | rate => "an operator",
        name | declarator => "a name",
        open_bracket => "`[`",
        close_bracket => "`]`",
        close_paren => "`)`",
        EOI => "the end of the attribute",
        _ => "an expression",
    }
}

/// What a formula may speak of, besides the declarations.
#[derive(Clone, Default)]
pub struct Scope {
    /// The written name and ours.
    processes: Vec<(String, Name)>,
    /// `prime` or `rate`, if the formula may have one.
    mark: Option<Rule>,
    depth: usize,
}

impl Scope {
    /// Inside the automaton, where `i` is the process itself.
    pub fn own(span: &Span) -> Self {
        Self { processes: vec![("i".to_owned(), Name::new("i", span))], ..Self::default() }
    }

    /// The same scope, in which a variable may have this mark.
    pub fn allowing(self, mark: Rule) -> Self {
        Self { mark: Some(mark), ..self }
    }

    /// Brings a process into scope, and gives our name for it.
    pub fn bind(&mut self, written: &Name, symbols: &Symbols) -> Imported<Name> {
        let is_bound = |text: &str| self.processes.iter().any(|(_, ours)| ours.text == text);
        let ours = tree::fresh(written, |text| is_bound(text) || symbols.is_taken(text));
        self.processes.push((written.text.clone(), ours.clone()));
        tree::check_width(&self.processes.iter().map(|(_, ours)| ours.clone()).collect_vec())?;
        Ok(ours)
    }
}

impl Symbols {
    /// Translates the text of an attribute.
    pub fn formula(&self, text: &Text, scope: Scope) -> Imported<Expr> {
        let parsed = text.parse::<Grammar, _>(Rule::formula, describe)?;
        let formula = Reader { symbols: self, text }.expr(&parsed.required(Rule::expr), &scope)?;
        Ok(tree::rewrite(&formula, &mut |part| self.reconciled(part)))
    }

    /// A closed formula, or else one that holds for every `i`.
    pub fn for_every_process(&self, text: &Text) -> Imported<Expr> {
        let span = text.word().span;
        if let Ok(closed) = self.formula(text, Scope::default()) {
            return Ok(closed);
        }
        Ok(tree::forall(&[Name::new("i", &span)], self.formula(text, Scope::own(&span))?))
    }

    /// Whether the formula reads anything that can change.
    pub fn reads_state(&self, formula: &Expr) -> bool {
        tree::parts(formula).any(|part| self.of(part).is_some_and(|symbol| symbol.role != Role::Constant))
    }

    /// The names that the formula uses with no subscript, and that nothing declares or binds.
    pub fn undeclared(&self, text: &Text) -> Imported<Vec<Name>> {
        let parts = text.parse::<Grammar, _>(Rule::formula, describe)?.into_inner().flatten().collect_vec();
        let with_rule = |rule| parts.iter().filter(move |part| part.as_rule() == rule);
        let bound = with_rule(Rule::quantifier).flat_map(|part| part.all(Rule::name)).map(|name| name.as_str());
        let known = bound.chain(["i"]).chain(self.mode_names().map(String::as_str)).collect_vec();
        let is_declared =
            |name: &str| [false, true].iter().any(|&local| self.renamed.contains_key(&(name.into(), local)));
        let bare = with_rule(Rule::reference).filter(|part| !part.has(Rule::expr));
        let names = bare.map(|part| text.name(&part.required(Rule::name))).unique_by(|name| name.text.clone());
        Ok(names.filter(|name| !known.contains(&name.text.as_str()) && !is_declared(&name.text)).collect())
    }
}

struct Reader<'a> {
    symbols: &'a Symbols,
    text: &'a Text,
}

impl Reader<'_> {
    fn expr(&self, pair: &Pair, outer: &Scope) -> Imported<Expr> {
        if outer.depth > MAX_NESTING {
            return Err(too_deep(&self.text.span(pair)));
        }
        let mut scope = Scope { depth: outer.depth + 1, ..outer.clone() };
        let mut tokens = Vec::new();
        for part in pair.clone().into_inner() {
            let span = self.text.span(&part);
            tokens.push(match part.as_rule() {
                _ if matches!(tokens.last(), Some(Token::Operand(_))) => self.operator(&part)?,
                Rule::to_real => continue,
                Rule::not => Token::prefix(Kind::Not, Vec::new(), UNARY, span),
                Rule::minus => Token::prefix(Kind::Negate, Vec::new(), UNARY, span),
                Rule::conditional => Token::prefix(Kind::If, self.exprs(&part, &scope)?, UNARY, span),
                Rule::quantifier => self.quantifier(&part, &mut scope)?,
                _ => Token::Operand(tree::placed(self.operand(&part, &scope)?, &span)),
            });
        }
        group(tokens)
    }

    fn exprs(&self, parent: &Pair, scope: &Scope) -> Imported<Vec<Expr>> {
        parent.all(Rule::expr).map(|expr| self.expr(&expr, scope)).collect()
    }

    fn operator(&self, pair: &Pair) -> Imported<Token> {
        let (operator, power) = match pair.as_rule() {
            Rule::iff => (Operator::Iff, 1),
            Rule::implies => (Operator::Implies, 1),
            Rule::or => (Operator::Or, 1),
            Rule::xor => (Operator::Ne, 1),
            Rule::and => (Operator::And, 2),
            Rule::eq => (Operator::Eq, 3),
            Rule::ne => (Operator::Ne, 3),
            Rule::le => (Operator::Le, 4),
            Rule::ge => (Operator::Ge, 4),
            Rule::lt => (Operator::Lt, 4),
            Rule::gt => (Operator::Gt, 4),
            Rule::plus => (Operator::Add, 5),
            Rule::minus => (Operator::Sub, 5),
            Rule::times => (Operator::Mul, 6),
            Rule::divide => (Operator::Div, 6),
            _ => return Err(self.text.span(pair).error(format!("`{}` is not supported", pair.as_str()))),
        };
        Ok(tree::infix(operator, power, Grouping::Left))
    }

    /// `exists` is about distinct processes, and `forall` about any.
    fn quantifier(&self, pair: &Pair, scope: &mut Scope) -> Imported<Token> {
        let written = self.text.names(pair, Rule::name);
        let binders: Vec<Name> = written.iter().map(|name| scope.bind(name, self.symbols)).try_collect()?;
        let span = self.text.span(pair);
        if pair.has(Rule::forall) {
            return Ok(Token::prefix(Kind::Forall(binders), Vec::new(), QUANTIFIER, span));
        }
        let complete = move |body: Expr, span: &Span| {
            let body = tree::all(tree::distinct(&binders).chain([body]), span);
            Expr::new(Kind::Exists(binders), [body], span)
        };
        Ok(Token::Prefix { power: QUANTIFIER, span, complete: Box::new(complete) })
    }

    fn operand(&self, pair: &Pair, scope: &Scope) -> Imported<Expr> {
        let span = self.text.span(pair);
        match pair.as_rule() {
            Rule::number => Ok(Expr::number(self.text.number(pair)?, &span)),
            Rule::truth | Rule::falsity => Ok(Expr::truth(pair.as_rule() == Rule::truth, &span)),
            Rule::bits => Err(span.error("a bit vector is not supported")),
            Rule::call => Err(span.error(format!(
                "`{}` is not linear, and no function is supported",
                pair.required(Rule::name).as_str()
            ))),
            Rule::reference => self.reference(pair, scope),
            _ => self.expr(&pair.required(Rule::expr), scope),
        }
    }

    /// A name is a bound process, or else a variable, or else a mode.
    fn reference(&self, pair: &Pair, scope: &Scope) -> Imported<Expr> {
        let written = self.text.name(&pair.required(Rule::name));
        let subscripts = self.exprs(pair, scope)?;
        let is_bare = subscripts.is_empty();
        let process =
            scope.processes.iter().rfind(|(name, _)| is_bare && *name == written.text).map(|(_, ours)| &ours.text);
        let declared = self.symbols.renamed.get(&(written.text.clone(), !is_bare));
        let mode = self.symbols.mode_names().find(|name| is_bare && **name == written.text);
        let mut text = process.or(declared).or(mode).ok_or_else(|| self.unknown(&written, is_bare))?.clone();
        if let Some(mark) = pair.optional(Rule::prime).or_else(|| pair.optional(Rule::rate)) {
            if scope.mark != Some(mark.as_rule()) {
                let place = if mark.as_rule() == Rule::prime { "a transition" } else { "a <dai>" };
                return Err(self.text.span(pair).error(format!("`{}` has a meaning only in {place}", mark.as_str())));
            }
            if self.symbols.declared.get(&text).is_none_or(|symbol| symbol.role == Role::Constant) {
                return Err(written.span.error(format!("`{}` is not a variable, so it cannot change", written.text)));
            }
            text.push(PRIME);
        }
        Expr::reference(&Name::new(text, &written.span), subscripts).within_limit()
    }

    fn unknown(&self, written: &Name, is_bare: bool) -> InputError {
        let Name { text, span, .. } = written;
        match self.symbols.renamed.contains_key(&(text.clone(), is_bare)) {
            true if is_bare => span.error(format!("`{text}` has a value for each process: write `{text}[i]`")),
            true => span.error(format!("`{text}` takes no subscript")),
            false => {
                let declared = self.symbols.renamed.keys().map(|(name, _)| name);
                let known = declared.chain(self.symbols.mode_names());
                span.error(format!("unknown name `{text}`")).suggesting(text, known)
            }
        }
    }
}
