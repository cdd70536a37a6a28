//! Flattens the networks: every instance of a base component, with what each of its params stands for.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::configuration::Configuration;
use super::formulas::{self, PRIME, Scope};
use crate::base::limits::{MAX_FILE_BYTES, MAX_NESTING};
use crate::base::source::InputError;
use crate::front::import::text::Text;
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name, too_deep};
use crate::logic::Rational;

/// What a param stands for. Variables and labels go by their names in the whole system.
#[derive(Clone, PartialEq)]
pub enum Meaning {
    Variable(String),
    Label(String),
    Number(Rational),
}

/// A variable of the whole system.
pub struct Variable {
    pub name: Name,
    /// Its dotted name in the file, which `name` differs from only where `.rha` cannot have that.
    pub path: String,
    /// Some component declares it `const`.
    pub is_const: bool,
    /// Some component declares it `int`.
    pub is_int: bool,
}

/// A copy of a component.
#[derive(Clone)]
pub struct Instance<'a> {
    /// The names of the binds that lead to it, with dots between. The system itself has its component's name.
    pub name: Name,
    pub component: Element<'a>,
    pub params: IndexMap<String, Param>,
}

/// A param of one instance.
#[derive(Clone)]
pub struct Param {
    /// As it is declared.
    pub name: Name,
    pub meaning: Meaning,
}

/// The component that the configuration names, taken apart.
#[derive(Default)]
pub struct System<'a> {
    /// The id of that component.
    pub name: String,
    /// The instances of base components.
    pub instances: Vec<Instance<'a>>,
    pub variables: IndexMap<String, Variable>,
    /// Every param of every instance, by its dotted name.
    pub paths: FxHashMap<String, Meaning>,
    /// The first map that fits no param. It is an error, but the rest of both files can still be checked before it.
    pub bad_map: Option<InputError>,
    components: IndexMap<String, Element<'a>>,
    labels: IndexSet<String>,
    /// The components whose binds are being followed.
    open: Vec<String>,
    /// The bytes that the instances so far would take if each were written out.
    size: u64,
}

/// A `<map>`: the param of the bound component, and what the network gives it.
struct Map {
    key: Name,
    meaning: Meaning,
}

impl<'a> System<'a> {
    pub fn instantiate(root: Element<'a>, configuration: &Configuration) -> Imported<Self> {
        root.allow_only(&["component", "note"])?;
        let mut system = Self::default();
        for component in root.all("component") {
            let id = component.required_attribute("id")?.label()?;
            if system.components.insert(id.text.clone(), component).is_some() {
                return Err(id.span.error(format!("there is already a component `{}`", id.text)));
            }
        }
        let top = match (&configuration.system, system.components.first()) {
            (Some(name), _) => name.clone(),
            (None, Some((only, component))) if system.components.len() == 1 => Name::new(only, &component.span()),
            _ => {
                let error = configuration.span.error("the configuration does not say which component is the system");
                return Err(error.with_help("add a line such as `system = network`"));
            }
        };
        let name = system.component(&top)?.required_attribute("id")?.word();
        system.name = top.text.clone();
        system.add(&top, name, "", IndexMap::new())?;
        Ok(system)
    }

    fn component(&self, id: &Name) -> Imported<Element<'a>> {
        self.components.get(&id.text).copied().ok_or_else(|| {
            let error = id.span.error(format!("the model has no component `{}`", id.text));
            error.suggesting(&id.text, self.components.keys())
        })
    }

    /// Adds an instance of the component `id`. `prefix` goes before the names of what belongs to it.
    fn add(&mut self, id: &Name, name: Name, prefix: &str, mut maps: IndexMap<String, Map>) -> Imported<()> {
        let component = self.component(id)?;
        self.admit(id, component, prefix)?;
        let mut instance = Instance { name, component, params: IndexMap::new() };
        for element in component.all("param") {
            let name = element.required_attribute("name")?.label()?;
            if name.text.contains(PRIME) {
                return Err(name.span.error("the name of a param cannot have a prime"));
            }
            let given = match instance.params.get(&name.text) {
                Some(repeated) => Some(repeated.meaning.clone()),
                None => maps.swap_remove(&name.text).map(|map| map.meaning),
            };
            let path = format!("{prefix}{}", name.text);
            let meaning = self.declare(element, Name::new(&path, &name.span), given)?;
            self.paths.insert(path, meaning.clone());
            instance.params.insert(name.text.clone(), Param { name, meaning });
        }
        if let Some(Map { key, .. }) = maps.values().next() {
            let error = key.span.error(format!("`{}` has no param `{}`", id.text, key.text));
            self.bad_map.get_or_insert(error.suggesting(&key.text, instance.params.keys()));
        }

        if component.all("bind").next().is_none() {
            component.allow_only(&["param", "location", "transition", "note"])?;
            self.instances.push(instance);
            return Ok(());
        }
        component.allow_only(&["param", "bind", "note"])?;
        self.open.push(id.text.clone());
        let mut taken = IndexSet::new();
        for bind in component.all("bind") {
            let own = bind.required_attribute("as")?.label()?;
            if !taken.insert(own.text.clone()) {
                return Err(own.span.error(format!("there is already an instance named `{}`", own.text)));
            }
            let path = format!("{prefix}{}", own.text);
            let bound = bind.required_attribute("component")?.word();
            let maps = self.maps(bind, &bound, &instance)?;
            self.add(&bound, Name::new(&path, &own.span), &format!("{path}."), maps)?;
        }
        self.open.pop();
        Ok(())
    }

    /// Refuses an instance that would make the system endless, or too large.
    fn admit(&mut self, id: &Name, component: Element, prefix: &str) -> Imported<()> {
        if self.open.contains(&id.text) {
            return Err(id.span.error(format!("the component `{}` contains itself", id.text)));
        }
        if self.open.len() >= MAX_NESTING {
            return Err(too_deep(&id.span));
        }
        self.size += (component.size() + prefix.len() * component.children().count()) as u64;
        if self.size > MAX_FILE_BYTES {
            let message = format!("instances expand the file past the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(id.span.error(message));
        }
        Ok(())
    }

    /// What the `<param>` called `path` stands for: what it is `given`, or else something new.
    fn declare(&mut self, element: Element, path: Name, given: Option<Meaning>) -> Imported<Meaning> {
        let kind = one_of(element, "type", &["real", "int", "label"])?;
        let dynamics = one_of(element, "dynamics", &["any", "const"])?;
        one_of(element, "d1", &["1"])?;
        one_of(element, "d2", &["1"])?;
        let meaning = match given {
            Some(given) if matches!(given, Meaning::Label(_)) == (kind == "label") => given,
            Some(_) if kind == "label" => {
                return Err(path
                    .span
                    .error(format!("the label `{}` is bound to something that is no label", path.text)));
            }
            Some(_) => return Err(path.span.error(format!("the variable `{}` is bound to a label", path.text))),
            None if kind == "label" => {
                let name = tree::fresh(&path, |name| self.labels.contains(name));
                self.labels.insert(name.text.clone());
                Meaning::Label(name.text)
            }
            None => {
                let name = tree::fresh(&path, |name| matches!(name, "N" | "q") || self.variables.contains_key(name));
                let key = name.text.clone();
                self.variables.insert(key.clone(), Variable { name, path: path.text, is_const: false, is_int: false });
                Meaning::Variable(key)
            }
        };
        if let Meaning::Variable(name) = &meaning {
            let variable = &mut self.variables[name];
            variable.is_const |= dynamics == "const";
            variable.is_int |= kind == "int";
        }
        Ok(meaning)
    }

    /// The maps of a `bind` of the component `bound` in `network`, by their keys.
    fn maps(&mut self, bind: Element, bound: &Name, network: &Instance) -> Imported<IndexMap<String, Map>> {
        bind.allow_only(&["map", "note"])?;
        let mut maps: IndexMap<String, Map> = IndexMap::new();
        for element in bind.all("map") {
            let key = element.required_attribute("key")?.word();
            let text = element.text().ok_or_else(|| key.span.error(format!("`{}` is mapped to nothing", key.text)))?;
            match network.mapped(&text) {
                Ok(meaning) if maps.get(&key.text).is_some_and(|earlier| earlier.meaning != meaning) => {
                    self.bad_map.get_or_insert(key.span.error(format!("`{}` is already mapped", key.text)));
                }
                Ok(meaning) => drop(maps.insert(key.text.clone(), Map { key, meaning })),
                Err(error) => drop(self.bad_map.get_or_insert(error)),
            }
        }
        for element in self.component(bound)?.all("param") {
            let name = element.required_attribute("name")?.word();
            let is_local = one_of(element, "local", &["false", "true"])? == "true";
            let error = match maps.get(&name.text) {
                Some(Map { key, .. }) if is_local => {
                    key.span.error(format!("`{}` is local to `{}`, so it cannot be mapped", key.text, bound.text))
                }
                // With no map it is the instance's own, unless it may well be meant for the network's.
                None if !is_local && network.params.contains_key(&name.text) => bind
                    .span()
                    .error(format!("this bind has no map for `{}`, which both components declare", name.text))
                    .with_help("map it to share it, or declare it with local=\"true\""),
                _ => continue,
            };
            self.bad_map.get_or_insert(error);
        }
        Ok(maps)
    }
}

impl Instance<'_> {
    /// What the text of a map in this network stands for: one of its params, or a number.
    fn mapped(&self, text: &Text) -> Imported<Meaning> {
        let word = text.word();
        if let Some(param) = self.params.get(&word.text) {
            return Ok(param.meaning.clone());
        }
        match formulas::parse(text, self)?.and_then(|formula| tree::evaluate(&formula, &|_| None)) {
            Some(number) => Ok(Meaning::Number(number)),
            None => Err(word.span.error("a map gives a param's name or a number")),
        }
    }

    /// What the param `name` stands for.
    pub fn meaning(&self, name: &Name) -> Imported<&Meaning> {
        match self.params.get(&name.text) {
            Some(param) => Ok(&param.meaning),
            None => {
                let error = name.span.error(format!("this component has no param `{}`", name.text));
                Err(error.suggesting(&name.text, self.params.keys()))
            }
        }
    }
}

impl Scope for Instance<'_> {
    fn value(&self, name: Name) -> Imported<Expr> {
        self.meaning(&name)?.value(&name)
    }
}

impl Meaning {
    /// It as an expression, where `written` names it.
    pub fn value(&self, written: &Name) -> Imported<Expr> {
        match self {
            Self::Variable(name) => Ok(tree::named(&Name::new(name, &written.span))),
            Self::Number(number) => Ok(Expr::number(number.clone(), &written.span)),
            Self::Label(_) => Err(written.span.error(format!("`{}` is a label, so it has no value", written.text))),
        }
    }
}

/// The value of an attribute that has one of the `allowed`, of which the first is the default.
pub fn one_of(element: Element, attribute: &str, allowed: &[&'static str]) -> Imported<&'static str> {
    let Some(text) = element.attribute(attribute) else { return Ok(allowed[0]) };
    let word = text.word();
    allowed.iter().copied().find(|value| value.eq_ignore_ascii_case(&word.text)).ok_or_else(|| {
        let error = word.span.error(format!("{attribute}=\"{}\" is not supported", word.text));
        error.with_help(format!("`{attribute}` can be {}", allowed.join(" or ")))
    })
}
