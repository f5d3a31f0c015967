import * as vscode from 'vscode';
import type { Changes } from '../../changes/changes';
import { WindowReport } from '../../changes/editor-windows';
import { recordedPath } from '../../changes/path-names';
import { orNothing } from '../../errors/caught';
import { realPath } from '../../fs/real-path';

/** How records may spell a file: a link is there by its own path, and its content by its target's. */
export function recordedPathsOf({ fsPath }: vscode.Uri): string[] {
  const own = recordedPath(fsPath);
  return [...new Set([own, orNothing(() => realPath(fsPath)) ?? own])];
}

const pathsOf = (uris: readonly vscode.Uri[]) =>
  uris.filter(({ scheme }) => scheme === 'file').flatMap(recordedPathsOf);

/** Tells every host what the user does to files in this window, so that no call is blamed for it or overwrites it. */
export function reportUserEdits(changes: Changes, home: string): vscode.Disposable {
  const { workspace } = vscode;
  const windowReport = new WindowReport(home);
  let reported = '';
  const reportUnsaved = () => {
    const uris = [...workspace.textDocuments, ...workspace.notebookDocuments].flatMap(
      ({ isDirty, isClosed, uri }) => (isDirty && !isClosed ? uri : []),
    );
    // This runs at each keystroke.
    if (uris.join() === reported) return;
    reported = uris.join();
    windowReport.setUnsaved(pathsOf(uris));
  };
  const report = (uris: readonly vscode.Uri[]) => {
    const paths = pathsOf(uris);
    for (const path of paths) changes.userSaved(path);
    windowReport.saved(paths);
    reportUnsaved();
  };
  reportUnsaved();
  return vscode.Disposable.from(
    { dispose: () => windowReport.setUnsaved([]) },
    workspace.onDidChangeTextDocument(reportUnsaved),
    workspace.onDidChangeNotebookDocument(reportUnsaved),
    workspace.onDidOpenTextDocument(reportUnsaved),
    workspace.onDidCloseTextDocument(reportUnsaved),
    workspace.onDidCloseNotebookDocument(reportUnsaved),
    // A notebook that is reverted says so by its tab alone.
    vscode.window.tabGroups.onDidChangeTabs(reportUnsaved),
    // A command may end between the write and the event that follows it.
    workspace.onWillSaveTextDocument(({ document }) => report([document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => report([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => report([uri])),
    workspace.onDidCreateFiles(({ files }) => report(files)),
    workspace.onDidDeleteFiles(({ files }) => report(files)),
    workspace.onDidRenameFiles(({ files }) =>
      report(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
    ),
  );
}
