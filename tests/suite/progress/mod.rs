//! Deadlock, timelock and response.

mod syntax;
