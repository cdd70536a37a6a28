//! Which continuous variables are clocks, and when they stand still.

use itertools::Itertools;

use super::circuit::{FALSE, NodeId, TRUE};
use super::dbm::Clock;
use super::layout::{Place, Process, tuples};
use super::translate::Translator;
use super::{Stop, Unfit};
use crate::logic::{Rational, Relation, Term};
use crate::model::{Flow, Model, OWN, Rate, Variable};

/// What the flows say of a clock that may have another rate than 1.
pub struct RateRules {
    pub clock: Clock,
    pub rules: Vec<RateRule>,
}

/// Conditions on the discrete state. Where neither `runs` nor `stands` holds, the rate is something else.
pub struct RateRule {
    pub applies: NodeId,
    pub runs: NodeId,
    pub stands: NodeId,
}

/// Refuses, by the text alone, a model in which some rate is neither 1 nor 0.
pub fn require_clocks(model: &Model) -> Result<(), Unfit> {
    let defaults = model.variables.iter().map(|variable| (variable.id, &variable.rate));
    let of_locations = model.locations().flat_map(|location| &location.flows).map(|(id, rate)| (*id, rate));
    for (id, rate) in defaults.chain(of_locations) {
        let is_of_clock = rate.fixed().is_some_and(|rate| rate.is_zero() || *rate == Rational::ONE);
        if model.variables[id].continuous && !is_of_clock && *rate != Rate::ANY {
            return Err(Unfit::Rate(model.variables[id].name.clone()));
        }
    }
    for flow in &model.flows {
        let is_equation = flow.relation == Relation::Eq && flow.rates.len() == 1;
        if !is_equation || model.reads_continuous(&flow.offset) {
            let primed = flow.rates.iter().find_map(|(cell, _)| model.moving(cell));
            return Err(Unfit::Rate(primed.map_or_else(|| flow.span.excerpt(), |variable| variable.name.clone())));
        }
    }
    Ok(())
}

/// That each clock has a value of its type.
pub fn types_of_clocks(model: &Model) -> Term {
    let clocks = model.variables.iter().filter(|variable| variable.continuous);
    Term::all(clocks.map(|clock| clock.admits(&clock.read(clock.any_cell())).closed()))
}

pub fn rate_rules(translator: &mut Translator) -> Result<Vec<RateRules>, Stop> {
    let layout = translator.layout;
    let mut all = Vec::new();
    for clock in 1..=layout.clocks.len() as Clock {
        let site = layout.site_of_clock(clock);
        all.push(RateRules {
            clock,
            rules: rules_of_locations(translator, layout.variable_of(site), &site.subscripts)?,
        });
    }
    for flow in &layout.model.flows {
        let binders = flow.terms().flat_map(Term::free_binders).unique().collect_vec();
        for processes in tuples(layout.n, binders.len()) {
            translator.with(&binders, &processes, |each| add_flow(each, flow, &mut all))?;
        }
    }
    all.retain(|it| !matches!(it.rules[..], [RateRule { applies: TRUE, runs: TRUE, .. }]));
    Ok(all)
}

/// A rule for each rate that the locations give a cell, or that it has where they give none.
fn rules_of_locations(
    translator: &mut Translator,
    variable: &Variable,
    subscripts: &[Process],
) -> Result<Vec<RateRule>, Stop> {
    let layout = translator.layout;
    // A global obeys the locations of every process.
    let processes = subscripts.first().map_or(1..=layout.n as Process, |&own| own..=own);
    let mut given = Vec::new();
    for location in layout.model.locations() {
        for (_, rate) in location.flows.iter().filter(|(id, _)| *id == variable.id) {
            for process in processes.clone() {
                given.push((translator.with(&[OWN], &[process], |own| own.node(&location.occupied))?, rate));
            }
        }
    }
    let circuit = &mut translator.circuit;
    let is_governed = circuit.any(given.iter().map(|(occupied, _)| *occupied));
    given.push((circuit.not(is_governed), &variable.rate));
    let is_uniform = given.iter().map(|(_, rate)| rate).all_equal();

    let mut rules = Vec::new();
    for (rate, runs, stands) in [(Rational::ONE, TRUE, FALSE), (Rational::ZERO, FALSE, TRUE)] {
        let conditions = given.iter().filter(|(_, own)| own.fixed() == Some(&rate)).map(|(condition, _)| *condition);
        match circuit.any(conditions) {
            FALSE => {}
            applies => rules.push(RateRule { applies: if is_uniform { TRUE } else { applies }, runs, stands }),
        }
    }
    Ok(rules)
}

fn add_flow(translator: &mut Translator, flow: &Flow, all: &mut [RateRules]) -> Result<(), Stop> {
    let (cell, coefficient) = &flow.rates[0];
    let variable = translator.layout.model.moving(cell).ok_or_else(|| Unfit::Rate(flow.span.excerpt()))?;
    let condition = translator.node(&flow.condition)?;
    let zero = Term::int(0);
    // With a coefficient of 0 the flow says nothing of the rate, and then the rule refuses.
    let is_bound = coefficient.differs(&zero);
    let runs = translator.node(&is_bound.and(&coefficient.plus(&flow.offset).equals(&zero)))?;
    let stands = translator.node(&is_bound.and(&flow.offset.equals(&zero)))?;
    for (is_named, subscripts) in translator.cells_named(cell.args())? {
        if let Some(Place::Clock(clock)) = translator.layout.place(variable.id, &subscripts) {
            let applies = translator.circuit.all([condition, is_named]);
            all[clock as usize - 1].rules.push(RateRule { applies, runs, stands });
        }
    }
    Ok(())
}
