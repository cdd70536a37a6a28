//! What a state must meet to be legal, and for time to pass in it.

use itertools::Itertools;

use super::guards::Conjuncts;
use crate::kernel::zones::Stop;
use crate::kernel::zones::circuit::{Circuit, NodeId, TRUE};
use crate::kernel::zones::index::Test;
use crate::kernel::zones::layout::Process;
use crate::kernel::zones::rates::types_of_clocks;
use crate::kernel::zones::translate::Translator;
use crate::logic::Term;
use crate::model::{Location, OWN};

/// What a state must meet, if it passes the tests.
#[derive(Clone)]
pub struct Demand {
    pub tests: Vec<Test>,
    pub formula: NodeId,
    /// It need only hold for time to pass: it is the negation of a stop.
    pub is_for_delay: bool,
}

/// A formula that no state may meet, or if it is a stop, in which no time may pass.
struct Ban {
    formula: NodeId,
    is_stop: bool,
}

/// The invariants, the constraints, the types of the clocks, and the stops.
pub(super) fn demands(translator: &mut Translator) -> Result<Vec<Demand>, Stop> {
    let mut demands = Vec::new();
    for ban in bans(translator)? {
        add_demands(&mut translator.circuit, ban, &mut demands);
    }
    Ok(demands)
}

fn bans(translator: &mut Translator) -> Result<Vec<Ban>, Stop> {
    let layout = translator.layout;
    let model = layout.model;
    let mut bans = Vec::new();
    for automaton in &model.automata {
        let copies = if automaton.replicated { layout.n } else { 1 };
        for (process, location) in (1..=copies as Process).cartesian_product(&automaton.locations) {
            for invariant in &location.invariants {
                let formula = while_in(translator, process, location, &invariant.formula.not())?;
                bans.push(Ban { formula, is_stop: false });
            }
            for stop in &location.stops {
                bans.push(Ban { formula: while_in(translator, process, location, &stop.formula)?, is_stop: true });
            }
        }
    }
    for constraint in &model.constraints {
        bans.push(Ban { formula: translator.node(&constraint.formula.not())?, is_stop: false });
    }
    bans.push(Ban { formula: translator.node(&types_of_clocks(model).not())?, is_stop: false });
    for stop in &model.stops {
        bans.push(Ban { formula: translator.node(&stop.formula)?, is_stop: true });
    }
    Ok(bans)
}

/// That `process` is in `location`, and that `formula` holds of it.
fn while_in(
    translator: &mut Translator,
    process: Process,
    location: &Location,
    formula: &Term,
) -> Result<NodeId, Stop> {
    let parts = translator.with(&[OWN], &[process], |own| own.nodes([&location.occupied, formula]))?;
    Ok(translator.circuit.all(parts))
}

/// Adds one for each disjunct of what is banned: where its tests pass, some other conjunct of it must fail.
fn add_demands(circuit: &mut Circuit, ban: Ban, demands: &mut Vec<Demand>) {
    let allowed = circuit.not(ban.formula);
    for conjunct in circuit.conjuncts(allowed) {
        let disjunct = circuit.not(conjunct);
        let Conjuncts { tests, others } = Conjuncts::of(circuit, disjunct);
        let escapes = others.into_iter().map(|part| circuit.not(part)).collect_vec();
        let formula = circuit.any(escapes);
        if formula != TRUE {
            demands.push(Demand { tests, formula, is_for_delay: ban.is_stop });
        }
    }
}
