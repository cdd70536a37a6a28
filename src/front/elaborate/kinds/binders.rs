//! Binders, quantifiers and functions whose meaning depends on a kind.

use itertools::Itertools;

use crate::front::elaborate::{Checked, Elaborator};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::{BinderId, Op, RingFunction, Sort, Term};
use crate::model::{Binder, kindless};

impl<'a> Elaborator<'a> {
    /// Brings processes into scope.
    pub fn bind(&mut self, names: impl IntoIterator<Item = &'a Name> + Clone) -> Checked<Vec<Binder>> {
        self.bind_with_own(None, None, names)
    }

    /// Brings into scope the process `own`, which runs `automaton`, and then `others`.
    pub fn bind_with_own(
        &mut self,
        automaton: Option<usize>,
        own: Option<&'a Name>,
        others: impl IntoIterator<Item = &'a Name> + Clone,
    ) -> Checked<Vec<Binder>> {
        let binders = self.bind_names(&own.into_iter().chain(others.clone()).collect_vec())?;
        let own_kind = own.map(|_| automaton.and_then(|automaton| self.model.kinds.of_automaton(automaton)));
        let other_kinds: Vec<_> = others.into_iter().map(|name| self.range_of(name)).try_collect()?;
        for (binder, kind) in binders.iter().zip(own_kind.into_iter().chain(other_kinds)) {
            self.model.kinds.ranges.extend(kind.map(|kind| (binder.id, kind)));
        }
        Ok(binders)
    }

    /// A new binder that ranges over the same processes as `other`.
    pub fn binder_like(&mut self, other: BinderId) -> BinderId {
        let binder = self.fresh_binder();
        if let Some(&kind) = self.model.kinds.ranges.get(&other) {
            self.model.kinds.ranges.insert(binder, kind);
        }
        binder
    }

    /// That `process` runs the replicated automaton at this position.
    pub fn runs(&self, automaton: usize, process: &Term) -> Term {
        let kinds = &self.model.kinds;
        kinds.of_automaton(automaton).map_or(Term::truth(true), |kind| kinds.contains(kind, process))
    }

    /// A written quantifier. The one-point rule speaks of the ids 1 to N, so with several kinds `encode` applies it.
    pub fn written_forall(&self, binders: &[BinderId], body: Term, by_adjacency: bool) -> Term {
        if self.model.kinds.are_several() {
            return Term::forall(binders, body);
        }
        Term::forall_with_neighbours(binders, body, by_adjacency)
    }

    /// A written count.
    pub fn written_count(&self, binder: BinderId, body: Term) -> Term {
        if !self.model.kinds.are_several() {
            // It stays a count even if `body` ignores the binder, so that a small threshold is spelled out.
            return Term::raw(Op::Count(binder), Sort::Int, [body]);
        }
        // A count whose body ignores its binder becomes N, so the body says `binder = binder` until it is encoded.
        let mention = Term::raw(Op::Eq, Sort::Bool, [Term::bound(binder), Term::bound(binder)]);
        Term::count(binder, mention.and(&body))
    }

    /// `size(kind)` or `number(process)`, if `name` is one of the two.
    pub fn kind_function(&mut self, name: &Name, arguments: &'a [Expr]) -> Checked<Option<Term>> {
        let only = arguments.iter().exactly_one().ok();
        match name.text.as_str() {
            "size" => {
                let misused = || name.span.error("`size` takes the name of a replicated automaton");
                let kind = self.kind_named(only.and_then(Expr::as_name).ok_or_else(misused)?)?;
                Ok(Some(kind.map_or(Term::size(), |kind| self.model.kinds.size(kind))))
            }
            "number" => {
                let id = self.typed(only.ok_or_else(|| name.span.error("`number` takes one process"))?, Sort::Id)?;
                Ok(Some(if self.model.kinds.are_several() { kindless(&id) } else { id }))
            }
            // Its formula is made of steps, which are encoded already.
            "outranked" if self.model.kinds.are_several() => {
                Err(name.span.error("`outranked` is not supported with several kinds of process"))
            }
            _ => Ok(None),
        }
    }

    /// `between`, `adjacent` or a [`RingFunction`], on the ring of the kind of `ids`. There are several kinds.
    pub fn on_ring_of_kind(&mut self, name: &Name, ids: &[Term]) -> Checked<Term> {
        for (a, b) in ids.iter().tuple_combinations() {
            self.require_one_kind(a, b, &name.span)?;
        }
        let Some(kind) = ids.iter().find_map(|id| self.kind_of(id)) else {
            return Err(name
                .span
                .error(format!("`{}` needs a process, as each kind has a ring of its own", name.text)));
        };
        let size = self.model.kinds.size(kind);
        if let Some(function) = RingFunction::ALL.into_iter().find(|function| function.name() == name.text) {
            return Ok(function.on_ring(&size, ids));
        }
        let [a, b] = ids else { return Ok(Term::between(&ids[0], &ids[1], &ids[2])) };
        let is_process = |id: &Term| match self.id_kind(id) {
            Some(_) => id.is_process(),
            None => Term::none().less(id).and(&id.at_most(&size)),
        };
        let are_processes = is_process(a).and(&is_process(b));
        let other = self.fresh_binder();
        self.model.kinds.ranges.insert(other, kind);
        Ok(are_processes.and(&Term::none_between(a, b, other)))
    }
}
