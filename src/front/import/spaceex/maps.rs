//! The maps of a `<bind>`, which give the params of an instance their meanings in the network around it.

use indexmap::IndexMap;

use super::formulas;
use super::instances::{Instance, Meaning, System, one_of};
use crate::front::import::text::Text;
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;

/// A `<map>`: the param of the bound component, and what the network gives it.
pub struct Map {
    pub key: Name,
    pub meaning: Meaning,
}

/// The maps of one bind, by their keys.
pub type Maps = IndexMap<String, Map>;

impl System<'_> {
    /// The maps of a `bind` of the component `bound` in `network`.
    pub fn maps(&mut self, bind: Element, bound: &Name, network: &Instance) -> Imported<Maps> {
        bind.allow_only(&["map", "note"])?;
        let mut maps = Maps::new();
        for element in bind.all("map") {
            let key = element.required_attribute("key")?.word();
            let text = element.text().ok_or_else(|| key.span.error(format!("`{}` is mapped to nothing", key.text)))?;
            match mapped(&text, network) {
                Ok(meaning) if maps.get(&key.text).is_some_and(|earlier| earlier.meaning != meaning) => {
                    self.note_bad_map(key.span.error(format!("`{}` is already mapped", key.text)));
                }
                Ok(meaning) => {
                    maps.insert(key.text.clone(), Map { key, meaning });
                }
                Err(error) => self.note_bad_map(error),
            }
        }
        self.check_locals(bind, bound, network, &maps)?;
        Ok(maps)
    }

    /// A local param must have no map. Any other needs one if the network has its name, for it may well be meant.
    fn check_locals(&mut self, bind: Element, bound: &Name, network: &Instance, maps: &Maps) -> Imported<()> {
        for element in self.component(bound)?.all("param") {
            let name = element.required_attribute("name")?.word();
            let is_local = one_of(element, "local", &["false", "true"])? == "true";
            match maps.get(&name.text) {
                Some(Map { key, .. }) if is_local => {
                    let message = format!("`{}` is local to `{}`, so it cannot be mapped", key.text, bound.text);
                    self.note_bad_map(key.span.error(message));
                }
                None if !is_local && network.params.contains_key(&name.text) => {
                    let message = format!("this bind has no map for `{}`, which both components declare", name.text);
                    let help = "map it to share it, or declare it with local=\"true\"";
                    self.note_bad_map(bind.span().error(message).with_help(help));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// What the text of a map stands for: one of the params of `network`, or a number.
fn mapped(text: &Text, network: &Instance) -> Imported<Meaning> {
    let word = text.word();
    if let Some(param) = network.params.get(&word.text) {
        return Ok(param.meaning.clone());
    }
    let formula = formulas::parse(text, network)?;
    match formula.and_then(|formula| tree::evaluate(&formula, &|_| None)) {
        Some(number) => Ok(Meaning::Number(number)),
        None => Err(word.span.error("a map gives a param's name or a number")),
    }
}
