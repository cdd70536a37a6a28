//! Declarations as `.rha` text that parses back to the same meaning.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::ast::*;
use super::expr::{Expr, Name};
use super::print_expr::binder_list;
use crate::model::PropertyKind;

fn prefixed<T: Display>(keyword: &str, items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| format!("{keyword} {item}")).collect()
}

fn lines<T: Display>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

/// Groups of lines, with a blank line between groups.
fn paragraphs(groups: impl IntoIterator<Item = Vec<String>>) -> String {
    groups.into_iter().filter(|group| !group.is_empty()).map(|group| group.join("\n")).join("\n\n")
}

fn block(body: &str) -> String {
    let indent = |line: &str| if line.is_empty() { String::new() } else { format!("    {line}") };
    match body.lines().count() {
        0 => "{}".to_owned(),
        1 => format!("{{ {body} }}"),
        _ => format!("{{\n{}\n}}", body.lines().map(indent).join("\n")),
    }
}

fn enclosed(open: &str, names: &[Name], close: &str) -> String {
    if names.is_empty() { String::new() } else { format!("{open}{}{close}", binder_list(names)) }
}

/// Labels, unlike other names, may be numbers.
fn label(name: &Name) -> String {
    if name.text.bytes().all(|byte| byte.is_ascii_digit()) { name.text.clone() } else { name.to_string() }
}

impl Display for Document {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let skipped = self.skipped.iter().map(|it| format!("query {} is skipped: {}", it.name.text, it.reason));
        let remarks = self.notes.iter().map(|note| note.text.clone()).chain(skipped).collect_vec();
        let restrictions = [
            prefixed("initially", &self.initially),
            prefixed("constraint", &self.constraints),
            prefixed("stop", &self.stops),
        ];
        let mut groups = vec![
            prefixed("//", remarks.iter().flat_map(|remark| remark.lines())),
            [lines(&self.enums), prefixed("type", &self.data_types)].concat(),
            [prefixed("param", &self.parameters), prefixed("assume", &self.assumptions)].concat(),
            [prefixed("global", &self.globals), lines(&self.flows), lines(&self.channels)].concat(),
            lines(&self.predicates),
            lines(self.lets.iter().map(|Let { name, value }| format!("let {name} = {value}"))),
            restrictions.concat(),
        ];
        groups.extend(self.automata.iter().map(|automaton| lines([automaton])));
        groups.extend([lines(&self.transitions), lines(&self.properties)]);
        writeln!(out, "{}", paragraphs(groups))
    }
}

impl Display for Enum {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "enum {} {{ {} }}", self.name, self.members.iter().format(", "))
    }
}

impl Display for Variable {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "{}{}: {}", self.name, enclosed("[", &self.subscripts, "]"), self.type_name)?;
        self.value.iter().try_for_each(|value| write!(out, " = {value}"))
    }
}

impl Display for Labelled {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.label.iter().try_for_each(|name| write!(out, "{}: ", label(name)))?;
        self.formula.fmt(out)
    }
}

impl Display for Channel {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let urgent = if self.urgent { "urgent " } else { "" };
        let broadcast = if self.broadcast { "broadcast " } else { "" };
        write!(out, "{urgent}{broadcast}channel {}", self.name)
    }
}

impl Display for Predicate {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "predicate {}{} = {}", self.name, enclosed("(", &self.parameters, ")"), self.body)
    }
}

impl Display for Automaton {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let mut declarations =
            [prefixed("const", &self.constants), prefixed("var", &self.variables), lines(&self.flows)].concat();
        if !self.labels.is_empty() {
            declarations.push(format!("label {}", self.labels.iter().format(", ")));
        }
        let body = paragraphs([declarations, lines(&self.locations), lines(&self.transitions)]);
        write!(out, "automaton {}{} {}", self.name, enclosed("(", self.process.as_slice(), ")"), block(&body))
    }
}

impl Display for Location {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let urgency = match self.urgency {
            Urgency::Ordinary => "",
            Urgency::Urgent => "urgent ",
            Urgency::Committed => "committed ",
        };
        write!(out, "{}{urgency}location {}", if self.initial { "initial " } else { "" }, self.name)?;
        let body =
            [lines(&self.flows), prefixed("invariant", &self.invariants), prefixed("stop", &self.stops)].concat();
        if body.is_empty() { Ok(()) } else { write!(out, " {}", block(&body.join("\n"))) }
    }
}

impl Display for Flow {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let bounds = match self {
            Self::Bounds(bounds) => bounds,
            Self::Formula(formula) => return write!(out, "flow {formula}"),
        };
        write!(out, "flow {}' ", bounds.variable)?;
        match [&bounds.lower, &bounds.upper].map(|bound| bound.as_ref().map(Expr::to_string)) {
            [Some(lower), Some(upper)] if lower == upper => write!(out, "= {lower}"),
            [Some(lower), Some(upper)] => write!(out, "in [{lower}, {upper}]"),
            [Some(lower), None] => write!(out, ">= {lower}"),
            [None, Some(upper)] => write!(out, "<= {upper}"),
            [None, None] => write!(out, "= any"),
        }
    }
}

impl Display for Transition {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let body = [
            prefixed("priority", (self.priority > 0).then_some(self.priority)),
            prefixed("choose", &self.choices),
            prefixed("when", &self.guards),
            lines(&self.sync),
            prefixed("sync", &self.label),
            lines(&self.updates),
        ];
        let body = body.concat().join("\n");
        let name = self.name.as_ref().map(label);
        if self.sources.is_empty() {
            let name = name.as_deref().unwrap_or("step");
            let movers = enclosed("(", &self.movers, ")");
            return write!(out, "transition {name}{movers} {}", block(&body));
        }
        let name = name.map(|name| name + ": ").unwrap_or_default();
        let sources = self.sources.iter().format(", ");
        let target = enclosed(" -> ", self.target.as_slice(), "");
        let partners = enclosed(" with ", &self.movers, "");
        write!(out, "transition {name}{sources}{target}{partners}")?;
        if body.is_empty() { Ok(()) } else { write!(out, " {}", block(&body)) }
    }
}

impl Display for Sync {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "{} {}", if self.sends { "send" } else { "receive" }, self.channel)?;
        self.subscript.iter().try_for_each(|subscript| write!(out, "[{subscript}]"))
    }
}

impl Display for Update {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let value = self.value.as_ref().map_or("any".to_owned(), Expr::to_string);
        let condition = self.condition.as_ref().map(|condition| format!(" where {condition}")).unwrap_or_default();
        write!(out, "{}{} := {value}", enclosed("forall ", &self.binders, &format!("{condition}: ")), self.target)
    }
}

impl Display for Property {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let keyword = match self.kind {
            _ if self.region().is_some() => return self.formula.fmt(out),
            PropertyKind::Property => "property",
            PropertyKind::Lemma => "lemma",
            PropertyKind::Reachable => "reachable",
        };
        write!(out, "{keyword} {}: {}", label(&self.name), self.formula)
    }
}
