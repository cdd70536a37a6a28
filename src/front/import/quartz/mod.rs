//! Quartz programs, as one automaton whose locations are the reachable sets of labels.
//!
//! A `Reader` inlines the file into one `Program`. `walk` works out the `Reaction` of a macro step from a set of
//! labels, and `machine` follows that to every set. `automaton` writes the result down.
//!
//! A state of the automaton is a macro step: each variable has the one value that it has in that step. So conditions and
//! assertions are read as they are written, and a transition computes the values of the step that it enters.

mod automaton;
mod claims;
mod declarations;
mod delay;
mod expressions;
mod machine;
mod modules;
mod parse;
mod program;
mod queries;
mod reaction;
mod reader;
mod references;
mod statements;
mod values;
mod walk;

use std::sync::Arc;

use super::Imported;
use super::text::Text;
use crate::base::limits::MAX_PROGRAM_BYTES;
use crate::base::source::Source;
use crate::front::syntax::ast::Document;
use claims::Claims;
use machine::Machine;

/// Translates a `.qrz` file, and `queries` from the program's names into the automaton's. `set` names the macros that
/// will be given new values.
pub fn import(source: &Arc<Source>, queries: &mut [Document], set: &[String]) -> Imported<Document> {
    if source.text().len() > MAX_PROGRAM_BYTES {
        return Err(reader::too_long(&source.span(MAX_PROGRAM_BYTES..MAX_PROGRAM_BYTES)));
    }
    let text = Text::whole(source);
    let program = modules::read(&text, &parse::file(&text)?, set)?;
    let machine = Machine::explore(program)?;
    let claims = Claims::of(&machine)?;
    queries::translate(queries, &machine, &claims)?;
    automaton::document(&machine, &claims)
}
