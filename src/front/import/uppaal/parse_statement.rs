//! UPPAAL's text to its syntax tree: the statements of a function.

use itertools::Itertools;

use super::ast::{Form, Loop, Node, Statement};
use super::parse::{Pair, Reader, Rule};
use crate::front::import::Imported;
use crate::front::syntax::pest_support::Children;

fn is_statement(pair: &Pair) -> bool {
    use Rule::*;
    let loops = [each, counted, repetition, repetition_after];
    let others = [block, branch, result, assertion, type_definition, variables, effects];
    loops.contains(&pair.as_rule()) || others.contains(&pair.as_rule())
}

impl Reader<'_> {
    pub fn statement(self, pair: &Pair) -> Imported<Statement> {
        let inner = self.deeper(pair)?;
        let span = self.text.span(pair);
        let children = pair.clone().into_inner().filter(is_statement);
        let mut statements: Vec<Statement> = children.map(|child| inner.statement(&child)).try_collect()?;
        Ok(match pair.as_rule() {
            Rule::block => Statement::Block(statements),
            Rule::branch => Statement::If(inner.listed(pair)?, statements),
            Rule::result => Statement::Return(inner.nodes(pair)?.pop(), span),
            Rule::type_definition => Statement::Types(inner.variables(pair)?),
            Rule::variables => Statement::Variables(inner.variables(pair)?),
            Rule::effects => Statement::Effects(inner.listed(pair)?),
            Rule::assertion => {
                let word = self.text.name(&pair.required(Rule::assert_word));
                let callee = Node::new(Form::Name(word), [], &span);
                Statement::Effects(vec![Node::new(Form::Call, [callee].into_iter().chain(inner.nodes(pair)?), &span)])
            }
            Rule::each => Statement::Each(inner.binding(&pair.required(Rule::binding))?, statements.remove(0).into()),
            rule => {
                let part = |rule| pair.optional(rule).map_or(Ok(Vec::new()), |part| inner.listed(&part));
                let written = Loop {
                    tests: inner.listed(pair)?,
                    tests_last: rule == Rule::repetition_after,
                    body: statements.remove(0),
                    steps: part(Rule::step)?,
                    span,
                };
                Statement::Block(vec![Statement::Effects(part(Rule::start)?), Statement::Loop(written.into())])
            }
        })
    }
}
