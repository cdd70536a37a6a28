// Starts `throng lsp` for the languages that package.json declares.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start(context) {
  const settings = vscode.workspace.getConfiguration("throng");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("arguments")] };
  // Other schemes, such as the old side of a diff, would only be proved a second time.
  const documentSelector = context.extension.packageJSON.contributes.languages.flatMap(({ id }) =>
    ["file", "untitled"].map((scheme) => ({ language: id, scheme })),
  );
  client = new LanguageClient("throng", "throng", server, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot run "${server.command} lsp". Install throng, or set throng.path.`);
  }
}

async function stop() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

exports.activate = (context) => {
  const restart = async (change) => {
    if (change.affectsConfiguration("throng")) {
      await stop();
      await start(context);
    }
  };
  context.subscriptions.push(vscode.workspace.onDidChangeConfiguration(restart));
  return start(context);
};

exports.deactivate = stop;
