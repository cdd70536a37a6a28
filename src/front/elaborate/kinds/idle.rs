//! The facts that keep each kind to its own ids: what pointers may hold, and what becomes of idle cells.

use super::IDLE;
use crate::front::elaborate::{Checked, Elaborator};
use crate::front::syntax::ast::Document;
use crate::logic::{Rational, Sort, Term};
use crate::model::{CELL, Fact, KindId, Location, OWN, Rate, Role, Variable};

impl<'a> Elaborator<'a> {
    /// States what the kinds are: their ranges, what pointers may hold, and what becomes of idle cells.
    pub fn restrict_kinds(&mut self, document: &'a Document) -> Checked<()> {
        if !self.model.kinds.are_several() {
            return Ok(());
        }
        self.bound_sizes(document)?;
        for kind in 0..self.model.kinds.all.len() {
            self.add_idle_location(kind);
        }
        for variable in self.model.variables.clone() {
            let fact = |formula: Term| (!formula.is_true()).then(|| Fact { formula, span: variable.span.clone() });
            let typed = fact(self.well_typed(&variable));
            let idle = fact(self.pins_idle_cells(&variable));
            if variable.role == Role::Constant {
                self.model.assumptions.extend(typed.into_iter().chain(idle));
                continue;
            }
            // An idle clock runs on, so that all cells of a clock have one rate. Of other idle cells, the constraint
            // spares inference a lemma, and the initial condition spares enumeration their other values.
            self.model.constraints.extend(typed.into_iter().chain(idle.clone().filter(|_| !variable.continuous)));
            self.model.initial.extend(idle);
        }
        Ok(())
    }

    fn add_idle_location(&mut self, kind: KindId) {
        let model = &mut self.model;
        // A cell that must fall would stop time on reaching the floor of its type.
        let must_fall = |variable: &&Variable| variable.rate.upper.as_ref().is_some_and(|upper| upper.sign().is_lt());
        let own = model.variables.iter().filter(|variable| model.kinds.subscripts(variable.id) == [kind]);
        let halted = own.filter(|variable| variable.floor.is_some()).filter(must_fall);
        let flows = halted.map(|variable| (variable.id, Rate::exactly(Rational::ZERO))).collect();

        let automaton = &mut model.automata[model.kinds.all[kind].automaton];
        let place = &model.variables[automaton.location];
        automaton.locations.push(Location {
            name: IDLE.to_owned(),
            span: place.span.clone(),
            occupied: place.read([Term::bound(OWN)]).equals(&model.kinds.idle_value(place)),
            invariants: Vec::new(),
            stops: Vec::new(),
            flows,
        });
    }

    /// That the subscripts in `CELL` name a cell of `variable` that is not idle.
    fn is_in_use(&self, variable: &Variable) -> Term {
        let kinds = &self.model.kinds;
        let subscripts = kinds.subscripts(variable.id).iter().zip(variable.any_cell());
        Term::all(subscripts.map(|(&kind, subscript)| kinds.contains(kind, &subscript)))
    }

    /// That `variable`, if it is a pointer or a location, holds only values of its type.
    pub fn well_typed(&self, variable: &Variable) -> Term {
        let kinds = &self.model.kinds;
        let cell = variable.read(variable.any_cell());
        let admitted = match (kinds.target(variable.id), kinds.idle_location(variable.sort)) {
            (Some(kind), _) => kinds.admits(kind, &cell),
            (_, Some(idle)) => cell.differs(&idle),
            _ => Term::truth(true),
        };
        Term::forall(&CELL, self.is_in_use(variable).implies(&admitted))
    }

    /// That the idle cells of `variable` hold one value, so that they make no further states.
    fn pins_idle_cells(&self, variable: &Variable) -> Term {
        // Such values have no names.
        if matches!(variable.sort, Sort::Data(_)) {
            return Term::truth(true);
        }
        let is_pinned = variable.read(variable.any_cell()).equals(&self.model.kinds.idle_value(variable));
        Term::forall(&CELL, self.is_in_use(variable).or(&is_pinned))
    }
}
