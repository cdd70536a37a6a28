//! One SMT-LIB file as it is written, with what its defined functions mean.
//!
//! Each quantifier becomes two functions, `f` for the quantified formula and `f.for` for its body, so
//! the terms that the file holds have no quantifier in them, and an instance is one application. A count
//! becomes two functions likewise, of which the first is only declared.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::kernel::semantics::Semantics;
use crate::logic::smtlib::{self, Names, Sexp, Vocabulary, built_in_sort, comment};
use crate::logic::{BinderId, Frame, Op, Sort, Symbol, Term};
use crate::model::{Role, Variable};

/// The parameters of a defined function are binders 0, 1, ...
#[derive(Clone)]
enum Meaning {
    IsProcess,
    Defined(Term),
    /// `body` holds for all values of its last `width` arguments.
    Forall {
        body: Symbol,
        width: usize,
    },
    /// The number of processes for which `body` holds, as its last argument.
    Count {
        body: Symbol,
    },
}

/// The text of a script so far, with the names and the meanings of what it declares.
#[derive(Clone)]
pub struct Script<'s> {
    pub semantics: &'s Semantics<'s>,
    pub text: String,
    /// Whether it multiplies variables.
    pub has_products: bool,
    names: Names,
    functions: FxHashMap<Symbol, String>,
    /// The names of processes, members and `N`.
    constants: FxHashMap<Term, String>,
    sorts: FxHashMap<Sort, String>,
    meanings: FxHashMap<Symbol, Meaning>,
    /// By width and body. A count has the width 0.
    quantifiers: FxHashMap<(usize, Term), Symbol>,
    /// For an array whose type restricts it: that every cell is within the type.
    types: FxHashMap<Symbol, Term>,
    is_process: Symbol,
}

impl Vocabulary for Script<'_> {
    fn name(&self, term: &Term) -> Option<&str> {
        match term.op() {
            Op::Read(symbol) => self.functions.get(symbol),
            _ => self.constants.get(term),
        }
        .map(String::as_str)
    }
}

fn parameters(count: usize) -> Vec<Term> {
    (0..count as BinderId).map(Term::bound).collect()
}

impl<'s> Script<'s> {
    /// Declares the processes, the types and the state.
    pub fn new(semantics: &'s Semantics<'s>) -> Self {
        let is_process = Symbol { id: semantics.symbols.len() as u32, frame: Frame::NOW };
        let mut script = Self {
            semantics,
            text: "(set-logic ALL)\n".to_owned(),
            has_products: false,
            names: Names::default(),
            functions: FxHashMap::default(),
            constants: FxHashMap::default(),
            sorts: FxHashMap::default(),
            meanings: FxHashMap::default(),
            quantifiers: FxHashMap::default(),
            types: FxHashMap::default(),
            is_process,
        };
        script.constants.insert(Term::size(), script.names.own("N"));
        script.constants.insert(Term::none(), script.names.own("none"));
        script.functions.insert(is_process, script.names.own("is_process"));
        script.meanings.insert(is_process, Meaning::IsProcess);
        // A model with no processes may still assume something of N.
        let model = semantics.model;
        if model.has_processes() || model.assumptions.iter().any(|assumption| assumption.formula.has_size()) {
            script.section("The processes are 1 to N, for any N.");
            if model.kinds.are_several() {
                let kinds = model.kinds.all.iter().map(|kind| &kind.name).join(", ");
                script.text += &comment(&format!(
                    "The kinds share these ids, in the order {kinds}. A constant holds the last id of each but the last.\n\
                     In the automata of the other kinds, a process stays in a location of no meaning."
                ));
            }
            script.text += "(declare-const N Int)\n(assert (<= 1 N))\n(define-fun none () Int 0)\n";
            script.text += "(define-fun is_process ((i Int)) Bool (and (<= 1 i) (<= i N)))\n";
            script.section("The parameters and the state. An array holds arbitrary values outside 1 to N.");
        } else {
            script.section("The parameters and the state.");
        }
        for variable in semantics.model.variables.iter().filter(|variable| variable.role != Role::Input) {
            script.declare(variable, variable.symbol(0));
        }
        script
    }

    pub fn section(&mut self, title: &str) {
        self.text += "\n";
        self.text += &comment(title);
    }

    fn command(&mut self, head: &str, argument: Sexp) {
        self.text += &format!("{}\n", Sexp::apply(head, [argument]));
    }

    /// `formula` holds no quantifier.
    pub fn assert(&mut self, formula: &Term) {
        self.declare_reads(formula);
        self.command("assert", smtlib::print(formula, self));
    }

    pub fn declare_process(&mut self, process: &Term, name: &'static str) {
        if !self.constants.contains_key(process) {
            let name = self.names.own(name);
            self.text += &format!("(declare-const {name} Int) (assert (is_process {name}))\n");
            self.constants.insert(process.clone(), name);
        }
    }

    /// Declares the member of a region, which is `none` or any process if the region is empty.
    pub fn declare_member(&mut self, member: &Term) {
        let name = self.names.own("member");
        self.text += &format!("(declare-const {name} Int) (assert (<= none {name} N))\n");
        self.functions.insert(member.as_symbol().expect("a member is a read"), name);
    }

    /// The name of `sort`, which is declared when it is first needed.
    fn sort(&mut self, sort: Sort) -> String {
        if let Some(known) = self.sorts.get(&sort) {
            return known.clone();
        }
        let model = self.semantics.model;
        let name = match sort {
            Sort::Enum { id: Some(id), .. } => {
                let declared = &model.enums[id as usize];
                let name = self.names.for_user(&format!("{}.type", declared.name));
                let members = declared.members.iter().map(|member| self.names.for_user(member)).collect_vec();
                let constructors = Sexp::list(members.iter().map(|member| Sexp::list([Sexp::atom(member)])));
                self.command(&format!("declare-datatypes (({name} 0))"), Sexp::list([constructors]));
                self.constants.extend((0..).map(|k| Term::member(sort, k)).zip(members));
                name
            }
            Sort::Data(id) => {
                let name = self.names.for_user(&format!("{}.type", model.data_types[id as usize]));
                self.text += &format!("(declare-sort {name} 0)\n");
                name
            }
            _ => built_in_sort(sort).to_owned(),
        };
        self.sorts.insert(sort, name.clone());
        name
    }

    /// Declares `variable` as `symbol`, and asserts what its type promises.
    fn declare(&mut self, variable: &Variable, symbol: Symbol) {
        let wanted =
            if symbol.frame == Frame::NOW { variable.name.clone() } else { format!("{}' outside", variable.name) };
        let name = self.names.for_user(&wanted);
        let sort = self.sort(variable.sort);
        self.text += &format!("(declare-fun {name} ({}) {sort})\n", vec!["Int"; variable.rank].join(" "));
        self.functions.insert(symbol, name);
        let cell = Term::read(symbol, variable.sort, parameters(variable.rank));
        let within_type = variable.promises(&cell);
        if variable.rank > 0 && !within_type.is_true() {
            let always = self.quantifier(&format!("{wanted}.in_range"), 0, variable.rank, within_type);
            self.types.insert(symbol, Term::read(always, Sort::Bool, []));
            self.assert(&Term::read(always, Sort::Bool, []));
        } else if variable.sort == Sort::Index {
            self.assert(&within_type);
        }
    }

    fn declare_reads(&mut self, term: &Term) {
        self.has_products |= term.has_product();
        for part in term.collect(|_| true) {
            self.sort(part.sort());
            if let Some(symbol) = part.as_symbol().filter(|symbol| !self.functions.contains_key(symbol)) {
                self.declare(self.semantics.variable(symbol).expect("all else is defined first"), symbol);
            }
        }
    }

    /// Its symbol comes after those of the semantics.
    fn new_function(&mut self, name: &str, meaning: Meaning) -> Symbol {
        let symbol = Symbol { id: self.is_process.id + self.meanings.len() as u32, frame: Frame::NOW };
        self.functions.insert(symbol, self.names.for_user(name));
        self.meanings.insert(symbol, meaning);
        symbol
    }

    fn sorted_variables(&mut self, parameters: &[Term]) -> String {
        let declare = |parameter: &Term| {
            let Op::Bound(position) = parameter.op() else { unreachable!("parameters are binders") };
            let letter = ["i", "j", "k", "l", "m"][*position as usize % 5];
            format!("({} Int)", self.constants.entry(parameter.clone()).or_insert_with(|| self.names.own(letter)))
        };
        format!("({})", parameters.iter().map(declare).join(" "))
    }

    /// `body` holds no quantifier, and its free binders are the first `arity`.
    pub fn define(&mut self, name: &str, arity: usize, sort: Sort, body: Term) -> Symbol {
        self.declare_reads(&body);
        let variables = self.sorted_variables(&parameters(arity));
        let printed_sort = self.sort(sort);
        let printed = smtlib::print_as(&body, sort, self);
        let symbol = self.new_function(name, Meaning::Defined(body));
        self.command(&format!("define-fun {} {variables} {printed_sort}", self.functions[&symbol]), printed);
        symbol
    }

    /// A function of `outer` ids that says that `body` holds for all values of `width` more.
    fn quantifier(&mut self, name: &str, outer: usize, width: usize, body: Term) -> Symbol {
        let key = (width, body.clone());
        if let Some(&known) = self.quantifiers.get(&key) {
            return known;
        }
        let all = parameters(outer + width);
        let body = self.define(&format!("{name}.for"), all.len(), Sort::Bool, body);
        let symbol = self.new_function(name, Meaning::Forall { body, width });
        let free = self.sorted_variables(&all[..outer]);
        let inner = self.sorted_variables(&all[outer..]);
        let applied = smtlib::print(&Term::read(body, Sort::Bool, all), self);
        let head = format!("define-fun {} {free} Bool", self.functions[&symbol]);
        self.command(&head, Sexp::apply(&format!("forall {inner}"), [applied]));
        self.quantifiers.insert(key, symbol);
        symbol
    }

    /// An application of the function that stands for `count`.
    fn count(&mut self, name: &str, binder: BinderId, body: &Term) -> Term {
        let body = self.without_quantifiers(&format!("{name}.part"), body);
        let outer = body.free_binders().into_iter().filter(|&other| other != binder).collect_vec();
        let body = body.bind(&[&outer[..], &[binder]].concat(), &parameters(outer.len() + 1));
        let key = (0, body.clone());
        if !self.quantifiers.contains_key(&key) {
            let body = self.define(&format!("{name}.for"), outer.len() + 1, Sort::Bool, body);
            let symbol = self.new_function(name, Meaning::Count { body });
            let [count, body] = [symbol, body].map(|function| &self.functions[&function]);
            let arguments = vec!["Int"; outer.len()].join(" ");
            self.text += &format!("(declare-fun {count} ({arguments}) Int) ; counts the processes with {body}\n");
            self.quantifiers.insert(key.clone(), symbol);
        }
        Term::read(self.quantifiers[&key], Sort::Int, outer.into_iter().map(Term::bound))
    }

    /// The count that `term` stands for, if it stands for one, with the definitions in its formula put in.
    pub fn as_count(&self, term: &Term) -> Option<Term> {
        let Meaning::Count { body } = self.meanings.get(&term.as_symbol()?)? else { return None };
        let binder = term.first_unused_binder();
        let counted = Term::read(*body, Sort::Bool, term.args().iter().cloned().chain([Term::bound(binder)]));
        Some(Term::count(binder, self.expanded(&counted)))
    }

    /// That all of `ids` are processes.
    pub fn are_processes(&self, ids: &[Term]) -> Term {
        Term::all(ids.iter().map(|id| Term::read(self.is_process, Sort::Bool, [id.clone()])))
    }

    /// `term` with a function, named after `name`, in place of each quantifier.
    pub fn without_quantifiers(&mut self, name: &str, term: &Term) -> Term {
        let inner_name = format!("{name}.part");
        let mut bound = Vec::new();
        let mut body = term;
        while let Op::Forall(binder) = body.op() {
            bound.push(*binder);
            body = &body.args()[0];
        }
        let body = body.rewrite(&mut |part| match part.op() {
            Op::Forall(_) => Some(self.without_quantifiers(&inner_name, part)),
            Op::Count(binder) => Some(self.count(&format!("{name}.count"), *binder, &part.args()[0])),
            _ => (!part.has_quantifier()).then(|| part.clone()),
        });
        if bound.is_empty() {
            return body;
        }
        let outer = body.free_binders().into_iter().filter(|binder| !bound.contains(binder)).collect_vec();
        let all = parameters(outer.len() + bound.len());
        let body = body.bind(&[&outer[..], &bound].concat(), &all);
        let body = self.are_processes(&all[outer.len()..]).implies(&body);
        let quantifier = self.quantifier(name, outer.len(), bound.len(), body);
        Term::read(quantifier, Sort::Bool, outer.into_iter().map(Term::bound))
    }

    /// A function that stands for the closed `formula`.
    pub fn named(&mut self, name: &str, formula: &Term) -> Term {
        let plain = self.without_quantifiers(name, formula);
        if self.width(&plain).is_some() {
            plain
        } else {
            Term::read(self.define(name, 0, Sort::Bool, plain), Sort::Bool, [])
        }
    }

    /// How many ids `atom` quantifies over, if it stands for a quantifier.
    pub fn width(&self, atom: &Term) -> Option<usize> {
        match self.meanings.get(&atom.as_symbol()?)? {
            Meaning::Forall { width, .. } => Some(*width),
            _ => None,
        }
    }

    /// What `atom`, which stands for a quantifier, says of these ids.
    pub fn instance(&self, atom: &Term, ids: &[Term]) -> Term {
        let Some(Meaning::Forall { body, .. }) = atom.as_symbol().and_then(|symbol| self.meanings.get(&symbol)) else {
            unreachable!("only quantifiers have instances")
        };
        Term::read(*body, Sort::Bool, atom.args().iter().chain(ids).cloned())
    }

    /// The instance of its array's type for `cell`, as a tautology.
    pub fn type_instance(&self, cell: &Term) -> Option<Term> {
        let always = self.types.get(&cell.as_symbol()?)?;
        Some(always.implies(&self.instance(always, cell.args())))
    }

    /// `term` with all definitions put in, but those of quantifiers and counts.
    pub fn expanded(&self, term: &Term) -> Term {
        term.rewrite(&mut |part| {
            let args = || part.args().iter().map(|arg| self.expanded(arg)).collect_vec();
            match self.meanings.get(&part.as_symbol()?)? {
                Meaning::IsProcess => Some(args()[0].is_process()),
                Meaning::Defined(body) => {
                    let binders = (0..part.args().len() as BinderId).collect_vec();
                    Some(self.expanded(&body.bind(&binders, &args())))
                }
                Meaning::Forall { .. } | Meaning::Count { .. } => None,
            }
        })
    }
}
