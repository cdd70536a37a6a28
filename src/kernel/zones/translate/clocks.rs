//! Terms that hold clocks. Each is split into cases, in which it is known which clocks those are.

use itertools::Itertools;

use super::{Fraction, Translator, address, whole};
use crate::kernel::zones::circuit::{FALSE, Node, NodeId, TRUE};
use crate::kernel::zones::dbm::{Clock, ORIGIN};
use crate::kernel::zones::layout::{Place, Process};
use crate::kernel::zones::{Stop, Unfit};
use crate::logic::{Op, Rational, Relation, Sort, Term};
use crate::model::VariableId;

/// Cases of one comparison or update in which clocks are chosen by `if` or by a subscript.
const MAX_CASES: usize = 4096;

/// Where `condition` holds, a term is these multiples of clocks plus `rest`.
#[derive(Clone)]
pub struct Case {
    pub condition: NodeId,
    pub clocks: Vec<(Clock, Rational)>,
    pub rest: Fraction,
}

impl Translator<'_> {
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
            return Ok(vec![self.without_clocks(TRUE, term)?]);
        }
        let mut cases = match term.op() {
            Op::Read(symbol) => self.cases_of_read(symbol.id as VariableId, term)?,
            Op::Ite => self.cases_of_conditional(term)?,
            Op::Sum(coefficients) => self.cases_of_sum(term.args(), coefficients)?,
            _ => vec![self.without_clocks(TRUE, term)?],
        };
        if cases.len() > MAX_CASES {
            return Err(Unfit::LargeInstance.into());
        }
        self.meter.spend(cases.len())?;
        cases.retain(|case| case.condition != FALSE);
        Ok(cases)
    }

    /// The case in which `term` is a plain number. If it reads a clock after all, evaluating it ends the search.
    fn without_clocks(&mut self, condition: NodeId, term: &Term) -> Result<Case, Stop> {
        Ok(Case { condition, clocks: Vec::new(), rest: self.value(term)? })
    }

    /// One for each clock that `read` may name, and one for `none`.
    fn cases_of_read(&mut self, variable: VariableId, read: &Term) -> Result<Vec<Case>, Stop> {
        let mut cases = Vec::new();
        for (condition, subscripts) in self.cells_named(read.args())? {
            if let Some(Place::Clock(clock)) = self.layout.place(variable, &subscripts) {
                cases.push(Case { condition, clocks: vec![(clock, Rational::ONE)], rest: whole(FALSE) });
            }
        }
        let names_one = self.circuit.any(cases.iter().map(|case| case.condition));
        let names_none = self.circuit.not(names_one);
        cases.push(self.without_clocks(names_none, read)?);
        Ok(cases)
    }

    fn cases_of_conditional(&mut self, term: &Term) -> Result<Vec<Case>, Stop> {
        let [condition, then, otherwise] = term.args() else { unreachable!("`if` has three parts") };
        let holds = self.node(condition)?;
        let fails = self.circuit.not(holds);
        let mut cases = Vec::new();
        for (is_taken, branch) in [(holds, then), (fails, otherwise)] {
            if is_taken == FALSE {
                continue;
            }
            for case in self.cases(branch)? {
                cases.push(Case { condition: self.circuit.all([is_taken, case.condition]), ..case });
            }
        }
        Ok(cases)
    }

    /// The last of `coefficients` is the constant. Past `MAX_CASES` the list is incomplete.
    fn cases_of_sum(&mut self, summands: &[Term], coefficients: &[Rational]) -> Result<Vec<Case>, Stop> {
        let rest = self.weighted(&[], &coefficients[summands.len()])?;
        let mut cases = vec![Case { condition: TRUE, clocks: Vec::new(), rest }];
        for (summand, coefficient) in summands.iter().zip(coefficients) {
            let own_cases = self.cases(summand)?;
            let pairs = std::mem::take(&mut cases).into_iter().cartesian_product(&own_cases);
            for (sum, own) in pairs.take(MAX_CASES + 1) {
                cases.push(self.plus(sum, own, coefficient)?);
            }
        }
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

    /// That `term` stands in `relation` to zero.
    pub(super) fn comparison(&mut self, term: &Term, relation: Relation) -> Result<NodeId, Stop> {
        let mut ways = Vec::new();
        for case in self.cases(term)? {
            let holds = self.comparison_in(&case, relation)?;
            ways.push(self.circuit.all([case.condition, holds]));
        }
        Ok(self.circuit.any(ways))
    }

    /// The same for one case, which has to be `factor * (left - right) + rest` with a positive factor, or have no clock.
    fn comparison_in(&mut self, case: &Case, relation: Relation) -> Result<NodeId, Stop> {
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
        let at_most = below(true);
        let less = below(false);
        let at_least = self.circuit.not(less);
        Ok(self.circuit.all([at_most, at_least]))
    }

    /// The reason to give where `clock` is used as zones do not allow.
    pub fn misuse_of(&self, clock: Clock) -> Unfit {
        Unfit::UseOfClock(self.layout.variable_of(self.layout.site_of_clock(clock)).name.clone())
    }
}
