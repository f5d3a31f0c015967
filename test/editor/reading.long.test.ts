// How rows and pages read, for an agent's own calls and for ours, and what a reload keeps of them.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { journalOf } from '../../src/records/verification';
import { workspacePaths } from '../../src/state/workspace-paths';
import { patient } from '../fixtures/config-file.mjs';
import { scripted } from '../fixtures/helpers/scripted';
import { hookedAgent } from '../fixtures/hooked-agent';
import { cliIn } from '../fixtures/workspace';
import { openEditor } from './harness/editor.mjs';
import { jobOf } from './harness/shared-window';
import { Sidebar } from './harness/sidebar.mjs';

const [ATTENTION, CALLS, JOBS] = ['Needs Attention', 'Calls', 'Jobs'];
const rules = [{ tool: 'shell', command: 'rm *', decision: 'deny' }];
const config = {
  approvals: { default: 'allow', rules },
  jobs: { shellPromoteSeconds: 1, callPromoteSeconds: 1 },
  mcpServers: { notes: scripted() },
};

let editor, window, sidebar, agent, claude, codex;
const inFolder = (name) => join(editor.folder, name);
beforeAll(async () => {
  const settings = { 'callkeeper.notify.jobStarted': false, 'callkeeper.notify.jobEnded': false };
  ({ editor, window } = await openEditor({
    config: patient(config),
    settings,
    viewport: { width: 1280, height: 900 },
  }));
  await window.keepNotifications();
  sidebar = new Sidebar(window);
  await sidebar.open();
  await sidebar.only(ATTENTION, CALLS);
  const workspace = { ...editor, cli: cliIn(editor.folder, editor.env) };
  [claude, codex] = [hookedAgent(workspace), hookedAgent(workspace, 'codex')];
});
afterAll(() => editor?.close());
afterEach(
  ({ task }) => task.result.state === 'fail' && window.screenshot(`failed-${task.name.replace(/\W+/g, '-')}`),
);

const call = (name, args) => agent.callTool({ name, arguments: args });
const headings = () => sidebar.page.locator('h2').allTextContents();
const buttons = () => sidebar.page.locator('.actions button').allInnerTexts();

async function write(content) {
  const edit = claude.call('Write', { file_path: inFolder('cart.js'), content });
  await edit.before();
  writeFileSync(inFolder('cart.js'), content);
  await edit.after({});
}

async function runTests() {
  const run = claude.bash('npm test');
  await run.before();
  const { status, stdout } = spawnSync(process.execPath, ['cart.test.js'], { cwd: editor.folder });
  await (status ? run.fail(`Exit code ${status}\n${stdout}`) : run.after({ stdout: String(stdout) }));
}

test("an agent's own calls read as what happened, and a turn that ends on failed tests is flagged", async () => {
  writeFileSync(inFolder('package.json'), '{ "scripts": { "test": "node cart.test.js" } }');
  const tests = "for (const n of [1, 2, 3]) require('node:test')(`total ${n}`, require('./cart'));";
  writeFileSync(inFolder('cart.test.js'), tests);
  writeFileSync(inFolder('cart.js'), '');
  await write('module.exports = () => { throw 1; };\n');
  await claude.bash('rm -r build').before();
  await runTests();
  await claude.send('Stop');
  await sidebar.row(CALLS, /^Edited cart\.js, verified/).waitFor();
  await sidebar.row(CALLS, /^Denied: rm -r build, (\w+ \d+, )?\d/).waitFor();
  await sidebar.row(CALLS, /^Claude Code, session, 3 tests failed, 1 of 3 calls failed/).waitFor();
  await window.notification('Claude Code has stopped with “npm test” failing.').waitFor();

  await sidebar.select(
    sidebar.row(ATTENTION, /^npm test, 3 failed.*stopped on this/),
    sidebar.section('Output'),
  );
  expect(await sidebar.page.locator('.verdict').innerText()).toContain('Tests: 3 failed.');
  expect((await headings()).filter((name) => /Output|Timeline|Evidence/.test(name))).toEqual([
    'Output',
    'Timeline',
    'Evidence',
  ]);
  expect(await buttons()).toContain('Run Again');
  await window.screenshot('reading-failed');

  const notice = window.notification('has stopped with');
  expect(await notice.isVisible()).toBe(true);
  await claude.call('Read', { file_path: inFolder('cart.js') }).before();
  await notice.waitFor({ state: 'hidden' });
  await claude.send('Stop');
});

test('a session says whether its tests passed on the files as they are now', async () => {
  await write('module.exports = () => {};\n');
  await runTests();
  const session = (words) => sidebar.row(CALLS, new RegExp(`^Claude Code, session, ${words}, 1 of`));
  await sidebar.act(session('tests passed'), 'Open Session');
  await sidebar.page.getByText('No file has changed since.').waitFor();
  await sidebar.row(ATTENTION, /^npm test/).waitFor({ state: 'hidden' });

  const patch = codex.call('apply_patch', {
    command: '*** Begin Patch\n*** Add File: tax.js\n+0\n*** End Patch',
  });
  await patch.before();
  writeFileSync(inFolder('tax.js'), '0\n');
  await patch.after('Exit code: 0');
  // A later `connect` of this process would join its session, and be held to its sandbox.
  await codex.send('SessionEnd');
  await sidebar.row(CALLS, /^Created tax\.js, verified/).waitFor();
  await session('tests passed, 1 file changed since').waitFor();
  writeFileSync(inFolder('by-hand.js'), '');
  await sidebar.page.getByText('Changed since: by-hand.js, tax.js.').waitFor();
  await claude.send('Stop');
  await sidebar.row(ATTENTION, /^npm test, stale/).waitFor();
  await expect.poll(async () => (await sidebar.badge()) ?? 0).toBeGreaterThan(0);
  await window.screenshot('reading-stale');
  await window.execute('notifications.clearAll');
});

test("a command's whole log opens from its page, with no advice for a model, and waits fold under it", async () => {
  agent = await editor.agent('claude-code');
  const job = jobOf(
    await call('shell', { command: 'seq 30000; until [ -e go ]; do sleep 0.1; done; exit 2' }),
  );
  await call('read_output', { job });
  await sidebar.select(
    sidebar.row(CALLS, /^seq 30000.*running/),
    sidebar.section('Output so far').getByText('30000'),
  );
  writeFileSync(inFolder('go'), '');
  await call('job_wait', { job });
  await sidebar.section('Output').waitFor();
  expect(await sidebar.page.innerText()).not.toContain('read_output');
  await sidebar.press('Open Whole Log');
  const numbers = Array.from({ length: 30000 }, (_, n) => `${n + 1}\n`).join('');
  await expect.poll(async () => (await window.document('callkeeper-log')) === numbers).toBe(true);

  const row = sidebar.row(CALLS, /^seq 30000.*exit 2/);
  await row.locator('.monaco-tl-twistie.collapsed').waitFor();
  expect(await sidebar.row(CALLS, /^(Waited for|Read output of)/).count()).toBe(0);
  await sidebar.fold(row);
  await sidebar.row(CALLS, /^Waited for seq 30000/).waitFor();
  await sidebar.row(CALLS, /^Read output of seq 30000/).waitFor();
});

test("Add Verifier narrows an agent's own command, and says what a failed try looked at", async () => {
  const { call_id } = (await editor.records()).findLast(({ tests }) => tests);
  const added = window.execute('callkeeper.addVerifier', call_id);
  await window.type('The commands that it checks', 'npm test *');
  await window.pick('its aim');
  await window.pick('A file exists');
  await window.type('The file that must exist', 'coverage.json');
  await window.type('must contain', '');
  await window.row(/It looked at .*coverage\.json/).waitFor();
  await window.pick('Save it anyway');
  await added;
  expect(JSON.parse(readFileSync(inFolder('.vscode/callkeeper.json'), 'utf8')).verify).toEqual([
    { tool: 'shell', command: 'npm test *', add: true, outcome: { file: 'coverage.json' } },
  ]);
  await window.execute('notifications.clearAll');
});

test('a job that its agent runs has no Cancel, and says why', async () => {
  await sidebar.only();
  await claude.bash('npm run dev').before();
  const row = sidebar.row(JOBS, /^npm run dev, running/);
  await sidebar.select(row, sidebar.page.locator('.verdict', { hasText: 'Claude Code runs this itself' }));
  expect(await row.getByRole('button', { includeHidden: true }).count()).toBe(0);
  expect(await buttons()).toEqual(['Copy as JSON', 'Copy Bug Report']);
});

test("a helper's job shows its progress and stderr as they come", async () => {
  const until = inFolder('done');
  const progressing = jobOf(await call('notes__progress', { steps: 3, until }));
  await sidebar.select(
    sidebar.row(JOBS, /progress, running/),
    sidebar.section('Progress').getByText('3 of 3'),
  );
  await window.execute('callkeeper.showJobOutput', progressing.split('/').at(-1));
  await expect.poll(() => window.document('Callkeeper Job')).toContain('[progress] 3 of 3');
  await call('notes__print', { chunks: ['copying rows\n'], until });
  await expect.poll(() => window.document('Callkeeper Job')).toContain('copying rows');
  await sidebar.section('stderr so far').getByText('copying rows').waitFor();
  await window.screenshot('reading-live');
  writeFileSync(until, '');
  await sidebar.section('Result').waitFor();
});

test("a page, a followed log, a whole log and a job at its agent's prompt survive a reload", async () => {
  const asked = claude.bash('npm publish');
  await asked.before();
  await asked.prompt();
  const atPrompt = sidebar.row(JOBS, /^npm publish, left to its prompt/);
  await atPrompt.waitFor();
  await window.setting('files.encoding', 'windows1252');
  const command = 'echo before ü; until [ -e again ]; do sleep 0.1; done; echo after';
  const id = jobOf(await call('shell', { command }))
    .split('/')
    .at(-1);
  await window.execute('callkeeper.showJobOutput', id);
  await expect.poll(() => window.document('Callkeeper Job')).toContain('  before');
  await window.execute('callkeeper.openLog', id);
  await window.execute('workbench.action.keepEditor');
  await window.execute('callkeeper.openRecord', id);
  await sidebar.section('Output so far').waitFor();
  await window.reload();
  await atPrompt.waitFor();
  await sidebar.section('Output so far').waitFor();
  await window.page.locator('.tab', { hasText: /echo before.*\.log/ }).click();
  await expect.poll(() => window.document('callkeeper-log')).toMatch(/^before ü\n\[It was still running/);
  writeFileSync(inFolder('again'), '');
  await expect.poll(() => window.document('callkeeper-log')).toBe('before ü\nafter\n');
  await expect.poll(() => window.document('Callkeeper Job')).toContain('  after');
  await window.execute('callkeeper.openRecord', id);
  await sidebar.section('Output').getByText('after').waitFor();

  await sidebar.only(CALLS, JOBS);
  await sidebar.resize(190);
  await window.setting('workbench.colorTheme', 'Default Light Modern');
  await window.page.locator('.monaco-workbench.vs').waitFor();
  await window.screenshot('reading-light-narrow');
});

test('a filter shows its match in an older session, though that was folded', async () => {
  await sidebar.only(CALLS);
  await window.execute('callkeeper.listAsActivity');
  for (const [name, count] of [
    ['older', 1],
    ['newer', 60],
  ]) {
    const client = await editor.agent(name);
    for (let made = 0; made < count; made++)
      await client.callTool({ name: 'notes__echo', arguments: { text: `${name} needle` } });
    await client.close();
  }
  await window.execute('callkeeper.groupBySession');
  await sidebar.fold(sidebar.row(CALLS, /^newer, session.*60 calls/));
  await sidebar
    .row(CALLS, /^older, session/)
    .locator('.monaco-tl-twistie.collapsed')
    .waitFor();
  const asking = window.execute('callkeeper.filterCalls');
  await window.pick('Text');
  await window.type('Words that must', 'older needle');
  await asking;
  await expect.poll(() => sidebar.row(CALLS, /^echo.*older needle/).count()).toBe(1);
  await window.screenshot('reading-filtered');
  await window.execute('callkeeper.clearFilter');
});

test('a journal segment that was cut short is the first row', async () => {
  const journal = journalOf(workspacePaths([editor.folder], editor.home));
  const first = join(journal, readdirSync(journal).sort()[0]);
  truncateSync(first, statSync(first).size >> 1);
  await call('notes__echo', { text: 'afterwards' });
  await expect
    .poll(async () => (await sidebar.labels(CALLS))[0])
    .toBe('History is damaged, calls may be missing');
});
