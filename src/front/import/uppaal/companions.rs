//! Further templates over the ids. Only one automaton is replicated, so these become arrays and free transitions.

use super::translator::Translator;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Automaton, Enum, Transition, Urgency};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

impl Translator<'_> {
    /// Takes apart the automata that were read as though they were replicated.
    pub fn dissolve_companions(&mut self) -> Imported<()> {
        for (position, automaton) in std::mem::take(&mut self.document.automata).into_iter().enumerate() {
            match self.companions.remove(&position) {
                Some(array) => self.dissolve(automaton, &array)?,
                None => self.document.automata.push(automaton),
            }
        }
        Ok(())
    }

    /// `array` holds the location of each copy.
    fn dissolve(&mut self, automaton: Automaton, array: &Name) -> Imported<()> {
        self.check_companion(&automaton)?;
        let Automaton { name, process, variables, locations, transitions, .. } = automaton;
        let own = process.expect("a companion has a process");
        let span = &name.span;
        let place = Expr::reference(array, [tree::named(&own)]);
        let is_at = |location: &Name| place.clone().infix(Operator::Eq, tree::named(location));
        let sort = self.claim(&Name::new(format!("{}_location", name.text), span));
        let mut declared = tree::variable(array.clone(), Vec::new(), &sort.text);
        declared.value = locations.iter().find(|location| location.initial).map(|first| tree::named(&first.name));

        let document = &mut self.document;
        document.enums.push(Enum { name: sort, members: locations.iter().map(|one| one.name.clone()).collect() });
        for mut variable in [declared].into_iter().chain(variables) {
            variable.subscripts.insert(0, own.clone());
            document.globals.push(variable);
        }
        for location in locations {
            for invariant in location.invariants {
                let holds = tree::implies(is_at(&location.name), invariant);
                document.constraints.push(tree::forall(std::slice::from_ref(&own), holds));
            }
            if location.urgency == Urgency::Urgent {
                document.stops.push(Expr::new(Kind::Exists(vec![own.clone()]), [is_at(&location.name)], span));
            }
        }
        for edge in transitions {
            let title = Name::new(format!("{}: {}", name.text, edge.title()), &edge.span);
            let mut step = Transition { name: Some(title), sources: Vec::new(), target: None, ..edge };
            step.movers.insert(0, own.clone());
            step.guards.insert(0, is_at(&edge.sources[0]).into());
            if let Some(target) = edge.target {
                step.updates.push(tree::assignment(place.clone(), tree::named(&target), span));
            }
            document.transitions.push(step);
        }
        Ok(())
    }

    /// Refuses what only an automaton can do.
    pub fn check_companion(&self, automaton: &Automaton) -> Imported<()> {
        let refuse = |span: &Span, what: &str| {
            let name = &automaton.name.text;
            Err(span.error(format!("`{name}` is a second template over the ids, and in one {what} is not supported")))
        };
        for location in &automaton.locations {
            if location.urgency == Urgency::Committed {
                return refuse(&location.name.span, "a committed location");
            }
            if let Some(flow) = location.flows.first() {
                return refuse(flow.span(), "a rate");
            }
        }
        let syncs = || automaton.transitions.iter().flat_map(|edge| &edge.sync);
        for channel in syncs().filter(|sync| !sync.sends).map(|sync| &sync.channel) {
            if self.channel_named(&channel.text).is_some_and(|declared| declared.broadcast) {
                return refuse(&channel.span, "receiving a broadcast");
            }
            // Nothing would keep a copy from answering itself.
            if syncs().any(|sync| sync.sends && sync.channel.text == channel.text) {
                return refuse(&channel.span, "sending and receiving on the same channel");
            }
        }
        Ok(())
    }
}
