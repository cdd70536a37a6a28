//! The names of the configuration: dotted paths, of which an ending will do if only one thing has it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::automata::Draft;
use super::formulas::{Scope, is_in};
use super::instances::System;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name};

/// What names mean in `initially` and `forbidden`.
pub struct Names<'s> {
    system: &'s System<'s>,
    drafts: &'s [Draft],
    variables: Endings<'s>,
    instances: Endings<'s>,
    /// The names of each instance's locations.
    locations: Vec<FxHashSet<&'s str>>,
}

/// Finds one of a list of dotted names by its last parts.
struct Endings<'s> {
    paths: Vec<&'s str>,
    /// The positions of the paths that end so. A whole path stands for itself alone.
    by_ending: FxHashMap<&'s str, Vec<usize>>,
}

impl<'s> Endings<'s> {
    fn new(paths: Vec<&'s str>) -> Self {
        let mut by_ending: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, path) in paths.iter().enumerate() {
            for (dot, _) in path.match_indices('.') {
                by_ending.entry(&path[dot + 1..]).or_default().push(position);
            }
        }
        for (position, path) in paths.iter().enumerate() {
            by_ending.insert(path, vec![position]);
        }
        Self { paths, by_ending }
    }

    /// The position of the path that `name` means. It may start with the name of the `system` itself.
    fn find(&self, name: &Name, system: &str, what: &str) -> Imported<usize> {
        let inside = || self.by_ending.get(name.text.strip_prefix(system)?.strip_prefix('.')?);
        match self.by_ending.get(name.text.as_str()).or_else(inside).map(Vec::as_slice) {
            Some(&[only]) => Ok(only),
            Some(&[first, second, ..]) => {
                let message = format!("`{}` could be `{}` or `{}`", name.text, self.paths[first], self.paths[second]);
                Err(name.span.error(message))
            }
            _ => {
                let error = name.span.error(format!("the system has no {what} `{}`", name.text));
                Err(error.suggesting(&name.text, self.by_ending.keys()))
            }
        }
    }
}

impl<'s> Names<'s> {
    pub fn new(system: &'s System<'s>, drafts: &'s [Draft]) -> Self {
        let locations = |draft: &'s Draft| draft.locations.iter().map(|location| location.name.text.as_str()).collect();
        Self {
            system,
            drafts,
            variables: Endings::new(system.variables.values().map(|variable| variable.path.as_str()).collect()),
            instances: Endings::new(drafts.iter().map(|draft| draft.name.text.as_str()).collect()),
            locations: drafts.iter().map(locations).collect_vec(),
        }
    }
}

impl Scope for Names<'_> {
    fn value(&self, name: Name) -> Imported<Expr> {
        // A whole path may also name a param that is mapped to something else.
        if let Some(meaning) = self.system.paths.get(&name.text) {
            return meaning.value(&name);
        }
        let position = self.variables.find(&name, &self.system.name, "variable")?;
        Ok(tree::named(&Name::new(&self.system.variables[position].name.text, &name.span)))
    }

    fn located(&self, instance: Name, location: Name) -> Imported<Expr> {
        let position = match self.drafts {
            [_] if instance.text.is_empty() => 0,
            _ if instance.text.is_empty() => {
                let example = &self.drafts[0].name.text;
                let error = instance.span.error("the system has several instances, so `loc()` must name one");
                return Err(error.with_help(format!("as in `loc({example})`")));
            }
            _ => self.instances.find(&instance, &self.system.name, "instance")?,
        };
        let automaton = Name::new(&self.drafts[position].name.text, &instance.span);
        if !self.locations[position].contains(location.text.as_str()) {
            let error = location.span.error(format!("`{}` has no location `{}`", automaton.text, location.text));
            return Err(error.suggesting(&location.text, &self.locations[position]));
        }
        Ok(is_in(&automaton, &location))
    }
}
