//! Constants, variables and channels.

use std::rc::Rc;

use itertools::Itertools;

use super::arrays::{Array, Place, Role};
use super::ast::{Base, Declaration, Variable};
use super::dimensions::Dimension;
use super::intervals::Interval;
use super::records::Record;
use super::size::Range;
use super::translator::{Entity, GLOBAL, Translator};
use super::types::Type;
use super::value::{Sort, Value};
use super::wholes::Whole;
use crate::base::limits::MAX_CELLS;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Channel;
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::Rational;

/// One level of an initialiser's braces.
#[derive(Clone)]
enum Level {
    Cells(Range),
    Field { position: usize, count: usize },
}

/// A declaration that is being given its cells.
struct Declared<'d, 'a> {
    written: &'a Variable,
    /// `None` is 0 in every cell.
    initial: Option<&'d Whole>,
    /// It belongs to a function.
    is_local: bool,
}

impl<'a> Translator<'a> {
    pub fn declare_all(&mut self, declarations: &'a [Declaration]) -> Imported<()> {
        declarations.iter().try_for_each(|declaration| match declaration {
            Declaration::Function(function) => self.define_function(function),
            Declaration::Type(declared) => self.declare_type(declared),
            Declaration::Variable(declared) => self.declare(declared, None),
        })
    }

    pub fn declare_type(&mut self, declared: &'a Variable) -> Imported<()> {
        let of = self.type_of(declared)?;
        self.define(&declared.name, Entity::Type(of))
    }

    /// Declares it with its own initialiser, or with the argument that a template is given.
    pub fn declare(&mut self, written: &'a Variable, argument: Option<Whole>) -> Imported<()> {
        self.start_afresh();
        let initial = match &written.value {
            Some(node) if argument.is_none() => Some(self.without_effects(node, Self::whole)?),
            _ => argument,
        };
        let entity = self.allocate_all(&Declared { written, initial: initial.as_ref(), is_local: false })?;
        self.settle_initial_faults()?;
        self.define(&written.name, entity)
    }

    /// The same for a variable or a parameter of a function.
    pub fn declare_local(&mut self, written: &'a Variable, argument: Option<Whole>) -> Imported<()> {
        let initial = match &written.value {
            Some(node) if argument.is_none() => Some(self.whole(node)?),
            _ => argument,
        };
        let entity = self.allocate_all(&Declared { written, initial: initial.as_ref(), is_local: true })?;
        self.define(&written.name, entity)
    }

    fn allocate_all(&mut self, declared: &Declared<'_, 'a>) -> Imported<Entity<'a>> {
        let of = self.type_of(declared.written)?;
        let name = &declared.written.name;
        self.allocate(name, &of, Vec::new(), &|this, name, of, levels| this.place(declared, name, of, levels))
    }

    /// A constant that holds `whole` and that no scope has, such as the result of the function `name`.
    pub fn temporary(&mut self, name: &Name, of: &Type<'a>, whole: &Whole) -> Imported<Entity<'a>> {
        self.allocate(name, of, Vec::new(), &|this, name, _, levels| {
            let key = (this.owner, name.text.clone());
            let role = Role::Constant;
            let dimensions = this.layout(&key, &ranges(levels), role, name, true)?;
            let cells = this.initial_values(whole, levels, &dimensions)?;
            let array = Array { key, role, limits: None, dimensions, cells, first_local: None };
            Ok(Place { array: Rc::new(array), subscripts: Vec::new() })
        })
    }

    /// The part of a declaration that `levels` lead to, whose name may be `s.field`. `place` makes what is no struct.
    fn allocate(
        &mut self,
        name: &Name,
        of: &Type<'a>,
        mut levels: Vec<Level>,
        place: &impl Fn(&mut Self, &Name, &Type<'a>, &[Level]) -> Imported<Place>,
    ) -> Imported<Entity<'a>> {
        levels.extend(of.dimensions.iter().cloned().map(Level::Cells));
        if of.fields.is_empty() {
            return place(self, name, of, &levels).map(Entity::Place);
        }
        let mut record = Record { rank: ranges(&levels).len(), fields: Vec::new() };
        for (position, (field, inner)) in of.fields.iter().enumerate() {
            let name = Name::new(format!("{}.{}", name.text, field.text), &name.span);
            let inner = Type { constant: of.constant || inner.constant, meta: of.meta || inner.meta, ..inner.clone() };
            let levels = [&levels[..], &[Level::Field { position, count: of.fields.len() }]].concat();
            record.fields.push((field, self.allocate(&name, &inner, levels, place)?));
        }
        Ok(Entity::Record(record))
    }

    /// Declares something that is no struct, with a variable, constant or channel for each of its fixed cells.
    fn place(&mut self, declared: &Declared, name: &Name, of: &Type<'a>, levels: &[Level]) -> Imported<Place> {
        let key = (self.owner, name.text.clone());
        let role = match of.written.base {
            Base::Void => return Err(declared.written.of.span.error("only a function can be `void`")),
            Base::Channel | Base::Clock if declared.is_local => {
                return Err(name.span.error("a function cannot have a clock or a channel of its own"));
            }
            Base::Channel => Role::Channel,
            _ if of.constant => Role::Constant,
            _ => Role::Variable,
        };
        let dimensions = self.layout(&key, &ranges(levels), role, name, declared.is_local)?;
        let values = match declared.initial {
            Some(whole) => self.initial_values(whole, levels, &dimensions)?,
            None if role == Role::Constant => return Err(name.span.error(format!("`{}` has no value", name.text))),
            None => vec![Value::number(Rational::ZERO, &name.span); Dimension::suffixes(&dimensions).len()],
        };
        let first_local = declared.is_local.then_some(self.store.locals.len());
        let mut array = Array { key, role, limits: of.limits(), dimensions, cells: Vec::new(), first_local };
        if declared.is_local {
            for value in values {
                let value = self.shared_value(value);
                self.growth.count(&value.expr)?;
                if declared.initial.is_some() {
                    self.require_fit(&array, &value, &value.expr.span)?;
                }
                let value = self.cast(value, &of.sort())?;
                array.cells.push(value.clone());
                self.store.locals.push(Rc::new(value));
            }
            return Ok(Place { array: Rc::new(array), subscripts: Vec::new() });
        }
        if self.variables.len() + self.document.channels.len() + values.len() > MAX_CELLS {
            let message = format!("here the system passes the limit of {MAX_CELLS} variables, cells and channels");
            return Err(name.span.error(message));
        }
        let sort = self.reading.holders.get(&array.key).map_or(of.sort(), |offset| Sort::Id(offset.clone()));
        for (suffix, value) in Dimension::suffixes(&array.dimensions).into_iter().zip(values) {
            let name = Name::new(format!("{}{suffix}", name.text.replace('.', "_")), &name.span);
            self.growth.count(&value.expr)?;
            self.check_constant(&value.expr)?;
            self.require_fit(&array, &value, &value.expr.span)?;
            array.cells.push(match role {
                Role::Channel => self.channel(&name, of),
                Role::Constant if array.dimensions.is_empty() => self.constant(&name, declared.written, of, value)?,
                Role::Constant => self.cast(value, &sort)?,
                Role::Variable => {
                    let value = self.stored(value, &sort, &array.key)?;
                    let initial = Value { expr: value, sort: sort.clone() };
                    let cell = self.variable(&name, &array.dimensions, of.range.as_ref(), initial);
                    let interval = match sort {
                        Sort::Bool => Some(Interval::TRUTHS),
                        Sort::Int => array.limits.as_ref().and_then(Interval::of),
                        _ => None,
                    };
                    self.intervals.extend(tree::referent(&cell.expr).map(str::to_owned).zip(interval));
                    if of.meta {
                        self.meta.extend(tree::referent(&cell.expr).map(|ours| (ours.to_owned(), array.key.1.clone())));
                    }
                    cell
                }
            });
        }
        Ok(Place { array: Rc::new(array), subscripts: Vec::new() })
    }

    /// One value for each combination of the fixed subscripts.
    fn initial_values(&self, whole: &Whole, levels: &[Level], dimensions: &[Dimension]) -> Imported<Vec<Value>> {
        let (range, inner) = match levels.split_first() {
            None => return Ok(vec![whole.clone().single()?]),
            Some((Level::Field { position, count }, inner)) => {
                return self.initial_values(&whole.parts(*count)?[*position], inner, dimensions);
            }
            Some((Level::Cells(range), inner)) => (range, inner),
        };
        let parts = whole.parts(range.count().at(&self.written_size()).to_i64().unwrap_or(0).max(1) as usize)?;
        let mut rows: Vec<_> =
            parts.iter().map(|row| self.initial_values(row, inner, &dimensions[1..])).try_collect()?;
        match dimensions[0] {
            Dimension::Fixed(_) => Ok(rows.concat()),
            _ if rows.iter().map(|row| row.iter().map(|value| &value.expr).join(",")).all_equal() => Ok(rows.remove(0)),
            _ => Err(whole
                .span()
                .error("a table with a different value for each process is not supported")
                .with_help("it does not say what further processes get")),
        }
    }

    fn channel(&mut self, name: &Name, of: &Type) -> Value {
        let name = self.claim(name);
        self.document.channels.push(Channel { name: name.clone(), broadcast: of.broadcast, urgent: of.urgent });
        Value::integer(Expr::reference(&name, self.own_process().map(tree::named)))
    }

    /// A parameter, so that `synth` can free it, unless it depends on N or on the process.
    fn constant(&mut self, name: &Name, declared: &Variable, of: &Type, value: Value) -> Imported<Value> {
        let value = self.cast(value, &of.sort())?;
        let size = self.peek_size(&value.expr).filter(|_| value.sort == Sort::Int);
        let grown = declared.value.as_ref().zip(size.as_ref()).and_then(|(node, size)| self.grown(node, size));
        if let Some(grown) = grown.filter(|_| self.scope == GLOBAL) {
            return Ok(Value::integer(grown.to_expr(&name.span)));
        }
        let Some(size) = size else { return Ok(value) };
        // Loops are unrolled for the values that the constants have now.
        if self.has_loops && size.as_fixed().is_some() {
            return Ok(Value::number(size.constant, &name.span));
        }
        let key = (std::ptr::from_ref(declared), format!("{} = {}", name.text, value.expr));
        if let Some(shared) = self.parameters.get(&key) {
            return Ok(Value::integer(tree::named(shared)));
        }
        let name = self.claim(name);
        self.parameters.insert(key, name.clone());
        self.constants.insert(name.text.clone(), size);
        let mut parameter = tree::variable(name.clone(), Vec::new(), "int");
        parameter.value = Some(value.expr);
        self.document.parameters.push(parameter);
        Ok(Value::integer(tree::named(&name)))
    }

    /// Declares a variable of the present automaton, or else a global, and gives a reference to it.
    pub fn variable(
        &mut self,
        name: &Name,
        dimensions: &[Dimension],
        declared: Option<&Range>,
        initial: Value,
    ) -> Value {
        let (type_name, range) = match &initial.sort {
            Sort::Bool => ("bool", None),
            Sort::Int => ("int", declared.cloned()),
            Sort::Real => ("clock", None),
            Sort::Id(offset) => {
                let is_never_none = declared.and_then(Range::offset).is_some_and(|below| below >= *offset);
                ("index", Some(Range::up_to_processes(is_never_none.into())))
            }
        };
        let (name, whole) = self.variable_name(name);
        let by_process = dimensions.iter().filter(|dimension| !matches!(dimension, Dimension::Fixed(_)));
        let subscript = |letter: char| tree::fresh(&Name::new(letter, &name.span), |text| self.taken.contains(text));
        let subscripts = ('j'..).take(by_process.count()).map(subscript).collect();
        let mut declared = tree::variable(name.clone(), subscripts, type_name);
        declared.value = Some(initial.expr);
        if let Some(range) = range {
            self.ranges.insert(whole.text.clone(), range);
        }
        self.variables.insert(whole.text.clone());
        match self.owner {
            Some(owner) => self.document.automata[owner].variables.push(declared),
            None => self.document.globals.push(declared),
        }
        Value { expr: Expr::reference(&whole, self.own_process().map(tree::named)), sort: initial.sort }
    }

    /// The name to declare, and the name to refer to it by.
    fn variable_name(&mut self, wanted: &Name) -> (Name, Name) {
        let owner = self.owner.map(|owner| &self.document.automata[owner]);
        let Some(single) = owner.filter(|owner| owner.process.is_none()) else {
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
