//! What is known of a delay whose rates depend on the state. Unlike the rest of the encoding, it allows too much.
//!
//! Take finitely many polynomials, the cuts. A trajectory is analytic, so it falls into finitely many pieces, on each
//! of which every cut and its derivative keep one sign between the ends. A delay stands for one such piece, and says:
//!
//! - the flows hold at both ends and at one moment in between, where the state is legal and no stop holds;
//! - each cut has at that moment the sign that it has throughout, so the ends are on that side or on the cut;
//! - the same goes for its derivative, whose sign is that of the change of the cut (the mean value theorem);
//! - the integral of a linear cut has that sign too, and integrating the flows ties the integrals to the changes.
//!
//! Invariant: every piece of a real trajectory satisfies all this. docs/method.md has the argument in full.

use itertools::Itertools;

use super::delay::increase;
use super::flows::{cell_value, obeys, obeys_flows, uniform_rate};
use super::{Choice, Semantics, Step};
use crate::logic::{Op, Relation, Sort, Term};
use crate::model::{CELL, Flow, Model, OWN, Rate, Variable, VariableId};

/// With more equations for one rate, a solver does better with an unknown that they constrain than with a case for each.
const MAX_SOLVED: usize = 32;

/// For some of the variables, a term about any of their cells.
type ByVariable = Vec<(VariableId, Term)>;

/// The inputs that a delay along a curve needs, beyond its duration and its gains.
pub(super) struct Curve {
    duration: Term,
    /// How long after the start the moment in between is.
    moment: Term,
    /// What each variable has gained by the moment in between.
    part_way: ByVariable,
    /// The rates at the start, in between and at the end.
    rates: [ByVariable; 3],
    /// Of the variables that some rate depends on.
    integrals: ByVariable,
}

impl Semantics<'_> {
    pub(super) fn new_curve(&mut self, duration: &Term) -> Curve {
        let model = self.model;
        let moving = model.variables.iter().filter(|variable| variable.continuous).collect_vec();
        let fixed_rate = |variable: &Variable| uniform_rate(model, variable).as_ref().and_then(Rate::fixed).cloned();
        let moment = self.new_input("moment".to_owned(), Sort::Real, 0).read([]);
        let mut input = |what: &str, variable: &Variable| {
            let name = format!("{what} of {}", variable.name);
            self.new_input(name, Sort::Real, variable.rank).read(variable.any_cell())
        };
        let mut part_way = Vec::new();
        let mut rates = [Vec::new(), Vec::new(), Vec::new()];
        for &variable in &moving {
            let fixed = fixed_rate(variable);
            let gain = fixed.as_ref().map_or_else(|| input("first change", variable), |rate| moment.times(rate));
            part_way.push((variable.id, gain));
            for (rates, name) in rates.iter_mut().zip(["first rate", "middle rate", "last rate"]) {
                let open = fixed.clone().map_or_else(|| input(name, variable), Term::number);
                rates.push((variable.id, solved_rate(model, variable, open)));
            }
        }
        let driving = moving.into_iter().filter(|variable| model.drives_a_rate(variable.id));
        let integrals = driving.map(|variable| (variable.id, input("integral", variable))).collect();
        Curve { duration: duration.clone(), moment, part_way, rates, integrals }
    }
}

/// The rate that an equation among the flows gives any cell of `variable`, and `open` where none applies.
fn solved_rate(model: &Model, variable: &Variable, open: Term) -> Term {
    let own = variable.read([Term::bound(OWN)].into_iter().take(variable.rank));
    let solve = |flow: &Flow| {
        let is_about_it_alone = |term: &Term| term.free_binders().iter().all(|&it| it == OWN && variable.rank == 1);
        let is_equation = flow.relation == Relation::Eq && !flow.condition.has_quantifier();
        let rate = flow.bound_on(&own).filter(|_| is_equation && flow.terms().all(is_about_it_alone))?;
        let of_any_cell = |term: &Term| term.bind(&[OWN], &[Term::bound(CELL[0])]);
        Some((of_any_cell(&flow.condition), of_any_cell(&rate)))
    };
    let solutions = model.flows.iter().filter_map(solve).collect_vec();
    if solutions.len() > MAX_SOLVED {
        return open;
    }
    solutions.into_iter().fold(open, |otherwise, (condition, rate)| Term::ite(&condition, rate, otherwise))
}

impl Curve {
    /// The integral of `term`, which is affine, over the delay. `None` if it reads a variable that has none.
    pub(super) fn integral(&self, model: &Model, term: &Term) -> Option<Term> {
        if !model.reads_continuous(term) {
            return Some(term.multiplied_by(&self.duration));
        }
        let args = term.args();
        match term.op() {
            // Through `none` this reads an input that nothing constrains, which can only allow more.
            Op::Read(symbol) => Some(of(&self.integrals, symbol.id as VariableId)?.bind(&CELL[..args.len()], args)),
            Op::Sum(coefficients) => {
                let of_constant = self.duration.times(&coefficients[args.len()]);
                let add =
                    |sum: Term, (arg, coefficient)| Some(sum.plus(&self.integral(model, arg)?.times(coefficient)));
                args.iter().zip(coefficients).try_fold(of_constant, add)
            }
            Op::Ite => Some(Term::ite(&args[0], self.integral(model, &args[1])?, self.integral(model, &args[2])?)),
            _ => {
                let (moving, still): (Vec<_>, Vec<_>) = args.iter().cloned().partition(|it| model.reads_continuous(it));
                let only = moving.into_iter().exactly_one().ok()?;
                Some(self.integral(model, &only)?.multiplied_by(&Term::product(still)))
            }
        }
    }

    /// The formula that says that `delay` can be a piece of a trajectory that is cut at `cuts`.
    pub(super) fn is_piece(&self, semantics: &Semantics, delay: &Step, cuts: &[Term]) -> Term {
        let model = semantics.model;
        let updates = self.part_way.iter().map(|(id, gain)| increase(&model.variables[*id], gain)).collect();
        let middle = Choice::new(semantics, vec![Step { updates, ..delay.clone() }]);
        let end = Choice::new(semantics, vec![delay.clone()]);
        let at = |point: usize, term: &Term| match point {
            0 => term.clone(),
            1 => middle.after(term),
            _ => end.after(term),
        };
        let zero = Term::int(0);

        let mut facts = vec![zero.less(&self.moment), self.moment.less(&self.duration)];
        let may_change = semantics.legal.iter().filter(|fact| model.reads_continuous(fact));
        facts.extend(may_change.map(|fact| middle.after(fact)));
        for running in not_stopped(model) {
            facts.extend([middle.after(&running), running]);
        }
        for (point, rates) in self.rates.iter().enumerate() {
            facts.extend(flows_hold(model, rates).iter().map(|fact| at(point, fact)));
        }
        for cut in cuts {
            let [first, inside, last] = [0, 1, 2].map(|point| at(point, cut));
            let [first_slope, slope, last_slope] =
                [0, 1, 2].map(|point| at(point, &derivative(model, cut, &self.rates[point])));
            let mut of_cut = vec![
                has_the_sign_of(&inside, &first),
                has_the_sign_of(&inside, &last),
                have_one_sign(&inside.minus(&first), &slope),
                have_one_sign(&last.minus(&inside), &slope),
                // These hold off the cut too, but say little there and cost the solver much.
                first.equals(&zero).implies(&has_the_sign_of(&slope, &first_slope)),
                last.equals(&zero).implies(&has_the_sign_of(&slope, &last_slope)),
            ];
            let integral = self.integral(model, cut).filter(|integral| !integral.has_product());
            of_cut.extend(integral.map(|integral| have_one_sign(&integral, &inside)));
            facts.push(Term::all(of_cut).closed());
        }
        let takes_no_time = self.duration.at_most(&zero);
        Term::all(facts.iter().map(|fact| takes_no_time.or(fact)))
    }
}

fn of(terms: &ByVariable, variable: VariableId) -> Option<&Term> {
    terms.iter().find(|(id, _)| *id == variable).map(|(_, term)| term)
}

/// For each stop, the formula that says that it does not hold.
fn not_stopped(model: &Model) -> Vec<Term> {
    let mut running = model.stops.iter().map(|stop| stop.formula.not()).collect_vec();
    for location in model.locations() {
        running.extend(location.stops.iter().map(|stop| location.occupied.implies(&stop.formula.not()).closed()));
    }
    running
}

/// That `rates` satisfy all flows. A rate is what is gained in one unit of time.
fn flows_hold(model: &Model, rates: &ByVariable) -> Vec<Term> {
    let within_bounds =
        |(id, rate): &(VariableId, Term)| obeys_flows(model, &model.variables[*id], rate, &Term::int(1));
    let rate_of = |cell: &Term| derivative(model, cell, rates);
    let of_others = model.flows.iter().map(|flow| obeys(flow, rate_of, &flow.offset));
    rates.iter().map(within_bounds).chain(of_others).collect()
}

/// The Lie derivative of `term`, where each moving variable has its rate among `rates`.
fn derivative(model: &Model, term: &Term, rates: &ByVariable) -> Term {
    let rate_of = |cell: &Term| {
        let symbol = cell.as_symbol().expect("a cell is a read");
        cell_value(cell, of(rates, symbol.id as VariableId).expect("the variable moves"))
    };
    term.derivative(&|part| model.reads_continuous(part), &rate_of)
}

/// A continuous function with one sign between the ends has, `inside`, the sign of an `end` where it is not zero.
fn has_the_sign_of(inside: &Term, end: &Term) -> Term {
    let zero = Term::int(0);
    zero.less(end).implies(&zero.less(inside)).and(&end.less(&zero).implies(&inside.less(&zero)))
}

fn have_one_sign(a: &Term, b: &Term) -> Term {
    let zero = Term::int(0);
    zero.less(a).equals(&zero.less(b)).and(&a.less(&zero).equals(&b.less(&zero)))
}
