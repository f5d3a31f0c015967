import * as vscode from 'vscode';
import { undoneFiles } from '../../changes/undo/undone';
import type { Host } from '../../host';
import { isTerminal } from '../../records/events';
import type { History } from '../../records/history';
import { describeProgress } from '../jobs/job-progress';
import { LogDocuments } from '../jobs/log-documents';
import { listen } from '../listen';
import type { TestWatch } from '../records/test-watch';
import { renderCall } from './call-page';
import { PageTab, type PageLoader } from './page-tab';
import { button } from './components';
import type { LiveOutput } from './contents';
import { html } from './html';
import { CALLS_MEASURED, renderSession } from './session-page';

const tabs = new WeakMap<vscode.ExtensionContext, { call: PageTab; session: PageTab; logs: LogDocuments }>();

/** The tabs outlive a host, since a window that has just reloaded may be on standby at first. */
function tabsOf(context: vscode.ExtensionContext) {
  const known = tabs.get(context);
  if (known) return known;
  const media = vscode.Uri.joinPath(context.extensionUri, 'media');
  const made = {
    call: new PageTab('callkeeper.call', media),
    session: new PageTab('callkeeper.session', media),
    logs: new LogDocuments(),
  };
  context.subscriptions.push(...Object.values(made));
  tabs.set(context, made);
  return made;
}

async function liveOutputOf({ calls: { jobs }, logs }: Host, id: string): Promise<LiveOutput> {
  const job = jobs.get(id);
  const output = logs.has(id) ? await logs.tail(id).catch(() => undefined) : undefined;
  return { progress: job && describeProgress(job), output, stderr: jobs.stderrOf(id)?.soFar() };
}

export function openPages(context: vscode.ExtensionContext, host: Host, history: History, tests: TestWatch) {
  const { folders } = host.paths;
  const { store } = host.changes;
  const { missed } = host.approvals;

  async function missing(what: 'call' | 'session') {
    const why =
      (await history.status()) === 'locked'
        ? html`<p>Some of the history is locked, and this ${what} may be in it.</p>
            ${button('primary', 'unlockHistory', '', 'Unlock History')}`
        : html`<p>This workspace's journal does not have it. Its oldest records go when it is full.</p>`;
    return () => ({ title: 'No record', sections: [html`<h1>No record of this ${what}</h1>`, why] });
  }

  const readCall: PageLoader = async (id) => {
    const record = await history.get(id);
    const isUndone = undoneFiles(store);
    if (!record) return missing('call');
    return async (now) =>
      renderCall(
        record,
        folders,
        now,
        isUndone,
        isTerminal(record.state) ? {} : await liveOutputOf(host, id),
        // On standby, the missed questions are the other host's to answer.
        host.socket ? missed.get(id) : undefined,
      );
  };

  const readSession: PageLoader = async (id) => {
    const [session] = await history.sessions({ session: id }, 1);
    if (!session) return missing('session');
    const calls = await history.list({ session: id, since: session.first_at }, CALLS_MEASURED);
    const isUndone = undoneFiles(store);
    return (now) =>
      renderSession(session, calls, folders, now, isUndone, session.tests && tests.statusOf(session.tests));
  };

  const { call, session, logs } = tabsOf(context);
  call.readFrom(readCall);
  session.readFrom(readSession);
  const reading = vscode.Disposable.from(
    logs.readFrom(host, history),
    listen(history, 'change', () => [call, session].forEach((tab) => tab.refresh())),
    listen(missed, 'change', () => call.refresh()),
    listen(tests, 'change', () => session.refresh()),
    new vscode.Disposable(() => [call, session].forEach((tab) => tab.readFrom(undefined))),
  );
  return { call, session, logs, dispose: () => void reading.dispose() };
}
