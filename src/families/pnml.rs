//! The folded nets as PNML, for other Petri net tools.

use itertools::Itertools;
use minijinja::{Value, context};

use crate::base::budget::{Budget, GaveUp};
use crate::base::template::render;
use crate::kernel::nets::finest_nets;
use crate::kernel::nets::folding::{Class, Party};
use crate::kernel::nets::net::{Cause, Net, Site};
use crate::model::family::{Comparison, Query, System};

/// Arcs in one document, which is built in memory.
const MOST_ARCS: usize = 500_000;

/// One document with the most precise nets that fit for each query. A query is safe if none of its nets is bad.
///
/// `None` if no query has a net, since a PNML document must hold one.
pub fn to_pnml<'a>(
    queries: impl Iterator<Item = (System<'a>, &'a Query)>,
    budget: &Budget,
) -> Result<Option<String>, GaveUp> {
    let mut described = Vec::new();
    let mut arcs = 0;
    for (system, query) in queries {
        let nets = finest_nets(system, &query.tags, budget)?;
        for (k, net) in nets.iter().enumerate() {
            arcs += net.transitions.keys().map(|step| step.take.len() + step.put.len()).sum::<usize>();
            if arcs > MOST_ARCS {
                return Err(GaveUp::TooLarge);
            }
            let name = format!("{}, query {}, net {} of {}", system.grammar.name, query.name, k + 1, nets.len());
            let id = format!("q{}n{}", query.name, k + 1);
            described.push(context! { id, name, ..describe(system, query, net) });
        }
    }
    if described.is_empty() {
        return Ok(None);
    }
    Ok(Some(render(&[("pnml", include_str!("pnml.xml"))], context! { nets => described })))
}

/// One net and its bad markings, in the user's names.
fn describe(system: System, query: &Query, net: &Net) -> Value {
    let class_name = |class: Class| match class.tag {
        Some(tag) => format!("{}*{}", system.terms[class.term].name, query.tags[tag].name),
        None => system.terms[class.term].name.clone(),
    };
    let places = net.places.iter().map(|site| match *site {
        Site::Part { nonterminal, summary } => format!("{}#{summary}", system.grammar.nonterminals[nonterminal]),
        Site::State { class, state } => format!("{}.{}", class_name(class), system.terms[class.term].states[state]),
    });
    let party_name =
        |party: &Party| format!("{}.{}", class_name(party.class), system.terms[party.class.term].labels[party.label]);
    let arcs = |places: &[usize]| places.iter().copied().dedup_with_count().collect_vec();
    let transitions = net.transitions.iter().map(|(transition, cause)| {
        let name = match cause {
            Cause::Rule(rule) => system.grammar.rules[*rule].name.clone(),
            Cause::Step(parties) => parties.iter().map(party_name).join("+"),
        };
        context! { name, take => arcs(&transition.take), put => arcs(&transition.put) }
    });
    let sum = |sum: &Comparison| context! { places => net.counted(sum), at_least => sum.at_least };
    let bad = query.bad.iter().map(|conjunction| conjunction.iter().map(sum).collect_vec());
    context! {
        start => Net::START,
        places => places.collect_vec(),
        transitions => transitions.collect_vec(),
        bad => bad.collect_vec(),
    }
}
