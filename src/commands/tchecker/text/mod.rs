//! The processes of the file, and their edges.
//!
//! A location that some expression reads is kept in an integer too. A stop that is not of one location is kept by a
//! process `_stops`, which takes part in every move and is urgent just while a stop holds.

mod declarations;
mod edges;
mod invariants;
mod properties;
mod steps;

use itertools::Itertools;

use super::Refusal;
use super::expressions::{Names, Printer};
use super::moves::moves;
use crate::base::budget::Budget;
use crate::kernel::zones::circuit::{Cell, NodeId};
use crate::kernel::zones::{Place, Program};
use crate::model::{Property, PropertyKind};

/// TChecker's integers have 32 bits, and it does not look out for overflow.
const WIDEST: i64 = 1 << 30;
/// Takes the moves that belong to no automaton, and those that find a bad state.
const HOST: &str = "_host";

/// An automaton, or one copy of it.
struct Process {
    name: String,
    /// It holds the location.
    cell: Cell,
    locations: Vec<Location>,
}

#[derive(Default)]
struct Location {
    name: String,
    is_urgent: bool,
    is_committed: bool,
    invariant: Vec<String>,
    labels: Vec<String>,
}

/// One process's share of a move.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Edge {
    process: String,
    source: String,
    target: String,
    guards: Vec<String>,
    statements: Vec<String>,
    /// The cell that holds its location, and the number of the target.
    arrival: Option<(Cell, i32)>,
}

/// The file as far as it has been put together.
struct File<'m> {
    program: Program<'m>,
    printer: Printer,
    processes: Vec<Process>,
    /// The edges of each are taken together.
    moves: Vec<Vec<Edge>>,
    /// What holds in every state.
    constraints: Vec<String>,
    /// What must hold for time to pass.
    running: Vec<NodeId>,
}

/// The text of `program`, whose formulas are the bad states of `properties`.
///
/// `start` are the cells of the initial state, and `committed` the positions of automata and of their locations.
pub fn write(
    program: Program,
    start: &[i32],
    committed: &[(usize, usize)],
    properties: &[&Property],
    budget: &Budget,
) -> Result<String, Refusal> {
    if !program.rates.is_empty() {
        return Err(Refusal::Lacks("that a clock stands still"));
    }
    let mut names = Names::default();
    let printer = Printer::new(&program.layout, &mut names);
    let processes = processes(&program, committed, &mut names);
    let mut file =
        File { program, printer, processes, moves: Vec::new(), constraints: Vec::new(), running: Vec::new() };
    file.add_demands()?;
    let mut all = Vec::new();
    for step in std::mem::take(&mut file.program.steps) {
        budget.check()?;
        let draft = file.draft(&step, !committed.is_empty())?;
        all.extend(moves(&mut file.program.circuit, &file.program.layout, draft)?);
    }
    all.iter().try_for_each(|each| file.add(each, None))?;

    let mut text = String::new();
    let scale = file.program.layout.scale;
    if scale != 1 {
        text += &format!("# Times and reals are multiplied by {scale}.\n");
    }
    let mut labels = Vec::new();
    for (position, property) in properties.iter().enumerate() {
        let label = names.claim(&format!("bad {}", property.name));
        let searched = file.add_property(position, &label, &mut labels)?;
        let verdict = if property.kind == PropertyKind::Reachable { "reached" } else { "violated" };
        text += &format!("# {:?} is {verdict} just if this is reachable: -l {searched}\n", property.name);
    }
    Ok(text + &file.declarations(start, &labels)?)
}

/// One for each automaton, and each copy of one, that can move.
fn processes(program: &Program, committed: &[(usize, usize)], names: &mut Names) -> Vec<Process> {
    let layout = &program.layout;
    let mut processes = Vec::new();
    for (position, automaton) in layout.model.automata.iter().enumerate() {
        for site in layout.sites.iter().filter(|site| site.variable == automaton.location) {
            let Place::Cell(cell) = site.place else { continue };
            let mut own = Names::default();
            let count = layout.locations_in(cell).unwrap_or(0);
            let locations = (0..count).map(|location| Location {
                name: own.claim(automaton.locations.get(location).map_or("absent", |it| &it.name)),
                is_committed: committed.contains(&(position, location)),
                ..Location::default()
            });
            let name = names.claim(&format!("{} {}", automaton.name, site.subscripts.iter().format(" ")));
            processes.push(Process { name, cell, locations: locations.collect() });
        }
    }
    processes
}

impl File<'_> {
    /// The position of the process whose location `cell` holds.
    fn process(&self, cell: Cell) -> Option<usize> {
        self.processes.iter().position(|process| process.cell == cell)
    }
}
