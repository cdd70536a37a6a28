//! What names stand for.

use itertools::Itertools;

use super::{Checked, Elaborator, Scope, reject_repeats};
use crate::base::limits::MAX_QUANTIFIED;
use crate::base::source::Span;
use crate::front::syntax::ast::{Automaton, Predicate, Variable};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::{BinderId, Sort, Term};
use crate::model::{Binder, OWN, VariableId};

/// What a declared or bound name stands for.
#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Value(Term),
    Variable(VariableId),
    /// A variable of the replicated automaton, where a bare `x` is `x[i]`.
    OwnVariable(VariableId),
    /// A parameter with a definition, which is read on first use.
    Definition(&'a Variable, Option<usize>),
    Predicate(&'a Predicate),
}

impl<'a> Elaborator<'a> {
    /// Declares `name`, which `key` spells as it is written outside any automaton.
    pub(super) fn define(&mut self, name: &Name, key: String, meaning: Meaning<'a>) -> Checked<()> {
        reject_size(name)?;
        if name.text == "q" && !self.model.automata.is_empty() {
            return Err(name.span.error("`q` is already the location"));
        }
        if self.globals.contains_key(&key) {
            return Err(name.span.error(format!("`{}` is already declared", name.text)));
        }
        self.globals.insert(key, meaning);
        Ok(())
    }

    pub(super) fn fresh_binder(&mut self) -> BinderId {
        self.next_binder += 1;
        self.next_binder - 1
    }

    /// Makes a binder of each name, whatever its kind.
    pub(super) fn bind_names(&mut self, names: &[&'a Name]) -> Checked<Vec<Binder>> {
        check_local_names(names.iter().copied(), "a process")?;
        let bind = |name: &'a Name| {
            self.widen(1, &name.span)?;
            let id = self.fresh_binder();
            self.scope.locals.push((&name.text, Meaning::Value(Term::bound(id))));
            Ok(Binder { name: name.text.clone(), id })
        };
        names.iter().copied().map(bind).collect()
    }

    /// Counts more processes in scope against the limit.
    pub(super) fn widen(&mut self, processes: usize, span: &Span) -> Checked<()> {
        self.scope.width = self.scope.width.saturating_add(processes);
        if self.scope.width > MAX_QUANTIFIED {
            return Err(span.error(format!("this speaks of more than the limit of {MAX_QUANTIFIED} processes at once")));
        }
        Ok(())
    }

    /// The scope of an automaton's declarations and locations.
    pub(super) fn enter(&mut self, position: usize, automaton: &'a Automaton) {
        self.scope.automaton = Some(position);
        if let Some(process) = &automaton.process {
            let kind = self.model.kinds.of_automaton(position);
            self.model.kinds.ranges.extend(kind.map(|kind| (OWN, kind)));
            self.scope.own = Some(Term::bound(OWN));
            self.scope.locals.push((&process.text, Meaning::Value(Term::bound(OWN))));
        }
    }

    /// Where `name` is in `globals`: the present automaton's own comes first.
    fn key(&self, name: &str) -> Option<String> {
        let automata = &self.model.automata;
        let qualified = |owner: usize| format!("{}.{name}", automata[owner].name);
        let owners = self.owners.get(name).map_or(&[][..], Vec::as_slice);
        match (self.scope.automaton, owners) {
            (Some(present), _) if owners.contains(&present) => Some(qualified(present)),
            _ if self.globals.contains_key(name) => Some(name.to_owned()),
            // Inside an automaton, another's variable would pass for one of its own that was never declared.
            (None, &[only]) if automata.iter().all(|automaton| automaton.name != name) => Some(qualified(only)),
            _ => None,
        }
    }

    /// Whether a binder, a mover, a choice or a predicate's parameter has this name here.
    pub(super) fn is_local(&self, name: &str) -> bool {
        self.scope.locals.iter().any(|(local, _)| *local == name)
    }

    /// What `name` stands for here, unless it is only a member or a location.
    pub(super) fn meaning(&self, name: &str) -> Option<Meaning<'a>> {
        if let Some((_, local)) = self.scope.locals.iter().rfind(|(local, _)| *local == name) {
            return Some(local.clone());
        }
        if let Some(key) = self.key(name) {
            return Some(self.globals[&key].clone());
        }
        (name == "N" && !self.model.kinds.are_several()).then(|| Meaning::Value(Term::size()))
    }

    /// The member or the location of this type that has this name.
    pub(super) fn member(&self, name: &str, sort: Sort) -> Option<Term> {
        self.members.get(name)?.iter().find(|member| member.sort() == sort).cloned()
    }

    /// Reads a body where it was declared, not where it is used.
    fn in_body<T>(
        &mut self,
        name: &Name,
        key: String,
        scope: Scope<'a>,
        read: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.expanding.contains(&key) {
            return Err(name.span.error(format!("`{}` is defined in terms of itself", name.text)));
        }
        self.expanding.push(key);
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = read(self);
        self.scope = outer;
        self.expanding.pop();
        result
    }

    /// The value of a defined parameter, which is kept for its later uses.
    pub(super) fn definition(
        &mut self,
        name: &Name,
        parameter: &'a Variable,
        automaton: Option<usize>,
    ) -> Checked<Term> {
        let key = self.key(&name.text).expect("the name was found");
        let value = self.in_body(name, key.clone(), Scope { automaton, ..Scope::default() }, |this| {
            this.defined_value(parameter)
        })?;
        self.globals.insert(key, Meaning::Value(value.clone()));
        Ok(value)
    }

    /// A predicate's body, with the values of `arguments` for its parameters.
    pub(super) fn expand(&mut self, name: &Name, predicate: &'a Predicate, arguments: &'a [Expr]) -> Checked<Term> {
        if arguments.len() != predicate.parameters.len() {
            return Err(name.span.error(format!(
                "`{}` takes {} arguments, not {}",
                name.text,
                predicate.parameters.len(),
                arguments.len()
            )));
        }
        let values: Vec<Term> = arguments.iter().map(|argument| self.term(argument, None)).try_collect()?;
        self.require_argument_kinds(&predicate.parameters, &values, arguments)?;
        let locals = predicate
            .parameters
            .iter()
            .zip(values)
            .map(|(parameter, value)| (parameter.text.as_str(), Meaning::Value(value)));
        let scope = Scope { locals: locals.collect(), width: self.scope.width, ..Scope::default() };
        self.in_body(name, name.text.clone(), scope, |this| this.term(&predicate.body, None))
    }
}

/// Checks names that come into scope together.
pub(super) fn check_local_names<'n>(names: impl IntoIterator<Item = &'n Name> + Clone, what: &str) -> Checked<()> {
    names.clone().into_iter().try_for_each(reject_size)?;
    reject_repeats(names, what)
}

/// `N` is the number of processes everywhere, so nothing may hide it.
pub(super) fn reject_size(name: &Name) -> Checked<()> {
    if name.text == "N" {
        return Err(name.span.error("`N` is already the number of processes").with_help("choose another name"));
    }
    Ok(())
}
