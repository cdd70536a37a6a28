//! No text makes the editor's reader fail, or lets it differ from the ordinary one on whether there is an error.

use std::path::Path;

use itertools::Itertools;
use throng::editor::{Reading, explain, read};
use throng::{Network, Source};

/// Most of the language, in few bytes.
const SAMPLER: &str = "enum E { u, v }
param K: real = 2 /* ü😀 */
channel c
let k = K + 1
predicate on(j in p) = m[j] = u
automaton p(i) {
    var m: E
    var x: clock = 0
    label t
    initial location a { flow x' in [1, k]; invariant x <= K }
    transition a -> a with j in p { choose d: E; when on(j); m := d; send c }
    transition a { sync t }
    at a: x >= 0
}
automaton s(i) {
    var n: p
    initial location a
    transition a { receive c; forall j in p: x[j] := any }
}
property r: forall j in p: on(j) leadsto not on(j) within K
lemma l: forall j in p: r.pending[j] implies count(z in s: n[z] = j) >= 0
";

/// Reads `text` as an editor does, with the cursor at the byte `cursor`.
fn try_out(text: &str, cursor: usize) {
    let source = Source::new("model.rha", text);
    let attempt = || {
        let before = &text[..cursor];
        explain(&source, before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
        match read(&source) {
            Reading::Errors(errors) => {
                assert!(errors.iter().all(|error| error.places().is_some()) && !errors.is_empty())
            }
            Reading::Problem(_) => assert!(Network::parse(text).is_ok()),
            Reading::Queries => assert!(Network::parse(text).is_err()),
        }
    };
    assert!(std::panic::catch_unwind(attempt).is_ok(), "on this text:\n{text}");
}

fn try_prefixes(text: &str, step: usize) {
    for (end, _) in text.char_indices().step_by(step) {
        try_out(&text[..end], end);
    }
}

/// Cuts out a stretch, repeats one, or moves one; up to three times over.
fn try_random_edits(text: &str, count: usize) {
    let mut random = fastrand::Rng::with_seed(text.len() as u64);
    for _ in 0..count {
        let mut text = text.to_owned();
        let mut cursor = 0;
        for _ in 0..random.usize(1..=3) {
            let by_lines = random.bool();
            let is_bound = |&at: &usize| text.is_char_boundary(at) && (!by_lines || text[..at].ends_with('\n'));
            let bounds = std::iter::once(0).chain((1..=text.len()).filter(is_bound)).collect_vec();
            let first = random.usize(..bounds.len());
            let last = (first + random.usize(1..=if by_lines { 2 } else { 12 })).min(bounds.len() - 1);
            let stretch = text[bounds[first]..bounds[last]].to_owned();
            cursor = bounds[first];
            match random.usize(..4) {
                0 => text.insert_str(cursor, &stretch),
                1 => {
                    cursor = bounds[random.usize(..bounds.len())];
                    text.insert_str(cursor, &stretch);
                }
                _ => text.replace_range(cursor..bounds[last], ""),
            }
        }
        try_out(&text, cursor);
    }
}

#[test]
fn prefixes_and_random_edits_of_a_model_are_read() {
    Network::parse(SAMPLER).unwrap();
    try_prefixes(SAMPLER, 23);
    try_random_edits(SAMPLER, 20);
}

#[test]
#[ignore = "it takes minutes"]
fn every_prefix_and_many_edits_of_the_case_studies_are_read() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("case-studies");
    let studies = ["fischer", "train-gate"].map(|name| folder.join(format!("{name}.rha")));
    for text in [SAMPLER.to_owned()].into_iter().chain(studies.map(|path| std::fs::read_to_string(path).unwrap())) {
        try_prefixes(&text, 1);
        try_random_edits(&text, 200);
    }
}
