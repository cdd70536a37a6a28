//! Warnings for a `send` or a `receive` that nothing can answer, which is most often a misspelt channel.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Elaborator;
use super::transitions::Part;
use crate::model::Note;

impl Elaborator<'_> {
    /// Warns of each of `parts` whose port no other can answer.
    pub(super) fn warn_of_missing_partners(&mut self, parts: &[Part]) {
        let ends = parts.iter().filter_map(|part| Some((part, part.port.as_ref()?))).collect_vec();
        let by_channel =
            ends.iter().map(|(part, port)| ((&port.channel.name.text, port.sends), *part)).into_group_map();
        // An importer may make several copies of one written edge. It is dead only if they all are, and is named once.
        let mut settled = FxHashSet::default();
        let mut unanswered = Vec::new();
        for (part, port) in ends {
            let channel = &port.channel.name.text;
            let opposite = by_channel.get(&(channel, !port.sends)).map_or(&[][..], Vec::as_slice);
            let needs_no_partner = port.sends && port.channel.broadcast;
            if needs_no_partner || opposite.iter().any(|other| part.can_meet(other)) {
                settled.insert(part.transition.span.range());
                continue;
            }
            let verb = if port.sends { "receives" } else { "sends" };
            let cause = match part.automaton {
                Some(automaton) if !opposite.is_empty() => {
                    let name = &self.model.automata[automaton].name;
                    format!("only `{name}` itself {verb} on the channel `{channel}`, and it cannot be its own partner")
                }
                _ => format!("nothing {verb} on the channel `{channel}`"),
            };
            unanswered.push((&part.transition, cause));
        }
        for (transition, cause) in unanswered {
            if settled.insert(transition.span.range()) {
                let text = format!("transition `{}` can never be taken: {cause}", transition.name);
                self.model.warnings.push(Note { text, span: Some(transition.span.clone()) });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Network;

    fn warnings(declaration: &str, first: &str, second: &str) -> Vec<String> {
        let text = format!(
            "{declaration}
            automaton a {{ initial location s {first} }}
            automaton p(i) {{ initial location s {second} }}"
        );
        let model = Network::parse(&text).unwrap().model;
        model.warnings.iter().map(|note| format!("{}: {}", note.span.as_ref().unwrap().line(), note.text)).collect()
    }

    const SEND: &str = "transition s { send go }";
    const RECEIVE: &str = "transition s { receive go }";

    #[test]
    fn an_end_with_no_partner_is_named_with_its_cause() {
        assert_eq!(
            warnings("channel go, og", SEND, "transition s { receive og }"),
            [
                "2: transition `a: s` can never be taken: nothing receives on the channel `go`",
                "3: transition `s` can never be taken: nothing sends on the channel `og`"
            ]
        );
        assert_eq!(
            warnings("broadcast channel go", &format!("{SEND} {RECEIVE}"), ""),
            [
                "2: transition `a: s` can never be taken: only `a` itself sends on the channel `go`, and it cannot be its \
              own partner"
            ]
        );
        assert_eq!(warnings("channel go", &format!("{SEND} {RECEIVE}"), "").len(), 2);
        assert_eq!(warnings("broadcast channel go", "", RECEIVE).len(), 1);
    }

    #[test]
    fn an_end_that_can_be_answered_or_need_not_be_is_not() {
        assert_eq!(warnings("channel go", SEND, RECEIVE), [""; 0]);
        assert_eq!(warnings("channel go", "", &format!("{SEND} {RECEIVE}")), [""; 0]);
        assert_eq!(warnings("channel go  transition t { send go }  transition u { receive go }", "", ""), [""; 0]);
        assert_eq!(warnings("broadcast channel go", SEND, ""), [""; 0]);
    }
}
