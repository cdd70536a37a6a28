//! Searching terms and substituting into them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{BinderId, Memo, Op, Term};

impl Term {
    /// Rebuilds the term over mapped arguments, sharing it when none changes.
    pub fn map_args(&self, map: impl FnMut(&Term) -> Term) -> Term {
        let args: SmallVec<[Term; 4]> = self.args().iter().map(map).collect();
        if args.iter().zip(self.args()).all(|(new, old)| new.is_same_node(old)) {
            self.clone()
        } else {
            self.with_args(args)
        }
    }

    /// Replaces, from the top down, each subterm for which `rule` has an answer.
    pub fn rewrite(&self, rule: &mut impl FnMut(&Term) -> Option<Term>) -> Term {
        self.rewrite_once(rule, &mut Memo::default())
    }

    fn rewrite_once(&self, rule: &mut impl FnMut(&Term) -> Option<Term>, done: &mut Memo<Term>) -> Term {
        done.get(self).unwrap_or_else(|| {
            let rewritten = rule(self).unwrap_or_else(|| self.map_args(|arg| arg.rewrite_once(rule, done)));
            done.keep(self, rewritten)
        })
    }

    /// Puts `new` for each occurrence of `old`. It takes no notice of quantifiers, so it is `bind` that is for binders.
    pub fn replace(&self, old: &Term, new: &Term) -> Term {
        self.rewrite(&mut |part| (part == old).then(|| new.clone()))
    }

    /// Puts `values` for the free occurrences of `binders`, all at once. No binder of a value is captured.
    pub fn bind(&self, binders: &[BinderId], values: &[Term]) -> Term {
        self.rewrite(&mut |part| match part.op() {
            _ if !part.has_bound() => Some(part.clone()),
            Op::Bound(binder) => binders.iter().position(|own| own == binder).map(|k| values[k].clone()),
            Op::Forall(own) | Op::Count(own)
                if binders.contains(own) || values.iter().any(|value| value.mentions_binder(*own)) =>
            {
                Some(part.bind_in_quantifier(*own, binders, values))
            }
            _ => None,
        })
    }

    /// `bind`, for a quantifier over `own` that hides one of `binders` or might capture one of `values`.
    fn bind_in_quantifier(&self, own: BinderId, binders: &[BinderId], values: &[Term]) -> Term {
        let free = binders.iter().copied().zip(values.iter().cloned()).filter(|(it, _)| self.mentions_binder(*it));
        let (mut binders, mut values): (Vec<BinderId>, Vec<Term>) = free.unzip();
        if !values.iter().any(|value| value.mentions_binder(own)) {
            return self.map_args(|body| body.bind(&binders, &values));
        }
        let renamed = values.iter().map(Term::first_unused_binder).fold(self.first_unused_binder(), BinderId::max);
        binders.push(own);
        values.push(Term::bound(renamed));
        let body = self.args()[0].bind(&binders, &values);
        if self.is_count() { Term::count(renamed, body) } else { Term::forall(&[renamed], body) }
    }

    /// Replaces each slot and witness for which `rename` has an answer.
    pub fn rename(&self, rename: &impl Fn(&Op) -> Option<Term>) -> Term {
        self.rewrite(&mut |part| match part.op() {
            _ if !part.has_named() => Some(part.clone()),
            op @ (Op::Slot(_) | Op::Witness(_)) => rename(op),
            _ => None,
        })
    }

    /// Puts `processes[k]` for slot k.
    pub fn fill_slots(&self, processes: &[Term]) -> Term {
        self.rename(&|op| if let Op::Slot(k) = op { Some(processes[*k as usize].clone()) } else { None })
    }

    /// The outermost, leftmost subterm that passes `test`.
    pub fn find(&self, test: &mut impl FnMut(&Term) -> bool) -> Option<&Term> {
        self.find_once(test, &mut Memo::default())
    }

    fn find_once(&self, test: &mut impl FnMut(&Term) -> bool, searched: &mut Memo<()>) -> Option<&Term> {
        if searched.get(self).is_some() {
            return None;
        }
        searched.keep(self, ());
        if test(self) { Some(self) } else { self.args().iter().find_map(|arg| arg.find_once(test, searched)) }
    }

    pub fn contains(&self, mut test: impl FnMut(&Term) -> bool) -> bool {
        self.find(&mut test).is_some()
    }

    /// Visits each distinct subterm that is not in `seen`, innermost first.
    pub fn visit(&self, seen: &mut FxHashSet<Term>, visit: &mut impl FnMut(&Term)) {
        if seen.insert(self.clone()) {
            self.args().iter().for_each(|arg| arg.visit(seen, visit));
            visit(self);
        }
    }

    /// The distinct subterms that pass `test`, innermost first.
    pub fn collect(&self, mut test: impl FnMut(&Term) -> bool) -> Vec<Term> {
        let mut found = Vec::new();
        self.visit(&mut FxHashSet::default(), &mut |part| {
            if test(part) {
                found.push(part.clone());
            }
        });
        found
    }

    /// The distinct leaves of a tree of `if`s. Any other term is its own.
    pub fn outcomes(&self) -> Vec<&Term> {
        let mut seen = FxHashSet::default();
        let mut leaves = Vec::new();
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            match part.op() {
                _ if !seen.insert(part) => {}
                Op::Ite => pending.extend(&part.args()[1..]),
                _ => leaves.push(part),
            }
        }
        leaves
    }

    /// Whether `binder` occurs free.
    pub fn mentions_binder(&self, binder: BinderId) -> bool {
        match self.op() {
            Op::Bound(own) => *own == binder,
            Op::Forall(own) | Op::Count(own) if *own == binder => false,
            _ => self.has_bound() && self.args().iter().any(|arg| arg.mentions_binder(binder)),
        }
    }

    /// In the order of their first occurrence.
    pub fn free_binders(&self) -> Vec<BinderId> {
        if !self.has_bound() {
            return Vec::new();
        }
        let mut binders = Vec::new();
        self.visit(&mut FxHashSet::default(), &mut |part| match part.op() {
            Op::Bound(binder) if self.mentions_binder(*binder) => binders.push(*binder),
            _ => {}
        });
        binders
    }

    /// A formula that this one implies, in which no subterm is `unwanted`: each literal that has one is made true.
    pub fn weakened_without(&self, unwanted: &impl Fn(&Term) -> bool) -> Term {
        self.without_literals(unwanted, true)
    }

    fn without_literals(&self, unwanted: &impl Fn(&Term) -> bool, positive: bool) -> Term {
        match self.op() {
            Op::Not => self.map_args(|arg| arg.without_literals(unwanted, !positive)),
            Op::And | Op::Or | Op::Forall(_) => self.map_args(|arg| arg.without_literals(unwanted, positive)),
            _ if self.contains(unwanted) => Term::truth(positive),
            _ => self.clone(),
        }
    }

    /// A binder that is above all that occur in the term.
    pub fn first_unused_binder(&self) -> BinderId {
        let mut unused = 0;
        self.visit(&mut FxHashSet::default(), &mut |part| {
            if let Op::Bound(binder) | Op::Forall(binder) | Op::Count(binder) = part.op() {
                unused = unused.max(binder + 1);
            }
        });
        unused
    }

    /// Says of all processes what the term says of its free binders.
    pub fn closed(&self) -> Term {
        Term::forall(&self.free_binders(), self.clone())
    }

    /// Formulas whose conjunction is this one, split through negations and universal quantifiers.
    pub fn conjuncts(&self) -> Vec<Term> {
        match (self.op(), self.atom().0.op()) {
            _ if self.is_true() => Vec::new(),
            (Op::And, _) => self.args().iter().flat_map(Term::conjuncts).collect(),
            (Op::Not, Op::Or) => self.atom().0.args().iter().flat_map(|arg| arg.not().conjuncts()).collect(),
            (Op::Forall(binder), _) => {
                self.args()[0].conjuncts().into_iter().map(|body| Term::forall(&[*binder], body)).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// The most quantifiers that stand one inside another.
    pub fn quantifier_depth(&self) -> usize {
        if !self.has_quantifier() {
            return 0;
        }
        let inner = self.args().iter().map(Term::quantifier_depth).max().unwrap_or(0);
        inner + usize::from(matches!(self.op(), Op::Forall(_) | Op::Count(_)))
    }
}
