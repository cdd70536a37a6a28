//! Verdicts on grammar-defined networks.

use std::time::Duration;

use itertools::Itertools;
use throng::Budget;
use throng::counting::{Bounds, Family};
use throng::outcome::{Finding, Outcome, Verdict};
use throng::runs::{Refusal, Ruling, SavedRun, SavedRuns};
use throng::trace::{Action, Trace};

const STUDIES: [&str; 5] = ["key-ring", "token-ring", "star", "tree", "philosophers"];

fn study(name: &str) -> String {
    std::fs::read_to_string(format!("case-studies/grammars/{name}.gram")).unwrap()
}

/// A case study with other queries.
fn asking(name: &str, queries: &str) -> String {
    format!("{}\n{queries}", study(name).split("\nwith ").next().unwrap())
}

fn prove(text: &str) -> Outcome {
    Family::parse(text).unwrap().prove(Bounds::default(), &Budget::default()).unwrap()
}

/// The method of each proof, the reason for each `unknown`, and the size of each violation.
fn findings(outcome: &Outcome) -> Vec<String> {
    let describe = |finding: &Finding| match finding {
        Finding::Proved { method } => format!("proved: {method}"),
        Finding::Unknown { reason } => format!("unknown: {reason}"),
        Finding::Violated { trace, .. } => format!("violated: n = {}, length = {}", trace.n, trace.length),
        other => panic!("{other:?}"),
    };
    outcome.properties.iter().map(|property| describe(&property.finding)).collect()
}

#[test]
fn case_studies_get_the_verdicts_that_they_state() {
    for name in STUDIES {
        let text = study(name);
        let expected = text.lines().filter_map(|line| Some(line.split_once("// expect ")?.1)).collect_vec();
        let outcome = prove(&text);
        assert_eq!(outcome.properties.iter().map(|query| query.finding.verdict().to_string()).collect_vec(), expected);
        assert!(expected.contains(&"proved") && expected.contains(&"violated"), "{name}");
        assert_eq!(outcome.warnings, [], "{name}");
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    for text in STUDIES.map(study).into_iter().chain([false_alarm()]) {
        let family = Family::parse(&text).unwrap();
        let on = |jobs| {
            serde_json::to_string(
                &family.prove(Bounds::default(), &Budget::default().with_jobs(jobs)).unwrap().properties,
            )
        };
        assert_eq!(on(1).unwrap(), on(4).unwrap());
    }
}

#[test]
fn a_violation_is_a_shortest_run_of_a_smallest_instance() {
    let outcome = prove(&study("star"));
    let trace = outcome.properties[3].finding.trace().unwrap();
    let instance = trace.instance.as_ref().unwrap();
    assert_eq!(instance.derivation, ["last", "spoke", "centre"]);
    assert_eq!(instance.processes, ["forgetful", "client", "client"]);
    assert_eq!((trace.n, trace.length, instance.synchronisations.len()), (3, 4, 8));
    let last = trace.states().pop().unwrap();
    assert_eq!(last["forgetful[1]"], "locked");
    assert_eq!([&last["client[2]"], &last["client[3]"]].into_iter().sorted().collect_vec(), ["reading", "writing"]);
}

#[test]
fn chosen_processes_differ_and_count_among_their_term() {
    let outcome = prove(&asking(
        "star",
        r"with careful_star do {
            choose client*a;
            safety EF (client*a.(reading) > 0 /\ client.(reading) > 1);
            choose client*b;
            safety EF (client*a.(writing) > 0 /\ client*b.(writing) > 0);
            safety EF (client*a.(idle) > 0 /\ client*b.(writing) > 0);
            choose client*c;
            safety EF (client*a.(writing) > 0);
        }",
    ));
    let proved = "proved: the state equation on 1 folded net";
    let violated = ["violated: n = 3, length = 2", "violated: n = 3, length = 1", "violated: n = 4, length = 1"];
    assert_eq!(findings(&outcome), [violated[0], proved, violated[1], violated[2]]);
    let Finding::Violated { trace, broken } = &outcome.properties[2].finding else { unreachable!() };
    assert_eq!(trace.states()[1][&format!("client[{}]", broken.processes["b"])], "writing");
}

#[test]
fn choosing_more_processes_than_exist_gives_a_warning() {
    let outcome = prove(&asking(
        "star",
        "with careful_star do { choose server*a; choose server*b; safety EF (server.(free) > 0); }",
    ));
    assert_eq!(outcome.verdict("1"), Some(Verdict::Proved));
    assert_eq!(
        outcome.warnings[0].text,
        "query 1 holds only because no instance has all the processes that it chooses"
    );
}

#[test]
fn a_ring_without_a_key_is_safe_with_a_warning() {
    let text = study("key-ring").replace("(ready) -> [issue];", "(ready); (lost) -> [issue];");
    let outcome = prove(&text);
    assert_eq!(outcome.verdict("1"), Some(Verdict::Proved));
    assert_eq!(outcome.warnings.len(), 1);
    assert!(outcome.warnings[0].text.starts_with("nothing in `one_key` can move"));
}

#[test]
fn a_rendezvous_needs_every_participant_and_a_copy_needs_one() {
    let with_body = |body: &str| {
        findings(&prove(&format!(
            "term once(t) ::= {{ (a) -> [t] -> (b); token (a); }}
             gram g ::= {{ start S(); r: S() -> {body}; }}
             with g do {{ safety EF (once.(b) > 2); safety EF (once.(a) > 0 /\\ once.(b) > 0); }}"
        )))
    };
    let joint = with_body("once(x) || once(x) || once(x)");
    assert_eq!(joint, ["violated: n = 3, length = 1", "proved: the state equation on 1 folded net"]);
    let alternatives = with_body("once(x!y) || once(x) || once(y)");
    assert_eq!(alternatives, ["proved: the state equation on 1 folded net", "violated: n = 3, length = 1"]);
}

const PIPES: &str = "
    term tap(out) ::= { (on) -> [out]; token (on); }
    term plug(out) ::= { (on) -> [out] -> (off); token (off); }
    term pipe(in, out) ::= { (dry) -> [in] -> (wet) -> [out] -> (dry); token (dry); }
    term sink(in) ::= { (dry) -> [in] -> (wet); token (dry); }
    term floor(in) ::= { (dry) -> [in] -> (wet); token (dry); }";

#[test]
fn contracts_keep_a_dry_line_apart_from_a_fed_one() {
    let outcome = prove(&format!(
        "{PIPES} gram house ::= {{
            start House();
            house: House() -> tap(a) || Pipes(a, b) || sink(b) || plug(c) || Pipes(c, d) || floor(d);
            more: Pipes(a, c) -> Pipes(a, b) || Pipes(b, c);
            one: Pipes(a, b) -> pipe(a, b);
        }}
        with house do {{ safety EF (floor.(wet) > 0); safety EF (sink.(wet) > 0); }}"
    ));
    assert_eq!(
        findings(&outcome),
        ["proved: the state equation on 1 folded net, with contracts", "violated: n = 6, length = 2"]
    );
}

#[test]
fn instances_with_different_rendezvous_get_nets_of_their_own() {
    let outcome = prove(
        "term chooser(l, r) ::= { (a) -> [l] -> (b) -> [r] -> (c); (a) -> [r] -> (d); token (a); }
         term other(x) ::= { (a) -> [x] -> (a); token (a); }
         gram g ::= {
            start S();
            left: S() -> chooser(x, unused) || other(x);
            right: S() -> chooser(unused, x) || other(x);
         }
         with g do { safety EF (chooser.(c) > 0); }",
    );
    assert_eq!(findings(&outcome), ["proved: the state equation on 2 folded nets, with contracts"]);
}

/// A ring with one token, in which two neighbours that both have a token may do `meet`.
fn meeting(meet: &str) -> Vec<String> {
    findings(&prove(&format!(
        "term mint(out) ::= {{ (full) -> [out]; token (full); }}
         term node(in, out, l, r) ::= {{ (idle) -> [in] -> (has) -> [out] -> (idle); {meet} token (idle); }}
         gram g ::= {{
            start Ring();
            join: Ring() -> mint(t) || node(a!t, b, x, y) || Arc(b, a, y, x);
            more: Arc(a, c, x, z) -> node(a, b, x, y) || Arc(b, c, y, z);
            one: Arc(a, b, x, y) -> node(a, b, x, y);
         }}
         with g do {{ safety EF (node.(met) > 0); }}"
    )))
}

#[test]
fn traps_and_backward_search_prove_what_the_equation_cannot() {
    let keeps_one = meeting("(has) -> [l] -> (has) -> [r] -> (met);");
    assert_eq!(keeps_one, ["proved: the state equation and traps on 1 folded net"]);
    let can_lose_it = meeting("(has) -> [l] -> (has) -> [r] -> (met); (has) -> [lose] -> (idle);");
    assert!(can_lose_it[0].starts_with("proved: backward coverability"), "{can_lose_it:?}");
}

/// True of every tree, but in the folded net the bus may take the grant back from the wrong arbiter.
fn false_alarm() -> String {
    asking("tree", r"with fair_tree do { safety EF (bus.(free) > 0 /\ arbiter.(left) > 0); }")
}

#[test]
fn an_alarm_that_no_instance_confirms_is_unknown() {
    let family = Family::parse(&false_alarm()).unwrap();
    // There are 1, 1, 2 and 5 binary trees with 1 to 4 leaves.
    let outcome = family.prove(Bounds { max_n: Some(8), depth: None }, &Budget::default()).unwrap();
    let expected = "unknown: a folded net reaches the condition, which may be a false alarm; no violation, however long, for N <= 8 (9 instances)";
    assert_eq!(findings(&outcome), [expected]);
    assert_eq!(prove(&false_alarm()).verdict("1"), Some(Verdict::Unknown));
}

#[test]
fn search_keeps_to_its_bounds_and_proves_nothing() {
    let family = Family::parse(&study("token-ring")).unwrap();
    let search =
        |max_n, depth| findings(&family.search(Bounds { max_n: Some(max_n), depth }, &Budget::default()).unwrap());
    assert_eq!(search(3, None)[0], "unknown: no violation, however long, for N <= 3 (2 instances)");
    assert_eq!(search(3, Some(6))[2], "violated: n = 3, length = 6");
    assert_eq!(search(3, Some(5))[2], "unknown: no violation in 5 steps for N <= 3 (2 instances)");
    assert_eq!(search(2, None)[2], "unknown: no violation, however long, for N <= 2 (1 instance)");
}

/// Two rules generate every order of twelve ports, and each order is a summary.
fn shuffling() -> Family {
    let ports = |order: &mut dyn Iterator<Item = usize>| order.map(|k| format!("p{k}")).join(", ");
    let (plain, turned, swapped) =
        (ports(&mut (0..12)), ports(&mut (1..12).chain([0])), ports(&mut [1, 0].into_iter().chain(2..12)));
    let edges = (0..12).map(|k| format!("(a) -> [p{k}] -> (a);")).join(" ");
    Family::parse(&format!(
        "term wide({plain}) ::= {{ {edges} (b); token (a); }}
         term pad() ::= {{ (a); token (a); }}
         gram g ::= {{
            start S();
            close: S() -> X({plain}) || wide({plain});
            turn: X({plain}) -> X({turned}) || pad();
            swap: X({plain}) -> X({swapped}) || pad();
            base: X({plain}) -> wide({plain});
         }}
         with g do {{ safety EF (wide.(b) > 0); }}"
    ))
    .unwrap()
}

#[test]
fn too_many_summaries_end_as_unknown_with_no_deadline() {
    let found = findings(&shuffling().prove(Bounds::default(), &Budget::default()).unwrap());
    let expected =
        "unknown: the grammar has too many summaries or transitions to fold; no violation, however long, for N <= ";
    assert!(found[0].starts_with(expected), "{found:?}");
}

#[test]
fn a_spent_budget_gives_unknown() {
    let outcome = shuffling().prove(Bounds::default(), &Budget::default().with_timeout(Duration::ZERO)).unwrap();
    assert!(findings(&outcome)[0].starts_with("unknown: the time limit was reached"), "{outcome:?}");
}

#[test]
fn rules_that_only_rename_ports_are_searched_to_the_end() {
    let outcome = prove(
        "term t(l, r) ::= { (a) -> [r] -> (b); (b) -> [l]; token (a); }
         term u(x) ::= { (a) -> [x]; token (a); }
         gram g ::= { start S(); s: S() -> X(x, y) || u(x); flip: X(a, b) -> X(b, a); base: X(a, b) -> t(a, b); }
         with g do { safety EF (t.(b) > 0); }",
    );
    let instance = outcome.properties[0].finding.trace().unwrap().instance.as_ref().unwrap();
    assert_eq!(instance.derivation, ["s", "flip", "base"]);
}

#[test]
fn replay_accepts_a_found_run_and_refuses_altered_ones() {
    let (family, budget) = (Family::parse(&study("token-ring")).unwrap(), Budget::default());
    let found = family.prove(Bounds::default(), &budget).unwrap().properties[2].finding.trace().unwrap().clone();
    let ruling = |property: &str, trace: &Trace| {
        let saved = SavedRuns { runs: vec![SavedRun { property: Some(property.into()), trace: trace.clone() }] };
        match family.replay(&saved, &budget).unwrap().runs.remove(0).ruling {
            Ruling::Replays { broken } => format!("replays: {}", broken.unwrap().conjunct),
            Ruling::Refused(Refusal { step, reason, .. }) => format!("step {step}: {reason}"),
            Ruling::Unknown { reason } => reason.to_string(),
        }
    };
    assert_eq!(ruling("3", &found), "replays: station.(sending) > 1");
    assert_eq!(ruling("1", &found), "step 0: query 1 is about `patient_ring`, and the run about `hasty_ring`");
    assert_eq!(ruling("4", &found), "step 0: the file has no query `4`");

    fn move_others(trace: &mut Trace, others: &[usize]) {
        let Action::Transition { movers, .. } = &mut trace.steps[0].action else { unreachable!() };
        *movers = others.to_vec();
    }
    type Alteration = fn(&mut Trace);
    let alterations: [(Alteration, &str); 12] = [
        (|trace| trace.instance = None, "names no instance"),
        (|trace| (trace.length, _) = (5, trace.steps.pop()), "step 5: the grammar allows the run, but query 3 holds"),
        (|trace| trace.instance.as_mut().unwrap().grammar = "ring".into(), "has no grammar `ring`"),
        (|trace| trace.instance.as_mut().unwrap().synchronisations.truncate(1), "other processes"),
        (|trace| trace.instance.as_mut().unwrap().derivation.truncate(1), "stops before `Arc`"),
        (|trace| trace.instance.as_mut().unwrap().derivation.push("end".into()), "complete before rule `end`"),
        (|trace| trace.n = 4, "does not match"),
        (|trace| trace.initial["station[2]"] = "ready".into(), "start state"),
        (|trace| move_others(trace, &[1, 3]), "step 1: the instance has no step `out+in` of processes 1, 3"),
        (|trace| move_others(trace, &[0]), "step 1: the instance has no step"),
        (|trace| trace.steps[0].changes["station[2]"] = "sending".into(), "no edge `(listening) -> [in] -> (sending)`"),
        (|trace| drop(trace.steps[0].changes.insert("station[3]".into(), "ready".into())), "without taking part"),
    ];
    for (alter, expected) in alterations {
        let mut altered = found.clone();
        alter(&mut altered);
        let found = ruling("3", &altered);
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn pnml_holds_the_folded_net() {
    let family = Family::parse(
        "term peer'(x) ::= { (a) -> [x] -> (b); token (a); }
         gram g ::= { start S(); both: S() -> peer'(x) || peer'(x); }
         with g do { safety EF (peer'.(b) > 1); }",
    );
    let text = family.unwrap().to_pnml(&Budget::default()).unwrap();
    let document = roxmltree::Document::parse(&text).unwrap();
    let with_id =
        |id: Option<&str>| document.descendants().filter(|node| node.attribute("id") == id).exactly_one().ok().unwrap();
    let texts = |node: roxmltree::Node| {
        node.descendants().filter(|node| node.has_tag_name("text")).filter_map(|text| text.text()).join(" = ")
    };
    let arcs = document.descendants().filter(|node| node.has_tag_name("arc")).map(|arc| {
        let [source, target] = ["source", "target"].map(|end| texts(with_id(arc.attribute(end))));
        format!("{source} -{}-> {target}", texts(arc))
    });
    let expected =
        ["S#1 = 1 -1-> both", "both -2-> peer'.a", "peer'.a -2-> peer'.x+peer'.x", "peer'.x+peer'.x -2-> peer'.b"];
    assert_eq!(arcs.collect_vec(), expected);
    let sum = document.descendants().find(|node| node.has_tag_name("sum")).unwrap();
    assert_eq!(sum.attribute("atLeast"), Some("2"));
    assert_eq!(texts(with_id(sum.first_element_child().unwrap().attribute("of"))), "peer'.b");
}

#[test]
fn pnml_is_never_without_a_net() {
    let export = |queries: &str| {
        let grammar = "term peer(x) ::= { (a) -> [x] -> (b); token (a); }
             gram g ::= { start S(); both: S() -> peer(x) || peer(x); }";
        Family::parse(&format!("{grammar} {queries}")).unwrap().to_pnml(&Budget::default())
    };
    let two = "with g do { choose peer*u; choose peer*v; safety EF (peer*u.(b) > 0); }";
    let three = "with g do { choose peer*u; choose peer*v; choose peer*w; safety EF (peer*u.(b) > 0); }";
    assert!(export(three).unwrap_err().to_string().contains("there is no net to export"));
    assert!(export(&format!("{three} {two}")).unwrap().contains("<net id=\"q2n1\""));
}

#[test]
fn the_drawing_shows_each_process_and_keeps_names_as_text() {
    let mut outcome = prove(&study("token-ring"));
    outcome.properties = vec![outcome.properties.remove(2)];
    let throng::outcome::Finding::Violated { trace, .. } = &mut outcome.properties[0].finding else { panic!() };
    trace.instance.as_mut().unwrap().synchronisations[0][0].label = "</title><script>&".into();
    let page = throng::report::html("ring", &outcome, &Default::default());
    let drawings = page.match_indices("<svg").map(|(start, _)| page[start..].split_inclusive("</svg>").next().unwrap());
    let svg = drawings.into_iter().find(|svg| svg.contains("hasty[1].out")).unwrap();
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = |tag: &str| {
        document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(|node| node.text()).collect_vec()
    };
    assert_eq!(texts("text")[..4], ["hasty[1]", "holding", "hasty[1]", "watching"]);
    assert_eq!(texts("text").iter().filter(|text| text.contains('[')).unique().count(), 3);
    let links = [
        "hasty[1].</title><script>& + station[3].out",
        "hasty[1].out + station[2].in",
        "station[2].out + station[3].in",
    ];
    assert_eq!(texts("title"), links);
}
