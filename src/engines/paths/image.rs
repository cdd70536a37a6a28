//! What is known of a process on a stretch of a path: where the ways in, and then time, can take it.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::base::minimise::minimal_subset;
use crate::kernel::semantics::{Choice, Semantics};
use crate::kernel::{Processes, Query, Window};
use crate::logic::{Frame, Inexact, Literals, Op, Term, implicant, project};
use crate::model::{Automaton, OWN, Role, Variable};

/// Convex pieces in the description of one stretch. With more, nothing is known of it.
const MAX_CASES: usize = 32;

/// One location with no assertion, or several that lie on a cycle. The process that is there is slot 0.
pub struct Stretch<'a> {
    pub semantics: &'a Semantics<'a>,
    pub automaton: &'a Automaton,
    pub locations: &'a [usize],
    /// The assertions, and the lemmas of earlier stretches.
    pub known: &'a [Term],
    pub budget: &'a Budget,
}

impl<'a> Stretch<'a> {
    /// Forgets cells until no step can change the rest: other processes take any number of steps meanwhile.
    pub fn lemma(&self) -> Result<Term, GaveUp> {
        let jump = Choice::new(self.semantics, self.semantics.transitions.clone());
        let mut cells = self.cells();
        loop {
            let reached = match self.reached(&jump, &cells) {
                Err(GaveUp::TooLarge) => Term::truth(true),
                reached => reached?,
            };
            let undisturbed = self.undisturbed(&jump, &reached, &cells)?;
            if undisturbed.len() == cells.len() {
                return Ok(self.inside().implies(&reached).fill_slots(&[Term::bound(OWN)]).closed());
            }
            cells = undisturbed;
        }
    }

    /// The shared cells and the process's own, but for its location.
    fn cells(&self) -> Vec<Term> {
        let is_followed = |variable: &&Variable| {
            let is_in_view = variable.role != Role::Input && (variable.rank == 0 || self.automaton.replicated);
            // On a cycle, time passes at one rate after another, which one delay does not cover.
            is_in_view && variable.id != self.automaton.location && !(variable.continuous && self.locations.len() > 1)
        };
        let variables = self.semantics.model.variables.iter().filter(is_followed);
        variables.map(|variable| variable.read(vec![Term::slot(0); variable.rank])).collect()
    }

    /// The values of `cells` at the start or on entry, and after any time from then on.
    fn reached(&self, jump: &Choice, cells: &[Term]) -> Result<Term, GaveUp> {
        let inside = self.inside();
        let at_start = self.image(&self.semantics.initial.and(&inside), 0, cells, cells)?;
        let on_entry = self.after(jump, &inside.not(), cells)?;
        let mut reached = at_start.or(&on_entry);
        for delay in &self.semantics.delays {
            let delay = Choice::new(self.semantics, vec![delay.clone()]);
            reached = self.after(&delay, &inside.and(&reached), cells)?;
        }
        Ok(reached)
    }

    /// That the process is on the stretch.
    fn inside(&self) -> Term {
        self.automaton.is_among(self.locations).bind(&[OWN], &[Term::slot(0)])
    }

    /// An empty query that instantiates quantifiers at the process, and at so many witnesses.
    fn query(&self, witnesses: usize) -> Query<'a> {
        let named = [Term::slot(0)].into_iter().chain((0..witnesses).map(Term::witness));
        Query::empty(self.semantics, Processes::Window(Window::over(named.collect())), self.budget)
    }

    /// Those of `cells` that no step changes where `reached` holds, unless it takes the process off the stretch.
    fn undisturbed(&self, jump: &Choice, reached: &Term, cells: &[Term]) -> Result<Vec<Term>, GaveUp> {
        let (possible, witnesses) = jump.possible_with_witnesses();
        let inside = self.inside();
        let stays = [possible, jump.after(&inside), inside, reached.clone()];
        let mut query = self.query(witnesses);
        for fact in self.semantics.legal.iter().chain(self.known).chain(&stays) {
            query.assert(fact)?;
        }
        let mut undisturbed = Vec::new();
        for cell in cells {
            let changes = query.ground(&jump.after(cell).differs(cell))?;
            if !query.is_sat(&[changes])? {
                undisturbed.push(cell.clone());
            }
        }
        Ok(undisturbed)
    }

    /// The values of `cells` after a `step` that starts where `before` holds and ends on the stretch.
    fn after(&self, step: &Choice, before: &Term, cells: &[Term]) -> Result<Term, GaveUp> {
        let (possible, witnesses) = step.possible_with_witnesses();
        let condition =
            Term::all(self.known.iter().cloned().chain([possible, before.clone(), step.after(&self.inside())]));
        let values = cells.iter().map(|cell| step.after(cell)).collect_vec();
        self.image(&condition, witnesses, cells, &values)
    }

    /// A formula about `cells` that holds for all `values` which `condition` allows.
    ///
    /// This is quantifier elimination by model-based projection: each model gives a convex case, which is then blocked.
    fn image(&self, condition: &Term, witnesses: usize, cells: &[Term], values: &[Term]) -> Result<Term, GaveUp> {
        let result = |cell: &Term| {
            let variable = self.semantics.variable_of(cell).expect("a cell reads a variable");
            Term::read(variable.symbol_in(Frame::Image), cell.sort(), cell.args().iter().cloned())
        };
        let results = cells.iter().map(result).collect_vec();
        let defined = results.iter().zip(values).map(|(result, value)| result.equals(value));
        let mut query = self.query(witnesses);
        let facts = self.semantics.legal.iter().cloned().chain([condition.clone()]).chain(defined);
        let formula = query.ground(&Term::all(facts))?;
        query.solver.assert(&formula);
        let is_unknown = |part: &Term| matches!(part.op(), Op::Read(_) | Op::Witness(_)) && !results.contains(part);
        let mut cases = Vec::new();
        while query.is_sat(&[])? {
            if cases.len() == MAX_CASES {
                return Err(GaveUp::TooLarge);
            }
            let mut model = query.solver.model();
            let mut literals = Literals::default();
            implicant(&formula, &mut model, &mut literals);
            let literals = project(Vec::from_iter(literals), is_unknown, Inexact::Relaxed, &mut model);
            query.solver.assert(&Term::all(literals.clone()).not());
            let as_cell = &mut |part: &Term| results.iter().position(|result| result == part).map(|k| cells[k].clone());
            cases.push(literals.iter().map(|literal| literal.rewrite(as_cell)).collect());
        }
        self.simplest(cases)
    }

    /// The disjunction of `cases`, without the literals and the cases that add nothing on the stretch.
    fn simplest(&self, mut cases: Vec<Vec<Term>>) -> Result<Term, GaveUp> {
        let mut query = self.query(0);
        for fact in self.semantics.legal.iter().chain([&self.inside()]) {
            query.assert(fact)?;
        }
        let joined = |cases: &[Vec<Term>]| Term::any(cases.iter().map(|case| Term::all(case.iter().cloned())));
        let whole = joined(&cases);
        for case in &mut cases {
            *case = minimal_from_the_end(case, |rest| Ok(!query.is_sat(&[rest, &[whole.not()]].concat())?))?;
        }
        let needed = minimal_from_the_end(&cases, |rest| Ok(!query.is_sat(&[whole.clone(), joined(rest).not()])?))?;
        Ok(joined(&needed))
    }
}

/// [`minimal_subset`], with later items going first.
fn minimal_from_the_end<T: Clone>(
    items: &[T],
    suffice: impl FnMut(&[T]) -> Result<bool, GaveUp>,
) -> Result<Vec<T>, GaveUp> {
    let mut kept = minimal_subset(&items.iter().rev().cloned().collect_vec(), suffice)?;
    kept.reverse();
    Ok(kept)
}
