//! What a query can ask of a process: `P(1).cs`, `Gate.len`, `P(i).x`.

use itertools::Itertools;

use super::ast::{Form, Node};
use super::instances::title;
use super::size::Range;
use super::translator::{Entity, Instance, NamedInstance, Translator};
use super::value::Value;
use crate::base::source::InputError;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// `owner.name`, where `owner` is a process.
    pub fn member(&mut self, owner: &'a Node, name: &Name) -> Imported<Entity<'a>> {
        if self.reading.is_flat() {
            let (template, ids) = self.process_name(owner)?;
            if ids.iter().any(|id| self.peek_size(&id.clone().into_number()).is_none()) {
                return self.member_by_cases(template, &ids, owner, name).map(Entity::Value);
            }
        }
        let (instance, process) = self.instance(owner)?;
        self.member_of(instance, process, name)
    }

    /// The same where the state says which process is meant, as in `P(turn).cs`.
    fn member_by_cases(&mut self, template: &str, ids: &[Value], owner: &Node, name: &Name) -> Imported<Value> {
        let span = &owner.span;
        let mut tests = Vec::new();
        let mut result: Option<Value> = None;
        for NamedInstance { instance, arguments, .. } in self.instances.values().cloned().collect_vec() {
            let Some((_, own)) = arguments.filter(|(own, numbers)| own == template && numbers.len() == ids.len())
            else {
                continue;
            };
            let is_own =
                |(id, own): (&Value, Rational)| self.compare(Operator::Eq, id.clone(), Value::number(own, span));
            let test = tree::all(ids.iter().zip(own).map(is_own), span);
            let entity = self.member_of(instance, None, name)?;
            let value = self.load(&entity, &name.span)?;
            tests.push(test.clone());
            result = Some(match result {
                Some(otherwise) => self.either(test, value, otherwise),
                None => value,
            });
        }
        self.fail_if(tree::not(Expr::any(tests, span)), "there is no such process", span)?;
        result.ok_or_else(|| missing_process(owner))
    }

    /// `process` says which copy of `instance`, if it has several.
    fn member_of(&self, instance: Instance<'a>, process: Option<Expr>, name: &Name) -> Imported<Entity<'a>> {
        let template = instance.template;
        let declared = self.declared_in(instance.scope, &name.text);
        if template.states.iter().any(|state| state.name.text == name.text) {
            if declared.is_some() {
                return Err(name.span.error(format!("`{}` is both a location and a declared name", name.text)));
            }
            let is_there = self.is_at(instance.automaton, process, &template.location(name));
            return Ok(Entity::Value(Value::truth(is_there)));
        }
        let Some(entity) = declared else {
            let error =
                name.span.error(format!("`{}` has no location or variable `{}`", template.name.text, name.text));
            return Err(error.suggesting(&name.text, template.states.iter().map(|state| &state.name.text)));
        };
        let Some(process) = process else { return Ok(entity) };
        let own = self.document.automata[instance.automaton].process.as_slice();
        let process = std::slice::from_ref(&process);
        Ok(entity.map(&|value| Value { expr: tree::substitute(&value.expr, own, process), ..value.clone() }))
    }

    /// The `P` and the arguments of `P(1)`, or of a bare `P`.
    fn process_name(&mut self, node: &'a Node) -> Imported<(&'a str, Vec<Value>)> {
        let (head, arguments) = match (&node.form, node.operands.split_first()) {
            (Form::Call, Some(call)) => call,
            _ => (node, &[][..]),
        };
        let Some(name) = head.as_name().filter(|_| self.owner.is_none()) else {
            return Err(node.span.error("this is not a struct, and only a query can look into a process"));
        };
        Ok((&name.text, arguments.iter().map(|argument| self.pure(argument)).try_collect()?))
    }

    /// The automaton that `Gate` or `P(1)` names in a query, and the process if it is the replicated one.
    pub fn instance(&mut self, node: &'a Node) -> Imported<(Instance<'a>, Option<Expr>)> {
        let (name, mut ids) = self.process_name(node)?;
        if let Some(NamedInstance { instance, id, .. }) = self.instances.get(name).cloned()
            && self.document.automata[instance.automaton].process.is_some()
        {
            ids.extend(id.map(|id| id.placed(&node.span)));
            let Ok(id) = ids.into_iter().exactly_one() else {
                return Err(node.span.error(format!("expected one process, as in `{name}(1)`")));
            };
            return Ok((instance, Some(self.queried_process(id, name, node)?)));
        }
        let numbers: Option<Vec<Rational>> = ids.into_iter().map(|id| self.number_of(&id.into_number())).collect();
        match numbers.and_then(|numbers| self.instances.get(&title(name, &numbers))) {
            Some(found) => Ok((found.instance, None)),
            None => Err(missing_process(node).suggesting(&node.span.excerpt(), self.instances.keys())),
        }
    }

    /// The process with this id, which `node` asks for as a copy of `template`.
    fn queried_process(&mut self, id: Value, template: &str, node: &Node) -> Imported<Expr> {
        let offset = self.id_offset();
        match self.is_written_process(&id, &offset) {
            Some(true) => {}
            Some(false) => {
                let help = format!("its ids are {} to {}", &offset + &Rational::ONE, &offset + &self.written_size());
                return Err(missing_process(node).with_help(help));
            }
            None => self.require(&id, &Range::of_ids(&offset), &format!("the id of a `{template}`"), &node.span)?,
        }
        self.process(id, &offset)
    }
}

fn missing_process(node: &Node) -> InputError {
    node.span.error(format!("the system has no process `{}`", node.span.excerpt()))
}
