//! Assumptions. An equation that fixes a parameter becomes its definition, so that rates and factors are numbers.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formulas::Scope;
use super::symbols::{Role, Symbol, Symbols};
use crate::front::import::text::Text;
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Document, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

type Values = FxHashMap<String, Rational>;

/// Reads what `<parameter>` and `<assumption>` elements assume.
pub fn assume<'a>(
    elements: impl Iterator<Item = Element<'a>>,
    symbols: &mut Symbols,
    document: &mut Document,
) -> Imported<()> {
    let mut formulas = Vec::new();
    for element in elements {
        for text in ["equn", "assumption"].into_iter().filter_map(|attribute| element.attribute(attribute)) {
            declare_the_rest(&text, symbols, document)?;
            formulas.push(symbols.for_every_process(&text)?);
        }
        if let Some(value) = element.attribute("value") {
            let own = Scope::own(&element.span());
            let name = symbols.formula(&element.required_attribute("name")?, own.clone())?;
            let value = symbols.formula(&value, own)?;
            formulas.push(tree::forall(&[Name::new("i", &element.span())], name.infix(Operator::Eq, value)));
        }
    }
    let conjuncts = formulas.iter().flat_map(Expr::conjuncts).cloned();
    let (constraints, mut assumptions): (Vec<_>, Vec<_>) = conjuncts.partition(|part| symbols.reads_state(part));
    let mut values = Values::default();
    // Each value that is found may solve another equation.
    loop {
        let has_fixed_size = assumptions.iter().any(|part| fix_size(part, &mut values));
        if !has_fixed_size && !fix_parameter(&mut assumptions, &mut values, &mut document.parameters) {
            break;
        }
    }
    assumptions.retain(|part| !define_by_others(part, &mut document.parameters));
    symbols.size = values.remove("N");
    let linear = |formula: &Expr| tree::rewrite(formula, &mut |part| symbols.with_size_known(part));
    for value in document.parameters.iter_mut().flat_map(|parameter| &mut parameter.value) {
        *value = linear(value);
    }
    document.assumptions.extend(assumptions.iter().map(|part| linear(part).into()));
    document.constraints.extend(constraints.iter().map(linear));
    Ok(())
}

/// Declares each name in `text` that nothing declares, as a real parameter.
fn declare_the_rest(text: &Text, symbols: &mut Symbols, document: &mut Document) -> Imported<()> {
    for written in symbols.undeclared(text)? {
        let note = format!("`{}` is not declared; it is taken as a real parameter", written.text);
        document.notes.push(tree::note(note, &written.span));
        let name = symbols.add(&written, false, Symbol { type_name: "real", role: Role::Constant })?;
        document.parameters.push(tree::variable(name, Vec::new(), "real"));
    }
    Ok(())
}

/// An equation that is solved for a name.
struct Solution {
    name: String,
    definition: Expr,
    value: Rational,
}

fn value(expr: &Expr, values: &Values) -> Option<Rational> {
    tree::evaluate(expr, &|name| values.get(&name.text).cloned())
}

/// `side = other` solved for the one name in it that has no value.
fn solve(side: &Expr, other: Expr, values: &Values) -> Option<Solution> {
    let result = value(&other, values)?;
    let (unknown, other) = match (&side.kind, side.operands.as_slice()) {
        (Kind::Reference(name), []) => {
            let solution = Solution { name: name.text.clone(), definition: other, value: result };
            return (!values.contains_key(&name.text)).then_some(solution);
        }
        (Kind::Negate, [inner]) => (inner, Expr::new(Kind::Negate, [other], &side.span)),
        (Kind::Infix(operator), [a, b]) => match (operator, value(b, values)) {
            (Operator::Add, Some(_)) => (a, other.infix(Operator::Sub, b.clone())),
            (Operator::Sub, Some(_)) => (a, other.infix(Operator::Add, b.clone())),
            (Operator::Mul, Some(_)) => (a, other.infix(Operator::Div, b.clone())),
            (Operator::Div, Some(divisor)) if !divisor.is_zero() => (a, other.infix(Operator::Mul, b.clone())),
            (Operator::Add, None) => (b, other.infix(Operator::Sub, a.clone())),
            (Operator::Sub, None) => (b, a.clone().infix(Operator::Sub, other)),
            (Operator::Mul, None) => (b, other.infix(Operator::Div, a.clone())),
            _ => return None,
        },
        _ => return None,
    };
    solve(unknown, other, values)
}

fn solution(equation: &Expr, values: &Values) -> Option<Solution> {
    tree::sides(equation).find_map(|(side, other)| solve(side, other.clone(), values))
}

/// Takes the value of `N` from the equation, and says whether it has one. The equation stays an assumption.
fn fix_size(equation: &Expr, values: &mut Values) -> bool {
    match solution(equation, values) {
        Some(Solution { name, value, .. }) if name == "N" => {
            values.insert(name, value);
            true
        }
        _ => false,
    }
}

/// Turns into definitions the equations that give a parameter a value, and says whether there was one.
fn fix_parameter(assumptions: &mut Vec<Expr>, values: &mut Values, parameters: &mut [Variable]) -> bool {
    let before = assumptions.len();
    assumptions.retain(|equation| {
        let Some(Solution { name, definition, value }) = solution(equation, values) else { return true };
        let fits =
            |parameter: &&mut Variable| is_real(parameter) || value.is_integer() && parameter.type_name.text != "bool";
        let Some(parameter) = parameters.iter_mut().find(|parameter| parameter.name.text == name).filter(fits) else {
            return true;
        };
        parameter.value = Some(definition);
        values.insert(name, value);
        false
    });
    assumptions.len() < before
}

fn is_real(parameter: &Variable) -> bool {
    parameter.type_name.text.ends_with("real")
}

/// Makes `p = e` the definition of `p` although `e` has no value yet: the user may still give it one.
fn define_by_others(equation: &Expr, parameters: &mut [Variable]) -> bool {
    let position =
        |expr: &Expr| parameters.iter().position(|parameter| tree::referent(expr) == Some(&parameter.name.text));
    // One that no definition uses cannot close a cycle.
    let can_define = |parameter: &Variable, other: &Expr| {
        let mut definitions = parameters.iter().flat_map(|parameter| &parameter.value).chain([other]);
        is_real(parameter)
            && parameter.value.is_none()
            && !definitions.any(|value| tree::mentions(value, &parameter.name.text))
    };
    let candidates = tree::sides(equation).filter_map(|(side, other)| Some((position(side)?, other))).collect_vec();
    let Some((k, other)) = candidates.into_iter().find(|&(k, other)| can_define(&parameters[k], other)) else {
        return false;
    };
    parameters[k].value = Some(other.clone());
    true
}
