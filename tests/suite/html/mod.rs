//! `--html` and `export --format dot`.

mod browser;

use crate::process::{Folder, throng};

const HOSTILE: &str = "</script><marquee>";

/// The page of a command.
fn page(arguments: &[&str]) -> String {
    let folder = Folder::new();
    let ran = throng(&[arguments, &["--html", &folder.path("page.html")]].concat());
    assert!(ran.exit != 2 && ran.exit != 70, "{}", ran.err);
    folder.read("page.html")
}

/// The elements whose classes are exactly these, each from its attributes up to the next such element.
fn elements<'a>(page: &'a str, classes: &str) -> Vec<&'a str> {
    page.split(&format!("class=\"{classes}\"")).skip(1).collect()
}

/// The states in which each arrow of the automata is marked as taken, in the order in which they are written.
fn arrows_taken(page: &str) -> Vec<&str> {
    page.split("<g class=\"arrow").skip(1).map(|arrow| arrow.split('"').nth(2).unwrap()).collect()
}

#[test]
fn a_page_has_its_pictures_and_needs_nothing_else() {
    let run = page(&["search", "case-studies/fischer-buggy.rha", "--property", "d"]);
    let induction = page(&["check", "case-studies/sats-no-guard.rha", "--property", "A", "--property", "D"]);
    let counts = |page: &str| {
        ["\"location ", "\"arrow failing", ">process 2<", "class=\"state\""].map(|part| page.matches(part).count())
    };
    assert_eq!(counts(&run)[..3], [5, 1, 1]);
    assert!(run.contains("class=\"plot\""));
    assert!(induction.contains("LS = 7, "), "the fixed parameters are shown");
    assert_eq!(counts(&induction), [4, 1, 0, 2]);
    let through_none = page(&["batch", "case-studies/published.toml", "--shard", "2/6"]);
    assert!(through_none.contains("</code>: q[none] = Base") && !through_none.contains("\"token ink\""));
    assert_eq!(counts(&page(&["check", "case-studies/fischer.rha"])), [5, 0, 0, 0]);
    for reference in ["src=", "http:", "https:", "@import", "<link"] {
        assert!(!run.contains(reference), "{reference}");
    }
}

#[test]
fn models_with_no_automaton_get_pictures_too() {
    let folder = Folder::new();
    let model = "type state = Idle | Busy  array S[proc] : state  init (z) { S[z] = Idle }
        unsafe (x y) { S[x] = Busy && S[y] = Busy }  transition go (x) requires { S[x] = Idle } { S[x] := Busy }";
    let cubicle = page(&["search", &folder.write("model.cub", model)]);
    assert!(cubicle.contains("<li class=\"transition failing now\"") && cubicle.contains("<span>Busy</span>"));
    assert!(cubicle.contains("<b>S[2]</b>"), "a lane names its variable");
    assert!(page(&["search", &folder.write("bare.rha", "property p: false")]).contains("violated"));
}

#[test]
fn a_grammar_has_its_query_and_its_terms_and_names_processes_by_them() {
    let page = page(&["search", "case-studies/grammars/token-ring.gram", "--property", "3"]);
    assert!(page.contains("with hasty_ring: safety EF (station.(sending) &gt; 1)"));
    assert_eq!(elements(&page, "automaton").len(), 2);
    assert!(page.contains("<b>station[3]</b>") && page.contains("hasty[1].out + station[2].in"));
    assert!(!page.contains("process 3") && !page.contains("processes 1"));
}

#[test]
fn only_the_arrows_that_are_taken_are_marked() {
    let folder = Folder::new();
    let taken = |model: &str| arrows_taken(&page(&["search", &folder.write("model.rha", model)])).join(" | ");
    // The one who is left in `a` stands by, though the edge could leave from there too.
    let several_sources = "global n: int = 0
        automaton p(i) { initial location a  location b
            transition go: a -> b { when n = 0; n := 1 }
            transition stay: a, b { when n = 1 and q[i] = b; n := 2 } }
        assume N = 2  property f: n < 2";
    assert_eq!(taken(several_sources), "1-1 |  | 2-2");
    let label = "automaton one { label go  initial location a  location b
            transition a -> b { sync go }  transition b -> a { sync go } }
        automaton two { label go  initial location c  transition c -> c { sync go } }
        property f: q[one] = a";
    assert_eq!(taken(label), "1-1 |  | 1-1");
    let broadcast = "broadcast channel go
        automaton one { initial location a  location b  transition a -> b { send go } }
        automaton deaf { initial location c  transition c -> c { receive go; when false } }
        automaton keen { initial location d  location e  transition d -> e { receive go } }
        property f: q[one] = a";
    assert_eq!(taken(broadcast), "1-1 |  | 1-1");
}

#[test]
fn queries_and_numbers_are_shown_as_their_author_wrote_them() {
    let folder = Folder::new();
    let model =
        folder.write("m.xta", "const int K = 2; process P() { state a, b; init a; trans a -> b {}; } system P;");
    let queries = folder.write("m.q", "E<> P.b\nA[] K > 1\nP.a --> P.b");
    let uppaal = page(&["prove", &model, "--queries", &queries]);
    for query in ["E&lt;&gt; P.b", "A[] K &gt; 1", "P.a --&gt; P.b"] {
        assert!(uppaal.contains(&format!("<code>{query}</code>")), "{query}");
    }
    assert_eq!(uppaal.matches("K = 2").count(), 1);
    let model = folder.write("m.rha", "param A: real = 1  param B: real  assume B > A  property p: B > 0");
    let own = page(&["check", &model, "--set", "A=21.3"]);
    assert!(own.contains("<code>A = 21.3</code>") && own.contains("<code>B &gt; A</code>"));
}

#[test]
fn a_deadlock_marks_the_arrows_that_are_blocked() {
    let model = "automaton one { initial location a  location b  location c
            transition a -> b {}  transition b -> c { when false }  transition c -> a {} }
        property moves: not deadlock";
    let page = page(&["search", &Folder::new().write("model.rha", model)]);
    let blocked = elements(&page, "arrow blocked");
    assert!(blocked.len() == 1 && blocked[0].contains("<title>when false</title>"));
}

#[test]
fn a_process_is_named_at_its_own_part_of_a_handshake() {
    let model = "channel go
        automaton server { initial location free  location leased  transition free -> leased { send go } }
        automaton client(i) { initial location idle  transition take: idle { receive go } }
        property f: q[server] = free";
    let report = throng(&["search", &Folder::new().write("model.rha", model)]).out;
    assert!(report.contains("1  server: free -> leased & process 1: take"), "{report}");
}

#[test]
fn an_unsafe_condition_is_true_at_the_end_whether_or_not_it_names_a_process() {
    let folder = Folder::new();
    for (condition, blame) in [("X = 1", "is true"), ("X = 1 && A[z] = 0", "is true"), ("not (X = 0)", "is false")] {
        let model = format!(
            "var X : int  array A[proc] : int  init (z) {{ X = 0 && A[z] = 0 }}  unsafe (z) {{ {condition} }}
            transition go () requires {{ X = 0 }} {{ X := 1 }}"
        );
        let report = throng(&["search", &folder.write("model.cub", &model)]).out;
        assert!(report.contains(blame), "{report}");
        assert!(blame == "is true" || !report.contains("`unsafe"), "{report}");
    }
}

fn hostile_model() -> String {
    format!(
        "global `{HOSTILE}`: index = none
        automaton `{HOSTILE}a`(i) {{
            initial location `{HOSTILE}\"\\`
            location `&lt;`
            transition `{HOSTILE}`: `{HOSTILE}\"\\` -> `&lt;` {{ `{HOSTILE}` := i }}
        }}
        property `{HOSTILE}`: `{HOSTILE}` = none"
    )
}

/// The page of a batch in which every name is hostile, with a run in a job that is closed, and an error.
fn hostile_batch(folder: &Folder) -> String {
    let model = folder.write(&format!("{HOSTILE}.rha"), &hostile_model());
    let run = format!("name = '{HOSTILE}', model = '{model}', command = 'search', expect.'{HOSTILE}' = 'violated'");
    let jobs = format!("job = [{{ {run} }}, {{ model = 'x{HOSTILE}' }}]");
    page(&["batch", &folder.write(&format!("{HOSTILE}.toml"), &jobs)])
}

#[test]
fn names_stay_text_in_html() {
    let folder = Folder::new();
    let failed_step = page(&["check", &folder.write("model.rha", &hostile_model())]);
    for page in [failed_step, hostile_batch(&folder)] {
        assert!(!page.contains("<marquee>") && page.matches("</script>").count() == 1);
    }
}

#[test]
fn dot_has_the_automaton_and_keeps_names_as_text() {
    let fischer = throng(&["export", "case-studies/fischer.rha", "--format", "dot"]).out;
    assert_eq!(fischer.matches(" -> ").count(), 7);
    assert!(fischer.contains(r#"a0_1 -> a0_2 [label="when g = none\nlast[i] := x[i] + A"];"#), "{fischer}");
    let hostile = throng(&["export", &Folder::new().write("model.rha", &hostile_model()), "--format", "dot"]).out;
    assert!(hostile.contains(r#"a0_0 [label="</script><marquee>\"\\", peripheries=2];"#), "{hostile}");
    assert!(hostile.contains(r#"a0_1 [label="&amp;lt;"];"#));
}

#[test]
fn the_cutoff_is_shown_only_by_check_and_with_v_and_then_explained() {
    let folder = Folder::new();
    let file = folder.path("page.html");
    for (command, shows) in
        [(&["prove"][..], false), (&["search"], false), (&["prove", "-v"], true), (&["check"], true)]
    {
        let ran = throng(&[command, &["case-studies/sats-no-guard.rha", "--property", "C", "--html", &file]].concat());
        for report in [ran.out, folder.read("page.html")] {
            assert_eq!(report.contains("N0"), shows, "{command:?}");
            assert_eq!(report.contains("(e + 1)(k + 2)"), shows, "{command:?}");
        }
    }
}
