//! Modes and transitions.

use itertools::Itertools;

use super::actions;
use super::formulas::{Rule, Scope};
use super::symbols::{PRIME, Role, Symbols};
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Automaton, Bounds, Flow, Location, Transition, Urgency};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::model::Note;

pub fn mode_name(mode: Element) -> Imported<Name> {
    let written = mode.attribute("name").map_or_else(|| mode.required_attribute("id"), Ok)?.label()?;
    Ok(Name::new(location_for(&written.text), &written.span))
}

/// Our name for the mode that is written so. `N` is always the number of processes.
pub fn location_for(written: &str) -> &str {
    if written == "N" { "N_2" } else { written }
}

/// The automaton with nothing but its empty locations.
pub fn outline(element: Element) -> Imported<Automaton> {
    let name =
        element.attribute("name").map_or_else(|| Ok(Name::new("process", &element.span())), |text| text.label())?;
    let locations = element.all("mode").map(empty_location).try_collect()?;
    let (constants, variables, flows, transitions) = Default::default();
    let process = Some(Name::new("i", &name.span));
    Ok(Automaton { name, process, constants, variables, flows, labels: Vec::new(), locations, transitions })
}

fn empty_location(mode: Element) -> Imported<Location> {
    let initial = mode.attribute("initial").map(|text| text.word()).map_or(Ok(false), |Name { text, span }| {
        text.to_lowercase().parse().map_err(|_| span.error(format!("expected `True` or `False`, found `{text}`")))
    })?;
    let (invariants, stops, flows) = Default::default();
    Ok(Location { name: mode_name(mode)?, initial, urgency: Urgency::Ordinary, invariants, stops, flows })
}

fn formulas(parent: Element, tag: &str, symbols: &Symbols, scope: &Scope) -> Imported<Vec<Expr>> {
    let texts = parent.all(tag).filter_map(|child| child.attribute("equn"));
    texts.map(|text| symbols.formula(&text, scope.clone())).collect()
}

pub fn fill_location(mode: Element, symbols: &Symbols, location: &mut Location, notes: &mut Vec<Note>) -> Imported<()> {
    let scope = Scope::own(&mode.span());
    location.invariants = formulas(mode, "invariant", symbols, &scope)?;
    location.stops = formulas(mode, "stop", symbols, &scope)?;
    let rates = formulas(mode, "dai", symbols, &scope.allowing(Rule::rate))?;
    for bound in rates.iter().flat_map(Expr::conjuncts).filter(|bound| !tree::is_true(bound)) {
        let flow = flow(bound)?;
        let is_zero = |bound: &Option<Expr>| {
            bound.as_ref().and_then(|rate| tree::evaluate(rate, &|_| None)).is_some_and(|rate| rate.is_zero())
        };
        if symbols.of(&flow.variable).is_some_and(|symbol| symbol.role == Role::Continuous) {
            location.flows.push(Flow::Bounds(flow));
        } else if !(is_zero(&flow.lower) && is_zero(&flow.upper)) {
            notes.push(tree::note(
                format!("`{}` is discrete, so it does not follow this rate", flow.variable),
                &flow.span,
            ));
        }
    }
    Ok(())
}

fn flow(bound: &Expr) -> Imported<Bounds> {
    let shape = || {
        bound
            .span
            .error("this flow is not rectangular")
            .with_help("write `x[i]_dot` with `=`, `<=` or `>=` and a constant")
    };
    let (operator, rate, limit) = match (&bound.kind, bound.operands.as_slice()) {
        (Kind::Infix(operator), [rate, limit]) if actions::is_primed(rate) => (*operator, rate, limit),
        (Kind::Infix(operator), [limit, rate]) if actions::is_primed(rate) => (operator.mirrored(), rate, limit),
        _ => return Err(shape()),
    };
    if actions::has_prime(limit) || !matches!(operator, Operator::Eq | Operator::Le | Operator::Ge) {
        return Err(shape());
    }
    let unless = |other| (operator != other).then(|| limit.clone());
    let (lower, upper) = (unless(Operator::Le), unless(Operator::Ge));
    Ok(Bounds { variable: actions::unprimed(rate), lower, upper, span: bound.span.clone() })
}

/// One transition for each destination.
pub fn transitions(element: Element, symbols: &Symbols) -> Imported<Vec<Transition>> {
    let modes = |attribute| -> Imported<Vec<Name>> {
        element.attribute(attribute).iter().flat_map(|list| list.items()).map(|item| symbols.mode(&item)).collect()
    };
    let (sources, destinations, span) = (modes("source")?, modes("destination")?, element.span());
    if sources.is_empty() && !destinations.is_empty() {
        return Err(span.error("this <transition> has a `destination` but no `source`"));
    }
    let own = (!sources.is_empty()).then(|| Name::new("i", &span));
    let (relation, moves_itself) = relation(element, symbols, own.as_ref())?;
    let targets = if destinations.is_empty() { vec![None] } else { destinations.into_iter().map(Some).collect() };
    let transition = |mut target: Option<Name>| {
        // If the action itself may say where the mover goes, the destination has to agree with it.
        let arrival = target.take_if(|_| moves_itself).map(|target| {
            let place = Expr::reference(&Name::new(format!("q{PRIME}"), &span), own.iter().map(tree::named));
            place.infix(Operator::Eq, tree::named(&target))
        });
        let name = own.is_none().then(|| Name::new("step", &span));
        let mut transition = Transition { name, sources: sources.clone(), target, ..Transition::empty(&span) };
        actions::add(relation.conjuncts().into_iter().chain(&arrival).collect(), symbols, &mut transition)?;
        Ok(transition)
    };
    targets.into_iter().map(transition).collect()
}

/// All that a transition says of the old and the new state, and whether that may say where the mover goes.
fn relation(element: Element, symbols: &Symbols, own: Option<&Name>) -> Imported<(Expr, bool)> {
    let span = element.span();
    let mut scope = own.map_or_else(Scope::default, |_| Scope::own(&span)).allowing(Rule::prime);
    let (guards, actions) =
        (formulas(element, "guard", symbols, &scope)?, formulas(element, "action", symbols, &scope)?);
    let other = scope.bind(&Name::new("j", &span), symbols)?;
    let uguards = formulas(element, "uguard", symbols, &scope)?;
    let is_move = |part: &&Expr| tree::referent(part) == Some(&format!("q{PRIME}"));
    let is_of_others = |place: &Expr| tree::same(&place.operands[0], &tree::named(&other));
    let moves_itself = guards.iter().chain(&actions).flat_map(tree::parts).any(|part| is_move(&part))
        || !uguards.iter().flat_map(tree::parts).filter(is_move).all(is_of_others);
    let for_others = uguards.into_iter().map(|body| {
        let span = body.span.clone();
        let differs = own.map(|own| tree::named(&other).infix(Operator::Ne, tree::named(own)));
        tree::forall(std::slice::from_ref(&other), tree::implies(tree::all(differs, &span), body))
    });
    Ok((tree::all(guards.into_iter().chain(for_others).chain(actions), &span), moves_itself))
}
