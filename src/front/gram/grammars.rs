//! `gram` declarations.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Pair, Parsed, Reader, Rule};
use crate::base::limits::{MAX_GRAMMAR_ITEMS, MAX_PROCESSES};
use crate::front::syntax::pest_support::Children;
use crate::model::family::{self as model, Atom, Callee, Grammar, Slot};

/// Each nonterminal, with its number of ports.
type Arities = IndexMap<String, usize>;

impl Reader<'_> {
    pub(super) fn grammar(&mut self, grammar: &Pair) -> Parsed<()> {
        let (name, written) = (grammar.required(Rule::name), grammar.all(Rule::production).collect_vec());
        let arities = self.nonterminals(&written)?;
        let nonterminals: IndexSet<String> = arities.keys().cloned().collect();
        let start_name = grammar.required(Rule::start).required(Rule::name);
        let start = self.resolve(&nonterminals, &start_name, "nonterminal")?;
        self.expect_arity(&start_name, arities[start], 0)?;
        let rules: Vec<model::Rule> = written.iter().map(|rule| self.rule(rule, &arities)).try_collect()?;

        let smallest = smallest_sizes(&rules, arities.len());
        if smallest[start].is_none() {
            return Err(self
                .span(&start_name)
                .error(format!(
                    "`{}` has no instance: no derivation from `{}` ends",
                    name.as_str(),
                    start_name.as_str()
                ))
                .with_help("a recursive nonterminal needs a rule that does not recur"));
        }
        let useful = useful_rules(&rules, start, &smallest);
        for (rule, _) in written.iter().zip(&useful).filter(|(_, useful)| !**useful) {
            self.warn(rule, format!("rule `{}` takes part in no instance", rule.required(Rule::name).as_str()));
        }
        let span = self.span(&name);
        self.declared.grammars.push(Grammar {
            name: name.as_str().to_owned(),
            span,
            nonterminals: nonterminals.into_iter().collect(),
            start,
            rules: rules.into_iter().zip(useful).filter_map(|(rule, useful)| useful.then_some(rule)).collect(),
            smallest: smallest.into_iter().map(|size| size.unwrap_or(usize::MAX)).collect(),
        });
        Ok(())
    }

    fn nonterminals(&self, rules: &[Pair]) -> Parsed<Arities> {
        let (mut rule_names, mut arities) = (IndexSet::new(), Arities::new());
        for rule in rules {
            self.declare(&mut rule_names, &rule.required(Rule::name), "rule", MAX_GRAMMAR_ITEMS)?;
            let head = rule.required(Rule::head);
            let (name, arity) = (head.required(Rule::name), self.ports(&head)?.0.len());
            if self.term_names.contains(name.as_str()) {
                return Err(self.span(&name).error(format!("`{}` is a term, so no rule can define it", name.as_str())));
            }
            self.expect_arity(&name, *arities.entry(name.as_str().to_owned()).or_insert(arity), arity)?;
        }
        Ok(arities)
    }

    fn expect_arity(&self, name: &Pair, expected: usize, found: usize) -> Parsed<()> {
        let ports = if expected == 1 { "port" } else { "ports" };
        match expected == found {
            true => Ok(()),
            false => Err(self.span(name).error(format!("`{}` has {expected} {ports}, not {found}", name.as_str()))),
        }
    }

    fn rule(&mut self, rule: &Pair, arities: &Arities) -> Parsed<model::Rule> {
        let head = rule.required(Rule::head);
        let (ports, written_ports) = self.ports(&head)?;
        let mut uses: IndexMap<String, Vec<(Slot, Pair)>> = ports.into_iter().map(|port| (port, Vec::new())).collect();
        let mut atoms = Vec::new();
        for atom in rule.all(Rule::atom) {
            self.within(&atom, "atom", atoms.len(), MAX_PROCESSES)?;
            atoms.push(self.atom(&atom, atoms.len(), arities, &mut uses)?);
        }
        for (port, (name, uses)) in written_ports.iter().zip(&uses) {
            match uses.as_slice() {
                [_] => {}
                [] => return Err(self.span(port).error(format!("port `{name}` is not used in the rule's body"))),
                [_, (_, second), ..] => {
                    return Err(self
                        .span(second)
                        .error(format!("port `{name}` is used twice in the rule's body"))
                        .with_help(format!(
                            "to share a port and also keep it open, offer it under two names, as in `{name}!mine`"
                        )));
                }
            }
        }
        for (name, uses) in uses.iter().skip(written_ports.len()).filter(|(_, uses)| uses.len() == 1) {
            self.warn(&uses[0].1, format!("`{name}` has no partner and is not in the rule's head, so it never fires"));
        }
        Ok(model::Rule {
            name: rule.required(Rule::name).as_str().to_owned(),
            head: arities.get_index_of(head.required(Rule::name).as_str()).expect("every head is a nonterminal"),
            arity: written_ports.len(),
            atoms,
            names: uses.values().map(|uses| uses.iter().map(|(slot, _)| *slot).collect()).collect(),
        })
    }

    fn atom<'i>(
        &self,
        atom: &Pair<'i>,
        position: usize,
        arities: &Arities,
        uses: &mut IndexMap<String, Vec<(Slot, Pair<'i>)>>,
    ) -> Parsed<Atom> {
        let (callee, arity) = self.callee(&atom.required(Rule::name), arities)?;
        self.expect_arity(&atom.required(Rule::name), arity, atom.all(Rule::argument).count())?;
        let mut arguments = vec![Vec::new(); arity];
        for (port, argument) in atom.all(Rule::argument).enumerate() {
            for name in argument.all(Rule::name) {
                let entry = uses.entry(name.as_str().to_owned());
                arguments[port].push(entry.index());
                let earlier = entry.or_default();
                if earlier.last().is_some_and(|(slot, _)| slot.atom == position) {
                    return Err(self
                        .span(&name)
                        .error(format!("`{}` occurs twice in one atom", name.as_str()))
                        .with_help("a rendezvous joins ports of different atoms"));
                }
                earlier.push((Slot { atom: position, port }, name));
            }
        }
        Ok(Atom { callee, arguments })
    }

    fn callee(&self, name: &Pair, arities: &Arities) -> Parsed<(Callee, usize)> {
        let text = name.as_str();
        match (self.term_names.get_index_of(text), arities.get_full(text)) {
            (Some(term), _) => Ok((Callee::Term(term), self.declared.terms[term].ports)),
            (_, Some((nonterminal, _, arity))) => Ok((Callee::Nonterminal(nonterminal), *arity)),
            _ => Err(self
                .span(name)
                .error(format!("there is no term or nonterminal named `{text}`"))
                .suggesting(text, self.term_names.iter().chain(arities.keys()))),
        }
    }
}

fn smallest_body(rule: &model::Rule, smallest: &[Option<usize>]) -> Option<usize> {
    rule.atoms.iter().try_fold(0, |sum: usize, atom| match atom.callee {
        Callee::Term(_) => Some(sum.saturating_add(1)),
        Callee::Nonterminal(nonterminal) => smallest[nonterminal].map(|size| sum.saturating_add(size)),
    })
}

/// The fewest processes that each nonterminal derives, if any of its derivations ends.
fn smallest_sizes(rules: &[model::Rule], nonterminals: usize) -> Vec<Option<usize>> {
    let mut smallest = vec![None; nonterminals];
    // No body is smaller than one of its atoms, so the smallest candidate is final.
    loop {
        let open = rules.iter().filter(|rule| smallest[rule.head].is_none());
        match open.filter_map(|rule| Some((smallest_body(rule, &smallest)?, rule.head))).min() {
            Some((size, head)) => smallest[head] = Some(size),
            None => return smallest,
        }
    }
}

/// Whether each rule occurs in a complete derivation from `start`.
fn useful_rules(rules: &[model::Rule], start: usize, smallest: &[Option<usize>]) -> Vec<bool> {
    let (mut useful, mut reached, mut next) = (vec![false; rules.len()], IndexSet::from([start]), 0);
    while let Some(&head) = reached.get_index(next) {
        next += 1;
        for k in rules.iter().positions(|rule| rule.head == head && smallest_body(rule, smallest).is_some()) {
            useful[k] = true;
            reached.extend(rules[k].atoms.iter().filter_map(|atom| match atom.callee {
                Callee::Nonterminal(nonterminal) => Some(nonterminal),
                Callee::Term(_) => None,
            }));
        }
    }
    useful
}
