//! Induction over the ids in a script: new constants for the least and the greatest process of a set.

use itertools::Itertools;

use super::hints::{Hints, Premises};
use super::script::Script;
use super::search::Search;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::{Extremes, Sizes};
use crate::logic::{BinderId, Op, Term};

const HEADING: &str = "AXIOM of induction over the ids: a set of processes that is not empty has a least member, and a\n\
                       greatest. New constants name them.";

/// Whether each conjunct of `goal` follows from the premises with such an axiom. If so, the script gains the axioms.
pub fn refute_by_extremes(
    script: &mut Script,
    hints: &mut Hints,
    premises: &Premises,
    goal: &Term,
    sizes: &Sizes,
    budget: &Budget,
) -> Result<bool, GaveUp> {
    'conjuncts: for conjunct in script.expanded(goal).conjuncts() {
        let witnesses = script.width(&conjunct).map_or(Vec::new(), |width| hints.witnesses_of(&conjunct, width));
        for extremes in choices(script, &conjunct, &witnesses, hints.new_witnesses(2).start) {
            let mut extended = script.clone();
            extended.section(HEADING);
            witnesses.iter().for_each(|witness| extended.declare_process(witness, "w"));
            extended.declare_process(&extremes.least, "least");
            extended.declare_process(&extremes.greatest, "greatest");
            let axiom = extended.without_quantifiers("extreme", &extremes.facts);
            extended.assert(&axiom);

            let mut premises = Premises { ids: extremes.ids(), ..premises.clone() };
            premises.legal.push(axiom);
            let mut more_hints = hints.clone();
            if Search::new(&extended, &mut more_hints, budget).refute(&premises, &conjunct, None, sizes)? {
                *script = extended;
                *hints = more_hints;
                continue 'conjuncts;
            }
        }
        if !Search::new(script, hints, budget).refute(premises, &conjunct, None, sizes)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The kernel's choices for a counterexample to `conjunct`, whose Skolem constants are `witnesses`.
fn choices(script: &Script, conjunct: &Term, witnesses: &[Term], first_free: usize) -> Vec<Extremes> {
    let positions = witnesses.iter().filter_map(|witness| witness.op().as_witness()).collect_vec();
    let mut choices = Vec::new();
    if let [first, ..] = positions[..] {
        let broken = script.expanded(&script.instance(conjunct, witnesses)).not();
        choices.extend(Extremes::choices(&broken, first..first + positions.len(), first_free));
    }
    // The sets that are tests of one process show only in the bodies of the quantifiers.
    for atom in
        conjunct.collect(|part| script.width(part).is_some() && !part.contains(|it| matches!(it.op(), Op::Bound(_))))
    {
        let width = script.width(&atom).unwrap_or(0) as BinderId;
        let body = script.expanded(&script.instance(&atom, &(0..width).map(Term::bound).collect_vec()));
        choices.extend(Extremes::choices_among_tests(&body, first_free));
    }
    choices
}
