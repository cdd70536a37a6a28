//! Types, variables and their initial values.

use super::names::{Meaning, check_local_names, reject_size};
use super::{Checked, Elaborator, reject_repeats};
use crate::base::limits::MAX_RANK;
use crate::base::source::Span;
use crate::front::syntax::ast::{Automaton, Document, Variable};
use crate::front::syntax::expr::Name;
use crate::logic::{Rational, Sort, Term};
use crate::model::{self, Fact, Floor, Rate, Role, VariableId};

const BUILT_IN_TYPES: [(&str, Sort, Option<Floor>); 10] = [
    ("real", Sort::Real, None),
    ("clock", Sort::Real, None),
    ("int", Sort::Int, None),
    ("bool", Sort::Bool, None),
    ("index", Sort::Index, None),
    ("id", Sort::Id, None),
    ("nat", Sort::Int, Some(Floor::NonNegative)),
    ("nnreal", Sort::Real, Some(Floor::NonNegative)),
    ("posnat", Sort::Int, Some(Floor::Positive)),
    ("posreal", Sort::Real, Some(Floor::Positive)),
];

/// Whether the language itself has a type of this name.
pub fn is_built_in_type(name: &str) -> bool {
    BUILT_IN_TYPES.iter().any(|(built_in, ..)| *built_in == name)
}

/// A declaration, with where it stands.
struct Declared<'a> {
    written: &'a Variable,
    role: Role,
    /// Its automaton, with the position of that.
    owner: Option<(usize, &'a Automaton)>,
}

fn declarations(document: &Document) -> Vec<Declared<'_>> {
    let mut lists = vec![(&document.parameters, Role::Constant, None), (&document.globals, Role::State, None)];
    for (position, automaton) in document.automata.iter().enumerate() {
        lists.push((&automaton.constants, Role::Constant, Some((position, automaton))));
        lists.push((&automaton.variables, Role::State, Some((position, automaton))));
    }
    let mut all = Vec::new();
    for (list, role, owner) in lists {
        all.extend(list.iter().map(|written| Declared { written, role, owner }));
    }
    all
}

impl<'a> Elaborator<'a> {
    pub(super) fn declare(&mut self, document: &'a Document) -> Checked<()> {
        self.declare_types(document)?;
        self.declare_automata(document)?;
        self.declare_kinds(document)?;
        let declarations = declarations(document);
        let mut accepted = Vec::new();
        for declared in &declarations {
            let id = self.attempt_declaration(&declared.written.name.text, |this| this.declare_variable(declared))?;
            accepted.extend(id.map(|id| (declared, id)));
        }
        for predicate in &document.predicates {
            self.attempt_declaration(&predicate.name.text, |this| {
                check_local_names(&predicate.parameters, "a parameter")?;
                this.define(&predicate.name, predicate.name.text.clone(), Meaning::Predicate(predicate))
            })?;
        }
        for shared in &document.lets {
            self.attempt_declaration(&shared.name.text, |this| {
                let value = this.term(&shared.value, None)?;
                this.define(&shared.name, shared.name.text.clone(), Meaning::Value(value))
            })?;
        }
        for (declared, id) in accepted {
            self.attempt(|this| this.scoped(|this| this.give_value(declared, id)))?;
        }
        // Runs and inferred lemmas speak of `q[gate]` even if the model does not, so it must have one meaning.
        for automaton in &document.automata {
            self.attempt_declaration(&automaton.name.text, |this| this.location_of(&automaton.name))?;
        }
        Ok(())
    }

    fn declare_types(&mut self, document: &'a Document) -> Checked<()> {
        let names = document.enums.iter().map(|declared| &declared.name).chain(&document.data_types);
        self.recover_from_repeats(names.clone(), "a type")?;
        for name in names.filter(|name| is_built_in_type(&name.text)) {
            self.recover(name.span.error(format!("`{}` is a built-in type", name.text)))?;
        }
        for declared in &document.enums {
            self.recover_from_repeats(&declared.members, "a member")?;
            let sort =
                self.named_members(&declared.name, format!("a `{}`", declared.name.text), declared.members.iter());
            if self.types.insert(&declared.name.text, sort).is_some() {
                // Nobody knows which of the two a variable is meant to have.
                self.types.remove(declared.name.text.as_str());
                self.excuse(&declared.name.text);
            }
        }
        for (id, name) in (0..).zip(&document.data_types) {
            self.model.data_types.push(name.text.clone());
            self.types.insert(&name.text, Sort::Data(id));
        }
        Ok(())
    }

    pub(super) fn new_enum(&mut self, name: &str, description: String, members: Vec<String>) -> Sort {
        let sort = Sort::Enum { id: Some(self.model.enums.len() as u32), size: members.len() as u32 };
        self.model.enums.push(model::Enum { name: name.to_owned(), description, members });
        sort
    }

    fn named_members(
        &mut self,
        name: &Name,
        description: String,
        members: impl Iterator<Item = &'a Name> + Clone,
    ) -> Sort {
        let sort = self.new_enum(&name.text, description, members.clone().map(|member| member.text.clone()).collect());
        for (position, member) in members.enumerate() {
            self.members.entry(&member.text).or_default().push(Term::member(sort, position));
        }
        sort
    }

    fn declare_automata(&mut self, document: &'a Document) -> Checked<()> {
        reject_repeats(document.automata.iter().map(|automaton| &automaton.name), "an automaton")?;
        for Automaton { name, process, locations, .. } in &document.automata {
            process.iter().try_for_each(reject_size)?;
            self.recover_from_repeats(locations.iter().map(|location| &location.name), "a location")?;
            if !locations.iter().any(|location| location.initial) {
                let error = name.span.error(format!("`{}` has no initial location", name.text));
                self.recover(error.with_help("mark one with `initial location`"))?;
            }
            let description = format!("a location of `{}`", name.text);
            let sort = self.named_members(name, description, locations.iter().map(|location| &location.name));
            let replicated = process.is_some();
            let shown = if replicated { "q".to_owned() } else { format!("q[{}]", name.text) };
            let location = self.new_variable(shown, &name.span, sort, replicated.into(), Role::State);
            if replicated {
                self.globals.insert("q".to_owned(), Meaning::OwnVariable(location));
            }
            self.model.automata.push(model::Automaton {
                name: name.text.clone(),
                replicated,
                location,
                locations: Vec::new(),
            });
        }
        Ok(())
    }

    pub(super) fn new_variable(
        &mut self,
        name: String,
        span: &Span,
        sort: Sort,
        rank: usize,
        role: Role,
    ) -> VariableId {
        let id = self.model.variables.len();
        self.model.variables.push(model::Variable {
            id,
            name,
            span: span.clone(),
            sort,
            rank,
            floor: None,
            role,
            rate: Rate::exactly(Rational::ZERO),
            continuous: false,
        });
        id
    }

    pub(super) fn type_of(&self, name: &Name) -> Checked<(Sort, Option<Floor>)> {
        let built_in =
            BUILT_IN_TYPES.iter().find(|(built_in, ..)| *built_in == name.text).map(|&(_, sort, floor)| (sort, floor));
        let declared = self.types.get(name.text.as_str()).copied();
        let pointer = self.is_kind(&name.text).then_some(Sort::Index);
        built_in.or(declared.or(pointer).map(|sort| (sort, None))).ok_or_else(|| {
            let kinds = self.model.automata.iter().filter(|it| it.replicated).map(|it| it.name.as_str());
            let known = BUILT_IN_TYPES.iter().map(|(built_in, ..)| *built_in).chain(self.types.keys().copied());
            let known = known.chain(kinds);
            name.span.error(format!("unknown type `{}`", name.text)).suggesting(&name.text, known)
        })
    }

    pub(super) fn typed_variable(
        &mut self,
        name: String,
        declared: &Variable,
        own_subscripts: usize,
        role: Role,
    ) -> Checked<VariableId> {
        let (sort, floor) = self.type_of(&declared.type_name)?;
        for subscript in &declared.subscripts {
            let help = "an array has a cell for each process, and is declared with a name for it, as in `x[i]`";
            reject_size(subscript).map_err(|error| error.with_help(help))?;
        }
        let rank = own_subscripts + declared.subscripts.len();
        if rank > MAX_RANK {
            return Err(declared.name.span.error(format!("an array has at most {MAX_RANK} subscripts")));
        }
        let id = self.new_variable(name, &declared.name.span, sort, rank, role);
        self.sign(id, declared)?;
        let variable = &mut self.model.variables[id];
        variable.floor = floor;
        if declared.type_name.text == "clock" {
            if role != Role::State {
                return Err(declared.type_name.span.error("only a variable can be a clock").with_help("use `real`"));
            }
            variable.rate = Rate::exactly(Rational::ONE);
            variable.continuous = true;
        }
        Ok(id)
    }

    /// A constant with one defined value needs no variable.
    fn declare_variable(
        &mut self,
        &Declared { written: declared, role, owner }: &Declared<'a>,
    ) -> Checked<Option<VariableId>> {
        let replicated = owner.is_some_and(|(_, automaton)| automaton.process.is_some());
        let single = owner.filter(|_| !replicated);
        let key = match single {
            Some((_, automaton)) => format!("{}.{}", automaton.name.text, declared.name.text),
            None => declared.name.text.clone(),
        };
        let is_defined = role == Role::Constant && declared.value.is_some() && declared.subscripts.is_empty();
        // A bare value would not show its kind.
        let id = if is_defined && !replicated && self.target_of(&declared.type_name)?.is_none() {
            self.define(&declared.name, key, Meaning::Definition(declared, owner.map(|(position, _)| position)))?;
            None
        } else {
            let id = self.typed_variable(key.clone(), declared, replicated.into(), role)?;
            match owner {
                Some((position, _)) if replicated => self.define_own(&declared.name, id, position)?,
                _ => self.define(&declared.name, key, Meaning::Variable(id))?,
            }
            Some(id)
        };
        if let Some((position, _)) = single {
            self.owners.entry(&declared.name.text).or_default().push(position);
        }
        Ok(id)
    }

    pub(super) fn defined_value(&mut self, parameter: &'a Variable) -> Checked<Term> {
        let (sort, floor) = self.type_of(&parameter.type_name)?;
        let expr = parameter.value.as_ref().expect("only a parameter with a value is a definition");
        let value = self.typed(expr, sort)?;
        self.require_constant(&value, expr, "the value of a parameter")?;
        let formula = model::admits(sort, floor, &value);
        if !formula.is_true() {
            let formula = self.encoded(formula, &expr.span)?;
            self.model.assumptions.push(Fact { formula, span: parameter.name.span.to(&expr.span) });
        }
        Ok(value)
    }

    fn give_value(
        &mut self,
        &Declared { written: declared, role, owner }: &Declared<'a>,
        id: Option<VariableId>,
    ) -> Checked<()> {
        if let Some((position, automaton)) = owner {
            self.enter(position, automaton);
        }
        let (Some(expr), Some(id)) = (&declared.value, id) else {
            // A definition is checked even if nothing uses it.
            if let Some(Meaning::Definition(parameter, automaton)) = self.meaning(&declared.name.text) {
                self.definition(&declared.name, parameter, automaton)?;
            }
            return Ok(());
        };
        let written = self.bind(&declared.subscripts)?.into_iter().map(|binder| Term::bound(binder.id));
        let cell = self.model.variables[id].read(self.scope.own.clone().into_iter().chain(written));
        let value = self.typed(expr, cell.sort())?;
        self.require_kind(self.model.kinds.target(id), &value, &expr.span)?;
        self.note_given(id, value.as_value().is_some());
        let span = declared.name.span.to(&expr.span);
        let fact = Fact { formula: self.encoded(cell.equals(&value).closed(), &span)?, span };
        if role == Role::Constant {
            self.require_constant(&value, expr, "the value of a constant")?;
            self.model.assumptions.push(fact);
        } else {
            self.model.initial.push(fact);
        }
        Ok(())
    }
}
