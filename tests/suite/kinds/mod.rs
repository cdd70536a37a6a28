//! Several replicated automata.

mod commands;
mod generate;
mod meaning;
mod program;
mod random;
mod reading;
