//! The `.cfg` file: which component is the system, where it starts, and where it must not go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::base::source::{InputError, Source, Span};
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;
use crate::front::syntax::pest_support::Children;
use crate::model::Note;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/spaceex.pest"]
struct Grammar;

/// The keys that say what the model means; the others steer other tools. Where one is missing, a key that starts with
/// the stem beside it is taken for a slip. `system` needs none, since it is never guessed.
const KEYS: [(&str, Option<&str>); 3] = [("system", None), ("initially", Some("init")), ("forbidden", Some("forb"))];
/// The keys with which other tools cut their search short.
const BOUNDS: [&str; 2] = ["iter-max", "time-horizon"];

/// What a configuration sets. A blank value sets nothing.
pub struct Configuration {
    /// The start of the file, for errors about what it lacks.
    pub span: Span,
    pub system: Option<Name>,
    pub initially: Option<Text>,
    pub forbidden: Option<Text>,
    pub notes: Vec<Note>,
}

/// A line `key = value`. The value is without its quotes.
struct Setting {
    key: Name,
    value: Span,
}

/// The configuration of `model` unless another is given: the `.cfg` file of the same name, if there is one.
pub fn beside(model: &Path) -> Option<PathBuf> {
    ["cfg", "CFG"].into_iter().map(|ending| model.with_extension(ending)).find(|path| path.exists())
}

impl Configuration {
    /// Reads the one of `given`, or else the file beside `model`.
    pub fn of(model: &Source, given: &[Arc<Source>]) -> Imported<Self> {
        match (given, model.path().and_then(beside)) {
            ([file], _) => Self::parse(file),
            ([], Some(path)) => Self::parse(&Source::read(&path)?),
            ([], None) => {
                let error = InputError::new(format!("the SpaceEx model {} has no configuration", model.name()));
                Err(error.with_help("put a .cfg file of the same name beside it, or give one to `--queries`"))
            }
            ([first, second, ..], _) => Err(InputError::new(format!(
                "a SpaceEx model has one configuration, but both {} and {} are given",
                first.name(),
                second.name()
            ))),
        }
    }

    /// Reads a `.cfg` file.
    fn parse(source: &Arc<Source>) -> Imported<Self> {
        let settings = settings(source)?;
        refuse_slips(&settings)?;
        let mut configuration = Self {
            span: source.span(0..0),
            system: value(&settings, "system")?.map(|text| text.word()),
            initially: value(&settings, "initially")?,
            forbidden: value(&settings, "forbidden")?,
            notes: Vec::from_iter(note_on_bounds(&settings)),
        };
        if configuration.initially.is_none() {
            let text = "the configuration has no `initially`, so the model may start anywhere";
            configuration.notes.push(tree::note(text, &configuration.span));
        }
        Ok(configuration)
    }
}

/// Names a rule in a syntax error.
fn describe(rule: Rule) -> &'static str {
    match rule {
        Rule::equals => "`=`",
        Rule::close_quote => "`\"`",
        Rule::EOI => "the end of the line",
        _ => "`key = value`",
    }
}

/// The lines of `source` that set something, in order.
fn settings(source: &Arc<Source>) -> Imported<Vec<Setting>> {
    let text = Text::whole(source);
    let mut settings = Vec::new();
    for line in text.parse::<Grammar, _>(Rule::configuration, describe)?.all(Rule::setting) {
        let key = text.name(&line.required(Rule::key));
        let value = line.optional(Rule::quoted).unwrap_or_else(|| line.required(Rule::bare));
        settings.push(Setting { key, value: text.span(&value) });
    }
    Ok(settings)
}

/// Unknown keys are ignored, so a slip in one of ours would change the question in silence.
fn refuse_slips(settings: &[Setting]) -> Imported<()> {
    for (known, stem) in KEYS {
        let is_missing = settings.iter().all(|setting| setting.key.text != known);
        for Setting { key, .. } in settings.iter().filter(|setting| setting.key.text != known) {
            let written = key.text.to_lowercase();
            let stands_in = is_missing && stem.is_some_and(|stem| written.starts_with(stem));
            if stands_in || strsim::osa_distance(known, &written) <= 1 {
                let error = key.span.error(format!("unknown key `{}`", key.text));
                return Err(error.with_help(format!("did you mean `{known}`?")));
            }
        }
    }
    Ok(())
}

/// The value of a key, which must not have two.
fn value(settings: &[Setting], key: &str) -> Imported<Option<Text>> {
    let mut found = settings.iter().filter(|setting| setting.key.text == key);
    let Some(first) = found.next() else { return Ok(None) };
    let written = first.value.text().trim();
    if let Some(other) = found.find(|other| other.value.text().trim() != written) {
        let error = other.key.span.error(format!("`{key}` is already set on line {}", first.key.span.line()));
        return Err(error.with_help("put a `#` before one of the two"));
    }
    Ok((!written.is_empty()).then(|| Text::at(&first.value)))
}

/// A note that the bounds for other tools do not limit the answer, if the file sets any.
fn note_on_bounds(settings: &[Setting]) -> Option<Note> {
    let is_positive = |setting: &Setting| setting.value.text().trim().parse::<f64>().is_ok_and(|bound| bound > 0.0);
    let bounds: Vec<&Setting> =
        settings.iter().filter(|setting| BOUNDS.contains(&setting.key.text.as_str()) && is_positive(setting)).collect();
    let first = bounds.first()?;
    let keys = bounds.iter().map(|bound| format!("`{}`", bound.key.text)).unique().join(" and ");
    let text = format!("the answer is for unbounded time and steps, regardless of {keys}");
    Some(tree::note(text, &first.key.span))
}
