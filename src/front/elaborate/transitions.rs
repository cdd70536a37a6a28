//! Written transitions, before they are joined over channels and labels.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::committed::{Commitment, in_committed_location};
use super::names::{Meaning, check_local_names};
use super::priorities::Rank;
use super::{Checked, Elaborator};
use crate::front::syntax::ast::{Automaton, Channel, Document, Transition, Update};
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::logic::{BinderId, Sort, Term};
use crate::model::{self, Edge, Fact, Role, VariableId};

/// One written transition, or the step that several make together.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub transition: model::Transition,
    pub automaton: Option<usize>,
    /// The process that takes it, in the replicated automaton.
    pub own: Option<Term>,
    pub port: Option<Port<'a>>,
    pub label: Option<&'a Name>,
    /// It takes an edge with no target in a committed location. Every other way to leave one is among its updates.
    pub loops_in_committed: Term,
    /// The priority that it has at least, and then the higher ones that some of its parties may bring.
    pub ranks: Vec<Rank>,
}

/// A `send` or a `receive`.
#[derive(Clone)]
pub(super) struct Port<'a> {
    pub channel: &'a Channel,
    pub sends: bool,
    /// Not yet encoded, as it may be a process of any kind.
    pub subscript: Option<Term>,
}

/// The automaton that a transition is written in.
#[derive(Clone, Copy)]
struct Owner<'a> {
    position: usize,
    automaton: &'a Automaton,
}

impl Part<'_> {
    /// A step that belongs to no automaton and waits for no partner.
    pub fn new(transition: model::Transition) -> Self {
        let ranks = vec![Rank { priority: 0, takes_part: Term::truth(true) }];
        Self {
            transition,
            automaton: None,
            own: None,
            port: None,
            label: None,
            loops_in_committed: Term::truth(false),
            ranks,
        }
    }

    /// Whether the two can be different parties to one step. An automaton that exists once cannot answer itself.
    pub fn can_meet(&self, other: &Part) -> bool {
        self.automaton.is_none() || self.automaton != other.automaton || self.own.is_some()
    }
}

/// Tells apart things that runs refer to by name: the second `go` becomes `go #2`.
#[derive(Default)]
pub(super) struct UniqueNames {
    uses: FxHashMap<String, usize>,
}

impl UniqueNames {
    pub fn claim(&mut self, mut name: String) -> String {
        loop {
            let uses = self.uses.entry(name.clone()).or_default();
            *uses += 1;
            if *uses == 1 {
                return name;
            }
            name = format!("{name} #{uses}");
        }
    }
}

impl<'a> Elaborator<'a> {
    /// Adds every discrete step of the network to the model.
    pub(super) fn transitions(&mut self, document: &'a Document) -> Checked<()> {
        self.recover_from_repeats(document.channels.iter().map(|channel| &channel.name), "a channel")?;
        let parts = self.parts(document)?;
        // `outranked` is defined by the steps.
        self.attempt_declaration("outranked", |this| this.add_steps(document, parts)).map(drop)
    }

    /// Joins `parts` over channels and labels, and adds the steps that they make.
    fn add_steps(&mut self, document: &'a Document, parts: Vec<Part<'a>>) -> Checked<()> {
        let (labelled, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| part.label.is_some());
        self.warn_of_missing_partners(&others);
        let mut steps = self.attempt(|this| this.synchronise(&others))?.unwrap_or_default();
        steps.extend(self.join_on_labels(document, &labelled)?);

        let commitment = Commitment::of(document, &self.model);
        for step in &mut steps {
            let formula = commitment.allows(step);
            if !formula.is_true() {
                step.transition.guards.push(Fact { formula, span: step.transition.span.clone() });
            }
        }
        self.apply_priorities(&mut steps)?;
        let mut names = UniqueNames::default();
        for Part { mut transition, .. } in steps {
            transition.name = names.claim(transition.name);
            self.model.transitions.push(transition);
        }
        Ok(())
    }

    /// Counts a step that is made of several written ones against the limit on expansion.
    pub(super) fn spend_on(&mut self, step: &model::Transition) -> Checked<()> {
        let guards = step.guards.iter().map(|guard| &guard.formula);
        let values = step.updates.iter().map(|update| &update.value);
        self.spend(guards.chain(values).map(|term| self.cost(term)).sum(), &step.span)
    }

    /// Each automaton's transitions, and then those outside.
    fn parts(&mut self, document: &'a Document) -> Checked<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        for (position, automaton) in document.automata.iter().enumerate() {
            for written in &automaton.transitions {
                let owner = Some(Owner { position, automaton });
                parts.extend(self.attempt(|this| this.scoped(|this| this.part(document, written, owner)))?);
            }
        }
        for written in &document.transitions {
            parts.extend(self.attempt(|this| this.scoped(|this| this.part(document, written, None)))?);
        }
        Ok(parts)
    }

    fn part(&mut self, document: &'a Document, written: &'a Transition, owner: Option<Owner<'a>>) -> Checked<Part<'a>> {
        let process = owner.and_then(|owner| owner.automaton.process.as_ref());
        let name = match owner {
            Some(owner) if process.is_none() => format!("{}: {}", owner.automaton.name.text, written.title()),
            _ => written.title(),
        };
        let mut transition = model::Transition::empty(name, &written.span);
        self.scope.automaton = owner.map(|owner| owner.position);
        transition.movers = self.bind_with_own(self.scope.automaton, process, &written.movers)?;
        self.scope.own = process.map(|_| Term::bound(transition.movers[0].id));

        let mut loops_in_committed = Term::truth(false);
        if let Some(Owner { position, automaton }) = owner {
            self.attempt(|this| this.add_move(position, written, &mut transition))?;
            if written.target.is_none() {
                let committed = in_committed_location(automaton, &self.model.automata[position]);
                loops_in_committed = committed.bind(&[model::OWN], self.scope.own.as_slice());
            }
        }
        let chosen = written.choices.iter().map(|choice| &choice.name);
        check_local_names(process.into_iter().chain(&written.movers).chain(chosen), "a mover or a choice")?;
        for choice in &written.choices {
            let name = &choice.name.text;
            let declare = |this: &mut Self| this.typed_variable(name.clone(), choice, 0, Role::Input);
            let Some(id) = self.attempt_declaration(name, declare)? else { continue };
            self.scope.locals.push((name, Meaning::Variable(id)));
            transition.choices.push(id);
        }
        for conjunct in written.guards.iter().flat_map(|guard| guard.formula.conjuncts()) {
            transition.guards.extend(self.attempt(|this| this.fact(conjunct))?);
        }
        for update in &written.updates {
            self.attempt(|this| this.scoped(|this| this.add_update(update, &mut transition)))?;
        }
        self.encode_transition(&mut transition, process.iter().len())?;
        Ok(Part {
            transition,
            automaton: self.scope.automaton,
            own: self.scope.own.clone(),
            port: self.port(document, written)?,
            label: written.label.as_ref(),
            loops_in_committed,
            ranks: vec![Rank { priority: written.priority, takes_part: Term::truth(true) }],
        })
    }

    /// Adds the guard that the automaton is in a source, and the update that takes it to the target.
    fn add_move(&mut self, automaton: usize, written: &Transition, transition: &mut model::Transition) -> Checked<()> {
        let variable = self.model.automata[automaton].location;
        let place = self.model.variables[variable].read(self.scope.own.clone());
        let ends = written.sources.iter().chain(&written.target);
        let mut sources = self.each(ends, |this, name| this.locate(automaton, name))?;
        let target = sources.pop_if(|_| written.target.is_some());

        let in_a_source = Term::any(sources.iter().map(|&source| place.equals(&Term::member(place.sort(), source))));
        let span = written.sources[0].span.to(&written.sources[sources.len() - 1].span);
        transition.guards.push(Fact { formula: in_a_source, span });
        if let Some(target) = target {
            transition.updates.push(model::Update {
                variable,
                binders: Vec::new(),
                condition: Term::truth(true),
                subscripts: place.args().to_vec(),
                value: Term::member(place.sort(), target),
            });
        }
        let span = written.span.clone();
        transition.edges.push(Edge { automaton, title: written.title(), sources, target, span, taken: None });
        Ok(())
    }

    /// The position of the location `name` in the automaton at this position.
    fn locate(&self, automaton: usize, name: &Name) -> Checked<usize> {
        let model::Automaton { name: owner, location, locations, .. } = &self.model.automata[automaton];
        let member = self.member(&name.text, self.model.variables[*location].sort);
        match member.and_then(|member| member.as_value()?.to_i64()) {
            Some(position) => Ok(position as usize),
            None => {
                let error = name.span.error(format!("`{owner}` has no location `{}`", name.text));
                Err(error.suggesting(&name.text, locations.iter().map(|location| &location.name)))
            }
        }
    }

    /// The variable and the subscripts of a cell that a step or a flow may change.
    pub(super) fn assignable(&mut self, target: &'a Expr) -> Checked<(VariableId, Vec<Term>)> {
        let Kind::Reference(name) = &target.kind else { return Err(target.span.error("expected a variable")) };
        match self.cell(target)? {
            Some((id, subscripts)) if self.model.variables[id].role == Role::State => Ok((id, subscripts)),
            _ if self.meaning(&name.text).is_none() => Err(self.unknown(name, None)),
            _ => Err(target.span.error(format!("`{}` is not a variable, so it cannot change", name.text))),
        }
    }

    fn add_update(&mut self, written: &'a Update, transition: &mut model::Transition) -> Checked<()> {
        let binders = self.bind(&written.binders)?.iter().map(|binder| binder.id).collect_vec();
        let exprs = [&written.target].into_iter().chain(&written.condition).chain(&written.value);
        self.add_bound_update(written, binders, transition).map_err(|error| self.blame_unknown_names(exprs, error))
    }

    /// Adds the update `written`, whose `binders` are in scope.
    fn add_bound_update(
        &mut self,
        written: &'a Update,
        binders: Vec<BinderId>,
        transition: &mut model::Transition,
    ) -> Checked<()> {
        let (variable, subscripts) = self.assignable(&written.target)?;
        for (name, &binder) in written.binders.iter().zip(&binders) {
            if !subscripts.contains(&Term::bound(binder)) {
                return Err(name.span.error(format!("`{}` must be a subscript of the updated variable", name.text)));
            }
        }
        let condition = match &written.condition {
            Some(condition) => self.formula(condition)?,
            None => Term::truth(true),
        };
        let model::Variable { name, sort, floor, .. } = self.model.variables[variable].clone();
        let value = match &written.value {
            Some(expr) => {
                let value = self.typed(expr, sort)?;
                self.require_kind(self.model.kinds.target(variable), &value, &expr.span)?;
                value
            }
            // `any` is a choice of one value for each cell.
            None => {
                let shown = format!("new {}", written.target);
                let choice = self.new_variable(shown, &written.span, sort, binders.len(), Role::Input);
                self.model.variables[choice].floor = floor;
                self.sign_new_value(choice, variable, written)?;
                transition.choices.push(choice);
                self.model.variables[choice].read(binders.iter().map(|&binder| Term::bound(binder)))
            }
        };
        let update = model::Update { variable, binders, condition, subscripts, value };
        let movers = transition.movers.iter().map(|mover| mover.id).collect_vec();
        if transition.updates.iter().any(|earlier| surely_overlap(earlier, &update, &movers)) {
            return Err(written
                .span
                .error(format!("this step already updates that cell of `{name}`"))
                .with_help("updates happen at once, so each cell gets one; `forall j != i:` leaves out the mover"));
        }
        transition.updates.push(update);
        Ok(())
    }

    fn port(&mut self, document: &'a Document, written: &'a Transition) -> Checked<Option<Port<'a>>> {
        let Some(sync) = &written.sync else { return Ok(None) };
        let name = &sync.channel;
        let Some(channel) = document.channels.iter().find(|channel| channel.name.text == name.text) else {
            let known = document.channels.iter().map(|channel| &channel.name.text);
            return Err(name.span.error(format!("unknown channel `{}`", name.text)).suggesting(&name.text, known));
        };
        let subscript = sync.subscript.as_ref().map(|subscript| self.typed(subscript, Sort::Id)).transpose()?;
        Ok(Some(Port { channel, sends: sync.sends, subscript }))
    }
}

/// Whether one of the updates always writes a cell that the other writes.
fn surely_overlap(a: &model::Update, b: &model::Update, movers: &[BinderId]) -> bool {
    let distinct_movers = (0..movers.len()).map(Term::slot).collect_vec();
    let covers = |wide: &model::Update, narrow: &model::Update| {
        narrow.condition.is_true() && wide.writes(&narrow.subscripts).bind(movers, &distinct_movers).is_true()
    };
    a.variable == b.variable && (covers(a, b) || covers(b, a))
}
