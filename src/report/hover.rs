//! What an editor says of the name under the cursor.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::base::source::{Place, Source, Span};
use crate::base::threads::on_deep_stack;
use crate::front::diagnosis::Diagnosis;
use crate::front::symbols::{Symbol, find};
use crate::front::syntax::ast::{Automaton, Document};
use crate::front::syntax::expr::{Expr, Kind};
use crate::logic::Rational;

/// What the language itself gives a meaning.
const BUILT_IN: [(&str, &str); 19] = [
    ("real", "any real number"),
    ("clock", "a real number that grows at rate 1, unless a flow says otherwise"),
    ("int", "any integer"),
    ("bool", "`true` or `false`"),
    ("index", "a process from 1 to `N`, or `none`"),
    ("id", "any integer id; those outside 1 to `N` are no processes"),
    ("nat", "an integer that is at least 0"),
    ("nnreal", "a real number that is at least 0"),
    ("posnat", "an integer above 0"),
    ("posreal", "a real number above 0"),
    ("N", "the number of processes"),
    ("size", "the number of processes of a kind"),
    ("succ", "the next id on the ring 1, ..., N, 1"),
    ("pred", "the id before, on the ring 1, ..., N, 1"),
    ("distance", "the steps up the ring from the first process to the second"),
    ("between", "going up the ring from the first process, the second comes strictly before the third"),
    ("adjacent", "the second process is next after the first on the ring"),
    ("deadlock", "no transition can be taken, now or after any delay"),
    ("timelock", "a deadlock in which time cannot pass without bound either"),
];

/// A name in a `.rha` file, and what it means there.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// Where the name stands.
    pub places: Range<Place>,
    /// Where it is declared. A name that is built in has no such place, and an ambiguous one has several.
    pub declarations: Vec<Range<Place>>,
    /// Its declaration, its type and its value, in Markdown.
    pub markdown: String,
}

/// Explains the name at a line and a column, which count as in a [`Place`]. The file may have errors.
pub fn explain(source: &Arc<Source>, line: usize, column: usize) -> Option<Explanation> {
    on_deep_stack(|| {
        let diagnosis = Diagnosis::of(source, |_| Ok(()))?;
        let found = find(&diagnosis.document, source.offset(line, column)?)?;
        let markdown = match &found.symbols[..] {
            [] => built_in_entry(found.span.text(), &diagnosis.document)?,
            symbols => symbols.iter().map(|&symbol| entry(symbol, &diagnosis)).join("\n\n---\n\n"),
        };
        let declarations = found.symbols.iter().map(|symbol| symbol.name().span.places()).collect();
        Some(Explanation { places: found.span.places(), declarations, markdown })
    })
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(own, _)| *own == name).map(|(_, meaning)| *meaning)
}

fn built_in_entry(name: &str, document: &Document) -> Option<String> {
    let assumed = assumptions_on(name, document).iter().map(|line| code(line)).join("\n\n");
    Some(format!("`{name}`: {}.\n\n{assumed}", built_in(name)?).trim_end().to_owned())
}

fn code(lines: &str) -> String {
    format!("```rha\n{lines}\n```")
}

fn entry(symbol: Symbol, diagnosis: &Diagnosis) -> String {
    let document = &diagnosis.document;
    let mut lines = vec![declaration(symbol)];
    if let Symbol::Parameter(parameter) = symbol {
        lines.extend(assumptions_on(&parameter.name.text, document));
    }
    let mut paragraphs = vec![code(&lines.join("\n")), role(symbol)];
    if let Some(value) = number(symbol, diagnosis) {
        paragraphs.push(format!("Value: `{value}`"));
    } else if let Some(variable) = symbol.variable() {
        paragraphs.extend(values_of_type(&variable.type_name.text, document).map(|values| format!("Type: {values}.")));
    }
    paragraphs.extend(comment_after(&symbol.name().span).map(code));
    paragraphs.join("\n\n")
}

/// The declaration as `.rha`. Of an automaton, only the header.
fn declaration(symbol: Symbol) -> String {
    match symbol {
        Symbol::Parameter(variable) => format!("param {variable}"),
        Symbol::Global(variable) => format!("global {variable}"),
        Symbol::Constant(_, variable) => format!("const {variable}"),
        Symbol::Variable(_, variable) => format!("var {variable}"),
        Symbol::Choice(variable) => format!("choose {variable}"),
        Symbol::Predicate(predicate) => predicate.to_string(),
        Symbol::Let(shared) => format!("let {} = {}", shared.name, shared.value),
        Symbol::Argument(_, name) | Symbol::Process(name) => match &name.kind {
            Some(kind) => format!("{name} in {kind}"),
            None => name.to_string(),
        },
        Symbol::Enum(declared) | Symbol::Member(declared, _) => declared.to_string(),
        Symbol::DataType(name) => format!("type {name}"),
        Symbol::Automaton(automaton) | Symbol::Whereabouts(automaton) | Symbol::OwnProcess(automaton, _) => {
            match &automaton.process {
                Some(process) => format!("automaton {}({process})", automaton.name),
                None => format!("automaton {}", automaton.name),
            }
        }
        Symbol::Location(_, location) => location.to_string(),
        Symbol::Channel(channel) => channel.to_string(),
        Symbol::Label(_, name) => format!("label {name}"),
        Symbol::Observed(property) => property.to_string(),
    }
}

/// A sentence that says what kind of thing `symbol` is.
fn role(symbol: Symbol) -> String {
    let whose = |owner: &Automaton| match owner.process {
        Some(_) => format!("each `{}`", owner.name.text),
        None => format!("`{}`", owner.name.text),
    };
    let locations = |owner: &Automaton| owner.locations.iter().map(|location| &location.name.text).join("`, `");
    match symbol {
        Symbol::Parameter(parameter) if parameter.value.is_some() => "A constant.".to_owned(),
        Symbol::Parameter(_) => "A constant that stands for every value that the assumptions allow.".to_owned(),
        Symbol::Global(_) => "A global variable.".to_owned(),
        Symbol::Constant(owner, _) => format!("A constant of {}.", whose(owner)),
        Symbol::Variable(owner, _) => format!("A variable of {}.", whose(owner)),
        Symbol::Choice(_) => "A value that each step picks afresh.".to_owned(),
        Symbol::Predicate(_) => "A macro.".to_owned(),
        Symbol::Argument(predicate, _) => format!("A parameter of `{}`.", predicate.name.text),
        Symbol::Let(_) => "A value that the state determines.".to_owned(),
        Symbol::OwnProcess(..) => "The process that runs this automaton.".to_owned(),
        Symbol::Process(_) => "A process.".to_owned(),
        Symbol::Enum(_) => "A type.".to_owned(),
        Symbol::Member(declared, _) => format!("A member of `{}`.", declared.name.text),
        Symbol::DataType(_) => "A type whose values can only be copied and compared with `=`.".to_owned(),
        Symbol::Automaton(automaton) => format!("An automaton with the locations `{}`.", locations(automaton)),
        Symbol::Location(owner, _) => format!("A location of `{}`.", owner.name.text),
        Symbol::Whereabouts(owner) => format!("The location of {}: one of `{}`.", whose(owner), locations(owner)),
        Symbol::Channel(_) => "A channel.".to_owned(),
        Symbol::Label(owner, _) => format!("A label in the alphabet of `{}`.", owner.name.text),
        Symbol::Observed(_) => "The observer that times the wait for this response.".to_owned(),
    }
}

/// The value of `symbol`, if it is always the same number.
fn number<'d>(symbol: Symbol, diagnosis: &'d Diagnosis) -> Option<&'d Rational> {
    let name = match symbol {
        Symbol::Parameter(_) | Symbol::Let(_) => symbol.name().text.clone(),
        Symbol::Constant(owner, constant) => format!("{}.{}", owner.name.text, constant.name.text),
        _ => return None,
    };
    diagnosis.numbers.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
}

/// What a variable of this type can hold.
fn values_of_type(name: &str, document: &Document) -> Option<String> {
    if let Some(declared) = document.enums.iter().find(|declared| declared.name.text == name) {
        return Some(format!("one of `{}`", declared.members.iter().map(|member| &member.text).format("`, `")));
    }
    if document.automata.iter().any(|automaton| automaton.name.text == name && automaton.process.is_some()) {
        return Some(format!("a process of the kind `{name}`, or `none`"));
    }
    built_in(name).map(str::to_owned)
}

/// The assumptions that mention `name`, as lines of `.rha`.
fn assumptions_on(name: &str, document: &Document) -> Vec<String> {
    let relevant = document.assumptions.iter().filter(|assumption| mentions(&assumption.formula, name));
    relevant.map(|assumption| format!("assume {assumption}")).collect()
}

fn mentions(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, Kind::Reference(own) if own.text == name)
        || expr.operands.iter().any(|operand| mentions(operand, name))
}

/// The comment at the end of the line of `span`.
fn comment_after(span: &Span) -> Option<&str> {
    let line = span.source().text()[span.range().end..].lines().next()?;
    line.find("//").map(|start| &line[start..])
}
