//! Takes a run in the user's names through the interpreter, and checks each saved value on the way.

use indexmap::IndexMap;
use itertools::{Itertools, izip};

use super::names::{Cell, Naming};
use super::random_delay::differences;
use super::ruling::{Refusal, Ruling, transitions};
use super::{Blame, Standstill, Violation};
use crate::base::budget::{Budget, GaveUp};
use crate::base::limits::{MAX_PROCESSES, MAX_RUN_VALUES};
use crate::interpreter::trace::{Action, Ending, Step, Trace, Values, size_text};
use crate::interpreter::{APPROXIMATELY, Arbitrary, Enclosure, Instance, Move, Readings, Run, State};
use crate::logic::Rational;
use crate::model::{Model, Property, PropertyKind, Role, Variable};

/// The error is the reason for a refusal.
type Audited<T> = Result<T, String>;

pub fn audit(model: &Model, trace: &Trace, property: Option<&str>, budget: &Budget) -> Result<Ruling, GaveUp> {
    let mut auditor = match Auditor::start(model, trace) {
        Ok(auditor) => auditor,
        Err(reason) => return Ok(Ruling::Refused(Refusal::at_start(reason))),
    };
    for (position, step) in trace.steps.iter().enumerate() {
        budget.check()?;
        if let Err(reason) = auditor.take(step) {
            return Ok(Ruling::Refused(Refusal::in_step(trace, position, reason)));
        }
    }
    Ok(match property.map(|name| auditor.conclude(name, trace.ending)).transpose() {
        Ok(broken) => Ruling::Replays { broken: broken.flatten() },
        Err(reason) => Ruling::Refused(Refusal::at_end(trace, reason)),
    })
}

/// The violation of the response that `property` claims, by a run with an ending. The error says why it is none.
pub fn unanswered_in(model: &Model, trace: &Trace, property: &Property) -> Audited<Violation> {
    let mut auditor = Auditor::at_end(model, trace)?;
    auditor.run.arbitrary.push(auditor.arbitrary.read.take());
    auditor.instance.tidy_violation(&auditor.run, trace.ending.ok_or("it has no ending")?, property)
}

/// What blocks each transition at the end of a run, if that replays and ends in a deadlock.
pub fn standstill_at_end(model: &Model, trace: &Trace) -> Option<Standstill> {
    let Auditor { instance, state, arbitrary, .. } = Auditor::at_end(model, trace).ok()?;
    instance.standstill(&state, &arbitrary).ok()?
}

struct Auditor<'m> {
    instance: Instance<'m>,
    /// In the order of a state.
    cells: IndexMap<String, Cell<'m>>,
    naming: Naming<'m>,
    /// As in `N = 2`.
    size: String,
    state: State,
    /// What is known of the state, if trajectories are curves. `state` then has its centre.
    enclosure: Option<Enclosure>,
    arbitrary: Arbitrary<'static>,
    /// What has been taken so far, but for the arbitrary values since the last transition.
    run: Run,
}

impl<'m> Auditor<'m> {
    fn start(model: &'m Model, trace: &Trace) -> Audited<Self> {
        let Trace { n, length, .. } = *trace;
        if trace.instance.is_some() {
            return Err("the run belongs to a grammar".to_owned());
        }
        if !(1..=MAX_PROCESSES).contains(&n) {
            return Err(format!("`n` is {n}, but a run has from 1 to {MAX_PROCESSES} processes"));
        }
        if length != transitions(&trace.steps) {
            return Err(format!("`length` is {length}, but the run has {} transitions", transitions(&trace.steps)));
        }
        let instance = Instance::new(model, n);
        if instance.cell_count() > MAX_RUN_VALUES {
            return Err(format!("with N = {n}, a state is past the limit of {MAX_RUN_VALUES} values"));
        }
        let naming = instance.naming_for(&trace.sizes)?;
        // Cells that runs leave out get no name that a run could have.
        let key = |position: usize, cell: &Cell| {
            if cell.unshown.is_some() { format!("`{position}") } else { cell.name.clone() }
        };
        let cells = instance.cells(&naming).into_iter().enumerate().map(|(k, cell)| (key(k, &cell), cell)).collect();
        let size = size_text(n, true, &trace.sizes).unwrap_or_default();
        let run = Run { n, start: State::default(), moves: Vec::new(), arbitrary: Vec::new() };
        let mut auditor = Self {
            instance,
            cells,
            naming,
            size,
            state: State::default(),
            enclosure: None,
            arbitrary: Arbitrary::plain(),
            run,
        };
        auditor.state = auditor.first_state(trace)?;
        auditor.run.start = auditor.state.clone();
        auditor.enclosure = model.is_curved().then(|| Enclosure::exactly(&auditor.state));
        auditor.arbitrary = auditor.through_none(&trace.through_none)?;
        auditor.instance.check_initial(&auditor.state, &auditor.arbitrary).map_err(|refusal| refusal.to_string())?;
        Ok(auditor)
    }

    fn at_end(model: &'m Model, trace: &Trace) -> Audited<Self> {
        let mut auditor = Self::start(model, trace)?;
        trace.steps.iter().try_for_each(|step| auditor.take(step))?;
        Ok(auditor)
    }

    fn first_state(&self, trace: &Trace) -> Audited<State> {
        let mut state = self.cells.values().map(|cell| cell.unshown.clone()).collect_vec();
        for (values, role) in [(&trace.parameters, Role::Constant), (&trace.initial, Role::State)] {
            for (cell, text) in values {
                let (position, value) = self.cell(cell, text, role)?;
                state[position] = Some(value);
            }
        }
        let missing = |cell| format!("the run gives `{cell}` no value, and with {} the model needs one", self.size);
        state.into_iter().zip(self.cells.keys()).map(|(value, cell)| value.ok_or_else(|| missing(cell))).collect()
    }

    fn cell(&self, name: &str, text: &str, role: Role) -> Audited<(usize, Rational)> {
        let what = if role == Role::Constant { "open parameter" } else { "variable" };
        let found = self.cells.get_full(name).filter(|(.., cell)| cell.variable.role == role && cell.unshown.is_none());
        let (position, _, cell) =
            found.ok_or_else(|| format!("with {}, the model has no {what} `{name}`", self.size))?;
        Ok((position, self.value(name, text, cell.variable)?))
    }

    fn value(&self, name: &str, text: &str, variable: &Variable) -> Audited<Rational> {
        let value = self.naming.parse_value(variable, text);
        (value.filter(|value| self.instance.admits(variable, value)))
            .ok_or_else(|| format!("the run has `{name}` = {text}, which is outside its type"))
    }

    /// Values of cells that no state holds, each of which belongs to one of `variables`.
    fn readings(&self, values: &Values, variables: &[&Variable], what: &str) -> Audited<Readings> {
        let subscripts = |name: &str, variable: &Variable| {
            let subscripts = self.naming.parse_cell(variable, name)?;
            self.instance.position(variable.id, &subscripts).is_none().then_some(subscripts)
        };
        let readings = values.iter().map(|(name, text)| {
            let found = variables.iter().find_map(|variable| Some((variable, subscripts(name, variable)?)));
            let (variable, subscripts) = found.ok_or_else(|| format!("`{name}` is no {what}"))?;
            Ok(((variable.id, subscripts), self.value(name, text, variable)?))
        });
        readings.collect()
    }

    fn through_none(&self, values: &Values) -> Audited<Arbitrary<'static>> {
        let arrays = self.instance.model.variables.iter().filter(|variable| variable.role != Role::Input).collect_vec();
        self.readings(values, &arrays, "read through `none`").map(Arbitrary::known)
    }

    fn take(&mut self, step: &Step) -> Audited<()> {
        let mut saved = self.state.clone();
        for (cell, text) in &step.changes {
            let number = text.strip_prefix(APPROXIMATELY).filter(|_| self.enclosure.is_some());
            let (position, value) = self.cell(cell, number.unwrap_or(text), Role::State)?;
            saved[position] = value;
        }
        let after = self.through_none(&step.through_none)?;
        let taken = match &step.action {
            Action::Delay { .. } if !step.through_none.is_empty() => {
                return Err("only a transition changes what is read through `none`".to_owned());
            }
            Action::Delay { delay } if delay.sign().is_lt() => return Err("time cannot run backwards".to_owned()),
            Action::Delay { delay } => {
                self.move_unshown_cells(&mut saved, delay);
                Move::Wait { duration: delay.clone(), gains: differences(&saved, &self.state) }
            }
            Action::Transition { transition, movers, choices } => {
                self.firing(transition, movers, &step.kinds, choices)?
            }
        };
        let next = match &self.enclosure {
            Some(known) => Some(self.advance(known, &taken, &step.changes, &after)?),
            None => {
                self.apply(&taken, &saved, &after)?;
                None
            }
        };
        if let Move::Fire { transition, .. } = taken {
            let transition = &self.instance.model.transitions[transition];
            let edges = self.instance.edges_taken(transition, &self.state, &self.arbitrary);
            if !step.edges.is_empty() && step.edges != edges {
                return Err(format!("the run lists other edges than the model takes: {}", edges.join("; ")));
            }
            self.run.arbitrary.push(std::mem::replace(&mut self.arbitrary, after).read.take());
        }
        self.run.moves.push(taken);
        self.state = next.as_ref().map_or(saved, Enclosure::centre);
        self.enclosure = next;
        Ok(())
    }

    /// Nothing reads the cells that a run leaves out, so they take the slowest rate that they may have.
    fn move_unshown_cells(&self, state: &mut [Rational], delay: &Rational) {
        for (value, cell, rate) in izip!(state, self.cells.values(), self.instance.rates(&self.state)) {
            if cell.unshown.is_some() {
                let rising = rate.lower.filter(|lower| lower.sign().is_gt());
                let falling = rate.upper.filter(|upper| upper.sign().is_lt());
                *value = &*value + &(&rising.or(falling).unwrap_or(Rational::ZERO) * delay);
            }
        }
    }

    /// Looks up a transition, and notes its choices.
    fn firing(&self, name: &str, movers: &[usize], kinds: &[String], choices: &Values) -> Audited<Move> {
        let model = self.instance.model;
        let found = model.transitions.iter().find_position(|transition| transition.name == name);
        let (position, transition) = found.ok_or_else(|| format!("the model has no transition `{name}`"))?;
        let choosable = transition.choices.iter().map(|&id| &model.variables[id]).collect_vec();
        self.arbitrary.read.borrow_mut().extend(self.readings(choices, &choosable, "choice of the transition")?);
        let id = |(k, &number): (usize, &usize)| self.naming.id_for(transition.movers.get(k), number);
        let movers = movers.iter().enumerate().map(id).collect_vec();
        if self.naming.processes(&movers).kinds != kinds {
            return Err(format!("with {}, these are no movers of `{name}`", self.size));
        }
        Ok(Move::Fire { transition: position, movers })
    }

    /// Takes `step` on exact values, which must then be those that are `saved`.
    fn apply(&self, step: &Move, saved: &[Rational], after: &Arbitrary) -> Audited<()> {
        if let Move::Wait { duration, .. } = step {
            self.check_rates(duration, saved)?;
        }
        let computed = self.instance.apply(&self.state, step, &self.arbitrary, after);
        let computed = computed.map_err(|refusal| refusal.to_string())?;
        match computed.iter().zip(saved).position(|(computed, saved)| computed != saved) {
            Some(cell) => Err(self.difference(cell, &saved[cell], self.show(cell, &computed[cell]))),
            None => Ok(()),
        }
    }

    /// Takes `step` on enclosures. What is not exact must be saved with the digits that a run shows.
    fn advance(&self, known: &Enclosure, step: &Move, changes: &Values, after: &Arbitrary) -> Audited<Enclosure> {
        let next = self.instance.advance(known, step, &self.arbitrary, after).map_err(|refusal| refusal.to_string())?;
        let centre = next.centre();
        let shown = self.cells.values().enumerate().filter(|(_, cell)| cell.unshown.is_none());
        for (position, Cell { name: cell, variable, .. }) in shown {
            let before = known.approximate(position).unwrap_or_else(|| self.show(position, &self.state[position]));
            let saved = changes.get(cell).unwrap_or(&before);
            let computed = next.approximate(position).unwrap_or_else(|| self.show(position, &centre[position]));
            let value = |text: &str| self.naming.parse_value(variable, text);
            if *saved != computed && (value(saved).is_none() || value(saved) != value(&computed)) {
                return Err(format!("the run has `{cell}` = {saved}, but the model gives {computed}"));
            }
        }
        Ok(next)
    }

    /// The interpreter checks the rates too, but does not say for which cell they fail.
    fn check_rates(&self, delay: &Rational, saved: &[Rational]) -> Audited<()> {
        for (position, rate) in self.instance.rates(&self.state).iter().enumerate() {
            let reach = |speed: &Rational| &self.state[position] + &(speed * delay);
            let (low, high) = (rate.lower.as_ref().map(reach), rate.upper.as_ref().map(reach));
            let value = &saved[position];
            let allowed = match (low, high) {
                (Some(low), Some(high)) if low == high && *value != low => self.show(position, &low),
                (Some(low), _) if *value < low => format!("at least {low}"),
                (_, Some(high)) if *value > high => format!("at most {high}"),
                _ => continue,
            };
            return Err(self.difference(position, value, allowed));
        }
        Ok(())
    }

    fn show(&self, position: usize, value: &Rational) -> String {
        self.naming.value(self.cells[position].variable, value)
    }

    fn difference(&self, position: usize, saved: &Rational, computed: String) -> String {
        let (cell, _) = self.cells.get_index(position).expect("a state has a name for each cell");
        format!("the run has `{cell}` = {}, but the model gives {computed}", self.show(position, saved))
    }

    /// What is false at the end, unless the property is a query that the run reaches.
    fn conclude(mut self, name: &str, ending: Option<Ending>) -> Audited<Option<Blame>> {
        let property = self.instance.model.properties.iter().find(|property| property.name == name);
        let property = property.ok_or_else(|| format!("the model has no property `{name}`"))?;
        if let Some(response) = property.goal.response() {
            let ending =
                ending.ok_or_else(|| format!("`{name}` is a claim about runs, and this one has no `ending`"))?;
            self.run.arbitrary.push(self.arbitrary.read.take());
            return match self.instance.judge_response(&self.run, ending, property) {
                Ok((_, blame)) => Ok((!response.is_denied).then_some(blame)),
                Err(why) => Err(format!("the model allows the run, but it says nothing of `{name}`: {why}")),
            };
        }
        let is_query = property.kind == PropertyKind::Reachable;
        let surely_breaks = |end| self.instance.surely_breaks(&property.formula, end, &self.arbitrary);
        let is_sure = self.enclosure.as_ref().is_none_or(surely_breaks);
        match self.instance.blame(property, &self.state, &self.arbitrary).filter(|_| is_sure) {
            Some(blame) => Ok((!is_query).then_some(blame)),
            None if is_query => Err(format!("the model allows the run, but it does not reach `{name}`")),
            None => Err(format!("the model allows the run, but `{name}` holds")),
        }
    }
}
