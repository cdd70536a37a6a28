//! Formulas with no arithmetic but differences of integers, as clauses for a SAT solver.

mod classes;
mod clauses;
mod differences;
mod ids;
mod integers;
mod placement;

use batsat::Lit;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Answer;
use crate::base::budget::Budget;
use crate::logic::{Op, Rational, Sort, Symbol, Term, Valuation, WitnessId};
use clauses::Clauses;
use differences::Unknown;
use ids::{Comparisons, Consistency, Node};
use integers::Integers;

/// The formula, or the model that it needs, is beyond this backend.
pub(super) struct NeedsSmt;

/// What stands for the value of a cell.
#[derive(Clone, Copy)]
enum Content {
    Truth(Lit),
    Id(Node),
    Integer(Unknown),
}

struct Cell {
    subscripts: Vec<Term>,
    content: Content,
}

/// Formulas are encoded as Tseitin does, arrays by Ackermann's reduction, and comparisons of ids lazily by `ids`.
pub(super) struct SatCore {
    clauses: Clauses,
    comparisons: Comparisons,
    integers: Integers,
    literals: FxHashMap<Term, Lit>,
    nodes: FxHashMap<Term, Node>,
    /// Comparisons that were split on an `if`, by their operator and sides.
    compared: FxHashMap<(Op, Term, Term), Lit>,
    cells: FxHashMap<Symbol, Vec<Cell>>,
    /// The assumptions of the last query.
    assumed: Vec<Lit>,
}

impl SatCore {
    pub fn new(budget: &Budget) -> Self {
        Self {
            clauses: Clauses::new(budget),
            comparisons: Comparisons::default(),
            integers: Integers::default(),
            literals: FxHashMap::default(),
            nodes: FxHashMap::default(),
            compared: FxHashMap::default(),
            cells: FxHashMap::default(),
            assumed: Vec::new(),
        }
    }

    pub fn assert(&mut self, formula: &Term) -> Result<(), NeedsSmt> {
        self.assert_unless(&mut Vec::new(), formula, true)
    }

    /// Adds clauses for "one of `escapes`, or `formula` has this truth", with no helper variable where none is needed.
    fn assert_unless(&mut self, escapes: &mut Vec<Lit>, formula: &Term, truth: bool) -> Result<(), NeedsSmt> {
        let outer = escapes.len();
        match (formula.op(), formula.args()) {
            (Op::Not, [inner]) => self.assert_unless(escapes, inner, !truth)?,
            (op @ (Op::And | Op::Or), parts) if (*op == Op::And) == truth => {
                parts.iter().try_for_each(|part| self.assert_unless(escapes, part, truth))?;
            }
            (Op::And | Op::Or, [others @ .., last]) => {
                for other in others {
                    escapes.push(self.literal(other)? ^ !truth);
                }
                self.assert_unless(escapes, last, truth)?;
            }
            (Op::Eq, [a, b]) if a.sort() == Sort::Bool => {
                let a = self.literal(a)?;
                let b = self.literal(b)? ^ !truth;
                self.clauses.add(escapes.iter().copied().chain([a, !b]));
                self.clauses.add(escapes.iter().copied().chain([!a, b]));
            }
            _ => {
                let literal = self.literal(formula)? ^ !truth;
                self.clauses.add(escapes.iter().copied().chain([literal]));
            }
        }
        escapes.truncate(outer);
        Ok(())
    }

    /// A literal that is true just when `formula` is. `literal ^ true` is its negation.
    fn literal(&mut self, formula: &Term) -> Result<Lit, NeedsSmt> {
        match formula.op() {
            Op::Value(_) => return Ok(self.clauses.constant(formula.is_true())),
            Op::Not => return Ok(!self.literal(&formula.args()[0])?),
            _ => {}
        }
        if let Some(known) = self.literals.get(formula) {
            return Ok(*known);
        }
        let literal = match (formula.op(), formula.args()) {
            (op @ (Op::And | Op::Or), parts) => {
                // An `Or` is the negated `And` of the negations.
                let dual = *op == Op::Or;
                let parts: Result<SmallVec<[Lit; 8]>, _> =
                    parts.iter().map(|part| Ok(self.literal(part)? ^ dual)).collect();
                self.clauses.and(&parts?) ^ dual
            }
            (Op::Ite, [condition, then, otherwise]) => {
                let condition = self.literal(condition)?;
                let then = self.literal(then)?;
                let otherwise = self.literal(otherwise)?;
                self.clauses.ite(condition, then, otherwise)
            }
            (Op::Eq, [a, b]) if a.sort() == Sort::Bool => {
                let a = self.literal(a)?;
                let b = self.literal(b)?;
                self.clauses.ite(a, b, !b)
            }
            (op @ (Op::Eq | Op::Less), [a, b]) => self.compare(op, a, b)?,
            (Op::Compare(relation), [sum]) => self.compare_integers(sum, *relation)?,
            (Op::Read(symbol), subscripts) => {
                let literal = self.clauses.variable();
                self.add_cell(*symbol, subscripts, Content::Truth(literal))?;
                literal
            }
            _ => return Err(NeedsSmt),
        };
        self.literals.insert(formula.clone(), literal);
        Ok(literal)
    }

    /// The literal for `Eq` or `Less` on two ids, split on each `if` in them.
    fn compare(&mut self, op: &Op, a: &Term, b: &Term) -> Result<Lit, NeedsSmt> {
        let Some(choice) = [a, b].into_iter().find(|side| *side.op() == Op::Ite) else {
            let a = self.node(a)?;
            let b = self.node(b)?;
            let compare = if *op == Op::Eq { Comparisons::equal } else { Comparisons::less };
            return Ok(compare(&mut self.comparisons, &mut self.clauses, a, b));
        };
        let key = (op.clone(), a.clone(), b.clone());
        if let Some(known) = self.compared.get(&key) {
            return Ok(*known);
        }
        let condition = self.literal(&choice.args()[0])?;
        let mut in_branch =
            |branch: &Term| if choice == a { self.compare(op, branch, b) } else { self.compare(op, a, branch) };
        let then = in_branch(&choice.args()[1])?;
        let otherwise = in_branch(&choice.args()[2])?;
        let literal = self.clauses.ite(condition, then, otherwise);
        self.compared.insert(key, literal);
        Ok(literal)
    }

    fn node(&mut self, term: &Term) -> Result<Node, NeedsSmt> {
        if let Some(known) = self.nodes.get(term) {
            return Ok(*known);
        }
        if matches!(term.sort(), Sort::Int | Sort::Real) || term.has_bound() {
            return Err(NeedsSmt);
        }
        let small = |value: &Rational| value.to_i64().and_then(|v| i32::try_from(v).ok()).ok_or(NeedsSmt);
        let node = self.comparisons.node(term.as_value().map(small).transpose()?);
        self.nodes.insert(term.clone(), node);
        if let Op::Read(symbol) = term.op() {
            self.add_cell(*symbol, term.args(), Content::Id(node))?;
        }
        Ok(node)
    }

    /// Cells of one array agree wherever their subscripts do.
    fn add_cell(&mut self, symbol: Symbol, subscripts: &[Term], content: Content) -> Result<(), NeedsSmt> {
        // Comparing each subscript with itself gives a value to all that it mentions.
        subscripts.iter().try_for_each(|subscript| self.compare(&Op::Eq, subscript, subscript).map(drop))?;
        for earlier in 0..self.cells.get(&symbol).map_or(0, Vec::len) {
            let other = &self.cells[&symbol][earlier];
            let other_content = other.content;
            let same: SmallVec<[Term; 2]> = other.subscripts.iter().zip(subscripts).map(|(a, b)| a.equals(b)).collect();
            if same.iter().any(Term::is_false) {
                continue;
            }
            let apart: SmallVec<[Lit; 4]> =
                same.iter().map(|same| Ok(!self.literal(same)?)).collect::<Result<_, _>>()?;
            match (content, other_content) {
                (Content::Truth(a), Content::Truth(b)) => {
                    self.clauses.add(apart.iter().copied().chain([a, !b]));
                    self.clauses.add(apart.iter().copied().chain([!a, b]));
                }
                (Content::Id(a), Content::Id(b)) => {
                    let equal = self.comparisons.equal(&mut self.clauses, a, b);
                    self.clauses.add(apart.iter().copied().chain([equal]));
                }
                (Content::Integer(a), Content::Integer(b)) => {
                    for at_most in [self.at_most(a, b, 0), self.at_most(b, a, 0)] {
                        self.clauses.add(apart.iter().copied().chain([at_most]));
                    }
                }
                _ => unreachable!("an array has one sort"),
            }
        }
        self.cells.entry(symbol).or_default().push(Cell { subscripts: subscripts.to_vec(), content });
        Ok(())
    }

    /// `None` when the effort or the budget ran out.
    pub fn check(&mut self, assumptions: &[Term], effort: Option<u32>) -> Result<Option<Answer>, NeedsSmt> {
        self.assumed = assumptions.iter().map(|assumption| self.literal(assumption)).collect::<Result<_, _>>()?;
        let patience = self.integers.patience().filter(|&patience| effort.is_none_or(|effort| patience < effort));
        self.clauses.allow(patience.or(effort));
        loop {
            let answer = self.clauses.solve(&self.assumed);
            if answer.is_none() && patience.is_some() && self.clauses.has_used_its_allowance() {
                return Err(NeedsSmt);
            }
            if answer != Some(Answer::Sat) {
                return Ok(answer);
            }
            match self.comparisons.examine(&mut self.clauses) {
                Consistency::Consistent => return Ok(answer),
                Consistency::Refuted => {}
                Consistency::Crowded => return Err(NeedsSmt),
            }
        }
    }

    pub fn core(&self) -> Vec<usize> {
        (0..self.assumed.len()).filter(|&k| self.clauses.in_core(self.assumed[k])).collect()
    }

    /// After `Sat`: the value of an id that has been compared.
    fn id_value(&self, term: &Term) -> i64 {
        match (term.op(), term.args()) {
            (Op::Value(value), _) => value.to_i64().expect("larger ids go to Z3"),
            (Op::Ite, [condition, then, otherwise]) => {
                let (atom, sign) = condition.atom();
                self.id_value(if self.clauses.holds(self.literals[atom]) == sign { then } else { otherwise })
            }
            _ => self.comparisons.value(self.nodes[term]),
        }
    }
}

impl Valuation for SatCore {
    fn process(&self, name: &Op) -> Rational {
        let node = self.nodes.get(&Term::raw(name.clone(), Sort::Index, []));
        if let Some(node) = node {
            return self.comparisons.value(*node).into();
        }
        // A process that no formula mentions can be a new one, and N can be above them all.
        let unused = self.comparisons.unused_value();
        match name {
            Op::Slot(k) => (unused + 2 * i64::from(*k)).into(),
            Op::Witness(WitnessId::Early(k) | WitnessId::Late(k)) => (unused + 2 * i64::from(*k) + 1).into(),
            _ => i64::MAX.into(),
        }
    }

    fn read(&self, symbol: Symbol, _: Sort, subscripts: &[Rational]) -> Rational {
        let is_meant = |cell: &&Cell| {
            cell.subscripts.iter().zip(subscripts).all(|(own, k)| Some(self.id_value(own)) == k.to_i64())
        };
        match self.cells.get(&symbol).and_then(|cells| cells.iter().find(is_meant)).map(|cell| cell.content) {
            Some(Content::Truth(literal)) => self.clauses.holds(literal).into(),
            Some(Content::Id(node)) => self.comparisons.value(node).into(),
            Some(Content::Integer(unknown)) => self.clauses.differences.value(unknown),
            None => Rational::ZERO,
        }
    }
}
