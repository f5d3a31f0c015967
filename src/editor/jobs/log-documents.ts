import { EventEmitter, once } from 'node:events';
import * as vscode from 'vscode';
import type { Host } from '../../host';
import type { JobLogs } from '../../processes/job-logs';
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

const BYTE_ORDER_MARK = '\ufeff';

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/**
 * Calls' whole logs, as read-only files: VS Code restores a file's tab after a reload, and not a virtual
 * document's. It outlives a host, so that a tab can wait for the next one.
 */
export class LogDocuments implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  readonly readDirectory = refuse;
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  private readonly registration = vscode.workspace.registerFileSystemProvider(SCHEME, this, {
    isReadonly: true,
  });
  private readonly opened = new EventEmitter();
  private source: { host: Host; history: History } | undefined;
  /** VS Code reads a file again only if this has risen. */
  private mtime = Date.now();

  readFrom(host: Host, history: History): vscode.Disposable {
    this.source = { host, history };
    this.opened.emit('open');
    return new vscode.Disposable(() => (this.source = undefined));
  }

  async show(record: CallRecord): Promise<void> {
    const subject = record.helper === null ? summarize(record).mainArgument : record.name;
    const name = plainLine(subject, 32).replace(/[\\/]/g, ' ');
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.log`, query: record.call_id });
    // It may be open already, with less than there is by now.
    this.mtime++;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    await vscode.window.showTextDocument(uri);
  }

  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: this.mtime, size: 0 };
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  /** The mark keeps the editor from reading it in the encoding that the user has set for files. */
  async readFile({ query: id }: vscode.Uri): Promise<Uint8Array> {
    while (!this.source) await once(this.opened, 'open');
    return Buffer.from(BYTE_ORDER_MARK + (await wholeLog(this.source.host, this.source.history, id)));
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.changed).dispose();
  }
}

async function wholeLog({ logs, redactor }: Host, history: History, id: string): Promise<string> {
  if (logs.has(id)) return readLog(logs, id);
  const record = await history.get(id);
  const output = visibleText(redactor.text((record && commandOutputOf(record)) ?? ''), { multiline: true });
  if (record?.native) return output || `${visibleText(record.agent)} has reported no output for it.`;
  return output
    ? `[Its log is no longer kept. This is the part in its record.]\n${output}`
    : 'No log is kept for it.';
}

async function readLog(logs: JobLogs, id: string): Promise<string> {
  const pages: string[] = [];
  // A command that floods would never let this catch up, so it ends where the log did at first.
  let [end, length] = [Infinity, 0];
  for (let offset: number | null = 0; offset !== null && offset < end;) {
    if (length > MOST_BYTES) return `${pages.join('')}\n[The rest is too long for the editor.]`;
    const page = await logs.page(id, offset, PAGE_BYTES);
    pages.push(visibleText(page.text, { multiline: true }));
    [offset, end, length] = [page.next, Math.min(end, page.size), length + page.text.length];
  }
  return pages.join('') || 'It printed nothing.';
}
