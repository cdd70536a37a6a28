//! What each command claims of each property, and which claims cannot both be true.

use itertools::Itertools;
use throng::outcome::{Cause, Finding};
use throng::{Outcome, SearchOptions, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It is true for this N, or else for all. With `inductive`, it needs only the listed properties.
    Holds { n: Option<usize>, inductive: bool },
    /// A run breaks it.
    Broken { n: usize, length: usize },
    /// It is in no inductive subset of the listed properties, for this N.
    NotInductive { n: usize },
    /// No run of up to `length` steps and `n` processes breaks it.
    Clean { n: usize, length: usize },
}

impl Claim {
    fn refutes(self, other: Self) -> bool {
        match (self, other) {
            (Self::Broken { n, .. }, Self::Holds { n: scope, .. }) => scope.is_none_or(|scope| scope == n),
            (Self::Broken { n, length }, Self::Clean { n: most, length: longest }) => n <= most && length <= longest,
            (Self::NotInductive { .. }, Self::Holds { n: None, inductive }) => inductive,
            _ => false,
        }
    }
}

/// What kind of command an outcome comes from.
#[derive(Clone, Copy)]
pub enum Command {
    Check { n: Option<usize> },
    Prove { n: Option<usize> },
    Search(SearchOptions),
}

#[derive(Default)]
pub struct Ledger {
    /// The property, who says so, and what.
    claims: Vec<(String, String, Claim)>,
    pub faults: Vec<String>,
    /// Each command's verdicts.
    pub verdicts: Vec<(String, Verdict)>,
}

impl Ledger {
    pub fn claim(&mut self, property: &str, source: &str, claim: Claim) {
        for (_, other_source, other) in self.claims.iter().filter(|(name, ..)| name == property) {
            if claim.refutes(*other) || other.refutes(claim) {
                self.faults.push(format!("`{property}`: {source} says {claim:?}, but {other_source} says {other:?}"));
            }
        }
        self.claims.push((property.to_owned(), source.to_owned(), claim));
    }

    pub fn record(&mut self, source: &str, command: Command, outcome: &Outcome) {
        for property in &outcome.properties {
            self.verdicts.push((source.to_owned(), property.finding.verdict()));
            claims(command, &property.finding).into_iter().for_each(|claim| self.claim(&property.name, source, claim));
        }
    }
}

fn claims(command: Command, finding: &Finding) -> Vec<Claim> {
    match (finding, command) {
        (Finding::Proved { .. } | Finding::Unreachable { .. }, Command::Check { n } | Command::Prove { n }) => {
            vec![Claim::Holds { n, inductive: matches!(command, Command::Check { .. }) }]
        }
        (Finding::NotInductive { counterexample }, _) => vec![Claim::NotInductive { n: counterexample.n }],
        (Finding::Violated { trace, .. } | Finding::Reached { trace }, _) => {
            let (n, length) = (trace.n, trace.length);
            let Command::Search(SearchOptions { depth, .. }) = command else {
                return vec![Claim::Broken { n, length }];
            };
            let shorter = length.checked_sub(1).map(|length| Claim::Clean { n, length });
            [Claim::Broken { n, length }, Claim::Clean { n: n - 1, length: depth }].into_iter().chain(shorter).collect()
        }
        (Finding::Unknown { reason }, Command::Search(SearchOptions { max_n: Some(n), depth })) => {
            let is_complete = matches!(reason.cause, Cause::Bounds | Cause::Inductive) && reason.stopped.is_none();
            is_complete.then_some(Claim::Clean { n, length: depth }).into_iter().collect_vec()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_run_refutes_only_the_claims_that_cover_it() {
    let run = Claim::Broken { n: 2, length: 3 };
    let holds = |n| Claim::Holds { n, inductive: false };
    assert!([holds(None), holds(Some(2)), Claim::Clean { n: 2, length: 3 }].iter().all(|claim| run.refutes(*claim)));
    let spared = [holds(Some(3)), Claim::Clean { n: 1, length: 9 }, Claim::Clean { n: 9, length: 2 }];
    assert!(!spared.iter().any(|claim| run.refutes(*claim)));
}
