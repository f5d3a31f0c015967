import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { EditorWindows } from '../../src/changes/editor-windows';
import { put } from '../changes/files';
import { shareWindow } from './harness/shared-window';
import { Sidebar } from './harness/sidebar.mjs';

const APP = 'const retries = 3;\n\nexport function run() {}\n';
let editor, window, sidebar, agent;
shareWindow({ config: { approvals: { default: 'allow' }, guards: { sleep: false } } }, async (opened) => {
  ({ editor, window } = opened);
  sidebar = new Sidebar(window);
  put(editor.folder, { 'src/app.ts': APP, 'old.txt': 'old\n', mine: 'mine\n' });
  agent = await editor.agent('claude-code');
  // The first snapshot is there once a command that names no file is tracked.
  await vi.waitUntil(async () => (await run('touch "$(echo mine)"')).files, 60_000);
});

const at = (name) => join(editor.folder, name);
const read = (name) => readFileSync(at(name), 'utf8');
const answer = (button) => window.dialog.getByRole('button', { name: button, exact: true }).click();
const changes = () => sidebar.section('Changes');

async function run(command) {
  await agent.callTool({ name: 'shell', arguments: { command } });
  const last = async () => (await editor.records()).findLast(({ name }) => name === 'shell');
  await vi.waitUntil(async () => !/still being/.test((await last()).files_note), 60_000);
  return last();
}

/** Types a line at the end of a file, and leaves it unsaved. */
const typeIn = (name) =>
  window.evaluate(async (vscode, path) => {
    const document = await vscode.workspace.openTextDocument(path);
    const edit = new vscode.WorkspaceEdit();
    edit.insert(document.uri, new vscode.Position(document.lineCount, 0), '// mine\n');
    await vscode.workspace.applyEdit(edit);
  }, at(name));
const save = (name) =>
  window.evaluate(async (vscode, path) => (await vscode.workspace.openTextDocument(path)).save(), at(name));

test('a call’s changes are reviewed, and undone file by file or with their session', async () => {
  const { call_id, session_id } = await run(
    `perl -pi -e s/3/5/ src/app.ts; rm old.txt; echo '<b>new</b>' > '<b>.txt'`,
  );
  await sidebar.open();
  await window.evaluate(
    async (vscode, path) => void (await vscode.window.showTextDocument(vscode.Uri.file(path))),
    at('src/app.ts'),
  );
  await window.palette('Callkeeper: Who Changed This File');
  await window.row('perl -pi -e s/3/5/').waitFor();
  await window.screenshot('who-changed');
  await window.pick('perl -pi -e s/3/5/');
  await expect
    .poll(() => changes().innerText())
    .toMatch(/<b>\.txt\s+Created[^]*old\.txt\s+Deleted[^]*src\/app\.ts\s+Edited/);
  await window.screenshot('call-changes');

  await changes().getByRole('button', { name: 'Undo old.txt' }).click();
  await expect.poll(() => window.dialog.innerText()).toContain('restore old.txt');
  await answer('Undo');
  await expect.poll(() => changes().innerText()).toMatch(/Partly undone[^]*old\.txt\s+Deleted\s+Undone/);
  expect([read('old.txt'), read('src/app.ts')]).toEqual(['old\n', APP.replace('3', '5')]);
  await sidebar.row('Calls', /partly undone/).waitFor();
  await window.page.locator('.statusbar').getByText('2 files changed').waitFor();

  await sidebar.press('Show Diff');
  await expect.poll(() => window.page.locator('.multiDiffEntry:visible').count()).toBe(3);
  await expect.poll(() => window.document(' 2 after')).toBe(APP.replace('3', '5'));
  await window.screenshot('multi-diff');

  await typeIn('src/app.ts');
  await window.execute('callkeeper.openSession', session_id);
  await sidebar.press('Undo Session…');
  await expect.poll(() => window.dialog.innerText()).toContain('src/app.ts: it has unsaved changes');
  await window.screenshot('undo-conflict');
  await window.page.keyboard.press('Escape');
  expect(existsSync(at('<b>.txt'))).toBe(true);

  await save('src/app.ts');
  await sidebar.press('Undo Session…');
  await expect.poll(() => window.dialog.innerText()).toMatch(/delete <b>\.txt\s+• revert src\/app\.ts/);
  await window.screenshot('undo-session');
  await answer('Preview');
  await expect.poll(() => window.document(' 1 after')).toBe(`${APP}// mine\n`);
  await window.screenshot('undo-preview');
  await window.notification('as the preview shows').waitFor();
  await window.execute('workbench.action.closeActiveEditor');
  await window.notification('as the preview shows').waitFor({ state: 'hidden' });
  await sidebar.press('Undo Session…');
  await answer('Preview');
  await window.respond('as the preview shows', 'Undo');
  await window.notification('Undid the changes to 2 files').waitFor();
  expect([read('src/app.ts'), existsSync(at('<b>.txt'))]).toEqual([`${APP}// mine\n`, false]);
  expect((await editor.records()).find((each) => each.call_id === call_id).undone_in_part).toBe(false);

  await window.respond('Undid the changes to 2 files', 'Take That Back');
  await answer('Undo');
  await expect.poll(() => existsSync(at('<b>.txt'))).toBe(true);
});

test('a file that the user saves during a command is not put down to it', async () => {
  const [started, go] = ['started', 'go'].map((name) => join(editor.root, name));
  const running = run(`: > ${started}; until [ -e ${go} ]; do sleep 0.05; done; echo > made`);
  await expect.poll(() => existsSync(started)).toBe(true);
  // As a host in another window or a terminal reads them.
  const [windows, since] = [new EditorWindows(editor.home), Date.now()];
  await typeIn('mine');
  await expect.poll(() => windows.isUnsaved(at('mine'))).toBe(true);
  await save('mine');
  await expect.poll(() => windows.isUnsaved(at('mine'))).toBe(false);
  expect(windows.savedSince(since)).toEqual([at('mine')]);
  put(editor.root, { go: '' });
  const { files, call_id } = await running;
  expect(files).toEqual([
    { path: at('made'), change: 'created' },
    { path: at('mine'), change: 'edited', uncertain: 'you saved this file while the call ran' },
  ]);

  await window.execute('callkeeper.openRecord', call_id);
  await expect.poll(() => changes().innerText()).toContain('you saved this file');
  await sidebar.press('Undo Edits…');
  await expect.poll(() => window.dialog.innerText()).toMatch(/delete made[^]*cannot take back[^]*mine/);
  await window.screenshot('undo-uncertain');
  await answer('Include Uncertain Files…');
  await expect.poll(() => window.dialog.innerText()).toMatch(/delete made\s+• revert mine \(uncertain/);
  await answer('Undo');
  await expect.poll(() => read('mine')).not.toContain('// mine');
});

test('export takes a session from its page, or the calls that the filter shows', async () => {
  async function exported(name) {
    const file = join(editor.root, `${name}.jsonl`);
    await window.pick('JSON Lines, without content');
    await window.chooseFile('Export Records', file);
    await window.notification(`${name}.jsonl`).waitFor();
    const lines = readFileSync(file, 'utf8').trim().split('\n');
    return [...new Set(lines.map((line) => JSON.parse(line).name))];
  }
  await (await editor.agent('other')).callTool({ name: 'job_list', arguments: {} });
  await window.execute('callkeeper.openSession', (await run('true')).session_id);
  await changes().waitFor();
  await window.screenshot('session-changes');
  await sidebar.press('Export…');
  expect(await exported('session')).toEqual(['shell']);

  await window.palette('Callkeeper: Filter Calls');
  await window.pick('Text');
  await window.type('Words that must', 'job_list');
  // The box is still checking its text, and the palette would cancel it.
  await window.quickInput.waitFor({ state: 'hidden' });
  await window.palette('Callkeeper: Export Records');
  expect(await exported('filtered')).toEqual(['job_list']);
});
