//! Names for the values that a translation uses more than once, so that an unrolled loop grows linearly.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::DEADLOCK;
use super::translator::Translator;
use super::value::{Sort, Value};
use crate::front::import::tree;
use crate::front::syntax::ast::{Document, Flow, Let};
use crate::front::syntax::expr::{Expr, Kind, Name};

/// With no loop in the file, an expression with up to this many parts reads best where it is used.
const LARGEST_COPIED: usize = 32;
/// With loops it is little more than `i + 1 < n`, as only a name can be narrowed by what is learnt about it.
const LARGEST_COPIED_IN_LOOPS: usize = 5;
/// No name of UPPAAL's starts with it.
const PREFIX: char = '#';

/// The definitions so far, by their text. Each reads the state before a step, and earlier definitions.
#[derive(Default)]
pub struct Lets(RefCell<IndexMap<String, Rc<Expr>>>);

impl Lets {
    /// A name for `value`, which must mention no quantified process and no choice.
    pub fn name(&self, value: Expr) -> Expr {
        let span = value.span.clone();
        let mut all = self.0.borrow_mut();
        let entry = all.entry(value.to_string());
        let name = Name::new(format!("{PREFIX}{}", entry.index()), &span);
        entry.or_insert_with(|| Rc::new(value));
        tree::named(&name)
    }

    /// What `expr` stands for, if it is one of these names.
    pub fn definition(&self, expr: &Expr) -> Option<Rc<Expr>> {
        let position = tree::referent(expr)?.strip_prefix(PREFIX)?.parse().ok()?;
        Some(self.0.borrow().get_index(position)?.1.clone())
    }

    /// Each reference in `exprs`, and in the definitions that they use.
    pub fn references<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Expr> {
        let references_in = |expr: &Expr| -> Vec<Expr> {
            tree::parts(expr).filter(|part| tree::referent(part).is_some()).cloned().collect()
        };
        let mut found: Vec<Expr> = exprs.into_iter().flat_map(references_in).collect();
        let mut entered = FxHashSet::default();
        let mut next = 0;
        while let Some(reference) = found.get(next) {
            if let Some(definition) = self.definition(reference)
                && entered.insert(Rc::as_ptr(&definition))
            {
                found.extend(references_in(&definition));
            }
            next += 1;
        }
        found
    }

    /// The names that `expr` depends on.
    pub fn names_in(&self, expr: &Expr) -> FxHashSet<String> {
        self.references([expr]).iter().filter_map(tree::referent).map(str::to_owned).collect()
    }

    /// Gives `document` those that it uses.
    pub fn attach(&self, document: &mut Document) {
        let all = self.0.borrow();
        if all.is_empty() {
            return;
        }
        let references = self.references(formulas(document));
        let used: FxHashSet<&str> = references.iter().filter_map(tree::referent).collect();
        document.lets.clear();
        for (position, value) in all.values().enumerate() {
            let name = Name::new(format!("{PREFIX}{position}"), &value.span);
            if used.contains(name.text.as_str()) {
                document.lets.push(Let { name, value: (**value).clone() });
            }
        }
    }
}

/// New names, by the old ones, for definitions that have been rewritten.
pub type Rewritten = FxHashMap<String, Expr>;

/// Every expression of a translated file that can depend on the state.
fn formulas(document: &Document) -> Vec<&Expr> {
    let mut all: Vec<&Expr> = document.properties.iter().map(|property| &property.formula).collect();
    all.extend(document.constraints.iter().chain(&document.stops));
    for location in document.automata.iter().flat_map(|automaton| &automaton.locations) {
        all.extend(&location.invariants);
        for flow in &location.flows {
            match flow {
                Flow::Bounds(bounds) => all.extend(bounds.lower.iter().chain([&bounds.variable])),
                Flow::Formula(formula) => all.push(formula),
            }
        }
    }
    let of_automata = document.automata.iter().flat_map(|automaton| &automaton.transitions);
    for transition in of_automata.chain(&document.transitions) {
        all.extend(transition.guards.iter().map(|guard| &guard.formula));
        all.extend(transition.sync.iter().flat_map(|sync| &sync.subscript));
        all.extend(transition.updates.iter().flat_map(|update| update.value.iter().chain([&update.target])));
    }
    all
}

impl Translator<'_> {
    /// `expr` or a name for it, whichever is better to copy.
    pub fn shared(&mut self, expr: Expr) -> Expr {
        let largest = if self.has_loops { LARGEST_COPIED_IN_LOOPS } else { LARGEST_COPIED };
        let needs_a_name = self.has_loops && matches!(expr.kind, Kind::If | Kind::Call(_));
        if !needs_a_name && tree::parts(&expr).nth(largest).is_none() || !self.can_be_named(&expr) {
            return expr;
        }
        let anywhere = self.interval_anywhere(&expr);
        let here = self.interval(&expr);
        let name = self.lets.name(expr);
        if let Some(anywhere) = anywhere {
            self.intervals.insert(tree::referent(&name).unwrap_or_default().to_owned(), anywhere);
        }
        if let Some(here) = here.filter(|here| Some(*here) != anywhere) {
            self.confine(&name, here);
        }
        name
    }

    pub fn shared_value(&mut self, value: Value) -> Value {
        Value { expr: self.shared(value.expr), ..value }
    }

    /// A plain number, if the path leaves `value` only one. That lets a loop go on counting in numbers.
    pub fn settled(&self, value: Value) -> Value {
        let is_wanted = self.has_loops && value.sort == Sort::Int;
        match is_wanted.then(|| self.interval(&value.expr)?.as_only()).flatten() {
            Some(number) => Value::number(number.into(), &value.expr.span),
            None => value,
        }
    }

    /// Whether the state alone determines `expr`. A constant stays as it is, so that it is still seen to be one.
    fn can_be_named(&self, expr: &Expr) -> bool {
        let names = || tree::parts(expr).filter_map(tree::referent);
        names().all(|name| !self.quantified.contains(name) && name != DEADLOCK)
            && names().any(|name| !self.constants.contains_key(name))
    }
}
