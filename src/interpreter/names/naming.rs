//! How the processes, cells and values of one run are written.
//!
//! With one kind a process is its id. With several it is a kind and a number, as in `owner[segment 2] = train 1`, and
//! what serves only to keep the kinds apart is not shown.

use indexmap::IndexMap;
use itertools::{Itertools, izip};

use crate::interpreter::trace::Sizes;
use crate::interpreter::{Arbitrary, Instance};
use crate::logic::{Evaluator, Rational, Sort, Term};
use crate::model::{Binder, KindId, Model, Split, Variable};

/// The names of one instance, whose kinds have known sizes.
pub struct Naming<'m> {
    model: &'m Model,
    /// Empty unless there are several kinds.
    split: Split,
}

/// A cell of a state.
pub struct Cell<'m> {
    pub name: String,
    pub variable: &'m Variable,
    /// The value that it starts with, if runs leave it out.
    pub unshown: Option<Rational>,
}

/// Some processes, as a run lists them.
#[derive(Default)]
pub struct Processes {
    /// The number of each within its kind.
    pub numbers: Vec<usize>,
    /// Empty unless there are several kinds.
    pub kinds: Vec<String>,
}

impl<'m> Instance<'m> {
    /// The names in any run that passes through `state`.
    pub fn naming(&self, state: &[Rational]) -> Naming<'m> {
        let kinds = &self.model.kinds;
        let arbitrary = Arbitrary::plain();
        let view = self.view(state, &arbitrary);
        let size = |kind| Evaluator::new(&view).value(&kinds.size(kind)).to_i64().unwrap_or(0) as usize;
        Naming { model: self.model, split: Split { sizes: (0..kinds.all.len()).map(size).collect() } }
    }

    /// The names in a saved run with these sizes. The error says why it is no run of this instance.
    pub fn naming_for(&self, sizes: &Sizes) -> Result<Naming<'m>, String> {
        let kinds = &self.model.kinds;
        if let Some(stranger) = sizes.keys().find(|kind| kinds.named(kind).is_none()) {
            return Err(format!("the run has a size for `{stranger}`, which is not one of several kinds in the model"));
        }
        let mut split = Split::default();
        for kind in &kinds.all {
            let size = sizes.get(&kind.name).filter(|size| (1..=self.n).contains(size));
            split.sizes.push(*size.ok_or_else(|| format!("the run gives `{}` no size from 1 to `n`", kind.name))?);
        }
        if kinds.are_several() && split.total() != self.n {
            return Err(format!("`n` is {}, but the sizes add up to {}", self.n, split.total()));
        }
        Ok(Naming { model: self.model, split })
    }

    /// The positions in `state` of the cells that runs show.
    pub fn shown_positions(&self, state: &[Rational]) -> Vec<usize> {
        let naming = self.naming(state);
        self.cell_ids().positions(|(variable, ids)| naming.unshown_value(variable, &ids).is_none()).collect()
    }

    /// The variable and the subscripts of each cell of a state.
    fn cell_ids(&self) -> impl Iterator<Item = (&'m Variable, Vec<i64>)> {
        let in_state = self.model.variables.iter().filter(|variable| !self.positions(variable.id).is_empty());
        in_state.flat_map(|variable| self.tuples(variable.rank).map(move |ids| (variable, ids)))
    }

    /// The cells of a state, in order.
    pub fn cells(&self, naming: &Naming<'m>) -> Vec<Cell<'m>> {
        let mut cells = Vec::new();
        for (variable, ids) in self.cell_ids() {
            let name = naming.cell(variable, &ids.iter().map(|&id| id.into()).collect_vec());
            cells.push(Cell { name, variable, unshown: naming.unshown_value(variable, &ids) });
        }
        cells
    }
}

impl Naming<'_> {
    pub fn sizes(&self) -> Sizes {
        izip!(&self.model.kinds.all, &self.split.sizes).map(|(kind, &size)| (kind.name.clone(), size)).collect()
    }

    fn process(&self, id: i64) -> Option<(KindId, usize)> {
        self.split.process(id.try_into().ok()?)
    }

    pub fn processes(&self, ids: &[i64]) -> Processes {
        let mut processes = Processes::default();
        for &id in ids {
            let process = self.process(id);
            processes.numbers.push(process.map_or(id as usize, |(_, number)| number));
            processes.kinds.extend(process.map(|(kind, _)| self.model.kinds.all[kind].name.clone()));
        }
        processes
    }

    /// The number of the process that each of `binders` stands for, and with several kinds its kind.
    pub fn bindings(&self, binders: &[Binder], ids: &[i64]) -> (IndexMap<String, usize>, IndexMap<String, String>) {
        let Processes { numbers, kinds } = self.processes(ids);
        let names = || binders.iter().map(|binder| binder.name.clone());
        (names().zip(numbers).collect(), names().zip(kinds).collect())
    }

    /// Whether each of `ids` is of the kind that its binder ranges over.
    pub fn fits(&self, binders: &[Binder], ids: &[i64]) -> bool {
        let kind_of = |id: i64| self.process(id).map(|(kind, _)| kind);
        izip!(binders, ids).all(|(binder, &id)| self.model.kinds.ranges.get(&binder.id).copied() == kind_of(id))
    }

    /// The id of the process with this number, for `binder`. It is no process if the kind has no such number.
    pub fn id_for(&self, binder: Option<&Binder>, number: usize) -> i64 {
        let number = i64::try_from(number).unwrap_or(0);
        let kind = binder.and_then(|binder| self.model.kinds.ranges.get(&binder.id));
        kind.map_or(number, |&kind| self.id(kind, number))
    }

    /// The id for a number within `kind`, by the same map as the front end's.
    fn id(&self, kind: KindId, number: i64) -> i64 {
        let size = self.split.sizes[kind] as i64;
        match number {
            ..=0 => number,
            _ if number <= size => number + self.split.offset(kind) as i64,
            _ => number.saturating_add(self.split.total() as i64 - size),
        }
    }

    /// As in `2`, `train 2` or `none`. An id outside 1 to N is taken for a number within the `expected` kind.
    fn show_id(&self, id: &Rational, expected: Option<KindId>) -> String {
        let (kind, number) = match (id.to_i64().and_then(|id| self.process(id)), expected) {
            (Some((kind, number)), _) => (kind, Rational::from(number as i64)),
            (None, Some(kind)) if id.sign().is_lt() => (kind, id.clone()),
            (None, Some(kind)) if id.sign().is_gt() => {
                (kind, id - &Rational::from((self.split.total() - self.split.sizes[kind]) as i64))
            }
            (None, _) => return self.model.show(id, Sort::Index),
        };
        format!("{} {number}", self.model.kinds.all[kind].name)
    }

    /// The inverse of `show_id`.
    pub fn parse_id(&self, text: &str) -> Option<Rational> {
        if !self.model.kinds.are_several() || text == "none" {
            return self.model.parse_value(text, Sort::Index);
        }
        let (kind, number) = text.rsplit_once(' ')?;
        Some(self.id(self.model.kinds.named(kind)?, number.parse().ok()?).into())
    }

    pub fn cell(&self, variable: &Variable, subscripts: &[Rational]) -> String {
        let name = self.model.kinds.short_name(variable);
        if subscripts.is_empty() {
            return name.to_owned();
        }
        // A choice on a label has the process that makes it for a further, first subscript.
        let declared = self.model.kinds.subscripts(variable.id);
        let kinds =
            itertools::repeat_n(None, subscripts.len() - declared.len()).chain(declared.iter().copied().map(Some));
        // Through `none`, nothing else would tell the variables of one name apart.
        let name = if subscripts[0].is_zero() { &variable.name } else { name };
        format!("{name}[{}]", izip!(subscripts, kinds).map(|(id, kind)| self.show_id(id, kind)).format(", "))
    }

    /// The subscripts in `name`, if it is that of a cell of `variable`.
    pub fn parse_cell(&self, variable: &Variable, name: &str) -> Option<Vec<Rational>> {
        let rest = name.strip_prefix(&variable.name).or(name.strip_prefix(self.model.kinds.short_name(variable)))?;
        let subscripts: Vec<Rational> = match rest {
            "" => Vec::new(),
            _ => {
                let listed = rest.strip_prefix('[')?.strip_suffix(']')?.split(',');
                listed.map(|id| self.parse_id(id.trim())).collect::<Option<_>>()?
            }
        };
        // Where kinds share a variable's name, the subscripts say whose it is.
        let is_own = || !self.model.kinds.are_several() || self.cell(variable, &subscripts) == name;
        (subscripts.len() == variable.rank && is_own()).then_some(subscripts)
    }

    /// A value of `variable`. Through `none` the model may read one that is outside the type, and takes the plainest.
    pub fn value(&self, variable: &Variable, value: &Rational) -> String {
        let kinds = &self.model.kinds;
        if let Some(target) = kinds.target(variable.id) {
            let is_target = value.to_i64().and_then(|id| self.process(id)).is_some_and(|(kind, _)| kind == target);
            return self.show_id(if is_target { value } else { &Rational::ZERO }, None);
        }
        let is_idle = kinds.idle_location(variable.sort).is_some_and(|idle| idle.as_value() == Some(value));
        self.model.show(if is_idle { &Rational::ZERO } else { value }, variable.sort)
    }

    /// The inverse of `value`.
    pub fn parse_value(&self, variable: &Variable, text: &str) -> Option<Rational> {
        if !self.model.kinds.are_several() || !variable.sort.is_id() {
            return self.model.parse_value(text, variable.sort);
        }
        self.parse_id(text).filter(|id| self.value(variable, id) == text)
    }

    /// The first value of a cell that runs leave out: of an idle one, or of the end of a kind's range.
    fn unshown_value(&self, variable: &Variable, ids: &[i64]) -> Option<Rational> {
        let kinds = &self.model.kinds;
        let ends_it = |last: &Term| last.as_symbol().is_some_and(|symbol| symbol.id as usize == variable.id);
        if let Some(kind) = kinds.all.iter().position(|kind| ends_it(&kind.last)) {
            return Some((self.split.last(kind) as i64).into());
        }
        let mut subscripts = izip!(kinds.subscripts(variable.id), ids);
        let is_idle = subscripts.any(|(&kind, &id)| self.process(id).is_none_or(|(own, _)| own != kind));
        is_idle.then(|| kinds.idle_value(variable).as_value().cloned())?
    }
}
