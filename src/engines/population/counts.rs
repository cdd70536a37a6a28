//! Guesses about counts, integers and N: equations, bounds, and where the model's own thresholds hold.

use itertools::Itertools;

use super::affine::AffineHull;
use super::cubes::{denials, either_way, global_subjects, links_of, subjects_of};
use super::stretches::sets_to_count;
use super::table::Table;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::kernel::{Processes, initial_states};
use crate::logic::{BinderId, Evaluator, Linear, Op, Rational, Sort, Term};
use crate::model::{Model, OWN, Role};

/// Quantifiers and counts are renamed to binders from this one on, by depth, so that equal ones are equal terms.
const COUNTED: BinderId = 1 << 30;
const MAX_QUANTITIES: usize = 40;
const MAX_THRESHOLDS: usize = 16;
/// Of each sort of guess.
const MAX_GUESSES: usize = 60;

fn written(task: Task<'_>) -> impl Iterator<Item = &Term> {
    task.model().terms().chain(task.goals.iter().map(|goal| &goal.formula))
}

pub fn are_written(task: Task) -> bool {
    written(task).any(Term::has_count)
}

/// Whether processes add to an integer, which may then be counting them.
pub fn has_counter(model: &Model) -> bool {
    let moved = model.transitions.iter().filter(|transition| !transition.movers.is_empty());
    moved.flat_map(|transition| &transition.updates).any(|update| {
        let variable = &model.variables[update.variable];
        variable.sort == Sort::Int && update.value.minus(&variable.read(update.subscripts.clone())).as_value().is_some()
    })
}

/// Whether `term` is a cell of an integer that steps may write.
pub fn is_counter(model: &Model, term: &Term) -> bool {
    let variable = term.as_symbol().and_then(|symbol| model.variable(symbol));
    variable.is_some_and(|read| read.sort == Sort::Int && read.role == Role::State)
}

pub fn reads_a_counter(model: &Model, fact: &Term) -> bool {
    fact.contains(|part| is_counter(model, part))
}

/// Whether `fact` says what an integer has counted.
pub fn explains_a_counter(model: &Model, fact: &Term) -> bool {
    fact.has_count() && reads_a_counter(model, fact)
}

pub fn guesses(task: Task, table: &Table) -> Result<Vec<Term>, GaveUp> {
    let quantities = quantities(task);
    let columns = quantities.iter().map(|quantity| table.column(quantity)).collect_vec();
    let mut guesses = equations(task, table, &quantities, &columns)?;
    guesses.truncate(MAX_GUESSES);
    guesses.extend(bounds(task.model(), &quantities, &columns).into_iter().take(MAX_GUESSES));
    guesses.extend(where_thresholds_hold(task, table).into_iter().take(MAX_GUESSES));
    guesses.extend(where_links_hold(task.model(), table).into_iter().take(MAX_GUESSES));
    let role = |part: &Term| Some(task.model().variable(part.as_symbol()?)?.role);
    guesses.retain(|guess| guess.contains(|part| role(part) == Some(Role::State)));
    Ok(guesses.iter().map(Term::closed).collect())
}

/// That a link holds, or does not, wherever its pointers are set.
fn where_links_hold(model: &Model, table: &Table) -> Vec<Term> {
    let own = Term::bound(OWN);
    let links = links_of(model, &own);
    let is_link = |literal: &&Term| links.iter().flatten().contains(literal);
    // What is read through `none` is arbitrary, whatever the samples say.
    let is_set = |pointer: &Term, literals: &[&Term]| *pointer == own || literals.contains(&&pointer.is_process());
    let reads_only_processes = |literals: &[&Term]| {
        let reads =
            literals.iter().flat_map(|literal| literal.collect(|part| part.as_symbol().is_some())).collect_vec();
        reads.iter().flat_map(Term::args).all(|subscript| is_set(subscript, literals))
    };
    let subjects = [subjects_of(model, &own), links.clone()].concat();
    denials(table, &subjects, 2, |it| it.iter().any(is_link) && reads_only_processes(it))
}

/// Integers of the state, then counts, then constants, then N. An equation gives an earlier one in terms of later ones.
fn quantities(task: Task) -> Vec<Term> {
    let model = task.model();
    let [own, counted] = [OWN, COUNTED].map(Term::bound);
    let integers = |role: Role| {
        let declared = model.variables.iter().filter(move |it| it.sort == Sort::Int && it.rank <= 1 && it.role == role);
        declared.map(|variable| variable.read(vec![own.clone(); variable.rank]))
    };
    let mut sets = Vec::new();
    for variable in model.variables.iter().filter(|variable| variable.role != Role::Input) {
        let cell = || variable.read([counted.clone()]);
        match (variable.rank, variable.sort) {
            (1, Sort::Bool) => sets.push(cell()),
            (1, Sort::Enum { .. }) => sets.extend(sets_to_count(model, &cell())),
            (1, Sort::Index) => sets.extend([cell().equals(&own), cell().differs(&Term::none())]),
            (2, Sort::Bool) => {
                sets.extend([[&own, &counted], [&counted, &own]].map(|ids| variable.read(ids.map(Term::clone))));
            }
            _ => {}
        }
    }
    let stated = written(task).flat_map(|term| term.collect(Term::is_count));
    let stated = stated.flat_map(|count| standard_forms(model, &count));
    let counts = stated.chain(sets.into_iter().map(|set| Term::count(COUNTED, set))).unique().take(MAX_QUANTITIES);
    integers(Role::State).chain(counts).chain(integers(Role::Constant)).chain([Term::size()]).collect()
}

/// `term` with [`OWN`] for its free binder and standard ones for the rest, and with each value for the flags and enums that
/// a step chooses. There are none if it is then no function of the state and one process.
fn standard_forms(model: &Model, term: &Term) -> Vec<Term> {
    let free = term.free_binders();
    if free.len() > 1 {
        return Vec::new();
    }
    let is_input =
        |part: &Term| part.as_symbol().and_then(|it| model.variable(it)).is_some_and(|it| it.role == Role::Input);
    let mut forms = vec![with_binders_from(COUNTED, &term.bind(&free, &[Term::bound(OWN)]))];
    for input in term.collect(is_input) {
        let values = match input.sort() {
            _ if !input.args().is_empty() => Vec::new(),
            Sort::Bool => vec![Term::truth(false), Term::truth(true)],
            sort @ Sort::Enum { size, .. } => (0..size as usize).map(|k| Term::member(sort, k)).collect(),
            _ => Vec::new(),
        };
        let chosen = forms.iter().cartesian_product(&values).map(|(form, value)| form.replace(&input, value));
        forms = chosen.filter(|form| form.as_value().is_none()).take(MAX_THRESHOLDS).collect();
    }
    forms
}

fn with_binders_from(first: BinderId, term: &Term) -> Term {
    term.rewrite(&mut |part| {
        let (Op::Forall(binder) | Op::Count(binder), [body]) = (part.op(), part.args()) else { return None };
        let body = with_binders_from(first + 1, body).bind(&[*binder], &[Term::bound(first)]);
        Some(if part.is_count() { Term::count(first, body) } else { Term::forall(&[first], body) })
    })
}

/// Those of all rows, and the further ones of the rows in each location and with each value of a flag.
fn equations(task: Task, table: &Table, quantities: &[Term], columns: &[Vec<Rational>]) -> Result<Vec<Term>, GaveUp> {
    let hull_where = |condition: &Term| {
        let mut hull = AffineHull::default();
        let rows = table.column(condition).into_iter().positions(|truth| !truth.is_zero());
        let points = rows.map(|row| columns.iter().map(|column| column[row].clone()).collect_vec());
        points.unique().for_each(|point| hull.add(&point));
        hull
    };
    let mut overall = hull_where(&Term::truth(true));
    let sampled = overall.equations(quantities);
    for n in table.sizes() {
        add_initial_states(task, n, quantities, &mut overall)?;
    }
    let mut equations = overall.equations(quantities);

    let model = task.model();
    let subjects = [global_subjects(model), subjects_of(model, &Term::bound(OWN))].concat();
    let is_a_case = |test: &&Term| test.atom().1 || test.atom().0.as_symbol().is_some();
    for condition in subjects.iter().flatten().filter(is_a_case) {
        let is_new = |equation: &Term| !sampled.contains(equation) && reads_a_counter(model, equation);
        let further = hull_where(condition).equations(quantities).into_iter().filter(is_new);
        equations.extend(further.map(|equation| condition.implies(&equation)));
    }
    Ok(equations)
}

/// Random changes seldom find another value for a parameter that the start depends on, but a solver does.
fn add_initial_states(task: Task, n: usize, quantities: &[Term], hull: &mut AffineHull) -> Result<(), GaveUp> {
    let mut query = initial_states(task.semantics(), Processes::Exactly(n), task.budget)?;
    for _ in quantities {
        let is_outside = query.ground(&Term::all(hull.equations(quantities)).closed().not())?;
        if !query.is_sat(&[is_outside])? {
            break;
        }
        query.solver.model().for_all(&[OWN], &mut |own: &mut Evaluator<_>| {
            hull.add(&quantities.iter().map(|quantity| own.value(quantity)).collect_vec());
            true
        });
    }
    Ok(())
}

/// `a <= b`, where one of them is a variable or a parameter and the other may be 0, if some row has `a = b`.
fn bounds(model: &Model, quantities: &[Term], columns: &[Vec<Rational>]) -> Vec<Term> {
    let zero = Term::int(0);
    let zeros = vec![Rational::ZERO; columns[0].len()];
    let sides = [(&zero, &zeros)].into_iter().chain(quantities.iter().zip(columns)).collect_vec();
    let is_declared = |term: &Term| term.as_symbol().and_then(|symbol| model.variable(symbol)).is_some();
    let mut bounds = Vec::new();
    for [(low, lows), (high, highs)] in sides.iter().array_combinations().flat_map(|[a, b]| [[a, b], [b, a]]) {
        let pairs = || lows.iter().zip(highs.iter());
        let is_tight = pairs().all(|(a, b)| a <= b) && pairs().any(|(a, b)| a == b) && pairs().any(|(a, b)| a < b);
        let is_count_of_own = |side: &Term| side.is_count() && side.mentions_binder(OWN);
        if is_tight && (is_declared(low) || is_declared(high)) && !is_count_of_own(low) && !is_count_of_own(high) {
            bounds.push(low.at_most(high));
        }
    }
    bounds
}

/// That a threshold holds, or does not, given a location and a flag. What speaks of all processes counts as one.
fn where_thresholds_hold(task: Task, table: &Table) -> Vec<Term> {
    let model = task.model();
    let is_threshold = |part: &Term| match part.op() {
        Op::Compare(_) => Linear::of(&part.args()[0]).is_integral(),
        Op::Forall(_) => part.free_binders().is_empty() && task.goals.iter().all(|goal| goal.formula != *part),
        _ => false,
    };
    let guards = model.transitions.iter().flat_map(|transition| &transition.guards).map(|guard| &guard.formula);
    let stated = task.goals.iter().map(|goal| &goal.formula).chain(guards).flat_map(|it| it.collect(is_threshold));
    let thresholds =
        stated.flat_map(|threshold| standard_forms(model, &threshold)).unique().take(MAX_THRESHOLDS).collect_vec();

    let mut subjects = [subjects_of(model, &Term::bound(OWN)), global_subjects(model)].concat();
    subjects.extend(thresholds.iter().map(either_way));
    denials(table, &subjects, 3, |literals| {
        literals.len() < 3 || literals.iter().filter(|literal| thresholds.contains(literal.atom().0)).count() == 1
    })
}
