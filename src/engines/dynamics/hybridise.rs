//! A model whose rates do not depend on the state, made from one whose rates do: Henzinger, Ho and Wong-Toi,
//! "Algorithmic Analysis of Nonlinear Hybrid Systems" (1998), call this the phase-portrait approximation.
//!
//! A new variable says which band a cell is in, and each flow is replaced by its bounds over the bands.

use itertools::Itertools;

use super::bands::Axis;
use super::conserved::own_cell;
use crate::logic::{Linear, Op, Rational, Relation, Sort, Term};
use crate::model::{Binder, Enum, Fact, Flow, Model, OWN, Rate, Transition, Update, Variable, VariableId};

/// The least and the greatest of some values.
type Range = (Rational, Rational);

pub(super) struct Hybridised<'a> {
    pub model: Model,
    /// That each variable stays within its outermost marks, which the new flows take for granted.
    pub ranges: Vec<Term>,
    /// Lemmas that say nothing, but make the kernel cut a delay at each inner mark.
    pub cuts: Vec<Term>,
    axes: &'a [Axis],
    /// For each axis with more than one band, the variable that says which one a cell is in.
    bands: Vec<Option<VariableId>>,
}

impl<'a> Hybridised<'a> {
    /// `None` if a moving variable has a coefficient that is not a number, or drives a rate and has several subscripts.
    pub fn new(real: &Model, axes: &'a [Axis]) -> Option<Self> {
        if axes.iter().any(|axis| real.variables[axis.variable].rank > 1) {
            return None;
        }
        let mut model = Model { properties: Vec::new(), flows: Vec::new(), ..real.clone() };
        // Along straight lines only linear conditions can be watched. Leaving the others out allows more.
        let locations = model.automata.iter_mut().flat_map(|automaton| &mut automaton.locations);
        let of_locations = locations.flat_map(|location| [&mut location.invariants, &mut location.stops]);
        for facts in of_locations.chain([&mut model.constraints, &mut model.stops]) {
            facts.retain(|fact| !real.multiplies_moving(&fact.formula));
        }
        let mut hybridised = Self { model, ranges: Vec::new(), cuts: Vec::new(), axes, bands: Vec::new() };
        for axis in axes {
            let cell = own_cell(&real.variables[axis.variable]);
            let marks = axis.marks.iter().cloned().map(Term::number).collect_vec();
            let [lowest, inner @ .., highest] = marks.as_slice() else { return None };
            hybridised.ranges.extend([lowest.at_most(&cell).closed(), cell.at_most(highest).closed()]);
            hybridised.cuts.extend(inner.iter().map(|mark| cell.at_most(mark).or(&mark.at_most(&cell)).closed()));
            let band = (!inner.is_empty()).then(|| hybridised.add_band_variable(axis));
            hybridised.bands.push(band);
        }
        for flow in &real.flows {
            hybridised.add_bounds_of(flow)?;
        }
        Some(hybridised)
    }

    fn add_band_variable(&mut self, axis: &Axis) -> VariableId {
        let model = &mut self.model;
        let banded = model.variables[axis.variable].clone();
        let count = axis.marks.len() - 1;
        let name = format!("band of {}", banded.name);
        let sort = Sort::Enum { id: Some(model.enums.len() as u32), size: count as u32 };
        let members = (0..count).map(|band| band.to_string()).collect();
        model.enums.push(Enum { name: name.clone(), description: name.clone(), members });
        let id = model.variables.len();
        let rate = Rate::exactly(Rational::ZERO);
        let variable = Variable { id, name, sort, floor: None, rate, continuous: false, ..banded.clone() };

        for transition in &mut model.transitions {
            let jumps = transition.updates.iter().filter(|update| update.variable == banded.id);
            let follows =
                |jump: &Update| Update { variable: id, value: band_of(axis, sort, &jump.value), ..jump.clone() };
            transition.updates.extend(jumps.map(follows).collect_vec());
        }
        let cell = own_cell(&variable);
        for band in 0..count {
            let member = Term::member(sort, band);
            let formula = cell.equals(&member).implies(&is_within(axis, band, &own_cell(&banded))).closed();
            model.constraints.push(Fact { formula, span: banded.span.clone() });
            // The constraints allow this only on a mark.
            let mut enter = Transition::empty(format!("{} := {band}", variable.name), &banded.span);
            enter.movers.extend((variable.rank == 1).then(|| Binder { name: "i".to_owned(), id: OWN }));
            enter.updates.push(Update {
                variable: id,
                binders: Vec::new(),
                condition: Term::truth(true),
                subscripts: cell.args().to_vec(),
                value: member,
            });
            model.transitions.push(enter);
        }
        model.variables.push(variable);
        id
    }

    /// Adds what `flow` allows in each combination of the bands of its owner's cells.
    fn add_bounds_of(&mut self, flow: &Flow) -> Option<()> {
        let Linear { terms, constant } = Linear::of(&flow.offset);
        let (moving, still): (Vec<_>, Vec<_>) = terms.into_iter().partition(|(it, _)| self.model.reads_continuous(it));
        if moving.is_empty() {
            self.model.flows.push(flow.clone());
            return Some(());
        }
        let still = Linear { terms: still, constant }.to_term();
        let moving = Linear { terms: moving, constant: Rational::ZERO }.to_term();
        let choices = self.axes.iter().zip(&self.bands).filter_map(|(axis, band)| {
            let cell = own_cell(&self.model.variables[axis.variable]);
            let band = own_cell(&self.model.variables[(*band)?]);
            let in_band =
                |(k, range): (usize, Range)| (band.equals(&Term::member(band.sort(), k)), (cell.clone(), range));
            let ranges = axis.marks.iter().cloned().tuple_windows().enumerate();
            moving.contains(|part| *part == cell).then(|| ranges.map(in_band).collect_vec())
        });
        for combination in choices.collect_vec().into_iter().multi_cartesian_product() {
            let (conditions, known): (Vec<_>, Vec<_>) = combination.into_iter().unzip();
            let (least, greatest) = self.range(&moving, &known)?;
            let condition = flow.condition.and(&Term::all(conditions));
            let at_most = |rates, offset| Flow {
                condition: condition.clone(),
                rates,
                offset,
                relation: Relation::Le,
                span: flow.span.clone(),
            };
            self.model.flows.push(at_most(flow.rates.clone(), still.plus(&Term::number(least))));
            if flow.relation == Relation::Eq {
                let negated = |term: &Term| term.times(&(-1).into());
                let rates = flow.rates.iter().map(|(cell, coefficient)| (cell.clone(), negated(coefficient)));
                self.model.flows.push(at_most(rates.collect(), negated(&still.plus(&Term::number(greatest)))));
            }
        }
        Some(())
    }

    /// Bounds on an affine term. Cells that are not `known` lie within their outermost marks.
    fn range(&self, term: &Term, known: &[(Term, Range)]) -> Option<Range> {
        // Each branch is bounded with the rest of the sum, in which it may cancel.
        if let Some(choice) = term.find(&mut |part| *part.op() == Op::Ite) {
            let [then, otherwise] =
                [1, 2].map(|branch| self.range(&term.replace(choice, &choice.args()[branch]), known));
            let (then, otherwise) = then.zip(otherwise)?;
            return Some((then.0.min(otherwise.0), then.1.max(otherwise.1)));
        }
        let Linear { terms, constant } = Linear::of(term);
        terms.iter().try_fold((constant.clone(), constant), |(least, greatest), (cell, coefficient)| {
            let variable = cell.as_symbol()?.id as VariableId;
            let marks = &self.axes.iter().find(|axis| axis.variable == variable)?.marks;
            let whole = (marks[0].clone(), marks[marks.len() - 1].clone());
            let (low, high) = known.iter().find(|(other, _)| other == cell).map_or(&whole, |(_, range)| range);
            let (low, high) = [low * coefficient, high * coefficient].into_iter().minmax().into_option()?;
            Some((&least + &low, &greatest + &high))
        })
    }

    /// `lemma`, with what it says of bands said of the cells that are in them.
    pub fn without_bands(&self, lemma: &Term) -> Term {
        let band_read_by = |term: &Term| {
            let id = term.as_symbol()?.id as VariableId;
            self.bands.iter().position(|band| *band == Some(id)).map(|position| &self.axes[position])
        };
        lemma.rewrite(&mut |part| {
            let (band, member) = part.args().iter().collect_tuple().filter(|_| *part.op() == Op::Eq)?;
            let axis = band_read_by(band)?;
            let member = member.as_value()?.to_i64()? as usize;
            let cell = self.model.variables[axis.variable].read(band.args().iter().cloned());
            // On a mark a cell can be in either band, so it is taken to be in the upper one.
            let is_below_next = axis.marks.get(member + 1).filter(|_| member + 2 < axis.marks.len());
            let is_below_next = is_below_next.map(|next| cell.less(&Term::number(next.clone())));
            Some(Term::all([is_within(axis, member, &cell)].into_iter().chain(is_below_next)))
        })
    }
}

/// That `value` lies in a band. The outermost bands have no end.
fn is_within(axis: &Axis, band: usize, value: &Term) -> Term {
    let mark = |k: usize| (0 < k && k + 1 < axis.marks.len()).then(|| Term::number(axis.marks[k].clone()));
    let from_below = mark(band).map(|low| low.at_most(value));
    let from_above = mark(band + 1).map(|high| value.at_most(&high));
    Term::all(from_below.into_iter().chain(from_above))
}

/// The first band that `value` lies in.
fn band_of(axis: &Axis, sort: Sort, value: &Term) -> Term {
    let last = axis.marks.len() - 2;
    let choose = |later, band| Term::ite(&is_within(axis, band, value), Term::member(sort, band), later);
    (0..last).rev().fold(Term::member(sort, last), choose)
}
