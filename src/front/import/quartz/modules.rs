//! Macros, declarations, and the inlining of module calls.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::Typed;
use super::parse::{Pair, Rule, expression};
use super::program::{Program, Statement, Storage, Symbols, Type, Variable};
use crate::base::limits::MAX_UNROLLED;
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::import::tree::{self, Growth, evaluate, named, note, referent};
use crate::front::syntax::ast;
use crate::front::syntax::expr::{Expr, Name};
use crate::front::syntax::pest_support::Children;

/// What a written name stands for.
#[derive(Clone)]
pub enum Meaning {
    /// A macro, or the argument for an input.
    Value(Typed),
    Variable(Declared),
}

/// A variable as it is written.
#[derive(Clone)]
pub struct Declared {
    pub shape: Shape,
    /// One for each cell of a fixed array, and otherwise just one.
    pub cells: Vec<Variable>,
    pub is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Fixed(usize),
    /// Of length N.
    Unbounded,
}

#[derive(Clone, Copy)]
struct WrittenType {
    shape: Shape,
    values: Type,
    storage: Storage,
}

struct Parameter {
    name: Name,
    written: WrittenType,
    is_input: bool,
}

type Names = FxHashMap<String, Meaning>;

/// One call of a module, while it is read.
#[derive(Default)]
pub struct Instance {
    /// Goes before the names that it declares: empty in the main module, and otherwise as in `left.`.
    pub prefix: String,
    /// The parameters, and then the variables of each enclosing block.
    pub scopes: Vec<Names>,
}

pub struct Reader<'i> {
    pub text: &'i Text,
    pub symbols: Symbols,
    pub instance: Instance,
    pub growth: Growth,
    /// Statements and variables so far.
    pub size: usize,
    /// Statements around the present one.
    pub depth: usize,
    macros: Names,
    modules: IndexMap<&'i str, Pair<'i>>,
    /// The modules that are being read, to catch one that calls itself.
    callers: Vec<&'i str>,
}

/// The last module of `file`, with all that it calls.
pub fn read<'i>(text: &'i Text, file: &Pair<'i>, set: &[String]) -> Imported<Program> {
    let mut reader = Reader {
        text,
        symbols: Symbols::default(),
        instance: Instance::default(),
        growth: Growth::default(),
        size: 0,
        depth: 0,
        macros: Names::default(),
        modules: IndexMap::new(),
        callers: Vec::new(),
    };
    let in_lengths = macros_in_lengths(file);
    for definition in file.all(Rule::definition) {
        reader.define(&definition, &in_lengths, set)?;
    }
    for module in file.all(Rule::module) {
        let name = module.required(Rule::name);
        if reader.modules.insert(name.as_str(), module).is_some() {
            return Err(text.span(&name).error(format!("there is already a module `{}`", name.as_str())));
        }
    }
    let Some(main) = file.all(Rule::module).last() else {
        return Err(text.span_of(0..0).error("the file has no module"));
    };
    let mut interface = Names::default();
    for Parameter { name, written, is_input } in reader.parameters(&main)? {
        if is_input && written.storage == Storage::Hybrid {
            return Err(name.span.error("an input of the main module cannot be `hybrid`: nothing says how it moves"));
        }
        let storage = if is_input { Storage::Input } else { written.storage };
        let declared = reader.declare(&name, WrittenType { storage, ..written })?;
        add(&mut interface, &name, Meaning::Variable(declared))?;
    }
    let body = reader.body(&main, Instance { prefix: String::new(), scopes: vec![interface] })?;
    let name = text.name(&main.required(Rule::name));
    let end = text.span(&main.required(Rule::block).required(Rule::close_brace));
    Ok(Program { name, end, body, symbols: reader.symbols, growth: reader.growth })
}

/// The names on which the length of some array depends.
fn macros_in_lengths<'i>(file: &Pair<'i>) -> FxHashSet<&'i str> {
    let inside = |pair: &Pair<'i>, rule| pair.clone().into_inner().flatten().filter(move |part| part.as_rule() == rule);
    let names_in = |pair: Pair<'i>| inside(&pair, Rule::name).map(|name| name.as_str());
    let mut names: FxHashSet<&str> = inside(file, Rule::length).flat_map(names_in).collect();
    for definition in file.all(Rule::definition).collect_vec().into_iter().rev() {
        if names.contains(definition.required(Rule::name).as_str()) {
            names.extend(names_in(definition));
        }
    }
    names
}

fn add(names: &mut Names, name: &Name, meaning: Meaning) -> Imported<()> {
    match names.insert(name.text.clone(), meaning) {
        Some(_) => Err(name.span.error(format!("`{}` is already declared", name.text))),
        None => Ok(()),
    }
}

impl<'i> Reader<'i> {
    pub fn meaning(&self, name: &Name) -> Imported<&Meaning> {
        let scopes = || self.instance.scopes.iter().rev().chain([&self.macros]);
        scopes().find_map(|names| names.get(&name.text)).ok_or_else(|| {
            let known = scopes().flat_map(Names::keys).sorted();
            name.span.error(format!("unknown name `{}`", name.text)).suggesting(&name.text, known)
        })
    }

    /// A macro becomes a parameter, unless the length of an array depends on it.
    fn define(&mut self, definition: &Pair, in_lengths: &FxHashSet<&str>, set: &[String]) -> Imported<()> {
        let name = self.text.name(&definition.required(Rule::name));
        let value = match definition.optional(Rule::expr) {
            None => {
                let is_size = |other: &Meaning| matches!(other, Meaning::Value(it) if referent(&it.expr) == Some("N"));
                if self.macros.values().any(is_size) {
                    return Err(name.span.error("only one macro can be `?`"));
                }
                Typed::plain(tree::size(&name.span), Type::Nat)
            }
            Some(written) if in_lengths.contains(name.text.as_str()) => {
                if set.contains(&name.text) {
                    return Err(name
                        .span
                        .error(format!("`{}` cannot be set, as an array's length needs it", name.text)));
                }
                self.typed(&expression(self.text, &written)?, false)?
            }
            Some(written) => {
                let Typed { expr, values, .. } = self.typed(&expression(self.text, &written)?, false)?;
                let own = self.symbols.claim(&name.text, &name.span);
                let parameter =
                    ast::Variable { value: Some(expr), ..tree::variable(own.clone(), Vec::new(), values.name()) };
                self.symbols.parameters.push(parameter);
                Typed::plain(named(&own), values)
            }
        };
        add(&mut self.macros, &name, Meaning::Value(value))
    }

    fn written_type(&self, pair: &Pair) -> Imported<WrittenType> {
        let mut written = WrittenType { shape: Shape::Scalar, values: Type::Bool, storage: Storage::Memory };
        for part in pair.clone().into_inner() {
            match part.as_rule() {
                Rule::kw_event => written.storage = Storage::Event,
                Rule::kw_hybrid => written.storage = Storage::Hybrid,
                Rule::kw_nat => written.values = Type::Nat,
                Rule::kw_int => written.values = Type::Int,
                Rule::kw_real => written.values = Type::Real,
                Rule::length => written.shape = self.shape(&expression(self.text, &part.required(Rule::expr))?)?,
                _ => {}
            }
        }
        if written.storage == Storage::Hybrid && (written.values != Type::Real || written.shape == Shape::Unbounded) {
            return Err(self.text.span(pair).error("only a real, or a fixed number of reals, can be `hybrid`"));
        }
        Ok(written)
    }

    fn shape(&self, written: &Expr) -> Imported<Shape> {
        let length = self.typed_as(written, Type::Int, false)?.expr;
        if referent(&length) == Some("N") {
            return Ok(Shape::Unbounded);
        }
        match evaluate(&length, &|_| None).and_then(|length| usize::try_from(length.to_i64()?).ok()) {
            Some(length @ 1..=MAX_UNROLLED) => Ok(Shape::Fixed(length)),
            _ => Err(written
                .span
                .error(format!("a length is a number from 1 to {MAX_UNROLLED}, or the macro that is `?`"))),
        }
    }

    fn declare(&mut self, name: &Name, written: WrittenType) -> Imported<Declared> {
        let WrittenType { shape, values, storage } = written;
        let wanted = format!("{}{}", self.instance.prefix, name.text);
        let own = self.symbols.claim(&wanted, &name.span);
        if own.text != wanted {
            let text = format!("this `{}` is called `{}` in runs and queries", name.text, own.text);
            self.symbols.notes.push(note(text, &name.span));
        }
        let names = match shape {
            Shape::Fixed(length) => (0..length).map(|k| Name::new(format!("{}[{k}]", own.text), &own.span)).collect(),
            _ => vec![own],
        };
        self.grow(names.len(), &name.span)?;
        let is_array = shape == Shape::Unbounded;
        let cells = names.into_iter().map(|name| Variable { name, values, storage, is_array }).collect_vec();
        self.symbols.variables.extend(cells.iter().map(|cell| (cell.name.text.clone(), cell.clone())));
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

    fn parameters(&self, module: &Pair) -> Imported<Vec<Parameter>> {
        let mut parameters: Vec<Parameter> = Vec::new();
        for pair in module.all(Rule::parameter) {
            let name = self.text.name(&pair.required(Rule::name));
            let written = match (pair.optional(Rule::type_name), parameters.last()) {
                (Some(own), _) => self.written_type(&own)?,
                (None, Some(before)) => before.written,
                (None, None) => return Err(name.span.error(format!("`{}` needs a type", name.text))),
            };
            parameters.push(Parameter { name, written, is_input: pair.has(Rule::question) });
        }
        Ok(parameters)
    }

    fn body(&mut self, module: &Pair<'i>, instance: Instance) -> Imported<Statement> {
        let outer = std::mem::replace(&mut self.instance, instance);
        self.callers.push(module.required(Rule::name).as_str());
        let body = self.block(&module.required(Rule::block))?;
        self.callers.pop();
        self.instance = outer;
        Ok(body)
    }

    /// The body of the module that `call` names. What it declares goes by `label`, or else by the module's name.
    pub fn inline(&mut self, call: &Pair<'i>, label: Option<&Name>) -> Imported<Statement> {
        let name = self.text.name(&call.required(Rule::name));
        let Some(module) = self.modules.get(name.text.as_str()).cloned() else {
            let error = name.span.error(format!("unknown module `{}`", name.text));
            return Err(error.suggesting(&name.text, self.modules.keys()));
        };
        if self.callers.contains(&name.text.as_str()) {
            return Err(name.span.error(format!("`{}` calls itself", name.text)));
        }
        // The lengths in a module's interface see only the macros.
        let scopes = std::mem::take(&mut self.instance.scopes);
        let parameters = self.parameters(&module)?;
        self.instance.scopes = scopes;
        let arguments = call.all(Rule::expr).collect_vec();
        if arguments.len() != parameters.len() {
            let message = format!("`{}` takes {} arguments, not {}", name.text, parameters.len(), arguments.len());
            return Err(name.span.error(message));
        }
        self.grow(arguments.len(), &name.span)?;
        let mut interface = Names::default();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            add(&mut interface, &parameter.name, self.argument(parameter, &expression(self.text, &argument)?)?)?;
        }
        let wanted = format!("{}{}", self.instance.prefix, label.unwrap_or(&name).text);
        let prefix = format!("{}.", self.symbols.claim(&wanted, &name.span).text);
        self.body(&module, Instance { prefix, scopes: vec![interface] })
    }

    /// An input takes any expression, which it follows from step to step. Any other parameter is the caller's variable.
    fn argument(&self, parameter: &Parameter, argument: &Expr) -> Imported<Meaning> {
        let Parameter { name, written, is_input } = parameter;
        let is_hybrid = written.storage == Storage::Hybrid;
        if *is_input && written.shape == Shape::Scalar && !is_hybrid {
            let value = self.typed_as(argument, written.values, false)?;
            return Ok(Meaning::Value(Typed { values: written.values, ..value }));
        }
        let fits = |declared: &Declared| {
            let cell = &declared.cells[0];
            let is_stored_alike = cell.storage == written.storage || *is_input && !is_hybrid;
            declared.shape == written.shape && cell.values == written.values && is_stored_alike
        };
        match self.as_variable(argument)? {
            Some(declared) if fits(&declared) && (*is_input || declared.is_writable) => {
                Ok(Meaning::Variable(Declared { is_writable: !is_input, ..declared }))
            }
            _ => {
                let what = if *is_input { "a variable" } else { "a variable that is no input, and" };
                let message = format!("`{}` needs {what} that is declared as it is", name.text);
                Err(argument.span.error(message).with_help(format!("it is declared in line {}", name.span.line())))
            }
        }
    }
}
