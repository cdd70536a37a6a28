//! The `system` line: which template is replicated, which range is N, and which automata exist once.

use itertools::Itertools;

use super::ast::{Base, Declaration, File, Form, Instantiation, Node, Template, Variable};
use super::inference::Reading;
use super::size::Size;
use super::translator::{GLOBAL, Translator};
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;
use crate::logic::Rational;
use crate::model::Note;

/// A name on the `system` line.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub name: &'a Name,
    pub template: &'a Template,
    pub instantiation: Option<&'a Instantiation>,
}

impl<'a> Listed<'a> {
    pub fn all(file: &'a File) -> Imported<Vec<Self>> {
        if let Some(name) = file.system.iter().duplicates_by(|name| &name.text).next() {
            return Err(name.span.error(format!("`{}` is already in the system", name.text)));
        }
        let declared =
            file.templates.iter().map(|one| &one.name).chain(file.instantiations.iter().map(|one| &one.name));
        if let Some(name) = declared.duplicates_by(|name| &name.text).next() {
            return Err(name.span.error(format!("`{}` is already declared", name.text)));
        }
        let listed = |name: &'a Name| {
            let instantiation = file.instantiations.iter().find(|one| one.name.text == name.text);
            let Name { text, span } = instantiation.map_or(name, |one| &one.template);
            let known = file.templates.iter().map(|template| &template.name.text);
            let template = file.templates.iter().find(|template| template.name.text == *text);
            let template =
                template.ok_or_else(|| span.error(format!("there is no template `{text}`")).suggesting(text, known))?;
            Ok(Self { name, template, instantiation })
        };
        file.system.iter().map(listed).collect()
    }

    /// UPPAAL makes a process for each value of these.
    pub fn open_parameters(self) -> &'a [Variable] {
        self.instantiation.map_or(&self.template.parameters, |one| &one.parameters)
    }
}

/// The range that is taken as N.
#[derive(Clone)]
pub struct Replication {
    /// The positions on the `system` line that the replicated automaton stands for.
    pub listed: Vec<usize>,
    /// How many processes the file has.
    count: Rational,
    /// The integer just below the first id.
    pub offset: Rational,
    /// The bound, or the value of a constant, that grows with N.
    growing: Span,
    pub note: Note,
}

impl Replication {
    /// The widest range that a template is instantiated over. Of equals, the first that could not be a companion.
    pub fn find(file: &File) -> Imported<Option<Self>> {
        let (listed, as_written) = (Listed::all(file)?, Reading::default());
        let mut translator = Translator::new(file, &as_written);
        translator.declare_all(&file.declarations)?;
        let mut candidates = Vec::new();
        for (position, one) in listed.iter().enumerate() {
            match (one.open_parameters(), one.template.parameters.as_slice()) {
                ([parameter], _) => candidates.push((vec![position], parameter)),
                ([], [parameter]) => {
                    candidates.extend(translator.covering(&listed, position, parameter).map(|all| (all, parameter)))
                }
                _ => {}
            }
        }
        let mut widest: Option<Self> = None;
        for (positions, parameter) in candidates {
            let found = Self::over(file, &mut translator, positions, parameter, listed.as_slice())?;
            let rank = |one: &Self| (one.count.clone(), listed[one.listed[0]].template.needs_an_automaton());
            widest = [found, widest].into_iter().flatten().max_by_key(rank);
        }
        Ok(widest)
    }

    fn over<'a>(
        file: &'a File,
        as_written: &mut Translator<'a>,
        positions: Vec<usize>,
        parameter: &'a Variable,
        listed: &[Listed],
    ) -> Imported<Option<Self>> {
        let (range, written) = (as_written.range(&parameter.of)?, as_written.resolve(&parameter.of)?.written);
        let (Base::Range(_, bound) | Base::Scalar(bound)) = &written.base else { return Ok(None) };
        let (count, offset) = (range.count().constant, &range.lower.constant - &Rational::ONE);
        if count.sign().is_le() {
            return Err(written.span.error("this range is empty"));
        }
        // The constant at the root of the bound is tried first, so that all that is computed from it grows too.
        let sources = std::iter::successors(Some((None, bound)), |(_, node)| only_constant(file, node));
        for (constant, node) in sources.take(file.declarations.len() + 1).collect_vec().into_iter().rev() {
            let (template, range) = (&listed[positions[0]].template.name.text, written.span.excerpt());
            let follows = constant.map(|name| format!(", and `{}` grows with it", name.text)).unwrap_or_default();
            let shift = if offset.is_zero() {
                String::new()
            } else {
                format!("; process 1 is the file's {}", &offset + &Rational::ONE)
            };
            let text = format!(
                "`{template}` runs as N processes: N is the size of `{range}`, which is {count} in the file{follows}{shift}"
            );
            let (listed, count, offset, growing) =
                (positions.clone(), count.clone(), offset.clone(), node.span.clone());
            let replication = Self { listed, count, offset, growing, note: tree::note(text, &written.span) };
            let reading = Reading { replication: Some(replication.clone()), ..Reading::default() };
            let mut trial = Translator::new(file, &reading);
            trial.declare_all(&file.declarations)?;
            if trial.range(&parameter.of)?.id_offset().is_some() {
                return Ok(Some(replication));
            }
        }
        Ok(None)
    }
}

/// The name and the value of the one constant that `node` mentions.
fn only_constant<'a>(file: &'a File, node: &Node) -> Option<(Option<&'a Name>, &'a Node)> {
    let name = node.parts().filter_map(Node::as_name).map(|name| &name.text).unique().exactly_one().ok()?;
    file.declarations.iter().find_map(|declared| match declared {
        Declaration::Variable(constant) if constant.name.text == *name && constant.dimensions.is_empty() => {
            Some((Some(&constant.name), constant.value.as_ref().filter(|value| !matches!(value.form, Form::List))?))
        }
        _ => None,
    })
}

impl<'a> Translator<'a> {
    /// The positions of the template's instances, if `first` leads them and there is one for each id of a named range.
    fn covering(&mut self, listed: &[Listed<'a>], first: usize, parameter: &'a Variable) -> Option<Vec<usize>> {
        let positions = listed.iter().positions(|one| std::ptr::eq(one.template, listed[first].template)).collect_vec();
        let is_id = matches!(parameter.of.base, Base::Named(_)) && !parameter.by_reference;
        (is_id && positions[0] == first && positions.len() > 1).then_some(())?;
        // The N processes receive a broadcast at once, so no other receiver can have its turn between two of them.
        let mut between = (first..*positions.last()?).filter(|position| !positions.contains(position));
        if self.may_update_on_broadcast(listed[first].template)
            && between.any(|position| self.may_update_on_broadcast(listed[position].template))
        {
            return None;
        }
        let ids: Vec<Rational> =
            positions.iter().map(|&position| self.written_id(listed[position])).collect::<Option<_>>()?;
        (ids.into_iter().sorted().collect_vec() == self.range(&parameter.of).ok()?.values(positions.len())?)
            .then_some(positions)
    }

    /// The `1` of `P1 = P(1)`, in a system of the size that the file has.
    pub fn written_id(&mut self, listed: Listed<'a>) -> Option<Rational> {
        let argument =
            listed.instantiation.filter(|one| one.parameters.is_empty())?.arguments.iter().exactly_one().ok()?;
        let id = self.inside(GLOBAL, |this| this.pure(argument)).ok()?.into_number();
        Some(self.size_of(&id)?.at(&self.written_size()))
    }

    /// `written` as a function of N, if `node` is what grows with N.
    pub fn grown(&self, node: &Node, written: &Size) -> Option<Size> {
        let replication = self.reading.replication.as_ref().filter(|one| one.growing.range() == node.span.range())?;
        std::sync::Arc::ptr_eq(replication.growing.source(), node.span.source())
            .then(|| Size::processes_plus(&written.constant - &replication.count))
    }

    /// How many processes the file has.
    pub fn written_size(&self) -> Rational {
        self.reading.replication.as_ref().map_or(Rational::ONE, |one| one.count.clone())
    }

    /// The integer just below the first id.
    pub fn id_offset(&self) -> Rational {
        self.reading.replication.as_ref().map_or(Rational::ZERO, |one| one.offset.clone())
    }
}
