//! The main module, and the inlining of calls.

use itertools::Itertools;

use super::declarations::WrittenType;
use super::expressions::{Context, Typed};
use super::parse::{Pair, Rule};
use super::program::{Program, Statement, Storage};
use super::reader::{Declared, Instance, Meaning, Names, Reader, Shape, add};
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::syntax::expr::{Expr, Name};
use crate::front::syntax::pest_support::Children;

/// One of the names in a module's interface.
struct Parameter {
    name: Name,
    written: WrittenType,
    is_input: bool,
}

impl Parameter {
    /// Whether any expression of its type may be the argument.
    fn takes_an_expression(&self) -> bool {
        self.is_input && self.written.shape == Shape::Scalar && self.written.storage != Storage::Hybrid
    }

    /// Whether `variable` may be the argument.
    fn takes(&self, variable: &Declared) -> bool {
        let cell = &variable.cells[0];
        // An input is only read, so how it is stored matters only if its `cont` is read too.
        let takes_any_storage = self.is_input && self.written.storage != Storage::Hybrid;
        variable.shape == self.written.shape
            && cell.values == self.written.values
            && (cell.storage == self.written.storage || takes_any_storage)
            && (self.is_input || variable.is_writable)
    }
}

/// The last module of `file`, with all that it calls. `set` names the macros that will be given new values.
pub fn read<'i>(text: &'i Text, file: &Pair<'i>, set: &[String]) -> Imported<Program> {
    let mut reader = Reader::new(text);
    reader.define_macros(file, set)?;
    for module in file.all(Rule::module) {
        let name = module.required(Rule::name);
        if reader.modules.insert(name.as_str(), module).is_some() {
            return Err(text.span(&name).error(format!("there is already a module `{}`", name.as_str())));
        }
    }
    let Some(main) = file.all(Rule::module).last() else {
        return Err(text.span_of(0..0).error("the file has no module"));
    };
    let name = reader.qualified(&text.name(&main.required(Rule::name)))?;
    reader.count_text(&main, &name.span)?;
    let interface = reader.declare_interface(&main)?;
    let body = reader.body(&main, Instance { prefix: String::new(), scopes: vec![interface] })?;
    let end = text.span(&main.required(Rule::block).required(Rule::close_brace));
    Ok(Program { name, end, body, symbols: reader.symbols, growth: reader.growth })
}

impl<'i> Reader<'i> {
    /// Nobody calls the main module, so its parameters are variables of their own.
    fn declare_interface(&mut self, main: &Pair) -> Imported<Names> {
        let mut interface = Names::default();
        for Parameter { name, written, is_input } in self.parameters(main)? {
            if is_input && written.storage == Storage::Hybrid {
                let message = "an input of the main module cannot be `hybrid`: nothing says how it moves";
                return Err(name.span.error(message));
            }
            let storage = if is_input { Storage::Input } else { written.storage };
            let declared = self.declare(&name, WrittenType { storage, ..written })?;
            add(&mut interface, &name, Meaning::Variable(declared))?;
        }
        Ok(interface)
    }

    /// The interface of `module`. A parameter with no type has that of the one before it.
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

    /// Reads the body of `module` with the names of `instance`.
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
        self.count_text(&module, &name.span)?;
        let interface = self.bind_arguments(call, &name, &module)?;
        let wanted = self.qualified(label.unwrap_or(&name))?;
        let prefix = format!("{}.", self.symbols.claim(&wanted.text, &name.span).text);
        self.body(&module, Instance { prefix, scopes: vec![interface] })
    }

    /// What each parameter of `module`, which is called `name`, means in this `call`.
    fn bind_arguments(&mut self, call: &Pair, name: &Name, module: &Pair) -> Imported<Names> {
        // The lengths in a module's interface see only the macros.
        let scopes = std::mem::take(&mut self.instance.scopes);
        let parameters = self.parameters(module)?;
        self.instance.scopes = scopes;

        let arguments = call.all(Rule::expr).collect_vec();
        if arguments.len() != parameters.len() {
            let message = format!("`{}` takes {} arguments, not {}", name.text, parameters.len(), arguments.len());
            return Err(name.span.error(message));
        }
        self.grow(arguments.len(), &name.span)?;
        let mut interface = Names::default();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let meaning = self.argument(parameter, &self.written(&argument)?)?;
            add(&mut interface, &parameter.name, meaning)?;
        }
        Ok(interface)
    }

    /// An input takes any expression, which it follows from step to step. Any other parameter is the caller's variable.
    fn argument(&self, parameter: &Parameter, argument: &Expr) -> Imported<Meaning> {
        let Parameter { name, written, is_input } = parameter;
        if parameter.takes_an_expression() {
            let value = self.typed_as(argument, written.values, Context::Step)?;
            return Ok(Meaning::Value(Typed { values: written.values, ..value }));
        }
        match self.as_variable(argument)? {
            Some(variable) if parameter.takes(&variable) => {
                Ok(Meaning::Variable(Declared { is_writable: !is_input, ..variable }))
            }
            _ => {
                let what = if *is_input { "a variable" } else { "a variable that is no input, and" };
                let message = format!("`{}` needs {what} that is declared as it is", name.text);
                Err(argument.span.error(message).with_help(format!("it is declared in line {}", name.span.line())))
            }
        }
    }
}
