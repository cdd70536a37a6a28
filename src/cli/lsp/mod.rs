//! `lsp`: a language server on standard input and output.
//!
//! This thread answers the editor, and one other reviews the open files. They share a [`Workspace`].

mod buffer;
mod requests;
mod review;
mod stage;
mod workspace;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use lsp_server::{Connection, ErrorCode, Message, Notification, Response};
use lsp_types::notification::Notification as _;
use lsp_types::notification::{self, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument};
use lsp_types::request::{Request as _, Shutdown};
use serde_json::{Value, json};

use super::options::Common;
use super::output::print_aside;
use super::{Exit, allocator};
use workspace::{Client, Workspace};

/// The longest attempt at the proofs of one text, unless `--timeout` is given.
const DEFAULT_LIMIT: Duration = Duration::from_secs(10);
/// The reviewer drops deep trees, as the main thread of any other command does.
const REVIEWER_STACK_BYTES: usize = 16 << 20;
/// The protocol asks for 1 if the editor has not announced the end.
const EXIT_UNANNOUNCED: Exit = Exit::Violated;

#[derive(Args)]
pub struct Lsp {
    /// Some editors pass this, and there is no other way to talk
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self, common: &Common) -> Result<Exit> {
        ensure!(!common.json, "`lsp` takes no `--json`: standard output is for the protocol");
        // A server stays for hours, and a few milliseconds more for a proof do not show.
        allocator::keep_small();
        let (connection, io_threads) = Connection::stdio();
        let abilities = shake_hands(&connection)?;
        let workspace = Workspace::new(Client::new(&connection, &abilities), common);
        let exit = std::thread::scope(|scope| -> Result<Exit> {
            let reviewer = std::thread::Builder::new().stack_size(REVIEWER_STACK_BYTES);
            reviewer.spawn_scoped(scope, || workspace.keep_reviewing(common.timeout.unwrap_or(DEFAULT_LIMIT)))?;
            let served = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| serve(&connection, &workspace)));
            // The scope waits for the reviewer, so that must be stopped even after a panic.
            workspace.shut_down();
            Ok(served.unwrap_or(Exit::Internal))
        })?;
        if exit != Exit::Internal {
            drop(connection);
            io_threads.join()?;
        }
        Ok(exit)
    }
}

/// Says what this server can do, and returns what the editor can.
fn shake_hands(connection: &Connection) -> Result<Value> {
    let (id, mut parameters) = connection.initialize_start()?;
    let server = json!({ "name": "throng", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": requests::capabilities(), "serverInfo": server }))?;
    Ok(parameters.get_mut("capabilities").map(Value::take).unwrap_or_default())
}

/// Handles the editor's messages until it has no more.
fn serve(connection: &Connection, workspace: &Workspace) -> Exit {
    let mut is_shut_down = false;
    for message in &connection.receiver {
        let response = match message {
            Message::Request(request) if is_shut_down => {
                Response::new_err(request.id, ErrorCode::InvalidRequest as i32, "the server is shut down".to_owned())
            }
            Message::Request(request) if request.method == Shutdown::METHOD => {
                is_shut_down = true;
                workspace.shut_down();
                Response::new_ok(request.id, ())
            }
            Message::Request(request) => requests::answer(request, workspace),
            Message::Notification(notification) if notification.method == notification::Exit::METHOD => break,
            Message::Notification(notification) => {
                if let Err(error) = take_note(notification, workspace) {
                    print_aside(&format!("a notification is ignored: {error}\n"));
                }
                continue;
            }
            Message::Response(_) => continue,
        };
        if connection.sender.send(response.into()).is_err() {
            break;
        }
    }
    if is_shut_down { Exit::Success } else { EXIT_UNANNOUNCED }
}

fn take_note(Notification { method, params }: Notification, workspace: &Workspace) -> serde_json::Result<()> {
    match method.as_str() {
        DidOpenTextDocument::METHOD => workspace.open(serde_json::from_value(params)?),
        DidChangeTextDocument::METHOD => workspace.change(serde_json::from_value(params)?),
        DidCloseTextDocument::METHOD => workspace.close(serde_json::from_value(params)?),
        _ => {}
    }
    Ok(())
}
