//! The automata in Graphviz's language.

use itertools::Itertools;

use crate::front::outline::{Automaton, Edge, Outline};

/// A cluster for each automaton, and a note for each transition that belongs to none.
pub fn dot(outline: &Outline) -> String {
    let mut lines = vec![
        "node [shape=box, style=rounded, fontname=monospace];".to_owned(),
        "edge [fontname=monospace, fontsize=10];".to_owned(),
    ];
    for (number, automaton) in outline.automata.iter().enumerate() {
        lines.extend(cluster(number, automaton));
    }
    for (number, edge) in outline.free.iter().enumerate() {
        lines.push(format!("t{number} [shape=note, label={}];", edge_label(edge)));
    }
    format!("digraph network {{\n  {}\n}}\n", lines.join("\n  "))
}

fn cluster(number: usize, automaton: &Automaton) -> Vec<String> {
    let title = format!("{}{}", automaton.name, if automaton.replicated { " (each process)" } else { "" });
    let mut lines = vec![format!("subgraph cluster_{number} {{"), format!("  label={};", label([&title]))];
    lines.extend(automaton.locations.iter().enumerate().map(|(k, location)| {
        let border = if location.initial { ", peripheries=2" } else { "" };
        format!("  a{number}_{k} [label={}{border}];", label([&location.name].into_iter().chain(&location.lines)))
    }));
    for edge in &automaton.edges {
        let arrow = |(from, to): &_| format!("  a{number}_{from} -> a{number}_{to} [label={}];", edge_label(edge));
        lines.extend(edge.ends.iter().map(arrow));
    }
    lines.push("}".to_owned());
    lines
}

fn edge_label(edge: &Edge) -> String {
    label(edge.name.iter().chain(&edge.guards).chain(&edge.effects))
}

/// Graphviz reads entities in a quoted string too, so `&` needs one.
fn label<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let escape = |line: &String| {
        line.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;").replace(char::is_control, " ")
    };
    format!("\"{}\"", lines.into_iter().map(escape).join(r"\n"))
}
