//! The kinds that binders range over, and that variables are subscripted by and point to.

use itertools::Itertools;

use crate::base::source::InputError;
use crate::front::elaborate::{Checked, Elaborator};
use crate::front::syntax::ast;
use crate::front::syntax::expr::Name;
use crate::logic::BinderId;
use crate::model::{KindId, VariableId};

impl Elaborator<'_> {
    /// Whether a replicated automaton has this name.
    pub fn is_kind(&self, name: &str) -> bool {
        self.model.automata.iter().any(|automaton| automaton.replicated && automaton.name == name)
    }

    /// The kind with this name. `None` if it is the only one.
    pub(super) fn kind_named(&self, name: &Name) -> Checked<Option<KindId>> {
        if self.is_kind(&name.text) {
            return Ok(self.model.kinds.named(&name.text));
        }
        let automata = self.model.automata.iter();
        if automata.clone().any(|automaton| automaton.name == name.text) {
            return Err(name.span.error(format!("`{}` exists once, so it is no kind of process", name.text)));
        }
        let known = automata.filter(|automaton| automaton.replicated).map(|automaton| &automaton.name);
        Err(name.span.error(format!("unknown kind of process `{}`", name.text)).suggesting(&name.text, known))
    }

    /// The kind that a binder ranges over. `None` unless there are several.
    pub(super) fn range_of(&self, binder: &Name) -> Checked<Option<KindId>> {
        match &binder.kind {
            Some(kind) => self.kind_named(kind),
            None if self.model.kinds.are_several() => {
                let error = binder.span.error(format!("there are several kinds of process, so which is `{binder}`?"));
                Err(error.with_help(self.one_of(|kind| format!("{binder} in {kind}"))))
            }
            None => Ok(None),
        }
    }

    /// Advice that offers each kind in the form that `written` gives it.
    pub(super) fn one_of(&self, written: impl Fn(&str) -> String) -> String {
        format!("write `{}`", self.model.kinds.all.iter().map(|kind| written(&kind.name)).format("` or `"))
    }

    /// The error for `N`, if the model has several kinds.
    pub fn ambiguous_size(&self, name: &Name) -> Option<InputError> {
        (name.text == "N" && self.model.kinds.are_several()).then(|| {
            let error = name.span.error("there are several kinds of process, and each has a size of its own");
            error.with_help(self.one_of(|kind| format!("size({kind})")))
        })
    }

    /// The kind that a variable of this type points to. `None` unless it is a pointer and there are several kinds.
    pub fn target_of(&self, type_name: &Name) -> Checked<Option<KindId>> {
        if !self.model.kinds.are_several() || !self.type_of(type_name)?.0.is_id() {
            return Ok(None);
        }
        let Some(kind) = self.model.kinds.named(&type_name.text) else {
            let error = type_name.span.error("there are several kinds of process, so which does this point to?");
            return Err(error.with_help(self.one_of(str::to_owned)));
        };
        Ok(Some(kind))
    }

    /// Records the kinds in the declaration of `variable`.
    pub fn sign(&mut self, variable: VariableId, declared: &ast::Variable) -> Checked<()> {
        self.sign_by_binders(variable, &declared.subscripts)?;
        if let Some(kind) = self.target_of(&declared.type_name)? {
            self.model.kinds.signatures.entry(variable).or_default().value = Some(kind);
        }
        Ok(())
    }

    /// Records that `variable` has a subscript for each of `binders`.
    pub fn sign_by_binders<'n>(
        &mut self,
        variable: VariableId,
        binders: impl IntoIterator<Item = &'n Name>,
    ) -> Checked<()> {
        for binder in binders {
            if let Some(kind) = self.range_of(binder)? {
                self.model.kinds.signatures.entry(variable).or_default().subscripts.push(kind);
            }
        }
        Ok(())
    }

    /// Records that `choice` holds the new values that `update` gives `variable`.
    pub fn sign_new_value(&mut self, choice: VariableId, variable: VariableId, update: &ast::Update) -> Checked<()> {
        if let Some(kind) = self.model.kinds.target(variable) {
            self.model.kinds.signatures.entry(choice).or_default().value = Some(kind);
        }
        self.sign_by_binders(choice, &update.binders)
    }

    /// Records that `choice` holds one of the processes that `binder` ranges over.
    pub fn sign_as_one_of(&mut self, choice: VariableId, binder: BinderId) {
        if let Some(&kind) = self.model.kinds.ranges.get(&binder) {
            self.model.kinds.signatures.entry(choice).or_default().value = Some(kind);
        }
    }

    /// Records that `variable` can start with just one value, if that is so.
    pub fn note_given(&mut self, variable: VariableId, is_given: bool) {
        if is_given && self.model.kinds.are_several() {
            self.model.kinds.given.push(variable);
        }
    }
}
