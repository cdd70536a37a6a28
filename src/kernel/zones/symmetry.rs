//! Renames the processes of a state into a standard order, so that most renamings of it are stored once.
//!
//! Any renaming within the classes is sound. The order only decides how many states are saved.

use smallvec::SmallVec;

use super::circuit::Cell;
use super::dbm::{AT_MOST_ZERO, Clock, ORIGIN, Zone};
use super::layout::{Layout, Place, Process, Site};

#[derive(Clone, Default)]
pub struct Symmetry {
    classes: Vec<Vec<Process>>,
    /// The cells that a renaming moves or changes.
    cells: Vec<Affected>,
    /// Some cell ties two processes together.
    has_links: bool,
    /// For each clock, the first of its subscripts or else 0.
    owners: Vec<usize>,
}

#[derive(Clone)]
struct Affected {
    cell: Cell,
    variable: usize,
    subscripts: SmallVec<[Process; 2]>,
    holds_id: bool,
}

/// For each id from 0 to N, the one that it becomes.
#[derive(Clone, Debug, Default)]
pub struct Renaming(pub Vec<Process>);

/// Working space for [`Symmetry::order`].
#[derive(Default)]
pub struct Sorter {
    colours: Vec<u64>,
    refined: Vec<u64>,
    ages: Vec<(i64, i64)>,
    sorted: Vec<Process>,
}

fn mix(a: u64, b: u64) -> u64 {
    let product = (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

impl Renaming {
    pub fn identity(n: usize) -> Self {
        Self((0..=n as Process).collect())
    }

    /// An id that is no process stays.
    #[inline]
    pub fn id(&self, id: i64) -> i64 {
        usize::try_from(id).ok().and_then(|position| self.0.get(position)).map_or(id, |&renamed| renamed)
    }

    /// This renaming after undoing `other`.
    pub fn after_undoing(&self, other: &Self) -> Self {
        let mut both = self.clone();
        for (old, &new) in (0..).zip(&other.0) {
            both.0[new as usize] = self.id(old);
        }
        both
    }

    fn place(&self, layout: &Layout, variable: usize, subscripts: &[Process]) -> Place {
        let renamed: SmallVec<[Process; 4]> = subscripts.iter().map(|&process| self.id(process)).collect();
        layout.place(variable, &renamed).expect("processes stay processes")
    }

    pub fn clock(&self, layout: &Layout, clock: Clock) -> Clock {
        if clock == ORIGIN || clock as usize > layout.clocks.len() {
            return clock;
        }
        let Site { variable, subscripts, .. } = layout.site_of_clock(clock);
        let Place::Clock(renamed) = self.place(layout, *variable, subscripts) else { unreachable!("it is a clock") };
        renamed
    }
}

impl Symmetry {
    pub fn new(layout: &Layout, classes: Vec<Vec<Process>>) -> Self {
        let affected = (0..layout.cells.len() as Cell).map(|cell| {
            let site = layout.site_of_cell(cell);
            let holds_id = layout.variable_of(site).sort.is_id();
            Affected { cell, variable: site.variable, subscripts: site.subscripts.as_slice().into(), holds_id }
        });
        let cells: Vec<Affected> = affected.filter(|it| it.holds_id || !it.subscripts.is_empty()).collect();
        let has_links = cells.iter().any(|it| it.subscripts.len() + usize::from(it.holds_id) > 1);
        let owner = |&site: &usize| layout.sites[site].subscripts.first().map_or(0, |&process| process as usize);
        let owners = [0].into_iter().chain(layout.clocks.iter().map(owner)).chain([0]).collect();
        Self { classes, cells, has_links, owners }
    }

    /// The same, with these processes staying who they are.
    pub fn fixing(&self, layout: &Layout, processes: &[Process]) -> Self {
        let mut classes = self.classes.clone();
        classes.iter_mut().for_each(|class| class.retain(|process| !processes.contains(process)));
        classes.retain(|class| class.len() > 1);
        Self::new(layout, classes)
    }

    pub fn is_trivial(&self) -> bool {
        self.classes.is_empty()
    }

    /// Sets `renaming` to the one that sorts the processes. `false` if they are sorted already.
    pub fn order(&self, n: usize, cells: &[i32], zone: &Zone, sorter: &mut Sorter, renaming: &mut Renaming) -> bool {
        self.colour(n, cells, sorter);
        let Sorter { colours, ages, sorted, .. } = sorter;
        ages.clear();
        ages.resize(n + 1, (0, 0));
        // Clocks that were reset in the same order get the same places, so that their zones can be compared.
        for (own, &clock) in zone.clocks.iter().enumerate() {
            let (rank, extent) = &mut ages[self.owners[clock as usize]];
            for other in 0..zone.clocks.len() {
                *rank +=
                    i64::from(zone.at(other, own) <= AT_MOST_ZERO) - i64::from(zone.at(own, other) <= AT_MOST_ZERO);
                *extent += i64::from(zone.at(own, other)) - 2 * i64::from(zone.at(other, own));
            }
        }
        renaming.0.clear();
        renaming.0.extend(0..=n as Process);
        let mut has_moved = false;
        for class in &self.classes {
            sorted.clone_from(class);
            sorted.sort_by_key(|&process| (colours[process as usize], ages[process as usize]));
            has_moved |= sorted != class;
            for (&old, &new) in sorted.iter().zip(class) {
                renaming.0[old as usize] = new;
            }
        }
        has_moved
    }

    /// Gives each process a hash of what the cells say of it, by colour refinement.
    fn colour(&self, n: usize, cells: &[i32], Sorter { colours, refined, .. }: &mut Sorter) {
        colours.clear();
        colours.extend(0..=n as u64);
        for class in &self.classes {
            class.iter().for_each(|&process| colours[process as usize] = class[0] as u64);
        }
        let mut distinct = 0;
        loop {
            refined.clear();
            refined.extend(colours.iter().map(|&colour| mix(colour, 0)));
            for affected in &self.cells {
                let value = cells[affected.cell as usize];
                let pointee = Some(value.into()).filter(|&id| affected.holds_id && (1..=n as Process).contains(&id));
                let members = || affected.subscripts.iter().copied().chain(pointee);
                let own = mix(affected.variable as u64, if pointee.is_some() { u64::MAX / 2 } else { value as u64 });
                let hash = members().fold(own, |hash, process| mix(hash, colours[process as usize]));
                for (role, process) in (0..).zip(members()) {
                    refined[process as usize] = refined[process as usize].wrapping_add(mix(hash, role));
                }
            }
            std::mem::swap(colours, refined);
            if !self.has_links {
                return;
            }
            let count = (1..=n).filter(|&process| !colours[1..process].contains(&colours[process])).count();
            if count == n || count <= std::mem::replace(&mut distinct, count) {
                return;
            }
        }
    }

    pub fn rename_cells(&self, layout: &Layout, renaming: &Renaming, old: &[i32], new: &mut Vec<i32>) {
        new.clear();
        new.extend_from_slice(old);
        for Affected { cell, variable, subscripts, holds_id } in &self.cells {
            let Place::Cell(target) = renaming.place(layout, *variable, subscripts) else {
                unreachable!("processes of one class have the same cells")
            };
            let value = old[*cell as usize];
            new[target as usize] = if *holds_id { renaming.id(value.into()) as i32 } else { value };
        }
    }
}
