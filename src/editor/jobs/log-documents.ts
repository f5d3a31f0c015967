import { EventEmitter, once } from 'node:events';
import * as vscode from 'vscode';
import type { Host } from '../../host';
import type { JobLogs } from '../../processes/job-logs';
import { isTerminal } from '../../records/events';
import type { History } from '../../records/history';
import { summarize } from '../../records/history/summary';
import type { CallRecord } from '../../records/record';
import { visibleText } from '../../text/visible-text';
import { listen } from '../listen';
import { commandOutputOf } from '../pages/command-output';
import { plainLine } from '../plain-text';

const SCHEME = 'callkeeper-log';
const PAGE_BYTES = 256 * 1024;
/** Twice the default size of a log. The editor holds a document in one string. */
const MOST_BYTES = 128 * 1024 * 1024;

const BYTE_ORDER_MARK = '\ufeff';
const UNFINISHED = '[It was still running when this was read. The rest appears here when it ends.]';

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
  /** The logs that were read before their calls ended, by call id. */
  private readonly unfinished = new Map<string, vscode.Uri>();

  readFrom(host: Host, history: History): vscode.Disposable {
    this.source = { host, history };
    this.opened.emit('open');
    return vscode.Disposable.from(
      // A history that cannot be read says so in the sidebar.
      listen(history, 'change', () => void this.completeEnded(history).catch(() => undefined)),
      new vscode.Disposable(() => (this.source = undefined)),
    );
  }

  async show(record: CallRecord): Promise<void> {
    const subject = record.helper === null ? summarize(record).mainArgument : record.name;
    const name = plainLine(subject, 32).replace(/[\\/]/g, ' ');
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.log`, query: record.call_id });
    // It may be open already, with less than there is by now.
    this.reread(uri);
    await vscode.window.showTextDocument(uri);
  }

  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: this.mtime, size: 0 };
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  /** The mark keeps the editor from reading it in the encoding that the user has set for files. */
  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    while (!this.source) await once(this.opened, 'open');
    const { host, history } = this.source;
    const record = await history.get(uri.query);
    const log = await wholeLog(host, uri.query, record);
    if (!record || isTerminal(record.state)) return Buffer.from(BYTE_ORDER_MARK + log);
    this.unfinished.set(uri.query, uri);
    // It may have ended while its log was being read.
    await this.completeEnded(history);
    if (!this.unfinished.has(uri.query)) return this.readFile(uri);
    return Buffer.from(`${BYTE_ORDER_MARK}${log.trimEnd()}\n${UNFINISHED}`);
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.changed).dispose();
  }

  private async completeEnded(history: History): Promise<void> {
    for (const [id, uri] of this.unfinished) {
      const record = await history.get(id);
      if (record && isTerminal(record.state) && this.unfinished.delete(id)) this.reread(uri);
    }
  }

  private reread(uri: vscode.Uri): void {
    this.mtime++;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }
}

async function wholeLog(
  { logs, redactor }: Host,
  id: string,
  record: CallRecord | undefined,
): Promise<string> {
  if (logs.has(id)) return readLog(logs, id);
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
