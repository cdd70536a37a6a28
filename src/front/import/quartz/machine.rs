//! The extended finite state machine of a program: the sets of labels that control can reach, whatever the data.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::delay::Rates;
use super::expressions::renamed;
use super::program::{Flow, Label, Program, Storage, Timing, cont};
use super::reaction::{Ending, Incarnation, Reaction};
use super::values::dependency_order;
use super::walk;
use crate::base::limits::{MAX_CONTROL_EDGES, MAX_CONTROL_STATES, MAX_EXPANDED_SIZE};
use crate::base::source::{InputError, Span};
use crate::front::import::Imported;
use crate::front::import::tree::{self, named, not};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// A program with all its macro steps.
pub struct Machine {
    pub program: Program,
    /// The first is the start.
    pub steps: Vec<MacroStep>,
    /// The location that follows the last step, if there is a last.
    pub end: Option<Name>,
}

/// The macro step from one set of labels.
pub struct MacroStep {
    pub reaction: Reaction,
    /// The variables that it assigns at once, each after those that it needs for that.
    pub order: Vec<String>,
    pub locations: Vec<Location>,
}

/// A macro step in which one set of flows runs.
pub struct Location {
    pub name: Name,
    /// Those that the step starts from, and the first of each flow that runs.
    pub labels: Vec<Label>,
    /// Tells it from the other locations of its step.
    pub condition: Expr,
    pub rates: Rates,
    /// The `until` of each flow.
    pub stops: Vec<Expr>,
    pub exits: Vec<Exit>,
    /// The `cont`s that a flow sets or moves.
    driven: Vec<String>,
}

/// A way from a location to the next macro step.
pub struct Exit {
    pub guard: Expr,
    /// The position of the next step, unless the program ends.
    pub target: Option<usize>,
    /// The copies of local variables that live on in the next step.
    pub survivors: Vec<Incarnation>,
}

impl Machine {
    /// Finds every macro step, breadth first from the start.
    pub fn explore(program: Program) -> Imported<Self> {
        let mut search = Search { program: &program, found: IndexSet::from([Vec::new()]), edges: 0 };
        let mut steps = Vec::new();
        while let Some(from) = search.found.get_index(steps.len()).cloned() {
            steps.push(search.step(&from)?);
        }
        let mut machine = Self { program, steps, end: None };
        machine.declare_copies();
        machine.name_locations();
        Ok(machine)
    }

    /// Makes each reincarnation of a local variable a variable of the program.
    fn declare_copies(&mut self) {
        let copies = self.steps.iter().flat_map(|step| &step.reaction.copies);
        self.program.symbols.variables.extend(copies.map(|copy| (copy.name.text.clone(), copy.clone())));
    }

    /// Names each location after its labels, as in `p1_q2`, at the place of the first of them.
    fn name_locations(&mut self) {
        let symbols = &mut self.program.symbols;
        let start = symbols.claim("start", &self.program.name.span);
        let mut used = IndexSet::new();
        for (position, step) in self.steps.iter_mut().enumerate() {
            for location in &mut step.locations {
                let mut parts = if position == 0 { vec![start.clone()] } else { Vec::new() };
                parts.extend(location.labels.iter().map(|&label| symbols.labels[label].clone()));
                let wanted = parts.iter().map(|part| part.text.replace('.', "_")).join("_");
                // A location with one label shares that label's name, which is taken for all else.
                let is_its_label = wanted == parts[0].text && used.insert(wanted.clone());
                location.name = if is_its_label { parts[0].clone() } else { symbols.claim(&wanted, &parts[0].span) };
            }
        }
        if self.locations().flat_map(|location| &location.exits).any(|exit| exit.target.is_none()) {
            self.end = Some(self.program.symbols.claim("end", &self.program.end));
        }
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.steps.iter().flat_map(|step| &step.locations)
    }

    /// The formula that the automaton is in one of `locations`.
    pub fn is_in<'l>(&self, locations: impl IntoIterator<Item = &'l Location>, span: &Span) -> Expr {
        let place = Expr::reference(&Name::new("q", span), [named(&self.program.name)]);
        Expr::any(locations.into_iter().map(|at| place.clone().infix(Operator::Eq, named(&at.name))), span)
    }

    /// `expr` with `cont(x)` for each hybrid `x` that equals it throughout `location`. That spares a proof the lemma.
    pub fn in_moving_terms(&self, expr: &Expr, location: &Location) -> Expr {
        renamed(expr, |name| {
            if self.program.symbols.variables.get(name)?.storage != Storage::Hybrid {
                return None;
            }
            Some(cont(name)).filter(|moving| !location.driven.contains(moving))
        })
    }
}

/// The sets of labels that have been reached so far.
struct Search<'p> {
    program: &'p Program,
    /// The sets of labels, each in ascending order. The empty one is the start.
    found: IndexSet<Vec<Label>>,
    edges: usize,
}

impl Search<'_> {
    /// The macro step `from` these labels. The sets that it can end in are added to `found`.
    fn step(&mut self, from: &[Label]) -> Imported<MacroStep> {
        let reaction = walk::reaction(self.program, from)?;
        let order = dependency_order(&reaction)?;
        let mut by_flows: IndexMap<&[usize], Vec<&Ending>> = IndexMap::new();
        for ending in &reaction.endings {
            by_flows.entry(&ending.flows).or_default().push(ending);
        }
        let mut locations = Vec::new();
        for (positions, endings) in &by_flows {
            let flows = positions.iter().map(|&position| &reaction.flows[position]).collect_vec();
            let mut location = self.location(from, &flows, &order)?;
            let mut ways = Vec::new();
            for ending in endings {
                let way = reaction.formula(&ending.path, self.program)?;
                location.exits.extend(self.exits(ending, &way, &flows, &location.rates)?);
                ways.push(way);
            }
            if by_flows.len() > 1 {
                location.condition = Expr::any(ways, &self.program.name.span);
            }
            locations.push(location);
        }
        Ok(MacroStep { reaction, order, locations })
    }

    /// The location in which `flows` run, with no exits yet, and no name of its own.
    fn location(&self, from: &[Label], flows: &[&Flow], order: &[String]) -> Imported<Location> {
        let equations = flows.iter().flat_map(|flow| &flow.equations);
        let driven = equations.filter_map(|equation| equation.writes(Timing::Now).or(equation.writes(Timing::Rate)));
        let running = flows.iter().map(|flow| flow.running);
        Ok(Location {
            name: self.program.name.clone(),
            labels: from.iter().copied().chain(running).unique().collect(),
            condition: Expr::truth(true, &self.program.name.span),
            rates: Rates::new(flows, order, &self.program.growth)?,
            stops: flows.iter().map(|flow| flow.until.clone()).collect(),
            exits: Vec::new(),
            driven: driven.map(str::to_owned).collect(),
        })
    }

    /// The exits of `ending`, whose path is `way`: one for each set of `flows` that can be released together.
    fn exits(&mut self, ending: &Ending, way: &Expr, flows: &[&Flow], rates: &Rates) -> Imported<Vec<Exit>> {
        let growth = &self.program.growth;
        let releases: Vec<Expr> = flows.iter().map(|flow| rates.release(&flow.until, growth)).try_collect()?;
        let outcomes = releases.iter().map(|release| match release.kind {
            Kind::Truth(truth) => vec![truth],
            _ => vec![true, false],
        });
        let mut exits = Vec::new();
        for are_released in outcomes.multi_cartesian_product() {
            // A delay lasts until some flow is released.
            if !flows.is_empty() && !are_released.contains(&true) {
                continue;
            }
            let mut labels = ending.labels.clone();
            let mut guards = vec![way.clone()];
            for ((flow, release), is_released) in flows.iter().zip(&releases).zip(are_released) {
                if is_released {
                    guards.push(release.clone());
                    labels.retain(|&label| label != flow.running);
                    labels.push(flow.released);
                } else {
                    guards.push(not(release.clone()));
                }
            }
            let target = self.add_edge_to(labels)?;
            let guard = growth.admit(tree::all(guards, &way.span))?;
            exits.push(Exit { guard, target, survivors: ending.survivors.clone() });
        }
        Ok(exits)
    }

    /// The position of the step that starts from `labels`. With none, the program has ended.
    fn add_edge_to(&mut self, mut labels: Vec<Label>) -> Imported<Option<usize>> {
        labels.sort_unstable();
        let target = (!labels.is_empty()).then(|| self.found.insert_full(labels).0);
        self.edges += 1;
        if self.found.len() > MAX_CONTROL_STATES || self.edges > MAX_CONTROL_EDGES {
            return Err(too_large(self.program));
        }
        // Each edge will compute a term for each variable, and that takes long to get to the limit.
        if self.edges * self.program.symbols.variables.len() > MAX_EXPANDED_SIZE {
            return Err(tree::too_many_terms(&self.program.name.span));
        }
        Ok(target)
    }
}

/// The error for a program with too many sets of labels, or too many steps between them.
pub fn too_large(program: &Program) -> InputError {
    program.name.span.error(format!(
        "the control flow of this program passes the limit of {MAX_CONTROL_STATES} sets of labels and \
         {MAX_CONTROL_EDGES} steps between them"
    ))
}
