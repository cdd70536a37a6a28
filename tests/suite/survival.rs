//! Results survive signals, and limits on time and memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use itertools::Itertools;
use serde_json::{Value, json};
use throng::limits::MAX_NESTING;

use crate::cli::hard_model;
use crate::process::{Folder, Ran};

const LOCK: &str = include_str!("../fixtures/lock.rha");
const OUT_OF_MEMORY: &str = "the memory limit was reached";

/// Starts `arguments`, which read the named pipe `pipe.rha`. Once the pipe is open, the program handles signals.
fn start_reading(folder: &Folder, arguments: &str) -> (Child, File) {
    assert!(Command::new("mkfifo").arg(folder.path("pipe.rha")).status().unwrap().success());
    let child = start(folder, arguments);
    (child, File::create(folder.path("pipe.rha")).unwrap())
}

fn start(folder: &Folder, arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(folder.path("")).args(arguments.split(' ')).arg("--json");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit code and the document of `child`, after `signal`.
#[allow(unsafe_code, reason = "the standard library sends only SIGKILL")]
fn end_by(mut child: Child, signal: i32) -> (i32, Value) {
    let _open = child.stdin.take();
    // Safety: the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn a_request_to_stop_keeps_the_finished_jobs_and_writes_the_files() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let folder = Folder::new();
        folder.write("lock.rha", LOCK);
        folder.write("b.toml", "job = [{ model = 'lock.rha' }, { model = 'pipe.rha' }]");
        let (child, mut pipe) = start_reading(&folder, "batch b.toml --jobs 1 --junit out.xml");
        pipe.write_all(hard_model().as_bytes()).unwrap();
        drop(pipe);
        let (exit, document) = end_by(child, signal);
        let jobs = &document["jobs"];
        assert_eq!(json!([exit, jobs[0]["status"], jobs[1]["status"]]), json!([1, "ok", "unfinished"]));
        assert!(folder.read("out.xml").contains("mutex"));
    }
}

#[test]
fn a_signal_or_a_crash_while_loading_gives_one_document() {
    for (signal, exit, kind) in
        [(libc::SIGTERM, 4, "unknown"), (libc::SIGABRT, 70, "internal"), (libc::SIGSEGV, 70, "internal")]
    {
        let folder = Folder::new();
        let (child, _pipe) = start_reading(&folder, "check pipe.rha");
        let (code, document) = end_by(child, signal);
        assert_eq!(json!([code, document["error"]["kind"]]), json!([exit, kind]));
    }
}

#[test]
fn sigterm_ends_explore_with_its_lemmas() {
    let folder = Folder::new();
    folder.write("lock.rha", LOCK);
    let mut child = start(&folder, "explore lock.rha");
    child.stdin.as_ref().unwrap().write_all(b"lemma sign: forall i: x[i] >= 0\nlist\n").unwrap();
    BufReader::new(child.stderr.as_mut().unwrap())
        .lines()
        .find(|line| line.as_ref().unwrap() == "> list")
        .unwrap()
        .unwrap();
    let (exit, document) = end_by(child, libc::SIGTERM);
    assert_eq!(json!([exit, document["lemmas"]]), json!([4, ["lemma sign: forall i: x[i] >= 0"]]));
}

#[test]
fn the_time_limit_covers_loading() {
    for command in ["check", "prove", "export", "mutate", "simulate", "explore", "batch"] {
        let folder = Folder::new();
        let (child, _pipe) = start_reading(&folder, &format!("{command} pipe.rha --timeout 1e0"));
        let output = child.wait_with_output().unwrap();
        let error = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"];
        assert_eq!(error["message"], "the time limit was reached while the input was loading", "{command}");
        assert_eq!(output.status.code(), Some(4));
    }
    let folder = Folder::new();
    folder.write("lock.rha", LOCK);
    folder.write("b.toml", "job = [{ model = 'pipe.rha', timeout = 1E+0 }, { model = 'lock.rha' }]");
    let (child, _pipe) = start_reading(&folder, "batch b.toml --jobs 1");
    let jobs = &serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap()["jobs"];
    assert_eq!(
        json!([jobs[0]["status"], jobs[0]["error"]["kind"], jobs[1]["status"]]),
        json!(["unfinished", "unknown", "ok"])
    );
}

#[test]
fn many_threads_fit_a_limited_address_space_even_with_the_deepest_input() {
    let folder = Folder::new();
    let depth = MAX_NESTING - 10;
    folder.write("0.rha", &format!("global b: bool = true  property p: {}b{}", "(".repeat(depth), ")".repeat(depth)));
    folder.write("1.rha", &format!("global b: bool = true  property p: {}b", "b implies ".repeat(depth)));
    folder.write("2.rha", LOCK);
    folder.write("3.rha", include_str!("../../case-studies/fischer.rha"));
    folder.write("b.toml", &(0..64).map(|k| format!("[[job]]\nname = '{k}'\nmodel = '{}.rha'\n", k % 4)).join(""));
    for limits in ["-v 4200000; throng batch b.toml --jobs 16", "-v 1200000; throng batch b.toml --jobs 64"] {
        let ran = Ran::of(&mut folder.shell(&format!("ulimit {limits} --html page.html")));
        assert!(ran.exit == 0 && ran.out.contains("64 jobs, 64 as expected"), "{limits}: {}{}", ran.out, ran.err);
    }
}

/// A search for a violation of `far` needs far more memory than the tests allow. `near` is violated at once.
const HUNGRY: &str = "assume N = 200
     global steps: int = 0
     automaton process(i) {
         var x: clock = 0
         initial location idle
         transition idle -> idle { when forall j: x[j] >= x[i]; x[i] := 0; steps := steps + 1 }
     }
     property near: steps > 0
     property far: steps < 1000";

#[test]
fn running_out_of_memory_keeps_the_verdicts_so_far() {
    let folder = Folder::new();
    folder.write("m.rha", HUNGRY);
    let ran = folder.throng("search m.rha --max-n 200 --depth 2000 --memory 0.25G --timeout 600 --json");
    let properties = &ran.json()["properties"];
    assert_eq!(properties[0]["verdict"], "violated");
    assert!(properties[1]["reason"].as_str().unwrap().starts_with(OUT_OF_MEMORY), "{}", properties[1]);
}

#[test]
fn a_job_that_runs_out_of_memory_takes_no_other_with_it() {
    let folder = Folder::new();
    folder.write("m.rha", HUNGRY);
    folder.write("lock.rha", LOCK);
    let hungry = "[[job]]\nmodel = 'm.rha'\ncommand = 'search'\nproperties = ['far']\nmax-n = 200\ndepth = 2000\n";
    let others = (0..6).map(|k| format!("[[job]]\nname = '{k}'\nmodel = 'lock.rha'\n")).join("");
    folder.write("b.toml", &format!("timeout = 600\n{hungry}{others}"));
    for script in ["throng batch b.toml --jobs 3 --memory 200", "ulimit -v 700000; throng batch b.toml --jobs 1"] {
        let document = Ran::of(&mut folder.shell(&format!("{script} --json"))).json();
        let jobs = document["jobs"].as_array().unwrap();
        assert!(jobs[0]["properties"][0]["reason"].as_str().unwrap().starts_with(OUT_OF_MEMORY), "{}", jobs[0]);
        assert_eq!(jobs[1..].iter().filter(|job| job["status"] == "ok").count(), 6, "{script}");
    }
}

#[test]
fn a_model_too_large_to_load_takes_no_other_with_it() {
    let folder = Folder::new();
    let doubling = (1..18).map(|k| format!("predicate p{k}(a) = p{0}(a + {1}) and p{0}(a)\n", k - 1, 1 << k)).join("");
    folder.write("m.rha", &format!("global x, y: int\npredicate p0(a) = a != y\n{doubling}property p: p17(x)"));
    folder.write("lock.rha", LOCK);
    folder.write("b.toml", "timeout = 600\njob = [{ model = 'm.rha' }, { model = 'lock.rha' }]");
    // The second limit is above what the system gives, so there an allocation fails.
    for limits in ["throng batch b.toml --memory 120M", "ulimit -d 330000; throng batch b.toml --memory 1T"] {
        let jobs = &Ran::of(&mut folder.shell(&format!("{limits} --jobs 1 --json"))).json()["jobs"];
        assert!(jobs[0].to_string().contains(OUT_OF_MEMORY) && jobs[1]["status"] == "ok", "{limits}: {jobs}");
    }
}
