//! `explore`: building an inductive invariant by hand, from counterexamples to induction.
//!
//! A [`Session`] shows a smallest counterexample as facts. Its conjecture is that no processes ever
//! satisfy all the facts that are kept. Nothing is trusted: each lemma is read back from its text, and
//! the only verdicts are those of `check`.
//!
//! ```
//! use throng::explore::Session;
//! use throng::{Budget, Network, Verdict};
//!
//! let network = Network::parse(
//!     "global owner: index = none
//!      automaton process(i) {
//!          initial location idle
//!          location busy
//!          transition idle -> busy { when owner = none; owner := i }
//!          transition busy -> idle { owner := none }
//!      }
//!      property mutex: forall i, j: q[i] = busy and q[j] = busy implies i = j",
//! )?;
//! let budget = Budget::default();
//! let mut session = Session::start(&network, &[], &budget)?;
//! for command in ["only q[j] = busy, owner != j", "lemma owned"] {
//!     session.execute(&command.parse()?, &budget)?;
//! }
//! assert_eq!(session.outcome().summary(), Verdict::Proved);
//! assert_eq!(session.lemmas(), ["lemma owned: forall i: q[i] = busy implies owner = i"]);
//! # Ok::<(), throng::Error>(())
//! ```

mod bounded;
mod command;
mod diagram;
mod facts;
mod lemmas;
mod questions;
mod slots;

use std::sync::Arc;

use itertools::Itertools;

pub use command::{COMMANDS, Command, Selector};
pub use facts::{Counterexample, Fact, Group};
pub use lemmas::holds_only_lemmas;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::source::{InputError, Source, Span};
use crate::base::threads::on_deep_stack;
use crate::commands::verify::{CheckOptions, check};
use crate::front::network::Network;
use crate::front::syntax::ast::Property;
use crate::model::PropertyKind;
use crate::outcome::Outcome;

/// The lemmas so far, what `check` says with them, and the conjecture in the making.
pub struct Session {
    /// With the properties that the session cannot change.
    network: Network,
    /// What else the files of earlier lemmas hold, as `.rha`. Saving over them must not lose it.
    carried: Vec<String>,
    now: Stage,
    earlier: Vec<Stage>,
    /// The lemmas as they were last saved or read.
    saved: Vec<String>,
}

/// What `undo` restores.
#[derive(Clone)]
struct Stage {
    lemmas: Vec<Property>,
    outcome: Arc<Outcome>,
    counterexample: Option<Counterexample>,
}

/// What a command has to show. The rest is in the session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reply {
    /// The counterexample, or else the verdicts.
    Standing,
    /// This lemma was added, and there is a new standing.
    Added(String),
    /// The kept facts have changed.
    Conjecture,
    /// The result of a bounded search against the conjecture.
    Tested(Box<Outcome>),
    /// The lemma was not added, as an initial state breaks it.
    Refused(Box<Outcome>),
    /// No kept fact can go without a run within these bounds breaking the conjecture.
    Minimised {
        /// The most discrete steps.
        depth: usize,
        /// The most processes.
        max_n: usize,
    },
    /// The counterexample with values.
    Values,
    /// The properties and the lemmas.
    List,
    /// The commands.
    Help,
    /// Nothing: the line was empty, or it is for the caller to save or to quit.
    Nothing,
}

impl Session {
    /// Checks the network's properties. Lemmas that came from the files in `resumed` count as the
    /// session's own: they can be forgotten, and they are saved with the new ones.
    pub fn start(network: &Network, resumed: &[Arc<Source>], budget: &Budget) -> Result<Self, Error> {
        let is_resumed = |span: &Span| resumed.iter().any(|source| Arc::ptr_eq(source, span.source()));
        let written = network.document.properties.iter().zip(&network.model.properties);
        let invariants = written.filter(|(_, typed)| typed.goal.is_invariant()).map(|(claim, _)| claim);
        let claims = invariants.filter(|claim| claim.kind != PropertyKind::Reachable);
        let (lemmas, fixed): (Vec<_>, Vec<_>) =
            claims.cloned().partition(|claim| claim.kind == PropertyKind::Lemma && is_resumed(&claim.name.span));
        if lemmas.is_empty() && fixed.is_empty() && !network.model.properties.is_empty() {
            let error = InputError::new("the model has no property that `explore` takes");
            return Err(error.with_help("it leaves out claims about progress and `reachable` queries").into());
        }
        let mut property_names = network.property_names.clone();
        property_names.retain(|name| lemmas.iter().all(|lemma| lemma.name.text != *name));
        on_deep_stack(|| {
            let network = Network { property_names, ..network.with_properties(fixed)? };
            let carried = lemmas::left_over(resumed, &lemmas);
            let now = Stage::of(&network, lemmas, budget)?;
            let saved = now.lemmas.iter().map(ToString::to_string).collect();
            Ok(Self { network, carried, now, earlier: Vec::new(), saved })
        })
    }

    /// Carries out a command. After an error the session is as it was.
    pub fn execute(&mut self, command: &Command, budget: &Budget) -> Result<Reply, Error> {
        on_deep_stack(|| match command {
            Command::Show => Ok(Reply::Standing),
            Command::Values => {
                self.shown()?;
                Ok(Reply::Values)
            }
            Command::Drop(facts) => self.select(facts, |named, kept| kept && !named),
            Command::Keep(facts) => self.select(facts, |named, kept| kept || named),
            Command::Only(facts) => self.select(facts, |named, _| named),
            Command::Test(depth) => self.test(*depth, budget),
            Command::Minimise(depth) => self.minimise(*depth, budget),
            Command::Lemma(text) => self.add_lemma(text, budget),
            Command::Forget(name) => self.forget(name, budget),
            Command::Check => {
                self.advance(Stage::of(&self.network, self.now.lemmas.clone(), budget)?);
                Ok(Reply::Standing)
            }
            Command::Undo => {
                self.now = self.earlier.pop().ok_or_else(|| InputError::new("there is nothing to undo"))?;
                Ok(Reply::Standing)
            }
            Command::List => Ok(Reply::List),
            Command::Help => Ok(Reply::Help),
            Command::Save(_) | Command::Quit | Command::Blank => Ok(Reply::Nothing),
        })
    }

    /// What `check` says of the properties together with the lemmas.
    pub fn outcome(&self) -> &Outcome {
        &self.now.outcome
    }

    /// A smallest counterexample to induction, if there is one and no property is violated.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.now.counterexample.as_ref()
    }

    /// That no processes satisfy all the kept facts, as a `.rha` formula.
    pub fn conjecture(&self) -> Option<String> {
        self.counterexample().map(|shown| on_deep_stack(|| shown.conjecture(&self.network.model).to_string()))
    }

    /// The properties and lemmas that belong to the model, as `.rha`.
    pub fn properties(&self) -> Vec<String> {
        on_deep_stack(|| self.network.document.properties.iter().map(ToString::to_string).collect_vec())
    }

    /// The counterexample, for a command that needs one.
    fn shown(&self) -> Result<&Counterexample, InputError> {
        self.counterexample().ok_or_else(|| {
            InputError::new("there is no counterexample to work on").with_help("`show` says where the proof stands")
        })
    }

    /// Goes on to `next`, in a way that `undo` can take back.
    fn advance(&mut self, next: Stage) {
        self.earlier.push(std::mem::replace(&mut self.now, next));
    }

    fn revise(&mut self, counterexample: Counterexample) {
        self.advance(Stage { counterexample: Some(counterexample), ..self.now.clone() });
    }

    /// `rule` says whether a fact is kept, from whether it is named and whether it was kept.
    fn select(&mut self, selectors: &[Selector], rule: fn(bool, bool) -> bool) -> Result<Reply, Error> {
        let mut shown = self.shown()?.clone();
        let named = shown.find_all(selectors, &self.network)?;
        for (position, fact) in shown.facts.iter_mut().enumerate() {
            fact.kept = rule(named.contains(&position), fact.kept);
        }
        self.revise(shown);
        Ok(Reply::Conjecture)
    }
}

impl Stage {
    /// Checks the network's properties together with `lemmas`.
    fn of(network: &Network, lemmas: Vec<Property>, budget: &Budget) -> Result<Self, Error> {
        let network = network.with_properties([&network.document.properties[..], &lemmas].concat())?;
        if let Some(claim) = network.model.properties.iter().find(|claim| !claim.goal.is_invariant()) {
            return Err(claim.span.error("`explore` takes no claim about progress").into());
        }
        let outcome = check(&network, &CheckOptions::default(), budget)?;
        let counterexample = diagram::smallest(&network.model, &outcome, budget)?;
        Ok(Self { lemmas, outcome: Arc::new(outcome), counterexample })
    }
}
