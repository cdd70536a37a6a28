//! What one macro step does, given the labels at which control rests: its guarded actions, and where it ends.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::renamed;
use super::machine::too_large;
use super::program::{Action, Flow, Form, Label, Program, Statement, Timing, Variable, cont};
use crate::base::limits::{MAX_CONTROL_EDGES, MAX_CONTROL_STATES};
use crate::front::import::Imported;
use crate::front::import::tree::{self, not};
use crate::front::syntax::expr::{Expr, Kind, Name};

/// A conjunction of tests, each given by its position among the tests of the step and by its outcome.
#[derive(Clone, Default)]
pub struct Path(BTreeMap<usize, bool>);

impl Path {
    /// Whether the two plainly cannot both be taken.
    pub fn excludes(&self, other: &Path) -> bool {
        other.0.iter().any(|(test, outcome)| self.0.get(test) == Some(&!outcome))
    }

    fn and(&self, other: &Path) -> Option<Path> {
        let mut both = self.clone();
        both.0.extend(&other.0);
        (!self.excludes(other)).then_some(both)
    }

    /// The tests that it adds to `earlier`.
    fn since(&self, earlier: &Path) -> Path {
        let mut added = self.clone();
        added.0.retain(|test, _| !earlier.0.contains_key(test));
        added
    }
}

/// An action, and the condition under which control passes it.
pub struct Guarded {
    pub path: Path,
    pub guard: Expr,
    pub action: Action,
}

/// One way for a statement to spend the macro step. Those of one statement exclude each other.
#[derive(Clone, Default)]
pub struct Ending {
    pub path: Path,
    /// Where control rests afterwards. With none, the statement has terminated.
    pub labels: Vec<Label>,
    /// The positions in `Reaction::flows` of those that run.
    pub flows: Vec<usize>,
    /// For local variables whose scope was entered anew, the copies that live on.
    pub survivors: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Reaction {
    pub actions: Vec<Guarded>,
    pub flows: Vec<Flow>,
    pub endings: Vec<Ending>,
    /// The local variables that start afresh.
    pub entered: FxHashSet<String>,
    /// A loop can leave a scope and enter it again within one step, which then has two of each local variable. These are
    /// the later ones: the reincarnations of Schneider, "The Synchronous Programming Language Quartz" (2009).
    pub copies: Vec<Variable>,
    /// The conditions that paths speak of, by their text. Within a step, equal texts have equal values.
    tests: IndexMap<String, Expr>,
    /// The positions of the actions that write each variable.
    writers: FxHashMap<(Timing, String), Vec<usize>>,
}

impl Reaction {
    /// With no labels in `from`, the first step.
    pub fn of(program: &Program, from: &[Label]) -> Imported<Self> {
        let mut walk = Walk {
            program,
            from,
            reaction: Self::default(),
            visits: FxHashMap::default(),
            current: FxHashMap::default(),
        };
        let endings = walk.run(&program.body, &Path::default(), !from.is_empty())?;
        Ok(Self { endings, ..walk.reaction })
    }

    pub fn formula(&self, path: &Path, program: &Program) -> Imported<Expr> {
        let literal = |(&test, &outcome): (&usize, &bool)| {
            let test = self.tests[test].clone();
            program.growth.admit(if outcome { test } else { not(test) })
        };
        Ok(tree::all(path.0.iter().map(literal).collect::<Imported<Vec<_>>>()?, &program.name.span))
    }

    /// The actions that write `variable`, in the order in which control passes them.
    pub fn writes(&self, timing: Timing, variable: &str) -> Vec<&Guarded> {
        let positions = self.writers.get(&(timing, variable.to_owned()));
        positions.into_iter().flatten().map(|&position| &self.actions[position]).collect()
    }
}

/// Follows control through the program, in every way at once.
struct Walk<'a> {
    program: &'a Program,
    from: &'a [Label],
    reaction: Reaction,
    /// How often the scope of each local variable has been visited.
    visits: FxHashMap<&'a str, usize>,
    /// The copies that stand for local variables at this point.
    current: FxHashMap<String, String>,
}

impl<'a> Walk<'a> {
    /// Starts `statement` on `path`, or resumes it from its labels. At most one of its endings terminates.
    fn run(&mut self, statement: &'a Statement, path: &Path, resumes: bool) -> Imported<Vec<Ending>> {
        if path.0.len() > MAX_CONTROL_STATES {
            return Err(too_large(self.program));
        }
        let terminated = || vec![Ending { path: path.clone(), ..Ending::default() }];
        let endings = match &statement.form {
            Form::Action(action) => {
                self.perform(action, path)?;
                terminated()
            }
            Form::Pause(_) if resumes => terminated(),
            Form::Pause(label) => vec![Ending { path: path.clone(), labels: vec![*label], ..Ending::default() }],
            Form::Flow(flow) if resumes && self.from.contains(&flow.released) => terminated(),
            Form::Flow(flow) => vec![self.start_flow(flow, path)?],
            Form::Sequence(parts) => self.sequence(parts, path, resumes)?,
            Form::Parallel(threads) => self.parallel(threads, path, resumes)?,
            Form::If(_, branches) if resumes => {
                let active = branches.iter().find(|branch| self.is_active(branch)).expect("control rests in a branch");
                self.run(active, path, true)?
            }
            Form::If(condition, branches) => {
                let mut endings = Vec::new();
                for (branch, outcome) in branches.iter().zip([true, false]) {
                    if let Some(path) = self.after_test(path, &self.in_scope(condition), outcome) {
                        endings.extend(self.run(branch, &path, false)?);
                    }
                }
                endings
            }
            Form::Loop(body, again) => self.repeat(body, again, path, resumes)?,
            Form::Scope(locals, body) => self.scope(locals, body, path, resumes)?,
        };
        self.with_one_exit(endings, path)
    }

    fn is_active(&self, statement: &Statement) -> bool {
        self.from.iter().any(|label| statement.labels.contains(label))
    }

    fn in_scope(&self, expr: &Expr) -> Expr {
        renamed(expr, |name| self.current.get(name).cloned())
    }

    /// `None` if `condition` plainly cannot have this outcome on `path`.
    fn after_test(&mut self, path: &Path, condition: &Expr, outcome: bool) -> Option<Path> {
        match condition.kind {
            Kind::Truth(truth) => (truth == outcome).then(|| path.clone()),
            Kind::Not => self.after_test(path, &condition.operands[0], !outcome),
            _ => {
                let (test, _) = self.reaction.tests.insert_full(condition.to_string(), condition.clone());
                path.and(&Path([(test, outcome)].into()))
            }
        }
    }

    /// Joins the `endings` that terminate, so that what follows is walked once.
    fn with_one_exit(&mut self, endings: Vec<Ending>, path: &Path) -> Imported<Vec<Ending>> {
        let (exits, mut others): (Vec<_>, Vec<_>) = endings.into_iter().partition(|ending| ending.labels.is_empty());
        let exit = match exits.as_slice() {
            [] => None,
            _ if others.is_empty() => Some(path.clone()),
            [only] => Some(only.path.clone()),
            several => {
                let way = |exit: &Ending| self.reaction.formula(&exit.path.since(path), self.program);
                let ways: Vec<Expr> = several.iter().map(way).try_collect()?;
                self.after_test(path, &Expr::any(ways, &self.program.name.span).within_limit()?, true)
            }
        };
        others.extend(exit.map(|path| Ending { path, ..Ending::default() }));
        Ok(others)
    }

    fn perform(&mut self, action: &Action, path: &Path) -> Imported<()> {
        let action = action.map(|expr| self.in_scope(expr));
        self.program.growth.count(&action.value)?;
        let reaction = &mut self.reaction;
        for timing in [Timing::Now, Timing::Next] {
            if let Some(variable) = action.writes(timing) {
                reaction.writers.entry((timing, variable.to_owned())).or_default().push(reaction.actions.len());
            }
        }
        reaction.actions.push(Guarded { path: path.clone(), guard: reaction.formula(path, self.program)?, action });
        Ok(())
    }

    fn start_flow(&mut self, flow: &Flow, path: &Path) -> Imported<Ending> {
        flow.checks.iter().chain(&flow.equations).try_for_each(|action| self.perform(action, path))?;
        let equations = flow.equations.iter().map(|equation| equation.map(|expr| self.in_scope(expr))).collect();
        self.reaction.flows.push(Flow { equations, until: self.in_scope(&flow.until), checks: Vec::new(), ..*flow });
        let flows = vec![self.reaction.flows.len() - 1];
        Ok(Ending { path: path.clone(), labels: vec![flow.running], flows, survivors: Vec::new() })
    }

    fn sequence(&mut self, parts: &'a [Statement], path: &Path, resumes: bool) -> Imported<Vec<Ending>> {
        let first = parts.iter().position(|part| !resumes || self.is_active(part)).unwrap_or(parts.len());
        let mut endings = vec![Ending { path: path.clone(), ..Ending::default() }];
        for (position, part) in parts.iter().enumerate().skip(first) {
            let Some(exit) = endings.pop_if(|last| last.labels.is_empty()) else { break };
            endings.extend(self.run(part, &exit.path, resumes && position == first)?);
            self.require_few(&endings)?;
        }
        Ok(endings)
    }

    fn parallel(&mut self, threads: &'a [Statement], path: &Path, resumes: bool) -> Imported<Vec<Ending>> {
        let mut endings = vec![Ending { path: path.clone(), ..Ending::default() }];
        for thread in threads {
            // A thread that has terminated waits for the others.
            if resumes && !self.is_active(thread) {
                continue;
            }
            let own = self.run(thread, path, resumes)?;
            for earlier in std::mem::take(&mut endings) {
                endings.extend(own.iter().filter_map(|later| together(&earlier, later)));
                self.require_few(&endings)?;
            }
        }
        Ok(endings)
    }

    fn require_few(&self, endings: &[Ending]) -> Imported<()> {
        if endings.len() > MAX_CONTROL_EDGES {
            let message = format!("one macro step can end in more than the limit of {MAX_CONTROL_EDGES} ways");
            return Err(self.program.name.span.error(message));
        }
        Ok(())
    }

    /// A body that is started cannot terminate, so one round is all that a step can add.
    fn repeat(&mut self, body: &'a Statement, again: &Expr, path: &Path, resumes: bool) -> Imported<Vec<Ending>> {
        let mut endings = self.run(body, path, resumes)?;
        let Some(exit) = endings.pop_if(|last| last.labels.is_empty()) else { return Ok(endings) };
        let again = self.in_scope(again);
        if let Some(path) = self.after_test(&exit.path, &again, true) {
            endings.extend(self.run(body, &path, false)?);
        }
        endings.extend(self.after_test(&exit.path, &again, false).map(|path| Ending { path, ..Ending::default() }));
        Ok(endings)
    }

    /// A scope is resumed, if at all, before it is entered again. So the variables themselves serve its first visit.
    fn scope(
        &mut self,
        locals: &'a [String],
        body: &'a Statement,
        path: &Path,
        resumes: bool,
    ) -> Imported<Vec<Ending>> {
        let mut copies = Vec::new();
        for local in locals {
            let visits = self.visits.entry(local).or_default();
            *visits += 1;
            let name = if *visits == 1 { local.clone() } else { format!("{local}#{visits}") };
            if name != *local {
                let original = &self.program.symbols.variables[local];
                self.program.growth.count(&original.zero())?;
                self.reaction.copies.push(Variable { name: Name::new(&name, &original.name.span), ..original.clone() });
                copies.extend([(local.clone(), name.clone()), (cont(local), cont(&name))]);
            }
            self.reaction.entered.extend((!resumes).then_some(name));
        }
        self.current.extend(copies.iter().cloned());
        let mut endings = self.run(body, path, resumes)?;
        for (local, _) in &copies {
            self.current.remove(local);
        }
        for ending in endings.iter_mut().filter(|ending| !ending.labels.is_empty()) {
            ending.survivors.extend(copies.iter().cloned());
        }
        Ok(endings)
    }
}

/// The ending of two threads side by side, unless their paths exclude each other.
fn together(left: &Ending, right: &Ending) -> Option<Ending> {
    Some(Ending {
        path: left.path.and(&right.path)?,
        labels: [&left.labels[..], &right.labels].concat(),
        flows: [&left.flows[..], &right.flows].concat(),
        survivors: [&left.survivors[..], &right.survivors].concat(),
    })
}
