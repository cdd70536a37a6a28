//! UPPAAL's text to its syntax tree: the declarations.

use std::cell::RefCell;

use itertools::Itertools;

use super::ast::{Base, ChannelLevel, Declaration, Dimension, File, Function, Type, Variable};
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;
use crate::front::syntax::pest_support::Children;
use crate::model::Note;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/uppaal.pest"]
struct Grammar;

pub type Pair<'i> = pest::iterators::Pair<'i, Rule>;

fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        assign | or | and | bit_or | bit_xor | bit_and | shift | extreme | equality | order | power | sum | product
        | ternary | subscript | arguments | member | step_after | rate | dimension => "an operator",
        name | member_name | declarator | state | initial | binding | selects | sync | old_constant | by_reference => {
            "a name"
        }
        type_expr => "a type",
        parameter | parameters => "a parameter",
        edge => "an edge",
        query | always | sometime | inevitably | possibly_always | extremum_word | other_query => {
            "a query such as `A[] ...`"
        }
        block | open_brace => "`{`",
        branch | repetition | result | effects | assertion | assert_word | if_word | do_word | for_word
        | while_word | return_word => "a statement",
        file | declarations_text | hint | hint_word | process | instantiation | system | variables | function => {
            "a declaration"
        }
        leads_to => "`-->`",
        arrow => "`->`",
        colon => "`:`",
        comma | priority => "`,`",
        gets => "`=`",
        receive => "`?`",
        send => "`!`",
        semicolon => "`;`",
        close_brace => "`}`",
        close_bracket => "`]`",
        open_paren => "`(`",
        close_paren => "`)`",
        EOI => "the end of the text",
        _ => "an expression",
    }
}

/// Reads one text: a whole `.xta` file, or an element of an `.xml` file.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub text: &'a Text,
    pub notes: &'a RefCell<Vec<Note>>,
    /// Grows with each operator and bracket around the present place.
    pub depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a Text, notes: &'a RefCell<Vec<Note>>) -> Self {
        Self { text, notes, depth: 0 }
    }

    /// Parses all of the text. If that fails and it uses a feature that is not supported, the error names the feature.
    pub fn parse(self, rule: Rule) -> Imported<Pair<'a>> {
        self.text.parse::<Grammar, _>(rule, describe).map_err(|error| {
            let features = self.text.parse::<Grammar, _>(Rule::features, describe).ok();
            let feature = features.and_then(|all| all.optional(Rule::unsupported)).map(|word| self.text.span(&word));
            feature.map_or(error, |span| span.error(format!("`{}` is not supported", span.excerpt())))
        })
    }

    pub fn name(self, parent: &Pair) -> Name {
        self.text.name(&parent.required(Rule::name))
    }

    /// Adds an `.xta` file, or a global part of an `.xml` file, to `file`.
    pub fn add_to(self, file: &mut File) -> Imported<()> {
        let whole = self.parse(Rule::file)?;
        for item in whole.into_inner() {
            let globals = file.declarations.len();
            match item.as_rule() {
                Rule::process => file.templates.push(self.template(&item, globals)?),
                Rule::instantiation => file.instantiations.push(self.instantiation(&item, globals)?),
                Rule::system if !file.system.is_empty() => {
                    return Err(self.text.span(&item).error("there is already a `system` line"));
                }
                Rule::system => {
                    file.system = self.text.names(&item, Rule::name);
                    file.process_levels = levels(&item, Rule::name);
                }
                Rule::channel_order if !file.channel_levels.is_empty() => {
                    return Err(self.text.span(&item).error("there is already a `chan priority`"));
                }
                Rule::channel_order => {
                    for (entry, level) in item.all(Rule::ranked).zip(levels(&item, Rule::ranked)) {
                        let channel = entry.has(Rule::name).then(|| self.channel(&entry)).transpose()?;
                        file.channel_levels.push(ChannelLevel { channel, level });
                    }
                }
                Rule::hint => {
                    let Name { text, span, .. } = self.text.name(&item.required(Rule::hint_word));
                    self.notes.borrow_mut().push(tree::note(format!("`{text}` changes no run, and is ignored"), &span));
                }
                _ => file.declarations.extend(self.declaration(&item)?),
            }
        }
        Ok(())
    }

    pub fn declarations(self, parent: &Pair) -> Imported<Vec<Declaration>> {
        parent.clone().into_inner().map(|item| self.declaration(&item)).flatten_ok().collect()
    }

    /// One for each name that `item` declares.
    fn declaration(self, item: &Pair) -> Imported<Vec<Declaration>> {
        Ok(match item.as_rule() {
            Rule::type_definition => self.variables(item)?.into_iter().map(Declaration::Type).collect(),
            Rule::variables | Rule::old_constants => {
                self.variables(item)?.into_iter().map(Declaration::Variable).collect()
            }
            Rule::function => vec![Declaration::Function(self.function(item)?)],
            _ => Vec::new(),
        })
    }

    fn function(self, item: &Pair) -> Imported<Function> {
        let name = self.name(item);
        // UPPAAL calls these itself, and they may change variables.
        if matches!(name.text.as_str(), "__ON_CONSTRUCT__" | "__ON_BEGIN__") {
            return Err(name.span.error(format!("`{}` is not supported", name.text)));
        }
        Ok(Function {
            name,
            returns: self.type_in(item)?,
            parameters: self.parameters(item)?,
            body: self.statement(&item.required(Rule::block))?,
        })
    }

    /// The type in `parent`. A bare `const` is an integer.
    pub fn type_in(self, parent: &Pair) -> Imported<Type> {
        let pair = parent.optional(Rule::type_expr);
        let base = pair.as_ref().map_or(Ok(Base::Int), |pair| self.base(pair))?;
        let pair = pair.as_ref().unwrap_or(parent);
        Ok(Type {
            base,
            constant: pair.has(Rule::kw_const),
            urgent: pair.has(Rule::kw_urgent),
            broadcast: pair.has(Rule::kw_broadcast),
            meta: pair.has(Rule::kw_meta),
            span: self.text.span(pair),
        })
    }

    fn base(self, pair: &Pair) -> Imported<Base> {
        let mut bounds = self.nodes(pair)?.into_iter();
        Ok(match (bounds.next(), bounds.next()) {
            (Some(lower), Some(upper)) => Base::Range(lower, upper),
            (Some(size), None) => Base::Scalar(size),
            _ if pair.has(Rule::kw_struct) => {
                let inner = self.deeper(pair)?;
                let fields: Vec<Variable> =
                    pair.all(Rule::variables).map(|item| inner.variables(&item)).flatten_ok().try_collect()?;
                Base::Struct(fields.into())
            }
            _ if pair.has(Rule::kw_int) => Base::Int,
            _ if pair.has(Rule::kw_bool) => Base::Bool,
            _ if pair.has(Rule::kw_clock) => Base::Clock,
            _ if pair.has(Rule::kw_chan) => Base::Channel,
            _ if pair.has(Rule::kw_void) => Base::Void,
            _ => Base::Named(self.name(pair)),
        })
    }

    pub fn variables(self, item: &Pair) -> Imported<Vec<Variable>> {
        let of = self.type_in(item)?;
        item.all(Rule::declarator)
            .chain(item.all(Rule::old_constant))
            .map(|one| self.variable(&one, of.clone()))
            .collect()
    }

    fn variable(self, declarator: &Pair, of: Type) -> Imported<Variable> {
        let dimension = |pair: Pair| match pair.optional(Rule::expr) {
            Some(size) => self.node(&size).map(Dimension::Size),
            None => self.type_in(&pair).map(Dimension::Range),
        };
        let dimensions = declarator.all(Rule::dimension).map(dimension).try_collect()?;
        let name = self.name(declarator);
        let by_reference = declarator.has(Rule::by_reference);
        Ok(Variable { name, of, by_reference, dimensions, value: self.nodes(declarator)?.pop() })
    }

    /// In the old syntax, a parameter with no type has that of the one before it.
    pub fn parameters(self, parent: &Pair) -> Imported<Vec<Variable>> {
        let mut all: Vec<Variable> = Vec::new();
        for parameter in parent.all(Rule::parameters).flat_map(|list| list.all(Rule::parameter)) {
            let of = match all.last() {
                _ if parameter.has(Rule::type_expr) || parameter.has(Rule::kw_const) => self.type_in(&parameter)?,
                Some(last) => last.of.clone(),
                None => return Err(self.text.span(&parameter).error("this parameter has no type")),
            };
            all.push(self.variable(&parameter.required(Rule::declarator), of)?);
        }
        Ok(all)
    }
}

/// For each child of `list` that is an `entry`, how many `<` stand before it.
fn levels(list: &Pair, entry: Rule) -> Vec<u32> {
    let mut level = 0;
    let mut levels = Vec::new();
    for part in list.clone().into_inner() {
        level += u32::from(part.as_rule() == Rule::priority);
        levels.extend((part.as_rule() == entry).then_some(level));
    }
    levels
}
