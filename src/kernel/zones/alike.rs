//! Which processes a model and its questions cannot tell apart.
//!
//! Ids are a scalarset, in the sense of Ip and Dill, as long as they are only copied, compared for equality and used as
//! subscripts. A process that is named by its number is singled out, and the others stay alike.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::layout::{Layout, Place, Process};
use super::translate::address;
use crate::logic::{Op, Term};

/// The sets of two or more processes within which any renaming turns steps into steps, and keeps each of `formulas`.
///
/// The initial states need not be symmetric.
pub fn classes<'t>(layout: &'t Layout, formulas: impl Iterator<Item = &'t Term>) -> Vec<Vec<Process>> {
    let model = layout.model;
    if layout.n < 2 {
        return Vec::new();
    }
    let mut survey = Survey { layout, seen: FxHashSet::default(), named: FxHashSet::default(), is_symmetric: true };
    let of_locations = model.locations().flat_map(|location| location.invariants.iter().chain(&location.stops));
    let guards = model.transitions.iter().flat_map(|transition| &transition.guards);
    for fact in model.constraints.iter().chain(&model.stops).chain(of_locations).chain(guards) {
        survey.other(&fact.formula);
    }
    formulas.chain(model.flows.iter().flat_map(|flow| flow.terms())).for_each(|term| survey.other(term));
    for update in model.transitions.iter().flat_map(|transition| &transition.updates) {
        survey.other(&update.condition);
        update.subscripts.iter().for_each(|subscript| survey.id(subscript));
        match model.variables[update.variable].sort.is_id() {
            true => survey.id(&update.value),
            false => survey.other(&update.value),
        }
    }
    survey.add_constants();
    if !survey.is_symmetric {
        return Vec::new();
    }
    let unnamed = (1..=layout.n as Process).filter(|process| !survey.named.contains(process));
    let classes = unnamed.into_group_map_by(|&process| constants_of(layout, process)).into_values();
    classes.filter(|class| class.len() > 1).sorted().collect()
}

/// For each variable of a process, its value if that is built into the steps.
fn constants_of(layout: &Layout, process: Process) -> Vec<Option<i64>> {
    layout.sites.iter().filter(|site| site.subscripts == [process]).map(|site| fixed(site.place)).collect()
}

fn fixed(place: Place) -> Option<i64> {
    if let Place::Fixed(value) = place { Some(value) } else { None }
}

struct Survey<'t> {
    layout: &'t Layout<'t>,
    /// The addresses of the terms whose arguments have been looked at.
    seen: FxHashSet<usize>,
    named: FxHashSet<Process>,
    is_symmetric: bool,
}

impl Survey<'_> {
    fn number(&self, term: &Term) -> Option<i64> {
        if *term.op() == Op::Size { Some(self.layout.n as i64) } else { term.as_value()?.to_i64() }
    }

    /// A term whose value is used as an id, and so has to be renamed with the processes.
    fn id(&mut self, term: &Term) {
        match self.number(term) {
            Some(process) => _ = self.named.insert(process),
            None if term.sort().is_id() => self.arguments(term),
            None => self.is_symmetric = false,
        }
    }

    /// A term whose value must not change with a renaming.
    fn other(&mut self, term: &Term) {
        if self.number(term).is_none() {
            self.is_symmetric &= !term.sort().is_id();
            self.arguments(term);
        }
    }

    fn arguments(&mut self, term: &Term) {
        if !self.is_symmetric || !self.seen.insert(address(term)) {
            return;
        }
        let args = term.args();
        let has_varying_id = args.iter().any(|arg| arg.sort().is_id() && self.number(arg).is_none());
        match term.op() {
            Op::Read(_) => args.iter().for_each(|subscript| self.id(subscript)),
            Op::Eq if has_varying_id => args.iter().for_each(|side| self.id(side)),
            Op::Ite if term.sort().is_id() => {
                self.other(&args[0]);
                args[1..].iter().for_each(|branch| self.id(branch));
            }
            Op::Bound(_) => {}
            // No other operator that yields an id is known to commute with a renaming.
            _ if term.sort().is_id() => self.is_symmetric = false,
            _ => args.iter().for_each(|arg| self.other(arg)),
        }
    }

    /// The values that are built into the steps single out processes too.
    fn add_constants(&mut self) {
        let layout = self.layout;
        for sites in layout.sites.chunk_by(|a, b| a.variable == b.variable) {
            let variable = layout.variable_of(&sites[0]);
            let mut values = sites.iter().map(|site| fixed(site.place));
            if variable.sort.is_id() {
                self.named.extend(values.clone().flatten());
            }
            self.is_symmetric &= variable.rank < 2 || values.all_equal();
        }
    }
}
