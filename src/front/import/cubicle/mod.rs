//! Cubicle's `.cub` files: arrays become globals, and transitions belong to no automaton.

mod cases;
mod formulas;
mod normal_form;
mod order;
mod states;
mod ticks;
mod transitions;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Imported;
use super::text::Text;
use super::tree::{self, Growth};
use crate::base::source::Source;
use crate::front::elaborate::is_built_in_type;
use crate::front::syntax::ast::{Document, Enum, Property};
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::front::syntax::pest_support::Children;
use crate::logic::Rational;
use crate::model::PropertyKind;
use formulas::Scope;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/cubicle.pest"]
struct Grammar;

type Pair<'i> = pest::iterators::Pair<'i, Rule>;

/// Cubicle's name for each, and ours.
const BUILT_IN_TYPES: [(&str, &str); 4] = [("bool", "bool"), ("int", "int"), ("real", "real"), ("proc", "id")];

/// Translates a `.cub` file.
pub fn import(source: &Arc<Source>) -> Imported<Document> {
    let text = Text::whole(source);
    let file = text.parse::<Grammar, _>(Rule::file, describe)?;
    let mut reader = Reader::new(&text);
    let mut safe = Vec::new();
    for item in file.clone().into_inner() {
        match item.as_rule() {
            Rule::size => reader.size(&item)?,
            Rule::type_declaration => reader.type_declaration(&item)?,
            Rule::symbol => reader.symbol(&item)?,
            Rule::predicate => reader.predicate(item)?,
            Rule::init => reader.init(&item)?,
            Rule::bad_states if item.has(Rule::kw_unsafe) => safe.push(reader.never(&item)?),
            Rule::bad_states => reader.lemma(&item)?,
            Rule::transition => reader.transition(&item)?,
            _ => {}
        }
    }
    let start = text.span_of(0..0);
    if !file.has(Rule::init) {
        return Err(start.error("the file has no `init`"));
    }
    let span = safe.first().map_or(start, |first| first.span.clone());
    let name = Name::new("safe", &span);
    let formula = tree::all(safe, &span);
    reader.document.properties.insert(0, Property { name, kind: PropertyKind::Property, formula });
    reader.refuse_order_of_outsiders()?;
    reader.make_ticks_variables();
    Ok(reader.document)
}

/// The name of the value that a step chooses for `variable`. No name in the file starts with `_`.
fn choice_name(variable: &Name) -> Name {
    Name::new(format!("_new_{}", variable.text), &variable.span)
}

/// All that a translated file reads its variables in.
fn formulas(document: &Document) -> Vec<&Expr> {
    let mut formulas: Vec<&Expr> = document.initially.iter().collect();
    formulas.extend(document.properties.iter().map(|property| &property.formula));
    for transition in &document.transitions {
        formulas.extend(transition.guards.iter().map(|guard| &guard.formula));
        formulas.extend(transition.updates.iter().flat_map(|update| &update.value));
    }
    formulas
}

fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        iff | implies | or | and | le | ge | ne | eq | lt | gt | plus | minus | times => "an operator",
        lower => "a lower-case name",
        upper => "an upper-case name",
        title => "a name",
        number => "a number",
        update | binding => "an update",
        anything => "`?`",
        assign => "`:=`",
        bar => "`|`",
        colon => "`:`",
        comma => "`,`",
        dot => "`.`",
        equals => "`=`",
        semicolon => "`;`",
        open_brace => "`{`",
        close_brace => "`}`",
        open_bracket | dimensions => "`[`",
        close_bracket => "`]`",
        open_paren => "`(`",
        close_paren => "`)`",
        EOI => "the end of the text",
        file | size | type_declaration | symbol | init | bad_states | predicate | transition => "a declaration",
        _ => "an expression",
    }
}

/// What an upper-case name stands for.
struct Symbol {
    name: String,
    type_name: String,
    is_const: bool,
}

struct Reader<'i> {
    text: &'i Text,
    document: Document,
    /// Our name for each of the file's types.
    types: FxHashMap<&'i str, String>,
    symbols: FxHashMap<&'i str, Symbol>,
    /// Our names for the types and the symbols.
    taken: FxHashSet<String>,
    /// Each with the number of those before it, which are the ones that it may use.
    predicates: FxHashMap<&'i str, (usize, Pair<'i>)>,
    size: Option<Rational>,
    /// The consts that some step picks anew.
    ticks: FxHashSet<String>,
    growth: Growth,
    /// Of the normal forms, which are no part of the model.
    normal_growth: Growth,
}

impl<'i> Reader<'i> {
    fn new(text: &'i Text) -> Self {
        Self {
            text,
            document: Document::default(),
            types: BUILT_IN_TYPES.into_iter().map(|(theirs, ours)| (theirs, ours.to_owned())).collect(),
            symbols: FxHashMap::default(),
            taken: FxHashSet::default(),
            predicates: FxHashMap::default(),
            size: None,
            ticks: FxHashSet::default(),
            growth: Growth::default(),
            normal_growth: Growth::default(),
        }
    }

    /// `number_procs`.
    fn size(&mut self, item: &Pair) -> Imported<()> {
        let size = self.text.number(&item.required(Rule::number))?;
        let span = self.text.span(item);
        if self.size.replace(size.clone()).is_some() {
            return Err(span.error("there is already a `number_procs`"));
        }
        self.document.assumptions.push(tree::size(&span).infix(Operator::Eq, Expr::number(size, &span)).into());
        Ok(())
    }

    /// Our name for a new type, symbol or predicate.
    fn claim(&mut self, written: &Pair) -> Imported<Name> {
        let name = self.text.name(written);
        if self.types.contains_key(written.as_str()) || self.symbols.contains_key(written.as_str()) {
            return Err(name.span.error(format!("`{}` is already declared", name.text)));
        }
        let name = tree::fresh(&name, |text| text == "N" || is_built_in_type(text) || self.taken.contains(text));
        self.taken.insert(name.text.clone());
        Ok(name)
    }

    fn declare(&mut self, written: &Pair<'i>, type_name: &str, is_const: bool) -> Imported<Name> {
        let name = self.claim(written)?;
        let symbol = Symbol { name: name.text.clone(), type_name: type_name.to_owned(), is_const };
        self.symbols.insert(written.as_str(), symbol);
        Ok(name)
    }

    fn type_declaration(&mut self, item: &Pair<'i>) -> Imported<()> {
        let written = item.required(Rule::lower);
        let name = self.claim(&written)?;
        self.types.insert(written.as_str(), name.text.clone());
        let members: Vec<Name> =
            item.all(Rule::upper).map(|member| self.declare(&member, &name.text, false)).try_collect()?;
        if members.is_empty() {
            self.document.data_types.push(name);
        } else {
            self.document.enums.push(Enum { name, members });
        }
        Ok(())
    }

    /// A `var`, a `const` or an `array`.
    fn symbol(&mut self, item: &Pair<'i>) -> Imported<()> {
        let written = self.text.name(&item.required(Rule::lower));
        let type_name = self.types.get(written.text.as_str()).cloned().ok_or_else(|| {
            written.span.error(format!("unknown type `{}`", written.text)).suggesting(&written.text, self.types.keys())
        })?;
        let is_const = item.has(Rule::kw_const);
        let name = self.declare(&item.required(Rule::upper), &type_name, is_const)?;
        let dimensions = item.all(Rule::dimensions).flat_map(|dimensions| dimensions.all(Rule::kw_proc));
        let subscripts = dimensions.zip('i'..).map(|(written, letter)| Name::new(letter, &self.text.span(&written)));
        let declared = tree::variable(name, subscripts.collect(), &type_name);
        if is_const {
            self.document.parameters.push(declared);
        } else {
            self.document.globals.push(declared);
        }
        Ok(())
    }

    fn predicate(&mut self, item: Pair<'i>) -> Imported<()> {
        let name = item.required(Rule::lower);
        match self.predicates.insert(name.as_str(), (self.predicates.len(), item)) {
            Some(_) => Err(self.text.span(&name).error(format!("`{}` is already declared", name.as_str()))),
            None => Ok(()),
        }
    }

    /// The scope in which an item's parameters are bound.
    fn scope_of(&self, item: &Pair) -> Imported<Scope> {
        let mut scope = Scope::new(self.predicates.len());
        scope.parameters = scope.bind(&self.text.names(item, Rule::lower))?;
        Ok(scope)
    }
}
