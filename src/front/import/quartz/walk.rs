//! Follows control through one macro step, on every path at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::expressions::renamed;
use super::machine::too_large;
use super::program::{Action, Flow, Form, Label, Program, Statement, Variable, cont};
use super::reaction::{Ending, Incarnation, Path, Reaction};
use crate::base::limits::{MAX_CONTROL_EDGES, MAX_CONTROL_STATES};
use crate::front::import::Imported;
use crate::front::syntax::expr::{Expr, Name};

/// The macro step in which control resumes `from` these labels. With none, it is the first step.
pub fn reaction(program: &Program, from: &[Label]) -> Imported<Reaction> {
    let mut walk = Walk {
        program,
        from,
        reaction: Reaction::default(),
        visits: FxHashMap::default(),
        current: FxHashMap::default(),
    };
    let entry = if from.is_empty() { Entry::Start } else { Entry::Resume };
    walk.reaction.endings = walk.run(&program.body, &Path::default(), entry)?;
    Ok(walk.reaction)
}

/// How control gets into a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// At its beginning.
    Start,
    /// At the labels inside it where the step before left off.
    Resume,
}

/// A reaction, as far as it has been worked out.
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
    /// The ways in which `statement` can spend the step on `path`. At most one terminates, and that one is the last.
    fn run(&mut self, statement: &'a Statement, path: &Path, entry: Entry) -> Imported<Vec<Ending>> {
        if path.tests() > MAX_CONTROL_STATES {
            return Err(too_large(self.program));
        }
        let resumes = entry == Entry::Resume;
        let terminated = || vec![Ending::terminated(path.clone())];
        let endings = match &statement.form {
            Form::Action(action) => {
                self.perform(action, path)?;
                terminated()
            }
            Form::Pause(_) if resumes => terminated(),
            Form::Pause(label) => vec![Ending { path: path.clone(), labels: vec![*label], ..Ending::default() }],
            Form::Flow(flow) if resumes && self.from.contains(&flow.released) => terminated(),
            Form::Flow(flow) => vec![self.start_flow(flow, path)?],
            Form::Sequence(parts) => self.sequence(parts, path, entry)?,
            Form::Parallel(threads) => self.parallel(threads, path, entry)?,
            Form::If(_, branches) if resumes => {
                let active = branches.iter().find(|branch| self.is_active(branch)).expect("control rests in a branch");
                self.run(active, path, Entry::Resume)?
            }
            Form::If(condition, branches) => self.branch(condition, branches, path)?,
            Form::Loop(body, again) => self.repeat(body, again, path, entry)?,
            Form::Scope(locals, body) => self.scope(locals, body, path, entry)?,
        };
        self.with_one_exit(endings, path)
    }

    /// Whether the step before left control inside `statement`.
    fn is_active(&self, statement: &Statement) -> bool {
        self.from.iter().any(|label| statement.labels.contains(label))
    }

    /// `expr` with the present incarnation of each local variable.
    fn in_scope(&self, expr: &Expr) -> Expr {
        renamed(expr, |name| self.current.get(name).cloned())
    }

    /// Joins the `endings` that terminate, so that what follows is walked once. All of them extend `path`.
    fn with_one_exit(&mut self, endings: Vec<Ending>, path: &Path) -> Imported<Vec<Ending>> {
        let (exits, mut others): (Vec<_>, Vec<_>) = endings.into_iter().partition(Ending::terminates);
        let exit = match exits.as_slice() {
            [] => None,
            _ if others.is_empty() => Some(path.clone()),
            [only] => Some(only.path.clone()),
            several => {
                let way = |exit: &Ending| self.reaction.formula(&exit.path.since(path), self.program);
                let ways: Vec<Expr> = several.iter().map(way).try_collect()?;
                let any_way = Expr::any(ways, &self.program.name.span).within_limit()?;
                self.reaction.after_test(path, &any_way, true)
            }
        };
        others.extend(exit.map(Ending::terminated));
        Ok(others)
    }

    fn perform(&mut self, action: &Action, path: &Path) -> Imported<()> {
        let action = action.map(|expr| self.in_scope(expr));
        self.program.growth.count(&action.value)?;
        self.reaction.add(action, path, self.program)
    }

    /// Control rests at the flow's first label. Whether it is released is decided later, with the other flows in view.
    fn start_flow(&mut self, flow: &Flow, path: &Path) -> Imported<Ending> {
        for action in flow.checks.iter().chain(&flow.equations) {
            self.perform(action, path)?;
        }
        let equations = flow.equations.iter().map(|equation| equation.map(|expr| self.in_scope(expr))).collect();
        let position = self.reaction.flows.len();
        self.reaction.flows.push(Flow { equations, until: self.in_scope(&flow.until), checks: Vec::new(), ..*flow });
        Ok(Ending { path: path.clone(), labels: vec![flow.running], flows: vec![position], survivors: Vec::new() })
    }

    /// Starts each of the two `branches` that `condition` may pick.
    fn branch(&mut self, condition: &Expr, branches: &'a [Statement; 2], path: &Path) -> Imported<Vec<Ending>> {
        let condition = self.in_scope(condition);
        let mut endings = Vec::new();
        for (branch, outcome) in branches.iter().zip([true, false]) {
            if let Some(path) = self.reaction.after_test(path, &condition, outcome) {
                endings.extend(self.run(branch, &path, Entry::Start)?);
            }
        }
        Ok(endings)
    }

    /// Each part starts where the one before it terminates.
    fn sequence(&mut self, parts: &'a [Statement], path: &Path, mut entry: Entry) -> Imported<Vec<Ending>> {
        let mut endings = vec![Ending::terminated(path.clone())];
        for part in parts {
            if entry == Entry::Resume && !self.is_active(part) {
                continue;
            }
            let Some(exit) = endings.pop_if(|last| last.terminates()) else { break };
            endings.extend(self.run(part, &exit.path, entry)?);
            self.require_few(&endings)?;
            entry = Entry::Start;
        }
        Ok(endings)
    }

    /// The product of the endings of all `threads`.
    fn parallel(&mut self, threads: &'a [Statement], path: &Path, entry: Entry) -> Imported<Vec<Ending>> {
        let mut endings = vec![Ending::terminated(path.clone())];
        for thread in threads {
            // A thread that has terminated waits for the others.
            if entry == Entry::Resume && !self.is_active(thread) {
                continue;
            }
            let own = self.run(thread, path, entry)?;
            for earlier in std::mem::take(&mut endings) {
                endings.extend(own.iter().filter_map(|later| earlier.beside(later)));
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

    /// A loop. A body that is started cannot terminate, so one round is all that a step can add.
    fn repeat(&mut self, body: &'a Statement, again: &Expr, path: &Path, entry: Entry) -> Imported<Vec<Ending>> {
        let mut endings = self.run(body, path, entry)?;
        let Some(exit) = endings.pop_if(|last| last.terminates()) else { return Ok(endings) };
        let again = self.in_scope(again);
        if let Some(path) = self.reaction.after_test(&exit.path, &again, true) {
            endings.extend(self.run(body, &path, Entry::Start)?);
        }
        if let Some(path) = self.reaction.after_test(&exit.path, &again, false) {
            endings.push(Ending::terminated(path));
        }
        Ok(endings)
    }

    /// Runs `body` with the incarnations of `locals` that belong to this visit of their scope.
    fn scope(&mut self, locals: &'a [String], body: &'a Statement, path: &Path, entry: Entry) -> Imported<Vec<Ending>> {
        let mut copies = Vec::new();
        for local in locals {
            let name = self.incarnate(local)?;
            if name != *local {
                copies.push(Incarnation { local: local.clone(), copy: name.clone() });
                copies.push(Incarnation { local: cont(local), copy: cont(&name) });
            }
            if entry == Entry::Start {
                self.reaction.entered.insert(name);
            }
        }
        for Incarnation { local, copy } in &copies {
            self.current.insert(local.clone(), copy.clone());
        }
        let mut endings = self.run(body, path, entry)?;
        for Incarnation { local, .. } in &copies {
            self.current.remove(local);
        }
        for ending in endings.iter_mut().filter(|ending| !ending.terminates()) {
            ending.survivors.extend(copies.iter().cloned());
        }
        Ok(endings)
    }

    /// The name of the variable that stands for `local` in a new visit of its scope.
    ///
    /// A scope is resumed, if at all, before it is entered again. So the variable itself serves the first visit.
    fn incarnate(&mut self, local: &'a str) -> Imported<String> {
        let visits = self.visits.entry(local).or_default();
        *visits += 1;
        if *visits == 1 {
            return Ok(local.to_owned());
        }
        let name = format!("{local}#{visits}");
        let original = &self.program.symbols.variables[local];
        self.program.growth.count(&original.zero())?;
        self.reaction.copies.push(Variable { name: Name::new(&name, &original.name.span), ..original.clone() });
        Ok(name)
    }
}
