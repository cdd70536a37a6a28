//! `.gram` text to the resolved model, with located errors and warnings.

mod grammars;
mod queries;
mod terms;

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use pest::Parser;

use crate::base::limits::{MAX_GRAMMAR_ITEMS, MAX_PORTS};
use crate::base::source::{InputError, Source, Span};
use crate::front::syntax::pest_support::{Children, syntax_error};
use crate::model::Note;
use crate::model::family::{Automaton, Grammar, Query};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/gram.pest"]
struct Syntax;

type Pair<'i> = pest::iterators::Pair<'i, Rule>;
type Parsed<T> = Result<T, InputError>;

/// More warnings than this would not be read.
const MOST_WARNINGS: usize = 50;

/// All that a file declares.
#[derive(Debug, Default)]
pub struct Declarations {
    pub terms: Vec<Automaton>,
    pub grammars: Vec<Grammar>,
    pub queries: Vec<Query>,
    pub warnings: Vec<Note>,
}

/// Reads a file. Unless `query_files` is empty, their `with` blocks take the place of its own.
pub fn read(source: &Arc<Source>, query_files: &[Arc<Source>]) -> Parsed<Declarations> {
    let mut declared = Declarations::default();
    let file = parse(source)?;
    let mut reader = Reader { source, declared: &mut declared, term_names: IndexSet::new() };
    for term in file.all(Rule::term) {
        reader.term(&term)?;
    }
    let mut grammar_names = IndexSet::new();
    for grammar in file.all(Rule::gram) {
        reader.declare(&mut grammar_names, &grammar.required(Rule::name), "grammar", MAX_GRAMMAR_ITEMS)?;
        reader.grammar(&grammar)?;
    }
    if grammar_names.is_empty() {
        return Err(source.span(0..0).error("the file has no `gram`, so it describes no network"));
    }
    if query_files.is_empty() {
        reader.queries(&file, &grammar_names)?;
    }
    for source in query_files {
        let file = parse(source)?;
        reader.source = source;
        if let Some(stray) = file.optional(Rule::term).or_else(|| file.optional(Rule::gram)) {
            return Err(reader.span(&stray).error("a file of queries holds only `with` blocks"));
        }
        reader.queries(&file, &grammar_names)?;
    }
    Ok(declared)
}

fn parse(source: &Arc<Source>) -> Parsed<Pair<'_>> {
    let mut pairs = Syntax::parse(Rule::file, source.text())
        .map_err(|error| syntax_error(source, &error, |offset| offset, describe))?;
    Ok(pairs.next().expect("a successful parse has a root"))
}

fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        file => "`term`, `gram` or `with`",
        EOI => "the end of the text",
        start => "`start`",
        block => "`do`",
        state | chain => "a state such as `(idle)`",
        label | open_bracket => "a label such as `[send]`",
        conjunction | comparison | count => "a count such as `client.(idle)`",
        number => "a whole number",
        above => "`>`",
        and => "`/\\`",
        arrow => "`->`",
        at_least => "`>=`",
        close_brace => "`}`",
        close_bracket => "`]`",
        close_paren => "`)`",
        colon => "`:`",
        comma => "`,`",
        copy => "`!`",
        defines => "`::=`",
        dot => "`.`",
        open_brace => "`{`",
        open_paren | parameters => "`(`",
        or => "`\\/`",
        parallel => "`||`",
        plus => "`+`",
        semicolon => "`;`",
        star => "`*`",
        _ => "a name",
    }
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    declared: &'a mut Declarations,
    term_names: IndexSet<String>,
}

impl Reader<'_> {
    fn span(&self, pair: &Pair) -> Span {
        self.source.span(pair.range())
    }

    fn warn(&mut self, pair: &Pair, text: String) {
        if self.declared.warnings.len() < MOST_WARNINGS {
            let span = Some(self.span(pair));
            self.declared.warnings.push(Note { text, span });
        }
    }

    /// Refuses `pair` if it is one `what` too many, where `before` came before it.
    fn within(&self, pair: &Pair, what: &str, before: usize, limit: usize) -> Parsed<()> {
        if before >= limit {
            return Err(self.span(pair).error(format!("this {what} is past the limit of {limit}")));
        }
        Ok(())
    }

    /// Adds `name` to the `known` names of its kind, of which there may be `limit`.
    fn declare(&self, known: &mut IndexSet<String>, name: &Pair, what: &str, limit: usize) -> Parsed<()> {
        self.within(name, what, known.len(), limit)?;
        if !known.insert(name.as_str().to_owned()) {
            return Err(self.span(name).error(format!("there is already a {what} named `{}`", name.as_str())));
        }
        Ok(())
    }

    /// The position of `name` among the `known` names of its kind.
    fn resolve(&self, known: &IndexSet<String>, name: &Pair, what: &str) -> Parsed<usize> {
        let text = name.as_str();
        let unknown = || self.span(name).error(format!("there is no {what} named `{text}`")).suggesting(text, known);
        known.get_index_of(text).ok_or_else(unknown)
    }

    /// The parameters of a term or of a rule's head, which must differ.
    fn ports<'i>(&self, owner: &Pair<'i>) -> Parsed<Vec<Pair<'i>>> {
        let ports = owner.required(Rule::parameters).all(Rule::name).collect_vec();
        let mut names = IndexSet::new();
        for port in &ports {
            self.declare(&mut names, port, "port", MAX_PORTS)?;
        }
        Ok(ports)
    }
}
