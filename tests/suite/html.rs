//! `--html` and `export --format dot`.

use std::process::Command;

use crate::process::{Folder, throng};

const HOSTILE: &str = "</script><b>";

/// The page of a command.
fn page(arguments: &[&str]) -> String {
    let folder = Folder::new();
    let ran = throng(&[arguments, &["--html", &folder.path("page.html")]].concat());
    assert!(ran.exit != 2 && ran.exit != 70, "{}", ran.err);
    folder.read("page.html")
}

/// What `script` returns once Chromium has loaded `page`; `None` where there is no Chromium, except in CI.
fn in_chromium(page: &str, script: &str) -> Option<String> {
    let folder = Folder::new();
    let probe = format!("<script>document.title = 'RESULT ' + (() => {{ {script} }})()</script></body>");
    let file = folder.write("page.html", &page.replace("</body>", &probe));
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let launched = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .args([format!("--user-data-dir={}", folder.path("profile")), format!("file://{file}")])
        .output();
    if launched.is_err() && std::env::var_os("CI").is_none() {
        eprintln!("skipped: chromium is not on PATH");
        return None;
    }
    let dom = String::from_utf8(launched.expect("CI needs chromium on PATH").stdout).unwrap();
    let (_, result) = dom.split_once("<title>RESULT ").expect("the script ran");
    Some(result.split_once("</title>").unwrap().0.replace("&gt;", ">"))
}

#[test]
fn the_stepper_walks_through_a_run() {
    let page = page(&["search", "case-studies/sats-no-guard.rha", "--property", "C"]);
    let script = "
        const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.getClientRects().length);
        const click = (selector) => document.querySelector(selector).dispatchEvent(new Event('click', { bubbles: true }));
        const look = () => [shown('.caption').map((it) => it.textContent), shown('.pointer').length,
                            shown('.arrow.now .name').map((it) => it.textContent)].join(' / ');
        const seen = [look()];
        for (const control of ['[data-by=\"-1\"]', '[data-to=\"0\"]', '[data-by=\"-1\"]', '[data-by=\"1\"]']) {
            click(control);
            seen.push(look());
        }
        return seen.join(' | ');";
    let expected = [
        "Step 3 of 3, process 2: approach / 2 / approach",
        "Step 2 of 3, process 2: join / 2 / join",
        "Start / 0 /",
        "Start / 0 /",
        "Step 1 of 3, process 1: join / 1 / join",
    ];
    if let Some(seen) = in_chromium(&page, script) {
        assert_eq!(seen.split('|').map(str::trim).collect::<Vec<_>>(), expected);
    }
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
    assert!(cubicle.contains("<li class=\"failing now\"") && cubicle.contains(">Busy</text>"));
    assert!(page(&["check", "case-studies/grammars/token-ring.gram"]).contains("An instance of"));
    assert!(page(&["search", &folder.write("bare.rha", "property p: false")]).contains("violated"));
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

#[test]
fn names_stay_text_in_html() {
    let folder = Folder::new();
    let model = folder.write(&format!("{HOSTILE}.rha"), &hostile_model());
    let jobs =
        format!("job = [{{ name = '{HOSTILE}', model = '{model}', command = 'search' }}, {{ model = 'x{HOSTILE}' }}]");
    let batch = page(&["batch", &folder.write(&format!("{HOSTILE}.toml"), &jobs)]);
    for page in [&page(&["check", &model]), &batch] {
        assert!(!page.contains("<b>") && page.matches("</script>").count() == 1);
    }
    let script =
        format!("return document.querySelector('.job-name').textContent.startsWith({HOSTILE:?})").replace('/', "\\/");
    assert_ne!(in_chromium(&batch, &script).as_deref(), Some("false"));
}

#[test]
fn dot_has_the_automaton_and_keeps_names_as_text() {
    let fischer = throng(&["export", "case-studies/fischer.rha", "--format", "dot"]).out;
    assert_eq!(fischer.matches(" -> ").count(), 7);
    assert!(fischer.contains(r#"a0_1 -> a0_2 [label="when g = none\nlast[i] := x[i] + A"];"#), "{fischer}");
    let hostile = throng(&["export", &Folder::new().write("model.rha", &hostile_model()), "--format", "dot"]).out;
    assert!(hostile.contains(r#"a0_0 [label="</script><b>\"\\", peripheries=2];"#), "{hostile}");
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
