//! Passing arguments to functions and templates, by value or by reference.

use super::arrays::{Place, Role};
use super::ast::{Base, Form, Instantiation, Node, Template, Variable};
use super::records::Record;
use super::translator::{Entity, Translator};
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Expr;

impl<'a> Translator<'a> {
    /// What each parameter of a function stands for.
    pub fn function_arguments(
        &mut self,
        parameters: &[Variable],
        given: &'a [Node],
        span: &Span,
    ) -> Imported<Vec<Entity<'a>>> {
        check_count(parameters, given, span)?;
        let mut arguments = Vec::new();
        for (parameter, node) in parameters.iter().zip(given) {
            let entity = self.entity(node)?;
            arguments.push(if is_reference(parameter) {
                check_reference(parameter, &entity, node)?;
                entity
            } else if entity.is_compound() {
                self.copy(entity)
            } else {
                Entity::Value(self.load(&entity, &node.span)?.placed(&node.span))
            });
        }
        Ok(arguments)
    }

    /// An array or a struct that holds what this one holds now, and from here on has writes of its own.
    fn copy(&mut self, entity: Entity<'a>) -> Entity<'a> {
        match entity {
            Entity::Place(place) => {
                self.copies.push(self.writes_to(&place).clone());
                Entity::Place(Place { copy: Some(self.copies.len() - 1), ..place })
            }
            Entity::Record(Record { rank, fields }) => {
                let fields = fields.into_iter().map(|(name, field)| (name, self.copy(field))).collect();
                Entity::Record(Record { rank, fields })
            }
            other => other,
        }
    }

    /// What each parameter of a template stands for. All of it is settled before the system starts.
    pub fn template_arguments(
        &mut self,
        template: &Template,
        instance: &'a Instantiation,
    ) -> Imported<Vec<Entity<'a>>> {
        check_count(&template.parameters, &instance.arguments, &instance.template.span)?;
        // The old syntax has no `&`, and takes every variable by reference.
        let is_old = instance.has_old_sign && !template.parameters.iter().any(|parameter| parameter.by_reference);
        let mut arguments = Vec::new();
        for (parameter, node) in template.parameters.iter().zip(&instance.arguments) {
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
        if tree::parts(expr).filter_map(tree::referent).any(|name| self.variables.contains(name)) {
            return Err(expr.span.error("this must be a constant, but it depends on a variable"));
        }
        Ok(())
    }
}

/// A channel or a clock is passed by reference even with no `&`.
fn is_reference(parameter: &Variable) -> bool {
    parameter.by_reference || matches!(parameter.of.base, Base::Channel | Base::Clock)
}

fn check_count(parameters: &[Variable], given: &[Node], span: &Span) -> Imported<()> {
    if parameters.len() != given.len() {
        return Err(span.error(format!("expected {} arguments, found {}", parameters.len(), given.len())));
    }
    Ok(())
}

/// Refuses a mere value where the callee would have to see or make a change. To UPPAAL, `c ? a : b` is a variable too.
fn check_reference(parameter: &Variable, argument: &Entity, node: &Node) -> Imported<()> {
    let may_change = !parameter.of.constant || matches!(node.form, Form::Ternary | Form::Assign(_));
    if may_change && matches!(argument, Entity::Value(_)) {
        let name = &parameter.name.text;
        let text = format!("`{name}` is a reference, so only a variable, a cell or a field can be passed");
        return Err(node.span.error(text));
    }
    Ok(())
}
