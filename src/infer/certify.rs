//! Nothing that inference finds is trusted: it is printed, read back, and given to `check`.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::board::Board;
use crate::budget::GaveUp;
use crate::check::{AllN, Task};
use crate::logic::Term;
use crate::model::{Model, PropertyKind};
use crate::network::Network;
use crate::outcome::{Finding, Verdict};
use crate::semantics::{Semantics, name_witnesses};
use crate::solver::isolated;
use crate::source::Source;
use crate::syntax::ast::Property;
use crate::syntax::expr::Name;
use crate::syntax::{parse_document, unparse};

const WITH_THE_OTHERS: &str = "inductive, with what else is proved";

/// The properties that are proved so far, and the lemmas that it took.
pub struct Certifier<'a> {
    network: &'a Network,
    pub proved: Vec<usize>,
    lemmas: Vec<(Term, Property)>,
    /// How many lemmas there were when they were last tried on all the open properties.
    tried_on_all: Option<usize>,
}

impl<'a> Certifier<'a> {
    pub fn new(network: &'a Network, proved: Vec<usize>) -> Self {
        Self { network, proved, lemmas: Vec::new(), tried_on_all: None }
    }

    fn written(&self, lemmas: &[Term]) -> Vec<(Term, Property)> {
        let model = &self.network.model;
        let is_free = |name: &String| !self.network.property_names.contains(name);
        let names = (1..).map(|k| format!("inferred_{k}")).filter(is_free).skip(self.lemmas.len());
        let fresh = lemmas.iter().unique().filter(|lemma| self.lemmas.iter().all(|(known, _)| known != *lemma));
        let written = fresh.zip(names).map(|(lemma, name)| {
            let formula = unparse(model, lemma);
            (lemma.clone(), Property { name: Name::new(name, &formula.span), kind: PropertyKind::Lemma, formula })
        });
        written.collect()
    }

    /// Takes what all of `check` proves with no new lemma. Its larger windows and sweeps reach what
    /// inference cannot say, such as a lemma that some process exists.
    pub fn check_as_written(&mut self, task: &Task) -> Result<(), GaveUp> {
        const PATIENCE: Duration = Duration::from_secs(4);
        let is_universal = |formula: &Term| !name_witnesses(&formula.not(), 0).0.has_quantifier();
        let is_plain = task
            .board
            .open()
            .iter()
            .all(|&goal| is_universal(&task.formulas[goal]) && !reads_through_pointer(&task.formulas[goal]));
        if is_plain && task.sizes.largest.is_none() && task.board.open().len() == 1 {
            return Ok(());
        }
        let (board, budget) = (&Board::for_model(task.semantics.model), &task.budget.child().with_timeout(PATIENCE));
        if let Err(fault @ GaveUp::Internal(_)) = isolated(|| Task { board, budget, ..*task }.check_given(&self.proved))
        {
            return Err(fault);
        }
        for (goal, entry) in
            board.outcome(None).properties.into_iter().enumerate().filter(|(goal, _)| task.board.is_open(*goal))
        {
            match entry.finding.verdict() {
                Verdict::Proved | Verdict::Unreachable => self.proved.push(goal),
                Verdict::Violated | Verdict::Reached => {}
                Verdict::NotInductive | Verdict::Unknown => continue,
            }
            task.board.post(goal, entry.finding)?;
        }
        Ok(())
    }

    /// The model with what is proved, the lemmas as they are printed, and then `goals`, in that order.
    fn read_back(&self, lemmas: &[String], goals: &[usize]) -> Option<Arc<Model>> {
        let own = |goals: &[usize]| goals.iter().map(|&k| self.network.document.properties[k].clone()).collect();
        let lemmas = parse_document(&Source::new("<inferred lemmas>", &lemmas.join("\n"))).ok()?.properties;
        Some(self.network.with_properties([own(&self.proved), lemmas, own(goals)].concat()).ok()?.model)
    }

    /// Posts, all at once, the open properties for which the lemmas so far are plainly enough.
    fn reuse_lemmas(&mut self, task: &Task) -> Result<(), GaveUp> {
        let (open, text) = (task.board.open(), self.lemmas.iter().map(|(_, lemma)| lemma.to_string()).collect_vec());
        let Some(model) = self.read_back(&text, &open) else { return Ok(()) };
        let formulas = &model.properties.iter().map(|property| property.formula.clone()).collect_vec();
        let given = (0..formulas.len() - open.len()).collect_vec();
        let all_n = AllN { semantics: &Semantics::new(&model), formulas, budget: task.budget };
        let proofs = all_n.rounds().inductive_subset(&given)?;
        for (&goal, _) in open.iter().zip(&proofs[given.len()..]).filter(|(_, proof)| proof.is_some()) {
            self.proved.push(goal);
            task.board.post(goal, Finding::Proved { method: WITH_THE_OTHERS.to_owned() })?;
        }
        Ok(())
    }

    /// Posts `goal` as proved if `check` finds it inductive together with `lemmas` and what was proved before.
    pub fn certify(&mut self, task: &Task, goal: usize, lemmas: &[Term]) -> Result<bool, GaveUp> {
        let fresh = self.written(lemmas);
        let text = self.lemmas.iter().chain(&fresh).map(|(_, lemma)| lemma.to_string()).collect_vec();
        let Some(model) = self.read_back(&text, &[goal]) else { return Ok(false) };
        let (semantics, board) = (&Semantics::new(&model), &Board::for_model(&model));
        let formulas = &model.properties.iter().map(|property| property.formula.clone()).collect_vec();
        let given = self.proved.len() + self.lemmas.len();
        Task { semantics, formulas, board, sizes: task.sizes, budget: task.budget }
            .check_given(&(0..given).collect_vec())?;
        let verdicts =
            board.outcome(None).properties.into_iter().skip(given).map(|property| property.finding.verdict());
        if !verdicts.into_iter().all(|verdict| matches!(verdict, Verdict::Proved | Verdict::Unreachable)) {
            return Ok(false);
        }
        let fresh_count = fresh.len();
        self.lemmas.extend(fresh);
        self.proved.push(goal);
        task.board.edit(|outcome| outcome.lemmas = text);
        let method = match lemmas.len() {
            0 => WITH_THE_OTHERS.to_owned(),
            1 => "inductive with 1 inferred lemma".to_owned(),
            count => format!("inductive with {count} inferred lemmas"),
        };
        task.board.post(goal, Finding::Proved { method })?;
        // Lemmas that have served twice are likely to serve again.
        let is_reused = lemmas.len() > fresh_count || lemmas.is_empty();
        if is_reused
            && task.board.open().len() > 1
            && self.tried_on_all.replace(self.lemmas.len()) != Some(self.lemmas.len())
        {
            self.reuse_lemmas(task)?;
        }
        Ok(true)
    }
}

fn reads_through_pointer(formula: &Term) -> bool {
    formula.contains(|part| part.as_symbol().is_some() && !part.args().iter().all(Term::names_a_process))
}
