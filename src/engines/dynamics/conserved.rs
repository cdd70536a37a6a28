//! Guesses that a polynomial which the flows never raise stays within the values that it has been seen to have.
//!
//! The polynomials of degree 1 and 2 whose Lie derivative is zero form the null space of a matrix: Sankaranarayanan,
//! Sipma and Manna, "Constructing Invariants for Hybrid Systems" (2004). The same elimination solves Lyapunov's equation.

use itertools::Itertools;

use super::sampled_range;
use crate::engines::null_space::NullSpace;
use crate::engines::sampling::Samples;
use crate::logic::{Linear, Rational, Relation, Sort, Term};
use crate::model::{Location, Model, OWN, Role, Variable};

/// With more cells than this, there are too many monomials.
const MOST_CELLS: usize = 12;
/// A sampled value with more bits than this has been rounded, and a bound near it is a multiple of `1 / GRID`.
const EXACT_BITS: u64 = 24;
const GRID: i64 = 256;

/// Cells with their rates, which are polynomials in the state.
type Field = Vec<(Term, Term)>;

/// Closed formulas that hold in all `samples`.
pub(super) fn guesses(model: &Model, samples: &Samples) -> Vec<Term> {
    let everywhere = Term::truth(true);
    let mut guesses = Vec::new();
    for location in model.locations().map(Some).chain([None]) {
        let here = location.map_or(&everywhere, |location| &location.occupied);
        let field = field(model, location);
        let is_at_rest = |(cell, rate): &&(Term, Term)| rate.is_false() && model.moving(cell).is_some();
        let resting = field.iter().filter(is_at_rest).map(|(cell, _)| cell.clone());
        let level = resting.chain(conserved(&field)).flat_map(|quantity| [quantity.times(&(-1).into()), quantity]);
        for quantity in level.chain(dissipated(&field)) {
            let overall = upper_bound(samples, &everywhere, &quantity);
            let local = upper_bound(samples, here, &quantity).filter(|bound| Some(bound) != overall.as_ref());
            guesses.extend(local.map(|bound| here.implies(&bound)));
            guesses.extend(overall);
        }
    }
    if !guesses.is_empty() {
        // A quantity of degree 2 leaves signs open.
        let moving = model.variables.iter().filter(|variable| variable.continuous && variable.rank <= 1);
        guesses.extend(moving.flat_map(|variable| signs(samples, &own_cell(variable))));
    }
    guesses.iter().map(Term::closed).unique().collect()
}

pub(super) fn own_cell(variable: &Variable) -> Term {
    variable.read(itertools::repeat_n(Term::bound(OWN), variable.rank))
}

/// The reals whose rates are given by equations in `location`, or outside any.
fn field(model: &Model, location: Option<&Location>) -> Field {
    let rate_of = |variable: &Variable| {
        let own = location.and_then(|location| location.flows.iter().find(|(id, _)| *id == variable.id));
        if let Some(rate) = own.map_or(&variable.rate, |(_, rate)| rate).fixed() {
            return Some(Term::number(rate.clone()));
        }
        let applies = match location.filter(|_| own.is_some()) {
            Some(location) => location.occupied.clone(),
            None => model.is_ungoverned(variable.id),
        };
        let mut equations = model.flows.iter().filter(|it| it.condition == applies && it.relation == Relation::Eq);
        equations.find_map(|flow| flow.bound_on(&own_cell(variable)))
    };
    let reals = model.variables.iter().filter(|it| it.sort == Sort::Real && it.role != Role::Input && it.rank <= 1);
    let rates = reals.filter_map(|variable| Some((own_cell(variable), rate_of(variable)?))).collect_vec();
    let matters = |(cell, _): &&(Term, Term)| {
        model.moving(cell).is_some() || rates.iter().any(|(_, rate)| rate.contains(|part| part == cell))
    };
    rates.iter().filter(matters).take(MOST_CELLS).cloned().collect()
}

/// A basis of the quantities of degree 1 and 2 that `field` conserves, but for the cells that stand still.
fn conserved(field: &Field) -> Vec<Term> {
    let is_still = |cell: &Term| field.iter().any(|(other, rate)| other == cell && rate.is_false());
    let moving = field.iter().map(|(cell, _)| cell.clone()).filter(|cell| !is_still(cell)).collect_vec();
    let linear = null_space(field, &moving);
    // Each linear one makes a cell redundant, and its products would say nothing new.
    let is_kept = |cell: &&Term| linear.iter().all(|(last, _)| last != *cell);
    let cells = field.iter().map(|(cell, _)| cell).filter(is_kept).collect_vec();
    let pairs = cells.iter().combinations_with_replacement(2).filter(|pair| !pair.iter().all(|it| is_still(it)));
    let products = pairs.map(|pair| pair[0].multiplied_by(pair[1]));
    let monomials = moving.iter().filter(is_kept).cloned().chain(products).collect_vec();
    let quadratic = null_space(field, &monomials);
    linear.iter().cloned().chain(quadratic).map(|(_, quantity)| quantity).collect()
}

/// Quadratics whose derivative is minus the square of one rate, or of all: the energies of a damped system.
fn dissipated(field: &Field) -> Vec<Term> {
    let (cells, rates): (Vec<_>, Vec<_>) = field.iter().filter(|(_, rate)| rate.has_read()).cloned().unzip();
    // With one variable, bounds say as much.
    if cells.len() < 2 {
        return Vec::new();
    }
    let products = cells.iter().combinations_with_replacement(2).map(|pair| pair[0].multiplied_by(pair[1]));
    let monomials = cells.iter().cloned().chain(products).collect_vec();
    let slopes = monomials.iter().map(|monomial| derivative(field, monomial)).collect_vec();
    let squares = rates.iter().map(|rate| rate.multiplied_by(rate)).collect_vec();
    let all = squares.iter().fold(Term::int(0), |sum, square| sum.plus(square));
    // The loss stands last, as the slope of a further polynomial that adds nothing to the sum.
    let polynomials = [&monomials[..], &[Term::int(0)]].concat();
    let solve = |loss: &Term| {
        let (last, energy) = level_sums(&polynomials, &[&slopes[..], std::slice::from_ref(loss)].concat()).pop()?;
        (last == monomials.len()).then_some(energy)
    };
    squares.iter().chain([&all]).filter_map(solve).collect()
}

/// The combinations of `monomials` whose derivative is zero, each with the last monomial in it.
fn null_space(field: &Field, monomials: &[Term]) -> Vec<(Term, Term)> {
    let slopes = monomials.iter().map(|monomial| derivative(field, monomial)).collect_vec();
    level_sums(monomials, &slopes).into_iter().map(|(last, sum)| (monomials[last].clone(), sum)).collect()
}

/// A basis of the sums of multiples of `polynomials` in which their `slopes` cancel. Each comes with the position of its
/// last polynomial, and those ascend.
fn level_sums(polynomials: &[Term], slopes: &[Term]) -> Vec<(usize, Term)> {
    let slopes = slopes.iter().rev().map(Linear::of).collect_vec();
    let mut level = NullSpace::whole(slopes.len());
    level.restrict(&slopes.iter().map(|slope| slope.constant.clone()).collect_vec());
    for monomial in slopes.iter().flat_map(|slope| &slope.terms).map(|(monomial, _)| monomial).unique() {
        let coefficient = |slope: &Linear| slope.coefficient(monomial).cloned().unwrap_or(Rational::ZERO);
        level.restrict(&slopes.iter().map(coefficient).collect_vec());
    }
    let last_first = polynomials.iter().rev().cloned().collect_vec();
    level.combinations(&last_first).rev().map(|(leading, sum)| (slopes.len() - 1 - leading, sum.to_term())).collect()
}

fn derivative(field: &Field, monomial: &Term) -> Term {
    let rate_of = |cell: &Term| {
        let (_, rate) = field.iter().find(|(other, _)| other == cell).expect("a factor is of the field");
        rate.clone()
    };
    monomial.derivative(&Term::has_read, &rate_of)
}

fn upper_bound(samples: &Samples, condition: &Term, quantity: &Term) -> Option<Term> {
    let (_, greatest) = sampled_range(samples, condition, quantity)?;
    let is_exact = greatest.bits() <= EXACT_BITS;
    let bound = if is_exact { greatest } else { &(&greatest * &GRID.into()).ceil() / &GRID.into() };
    Some(quantity.at_most(&Term::number(bound)))
}

/// The comparisons of `cell` with zero that hold in all samples. The weak one counts beside the strict one, as samples
/// miss a zero that comes at an irrational moment.
fn signs(samples: &Samples, cell: &Term) -> Vec<Term> {
    let Some((least, greatest)) = sampled_range(samples, &Term::truth(true), cell) else { return Vec::new() };
    let zero = Term::int(0);
    match (least.sign(), greatest.sign()) {
        (least, _) if least.is_gt() => vec![zero.less(cell), zero.at_most(cell)],
        (_, greatest) if greatest.is_lt() => vec![cell.less(&zero), cell.at_most(&zero)],
        (least, _) if least.is_eq() => vec![zero.at_most(cell)],
        (_, greatest) if greatest.is_eq() => vec![cell.at_most(&zero)],
        _ => Vec::new(),
    }
}
