//! From the terms of a model to the nodes of one instance.

mod clocks;

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::circuit::{Circuit, FALSE, Node, NodeId, TRUE};
use super::layout::{Layout, Place, Process};
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::base::meter::Meter;
use crate::logic::{BinderId, Op, Rational, Sort, Term};
use crate::model::{Stuck, VariableId};

/// Terms that are translated, counted once for each value of their binders.
const MAX_TRANSLATED: usize = 20_000_000;

/// The number `node / denominator`.
#[derive(Clone, Copy)]
pub struct Fraction {
    pub node: NodeId,
    pub denominator: i64,
}

/// The processes that binders stand for, the innermost last.
type Bindings = SmallVec<[(BinderId, Process); 4]>;

/// Builds the circuit of one instance.
pub struct Translator<'t> {
    pub circuit: Circuit,
    pub layout: &'t Layout<'t>,
    /// While the initial states are sought, each cell is a choice.
    pub is_start: bool,
    bindings: Bindings,
    /// By the address of the term, which is kept so that no other takes it. Comparing two terms can take long.
    known: FxHashMap<(usize, Bindings), (Term, Fraction)>,
    /// Likewise by address.
    has_clock: FxHashMap<usize, (Term, bool)>,
    meter: Meter<'t>,
}

/// Tells a term from all others that exist at the same time.
pub fn address(term: &Term) -> usize {
    std::ptr::from_ref(term.op()).addr()
}

fn whole(node: NodeId) -> Fraction {
    Fraction { node, denominator: 1 }
}

/// `number`, which is whole, as a machine word.
fn small(number: &Rational) -> Result<i64, Stop> {
    Ok(number.to_i64().ok_or(Unfit::LargeNumber)?)
}

impl<'t> Translator<'t> {
    pub fn new(layout: &'t Layout<'t>, budget: &'t Budget) -> Self {
        Self {
            circuit: Circuit::default(),
            layout,
            is_start: false,
            bindings: Bindings::new(),
            known: FxHashMap::default(),
            has_clock: FxHashMap::default(),
            meter: Meter::new(budget, MAX_TRANSLATED),
        }
    }

    /// Runs `job` with each of `binders` standing for the matching process.
    pub fn with<T>(&mut self, binders: &[BinderId], processes: &[Process], job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bindings.len();
        self.bindings.extend(binders.iter().copied().zip(processes.iter().copied()));
        let result = job(self);
        self.bindings.truncate(outer);
        result
    }

    /// A formula, or a term of any other sort whose values are whole.
    pub fn node(&mut self, term: &Term) -> Result<NodeId, Stop> {
        let value = self.value(term)?;
        self.in_units(value, 1)
    }

    pub fn nodes<'a>(&mut self, terms: impl IntoIterator<Item = &'a Term>) -> Result<Vec<NodeId>, Stop> {
        terms.into_iter().map(|term| self.node(term)).collect()
    }

    /// `value` times `unit`. If that need not be whole, all has to be translated again on a finer scale.
    pub fn in_units(&mut self, value: Fraction, unit: i64) -> Result<NodeId, Stop> {
        if unit % value.denominator != 0 {
            return Err(Stop::Rescale(value.denominator / value.denominator.gcd(&unit)));
        }
        Ok(self.circuit.sum([(value.node, unit / value.denominator)], 0))
    }

    /// A term in which clocks are only compared.
    pub fn value(&mut self, term: &Term) -> Result<Fraction, Stop> {
        let key = (address(term), if term.has_bound() { self.bindings.clone() } else { Bindings::new() });
        if let Some((_, known)) = self.known.get(&key) {
            return Ok(*known);
        }
        self.meter.spend(1)?;
        let value = self.translate(term)?;
        if !term.args().is_empty() {
            self.known.insert(key, (term.clone(), value));
        }
        Ok(value)
    }

    /// `value`, for a term that has not been seen with these bindings.
    fn translate(&mut self, term: &Term) -> Result<Fraction, Stop> {
        let args = term.args();
        let node = match term.op() {
            Op::Value(value) => return self.weighted(&[], value),
            Op::Size => self.circuit.number(self.layout.n as i64),
            Op::Bound(binder) => {
                let (_, process) = self.bindings.iter().rfind(|(own, _)| own == binder).expect("binders have values");
                self.circuit.number(*process)
            }
            Op::Slot(_) | Op::Witness(_) => unreachable!("a model names no process but by a binder"),
            Op::Read(symbol) => match self.layout.model.stuck(term) {
                Some(stuck) => self.circuit.add(Node::Stuck { needs_time_to_stop: stuck == Stuck::Timelock }),
                None => {
                    let variable = &self.layout.model.variables[symbol.id as VariableId];
                    let subscripts = self.nodes(args)?;
                    let node = self.read(variable.id, subscripts);
                    return Ok(Fraction { node, denominator: self.layout.unit(variable) });
                }
            },
            Op::Not => {
                let inner = self.node(&args[0])?;
                self.circuit.not(inner)
            }
            Op::And => {
                let parts = self.nodes_until(args, FALSE)?;
                self.circuit.all(parts)
            }
            Op::Or => {
                let parts = self.nodes_until(args, TRUE)?;
                self.circuit.any(parts)
            }
            Op::Forall(binder) => {
                let instances = self.instances(*binder, &args[0])?;
                self.circuit.all(instances)
            }
            Op::Count(binder) => {
                let instances = self.instances(*binder, &args[0])?;
                self.circuit.sum(instances.into_iter().map(|instance| (instance, 1)), 0)
            }
            Op::Integer(operator) => {
                let a = self.node(&args[0])?;
                let b = self.node(&args[1])?;
                self.circuit.integer(*operator, a, b)
            }
            Op::Ite => return self.conditional(term),
            Op::Eq => {
                let a = self.node(&args[0])?;
                let b = self.node(&args[1])?;
                self.circuit.equals(a, b)
            }
            Op::Less => {
                let terms = [(self.node(&args[0])?, 1), (self.node(&args[1])?, -1)];
                let excess = self.circuit.sum(terms, 1);
                self.circuit.at_most_zero(excess)
            }
            Op::Sum(coefficients) => {
                let values: Vec<Fraction> = args.iter().map(|arg| self.value(arg)).try_collect()?;
                let terms = values.into_iter().zip(coefficients.iter().cloned()).collect_vec();
                return self.weighted(&terms, &coefficients[args.len()]);
            }
            Op::Product => return self.product(args),
            Op::Compare(relation) => self.comparison(&args[0], *relation)?,
        };
        Ok(whole(node))
    }

    /// `body` with each process for `binder`.
    fn instances(&mut self, binder: BinderId, body: &Term) -> Result<Vec<NodeId>, Stop> {
        (1..=self.layout.n as Process).map(|process| self.with(&[binder], &[process], |each| each.node(body))).collect()
    }

    /// Leaves out what follows a `decisive` one.
    fn nodes_until(&mut self, terms: &[Term], decisive: NodeId) -> Result<Vec<NodeId>, Stop> {
        let mut nodes = Vec::new();
        for term in terms {
            let node = self.node(term)?;
            nodes.push(node);
            if node == decisive {
                break;
            }
        }
        Ok(nodes)
    }

    fn product(&mut self, factors: &[Term]) -> Result<Fraction, Stop> {
        let mut product = whole(self.circuit.number(1));
        for factor in factors {
            let factor = self.value(factor)?;
            product.node = self.circuit.product(product.node, factor.node);
            product.denominator = product.denominator.checked_mul(factor.denominator).ok_or(Unfit::LargeNumber)?;
        }
        Ok(product)
    }

    /// An `if`. One among truths that reads clocks gets connectives, which an invariant can be taken apart by.
    fn conditional(&mut self, term: &Term) -> Result<Fraction, Stop> {
        let [condition, then, otherwise] = term.args() else { unreachable!("`if` has three parts") };
        let condition = match self.node(condition)? {
            TRUE => return self.value(then),
            FALSE => return self.value(otherwise),
            open => open,
        };
        let then = self.value(then)?;
        let otherwise = self.value(otherwise)?;
        let denominator = common_multiple(then.denominator, otherwise.denominator)?;
        let then = self.in_units(then, denominator)?;
        let otherwise = self.in_units(otherwise, denominator)?;
        let is_timed = [condition, then, otherwise].iter().any(|&part| self.circuit.reads(part).clocks);
        let node = match term.sort() {
            Sort::Bool if is_timed => self.circuit.choose_truth(condition, then, otherwise),
            _ => self.circuit.choose(condition, then, otherwise),
        };
        Ok(Fraction { node, denominator })
    }

    /// The sum of `constant` and of each value times its coefficient.
    pub fn weighted(&mut self, terms: &[(Fraction, Rational)], constant: &Rational) -> Result<Fraction, Stop> {
        let factors = terms.iter().map(|(value, coefficient)| coefficient / &value.denominator.into()).collect_vec();
        let mut denominator = 1;
        for number in factors.iter().chain([constant]) {
            denominator = common_multiple(denominator, small(&number.denominator())?)?;
        }
        let scaled = |number: &Rational| small(&(number * &denominator.into()));
        let factors: Vec<i64> = factors.iter().map(scaled).try_collect()?;
        let node = self.circuit.sum(terms.iter().map(|(value, _)| value.node).zip(factors), scaled(constant)?);
        Ok(Fraction { node, denominator })
    }

    /// What is stored for a discrete variable at these subscripts.
    fn read(&mut self, variable: VariableId, subscripts: Vec<NodeId>) -> NodeId {
        if self.layout.model.variables[variable].continuous {
            return self.circuit.refuse(Unfit::UseOfClock(self.layout.model.variables[variable].name.clone()));
        }
        let numbers = subscripts.iter().map_while(|&subscript| self.circuit.as_number(subscript)).collect_vec();
        let arbitrary = Node::Choice { variable, subscripts: subscripts.clone().into() };
        let Some(place) = self.layout.place(variable, &numbers) else { return self.circuit.add(arbitrary) };
        // The first subscript that is no number picks among the cells.
        if let Some(&index) = subscripts.get(numbers.len()) {
            let mut options = Vec::new();
            for process in 1..=self.layout.n as Process {
                let mut narrowed = subscripts.clone();
                narrowed[numbers.len()] = self.circuit.number(process);
                options.push(self.read(variable, narrowed));
            }
            let otherwise = self.circuit.add(arbitrary);
            return self.circuit.add(Node::Select { index, first: 1, options: options.into(), otherwise });
        }
        match place {
            Place::Fixed(value) => self.circuit.number(value),
            Place::Cell(cell) if !self.is_start => self.circuit.add(Node::Cell(cell)),
            _ => self.circuit.add(arbitrary),
        }
    }
}

fn common_multiple(a: i64, b: i64) -> Result<i64, Unfit> {
    (a / a.gcd(&b)).checked_mul(b).ok_or(Unfit::LargeNumber)
}
