//! An automaton for each process on the `system` line, with its declarations.

use itertools::Itertools;

use super::arrays::Role;
use super::ast::{Template, Variable};
use super::faults::grown_for_ids;
use super::size::Range;
use super::system::{Listed, instantiations};
use super::translator::{Entity, GLOBAL, Instance, NamedInstance, Translator};
use super::value::{Sort, Value};
use super::wholes::Whole;
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::{InputError, Span};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// Translates all but the queries.
    pub fn model(mut self) -> Imported<Self> {
        self.declare_all(&self.file.declarations)?;
        self.rank_channels()?;
        let listed = Listed::all(self.file)?;
        let replicated = self.reading.replication.as_ref().map_or(&[][..], |one| &one.listed);
        for (position, &one) in listed.iter().enumerate() {
            if replicated.first() == Some(&position) {
                self.replicate(&replicated.iter().map(|&position| listed[position]).collect_vec())?;
            } else if !replicated.contains(&position) {
                self.add_others(one)?;
            }
        }
        let aliases = std::mem::take(&mut self.aliases);
        for alias in &aliases {
            if aliases.iter().filter(|other| other.arguments == alias.arguments).count() == 1 {
                self.add_name(alias.clone());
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
            Some(replication) => {
                self.document.notes.insert(0, replication.note.clone());
                if !self.reading.is_resized() {
                    self.document.assumptions.push(self.has_written_size(span).into());
                    return;
                }
            }
            None if self.reading.is_flat() => {}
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
                self.instances.insert(member.name.text.clone(), NamedInstance { instance, id, arguments: None });
            }
        }
        Ok(())
    }

    /// An automaton with a copy for each id.
    fn add_copies(&mut self, listed: Listed<'a>) -> Imported<Instance<'a>> {
        let own = self.claim(&listed.open_parameters()[0].name);
        self.quantified.insert(own.text.clone());
        self.ranges.insert(own.text.clone(), Range::up_to_processes(Rational::ONE));
        let id = Value { expr: tree::named(&own), sort: Sort::Id(self.id_offset()) };
        let instance = self.add_automaton(listed, listed.name.clone(), Some(own), vec![id])?;
        self.instances.insert(listed.name.text.clone(), NamedInstance { instance, id: None, arguments: None });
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
            let arguments = Some((written.clone(), arguments));
            self.add_name(NamedInstance { instance, id: None, arguments });
            // After `P1 = P(1);`, a query may also say `P(1)`, as it may where these are the N processes.
            if let Some(id) = self.written_id(listed).filter(|_| self.reading.is_flat()) {
                let arguments = Some((listed.template.name.text.clone(), vec![id]));
                self.aliases.push(NamedInstance { instance, id: None, arguments });
            }
        }
        Ok(())
    }

    fn add_name(&mut self, named: NamedInstance<'a>) {
        if let Some((name, arguments)) = &named.arguments {
            self.instances.entry(title(name, arguments)).or_insert(named);
        }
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
        let mut arguments = open.into_iter().map(Entity::Value).collect_vec();
        let chain = instantiations(self.file, listed.instantiation).collect_vec();
        for (position, &one) in chain.iter().enumerate() {
            let parameters = chain.get(position + 1).map_or(&template.parameters, |inner| &inner.parameters);
            self.start_afresh();
            arguments = self.after_globals(one.globals, |this| {
                for (parameter, argument) in one.parameters.iter().zip(arguments) {
                    match argument {
                        Entity::Value(value) => this.pass_constant(parameter, value)?,
                        shared => this.define(&parameter.name, shared)?,
                    }
                }
                this.template_arguments(parameters, one)
            })?;
            self.settle_initial_faults()?;
        }
        self.levels.processes.push(listed.priority);
        let name = if name.text == "N" { self.claim(&name) } else { name };
        self.document.automata.push(tree::automaton(name, process));
        self.owner = Some(automaton);
        let instance = self.after_globals(template.globals, |this| {
            for (parameter, argument) in template.parameters.iter().zip(arguments) {
                this.pass(template, parameter, argument)?;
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
    fn pass(&mut self, template: &Template, parameter: &'a Variable, argument: Entity<'a>) -> Imported<()> {
        let is_constant = self.type_of(parameter)?.constant;
        let changes = !is_constant && template.may_change(&parameter.name, self.file);
        match argument {
            Entity::Value(value) if changes && matches!(value.sort, Sort::Id(_)) => {
                Err(parameter.name.span.error("changing the parameter that holds the id is not supported"))
            }
            Entity::Value(value)
                if is_constant || matches!(value.sort, Sort::Id(_)) || self.reading.is_flat() && !changes =>
            {
                self.pass_constant(parameter, value)
            }
            Entity::Value(value) => self.declare(parameter, Some(Whole::Single(value))),
            table if changes && table.first_place().is_some_and(|place| place.array.role == Role::Constant) => {
                let whole = self.load_whole(&table, &parameter.name.span)?;
                self.declare(parameter, Some(whole))
            }
            shared => self.define(&parameter.name, shared),
        }
    }

    fn pass_constant(&mut self, parameter: &'a Variable, value: Value) -> Imported<()> {
        let of = self.type_of(parameter)?;
        if !of.fields.is_empty() {
            return Err(value.expr.span.error("expected a struct"));
        }
        if !of.dimensions.is_empty() {
            return Err(value.expr.span.error("expected an array"));
        }
        self.check_constant(&value.expr)?;
        if let Some(limits) = of.limits() {
            let limits = grown_for_ids(&limits, &value, &self.written_size());
            self.require(&value, &limits, &format!("`{}`", parameter.name.text), &value.expr.span)?;
        }
        let value = self.cast(value, &of.sort())?;
        self.define(&parameter.name, Entity::Value(value))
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

/// What a query calls an instance: `Gate`, or `P(1,2)`.
pub fn title(name: &str, arguments: &[Rational]) -> String {
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.iter().join(",")) }
}
