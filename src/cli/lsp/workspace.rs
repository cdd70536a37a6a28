//! The open files, and the order in which they are worked on.
//!
//! One stage runs at a time, whatever the number of files. An edit cancels it, and a stage's result is
//! published only if it was not cancelled. Both happen under one lock, so nothing is ever said of an older text.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lsp_server::{Connection, Message, Notification, Request};
use lsp_types::notification::{Notification as _, PublishDiagnostics};
use lsp_types::request::{InlayHintRefreshRequest, Request as _};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, PublishDiagnosticsParams, Uri,
};
use serde_json::Value;
use throng::{Budget, Error};

use super::buffer::Buffer;
use super::review::Review;
use super::stage::{Progress, Stage};
use crate::cli::allocator;
use crate::cli::options::Common;

/// The editor, and what it can do.
pub struct Client<'a> {
    connection: &'a Connection,
    /// It can refuse an edit that is meant for an older text.
    pub checks_versions: bool,
    /// It can be told to ask again for the hints that it shows inside lines.
    refreshes_hints: bool,
    requests_sent: AtomicI32,
}

impl<'a> Client<'a> {
    pub fn new(connection: &'a Connection, abilities: &Value) -> Self {
        Self {
            connection,
            checks_versions: abilities["workspace"]["workspaceEdit"]["documentChanges"] == true,
            refreshes_hints: abilities["workspace"]["inlayHint"]["refreshSupport"] == true,
            requests_sent: AtomicI32::new(0),
        }
    }

    /// Shows `review` in place of all that was shown for `file`.
    fn show(&self, file: &mut OpenFile, review: Review) {
        let changes_hints = !file.review.verdicts.is_empty() || !review.verdicts.is_empty();
        let published =
            PublishDiagnosticsParams::new(file.uri.clone(), review.diagnostics.clone(), Some(file.buffer.version));
        file.review = Arc::new(review);
        self.send(Notification::new(PublishDiagnostics::METHOD.to_owned(), published));
        if changes_hints && self.refreshes_hints {
            let id = self.requests_sent.fetch_add(1, Ordering::Relaxed);
            self.send(Request::new(id.into(), InlayHintRefreshRequest::METHOD.to_owned(), ()));
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor is gone, the main thread finds its input at an end.
        self.connection.sender.send(message.into()).ok();
    }
}

/// A file as it stands now.
#[derive(Clone)]
pub struct OpenFile {
    pub uri: Uri,
    pub buffer: Arc<Buffer>,
    /// What the editor shows. Its verdicts and lemmas are always those of `buffer`.
    pub review: Arc<Review>,
    /// `None` once the review is complete.
    stage: Option<Stage>,
}

#[derive(Default)]
struct State {
    /// The one that was edited last comes last.
    files: Vec<OpenFile>,
    /// The budget of the stage that is running. `None` as soon as that is cancelled.
    running: Option<Budget>,
    is_shut_down: bool,
}

impl State {
    /// The stage stays with its file, and is started again in its turn.
    fn cancel(&mut self) {
        if let Some(budget) = self.running.take() {
            budget.cancel();
        }
    }

    /// Takes a file off the list. Whichever file is being worked on gives way to what replaces it.
    fn remove(&mut self, uri: &Uri) -> Option<OpenFile> {
        self.cancel();
        let position = self.files.iter().position(|file| file.uri == *uri)?;
        Some(self.files.remove(position))
    }

    /// The file with the shortest stage ahead of it, and of those the one that was edited last.
    fn most_urgent(&self) -> Option<(OpenFile, Stage)> {
        let waiting = self.files.iter().filter_map(|file| Some((file, file.stage.as_ref()?)));
        let (file, stage) = waiting.max_by_key(|(_, stage)| Reverse(stage.rank()))?;
        Some((file.clone(), stage.clone()))
    }
}

/// What the thread that answers the editor shares with the one that reviews.
pub struct Workspace<'a> {
    pub client: Client<'a>,
    pub options: &'a Common,
    state: Mutex<State>,
    has_changed: Condvar,
}

impl<'a> Workspace<'a> {
    pub fn new(client: Client<'a>, options: &'a Common) -> Self {
        Self { client, options, state: Mutex::default(), has_changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn file(&self, uri: &Uri) -> Option<OpenFile> {
        self.state().files.iter().find(|file| file.uri == *uri).cloned()
    }

    pub fn open(&self, DidOpenTextDocumentParams { text_document }: DidOpenTextDocumentParams) {
        self.replace(text_document.uri.clone(), Buffer::open(text_document));
    }

    pub fn change(&self, DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams) {
        if let Some(file) = self.file(&text_document.uri) {
            self.replace(file.uri, file.buffer.edited(content_changes, text_document.version));
        }
    }

    /// Starts the review of a new text.
    fn replace(&self, uri: Uri, buffer: Buffer) {
        let mut state = self.state();
        let review = state.remove(&uri).map(|earlier| earlier.review).unwrap_or_default();
        let mut file = OpenFile { uri, buffer: Arc::new(buffer), review, stage: Some(Stage::Read) };
        // Errors stay until the new ones are known, so that they do not flicker. Verdicts go at once.
        if !file.review.verdicts.is_empty() {
            self.client.show(&mut file, Review::default());
        }
        state.files.push(file);
        self.has_changed.notify_one();
    }

    pub fn close(&self, DidCloseTextDocumentParams { text_document }: DidCloseTextDocumentParams) {
        let mut state = self.state();
        if let Some(mut file) = state.remove(&text_document.uri) {
            self.client.show(&mut file, Review::default());
        }
    }

    /// Cancels all work, and makes `keep_reviewing` return.
    pub fn shut_down(&self) {
        let mut state = self.state();
        state.is_shut_down = true;
        state.cancel();
        self.has_changed.notify_one();
    }

    /// Runs one stage after another, none for more than `longest`, until the server is shut down.
    pub fn keep_reviewing(&self, longest: Duration) {
        let mut state = self.state();
        while !state.is_shut_down {
            let Some((file, stage)) = state.most_urgent() else {
                allocator::release();
                state = self.has_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let budget = self.options.fresh_budget();
            state.running = Some(budget.clone());
            drop(state);
            let progress = catch_unwind(AssertUnwindSafe(|| stage.run(&file.buffer, &budget, longest)));
            let progress = progress.unwrap_or_else(|_| {
                Progress::last(Review::of_failure(&Error::Internal("a thread crashed".to_owned()), &file.buffer))
            });
            budget.recover_memory();
            state = self.state();
            if state.running.take().is_some() {
                self.record(&mut state, &file.uri, progress);
            }
        }
    }

    /// Takes in what a stage has left for the file at `uri`.
    fn record(&self, state: &mut State, uri: &Uri, Progress { review, next }: Progress) {
        let Some(file) = state.files.iter_mut().find(|file| file.uri == *uri) else { return };
        // A file that has been read without errors has nothing to show yet, unless old errors must go.
        let is_news = next.is_none() || review.diagnostics != file.review.diagnostics || !review.verdicts.is_empty();
        file.stage = next;
        if is_news {
            self.client.show(file, review);
        }
    }
}
