//! Induction over the ids in a script: new constants for the least and the greatest process of a set.

use itertools::Itertools;

use super::hints::{Hints, Premises};
use super::script::Script;
use super::search::Search;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::{Extremes, Sizes};
use crate::logic::{BinderId, Term};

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
        let first_free = hints.new_witnesses(2).start;
        let mut witnesses = Vec::new();
        let mut choices = Vec::new();
        for atom in conjunct.collect(|part| part.args().is_empty() && script.width(part).is_some()) {
            let own = hints.witnesses_of(&atom, script.width(&atom).unwrap_or(0));
            choices.extend(choices_for(script, &atom, &own, first_free));
            witnesses.extend(own);
        }
        for extremes in choices {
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

/// The kernel's choices for the quantifier `atom`, whose Skolem constants are `witnesses`, being false or being true.
fn choices_for(script: &Script, atom: &Term, witnesses: &[Term], first_free: usize) -> Vec<Extremes> {
    let first = witnesses[0].op().as_witness().expect("a Skolem constant is a witness");
    let broken = script.expanded(&script.instance(atom, witnesses)).not();
    let any_ids = (0..witnesses.len() as BinderId).map(Term::bound).collect_vec();
    let body = script.expanded(&script.instance(atom, &any_ids));
    let mut choices = Extremes::choices(&broken, first..first + witnesses.len(), first_free);
    choices.extend(Extremes::choices_among_tests(&body, first_free));
    choices
}
