//! Assertions that are attached to locations: how they are read and printed.
//!
//! One is kept as a lemma whose formula is a `Kind::Within`, so it goes wherever lemmas go.

use std::fmt::{Display, Formatter};

use itertools::Itertools;

use super::ast::{Document, Property};
use super::expr::{Expr, Kind, Name};
use super::parse::{Pair, Reader, Rule};
use super::pest_support::Children;
use crate::base::source::InputError;
use crate::model::PropertyKind;

/// The locations where an assertion is made.
#[derive(Clone, Debug)]
pub struct Region {
    pub extent: Extent,
    pub locations: Vec<LocationName>,
    /// What the formula calls the process that is there, if not what the automaton does.
    pub process: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum Extent {
    /// The listed locations.
    At,
    /// Their strongly connected components.
    Components,
    /// The listed locations, under this name.
    Loop(Name),
}

#[derive(Clone, Debug)]
pub struct LocationName {
    pub automaton: Option<Name>,
    pub name: Name,
}

impl Property {
    /// Where it applies, if it is an assertion.
    pub fn region(&self) -> Option<&Region> {
        match &self.formula.kind {
            Kind::Within(region) => Some(region),
            _ => None,
        }
    }
}

impl Region {
    fn title(&self) -> String {
        match &self.extent {
            Extent::At => format!("at {}", self.locations.iter().format(", ")),
            Extent::Components => format!("scc {}", self.locations.iter().format(", ")),
            Extent::Loop(name) => format!("loop {name}"),
        }
    }
}

impl Display for Region {
    fn fmt(&self, out: &mut Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.title())?;
        if let Extent::Loop(_) = self.extent {
            write!(out, " {{{}}}", self.locations.iter().format(", "))?;
        }
        self.process.iter().try_for_each(|process| write!(out, "({process})"))
    }
}

impl Display for LocationName {
    fn fmt(&self, out: &mut Formatter<'_>) -> std::fmt::Result {
        self.automaton.iter().try_for_each(|automaton| write!(out, "{automaton}."))?;
        self.name.fmt(out)
    }
}

impl Reader<'_> {
    /// Adds the assertion in `pair`, which is written in the automaton `owner` or else at the top level.
    pub(super) fn assertion(
        self,
        pair: &Pair,
        owner: Option<&Name>,
        document: &mut Document,
    ) -> Result<(), InputError> {
        let location = |written: Pair| {
            let mut names = written.all(Rule::name).map(|name| self.name(&name)).collect_vec();
            LocationName {
                name: names.pop().expect("the grammar requires a name"),
                automaton: names.pop().or(owner.cloned()),
            }
        };
        let extent = match (pair.has(Rule::kw_loop), pair.has(Rule::kw_scc)) {
            (true, _) => Extent::Loop(self.only_name(pair)),
            (_, true) => Extent::Components,
            _ => Extent::At,
        };
        let process = pair.optional(Rule::subject).map(|subject| self.only_name(&subject));
        let region = Region { extent, locations: pair.all(Rule::qualified).map(location).collect(), process };
        let title = region.title();
        let earlier =
            document.properties.iter().filter_map(Property::region).filter(|other| other.title() == title).count();
        let name = if earlier == 0 { title } else { format!("{title} #{}", earlier + 1) };
        let span = self.span(pair);
        let formula = Expr::new(Kind::Within(Box::new(region)), [self.only_expr(pair)?], &span);
        document.properties.push(Property { name: Name::new(name, &span), kind: PropertyKind::Lemma, formula });
        Ok(())
    }
}
