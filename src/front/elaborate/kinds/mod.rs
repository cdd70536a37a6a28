//! Several replicated automata, as one network of N processes. See [`Kinds`](crate::model::Kinds).
//!
//! An expression is read as it is meant: an id is a process's number within its kind, and a binder ranges over its kind.
//! `encode` then states the finished term about the ids 1 to N. With fewer than two kinds, all this changes nothing.

mod binders;
mod encode;
mod idle;
mod mixing;
mod signatures;
mod sizes;

use itertools::Itertools;

use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::base::limits::MAX_KINDS;
use crate::front::syntax::ast::Document;
use crate::front::syntax::expr::Name;
use crate::logic::{Sort, Term};
use crate::model::{KindId, ProcessKind, Role, Signature, VariableId};

/// The location of the ids of other kinds.
const IDLE: &str = "(of another kind)";

impl<'a> Elaborator<'a> {
    /// Gives each replicated automaton a range of ids and an idle location, if there are several.
    pub fn declare_kinds(&mut self, document: &'a Document) -> Checked<()> {
        let replicated = document.automata.iter().positions(|automaton| automaton.process.is_some()).collect_vec();
        if replicated.len() < 2 {
            return Ok(());
        }
        if let Some(&extra) = replicated.get(MAX_KINDS) {
            let message = format!("a model has at most {MAX_KINDS} replicated automata");
            return Err(document.automata[extra].name.span.error(message));
        }
        for (kind, &automaton) in replicated.iter().enumerate() {
            let name = &document.automata[automaton].name;
            let last = if kind + 1 == replicated.len() {
                Term::size()
            } else {
                let id = self.new_variable(format!("last({})", name.text), &name.span, Sort::Index, 0, Role::Constant);
                self.model.variables[id].read([])
            };
            let location = self.model.automata[automaton].location;
            let locations = self.add_idle_member(location);
            let name = name.text.clone();
            self.model.kinds.all.push(ProcessKind { name, automaton, locations, last, least: 1, greatest: None });
            self.model.kinds.signatures.insert(location, Signature { subscripts: vec![kind], value: None });
            self.add_qualified_name("q", location, kind);
        }
        Ok(())
    }

    /// Widens the sort of the variable that holds a kind's location, and returns it.
    fn add_idle_member(&mut self, location: VariableId) -> Sort {
        let written = self.model.variables[location].sort;
        let Sort::Enum { id: Some(id), size } = written else { unreachable!("locations are an enum") };
        let widened = Sort::Enum { id: Some(id), size: size + 1 };
        self.model.enums[id as usize].members.push(IDLE.to_owned());
        self.model.variables[location].sort = widened;
        for member in self.members.values_mut().flatten().filter(|member| member.sort() == written) {
            *member = Term::raw(member.op().clone(), widened, []);
        }
        widened
    }

    /// Makes `train.x` a name of `variable`. Variables of different kinds that share a name are shown with that.
    fn add_qualified_name(&mut self, name: &'a str, variable: VariableId, kind: KindId) {
        let ProcessKind { name: owner, automaton, .. } = &self.model.kinds.all[kind];
        self.globals.insert(format!("{owner}.{name}"), Meaning::OwnVariable(variable));
        self.owners.entry(name).or_default().push(*automaton);
        let namesakes = self.namesakes(name);
        if namesakes.len() > 1 {
            for (kind, variable) in namesakes {
                self.model.variables[variable].name = format!("{}.{name}", self.model.kinds.all[kind].name);
            }
        }
    }

    /// The variables of this name that the kinds declare.
    fn namesakes(&self, name: &str) -> Vec<(KindId, VariableId)> {
        let declared = |(kind, own): (KindId, &ProcessKind)| match self.globals.get(&format!("{}.{name}", own.name)) {
            Some(&Meaning::OwnVariable(variable)) => Some((kind, variable)),
            _ => None,
        };
        self.model.kinds.all.iter().enumerate().filter_map(declared).collect()
    }

    /// Declares a variable of the replicated automaton at this position. Other kinds may have one of the same name.
    pub fn define_own(&mut self, name: &'a Name, variable: VariableId, automaton: usize) -> Checked<()> {
        let kind = self.model.kinds.of_automaton(automaton);
        let namesakes = self.namesakes(&name.text);
        if namesakes.is_empty() || namesakes.iter().any(|(other, _)| Some(*other) == kind) {
            self.define(name, name.text.clone(), Meaning::OwnVariable(variable))?;
        }
        if let Some(kind) = kind {
            self.model.kinds.signatures.entry(variable).or_default().subscripts.insert(0, kind);
            self.add_qualified_name(&name.text, variable, kind);
        }
        Ok(())
    }

    /// Of the variables that are called `name`, the one that belongs to the process `owner`. `found` is the one that
    /// the scope gives.
    pub fn variable_of(&self, found: VariableId, name: &Name, owner: Option<&Term>) -> Checked<VariableId> {
        let namesakes = self.namesakes(&name.text);
        let is_shared = namesakes.len() > 1 && namesakes.iter().any(|(_, variable)| *variable == found);
        let Some(owner) = owner.filter(|_| is_shared) else { return Ok(found) };
        let present = self.scope.automaton.and_then(|automaton| self.model.kinds.of_automaton(automaton));
        let owners_kind = self.kind_of(owner);
        match namesakes.iter().find(|(kind, _)| Some(*kind) == owners_kind.or(present)) {
            Some(&(_, variable)) => Ok(variable),
            // The check of the subscripts says what is wrong.
            None if owners_kind.is_some() => Ok(found),
            None => {
                let error = name.span.error(format!("several kinds have a `{}`", name.text));
                Err(error.with_help(format!("say whose, as in `{}[1]`", self.model.variables[found].name)))
            }
        }
    }
}
