// The VS Code extension: it starts `gdl lsp` for .game files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const { path, maxSize, seconds } = workspace.getConfiguration("gdl");
  const options = { documentSelector: [{ language: "game" }], initializationOptions: { maxSize, seconds } };
  client = new LanguageClient("gdl", "gdl", { command: path, args: ["lsp"] }, options);
  return client.start();
};

exports.deactivate = () => client?.stop();
