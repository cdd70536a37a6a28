//! The `system` line: which template is replicated, which range is N, and which automata exist once.

use std::sync::Arc;

use itertools::Itertools;

use super::ast::{Base, Declaration, File, Form, Instantiation, Node, Template, Variable};
use super::inference::Reading;
use super::size::Size;
use super::translator::{GLOBAL, Translator};
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Breadth;
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::Rational;
use crate::model::Note;

/// A name on the `system` line.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub name: &'a Name,
    pub template: &'a Template,
    /// The one that declares the name. It may be of another, and so on down to the template.
    pub instantiation: Option<&'a Instantiation>,
    pub priority: u32,
}

impl<'a> Listed<'a> {
    /// The names on the `system` line, in its order.
    pub fn all(file: &'a File) -> Imported<Vec<Self>> {
        if let Some(name) = file.system.iter().duplicates_by(|name| &name.text).next() {
            return Err(name.span.error(format!("`{}` is already in the system", name.text)));
        }
        let templates = file.templates.iter().map(|one| &one.name);
        let declared = templates.chain(file.instantiations.iter().map(|one| &one.name));
        if let Some(name) = declared.duplicates_by(|name| &name.text).next() {
            return Err(name.span.error(format!("`{}` is already declared", name.text)));
        }
        file.system.iter().zip(&file.process_levels).map(|(name, level)| Self::named(file, name, *level)).collect()
    }

    fn named(file: &'a File, name: &'a Name, priority: u32) -> Imported<Self> {
        let instantiation = file.instantiations.iter().find(|one| one.name.text == name.text);
        let Name { text, span, .. } = instantiations(file, instantiation).last().map_or(name, |one| &one.template);
        let Some(template) = file.templates.iter().find(|template| template.name.text == *text) else {
            let known = file.templates.iter().map(|template| &template.name.text);
            return Err(span.error(format!("there is no template `{text}`")).suggesting(text, known));
        };
        Ok(Self { name, template, instantiation, priority })
    }

    /// UPPAAL makes a process for each value of these.
    pub fn open_parameters(self) -> &'a [Variable] {
        self.instantiation.map_or(&self.template.parameters, |one| &one.parameters)
    }
}

/// `first`, then the one that it instantiates, and so on. Each is declared before the one that uses it.
pub fn instantiations<'a>(file: &'a File, first: Option<&'a Instantiation>) -> impl Iterator<Item = &'a Instantiation> {
    std::iter::successors(first, |&outer| {
        let mut earlier = file.instantiations.iter().take_while(|other| !std::ptr::eq(*other, outer));
        earlier.find(|other| other.name.text == outer.template.text)
    })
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
        let listed = Listed::all(file)?;
        let as_written = Reading { breadth: Breadth::Every, ..Reading::default() };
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
        let mut found = Vec::new();
        for (positions, parameter) in candidates {
            let template = listed[positions[0]].template;
            found.extend(Self::over(file, &mut translator, positions, parameter, template)?);
        }
        let mut widest = found.into_iter().max_set_by_key(|one| one.count.clone());
        if widest.len() > 1
            && let Some(position) = widest.iter().position(|one| one.needs_an_automaton(file))
        {
            return Ok(Some(widest.remove(position)));
        }
        Ok(widest.into_iter().next())
    }

    pub fn has_several(&self) -> bool {
        self.count > Rational::ONE
    }

    /// Whether its template does what a companion cannot. An error in the file is left to a later pass.
    fn needs_an_automaton(&self, file: &File) -> bool {
        let reading = Reading { replication: Some(self.clone()), ..Reading::default() };
        let Ok(trial) = Translator::new(file, &reading).model() else { return false };
        let mut automata = trial.document.automata.iter().enumerate();
        automata.any(|(position, automaton)| {
            let is_replicated = automaton.process.is_some() && !trial.companions.contains_key(&position);
            is_replicated && trial.check_companion(automaton).is_err()
        })
    }

    /// The range of `parameter` as N, if something in its bound can grow so that it has one value for each process.
    fn over<'a>(
        file: &'a File,
        as_written: &mut Translator<'a>,
        positions: Vec<usize>,
        parameter: &'a Variable,
        template: &Template,
    ) -> Imported<Option<Self>> {
        let range = as_written.range(&parameter.of)?;
        let written = as_written.resolve(&parameter.of)?.written;
        let (Base::Range(_, bound) | Base::Scalar(bound)) = &written.base else { return Ok(None) };
        let count = range.count().constant;
        let offset = &range.lower.constant - &Rational::ONE;
        if count.sign().is_le() {
            return Err(written.span.error("this range is empty"));
        }
        let bound = Origin { constant: None, value: bound };
        let origins = std::iter::successors(Some(bound), |origin| only_constant(file, origin.value));
        // The constant at the root of the bound is tried first, so that all that is computed from it grows too.
        for origin in origins.take(file.declarations.len() + 1).collect_vec().into_iter().rev() {
            let mut text = format!(
                "`{}` runs as N processes: N is the size of `{}`, which is {count} in the file",
                template.name.text,
                written.span.excerpt()
            );
            if let Some(constant) = origin.constant {
                text += &format!(", and `{}` grows with it", constant.text);
            }
            if !offset.is_zero() {
                text += &format!("; process 1 is the file's {}", range.lower.constant);
            }
            let replication = Self {
                listed: positions.clone(),
                count: count.clone(),
                offset: offset.clone(),
                growing: origin.value.span.clone(),
                note: tree::note(text, &written.span),
            };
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

/// An expression that a range's bound comes from: the bound itself, or the value of a constant.
struct Origin<'a> {
    constant: Option<&'a Name>,
    value: &'a Node,
}

/// The one constant that `node` mentions.
fn only_constant<'a>(file: &'a File, node: &Node) -> Option<Origin<'a>> {
    let names = node.parts().filter_map(Node::as_name).map(|name| &name.text);
    let name = names.unique().exactly_one().ok()?;
    file.declarations.iter().find_map(|declared| match declared {
        Declaration::Variable(constant) if constant.name.text == *name && constant.dimensions.is_empty() => {
            let value = constant.value.as_ref().filter(|value| !matches!(value.form, Form::List))?;
            Some(Origin { constant: Some(&constant.name), value })
        }
        _ => None,
    })
}

impl<'a> Translator<'a> {
    /// The positions of the template's instances, if `first` leads them and there is one for each id of a named range.
    fn covering(&mut self, listed: &[Listed<'a>], first: usize, parameter: &'a Variable) -> Option<Vec<usize>> {
        let positions = listed.iter().positions(|one| std::ptr::eq(one.template, listed[first].template)).collect_vec();
        let is_id = matches!(parameter.of.base, Base::Named(_)) && !parameter.by_reference;
        if !is_id || positions[0] != first || positions.len() == 1 {
            return None;
        }
        if positions.iter().any(|&position| listed[position].priority != listed[first].priority) {
            return None;
        }
        // The N processes receive a broadcast at once, so no other receiver can have its turn between two of them.
        let mut between = (first..*positions.last()?).filter(|position| !positions.contains(position));
        if self.may_update_on_broadcast(listed[first].template)
            && between.any(|position| self.may_update_on_broadcast(listed[position].template))
        {
            return None;
        }
        let ids = positions.iter().map(|&position| self.written_id(listed[position]));
        let mut ids: Vec<Rational> = ids.collect::<Option<_>>()?;
        ids.sort();
        let values = self.range(&parameter.of).ok()?.values(positions.len())?;
        (ids == values).then_some(positions)
    }

    /// The `1` of `P1 = P(1)`, in a system of the size that the file has.
    pub fn written_id(&mut self, listed: Listed<'a>) -> Option<Rational> {
        let instantiation = listed
            .instantiation
            .filter(|one| one.parameters.is_empty() && one.template.text == listed.template.name.text)?;
        let [argument] = instantiation.arguments.as_slice() else { return None };
        let id = self.inside(GLOBAL, |this| this.pure(argument)).ok()?.into_number();
        Some(self.size_of(&id)?.at(&self.written_size()))
    }

    /// `written` as a function of N, if `node` is what grows with N.
    pub fn grown(&self, node: &Node, written: &Size) -> Option<Size> {
        let Replication { growing, count, .. } = self.reading.replication.as_ref()?;
        let is_same = growing.range() == node.span.range() && Arc::ptr_eq(growing.source(), node.span.source());
        is_same.then(|| Size::processes_plus(&written.constant - count))
    }

    /// How many processes the file has.
    pub fn written_size(&self) -> Rational {
        self.reading.replication.as_ref().map_or(Rational::ONE, |one| one.count.clone())
    }

    /// The formula that says that N is that many.
    pub fn has_written_size(&self, span: &Span) -> Expr {
        tree::size(span).infix(Operator::Eq, Expr::number(self.written_size(), span))
    }

    /// The integer just below the first id.
    pub fn id_offset(&self) -> Rational {
        self.reading.replication.as_ref().map_or(Rational::ZERO, |one| one.offset.clone())
    }
}
