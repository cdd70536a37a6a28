//! Values of the parameters that the assumptions allow, and that have no initial state.

use itertools::Itertools;

use super::Audit;
use crate::base::budget::GaveUp;
use crate::kernel::semantics::legal_facts;
use crate::kernel::{Processes, Query, contradiction, initial_states};
use crate::logic::shadow::shadow;
use crate::logic::{Inexact, Rational, Sort, Term};
use crate::model::{Fact, Role};
use crate::outcome::Remark;

/// Convex sets of values that are shown to have an initial state, before the rest is let be.
const MAX_REGIONS: usize = 8;

/// Picks allowed values outside the regions that are known to start. If they start too, their region joins the others.
pub(super) fn warn_of_missing_starts(audit: &Audit) -> Result<(), GaveUp> {
    let task = audit.task;
    let model = task.model();
    let open = model.variables.iter().filter(|variable| variable.role == Role::Constant && variable.rank == 0);
    let parameters = open.map(|parameter| parameter.read([])).collect_vec();
    let Some(n) = task.system.instances().next().filter(|_| !parameters.is_empty()) else { return Ok(()) };
    let is_state = |part: &Term| task.semantics().variable_of(part).is_some_and(|read| read.role != Role::Constant);
    let (of_state, assumed): (Vec<Fact>, Vec<Fact>) =
        legal_facts(model).into_iter().partition(|fact| fact.formula.contains(is_state));
    let facts = [of_state, model.initial.clone()].concat();
    if !may_limit_parameters(audit, &facts, &parameters) {
        return Ok(());
    }

    let mut allowed = Query::empty(task.semantics(), Processes::Exactly(n), task.budget);
    assumed.iter().try_for_each(|fact| allowed.assert(&fact.formula))?;
    let mut starts = initial_states(task.semantics(), Processes::Exactly(n), task.budget)?;
    for _ in 0..MAX_REGIONS {
        if !allowed.is_sat(&[])? {
            break;
        }
        let values = parameters.iter().map(|read| allowed.solver.model().value(read)).collect_vec();
        let point = point(&parameters, &values);
        if !starts.is_sat(&point)? {
            let mut query = Query::empty(task.semantics(), Processes::Exactly(n), task.budget);
            assumed.iter().try_for_each(|fact| query.assert(&fact.formula))?;
            return warn(audit, &mut query, &parameters, &values, &facts);
        }
        let is_parameter = |read: &Term| parameters.contains(read);
        let solver = &starts.solver;
        let numbers = shadow(solver.asserted(), &mut solver.model(), is_parameter, Inexact::Relaxed, task.budget)?;
        let choices = parameters.iter().zip(point).filter(|(read, _)| !matches!(read.sort(), Sort::Int | Sort::Real));
        allowed.assert(&Term::all(choices.map(|(_, pinned)| pinned).chain(numbers)).not())?;
    }
    Ok(())
}

/// `false` if the parameters drop out of `facts` once the rest of the state has its plain initial value.
fn may_limit_parameters(audit: &Audit, facts: &[Fact], parameters: &[Term]) -> bool {
    let start = audit.task.system.plain_start();
    let mut initial_value = |part: &Term| {
        let value = start?.get(part.as_symbol()?.id as usize)?;
        (!parameters.contains(part)).then(|| Term::value(value.clone(), part.sort()))
    };
    facts.iter().any(|fact| fact.formula.rewrite(&mut initial_value).contains(|part| parameters.contains(part)))
}

fn point(parameters: &[Term], values: &[Rational]) -> Vec<Term> {
    parameters.iter().zip(values).map(|(read, value)| read.equals(&Term::value(value.clone(), read.sort()))).collect()
}

/// Names the values and the fact that rule each other out. `allowed` knows the assumptions.
fn warn(
    audit: &Audit,
    allowed: &mut Query,
    parameters: &[Term],
    values: &[Rational],
    facts: &[Fact],
) -> Result<(), GaveUp> {
    let model = audit.task.model();
    let point = point(parameters, values);
    let formulas = point.iter().chain(facts.iter().map(|fact| &fact.formula)).cloned().collect_vec();
    let culprits = contradiction(allowed, &formulas)?.unwrap_or_default();
    let (pinned, broken): (Vec<usize>, Vec<usize>) = culprits.into_iter().partition(|&k| k < point.len());
    let shown = pinned.into_iter().map(|k| {
        let parameter = audit.task.semantics().variable_of(&parameters[k]).expect("it is a parameter");
        format!("{} = {}", parameter.name, model.show(&values[k], parameter.sort))
    });
    let Some(fact) = broken.first().map(|&k| &facts[k - point.len()]) else { return Ok(()) };
    let text = format!(
        "the assumptions allow {}, but then no initial state satisfies `{}`, so the proof says nothing of such values",
        shown.format(", "),
        fact.span.excerpt()
    );
    audit.warn(Remark::at(&fact.span, text));
    Ok(())
}
