//! Structs. Each field is a variable of its own, so an array of structs is a struct of arrays.

use std::rc::Rc;

use itertools::Itertools;

use super::arrays::Place;
use super::ast::Variable;
use super::dimensions::Dimension;
use super::translator::{Entity, Translator};
use super::types::Type;
use super::value::Value;
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;

pub type Fields<'a> = Rc<[(&'a Name, Type<'a>)]>;

/// A struct, or an array of them.
#[derive(Clone)]
pub struct Record<'a> {
    /// How many subscripts must come before a field.
    pub rank: usize,
    pub fields: Vec<(&'a Name, Entity<'a>)>,
}

impl<'a> Record<'a> {
    pub fn field(&self, name: &Name) -> Imported<Entity<'a>> {
        if self.rank > 0 {
            return Err(name.span.error("an array needs a subscript before a field"));
        }
        let found = self.fields.iter().find(|(other, _)| other.text == name.text);
        found.map(|(_, field)| field.clone()).ok_or_else(|| {
            let known = self.fields.iter().map(|(other, _)| &other.text);
            name.span.error(format!("this struct has no field `{}`", name.text)).suggesting(&name.text, known)
        })
    }
}

impl<'a> Entity<'a> {
    /// How many more subscripts it takes.
    pub fn rank(&self) -> usize {
        match self {
            Self::Place(place) => place.array.dimensions.len() - place.subscripts.len(),
            Self::Record(record) => record.rank,
            _ => 0,
        }
    }

    /// Its place, or that of its first field. All fields share the subscripts so far.
    pub fn first_place(&self) -> Option<&Place> {
        match self {
            Self::Place(place) => Some(place),
            Self::Record(record) => record.fields.first()?.1.first_place(),
            _ => None,
        }
    }

    pub fn is_compound(&self) -> bool {
        self.rank() > 0 || matches!(self, Self::Record(_))
    }

    /// Its place, or those of all its fields.
    fn places(&self) -> Vec<&Place> {
        match self {
            Self::Place(place) => vec![place],
            Self::Record(record) => record.fields.iter().flat_map(|(_, field)| field.places()).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it holds a cell for each process.
    pub fn spans_processes(&self) -> bool {
        let mut open = self.places().into_iter().flat_map(|place| &place.array.dimensions[place.subscripts.len()..]);
        open.any(|dimension| matches!(dimension, Dimension::Processes { .. }))
    }

    /// Our names for the variables that it is a part of.
    pub fn variable_names(&self) -> Vec<String> {
        let cells = self.places().into_iter().flat_map(|place| &place.array.cells);
        cells.filter_map(|cell| tree::referent(&cell.expr)).map(str::to_owned).collect()
    }

    /// The cell or the row at `subscript`. Its rank must not be 0.
    pub fn at(mut self, subscript: &Value) -> Self {
        match &mut self {
            Self::Place(place) => place.subscripts.push(subscript.clone()),
            Self::Record(Record { rank, fields }) => {
                *rank -= 1;
                *fields = fields.drain(..).map(|(name, field)| (name, field.at(subscript))).collect();
            }
            _ => {}
        }
        self
    }

    /// The same with `change` applied to each expression in it.
    pub fn map(self, change: &impl Fn(&Value) -> Value) -> Self {
        match self {
            Self::Value(value) => Self::Value(change(&value)),
            Self::Place(Place { mut array, subscripts }) => {
                Rc::make_mut(&mut array).cells.iter_mut().for_each(|cell| *cell = change(cell));
                Self::Place(Place { array, subscripts: subscripts.iter().map(change).collect() })
            }
            Self::Record(Record { rank, fields }) => {
                let fields = fields.into_iter().map(|(name, field)| (name, field.map(change))).collect();
                Self::Record(Record { rank, fields })
            }
            other => other,
        }
    }
}

impl<'a> Translator<'a> {
    pub fn fields(&mut self, written: &'a [Variable], span: &Span) -> Imported<Fields<'a>> {
        if let Some(again) = written.iter().duplicates_by(|field| &field.name.text).next() {
            return Err(again.name.span.error(format!("there is already a field `{}`", again.name.text)));
        }
        if let Some(value) = written.iter().find_map(|field| field.value.as_ref()) {
            return Err(value.span.error("a field cannot have an initial value of its own"));
        }
        let fields: Fields =
            written.iter().map(|field| self.type_of(field).map(|of| (&field.name, of))).try_collect()?;
        if count(&fields) > MAX_UNROLLED {
            return Err(span.error(format!("this struct has more than the limit of {MAX_UNROLLED} fields")));
        }
        Ok(fields)
    }
}

/// The fields at every depth.
fn count(fields: &Fields) -> usize {
    fields.iter().map(|(_, of)| 1 + count(&of.fields)).sum()
}
