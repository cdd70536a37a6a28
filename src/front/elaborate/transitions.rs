//! Written transitions, before they are paired up over channels.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::committed::{Commitment, in_committed_location};
use super::names::{Meaning, check_local_names};
use super::{Checked, Elaborator, reject_repeats};
use crate::front::syntax::ast::{Automaton, Channel, Document, Transition, Update};
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::logic::{BinderId, Sort, Term};
use crate::model::{self, Edge, Fact, Role, VariableId};

/// One written transition.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub transition: model::Transition,
    pub automaton: Option<usize>,
    /// The process that takes it, in the replicated automaton.
    pub own: Option<Term>,
    pub port: Option<Port<'a>>,
    /// It takes an edge with no target in a committed location. Every other way to leave one is among its updates.
    pub loops_in_committed: Term,
}

#[derive(Clone)]
pub(super) struct Port<'a> {
    pub channel: &'a Channel,
    pub sends: bool,
    pub subscript: Option<Term>,
}

impl Part<'_> {
    /// Whether the two can be different parties to one step. An automaton that exists once cannot answer itself.
    pub fn can_meet(&self, other: &Part) -> bool {
        self.automaton.is_none() || self.automaton != other.automaton || self.own.is_some()
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn transitions(&mut self, document: &'a Document) -> Checked<()> {
        reject_repeats(document.channels.iter().map(|channel| &channel.name), "a channel")?;
        let owned = document
            .automata
            .iter()
            .enumerate()
            .flat_map(|owner| owner.1.transitions.iter().map(move |t| (t, Some(owner))));
        let written = owned.chain(document.transitions.iter().map(|transition| (transition, None)));
        let parts: Vec<Part> =
            written.map(|(written, owner)| self.scoped(|this| this.part(document, written, owner))).try_collect()?;
        self.warn_of_missing_partners(&parts);
        let commitment = Commitment::of(document, &self.model);
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        for step in self.synchronise(&parts)? {
            let priority = commitment.allows(&step);
            let mut transition = step.transition;
            if !priority.is_true() {
                transition.guards.push(Fact { formula: priority, span: transition.span.clone() });
            }
            while let earlier @ 1.. = *uses.entry(transition.name.clone()).and_modify(|count| *count += 1).or_default()
            {
                transition.name = format!("{} #{}", transition.name, earlier + 1);
            }
            self.model.transitions.push(transition);
        }
        Ok(())
    }

    fn part(
        &mut self,
        document: &'a Document,
        written: &'a Transition,
        owner: Option<(usize, &'a Automaton)>,
    ) -> Checked<Part<'a>> {
        let process = owner.and_then(|(_, automaton)| automaton.process.as_ref());
        let movers = self.bind(process.into_iter().chain(&written.movers))?;
        self.scope.automaton = owner.map(|(position, _)| position);
        self.scope.own = process.map(|_| Term::bound(movers[0].id));
        let name = match owner {
            Some((_, automaton)) if process.is_none() => format!("{}: {}", automaton.name.text, written.title()),
            _ => written.title(),
        };
        let mut transition = model::Transition {
            name,
            span: written.span.clone(),
            movers,
            choices: Vec::new(),
            guards: Vec::new(),
            updates: Vec::new(),
            edges: Vec::new(),
            receivers: Vec::new(),
        };
        let mut loops_in_committed = Term::truth(false);
        if let Some((position, automaton)) = owner {
            self.add_move(position, written, &mut transition)?;
            if written.target.is_none() {
                let committed = in_committed_location(automaton, &self.model.automata[position]);
                loops_in_committed = committed.bind(&[model::OWN], self.scope.own.as_slice());
            }
        }
        let chosen = written.choices.iter().map(|choice| &choice.name);
        check_local_names(process.into_iter().chain(&written.movers).chain(chosen), "a mover or a choice")?;
        for choice in &written.choices {
            let id = self.typed_variable(choice.name.text.clone(), choice, 0, Role::Input)?;
            self.scope.locals.push((&choice.name.text, Meaning::Variable(id)));
            transition.choices.push(id);
        }
        for conjunct in written.guards.iter().flat_map(|guard| guard.formula.conjuncts()) {
            transition.guards.push(self.fact(conjunct)?);
        }
        for update in &written.updates {
            self.scoped(|this| this.add_update(update, &mut transition))?;
        }
        let port = self.port(document, written)?;
        Ok(Part { transition, automaton: self.scope.automaton, own: self.scope.own.clone(), port, loops_in_committed })
    }

    fn add_move(&mut self, automaton: usize, written: &Transition, transition: &mut model::Transition) -> Checked<()> {
        let model::Automaton { name: owner, location: variable, locations, .. } = &self.model.automata[automaton];
        let place = self.model.variables[*variable].read(self.scope.own.clone());
        let locate = |name: &Name| {
            let member = self.member(&name.text, place.sort()).and_then(|member| member.as_value()?.to_i64());
            member.map(|position| position as usize).ok_or_else(|| {
                let error = name.span.error(format!("`{owner}` has no location `{}`", name.text));
                error.suggesting(&name.text, locations.iter().map(|location| &location.name))
            })
        };
        let sources: Vec<usize> = written.sources.iter().map(locate).try_collect()?;
        let target = written.target.as_ref().map(locate).transpose()?;
        let formula = Term::any(sources.iter().map(|&source| place.equals(&Term::member(place.sort(), source))));
        transition
            .guards
            .push(Fact { formula, span: written.sources[0].span.to(&written.sources[sources.len() - 1].span) });
        transition.updates.extend(target.map(|target| model::Update {
            variable: *variable,
            binders: Vec::new(),
            condition: Term::truth(true),
            subscripts: place.args().to_vec(),
            value: Term::member(place.sort(), target),
        }));
        transition.edges.push(Edge { automaton, title: written.title(), sources, target, span: written.span.clone() });
        Ok(())
    }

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
        let (variable, subscripts) = self.assignable(&written.target)?;
        if let Some((name, _)) =
            written.binders.iter().zip(&binders).find(|(_, id)| !subscripts.contains(&Term::bound(**id)))
        {
            return Err(name.span.error(format!("`{}` must be a subscript of the updated variable", name.text)));
        }
        let condition =
            written.condition.as_ref().map_or(Ok(Term::truth(true)), |condition| self.formula(condition))?;
        let model::Variable { name, sort, floor, .. } = self.model.variables[variable].clone();
        let value = match &written.value {
            Some(value) => self.typed(value, sort)?,
            None => {
                let choice = self.new_variable(
                    format!("new {}", written.target),
                    &written.span,
                    sort,
                    binders.len(),
                    Role::Input,
                );
                self.model.variables[choice].floor = floor;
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
        let channel = document.channels.iter().find(|channel| channel.name.text == name.text).ok_or_else(|| {
            let known = document.channels.iter().map(|channel| &channel.name.text);
            name.span.error(format!("unknown channel `{}`", name.text)).suggesting(&name.text, known)
        })?;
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
