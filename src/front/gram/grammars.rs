//! `gram` declarations.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Pair, Parsed, Reader, Rule};
use crate::base::limits::{MAX_GRAMMAR_ITEMS, MAX_PROCESSES};
use crate::front::syntax::pest_support::Children;
use crate::model::family::{self as model, Atom, Callee, Grammar, Slot};

/// Each nonterminal, with its number of ports.
type Arities = IndexMap<String, usize>;

/// Each name of a rule, with its uses in the body. The head's come first.
type Uses<'i> = IndexMap<String, Vec<Use<'i>>>;

struct Use<'i> {
    slot: Slot,
    written: Pair<'i>,
}

impl Reader<'_> {
    pub(super) fn grammar(&mut self, grammar: &Pair) -> Parsed<()> {
        let name = grammar.required(Rule::name);
        let written = grammar.all(Rule::production).collect_vec();
        let arities = self.nonterminals(&written)?;
        let nonterminals: IndexSet<String> = arities.keys().cloned().collect();
        let start_name = grammar.required(Rule::start).required(Rule::name);
        let start = self.resolve(&nonterminals, &start_name, "nonterminal")?;
        self.expect_arity(&start_name, arities[start], 0)?;
        let rules: Vec<model::Rule> = written.iter().map(|rule| self.rule(rule, &arities)).try_collect()?;

        let smallest = smallest_sizes(&rules, arities.len());
        if smallest[start].is_none() {
            let text =
                format!("`{}` has no instance: no derivation from `{}` ends", name.as_str(), start_name.as_str());
            let error = self.span(&start_name).error(text);
            return Err(error.with_help("a recursive nonterminal needs a rule that does not recur"));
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

    /// The heads of the rules. Those of one name must have the same number of ports.
    fn nonterminals(&self, rules: &[Pair]) -> Parsed<Arities> {
        let mut rule_names = IndexSet::new();
        let mut arities = Arities::new();
        for rule in rules {
            self.declare(&mut rule_names, &rule.required(Rule::name), "rule", MAX_GRAMMAR_ITEMS)?;
            let head = rule.required(Rule::head);
            let name = head.required(Rule::name);
            let arity = self.ports(&head)?.len();
            if self.term_names.contains(name.as_str()) {
                return Err(self.span(&name).error(format!("`{}` is a term, so no rule can define it", name.as_str())));
            }
            let first = *arities.entry(name.as_str().to_owned()).or_insert(arity);
            self.expect_arity(&name, first, arity)?;
        }
        Ok(arities)
    }

    fn expect_arity(&self, name: &Pair, expected: usize, found: usize) -> Parsed<()> {
        let ports = if expected == 1 { "port" } else { "ports" };
        if expected != found {
            return Err(self.span(name).error(format!("`{}` has {expected} {ports}, not {found}", name.as_str())));
        }
        Ok(())
    }

    fn rule(&mut self, rule: &Pair, arities: &Arities) -> Parsed<model::Rule> {
        let head = rule.required(Rule::head);
        let ports = self.ports(&head)?;
        let mut uses: Uses = ports.iter().map(|port| (port.as_str().to_owned(), Vec::new())).collect();
        let mut atoms = Vec::new();
        for atom in rule.all(Rule::atom) {
            self.within(&atom, "atom", atoms.len(), MAX_PROCESSES)?;
            atoms.push(self.atom(&atom, atoms.len(), arities, &mut uses)?);
        }
        for (port, uses) in ports.iter().zip(uses.values()) {
            self.expect_one_use(port, uses)?;
        }
        for (name, uses) in uses.iter().skip(ports.len()) {
            if let [only] = uses.as_slice() {
                let text = format!("`{name}` has no partner and is not in the rule's head, so it never fires");
                self.warn(&only.written, text);
            }
        }
        Ok(model::Rule {
            name: rule.required(Rule::name).as_str().to_owned(),
            head: arities.get_index_of(head.required(Rule::name).as_str()).expect("every head is a nonterminal"),
            arity: ports.len(),
            atoms,
            names: uses.values().map(|uses| uses.iter().map(|one| one.slot).collect()).collect(),
        })
    }

    /// A port of a rule's head leads to exactly one port of its body.
    fn expect_one_use(&self, port: &Pair, uses: &[Use]) -> Parsed<()> {
        let name = port.as_str();
        match uses {
            [_] => Ok(()),
            [] => Err(self.span(port).error(format!("port `{name}` is not used in the rule's body"))),
            [_, second, ..] => {
                let error = self.span(&second.written).error(format!("port `{name}` is used twice in the rule's body"));
                let help =
                    format!("to share a port and also keep it open, offer it under two names, as in `{name}!mine`");
                Err(error.with_help(help))
            }
        }
    }

    /// The atom at `position` of a rule's body. Its arguments are added to `uses`.
    fn atom<'i>(&self, atom: &Pair<'i>, position: usize, arities: &Arities, uses: &mut Uses<'i>) -> Parsed<Atom> {
        let (callee, arity) = self.callee(&atom.required(Rule::name), arities)?;
        self.expect_arity(&atom.required(Rule::name), arity, atom.all(Rule::argument).count())?;
        let mut arguments = vec![Vec::new(); arity];
        for (port, argument) in atom.all(Rule::argument).enumerate() {
            for name in argument.all(Rule::name) {
                let entry = uses.entry(name.as_str().to_owned());
                arguments[port].push(entry.index());
                let earlier = entry.or_default();
                if earlier.last().is_some_and(|last| last.slot.atom == position) {
                    let error = self.span(&name).error(format!("`{}` occurs twice in one atom", name.as_str()));
                    return Err(error.with_help("a rendezvous joins ports of different atoms"));
                }
                earlier.push(Use { slot: Slot { atom: position, port }, written: name });
            }
        }
        Ok(Atom { callee, arguments })
    }

    /// What `name` stands for in a rule's body, and its number of ports.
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

/// The fewest processes that a rule's body derives, if that is known of each of its atoms.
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
    let mut useful = vec![false; rules.len()];
    let mut reached = IndexSet::from([start]);
    let mut next = 0;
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
