//! A loaded model, and the changes that can be made while loading it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::base::source::{InputError, Source};
use crate::base::threads::on_deep_stack;
use crate::front::diagnosis::Diagnosis;
use crate::front::elaborate::elaborate;
use crate::front::import::{Request, configuration_beside, parse_model};
use crate::front::syntax::ast::{Breadth, Document, Property};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::front::syntax::{parse_document, parse_formula, unparse};
use crate::logic::Term;
use crate::model::{LOOP_BOUND, Model, PropertyKind};

/// A network of automata with its properties, checked for types and ready for the engines.
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) document: Arc<Document>,
    pub(crate) model: Arc<Model>,
    /// Those of the properties that were left out, too: new lemmas must not take them.
    pub(crate) property_names: Vec<String>,
    /// Properties and lemmas that were left out, and that may still be proved in order to help.
    pub(crate) helpers: Vec<Property>,
    /// What it was loaded from, if that can be read in other ways too.
    pub(crate) origin: Option<Arc<(Arc<Source>, Changes)>>,
}

/// What to change in a model as it is loaded. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Files of properties, which take the place of the model's own. If they hold only lemmas, those are added.
    pub queries: Vec<Arc<Source>>,
    /// Parameters, `N` or sizes such as `size(train)`, each with an expression for its value.
    pub values: Vec<(String, String)>,
    /// Names of transitions or of labelled guards, each with a new guard.
    pub guards: Vec<(String, String)>,
    /// Labels of assumptions, each with a new formula.
    pub assumptions: Vec<(String, String)>,
    /// Unless empty, only the properties with these names are kept. Beside a file of lemmas, the others still help.
    pub only: Vec<String>,
    /// Take an UPPAAL file to stand for every number of processes, and not for the one system that is written.
    pub every_n: bool,
}

impl Network {
    /// Reads a model in the format that its file name says.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::from_source(&Source::read(path.as_ref())?, &Changes::default())
    }

    /// The `.cfg` file that loading `model` reads if that is a SpaceEx file, provided that there is one.
    pub fn configuration_beside(model: &Path) -> Option<PathBuf> {
        configuration_beside(model)
    }

    /// Parses `.rha` text.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        Self::from_source(&Source::new("model.rha", text), &Changes::default())
    }

    /// Parses `source` in the format that its name says, and applies `changes`.
    pub fn from_source(source: &Arc<Source>, changes: &Changes) -> Result<Self, InputError> {
        on_deep_stack(|| Self::read(source, changes).map_err(|first| changes.with_other_errors(source, first)))
    }

    /// Stops at the first error.
    fn read(source: &Arc<Source>, changes: &Changes) -> Result<Self, InputError> {
        let breadth = if changes.every_n { Breadth::Every } else { Breadth::Written };
        let mut document = parse_model(source, &changes.queries, Request { breadth, values: &changes.values })?;
        let property_names = property_names(&document);
        let helpers = changes.helpers(&document);
        let origin = document.breadth.map(|_| Arc::new((source.clone(), changes.clone())));
        changes.apply(&mut document)?;
        Ok(Self { property_names, helpers, origin, ..Self::from_document(document)? })
    }

    /// Its file in another reading, with all its properties. `None` if there is no such reading.
    pub(crate) fn reread(&self, breadth: Breadth) -> Result<Option<Self>, InputError> {
        let Some((source, changes)) = self.origin.as_deref() else { return Ok(None) };
        let mut document = parse_model(source, &changes.queries, Request { breadth, values: &changes.values })?;
        if document.breadth.is_none() {
            return Ok(None);
        }
        Changes { only: Vec::new(), ..changes.clone() }.apply(&mut document)?;
        Self::from_document(document).map(Some)
    }

    pub(crate) fn from_document(document: Document) -> Result<Self, InputError> {
        Ok(Self {
            model: Arc::new(elaborate(&document)?),
            property_names: property_names(&document),
            helpers: Vec::new(),
            origin: None,
            document: Arc::new(document),
        })
    }

    /// The same automata, with these properties in place of its own.
    pub(crate) fn with_properties(&self, properties: Vec<Property>) -> Result<Self, InputError> {
        Self::from_document(Document { properties, ..(*self.document).clone() })
    }

    /// The formulas of `lemmas`, which may speak of the observers of this network's responses.
    pub(crate) fn formulas_of(&self, lemmas: Vec<Property>) -> Result<Vec<Term>, InputError> {
        let responses = self.document.properties.iter().filter(|property| property.is_about_runs());
        let skipped = responses.clone().count();
        let read = self.with_properties(responses.cloned().chain(lemmas).collect())?;
        Ok(read.model.properties[skipped..].iter().map(|lemma| lemma.formula.clone()).collect())
    }

    /// This network with more properties after its own.
    pub(crate) fn with_more_properties(&self, more: &[Property]) -> Result<Self, InputError> {
        let extended = self.with_properties([&self.document.properties[..], more].concat())?;
        let names = self.property_names.iter().chain(&extended.property_names).unique().cloned().collect();
        Ok(Self { property_names: names, ..extended })
    }

    /// `stem_1`, `stem_2` and so on, but for those that name a property.
    pub(crate) fn fresh_names(&self, stem: &str) -> impl Iterator<Item = String> {
        (1..).map(move |k| format!("{stem}_{k}")).filter(|name| !self.property_names.contains(name))
    }

    /// A closed formula about this network, as a line of `.rha`.
    pub(crate) fn print_lemma(&self, name: &str, formula: &Term) -> String {
        let formula = unparse(&self.model, formula);
        Property { name: Name::new(name, &formula.span), kind: PropertyKind::Lemma, formula }.to_string()
    }

    /// Reads back lines such as `print_lemma` writes. Errors call the text `title`.
    pub(crate) fn parse_lemmas(title: &str, lines: &[String]) -> Result<Vec<Property>, InputError> {
        Ok(parse_document(&Source::new(title, &lines.join("\n")))?.properties)
    }

    /// The model as `.rha` text, whatever format it came from.
    pub fn to_rha(&self) -> String {
        on_deep_stack(|| self.document.to_string())
    }

    /// The names and kinds of the properties, in file order, and then of the queries that are skipped.
    pub fn properties(&self) -> impl Iterator<Item = (&str, PropertyKind)> {
        let skipped = self.document.skipped.iter().map(|skipped| (skipped.name.text.as_str(), PropertyKind::Property));
        self.model.properties.iter().map(|property| (property.name.as_str(), property.kind)).chain(skipped)
    }
}

fn property_names(document: &Document) -> Vec<String> {
    document.properties.iter().map(|property| property.name.text.clone()).collect()
}

impl Changes {
    /// `first`, with the other errors that `source` has under these changes.
    fn with_other_errors(&self, source: &Arc<Source>, first: InputError) -> InputError {
        let is_in_model = first.span().is_some_and(|span| Arc::ptr_eq(span.source(), source));
        // Files of queries can replace the model's properties, and declare what it lacks.
        if !is_in_model || first.is_final() || !self.queries.is_empty() {
            return first;
        }
        match Diagnosis::of(source, |document| self.apply(document)) {
            Some(diagnosis) => diagnosis.beside(first, source),
            None => first,
        }
    }

    /// With a file of lemmas, `only` picks what is reported, and the rest may help: the lemmas were found with it.
    fn helpers(&self, document: &Document) -> Vec<Property> {
        let holds_only_lemmas = |file: &Arc<Source>| {
            let mut own = document.properties.iter().filter(|property| Arc::ptr_eq(property.name.span.source(), file));
            own.all(|property| property.kind == PropertyKind::Lemma)
        };
        if self.only.is_empty() || !self.queries.iter().any(holds_only_lemmas) {
            return Vec::new();
        }
        let left_out = document.properties.iter().filter(|property| !self.only.contains(&property.name.text));
        left_out.filter(|property| property.kind != PropertyKind::Reachable).cloned().collect()
    }

    fn apply(&self, document: &mut Document) -> Result<(), InputError> {
        let formula =
            |what: &str, name: &str, text: &str| parse_formula(&Source::new(format!("<{what} {name}>"), text));
        let values = if document.breadth.is_none() { self.values.as_slice() } else { &[] };
        for (name, text) in values {
            set_parameter(document, name, formula("value of", name, text)?)?;
        }
        for (name, text) in &self.guards {
            replace_guard(document, name, &formula("guard", name, text)?)?;
        }
        for (name, text) in &self.assumptions {
            let labels =
                document.assumptions.iter().map(|assumption| assumption.label.as_ref().map_or("", |label| &label.text));
            let position = find("assumption", name, labels)?;
            document.assumptions[position].formula = formula("assumption", name, text)?;
        }
        let names = document.properties.iter().map(|property| &property.name);
        let names = names.chain(document.skipped.iter().map(|skipped| &skipped.name)).map(|name| name.text.as_str());
        for name in &self.only {
            find("property", name, names.clone())?;
        }
        // Every other verdict rests on `loop-bound`.
        let is_wanted = |name: &Name| self.only.is_empty() || self.only.contains(&name.text) || name.text == LOOP_BOUND;
        document.properties.retain(|property| is_wanted(&property.name));
        document.skipped.retain(|skipped| is_wanted(&skipped.name));
        Ok(())
    }
}

/// The position of `name` among the `known` names of its kind.
fn find<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<usize, InputError> {
    known.clone().position(|other| !other.is_empty() && other == name).ok_or_else(|| unknown(what, name, known))
}

/// The error for a name that the user gave from outside the model.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> InputError {
    const MOST_LISTED: usize = 20;
    let known: Vec<&str> = known.filter(|other| !other.is_empty()).collect();
    let error = InputError::new(format!("the model has no {what} named `{name}`")).about(name);
    let listed = if known.is_empty() { "none".to_owned() } else { known[..known.len().min(MOST_LISTED)].join(", ") };
    let more = if known.len() > MOST_LISTED { ", ..." } else { "" };
    error.with_help(format!("it has {listed}{more}")).suggesting(name, &known)
}

/// Gives a parameter a new definition. For `N` or the size of a kind, which has none, it adds an assumption.
fn set_parameter(document: &mut Document, name: &str, value: Expr) -> Result<(), InputError> {
    // An importer renames a constant that its file calls `N`. In a model with no processes, that is the one meant.
    let has_processes = document.automata.iter().any(|automaton| automaton.process.is_some());
    let is_renamed = |own: &Name| own.span.text() == name && own.text.starts_with(&format!("{name}_"));
    if let Some(parameter) = document.parameters.iter_mut().find(|one| !has_processes && is_renamed(&one.name)) {
        parameter.value = Some(value);
        return Ok(());
    }
    if name == "N" || name.starts_with("size(") {
        let size = parse_formula(&Source::new(format!("<value of {name}>"), name))?;
        let span = value.span.clone();
        document.assumptions.push(Expr::new(Kind::Infix(Operator::Eq), [size, value], &span).into());
        return Ok(());
    }
    let position = find("parameter", name, document.parameters.iter().map(|parameter| parameter.name.text.as_str()))?;
    document.parameters[position].value = Some(value);
    Ok(())
}

/// Replaces all guards of the one transition with this name, or the one guard with this label.
fn replace_guard(document: &mut Document, name: &str, guard: &Expr) -> Result<(), InputError> {
    let mut known = Vec::new();
    let mut replaced = 0;
    for transition in document.all_transitions_mut() {
        known.push(transition.title());
        if transition.title() == name {
            transition.guards = vec![guard.clone().into()];
            replaced += 1;
        }
        for labelled in &mut transition.guards {
            known.extend(labelled.label.iter().map(|label| label.text.clone()));
            if labelled.label.as_ref().is_some_and(|label| label.text == name) {
                labelled.formula = guard.clone();
                replaced += 1;
            }
        }
    }
    match replaced {
        0 => Err(unknown("transition or guard", name, known.iter().map(String::as_str))),
        1 => Ok(()),
        _ => Err(InputError::new(format!("{replaced} transitions or guards are named `{name}`"))
            .about(name)
            .with_help("give the one to replace a name of its own")),
    }
}
