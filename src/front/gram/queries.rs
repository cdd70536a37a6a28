//! `with` blocks.

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Pair, Parsed, Reader, Rule};
use crate::base::limits::{MAX_GRAMMAR_ITEMS, MAX_NESTING, MAX_QUANTIFIED};
use crate::front::syntax::expr::too_deep;
use crate::front::syntax::pest_support::Children;
use crate::model::family::{Comparison, Count, Query, Tag};

impl Reader<'_> {
    pub(super) fn queries(&mut self, file: &Pair, grammars: &IndexSet<String>) -> Parsed<()> {
        for with in file.all(Rule::with) {
            let grammar = self.resolve(grammars, &with.required(Rule::name), "grammar")?;
            self.block(&with.required(Rule::block), grammar, Vec::new(), 1)?;
        }
        Ok(())
    }

    /// A `choose` holds for the rest of its block. `tags` are those of the blocks around this one.
    fn block(&mut self, block: &Pair, grammar: usize, mut tags: Vec<Tag>, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            return Err(too_deep(&self.span(block)));
        }
        for item in block.clone().into_inner() {
            match item.as_rule() {
                Rule::block => self.block(&item, grammar, tags.clone(), depth + 1)?,
                Rule::choice => {
                    let name = item.required(Rule::tag);
                    let mut known = tags.iter().map(|tag| tag.name.clone()).collect();
                    self.declare(&mut known, &name, "chosen process", MAX_QUANTIFIED)?;
                    tags.push(Tag { name: name.as_str().to_owned(), term: self.term_of(&item)? });
                }
                Rule::query => self.query(&item, grammar, &tags)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn term_of(&self, owner: &Pair) -> Parsed<usize> {
        self.resolve(&self.term_names, &owner.required(Rule::name), "term")
    }

    fn query(&mut self, written: &Pair, grammar: usize, tags: &[Tag]) -> Parsed<()> {
        self.within(written, "query", self.declared.queries.len(), MAX_GRAMMAR_ITEMS)?;
        let counts = written.clone().into_inner().flatten().filter(|pair| pair.as_rule() == Rule::count).collect_vec();
        for (position, count) in counts.iter().enumerate() {
            self.within(count, "count", position, MAX_GRAMMAR_ITEMS)?;
        }
        let conjunctions = written.all(Rule::conjunction).collect_vec();
        let conjunction = |pair: &Pair| pair.all(Rule::comparison).map(|sum| self.comparison(&sum, tags)).try_collect();
        let query = Query {
            name: (self.declared.queries.len() + 1).to_string(),
            span: self.span(written),
            text: self.span(&conjunctions[0]).to(&self.span(&conjunctions[conjunctions.len() - 1])).excerpt(),
            grammar,
            tags: tags.to_vec(),
            bad: conjunctions.iter().map(conjunction).try_collect()?,
        };
        for (count, written) in query.counts().zip(&counts).unique_by(|(count, _)| count.term) {
            let grammar = &self.declared.grammars[grammar];
            let term = &self.declared.terms[count.term].name;
            if !grammar.uses(count.term) {
                let text = format!("no instance of `{}` has a `{term}`, so this count is always 0", grammar.name);
                self.warn(written, text);
            }
        }
        self.declared.queries.push(query);
        Ok(())
    }

    fn comparison(&self, comparison: &Pair, tags: &[Tag]) -> Parsed<Comparison> {
        let number = comparison.required(Rule::number);
        let bound = number.as_str().parse::<u32>().ok();
        let at_least = bound.and_then(|bound| bound.checked_add(comparison.has(Rule::above).into()));
        let too_large = || self.span(&number).error(format!("this number is past the limit of {}", u32::MAX - 1));
        Ok(Comparison {
            counts: comparison.all(Rule::count).map(|count| self.count(&count, tags)).try_collect()?,
            at_least: at_least.ok_or_else(too_large)?,
        })
    }

    fn count(&self, count: &Pair, tags: &[Tag]) -> Parsed<Count> {
        let term = self.term_of(count)?;
        let automaton = &self.declared.terms[term];
        let tag = count.optional(Rule::tag).map(|name| self.chosen(&name, term, tags)).transpose()?;
        Ok(Count { term, tag, state: self.state(count, automaton)? })
    }

    /// The position in `tags` of the process of `term` that has this name.
    fn chosen(&self, name: &Pair, term: usize, tags: &[Tag]) -> Parsed<usize> {
        if let Some(position) = tags.iter().position(|tag| tag.name == name.as_str() && tag.term == term) {
            return Ok(position);
        }
        let chosen = format!("{}*{}", self.declared.terms[term].name, name.as_str());
        let help = format!("put `choose {chosen};` before the query, in its block or one around it");
        Err(self.span(name).error(format!("`{chosen}` has not been chosen")).with_help(help))
    }
}
