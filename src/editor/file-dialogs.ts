import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';

/** In a remote window, "Show Local" gives a file of the other machine, which the host cannot reach. */
function pathOf(uri: vscode.Uri | undefined): string | undefined {
  if (uri && uri.scheme !== 'file') throw new Error('Choose a file on the machine that holds the workspace.');
  return uri?.fsPath;
}

export async function chooseFile(title: string): Promise<string | undefined> {
  return pathOf((await vscode.window.showOpenDialog({ title, defaultUri: vscode.Uri.file(homedir()) }))?.[0]);
}

export async function chooseFolder(title: string): Promise<string | undefined> {
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const options = { title, defaultUri, canSelectFiles: false, canSelectFolders: true };
  return pathOf((await vscode.window.showOpenDialog(options))?.[0]);
}

/** It suggests the home folder, so that a key or an export is not committed by accident. */
export async function chooseNewFile(title: string, name: string): Promise<string | undefined> {
  const defaultUri = vscode.Uri.file(join(homedir(), name));
  return pathOf(await vscode.window.showSaveDialog({ title, defaultUri }));
}
