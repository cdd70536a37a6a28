//! Which sizes have an initial state. Anything can be proved of a size that has none.

mod written;

use itertools::Itertools;

use super::instantiate::{Processes, Window};
use super::query::Query;
use super::semantics::{Semantics, legal_facts};
use super::sizes::{Sizes, restricts_size};
use super::skolem::skolemize;
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Halt;
use crate::base::minimise::minimal_subset;
use crate::base::source::InputError;
use crate::logic::{Evaluator, Op, Rational, Sort, Symbol, Term, Valuation};
use crate::model::{Fact, Role, Variable};
use crate::solver::Population;
use written::written_values;

/// Sizes that are tried one by one: to find the least that can start, and again from there on.
const SIZES_TRIED: usize = 8;
/// Further sizes that are tried, where the instance stays small.
const FAR_SIZES: [usize; 2] = [16, 64];
const MAX_FAR_INSTANCES: usize = 1000;
const EFFORT_FOR_A_LARGER_SIZE: u32 = 300_000;
const QUANTIFIED_EFFORT: u32 = 2_000_000;
/// Global pointers among the ids at which a contradiction is looked for.
const POINTERS_TRIED: usize = 4;

/// What is known of the sizes that have an initial state. At least one has.
pub(super) struct Start {
    /// No smaller size has one.
    pub least: usize,
    /// The assumptions allow some smaller size.
    pub skips_allowed_sizes: bool,
    /// Some size from `least` on may have none, although what is assumed of N alone allows it.
    pub has_gaps: bool,
    /// Says which larger size the assumptions allow and the rest of the model does not, if one was found.
    pub missing: Option<InputError>,
    /// For each variable, a value that all its cells can start with, whatever the size.
    pub plain: Option<Vec<Rational>>,
}

/// The query whose models are the initial states.
pub fn initial_states<'s>(
    semantics: &'s Semantics<'s>,
    processes: Processes,
    budget: &Budget,
) -> Result<Query<'s>, GaveUp> {
    let mut query = Query::new(semantics, processes, budget)?;
    query.assert(&semantics.initial)?;
    Ok(query)
}

impl Start {
    pub fn find(semantics: &Semantics, sizes: &Sizes, budget: &Budget) -> Result<Self, Halt> {
        let survey = Survey { semantics, sizes, budget };
        let mut start = Self { least: 1, skips_allowed_sizes: false, has_gaps: false, missing: None, plain: None };
        // Z3 takes 25 MB to start, and the zones of one size may never need it.
        let may_suit_zones = sizes.largest.is_some() || !semantics.model.has_processes();
        if may_suit_zones
            && let Some(values) = written_values(semantics).filter(|values| suits_any_number(semantics, values))
            && let Some(least) = sizes.allowed().next()
        {
            return Ok(Self { least, plain: Some(values), ..start });
        }
        for (tried, n) in sizes.allowed().take(SIZES_TRIED).enumerate() {
            let mut query = initial_states(semantics, Processes::Exactly(n), budget)?;
            if query.is_sat(&[])? {
                start.least = n;
                let values = first_process(semantics, &query);
                if suits_any_number(semantics, &values) {
                    start.plain = Some(values);
                } else {
                    survey.try_larger_sizes(&mut start, &values)?;
                }
                return Ok(start);
            }
            if tried == 0 {
                survey.refuse_if_contradictory()?;
            }
            start.least = n + 1;
            start.skips_allowed_sizes |= survey.assumptions_allow(n)?;
        }
        survey.refuse_if_contradictory()?;
        survey.require_some_start()?;
        start.has_gaps = sizes.allowed().next().is_some();
        Ok(start)
    }
}

/// For each variable, the value of its first cell in the model of `query`.
fn first_process(semantics: &Semantics, query: &Query) -> Vec<Rational> {
    let first_cell = |variable: &Variable| variable.read(vec![Term::id(1); variable.rank]);
    let variables = semantics.model.variables.iter();
    variables.map(|variable| query.solver.model().value(&first_cell(variable))).collect()
}

/// Whether any number of processes with these `values` plainly make an initial state.
fn suits_any_number(semantics: &Semantics, values: &[Rational]) -> bool {
    let mut value_of = |part: &Term| Some(Term::value(values[part.as_symbol()?.id as usize].clone(), part.sort()));
    let mut facts = semantics.legal.iter().filter(|fact| !restricts_size(fact)).chain([&semantics.initial]);
    facts.all(|fact| fact.rewrite(&mut value_of).is_true())
}

/// A guess at an initial state: `n` copies of one process, whose constant numbers count up, as unique names need.
struct NumberedCopies<'s> {
    semantics: &'s Semantics<'s>,
    values: &'s [Rational],
    n: usize,
}

impl NumberedCopies<'_> {
    fn is_initial(&self) -> bool {
        let mut facts = self.semantics.legal.iter().chain([&self.semantics.initial]);
        facts.all(|fact| Evaluator::new(self).holds(fact))
    }
}

impl Valuation for NumberedCopies<'_> {
    fn process(&self, _: &Op) -> Rational {
        (self.n as i64).into()
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        let value = &self.values[symbol.id as usize];
        let is_constant = self.semantics.model.variables[symbol.id as usize].role == Role::Constant;
        match (sort, subscripts) {
            (Sort::Int | Sort::Real, [process]) if is_constant && process.sign().is_gt() => value + process,
            _ => value.clone(),
        }
    }
}

struct Survey<'s> {
    semantics: &'s Semantics<'s>,
    sizes: &'s Sizes,
    budget: &'s Budget,
}

impl Survey<'_> {
    /// The assumptions come first.
    fn facts(&self) -> Vec<Fact> {
        let model = self.semantics.model;
        [legal_facts(model), model.initial.clone()].concat()
    }

    fn assumptions_allow(&self, n: usize) -> Result<bool, GaveUp> {
        let mut query = Query::empty(self.semantics, Processes::Exactly(n), self.budget);
        for assumption in &self.semantics.model.assumptions {
            query.assert(&assumption.formula)?;
        }
        query.is_sat(&[])
    }

    /// `false` only if it is certain that no state of this size is initial.
    fn may_start(&self, n: usize) -> Result<bool, GaveUp> {
        let answer = initial_states(self.semantics, Processes::Exactly(n), self.budget).and_then(|mut query| {
            query.solver.limit_effort(Some(EFFORT_FOR_A_LARGER_SIZE));
            query.is_sat(&[])
        });
        match answer {
            Err(GaveUp::Undecided | GaveUp::TooLarge) => Ok(true),
            answer => answer,
        }
    }

    /// `values` are those of a process in an initial state of the least size.
    fn try_larger_sizes(&self, start: &mut Start, values: &[Rational]) -> Result<(), GaveUp> {
        let facts = self.semantics.legal.iter().chain([&self.semantics.initial]);
        let depth = facts.map(Term::quantifier_depth).max().unwrap_or(0);
        let is_small = |n: usize| n.saturating_pow(depth as u32) <= MAX_FAR_INSTANCES;
        let larger = self.sizes.allowed().filter(|&n| n > start.least).collect_vec();
        let mut untried = 0;
        for (rank, &n) in larger.iter().enumerate() {
            let is_near = rank + 1 < SIZES_TRIED;
            let is_far = (FAR_SIZES.contains(&n) || self.sizes.largest == Some(n)) && is_small(n);
            if !is_near && !is_far {
                continue;
            }
            let skipped = &larger[untried..=rank];
            untried = rank + 1;
            let guess = NumberedCopies { semantics: self.semantics, values, n };
            if is_small(n) && guess.is_initial() || self.may_start(n)? {
                continue;
            }
            start.has_gaps = true;
            if !self.assumptions_allow(n)? {
                continue;
            }
            for &first in skipped {
                if !self.may_start(first)? && self.assumptions_allow(first)? {
                    start.missing = Some(self.explain_missing(start.least, first)?);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The error for a size that has no initial state, with the assumption that would leave it out.
    fn explain_missing(&self, least: usize, missing: usize) -> Result<InputError, GaveUp> {
        let facts = self.facts();
        let formulas = facts.iter().map(|fact| fact.formula.clone()).collect_vec();
        let mut query = Query::empty(self.semantics, Processes::Exactly(missing), self.budget);
        let culprits = contradiction(&mut query, &formulas)?.unwrap_or_default();
        let assumption = if self.sizes.allows(missing + 1) && self.may_start(missing + 1)? {
            format!("N != {missing}")
        } else if missing == least + 1 {
            format!("N = {least}")
        } else {
            format!("N <= {}", missing - 1)
        };
        let cause = format!("the model has no initial state for N = {missing}, though the assumptions allow that size");
        let error = blame(&cause, &facts, &culprits, "this cannot hold");
        Ok(error.with_help(format!("if that is meant, say so with `assume {assumption}`")))
    }

    /// Fails with the facts that contradict each other, if they plainly do so for every allowed N.
    fn refuse_if_contradictory(&self) -> Result<(), Halt> {
        let facts = self.facts();
        let mut formulas = Vec::new();
        let mut witnesses = 0;
        for fact in &facts {
            let (formula, next) = skolemize(&fact.formula, witnesses);
            formulas.push(formula);
            witnesses = next;
        }
        let scopes = match self.sizes.largest {
            Some(largest) if largest > 0 => self.sizes.allowed().map(Processes::Exactly).collect(),
            _ => vec![Processes::Window(self.window(witnesses))],
        };
        let mut culprits = Vec::new();
        for processes in scopes {
            match contradiction(&mut Query::empty(self.semantics, processes, self.budget), &formulas)? {
                Some(core) => culprits.extend(core),
                None => return Ok(()),
            }
        }
        culprits.sort_unstable();
        culprits.dedup();
        let cause = match culprits.iter().all(|&k| k < self.semantics.model.assumptions.len()) {
            true => "the assumptions are contradictory",
            false => "the model has no initial state",
        };
        Err(blame(cause, &facts, &culprits, "this cannot hold, for any N >= 1").into())
    }

    fn window(&self, witnesses: usize) -> Window {
        let variables = self.semantics.model.variables.iter();
        let pointers = variables.filter(|variable| variable.sort.is_id() && variable.rank == 0);
        let mut ids = vec![Term::id(1), Term::size()];
        ids.extend((0..witnesses).map(Term::witness));
        ids.extend(pointers.take(POINTERS_TRIED).map(|pointer| pointer.read([])));
        Window::over(ids)
    }

    /// The last resort: leaves the size, and with it the quantifiers, to the solver.
    fn require_some_start(&self) -> Result<(), Halt> {
        let mut query = initial_states(self.semantics, Processes::Quantified(Population::Any), self.budget)?;
        query.solver.limit_effort(Some(QUANTIFIED_EFFORT));
        match query.is_sat(&[]) {
            Ok(true) => Ok(()),
            Ok(false) => Err(InputError::new("the model has no initial state, for any N").into()),
            Err(GaveUp::Undecided) => Err(GaveUp::NoStartFound.into()),
            Err(reason) => Err(reason.into()),
        }
    }
}

/// An error at the last of the `culprits` that quotes the others. `alone` is what to say if there are none.
fn blame(cause: &str, facts: &[Fact], culprits: &[usize], alone: &str) -> InputError {
    let Some((&last, others)) = culprits.split_last() else { return InputError::new(cause) };
    let quoted = |&k: &usize| format!("`{}` (line {})", facts[k].span.excerpt(), facts[k].span.line());
    let conflict = match others {
        [] => alone.to_owned(),
        _ => format!("this cannot hold together with {}", others.iter().map(quoted).format(" and ")),
    };
    facts[last].span.error(format!("{cause}: {conflict}"))
}

/// A minimal set of `formulas` that contradicts what `query` knows, if all together do.
pub fn contradiction(query: &mut Query, formulas: &[Term]) -> Result<Option<Vec<usize>>, GaveUp> {
    let flags: Vec<Term> = formulas.iter().map(|formula| query.guarded(formula)).try_collect()?;
    if query.is_sat(&flags)? {
        return Ok(None);
    }
    // Of two sets that would do, the one with the earlier formulas is kept.
    let core = query.solver.core().into_iter().sorted().rev().collect_vec();
    let mut needed = minimal_subset(&core, |rest| {
        let assumed = rest.iter().map(|&k| flags[k].clone()).collect_vec();
        query.is_sat(&assumed).map(|is_sat| !is_sat)
    })?;
    needed.reverse();
    Ok(Some(needed))
}
