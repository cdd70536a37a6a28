//! A program as source text, with parentheses only where the documented precedence needs them.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::tree::*;

const OPEN_ENDED: u8 = 0;
const NOT: u8 = 5;
const OPERAND: u8 = 9;

impl Operator {
    /// Its spelling, and how tightly it binds.
    fn syntax(self) -> (&'static str, u8) {
        match self {
            Self::Iff => ("iff", 1),
            Self::Implies => ("implies", 2),
            Self::Or => ("or", 3),
            Self::And => ("and", 4),
            Self::Equal => ("=", 6),
            Self::Unequal => ("!=", 6),
            Self::Less => ("<", 6),
            Self::AtMost => ("<=", 6),
            Self::Plus => ("+", 7),
        }
    }
}

impl Expr {
    /// As an operand that must bind at least this tightly.
    fn operand(&self, least: u8) -> String {
        let own = match self {
            Self::Forall(..) | Self::Exists(..) | Self::If(_) => OPEN_ENDED,
            Self::Not(_) => NOT,
            Self::Binary(_, operator, _) => operator.syntax().1,
            Self::TimeHasPassed => Operator::Less.syntax().1,
            _ => OPERAND,
        };
        if own < least { format!("({self})") } else { self.to_string() }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Truth(truth) => write!(out, "{truth}"),
            Self::Number(number) => write!(out, "{number}"),
            Self::None => write!(out, "none"),
            Self::Member(name, _) => write!(out, "{name}"),
            Self::Read(reference) => write!(out, "{reference}"),
            Self::Call(name, arguments) => write!(out, "{name}{}", list("(", arguments, ")")),
            Self::Not(operand) => write!(out, "not {}", operand.operand(NOT)),
            Self::Binary(left, operator, right) => {
                let (spelling, power) = operator.syntax();
                let right_power = if *operator == Operator::Implies { power } else { power + 1 };
                write!(out, "{} {spelling} {}", left.operand(power + 1), right.operand(right_power))
            }
            Self::If(parts) => write!(out, "if {} then {} else {}", parts[0], parts[1], parts[2]),
            Self::Forall(binders, body) => write!(out, "forall {binders}: {body}"),
            Self::Exists(binders, body) => write!(out, "exists {binders}: {body}"),
            Self::Count(binders, body) => write!(out, "count({binders}: {body})"),
            Self::TimeHasPassed => write!(out, "t > 0"),
        }
    }
}

/// Nothing at all if there are no items.
pub fn list<T: Display>(open: &str, items: impl IntoIterator<Item = T>, close: &str) -> String {
    let text = items.into_iter().join(", ");
    if text.is_empty() { text } else { format!("{open}{text}{close}") }
}

impl Display for Reference {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{}{}{}", list("", self.automaton, "."), self.name, list("[", &self.subscripts, "]"))
    }
}

impl Display for Binders {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{}{}", self.names.join(", "), list(" != ", &self.excluded, ""))
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Bool => write!(out, "bool"),
            Self::Index => write!(out, "index"),
            Self::Colour => write!(out, "Colour"),
            Self::Location(_) => unreachable!("a location's type has no name"),
        }
    }
}

impl Display for Update {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if !self.binders.names.is_empty() {
            write!(out, "forall {}{}: ", self.binders, list(" where ", &self.condition, ""))?;
        }
        match &self.value {
            Some(value) => write!(out, "{} := {value}", self.target),
            None => write!(out, "{} := any", self.target),
        }
    }
}

impl Display for Location {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let initial = if self.initial { "initial " } else { "" };
        let urgency = match self.urgency {
            Urgency::Ordinary => "",
            Urgency::Urgent => "urgent ",
            Urgency::Committed => "committed ",
        };
        write!(out, "{initial}{urgency}location {}{}", self.name, list(" { invariant ", &self.invariant, " }"))
    }
}

impl Program {
    fn transition_text(&self, transition: &Transition) -> String {
        let mut statements = Vec::new();
        statements.extend(transition.guard.iter().map(|guard| format!("when {guard}")));
        if let Some(Choice { name, type_, per_process }) = &transition.choice {
            statements.push(format!("choose {name}{}: {type_}", if *per_process { "[j]" } else { "" }));
        }
        if let Some(Sync { channel, sends, subscript }) = &transition.sync {
            let verb = if *sends { "send" } else { "receive" };
            statements.push(format!("{verb} {}{}", self.channels[*channel].name, list("[", subscript, "]")));
        }
        statements.extend(transition.label.map(|label| format!("sync {label}")));
        statements.extend(transition.updates.iter().map(Update::to_string));
        if transition.resets_clock {
            statements.push("t := 0".to_owned());
        }
        let head = match transition.automaton {
            Some(_) => {
                let edge = transition.sources.join(", ") + &list(" -> ", transition.target, "");
                format!(": {edge}{}", list(" with ", &transition.movers, ""))
            }
            None => list("(", &transition.movers, ")"),
        };
        format!("transition {}{head} {{ {} }}", transition.name, statements.join("; "))
    }

    /// The variables and the transitions of an automaton, or those outside any.
    fn write_members(&self, out: &mut Formatter, automaton: Option<usize>) -> Result {
        let indent = if automaton.is_some() { "    " } else { "" };
        for variable in self.variables.iter().filter(|variable| variable.automaton == automaton) {
            let keyword = match (automaton, variable.constant) {
                _ if matches!(variable.type_, Type::Location(_)) => continue,
                (None, false) => "global",
                (None, true) => "param",
                (Some(_), false) => "var",
                (Some(_), true) => "const",
            };
            let Variable { name, subscripts, type_, initial, .. } = variable;
            writeln!(
                out,
                "{indent}{keyword} {name}{}: {type_}{}",
                list("[", subscripts, "]"),
                list(" = ", initial, "")
            )?;
        }
        for transition in self.transitions.iter().filter(|transition| transition.automaton == automaton) {
            writeln!(out, "{indent}{}", self.transition_text(transition))?;
        }
        Ok(())
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "enum Colour {{ {} }}", COLOURS.join(", "))?;
        if self.timed {
            writeln!(out, "global t: clock = 0")?;
        }
        for Channel { name, broadcast, urgent, .. } in &self.channels {
            let urgent = if *urgent { "urgent " } else { "" };
            let broadcast = if *broadcast { "broadcast " } else { "" };
            writeln!(out, "{urgent}{broadcast}channel {name}")?;
        }
        for Predicate { name, parameters, body } in &self.predicates {
            writeln!(out, "predicate {name}{} = {body}", list("(", parameters.iter().map(|(name, _)| name), ")"))?;
        }
        self.write_members(out, None)?;
        for (position, automaton) in self.automata.iter().enumerate() {
            writeln!(out, "automaton {}{} {{", automaton.name, list("(", automaton.process, ")"))?;
            write!(out, "{}", list("    label ", &automaton.labels, "\n"))?;
            for location in &automaton.locations {
                writeln!(out, "    {location}")?;
            }
            self.write_members(out, Some(position))?;
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}
