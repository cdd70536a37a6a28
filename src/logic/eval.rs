//! The value of a term, given the values of its symbols.

use smallvec::SmallVec;

use super::{BinderId, Memo, Op, Rational, Sort, Symbol, Term};

/// Values for the leaves of terms.
pub trait Valuation {
    /// The value of `Op::Size`, or of a slot or a witness.
    fn process(&self, name: &Op) -> Rational;

    /// The value of a cell, or with no subscripts, of a variable.
    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational;
}

/// Evaluates terms in one valuation, with values for the binders that are free in them.
pub struct Evaluator<'a, V: ?Sized> {
    valuation: &'a V,
    bindings: SmallVec<[(BinderId, i64); 6]>,
    /// The values of terms with no binder.
    known: Memo<Rational>,
}

impl<'a, V: Valuation + ?Sized> Evaluator<'a, V> {
    pub fn new(valuation: &'a V) -> Self {
        Self { valuation, bindings: SmallVec::new(), known: Memo::default() }
    }

    /// Runs `job` with each of `binders` standing for the matching process.
    pub fn with<T>(&mut self, binders: &[BinderId], processes: &[i64], job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bindings.len();
        self.bindings.extend(binders.iter().copied().zip(processes.iter().copied()));
        let result = job(self);
        self.bindings.truncate(outer);
        result
    }

    /// Whether `test` passes for every choice of processes for `binders`. Stops at the first failure.
    pub fn for_all(&mut self, binders: &[BinderId], test: &mut impl FnMut(&mut Self) -> bool) -> bool {
        let Some((first, rest)) = binders.split_first() else { return test(self) };
        let size = self.valuation.process(&Op::Size).to_i64().unwrap_or(i64::MAX);
        (1..=size).all(|process| self.with(&[*first], &[process], |inner| inner.for_all(rest, test)))
    }

    /// The process that `binder` stands for.
    pub fn bound(&self, binder: BinderId) -> i64 {
        self.bindings.iter().rev().find(|(own, _)| *own == binder).expect("every free binder has a value").1
    }

    pub fn holds(&mut self, formula: &Term) -> bool {
        if formula.is_heavy() { !self.value(formula).is_zero() } else { self.decide(formula) }
    }

    fn decide(&mut self, formula: &Term) -> bool {
        let args = formula.args();
        match formula.op() {
            Op::Not => !self.holds(&args[0]),
            Op::And => args.iter().all(|arg| self.holds(arg)),
            Op::Or => args.iter().any(|arg| self.holds(arg)),
            Op::Eq => match args[1].as_value() {
                Some(value) => self.value(&args[0]) == *value,
                None => self.value(&args[0]) == self.value(&args[1]),
            },
            Op::Less => self.value(&args[0]) < self.value(&args[1]),
            Op::Compare(relation) => relation.admits(self.value(&args[0]).sign()),
            Op::Forall(binder) => self.for_all(&[*binder], &mut |inner| inner.holds(&args[0])),
            _ => !self.compute(formula).is_zero(),
        }
    }

    /// Truths are 0 and 1, and the members of an enum count from 0.
    pub fn value(&mut self, term: &Term) -> Rational {
        if !term.is_heavy() || term.has_bound() {
            return self.compute(term);
        }
        self.known.get(term).unwrap_or_else(|| {
            let value = self.compute(term);
            self.known.keep(term, value)
        })
    }

    fn compute(&mut self, term: &Term) -> Rational {
        let args = term.args();
        match term.op() {
            Op::Value(value) => value.clone(),
            Op::Bound(binder) => self.bound(*binder).into(),
            op @ (Op::Slot(_) | Op::Witness(_) | Op::Size) => self.valuation.process(op),
            Op::Read(symbol) => match args {
                [] => self.valuation.read(*symbol, term.sort(), &[]),
                [only] => self.valuation.read(*symbol, term.sort(), &[self.value(only)]),
                _ => {
                    let subscripts: SmallVec<[Rational; 2]> = args.iter().map(|arg| self.value(arg)).collect();
                    self.valuation.read(*symbol, term.sort(), &subscripts)
                }
            },
            Op::Ite => {
                let branch = if self.holds(&args[0]) { 1 } else { 2 };
                self.value(&args[branch])
            }
            Op::Sum(coefficients) => {
                let constant = coefficients[args.len()].clone();
                args.iter().zip(coefficients).fold(constant, |sum, (arg, c)| &sum + &(&self.value(arg) * c))
            }
            Op::Count(binder) => {
                let mut count = 0;
                self.for_all(&[*binder], &mut |each| {
                    count += i64::from(each.holds(&args[0]));
                    true
                });
                count.into()
            }
            Op::Product => args.iter().fold(Rational::ONE, |product, factor| &product * &self.value(factor)),
            Op::Integer(operator) => operator.on(&self.value(&args[0]), &self.value(&args[1])),
            Op::Not | Op::And | Op::Or | Op::Eq | Op::Less | Op::Compare(_) | Op::Forall(_) => self.decide(term).into(),
        }
    }
}
