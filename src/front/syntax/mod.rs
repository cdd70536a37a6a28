//! The `.rha` language: text to syntax tree, and trees and terms back to text.

pub mod assertion;
pub mod ast;
pub mod expr;
mod parse;
mod parse_expr;
pub mod pest_support;
pub mod precedence;
mod print;
mod print_expr;
pub mod temporal;
mod unparse;

pub use parse::{parse_document, parse_formula};
pub use unparse::{unparse, unparse_about};
