//! Picking a format, files of queries, and files as people save them.

use super::{Model, cubicle, passel, uppaal};

/// One of each format, with a comment that it allows.
fn samples() -> [(Model, &'static str); 4] {
    [
        (cubicle::lock("true", cubicle::TWO_BUSY), "(* 互斥 (* é *) *)"),
        (passel::model("", &passel::step("action", "g' = i"), &["g == 0"]), "<!-- 互斥 é -->"),
        (Model::new("model.xml", uppaal::XML).every_n(), "<!-- 互斥 é -->"),
        (uppaal::xta("", "a -> b { }", "", "\u{feff}A[] P(0).a\r\nE<> G.u"), "/* 互斥 */ // é"),
    ]
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    for (model, comment) in samples() {
        let text = model.text.trim_end().replacen('\n', &format!("\n{comment}\n"), 1);
        let saved =
            Model { text: format!("\u{feff}{}", text.replace("  ", "\t").replace('\n', "\r\n")), ..model.clone() };
        assert_eq!(saved.rha(), model.rha());
    }
}

#[test]
fn a_file_cut_short_anywhere_is_read_or_refused_with_a_place() {
    for (model, _) in samples() {
        for end in (0..model.text.len()).step_by(3) {
            let cut = Model { text: model.text[..end].to_owned(), ..model.clone() };
            assert!(cut.load().err().is_none_or(|error| error.place().is_some()), "{}", cut.text);
        }
    }
}

#[test]
fn the_name_and_the_root_element_say_the_format() {
    let [(cubicle, _), ..] = samples();
    assert_eq!(Model { name: "LOCK.CUB", ..cubicle.clone() }.rha(), cubicle.rha());
    let error = Model { name: "lock.txt", ..cubicle }.load().unwrap_err();
    assert!(error.help().unwrap().contains(".xta"), "{error}");
    Model::new("page.xml", "<html/>").assert_refused("<holism> (Passel), <nta> (UPPAAL) or <sspaceex>", "html");
}

#[test]
fn properties_in_rha_replace_those_of_any_format() {
    for (mut model, _) in samples() {
        model.changes.queries.clear();
        let asked = model.clone().with_queries("own.rha", "predicate few = N < 2\nproperty small: few");
        assert_eq!(asked.runs(), [Some((2, 0))]);
        let error = model.with_queries("own.rha", "property p: true\nglobal z: int").load().unwrap_err();
        assert_eq!(error.place().map(|place| (place.file, place.line)), Some(("own.rha".to_owned(), 2)));
    }
    let error = cubicle::lock("true", "").with_queries("lock.q", "A[] true").load().unwrap_err();
    assert!(error.message().contains("not an UPPAAL model"), "{error}");
}

#[test]
fn what_is_too_deep_or_doubles_too_often_is_refused() {
    let deep = format!("{}true{}", "(".repeat(20_000), ")".repeat(20_000));
    let doubling: String = (1..40).map(|k| format!("predicate p{k}() {{ p{0}() && p{0}() }}", k - 1)).collect();
    for model in [
        cubicle::lock(&deep, ""),
        cubicle::lock("true", &format!("predicate p0() {{ true }} {doubling} unsafe {{ p39() }}")),
        passel::model("", "", &[&deep]),
        uppaal::xta("", "", "", &format!("A[] {deep}")),
        uppaal::xta("", &format!("a -> b {{ assign {}n = 0; }}", "n = n + n + id, ".repeat(40)), "", ""),
    ] {
        let error = model.load().expect_err("it should be refused");
        assert!(error.message().contains("the limit of"), "{}", error.message());
    }
}

#[test]
fn an_uppaal_system_has_limits_on_its_cells_and_dimensions() {
    let declaring = |text: String| Model::new("a.xta", text + " process P() { state a; init a; } system P;");
    let arrays = (0..30).map(|k| format!("chan c{k}[4000]; "));
    declaring(arrays.collect()).assert_refused("limit of 100000 variables", "c25[");
    let types = (1..30).map(|k| format!("typedef t{} t{k}[1]; ", k - 1)).collect::<String>();
    declaring(format!("typedef int t0; {types}")).assert_refused("limit of 16 dimensions", "t17[");
}
