//! Several replicated automata, as one network of N processes. See [`Kinds`](crate::model::Kinds).
//!
//! An expression is read as it is meant: an id is a process's number within its kind, and a binder ranges over its kind.
//! `encode` then states the finished term about the ids 1 to N. With fewer than two kinds, all this changes nothing.

mod encode;
mod mixing;
mod sizes;

use itertools::Itertools;

use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::base::limits::MAX_KINDS;
use crate::base::source::InputError;
use crate::front::syntax::ast::{self, Document};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::{BinderId, Op, Rational, RingFunction, Sort, Term};
use crate::model::{
    Binder, CELL, Fact, KindId, Location, OWN, ProcessKind, Rate, Role, Signature, Variable, VariableId, kindless,
};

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

    /// Whether a replicated automaton has this name.
    pub fn is_kind(&self, name: &str) -> bool {
        self.model.automata.iter().any(|automaton| automaton.replicated && automaton.name == name)
    }

    /// The kind with this name. `None` if it is the only one.
    fn kind_named(&self, name: &Name) -> Checked<Option<KindId>> {
        if self.is_kind(&name.text) {
            return Ok(self.model.kinds.named(&name.text));
        }
        let automata = self.model.automata.iter();
        if automata.clone().any(|automaton| automaton.name == name.text) {
            return Err(name.span.error(format!("`{}` exists once, so it is no kind of process", name.text)));
        }
        let known = automata.filter(|automaton| automaton.replicated).map(|automaton| &automaton.name);
        Err(name.span.error(format!("unknown kind of process `{}`", name.text)).suggesting(&name.text, known))
    }

    /// The kind that a binder ranges over. `None` unless there are several.
    fn range_of(&self, binder: &Name) -> Checked<Option<KindId>> {
        match &binder.kind {
            Some(kind) => self.kind_named(kind),
            None if self.model.kinds.are_several() => {
                let error = binder.span.error(format!("there are several kinds of process, so which is `{binder}`?"));
                Err(error.with_help(self.one_of(|kind| format!("{binder} in {kind}"))))
            }
            None => Ok(None),
        }
    }

    /// Advice that offers each kind in the form that `written` gives it.
    fn one_of(&self, written: impl Fn(&str) -> String) -> String {
        format!("write `{}`", self.model.kinds.all.iter().map(|kind| written(&kind.name)).format("` or `"))
    }

    /// The error for `N`, if the model has several kinds.
    pub fn ambiguous_size(&self, name: &Name) -> Option<InputError> {
        (name.text == "N" && self.model.kinds.are_several()).then(|| {
            let error = name.span.error("there are several kinds of process, and each has a size of its own");
            error.with_help(self.one_of(|kind| format!("size({kind})")))
        })
    }

    /// The kind that a variable of this type points to. `None` unless it is a pointer and there are several kinds.
    pub fn target_of(&self, type_name: &Name) -> Checked<Option<KindId>> {
        if !self.model.kinds.are_several() || !self.type_of(type_name)?.0.is_id() {
            return Ok(None);
        }
        let Some(kind) = self.model.kinds.named(&type_name.text) else {
            let error = type_name.span.error("there are several kinds of process, so which does this point to?");
            return Err(error.with_help(self.one_of(str::to_owned)));
        };
        Ok(Some(kind))
    }

    /// Records the kinds in the declaration of `variable`.
    pub fn sign(&mut self, variable: VariableId, declared: &ast::Variable) -> Checked<()> {
        self.sign_by_binders(variable, &declared.subscripts)?;
        if let Some(kind) = self.target_of(&declared.type_name)? {
            self.model.kinds.signatures.entry(variable).or_default().value = Some(kind);
        }
        Ok(())
    }

    /// Records that `variable` has a subscript for each of `binders`.
    pub fn sign_by_binders<'n>(
        &mut self,
        variable: VariableId,
        binders: impl IntoIterator<Item = &'n Name>,
    ) -> Checked<()> {
        for binder in binders {
            if let Some(kind) = self.range_of(binder)? {
                self.model.kinds.signatures.entry(variable).or_default().subscripts.push(kind);
            }
        }
        Ok(())
    }

    /// Records that `choice` holds the new values that `update` gives `variable`.
    pub fn sign_new_value(&mut self, choice: VariableId, variable: VariableId, update: &ast::Update) -> Checked<()> {
        if let Some(kind) = self.model.kinds.target(variable) {
            self.model.kinds.signatures.entry(choice).or_default().value = Some(kind);
        }
        self.sign_by_binders(choice, &update.binders)
    }

    /// Records that `choice` holds one of the processes that `binder` ranges over.
    pub fn sign_as_one_of(&mut self, choice: VariableId, binder: BinderId) {
        if let Some(&kind) = self.model.kinds.ranges.get(&binder) {
            self.model.kinds.signatures.entry(choice).or_default().value = Some(kind);
        }
    }

    /// Records that `variable` can start with just one value, if that is so.
    pub fn note_given(&mut self, variable: VariableId, is_given: bool) {
        if is_given && self.model.kinds.are_several() {
            self.model.kinds.given.push(variable);
        }
    }

    /// Brings processes into scope.
    pub fn bind(&mut self, names: impl IntoIterator<Item = &'a Name> + Clone) -> Checked<Vec<Binder>> {
        self.bind_with_own(None, None, names)
    }

    /// Brings into scope the process `own`, which runs `automaton`, and then `others`.
    pub fn bind_with_own(
        &mut self,
        automaton: Option<usize>,
        own: Option<&'a Name>,
        others: impl IntoIterator<Item = &'a Name> + Clone,
    ) -> Checked<Vec<Binder>> {
        let binders = self.bind_names(&own.into_iter().chain(others.clone()).collect_vec())?;
        let own_kind = own.map(|_| automaton.and_then(|automaton| self.model.kinds.of_automaton(automaton)));
        let other_kinds: Vec<_> = others.into_iter().map(|name| self.range_of(name)).try_collect()?;
        for (binder, kind) in binders.iter().zip(own_kind.into_iter().chain(other_kinds)) {
            self.model.kinds.ranges.extend(kind.map(|kind| (binder.id, kind)));
        }
        Ok(binders)
    }

    /// A new binder that ranges over the same processes as `other`.
    pub fn binder_like(&mut self, other: BinderId) -> BinderId {
        let binder = self.fresh_binder();
        if let Some(&kind) = self.model.kinds.ranges.get(&other) {
            self.model.kinds.ranges.insert(binder, kind);
        }
        binder
    }

    /// That `process` runs the replicated automaton at this position.
    pub fn runs(&self, automaton: usize, process: &Term) -> Term {
        let kinds = &self.model.kinds;
        kinds.of_automaton(automaton).map_or(Term::truth(true), |kind| kinds.contains(kind, process))
    }

    /// A written quantifier. The one-point rule speaks of the ids 1 to N, so with several kinds `encode` applies it.
    pub fn written_forall(&self, binders: &[BinderId], body: Term, by_adjacency: bool) -> Term {
        if self.model.kinds.are_several() {
            return Term::forall(binders, body);
        }
        Term::forall_with_neighbours(binders, body, by_adjacency)
    }

    /// A written count.
    pub fn written_count(&self, binder: BinderId, body: Term) -> Term {
        if !self.model.kinds.are_several() {
            // It stays a count even if `body` ignores the binder, so that a small threshold is spelled out.
            return Term::raw(Op::Count(binder), Sort::Int, [body]);
        }
        // A count whose body ignores its binder becomes N, so the body says `binder = binder` until it is encoded.
        let mention = Term::raw(Op::Eq, Sort::Bool, [Term::bound(binder), Term::bound(binder)]);
        Term::count(binder, mention.and(&body))
    }

    /// `size(kind)` or `number(process)`, if `name` is one of the two.
    pub fn kind_function(&mut self, name: &Name, arguments: &'a [Expr]) -> Checked<Option<Term>> {
        let only = arguments.iter().exactly_one().ok();
        match name.text.as_str() {
            "size" => {
                let misused = || name.span.error("`size` takes the name of a replicated automaton");
                let kind = self.kind_named(only.and_then(Expr::as_name).ok_or_else(misused)?)?;
                Ok(Some(kind.map_or(Term::size(), |kind| self.model.kinds.size(kind))))
            }
            "number" => {
                let id = self.typed(only.ok_or_else(|| name.span.error("`number` takes one process"))?, Sort::Id)?;
                Ok(Some(if self.model.kinds.are_several() { kindless(&id) } else { id }))
            }
            // Its formula is made of steps, which are encoded already.
            "outranked" if self.model.kinds.are_several() => {
                Err(name.span.error("`outranked` is not supported with several kinds of process"))
            }
            _ => Ok(None),
        }
    }

    /// `between`, `adjacent` or a [`RingFunction`], on the ring of the kind of `ids`. There are several kinds.
    pub fn on_ring_of_kind(&mut self, name: &Name, ids: &[Term]) -> Checked<Term> {
        for (a, b) in ids.iter().tuple_combinations() {
            self.require_one_kind(a, b, &name.span)?;
        }
        let Some(kind) = ids.iter().find_map(|id| self.kind_of(id)) else {
            return Err(name
                .span
                .error(format!("`{}` needs a process, as each kind has a ring of its own", name.text)));
        };
        let size = self.model.kinds.size(kind);
        if let Some(function) = RingFunction::ALL.into_iter().find(|function| function.name() == name.text) {
            return Ok(function.on_ring(&size, ids));
        }
        let [a, b] = ids else { return Ok(Term::between(&ids[0], &ids[1], &ids[2])) };
        let is_process = |id: &Term| match self.id_kind(id) {
            Some(_) => id.is_process(),
            None => Term::none().less(id).and(&id.at_most(&size)),
        };
        let are_processes = is_process(a).and(&is_process(b));
        let other = self.fresh_binder();
        self.model.kinds.ranges.insert(other, kind);
        Ok(are_processes.and(&Term::none_between(a, b, other)))
    }

    /// States what the kinds are: their ranges, what pointers may hold, and what becomes of idle cells.
    pub fn restrict_kinds(&mut self, document: &'a Document) -> Checked<()> {
        if !self.model.kinds.are_several() {
            return Ok(());
        }
        self.bound_sizes(document)?;
        for kind in 0..self.model.kinds.all.len() {
            self.add_idle_location(kind);
        }
        for variable in self.model.variables.clone() {
            let fact = |formula: Term| (!formula.is_true()).then(|| Fact { formula, span: variable.span.clone() });
            let typed = fact(self.well_typed(&variable));
            let idle = fact(self.pins_idle_cells(&variable));
            if variable.role == Role::Constant {
                self.model.assumptions.extend(typed.into_iter().chain(idle));
                continue;
            }
            // An idle clock runs on, so that all cells of a clock have one rate. Of other idle cells, the constraint
            // spares inference a lemma, and the initial condition spares enumeration their other values.
            self.model.constraints.extend(typed.into_iter().chain(idle.clone().filter(|_| !variable.continuous)));
            self.model.initial.extend(idle);
        }
        Ok(())
    }

    fn add_idle_location(&mut self, kind: KindId) {
        let model = &mut self.model;
        // A cell that must fall would stop time on reaching the floor of its type.
        let must_fall = |variable: &&Variable| variable.rate.upper.as_ref().is_some_and(|upper| upper.sign().is_lt());
        let own = model.variables.iter().filter(|variable| model.kinds.subscripts(variable.id) == [kind]);
        let halted = own.filter(|variable| variable.floor.is_some()).filter(must_fall);
        let flows = halted.map(|variable| (variable.id, Rate::exactly(Rational::ZERO))).collect();

        let automaton = &mut model.automata[model.kinds.all[kind].automaton];
        let place = &model.variables[automaton.location];
        automaton.locations.push(Location {
            name: IDLE.to_owned(),
            span: place.span.clone(),
            occupied: place.read([Term::bound(OWN)]).equals(&model.kinds.idle_value(place)),
            invariants: Vec::new(),
            stops: Vec::new(),
            flows,
        });
    }

    /// That the subscripts in `CELL` name a cell of `variable` that is not idle.
    fn is_in_use(&self, variable: &Variable) -> Term {
        let kinds = &self.model.kinds;
        let subscripts = kinds.subscripts(variable.id).iter().zip(variable.any_cell());
        Term::all(subscripts.map(|(&kind, subscript)| kinds.contains(kind, &subscript)))
    }

    /// That `variable`, if it is a pointer or a location, holds only values of its type.
    pub fn well_typed(&self, variable: &Variable) -> Term {
        let kinds = &self.model.kinds;
        let cell = variable.read(variable.any_cell());
        let admitted = match (kinds.target(variable.id), kinds.idle_location(variable.sort)) {
            (Some(kind), _) => kinds.admits(kind, &cell),
            (_, Some(idle)) => cell.differs(&idle),
            _ => Term::truth(true),
        };
        Term::forall(&CELL, self.is_in_use(variable).implies(&admitted))
    }

    /// That the idle cells of `variable` hold one value, so that they make no further states.
    fn pins_idle_cells(&self, variable: &Variable) -> Term {
        // Such values have no names.
        if matches!(variable.sort, Sort::Data(_)) {
            return Term::truth(true);
        }
        let is_pinned = variable.read(variable.any_cell()).equals(&self.model.kinds.idle_value(variable));
        Term::forall(&CELL, self.is_in_use(variable).or(&is_pinned))
    }
}
