import * as vscode from 'vscode';
import type { ChangeStore } from '../../changes/store/change-store';
import { Undone } from '../../changes/undo/undone';
import type { History } from '../../records/history';
import { renderCall } from './call-page';
import type { IsUndone } from './changes-section';
import { PageTab, type PageLoader } from './page-tab';
import { button } from './components';
import { html } from './html';
import { CALLS_MEASURED, renderSession } from './session-page';

export function openPages(
  extension: vscode.Uri,
  history: History,
  folders: readonly string[],
  store: ChangeStore,
) {
  /** Reads the store only if it is asked, which it is about a call that is partly undone. */
  function undoneFiles(): IsUndone {
    let undone: Undone | undefined;
    return (callId, path) => (undone ??= new Undone(store.undos())).by(callId, path) !== undefined;
  }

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
    const isUndone = undoneFiles();
    return record ? (now) => renderCall(record, folders, now, isUndone) : missing('call');
  };

  const readSession: PageLoader = async (id) => {
    const [session] = await history.sessions({ session: id }, 1);
    if (!session) return missing('session');
    const calls = await history.list({ session: id, since: session.first_at }, CALLS_MEASURED);
    const isUndone = undoneFiles();
    return (now) => renderSession(session, calls, folders, now, isUndone);
  };

  const media = vscode.Uri.joinPath(extension, 'media');
  return { call: new PageTab(media, history, readCall), session: new PageTab(media, history, readSession) };
}
