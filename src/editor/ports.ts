// What the host needs from an editor, apart from someone to ask.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { isSamePath } from '../fs/paths';
import { realPath } from '../fs/real-path';
import { RIPGREP_NAME, shippedRipgrep } from '../processes/shipped-ripgrep';
import { cancelledBy } from './choose';

/** The extension's ripgrep, or else the editor's, which is not part of the API and has moved between releases. */
export function ripgrep(dist: string): Promise<string> {
  const folders = ['ripgrep/bin', `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  const found = ['node_modules', 'node_modules.asar.unpacked']
    .flatMap((modules) =>
      folders.map((folder) => join(vscode.env.appRoot, modules, '@vscode', folder, RIPGREP_NAME)),
    )
    .find((path) => existsSync(path));
  return Promise.resolve(shippedRipgrep(dist) ?? found ?? RIPGREP_NAME);
}

/** `path` is real, while the editor knows a file by whichever link it was opened through. */
export function isUnsaved(path: string): boolean {
  return [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].some(
    ({ isDirty, uri }) =>
      isDirty &&
      uri.scheme === 'file' &&
      isSamePath(existsSync(uri.fsPath) ? realPath(uri.fsPath) : uri.fsPath, path),
  );
}

/** Puts a verifier's question to one of the editor's language models. VS Code asks the user's consent. */
export async function judge(prompt: string, signal: AbortSignal): Promise<string> {
  const [model] = await vscode.lm.selectChatModels();
  if (!model) throw new Error('The editor has no language model. Sign in to one, or use another verifier.');
  const response = await model.sendRequest(
    [vscode.LanguageModelChatMessage.User(prompt)],
    { justification: 'Your Callkeeper config asks a model to judge the result of a call.' },
    cancelledBy(signal),
  );
  let answer = '';
  for await (const text of response.text) answer += text;
  return answer;
}
