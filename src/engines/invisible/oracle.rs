//! The reachable states of one instance, and all that a few of its processes can look like.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::budget::{Budget, GaveUp};
use crate::engines::views::{Atoms, Placed, Row, bits_of, cells_in_view};
use crate::engines::zones::Reachable;
use crate::interpreter::{Arbitrary, Instance, Run, State};
use crate::logic::cube::Cube;
use crate::logic::{Evaluator, Rational, Sort, Term};
use crate::model::Model;

/// Lemmas speak of at most this many processes.
const MAX_WIDTH: usize = 4;

/// What `width` distinct processes can look like, with the globals.
pub struct Views {
    atoms: Atoms,
    /// In ascending order.
    pub rows: Vec<Row>,
}

pub struct Oracle<'m> {
    instance: Instance<'m>,
    reachable: Reachable<'m>,
    /// At least one of each orbit.
    states: Vec<State>,
    /// By width. Made when they are first needed.
    views: FxHashMap<usize, Views>,
}

impl<'m> Oracle<'m> {
    /// Fails if the instance has more than `most` states.
    pub fn new(model: &'m Model, n: usize, most: usize, budget: &Budget) -> Result<Self, GaveUp> {
        let instance = Instance::new(model, n);
        let reachable = Reachable::explore(model, n, most, budget)?;
        let reachable = reachable.filter(Reachable::is_complete).ok_or(GaveUp::TooLarge)?;
        let states = reachable.states().map(|(state, _)| state).collect();
        Ok(Self { instance, reachable, states, views: FxHashMap::default() })
    }

    pub fn n(&self) -> usize {
        self.instance.n
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// A run to a state that breaks `goal`.
    pub fn violation(&self, goal: &Term, budget: &Budget) -> Result<Option<Run>, GaveUp> {
        for (position, state) in self.states.iter().enumerate() {
            budget.check()?;
            if !self.instance.holds(goal, state, &Arbitrary::plain()) {
                let run = self.reachable.run_to(position, budget)?;
                // What the goal reads through `none` may differ in the run.
                let breaks = |run: &Run| {
                    let end = self.instance.replay(run, None).ok().and_then(|it| it.states().last().cloned());
                    let last_read = Arbitrary::known(run.arbitrary.last().cloned().unwrap_or_default());
                    end.is_some_and(|end| !self.instance.holds(goal, &end, &last_read))
                };
                return Ok(run.filter(breaks));
            }
        }
        Ok(None)
    }

    pub fn views(&mut self, width: usize, budget: &Budget) -> Result<&Views, GaveUp> {
        if !self.views.contains_key(&width) {
            let views = self.project(width, budget)?;
            self.views.insert(width, views);
        }
        Ok(&self.views[&width])
    }

    fn project(&self, width: usize, budget: &Budget) -> Result<Views, GaveUp> {
        let atoms = atoms(self.instance.model, width);
        if atoms.is_truncated {
            return Err(GaveUp::TooLarge);
        }
        let cells = cells_in_view(self.instance.model, width);
        let subsets =
            (1..=self.n() as i64).combinations(width).map(|subset| Subset::new(&self.instance, &cells, subset));
        let subsets = subsets.collect_vec();
        let mut seen = FxHashSet::default();
        let mut values = Vec::new();
        let mut rows = FxHashSet::default();
        let renamings = renamings(&atoms, width);
        for state in &self.states {
            budget.check()?;
            for subset in &subsets {
                subset.read(state, &mut values);
                if !seen.contains(&values) {
                    seen.insert(values.clone());
                    let row = row_of(&atoms, &self.instance, state, &subset.processes);
                    let image = |targets: &Vec<Row>| bits_of(row).map(|bit| targets[bit.ilog2() as usize]).sum::<Row>();
                    rows.extend(renamings.iter().map(image));
                }
            }
        }
        Ok(Views { atoms, rows: rows.into_iter().sorted_unstable().collect() })
    }

    /// A cube that holds in `state`, of an instance of any size, and in no reachable state. It is as narrow as can be.
    pub fn unreachable_part(
        &mut self,
        instance: &Instance,
        state: &[Rational],
        budget: &Budget,
    ) -> Result<Option<Cube>, GaveUp> {
        const MAX_COMPARED: usize = 3;
        for width in 0..=MAX_WIDTH.min(self.n()) {
            let Views { atoms, rows } = self.views(width, budget)?;
            let subsets = (1..=instance.n as i64).combinations(width);
            let views = subsets.map(|processes| row_of(atoms, instance, state, &processes)).unique();
            let unreachable = views.filter(|row| rows.binary_search(row).is_err()).take(MAX_COMPARED);
            let cubes = unreachable.map(|row| Cube::new(atoms.literals(row, atoms.separate(row, rows))));
            let cells = |cube: &Cube| Term::all(cube.literals.clone()).collect(|it| it.as_symbol().is_some()).len();
            if let Some(cube) = cubes.min_by_key(cells) {
                return Ok(Some(cube));
            }
        }
        Ok(None)
    }
}

/// The value of each cell of `width` processes and, if there is room, which cells of one enum are equal.
fn atoms(model: &Model, width: usize) -> Atoms {
    let cells = cells_in_view(model, width);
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
