//! Types, constants, variables and channels.

use std::rc::Rc;

use itertools::Itertools;

use super::arrays::{Array, Dimension, Place, Role};
use super::ast::{self, Base, Declaration, Form, Node, Variable};
use super::built_in;
use super::records::{Fields, Record};
use super::size::{Range, Size};
use super::translator::{Entity, GLOBAL, Translator};
use super::value::{Sort, Value};
use crate::import::{Imported, tree};
use crate::logic::Rational;
use crate::syntax::ast::Channel;
use crate::syntax::expr::{Expr, Name};

/// A type with its names resolved.
#[derive(Clone)]
pub struct Type<'a> {
    /// With no `Base::Named` but a built-in one.
    pub written: &'a ast::Type,
    pub constant: bool,
    pub range: Option<Range>,
    pub dimensions: Vec<Range>,
    /// Empty unless it is a struct.
    pub fields: Fields<'a>,
}

/// One level of an initialiser's braces.
#[derive(Clone)]
enum Level {
    Cells(Range),
    Field { position: usize, count: usize },
}

impl Type<'_> {
    pub fn sort(&self) -> Sort {
        match self.written.base {
            Base::Bool => Sort::Bool,
            Base::Clock => Sort::Real,
            _ => Sort::Int,
        }
    }
}

impl<'a> Translator<'a> {
    pub fn declare_all(&mut self, declarations: &'a [Declaration]) -> Imported<()> {
        declarations.iter().try_for_each(|declaration| match declaration {
            Declaration::Function(function) => self.define(&function.name, Entity::Function(function, self.scope)),
            Declaration::Type(declared) => {
                let of = self.type_of(declared)?;
                self.define(&declared.name, Entity::Type(of))
            }
            Declaration::Variable(declared) => self.declare(declared, None),
        })
    }

    pub fn resolve(&mut self, written: &'a ast::Type) -> Imported<Type<'a>> {
        let range = match &written.base {
            Base::Named(name) => match self.lookup(name) {
                Ok(Entity::Type(named)) => return Ok(Type { constant: named.constant || written.constant, ..named }),
                Ok(_) => return Err(name.span.error(format!("`{}` is not a type", name.text))),
                Err(unknown) => Some(built_in::range(name).ok_or(unknown)?),
            },
            Base::Range(lower, upper) => Some(Range { lower: self.bound(lower)?, upper: self.bound(upper)? }),
            Base::Scalar(count) => Some(Range::starting_at(Rational::ZERO, &self.bound(count)?)),
            Base::Bool => Some(Range::starting_at(Rational::ZERO, &Size::fixed(2.into()))),
            _ => None,
        };
        let fields = match &written.base {
            Base::Struct(fields) => self.fields(fields, &written.span)?,
            _ => Fields::default(),
        };
        Ok(Type { written, constant: written.constant, range, dimensions: Vec::new(), fields })
    }

    /// The values that a `select`, a quantifier or a subscript runs over.
    pub fn range(&mut self, written: &'a ast::Type) -> Imported<Range> {
        let of = self.resolve(written)?;
        of.range
            .filter(|_| of.dimensions.is_empty())
            .ok_or_else(|| written.span.error("expected a range, such as `int[0, 3]`"))
    }

    fn bound(&mut self, node: &'a Node) -> Imported<Size> {
        let expr = self.pure(node)?.into_number();
        let size = self.size_of(&expr).filter(|size| size.constant.is_integer());
        let size = size.ok_or_else(|| node.span.error("expected a whole number that is the same for every process"))?;
        Ok(self.grown(node, &size).unwrap_or(size))
    }

    pub fn type_of(&mut self, declared: &'a Variable) -> Imported<Type<'a>> {
        let of = self.resolve(&declared.of)?;
        let own: Vec<Range> = declared.dimensions.iter().map(|dimension| self.dimension(dimension)).try_collect()?;
        Ok(Type { dimensions: [own, of.dimensions].concat(), ..of })
    }

    fn dimension(&mut self, written: &'a ast::Dimension) -> Imported<Range> {
        match written {
            ast::Dimension::Range(range) => self.range(range),
            ast::Dimension::Size(size) => match size.as_name().and_then(|name| self.lookup(name).ok()) {
                Some(Entity::Type(Type { range: Some(range), .. })) => Ok(range),
                _ => Ok(Range::starting_at(Rational::ZERO, &self.bound(size)?)),
            },
        }
    }

    /// Declares it with its own initialiser, or with the argument that a template is given.
    pub fn declare(&mut self, declared: &'a Variable, argument: Option<Value>) -> Imported<()> {
        let of = self.type_of(declared)?;
        let entity = self.allocate(declared, &declared.name, &of, Vec::new(), argument)?;
        self.define(&declared.name, entity)
    }

    /// The part of `declared` that `levels` lead to, whose name may be `s.field`.
    fn allocate(
        &mut self,
        declared: &'a Variable,
        name: &Name,
        of: &Type<'a>,
        mut levels: Vec<Level>,
        argument: Option<Value>,
    ) -> Imported<Entity<'a>> {
        levels.extend(of.dimensions.iter().cloned().map(Level::Cells));
        if of.fields.is_empty() {
            return self.place(declared, name, of, &levels, argument).map(Entity::Place);
        }
        let mut record = Record { rank: ranges(&levels).len(), fields: Vec::new() };
        for (position, (field, inner)) in of.fields.iter().enumerate() {
            let name = Name::new(format!("{}.{}", name.text, field.text), &name.span);
            let inner = Type { constant: of.constant || inner.constant, ..inner.clone() };
            let levels = [&levels[..], &[Level::Field { position, count: of.fields.len() }]].concat();
            record.fields.push((field, self.allocate(declared, &name, &inner, levels, None)?));
        }
        Ok(Entity::Record(record))
    }

    fn place(
        &mut self,
        declared: &'a Variable,
        name: &Name,
        of: &Type<'a>,
        levels: &[Level],
        argument: Option<Value>,
    ) -> Imported<Place> {
        let key = (self.owner, name.text.clone());
        let role = match of.written.base {
            Base::Void => return Err(declared.of.span.error("only a function can be `void`")),
            Base::Channel => Role::Channel,
            _ if of.constant => Role::Constant,
            _ => Role::Variable,
        };
        let dimensions = self.layout(&key, &ranges(levels), role, name)?;
        let values = match (&declared.value, argument) {
            (_, Some(argument)) => vec![argument],
            (Some(node), _) => self.initial_values(node, levels, &dimensions)?,
            (None, _) if role == Role::Constant => {
                return Err(name.span.error(format!("`{}` has no value", name.text)));
            }
            (None, _) => vec![Value::number(Rational::ZERO, &name.span); Dimension::suffixes(&dimensions).len()],
        };
        let sort = self.reading.holders.get(&key).map_or(of.sort(), |offset| Sort::Id(offset.clone()));
        let mut array = Array { key, role, dimensions, cells: Vec::new() };
        for (suffix, value) in Dimension::suffixes(&array.dimensions).into_iter().zip(values) {
            let name = Name::new(format!("{}{suffix}", name.text.replace('.', "_")), &name.span);
            self.growth.count(&value.expr)?;
            array.cells.push(match role {
                Role::Channel => self.channel(&name, declared, of),
                Role::Constant if array.dimensions.is_empty() => self.constant(&name, declared, of, value)?,
                Role::Constant => self.cast(value, &sort)?,
                Role::Variable => {
                    let value = self.stored(value, &sort, &array.key)?;
                    self.variable(&name, &array.dimensions, of, Value { expr: value, sort: sort.clone() })
                }
            });
        }
        Ok(Place { array: Rc::new(array), subscripts: Vec::new() })
    }

    /// One value for each combination of the fixed subscripts.
    fn initial_values(&mut self, node: &'a Node, levels: &[Level], dimensions: &[Dimension]) -> Imported<Vec<Value>> {
        let Some((level, inner)) = levels.split_first() else { return Ok(vec![self.pure(node)?]) };
        let count = match level {
            Level::Cells(range) => range.count().at(&self.written_size()),
            Level::Field { count, .. } => (*count as i64).into(),
        };
        if !matches!(node.form, Form::List) || count != (node.operands.len() as i64).into() || count.is_zero() {
            return Err(node.span.error(format!("expected a list of {count} values")));
        }
        if let Level::Field { position, .. } = level {
            return self.initial_values(&node.operands[*position], inner, dimensions);
        }
        let mut rows: Vec<_> =
            node.operands.iter().map(|row| self.initial_values(row, inner, &dimensions[1..])).try_collect()?;
        match dimensions[0] {
            Dimension::Fixed(_) => Ok(rows.concat()),
            _ if rows.iter().map(|row| row.iter().map(|value| &value.expr).join(",")).all_equal() => Ok(rows.remove(0)),
            _ => Err(node
                .span
                .error("a table with a different value for each process is not supported")
                .with_help("it does not say what further processes get")),
        }
    }

    fn channel(&mut self, name: &Name, declared: &Variable, of: &Type) -> Value {
        let name = self.claim(name);
        let (broadcast, urgent) =
            (of.written.broadcast || declared.of.broadcast, of.written.urgent || declared.of.urgent);
        self.document.channels.push(Channel { name: name.clone(), broadcast, urgent });
        Value::integer(Expr::reference(&name, self.own_process().map(tree::named)))
    }

    /// A parameter, so that the user can set it, unless it depends on N or on the process.
    fn constant(&mut self, name: &Name, declared: &Variable, of: &Type, value: Value) -> Imported<Value> {
        let value = self.cast(value, &of.sort())?;
        let size = self.peek_size(&value.expr).filter(|_| value.sort == Sort::Int);
        let grown = declared.value.as_ref().zip(size.as_ref()).and_then(|(node, size)| self.grown(node, size));
        if let Some(grown) = grown.filter(|_| self.scope == GLOBAL) {
            return Ok(Value::integer(grown.to_expr(&name.span)));
        }
        let Some(size) = size else { return Ok(value) };
        let name = self.claim(name);
        self.constants.insert(name.text.clone(), size);
        self.document.parameters.push(crate::syntax::ast::Variable {
            value: Some(value.expr),
            ..tree::variable(name.clone(), Vec::new(), "int")
        });
        Ok(Value::integer(tree::named(&name)))
    }

    fn variable(&mut self, name: &Name, dimensions: &[Dimension], of: &Type, initial: Value) -> Value {
        let (type_name, range) = match &initial.sort {
            Sort::Bool => ("bool", None),
            Sort::Int => ("int", of.range.clone()),
            Sort::Real => ("clock", None),
            Sort::Id(_) => ("index", Some(Range::up_to_processes(Rational::ZERO))),
        };
        let (name, whole) = self.variable_name(name);
        let by_process = dimensions.iter().filter(|dimension| !matches!(dimension, Dimension::Fixed(_)));
        let subscripts = by_process
            .zip('j'..)
            .map(|(_, letter)| tree::fresh(&Name::new(letter, &name.span), |text| self.taken.contains(text)));
        let mut declared = tree::variable(name.clone(), subscripts.collect(), type_name);
        declared.value = Some(initial.expr);
        self.ranges.extend(range.map(|range| (whole.text.clone(), range)));
        let own = self.own_process().map(tree::named);
        self.owner
            .map_or(&mut self.document.globals, |owner| &mut self.document.automata[owner].variables)
            .push(declared);
        Value { expr: Expr::reference(&whole, own), sort: initial.sort }
    }

    /// The name to declare, and the name to refer to it by.
    fn variable_name(&mut self, wanted: &Name) -> (Name, Name) {
        let Some(single) =
            self.owner.map(|owner| &self.document.automata[owner]).filter(|owner| owner.process.is_none())
        else {
            let name = self.claim(wanted);
            return (name.clone(), name);
        };
        // Inside the automaton it would hide anything else of its name, which is declared before it.
        let replicated =
            self.document.automata.iter().filter(|other| other.process.is_some()).flat_map(|other| &other.variables);
        let unseen = replicated.map(|variable| variable.name.text.as_str()).collect_vec();
        let whole = |text: &str| format!("{}.{text}", single.name.text);
        let name = tree::fresh(wanted, |text| {
            self.taken.contains(text) && !unseen.contains(&text) || self.taken.contains(&whole(text))
        });
        let whole = Name::new(whole(&name.text), &name.span);
        (name, self.claim(&whole))
    }
}

fn ranges(levels: &[Level]) -> Vec<Range> {
    levels.iter().filter_map(|level| if let Level::Cells(range) = level { Some(range.clone()) } else { None }).collect()
}
