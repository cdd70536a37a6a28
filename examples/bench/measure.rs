//! Times whole processes.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use wait4::Wait4;

/// A command is repeated, for its median, up to this often and for about this long.
const RUNS: usize = 7;
pub const SECONDS_OF_REPEATS: f64 = 2.0;

#[derive(Clone)]
pub struct Measurement {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub megabytes: u64,
    pub exit: Option<i32>,
    pub output: String,
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:7.3} s  {:7.3} s CPU  {:4} MB", self.seconds, self.cpu_seconds, self.megabytes)
    }
}

pub struct Bench {
    pub binary: PathBuf,
    scratch: tempfile::TempDir,
    pub misses: usize,
}

impl Bench {
    pub fn new() -> Result<Self> {
        let binary =
            std::env::current_exe()?.ancestors().nth(2).context("examples are built beside the binary")?.join("throng");
        Ok(Self { binary, scratch: tempfile::tempdir()?, misses: 0 })
    }

    /// Returns the path of the new file.
    pub fn write(&self, name: &str, text: &str) -> Result<String> {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, text)?;
        Ok(path.display().to_string())
    }

    pub fn once(&self, program: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Measurement> {
        let log = self.scratch.path().join("output");
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(std::fs::File::create(&log)?).stderr(Stdio::null());
        let started = Instant::now();
        let used = command.spawn().with_context(|| format!("cannot run {}", program.display()))?.wait4()?;
        Ok(Measurement {
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            megabytes: used.rusage.maxrss >> 20,
            exit: used.status.code(),
            output: std::fs::read_to_string(log)?,
        })
    }

    /// The run with the median wall-clock time.
    pub fn program(&self, program: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Measurement> {
        let mut runs = vec![self.once(program, arguments)?];
        while runs.len() < RUNS && runs.iter().map(|run| run.seconds).sum::<f64>() < SECONDS_OF_REPEATS {
            runs.push(self.once(program, arguments)?);
        }
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(runs.swap_remove(runs.len() / 2))
    }

    pub fn throng(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Measurement> {
        self.program(&self.binary, arguments)
    }

    pub fn throng_once(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Measurement> {
        self.once(&self.binary, arguments)
    }

    pub fn target(&mut self, description: &str, met: bool) {
        println!("  {} {description}", if met { "met:   " } else { "MISSED:" });
        self.misses += usize::from(!met);
    }

    /// One line for a command that must end with `exit` within `limit` seconds.
    pub fn within(&mut self, title: &str, arguments: &[impl AsRef<OsStr>], exit: i32, limit: f64) -> Result<()> {
        let run = self.throng(arguments)?;
        println!("  {title:34}{run}");
        if run.exit != Some(exit) || run.seconds >= limit {
            self.target(&format!("exit {exit} within {limit} s; it exited {:?}", run.exit), false);
        }
        Ok(())
    }
}
