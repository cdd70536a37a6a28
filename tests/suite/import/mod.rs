//! Passel, Cubicle, Quartz, SpaceEx and UPPAAL files. Each model is also read back from its `.rha` export.

mod cubicle;
mod files;
mod passel;
mod quartz;
mod quartz_random;
mod spaceex;
mod spaceex_files;
mod uppaal;
mod uppaal_in_range;
mod uppaal_language;
mod uppaal_meaning;
mod uppaal_random;
mod uppaal_ranges;
mod uppaal_sizes;

use throng::outcome::{Cause, Finding, Outcome, PropertyOutcome};
use throng::{Budget, Changes, CheckOptions, InputError, Network, SearchOptions, Source, Verdict};

/// The file's own properties that are not skipped. The export has no others.
fn answered(outcome: &Outcome) -> impl Iterator<Item = &PropertyOutcome> {
    let own = outcome.properties.iter().filter(|property| property.name != "in-range");
    own.filter(|property| match &property.finding {
        Finding::Unknown { reason } => !matches!(reason.cause, Cause::Skipped(_)),
        _ => true,
    })
}

/// A file name, the file's text, and a file of queries.
#[derive(Clone)]
struct Model {
    name: &'static str,
    text: String,
    changes: Changes,
    /// The most steps in a run that is looked for.
    depth: usize,
}

impl Model {
    fn new(name: &'static str, text: impl Into<String>) -> Self {
        Self { name, text: text.into(), changes: Changes::default(), depth: 6 }
    }

    fn with_queries(mut self, name: &str, text: &str) -> Self {
        self.changes.queries.push(Source::new(name, text));
        self
    }

    fn with_value(mut self, name: &str, value: &str) -> Self {
        self.changes.values.push((name.to_owned(), value.to_owned()));
        self
    }

    fn every_n(mut self) -> Self {
        self.changes.every_n = true;
        self
    }

    fn written(mut self) -> Self {
        self.changes.every_n = false;
        self
    }

    /// A written UPPAAL system with a loop has an automaton for each process, even if they are all alike.
    fn flat(&self) -> Self {
        let is_written = self.name.ends_with(".xta") && !self.changes.every_n;
        let unused = if is_written { "void unused() { while (false); } " } else { "" };
        Self { text: format!("{unused}{}", self.text), ..self.clone() }
    }

    #[track_caller]
    fn replacing(&self, old: &str, new: &str) -> Self {
        assert!(self.text.contains(old), "the model has no `{old}`");
        Self { text: self.text.replace(old, new), ..self.clone() }
    }

    fn load(&self) -> Result<Network, InputError> {
        Network::from_source(&Source::new(self.name, &self.text), &self.changes)
    }

    #[track_caller]
    fn rha(&self) -> String {
        self.load().unwrap_or_else(|error| panic!("{error}")).to_rha()
    }

    /// What `ask` says of the model, which must be what it says of the export.
    #[track_caller]
    fn answer<T: PartialEq + std::fmt::Debug>(&self, ask: impl Fn(&Network) -> T) -> T {
        let rha = self.rha();
        let answer = ask(&self.load().unwrap());
        assert_eq!(ask(&Network::parse(&rha).unwrap_or_else(|error| panic!("{error}"))), answer, "{rha}");
        answer
    }

    /// Three, or as many as a test sets N to.
    fn most_processes(&self) -> usize {
        self.changes.values.iter().find(|(name, _)| name == "N").and_then(|(_, n)| n.parse().ok()).unwrap_or(3)
    }

    /// For each property, the processes and the steps of its shortest run, among small ones.
    #[track_caller]
    fn runs(&self) -> Vec<Option<(usize, usize)>> {
        self.answer(|network| {
            let options = SearchOptions { max_n: Some(self.most_processes()), depth: self.depth };
            let outcome = throng::search(network, &options, &Budget::default()).unwrap();
            answered(&outcome).map(|one| one.finding.trace().map(|trace| (trace.n, trace.length))).collect()
        })
    }

    /// For each property, whether `check` proves it.
    #[track_caller]
    fn proofs(&self) -> Vec<bool> {
        self.answer(|network| {
            let outcome = throng::check(network, &CheckOptions::default(), &Budget::default()).unwrap();
            answered(&outcome).map(|one| one.finding.verdict() == Verdict::Proved).collect()
        })
    }

    #[track_caller]
    fn assert_has_no_initial_state(&self) {
        let error = throng::check(&self.load().unwrap(), &CheckOptions::default(), &Budget::default()).unwrap_err();
        assert!(["no initial state", "contradictory"].iter().any(|cause| error.to_string().contains(cause)), "{error}");
    }

    /// The export, where notes are comments, has each of these.
    #[track_caller]
    fn assert_exports(&self, parts: &[&str]) {
        let rha = self.rha();
        parts.iter().for_each(|part| assert!(rha.contains(part), "no `{part}` in\n{rha}"));
    }

    /// The message has `cause`, and points at a place in the model that starts with `culprit`.
    #[track_caller]
    fn assert_refused(&self, cause: &str, culprit: &str) {
        let error = self.load().expect_err("it should be refused");
        let place = error.place().unwrap_or_else(|| panic!("no place in {error}"));
        let rest: String = self.text.lines().nth(place.line - 1).unwrap().chars().skip(place.column - 1).collect();
        assert!(error.message().contains(cause) && rest.starts_with(culprit), "{error}");
    }
}
