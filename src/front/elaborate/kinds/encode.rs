//! From terms in which each kind numbers its processes from 1, to terms about the ids 1 to N.
//!
//! A number becomes an id by a map that keeps the order. It shifts the processes of the kind to their range, keeps
//! `none` and all below it, and moves what is too large past N. So a subscript outside its kind reads an arbitrary
//! value, a write through it does nothing, and no pointer can store it, just as with one kind.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::source::Span;
use crate::front::elaborate::{Checked, Elaborator};
use crate::logic::{Op, Rational, Term};
use crate::model::{Binder, Conjunct, Fact, KindId, Kinds, Response, Runs, Transition, Update, VariableId};

impl Elaborator<'_> {
    /// A formula or a number that is written at `span`, as the model has it.
    pub fn encoded(&mut self, term: Term, span: &Span) -> Checked<Term> {
        if !self.model.kinds.are_several() {
            return Ok(term);
        }
        let encoded = Encoder::new(self).term(&term);
        self.spend(self.cost(&encoded), span)?;
        Ok(encoded)
    }

    /// That each of `binders` is of its kind.
    fn in_range<'b>(&self, binders: impl IntoIterator<Item = &'b Binder>) -> Term {
        let encoder = Encoder::new(self);
        Term::all(binders.into_iter().map(|binder| encoder.in_range(binder.id)))
    }

    /// Encodes the updates of a written transition, and keeps its movers and choices within their kinds. The first
    /// `placed` movers need no guard, as their location says what they are.
    pub fn encode_transition(&mut self, transition: &mut Transition, placed: usize) -> Checked<()> {
        if !self.model.kinds.are_several() {
            return Ok(());
        }
        let mut encoder = Encoder::new(self);
        transition.updates = transition.updates.iter().map(|update| encoder.update(update)).collect();

        let choices = transition.choices.iter().map(|&choice| self.well_typed(&self.model.variables[choice]));
        let formula = self.in_range(&transition.movers[placed..]).and(&Term::all(choices));
        if !formula.is_true() {
            // First, so that no other guard reads an idle cell.
            transition.guards.insert(0, Fact { formula, span: transition.span.clone() });
        }
        let terms = transition.updates.iter().flat_map(|update| update.subscripts.iter().chain([&update.condition]));
        self.spend(terms.map(|term| self.cost(term)).sum(), &transition.span)?;
        self.spend_on(transition)
    }

    /// Encodes a piece of a property. That its binders are in range becomes part of each premise.
    pub fn encode_conjunct(&mut self, conjunct: &mut Conjunct) -> Checked<()> {
        if !self.model.kinds.are_several() {
            return Ok(());
        }
        let all_of = |premises: &[Fact]| Term::all(premises.iter().map(|premise| premise.formula.clone()));
        let denies_its_premises = !conjunct.premises.is_empty() && conjunct.formula == all_of(&conjunct.premises).not();
        let in_range = self.in_range(&conjunct.binders);
        for premise in &mut conjunct.premises {
            premise.formula = in_range.and(&self.encoded(premise.formula.clone(), &premise.span)?);
        }
        conjunct.formula = if denies_its_premises {
            all_of(&conjunct.premises).not()
        } else {
            in_range.implies(&self.encoded(conjunct.formula.clone(), &conjunct.span)?)
        };
        Ok(())
    }

    /// Encodes the bound of a claim about runs, and makes the claim only of binders that are in range.
    pub fn encode_response(&mut self, claim: &mut Response) -> Checked<()> {
        if !self.model.kinds.are_several() {
            return Ok(());
        }
        let in_range = self.in_range(&claim.binders);
        match &mut claim.premise {
            Some(premise) => premise.formula = in_range.and(&premise.formula),
            None => claim.response.formula = in_range.implies(&claim.response.formula),
        }
        if let Runs::Within(bound) = &mut claim.runs {
            bound.formula = self.encoded(bound.formula.clone(), &bound.span)?;
        }
        Ok(())
    }
}

struct Encoder<'e> {
    elaborator: &'e Elaborator<'e>,
    kinds: &'e Kinds,
    done: FxHashMap<Term, Term>,
    done_as_id: FxHashMap<(Term, KindId), Term>,
}

impl<'e> Encoder<'e> {
    fn new(elaborator: &'e Elaborator<'e>) -> Self {
        Self {
            elaborator,
            kinds: &elaborator.model.kinds,
            done: FxHashMap::default(),
            done_as_id: FxHashMap::default(),
        }
    }

    fn in_range(&self, binder: u32) -> Term {
        self.kinds.contains(self.kinds.ranges[&binder], &Term::bound(binder))
    }

    fn update(&mut self, update: &Update) -> Update {
        let in_range = Term::all(update.binders.iter().map(|&binder| self.in_range(binder)));
        let value = match self.kinds.target(update.variable) {
            Some(kind) => self.id(&update.value, kind),
            None => self.term(&update.value),
        };
        Update {
            condition: in_range.and(&self.term(&update.condition)),
            subscripts: self.subscripts(update.variable, &update.subscripts),
            value,
            ..update.clone()
        }
    }

    /// A term with the same value. A process in it remains its number within its kind.
    fn term(&mut self, term: &Term) -> Term {
        if let Some(known) = self.done.get(term) {
            return known.clone();
        }
        let encoded = match (self.elaborator.id_kind(term), term.op(), term.args()) {
            (Some(kind), ..) => self.number(term, kind),
            (_, Op::Read(_), _) => self.read(term),
            (_, Op::Eq | Op::Less, [a, b]) => match self.common_kind(a, b) {
                Some(kind) => term.with_args([self.id(a, kind), self.id(b, kind)]),
                None => term.with_args([self.term(a), self.term(b)]),
            },
            (_, &Op::Forall(binder), [body]) => {
                Term::forall_with_neighbours(&[binder], self.in_range(binder).implies(&self.term(body)), false)
            }
            (_, &Op::Count(binder), [body]) => Term::count(binder, self.in_range(binder).and(&self.term(body))),
            (_, _, args) => term.with_args(args.iter().map(|arg| self.term(arg)).collect_vec()),
        };
        self.done.insert(term.clone(), encoded.clone());
        encoded
    }

    /// A kind among whose ids `a` and `b` are best compared. Any would be right, as the map to ids keeps the order.
    fn common_kind(&self, a: &Term, b: &Term) -> Option<KindId> {
        let kinds = [a, b].map(|side| self.elaborator.kind_of(side));
        let is_id = |side: &Term, kind: Option<KindId>| side.sort().is_id() && (kind.is_some() || side.is_false());
        kinds[0].or(kinds[1]).filter(|_| is_id(a, kinds[0]) && is_id(b, kinds[1]))
    }

    /// The number within `kind` of a binder or a pointer.
    fn number(&mut self, term: &Term, kind: KindId) -> Term {
        let id = self.id(term, kind);
        if kind == 0 {
            return id;
        }
        Term::ite(&id.equals(&Term::none()), Term::int(0), id.minus(&self.kinds.offset(kind)))
    }

    /// The id of the process of this kind whose number is `term`.
    fn id(&mut self, term: &Term, kind: KindId) -> Term {
        if let Some(known) = self.done_as_id.get(&(term.clone(), kind)) {
            return known.clone();
        }
        let is_of_kind = self.elaborator.id_kind(term) == Some(kind);
        let id = match (term.op(), term.args()) {
            (Op::Bound(_), _) if is_of_kind => term.clone(),
            (Op::Read(_), _) if is_of_kind => self.read(term),
            (Op::Ite, [test, then, otherwise]) => {
                Term::ite(&self.term(test), self.id(then, kind), self.id(otherwise, kind))
            }
            _ => {
                let number = self.term(term);
                self.shifted(&number, kind).into_id_if_whole()
            }
        };
        self.done_as_id.insert((term.clone(), kind), id.clone());
        id
    }

    /// The map from numbers within `kind` to ids.
    fn shifted(&self, number: &Term, kind: KindId) -> Term {
        let size = self.kinds.size(kind);
        let inside = number.plus(&self.kinds.offset(kind));
        let beyond = number.plus(&Term::size().minus(&size));
        // Every kind has a first process.
        let surely_fits = number.as_value().is_some_and(|value| *value <= Rational::ONE);
        let positive = if surely_fits { inside } else { Term::ite(&number.at_most(&size), inside, beyond) };
        Term::ite(&number.at_most(&Term::none()), number.clone(), positive)
    }

    fn subscripts(&mut self, variable: VariableId, subscripts: &[Term]) -> Vec<Term> {
        let kinds = self.kinds.subscripts(variable);
        subscripts.iter().zip_eq(kinds).map(|(subscript, &kind)| self.id(subscript, kind)).collect()
    }

    /// What is read through `none` is any value of the sort. One that is outside the type counts as the plainest.
    fn read(&mut self, read: &Term) -> Term {
        let variable = read.as_symbol().expect("it is a read").id as VariableId;
        let subscripts = self.subscripts(variable, read.args());
        let is_in_state = subscripts.iter().all(Term::names_a_process);
        let value = read.with_args(subscripts);
        match (self.kinds.target(variable), self.kinds.idle_location(read.sort())) {
            _ if is_in_state => value,
            (Some(kind), _) => Term::ite(&self.kinds.contains(kind, &value), value.clone(), Term::none()),
            (_, Some(idle)) => Term::ite(&value.equals(&idle), Term::member(read.sort(), 0), value.clone()),
            _ => value,
        }
    }
}
