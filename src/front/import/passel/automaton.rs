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

/// Our name for a `<mode>`, which goes by its id if it has no name.
pub fn mode_name(mode: Element) -> Imported<Name> {
    let written = match mode.attribute("name") {
        Some(name) => name.label()?,
        None => mode.required_attribute("id")?.label()?,
    };
    Ok(Name::new(location_for(&written.text), &written.span))
}

/// Our name for the mode that is written so. `N` is always the number of processes.
pub fn location_for(written: &str) -> &str {
    if written == "N" { "N_2" } else { written }
}

/// The automaton with nothing but its empty locations.
pub fn outline(element: Element) -> Imported<Automaton> {
    let name = match element.attribute("name") {
        Some(text) => text.label()?,
        None => Name::new("process", &element.span()),
    };
    let process = Name::new("i", &name.span);
    let locations = element.all("mode").map(empty_location).try_collect()?;
    Ok(Automaton { locations, ..tree::automaton(name, Some(process)) })
}

fn empty_location(mode: Element) -> Imported<Location> {
    let initial = is_initial(mode)?;
    Ok(Location {
        name: mode_name(mode)?,
        initial,
        urgency: Urgency::Ordinary,
        invariants: Vec::new(),
        stops: Vec::new(),
        flows: Vec::new(),
    })
}

fn is_initial(mode: Element) -> Imported<bool> {
    let Some(written) = mode.attribute("initial") else { return Ok(false) };
    let Name { text, span, .. } = written.word();
    text.to_lowercase().parse().map_err(|_| span.error(format!("expected `True` or `False`, found `{text}`")))
}

/// The `equn` of each child with this tag.
fn formulas(parent: Element, tag: &str, symbols: &Symbols, scope: &Scope) -> Imported<Vec<Expr>> {
    let texts = parent.all(tag).filter_map(|child| child.attribute("equn"));
    texts.map(|text| symbols.formula(&text, scope.clone())).collect()
}

/// Gives a location its mode's invariants, stops and flows.
pub fn fill_location(mode: Element, symbols: &Symbols, location: &mut Location, notes: &mut Vec<Note>) -> Imported<()> {
    let scope = Scope::own(&mode.span());
    location.invariants = formulas(mode, "invariant", symbols, &scope)?;
    location.stops = formulas(mode, "stop", symbols, &scope)?;
    let rates = formulas(mode, "dai", symbols, &scope.allowing(Rule::rate))?;
    for bound in rates.iter().flat_map(Expr::conjuncts).filter(|bound| !tree::is_true(bound)) {
        let flow = flow(bound)?;
        if symbols.of(&flow.variable).is_some_and(|symbol| symbol.role == Role::Continuous) {
            location.flows.push(Flow::Bounds(Box::new(flow)));
        } else if !is_zero(flow.lower.as_ref()) || !is_zero(flow.upper.as_ref()) {
            let text = format!("`{}` is discrete, so it does not follow this rate", flow.variable);
            notes.push(tree::note(text, &flow.span));
        }
    }
    Ok(())
}

fn is_zero(rate: Option<&Expr>) -> bool {
    rate.and_then(|rate| tree::evaluate(rate, &|_| None)).is_some_and(|rate| rate.is_zero())
}

/// A comparison of a rate, such as `x[i]_dot <= 2`, as bounds on it.
fn flow(bound: &Expr) -> Imported<Bounds> {
    let shape = || {
        let error = bound.span.error("this is no bound on one rate");
        error.with_help("write `x[i]_dot` with `=`, `<=` or `>=` and a term with no rate in it")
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
    let lower = unless(Operator::Le);
    let upper = unless(Operator::Ge);
    Ok(Bounds { variable: actions::unprimed(rate), lower, upper, span: bound.span.clone() })
}

/// One transition for each destination.
pub fn transitions(element: Element, symbols: &Symbols) -> Imported<Vec<Transition>> {
    let modes = |attribute| -> Imported<Vec<Name>> {
        element.attribute(attribute).iter().flat_map(|list| list.items()).map(|item| symbols.mode(&item)).collect()
    };
    let sources = modes("source")?;
    let destinations = modes("destination")?;
    let span = element.span();
    if sources.is_empty() && !destinations.is_empty() {
        return Err(span.error("this <transition> has a `destination` but no `source`"));
    }
    let own = (!sources.is_empty()).then(|| Name::new("i", &span));
    let Relation { formula, moves_itself } = relation(element, symbols, own.as_ref())?;
    let targets = if destinations.is_empty() { vec![None] } else { destinations.into_iter().map(Some).collect() };
    let transition = |mut target: Option<Name>| {
        // If the action itself may say where the mover goes, the destination has to agree with it.
        let arrival = target.take_if(|_| moves_itself).map(|target| {
            let place = Expr::reference(&Name::new(format!("q{PRIME}"), &span), own.iter().map(tree::named));
            place.infix(Operator::Eq, tree::named(&target))
        });
        let name = own.is_none().then(|| Name::new("step", &span));
        let mut transition = Transition { name, sources: sources.clone(), target, ..Transition::empty(&span) };
        actions::add(formula.conjuncts().into_iter().chain(&arrival).collect(), symbols, &mut transition)?;
        Ok(transition)
    };
    targets.into_iter().map(transition).collect()
}

/// All that a transition says of the old and the new state.
struct Relation {
    formula: Expr,
    /// Whether it may say where the mover goes.
    moves_itself: bool,
}

/// The guards and the actions, and each `<uguard>` for every process but the mover.
fn relation(element: Element, symbols: &Symbols, own: Option<&Name>) -> Imported<Relation> {
    let span = element.span();
    let scope = if own.is_some() { Scope::own(&span) } else { Scope::default() };
    let mut scope = scope.allowing(Rule::prime);
    let guards = formulas(element, "guard", symbols, &scope)?;
    let actions = formulas(element, "action", symbols, &scope)?;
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
    let formula = tree::all(guards.into_iter().chain(for_others).chain(actions), &span);
    Ok(Relation { formula, moves_itself })
}
