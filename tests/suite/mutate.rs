//! `mutate`.

use itertools::Itertools;
use throng::mutate::{Fate, Mutants, MutateOptions, mutate};
use throng::{Budget, Network};

use crate::process::{Folder, throng};

fn mutants(network: &Network) -> Mutants {
    mutate(network, &MutateOptions::default(), &Budget::default()).unwrap()
}

fn changes(mutants: &Mutants, wanted: impl Fn(&Fate) -> bool) -> Vec<&str> {
    mutants.variants.iter().filter(|variant| wanted(&variant.fate)).map(|variant| variant.change.as_str()).collect()
}

#[test]
fn the_docs_explain_exactly_the_survivors() {
    for (heading, model) in [("## Survivors of Fischer", "fischer"), ("## Survivors of SATS", "sats")] {
        let section =
            include_str!("../../docs/mutate.md").split_once(heading).unwrap().1.split("\n## ").next().unwrap();
        let explained = section.lines().filter_map(|line| line.strip_prefix("  - ")).sorted().collect_vec();
        let found = mutants(&Network::load(format!("case-studies/{model}.rha")).unwrap());
        let survivors = changes(&found, |fate| matches!(fate, Fate::Survives));
        assert_eq!(survivors.into_iter().sorted().collect_vec(), explained);
        assert!(found.variants.len() >= 25 && changes(&found, |fate| matches!(fate, Fate::Unknown { .. })).is_empty());
    }
}

#[test]
fn each_variant_gets_its_class() {
    let network = Network::parse(
        "global c, d: int = 0
         constraint c >= 0
         transition up { when c < 3 and not (c > 5 or d >= 9); c := c + 1 }
         transition far { when d < 20; d := d + 1 }
         property low: c <= 3
         property near: d <= 20
         property wrong: c = 0",
    );
    let found = mutants(&network.unwrap());
    assert_eq!(found.ignored, ["wrong"]);
    let caught = changes(
        &found,
        |fate| matches!(fate, Fate::Caught { property, trace } if property == "low" && trace.length == 4),
    );
    assert_eq!(caught, ["up: drop `c < 3`", "up: `c < 3` becomes `c <= 3`"]);
    let too_deep = changes(&found, |fate| matches!(fate, Fate::BreaksProof { properties } if properties == &["near"]));
    assert_eq!(too_deep, ["far: drop `d < 20`", "far: `d < 20` becomes `d <= 20`", "far: `d < 20` becomes `d >= 20`"]);
    assert_eq!(changes(&found, |fate| matches!(fate, Fate::Invalid { .. })), ["constraint: `c >= 0` becomes `c < 0`"]);
    // Under `not`, a guard gives way in the other direction.
    let survivors = changes(&found, |fate| matches!(fate, Fate::Survives));
    for change in ["up: `c > 5` becomes `c > 6`", "up: `d >= 9` becomes `d > 9`", "up: drop `d >= 9`"] {
        assert!(survivors.contains(&change), "{change}");
    }
}

#[test]
fn properties_that_need_lemmas_need_prove() {
    let arguments = ["mutate", "tests/fixtures/lock.rha", "--property", "mutex"];
    let refused = throng(&arguments);
    assert!(refused.exit == 2 && refused.err.contains("--prove"), "{}", refused.err);
    let ran = throng(&[&arguments[..], &["--prove", "--json"]].concat());
    let document = ran.json();
    let variant = |change| document["variants"].as_array().unwrap().iter().find(|it| it["change"] == change).unwrap();
    let (guard, reset) = (variant("enter: drop `owner = none`"), variant("enter: drop `x[i] := 0`"));
    assert_eq!([&guard["fate"], &reset["fate"]], ["caught", "survives"]);
    assert_eq!(guard["place"]["line"], 10);
}

#[test]
fn an_imported_model_gives_the_same_report_on_any_number_of_threads() {
    let folder = Folder::new();
    let model = folder.write(
        "model.cub",
        "type state = Idle | Busy  array S[proc] : state  init (z) { S[z] = Idle }
         unsafe (x y) { S[x] = Busy && S[y] = Busy }
         transition go (x) requires { S[x] = Idle && forall_other y. S[y] = Idle } { S[x] := Busy }",
    );
    let [one, eight] = ["1", "8"].map(|jobs| throng(&["mutate", &model, "--jobs", jobs]));
    assert_eq!(one.out.rsplit_once('(').unwrap().0, eight.out.rsplit_once('(').unwrap().0);
    assert!(one.exit == 0 && one.out.starts_with("Caught by a real run:\n  line 3"), "{}", one.out);
}
