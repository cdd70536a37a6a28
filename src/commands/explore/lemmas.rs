//! The session's own lemmas: adding, forgetting and saving them.

use std::sync::Arc;

use itertools::Itertools;

use super::{Reply, Session, Stage};
use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::source::{InputError, Source};
use crate::base::threads::on_deep_stack;
use crate::front::syntax::ast::{Document, Property};
use crate::front::syntax::{parse_document, parse_formula};
use crate::model::PropertyKind;
use crate::outcome::Verdict;

impl Session {
    /// The session's own lemmas, as `.rha`.
    pub fn lemmas(&self) -> Vec<String> {
        on_deep_stack(|| self.now.lemmas.iter().map(ToString::to_string).collect())
    }

    /// A `.rha` file of the lemmas, for `check --queries`.
    pub fn lemma_file(&self) -> String {
        self.carried.iter().chain(&self.lemmas()).map(|line| format!("{line}\n")).collect()
    }

    /// Records that the caller has saved [`Self::lemma_file`].
    pub fn mark_saved(&mut self) {
        self.saved = self.lemmas();
    }

    /// Whether there is a lemma that has not been saved.
    pub fn has_unsaved_lemmas(&self) -> bool {
        self.lemmas().iter().any(|lemma| !self.saved.contains(lemma))
    }

    /// The conjecture, read back from the text that the user sees.
    pub(super) fn conjecture_named(&self, name: &str) -> Result<Property, InputError> {
        parse_lemma(&format!("{name}: {}", self.shown()?.conjecture(&self.network.model)))
    }

    fn is_taken(&self, name: &str) -> bool {
        let own = self.now.lemmas.iter().map(|lemma| &lemma.name.text);
        self.network.property_names.iter().chain(own).any(|taken| taken == name)
    }

    /// What `lemma` is to add: `text` is nothing, a name, a name with a formula, or a formula.
    fn read_lemma(&self, text: &str) -> Result<Property, InputError> {
        let fresh = (1..).map(|k| format!("lemma_{k}")).find(|name| !self.is_taken(name));
        let fresh = fresh.expect("there are ever more names");
        let is_name = |text: &str| parse_lemma(&format!("{text}: true")).is_ok();
        match text.split_once(':') {
            _ if text.is_empty() => self.conjecture_named(&fresh),
            None if is_name(text) => self.conjecture_named(text),
            Some((name, _)) if is_name(name) => parse_lemma(text),
            _ => {
                // Parsed alone first, so that an error shows only what the user typed.
                parse_formula(&Source::new("<lemma>", text))?;
                parse_lemma(&format!("{fresh}: {text}"))
            }
        }
    }

    /// Adds a lemma and checks again, unless an initial state breaks it.
    pub(super) fn add_lemma(&mut self, text: &str, budget: &Budget) -> Result<Reply, Error> {
        let lemma = self.read_lemma(text)?;
        let name = lemma.name.text.clone();
        let written = lemma.to_string();
        if self.is_taken(&name) {
            return Err(InputError::new(format!("there is already a property or lemma named `{name}`")).into());
        }
        let next = Stage::of(&self.network, [&self.now.lemmas[..], &[lemma]].concat(), budget)?;
        if next.outcome.verdict(&name) == Some(Verdict::Violated) {
            let mut outcome = (*next.outcome).clone();
            outcome.properties.retain(|property| property.name == name);
            return Ok(Reply::Refused(Box::new(outcome)));
        }
        self.advance(next);
        Ok(Reply::Added(written))
    }

    pub(super) fn forget(&mut self, name: &str, budget: &Budget) -> Result<Reply, Error> {
        let mut lemmas = self.now.lemmas.clone();
        if lemmas.extract_if(.., |lemma| lemma.name.text == name).count() == 0 {
            let error = InputError::new(format!("no lemma named `{name}` has been added"));
            let error = error.with_help("`list` shows the lemmas; those of the model itself stay");
            return Err(error.suggesting(name, lemmas.iter().map(|lemma| &lemma.name.text)).into());
        }
        self.advance(Stage::of(&self.network, lemmas, budget)?);
        Ok(Reply::Standing)
    }
}

/// The predicates in `sources`, and those of their lemmas that are not `in_use`.
pub(super) fn left_over(sources: &[Arc<Source>], in_use: &[Property]) -> Vec<String> {
    let is_idle = |lemma: &&Property| {
        lemma.kind == PropertyKind::Lemma && in_use.iter().all(|used| used.name.text != lemma.name.text)
    };
    let mut lines = Vec::new();
    for document in sources.iter().filter_map(|source| parse_document(source).ok()) {
        lines.extend(document.predicates.iter().map(ToString::to_string));
        lines.extend(document.properties.iter().filter(is_idle).map(ToString::to_string));
    }
    lines
}

/// `text` is what follows the keyword.
fn parse_lemma(text: &str) -> Result<Property, InputError> {
    let source = Source::new("<lemma>", &format!("lemma {text}"));
    let lemma = only_lemmas(parse_document(&source)?).and_then(|lemmas| lemmas.into_iter().exactly_one().ok());
    lemma.ok_or_else(|| InputError::new("expected one lemma, and nothing after it"))
}

/// Whether `source` is a file of lemmas, which saving may replace, rather than a model or anything else.
pub fn holds_only_lemmas(source: &Arc<Source>) -> bool {
    on_deep_stack(|| {
        let without_predicates = |document| Document { predicates: Vec::new(), ..document };
        parse_document(source).ok().map(without_predicates).and_then(only_lemmas).is_some()
    })
}

/// The lemmas of `document`, if it holds nothing else.
fn only_lemmas(mut document: Document) -> Option<Vec<Property>> {
    let properties = std::mem::take(&mut document.properties);
    let are_lemmas = properties.iter().all(|property| property.kind == PropertyKind::Lemma);
    (are_lemmas && document.to_string().trim().is_empty()).then_some(properties)
}
