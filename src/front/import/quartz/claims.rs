//! The properties of a program: its assertions, and that it makes no error.

use indexmap::IndexMap;

use super::machine::{Machine, MacroStep};
use super::program::{Effect, Timing};
use super::reaction::Guarded;
use super::values::first_written;
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{self, implies, not, placed};
use crate::front::syntax::ast::Property;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::model::{IN_RANGE, NO_CONFLICT, PropertyKind};

/// What one statement claims, with the conditions under which control passes it.
struct Claim {
    formula: Expr,
    occasions: Vec<Expr>,
    /// That of the statement.
    span: Span,
}

/// Claims by the start of their statements and by their text, which differs between the copies of a local variable.
#[derive(Default)]
struct ClaimSet(IndexMap<(usize, String), Claim>);

impl ClaimSet {
    /// Claims `formula`, for the statement at `span`, on one more `occasion`.
    fn add(&mut self, occasion: Expr, formula: Expr, span: &Span) {
        let key = (span.range().start, formula.to_string());
        let claim = self.0.entry(key).or_insert(Claim { formula, occasions: Vec::new(), span: span.clone() });
        claim.occasions.push(occasion);
    }

    /// For each claim: that it holds whenever control passes its statement.
    fn formulas(&self) -> Vec<Expr> {
        let formula = |claim: &Claim| {
            let passes = Expr::new(Kind::Infix(Operator::Or), claim.occasions.clone(), &claim.span);
            implies(passes, claim.formula.clone())
        };
        self.0.values().map(formula).collect()
    }
}

/// All that a program claims or assumes.
#[derive(Default)]
pub struct Claims {
    /// Those of each assertion.
    assertions: Vec<ClaimSet>,
    /// That the writes to one variable agree.
    agreements: ClaimSet,
    /// That subscripts and naturals are in range.
    ranges: ClaimSet,
    /// For each step, what it assumes.
    pub assumed: Vec<Vec<Expr>>,
}

impl Claims {
    pub fn of(machine: &Machine) -> Imported<Self> {
        let assertions = machine.program.symbols.assertions.iter().map(|_| ClaimSet::default()).collect();
        let mut claims = Self { assertions, ..Self::default() };
        let mut predecessors = vec![Vec::new(); machine.steps.len()];
        for step in &machine.steps {
            let exits = step.locations.iter().flat_map(|location| &location.exits);
            for target in exits.filter_map(|exit| exit.target) {
                predecessors[target].push(step);
            }
        }
        for (step, earlier) in machine.steps.iter().zip(predecessors) {
            claims.add_step(machine, step, &earlier)?;
        }
        Ok(claims)
    }

    /// Adds what the actions of `step` claim and assume. `predecessors` are the steps that can come before it.
    fn add_step(&mut self, machine: &Machine, step: &MacroStep, predecessors: &[&MacroStep]) -> Imported<()> {
        let growth = &machine.program.growth;
        let mut assumed = Vec::new();
        let mut errors = Vec::new();
        for guarded in &step.reaction.actions {
            let Guarded { guard, action, .. } = guarded;
            let span = &action.span;
            let occasion = || growth.admit(tree::all([machine.is_in(&step.locations, span), guard.clone()], span));
            let breaks = |claim: &Expr| tree::all([guard.clone(), not(claim.clone())], span);
            match &action.effect {
                Effect::Assume => assumed.push(implies(guard.clone(), action.value.clone())),
                Effect::Assert(position) => self.assertions[*position].add(occasion()?, action.value.clone(), span),
                Effect::InRange => {
                    // A negation with no text of its own is how a run comes to say "out of range".
                    let claim = action.value.clone().negation().negation();
                    errors.push(breaks(&claim));
                    self.ranges.add(occasion()?, claim, span);
                }
                Effect::Write(timing, target) => {
                    let Some(claim) = agreement(machine, step, predecessors, guarded, *timing, target)? else {
                        continue;
                    };
                    let claim = placed(claim, span);
                    errors.push(breaks(&claim));
                    self.agreements.add(occasion()?, claim, span);
                }
            }
        }
        // An assumption about the values that an error leaves must not rule the error out.
        let or_an_error = |formula: Expr| {
            let span = formula.span.clone();
            let cases = [formula].into_iter().chain(errors.clone());
            growth.admit(placed(Expr::any(cases, &span), &span))
        };
        self.assumed.push(assumed.into_iter().map(or_an_error).collect::<Imported<_>>()?);
        Ok(())
    }

    /// `formula`, and that there is no conflict: a program with one has no meaning, so nothing may be proved of it.
    pub fn with_no_conflict(&self, formula: Expr, machine: &Machine) -> Imported<Expr> {
        let span = formula.span.clone();
        let mut conjuncts = self.agreements.formulas();
        conjuncts.push(formula);
        machine.program.growth.admit(tree::all(conjuncts, &span))
    }

    /// A property for each `assert`.
    pub fn assertions(&self, machine: &Machine) -> Imported<Vec<Property>> {
        let mut properties = Vec::new();
        for (name, claims) in machine.program.symbols.assertions.iter().zip(&self.assertions) {
            let formula = self.with_no_conflict(tree::all(claims.formulas(), &name.span), machine)?;
            properties.push(Property { name: name.clone(), kind: PropertyKind::Property, formula });
        }
        Ok(properties)
    }

    /// A property for each kind of error that the text does not plainly rule out.
    pub fn absence_of_errors(&self) -> Vec<Property> {
        let mut properties = Vec::new();
        for (name, claims) in [(NO_CONFLICT, &self.agreements), (IN_RANGE, &self.ranges)] {
            let Some((_, Claim { span, .. })) = claims.0.first() else { continue };
            let formula = tree::all(claims.formulas(), span);
            properties.push(Property { name: Name::new(name, span), kind: PropertyKind::Property, formula });
        }
        properties
    }
}

/// The formula that says that `target` gets the value that `write` gives it. `None` if nothing can outrank the write.
fn agreement(
    machine: &Machine,
    step: &MacroStep,
    predecessors: &[&MacroStep],
    write: &Guarded,
    timing: Timing,
    target: &Expr,
) -> Imported<Option<Expr>> {
    let Guarded { path, action, .. } = write;
    // Two equations for one `cont` have been refused.
    let Some(name) = tree::referent(target).filter(|&name| machine.program.symbols.variables.contains_key(name)) else {
        return Ok(None);
    };
    // The earlier writes of the step that may take place too, and may give another value.
    let mut rivals = Vec::new();
    for earlier in step.reaction.writes(timing, name).into_iter().take_while(|other| !std::ptr::eq(*other, write)) {
        machine.program.growth.count(&earlier.action.value)?;
        if !earlier.path.excludes(path) && !tree::same(&earlier.action.value, &action.value) {
            rivals.push(earlier);
        }
    }
    let outcome = match timing {
        Timing::Now if !rivals.is_empty() || predecessors.iter().any(|before| delays(before, name)) => target.clone(),
        Timing::Next if !rivals.is_empty() => {
            let read = |expr: &Expr| machine.program.growth.admit(expr.clone());
            first_written(&rivals, action.subscript(), action.value.clone(), &read)?
        }
        _ => return Ok(None),
    };
    Ok(Some(outcome.infix(Operator::Eq, action.value.clone())))
}

/// Whether `step` has a delayed assignment to `variable`, or to one of its reincarnations.
fn delays(step: &MacroStep, variable: &str) -> bool {
    let copies = step.reaction.copies.iter().map(|copy| copy.name.text.as_str());
    let own_copies = copies.filter(|copy| copy.split('#').next() == Some(variable));
    own_copies.chain([variable]).any(|name| !step.reaction.writes(Timing::Next, name).is_empty())
}
