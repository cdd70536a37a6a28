//! Adding lemmas to a file that may hold a user's own, with nothing of its text lost.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;

use crate::base::source::{InputError, Source};
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::front::syntax::ast::{Document, Property};
use crate::front::syntax::parse_document;

const SIGNATURE: &str = "// Found by throng. `prove --lemmas` replaces this file unless it is edited. Checksum: ";

/// `lemmas`, and a last line by which [`is_unedited`] knows that no user has written any of them.
pub fn signed(lemmas: &str) -> String {
    let mut hasher = rustc_hash::FxHasher::default();
    lemmas.hash(&mut hasher);
    format!("{lemmas}{SIGNATURE}{:016x}\n", hasher.finish())
}

/// Whether `file` is just as [`signed`] made it.
pub fn is_unedited(file: &Source) -> bool {
    file.text().rsplit_once(SIGNATURE).is_some_and(|(lemmas, _)| signed(lemmas) == file.text())
}

/// The text of `file`, and after it those of the predicates and lemmas in `wanted` that it lacks.
///
/// A new lemma is renamed if its name is taken. The lemmas in `retracted`, given as they print, become comments.
pub fn merged(file: &Arc<Source>, wanted: &str, retracted: &[String], network: &Network) -> Result<String, InputError> {
    on_deep_stack(|| {
        let mut text = with_comments_for(file, retracted)?;
        let present = parse_document(&Source::new(file.name(), &text))?;
        let wanted = parse_document(&Source::new("<lemmas>", wanted))?;
        for line in missing(&present, &wanted, network)? {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &format!("{line}\n");
        }
        Ok(text)
    })
}

/// The text of `file`, with the lines of the `retracted` lemmas as comments. Fails if that would take more with it.
fn with_comments_for(file: &Arc<Source>, retracted: &[String]) -> Result<String, InputError> {
    let mut document = parse_document(file)?;
    let gone = document.properties.extract_if(.., |lemma| retracted.contains(&lemma.to_string())).collect_vec();
    let Some(first) = gone.first() else { return Ok(file.text().to_owned()) };
    let mut lines = file.text().split_inclusive('\n').map(str::to_owned).collect_vec();
    for Property { name, formula, .. } in &gone {
        let end = formula.span.range().end;
        for line in &mut lines[name.span.line() - 1..file.span(end..end).line()] {
            line.insert_str(0, "// ");
        }
    }
    let text = lines.concat();
    match parse_document(&Source::new(file.name(), &text)) {
        Ok(rest) if rest.to_string() == document.to_string() => Ok(text),
        _ => Err(first.name.span.error("a forgotten lemma cannot be taken out, unless it has its lines to itself")),
    }
}

/// The predicates and lemmas of `wanted` that `present` lacks, as `.rha`.
fn missing(present: &Document, wanted: &Document, network: &Network) -> Result<Vec<String>, InputError> {
    let mut lines = Vec::new();
    for predicate in &wanted.predicates {
        match present.predicates.iter().find(|other| other.name.text == predicate.name.text) {
            None => lines.push(predicate.to_string()),
            Some(other) if other.to_string() == predicate.to_string() => {}
            Some(other) => return Err(other.name.span.error("the new lemmas give this name another meaning")),
        }
    }
    let names = |document: &Document| document.properties.iter().map(|lemma| lemma.name.text.clone()).collect_vec();
    let in_file = names(present);
    let mut taken = [in_file.clone(), names(wanted), network.property_names.clone()].concat();
    let stated = present.properties.iter().map(|lemma| (lemma.kind, lemma.formula.to_string())).collect_vec();
    for mut lemma in wanted.properties.iter().cloned() {
        if stated.contains(&(lemma.kind, lemma.formula.to_string())) {
            continue;
        }
        if in_file.contains(&lemma.name.text) {
            let mut names = (2..).map(|k| format!("{}_{k}", lemma.name.text));
            lemma.name.text = names.find(|name| !taken.contains(name)).expect("there are ever more names");
            taken.push(lemma.name.text.clone());
        }
        lines.push(lemma.to_string());
    }
    Ok(lines)
}
