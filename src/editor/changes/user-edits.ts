import * as vscode from 'vscode';
import type { Changes } from '../../changes/changes';
import { recordedPath } from '../../changes/path-names';
import { orNothing } from '../../errors/caught';
import { realPath } from '../../fs/real-path';

/** How records may spell a file: a link is there by its own path, and its content by its target's. */
export function recordedPathsOf({ fsPath }: vscode.Uri): string[] {
  const own = recordedPath(fsPath);
  return [...new Set([own, orNothing(() => realPath(fsPath)) ?? own])];
}

/** Tells the host what the user does to files in this window, so that no running call is blamed for it. */
export function reportUserEdits(changes: Changes): vscode.Disposable {
  const { workspace } = vscode;
  const report = (uris: readonly vscode.Uri[]) => {
    for (const path of uris.filter(({ scheme }) => scheme === 'file').flatMap(recordedPathsOf))
      changes.userSaved(path);
  };
  return vscode.Disposable.from(
    workspace.onDidSaveTextDocument(({ uri }) => report([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => report([uri])),
    workspace.onDidCreateFiles(({ files }) => report(files)),
    workspace.onDidDeleteFiles(({ files }) => report(files)),
    workspace.onDidRenameFiles(({ files }) =>
      report(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
    ),
  );
}
