//! All integration tests, in one crate so that they are linked once.

mod assertions;
mod batch;
mod certificates;
mod check;
mod cli;
mod counting;
mod counting_cli;
mod counting_random;
mod counting_syntax;
mod coverage;
mod differential;
mod docs;
mod editor;
mod explore;
mod flows;
mod flows_random;
mod growth;
mod horn;
mod html;
mod import;
mod inference;
mod inputs;
mod integers;
mod kinds;
mod labels;
mod language;
mod layers;
mod library;
mod meaning;
mod mutate;
mod networks;
mod outputs;
mod populations;
mod priorities;
mod process;
mod products;
mod progress;
mod prove;
mod reading;
mod reasons;
mod regressions;
mod runs;
mod search;
mod survival;
mod synth;
mod vacuity;
mod zones;

// As in the binary: Z3 starts several times faster with it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
