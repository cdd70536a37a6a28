//! What one macro step does, given the labels at which control rests: its guarded actions, and where it ends.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{Action, Flow, Label, Program, Timing, Variable};
use crate::front::import::Imported;
use crate::front::import::tree::{self, not};
use crate::front::syntax::expr::{Expr, Kind};

/// A conjunction of tests, each given by its position among the tests of the step and by its outcome.
#[derive(Clone, Default)]
pub struct Path(BTreeMap<usize, bool>);

impl Path {
    /// How many tests it has.
    pub fn tests(&self) -> usize {
        self.0.len()
    }

    /// Whether the two plainly cannot both be taken.
    pub fn excludes(&self, other: &Path) -> bool {
        other.0.iter().any(|(test, outcome)| self.0.get(test) == Some(&!outcome))
    }

    /// The path that takes both, unless they exclude each other.
    fn and(&self, other: &Path) -> Option<Path> {
        let mut both = self.clone();
        both.0.extend(&other.0);
        (!self.excludes(other)).then_some(both)
    }

    /// The tests that it adds to `earlier`.
    pub fn since(&self, earlier: &Path) -> Path {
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
    pub survivors: Vec<Incarnation>,
}

impl Ending {
    /// That of a statement which terminates on `path`.
    pub fn terminated(path: Path) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn terminates(&self) -> bool {
        self.labels.is_empty()
    }

    /// The ending of two threads side by side, unless their paths exclude each other.
    pub fn beside(&self, other: &Ending) -> Option<Ending> {
        Some(Ending {
            path: self.path.and(&other.path)?,
            labels: [&self.labels[..], &other.labels].concat(),
            flows: [&self.flows[..], &other.flows].concat(),
            survivors: [&self.survivors[..], &other.survivors].concat(),
        })
    }
}

/// A local variable, and the copy that stands for it in a later visit of its scope within one macro step.
#[derive(Clone)]
pub struct Incarnation {
    pub local: String,
    pub copy: String,
}

/// All that may happen in the macro step from one set of labels.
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
    writers: FxHashMap<Timing, FxHashMap<String, Vec<usize>>>,
}

impl Reaction {
    /// `path` and then `condition` with this `outcome`. `None` if that plainly cannot be.
    pub fn after_test(&mut self, path: &Path, condition: &Expr, outcome: bool) -> Option<Path> {
        match condition.kind {
            Kind::Truth(truth) => (truth == outcome).then(|| path.clone()),
            Kind::Not => self.after_test(path, &condition.operands[0], !outcome),
            _ => {
                let (test, _) = self.tests.insert_full(condition.to_string(), condition.clone());
                path.and(&Path([(test, outcome)].into()))
            }
        }
    }

    /// The formula that says that control takes `path`.
    pub fn formula(&self, path: &Path, program: &Program) -> Imported<Expr> {
        let mut literals = Vec::new();
        for (&test, &outcome) in &path.0 {
            let test = self.tests[test].clone();
            literals.push(program.growth.admit(if outcome { test } else { not(test) })?);
        }
        Ok(tree::all(literals, &program.name.span))
    }

    /// Records that control passes `action` on `path`.
    pub fn add(&mut self, action: Action, path: &Path, program: &Program) -> Imported<()> {
        for timing in [Timing::Now, Timing::Next] {
            if let Some(variable) = action.writes(timing) {
                let writers = self.writers.entry(timing).or_default();
                writers.entry(variable.to_owned()).or_default().push(self.actions.len());
            }
        }
        let guard = self.formula(path, program)?;
        self.actions.push(Guarded { path: path.clone(), guard, action });
        Ok(())
    }

    /// The actions that write `variable`, in the order in which control passes them.
    pub fn writes(&self, timing: Timing, variable: &str) -> Vec<&Guarded> {
        let positions = self.writers.get(&timing).and_then(|writers| writers.get(variable));
        positions.into_iter().flatten().map(|&position| &self.actions[position]).collect()
    }
}
