// What the host needs from an editor, apart from someone to ask.
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { OutputSink } from '../helpers/lifecycle/channel';
import { plainLine } from './plain-text';

/** The editor's own ripgrep. Its package is not part of the API, and has moved between releases. */
export function ripgrep(): Promise<string> {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const folders = ['ripgrep/bin', `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  const found = ['node_modules', 'node_modules.asar.unpacked']
    .flatMap((modules) =>
      folders.map((folder) => join(vscode.env.appRoot, modules, '@vscode', folder, program)),
    )
    .find((path) => existsSync(path));
  return Promise.resolve(found ?? program);
}

/** `path` is real, while the editor knows a file by whichever link it was opened through. */
export function isUnsaved(path: string): boolean {
  return [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].some(
    ({ isDirty, uri }) =>
      isDirty &&
      uri.scheme === 'file' &&
      (existsSync(uri.fsPath) ? realpathSync.native(uri.fsPath) : uri.fsPath) === path,
  );
}

/** An output channel that exists only once it has something to show. */
export class LazyOutput implements OutputSink {
  private channel: vscode.OutputChannel | undefined;

  constructor(private readonly name: string) {}

  append(text: string): void {
    this.open().append(text);
  }

  replace(text: string): void {
    this.open().replace(text);
  }

  show(): void {
    this.open().show(true);
  }

  dispose(): void {
    this.channel?.dispose();
    this.channel = undefined;
  }

  private open(): vscode.OutputChannel {
    return (this.channel ??= vscode.window.createOutputChannel(plainLine(this.name)));
  }
}
