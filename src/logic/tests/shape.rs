//! Terms as they are written, and what they mean.

use proptest::prelude::*;

use crate::logic::{BinderId, Evaluator, Frame, Op, Rational, Sort, Symbol, Term, Valuation};

const SIZE: i64 = 3;

/// The sort of each variable. The last two are arrays.
const SORTS: [Sort; 9] =
    [Sort::Real, Sort::Real, Sort::Real, Sort::Int, Sort::Int, Sort::Index, Sort::Bool, Sort::Real, Sort::Bool];
pub const INTEGER: u32 = 3;
const POINTER: u32 = 5;
const FLAG: u32 = 6;
const NUMBERS: u32 = 7;
const FLAGS: u32 = 8;

pub fn variable(id: u32, subscripts: impl IntoIterator<Item = Term>) -> Term {
    Term::read(Symbol { id, frame: Frame::NOW }, SORTS[id as usize], subscripts)
}

pub fn halves(count: i64) -> Rational {
    &Rational::from(count) / &2.into()
}

/// A state of three processes, with values for the binders 0 and 1.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// For each variable, a small number for each subscript from 0 to 3. Its sort decides how that is read.
    pub seeds: [[i64; 4]; 9],
    pub binders: [i64; 2],
    pub witness: i64,
}

impl World {
    fn cell(&self, id: u32, subscript: i64) -> Rational {
        let seed = self.seeds[id as usize][subscript as usize];
        match SORTS[id as usize] {
            Sort::Real => halves(seed),
            Sort::Index => seed.rem_euclid(SIZE + 1).into(),
            Sort::Bool => seed.rem_euclid(2).into(),
            _ => seed.into(),
        }
    }

    pub fn evaluate(&self, term: &Term) -> Rational {
        Evaluator::new(self).with(&[0, 1], &self.binders, |inner| inner.value(term))
    }
}

impl Valuation for World {
    fn process(&self, name: &Op) -> Rational {
        match name {
            Op::Slot(k) => i64::from(k + 1).into(),
            Op::Witness(_) => self.witness.into(),
            _ => SIZE.into(),
        }
    }

    fn read(&self, symbol: Symbol, _: Sort, subscripts: &[Rational]) -> Rational {
        self.cell(symbol.id, subscripts.first().map_or(0, |subscript| subscript.to_i64().unwrap()))
    }
}

pub fn world() -> impl Strategy<Value = World> {
    let seeds = prop::array::uniform9(prop::array::uniform4(-3..=3i64));
    (seeds, [1..=SIZE, 1..=SIZE], 1..=SIZE).prop_map(|(seeds, binders, witness)| World { seeds, binders, witness })
}

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Plus,
    Minus,
    Times,
    Equals,
    Less,
    AtMost,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Halves(i64),
    Id(i64),
    Size,
    Slot(usize),
    Witness,
    Bound(BinderId),
    Scalar(u32),
    Cell(u32, Box<Shape>),
    Not(Box<Shape>),
    Binary(Binary, Box<[Shape; 2]>),
    If(Box<[Shape; 3]>),
    Forall(BinderId, Box<Shape>),
}

impl Shape {
    /// Built by the constructors that simplify.
    pub fn term(&self) -> Term {
        match self {
            Self::Halves(count) => Term::number(halves(*count)),
            Self::Id(id) => Term::id(*id as usize),
            Self::Size => Term::size(),
            Self::Slot(k) => Term::slot(*k),
            Self::Witness => Term::witness(0),
            Self::Bound(binder) => Term::bound(*binder),
            Self::Scalar(id) => variable(*id, []),
            Self::Cell(id, subscript) => variable(*id, [subscript.term()]),
            Self::Not(inner) => inner.term().not(),
            Self::If(parts) => Term::ite(&parts[0].term(), parts[1].term(), parts[2].term()),
            Self::Forall(binder, body) => Term::forall(&[*binder], body.term()),
            Self::Binary(operator, sides) => {
                let [a, b] = sides.each_ref().map(Self::term);
                match operator {
                    Binary::Plus => a.plus(&b),
                    Binary::Minus => a.minus(&b),
                    Binary::Times => a.multiplied_by(&b),
                    Binary::Equals => a.equals(&b),
                    Binary::Less => a.less(&b),
                    Binary::AtMost => a.at_most(&b),
                    Binary::And => a.and(&b),
                    Binary::Or => a.or(&b),
                }
            }
        }
    }

    pub fn value(&self, world: &World) -> Rational {
        match self {
            Self::Halves(count) => halves(*count),
            Self::Id(id) => (*id).into(),
            Self::Size => SIZE.into(),
            Self::Slot(k) => (*k as i64 + 1).into(),
            Self::Witness => world.witness.into(),
            Self::Bound(binder) => world.binders[*binder as usize].into(),
            Self::Scalar(id) => world.cell(*id, 0),
            Self::Cell(id, subscript) => world.cell(*id, subscript.value(world).to_i64().unwrap()),
            Self::Not(inner) => inner.value(world).is_zero().into(),
            Self::If(parts) => parts[if parts[0].value(world).is_zero() { 2 } else { 1 }].value(world),
            Self::Forall(binder, body) => {
                let mut inner = world.clone();
                let holds_of = |process| {
                    inner.binders[*binder as usize] = process;
                    body.value(&inner)
                };
                (1..=SIZE).map(holds_of).min().unwrap()
            }
            Self::Binary(operator, sides) => {
                let [a, b] = sides.each_ref().map(|side| side.value(world));
                match operator {
                    Binary::Plus => &a + &b,
                    Binary::Minus => &a - &b,
                    Binary::Times => &a * &b,
                    Binary::Equals => (a == b).into(),
                    Binary::Less => (a < b).into(),
                    Binary::AtMost => (a <= b).into(),
                    Binary::And => a.min(b),
                    Binary::Or => a.max(b),
                }
            }
        }
    }
}

fn binary(operators: &'static [Binary], side: BoxedStrategy<Shape>) -> impl Strategy<Value = Shape> {
    let parts = (prop::sample::select(operators), [side.clone(), side]);
    parts.prop_map(|(operator, sides)| Shape::Binary(operator, Box::new(sides)))
}

fn conditional(condition: BoxedStrategy<Shape>, branch: BoxedStrategy<Shape>) -> impl Strategy<Value = Shape> {
    [condition, branch.clone(), branch].prop_map(|parts| Shape::If(Box::new(parts)))
}

const COMPARISONS: &[Binary] = &[Binary::Equals, Binary::Less, Binary::AtMost];

fn id() -> BoxedStrategy<Shape> {
    prop_oneof![
        2 => (0..=SIZE).prop_map(Shape::Id),
        1 => Just(Shape::Size),
        1 => (0..2usize).prop_map(Shape::Slot),
        1 => Just(Shape::Witness),
        4 => (0..2u32).prop_map(Shape::Bound),
        1 => Just(Shape::Scalar(POINTER)),
    ]
    .boxed()
}

fn quantified(body: BoxedStrategy<Shape>) -> impl Strategy<Value = Shape> {
    (0..2u32, body).prop_map(|(binder, body)| Shape::Forall(binder, Box::new(body)))
}

/// A formula with no arithmetic.
fn test() -> BoxedStrategy<Shape> {
    let flag_of = id().prop_map(|id| Shape::Cell(FLAGS, Box::new(id)));
    let atom = prop_oneof![1 => Just(Shape::Scalar(FLAG)), 1 => flag_of, 3 => binary(COMPARISONS, id())].boxed();
    prop_oneof![3 => atom.clone(), 1 => quantified(atom)].boxed()
}

pub fn number() -> BoxedStrategy<Shape> {
    let leaf = prop_oneof![
        3 => (-4..=4i64).prop_map(Shape::Halves),
        4 => (0..POINTER).prop_map(Shape::Scalar),
        1 => id().prop_map(|id| Shape::Cell(NUMBERS, Box::new(id))),
        2 => id(),
    ];
    let nested = leaf.prop_recursive(3, 8, 2, |inner| {
        let arithmetic = binary(&[Binary::Plus, Binary::Minus, Binary::Times], inner.clone());
        prop_oneof![6 => arithmetic, 1 => conditional(test(), inner)]
    });
    nested.boxed()
}

pub fn formula() -> BoxedStrategy<Shape> {
    let leaf = prop_oneof![1 => test(), 2 => binary(COMPARISONS, number())];
    let nested = leaf.prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            3 => binary(&[Binary::And, Binary::Or, Binary::Equals], inner.clone()),
            1 => inner.clone().prop_map(|inner| Shape::Not(Box::new(inner))),
            1 => conditional(inner.clone(), inner.clone()),
            2 => quantified(inner),
        ]
    });
    nested.boxed()
}
