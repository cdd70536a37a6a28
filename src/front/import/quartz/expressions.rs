//! The names and types of expressions. Arrays of known length turn into their cells here.

use itertools::Itertools;

use super::modules::{Declared, Meaning, Reader, Shape};
use super::program::{Storage, Type, cont};
use crate::front::import::Imported;
use crate::front::import::tree::{self, evaluate, implies, named, not, placed, referent};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub values: Type,
    /// Formulas that say that the subscripts which it evaluates are in range, each at the place of its cell.
    pub checks: Vec<Expr>,
}

/// What `x` or `a[e]` refers to.
pub struct Reference {
    /// The cells that it may be, each with the condition under which it is.
    pub cases: Vec<(Expr, Expr)>,
    pub values: Type,
    pub is_writable: bool,
    pub checks: Vec<Expr>,
}

impl Typed {
    pub fn plain(expr: Expr, values: Type) -> Self {
        Self { expr, values, checks: Vec::new() }
    }
}

fn require(typed: &Typed, wanted: Type) -> Imported<()> {
    if typed.values.fits_into(wanted) {
        return Ok(());
    }
    Err(typed.expr.span.error(format!("expected a value of type `{}`, found `{}`", wanted.name(), typed.values.name())))
}

/// The least type that holds all `operands`, which must be numbers.
fn widest(operands: &[Typed]) -> Imported<Type> {
    operands.iter().try_for_each(|operand| require(operand, Type::Real))?;
    Ok(operands.iter().map(|operand| operand.values).fold(Type::Nat, Type::max))
}

/// The type of `written`, given those of its operands.
fn type_of(written: &Expr, operands: &[Typed]) -> Imported<Type> {
    use Operator::*;
    let are_truths =
        |operands: &[Typed]| operands.iter().try_for_each(|it| require(it, Type::Bool)).map(|()| Type::Bool);
    match written.kind {
        Kind::Number(_) if written.span.text().contains(['.', 'e', 'E']) => Ok(Type::Real),
        Kind::Number(_) => Ok(Type::Nat),
        Kind::Negate | Kind::Infix(Sub) => Ok(widest(operands)?.max(Type::Int)),
        Kind::Infix(Add | Mul) => widest(operands),
        Kind::Infix(Div) if widest(operands)? == Type::Real => Ok(Type::Real),
        Kind::Infix(Div) => {
            let error = written.span.error("the division of whole numbers is not in the subset of Quartz that is read");
            Err(error.with_help("to divide reals, write one side as in `2.0`"))
        }
        Kind::Infix(Eq | Ne) if operands[0].values == Type::Bool => are_truths(operands),
        Kind::Infix(operator) if operator.is_comparison() => widest(operands).map(|_| Type::Bool),
        Kind::If if operands[1].values != Type::Bool => are_truths(&operands[..1]).and(widest(&operands[1..])),
        _ => are_truths(operands),
    }
}

/// What must hold for the operand at `position` to be evaluated at all.
fn is_evaluated(written: &Expr, operands: &[Typed], position: usize) -> Expr {
    let before = operands[..position].iter().map(|operand| operand.expr.clone());
    match (&written.kind, position) {
        (Kind::Infix(Operator::And | Operator::Implies), _) | (Kind::If, 1) => tree::all(before, &written.span),
        (Kind::Infix(Operator::Or), _) => tree::all(before.map(not), &written.span),
        (Kind::If, 2) => not(operands[0].expr.clone()),
        _ => Expr::truth(true, &written.span),
    }
}

impl Reader<'_> {
    pub fn typed_as(&self, written: &Expr, wanted: Type, is_in_flow: bool) -> Imported<Typed> {
        let typed = self.typed(written, is_in_flow)?;
        require(&typed, wanted)?;
        Ok(typed)
    }

    pub fn typed(&self, written: &Expr, is_in_flow: bool) -> Imported<Typed> {
        match &written.kind {
            Kind::Reference(name) => match self.meaning(name)? {
                Meaning::Value(value) if written.operands.is_empty() => {
                    value.checks.iter().try_for_each(|check| self.growth.count(check))?;
                    Ok(Typed { expr: self.growth.admit(placed(value.expr.clone(), &written.span))?, ..value.clone() })
                }
                _ => self.value_of(self.reference(written, false)?),
            },
            Kind::Call(_) if is_in_flow => {
                let typed = self.value_of(self.reference(&written.operands[0], true)?)?;
                Ok(Typed { expr: placed(typed.expr, &written.span), ..typed })
            }
            Kind::Call(_) => Err(written.span.error("`cont` can stand only in a flow, and in its `until`")),
            _ => self.operation(written, is_in_flow),
        }
    }

    fn operation(&self, written: &Expr, is_in_flow: bool) -> Imported<Typed> {
        let operands: Vec<Typed> = written.operands.iter().map(|part| self.typed(part, is_in_flow)).try_collect()?;
        let values = type_of(written, &operands)?;
        let mut checks = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            for check in &operand.checks {
                checks.push(self.growth.admit(implies(is_evaluated(written, &operands, position), check.clone()))?);
            }
        }
        // From here on, only numbers are compared.
        let is_of_truths = operands.first().is_some_and(|first| first.values == Type::Bool);
        let node = |kind| Expr::new(kind, operands.into_iter().map(|operand| operand.expr), &written.span);
        let expr = match &written.kind {
            Kind::Infix(Operator::Eq) if is_of_truths => node(Kind::Infix(Operator::Iff)),
            Kind::Infix(Operator::Ne) if is_of_truths => node(Kind::Infix(Operator::Iff)).negation(),
            kind => node(kind.clone()),
        };
        Ok(Typed { expr: expr.within_limit()?, values, checks })
    }

    fn value_of(&self, Reference { mut cases, values, checks, .. }: Reference) -> Imported<Typed> {
        let (_, mut expr) = cases.pop().expect("a variable has a cell");
        for (condition, cell) in cases.into_iter().rev() {
            let span = cell.span.clone();
            expr = Expr::new(Kind::If, [condition, cell, expr], &span);
        }
        Ok(Typed { expr: self.growth.admit(expr)?, values, checks })
    }

    /// The variable, or the cell at a fixed place, that `written` is.
    pub fn as_variable(&self, written: &Expr) -> Imported<Option<Declared>> {
        let Kind::Reference(name) = &written.kind else { return Ok(None) };
        let Meaning::Variable(declared) = self.meaning(name)? else { return Ok(None) };
        let (Shape::Fixed(_), [subscript]) = (declared.shape, written.operands.as_slice()) else {
            return Ok(written.operands.is_empty().then(|| declared.clone()));
        };
        let subscript = self.typed_as(subscript, Type::Int, false)?;
        let Some(position) = evaluate(&subscript.expr, &|_| None) else { return Ok(None) };
        match position.to_i64().and_then(|position| declared.cells.get(usize::try_from(position).ok()?)) {
            Some(cell) => Ok(Some(Declared {
                shape: Shape::Scalar,
                cells: vec![cell.clone()],
                is_writable: declared.is_writable,
            })),
            None => Err(written.span.error(format!("`{}` has cells 0 to {}", name.text, declared.cells.len() - 1))),
        }
    }

    /// The cells that `written` may be or, with `is_moving`, their `cont`.
    pub fn reference(&self, written: &Expr, is_moving: bool) -> Imported<Reference> {
        let Kind::Reference(name) = &written.kind else { unreachable!("the grammar puts a cell here") };
        let span = &written.span;
        let (declared, subscript) = match (self.as_variable(written)?, self.meaning(name)?) {
            (Some(whole), _) => (whole, None),
            (None, Meaning::Variable(array)) => (array.clone(), written.operands.first()),
            (None, Meaning::Value(_)) => {
                return Err(name
                    .span
                    .error(format!("`{}` is an input or a macro, and a variable is needed", name.text)));
            }
        };
        if is_moving && declared.cells[0].storage != Storage::Hybrid {
            return Err(span.error(format!("`{}` is not `hybrid`, so it does not move", name.text)));
        }
        let cells = declared.cells.iter().map(|cell| &cell.name.text);
        let cells = cells.map(|cell| Name::new(if is_moving { cont(cell) } else { cell.clone() }, span)).collect_vec();
        let always = Expr::truth(true, span);
        let Declared { shape, is_writable, .. } = declared;
        let mut reference =
            Reference { cases: Vec::new(), values: declared.cells[0].values, is_writable, checks: Vec::new() };
        let subscript = match (shape, subscript) {
            (Shape::Scalar, None) => return Ok(Reference { cases: vec![(always, named(&cells[0]))], ..reference }),
            (Shape::Scalar, Some(_)) => return Err(span.error(format!("`{}` is no array", name.text))),
            (_, None) => return Err(span.error(format!("`{0}` is an array: write `{0}[0]` for a cell", name.text))),
            (_, Some(subscript)) => self.typed_as(subscript, Type::Int, false)?,
        };
        let number = |value: usize| Expr::number(Rational::from(value as i64), span);
        let position = subscript.expr;
        let length = if let Shape::Fixed(length) = shape { number(length) } else { tree::size(span) };
        reference.checks = subscript.checks;
        let is_first = evaluate(&position, &|_| None).is_some_and(|position| position.is_zero());
        if !is_first {
            let bounds =
                [number(0).infix(Operator::Le, position.clone()), position.clone().infix(Operator::Lt, length)];
            reference.checks.push(tree::all(bounds, span));
        }
        if shape == Shape::Unbounded {
            // Ids start at 1.
            let id = if is_first { number(1) } else { position.infix(Operator::Add, number(1)) };
            reference.cases.push((always, Expr::reference(&cells[0], [id])));
            return Ok(reference);
        }
        for (k, cell) in cells.iter().enumerate() {
            reference.cases.push((self.growth.admit(position.clone().infix(Operator::Eq, number(k)))?, named(cell)));
        }
        Ok(reference)
    }
}

/// `expr` with other names for some of its variables.
pub fn renamed(expr: &Expr, new_name: impl Fn(&str) -> Option<String>) -> Expr {
    tree::rewrite(expr, &mut |part| match referent(&part).and_then(&new_name) {
        Some(name) => Expr::new(Kind::Reference(Name::new(name, &part.span)), part.operands, &part.span),
        None => part,
    })
}
