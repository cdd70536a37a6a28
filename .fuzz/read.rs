//! Gives any text to the reader that `$READER` names. See docs/testing.md.

#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use throng::batch::Batch;
use throng::counting::Family;
use throng::runs::SavedRuns;
use throng::{Budget, Changes, Error, InputError, Network, Source};

/// Starts the queries that follow an UPPAAL or a Quartz model, or the configuration that follows a SpaceEx model.
const QUERIES: &str = "\n%%\n";

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER is set"));
static FISCHER: LazyLock<Network> =
    LazyLock::new(|| Network::parse(include_str!("../case-studies/fischer-buggy.rha")).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let result = match READER.as_str() {
        "rha" => model("a.rha", text, None),
        "cubicle" => model("a.cub", text, None),
        "passel" => model("a.xml", text, None),
        "quartz" => quartz(text),
        "uppaal" => uppaal(text),
        "spaceex" => spaceex(text),
        "gram" => Family::parse(text).map(drop),
        "config" => Batch::from_source(&Source::new("a.toml", text)).map(drop),
        "runs" => runs(text),
        other => panic!("there is no reader named {other}"),
    };
    // Drawing the place of an error can fail too.
    assert!(result.err().is_none_or(|error| !error.to_string().is_empty()));
});

/// Whatever loads must print as `.rha` that loads, unless printing takes it past a limit.
fn model(name: &str, text: &str, queries: Option<Arc<Source>>) -> Result<(), InputError> {
    let queries = queries.into_iter().collect();
    let printed = Network::from_source(&Source::new(name, text), &Changes { queries, ..Changes::default() })?.to_rha();
    match Network::parse(&printed) {
        Err(error) if !error.message().contains("limit") => panic!("{error}\n{printed}"),
        _ => Ok(()),
    }
}

fn uppaal(text: &str) -> Result<(), InputError> {
    let (text, queries) = text.split_once(QUERIES).map_or((text, None), |(text, queries)| (text, Some(queries)));
    model(
        if text.starts_with('<') { "a.xml" } else { "a.xta" },
        text,
        queries.map(|queries| Source::new("a.q", queries)),
    )
}

fn quartz(text: &str) -> Result<(), InputError> {
    let (text, queries) = text.split_once(QUERIES).unwrap_or((text, ""));
    model("a.qrz", text, Some(Source::new("a.rha", queries)))
}

fn spaceex(text: &str) -> Result<(), InputError> {
    let (text, configuration) = text.split_once(QUERIES).unwrap_or((text, ""));
    model("a.xml", text, Some(Source::new("a.cfg", configuration)))
}

fn runs(text: &str) -> Result<(), InputError> {
    let budget = Budget::default().with_timeout(Duration::from_secs(1));
    match SavedRuns::from_source(&Source::new("a.json", text))?.replay(&FISCHER, &budget) {
        Ok(_) => Ok(()),
        Err(Error::Input(error)) => Err(error),
        Err(fault) => panic!("{fault}"),
    }
}
