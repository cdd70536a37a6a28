//! Expressions that versions of UPPAAL group differently.
//!
//! Today `not`, `and` and `or` bind like `!`, `&&` and `||`. In 4.0 they bind more loosely than any symbol, and a file
//! does not say which version it was written for.

use super::parse::{Pair, Rule};

/// Two operators of an expression whose grouping depends on the version. Brackets inside it are not entered.
pub fn unclear<'i>(expression: &Pair<'i>) -> Option<(Pair<'i>, Pair<'i>)> {
    let parts: Vec<Pair> = expression.clone().into_inner().collect();
    // A quantifier takes all that follows it, in every version.
    parts.split(|part| part.as_rule() == Rule::quantifier).find_map(|run| {
        symbol_after_not(run).or_else(|| word_beside_loose_symbol(run)).or_else(|| and_beside_or_symbol(run))
    })
}

/// `not a == b`, `not a && b`.
fn symbol_after_not<'i>(run: &[Pair<'i>]) -> Option<(Pair<'i>, Pair<'i>)> {
    let operators: Vec<&Pair> = run.iter().filter(|part| part.as_rule() == Rule::not_word || is_infix(part)).collect();
    let found = operators.windows(2).find(|two| two[0].as_rule() == Rule::not_word && !is_word(two[1]))?;
    Some((found[0].clone(), found[1].clone()))
}

/// `x = a and b`, `a or b ? c : d`.
fn word_beside_loose_symbol<'i>(run: &[Pair<'i>]) -> Option<(Pair<'i>, Pair<'i>)> {
    let word = run.iter().find(|part| matches!(part.as_str(), "and" | "or" | "imply"))?;
    let symbol = run.iter().find(|part| matches!(part.as_rule(), Rule::assign | Rule::ternary))?;
    Some((word.clone(), symbol.clone()))
}

/// `a and b || c`, with no `or` or `imply` between the two.
fn and_beside_or_symbol<'i>(run: &[Pair<'i>]) -> Option<(Pair<'i>, Pair<'i>)> {
    run.split(|part| part.as_rule() == Rule::or && is_word(part)).find_map(|stretch| {
        let word = stretch.iter().find(|part| part.as_str() == "and")?;
        let symbol = stretch.iter().find(|part| part.as_str() == "||")?;
        Some((word.clone(), symbol.clone()))
    })
}

fn is_word(operator: &Pair) -> bool {
    operator.as_str().starts_with(char::is_alphabetic)
}

fn is_infix(part: &Pair) -> bool {
    use Rule::*;
    let loose = [assign, ternary, or, and, bit_or, bit_xor, bit_and];
    let tight = [equality, order, extreme, shift, sum, product, power];
    loose.contains(&part.as_rule()) || tight.contains(&part.as_rule())
}
