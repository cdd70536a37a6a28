//! The words for methods, reasons and sizes, and their form in JSON.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::base::wording::count;
use crate::outcome::{
    Cause, Coverage, Cutoff, Established, Method, NoProof, Obstacle, OpenObligation, Proof, Reason, Relations, Searched,
};

impl Method {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OneQuery { .. } => "one-query",
            Self::OneQueryAfterSweep { .. } => "one-query-after-sweep",
            Self::EachSize { .. } => "each-size",
            Self::Cutoff { .. } => "cutoff",
            Self::WithLemmas { .. } => "with-lemmas",
            Self::StateEquation { .. } => "state-equation",
            Self::Coverability { .. } => "coverability",
            Self::NoSuchInstance => "no-such-instance",
        }
    }
}

impl Display for Method {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let on_nets = |nets: usize, contracts: bool| {
            format!("on {}{}", count(nets, "folded net"), if contracts { ", with contracts" } else { "" })
        };
        match *self {
            Self::OneQuery { every_n: true } => write!(out, "inductive, by one query for every N"),
            Self::OneQuery { every_n: false } => write!(out, "inductive, by one query"),
            Self::OneQueryAfterSweep { bound } => write!(out, "inductive, by one query after a sweep to N = {bound}"),
            Self::EachSize { bound } => write!(out, "inductive for each allowed N, all at most {bound}"),
            Self::Cutoff { bound } => write!(out, "inductive for each N <= {bound}, and the cutoff theorem applies"),
            Self::WithLemmas { lemmas: 0 } => write!(out, "inductive, with what else is proved"),
            Self::WithLemmas { lemmas } => write!(out, "inductive with {}", count(lemmas, "inferred lemma")),
            Self::StateEquation { nets, traps, contracts } => {
                write!(out, "the state equation {}{}", if traps { "and traps " } else { "" }, on_nets(nets, contracts))
            }
            Self::Coverability { nets, contracts } => write!(out, "backward coverability {}", on_nets(nets, contracts)),
            Self::NoSuchInstance => write!(out, "no instance has all the processes that it chooses"),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.method().fmt(out)
    }
}

impl Serialize for Proof {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("method", &self.to_string())?;
        fields.serialize_entry("code", self.method().code())?;
        fields.end()
    }
}

impl Display for Coverage {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match (self.least, self.greatest) {
            (least, Some(greatest)) if least == greatest => write!(out, "for N = {least}"),
            (1, None) => write!(out, "for every N"),
            (least, None) => write!(out, "for every N >= {least}"),
            (1, Some(greatest)) => write!(out, "for every N <= {greatest}"),
            (least, Some(greatest)) => write!(out, "for every N from {least} to {greatest}"),
        }?;
        if self.complete { Ok(()) } else { write!(out, " that the model allows") }
    }
}

impl Serialize for Coverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("text", &self.to_string())?;
        fields.serialize_entry("least", &self.least)?;
        fields.serialize_entry("greatest", &self.greatest)?;
        fields.serialize_entry("complete", &self.complete)?;
        fields.end()
    }
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::ReadThroughPointer => "a fact about all processes reads through a pointer",
            Self::PointerMustStay => {
                "a fact about all processes needs a pointer to be set, to differ from another, or to be in order"
            }
            Self::Alternation => "a fact says that for all processes there is another",
            Self::ArithmeticOnIds => "the model computes with ids or with N",
            Self::OutsideIds => "ids may lie outside the network",
        })
    }
}

impl Obstacle {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ReadThroughPointer => "read-through-pointer",
            Self::PointerMustStay => "pointer-must-stay",
            Self::Alternation => "alternation",
            Self::ArithmeticOnIds => "arithmetic-on-ids",
            Self::OutsideIds => "outside-ids",
        }
    }
}

impl Serialize for Cutoff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("e", &self.e)?;
        fields.serialize_entry("k", &self.k)?;
        fields.serialize_entry("n0", &self.n0)?;
        fields.serialize_entry("applies", &self.applies)?;
        if let Some(obstacle) = self.obstacle {
            fields.serialize_entry("obstacle", &obstacle.to_string())?;
            fields.serialize_entry("code", obstacle.code())?;
        }
        fields.end()
    }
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
            Self::SpuriousCounterexample => {
                write!(out, "inference ends in an abstract counterexample that no run follows")
            }
            Self::LemmaTooWide(width) => write!(out, "a lemma would have to speak of more than {width} processes"),
            Self::LemmasUnconfirmed => write!(out, "lemmas were found, but `check` could not confirm them"),
            Self::Inductive => write!(out, "`check` can decide it"),
            Self::NotOnThisRun => write!(out, "this run does not decide it"),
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
            Self::Unconfirmed => "gives lemmas that `check` does not confirm",
            Self::Proved => "succeeds",
        })
    }
}

impl Established {
    fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        phrases.extend(self.inductive_up_to.map(|n| format!("inductive for N <= {n}")));
        if self.instances == Some(0) {
            let largest = self.safe_up_to.or(self.searched.first().and_then(|searched| searched.n));
            phrases.push(
                largest
                    .map_or("no instance was searched".to_owned(), |n| format!("there is no instance with N <= {n}")),
            );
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
            Cause::Bounds => "raise `--depth` or `--max-n` for `search`, or let `prove` try for a proof",
            Cause::MemoryLimit => "raise `--memory`, or take one property at a time with `--property`",
            Cause::SolverUndecided | Cause::QueryTooLarge => "split the property, or fix the size with `--set N=...`",
            Cause::NoStartFound => "say which sizes are meant, with `assume N >= ...`",
            Cause::NoCutoff(_) => "let `prove` look for lemmas, or bound the size with `assume N <= 16`",
            Cause::NeedsUndecided(_) => "settle those first, or let `prove` look for other lemmas",
            Cause::SpuriousCounterexample => {
                "add a lemma that rules out the abstract counterexample, which `-v` shows, or fix the size with `--set N=...`"
            }
            Cause::LemmaTooWide(_) | Cause::LemmasUnconfirmed => "add a lemma, or fix the size with `--set N=...`",
            Cause::Nets(_) => "raise `--max-n` for `search`, to tell a bug from a false alarm",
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
