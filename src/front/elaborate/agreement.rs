//! Parties to a label that write the same cell: they move only if they give it the same value.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Checked, Elaborator};
use crate::logic::{BinderId, Sort, Term};
use crate::model::{CELL, Fact, Role, Transition, Update, VariableId, value_after};

impl Elaborator<'_> {
    /// Adds guards that say that no party is overruled. `parties` has the updates of each, which `step` has in a row.
    pub(super) fn require_agreement(&mut self, step: &mut Transition, parties: &[Vec<Update>]) -> Checked<()> {
        let mut writers: IndexMap<VariableId, Vec<&[Update]>> = IndexMap::new();
        for updates in parties {
            for variable in updates.iter().map(|update| update.variable).unique() {
                writers.entry(variable).or_default().push(updates);
            }
        }
        for (variable, mut writers) in writers {
            // The last to write a cell has its way.
            writers.pop();
            if writers.is_empty() {
                continue;
            }
            let variable = &self.model.variables[variable];
            let cell = variable.read(variable.any_cell());
            let outcome = value_after(&step.updates, &cell);
            for updates in writers {
                let agrees = self.same_value(value_after(updates, &cell), outcome.clone(), step)?;
                let formula = Term::forall(&CELL, writes(updates, &cell).implies(&agrees));
                step.guards.push(Fact { formula, span: step.span.clone() });
            }
        }
        Ok(())
    }

    /// What all processes do together, given the `updates` of the process `each`.
    ///
    /// Their own cells do not meet. For a global, the step chooses one process to write it, and the others must agree.
    pub(super) fn of_all_processes(
        &mut self,
        step: &mut Transition,
        updates: Vec<Update>,
        each: BinderId,
    ) -> Checked<Vec<Update>> {
        let (of_globals, mut result): (Vec<_>, Vec<_>) =
            updates.into_iter().partition(|update| update.subscripts.is_empty());
        for update in &mut result {
            update.binders.push(each);
        }
        for global in of_globals.iter().map(|update| update.variable).unique() {
            let cell = self.model.variables[global].read([]);
            let name = format!("writer of {}", self.model.variables[global].name);
            let choice = self.new_variable(name, &step.span, Sort::Index, 0, Role::Input);
            self.sign_as_one_of(choice, each);
            step.choices.push(choice);
            let writer = self.model.variables[choice].read([]);
            let by_writer = |term: &Term| term.bind(&[each], std::slice::from_ref(&writer));

            let writes_it = writes(&of_globals, &cell);
            let value = value_after(&of_globals, &cell);
            let agrees = by_writer(&writes_it).and(&self.same_value(by_writer(&value), value, step)?);
            let formula = writer
                .is_process()
                .and(&self.well_typed(&self.model.variables[choice]))
                .and(&Term::forall(&[each], writes_it.implies(&agrees)));
            step.guards.push(Fact { formula, span: step.span.clone() });
            let own = of_globals.iter().filter(|update| update.variable == global);
            result.extend(own.map(|update| update.map_terms(by_writer)));
        }
        Ok(result)
    }

    /// `a = b`, paid for against the limit on expansion.
    fn same_value(&mut self, a: Term, b: Term, step: &Transition) -> Checked<Term> {
        let sides = [a, b];
        self.spend(sides.iter().map(Term::weight).sum(), &step.span)?;
        self.spend_on_cases(&sides, &step.span)?;
        Ok(sides[0].equals(&sides[1]))
    }
}

/// The formula that says that one of `updates` writes `cell`.
fn writes(updates: &[Update], cell: &Term) -> Term {
    let variable = cell.as_symbol().expect("a cell reads a variable").id as VariableId;
    Term::any(updates.iter().filter(|update| update.variable == variable).map(|update| update.writes(cell.args())))
}
