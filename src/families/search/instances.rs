//! The instances of a grammar, by growing number of processes.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Atom, Callee, Slot, System};

/// Words that the networks derived so far may take: about 64 MiB.
const MOST_STORED: usize = 8 << 20;

/// A label of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Port {
    pub process: usize,
    pub label: usize,
}

/// A concrete network. Processes are numbered as their atoms are written, from left to right.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wiring {
    /// The term of each process.
    pub processes: Vec<usize>,
    /// The rendezvous, in order, each in the order of its processes.
    pub links: Vec<Vec<Port>>,
    /// What the ports of the nonterminal lead to.
    open: Vec<Port>,
}

/// Networks, each with the rules of a leftmost derivation.
pub type Derived = IndexMap<Wiring, Vec<usize>, FxBuildHasher>;

/// A table of all that each nonterminal derives, which grows by one size at a time.
pub struct Instances<'a> {
    system: System<'a>,
    /// Each term as a network of one process.
    singles: Vec<Derived>,
    /// By number of processes, and then by nonterminal.
    derived: Vec<Vec<Derived>>,
    /// The words that `derived` takes.
    stored: usize,
}

/// The network that an atom stands for.
#[derive(Clone, Copy)]
struct Pick {
    size: usize,
    /// Among the networks of that size.
    position: usize,
}

impl<'a> Instances<'a> {
    pub fn new(system: System<'a>) -> Self {
        let singles = system.terms.iter().enumerate().map(|(term, automaton)| {
            let open = (0..automaton.ports).map(|label| Port { process: 0, label }).collect();
            Derived::from_iter([(Wiring { processes: vec![term], links: Vec::new(), open }, Vec::new())])
        });
        Self { system, singles: singles.collect(), derived: vec![Vec::new()], stored: 0 }
    }

    /// The instances with one process more than the last call gave, starting at one.
    pub fn grow(&mut self, meter: &mut Meter) -> Result<&Derived, GaveUp> {
        let grammar = self.system.grammar;
        let size = self.derived.len();
        self.derived.push(vec![Derived::default(); grammar.nonterminals.len()]);
        // A rule with one atom keeps the size, so it may feed itself. It only renames ports, which comes to an end.
        let (renaming, joining): (Vec<usize>, Vec<usize>) =
            (0..grammar.rules.len()).partition(|&rule| grammar.rules[rule].atoms.len() == 1);
        for &rule in &joining {
            self.fill(rule, &mut Vec::new(), size, meter)?;
        }
        loop {
            let before = self.stored;
            for &rule in &renaming {
                self.fill(rule, &mut Vec::new(), size, meter)?;
            }
            if self.stored == before {
                return Ok(&self.derived[size][grammar.start]);
            }
        }
    }

    fn networks(&self, atom: &Atom, size: usize) -> &Derived {
        match atom.callee {
            Callee::Term(term) => &self.singles[term],
            Callee::Nonterminal(nonterminal) => &self.derived[size][nonterminal],
        }
    }

    fn smallest(&self, atom: &Atom) -> usize {
        match atom.callee {
            Callee::Term(_) => 1,
            Callee::Nonterminal(nonterminal) => self.system.grammar.smallest[nonterminal],
        }
    }

    /// Picks networks with `left` processes in all for the remaining atoms, in every way.
    fn fill(&mut self, rule: usize, picks: &mut Vec<Pick>, left: usize, meter: &mut Meter) -> Result<(), GaveUp> {
        let Some((atom, rest)) = self.system.grammar.rules[rule].atoms[picks.len()..].split_first() else {
            return self.join(rule, picks, meter);
        };
        let is_term = |atom: &Atom| matches!(atom.callee, Callee::Term(_));
        let room = rest.iter().fold(left, |room, atom| room.saturating_sub(self.smallest(atom)));
        // Terms take one process each, so the last nonterminal must take all the room that is left.
        let least = self.smallest(atom).max(if rest.iter().all(is_term) { room } else { 0 });
        let most = if is_term(atom) { room.min(1) } else { room };
        meter.spend(1 + rest.len())?;
        for size in least..=most {
            meter.spend(1)?;
            for position in 0..self.networks(atom, size).len() {
                picks.push(Pick { size, position });
                self.fill(rule, picks, left - size, meter)?;
                picks.pop();
            }
        }
        Ok(())
    }

    /// Wires the picked networks together by the rule at `position`, and stores the result if it is new.
    fn join(&mut self, position: usize, picks: &[Pick], meter: &mut Meter) -> Result<(), GaveUp> {
        let rule = &self.system.grammar.rules[position];
        let mut whole = Wiring::default();
        let mut derivation = vec![position];
        let mut ports = Vec::new();
        for (atom, pick) in rule.atoms.iter().zip(picks) {
            let (part, rules) =
                self.networks(atom, pick.size).get_index(pick.position).expect("picked from this table");
            let offset = whole.processes.len();
            let shifted = |ports: &Vec<Port>| {
                ports.iter().map(|port| Port { process: port.process + offset, ..*port }).collect_vec()
            };
            whole.processes.extend(&part.processes);
            whole.links.extend(part.links.iter().map(shifted));
            ports.push(shifted(&part.open));
            derivation.extend(rules);
        }
        let port = |slot: Slot| ports[slot.atom][slot.port];
        whole.links.extend(rule.hidden().map(|(_, uses)| uses.iter().copied().map(port).collect()));
        whole.links.sort();
        whole.links.dedup();
        whole.open = rule.open().map(port).collect();

        let size = whole.processes.len();
        let linked: usize = whole.links.iter().map(|link| 4 + 2 * link.len()).sum();
        let words = 16 + size + linked + 2 * whole.open.len() + derivation.len();
        meter.spend(words)?;
        if let indexmap::map::Entry::Vacant(entry) = self.derived[size][rule.head].entry(whole) {
            entry.insert(derivation);
            self.stored += words;
        }
        if self.stored > MOST_STORED { Err(GaveUp::TooLarge) } else { Ok(()) }
    }
}
