//! An automaton for each process on the `system` line, with its declarations.

use itertools::Itertools;

use super::ast::{Form, Node, Variable};
use super::faults::grown_for_ids;
use super::size::Range;
use super::system::Listed;
use super::translator::{Entity, GLOBAL, Instance, NamedInstance, Translator};
use super::value::{Sort, Value};
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::{InputError, Span};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// Translates all but the queries.
    pub fn model(mut self) -> Imported<Self> {
        self.declare_all(&self.file.declarations)?;
        let listed = Listed::all(self.file)?;
        let replicated = self.reading.replication.as_ref().map_or(&[][..], |one| &one.listed);
        for (position, &one) in listed.iter().enumerate() {
            if replicated.first() == Some(&position) {
                self.replicate(&replicated.iter().map(|&position| listed[position]).collect_vec())?;
            } else if !replicated.contains(&position) {
                self.add_others(one)?;
            }
        }
        self.settle_initial_faults()?;
        let instances = self.instances.values().map(|named| named.instance);
        for instance in instances.unique_by(|one| one.automaton).collect_vec() {
            self.fill(instance)?;
        }
        self.restrict_sizes(&listed[0].name.span);
        Ok(self)
    }

    /// Assumes and notes which values N may have.
    fn restrict_sizes(&mut self, span: &Span) {
        let size_is = |operator, size: &Rational| tree::size(span).infix(operator, Expr::number(size.clone(), span));
        match &self.reading.replication {
            Some(replication) => self.document.notes.insert(0, replication.note.clone()),
            None => {
                let text = "no template can run as N processes, so verdicts are about this one system";
                self.document.notes.insert(0, tree::note(text, span));
                self.document.assumptions.push(size_is(Operator::Eq, &Rational::ONE).into());
            }
        }
        if self.least_size > Rational::ONE {
            let text = format!("the model names fixed processes, so N is at least {}", self.least_size);
            self.document.notes.push(tree::note(text, span));
            self.document.assumptions.push(size_is(Operator::Ge, &self.least_size).into());
        }
    }

    /// Adds the replicated automaton, which stands for all of `members`.
    fn replicate(&mut self, members: &[Listed<'a>]) -> Imported<()> {
        // Instances that are named one by one stand for the template over its whole range.
        let listed = match members {
            [only] => *only,
            _ => Listed { name: &members[0].template.name, instantiation: None, ..members[0] },
        };
        let instance = self.add_copies(listed)?;
        for &member in members {
            if let Some(id) = self.written_id(member) {
                let id = Some(Value::number(id, &member.name.span));
                self.instances.insert(member.name.text.clone(), NamedInstance { instance, id });
            }
        }
        Ok(())
    }

    /// An automaton with a copy for each id.
    fn add_copies(&mut self, listed: Listed<'a>) -> Imported<Instance<'a>> {
        let own = self.claim(&listed.open_parameters()[0].name);
        self.ranges.insert(own.text.clone(), Range::up_to_processes(Rational::ONE));
        let id = Value { expr: tree::named(&own), sort: Sort::Id(self.id_offset()) };
        let instance = self.add_automaton(listed, listed.name.clone(), Some(own), vec![id])?;
        self.instances.insert(listed.name.text.clone(), NamedInstance { instance, id: None });
        Ok(instance)
    }

    /// Adds what is not the replicated automaton: a companion if it is over the ids, and else single automata.
    fn add_others(&mut self, listed: Listed<'a>) -> Imported<()> {
        let [parameter] = listed.open_parameters() else { return self.add_singles(listed) };
        if self.range(&parameter.of)?.id_offset() != Some(self.id_offset()) {
            return self.add_singles(listed);
        }
        let Name { text, span, .. } = listed.name;
        let instance = self.add_copies(listed)?;
        let array = self.claim(&Name::new(format!("{text}_at"), span));
        let text = format!("`{text}` also has a copy for each process, whose location is in `{}`", array.text);
        self.document.notes.push(tree::note(text, span));
        self.companions.insert(instance.automaton, array);
        Ok(())
    }

    /// One automaton for each combination of the open parameters.
    fn add_singles(&mut self, listed: Listed<'a>) -> Imported<()> {
        let mut room = MAX_UNROLLED;
        let mut values = Vec::new();
        for parameter in listed.open_parameters() {
            let range = self.range(&parameter.of)?;
            let own = range.values(room).ok_or_else(|| too_many_instances(listed.name, &range))?;
            room /= own.len().max(1);
            values.push(own);
        }
        for arguments in values.into_iter().multi_cartesian_product() {
            let Name { text: written, span, .. } = listed.name;
            let name = match arguments.as_slice() {
                [] => listed.name.clone(),
                _ => self.claim(&Name::new(format!("{written}_{}", arguments.iter().join("_")), span)),
            };
            let values = arguments.iter().map(|argument| Value::number(argument.clone(), span)).collect();
            let instance = self.add_automaton(listed, name, None, values)?;
            self.instances.insert(title(written, &arguments), NamedInstance { instance, id: None });
        }
        Ok(())
    }

    /// Adds an automaton with its declarations, but no locations yet. `open` has the values of the open parameters.
    fn add_automaton(
        &mut self,
        listed: Listed<'a>,
        name: Name,
        process: Option<Name>,
        open: Vec<Value>,
    ) -> Imported<Instance<'a>> {
        let template = listed.template;
        let automaton = self.document.automata.len();
        let open = open.into_iter().map(Entity::Value).collect_vec();
        let arguments = match listed.instantiation {
            None => open,
            Some(one) => self.after_globals(one.globals, |this| {
                for (parameter, value) in one.parameters.iter().zip(open) {
                    this.define(&parameter.name, value)?;
                }
                this.template_arguments(template, one)
            })?,
        };
        let name = if name.text == "N" { self.claim(&name) } else { name };
        self.document.automata.push(tree::automaton(name, process));
        self.owner = Some(automaton);
        let instance = self.after_globals(template.globals, |this| {
            for (parameter, argument) in template.parameters.iter().zip(arguments) {
                this.pass(parameter, argument)?;
            }
            this.settle_initial_faults()?;
            this.declare_all(&template.declarations)?;
            Ok(Instance { automaton, template, scope: this.scope })
        });
        self.owner = None;
        instance
    }

    /// Runs `job` in a scope that sees the file's first `count` declarations.
    fn after_globals<T>(&mut self, count: usize, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        let globals = self.scope_after(GLOBAL, count);
        self.inside(globals, job)
    }

    /// Gives a template's parameter its argument. One that may change becomes a variable.
    fn pass(&mut self, parameter: &'a Variable, argument: Entity<'a>) -> Imported<()> {
        let Entity::Value(value) = argument else { return self.define(&parameter.name, argument) };
        let of = self.type_of(parameter)?;
        if !of.fields.is_empty() {
            return Err(value.expr.span.error("expected a struct"));
        }
        if !of.dimensions.is_empty() {
            return Err(value.expr.span.error("expected an array"));
        }
        if of.constant || matches!(value.sort, Sort::Id(_)) {
            self.check_constant(&value.expr)?;
            if let Some(limits) = of.limits() {
                let limits = grown_for_ids(&limits, &value, &self.written_size());
                self.require(&value, &limits, &format!("`{}`", parameter.name.text), &value.expr.span)?;
            }
            let value = self.cast(value, &of.sort())?;
            return self.define(&parameter.name, Entity::Value(value));
        }
        self.declare(parameter, Some(value))
    }

    /// The automaton that `Gate` or `P(1)` names in a query, and the process if it is the replicated one.
    pub fn instance(&mut self, node: &'a Node) -> Imported<(Instance<'a>, Option<Expr>)> {
        let (head, arguments) = match (&node.form, node.operands.split_first()) {
            (Form::Call, Some(call)) => call,
            _ => (node, &[][..]),
        };
        let Some(Name { text: name, .. }) = head.as_name().filter(|_| self.owner.is_none()) else {
            return Err(node.span.error("this is not a struct, and only a query can look into a process"));
        };
        let mut ids: Vec<Value> = arguments.iter().map(|argument| self.pure(argument)).try_collect()?;
        if let Some(NamedInstance { instance, id }) = self.instances.get(name).cloned()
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

fn too_many_instances(Name { text, span, .. }: &Name, range: &Range) -> InputError {
    span.error(match range.count().as_fixed() {
        Some(_) => format!("`{text}` has more than the limit of {MAX_UNROLLED} instances"),
        None => {
            format!("the number of instances of `{text}` grows with N, which is supported only for one for each id")
        }
    })
}

fn missing_process(node: &Node) -> InputError {
    node.span.error(format!("the system has no process `{}`", node.span.excerpt()))
}

/// What a query calls an instance: `Gate`, or `P(1,2)`.
fn title(name: &str, arguments: &[Rational]) -> String {
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.iter().join(",")) }
}
