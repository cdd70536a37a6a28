//! What a few processes of a state look like, as a row of bits; and short cubes that tell one row from others.

use itertools::Itertools;

use crate::logic::{Op, Rational, Sort, Symbol, Term, Valuation};
use crate::model::{Model, Role};

/// The truth of each of some [`Atoms`].
pub type Row = u128;

/// The search for the fewest groups gives up after this many branches.
const MAX_BRANCHES: usize = 3000;

/// A state in which the slots stand for these processes.
pub struct Placed<'a, V> {
    pub state: &'a V,
    pub processes: &'a [i64],
}

impl<V: Valuation> Valuation for Placed<'_, V> {
    fn process(&self, name: &Op) -> Rational {
        match name {
            Op::Slot(k) => self.processes[*k as usize].into(),
            _ => self.state.process(name),
        }
    }

    fn read(&self, symbol: Symbol, sort: Sort, subscripts: &[Rational]) -> Rational {
        self.state.read(symbol, sort, subscripts)
    }
}

/// The cells of the state that have no subscripts but the first `width` slots.
pub fn cells_in_view(model: &Model, width: usize) -> Vec<Term> {
    let mut cells = Vec::new();
    for variable in model.variables.iter().filter(|variable| variable.role != Role::Input) {
        let subscripts = itertools::repeat_n((0..width).map(Term::slot), variable.rank).multi_cartesian_product();
        cells.extend(subscripts.map(|subscripts| variable.read(subscripts)));
    }
    cells
}

#[derive(Clone)]
struct Atom {
    holds: Term,
    /// Its negation, as a lemma should say it.
    fails: Term,
}

/// Atoms of which at most one holds, such as the members that a cell may have.
#[derive(Clone)]
struct Group {
    bits: Row,
    /// One of them always holds.
    is_exhaustive: bool,
}

/// Formulas about slots, one for each bit of a [`Row`].
#[derive(Clone, Default)]
pub struct Atoms {
    atoms: Vec<Atom>,
    groups: Vec<Group>,
    /// Some were left out, for want of bits.
    pub is_truncated: bool,
}

impl Atoms {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.atoms.iter().map(|atom| &atom.holds)
    }

    /// Whether this many more would fit.
    pub fn has_room_for(&self, count: usize) -> bool {
        self.atoms.len() + count <= Row::BITS as usize
    }

    pub fn add_truth(&mut self, formula: Term) {
        self.add_cases(vec![formula], false);
    }

    /// Formulas that exclude each other.
    pub fn add_cases(&mut self, cases: Vec<Term>, is_exhaustive: bool) {
        let atoms = cases.into_iter().map(|holds| Atom { fails: holds.not(), holds });
        self.add_group(atoms.collect(), is_exhaustive);
    }

    fn add_group(&mut self, atoms: Vec<Atom>, is_exhaustive: bool) {
        if !self.has_room_for(atoms.len()) {
            self.is_truncated = true;
            return;
        }
        let bits = (0..atoms.len()).map(|k| 1 << (self.atoms.len() + k)).sum();
        self.groups.push(Group { bits, is_exhaustive });
        self.atoms.extend(atoms);
    }

    /// The value of a flag or an enum, or where a pointer points among `width` slots. Other cells are left out.
    pub fn add_cell(&mut self, cell: &Term, width: usize) {
        let has_member = |position: usize| cell.equals(&Term::member(cell.sort(), position));
        match cell.sort() {
            Sort::Bool => self.add_truth(cell.clone()),
            Sort::Enum { size: 1, .. } => {}
            Sort::Enum { size: 2, .. } => {
                self.add_group(vec![Atom { holds: has_member(0), fails: has_member(1) }], false)
            }
            Sort::Enum { size, .. } => self.add_cases((0..size as usize).map(has_member).collect(), true),
            Sort::Index => {
                let targets = (0..width).map(Term::slot).chain([Term::none()]);
                self.add_cases(targets.map(|target| cell.equals(&target)).collect(), false);
            }
            _ => {}
        }
    }

    pub fn row(&self, mut holds: impl FnMut(&Term) -> bool) -> Row {
        self.terms().positions(&mut holds).map(|position| 1 << position).sum()
    }

    /// Bits on which `row` differs from each of `others`, none of which is `row`. They lie in as few groups as can be,
    /// and leave each group as many cases as can be.
    pub fn separate(&self, row: Row, others: &[Row]) -> Row {
        let mut kept = self.fewest_groups(row, others);
        let differences = others.iter().map(|other| (other ^ row) & kept).sorted_unstable().dedup().collect_vec();
        // A case that holds says more than all those that fail, so it is the first to go.
        for bit in bits_of(kept & row).chain(bits_of(kept & !row)) {
            if differences.iter().all(|difference| difference & kept & !bit != 0) {
                kept &= !bit;
            }
        }
        kept
    }

    fn fewest_groups(&self, row: Row, others: &[Row]) -> Row {
        let differing = |other: &Row| {
            let groups = self.groups.iter().enumerate();
            groups.map(|(k, group)| Row::from((other ^ row) & group.bits != 0) << k).sum::<Row>()
        };
        let mut sets = others.iter().map(differing).collect_vec();
        sets.sort_unstable_by_key(|set| (set.count_ones(), *set));
        sets.dedup();
        let mut branches = MAX_BRANCHES;
        let smallest = (0..self.groups.len() as u32).find_map(|size| hitting_set(&sets, 0, size, &mut branches));
        let is_chosen = |k: usize| smallest.is_none_or(|chosen| chosen >> k & 1 == 1);
        self.groups.iter().enumerate().filter(|(k, _)| is_chosen(*k)).map(|(_, group)| group.bits).sum()
    }

    /// That the atoms among `bits` are as in `row`.
    pub fn literals(&self, row: Row, bits: Row) -> Vec<Term> {
        let mut literals = Vec::new();
        for group in &self.groups {
            let leaves_one_case = group.is_exhaustive && group.bits & !row & !bits == 0;
            let stated = if leaves_one_case { group.bits & row } else { group.bits & bits };
            for bit in bits_of(stated) {
                let Atom { holds, fails } = &self.atoms[bit.trailing_zeros() as usize];
                literals.push(if row & bit != 0 { holds.clone() } else { fails.clone() });
            }
        }
        literals
    }
}

/// Each set bit by itself, the highest first.
pub fn bits_of(mut row: Row) -> impl Iterator<Item = Row> {
    std::iter::from_fn(move || {
        let highest = 1 << row.checked_ilog2()?;
        row ^= highest;
        Some(highest)
    })
}

/// `chosen` with at most `more` further bits, so that it meets each of `sets`, which has the smallest first.
fn hitting_set(sets: &[Row], chosen: Row, more: u32, branches: &mut usize) -> Option<Row> {
    let Some(missed) = sets.iter().position(|set| set & chosen == 0) else { return Some(chosen) };
    if more == 0 || *branches == 0 {
        return None;
    }
    *branches -= 1;
    let lowest_first = bits_of(sets[missed].reverse_bits()).map(Row::reverse_bits);
    lowest_first.into_iter().find_map(|bit| hitting_set(&sets[missed + 1..], chosen | bit, more - 1, branches))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::Frame;

    #[test]
    fn a_row_is_told_from_others_by_the_fewest_cells_and_the_widest_sets() {
        let sort = Sort::Enum { id: Some(0), size: 4 };
        let cell = |id, sort| Term::read(Symbol { id, frame: Frame::NOW }, sort, []);
        let mut atoms = Atoms::default();
        for cell in [cell(0, Sort::Bool), cell(1, Sort::Bool), cell(2, sort)] {
            atoms.add_cell(&cell, 0);
        }
        let row = |flags: Row, member: u32| flags | 4 << member;
        let has = |member| cell(2, sort).equals(&Term::member(sort, member));
        let cube = |others: &[Row]| atoms.literals(row(0, 0), atoms.separate(row(0, 0), others));
        assert_eq!(cube(&[row(1, 1), row(2, 2)]), [has(2).not(), has(1).not()]);
        assert_eq!(cube(&[row(1, 1), row(2, 2), row(0, 3)]), [has(0)]);
        assert_eq!(cube(&[row(1, 1), row(1, 0)]), [cell(0, Sort::Bool).not()]);
    }
}
