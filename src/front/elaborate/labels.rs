//! Labels: one step of every automaton that has a label in its alphabet.
//!
//! The product of the parties' edges is never built. A label becomes one transition, in which each party picks an
//! edge whose guard holds, and each update applies on the condition that its edge is picked.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::priorities::Rank;
use super::transitions::{Part, UniqueNames};
use super::{Checked, Elaborator};
use crate::base::limits::MAX_RANK;
use crate::front::syntax::ast::Document;
use crate::front::syntax::expr::Name;
use crate::logic::{BinderId, Term};
use crate::model::{Edge, Fact, Note, OWN, Role, Transition, Update, VariableId};

/// An automaton that has a label in its alphabet.
struct Party<'p, 'a> {
    automaton: usize,
    /// The label, where the alphabet lists it.
    label: &'a Name,
    edges: Vec<&'p Part<'a>>,
}

impl<'a> Elaborator<'a> {
    /// One step for each label that can be taken at all. `labelled` are the transitions that have a `sync`.
    pub(super) fn join_on_labels(&mut self, document: &'a Document, labelled: &[Part<'a>]) -> Checked<Vec<Part<'a>>> {
        if self.attempt(|this| this.check_labels(document))?.is_none() {
            return Ok(Vec::new());
        }
        let mut steps = Vec::new();
        for parties in parties(document, labelled).values() {
            match parties.iter().find(|party| party.edges.is_empty()) {
                Some(blocker) => self.warn_of_blocked_label(blocker, parties),
                None => steps.extend(self.attempt(|this| this.joint_step(parties))?),
            }
        }
        Ok(steps)
    }

    /// Each `sync` must stand in an automaton that has the label.
    fn check_labels(&mut self, document: &Document) -> Checked<()> {
        for label in document.transitions.iter().filter_map(|transition| transition.label.as_ref()) {
            self.recover(label.span.error("only a transition of an automaton can have a label"))?;
        }
        for automaton in &document.automata {
            self.recover_from_repeats(&automaton.labels, "a label")?;
            let alphabet: FxHashSet<&str> = automaton.labels.iter().map(|label| label.text.as_str()).collect();
            for transition in &automaton.transitions {
                let Some(label) = &transition.label else { continue };
                if !alphabet.contains(label.text.as_str()) {
                    let error = label.span.error(format!("`{}` has no label `{}`", automaton.name.text, label.text));
                    let error = error.with_help(format!("put it in the automaton's alphabet with `label {label}`"));
                    self.recover(error.suggesting(&label.text, &alphabet))?;
                }
                if let Some(mover) = transition.movers.first() {
                    let error = mover.span.error("a transition with a label names no other movers");
                    self.recover(error.with_help(format!("to pick a process, write `choose {mover}: index`")))?;
                }
            }
        }
        Ok(())
    }

    fn warn_of_blocked_label(&mut self, blocker: &Party, parties: &[Party]) {
        if parties.iter().all(|party| party.edges.is_empty()) {
            return;
        }
        let label = &blocker.label.text;
        let automaton = &self.model.automata[blocker.automaton].name;
        let text = format!("`{label}` can never be taken: `{automaton}` has this label, and no transition with it");
        self.model.warnings.push(Note { text, span: Some(blocker.label.span.clone()) });
    }

    fn joint_step(&mut self, parties: &[Party<'_, 'a>]) -> Checked<Part<'a>> {
        let label = parties[0].label;
        let mut joint = Part::new(Transition::empty(label.text.clone(), &label.span));
        self.name_choices_apart(parties);
        let mut writes = Vec::new();
        for party in parties {
            writes.push(self.add_party(&mut joint, party)?);
        }
        joint.transition.updates = writes.concat();
        self.require_agreement(&mut joint.transition, &writes)?;
        self.spend_on(&joint.transition)?;
        Ok(joint)
    }

    /// A run lists the choices of a step by name, so those that share one also say whose they are.
    fn name_choices_apart(&mut self, parties: &[Party]) {
        let edges = parties.iter().flat_map(|party| &party.edges).map(|edge| &edge.transition).collect_vec();
        let variables = &mut self.model.variables;
        let uses = edges.iter().flat_map(|edge| &edge.choices).map(|&choice| variables[choice].name.clone()).counts();
        let mut names = UniqueNames::default();
        for edge in edges {
            for &choice in &edge.choices {
                let name = &variables[choice].name;
                let wanted = if uses[name] > 1 { format!("{name} of {}", edge.name) } else { name.clone() };
                variables[choice].name = names.claim(wanted);
            }
        }
    }

    /// Adds the party's guards, choices and edges to `joint`, and returns its updates.
    fn add_party(&mut self, joint: &mut Part<'a>, party: &Party) -> Checked<Vec<Update>> {
        // Stands for each of the processes. An automaton that exists once needs none.
        let each = self.model.automata[party.automaton].replicated.then(|| self.fresh_binder());
        let kind = self.model.kinds.of_automaton(party.automaton);
        self.model.kinds.ranges.extend(each.zip(kind));
        let takes_part = Term::all(each.map(|each| self.runs(party.automaton, &Term::bound(each))));
        let for_each = |formula: Term| Term::forall(each.as_slice(), takes_part.implies(&formula));
        let step = &mut joint.transition;
        let is_only_edge = party.edges.len() == 1;

        let mut ways = Vec::new();
        let mut updates = Vec::new();
        for (&edge, picked) in party.edges.iter().zip(self.picks(step, party, each)) {
            let Part { transition: edge, loops_in_committed, ranks, .. } = match each {
                Some(each) => self.taken_by(edge, each)?,
                None => edge.clone(),
            };
            let taken = picked.and(&edge.guard());
            let by_own = taken.bind(each.as_slice(), &[Term::bound(OWN)]);
            step.edges.push(Edge { taken: Some(by_own), ..edge.edges[0].clone() });
            step.choices.extend(edge.choices);
            if ranks[0].priority > 0 {
                let takes_part = Term::exists(each.as_slice(), picked.clone());
                joint.ranks.push(Rank { priority: ranks[0].priority, takes_part });
            }
            let loops = Term::exists(each.as_slice(), picked.and(&loops_in_committed));
            joint.loops_in_committed = joint.loops_in_committed.or(&loops);

            // An only edge is taken whenever the step is, so it needs no condition, and its guards keep their places.
            if is_only_edge {
                step.guards
                    .extend(edge.guards.into_iter().map(|guard| Fact { formula: for_each(guard.formula), ..guard }));
                let if_party = |update: Update| Update { condition: takes_part.and(&update.condition), ..update };
                updates = edge.updates.into_iter().map(if_party).collect();
            } else {
                ways.push(taken);
                let if_picked = |update: Update| Update { condition: picked.and(&update.condition), ..update };
                updates.extend(edge.updates.into_iter().map(if_picked));
            }
        }
        if !is_only_edge {
            step.guards.push(Fact { formula: for_each(Term::any(ways)), span: party.label.span.clone() });
        }
        match each {
            Some(each) => self.of_all_processes(step, updates, each),
            None => Ok(updates),
        }
    }

    /// For each of the party's edges, the formula that says that it is picked. At most one of them holds.
    ///
    /// The location settles most of it. Where several edges leave one, an input says which: the first, the second, ...
    fn picks(&mut self, step: &mut Transition, party: &Party, each: Option<BinderId>) -> Vec<Term> {
        let automaton = &self.model.automata[party.automaton];
        let process = each.map(Term::bound);
        let place = self.model.variables[automaton.location].read(process.clone());
        let sources = party.edges.iter().map(|edge| edge.transition.edges[0].sources.iter().copied().unique());
        let leaving = sources.clone().flatten().counts();

        let most = leaving.values().copied().max().unwrap_or(0);
        let mut input = None;
        if most > 1 {
            let name = format!("edge of {}", automaton.name);
            let sort = self.new_enum("edge", "an edge".to_owned(), (1..=most).map(|k| k.to_string()).collect());
            let choice = self.new_variable(name, &party.label.span, sort, process.iter().len(), Role::Input);
            step.choices.push(choice);
            input = Some(self.model.variables[choice].read(process));
        }

        let mut earlier: FxHashMap<usize, usize> = FxHashMap::default();
        let mut picked_from = |source: usize| {
            let is_there = place.equals(&Term::member(place.sort(), source));
            let rank = earlier.entry(source).or_default();
            *rank += 1;
            match &input {
                Some(input) if leaving[&source] > 1 => {
                    is_there.and(&input.equals(&Term::member(input.sort(), *rank - 1)))
                }
                _ => is_there,
            }
        };
        // All sources are counted, even if one of them settles the disjunction.
        sources.map(|sources| Term::any(sources.map(&mut picked_from).collect_vec())).collect()
    }

    /// An edge of the replicated automaton as the process `each` takes it, with choices of its own.
    fn taken_by<'p>(&mut self, edge: &Part<'p>, each: BinderId) -> Checked<Part<'p>> {
        let mut edge = edge.clone();
        let Transition { movers, choices, guards, updates, span, .. } = &mut edge.transition;
        let process = Term::bound(each);
        for &choice in choices.iter() {
            let choice = &mut self.model.variables[choice];
            choice.rank += 1;
            if choice.rank > MAX_RANK {
                let message =
                    format!("an array has at most {MAX_RANK} subscripts, and here the process is one of them");
                return Err(choice.span.error(message));
            }
        }
        let adapt = |term: &Term| {
            with_first_subscript(term, choices, &process).bind(&[movers[0].id], std::slice::from_ref(&process))
        };
        for guard in guards {
            guard.formula = adapt(&guard.formula);
        }
        for update in updates {
            *update = update.map_terms(adapt);
            if update.subscripts.first().is_some_and(|owner| *owner != process) {
                let error = span.error("on a label, a process cannot update the cells of others, as they all move");
                return Err(error.with_help("it may update those whose first subscript is itself, and plain globals"));
            }
        }
        edge.loops_in_committed = adapt(&edge.loops_in_committed);
        Ok(edge)
    }
}

/// For each label, in the order of declaration, the automata that have it, each with its edges.
fn parties<'p, 'a>(document: &'a Document, labelled: &'p [Part<'a>]) -> IndexMap<&'a str, Vec<Party<'p, 'a>>> {
    let by_label = labelled.iter().filter_map(|part| Some(((part.automaton?, part.label?.text.as_str()), part)));
    let mut edges = by_label.into_group_map();
    let mut parties: IndexMap<&str, Vec<Party>> = IndexMap::new();
    for (automaton, written) in document.automata.iter().enumerate() {
        for label in &written.labels {
            let edges = edges.remove(&(automaton, label.text.as_str())).unwrap_or_default();
            parties.entry(&label.text).or_default().push(Party { automaton, label, edges });
        }
    }
    parties
}

/// `term`, with `process` before the subscripts of each read of one of `variables`.
fn with_first_subscript(term: &Term, variables: &[VariableId], process: &Term) -> Term {
    term.rewrite(&mut |part| {
        let symbol = part.as_symbol().filter(|symbol| variables.contains(&(symbol.id as VariableId)))?;
        let others = part.args().iter().map(|subscript| with_first_subscript(subscript, variables, process));
        Some(Term::read(symbol, part.sort(), [process.clone()].into_iter().chain(others)))
    })
}
