//! Several replicated automata.

mod generate;
mod program;
mod random;
mod reading;
