//! Terms as standard SMT-LIB text, for certificates and for Horn clauses.

mod names;
mod sexp;

pub use names::Names;
pub use sexp::Sexp;

use rustc_hash::FxHashMap;

use crate::logic::{Constraint, IntegerOp, Linear, Op, Rational, Relation, Sort, Term};

/// A term that weighs more is printed with `let`, since it may be an unrolled loop that no disk could hold as a tree.
const LARGEST_TREE: usize = 100_000;

/// `text` as comment lines, whatever characters it holds.
pub fn comment(text: &str) -> String {
    text.split(char::is_control).map(|line| format!("; {line}").trim_end().to_owned() + "\n").collect()
}

/// The built-in sort that holds values of `sort`: all that are neither truths nor reals are numbered.
pub fn built_in_sort(sort: Sort) -> &'static str {
    match sort {
        Sort::Bool => "Bool",
        Sort::Real => "Real",
        _ => "Int",
    }
}

/// What a script calls things.
pub trait Vocabulary {
    /// The name of a process, of `N`, or of the function that a read applies. A value may have one too.
    fn name(&self, term: &Term) -> Option<&str>;
}

/// `term`, which holds no quantifier.
pub fn print(term: &Term, vocabulary: &impl Vocabulary) -> Sexp {
    print_as(term, term.sort(), vocabulary)
}

/// `term` as a value of `sort`.
pub fn print_as(term: &Term, sort: Sort, vocabulary: &impl Vocabulary) -> Sexp {
    let mut printer = Printer { vocabulary, bound: FxHashMap::default() };
    let mut bindings = Vec::new();
    if term.weight() > LARGEST_TREE {
        for part in
            term.collect(|part| part.is_heavy() && matches!(part.op(), Op::Ite | Op::And | Op::Or | Op::Integer(_)))
        {
            let name = format!("?{}", bindings.len());
            bindings.push(Sexp::list([Sexp::apply(&name, [printer.term(&part)])]));
            printer.bound.insert(part, name);
        }
    }
    let body = printer.converted(term, sort);
    bindings.into_iter().rfold(body, |body, binding| Sexp::apply("let", [binding, body]))
}

struct Printer<'a, V> {
    vocabulary: &'a V,
    /// The parts that a `let` has named.
    bound: FxHashMap<Term, String>,
}

impl<V: Vocabulary> Printer<'_, V> {
    fn apply<'t>(&self, function: &str, args: impl IntoIterator<Item = &'t Term>) -> Sexp {
        Sexp::apply(function, args.into_iter().map(|arg| self.term(arg)))
    }

    /// A negation is folded into its comparison.
    fn term(&self, term: &Term) -> Sexp {
        let args = term.args();
        if let Some(name) = self.bound.get(term) {
            return Sexp::atom(name);
        }
        if let Some(name) = self.vocabulary.name(term) {
            return self.apply(name, args);
        }
        match (term.op(), term.atom().0.op()) {
            (_, Op::Compare(_)) => self.comparison(Constraint::of(term).expect("a comparison is a constraint")),
            (Op::Not, Op::Less) => self.apply("<=", args[0].args().iter().rev()),
            (Op::Not, Op::Eq) => self.apply("distinct", args[0].args()),
            (Op::Not, _) => self.apply("not", args),
            (Op::And, _) => self.apply("and", args),
            (Op::Or, _) => self.clause(args),
            (Op::Eq, _) => self.apply("=", args),
            (Op::Less, _) => self.apply("<", args),
            (Op::Ite, _) => {
                let branches = args[1..].iter().map(|branch| self.converted(branch, term.sort()));
                Sexp::apply("ite", [self.term(&args[0])].into_iter().chain(branches))
            }
            (Op::Sum(_), _) => self.sum(&Linear::of(term), term.sort()),
            (Op::Product, _) => Sexp::apply("*", args.iter().map(|factor| self.converted(factor, term.sort()))),
            (Op::Integer(operator), _) => self.integer(*operator, &args[0], &args[1]),
            (Op::Value(_), _) if term.sort() == Sort::Bool => Sexp::atom(term.is_true()),
            (Op::Value(value), _) => number(value, term.sort()),
            (op, _) => unreachable!("{op:?} has no name"),
        }
    }

    /// The standard has no bits in its integers, and leaves a division by zero open.
    fn integer(&self, operator: IntegerOp, a: &Term, b: &Term) -> Sexp {
        if operator == IntegerOp::BitAnd {
            return self.term(&Term::bit_and_by_remainders(a, b));
        }
        let applied = self.apply(operator.name(), [a, b]);
        if b.as_value().is_some() {
            return applied;
        }
        let zero = Term::int(0);
        Sexp::apply("ite", [self.term(&b.equals(&zero)), self.term(&Term::integer(operator, a, &zero)), applied])
    }

    /// The standard keeps integers and reals apart.
    fn converted(&self, term: &Term, sort: Sort) -> Sexp {
        match term.as_value() {
            _ if sort != Sort::Real || term.sort() == Sort::Real => self.term(term),
            Some(value) => number(value, sort),
            None => self.apply("to_real", [term]),
        }
    }

    /// What a disjunction denies reads best as premises.
    fn clause(&self, parts: &[Term]) -> Sexp {
        let (mut denied, mut affirmed): (Vec<&Term>, Vec<&Term>) = parts.iter().partition(|part| !part.atom().1);
        if affirmed.is_empty() {
            affirmed.extend(denied.pop());
        }
        let conclusion = Sexp::joined("or", affirmed.into_iter().map(|part| self.term(part)).collect());
        if denied.is_empty() {
            return conclusion;
        }
        Sexp::apply("=>", [self.term(&Term::all(denied.into_iter().map(Term::not))), conclusion])
    }

    /// What is subtracted moves to the right side, so that no minus sign is needed.
    fn comparison(&self, Constraint { expression, relation }: Constraint) -> Sexp {
        let sort = if expression.to_term().sort() == Sort::Real { Sort::Real } else { Sort::Int };
        let (added, subtracted) = expression.terms.into_iter().partition(|(_, coefficient)| coefficient.sign().is_gt());
        let mut left = Linear { terms: added, constant: expression.constant };
        let mut moved = Linear { terms: subtracted, constant: Rational::ZERO };
        if left.constant.sign().is_lt() && !left.terms.is_empty() {
            std::mem::swap(&mut left.constant, &mut moved.constant);
        }
        let operator = match relation {
            Relation::Eq => "=",
            Relation::Ne => "distinct",
            Relation::Le => "<=",
            Relation::Lt => "<",
        };
        Sexp::apply(operator, [self.sum(&left, sort), self.sum(&moved.negated(), sort)])
    }

    fn sum(&self, linear: &Linear, sort: Sort) -> Sexp {
        let mut summands = Vec::new();
        for (term, coefficient) in &linear.terms {
            let term = self.converted(term, sort);
            if *coefficient == Rational::ONE {
                summands.push(term);
            } else {
                summands.push(Sexp::apply("*", [number(coefficient, sort), term]));
            }
        }
        if !linear.constant.is_zero() || summands.is_empty() {
            summands.push(number(&linear.constant, sort));
        }
        Sexp::joined("+", summands)
    }
}

/// The standard has no literals for fractions or for negative numbers.
fn number(value: &Rational, sort: Sort) -> Sexp {
    let whole = |part: &Rational| Sexp::atom(format_args!("{part}{}", if sort == Sort::Real { ".0" } else { "" }));
    let size = value.abs();
    let denominator = value.denominator();
    let size = if value.is_integer() {
        whole(&size)
    } else {
        Sexp::apply("/", [whole(&(&size * &denominator)), whole(&denominator)])
    };
    if value.sign().is_lt() { Sexp::apply("-", [size]) } else { size }
}
