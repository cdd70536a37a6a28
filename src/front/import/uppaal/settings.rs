//! `--set`: another value for a constant takes the place of its initialiser, before anything is translated.

use std::cell::RefCell;

use itertools::Itertools;

use super::ast::{Declaration, File, Variable};
use super::parse::{Reader, Rule};
use crate::base::source::{InputError, Source};
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::network::unknown;

/// A constant of the file.
struct Constant<'f> {
    /// `k`, or for one of a template, `P.k`.
    title: String,
    declared: &'f mut Variable,
}

fn constants(file: &mut File) -> Vec<Constant<'_>> {
    let mut lists = vec![(String::new(), &mut file.declarations)];
    lists.extend(file.templates.iter_mut().map(|one| (format!("{}.", one.name.text), &mut one.declarations)));
    let mut all = Vec::new();
    for (prefix, declarations) in lists {
        for declaration in declarations {
            if let Declaration::Variable(declared) = declaration
                && declared.of.constant
            {
                all.push(Constant { title: format!("{prefix}{}", declared.name.text), declared });
            }
        }
    }
    all
}

pub fn has_constant(file: &mut File, name: &str) -> bool {
    constants(file).iter().any(|constant| constant.declared.name.text == name)
}

/// Gives the constant `name` the value `text`. A template's name is needed only to tell two constants apart.
pub fn set(file: &mut File, name: &str, text: &str) -> Imported<()> {
    let mut all = constants(file);
    let mut found = all.iter().positions(|constant| constant.title == name).collect_vec();
    if found.is_empty() {
        found = all.iter().positions(|constant| constant.declared.name.text == name).collect();
    }
    let position = match found[..] {
        [only] => only,
        [] => return Err(unknown("constant", name, all.iter().map(|constant| constant.title.as_str()))),
        [first, ..] => {
            let error = InputError::new(format!("several templates have a constant `{name}`")).about(name);
            return Err(error.with_help(format!("say whose, as in `{}`", all[first].title)));
        }
    };
    let text = Text::whole(&Source::new(format!("<value of {name}>"), text));
    let notes = RefCell::default();
    let reader = Reader::new(&text, &notes);
    all[position].declared.value = reader.nodes(&reader.parse(Rule::value_text)?)?.pop();
    Ok(())
}
