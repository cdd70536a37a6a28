//! What names stand for.

use itertools::Itertools;

use super::{Checked, Elaborator, Scope, reject_repeats};
use crate::limits::MAX_QUANTIFIED;
use crate::logic::{BinderId, Sort, Term};
use crate::model::{Binder, OWN, VariableId};
use crate::source::{InputError, Span};
use crate::syntax::ast::{Automaton, Predicate, Variable};
use crate::syntax::expr::{Expr, Kind, Name};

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
    pub(super) fn define(&mut self, name: &Name, key: String, meaning: Meaning<'a>) -> Checked<()> {
        let taken = match key.as_str() {
            "N" => "the number of processes",
            "q" if self.globals.contains_key("q")
                || self.model.automata.iter().any(|automaton| !automaton.replicated) =>
            {
                "the location"
            }
            _ if self.globals.contains_key(&key) => "declared",
            _ => {
                self.globals.insert(key, meaning);
                return Ok(());
            }
        };
        Err(name.span.error(format!("`{}` is already {taken}", name.text)))
    }

    pub(super) fn fresh_binder(&mut self) -> BinderId {
        self.next_binder += 1;
        self.next_binder - 1
    }

    /// Brings processes into scope.
    pub(super) fn bind(&mut self, names: impl IntoIterator<Item = &'a Name> + Clone) -> Checked<Vec<Binder>> {
        reject_repeats(names.clone(), "a process")?;
        let bind = |name: &'a Name| {
            self.widen(1, &name.span)?;
            let id = self.fresh_binder();
            self.scope.locals.push((&name.text, Meaning::Value(Term::bound(id))));
            Ok(Binder { name: name.text.clone(), id })
        };
        names.into_iter().map(bind).collect()
    }

    pub(super) fn widen(&mut self, processes: usize, span: &Span) -> Checked<()> {
        self.scope.width = self.scope.width.saturating_add(processes);
        match self.scope.width <= MAX_QUANTIFIED {
            true => Ok(()),
            false => {
                Err(span.error(format!("this speaks of more than the limit of {MAX_QUANTIFIED} processes at once")))
            }
        }
    }

    /// The scope of an automaton's declarations and locations.
    pub(super) fn enter(&mut self, position: usize, automaton: &'a Automaton) {
        self.scope.automaton = Some(position);
        if let Some(process) = &automaton.process {
            self.scope.own = Some(Term::bound(OWN));
            self.scope.locals.push((&process.text, Meaning::Value(Term::bound(OWN))));
        }
    }

    /// Where `name` is in `globals`: the present automaton's own comes first.
    fn key(&self, name: &str) -> Option<String> {
        let own = self.scope.automaton.map(|automaton| format!("{}.{name}", self.model.automata[automaton].name));
        let of_one_automaton = || {
            let qualified = self.model.automata.iter().map(|automaton| format!("{}.{name}", automaton.name));
            qualified.filter(|key| self.globals.contains_key(key)).exactly_one().ok()
        };
        own.into_iter().chain([name.to_owned()]).find(|key| self.globals.contains_key(key)).or_else(of_one_automaton)
    }

    pub(super) fn meaning(&self, name: &str) -> Option<Meaning<'a>> {
        let local =
            self.scope.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, meaning)| meaning.clone());
        local
            .or_else(|| self.key(name).map(|key| self.globals[&key].clone()))
            .or_else(|| (name == "N").then(|| Meaning::Value(Term::size())))
    }

    pub(super) fn member(&self, name: &str, sort: Sort) -> Option<Term> {
        self.members.get(name)?.iter().find(|member| member.sort() == sort).cloned()
    }

    pub(super) fn reference(&mut self, expr: &'a Expr, name: &'a Name, expected: Option<Sort>) -> Checked<Term> {
        let bare = expr.operands.is_empty();
        let member = expected.filter(|_| bare).and_then(|sort| self.member(&name.text, sort));
        let meaning = self.meaning(&name.text);
        if let Some(member) = member {
            let is_local = self.scope.locals.iter().any(|(local, _)| *local == name.text);
            match meaning.as_ref().and_then(|meaning| self.sort_of(name, meaning)) {
                sort if sort != Some(member.sort()) => return Ok(member),
                _ if is_local => {}
                _ => {
                    return Err(name
                        .span
                        .error(format!("`{}` is both a variable and a member of its type", name.text)));
                }
            }
        }
        if let Some((variable, subscripts)) = self.cell(expr)? {
            return Ok(self.model.variables[variable].read(subscripts));
        }
        match meaning {
            Some(_) if !bare => Err(expr.span.error(format!("`{}` takes no subscript", name.text))),
            Some(Meaning::Value(value)) => Ok(value),
            Some(Meaning::Definition(parameter, automaton)) => self.definition(name, parameter, automaton),
            Some(Meaning::Predicate(predicate)) => self.expand(name, predicate, &[]),
            _ => match self.members.get(name.text.as_str()).filter(|_| bare).map(Vec::as_slice) {
                Some([member]) => Ok(member.clone()),
                Some(_) => Err(name
                    .span
                    .error(format!("`{}` belongs to several types; compare it with a variable", name.text))),
                None => Err(self.unknown(name, expected)),
            },
        }
    }

    /// The sort of the name where it stands with no subscripts or arguments, if it can.
    fn sort_of(&mut self, name: &Name, meaning: &Meaning<'a>) -> Option<Sort> {
        match meaning {
            Meaning::Value(value) => Some(value.sort()),
            Meaning::Variable(id) => Some(self.model.variables[*id].sort),
            Meaning::OwnVariable(id) => self.scope.own.as_ref().map(|_| self.model.variables[*id].sort),
            Meaning::Definition(parameter, _) => self.types.get(parameter.type_name.text.as_str()).copied(),
            Meaning::Predicate(predicate) => self.expand(name, predicate, &[]).ok().map(|value| value.sort()),
        }
    }

    /// The process that a bare `x` belongs to, unless a quantifier has since taken that process's name.
    fn own_process(&self, variable: &Name) -> Checked<Option<Term>> {
        let is_own =
            |meaning: &Meaning| matches!(meaning, Meaning::Value(value) if Some(value) == self.scope.own.as_ref());
        match self.scope.locals.iter().find(|(_, meaning)| is_own(meaning)) {
            Some((process, _)) if !self.meaning(process).as_ref().is_some_and(is_own) => Err(variable
                .span
                .error(format!("there are two processes named `{process}` here, so whose is `{}`?", variable.text))
                .with_help("give the quantified one another name")),
            _ => Ok(self.scope.own.clone()),
        }
    }

    pub(super) fn unknown(&self, name: &Name, expected: Option<Sort>) -> InputError {
        let owners = self.globals.keys().filter(|key| key.split_once('.').is_some_and(|(_, own)| own == name.text));
        if let Some(qualified) = owners.min() {
            return name
                .span
                .error(format!("several automata have a `{}`", name.text))
                .with_help(format!("say whose, as in `{qualified}`"));
        }
        let fitting = self
            .members
            .iter()
            .filter(|(_, members)| members.iter().any(|m| expected.is_none_or(|sort| m.sort() == sort)));
        let globals = self.globals.keys().flat_map(|key| [key.as_str(), key.rsplit('.').next().unwrap_or(key)]);
        let known =
            self.scope.locals.iter().map(|(local, _)| *local).chain(globals).chain(fitting.map(|(member, _)| *member));
        name.span
            .error(format!("unknown name `{}`", name.text))
            .suggesting(&name.text, known.chain(["none", "true", "false"]))
    }

    /// The variable and the subscripts that `expr` names, if it names a cell.
    pub(super) fn cell(&mut self, expr: &'a Expr) -> Checked<Option<(VariableId, Vec<Term>)>> {
        let Kind::Reference(name) = &expr.kind else { return Ok(None) };
        if let ("q", [subscript]) = (name.text.as_str(), expr.operands.as_slice()) {
            let name =
                subscript.as_name().filter(|name| self.scope.locals.iter().all(|(local, _)| *local != name.text));
            if let Some(single) =
                self.model.automata.iter().find(|a| !a.replicated && name.is_some_and(|name| name.text == a.name))
            {
                return Ok(Some((single.location, Vec::new())));
            }
        }
        let (id, own) = match self.meaning(&name.text) {
            Some(Meaning::OwnVariable(id)) if expr.operands.is_empty() => (id, self.own_process(name)?),
            Some(Meaning::Variable(id) | Meaning::OwnVariable(id)) => (id, None),
            _ => return Ok(None),
        };
        let written = expr.operands.iter().map(|subscript| self.typed(subscript, Sort::Id));
        let subscripts: Vec<Term> = own.into_iter().map(Ok).chain(written).try_collect()?;
        self.spend_on_cases(&subscripts, &expr.span)?;
        match self.model.variables[id].rank {
            rank if rank == subscripts.len() => Ok(Some((id, subscripts))),
            0 => Err(expr.span.error(format!("`{}` takes no subscript", name.text))),
            rank => {
                let example = ["i", "j", "k", "l"][..rank].join(", ");
                Err(expr.span.error(format!("`{0}` has a value for each process: write `{0}[{example}]`", name.text)))
            }
        }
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
        let locals = predicate
            .parameters
            .iter()
            .zip(values)
            .map(|(parameter, value)| (parameter.text.as_str(), Meaning::Value(value)));
        let scope = Scope { locals: locals.collect(), width: self.scope.width, ..Scope::default() };
        self.in_body(name, name.text.clone(), scope, |this| this.term(&predicate.body, None))
    }
}
