//! What `x` and `a[e]` refer to. An array of known length turns into its cells here.

use itertools::Itertools;

use super::expressions::Context;
use super::program::{Storage, Type, Variable, cont};
use super::reader::{Declared, Meaning, Reader, Shape};
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{self, evaluate, named};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// Which of a variable's two values is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The one that it has throughout the macro step.
    Held,
    /// Its `cont`.
    Moving,
}

/// A variable or a cell, to be read or written.
pub struct Reference {
    /// What it may be. There are several only if a subscript picks among the cells of a fixed array.
    pub cases: Vec<Case>,
    pub values: Type,
    pub is_writable: bool,
    /// Formulas that say that its subscripts are in range.
    pub checks: Vec<Expr>,
}

/// A cell, and the condition under which a reference means it.
pub struct Case {
    pub condition: Expr,
    pub cell: Expr,
}

impl Case {
    fn always(cell: Expr, span: &Span) -> Self {
        Self { condition: Expr::truth(true, span), cell }
    }
}

impl Reader<'_> {
    /// The variable, or the cell at a fixed place, that `written` is.
    pub fn as_variable(&self, written: &Expr) -> Imported<Option<Declared>> {
        let Kind::Reference(name) = &written.kind else { return Ok(None) };
        let Meaning::Variable(declared) = self.meaning(name)? else { return Ok(None) };
        let subscript = match (written.operands.first(), declared.shape) {
            (None, _) => return Ok(Some(declared.clone())),
            (Some(subscript), Shape::Fixed(_)) => self.typed_as(subscript, Type::Int, Context::Step)?,
            (Some(_), Shape::Scalar | Shape::Unbounded) => return Ok(None),
        };
        let Some(position) = evaluate(&subscript.expr, &|_| None) else { return Ok(None) };
        let position = position.to_i64().and_then(|position| usize::try_from(position).ok());
        let Some(cell) = position.and_then(|position| declared.cells.get(position)) else {
            return Err(written.span.error(format!("`{}` has cells 0 to {}", name.text, declared.cells.len() - 1)));
        };
        Ok(Some(Declared { shape: Shape::Scalar, cells: vec![cell.clone()], is_writable: declared.is_writable }))
    }

    /// The cells that `written` may be.
    pub fn reference(&self, written: &Expr, reading: Reading) -> Imported<Reference> {
        let Kind::Reference(name) = &written.kind else { unreachable!("the grammar puts a cell here") };
        let span = &written.span;
        let Meaning::Variable(whole) = self.meaning(name)? else {
            return Err(name.span.error(format!("`{}` is an input or a macro, and a variable is needed", name.text)));
        };
        let fixed = self.as_variable(written)?;
        let declared = fixed.as_ref().unwrap_or(whole);
        // A subscript that is a number has already picked its cell.
        let subscript = if fixed.is_some() { None } else { written.operands.first() };

        let first = &declared.cells[0];
        if reading == Reading::Moving && first.storage != Storage::Hybrid {
            return Err(span.error(format!("`{}` is not `hybrid`, so it does not move", name.text)));
        }
        let name_of = |cell: &Variable| match reading {
            Reading::Held => Name::new(&cell.name.text, span),
            Reading::Moving => Name::new(cont(&cell.name.text), span),
        };
        let cells = declared.cells.iter().map(name_of).collect_vec();
        let mut checks = Vec::new();
        let cases = match (declared.shape, subscript) {
            (Shape::Scalar, None) => vec![Case::always(named(&cells[0]), span)],
            (Shape::Scalar, Some(_)) => return Err(span.error(format!("`{}` is no array", name.text))),
            (_, None) => return Err(span.error(format!("`{0}` is an array: write `{0}[0]` for a cell", name.text))),
            (Shape::Fixed(length), Some(subscript)) => {
                let position = self.position(subscript, number(length, span), span, &mut checks)?;
                self.case_for_each(&cells, &position, span)?
            }
            (Shape::Unbounded, Some(subscript)) => {
                let position = self.position(subscript, tree::size(span), span, &mut checks)?;
                vec![Case::always(Expr::reference(&cells[0], [id_at(position, span)]), span)]
            }
        };
        Ok(Reference { cases, values: first.values, is_writable: declared.is_writable, checks })
    }

    /// The value of `subscript`. `checks` gets the claim that it is inside an array of this `length`.
    fn position(&self, subscript: &Expr, length: Expr, span: &Span, checks: &mut Vec<Expr>) -> Imported<Expr> {
        let subscript = self.typed_as(subscript, Type::Int, Context::Step)?;
        let position = subscript.expr;
        checks.extend(subscript.checks);
        // No array is empty.
        if !is_zero(&position) {
            let from_below = number(0, span).infix(Operator::Le, position.clone());
            let from_above = position.clone().infix(Operator::Lt, length);
            checks.push(tree::all([from_below, from_above], span));
        }
        Ok(position)
    }

    /// Each of `cells`, under the condition that it is the one at `position`.
    fn case_for_each(&self, cells: &[Name], position: &Expr, span: &Span) -> Imported<Vec<Case>> {
        let mut cases = Vec::new();
        for (k, cell) in cells.iter().enumerate() {
            let condition = self.growth.admit(position.clone().infix(Operator::Eq, number(k, span)))?;
            cases.push(Case { condition, cell: named(cell) });
        }
        Ok(cases)
    }
}

/// The subscript in `.rha` for a `position` in an array of length N. Positions start at 0, and ids at 1.
fn id_at(position: Expr, span: &Span) -> Expr {
    let one = number(1, span);
    if is_zero(&position) { one } else { position.infix(Operator::Add, one) }
}

fn is_zero(position: &Expr) -> bool {
    evaluate(position, &|_| None).is_some_and(|value| value.is_zero())
}

fn number(value: usize, span: &Span) -> Expr {
    Expr::number(Rational::from(value as i64), span)
}
