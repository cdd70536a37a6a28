//! The least of an editor: it starts `throng lsp`, and talks to it.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    /// The parameters of each `publishDiagnostics` so far.
    pub published: Vec<Value>,
}

impl Client {
    /// The server has time for any proof, even on a slow machine.
    pub fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.args(["lsp", "--timeout=300"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, output, published: Vec::new() };
        let abilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
        client.request("initialize", json!({ "capabilities": abilities })).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// Fails on any output that is not a message.
    fn receive(&mut self) -> Message {
        let message = Message::read(&mut self.output).unwrap().expect("the server is running");
        if let Message::Notification(notification) = &message {
            assert_eq!(notification.method, "textDocument/publishDiagnostics");
            self.published.push(notification.params.clone());
        }
        message
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.to_owned(), parameters).into());
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(0.into(), method.to_owned(), parameters).into());
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// Asks about the file at `uri`, where `method` follows `textDocument/`.
    pub fn ask(&mut self, method: &str, uri: &str, mut parameters: Value) -> Value {
        parameters["textDocument"] = json!({ "uri": uri });
        self.request(&format!("textDocument/{method}"), parameters).unwrap()
    }

    /// It becomes version 1.
    pub fn open(&mut self, uri: &str, text: &str) {
        let item = json!({ "uri": uri, "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    /// With a `range` of null, `text` replaces all.
    pub fn edit(&mut self, uri: &str, version: i32, range: &Value, text: &str) {
        let changes = [json!({ "range": range, "text": text })];
        let file = json!({ "uri": uri, "version": version });
        self.notify("textDocument/didChange", json!({ "textDocument": file, "contentChanges": changes }));
    }

    /// Waits for diagnostics of this version in which a message has `text`, and returns them.
    pub fn diagnostics_with(&mut self, uri: &str, version: i32, text: &str) -> Vec<Value> {
        let says = |list: &[Value], text| list.iter().any(|it| it["message"].as_str().unwrap().contains(text));
        loop {
            let latest = self.published.iter().rfind(|it| it["uri"] == uri && it["version"] == version);
            let list = latest.map_or(&[][..], |it| it["diagnostics"].as_array().unwrap());
            if says(list, text) {
                return list.to_vec();
            }
            // Waiting on after the last word would hang the test.
            assert!(list.is_empty() || says(list, "checking..."), "{list:#?}");
            self.receive();
        }
    }

    /// Tells the server to end, and returns its exit code.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        while Message::read(&mut self.output).unwrap().is_some() {}
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    /// The server ends with its input.
    fn drop(&mut self) {
        self.server.stdin.take();
        self.server.wait().ok();
    }
}

pub fn position(line: usize, character: usize) -> Value {
    json!({ "line": line, "character": character })
}

/// Some characters of one line.
pub fn range(line: usize, characters: std::ops::Range<usize>) -> Value {
    json!({ "start": position(line, characters.start), "end": position(line, characters.end) })
}
