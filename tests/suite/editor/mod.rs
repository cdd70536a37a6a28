//! `throng lsp`, and the parts of the library that it rests on.

mod client;
mod errors;
mod half_typed;
mod names;
mod neovim;
mod server;

/// A lock whose property needs a lemma.
const LOCK: &str = "global owner: index = none
automaton process(i) {
    initial location idle
    location busy
    transition idle -> busy { when owner = none; owner := i }
    transition busy -> idle { owner := none }
}
property mutex: forall i, j: q[i] = busy and q[j] = busy implies i = j
";

/// `text` without its `«` and `»`, and the line and column of each `«`.
fn unmarked(text: &str) -> (String, Vec<(usize, usize)>) {
    let mut marks = Vec::new();
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '«' => marks.push((plain.split('\n').count(), plain.rsplit('\n').next().unwrap().chars().count() + 1)),
            '»' => {}
            other => plain.push(other),
        }
    }
    (plain, marks)
}
