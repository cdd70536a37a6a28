//! An assertion is the lemma that its formula holds whenever the automaton is in its region.

use itertools::Itertools;

use super::{Checked, Elaborator};
use crate::front::syntax::assertion::{Extent, LocationName, Region};
use crate::front::syntax::ast::Document;
use crate::front::syntax::expr::Expr;
use crate::logic::Term;
use crate::model::{Conjunct, Fact, Model, OWN};

impl<'a> Elaborator<'a> {
    /// The lemma that `formula` holds in `region`. Its pieces are added to `conjuncts`.
    pub(super) fn assertion(
        &mut self,
        document: &'a Document,
        region: &'a Region,
        formula: &'a Expr,
        conjuncts: &mut Vec<Conjunct>,
    ) -> Checked<Term> {
        let (automaton, locations) = region.resolve(&self.model)?;
        let own_name = document.automata[automaton].process.as_ref();
        if let (Some(process), None) = (&region.process, own_name) {
            let name = &self.model.automata[automaton].name;
            return Err(process.span.error(format!("`{name}` exists once, so there is no process to name")));
        }
        let binders = self.bind_with_own(Some(automaton), region.process.as_ref().or(own_name), [])?;
        self.scope.automaton = Some(automaton);
        self.scope.own = binders.first().map(|binder| Term::bound(binder.id));
        let mut inside = self.model.automata[automaton].is_among(&locations);
        if let Some(own) = &self.scope.own {
            inside = inside.bind(&[OWN], std::slice::from_ref(own));
        }
        let premise = Fact { formula: inside.clone(), span: formula.span.clone() };
        let claim = self.split(formula, &binders, &[premise], conjuncts)?;
        Ok(inside.implies(&claim).closed())
    }
}

impl Region {
    /// The automaton, and the positions of the locations.
    pub fn resolve(&self, model: &Model) -> Checked<(usize, Vec<usize>)> {
        let found: Vec<(usize, usize)> = self.locations.iter().map(|location| location.resolve(model)).try_collect()?;
        let automaton = found[0].0;
        if let Some(stray) = found.iter().position(|(owner, _)| *owner != automaton) {
            let span = &self.locations[stray].name.span;
            return Err(span.error("the locations of one assertion belong to one automaton"));
        }
        let listed = found.into_iter().map(|(_, location)| location).collect_vec();
        let Extent::Components = self.extent else { return Ok((automaton, listed)) };
        let mut components = model.components(automaton, |_| true);
        components.retain(|component| component.iter().any(|location| listed.contains(location)));
        Ok((automaton, components.concat()))
    }
}

impl LocationName {
    /// The automaton, and the position of the location in it.
    fn resolve(&self, model: &Model) -> Checked<(usize, usize)> {
        let is_meant = |name: &String| self.automaton.as_ref().is_none_or(|written| written.text == *name);
        let owners = model.automata.iter().enumerate().filter(|(_, automaton)| is_meant(&automaton.name)).collect_vec();
        if let Some(written) = self.automaton.as_ref().filter(|_| owners.is_empty()) {
            let error = written.span.error(format!("unknown automaton `{}`", written.text));
            return Err(error.suggesting(&written.text, model.automata.iter().map(|automaton| &automaton.name)));
        }
        let name = &self.name.text;
        let found = owners.iter().filter_map(|(owner, automaton)| {
            Some((*owner, automaton.locations.iter().position(|location| location.name == *name)?))
        });
        match found.collect_vec()[..] {
            [only] => Ok(only),
            [] => {
                let known =
                    owners.iter().flat_map(|(_, automaton)| &automaton.locations).map(|location| &location.name);
                Err(self.name.span.error(format!("unknown location `{name}`")).suggesting(name, known))
            }
            [(first, _), ..] => {
                let error = self.name.span.error(format!("several automata have a location `{name}`"));
                Err(error.with_help(format!("say whose, as in `{}.{name}`", model.automata[first].name)))
            }
        }
    }
}
