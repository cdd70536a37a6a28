//! Sets of processes that are given by the truth of some atoms.

use crate::logic::cube::entails;
use crate::logic::{Op, Sort, Term};

/// The `if`s that are taken out of the atoms of one formula. Each may double its atom.
const MAX_CHOICES: usize = 64;

/// Stands for the process that a formula is about. No query has this many witnesses of its own.
pub fn anyone() -> Term {
    Term::late_witness(u32::MAX as usize)
}

pub fn said_of(formula: &Term, process: &Term) -> Term {
    formula.rename(&|op| (op == anyone().op()).then(|| process.clone()))
}

/// The processes that satisfy some literals about [`anyone`].
#[derive(Clone, Default)]
pub struct Region(Vec<Term>);

impl Region {
    pub fn formula(&self) -> Term {
        Term::all(self.0.iter().cloned())
    }

    /// Partitions each of `regions` so that, within a piece, `formula` is the same for every process. Each piece comes
    /// with what `formula` says there. `None` if that takes more than `most` pieces in all.
    pub fn split_all<'r>(
        regions: impl IntoIterator<Item = &'r Self>,
        formula: &Term,
        mut most: usize,
    ) -> Option<Vec<Vec<(Self, Term)>>> {
        let mut all = Vec::new();
        for region in regions {
            let mut pieces = Vec::new();
            region.split(region.0.iter().fold(formula.clone(), |rest, it| given(&rest, it)), most, &mut pieces)?;
            most -= pieces.len();
            all.push(pieces);
        }
        Some(all)
    }

    /// Shannon expansion on the atoms that speak of `anyone`.
    fn split(&self, formula: Term, most: usize, pieces: &mut Vec<(Self, Term)>) -> Option<()> {
        if pieces.len() == most {
            return None;
        }
        let Some(atom) = first_atom(&formula) else {
            pieces.push((self.clone(), formula));
            return Some(());
        };
        for literal in [atom.clone(), atom.not()] {
            let rest = given(&formula, &literal);
            Self([&self.0[..], &[literal]].concat()).split(rest, most, pieces)?;
        }
        Some(())
    }

    /// The processes that satisfy `formula`, and those that do not.
    pub fn halves(formula: &Term) -> Vec<(Self, Term)> {
        [true, false].map(|truth| (Self(vec![formula.with_sign(truth)]), Term::truth(truth))).into()
    }
}

fn is_connective(term: &Term) -> bool {
    let on_truths = term.args().iter().all(|arg| arg.sort() == Sort::Bool);
    on_truths && matches!(term.op(), Op::Not | Op::And | Op::Or | Op::Ite | Op::Eq)
}

fn first_atom(formula: &Term) -> Option<&Term> {
    if is_connective(formula) {
        return formula.args().iter().find_map(first_atom);
    }
    formula.contains(|part| *part == anyone()).then_some(formula)
}

/// `formula`, simplified where `literal` holds.
fn given(formula: &Term, literal: &Term) -> Term {
    if is_connective(formula) {
        return formula.map_args(|arg| given(arg, literal));
    }
    let decided = [true, false].into_iter().find(|&truth| entails(literal, &formula.with_sign(truth)));
    decided.map_or_else(|| formula.clone(), Term::truth)
}

/// The same formula with the `if`s of its atoms outside them, so that it shares those with the state before a step.
pub fn without_choices(formula: &Term) -> Term {
    lifted(formula, &mut { MAX_CHOICES })
}

fn lifted(formula: &Term, choices_left: &mut usize) -> Term {
    if is_connective(formula) {
        return formula.map_args(|arg| lifted(arg, choices_left));
    }
    match formula.find(&mut |part| *part.op() == Op::Ite && !part.has_bound()) {
        Some(choice) if *choices_left > 0 => {
            *choices_left -= 1;
            let [then, otherwise] = [1, 2].map(|k| lifted(&formula.replace(choice, &choice.args()[k]), choices_left));
            Term::ite(&lifted(&choice.args()[0], choices_left), then, otherwise)
        }
        _ => formula.clone(),
    }
}
