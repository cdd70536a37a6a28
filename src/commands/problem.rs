//! The entrance: what a file holds is decided here, once, and each question goes to the engines for that.

use std::sync::Arc;

use super::runs::{Replays, SavedRuns};
use super::verify::{self, CheckOptions};
use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::source::{InputError, Source};
use crate::engines::bmc::SearchOptions;
use crate::engines::portfolio::ProveOptions;
use crate::families::{Bounds, Family};
use crate::front::network::{Changes, Network};
use crate::front::outline::Outline;
use crate::outcome::Outcome;

/// What a file in any of throng's formats holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Problem {
    /// A network of automata.
    Network(Network),
    /// The grammars of a `.gram` file.
    Family(Family),
}

/// What is asked of a [`Problem`]. A grammar has one way to be proved, so to it `Check` and `Prove` are alike.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Question {
    /// Are the properties inductive?
    Check(CheckOptions),
    /// Are they true?
    Prove(ProveOptions),
    /// Does a run break them? Each kind of problem has its own default for a bound that is left out.
    Search {
        /// The most processes.
        max_n: Option<usize>,
        /// The most discrete steps.
        depth: Option<usize>,
    },
}

impl Problem {
    /// Parses `source` in the format that its name says, and applies `changes`.
    pub fn from_source(source: &Arc<Source>, changes: &Changes) -> Result<Self, InputError> {
        if source.format() == Family::FORMAT {
            Family::from_source(source, changes).map(Self::Family)
        } else {
            Network::from_source(source, changes).map(Self::Network)
        }
    }

    /// The network, for what only a network has, such as lemmas and certificates.
    pub fn network(&self) -> Option<&Network> {
        match self {
            Self::Network(network) => Some(network),
            Self::Family(_) => None,
        }
    }

    /// The names of the properties, in file order.
    pub fn properties(&self) -> Vec<&str> {
        match self {
            Self::Network(network) => network.properties().map(|(name, _)| name).collect(),
            Self::Family(family) => family.properties().collect(),
        }
    }

    /// What the HTML page draws of it.
    pub fn outline(&self) -> Outline {
        match self {
            Self::Network(network) => network.into(),
            Self::Family(family) => family.outline(),
        }
    }

    /// The verdicts on its properties.
    pub fn answer(&self, question: &Question, budget: &Budget) -> Result<Outcome, Error> {
        match self {
            Self::Network(network) => match *question {
                Question::Check(options) => verify::check(network, &options, budget),
                Question::Prove(options) => verify::prove(network, &options, budget),
                Question::Search { max_n, depth } => {
                    let depth = depth.unwrap_or(SearchOptions::default().depth);
                    verify::search(network, &SearchOptions { max_n, depth }, budget)
                }
            },
            Self::Family(family) => match *question {
                Question::Check(_) | Question::Prove(_) => family.prove(Bounds::default(), budget),
                Question::Search { max_n, depth } => family.search(Bounds { max_n, depth }, budget),
            },
        }
    }

    /// Whether it allows the saved runs, and whether they show what they claim.
    pub fn replay(&self, saved: &SavedRuns, budget: &Budget) -> Result<Replays, Error> {
        match self {
            Self::Network(network) => saved.replay(network, budget),
            Self::Family(family) => family.replay(saved, budget),
        }
    }
}
