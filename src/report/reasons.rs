//! The words for why something is left open, and their form in JSON.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::base::budget::GaveUp;
use crate::base::wording::count;
use crate::commands::certificate::NoCertificate;
use crate::commands::mutate::Flaw;
use crate::kernel::zones::Unfit;
use crate::outcome::{Cause, Established, NoProof, OpenObligation, Reason, Relations, Searched};

impl GaveUp {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Internal(_) => "internal",
            _ => Cause::from(self).code(),
        }
    }
}

impl Serialize for GaveUp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        coded(self, self.code(), serializer)
    }
}

impl Serialize for Flaw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        coded(self, self.code(), serializer)
    }
}

impl Serialize for NoCertificate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        coded(self, self.code(), serializer)
    }
}

/// A reason in words, with its code beside it.
fn coded<S: Serializer>(reason: &impl Display, code: &str, serializer: S) -> Result<S::Ok, S::Error> {
    json!({ "reason": reason.to_string(), "code": code }).serialize(serializer)
}

impl Display for Cause {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bounds => write!(out, "nothing was found within the bounds"),
            Self::TimeLimit => write!(out, "the time limit was reached"),
            Self::Interrupted => write!(out, "interrupted"),
            Self::MemoryLimit => write!(out, "the memory limit was reached"),
            Self::SolverUndecided => write!(out, "the solver could not decide a query"),
            Self::QueryTooLarge => write!(out, "a query grew too large"),
            Self::NoStartFound => write!(out, "no initial state was found, though there may be one for a larger N"),
            Self::NoCutoff(obstacle) => write!(out, "the cutoff theorem does not apply: {obstacle}"),
            Self::NeedsUndecided(names) => {
                write!(out, "its proof needs what is undecided: `{}`", names.iter().format("`, `"))
            }
            Self::CoarseFlows => write!(out, "the abstraction of the flows allows a bad step that no run confirms"),
            Self::SpuriousCounterexample => {
                write!(out, "inference ends in an abstract counterexample that no run follows")
            }
            Self::LemmaTooWide(width) => write!(out, "a lemma would have to speak of more than {width} processes"),
            Self::LemmasUnconfirmed => write!(out, "lemmas were found, but `check` could not confirm them"),
            Self::Inductive => write!(out, "`check` can decide it"),
            Self::NotOnThisRun => write!(out, "this run does not decide it"),
            Self::NotOnRandomRuns => write!(out, "the flows curve, and no random run decides it"),
            Self::NoBound => write!(out, "no bound on the wait was proved, and no endless wait was found"),
            Self::LoopCutShort => write!(out, "a loop is cut short, and `loop-bound` is not proved"),
            Self::NoEngine => write!(out, "no engine here decides a claim of this kind about this model"),
            Self::NoZones(reason) => write!(out, "zones do not apply: {reason}"),
            Self::NoExtreme => write!(out, "no bound was found that a run reaches, and there may be none"),
            Self::CoarseZones => write!(out, "the zones allow a bad path, and no run was found that follows it"),
            Self::Skipped(why) => write!(out, "it is skipped: {why}"),
            Self::Nets(obstacle) => out.write_str(match obstacle {
                NoProof::TooManySummaries => "the grammar has too many summaries or transitions to fold",
                NoProof::TooHard => "the folded nets were too hard to decide",
                NoProof::Reached => "a folded net reaches the condition, which may be a false alarm",
                NoProof::CoarseReached => {
                    "a coarse folded net reaches the condition, and the grammar has too many summaries to refine it"
                }
            }),
        }
    }
}

impl Display for Unfit {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenSize => write!(out, "the model allows more than one size"),
            Self::OpenValue(name) => write!(out, "`{name}` may take too many values to list"),
            Self::OpenParameter(name) => write!(out, "`{name}` has no value, and `E[]` needs a run for each"),
            Self::Rate(name) => write!(out, "`{name}` has a rate other than 1 and 0"),
            Self::UseOfClock(name) => write!(out, "`{name}` is used otherwise than a clock can be"),
            Self::NegativeClock(name) => write!(out, "`{name}` may be below 0"),
            Self::ThroughNone(name) => {
                write!(out, "an invariant, a stop, a response or a deadlock reads `{name}` through `none`")
            }
            Self::NotConvex => write!(out, "an invariant, a stop or a response leaves a choice among bounds on clocks"),
            Self::Stopwatch => write!(out, "a clock stands still, and the property is about progress"),
            Self::OpenBound => write!(out, "the time for the response is not one number"),
            Self::LargeNumber => write!(out, "a number is too large"),
            Self::FineFractions => write!(out, "the fractions have no common unit"),
            Self::LargeInstance => write!(out, "the instance is too large"),
        }
    }
}

impl Display for OpenObligation {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Initiation => write!(out, "initiation"),
            Self::Transition { name, place } => write!(out, "transition `{name}` (line {})", place.line),
            Self::Delay => write!(out, "the delay"),
            Self::Consecution => write!(out, "consecution"),
        }
    }
}

impl Display for Relations {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Undecided => "is undecided",
            Self::NoInvariant => "fails",
            Self::TooLarge => "is too large",
            Self::NotLinear => "is refused for its products of variables",
            Self::Unconfirmed => "gives lemmas that `check` does not confirm",
            Self::Proved => "succeeds",
        })
    }
}

impl Established {
    /// A phrase for each thing that is ruled out.
    fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        phrases.extend(self.inductive_up_to.map(|n| format!("inductive for N <= {n}")));
        if self.instances == Some(0) {
            phrases.push(match self.safe_up_to.or(self.searched.first().and_then(|searched| searched.n)) {
                Some(n) => format!("there is no instance with N <= {n}"),
                None => "no instance was searched".to_owned(),
            });
            return phrases;
        }
        let instances =
            self.instances.map(|instances| format!(" ({})", count(instances, "instance"))).unwrap_or_default();
        phrases.extend(self.safe_up_to.map(|n| format!("no violation, however long, for N <= {n}{instances}")));
        let bounds = self.searched_bounds().into_iter().map(|Searched { n, steps }| {
            let sizes = n.map(|n| format!(" for N <= {n}")).unwrap_or_default();
            format!("in {}{sizes}", count(steps, "step"))
        });
        let bounds = bounds.collect_vec();
        if !bounds.is_empty() {
            phrases.push(format!("no violation {}{instances}", bounds.join(", nor ")));
        }
        phrases.extend(self.states.map(|states| format!("{} explored", count(states, "state"))));
        if !self.relations.is_empty() {
            let each = (1..).zip(&self.relations).map(|(k, result)| format!("k = {k} {result}"));
            phrases.push(format!("with Horn clauses, {}", each.format(", ")));
        }
        phrases
    }

    /// At most two bounds, each of which holds for all sizes up to its own: for the first few, and for the largest.
    fn searched_bounds(&self) -> Vec<Searched> {
        const FIRST_FEW: usize = 4;
        let searched = self.searched.iter().filter(|searched| searched.n.is_none() || searched.n > self.safe_up_to);
        let mut steps = usize::MAX;
        let mut bounds = Vec::new();
        for searched in searched {
            steps = steps.min(searched.steps);
            bounds.push(Searched { n: searched.n, steps });
        }
        let Some(&largest) = bounds.last() else { return bounds };
        let deeper = bounds.into_iter().take(FIRST_FEW).rfind(|bound| bound.steps > largest.steps);
        deeper.into_iter().chain([largest]).collect()
    }
}

impl Reason {
    /// What the user might try next, if anything.
    pub fn advice(&self) -> Option<&'static str> {
        let has_step = matches!(self.obligation, Some(OpenObligation::Transition { .. } | OpenObligation::Delay));
        Some(match self.cause {
            Cause::TimeLimit | Cause::Interrupted | Cause::Bounds if has_step => {
                "give `prove` more time, or add a lemma for that step: `explore` helps to find one"
            }
            Cause::TimeLimit | Cause::Interrupted => "give it more time with `--timeout`",
            Cause::Bounds if self.lacks_processes => "raise `--depth` for `search`, or let `prove` try for a proof",
            Cause::SolverUndecided | Cause::QueryTooLarge if self.lacks_processes => "split the property",
            Cause::SpuriousCounterexample if self.lacks_processes => {
                "add a lemma that rules out the abstract counterexample, which `-v` shows"
            }
            Cause::LemmaTooWide(_) | Cause::LemmasUnconfirmed if self.lacks_processes => "add a lemma",
            Cause::Bounds => "raise `--depth` or `--max-n` for `search`, or let `prove` try for a proof",
            Cause::MemoryLimit => "raise `--memory`, or take one property at a time with `--property`",
            Cause::SolverUndecided | Cause::QueryTooLarge => "split the property, or fix the size with `--set N=...`",
            Cause::NoStartFound => "say which sizes are meant, with `assume N >= ...`",
            Cause::NoCutoff(_) => "let `prove` look for lemmas, or bound the size with `assume N <= 16`",
            Cause::CoarseFlows => "add a lemma that bounds a quantity which the flows never raise",
            Cause::NeedsUndecided(_) => "settle those first, or let `prove` look for other lemmas",
            Cause::SpuriousCounterexample => {
                "add a lemma that rules out the abstract counterexample, which `-v` shows, or fix the size with `--set N=...`"
            }
            Cause::LemmaTooWide(_) | Cause::LemmasUnconfirmed => "add a lemma, or fix the size with `--set N=...`",
            Cause::NoBound => "let `prove` try a bound that you state with `within`, or raise `--depth` for `search`",
            Cause::LoopCutShort => "give the variables that steer the loop small ranges, such as `int[0, 8]`",
            Cause::NoZones(Unfit::OpenSize) => "fix the size with `--set N=...`",
            Cause::NoZones(_) | Cause::CoarseZones | Cause::NoExtreme => return None,
            Cause::Nets(_) => "raise `--max-n` for `search`, to tell a bug from a false alarm",
            Cause::NotOnRandomRuns => "let `prove` try for a proof, beside more runs",
            Cause::NoEngine => "let `prove` explore one size, with no `--lemmas`, `--certificate` or `--engine`",
            Cause::Inductive | Cause::NotOnThisRun | Cause::Skipped(_) => return None,
        })
    }
}

impl Display for Reason {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let established = self.established.phrases();
        let mut parts = self.stopped.iter().map(Cause::to_string).collect_vec();
        // What was established says which bounds were reached.
        if !matches!(self.cause, Cause::Bounds | Cause::Inductive) || established.is_empty() {
            parts.push(self.cause.to_string());
        }
        parts.extend(self.obligation.iter().map(|obligation| format!("{obligation} is open")));
        parts.extend(established);
        if self.cause == Cause::Inductive {
            parts.push(self.cause.to_string());
        }
        out.write_str(&parts.join("; "))
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("reason", &self.to_string())?;
        fields.serialize_entry("code", self.cause.code())?;
        if let Some(limit) = &self.stopped {
            fields.serialize_entry("stopped", limit.code())?;
        }
        if let Some(obligation) = &self.obligation {
            fields.serialize_entry("obligation", obligation)?;
        }
        fields.serialize_entry("established", &self.established)?;
        if let Some(advice) = self.advice() {
            fields.serialize_entry("advice", advice)?;
        }
        if !self.abstract_counterexample.is_empty() {
            fields.serialize_entry("abstract_counterexample", &self.abstract_counterexample)?;
        }
        fields.end()
    }
}
