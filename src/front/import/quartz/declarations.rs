//! Macros, types and variables.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::expressions::{Context, Typed};
use super::parse::{Pair, Rule};
use super::program::{Storage, Type, Variable};
use super::reader::{Declared, Meaning, Names, Reader, Shape, add};
use crate::base::limits::MAX_UNROLLED;
use crate::front::import::Imported;
use crate::front::import::tree::{self, evaluate, named, note, referent};
use crate::front::syntax::expr::{Expr, Name};
use crate::front::syntax::pest_support::Children;

/// All that stands before the name in a declaration, as in `event [3]bool`.
#[derive(Clone, Copy)]
pub struct WrittenType {
    pub shape: Shape,
    pub values: Type,
    pub storage: Storage,
}

impl Reader<'_> {
    /// Defines the macros of `file`. `set` names those that will be given new values.
    ///
    /// A macro becomes a parameter, unless the length of an array depends on it: cells are spelled out here.
    pub fn define_macros(&mut self, file: &Pair, set: &[String]) -> Imported<()> {
        let in_lengths = macros_in_lengths(file);
        for definition in file.all(Rule::definition) {
            let name = self.qualified(&self.text.name(&definition.required(Rule::name)))?;
            let value = match definition.optional(Rule::expr) {
                None => self.open_size(&name)?,
                Some(value) if !in_lengths.contains(name.text.as_str()) => self.parameter(&name, &value)?,
                Some(_) if set.contains(&name.text) => {
                    let message = format!("`{}` cannot be set, as an array's length needs it", name.text);
                    return Err(name.span.error(message));
                }
                Some(value) => self.typed(&self.written(&value)?, Context::Step)?,
            };
            add(&mut self.macros, &name, Meaning::Value(value))?;
        }
        Ok(())
    }

    /// The value of the macro that is `?`, which is N.
    fn open_size(&self, name: &Name) -> Imported<Typed> {
        let is_size = |other: &Meaning| matches!(other, Meaning::Value(value) if referent(&value.expr) == Some("N"));
        if self.macros.values().any(is_size) {
            return Err(name.span.error("only one macro can be `?`"));
        }
        Ok(Typed::plain(tree::size(&name.span), Type::Nat))
    }

    /// Declares a parameter of the model with this `value`, and gives a reference to it.
    fn parameter(&mut self, name: &Name, value: &Pair) -> Imported<Typed> {
        let value = self.typed(&self.written(value)?, Context::Step)?;
        let own = self.symbols.claim(&name.text, &name.span);
        let mut parameter = tree::variable(own.clone(), Vec::new(), value.values.name());
        parameter.value = Some(value.expr);
        self.symbols.parameters.push(parameter);
        Ok(Typed::plain(named(&own), value.values))
    }

    /// Reads a `type_name`. A bare `event` is a `bool`.
    pub fn written_type(&self, pair: &Pair) -> Imported<WrittenType> {
        let mut written = WrittenType { shape: Shape::Scalar, values: Type::Bool, storage: Storage::Memory };
        for part in pair.clone().into_inner() {
            match part.as_rule() {
                Rule::kw_event => written.storage = Storage::Event,
                Rule::kw_hybrid => written.storage = Storage::Hybrid,
                Rule::kw_nat => written.values = Type::Nat,
                Rule::kw_int => written.values = Type::Int,
                Rule::kw_real => written.values = Type::Real,
                Rule::length => written.shape = self.shape(&self.written(&part.required(Rule::expr))?)?,
                _ => {}
            }
        }
        let can_flow = written.values == Type::Real && written.shape != Shape::Unbounded;
        if written.storage == Storage::Hybrid && !can_flow {
            return Err(self.text.span(pair).error("only a real, or a fixed number of reals, can be `hybrid`"));
        }
        Ok(written)
    }

    /// The shape of an array whose length is `written`.
    fn shape(&self, written: &Expr) -> Imported<Shape> {
        let length = self.typed_as(written, Type::Int, Context::Step)?.expr;
        if referent(&length) == Some("N") {
            return Ok(Shape::Unbounded);
        }
        match evaluate(&length, &|_| None).and_then(|length| length.to_i64()) {
            Some(length) if (1..=MAX_UNROLLED as i64).contains(&length) => Ok(Shape::Fixed(length as usize)),
            _ => {
                let message = format!("a length is a number from 1 to {MAX_UNROLLED}, or the macro that is `?`");
                Err(written.span.error(message))
            }
        }
    }

    /// Adds a variable to the program, or one for each cell, under a name that nothing else has.
    pub fn declare(&mut self, name: &Name, written: WrittenType) -> Imported<Declared> {
        let WrittenType { shape, values, storage } = written;
        let wanted = self.qualified(name)?;
        let own = self.symbols.claim(&wanted.text, &name.span);
        if own.text != wanted.text {
            let text = format!("this `{}` is called `{}` in runs and queries", name.text, own.text);
            self.symbols.notes.push(note(text, &name.span));
        }
        let names = match shape {
            Shape::Fixed(length) => (0..length).map(|k| Name::new(format!("{}[{k}]", own.text), &own.span)).collect(),
            Shape::Scalar | Shape::Unbounded => vec![own],
        };
        self.grow(names.len(), &name.span)?;
        let is_array = shape == Shape::Unbounded;
        let cells = names.into_iter().map(|name| Variable { name, values, storage, is_array }).collect_vec();
        for cell in &cells {
            self.symbols.variables.insert(cell.name.text.clone(), cell.clone());
        }
        Ok(Declared { shape, cells, is_writable: storage != Storage::Input })
    }

    /// Opens a scope with the declarations of `block`, and returns the variables that they make.
    pub fn enter(&mut self, block: &Pair) -> Imported<Vec<String>> {
        let mut names = Names::default();
        let mut locals = Vec::new();
        for declaration in block.all(Rule::declaration) {
            let written = self.written_type(&declaration.required(Rule::type_name))?;
            for name in self.text.names(&declaration, Rule::name) {
                let declared = self.declare(&name, written)?;
                locals.extend(declared.cells.iter().map(|cell| cell.name.text.clone()));
                add(&mut names, &name, Meaning::Variable(declared))?;
            }
        }
        self.instance.scopes.push(names);
        Ok(locals)
    }
}

/// The names on which the length of some array depends, directly or through other macros.
fn macros_in_lengths<'i>(file: &Pair<'i>) -> FxHashSet<&'i str> {
    let inside = |pair: &Pair<'i>, rule| pair.clone().into_inner().flatten().filter(move |part| part.as_rule() == rule);
    let names_in = |pair: Pair<'i>| inside(&pair, Rule::name).map(|name| name.as_str());
    let mut names: FxHashSet<&str> = inside(file, Rule::length).flat_map(names_in).collect();
    // A macro uses only earlier ones, so one pass from the last finds them all.
    let definitions = file.all(Rule::definition).collect_vec();
    for definition in definitions.into_iter().rev() {
        if names.contains(definition.required(Rule::name).as_str()) {
            names.extend(names_in(definition));
        }
    }
    names
}
