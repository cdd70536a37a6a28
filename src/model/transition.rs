//! Discrete transitions.

use super::{Binder, Fact, VariableId};
use crate::base::source::Span;
use crate::logic::{BinderId, Memo, Op, Term};

/// Leaving and entering locations are among the guards and the updates.
#[derive(Clone, Debug)]
pub struct Transition {
    /// Unique in the model.
    pub name: String,
    pub span: Span,
    /// Pairwise distinct processes, free in the guards and the updates.
    pub movers: Vec<Binder>,
    pub choices: Vec<VariableId>,
    pub guards: Vec<Fact>,
    /// All read the old state. Where two write one cell, the later wins.
    pub updates: Vec<Update>,
    /// The written edges that it is made of, for drawings and messages.
    pub edges: Vec<Edge>,
    /// For a broadcast, the written transitions that may receive it.
    pub receivers: Vec<Receiver>,
}

/// A written transition that receives a broadcast. Whether it is taken shows in no guard, as the sender never waits.
#[derive(Clone, Debug)]
pub struct Receiver {
    /// With its automaton, if that exists once: `gate: up -> down`.
    pub title: String,
    pub span: Span,
    /// Some party takes it in this step. Like a guard, this reads the old state, the movers and the step's choices.
    pub taken: Term,
}

/// A written transition of an automaton.
#[derive(Clone, Debug)]
pub struct Edge {
    pub automaton: usize,
    pub title: String,
    pub sources: Vec<usize>,
    /// `None` stays put.
    pub target: Option<usize>,
    pub span: Span,
    /// A step on a label lists every edge with that label. This says that the automaton, or its copy `OWN`, takes this
    /// one. Like a guard, it reads the old state and the step's choices.
    pub taken: Option<Term>,
}

/// For all `binders` that meet `condition`. A write through an id that is no process does nothing.
#[derive(Clone, Debug)]
pub struct Update {
    pub variable: VariableId,
    /// Each is one of the subscripts.
    pub binders: Vec<BinderId>,
    pub condition: Term,
    pub subscripts: Vec<Term>,
    pub value: Term,
}

impl Transition {
    /// A transition that is always enabled and does nothing.
    pub fn empty(name: String, span: &Span) -> Self {
        Self {
            name,
            span: span.clone(),
            movers: Vec::new(),
            choices: Vec::new(),
            guards: Vec::new(),
            updates: Vec::new(),
            edges: Vec::new(),
            receivers: Vec::new(),
        }
    }

    /// The conjunction of its guards.
    pub fn guard(&self) -> Term {
        Term::all(self.guards.iter().map(|guard| guard.formula.clone()))
    }
}

impl Update {
    /// One of its terms, with the binders set to match the cell with these subscripts.
    fn at(&self, term: &Term, cell: &[Term]) -> Term {
        let position = |binder| self.subscripts.iter().position(|subscript| *subscript.op() == Op::Bound(binder));
        let processes =
            self.binders.iter().map(|&binder| cell[position(binder).expect("binders are subscripts")].clone());
        term.bind(&self.binders, &processes.collect::<Vec<_>>())
    }

    /// The formula that says that it writes the cell with these subscripts.
    pub fn writes(&self, cell: &[Term]) -> Term {
        let same_cell = self.subscripts.iter().zip(cell).map(|(written, read)| self.at(written, cell).equals(read));
        Term::all(same_cell.chain([self.at(&self.condition, cell)]))
    }

    /// The same update with `map` applied to its condition, its value and its subscripts.
    pub fn map_terms(&self, mut map: impl FnMut(&Term) -> Term) -> Self {
        let condition = map(&self.condition);
        let value = map(&self.value);
        Self { condition, value, subscripts: self.subscripts.iter().map(map).collect(), ..self.clone() }
    }
}

/// What `updates` leave in `cell`, whose subscripts are processes.
pub fn value_after(updates: &[Update], cell: &Term) -> Term {
    let variable = cell.as_symbol().expect("a cell reads a variable").id as VariableId;
    let mut value = cell.clone();
    for update in updates.iter().filter(|update| update.variable == variable) {
        let applies = update.writes(cell.args());
        if !applies.is_false() {
            value = Term::ite(&applies, update.at(&update.value, cell.args()), value);
        }
    }
    value
}

/// `term` after a step, as a term about the state before it. `inside` gives the new content of a
/// cell whose subscripts are processes, and `outside` of one whose subscripts are not.
pub fn apply_updates(term: &Term, inside: &mut impl FnMut(&Term) -> Term, outside: &impl Fn(&Term) -> Term) -> Term {
    apply_once(term, inside, outside, &mut Memo::default())
}

fn apply_once(
    term: &Term,
    inside: &mut impl FnMut(&Term) -> Term,
    outside: &impl Fn(&Term) -> Term,
    done: &mut Memo<Term>,
) -> Term {
    if !term.has_read() {
        return term.clone();
    }
    if let Some(known) = done.get(term) {
        return known;
    }
    let mut apply = |arg: &Term| apply_once(arg, inside, outside, done);
    let after = if term.as_symbol().is_none() {
        term.map_args(apply)
    } else {
        let subscripts: Vec<Term> = term.args().iter().map(&mut apply).collect();
        read_after(term, &subscripts, inside, outside)
    };
    done.keep(term, after)
}

/// The variable of `read` after the step, at `subscripts`, which are already terms about the state before it.
fn read_after(
    read: &Term,
    subscripts: &[Term],
    inside: &mut impl FnMut(&Term) -> Term,
    outside: &impl Fn(&Term) -> Term,
) -> Term {
    // A quantifier inside a subscript would have no one polarity, so its `if` moves outside.
    if let Some(choice) = subscripts.iter().find_map(Term::quantified_choice) {
        let [then, otherwise] = [1, 2].map(|branch| {
            let narrowed: Vec<Term> =
                subscripts.iter().map(|subscript| subscript.replace(choice, &choice.args()[branch])).collect();
            read_after(read, &narrowed, inside, outside)
        });
        return Term::ite(&choice.args()[0], then, otherwise);
    }
    let cell = read.with_args(subscripts.iter().cloned());
    let in_range = Term::all(cell.args().iter().map(Term::is_process));
    if in_range.is_true() { inside(&cell) } else { Term::ite(&in_range, inside(&cell), outside(&cell)) }
}
