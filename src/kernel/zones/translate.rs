//! From the terms of a model to the nodes of one instance.

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::circuit::{Circuit, FALSE, Node, NodeId, TRUE};
use super::dbm::{Clock, ORIGIN};
use super::layout::{Layout, Place, Process};
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::base::meter::Meter;
use crate::logic::{BinderId, Op, Rational, Relation, Sort, Term};
use crate::model::{Stuck, VariableId};

/// Terms that are translated, counted once for each value of their binders.
const MAX_TRANSLATED: usize = 20_000_000;
/// Cases of one comparison or update in which clocks are chosen by `if` or by a subscript.
const MAX_CASES: usize = 4096;

/// The number `node / denominator`.
#[derive(Clone, Copy)]
pub struct Fraction {
    pub node: NodeId,
    pub denominator: i64,
}

/// Where `condition` holds, a term is these multiples of clocks plus `rest`.
#[derive(Clone)]
pub struct Case {
    pub condition: NodeId,
    pub clocks: Vec<(Clock, Rational)>,
    pub rest: Fraction,
}

type Bindings = SmallVec<[(BinderId, Process); 4]>;

pub struct Translator<'t> {
    pub circuit: Circuit,
    pub layout: &'t Layout<'t>,
    /// While the initial states are sought, each cell is a choice.
    pub is_start: bool,
    bindings: Bindings,
    /// By the address of the term, which is kept so that no other takes it. Comparing two terms can take long.
    known: FxHashMap<(usize, Bindings), (Term, Fraction)>,
    has_clock: FxHashMap<usize, (Term, bool)>,
    meter: Meter<'t>,
}

pub fn address(term: &Term) -> usize {
    std::ptr::from_ref(term.op()).addr()
}

fn whole(node: NodeId) -> Fraction {
    Fraction { node, denominator: 1 }
}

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
            Op::Read(_) if self.layout.model.stuck(term).is_some() => self
                .circuit
                .add(Node::Stuck { needs_time_to_stop: self.layout.model.stuck(term) == Some(Stuck::Timelock) }),
            Op::Read(symbol) => {
                let variable = &self.layout.model.variables[symbol.id as VariableId];
                let subscripts = self.nodes(args)?;
                let node = self.read(variable.id, subscripts);
                return Ok(Fraction { node, denominator: self.layout.unit(variable) });
            }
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
            Op::Product => {
                let mut product = whole(TRUE);
                for factor in args {
                    let factor = self.value(factor)?;
                    product.node = self.circuit.product(product.node, factor.node);
                    let denominator = product.denominator.checked_mul(factor.denominator);
                    product.denominator = denominator.ok_or(Unfit::LargeNumber)?;
                }
                return Ok(product);
            }
            Op::Compare(relation) => {
                let mut cases = Vec::new();
                for case in self.cases(&args[0])? {
                    let holds = self.comparison(&case, *relation)?;
                    cases.push(self.circuit.all([case.condition, holds]));
                }
                self.circuit.any(cases)
            }
        };
        Ok(whole(node))
    }

    fn instances(&mut self, binder: BinderId, body: &Term) -> Result<Vec<NodeId>, Stop> {
        (1..=self.layout.n as Process).map(|process| self.with(&[binder], &[process], |each| each.node(body))).collect()
    }

    /// Leaves out what follows a `decisive` one.
    fn nodes_until(&mut self, terms: &[Term], decisive: NodeId) -> Result<Vec<NodeId>, Stop> {
        let nodes = terms.iter().map(|term| self.node(term));
        nodes.take_while_inclusive(|node| node.as_ref().is_ok_and(|&node| node != decisive)).collect()
    }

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
        match (self.layout.place(variable, &numbers), subscripts.get(numbers.len())) {
            (None, _) => self.circuit.add(arbitrary),
            (Some(_), Some(&index)) => {
                let options = (1..=self.layout.n as Process).map(|process| {
                    let mut narrowed = subscripts.clone();
                    narrowed[numbers.len()] = self.circuit.number(process);
                    self.read(variable, narrowed)
                });
                let options = options.collect();
                let otherwise = self.circuit.add(arbitrary);
                self.circuit.add(Node::Select { index, first: 1, options, otherwise })
            }
            (Some(Place::Fixed(value)), None) => self.circuit.number(value),
            (Some(Place::Cell(cell)), None) if !self.is_start => self.circuit.add(Node::Cell(cell)),
            (Some(_), None) => self.circuit.add(arbitrary),
        }
    }

    /// The cells that `subscripts` may name, each with the condition that they do.
    pub fn cells_named(&mut self, subscripts: &[Term]) -> Result<Vec<(NodeId, Vec<Process>)>, Stop> {
        let mut named = vec![(TRUE, Vec::new())];
        for subscript in self.nodes(subscripts)? {
            let processes = match self.circuit.as_number(subscript) {
                Some(id) => id.max(1)..=id.min(self.layout.n as Process),
                None => 1..=self.layout.n as Process,
            };
            for ((condition, earlier), process) in std::mem::take(&mut named).into_iter().cartesian_product(processes) {
                self.meter.spend(1)?;
                let number = self.circuit.number(process);
                let matches = self.circuit.equals(subscript, number);
                named.push((self.circuit.all([condition, matches]), [earlier, vec![process]].concat()));
            }
        }
        Ok(named)
    }

    /// Whether a clock is a summand of `term`, or of a branch of it.
    fn has_clock(&mut self, term: &Term) -> bool {
        if term.sort() != Sort::Real {
            return false;
        }
        if let Some((_, known)) = self.has_clock.get(&address(term)) {
            return *known;
        }
        let has_clock = self.layout.model.moving(term).is_some() || term.args().iter().any(|arg| self.has_clock(arg));
        self.has_clock.insert(address(term), (term.clone(), has_clock));
        has_clock
    }

    /// A number that may hold clocks. In any state just one of the cases applies.
    pub fn cases(&mut self, term: &Term) -> Result<Vec<Case>, Stop> {
        if !self.has_clock(term) {
            return Ok(vec![Case { condition: TRUE, clocks: Vec::new(), rest: self.value(term)? }]);
        }
        let args = term.args();
        let mut cases = Vec::new();
        match term.op() {
            Op::Read(symbol) => {
                let variable = symbol.id as VariableId;
                for (condition, subscripts) in self.cells_named(args)? {
                    let Some(Place::Clock(clock)) = self.layout.place(variable, &subscripts) else { continue };
                    cases.push(Case { condition, clocks: vec![(clock, Rational::ONE)], rest: whole(FALSE) });
                }
                let names_one = self.circuit.any(cases.iter().map(|case| case.condition));
                cases.push(Case {
                    condition: self.circuit.not(names_one),
                    clocks: Vec::new(),
                    rest: self.value(term)?,
                });
            }
            Op::Ite => {
                let condition = self.node(&args[0])?;
                for (taken, branch) in [(condition, &args[1]), (self.circuit.not(condition), &args[2])] {
                    for case in if taken == FALSE { Vec::new() } else { self.cases(branch)? } {
                        cases.push(Case { condition: self.circuit.all([taken, case.condition]), ..case });
                    }
                }
            }
            Op::Sum(coefficients) => {
                let rest = self.weighted(&[], &coefficients[args.len()])?;
                cases.push(Case { condition: TRUE, clocks: Vec::new(), rest });
                for (arg, coefficient) in args.iter().zip(coefficients) {
                    let summands = self.cases(arg)?;
                    let pairs = std::mem::take(&mut cases).into_iter().cartesian_product(&summands);
                    for (sum, summand) in pairs.take(MAX_CASES + 1) {
                        cases.push(self.plus(sum, summand, coefficient)?);
                    }
                }
            }
            _ => cases.push(Case { condition: TRUE, clocks: Vec::new(), rest: self.value(term)? }),
        }
        if cases.len() > MAX_CASES {
            return Err(Unfit::LargeInstance.into());
        }
        self.meter.spend(cases.len())?;
        cases.retain(|case| case.condition != FALSE);
        Ok(cases)
    }

    /// `sum + factor * summand`, where both apply.
    fn plus(&mut self, sum: Case, summand: &Case, factor: &Rational) -> Result<Case, Stop> {
        let mut clocks = sum.clocks;
        for (clock, coefficient) in &summand.clocks {
            match clocks.iter_mut().find(|(known, _)| known == clock) {
                Some((_, total)) => *total = &*total + &(coefficient * factor),
                None => clocks.push((*clock, coefficient * factor)),
            }
        }
        clocks.retain(|(_, coefficient)| !coefficient.is_zero());
        let rest = self.weighted(&[(sum.rest, Rational::ONE), (summand.rest, factor.clone())], &Rational::ZERO)?;
        Ok(Case { condition: self.circuit.all([sum.condition, summand.condition]), clocks, rest })
    }

    /// That the value of `case` stands in `relation` to zero.
    fn comparison(&mut self, case: &Case, relation: Relation) -> Result<NodeId, Stop> {
        let mut clocks = case.clocks.clone();
        clocks.sort_by(|a, b| b.1.cmp(&a.1));
        let (left, right, factor) = match &clocks[..] {
            [] if relation == Relation::Eq => return Ok(self.circuit.is_zero(case.rest.node)),
            [] => {
                let excess = self.circuit.sum([(case.rest.node, 1)], (relation == Relation::Lt).into());
                return Ok(self.circuit.at_most_zero(excess));
            }
            [(clock, factor)] if factor.sign().is_gt() => (*clock, ORIGIN, factor.clone()),
            [(clock, factor)] => (ORIGIN, *clock, -factor),
            [(left, factor), (right, opposite)] if *factor == -opposite => (*left, *right, factor.clone()),
            [(clock, _), ..] => return Ok(self.circuit.refuse(self.misuse_of(*clock))),
        };
        let limit = self.weighted(&[(case.rest, &Rational::from(-1) / &factor)], &Rational::ZERO)?;
        let limit = self.in_units(limit, self.layout.scale)?;
        let mut below = |is_weak| self.circuit.add(Node::Clocks { left, right, is_weak, limit });
        if relation != Relation::Eq {
            return Ok(below(relation == Relation::Le));
        }
        let [at_most, less] = [true, false].map(below);
        let at_least = self.circuit.not(less);
        Ok(self.circuit.all([at_most, at_least]))
    }

    pub fn misuse_of(&self, clock: Clock) -> Unfit {
        Unfit::UseOfClock(self.layout.variable_of(self.layout.site_of_clock(clock)).name.clone())
    }
}

fn common_multiple(a: i64, b: i64) -> Result<i64, Unfit> {
    (a / a.gcd(&b)).checked_mul(b).ok_or(Unfit::LargeNumber)
}
