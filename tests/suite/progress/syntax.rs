//! Where claims about progress may stand, and how they are printed.

use throng::Network;

const MODEL: &str = "param A: real
global g: index = none
automaton p(i) {
    var x: clock = 0
    initial location idle
    location req
    transition idle -> req
}
";

fn parse(rest: &str) -> Result<Network, throng::InputError> {
    Network::parse(&format!("{MODEL}{rest}"))
}

#[test]
fn claims_about_runs_are_printed_as_they_are_grouped() {
    for (written, printed) in [
        ("forall i: q[i] = req leadsto q[i] = idle within A / 2", None),
        ("g = none iff A > 0 leadsto g != none", None),
        ("g = none --> g != none", None),
        ("A<> g != none", None),
        ("E[] g = none", None),
        ("not deadlock or timelock", None),
        ("g = none leadsto exists j: g = j within A", Some("g = none leadsto (exists j: g = j) within A")),
        ("forall i, j != i: g = i leadsto g = j", Some("forall i, j: j != i and g = i leadsto g = j")),
        ("forall i, j != i: A<> g = j", Some("forall i, j: A<> j != i implies g = j")),
    ] {
        let text = parse(&format!("property a: {written}")).unwrap().to_rha();
        assert!(text.ends_with(&format!("property a: {}\n", printed.unwrap_or(written))), "{text}");
        assert_eq!(Network::parse(&text).unwrap().to_rha(), text);
    }
}

#[test]
fn a_claim_about_runs_in_any_other_place_is_an_error_that_shows_the_form() {
    for (line, column, message) in [
        ("property a: exists i: g = i leadsto g = none", 23, "stands only at the top"),
        ("property a: not (g = none leadsto g != none)", 17, "stands only at the top"),
        ("property a: A > 0 implies (g = none leadsto g != none)", 27, "stands only at the top"),
        ("reachable a: g = none leadsto g != none", 14, "stands only at the top"),
        ("constraint g = none leadsto g != none", 12, "stands only at the top"),
        ("property a: forall i: E[] g = i", 23, "at the very top"),
        ("property a: g = none leadsto A > 0 leadsto A > 1", 36, "`leadsto` has no meaning here"),
        ("property a: g = none within A", 22, "`within` has no meaning here"),
        ("property a: g = none --> g != none within A", 36, "`within` has no meaning here"),
        ("property a: A > 0 and A<> g = none", 23, "`A<>` has no meaning here"),
        ("property a: A > 0 leadsto A<> g = none", 27, "`A<>` has no meaning here"),
        ("property a: eventually g = none", 13, "no `eventually`"),
        ("property a: A > 0 implies eventually (g = none)", 27, "no `eventually`"),
        ("property a: A > 0 until g = none", 19, "no `until`"),
    ] {
        let error = parse(line).unwrap_err();
        assert!(error.message().contains(message), "{line}: {error}");
        assert!(error.help().unwrap().contains("forall i: a leadsto b"), "{line}: {error}");
        let place = error.place().unwrap();
        assert_eq!((place.line, place.column), (9, column), "{line}");
    }
}

#[test]
fn what_a_claim_about_progress_may_read_is_limited() {
    for (line, message) in [
        ("transition t { when not deadlock }", "only a property can speak of `deadlock`"),
        ("property a: g = none leadsto deadlock", "relates formulas about the model's variables"),
        ("property a: forall i: g = i leadsto g = none within x[i]", "may use only constants"),
        ("property a: true leadsto false\nlemma b: a.pending implies deadlock", "cannot speak of another"),
    ] {
        let error = parse(line).unwrap_err();
        assert!(error.message().contains(message), "{line}: {error}");
    }
}

#[test]
fn no_new_word_is_reserved() {
    let text = "global deadlock, leadsto, within, eventually: int = 0
        automaton a { initial location timelock transition timelock { when deadlock > 0 within := 1 leadsto := 2 } }
        property p: deadlock = 0 and within = leadsto and eventually = 0 and timelock = q[a]";
    let outcome = throng::check(&Network::parse(text).unwrap(), &Default::default(), &Default::default()).unwrap();
    assert_eq!(outcome.verdict("p"), Some(throng::Verdict::Proved));
}
