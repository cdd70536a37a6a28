//! Flattens the networks into every instance of a base component, with what each of its params stands for.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::configuration::Configuration;
use super::formulas::{PRIME, Scope};
use super::maps::{Map, Maps};
use crate::base::limits::{MAX_FILE_BYTES, MAX_NESTING};
use crate::base::source::InputError;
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
    pub params: Params,
}

/// The params of an instance, by the names that its component has for them.
type Params = IndexMap<String, Param>;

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

impl<'a> System<'a> {
    /// Takes apart the component of `root` that `configuration` names, or else the only one.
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
        let name = tree::qualified("", &system.component(&top)?.required_attribute("id")?.word())?;
        system.name = top.text.clone();
        system.add(&top, name, "", Maps::new())?;
        Ok(system)
    }

    /// The component with this id.
    pub fn component(&self, id: &Name) -> Imported<Element<'a>> {
        self.components.get(&id.text).copied().ok_or_else(|| {
            let error = id.span.error(format!("the model has no component `{}`", id.text));
            error.suggesting(&id.text, self.components.keys())
        })
    }

    /// Adds an instance of the component `id`, with all that it binds. `prefix` goes before the names that it declares.
    fn add(&mut self, id: &Name, name: Name, prefix: &str, maps: Maps) -> Imported<()> {
        let component = self.component(id)?;
        self.admit(id, component, prefix)?;
        let params = self.params(id, component, prefix, maps)?;
        let instance = Instance { name, component, params };
        if component.all("bind").next().is_none() {
            component.allow_only(&["param", "location", "transition", "note"])?;
            self.instances.push(instance);
            return Ok(());
        }
        component.allow_only(&["param", "bind", "note"])?;
        self.open.push(id.text.clone());
        self.add_binds(&instance, prefix)?;
        self.open.pop();
        Ok(())
    }

    /// Adds the instances inside `network`.
    fn add_binds(&mut self, network: &Instance, prefix: &str) -> Imported<()> {
        let mut taken = IndexSet::new();
        for bind in network.component.all("bind") {
            let own = bind.required_attribute("as")?.label()?;
            if !taken.insert(own.text.clone()) {
                return Err(own.span.error(format!("there is already an instance named `{}`", own.text)));
            }
            let path = tree::qualified(prefix, &own)?;
            let inner_prefix = format!("{}.", path.text);
            let bound = bind.required_attribute("component")?.word();
            let maps = self.maps(bind, &bound, network)?;
            self.add(&bound, path, &inner_prefix, maps)?;
        }
        Ok(())
    }

    /// The params of an instance of `component`, whose id is `id`. Those with no map are new variables or labels.
    fn params(&mut self, id: &Name, component: Element, prefix: &str, mut maps: Maps) -> Imported<Params> {
        let mut params = Params::new();
        for element in component.all("param") {
            let name = element.required_attribute("name")?.label()?;
            if name.text.contains(PRIME) {
                return Err(name.span.error("the name of a param cannot have a prime"));
            }
            let given = match params.get(&name.text) {
                Some(repeated) => Some(repeated.meaning.clone()),
                None => maps.swap_remove(&name.text).map(|map| map.meaning),
            };
            let path = tree::qualified(prefix, &name)?;
            let meaning = self.declare(element, &path, given)?;
            self.paths.insert(path.text, meaning.clone());
            params.insert(name.text.clone(), Param { name, meaning });
        }
        if let Some(Map { key, .. }) = maps.values().next() {
            let error = key.span.error(format!("`{}` has no param `{}`", id.text, key.text));
            self.note_bad_map(error.suggesting(&key.text, params.keys()));
        }
        Ok(params)
    }

    /// Keeps `error` for later, unless there is an earlier one.
    pub fn note_bad_map(&mut self, error: InputError) {
        self.bad_map.get_or_insert(error);
    }

    /// Refuses an instance that would make the system endless, or too large.
    fn admit(&mut self, id: &Name, component: Element, prefix: &str) -> Imported<()> {
        if self.open.contains(&id.text) {
            return Err(id.span.error(format!("the component `{}` contains itself", id.text)));
        }
        if self.open.len() >= MAX_NESTING {
            return Err(too_deep(&id.span));
        }
        // Each param and each bind gets the prefix too.
        self.size += (component.size() + prefix.len() * component.children().count()) as u64;
        if self.size > MAX_FILE_BYTES {
            let message = format!("instances expand the file past the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(id.span.error(message));
        }
        Ok(())
    }

    /// What the `<param>` called `path` stands for: what it is `given`, or else something new.
    fn declare(&mut self, element: Element, path: &Name, given: Option<Meaning>) -> Imported<Meaning> {
        let kind = one_of(element, "type", &["real", "int", "label"])?;
        let dynamics = one_of(element, "dynamics", &["any", "const"])?;
        one_of(element, "d1", &["1"])?;
        one_of(element, "d2", &["1"])?;
        let meaning = match given {
            Some(given) if matches!(given, Meaning::Label(_)) == (kind == "label") => given,
            Some(_) if kind == "label" => {
                let message = format!("the label `{}` is bound to something that is no label", path.text);
                return Err(path.span.error(message));
            }
            Some(_) => return Err(path.span.error(format!("the variable `{}` is bound to a label", path.text))),
            None if kind == "label" => {
                let name = tree::fresh(path, |name| self.labels.contains(name));
                self.labels.insert(name.text.clone());
                Meaning::Label(name.text)
            }
            None => {
                let name = tree::fresh(path, |name| matches!(name, "N" | "q") || self.variables.contains_key(name));
                let key = name.text.clone();
                let variable = Variable { name, path: path.text.clone(), is_const: false, is_int: false };
                self.variables.insert(key.clone(), variable);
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
}

impl Instance<'_> {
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
