//! From a term about the ids 1 to N, to one in which each kind numbers its processes from 1.
//!
//! A quantifier becomes one for each kind. Knowing the kind of a binder settles its comparisons with the ends of the
//! ranges, and which cells are idle, so that most cases vanish. The result is read back before anything rests on it.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::logic::{BinderId, Frame, Linear, Op, Sort, Symbol, Term};
use crate::model::{KindId, Model, VariableId, kindless};

/// The frame of an idle cell whose value is not known.
const IDLE: Frame = Frame::State(1);

/// `term` by kinds. Its free binders are 0, 1, ..., and have the kinds in `free`.
pub(super) fn by_kinds(model: &Model, term: &Term, free: &[KindId]) -> Term {
    let decoded = Decoder { model, binders: (0..).zip(free.iter().copied()).collect() }.term(term);
    decoded.weakened_without(&|part| part.as_symbol().is_some_and(|symbol| symbol.frame == IDLE))
}

/// The binder that stands for `binder` where that is of this kind.
pub(super) fn binder_in(model: &Model, binder: BinderId, kind: KindId) -> BinderId {
    binder * model.kinds.all.len().max(1) as BinderId + kind as BinderId
}

/// The kind of a binder that [`binder_in`] has made. `None` unless there are several.
pub(super) fn kind_of_binder(model: &Model, binder: BinderId) -> Option<KindId> {
    (binder as usize).checked_rem(model.kinds.all.len())
}

/// The kind whose size `symbol` stands for. Such symbols come after the variables.
pub(super) fn sized_kind(model: &Model, symbol: Symbol) -> Option<KindId> {
    (symbol.id as usize).checked_sub(model.variables.len())
}

/// A process of a known kind, or `none`.
struct Process {
    kind: KindId,
    number: Term,
}

impl Process {
    fn none(kind: KindId) -> Self {
        Self { kind, number: Term::none() }
    }
}

struct Decoder<'m> {
    model: &'m Model,
    /// The binders in scope, the innermost last.
    binders: Vec<(BinderId, KindId)>,
}

impl Decoder<'_> {
    fn size(&self, kind: KindId) -> Term {
        Term::read(Symbol { id: (self.model.variables.len() + kind) as u32, frame: Frame::NOW }, Sort::Int, [])
    }

    fn offset(&self, kind: KindId) -> Term {
        Term::total((0..kind).map(|earlier| self.size(earlier)))
    }

    fn is_last(&self, process: &Process) -> bool {
        process.number == self.size(process.kind)
    }

    fn is_none(&self, process: &Process) -> Term {
        if self.is_last(process) { Term::truth(false) } else { process.number.equals(&Term::none()) }
    }

    /// A term with the same value.
    fn term(&mut self, term: &Term) -> Term {
        if let Some(process) = self.process(term) {
            let id = process.number.plus(&self.offset(process.kind));
            return if process.kind == 0 { id } else { Term::ite(&self.is_none(&process), Term::int(0), id) };
        }
        match (term.op(), term.args()) {
            (Op::Read(_), _) => self.read(term),
            (Op::Value(value), _) => Term::value(value.clone(), self.written_sort(term.sort())),
            (Op::Eq | Op::Less, [a, b]) => self.relation(term, a, b),
            (Op::Compare(relation), [sum]) => {
                let sum = self.term(sum);
                self.unmixed(&sum, None).compare(*relation)
            }
            (&Op::Forall(binder), [body]) => {
                let cases = self.cases(binder, body);
                Term::all(cases.into_iter().map(|(_, binder, body)| Term::forall(&[binder], body)))
            }
            (&Op::Count(binder), [body]) => {
                let cases = self.cases(binder, body);
                Term::total(cases.into_iter().map(|(kind, binder, body)| match body.mentions_binder(binder) {
                    true => Term::count(binder, body),
                    false => Term::ite(&body, self.size(kind), Term::int(0)),
                }))
            }
            (_, args) => term.with_args(args.iter().map(|arg| self.term(arg)).collect_vec()),
        }
    }

    /// For each kind, the binder of that kind and what `body` says of it.
    fn cases(&mut self, binder: BinderId, body: &Term) -> Vec<(KindId, BinderId, Term)> {
        let mut cases = Vec::new();
        for kind in 0..self.model.kinds.all.len() {
            self.binders.push((binder, kind));
            cases.push((kind, binder_in(self.model, binder, kind), self.term(body)));
            self.binders.pop();
        }
        cases
    }

    /// The process that `id` is, if its form tells the kind.
    fn process(&mut self, id: &Term) -> Option<Process> {
        let kinds = &self.model.kinds;
        if let Some(kind) = kinds.all.iter().position(|kind| kind.last == *id) {
            return Some(Process { kind, number: self.size(kind) });
        }
        match (id.op(), id.args()) {
            (&Op::Bound(binder), _) => {
                let &(_, kind) = self.binders.iter().rfind(|(own, _)| *own == binder)?;
                Some(Process { kind, number: Term::bound(binder_in(self.model, binder, kind)) })
            }
            (Op::Read(symbol), _) => {
                let kind = kinds.target(symbol.id as VariableId)?;
                Some(Process { kind, number: self.read(id) })
            }
            (Op::Ite, [test, then, otherwise]) if id.sort().is_id() => {
                let test = self.term(test);
                let branch = test.as_value().map(|_| if test.is_true() { then } else { otherwise })?;
                self.process(branch)
            }
            _ => None,
        }
    }

    /// `atom`, which is `a = b` or `a < b`.
    fn relation(&mut self, atom: &Term, a: &Term, b: &Term) -> Term {
        let is_equation = *atom.op() == Op::Eq;
        let (a, b) = match (self.process(a), self.process(b)) {
            (Some(a), Some(b)) => (a, b),
            (Some(a @ Process { kind, .. }), None) if b.is_false() => (a, Process::none(kind)),
            (None, Some(b)) if a.is_false() => (Process::none(b.kind), b),
            _ => return self.relation_of_values(atom, a, b),
        };
        let [a_is_none, b_is_none] = [&a, &b].map(|process| self.is_none(process));
        match a.kind.cmp(&b.kind) {
            _ if is_equation && (a.kind != b.kind || a_is_none.is_true() || b_is_none.is_true()) => {
                a_is_none.and(&b_is_none)
            }
            _ if is_equation => a.number.equals(&b.number),
            _ if a_is_none.is_true() || b_is_none.is_true() => b_is_none.not(),
            Ordering::Less => b_is_none.not(),
            Ordering::Greater => a_is_none.and(&b_is_none.not()),
            Ordering::Equal if self.is_last(&a) => Term::truth(false),
            Ordering::Equal => a.number.less(&b.number),
        }
    }

    /// `atom`, which is `a = b` or `a < b` for sides that are not two processes.
    fn relation_of_values(&mut self, atom: &Term, a: &Term, b: &Term) -> Term {
        let sides = [self.term(a), self.term(b)];
        if let Some(idle) = self.model.kinds.idle_location(a.sort())
            && sides.iter().any(|side| side.op() == idle.op())
        {
            return Term::truth(sides[0] == sides[1]);
        }
        let compared = atom.with_args(sides);
        let (atom, positive) = compared.atom();
        match atom.op() {
            Op::Compare(relation) => self.unmixed(&atom.args()[0], None).compare(*relation).with_sign(positive),
            _ => compared,
        }
    }

    /// `sort` without the idle location.
    fn written_sort(&self, sort: Sort) -> Sort {
        match sort {
            Sort::Enum { id, size } if self.model.kinds.idle_location(sort).is_some() => {
                Sort::Enum { id, size: size - 1 }
            }
            _ => sort,
        }
    }

    fn read(&mut self, read: &Term) -> Term {
        let symbol = read.as_symbol().expect("it is a read");
        let variable = &self.model.variables[symbol.id as usize];
        let mut is_idle = false;
        let mut subscripts = Vec::new();
        for (subscript, &kind) in read.args().iter().zip(self.model.kinds.subscripts(variable.id)) {
            subscripts.push(match self.process(subscript) {
                Some(process) => {
                    is_idle |= process.kind != kind;
                    process.number
                }
                None if subscript.is_false() => Term::none(),
                None => {
                    let number = self.term(subscript).minus(&self.offset(kind));
                    self.unmixed(&number, Some(kind)).to_term()
                }
            });
        }
        if !is_idle {
            Term::read(symbol, self.written_sort(read.sort()), subscripts)
        } else if variable.continuous || matches!(variable.sort, Sort::Data(_)) {
            Term::read(Symbol { frame: IDLE, ..symbol }, read.sort(), subscripts)
        } else {
            self.term(&self.model.kinds.idle_value(variable))
        }
    }

    /// `sum`, with its processes as plain numbers unless they are all of one kind, which is the `expected` one.
    fn unmixed(&self, sum: &Term, expected: Option<KindId>) -> Linear {
        let mut sum = Linear::of(sum);
        let kinds = sum.terms.iter().filter_map(|(summand, _)| self.kind_of(summand));
        if !kinds.chain(expected).all_equal() {
            let plain =
                |summand: &Term| if self.kind_of(summand).is_some() { kindless(summand) } else { summand.clone() };
            let summands = sum.terms.iter().map(|(summand, coefficient)| plain(summand).times(coefficient));
            sum = Linear::of(&Term::total(summands.chain([Term::number(sum.constant.clone())])));
        }
        sum
    }

    /// The kind of a process in a term that is decoded already.
    fn kind_of(&self, term: &Term) -> Option<KindId> {
        match term.op() {
            &Op::Bound(binder) => kind_of_binder(self.model, binder),
            Op::Read(symbol) => self.model.kinds.target(symbol.id as VariableId),
            Op::Ite => term.args()[1..].iter().find_map(|branch| self.kind_of(branch)),
            Op::Sum(_) => term.args().iter().find_map(|summand| self.kind_of(summand)),
            _ => None,
        }
    }
}
