//! `.rha` text to syntax tree: the declarations.

use std::sync::Arc;

use itertools::Itertools;
use pest::Parser;
use pest::error::Error;

use super::ast::*;
use super::expr::{Expr, Kind, Name};
use super::pest_support::Children;
use super::temporal::Temporal;
use super::tokens::Token;
use crate::base::source::{InputError, Source, Span};
use crate::model::PropertyKind;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/rha.pest"]
struct Grammar;

pub(super) type Pair<'i> = pest::iterators::Pair<'i, Rule>;
type Parsed<T> = Result<T, InputError>;

/// Parses a model, or a file of properties.
pub fn parse_document(source: &Arc<Source>) -> Parsed<Document> {
    parse_copy(source, source.text())
}

/// Parses `copy`, which is the text of `source` with some parts blanked out.
pub(super) fn parse_copy(source: &Arc<Source>, copy: &str) -> Parsed<Document> {
    let reader = Reader { source, shift: 0 };
    reader.document(parse(Rule::document, copy).map_err(|error| reader.explain(&error))?)
}

/// Parses the stretch of `source` that `piece` covers, as it stands between the texts `before` and `after`.
pub(super) fn check_piece(source: &Arc<Source>, before: &str, piece: &[Token], after: &str) -> Parsed<()> {
    let start = piece[0].start;
    let last = piece[piece.len() - 1];
    let reader = Reader { source, shift: start as isize - before.len() as isize };
    let text = format!("{before}{}{after}", &source.text()[start..last.end()]);
    let root = parse(Rule::document, &text).map_err(|error| reader.explain_in_piece(&error, last))?;
    reader.document(root).map(drop)
}

/// Parses a text that is one expression.
pub fn parse_formula(source: &Arc<Source>) -> Parsed<Expr> {
    let reader = Reader { source, shift: 0 };
    reader.only_expr(&parse(Rule::formula, source.text()).map_err(|error| reader.explain(&error))?)
}

/// Whether `text` can be written without backticks.
pub(super) fn is_plain_name(text: &str) -> bool {
    !text.starts_with('`') && Grammar::parse(Rule::name, text).is_ok_and(|name| name.as_str() == text)
}

fn parse(rule: Rule, text: &str) -> Result<Pair<'_>, Box<Error<Rule>>> {
    Ok(Grammar::parse(rule, text)?.next().expect("a successful parse has a root"))
}

/// Turns what pest has parsed into the syntax tree.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub source: &'a Arc<Source>,
    /// What an offset in the parsed text lacks to be one in the source.
    shift: isize,
}

impl Reader<'_> {
    /// The offset in the source of this one in the parsed text.
    pub fn locate(self, offset: usize) -> usize {
        offset.saturating_add_signed(self.shift)
    }

    fn document(self, root: Pair) -> Parsed<Document> {
        let mut document = Document::default();
        for item in root.into_inner() {
            self.item(&item, &mut document)?;
        }
        Ok(document)
    }

    pub fn span(self, pair: &Pair) -> Span {
        let range = pair.range();
        self.source.span(self.locate(range.start)..self.locate(range.end))
    }

    pub fn name(self, pair: &Pair) -> Name {
        Name::new(pair.as_str().trim_matches('`'), &self.span(pair))
    }

    pub fn only_name(self, parent: &Pair) -> Name {
        self.name(&parent.required(Rule::name))
    }

    fn names(self, parent: &Pair) -> Vec<Name> {
        parent.all(Rule::name).map(|name| self.name(&name)).collect()
    }

    pub fn binders(self, parent: &Pair) -> Vec<Name> {
        parent.optional(Rule::binders).map(|binders| self.ranged_names(&binders)).unwrap_or_default()
    }

    /// The names under `parent`, each with the first kind that is written after it.
    pub fn ranged_names(self, parent: &Pair) -> Vec<Name> {
        let mut names = Vec::new();
        let mut kind = None;
        for part in parent.clone().into_inner().rev() {
            match part.as_rule() {
                Rule::range => kind = Some(self.only_name(&part)),
                Rule::name => names.push(self.name(&part).of_kind(kind.clone())),
                _ => {}
            }
        }
        names.reverse();
        names
    }

    fn label(self, parent: &Pair) -> Option<Name> {
        parent.optional(Rule::label).map(|label| self.name(&label))
    }

    fn labelled(self, pair: &Pair) -> Parsed<Labelled> {
        Ok(Labelled { label: self.label(pair), formula: self.only_expr(pair)? })
    }

    fn item(self, item: &Pair, document: &mut Document) -> Parsed<()> {
        match item.as_rule() {
            Rule::enumeration => {
                let mut members = self.names(item);
                document.enums.push(Enum { name: members.remove(0), members });
            }
            Rule::data_type => document.data_types.push(self.only_name(item)),
            Rule::parameters => document.parameters.extend(self.variables(item)?),
            Rule::globals => document.globals.extend(self.variables(item)?),
            Rule::assumption => document.assumptions.push(self.labelled(item)?),
            Rule::channels => {
                let broadcast = item.has(Rule::kw_broadcast);
                let urgent = item.has(Rule::kw_urgent);
                document.channels.extend(self.names(item).into_iter().map(|name| Channel { name, broadcast, urgent }));
            }
            Rule::predicate => {
                let name = self.only_name(item);
                let parameters = self.binders(item);
                document.predicates.push(Predicate { name, parameters, body: self.only_expr(item)? });
            }
            Rule::shared => document.lets.push(Let { name: self.only_name(item), value: self.only_expr(item)? }),
            Rule::initially => document.initially.push(self.only_expr(item)?),
            Rule::constraint => document.constraints.push(self.only_expr(item)?),
            Rule::stop => document.stops.push(self.only_expr(item)?),
            Rule::flow => document.flows.push(self.flow(item)?),
            Rule::automaton => {
                document.automata.push(self.automaton(item)?);
                let owner = self.only_name(item);
                item.all(Rule::assertion).try_for_each(|pair| self.assertion(&pair, Some(&owner), document))?;
            }
            Rule::assertion => self.assertion(item, None, document)?,
            Rule::free_transition => document.transitions.push(self.transition(item)?),
            Rule::property => document.properties.push(self.property(item)?),
            _ => {}
        }
        Ok(())
    }

    fn property(self, pair: &Pair) -> Parsed<Property> {
        let kind = match (pair.has(Rule::kw_lemma), pair.has(Rule::kw_reachable)) {
            (true, _) => PropertyKind::Lemma,
            (_, true) => PropertyKind::Reachable,
            _ => PropertyKind::Property,
        };
        let formula = match pair.all(Rule::extremes).next() {
            Some(extremes) => self.extremes(&extremes)?,
            None => self.only_expr(pair)?,
        };
        Ok(Property { name: self.name(&pair.required(Rule::label)), kind, formula })
    }

    fn extremes(self, pair: &Pair) -> Parsed<Expr> {
        let span = self.span(pair);
        let operator = if pair.has(Rule::supremum) { Temporal::Supremum } else { Temporal::Infimum };
        let condition = match pair.all(Rule::restriction).next() {
            Some(restriction) => self.only_expr(&restriction)?,
            None => Expr::new(Kind::Truth(true), [], &span),
        };
        Ok(Expr::new(Kind::Temporal(operator), [vec![condition], self.exprs(pair, 0)?].concat(), &span))
    }

    fn variables(self, pair: &Pair) -> Parsed<Vec<Variable>> {
        let type_name = self.only_name(&pair.required(Rule::type_name));
        let value = self.optional_expr(pair)?;
        let declare = |declarator: Pair| Variable {
            name: self.only_name(&declarator),
            subscripts: self.binders(&declarator),
            type_name: type_name.clone(),
            value: value.clone(),
        };
        Ok(pair.all(Rule::declarator).map(declare).collect())
    }

    fn automaton(self, pair: &Pair) -> Parsed<Automaton> {
        let mut processes = self.binders(pair).into_iter();
        let process = processes.next();
        if let Some(second) = processes.next() {
            return Err(second.span.error("an automaton has at most one process name"));
        }
        if let Some(kind) = process.as_ref().and_then(|process| process.kind.as_ref()) {
            return Err(kind.span.error("an automaton's process is of the kind that the automaton itself names"));
        }
        let (mut constants, mut variables) = (Vec::new(), Vec::new());
        for locals in pair.all(Rule::locals) {
            let list = if locals.has(Rule::kw_const) { &mut constants } else { &mut variables };
            list.extend(self.variables(&locals)?);
        }
        Ok(Automaton {
            name: self.only_name(pair),
            process,
            constants,
            variables,
            flows: pair.all(Rule::flow).map(|flow| self.flow(&flow)).try_collect()?,
            labels: pair.all(Rule::alphabet).flat_map(|alphabet| self.names(&alphabet)).collect(),
            locations: pair.all(Rule::location).map(|location| self.location(&location)).try_collect()?,
            transitions: pair.all(Rule::transition).map(|transition| self.transition(&transition)).try_collect()?,
        })
    }

    fn location(self, pair: &Pair) -> Parsed<Location> {
        let urgency = match (pair.has(Rule::kw_urgent), pair.has(Rule::kw_committed)) {
            (true, _) => Urgency::Urgent,
            (_, true) => Urgency::Committed,
            _ => Urgency::Ordinary,
        };
        let conditions = |rule| pair.all(rule).map(|condition| self.only_expr(&condition)).try_collect();
        Ok(Location {
            name: self.only_name(pair),
            initial: pair.has(Rule::kw_initial),
            urgency,
            invariants: conditions(Rule::invariant)?,
            stops: conditions(Rule::stop)?,
            flows: pair.all(Rule::flow).map(|flow| self.flow(&flow)).try_collect()?,
        })
    }

    fn flow(self, pair: &Pair) -> Parsed<Flow> {
        let span = self.span(pair);
        let Some(variable) = pair.optional(Rule::reference) else { return Ok(Flow::of(self.only_expr(pair)?, &span)) };
        let bounds = pair.optional(Rule::interval).map_or(Ok(Vec::new()), |interval| self.exprs(&interval, 0))?;
        Ok(Flow::bounds(self.operand(&variable, 0)?, bounds.first().cloned(), bounds.last().cloned(), &span))
    }

    fn transition(self, pair: &Pair) -> Parsed<Transition> {
        if let Some(second) = pair.all(Rule::sync).nth(1) {
            return Err(self.span(&second).error("a transition sends or receives at most once"));
        }
        if let Some(extra) = pair.all(Rule::joint).nth(usize::from(!pair.has(Rule::sync))) {
            return Err(self.span(&extra).error("a transition has at most one `sync`, `send` or `receive`"));
        }
        let sync = |sync: Pair| -> Parsed<Sync> {
            Ok(Sync {
                channel: self.only_name(&sync),
                sends: sync.has(Rule::kw_send),
                subscript: self.optional_expr(&sync)?,
            })
        };
        Ok(Transition {
            name: self.label(pair),
            sources: pair.optional(Rule::sources).map(|sources| self.names(&sources)).unwrap_or_default(),
            target: pair.optional(Rule::target).map(|target| self.only_name(&target)),
            movers: self.binders(pair),
            choices: pair.all(Rule::choice).map(|choice| self.variables(&choice)).flatten_ok().try_collect()?,
            guards: pair.all(Rule::guard).map(|guard| self.labelled(&guard)).try_collect()?,
            sync: pair.optional(Rule::sync).map(sync).transpose()?,
            label: pair.optional(Rule::joint).map(|joint| self.only_name(&joint)),
            priority: self.priority(pair)?,
            updates: pair.all(Rule::update).map(|update| self.update(&update)).try_collect()?,
            span: self.span(pair),
        })
    }

    fn priority(self, transition: &Pair) -> Parsed<u32> {
        if let Some(second) = transition.all(Rule::priority).nth(1) {
            return Err(self.span(&second).error("a transition has at most one priority"));
        }
        let Some(written) = transition.optional(Rule::priority) else { return Ok(0) };
        let number = written.required(Rule::number);
        number.as_str().parse().map_err(|_| self.span(&number).error("a priority is a whole number below 2^32"))
    }

    fn update(self, pair: &Pair) -> Parsed<Update> {
        let written = pair.optional(Rule::condition).map(|condition| self.only_expr(&condition)).transpose()?;
        let binders = self.binders(pair);
        Ok(Update {
            condition: written.or(self.exclusions(&binders, pair)?),
            binders,
            target: self.operand(&pair.required(Rule::reference), 0)?,
            value: self.optional_expr(pair)?,
            span: self.span(pair),
        })
    }
}
