//! Constructors that simplify as they build.

use smallvec::SmallVec;

use super::{BinderId, Linear, Op, Rational, Relation, Sort, Symbol, Term, WitnessId};

/// Beyond this many operands, looking for repeats costs more than it saves.
const MAX_COMPARED_OPERANDS: usize = 12;

thread_local! {
    static TRUTHS: [Term; 2] = [false, true].map(|truth| Term::raw(Op::Value(truth.into()), Sort::Bool, []));
}

impl Term {
    pub fn truth(truth: bool) -> Self {
        TRUTHS.with(|truths| truths[usize::from(truth)].clone())
    }

    /// `value` as a term of `sort`. Numbers and ids get the narrowest sort that is sure to hold them.
    pub fn value(value: Rational, sort: Sort) -> Self {
        match sort {
            Sort::Bool => Self::truth(!value.is_zero()),
            Sort::Int | Sort::Real => Self::number(value),
            Sort::Index | Sort::Id => {
                let always_in_range = value.is_zero() || value == Rational::ONE;
                Self::raw(Op::Value(value), if always_in_range { Sort::Index } else { Sort::Id }, [])
            }
            _ => Self::raw(Op::Value(value), sort, []),
        }
    }

    pub fn number(value: Rational) -> Self {
        let sort = if value.is_integer() { Sort::Int } else { Sort::Real };
        Self::raw(Op::Value(value), sort, [])
    }

    pub fn int(value: i64) -> Self {
        Self::number(value.into())
    }

    pub fn id(id: usize) -> Self {
        Self::value((id as i64).into(), Sort::Id)
    }

    pub fn none() -> Self {
        Self::id(0)
    }

    pub fn member(sort: Sort, position: usize) -> Self {
        Self::value((position as i64).into(), sort)
    }

    pub fn size() -> Self {
        Self::raw(Op::Size, Sort::Index, [])
    }

    pub fn bound(binder: BinderId) -> Self {
        Self::raw(Op::Bound(binder), Sort::Index, [])
    }

    pub fn slot(position: usize) -> Self {
        Self::raw(Op::Slot(position as u32), Sort::Index, [])
    }

    pub fn witness(position: usize) -> Self {
        Self::raw(Op::Witness(WitnessId::Early(position as u32)), Sort::Index, [])
    }

    pub fn late_witness(position: usize) -> Self {
        Self::raw(Op::Witness(WitnessId::Late(position as u32)), Sort::Index, [])
    }

    /// The cell of `symbol` with these subscripts, or with none, the variable.
    pub fn read(symbol: Symbol, sort: Sort, subscripts: impl IntoIterator<Item = Term>) -> Self {
        let read = Self::raw(Op::Read(symbol), sort, subscripts.into_iter().map(Self::into_id_if_whole));
        if sort == Sort::Bool { read.hoist_quantifiers() } else { read }
    }

    /// Gives a whole number the sort of ids, so that `1` has one form wherever it names a process.
    pub fn into_id_if_whole(self) -> Self {
        match self.as_value() {
            Some(value) if self.sort() == Sort::Int => Self::value(value.clone(), Sort::Id),
            _ => self,
        }
    }

    pub fn not(&self) -> Self {
        match self.op() {
            Op::Value(value) => Self::truth(value.is_zero()),
            Op::Not => self.args()[0].clone(),
            _ => Self::raw(Op::Not, Sort::Bool, [self.clone()]),
        }
    }

    /// The formula itself, or else its negation.
    pub fn with_sign(&self, positive: bool) -> Self {
        if positive { self.clone() } else { self.not() }
    }

    /// Stops reading its operands at the first `false`.
    pub fn all(operands: impl IntoIterator<Item = Term>) -> Self {
        Self::junction(Op::And, operands)
    }

    /// Stops reading its operands at the first `true`.
    pub fn any(operands: impl IntoIterator<Item = Term>) -> Self {
        Self::junction(Op::Or, operands)
    }

    /// `And` or `Or`, flattened and without repeats. An operand beside its own negation decides it.
    fn junction(op: Op, operands: impl IntoIterator<Item = Term>) -> Self {
        let decisive = op == Op::Or;
        let mut kept: SmallVec<[Term; 8]> = SmallVec::new();
        for operand in operands {
            if operand.as_value().is_some() {
                if operand.is_true() == decisive {
                    return operand;
                }
                continue;
            }
            let parts = if *operand.op() == op { operand.args() } else { std::slice::from_ref(&operand) };
            for part in parts {
                let (atom, sign) = part.atom();
                let mut earlier = kept.iter().take(MAX_COMPARED_OPERANDS).map(Term::atom);
                match earlier.find(|(other, _)| *other == atom) {
                    Some((_, other_sign)) if other_sign == sign => {}
                    Some(_) => return Self::truth(decisive),
                    None => kept.push(part.clone()),
                }
            }
        }
        match kept.len() {
            0 => Self::truth(!decisive),
            1 => kept.swap_remove(0),
            _ => Self::raw(op, Sort::Bool, kept),
        }
    }

    pub fn and(&self, other: &Term) -> Self {
        Self::all([self.clone(), other.clone()])
    }

    pub fn or(&self, other: &Term) -> Self {
        Self::any([self.clone(), other.clone()])
    }

    pub fn implies(&self, other: &Term) -> Self {
        Self::any([self.not(), other.clone()])
    }

    /// If `condition`, `then`, else `otherwise`.
    pub fn ite(condition: &Term, then: Term, otherwise: Term) -> Self {
        if condition.is_true() || then == otherwise {
            return then;
        }
        if condition.is_false() {
            return otherwise;
        }
        if then.sort() == Sort::Bool {
            if then.as_value().is_some() {
                return if then.is_true() { condition.or(&otherwise) } else { condition.not().and(&otherwise) };
            }
            if otherwise.as_value().is_some() {
                return if otherwise.is_true() { condition.implies(&then) } else { condition.and(&then) };
            }
            // Only connectives may stand above a quantifier.
            if [condition, &then, &otherwise].iter().any(|part| part.has_quantifier()) {
                return condition.and(&then).or(&condition.not().and(&otherwise));
            }
        }
        let has_id = then.sort().is_id() || otherwise.sort().is_id();
        let [then, otherwise] = [then, otherwise].map(|branch| if has_id { branch.into_id_if_whole() } else { branch });
        let sort = then.sort().max(otherwise.sort());
        Self::raw(Op::Ite, sort, [condition.clone(), then, otherwise])
    }

    /// Equality on any sort. On truths it is `iff`.
    pub fn equals(&self, other: &Term) -> Self {
        if self == other {
            return Self::truth(true);
        }
        if matches!(self.sort().max(other.sort()), Sort::Int | Sort::Real) {
            return Linear::difference(self, other).compare(Relation::Eq);
        }
        let [a, b] = if self <= other { [self, other] } else { [other, self] };
        let on_truths = a.sort() == Sort::Bool;
        match (a.op(), b.op()) {
            (Op::Value(_), Op::Value(_)) | (Op::Slot(_), Op::Slot(_)) => Self::truth(false),
            (_, Op::Value(_)) if on_truths => a.with_sign(b.is_true()),
            (Op::Value(_), _) if on_truths => b.with_sign(a.is_true()),
            (_, Op::Value(id)) if a.names_a_process() && id.sign().is_le() => Self::truth(false),
            _ if matches!(a.sort(), Sort::Enum { size: 1, .. }) => Self::truth(true),
            _ if on_truths && (a.has_quantifier() || b.has_quantifier()) => Self::ite(a, b.clone(), b.not()),
            _ => Self::raw(Op::Eq, Sort::Bool, [a.clone(), b.clone()]).hoist_quantifiers(),
        }
    }

    pub fn differs(&self, other: &Term) -> Self {
        self.equals(other).not()
    }

    /// The order on numbers and on ids. A process is known to lie from 1 to N.
    pub fn less(&self, other: &Term) -> Self {
        if !(self.sort().is_id() && other.sort().is_id()) {
            return Linear::difference(self, other).compare(Relation::Lt);
        }
        match (self.op(), other.op()) {
            _ if self == other => Self::truth(false),
            (Op::Value(a), Op::Value(b)) => Self::truth(a < b),
            (Op::Value(a), _) if other.names_a_process() && a.sign().is_le() => Self::truth(true),
            (_, Op::Value(b)) if self.names_a_process() && *b <= Rational::ONE => Self::truth(false),
            (Op::Size, _) if other.names_a_process() => Self::truth(false),
            _ => Self::raw(Op::Less, Sort::Bool, [self.clone(), other.clone()]).hoist_quantifiers(),
        }
    }

    pub fn at_most(&self, other: &Term) -> Self {
        other.less(self).not()
    }

    pub fn plus(&self, other: &Term) -> Self {
        Linear::of(self).plus_scaled(&Linear::of(other), &Rational::ONE).to_term()
    }

    pub fn minus(&self, other: &Term) -> Self {
        Linear::difference(self, other).to_term()
    }

    pub fn times(&self, factor: &Rational) -> Self {
        Linear::of(self).scaled(factor).to_term()
    }

    /// Whether this id or integer lies in 1..=N.
    pub fn is_process(&self) -> Self {
        match self.sort() {
            Sort::Index => self.differs(&Self::none()),
            _ => Self::none().less(self).and(&self.at_most(&Self::size())),
        }
    }

    /// There is always a process, so a binder that the body ignores is dropped.
    pub fn forall(binders: &[BinderId], body: Term) -> Self {
        let mut formula = body;
        for &binder in binders.iter().rev() {
            if formula.mentions_binder(binder) {
                formula = Self::raw(Op::Forall(binder), Sort::Bool, [formula]);
            }
        }
        formula
    }

    pub fn exists(binders: &[BinderId], body: Term) -> Self {
        Self::forall(binders, body.not()).not()
    }

    /// The number of processes that satisfy `body`.
    pub fn count(binder: BinderId, body: Term) -> Self {
        if !body.mentions_binder(binder) {
            return Self::ite(&body, Self::size(), Self::int(0));
        }
        Self::raw(Op::Count(binder), Sort::Int, [body])
    }

    /// How many of `formulas` hold.
    pub fn how_many(formulas: impl IntoIterator<Item = Term>) -> Self {
        Self::total(formulas.into_iter().map(|formula| Self::ite(&formula, Self::int(1), Self::int(0))))
    }

    pub fn total(summands: impl IntoIterator<Item = Term>) -> Self {
        let add = |sum: Linear, summand: Term| sum.plus_scaled(&Linear::of(&summand), &Rational::ONE);
        summands.into_iter().fold(Linear::number(Rational::ZERO), add).to_term()
    }

    /// That no two of `terms` are equal.
    pub fn distinct(terms: &[Term]) -> Self {
        Self::all(terms.iter().enumerate().flat_map(|(k, a)| terms[..k].iter().map(move |b| b.differs(a))))
    }

    /// The outermost `if` whose condition holds a quantifier.
    pub fn quantified_choice(&self) -> Option<&Self> {
        if !self.has_quantifier() {
            return None;
        }
        self.find(&mut |part| *part.op() == Op::Ite && part.args()[0].has_quantifier())
    }

    /// Splits an atom on each quantified condition in it, so that every quantifier has one polarity.
    pub(super) fn hoist_quantifiers(self) -> Self {
        let Some(choice) = self.quantified_choice() else { return self };
        let [condition, then, otherwise] = choice.args() else { unreachable!("`if` has three parts") };
        Self::ite(condition, self.replace(choice, then), self.replace(choice, otherwise))
    }

    /// The same operator over new arguments, simplified.
    pub fn with_args(&self, args: impl IntoIterator<Item = Term>) -> Self {
        let mut args = args.into_iter();
        let mut next = || args.next().expect("as many arguments as before");
        match self.op() {
            Op::Not => next().not(),
            Op::Eq => next().equals(&next()),
            Op::Less => next().less(&next()),
            Op::Ite => Self::ite(&next(), next(), next()),
            Op::Compare(relation) => Linear::of(&next()).compare(*relation),
            Op::Forall(binder) => Self::forall(&[*binder], next()),
            Op::Integer(operator) => Self::integer(*operator, &next(), &next()),
            Op::Count(binder) => Self::count(*binder, next()),
            Op::And => Self::all(args),
            Op::Or => Self::any(args),
            Op::Sum(coefficients) => Linear::weighted(coefficients, args).to_term(),
            Op::Product => Self::product(args),
            Op::Read(symbol) => Self::read(*symbol, self.sort(), args),
            Op::Bound(_) | Op::Slot(_) | Op::Witness(_) | Op::Size | Op::Value(_) => self.clone(),
        }
    }
}
