import { mkdtempSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { hosted } from '../fixtures/own-host';
import { put, treeOf } from './files';

/** A real host whose calls wait for their tracking however slow the machine is. */
export async function tracking(helpers = {}, config = {}) {
  const unsaved = new Set();
  const guards = { sleep: false, duplicates: false, search: false };
  const own = await hosted(helpers, {
    config: { guards, ...config },
    isUnsaved: (path) => unsaved.has(path),
  });
  const { host } = own;

  async function undo(selection) {
    const plan = await host.changes.planUndo(typeof selection === 'string' ? { call: selection } : selection);
    const reply = plan.conflicts.length === 0 && plan.steps.length > 0 ? await host.undo(plan) : undefined;
    if (reply?.result.isError) throw new Error(reply.result.content[0].text);
    return { ...plan, callId: reply?.callId };
  }

  /** An agent that works in a folder. */
  function agentIn(folder, name = 'tester') {
    const agent = own.agent();
    Object.assign(agent.session, { folder, agent: name });
    async function call(tool, args) {
      const reply = await agent.call(tool, args);
      const files = reply
        .record()
        .files?.map(
          ({ path, change, uncertain }) => `${change} ${relative(folder, path)}${uncertain ? '?' : ''}`,
        );
      return { ...reply, files };
    }
    const replace = (path, old_text, new_text) =>
      call('text_editor', { command: 'str_replace', path, old_text, new_text });
    return { session: agent.session, call, replace, sh: (command) => call('shell', { command }) };
  }

  /** A fresh folder of the workspace, and an agent in it. */
  function project(files = {}) {
    const folder = mkdtempSync(join(own.folder, 'p'));
    put(folder, files);
    return {
      ...agentIn(folder),
      folder,
      at: (name) => join(folder, name),
      put: (more) => put(folder, more),
      read: (name) => readFileSync(join(folder, name), 'latin1'),
      tree: () => treeOf(folder),
      another: (name) => agentIn(folder, name),
    };
  }
  return { ...own, unsaved, undo, project };
}
