//! The initial states, as a step from nowhere that chooses whatever the model leaves open.

use num_integer::Integer;

use super::circuit::{Circuit, Node, NodeId, TRUE};
use super::layout::{Layout, Place};
use super::program::{Guard, Step, Target, Write};
use super::rates::types_of_clocks;
use super::translate::Translator;
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::logic::{Sort, Term};
use crate::model::Model;

pub struct Start {
    pub circuit: Circuit,
    /// It writes every cell.
    pub step: Step,
}

impl Start {
    /// In `at_start`, each site that can start with only one value is fixed.
    pub fn new(at_start: &Layout, layout: &Layout, budget: &Budget) -> Result<Self, Stop> {
        let mut translator = Translator::new(at_start, budget);
        let conjuncts = initial_conjuncts(&mut translator)?;
        let mut writes = Vec::new();
        for (cell, &site) in (0..).zip(&layout.cells) {
            let variable = layout.variable_of(&layout.sites[site]);
            let is_open = matches!(at_start.sites[site].place, Place::Cell(_));
            if is_open && matches!(variable.sort, Sort::Real | Sort::Data(_)) {
                return Err(Unfit::OpenValue(variable.name.clone()).into());
            }
            let read = variable.read(layout.sites[site].subscripts.iter().map(|&process| Term::id(process as usize)));
            writes.push(Write { condition: TRUE, target: Target::Cell(cell), value: translator.value(&read)?.node });
        }
        let mut circuit = translator.circuit;
        let guard = Guard::new(&mut circuit, conjuncts);
        Ok(Self { circuit, step: Step { guard, writes, ..Step::default() } })
    }
}

fn initial_conjuncts(translator: &mut Translator) -> Result<Vec<NodeId>, Stop> {
    let model = translator.layout.model;
    translator.is_start = true;
    let mut facts = translator.nodes(model.assumptions.iter().chain(&model.initial).map(|fact| &fact.formula))?;
    facts.push(translator.node(&types_of_clocks(model))?);
    let initial = translator.circuit.all(facts);
    Ok(translator.circuit.conjuncts(initial))
}

/// For each site, what is stored for it in all initial states, where an equation says so.
pub fn initial_values(model: &Model, n: usize, scale: i64, budget: &Budget) -> Result<Vec<Option<i64>>, Stop> {
    let mut values = vec![None; Layout::new(model, n, scale, |_| None).sites.len()];
    loop {
        let layout = Layout::new(model, n, scale, |site| values[site]);
        let mut translator = Translator::new(&layout, budget);
        let mut has_learnt = false;
        for conjunct in initial_conjuncts(&mut translator)? {
            if let Some((site, value)) = solve(&layout, &translator.circuit, conjunct)? {
                values[site] = Some(value);
                has_learnt = true;
            }
        }
        if !has_learnt {
            return Ok(values);
        }
    }
}

/// The site of which `conjunct` gives the value, and that value if its type allows it.
fn solve(layout: &Layout, circuit: &Circuit, conjunct: NodeId) -> Result<Option<(usize, i64)>, Stop> {
    let (terms, constant) = match circuit[conjunct] {
        Node::IsZero(sum) => circuit.as_sum(sum),
        Node::Not(inner) => (vec![(inner, 1)], 0),
        _ => (vec![(conjunct, 1)], -1),
    };
    let [(unknown, coefficient)] = terms[..] else { return Ok(None) };
    let Node::Choice { variable, subscripts } = &circuit[unknown] else { return Ok(None) };
    let subscripts: Option<Vec<i64>> = subscripts.iter().map(|&subscript| circuit.as_number(subscript)).collect();
    let Some(site) = subscripts.and_then(|subscripts| layout.site(*variable, &subscripts)) else { return Ok(None) };
    let variable = &layout.model.variables[*variable];
    let negated = constant.checked_neg().ok_or(Unfit::LargeNumber)?;
    let (value, remainder) = negated.div_rem(&coefficient);
    if remainder != 0 && variable.sort == Sort::Real {
        return Err(Stop::Rescale(coefficient.abs() / coefficient.gcd(&constant)));
    }
    let is_cell = matches!(layout.sites[site].place, Place::Cell(_));
    Ok((is_cell && remainder == 0 && layout.range(variable).contains(&value)).then_some((site, value)))
}
