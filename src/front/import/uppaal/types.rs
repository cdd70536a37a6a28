//! Types, with their ranges and dimensions.

use itertools::Itertools;

use super::ast::{self, Base, Node, Variable};
use super::built_in;
use super::records::Fields;
use super::size::{Range, Size};
use super::translator::{Entity, Translator};
use super::value::Sort;
use crate::base::limits::MAX_RANK_AS_WRITTEN;
use crate::front::import::Imported;
use crate::front::syntax::expr::Name;
use crate::logic::Rational;

/// A type with its names resolved.
#[derive(Clone)]
pub struct Type<'a> {
    /// With no `Base::Named` but a built-in one.
    pub written: &'a ast::Type,
    pub constant: bool,
    pub urgent: bool,
    pub broadcast: bool,
    pub meta: bool,
    pub range: Option<Range>,
    pub dimensions: Vec<Range>,
    /// Empty unless it is a struct.
    pub fields: Fields<'a>,
}

impl Type<'_> {
    pub fn sort(&self) -> Sort {
        match self.written.base {
            Base::Bool => Sort::Bool,
            Base::Clock => Sort::Real,
            _ => Sort::Int,
        }
    }

    /// The values that it may be given. To a `bool` any number but 0 is true, and a `const int` has no range.
    pub fn limits(&self) -> Option<Range> {
        match self.written.base {
            Base::Bool => None,
            Base::Clock => Some(built_in::clock_values()),
            Base::Int if !self.constant => Some(built_in::plain_integer()),
            _ => self.range.clone(),
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.written.base, Base::Void)
    }

    /// How many cells or fields it has with `size` processes. A single value has none.
    pub fn part_count(&self, size: &Rational) -> usize {
        match self.dimensions.first() {
            Some(range) => range.count().at(size).to_i64().map_or(0, |count| count.max(0) as usize),
            None => self.fields.len(),
        }
    }

    /// The type of the cell or the field at `position`.
    pub fn part(&self, position: usize) -> Self {
        match self.dimensions.split_first() {
            Some((_, inner)) => Self { dimensions: inner.to_vec(), ..self.clone() },
            None => self.fields[position].1.clone(),
        }
    }

    /// The same with the words that stand before `written`, too.
    fn prefixed(self, written: &ast::Type) -> Self {
        Self {
            constant: self.constant || written.constant,
            urgent: self.urgent || written.urgent,
            broadcast: self.broadcast || written.broadcast,
            meta: self.meta || written.meta,
            ..self
        }
    }
}

impl<'a> Translator<'a> {
    /// The type as written, with a `typedef` looked up.
    pub fn resolve(&mut self, written: &'a ast::Type) -> Imported<Type<'a>> {
        let range = match &written.base {
            Base::Named(name) => match self.lookup(name) {
                Ok(Entity::Type(named)) => return Ok(named.prefixed(written)),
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
        let &ast::Type { constant, urgent, broadcast, meta, .. } = written;
        Ok(Type { written, constant, urgent, broadcast, meta, range, dimensions: Vec::new(), fields })
    }

    /// How many single values one of this type is made of, at the file's size.
    pub fn cells_of(&self, of: &Type) -> usize {
        let of_fields = of.fields.iter().map(|(_, field)| self.cells_of(field)).fold(0, usize::saturating_add);
        let count =
            |range: &Range| range.count().at(&self.written_size()).to_i64().map_or(usize::MAX, |it| it.max(1) as usize);
        of.dimensions.iter().map(count).fold(of_fields.max(1), usize::saturating_mul)
    }

    /// The values that a `select`, a quantifier or a subscript runs over.
    pub fn range(&mut self, written: &'a ast::Type) -> Imported<Range> {
        let of = self.resolve(written)?;
        match of.range {
            Some(range) if of.dimensions.is_empty() => Ok(range),
            _ => Err(written.span.error("expected a range, such as `int[0, 3]`")),
        }
    }

    /// An end of a range, or the size of an array.
    fn bound(&mut self, node: &'a Node) -> Imported<Size> {
        let expr = self.pure(node)?.into_number();
        let size = self.size_of(&expr).filter(|size| size.constant.is_integer());
        let size = size.ok_or_else(|| node.span.error("expected a whole number that is the same for every process"))?;
        Ok(self.grown(node, &size).unwrap_or(size))
    }

    /// The type of a declaration, whose own dimensions come before those of a `typedef`.
    pub fn type_of(&mut self, declared: &'a Variable) -> Imported<Type<'a>> {
        let of = self.resolve(&declared.of)?;
        let own: Vec<Range> = declared.dimensions.iter().map(|dimension| self.dimension(dimension)).try_collect()?;
        if own.len() + of.dimensions.len() > MAX_RANK_AS_WRITTEN {
            let message = format!("this has more than the limit of {MAX_RANK_AS_WRITTEN} dimensions");
            return Err(declared.name.span.error(message));
        }
        Ok(Type { dimensions: [own, of.dimensions].concat(), ..of })
    }

    /// `[3]` or `[id_t]`, which the grammar cannot tell apart.
    fn dimension(&mut self, written: &'a ast::Dimension) -> Imported<Range> {
        match written {
            ast::Dimension::Range(range) => self.range(range),
            ast::Dimension::Size(size) => match size.as_name().and_then(|name| self.range_called(name)) {
                Some(range) => Ok(range),
                None => Ok(Range::starting_at(Rational::ZERO, &self.bound(size)?)),
            },
        }
    }

    /// The values of the type with this name, if it is one.
    fn range_called(&self, name: &Name) -> Option<Range> {
        match self.lookup(name) {
            Ok(Entity::Type(named)) => named.range,
            Ok(_) => None,
            Err(_) => built_in::range(name),
        }
    }
}
