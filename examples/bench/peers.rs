//! What the comparisons with other tools share.

use std::path::Path;

use anyhow::Result;

use crate::measure::{Bench, Measurement, SECONDS_OF_REPEATS};

/// The time that each tool gets for one file.
pub const SECONDS_A_FILE: &str = "15";
/// Below this, start-up dominates, so times are not compared.
pub const QUICK: f64 = 0.1;

/// Both tools on one file that both decide.
pub struct Pair {
    pub theirs: Measurement,
    pub ours: Measurement,
}

/// How many times faster throng is, in the geometric mean.
pub struct SpeedUp {
    pub wall: f64,
    pub cpu: f64,
    pub files: usize,
}

impl SpeedUp {
    /// Over the files that take the peer at least `least` seconds.
    pub fn of(pairs: &[Pair], least: f64) -> Self {
        let counted: Vec<&Pair> = pairs.iter().filter(|pair| pair.theirs.seconds >= least).collect();
        let mean = |time: fn(&Measurement) -> f64| {
            let logs = counted.iter().map(|pair| (time(&pair.theirs) / time(&pair.ours)).ln());
            (logs.sum::<f64>() / counted.len() as f64).exp()
        };
        Self { wall: mean(|run| run.seconds), cpu: mean(|run| run.cpu_seconds), files: counted.len() }
    }

    /// A target on the files that take the peer at least `QUICK`.
    pub fn require(&self, bench: &mut Bench, factor: f64) {
        let Self { wall, cpu, files } = self;
        let title =
            format!("{wall:.1} times faster ({cpu:.1} in CPU time) on the {files} files that take it {QUICK} s");
        bench.target(&format!("{title}, of {factor}"), *wall >= factor);
    }
}

/// Times a peer, and stops it after `SECONDS_A_FILE`.
pub fn time_peer(bench: &Bench, binary: &Path, arguments: &[&str]) -> Result<Measurement> {
    let name = binary.display().to_string();
    let limited = bench.once(Path::new("timeout"), &[&[SECONDS_A_FILE, &name], arguments].concat())?;
    // Starting `timeout` takes a millisecond, which must not count against a peer that is quick.
    if limited.seconds < SECONDS_OF_REPEATS { bench.program(binary, arguments) } else { Ok(limited) }
}

/// Times `prove` with its default options.
pub fn time_throng(bench: &Bench, file: &str) -> Result<Measurement> {
    bench.throng(&["prove", file, "--json", "--timeout", SECONDS_A_FILE])
}

/// The verdict on the property `safe`; else `vacuous` if no state is initial, or `refused`.
pub fn verdict(run: &Measurement) -> Result<String> {
    let document: serde_json::Value = serde_json::from_str(&run.output)?;
    let safe = document["properties"].as_array().into_iter().flatten().find(|property| property["name"] == "safe");
    let is_vacuous = document["error"]["message"].as_str().is_some_and(|message| message.contains("no initial state"));
    let verdict = match safe.and_then(|safe| safe["verdict"].as_str()) {
        Some(verdict) => verdict,
        None if is_vacuous => "vacuous",
        None => "refused",
    };
    Ok(verdict.to_owned())
}
