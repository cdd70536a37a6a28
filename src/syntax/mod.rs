//! The `.rha` language: text to syntax tree, syntax tree to typed model, and both ways back.

pub mod assertion;
pub mod ast;
mod elaborate;
pub mod expr;
mod parse;
mod parse_expr;
pub mod pest_support;
pub mod precedence;
mod print;
mod print_expr;
mod unparse;

pub use elaborate::{elaborate, is_built_in_predicate, is_built_in_type};
pub use parse::{parse_document, parse_formula};
pub use unparse::unparse;
