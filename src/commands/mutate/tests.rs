use itertools::Itertools;

use super::*;

/// Each part has slips that matter and slips that do not.
const MODEL: &str = "
    global a, b, c: int = 0
    automaton worker(i) {
        var x, y: real = 0
        flow x[i]' = 1
        initial location idle { flow y[i]' = 0 }
        location busy { invariant x[i] <= 3 and x[i] <= 9; stop y[i] >= 20; flow y[i]' in [0, 2] }
        transition start: idle -> busy { x[i] := 0; y[i] := 0 }
        transition finish: busy -> idle { when x[i] >= 1 and (a < 5 or b > 0) }
    }
    transition up { when a < 2; a := a + 1; b := a; c := 0 }
    property brief: forall i: q[i] = busy implies y[i] <= 2 * x[i] and y[i] <= 6
    property low: a <= 2";

#[test]
fn the_screen_lets_just_the_survivors_through() {
    let budget = Budget::default().with_jobs(1);
    let document = Network::parse(MODEL).unwrap().document;
    let edits = edits::edits(&document);
    let screened = screen::survivors(&document, &edits, &budget).unwrap();
    let options = MutateOptions { depth: Some(0), max_n: Some(1), ..MutateOptions::default() };
    let mut seen = Vec::new();
    for (position, edit) in edits.iter().enumerate().filter(|(_, edit)| edit.part.is_some()) {
        let survives = matches!(fate(&document, edit, options, &budget).unwrap(), Fate::Survives);
        assert_eq!(screened.contains(position), survives, "{}", edit.description);
        seen.push((edit.part, survives));
    }
    assert_eq!(seen.into_iter().unique().count(), 8, "each of the four parts has both fates");
}
