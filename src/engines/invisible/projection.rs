//! All that a few processes can look like in some states.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::budget::{Budget, GaveUp};
use crate::engines::views::{Atoms, Placed, Row, bits_of};
use crate::interpreter::{Arbitrary, Instance, State};
use crate::logic::cube::Cube;
use crate::logic::{Evaluator, Rational, Sort, Term};
use crate::model::Model;

/// Of the views of one state that are not known, this many are made into cubes.
const MAX_COMPARED: usize = 3;

/// The views of some cells of `width` distinct processes, and of the globals.
#[derive(Clone)]
pub struct Projection {
    width: usize,
    atoms: Atoms,
    renamings: Vec<Vec<Row>>,
    /// In ascending order, and closed under the renamings.
    rows: Vec<Row>,
}

impl Projection {
    /// Fails if the `cells` have too many values for a [`Row`].
    pub fn new(
        instance: &Instance,
        states: &[State],
        cells: &[Term],
        width: usize,
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let atoms = atoms(instance.model, cells, width);
        if atoms.is_truncated {
            return Err(GaveUp::TooLarge);
        }
        let subsets = (1..=instance.n as i64).combinations(width).map(|subset| Subset::new(instance, cells, subset));
        let subsets = subsets.collect_vec();
        let mut seen = FxHashSet::default();
        let mut values = Vec::new();
        let mut rows = Vec::new();
        for state in states {
            budget.check()?;
            for subset in &subsets {
                subset.read(state, &mut values);
                if !seen.contains(&values) {
                    seen.insert(values.clone());
                    rows.push(row_of(&atoms, instance, state, &subset.processes));
                }
            }
        }
        let mut projection = Self { width, renamings: renamings(&atoms, width), atoms, rows: Vec::new() };
        projection.add_rows(rows);
        Ok(projection)
    }

    /// The number of views.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Adds the views of `state`, which is of an instance of any size.
    pub fn add(&mut self, instance: &Instance, state: &[Rational]) {
        self.add_rows(self.unknown_rows(instance, state).collect());
    }

    fn add_rows(&mut self, rows: Vec<Row>) {
        for (row, targets) in rows.into_iter().cartesian_product(&self.renamings) {
            self.rows.push(bits_of(row).map(|bit| targets[bit.ilog2() as usize]).sum());
        }
        self.rows.sort();
        self.rows.dedup();
    }

    fn unknown_rows(&self, instance: &Instance, state: &[Rational]) -> impl Iterator<Item = Row> {
        let subsets = (1..=instance.n as i64).combinations(self.width);
        let rows = subsets.map(|processes| row_of(&self.atoms, instance, state, &processes));
        rows.unique().filter(|row| self.rows.binary_search(row).is_err())
    }

    /// A short cube that holds in `state`, of an instance of any size, and in none of the views.
    pub fn unknown_part(&self, instance: &Instance, state: &[Rational]) -> Option<Cube> {
        let cube = |row: Row| Cube::new(self.atoms.literals(row, self.atoms.separate(row, &self.rows)));
        let cells = |cube: &Cube| Term::all(cube.literals.clone()).collect(|it| it.as_symbol().is_some()).len();
        self.unknown_rows(instance, state).take(MAX_COMPARED).map(cube).min_by_key(cells)
    }
}

/// The value of each of the `cells` and, if there is room, which cells of one enum are equal.
fn atoms(model: &Model, cells: &[Term], width: usize) -> Atoms {
    let mut atoms = Atoms::default();
    cells.iter().for_each(|cell| atoms.add_cell(cell, width));
    let is_location =
        |cell: &Term| model.automata.iter().any(|it| cell.as_symbol() == Some(model.variables[it.location].symbol(0)));
    let enums = cells.iter().filter(|cell| matches!(cell.sort(), Sort::Enum { size: 2.., .. }) && !is_location(cell));
    let pairs = enums.tuple_combinations().filter(|(a, b)| a.sort() == b.sort()).collect_vec();
    if atoms.has_room_for(pairs.len()) {
        pairs.into_iter().for_each(|(a, b)| atoms.add_truth(a.equals(b)));
    }
    atoms
}

/// For each order of the slots, the bit that each atom's goes to.
fn renamings(atoms: &Atoms, width: usize) -> Vec<Vec<Row>> {
    let bit_of: FxHashMap<&Term, Row> = atoms.terms().enumerate().map(|(k, atom)| (atom, 1 << k)).collect();
    let orders = (0..width).map(Term::slot).permutations(width);
    orders.map(|slots| atoms.terms().map(|atom| bit_of[&atom.fill_slots(&slots)]).collect()).collect()
}

fn row_of(atoms: &Atoms, instance: &Instance, state: &[Rational], processes: &[i64]) -> Row {
    let arbitrary = Arbitrary::plain();
    let placed = Placed { state: &instance.view(state, &arbitrary), processes };
    let mut evaluator = Evaluator::new(&placed);
    atoms.row(|atom| evaluator.holds(atom))
}

/// Where some processes have their cells in a state. Most of their views repeat, and this tells so quickly.
struct Subset {
    processes: Vec<i64>,
    /// Each position, with whether it holds a pointer.
    positions: Vec<(usize, bool)>,
}

impl Subset {
    fn new(instance: &Instance, cells: &[Term], processes: Vec<i64>) -> Self {
        let ids = processes.iter().map(|&process| Term::id(process as usize)).collect_vec();
        let position = |cell: &Term| {
            let subscripts = cell.fill_slots(&ids).args().iter().filter_map(Term::as_value).cloned().collect_vec();
            instance.position(cell.as_symbol()?.id as usize, &subscripts)
        };
        let positions = cells.iter().filter_map(|cell| Some((position(cell)?, cell.sort() == Sort::Index))).collect();
        Self { processes, positions }
    }

    /// Sets `values` to those of the cells. A pointer has 0 for `none`, 1 for any other process, or 2 more than its slot.
    fn read(&self, state: &[Rational], values: &mut Vec<u8>) {
        values.clear();
        for &(position, is_pointer) in &self.positions {
            let value = state[position].to_i64().expect("the state is finite");
            let slot = self.processes.iter().position(|&process| is_pointer && process == value);
            values.push(match slot {
                Some(slot) => 2 + slot as u8,
                None if is_pointer => u8::from(value != 0),
                None => value as u8,
            });
        }
    }
}
