//! All integration tests, in one crate so that they are linked once.

mod counting;
mod counting_random;
mod counting_syntax;
