//! A second, plain reading of what a grammar means. It derives a run's instance from the top down and takes
//! the run's steps one by one, sharing no code with the search.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::limits::MAX_PROCESSES;
use crate::interpreter::ruling::Refusal;
use crate::interpreter::trace::{Action, Instance, Participant, Step, Trace, Values};
use crate::model::family::{Automaton, Callee, System};

/// Rules in the derivation of one instance. Each is one level of recursion at most.
const MOST_RULES: usize = 100_000;

/// Where a run ends: the term and the state of each process.
pub struct End {
    pub terms: Vec<usize>,
    pub states: Vec<u16>,
}

/// Checks that `instance` is derived by the grammar and that `trace` is a run of it.
pub fn replay(system: System, instance: &Instance, trace: &Trace) -> Result<End, Refusal> {
    let derived = derive(system, instance).map_err(Refusal::at_start)?;
    let automata = derived.terms.iter().map(|&term| &system.terms[term]).collect_vec();
    if trace.n != automata.len() || trace.length != trace.steps.len() {
        return Err(Refusal::at_start("`n` or `length` does not match the run".into()));
    }
    let states = automata.iter().map(|automaton| automaton.start).collect();
    let mut machine = Machine { instance, links: &derived.links, automata, states };
    if trace.initial != machine.values() {
        return Err(Refusal::at_start("not every process is in its start state".into()));
    }
    for (position, step) in trace.steps.iter().enumerate() {
        machine.take(step).map_err(|reason| Refusal::in_step(trace, position, reason))?;
    }
    Ok(End { states: machine.states.iter().map(|&state| state as u16).collect(), terms: derived.terms })
}

/// A leftmost derivation in progress: the rules still to apply, and the processes and rendezvous so far.
struct Derivation<'a> {
    system: System<'a>,
    rules: std::slice::Iter<'a, String>,
    terms: Vec<usize>,
    links: BTreeSet<Vec<Participant>>,
}

/// Follows the derivation of `instance`, and checks that it gives the processes and the rendezvous that are listed.
fn derive<'a>(system: System<'a>, instance: &'a Instance) -> Result<Derivation<'a>, String> {
    if instance.derivation.len() > MOST_RULES {
        return Err(format!("the derivation is past the limit of {MOST_RULES} rules"));
    }
    let mut derived =
        Derivation { system, rules: instance.derivation.iter(), terms: Vec::new(), links: BTreeSet::new() };
    derived.expand(Callee::Nonterminal(system.grammar.start))?;
    if let Some(rule) = derived.rules.next() {
        return Err(format!("the derivation is complete before rule `{rule}`"));
    }
    let same_processes = derived.terms.iter().map(|&term| &system.terms[term].name).eq(&instance.processes);
    if !same_processes || derived.links != instance.synchronisations.iter().cloned().collect() {
        return Err("the derivation gives other processes or synchronisations than the run lists".into());
    }
    Ok(derived)
}

impl Derivation<'_> {
    /// Makes the processes of one atom, and returns its ports.
    fn expand(&mut self, callee: Callee) -> Result<Vec<Participant>, String> {
        match callee {
            Callee::Term(term) => self.add_process(term),
            Callee::Nonterminal(nonterminal) => self.apply_next_rule(nonterminal),
        }
    }

    fn add_process(&mut self, term: usize) -> Result<Vec<Participant>, String> {
        if self.terms.len() == MAX_PROCESSES {
            return Err(format!("the instance is past the limit of {MAX_PROCESSES} processes"));
        }
        self.terms.push(term);
        let process = self.terms.len();
        let automaton = &self.system.terms[term];
        let ports = automaton.labels.iter().take(automaton.ports);
        Ok(ports.map(|label| Participant { process, label: label.clone() }).collect())
    }

    fn apply_next_rule(&mut self, nonterminal: usize) -> Result<Vec<Participant>, String> {
        let grammar = self.system.grammar;
        let head = &grammar.nonterminals[nonterminal];
        let name = self.rules.next().ok_or_else(|| format!("the derivation stops before `{head}` is derived"))?;
        let rule = grammar.rules.iter().find(|rule| rule.name == *name && rule.head == nonterminal);
        let rule = rule.ok_or_else(|| format!("`{head}` has no rule named `{name}`"))?;
        // For each name of the rule, the ports that are offered under it.
        let mut offered = vec![Vec::new(); rule.names.len()];
        for atom in &rule.atoms {
            for (port, names) in self.expand(atom.callee)?.into_iter().zip(&atom.arguments) {
                for &name in names {
                    offered[name].push(port.clone());
                }
            }
        }
        // The head's names stay open. Each other name is a rendezvous, unless it has no partner.
        let hidden = offered.split_off(rule.arity);
        self.links.extend(hidden.into_iter().filter(|ports| ports.len() > 1));
        Ok(offered.concat())
    }
}

/// An instance in some state.
struct Machine<'a> {
    instance: &'a Instance,
    links: &'a BTreeSet<Vec<Participant>>,
    automata: Vec<&'a Automaton>,
    states: Vec<usize>,
}

impl Machine<'_> {
    fn values(&self) -> Values {
        let cell = |(k, automaton): (usize, &&Automaton)| {
            (self.instance.cell(k + 1), automaton.states[self.states[k]].clone())
        };
        self.automata.iter().enumerate().map(cell).collect()
    }

    /// Whether the process has this label, and fires it alone.
    fn is_internal(&self, Participant { process, label }: &Participant) -> bool {
        let Some(automaton) = process.checked_sub(1).and_then(|k| self.automata.get(k)) else { return false };
        automaton.labels.get_index_of(label).is_some_and(|label| label >= automaton.ports)
    }

    fn take(&mut self, step: &Step) -> Result<(), String> {
        let Action::Transition { transition, movers, .. } = &step.action else {
            return Err("time does not pass in a grammar's networks".into());
        };
        let moving = movers.iter().zip(transition.split('+'));
        let moving = moving.map(|(&process, label)| Participant { process, label: label.to_owned() }).collect_vec();
        let exists = self.links.contains(&moving) || matches!(moving.as_slice(), [alone] if self.is_internal(alone));
        if !exists || movers.len() != transition.split('+').count() {
            return Err(format!("the instance has no step `{transition}` of processes {}", movers.iter().join(", ")));
        }
        if let Some(cell) = step.changes.keys().find(|cell| !movers.iter().any(|&k| self.instance.cell(k) == **cell)) {
            return Err(format!("`{cell}` changes without taking part"));
        }
        moving.iter().try_for_each(|participant| self.take_edge(participant, &step.changes))
    }

    /// Moves one process along an edge with its label, to where `changes` say. If they leave it out, it stays.
    fn take_edge(&mut self, Participant { process, label }: &Participant, changes: &Values) -> Result<(), String> {
        let automaton = self.automata[process - 1];
        let cell = self.instance.cell(*process);
        let state = &mut self.states[process - 1];
        let from = &automaton.states[*state];
        let to = changes.get(&cell).unwrap_or(from);
        if let Some(label) = automaton.labels.get_index_of(label)
            && let Some(target) = automaton.states.get_index_of(to)
            && automaton.edges[label].contains(&(*state, target))
        {
            *state = target;
            return Ok(());
        }
        Err(format!("`{cell}` has no edge `({from}) -> [{label}] -> ({to})`"))
    }
}
