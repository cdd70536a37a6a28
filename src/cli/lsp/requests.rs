//! The editor's questions: hover, go to definition, hints inside lines, and code actions.

use std::time::Duration;

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request::{CodeActionRequest, GotoDefinition, HoverRequest, InlayHintRequest, Request as _};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, DocumentChanges, Hover, HoverContents, InlayHint, InlayHintParams,
    Location, MarkupContent, MarkupKind, OneOf, OptionalVersionedTextDocumentIdentifier, Position, Range,
    TextDocumentEdit, TextDocumentPositionParams, TextDocumentSyncKind, WorkspaceEdit,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use throng::editor::{self, Explanation};

use super::workspace::{OpenFile, Workspace};

/// Edits are not heard of while a name is looked up.
const LOOK_UP_LIMIT: Duration = Duration::from_secs(5);

/// What the server tells the editor that it can do.
pub fn capabilities() -> Value {
    json!({
        // An editor that had to send the whole text would wait for a pause in the typing first.
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL },
        "hoverProvider": true,
        "definitionProvider": true,
        "inlayHintProvider": true,
        "codeActionProvider": true,
    })
}

pub fn answer(request: Request, workspace: &Workspace) -> Response {
    match request.method.as_str() {
        HoverRequest::METHOD => respond(request, |asked| hover(asked, workspace)),
        GotoDefinition::METHOD => respond(request, |asked| definitions(asked, workspace)),
        InlayHintRequest::METHOD => respond(request, |asked| hints(asked, workspace)),
        CodeActionRequest::METHOD => respond(request, |asked| Vec::from_iter(insert_lemmas(asked, workspace))),
        other => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("`{other}` is not supported")),
    }
}

fn respond<P: DeserializeOwned, R: Serialize>(request: Request, handle: impl FnOnce(P) -> R) -> Response {
    match serde_json::from_value(request.params) {
        Ok(parameters) => Response::new_ok(request.id, handle(parameters)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

fn explain(file: &OpenFile, position: Position, workspace: &Workspace) -> Option<Explanation> {
    let source = file.buffer.source.clone();
    let (line, column) = file.buffer.line_and_column(position);
    let budget = workspace.options.fresh_budget().with_timeout(LOOK_UP_LIMIT);
    budget.load(move || Ok(editor::explain(&source, line, column))).ok()?
}

/// What a name means. Elsewhere on the line of a property, its verdict in full.
fn hover(asked: TextDocumentPositionParams, workspace: &Workspace) -> Option<Hover> {
    let file = workspace.file(&asked.text_document.uri)?;
    let (value, range) = match explain(&file, asked.position, workspace) {
        Some(explanation) => (explanation.markdown, Some(file.buffer.range(&explanation.places))),
        None => (verdict_at(asked.position, &file)?, None),
    };
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }), range })
}

/// The verdict on the nearest property of the line of `position`, in Markdown.
fn verdict_at(position: Position, file: &OpenFile) -> Option<String> {
    let on_line = file.review.verdicts.iter().filter(|(range, _)| range.start.line == position.line);
    let (_, glance) = on_line.min_by_key(|(range, _)| range.start.character.abs_diff(position.character))?;
    let details = glance.details.as_ref().map(|details| format!("\n\n{details}")).unwrap_or_default();
    Some(format!("```text\n{}{details}\n```", glance.headline))
}

fn definitions(asked: TextDocumentPositionParams, workspace: &Workspace) -> Option<Vec<Location>> {
    let file = workspace.file(&asked.text_document.uri)?;
    let declarations = explain(&file, asked.position, workspace)?.declarations;
    Some(declarations.iter().map(|places| Location::new(file.uri.clone(), file.buffer.range(places))).collect())
}

/// The verdicts, at the ends of their lines. Not every editor shows the text of a diagnostic there.
fn hints(asked: InlayHintParams, workspace: &Workspace) -> Option<Vec<InlayHint>> {
    let file = workspace.file(&asked.text_document.uri)?;
    let shown = file.review.verdicts.iter().filter(|(range, _)| is_on_lines(range.end, asked.range));
    let hints = shown.map(|(range, glance)| InlayHint {
        position: range.end,
        label: glance.headline.clone().into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    Some(hints.collect())
}

fn is_on_lines(position: Position, range: Range) -> bool {
    (range.start.line..=range.end.line).contains(&position.line)
}

fn insert_lemmas(asked: CodeActionParams, workspace: &Workspace) -> Option<CodeAction> {
    let OpenFile { uri, buffer, review, .. } = workspace.file(&asked.text_document.uri)?;
    let title = match review.lemmas.len() {
        0 => return None,
        1 => "Insert the inferred lemma".to_owned(),
        several => format!("Insert the {several} inferred lemmas"),
    };
    // An editor draws attention to a quick fix, which is welcome only beside a property.
    let is_at_property = review.verdicts.iter().any(|(range, _)| is_on_lines(range.start, asked.range));
    let kind = match asked.context.only {
        None if is_at_property => CodeActionKind::QUICKFIX,
        None => CodeActionKind::SOURCE,
        Some(wanted) if wanted.contains(&CodeActionKind::SOURCE) => CodeActionKind::SOURCE,
        Some(wanted) if wanted.contains(&CodeActionKind::QUICKFIX) && is_at_property => CodeActionKind::QUICKFIX,
        Some(_) => return None,
    };
    let insertion = buffer.appending(&review.lemmas);
    let edit = if workspace.client.checks_versions {
        let text_document = OptionalVersionedTextDocumentIdentifier::new(uri, buffer.version);
        let edits = vec![TextDocumentEdit { text_document, edits: vec![OneOf::Left(insertion)] }];
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(edits)), ..WorkspaceEdit::default() }
    } else {
        WorkspaceEdit::new([(uri, vec![insertion])].into())
    };
    Some(CodeAction { title, kind: Some(kind), edit: Some(edit), ..CodeAction::default() })
}
