//! The names of a Passel file. `b` and `b[i]` are different names there, so one of them is renamed.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::automaton::{location_for, mode_name};
use super::formulas::{Grammar, Rule, describe};
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Automaton, Document};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// Ends the name of a variable's new value, or of its rate, until the formula is taken apart.
pub const PRIME: char = '\'';
/// Stands for the type of `q`, which has no name.
pub const LOCATION: &str = "location";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Constant,
    Discrete,
    Continuous,
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub type_name: &'static str,
    pub role: Role,
}

/// A file may refer to a mode by its name or by its id.
pub struct Mode {
    pub name: String,
    id: Option<String>,
}

/// All that the file declares.
pub struct Symbols {
    /// Our name for each written one, with and without a subscript.
    pub renamed: FxHashMap<(String, bool), String>,
    /// By our name.
    pub declared: FxHashMap<String, Symbol>,
    pub modes: Vec<Mode>,
    /// `N`, if an assumption fixes it.
    pub size: Option<Rational>,
    /// Our name for the automaton.
    automaton: Option<String>,
}

impl Symbols {
    pub fn new(automaton: Element) -> Imported<Self> {
        if automaton.all("mode").next().is_none() {
            return Err(automaton.span().error("this <automaton> has no <mode>"));
        }
        let mut modes = Vec::new();
        for mode in automaton.all("mode") {
            modes.push(Mode { name: mode_name(mode)?.text, id: mode.attribute("id").map(|id| id.word().text) });
        }
        let mut symbols =
            Self { renamed: FxHashMap::default(), declared: FxHashMap::default(), modes, size: None, automaton: None };
        let name = |text| Name::new(text, &automaton.span());
        symbols.add(&name("N"), false, Symbol { type_name: "int", role: Role::Constant })?;
        symbols.add(&name("q"), true, Symbol { type_name: LOCATION, role: Role::Discrete })?;
        Ok(symbols)
    }

    /// Whether we already call something so.
    pub fn is_taken(&self, name: &str) -> bool {
        self.declared.contains_key(name) || self.automaton.as_deref() == Some(name)
    }

    /// Gives our name for the automaton. No formula mentions it, so it gives way to the variables.
    pub fn name_automaton(&mut self, written: &Name) -> Name {
        let name = tree::fresh(written, |text| text == "i" || self.is_taken(text));
        self.automaton = Some(name.text.clone());
        name
    }

    /// Gives our name for it. `i` is kept free for the automaton's own process.
    pub fn add(&mut self, written: &Name, is_local: bool, symbol: Symbol) -> Imported<Name> {
        let name = tree::fresh(written, |text| text == "i" || self.is_taken(text));
        self.declared.insert(name.text.clone(), symbol);
        match self.renamed.insert((written.text.clone(), is_local), name.text.clone()) {
            Some(_) => Err(written.span.error(format!("`{}` is already declared", written.text))),
            None => Ok(name),
        }
    }

    /// Declares a `<parameter>` or a `<variable>`.
    pub fn declare(&mut self, element: Element, document: &mut Document, automaton: &mut Automaton) -> Imported<()> {
        let text = element.required_attribute("name")?;
        let names = text.names(&text.parse::<Grammar, _>(Rule::declarator, describe)?, Rule::name);
        let written = &names[0];
        let is_local = names.len() > 1;
        let symbol = Symbol { type_name: type_of(element)?, role: role_of(element)? };
        if written.text == "N" && !is_local && symbol.role == Role::Constant {
            return Ok(());
        }
        let list = match (symbol.role == Role::Constant, is_local) {
            (true, false) => &mut document.parameters,
            (true, true) => &mut automaton.constants,
            (false, false) => &mut document.globals,
            (false, true) => &mut automaton.variables,
        };
        list.push(tree::variable(self.add(written, is_local, symbol)?, Vec::new(), symbol.type_name));
        Ok(())
    }

    /// Our names for the modes.
    pub fn mode_names(&self) -> impl Iterator<Item = &String> {
        self.modes.iter().map(|mode| &mode.name)
    }

    /// The mode with this name, or else with this id.
    pub fn mode(&self, Name { text, span, .. }: &Name) -> Imported<Name> {
        if let Some(name) = self.mode_names().find(|name| *name == location_for(text)) {
            return Ok(Name::new(name, span));
        }
        match self.modes.iter().filter(|mode| mode.id.as_ref() == Some(text)).at_most_one() {
            Ok(Some(mode)) => Ok(Name::new(&mode.name, span)),
            Ok(None) => Err(span.error(format!("there is no location `{text}`")).suggesting(text, self.mode_names())),
            Err(_) => Err(span.error(format!("several modes have the id {text}"))),
        }
    }

    /// What a translated expression refers to, primed or not.
    pub fn of(&self, expr: &Expr) -> Option<Symbol> {
        self.declared.get(tree::referent(expr)?.trim_end_matches(PRIME)).copied()
    }

    /// Whether it refers to something of this type.
    pub fn has_type(&self, expr: &Expr, type_name: &str) -> bool {
        self.of(expr).is_some_and(|symbol| symbol.type_name == type_name)
    }

    /// Whether its value may be a fraction.
    pub fn is_real(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Number(value) => !value.is_integer(),
            Kind::Reference(_) => self.of(expr).is_some_and(|symbol| symbol.type_name.ends_with("real")),
            Kind::Infix(Operator::Div) => true,
            Kind::Negate | Kind::Infix(Operator::Add | Operator::Sub | Operator::Mul) => {
                expr.operands.iter().any(|operand| self.is_real(operand))
            }
            Kind::If => expr.operands[1..].iter().any(|branch| self.is_real(branch)),
            _ => false,
        }
    }
}

fn type_of(element: Element) -> Imported<&'static str> {
    const TYPES: [(&str, &str); 9] = [
        ("real", "real"),
        ("nnreal", "nnreal"),
        ("posreal", "posreal"),
        ("integer", "int"),
        ("nat", "nat"),
        ("nnnat", "nat"),
        ("posnat", "posnat"),
        ("boolean", "bool"),
        ("index", "index"),
    ];
    let written = element.required_attribute("type")?.word();
    let found = TYPES.iter().find(|(theirs, _)| written.text.eq_ignore_ascii_case(theirs));
    found.map(|(_, ours)| *ours).ok_or_else(|| {
        let known = TYPES.map(|(theirs, _)| theirs).join(", ");
        written.span.error(format!("unknown type `{}`", written.text)).with_help(format!("the types are {known}"))
    })
}

fn role_of(element: Element) -> Imported<Role> {
    if element.tag() == "parameter" {
        return Ok(Role::Constant);
    }
    let written = element.required_attribute("update_type")?.word();
    match written.text.to_lowercase().as_str() {
        "discrete" => Ok(Role::Discrete),
        "continuous" => Ok(Role::Continuous),
        _ => Err(written.span.error(format!("expected `discrete` or `continuous`, found `{}`", written.text))),
    }
}
