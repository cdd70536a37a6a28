//! A name in an expression, with its subscripts. One that could be taken in two ways is an error.

use itertools::Itertools;

use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::base::source::InputError;
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::front::syntax::temporal::foreign_operator;
use crate::logic::{Sort, Term};
use crate::model::VariableId;

impl<'a> Elaborator<'a> {
    pub(super) fn reference(&mut self, expr: &'a Expr, name: &'a Name, expected: Option<Sort>) -> Checked<Term> {
        let bare = expr.operands.is_empty();
        let meaning = self.meaning(&name.text);
        if bare && let Some(member) = self.expected_member(name, expected)? {
            return Ok(member);
        }
        if let Some((variable, subscripts)) = self.cell(expr)? {
            return Ok(self.model.variables[variable].read(subscripts));
        }
        let may_be_member = self.members.contains_key(name.text.as_str()) && expected != Some(Sort::Bool);
        if bare
            && meaning.is_none()
            && !may_be_member
            && !self.owners.contains_key(name.text.as_str())
            && let Some(stuck) = self.stuck(name)?
        {
            return Ok(stuck);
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

    /// The member of the `expected` type that a bare name is, unless a variable of that type has the name.
    fn expected_member(&mut self, name: &Name, expected: Option<Sort>) -> Checked<Option<Term>> {
        if !self.members.contains_key(name.text.as_str()) {
            return Ok(None);
        }
        let own_sort = self.bare_sort(name);
        // Where another enum is expected, the name is that one's member beyond doubt.
        if let Some(sort) = expected.filter(|_| expected != own_sort) {
            return Ok(self.member(&name.text, sort));
        }
        if own_sort.is_some_and(|sort| self.member(&name.text, sort).is_some()) && !self.is_local(&name.text) {
            return Err(name.span.error(format!("`{}` is both a variable and a member of its type", name.text)));
        }
        Ok(None)
    }

    /// The sort of what the name is declared as, if that can stand here with no subscripts or arguments.
    pub(super) fn bare_sort(&mut self, name: &Name) -> Option<Sort> {
        match self.meaning(&name.text)? {
            Meaning::Value(value) => Some(value.sort()),
            Meaning::Variable(id) => {
                let variable = &self.model.variables[id];
                (variable.rank == 0).then_some(variable.sort)
            }
            Meaning::OwnVariable(id) => {
                let variable = &self.model.variables[id];
                (variable.rank == 1 && self.scope.own.is_some()).then_some(variable.sort)
            }
            Meaning::Definition(parameter, _) => self.type_of(&parameter.type_name).ok().map(|(sort, _)| sort),
            Meaning::Predicate(predicate) => self.expand(name, predicate, &[]).ok().map(|value| value.sort()),
        }
    }

    /// In `a = b`, each name may be a variable, and also a member of the other's type.
    pub(super) fn reject_crossed_members(&mut self, left: &Expr, right: &Expr, whole: &Expr) -> Checked<()> {
        let (Some(left), Some(right)) = (left.as_name(), right.as_name()) else { return Ok(()) };
        let mut is_member_beside = |member: &Name, variable: &Name| {
            self.members.contains_key(member.text.as_str())
                && !self.is_local(&member.text)
                && self.bare_sort(variable).is_some_and(|sort| self.member(&member.text, sort).is_some())
        };
        if is_member_beside(left, right) && is_member_beside(right, left) {
            let message =
                format!("either of `{}` and `{}` could be the variable, and the other a member", left.text, right.text);
            return Err(whole.span.error(message).with_help("rename one of the variables"));
        }
        Ok(())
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

    /// The error for a name that means nothing here, with the nearest that does.
    pub(super) fn unknown(&self, name: &Name, expected: Option<Sort>) -> InputError {
        if let Some(error) = self.ambiguous_size(name) {
            return error;
        }
        if let Some(owners) = self.owners.get(name.text.as_str()) {
            let owner = &self.model.automata[owners[0]].name;
            let message = match owners.len() {
                1 => format!("`{}` belongs to the automaton `{owner}`", name.text),
                _ => format!("several automata have a `{}`", name.text),
            };
            return name.span.error(message).with_help(format!("say whose, as in `{owner}.{}`", name.text));
        }
        if let Some(error) = foreign_operator(&name.text, &name.span) {
            return error;
        }
        let fits = |member: &Term| expected.is_none_or(|sort| member.sort() == sort);
        let members = self.members.iter().filter(|(_, members)| members.iter().any(fits)).map(|(member, _)| *member);
        let globals = self.globals.keys().flat_map(|key| [key.as_str(), key.rsplit('.').next().unwrap_or(key)]);
        let locals = self.scope.locals.iter().map(|(local, _)| *local);
        let known = locals.chain(globals).chain(members).chain(["none", "true", "false", "deadlock", "timelock"]);
        name.span.error(format!("unknown name `{}`", name.text)).suggesting(&name.text, known)
    }

    /// The variable that `q[name]` is, if `name` is an automaton that exists once.
    pub(super) fn location_of(&mut self, name: &Name) -> Checked<Option<VariableId>> {
        let automata = &self.model.automata;
        let single = automata.iter().find(|automaton| !automaton.replicated && automaton.name == name.text);
        let Some(location) = single.map(|automaton| automaton.location) else { return Ok(None) };
        if self.is_local(&name.text) {
            return Ok(None);
        }
        let has_processes = automata.iter().any(|automaton| automaton.replicated);
        if has_processes && self.bare_sort(name).is_some_and(Sort::is_integral) {
            let message = format!(
                "`{0}` is both an automaton and a value that can be a process, so `q[{0}]` is ambiguous",
                name.text
            );
            return Err(name.span.error(message).with_help("rename one of the two"));
        }
        Ok(Some(location))
    }

    /// The variable and the subscripts that `expr` names, if it names a cell.
    pub(super) fn cell(&mut self, expr: &'a Expr) -> Checked<Option<(VariableId, Vec<Term>)>> {
        let Kind::Reference(name) = &expr.kind else { return Ok(None) };
        if let ("q", [subscript]) = (name.text.as_str(), expr.operands.as_slice())
            && let Some(automaton) = subscript.as_name()
            && let Some(location) = self.location_of(automaton)?
        {
            return Ok(Some((location, Vec::new())));
        }
        let (id, own) = match self.meaning(&name.text) {
            Some(Meaning::OwnVariable(id)) if expr.operands.is_empty() => (id, self.own_process(name)?),
            Some(Meaning::Variable(id) | Meaning::OwnVariable(id)) => (id, None),
            _ => return Ok(None),
        };
        let written = expr.operands.iter().map(|subscript| self.typed(subscript, Sort::Id));
        let subscripts: Vec<Term> = own.into_iter().map(Ok).chain(written).try_collect()?;
        self.spend_on_cases(&subscripts, &expr.span)?;
        let id = self.variable_of(id, name, subscripts.first())?;
        self.require_subscript_kinds(id, &subscripts, expr)?;
        match self.model.variables[id].rank {
            rank if rank == subscripts.len() => Ok(Some((id, subscripts))),
            0 => Err(expr.span.error(format!("`{}` takes no subscript", name.text))),
            rank => {
                let example = ["i", "j", "k", "l"][..rank].join(", ");
                Err(expr.span.error(format!("`{0}` has a value for each process: write `{0}[{example}]`", name.text)))
            }
        }
    }
}
