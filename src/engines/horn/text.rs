//! Horn clauses in the form of CHC-COMP: no functions but the relations, and only variables as their arguments.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::clauses::{Application, Clause, System};
use crate::kernel::semantics::Semantics;
use crate::logic::smtlib::{self, Names, Sexp, Vocabulary, built_in_sort, comment};
use crate::logic::{Frame, Op, Sort, Symbol, Term};

/// The relation that holds if a property is broken.
const BROKEN: &str = "Broken";
const VARIABLES_IN_A_LINE: usize = 4;

pub fn relation_name(width: usize) -> String {
    format!("Inv{width}")
}

/// A value that is no part of the model.
pub fn unknown(semantics: &Semantics, number: usize, sort: Sort) -> Term {
    Term::read(Symbol { id: (semantics.symbols.len() + number) as u32, frame: Frame::NOW }, sort, [])
}

impl Display for System<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        writeln!(out, "; Relational invariants over up to {} distinct processes.", self.relations.len())?;
        let sizes = if self.semantics.model.has_processes() { " for every N that the model allows" } else { "" };
        writeln!(out, "; sat: the properties hold{sizes}. unsat: no such invariant shows it, which is not a bug.")?;
        writeln!(out, "(set-logic HORN)")?;
        for (width, arguments) in (1..).zip(&self.relations) {
            let meaning = arguments.iter().map(|argument| self.describe(argument)).join("\n");
            let sorts = arguments.iter().map(|argument| built_in_sort(argument.sort())).join(" ");
            write!(out, "\n{}", comment(&format!("The arguments:\n{meaning}")))?;
            writeln!(out, "(declare-fun {} ({sorts}) Bool)", relation_name(width))?;
        }
        // The format wants exactly one query, as the last clause. Any other number go through one more relation.
        let has_one_query = self.clauses.iter().filter(|clause| clause.head.is_none()).count() == 1;
        let failure = if has_one_query { "false" } else { BROKEN };
        if !has_one_query {
            writeln!(out, "\n; Some property is broken.\n(declare-fun {BROKEN} () Bool)")?;
        }
        for clause in &self.clauses {
            writeln!(out, "\n{}{}", comment(&clause.title), Flat::new(self).clause(clause, failure))?;
        }
        if !has_one_query {
            writeln!(out, "\n; The query, which must bind a variable.")?;
            writeln!(out, "(assert (forall ((unused Bool)) (=> {BROKEN} false)))")?;
        }
        writeln!(out, "\n(check-sat)")
    }
}

impl System<'_> {
    /// A cell, an id or an equation between them, for comments and for the names of variables.
    fn describe(&self, term: &Term) -> String {
        let mut parts = term.args().iter().map(|part| self.describe(part));
        match (term.op(), self.semantics.variable_of(term)) {
            (_, Some(variable)) if variable.rank == 0 => variable.name.clone(),
            (_, Some(variable)) => format!("{}[{}]", variable.name, parts.join(",")),
            (Op::Slot(slot), _) => format!("p{}", slot + 1),
            (Op::Size, _) => "N".to_owned(),
            (Op::Value(value), _) => self.semantics.model.show(value, term.sort()),
            (Op::Eq, _) => parts.join("="),
            _ => "v".to_owned(),
        }
    }
}

/// One clause, with a variable for each cell.
struct Flat<'a> {
    system: &'a System<'a>,
    names: Names,
    /// Each is a read with no subscripts.
    variables: IndexMap<Term, String>,
    flattened: FxHashMap<Term, Term>,
    /// For each array, its cells so far.
    cells: FxHashMap<Symbol, Vec<Cell>>,
    /// What ties the variables to what they stand for.
    facts: Vec<Term>,
}

/// A cell of an array, and the variable that stands for it.
struct Cell {
    subscripts: Vec<Term>,
    variable: Term,
}

/// Where in a clause a relation is applied.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Body,
    Head,
}

impl Vocabulary for Flat<'_> {
    fn name(&self, term: &Term) -> Option<&str> {
        self.variables.get(term).map(String::as_str)
    }
}

impl<'a> Flat<'a> {
    fn new(system: &'a System<'a>) -> Self {
        Self {
            system,
            names: Names::default(),
            variables: IndexMap::new(),
            flattened: FxHashMap::default(),
            cells: FxHashMap::default(),
            facts: Vec::new(),
        }
    }

    /// `failure` is the head of a clause that breaks a property.
    fn clause(mut self, clause: &Clause, failure: &str) -> Sexp {
        let mut premises = clause.body.iter().map(|application| self.apply(application, Side::Body)).collect_vec();
        let constraint = self.flatten(&clause.constraint);
        let head = clause.head.as_ref().map_or(Sexp::atom(failure), |head| self.apply(head, Side::Head));
        let slots = (0..clause.processes).map(|slot| self.flatten(&Term::slot(slot))).collect_vec();
        if let Some(size) = self.flattened.get(&Term::size()) {
            self.facts.extend(slots.iter().map(|slot| slot.at_most(size)));
        }
        let facts = self.facts.iter().cloned().chain([Term::distinct(&slots), constraint]);
        premises.extend(facts.flat_map(|fact| fact.conjuncts()).unique().map(|fact| smtlib::print(&fact, &self)));
        let declare = |(variable, name): (&Term, &String)| format!("({name} {})", built_in_sort(variable.sort()));
        let declarations = self.variables.iter().map(declare).collect_vec();
        let variables = declarations.chunks(VARIABLES_IN_A_LINE).map(|line| Sexp::atom(line.join(" ")));
        let body = if premises.is_empty() { Sexp::atom(true) } else { Sexp::joined("and", premises) };
        Sexp::apply("assert", [Sexp::apply("forall", [Sexp::list(variables), Sexp::apply("=>", [body, head])])])
    }

    /// The application, with a variable for each argument. Those of the head are its own, and have primed names.
    fn apply(&mut self, application: &Application, side: Side) -> Sexp {
        let system = self.system;
        let mut names = Vec::new();
        for (argument, formal) in application.arguments.iter().zip(&system.relations[application.width - 1]) {
            let value = self.flatten(argument);
            let variable = match side {
                Side::Body if self.variables.contains_key(&value) => value,
                Side::Body => self.variable_for(&value, &system.describe(argument), formal.sort()),
                Side::Head => self.variable_for(&value, &format!("{}'", system.describe(formal)), formal.sort()),
            };
            if side == Side::Body {
                self.flattened.insert(argument.clone(), variable.clone());
            }
            names.push(self.variables[&variable].clone());
        }
        Sexp::apply(&relation_name(application.width), [Sexp::atom(names.join(" "))])
    }

    /// A new variable that equals `value`.
    fn variable_for(&mut self, value: &Term, name: &str, sort: Sort) -> Term {
        let variable = self.variable(name, if sort.is_id() { Sort::Id } else { sort });
        self.facts.push(variable.equals(value));
        variable
    }

    fn variable(&mut self, name: &str, sort: Sort) -> Term {
        let variable = Term::read(Symbol { id: self.variables.len() as u32, frame: Frame::NOW }, sort, []);
        self.variables.insert(variable.clone(), self.names.for_user(name));
        variable
    }

    /// `term` with a variable in place of each cell, each process and N.
    fn flatten(&mut self, term: &Term) -> Term {
        if let Some(known) = self.flattened.get(term) {
            return known.clone();
        }
        let flat = match term.op() {
            // Where all processes are alike, the named ones may as well be the first.
            Op::Slot(slot) if self.system.symmetric => Term::id(*slot as usize + 1),
            Op::Slot(_) | Op::Witness(_) | Op::Size | Op::Read(_) => self.cell(term),
            _ => term.map_args(|arg| self.flatten(arg)),
        };
        self.flattened.insert(term.clone(), flat.clone());
        flat
    }

    /// A new variable for `term`. By Ackermann's reduction, it equals that of each cell with the same subscripts.
    fn cell(&mut self, term: &Term) -> Term {
        let subscripts = term.args().iter().map(|subscript| self.flatten(subscript)).collect_vec();
        let variable = self.variable(&self.system.describe(term), term.sort());
        self.restrict_to_type(&variable, term);
        if let Some(array) = term.as_symbol()
            && !subscripts.is_empty()
        {
            let others = self.cells.entry(array).or_default();
            for other in others.iter() {
                let is_same_cell = Term::all(other.subscripts.iter().zip(&subscripts).map(|(a, b)| a.equals(b)));
                self.facts.push(is_same_cell.implies(&other.variable.equals(&variable)));
            }
            others.push(Cell { subscripts, variable: variable.clone() });
        }
        variable
    }

    /// States of `variable` what the type of `term` promises. In the clauses, enums and ids are plain integers.
    fn restrict_to_type(&mut self, variable: &Term, term: &Term) {
        let sort = term.sort();
        if let Sort::Enum { size, .. } = sort {
            let members = (0..size as usize).map(|member| variable.equals(&Term::member(sort, member)));
            self.facts.push(Term::any(members));
        }
        if term.names_a_process() {
            self.facts.push(Term::none().less(variable));
        }
        // Where all processes are alike, ids are only compared for equality, and their range says nothing.
        if sort == Sort::Index && !self.system.symmetric && *term != Term::size() {
            let size = self.flatten(&Term::size());
            self.facts.extend([Term::none().at_most(variable), variable.at_most(&size)]);
        }
        if let Some(declared) = self.system.semantics.variable_of(term) {
            self.facts.push(declared.admits(variable));
        }
    }
}
