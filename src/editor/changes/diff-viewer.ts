import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import { shortPath } from '../../changes/path-names';
import type { FileDiff } from '../../changes/review';
import type { Redactor } from '../../secrets/redaction';
import { visibleText } from '../../text/visible-text';
import { plainLine } from '../plain-text';
import { sideText } from './side-text';

const SCHEME = 'callkeeper-change';
/** How many of the latest diffs can still load a file. */
const VIEWS = 20;

/** Shows changes in VS Code's own diff editors. A file is read only when the editor asks for it. */
export class DiffViewer implements vscode.Disposable {
  private readonly views = new LRUCache<string, readonly FileDiff[]>({ max: VIEWS });
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.textOf(uri),
  });

  constructor(
    private readonly folders: readonly string[],
    private readonly redactor: Redactor,
  ) {}

  /** One file opens in the plain diff editor, and more in the multi-file one. */
  async show(title: string, diffs: readonly FileDiff[]): Promise<void> {
    // The editor keeps a document by its URI, also over a reload, so no two views may share one.
    const view = randomUUID();
    this.views.set(view, diffs);
    const files = diffs.map(({ path, before, after }, index) => {
      const name = visibleText(this.redactor.text(shortPath(path, this.folders)));
      const uriOf = (side: string) =>
        vscode.Uri.from({
          scheme: SCHEME,
          path: name.replace(/^\/*/, '/'),
          query: `${view} ${index} ${side}`,
        });
      return { name, before, after, left: uriOf('before'), right: uriOf('after') };
    });
    const [only, second] = files;
    if (only && !second) {
      const label = plainLine(`${only.name} (${title})`);
      await vscode.commands.executeCommand('vscode.diff', only.left, only.right, label);
      return;
    }
    // A side that is left out marks the file as added or deleted.
    const resources = files.map(({ before, after, left, right }) => [
      right,
      before ? left : undefined,
      after ? right : undefined,
    ]);
    await vscode.commands.executeCommand('vscode.changes', plainLine(title, 80), resources);
  }

  dispose(): void {
    this.registration.dispose();
  }

  private textOf({ query }: vscode.Uri): string {
    const [view = '', index, side] = query.split(' ');
    const diff = this.views.get(view)?.[Number(index)];
    if (!diff) return 'This is no longer available. Show the diff again.';
    return sideText(diff, side === 'before' ? 'before' : 'after', (text) => this.redactor.text(text));
  }
}
