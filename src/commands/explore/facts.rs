//! A counterexample as facts about named processes, and those facts as text.

use itertools::Itertools;

use super::command::Selector;
use super::slots::Slots;
use crate::base::source::{InputError, Source};
use crate::front::network::Network;
use crate::front::syntax::ast::Property;
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::front::syntax::{parse_formula, unparse};
use crate::interpreter::{Arbitrary, Instance, State};
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::model::{Model, PropertyKind};
use crate::outcome::FailedStep;

/// A state that satisfies the properties and the lemmas, from which one step breaks one of them.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The property or lemma that the step breaks.
    pub broken: String,
    /// What the facts call processes 1, 2, and so on.
    pub processes: Vec<String>,
    /// What is true before the step. Their numbers count from 1.
    pub facts: Vec<Fact>,
    /// The step, with values, as the interpreter has replayed it.
    pub values: FailedStep,
    pub(super) state: State,
    pub(super) slots: Slots,
}

/// Something that is true in a counterexample.
#[derive(Clone, Debug)]
pub struct Fact {
    /// As a `.rha` formula.
    pub text: String,
    /// Why it is listed.
    pub group: Group,
    /// Whether it is part of the conjecture.
    pub kept: bool,
    /// With a slot for each process.
    pub(super) term: Term,
}

/// Why a fact is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Group {
    /// It gives a location, a flag or a pointer.
    State,
    /// The step needs it of the numbers, to be taken and to break the property.
    Needed,
    /// It is some other relation between the numbers.
    Relation,
    /// The user named it.
    Added,
}

impl Fact {
    pub(super) fn new(model: &Model, slots: &Slots, term: Term, group: Group) -> Self {
        Self { text: slots.written(model, &term).to_string(), group, kept: true, term }
    }
}

impl Counterexample {
    /// The kept facts.
    pub(super) fn cube(&self) -> Cube {
        self.slots.cube(self.facts.iter().filter(|fact| fact.kept).map(|fact| fact.term.clone()))
    }

    pub(super) fn conjecture(&self, model: &Model) -> Expr {
        unparse(model, &self.cube().denial())
    }

    /// The positions of the facts that `selectors` name. True ones that were not listed are added.
    pub(super) fn find_all(&mut self, selectors: &[Selector], network: &Network) -> Result<Vec<usize>, InputError> {
        let listed = self.facts.len();
        let mut found = Vec::new();
        for selector in selectors {
            match selector {
                Selector::Numbers(range) => {
                    if let Some(number) = [range.start(), range.end()].into_iter().find(|k| !(1..=listed).contains(k)) {
                        return Err(InputError::new(format!("there is no fact {number}: they run from 1 to {listed}")));
                    }
                    found.extend(range.clone().map(|number| number - 1));
                }
                Selector::Text(text) => {
                    for term in self.read(text, network)? {
                        found.push(self.position_of(term, &network.model));
                    }
                }
            }
        }
        Ok(found)
    }

    /// Where `term` is among the facts. If it is not, it joins them.
    fn position_of(&mut self, term: Term, model: &Model) -> usize {
        if let Some(position) = self.facts.iter().position(|fact| fact.term == term) {
            return position;
        }
        self.facts.push(Fact { kept: false, ..Fact::new(model, &self.slots, term, Group::Added) });
        self.facts.len() - 1
    }

    /// The conjuncts of a formula about the named processes, which must be true.
    fn read(&self, text: &str, network: &Network) -> Result<Vec<Term>, InputError> {
        let written = parse_formula(&Source::new("<fact>", text))?;
        let span = written.span.clone();
        let term = self.elaborate(written, network)?;
        if term.has_bound() {
            return Err(span.error("a fact has no quantifier").with_help("`lemma FORMULA` takes any formula"));
        }
        if term.is_true() {
            return Err(span.error("this is always true, as the named processes are distinct"));
        }
        let n = self.values.n;
        let here = term.fill_slots(&(1..=n).map(Term::id).collect_vec());
        if !Instance::new(&network.model, n).holds(&here, &self.state, &Arbitrary::plain()) {
            let help = "name what is true in it: the conjecture denies that. `values` shows the state";
            return Err(span.error("this is false in the counterexample").with_help(help));
        }
        Ok(term.conjuncts())
    }

    /// `written`, with a slot for each named process. The front end takes only closed formulas, so it gets the names
    /// as the binders of a lemma.
    fn elaborate(&self, written: Expr, network: &Network) -> Result<Term, InputError> {
        let span = written.span.clone();
        let formula = Expr::new(Kind::Forall(self.slots.names.clone()), [written], &span);
        let property = Property { name: Name::new("fact", &span), kind: PropertyKind::Lemma, formula };
        let stated = network.with_properties(vec![property])?;
        let slots = (0..self.values.n).map(Term::slot).collect_vec();
        let mut conjuncts = Vec::new();
        for conjunct in &stated.model.properties[0].conjuncts {
            let binders = conjunct.binders[..slots.len()].iter().map(|binder| binder.id).collect_vec();
            conjuncts.push(self.slots.given_kinds(conjunct.formula.bind(&binders, &slots)));
        }
        Ok(Term::all(conjuncts))
    }
}
