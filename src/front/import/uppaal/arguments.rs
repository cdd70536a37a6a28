//! Passing arguments to functions and templates, by value or by reference.

use super::arrays::Role;
use super::ast::{Base, Form, Instantiation, Node, Variable};
use super::translator::{Entity, ScopeId, Translator};
use super::wholes::Whole;
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::syntax::expr::Expr;

/// What a function gets for a parameter.
enum Argument<'a> {
    Copied(Whole),
    Shared(Entity<'a>),
}

impl<'a> Translator<'a> {
    /// Declares a function's parameter in the present scope. `given` is evaluated in the scope `caller`.
    ///
    /// An array over the processes cannot be copied, so it is only lent. The result has its names.
    pub fn pass_to_function(
        &mut self,
        parameter: &'a Variable,
        given: &'a Node,
        caller: ScopeId,
    ) -> Imported<Vec<String>> {
        let callee = std::mem::replace(&mut self.scope, caller);
        let argument = self.argument(parameter, given);
        self.scope = callee;
        match argument? {
            Argument::Copied(whole) => self.declare_local(parameter, Some(whole)).map(|()| Vec::new()),
            Argument::Shared(entity) => {
                let lent = if is_reference(parameter) { Vec::new() } else { entity.variable_names() };
                self.define(&parameter.name, entity).map(|()| lent)
            }
        }
    }

    fn argument(&mut self, parameter: &Variable, given: &'a Node) -> Imported<Argument<'a>> {
        if !is_reference(parameter) && !matches!(given.form, Form::Name(_) | Form::Subscript | Form::Member(_)) {
            return self.whole(given).map(Argument::Copied);
        }
        let entity = self.entity(given)?;
        if is_reference(parameter) {
            check_reference(parameter, &entity, given)?;
        }
        if is_reference(parameter) && !matches!(entity, Entity::Value(_)) || entity.spans_processes() {
            return Ok(Argument::Shared(entity));
        }
        self.load_whole(&entity, &given.span).map(Argument::Copied)
    }

    /// What each parameter of a template stands for. All of it is settled before the system starts.
    pub fn template_arguments(
        &mut self,
        parameters: &[Variable],
        instance: &'a Instantiation,
    ) -> Imported<Vec<Entity<'a>>> {
        check_count(parameters, &instance.arguments, &instance.template.span)?;
        // The old syntax has no `&`, and takes every variable by reference.
        let is_old = instance.has_old_sign && !parameters.iter().any(|parameter| parameter.by_reference);
        let mut arguments = Vec::new();
        for (parameter, node) in parameters.iter().zip(&instance.arguments) {
            let entity = self.entity(node)?;
            let place = entity.first_place();
            for subscript in place.iter().flat_map(|place| &place.subscripts) {
                self.check_constant(&subscript.expr)?;
            }
            let is_variable = place.is_some_and(|place| place.array.role == Role::Variable);
            arguments.push(if is_reference(parameter) || is_variable && is_old && !parameter.of.constant {
                check_reference(parameter, &entity, node)?;
                entity
            } else if is_variable {
                let help = format!("to share the variable, declare the parameter as `&{}`", parameter.name.text);
                return Err(node.span.error("a template takes only a constant by value").with_help(help));
            } else if entity.is_compound() {
                entity
            } else {
                Entity::Value(self.load(&entity, &node.span)?.placed(&node.span))
            });
        }
        Ok(arguments)
    }

    /// Refuses an initial value that depends on a variable, as UPPAAL does.
    pub fn check_constant(&self, expr: &Expr) -> Imported<()> {
        if self.lets.names_in(expr).iter().any(|name| self.variables.contains(name)) {
            return Err(expr.span.error("this must be a constant, but it depends on a variable"));
        }
        Ok(())
    }
}

/// A channel or a clock is passed by reference even with no `&`.
fn is_reference(parameter: &Variable) -> bool {
    parameter.by_reference || matches!(parameter.of.base, Base::Channel | Base::Clock)
}

pub fn check_count(parameters: &[Variable], given: &[Node], span: &Span) -> Imported<()> {
    if parameters.len() != given.len() {
        return Err(span.error(format!("expected {} arguments, found {}", parameters.len(), given.len())));
    }
    Ok(())
}

/// Refuses a mere value where the callee would have to see or make a change. To UPPAAL, `c ? a : b` is a variable too.
fn check_reference(parameter: &Variable, argument: &Entity, node: &Node) -> Imported<()> {
    let may_change = !parameter.of.constant || matches!(node.form, Form::Ternary | Form::Assign(_));
    if may_change && (matches!(argument, Entity::Value(_)) || matches!(node.form, Form::Call)) {
        let name = &parameter.name.text;
        let text = format!("`{name}` is a reference, so only a variable, a cell or a field can be passed");
        return Err(node.span.error(text));
    }
    Ok(())
}
