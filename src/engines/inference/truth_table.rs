//! The truth of ground literals in the samples of one instance, 64 samples to a word.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::engines::sampling::Samples;
use crate::engines::unmet::Bits;
use crate::interpreter::Arbitrary;
use crate::logic::{Linear, Op, Rational, Relation, Sort, Term};

pub const WORD: usize = u64::BITS as usize;

/// Random reals are mostly whole multiples of one over this.
const SCALE: i64 = 960;

/// The first sample whose bit is set.
pub fn first_set(bits: &Bits) -> Option<usize> {
    let position = bits.iter().position(|word| *word != 0)?;
    Some(position * WORD + bits[position].trailing_zeros() as usize)
}

/// Samples, with a column of bits for each atom that has been asked about. Columns catch up when they are read.
pub struct TruthTable<'i> {
    pub samples: Samples<'i>,
    /// For each cell that holds small whole numbers, its value in each sample; for a real, `SCALE` times that.
    /// Comparisons of these are quick.
    codes: Vec<Option<Vec<i32>>>,
    columns: IndexMap<Term, Column, FxBuildHasher>,
}

/// A ground literal, as a [`TruthTable`] knows it.
#[derive(Clone, Copy)]
pub struct Signed {
    column: usize,
    is_positive: bool,
}

#[derive(Default)]
struct Column {
    /// How many samples `bits` covers.
    evaluated: usize,
    bits: Bits,
}

/// One side of an equation, in all samples.
enum Operand<'a> {
    Fixed(i32),
    Codes(&'a [i32]),
}

impl<'i> TruthTable<'i> {
    pub fn new(samples: Samples<'i>) -> Self {
        let codes = samples.instance.cell_variables().map(|_| Some(Vec::new()));
        Self { codes: codes.collect(), samples, columns: IndexMap::default() }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.samples.found.len()
    }

    pub fn look_up(&mut self, literal: &Term) -> Signed {
        let (atom, is_positive) = literal.atom();
        let entry = self.columns.entry(atom.clone());
        let column = entry.index();
        entry.or_default();
        Signed { column, is_positive }
    }

    /// The truth of `literal` in each sample. The spare bits of the last word are clear.
    pub fn words(&mut self, literal: Signed) -> impl Iterator<Item = u64> {
        self.update_column(literal.column);
        let flip = if literal.is_positive { 0 } else { u64::MAX };
        let spare = self.len().next_multiple_of(WORD) - self.len();
        let (last, full) = self.columns[literal.column].bits.split_last().expect("a table has a sample");
        full.iter().map(move |word| word ^ flip).chain([(last ^ flip) & (u64::MAX >> spare)])
    }

    /// Appends the truth of a ground literal in each sample.
    pub fn append_truth(&mut self, literal: &Term, bits: &mut Bits) {
        let literal = self.look_up(literal);
        bits.extend(self.words(literal));
    }

    /// The truth in each sample of a formula that has no quantifiers and reads nothing through `none`.
    pub fn truth(&mut self, formula: &Term) -> Bits {
        let (atom, positive) = formula.atom();
        let mut bits = Bits::new();
        let (Op::And | Op::Or, [first, rest @ ..]) = (atom.op(), atom.args()) else {
            self.append_truth(formula, &mut bits);
            return bits;
        };
        let is_conjunction = (*atom.op() == Op::And) == positive;
        bits = self.truth(&first.with_sign(positive));
        for operand in rest {
            for (word, other) in bits.iter_mut().zip(self.truth(&operand.with_sign(positive))) {
                *word = if is_conjunction { *word & other } else { *word | other };
            }
        }
        bits
    }

    fn update_column(&mut self, column: usize) {
        let count = self.len();
        let evaluated = self.columns[column].evaluated;
        if evaluated == count {
            return;
        }
        self.update_codes();
        let full_words = evaluated / WORD;
        let (atom, _) = self.columns.get_index(column).expect("it was looked up");
        let fresh = self.evaluate(atom, full_words * WORD);
        let column = &mut self.columns[column];
        column.bits.truncate(full_words);
        column.bits.extend(fresh);
        column.evaluated = count;
    }

    fn update_codes(&mut self) {
        let done = self.codes.iter().flatten().next().map_or(self.len(), Vec::len);
        let variables = self.samples.instance.cell_variables();
        for (position, (column, variable)) in self.codes.iter_mut().zip(variables).enumerate() {
            let scale = Rational::from(if variable.sort == Sort::Real { SCALE } else { 1 });
            for sample in &self.samples.found[done..] {
                let Some(codes) = column else { break };
                let value = &sample.state[position];
                let whole = if variable.sort == Sort::Real { (value * &scale).to_i64() } else { value.to_i64() };
                match whole.and_then(|whole| i32::try_from(whole).ok()) {
                    Some(code) => codes.push(code),
                    None => *column = None,
                }
            }
        }
    }

    /// `SCALE` times the value of `sum` in the samples from `first` on, if all its terms have codes.
    fn scaled_values(&self, sum: &Term, first: usize) -> Option<Vec<i128>> {
        let Linear { terms, constant } = Linear::of(sum);
        let mut values = vec![i128::from((&constant * &SCALE.into()).to_i64()?); self.len() - first];
        for (term, coefficient) in &terms {
            let Operand::Codes(codes) = self.operand(term)? else { return None };
            let weight =
                i128::from(coefficient.to_i64()?) * i128::from(if term.sort() == Sort::Real { 1 } else { SCALE });
            values.iter_mut().zip(&codes[first..]).for_each(|(value, code)| *value += weight * i128::from(*code));
        }
        Some(values)
    }

    fn operand(&self, term: &Term) -> Option<Operand<'_>> {
        if let Some(value) = term.as_value() {
            return i32::try_from(value.to_i64()?).ok().map(Operand::Fixed);
        }
        let subscripts: Vec<_> =
            term.args().iter().map(|subscript| subscript.as_value().cloned()).collect::<Option<_>>()?;
        let position = self.samples.instance.position(term.as_symbol()?.id as usize, &subscripts)?;
        self.codes[position].as_deref().map(Operand::Codes)
    }

    /// The truth of a ground atom in the samples from `first` on, which starts a word.
    fn evaluate(&self, atom: &Term, first: usize) -> Bits {
        let compared = match (atom.op(), atom.args()) {
            (Op::Compare(relation), [sum]) => self.scaled_values(sum, first).zip(Some(*relation)),
            (Op::Less, [a, b]) => self.scaled_values(&a.minus(b), first).zip(Some(Relation::Lt)),
            (Op::Value(_), _) => {
                Some((vec![0; self.len() - first], if atom.is_true() { Relation::Eq } else { Relation::Ne }))
            }
            _ => None,
        };
        if let Some((values, relation)) = compared {
            return self.pack(first, |k| relation.admits(values[k - first].cmp(&0)));
        }
        let sides = match (atom.op(), atom.args()) {
            (Op::Eq, [a, b]) => self.operand(a).zip(self.operand(b)),
            (Op::Read(_), _) => self.operand(atom).zip(Some(Operand::Fixed(1))),
            _ => None,
        };
        match sides {
            Some((Operand::Codes(codes), Operand::Fixed(value))) => {
                let word = |chunk: &[i32]| chunk.iter().rfold(0, |word, code| word << 1 | u64::from(*code == value));
                codes[first..].chunks(WORD).map(word).collect()
            }
            Some((Operand::Codes(a), Operand::Codes(b))) => self.pack(first, |k| a[k] == b[k]),
            _ => {
                let arbitrary = Arbitrary::plain();
                self.pack(first, |k| self.samples.instance.holds(atom, &self.samples.found[k].state, &arbitrary))
            }
        }
    }

    /// The results of `test` on the samples from `first` on.
    fn pack(&self, first: usize, test: impl Fn(usize) -> bool) -> Bits {
        let word = |start: usize| {
            let samples = start..self.len().min(start + WORD);
            samples.fold(0, |word, k| word | u64::from(test(k)) << (k - start))
        };
        (first..self.len()).step_by(WORD).map(word).collect()
    }
}
