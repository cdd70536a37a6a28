//! Signals that ask the program to stop, and those that mean that it has crashed.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGSEGV, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use throng::{Error, GaveUp, report};

use super::{Exit, output};

/// A request to stop is often sent twice, to the process and to its group. One that comes later is a new one.
const REPEAT_INTERVAL: Duration = Duration::from_secs(3);

pub enum Stop {
    /// Ctrl-C.
    Interrupt,
    /// From `kill`, a scheduler, `ulimit -St` or a closed terminal.
    Terminate,
}

/// Calls `handler`, on a thread of its own, for each request to stop. Call it once, before any work.
pub fn on_stop(mut handler: impl FnMut(Stop) + Send + 'static) {
    // `nohup` works by ignoring the signal.
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    // Without a handler a signal still ends the program, only with no report.
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXCPU].into_iter().chain(hang_up)) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            handler(if signal == SIGINT { Stop::Interrupt } else { Stop::Terminate });
        }
    });
}

/// The first request calls `wind_down`. A later one ends the program, in case that is stuck on a pipe, say.
pub fn stop_gracefully(json: bool, wind_down: impl Fn() + Send + 'static) {
    let mut first_request = None;
    on_stop(move |_| {
        wind_down();
        if first_request.get_or_insert_with(Instant::now).elapsed() > REPEAT_INTERVAL {
            exit_now(json);
        }
    });
}

pub fn exit_now(json: bool) -> ! {
    output::finish(Some(&GaveUp::Cancelled.into()), json).ok();
    Exit::Unknown.now()
}

impl Exit {
    /// Ends the process, whose output is all written. The allocator and Z3 would first take themselves apart, which is a
    /// twentieth of a short run, and unsafe while a thread that was left behind still uses them.
    pub fn now(self) -> ! {
        // Safety: the process ends with no more of its code run.
        unsafe { libc::_exit(self as c_int) }
    }
}

fn is_ignored(signal: c_int) -> bool {
    // Safety: zeros are a valid `sigaction`, and with no new action the call only writes the present one.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present);
        present.sa_sigaction == libc::SIG_IGN
    }
}

/// What a crash prints on standard error, and the document if one is wanted. A handler cannot allocate them.
static LAST_WORDS: OnceLock<(String, Option<String>)> = OnceLock::new();

/// Makes a panic print safely, and a fault in native code or a stack overflow end as an internal error.
pub fn report_crashes(json: bool) {
    std::panic::set_hook(Box::new(|panic| output::print_aside(&format!("{panic}\n"))));
    let error = Error::Internal("throng crashed".to_owned());
    LAST_WORDS.get_or_init(|| (format!("{error}\n"), json.then(|| report::error_json(&error))));
    // Safety: zeros are a valid `sigaction`, and `on_crash` makes only calls that are allowed in a handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_crash as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // Past `ulimit -f`, a write then fails like any other.
        libc::signal(SIGXFSZ, libc::SIG_IGN);
    }
}

extern "C" fn on_crash(_: c_int) {
    // Safety: `write` reads only `text`.
    let write = |stream, text: &str| unsafe { libc::write(stream, text.as_ptr().cast(), text.len()) };
    if let Some((message, document)) = LAST_WORDS.get() {
        write(libc::STDERR_FILENO, message);
        if let Some(document) = document
            && output::claim_document()
        {
            write(libc::STDOUT_FILENO, document);
        }
    }
    Exit::Internal.now()
}
