//! The initial and the forbidden states.

use rustc_hash::FxHashMap;

use super::formulas::operands;
use crate::front::import::tree;
use crate::front::syntax::ast::{Automaton, Document, Property, Variable};
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::model::PropertyKind;

/// The name of the one property.
const PROPERTY: &str = "safe";
/// How many parameters in a row may each be defined by a later one. Beyond that, an equation is an assumption.
const LONGEST_CHAIN: usize = 16;

/// Puts each conjunct of `initially` where `.rha` would have it: an initial location, the value of a parameter, an
/// assumption, or else a condition on the first state.
pub fn start(mut conjuncts: Vec<Expr>, document: &mut Document) {
    let mut automata: FxHashMap<String, &mut Automaton> =
        document.automata.iter_mut().map(|automaton| (automaton.name.text.clone(), automaton)).collect();
    conjuncts.retain(|conjunct| !place(conjunct, &mut automata));

    let mut parameters: FxHashMap<String, &mut Variable> =
        document.parameters.iter_mut().map(|parameter| (parameter.name.text.clone(), parameter)).collect();
    // A value may use a parameter that is fixed further on. Each round settles one more link of such a chain.
    for _ in 0..LONGEST_CHAIN {
        let before = conjuncts.len();
        conjuncts.retain(|conjunct| !fix(conjunct, &mut parameters));
        if conjuncts.len() == before {
            break;
        }
    }

    for conjunct in conjuncts {
        if tree::parts(&conjunct).filter_map(tree::referent).all(|name| parameters.contains_key(name)) {
            document.assumptions.push(conjunct.into());
        } else {
            document.initially.push(conjunct);
        }
    }
}

/// Makes a location the initial one, if `conjunct` puts one of the `unplaced` automata there.
fn place(conjunct: &Expr, unplaced: &mut FxHashMap<String, &mut Automaton>) -> bool {
    let Some((place, location)) = tree::sides(conjunct).next() else { return false };
    if tree::referent(place) != Some("q") {
        return false;
    }
    let Some(automaton) = tree::referent(&place.operands[0]).and_then(|name| unplaced.remove(name)) else {
        return false;
    };
    for candidate in &mut automaton.locations {
        candidate.initial = tree::referent(location) == Some(&candidate.name.text);
    }
    true
}

/// Defines a parameter, if `conjunct` equates it with numbers and with parameters that are already defined.
fn fix(conjunct: &Expr, parameters: &mut FxHashMap<String, &mut Variable>) -> bool {
    for (target, value) in tree::sides(conjunct) {
        let is_defined = |name: &str| parameters.get(name).is_some_and(|parameter| parameter.value.is_some());
        if !tree::parts(value).filter_map(tree::referent).all(is_defined) {
            continue;
        }
        if let Some(name) = tree::referent(target)
            && let Some(parameter) = parameters.get_mut(name)
            && parameter.value.is_none()
        {
            parameter.value = Some(value.clone());
            return true;
        }
    }
    false
}

/// The property that no state is `forbidden`, with a conjunct for each case, so that a run can name the one it reaches.
pub fn safety(forbidden: Expr) -> Property {
    let span = forbidden.span.clone();
    let formula = tree::all(operands(forbidden, Operator::Or).into_iter().map(Expr::negation), &span);
    Property { name: Name::new(PROPERTY, &span), kind: PropertyKind::Property, formula }
}
