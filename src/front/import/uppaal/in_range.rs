//! The property `in-range`: in no reachable state does UPPAAL meet a value or a subscript outside its range.
//!
//! The translation blocks each step with a fault. This property denies that such a step is otherwise enabled, with a
//! conjunct for each fault that is placed at the faulty expression. `loop-bound` does the same for loops that are cut short.

use itertools::Itertools;

use super::faults::{Check, Fault};
use super::lets::Lets;
use super::steps::{EdgeOf, Moment, Step, Steps};
use super::translator::Translator;
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::Span;
use crate::front::elaborate::elaborate;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Document, Property, Skipped, Sync, Transition};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::Rational;
use crate::model::{IN_RANGE, LOOP_BOUND, PropertyKind};

/// Where an expression is evaluated.
pub enum Site {
    /// The guard or the channel of an edge. `transition` has only the guards that confine its choices.
    Guard {
        automaton: usize,
        transition: Transition,
        channels: Vec<Sync>,
    },
    /// The updates of an edge. `transition` lacks the guards that exclude their faults.
    Updates {
        automaton: usize,
        transition: Transition,
    },
    Invariant {
        automaton: usize,
        location: Name,
    },
    Query(Name),
}

/// Faults that interval analysis has not ruled out, in the order in which they would happen.
pub struct Risk {
    pub site: Site,
    pub faults: Vec<Fault>,
}

/// A conjunct of `in-range`.
struct Denial {
    formula: Expr,
    /// The query that the fault is in, if it is in one.
    query: Option<Name>,
}

/// All that `in-range` or `loop-bound` is made of.
pub struct RangeCheck {
    check: Check,
    denials: Imported<Vec<Denial>>,
    witnesses: Vec<Name>,
    /// The size to which the check is confined, if other sizes are possible.
    size: Option<Rational>,
    span: Span,
}

impl Translator<'_> {
    /// Keeps those of `faults` that may happen for `in-range`.
    pub fn record(&mut self, faults: &[Fault], site: impl FnOnce() -> Site) {
        let may_happen = |fault: &&Fault| fault.is_possible || self.reading.is_size_set;
        let faults = faults.iter().filter(may_happen).cloned().collect_vec();
        if !faults.is_empty() {
            self.risks.push(Risk { site: site(), faults });
        }
    }

    /// `None` if it has no fault to deny. It needs the companions as automata.
    pub fn range_check(&self, check: Check) -> Option<RangeCheck> {
        let span = self.risks.iter().flat_map(|risk| &risk.faults).find(|fault| fault.check == check)?.span.clone();
        let mut steps = Steps::new(self);
        let denials = self.risks.iter().map(|risk| self.denials(&mut steps, risk, check)).flatten_ok().collect();
        Some(RangeCheck { check, denials, witnesses: steps.witnesses, size: self.checked_size(), span })
    }

    /// The file's size, unless N is settled anyway. At another, a number that should grow with N could give a false alarm.
    fn checked_size(&self) -> Option<Rational> {
        self.reading.has_many_sizes().then(|| self.written_size())
    }

    fn denials(&self, steps: &mut Steps, risk: &Risk, check: Check) -> Imported<Vec<Denial>> {
        let mut denials = Vec::new();
        for fault in risk.faults.iter().filter(|fault| fault.check == check) {
            let formula = fault.formula();
            let mut query = None;
            let cases = match &risk.site {
                Site::Guard { automaton, transition, channels } => {
                    vec![in_guard(steps, EdgeOf { automaton: *automaton, transition }, channels, &formula)]
                }
                Site::Updates { automaton, transition } => {
                    in_updates(steps, EdgeOf { automaton: *automaton, transition }, &formula)?
                }
                Site::Invariant { automaton, location } => self.in_invariant(steps, *automaton, location, &formula)?,
                Site::Query(name) => {
                    query = Some(name);
                    vec![Case { binders: Vec::new(), conditions: vec![formula] }]
                }
            };
            for case in cases {
                denials.push(Denial { formula: steps.admit(case.denied(&fault.span))?, query: query.cloned() });
            }
        }
        Ok(denials)
    }

    /// An invariant is evaluated after each step that enters its location, or changes what it reads.
    fn in_invariant(&self, steps: &mut Steps, automaton: usize, location: &Name, fault: &Expr) -> Imported<Vec<Case>> {
        let own = &self.document.automata[automaton].process;
        let bystander = own.as_ref().map(|own| steps.fresh(&Name::new(format!("other_{}", own.text), &own.span)));
        let process = bystander.as_ref().map(tree::named);
        let of_bystander = tree::substitute(fault, own.as_slice(), process.as_slice());
        let mut cases = Vec::new();
        let read = self.lets.names_in(fault);
        for edge in steps.edges() {
            let target = edge.transition.target.as_ref();
            if edge.automaton == automaton && target.is_some_and(|target| target.text == location.text) {
                let party = steps.party(edge);
                let process = party.own.as_ref().map(tree::named);
                let fault = tree::substitute(fault, own.as_slice(), process.as_slice());
                for step in steps.with(&party, &fault, Moment::AfterStep)? {
                    let fault = steps.before(&step, &fault, step.parties.len(), None)?;
                    cases.push(Case::of(steps, &step, fault));
                }
            }
            let mut written = edge.transition.updates.iter().filter_map(|update| tree::referent(&update.target));
            if written.any(|name| read.contains(name)) {
                let party = steps.party(edge);
                for step in steps.with(&party, &of_bystander, Moment::AfterStep)? {
                    let idle = bystander.as_ref().map(|process| (automaton, process));
                    let fault = steps.before(&step, &of_bystander, step.parties.len(), idle)?;
                    let mut case = Case::of(steps, &step, fault);
                    case.binders.extend(bystander.clone());
                    case.conditions.push(self.is_at(automaton, process.clone(), location));
                    case.conditions.push(steps.stands_by(&step, automaton, bystander.as_ref()));
                    cases.push(case);
                }
            }
        }
        Ok(cases)
    }
}

/// A guard is evaluated to learn whether there is a step, so it needs no partner.
fn in_guard(steps: &mut Steps, edge: EdgeOf, channels: &[Sync], fault: &Expr) -> Case {
    let party = steps.party(edge);
    let conditions = vec![party.enabled.clone(), steps.is_considered(&party, channels), party.renamed(fault)];
    Case { binders: party.binders, conditions }
}

fn in_updates(steps: &mut Steps, edge: EdgeOf, fault: &Expr) -> Imported<Vec<Case>> {
    let party = steps.party(edge);
    let fault = party.renamed(fault);
    let receives = edge.transition.sync.as_ref().is_some_and(|sync| !sync.sends);
    let mut cases = Vec::new();
    for step in steps.with(&party, &fault, Moment::DuringEdge)? {
        let earlier = if receives { step.parties.len() - 1 } else { 0 };
        let fault = steps.before(&step, &fault, earlier, None)?;
        cases.push(Case::of(steps, &step, fault));
    }
    Ok(cases)
}

/// One way for a fault to happen: some processes satisfy all the conditions.
struct Case {
    binders: Vec<Name>,
    conditions: Vec<Expr>,
}

impl Case {
    fn of(steps: &mut Steps, step: &Step, fault: Expr) -> Self {
        let binders = step.parties.iter().flat_map(|party| &party.binders).cloned().collect();
        Self { binders, conditions: vec![steps.enabled(step), fault] }
    }

    /// The formula that says that it does not happen, to be blamed on the text at `span`.
    fn denied(self, span: &Span) -> Expr {
        let happens = tree::placed(tree::all(self.conditions, span), span);
        tree::forall(&self.binders, happens.negation())
    }
}

impl RangeCheck {
    /// Adds the property after the queries of `document`. If it cannot be stated, it is reported as skipped.
    pub fn add_to(self, document: &mut Document, lets: &Lets) {
        let name = Name::new(if self.check == Check::InRange { IN_RANGE } else { LOOP_BOUND }, &self.span);
        let note = self.note();
        match self.extend(document, &name, lets) {
            Ok(None) => return,
            Ok(Some(extended)) => *document = extended,
            Err(error) => document.skipped.push(Skipped { name: name.clone(), reason: error.message().to_owned() }),
        }
        document.notes.push(tree::note(note, &name.span));
    }

    /// Tells the user why there is such a property.
    fn note(&self) -> String {
        match (self.check, &self.size) {
            (Check::LoopBound, _) => format!(
                "this loop has no plain bound, and is followed for {MAX_UNROLLED} rounds at least; `{LOOP_BOUND}` says \
                 whether that is enough"
            ),
            (Check::InRange, Some(size)) => format!(
                "UPPAAL stops at a range error, and `{IN_RANGE}` says whether there is one with the file's N = {size}; \
                 at other sizes, ranges are not enforced"
            ),
            (Check::InRange, None) => format!(
                "UPPAAL stops at a range error, and `{IN_RANGE}` says whether there is one; other verdicts cover the \
                 runs that have none"
            ),
        }
    }

    /// `document` with the property, unless that has nothing to deny.
    fn extend(self, document: &Document, name: &Name, lets: &Lets) -> Imported<Option<Document>> {
        let is_asked = |query: &Name| document.properties.iter().any(|property| property.name.text == query.text);
        let mut denials = self.denials?;
        denials.retain(|denial| denial.query.as_ref().is_none_or(is_asked));
        if denials.is_empty() {
            return Ok(None);
        }
        let formula = tree::all(denials.into_iter().map(|denial| denial.formula), &name.span);
        let mut extended = document.clone();
        let mut witnesses = tree::mentioned(&self.witnesses, &formula);
        // The other added property may have the same ones.
        witnesses.retain(|witness| document.parameters.iter().all(|parameter| parameter.name.text != witness.text));
        extended.parameters.extend(witnesses.into_iter().map(|witness| tree::variable(witness, Vec::new(), "int")));
        extended.properties.push(Property { name: name.clone(), kind: PropertyKind::Property, formula });
        lets.attach(&mut extended);
        elaborate(&extended)?;
        Ok(Some(extended))
    }
}
