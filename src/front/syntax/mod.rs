//! The `.rha` language: text to syntax tree, and trees and terms back to text.

pub mod assertion;
pub mod ast;
pub mod expr;
mod parse;
mod parse_errors;
mod parse_expr;
pub mod pest_support;
mod pieces;
pub mod precedence;
mod print;
mod print_expr;
mod recovery;
pub mod temporal;
pub mod tokens;
mod unparse;

pub use parse::{parse_document, parse_formula};
pub use recovery::{Recovered, recover};
pub use unparse::{unparse, unparse_about};
