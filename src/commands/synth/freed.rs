//! A model whose chosen parameters have lost their values, and proofs about it under a condition.

use std::slice::from_ref;

use itertools::Itertools;

use super::Refutation;
use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::source::{InputError, Source};
use crate::commands::progress::{Aim, Plan, keep_to_invariants};
use crate::engines::portfolio::{self, ProveOptions};
use crate::front::network::{Network, unknown};
use crate::front::syntax::ast::{Document, Property};
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::front::syntax::parse_formula;
use crate::front::syntax::temporal::Temporal;
use crate::logic::{Sort, Term};
use crate::model::{Model, PropertyKind, Role, Variable};
use crate::outcome::{Coverage, Finding, Outcome, Remark};

/// The model that conditions are tried on.
pub struct Freed {
    /// Its properties come first, then the lemmas.
    pub network: Network,
    /// The number of its properties.
    pub goals: usize,
    /// The parameters that a condition is about.
    pub names: Vec<String>,
    /// How many of them were asked for. The rest are the open ones, on which a response time may depend.
    pub asked: usize,
    /// The term that reads each.
    pub parameters: Vec<Term>,
    /// The first of those that were asked for that is part of a bound after `within`.
    pub response_time: Option<Term>,
    /// That the parameters have the values that they had.
    pub as_written: Term,
    pub notes: Vec<Remark>,
}

/// What `prove` makes of the properties under a condition.
pub enum Attempt {
    Proved {
        lemmas: Vec<String>,
        sizes: Option<Coverage>,
    },
    /// Some values that meet the condition have this run.
    Broken(Box<Refutation>),
    /// No values that meet the condition have an initial state.
    Empty(InputError),
    /// A property is undecided, as the text says.
    Open(String),
}

impl Freed {
    pub fn new(original: &Network, names: &[&str]) -> Result<Self, InputError> {
        let mut names = names.iter().map(|name| name.trim().to_owned()).unique().collect_vec();
        let of_kind = |kind| original.document.properties.iter().filter(move |property| property.kind == kind);
        let mut document = (*original.document).clone();
        document.properties = of_kind(PropertyKind::Property).filter(|it| !claims_a_run(it)).cloned().collect();
        let definitions = definitions(&document, &names)?;
        let goals = document.properties.len();
        if goals == 0 {
            return Err(InputError::new("there is no property to find a condition for")
                .with_help("add one, as in `property safe: ...`; lemmas and `reachable` queries are not goals"));
        }
        let bare = without_values(&document, &names).map_err(|error| blame(&document, &names, error))?;
        let variable = |name: &String| bare.model.variables.iter().find(|variable| variable.name == *name);
        let mut parameters: Vec<Term> = names.iter().filter_map(variable).map(read_of).try_collect()?;
        let asked = names.len();
        let response_time = parameters.iter().find(|parameter| is_in_a_bound(&bare.model, parameter)).cloned();
        if response_time.is_some() {
            let open = bare.document.parameters.iter().map(|parameter| &parameter.name.text).filter_map(variable);
            for other in open.filter(|other| !names.contains(&other.name)).collect_vec() {
                if let Ok(read) = read_of(other) {
                    names.push(other.name.clone());
                    parameters.push(read);
                }
            }
        }

        let mut properties = document.properties;
        let mut notes = bare.model.notes.iter().map(Remark::from).collect_vec();
        for lemma in of_kind(PropertyKind::Lemma) {
            match bare.formulas_of(vec![lemma.clone()]) {
                Ok(_) => properties.push(lemma.clone()),
                Err(error) => notes.push(Remark {
                    text: format!("the lemma `{}` is left out: {}", lemma.name.text, error.message()),
                    place: error.place(),
                }),
            }
        }
        let as_term = |formula: Expr| {
            let lemma = Property { name: properties[0].name.clone(), kind: PropertyKind::Lemma, formula };
            let stated = bare.with_properties(vec![lemma]).ok()?;
            Some(stated.model.properties[0].formula.clone())
        };
        let as_written = Term::all(definitions.into_iter().filter_map(as_term));
        let network = Network { property_names: original.property_names.clone(), ..bare.with_properties(properties)? };
        Ok(Self { network, goals, names, asked, parameters, response_time, as_written, notes })
    }

    /// The parameters that have no value and were not freed.
    pub fn others(&self) -> impl Iterator<Item = &str> {
        let open = self.network.document.parameters.iter().filter(|parameter| parameter.value.is_none());
        open.map(|parameter| &parameter.name.text).filter(|name| !self.names.contains(name)).map(String::as_str)
    }

    /// Reads `condition` as the user would write it into the model, and tries to prove the properties.
    pub fn attempt(&self, condition: &str, budget: &Budget) -> Result<Attempt, Error> {
        let unreadable = |error: InputError| Error::Internal(format!("`{condition}`: {}", error.message()));
        let mut document = (*self.network.document).clone();
        document.assumptions.push(parse_formula(&Source::new("<condition>", condition)).map_err(unreadable)?.into());
        let property_names = self.network.property_names.clone();
        let network = Network { property_names, ..Network::from_document(document).map_err(unreadable)? };
        let outcome = match prove_first(&network, self.goals, budget) {
            Err(Error::Input(error)) => return Ok(Attempt::Empty(error)),
            result => result?,
        };
        let mut open = None;
        for goal in outcome.properties.into_iter().take(self.goals) {
            match goal.finding {
                Finding::Proved { .. } => {}
                Finding::Violated { trace, .. } => {
                    return Ok(Attempt::Broken(Box::new(Refutation { property: goal.name, trace: *trace })));
                }
                Finding::Unknown { reason } => open = open.or(Some(format!("`{}` is undecided: {reason}", goal.name))),
                other => return Err(Error::Internal(format!("`prove` calls `{}` {}", goal.name, other.verdict()))),
            }
        }
        Ok(open.map_or(Attempt::Proved { lemmas: outcome.lemmas, sizes: outcome.sizes }, Attempt::Open))
    }
}

/// Like a `reachable` query, `E[]` holds for some values as soon as it does for one.
fn claims_a_run(property: &Property) -> bool {
    matches!(property.formula.kind, Kind::Temporal(Temporal::PossiblyAlways))
}

fn is_in_a_bound(model: &Model, parameter: &Term) -> bool {
    let mut bounds = model.properties.iter().filter_map(|property| property.goal.response()?.bound());
    bounds.any(|bound| bound.formula.contains(|part| part == parameter))
}

/// `prove`, stopped once the first `goals` properties are settled or one of them is broken.
fn prove_first(network: &Network, goals: usize, budget: &Budget) -> Result<Outcome, Error> {
    let plan = Plan::new(network, Aim::Prove, |task, is_enough| {
        keep_to_invariants(task);
        Ok(portfolio::prove(task, &ProveOptions::default(), is_enough)?)
    });
    Plan { asked: goals, stops_at_first: true, ..plan }.carry_out(network, budget)
}

/// `name = value`, for each of the named parameters that has a value.
fn definitions(document: &Document, names: &[String]) -> Result<Vec<Expr>, InputError> {
    if document.parameters.is_empty() {
        return Err(InputError::new("the model has no parameters, so there is no condition to find")
            .with_help("give a number a name, as in `param G: real = 14`, and use the name in its place"));
    }
    let known = || document.parameters.iter().map(|parameter| parameter.name.text.as_str());
    if names.is_empty() || names.iter().any(String::is_empty) {
        let help = format!("the model has {}", known().format(", "));
        return Err(InputError::new("the name of a parameter is missing").with_help(help));
    }
    let mut definitions = Vec::new();
    for name in names {
        let Some(position) = known().position(|other| other == name) else {
            let error = unknown("parameter", name, known());
            return Err(if name == "N" { error.with_help("a condition holds for every N") } else { error });
        };
        let parameter = &document.parameters[position];
        let stated = |value| Expr::reference(&parameter.name, []).infix(Operator::Eq, value);
        definitions.extend(parameter.value.clone().map(stated));
    }
    Ok(definitions)
}

fn without_values(document: &Document, names: &[String]) -> Result<Network, InputError> {
    let mut document = document.clone();
    for parameter in document.parameters.iter_mut().filter(|parameter| names.contains(&parameter.name.text)) {
        parameter.value = None;
    }
    Network::from_document(document)
}

/// The model was fine with the values, so it needs one of them to be a number.
fn blame(document: &Document, names: &[String], together: InputError) -> InputError {
    let alone = names.iter().find_map(|name| Some((name, without_values(document, from_ref(name)).err()?)));
    let (culprits, error) = match alone {
        Some((name, error)) => (format!("`{name}`"), error),
        None => (names.iter().map(|name| format!("`{name}`")).join(" and "), together),
    };
    error.with_help(format!(
        "{culprits} cannot be freed, since a number is needed here. Try values one at a time with `prove --set`"
    ))
}

/// The term that reads `parameter`, if it is of a kind that can be freed.
fn read_of(parameter: &Variable) -> Result<Term, InputError> {
    assert_eq!(parameter.role, Role::Constant);
    match parameter.sort {
        Sort::Bool | Sort::Enum { .. } | Sort::Int | Sort::Real if parameter.rank == 0 => Ok(parameter.read([])),
        _ => Err(parameter
            .span
            .error(format!("a condition cannot be found for `{}`", parameter.name))
            .with_help("only a single number, `bool` or enum can be freed")),
    }
}
