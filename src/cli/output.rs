//! Writing to the terminal. All that is printed goes through here.

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};
use throng::{Error, report};

use super::options::Common;

/// With `--json` the result waits here until the command ends, so that a later error can join it in one document.
static RESULT: Mutex<Option<Value>> = Mutex::new(None);

/// `text` with a visible sign for each character that a terminal would obey, but for line ends and tabs.
pub fn printable(text: &str) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let visible = |character: char| match character {
        '\n' | '\t' => character,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + character as u32).expect("each C0 control has a picture"),
        _ if report::is_control(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(visible).collect()
}

/// A reader that has stopped reading is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(printable(text).as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

/// On standard error.
pub fn print_aside(text: &str) {
    // There is nowhere left to report a failure to report.
    std::io::stderr().write_all(printable(text).as_bytes()).ok();
}

/// As JSON if the user asked for it, else as `text` has it.
pub fn print_result<T: Serialize>(result: &T, text: impl FnOnce(&T) -> String, common: &Common) -> Result<()> {
    if common.json { set_document(result) } else { print(&text(result)) }
}

/// A result that is nothing but text.
pub fn print_text(text: &str, json: bool) -> Result<()> {
    if json { set_document(&json!({ "text": text })) } else { print(text) }
}

/// Makes `result` the document that `finish` prints.
pub fn set_document(result: &impl Serialize) -> Result<()> {
    let document = serde_json::to_value(result)?;
    *RESULT.lock().unwrap_or_else(PoisonError::into_inner) = Some(document);
    Ok(())
}

/// True for the first caller alone, who then prints the one document.
pub fn claim_document() -> bool {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    !IS_CLAIMED.swap(true, Ordering::SeqCst)
}

/// Prints the error that ends the command, if any, and with `--json` the document.
pub fn finish(error: Option<&Error>, json: bool) -> Result<()> {
    if let Some(error) = error {
        print_aside(&format!("{error}\n"));
    }
    if !json {
        return Ok(());
    }
    // The lock stays held, so that a second caller cannot end the program before the document is out.
    let mut result = RESULT.lock().unwrap_or_else(PoisonError::into_inner);
    let mut document = result.take().unwrap_or_else(|| json!({}));
    if let Some(error) = error {
        document["error"] = json!(error);
    }
    let text = report::json(&document);
    if claim_document() { print(&text) } else { Ok(()) }
}

/// Shows on standard error, and only if that is a terminal.
pub fn progress_bar(length: usize, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}, {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(length as u64).with_style(style).with_message(things);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
    }
    bar
}
