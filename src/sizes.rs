//! Which numbers of processes a model allows, and that it has an initial state at all.

use itertools::Itertools;

use crate::board::Halt;
use crate::budget::{Budget, GaveUp};
use crate::limits::MAX_PROCESSES;
use crate::logic::Term;
use crate::model::Fact;
use crate::query::Query;
use crate::semantics::{Processes, Semantics, Window, legal_facts, name_witnesses};
use crate::solver::{Population, Solver};
use crate::source::InputError;

/// An upper bound on N is put to use, by trying every size, only up to here.
const MAX_ENUMERATED: usize = 16;
const SIZES_TRIED_FOR_A_START: usize = 8;
const QUANTIFIED_EFFORT: u32 = 2_000_000;

pub struct Sizes {
    /// The assumptions that speak of N alone.
    condition: Term,
    /// All allowed sizes are at most this.
    pub largest: Option<usize>,
}

/// Whether a conjunct of the assumptions speaks of N alone.
pub fn restricts_size(conjunct: &Term) -> bool {
    !conjunct.has_read() && !conjunct.has_quantifier()
}

impl Sizes {
    pub fn of(semantics: &Semantics, budget: &Budget) -> Result<Self, GaveUp> {
        let mut sizes = Self {
            condition: Term::all(semantics.legal.iter().filter(|fact| restricts_size(fact)).cloned()),
            largest: None,
        };
        if sizes.condition.has_size() && !sizes.allows(MAX_ENUMERATED + 1) {
            let larger = [sizes.condition.clone(), Term::id(MAX_ENUMERATED).less(&Term::size())];
            if !Solver::new(Population::Any, budget).check(&larger)?.is_sat() {
                sizes.largest = Some((1..=MAX_ENUMERATED).rfind(|&n| sizes.allows(n)).unwrap_or(0));
            }
        }
        Ok(sizes)
    }

    pub fn allows(&self, n: usize) -> bool {
        !self.condition.replace(&Term::size(), &Term::id(n)).is_false()
    }

    /// In ascending order, as far as exact instances go.
    pub fn allowed(&self) -> impl Iterator<Item = usize> {
        (1..=self.largest.unwrap_or(MAX_PROCESSES)).filter(|&n| self.allows(n))
    }

    pub fn up_to(&self, limit: usize) -> impl Iterator<Item = usize> {
        self.allowed().take_while(move |&n| n <= limit)
    }

    /// A proof about a model with no initial state would be empty, so there must surely be one.
    pub fn require_initial_state(&self, semantics: &Semantics, budget: &Budget) -> Result<(), Halt> {
        for (tried, n) in self.allowed().take(SIZES_TRIED_FOR_A_START).enumerate() {
            if initial_states(semantics, Processes::Exactly(n), budget)?.is_sat(&[])? {
                return Ok(());
            }
            if tried == 0 {
                explain_if_empty(semantics, self.largest.map(|_| self.allowed().collect()), budget)?;
            }
        }
        explain_if_empty(semantics, None, budget)?;
        let mut query = initial_states(semantics, Processes::Quantified(Population::Any), budget)?;
        query.solver.limit_effort(Some(QUANTIFIED_EFFORT));
        match query.is_sat(&[]) {
            Ok(true) => Ok(()),
            Ok(false) => Err(InputError::new("the model has no initial state, for any N").into()),
            Err(GaveUp::Undecided) => Err(GaveUp::NoStartFound.into()),
            Err(reason) => Err(reason.into()),
        }
    }
}

pub fn initial_states<'s>(
    semantics: &'s Semantics<'s>,
    processes: Processes,
    budget: &Budget,
) -> Result<Query<'s>, GaveUp> {
    let mut query = Query::new(semantics, processes, budget)?;
    query.assert(&semantics.initial)?;
    Ok(query)
}

/// Fails with the facts that contradict each other, if they do so for every N or for all of `sizes`.
fn explain_if_empty(semantics: &Semantics, sizes: Option<Vec<usize>>, budget: &Budget) -> Result<(), Halt> {
    let model = semantics.model;
    let facts = [legal_facts(model), model.initial.clone()].concat();
    let mut witnesses = 0;
    let named = facts.iter().map(|fact| {
        let formula;
        (formula, witnesses) = name_witnesses(&fact.formula, witnesses);
        formula
    });
    let named = named.collect_vec();
    let pointers = model
        .variables
        .iter()
        .filter(|variable| variable.sort.is_id() && variable.rank == 0)
        .map(|pointer| pointer.read([]));
    let window = [Term::id(1), Term::size()]
        .into_iter()
        .chain((0..witnesses).map(Term::witness))
        .chain(pointers.take(4))
        .collect();
    let scopes = sizes.map_or_else(
        || vec![Processes::Window(Window::over(window))],
        |sizes| sizes.into_iter().map(Processes::Exactly).collect(),
    );
    let mut culprits = Vec::new();
    for processes in scopes {
        match contradiction(Query::empty(semantics, processes, budget), &named)? {
            Some(core) => culprits.extend(core),
            None => return Ok(()),
        }
    }
    let culprits = culprits.into_iter().sorted().dedup().collect_vec();
    let only_assumptions = culprits.iter().all(|&k| k < model.assumptions.len());
    let Some((last, others)) = culprits.split_last() else { return Ok(()) };
    let cause = if only_assumptions { "the assumptions are contradictory" } else { "the model has no initial state" };
    let quoted = |fact: &Fact| format!("`{}` (line {})", fact.span.excerpt(), fact.span.line());
    let conflict = match others {
        [] => "this cannot hold, for any N >= 1".to_owned(),
        _ => format!("this cannot hold together with {}", others.iter().map(|&k| quoted(&facts[k])).format(" and ")),
    };
    Err(facts[*last].span.error(format!("{cause}: {conflict}")).into())
}

/// A minimal set of `formulas` that cannot all hold, if there is one.
fn contradiction(mut query: Query, formulas: &[Term]) -> Result<Option<Vec<usize>>, GaveUp> {
    let flags: Vec<Term> = formulas.iter().map(|formula| query.guarded(formula)).try_collect()?;
    if query.is_sat(&flags)? {
        return Ok(None);
    }
    let mut core = query.solver.core();
    for candidate in core.clone().into_iter().rev() {
        let without = core.iter().copied().filter(|&k| k != candidate).collect_vec();
        if !query.is_sat(&without.iter().map(|&k| flags[k].clone()).collect_vec())? {
            core = without;
        }
    }
    Ok(Some(core))
}
