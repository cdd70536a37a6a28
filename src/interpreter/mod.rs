//! Runs a model on exact rationals, or along `curves` in intervals, with no solver. It reads the model independently of `semantics`.

mod aim;
pub mod audit;
mod blame;
mod curves;
mod delay;
mod extreme_delay;
pub mod family;
mod gates;
mod idle;
mod names;
mod progress;
mod random;
mod random_delay;
pub mod ruling;
mod run;
mod slicing;
pub mod trace;
mod violation;

use std::cell::RefCell;
use std::collections::BTreeMap;

use itertools::Itertools;
use smallvec::SmallVec;

pub use blame::Blame;
pub use curves::{APPROXIMATELY, Enclosure};
use delay::Boundary;
pub use progress::{Blocked, Quotation, Standstill, Unanswered};
pub use random::{Stride, Walker};
pub use run::{Move, Replayed, Run};
pub use violation::Violation;

use crate::base::source::Span;
use crate::logic::{BinderId, Evaluator, Op, Rational, Sort, Symbol, Term, Valuation};
use crate::model::{Fact, Floor, Location, Model, OWN, Role, Transition, Update, Variable, VariableId};

/// Every cell of every variable and constant, in the order of the variables.
pub type State = Box<[Rational]>;

/// A read that the state does not answer: of a transition's choice, or through `none`.
pub type Reading = (VariableId, Vec<Rational>);

pub type Readings = BTreeMap<Reading, Rational>;

/// The arbitrary values of the stretch from one transition up to and including the next.
pub struct Arbitrary<'a> {
    /// What has been read so far. Reading again gives the same.
    pub read: RefCell<Readings>,
    source: &'a dyn Fn(&Reading) -> Option<Rational>,
}

impl<'a> Arbitrary<'a> {
    /// Where `source` has no value of the right type, the plainest one is used.
    pub fn from(source: &'a dyn Fn(&Reading) -> Option<Rational>) -> Self {
        Self { read: RefCell::default(), source }
    }

    pub fn plain() -> Self {
        Self::from(&|_| None)
    }

    /// Gives these values, and the plainest for all else.
    pub fn known(readings: Readings) -> Self {
        Self { read: readings.into(), ..Self::plain() }
    }
}

/// Why a state or a step is not allowed.
#[derive(Clone, Debug)]
pub struct Refusal<'m> {
    /// To be followed by the text at `span`.
    pub reason: &'static str,
    pub span: &'m Span,
}

/// A model with a fixed number of processes.
pub struct Instance<'m> {
    pub model: &'m Model,
    pub n: usize,
    /// Where each variable's cells start, and last the number of cells.
    offsets: Vec<usize>,
    movers: Vec<Vec<BinderId>>,
    /// Those of the invariants and the stops.
    watched: Vec<Boundary>,
}

/// One state as a valuation.
pub struct View<'a> {
    instance: &'a Instance<'a>,
    state: &'a [Rational],
    arbitrary: &'a Arbitrary<'a>,
}

impl Valuation for View<'_> {
    fn process(&self, _: &Op) -> Rational {
        (self.instance.n as i64).into()
    }

    fn read(&self, symbol: Symbol, _: Sort, subscripts: &[Rational]) -> Rational {
        let id = symbol.id as VariableId;
        if let Some(position) = self.instance.position(id, subscripts) {
            return self.state[position].clone();
        }
        let variable = &self.instance.model.variables[id];
        let mut read = self.arbitrary.read.borrow_mut();
        let value = read.entry((id, subscripts.to_vec())).or_insert_with_key(|reading| {
            let offered = (self.arbitrary.source)(reading).filter(|value| self.instance.admits(variable, value));
            offered.unwrap_or_else(|| variable.plainest_value())
        });
        value.clone()
    }
}

impl<'m> Instance<'m> {
    pub fn new(model: &'m Model, n: usize) -> Self {
        let mut offsets = vec![0];
        for variable in &model.variables {
            let cells = if variable.role == Role::Input { 0 } else { n.pow(variable.rank as u32) };
            offsets.push(offsets[variable.id] + cells);
        }
        let binders = |transition: &Transition| transition.movers.iter().map(|mover| mover.id).collect();
        let movers = model.transitions.iter().map(binders).collect();
        Self { model, n, offsets, movers, watched: Boundary::watched(model) }
    }

    pub fn view<'a>(&'a self, state: &'a [Rational], arbitrary: &'a Arbitrary<'a>) -> View<'a> {
        View { instance: self, state, arbitrary }
    }

    pub fn positions(&self, variable: VariableId) -> std::ops::Range<usize> {
        self.offsets[variable]..self.offsets[variable + 1]
    }

    pub fn cell_count(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// The variable of each cell of a state.
    pub fn cell_variables(&self) -> impl Iterator<Item = &'m Variable> {
        self.model.variables.iter().flat_map(|variable| self.positions(variable.id).map(move |_| variable))
    }

    fn variable_at(&self, position: usize) -> &'m Variable {
        &self.model.variables[self.offsets.partition_point(|&offset| offset <= position) - 1]
    }

    /// Every way to name this many processes.
    fn tuples(&self, length: usize) -> impl Iterator<Item = Vec<i64>> + use<> {
        itertools::repeat_n(1..=self.n as i64, length).multi_cartesian_product()
    }

    pub fn position(&self, variable: VariableId, subscripts: &[Rational]) -> Option<usize> {
        let cells = self.positions(variable);
        let inside = subscripts.iter().try_fold(0, |earlier, subscript| {
            let process = subscript.to_i64().filter(|process| (1..=self.n as i64).contains(process))?;
            Some(earlier * self.n + process as usize - 1)
        });
        inside.filter(|_| !cells.is_empty()).map(|inside| cells.start + inside)
    }

    pub fn admits(&self, variable: &Variable, value: &Rational) -> bool {
        let below = |limit: i64| value.to_i64().is_some_and(|value| (0..limit).contains(&value));
        let of_sort = match variable.sort {
            Sort::Bool => below(2),
            Sort::Enum { size, .. } => below(size.into()),
            Sort::Index => below(self.n as i64 + 1),
            Sort::Id | Sort::Data(_) | Sort::Int => value.is_integer(),
            Sort::Real => true,
        };
        of_sort
            && match variable.floor {
                Some(Floor::NonNegative) => value.sign().is_ge(),
                Some(Floor::Positive) => value.sign().is_gt(),
                None => true,
            }
    }

    fn check_type(&self, variable: &'m Variable, value: &Rational) -> Result<(), Refusal<'m>> {
        if self.admits(variable, value) {
            Ok(())
        } else {
            Err(Refusal { reason: "a value is outside the type of", span: &variable.span })
        }
    }

    /// Checks all that must hold in every state, but for the types.
    fn check_invariants(&self, state: &[Rational], arbitrary: &Arbitrary) -> Result<(), Refusal<'m>> {
        let view = self.view(state, arbitrary);
        let mut evaluator = Evaluator::new(&view);
        require(&self.model.assumptions, &mut evaluator, "it breaks the assumption")?;
        require(&self.model.constraints, &mut evaluator, "it breaks the constraint")?;
        self.occupied(state).try_for_each(|(process, location)| {
            evaluator.with(&[OWN], &[process], |own| require(&location.invariants, own, "it breaks the invariant"))
        })
    }

    /// Each process and each single automaton, with its location.
    pub fn occupied<'a>(&'a self, state: &'a [Rational]) -> impl Iterator<Item = (i64, &'m Location)> + 'a {
        self.model.automata.iter().flat_map(move |automaton| {
            let location = |place: &Rational| {
                let position = place.to_i64().expect("types are checked first");
                &automaton.locations[position as usize]
            };
            (1..).zip(state[self.positions(automaton.location)].iter().map(location))
        })
    }

    pub fn check_legal(&self, state: &[Rational], arbitrary: &Arbitrary) -> Result<(), Refusal<'m>> {
        self.cell_variables().zip(state).try_for_each(|(variable, value)| self.check_type(variable, value))?;
        self.check_invariants(state, arbitrary)
    }

    pub fn check_initial(&self, state: &[Rational], arbitrary: &Arbitrary) -> Result<(), Refusal<'m>> {
        self.check_legal(state, arbitrary)?;
        let view = self.view(state, arbitrary);
        require(&self.model.initial, &mut Evaluator::new(&view), "it breaks the initial condition")
    }

    /// The state after a transition. `before` and `after` are the arbitrary values on either side of it.
    pub fn fire(
        &self,
        state: &[Rational],
        transition: usize,
        movers: &[i64],
        before: &Arbitrary,
        after: &Arbitrary,
    ) -> Result<State, Refusal<'m>> {
        let binders = &self.movers[transition];
        let transition = &self.model.transitions[transition];
        let is_new_process =
            |(k, mover): (usize, &i64)| (1..=self.n as i64).contains(mover) && !movers[..k].contains(mover);
        if movers.len() != binders.len() || !movers.iter().enumerate().all(is_new_process) {
            return Err(Refusal { reason: "the movers do not fit", span: &transition.span });
        }
        let view = self.view(state, before);
        let mut evaluator = Evaluator::new(&view);
        evaluator.with(binders, movers, |moving| require(&transition.guards, moving, "this does not hold:"))?;
        let mut next = State::from(state);
        for update in &transition.updates {
            evaluator.with(binders, movers, |moving| self.write(update, moving, &mut next));
        }
        for variable in transition.updates.iter().map(|update| &self.model.variables[update.variable]) {
            next[self.positions(variable.id)].iter().try_for_each(|value| self.check_type(variable, value))?;
        }
        self.check_invariants(&next, after).map(|()| next)
    }

    /// Carries out `update` on `next`. `evaluator` reads the old state.
    fn write(&self, update: &Update, evaluator: &mut Evaluator<View>, next: &mut [Rational]) {
        evaluator.for_all(&update.binders, &mut |each| {
            if each.holds(&update.condition) {
                let subscripts: SmallVec<[Rational; 2]> = update.subscripts.iter().map(|it| each.value(it)).collect();
                if let Some(position) = self.position(update.variable, &subscripts) {
                    next[position] = each.value(&update.value);
                }
            }
            true
        });
    }

    pub fn holds(&self, formula: &Term, state: &[Rational], arbitrary: &Arbitrary) -> bool {
        Evaluator::new(&self.view(state, arbitrary)).holds(formula)
    }
}

fn require<'m>(facts: &'m [Fact], evaluator: &mut Evaluator<View>, reason: &'static str) -> Result<(), Refusal<'m>> {
    match facts.iter().find(|fact| !evaluator.holds(&fact.formula)) {
        Some(fact) => Err(Refusal { reason, span: &fact.span }),
        None => Ok(()),
    }
}
