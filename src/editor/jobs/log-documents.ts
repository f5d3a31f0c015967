import * as vscode from 'vscode';
import type { Host } from '../../host';
import type { History } from '../../records/history';
import { summarize } from '../../records/history/summary';
import type { CallRecord } from '../../records/record';
import { visibleText } from '../../text/visible-text';
import { commandOutputOf } from '../pages/command-output';
import { plainLine } from '../plain-text';

const SCHEME = 'callkeeper-log';
const PAGE_BYTES = 256 * 1024;
/** Twice the default size of a log. The editor holds a document in one string. */
const MOST_BYTES = 128 * 1024 * 1024;

/** A call's whole log, as a read-only document. */
export class LogDocuments implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  constructor(
    private readonly host: Host,
    private readonly history: History,
  ) {}

  async show(record: CallRecord): Promise<void> {
    const subject = record.helper === null ? summarize(record).mainArgument : record.name;
    const name = plainLine(subject, 32).replace(/[\\/]/g, ' ');
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.log`, query: record.call_id });
    // It may be open already, with less than there is by now.
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri);
  }

  async provideTextDocumentContent({ query: id }: vscode.Uri): Promise<string> {
    const { logs, redactor } = this.host;
    if (logs.has(id)) return this.readLog(id);
    const record = await this.history.get(id);
    const output = visibleText(redactor.text((record && commandOutputOf(record)) ?? ''), { multiline: true });
    if (record?.native) return output || `${visibleText(record.agent)} has reported no output for it.`;
    return output
      ? `[Its log is no longer kept. This is the part in its record.]\n${output}`
      : 'No log is kept for it.';
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.changed).dispose();
  }

  private async readLog(id: string): Promise<string> {
    const pages: string[] = [];
    // A command that floods would never let this catch up, so it ends where the log did at first.
    let [end, length] = [Infinity, 0];
    for (let offset: number | null = 0; offset !== null && offset < end;) {
      if (length > MOST_BYTES) return `${pages.join('')}\n[The rest is too long for the editor.]`;
      const page = await this.host.logs.page(id, offset, PAGE_BYTES);
      pages.push(visibleText(page.text, { multiline: true }));
      [offset, end, length] = [page.next, Math.min(end, page.size), length + page.text.length];
    }
    return pages.join('') || 'It printed nothing.';
  }
}
