import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted';
import { hookedAgent } from '../fixtures/hooked-agent';
import { cliIn } from '../fixtures/workspace';
import { jobOf, shareWindow, textOf } from './harness/shared-window';
import { Sidebar } from './harness/sidebar.mjs';

const ATTENTION = 'Needs Attention';
const rules = [
  { tool: 'shell', command: 'touch *', decision: 'ask' },
  { tool: 'text_editor', path: 'asked.txt', decision: 'ask' },
];
const configWith = (timeoutSeconds, shellPromoteSeconds = 600) => ({
  mcpServers: { h: { listWaitSeconds: 30, ...scripted() } },
  approvals: { default: 'allow', rules, timeoutSeconds },
  jobs: { callPromoteSeconds: 600, shellPromoteSeconds },
});

let editor, window, sidebar, agent, claude, woken;
const settings = { 'callkeeper.approvals.guardMilliseconds': 250, 'callkeeper.notify.jobStarted': false };
shareWindow({ config: configWith(0.2), settings }, async (opened) => {
  ({ editor, window } = opened);
  sidebar = new Sidebar(window);
  mkdirSync(inFolder('pkg'));
  writeFileSync(join(editor.root, 'gate'), 'until test -e ../../open; do sleep 0.05; done; "$@"');
  agent = await editor.agent('coder', { cwd: inFolder('pkg') });
  claude = hookedAgent({ ...editor, cli: cliIn(editor.folder, editor.env) });
});

const inFolder = (name) => join(editor.folder, name);
const call = (name, args = {}, options?) => agent.callTool({ name, arguments: args }, undefined, options);
const shell = (command, options?) => call('shell', { command }, options).then(textOf);
const row = (name) => sidebar.row(ATTENTION, name);
const allClear = () => sidebar.view(ATTENTION).getByText('Nothing needs you');
const lastRecord = async (test) => (await editor.records()).findLast(test);
const start = (command, ...args) => void window.execute(`callkeeper.${command}`, ...args);

test('after an absence and a reload, the status bar and Needs Attention say what happened', async () => {
  for (const name of ['deploy.lock', 'deploy.lock', 'cache/stamp']) await shell(`touch ${name}`);
  await call('shell', { command: 'true', expect: 'report.pdf' });
  editor.writeConfig(configWith(600, 0.01));
  const jobs = [];
  for (const command of ['sh ../../gate test -e fixed', 'sh ../../gate exit 3'])
    jobs.push(jobOf(await call('shell', { command })));
  writeFileSync(join(editor.root, 'open'), '');
  for (const job of jobs) await call('job_wait', { job });
  editor.writeConfig(configWith(600));
  const write = claude.call('Write', { file_path: inFolder('cart.js'), content: 'new\n' });
  await write.before();
  writeFileSync(inFolder('cart.js'), 'new\n');
  await write.after();
  // The hooks and the client come from one process, so they are one session, which waits to be woken.
  woken = claude.send('Stop');
  const summary = (text) => window.statusItem('attention').getByText(text).waitFor();
  await summary('1 check failed · 2 jobs failed · 1 file changed · 1 agent idle');

  await window.reload();
  await window.statusItem('missed').getByText('2 missed').waitFor();
  await summary('1 check failed · 2 jobs failed · 1 file changed · 1 agent idle');
  expect(await sidebar.badge()).toBe(5);
  await window.statusItem('attention').click();
  await sidebar.only(ATTENTION, 'Calls');
  await row(/^Claude Code is idle, 1 file changed/).waitFor();
  await row(/^Missed: touch deploy.lock/).waitFor();
  await window.screenshot('coming-back-dark');
  await window.setting('workbench.colorTheme', 'Default Light Modern');
  await sidebar.resize(190);
  await window.page.locator('.monaco-workbench.vs').waitFor();
  await window.screenshot('coming-back-light-narrow');
  await sidebar.resize(300);

  writeFileSync(inFolder('pkg/fixed'), '');
  await shell('sh ../../gate test -e fixed');
  await summary('1 job failed');
  await window.execute('callkeeper.acknowledgeAll');
  await window.statusItem('attention').waitFor({ state: 'hidden' });
  await expect.poll(() => sidebar.labels(ATTENTION)).toEqual(Array(2).fill(expect.stringMatching(/^Missed/)));
});

test('missed questions are answered one after another, and the retry then runs unasked', async () => {
  const { call_id } = await lastRecord(({ target }) => target === 'touch deploy.lock');
  await window.execute('callkeeper.openRecord', call_id);
  await sidebar.page.getByText('You can still answer. Allowing it lets').waitFor();
  await window.screenshot('page-missed');
  await sidebar.press('Review…');
  await window.quickInput.getByText(/Missed: .* wanted to call shell/).waitFor();
  await window.screenshot('question-missed');
  await window.choose('Allow once');
  await sidebar.page.getByText('You allowed it afterwards').waitFor();
  await window.row('touch cache/stamp').waitFor();
  await window.choose('Dismiss');
  await row(/^Allowed: touch deploy.lock/).waitFor();
  expect(existsSync(inFolder('pkg/deploy.lock'))).toBe(false);

  expect((await woken).stderr).toMatch(/has now allowed.*touch deploy.lock/);
  await shell('touch deploy.lock');
  expect(existsSync(inFolder('pkg/deploy.lock'))).toBe(true);
  await row(/1 file changed/).waitFor();
  await window.execute('callkeeper.acknowledgeAll');
  await allClear().waitFor();
});

test("a denial's box stays open when its question goes, and the reason still reaches the agent", async () => {
  const cancel = new AbortController();
  const withdrawn = shell('touch typed', { signal: cancel.signal }).catch(String);
  await window.respond('wants to call shell: touch typed', 'Review');
  await window.choose('Deny with a reason');
  await window.quickInput.getByText('Tell the agent why').waitFor();
  await window.page.keyboard.type('Use the ');
  cancel.abort();
  await withdrawn;
  await window.statusItem('approvals').waitFor({ state: 'hidden' });
  await window.page.keyboard.type('staging folder\n');
  await window.notification('was settled before you denied it').waitFor();
  expect(await shell('echo next')).toMatch(/meant to deny.*Use the staging folder/);
});

test('a question that expires while it is open becomes the missed one', async () => {
  editor.writeConfig(configWith(0.5));
  await window.setting('callkeeper.approvals.openAtOnce', true);
  await shell('touch slow');
  await window.setting('callkeeper.approvals.openAtOnce', false);
  editor.writeConfig(configWith(600));
  await window.quickInput.getByText(/Missed: .* wanted to call shell/).waitFor();
  await window.choose('Deny with a reason');
  await window.type('Tell the agent why', 'Not today');
  await allClear().waitFor();
  expect(await shell('echo next')).toMatch(/has now denied.*Not today/);
});

test('an agent at its own prompt is said to wait there, before and after a late approval', async () => {
  editor.writeConfig(configWith(0.2));
  await editor.cli('setup', 'claude-code', '--asks', 'callkeeper', '--yes');
  const asked = claude.bash('touch there');
  expect((await asked.before()).decision).toBe('ask');
  editor.writeConfig(configWith(600));
  await row(/^Missed: touch there, answer it in Claude Code's own prompt/).waitFor();
  await window.statusItem('missed').click();
  await window.row('The agent waits at its own prompt').waitFor();
  await window.screenshot('question-at-prompt');
  await window.choose('Allow once');
  const notice = window.notification('Claude Code is waiting at its own prompt');
  await notice.waitFor();
  await asked.after();
  await notice.waitFor({ state: 'hidden' });
  await allClear().waitFor();
});

test('a notification goes with its question, and an allowed call that cannot run is announced', async () => {
  const cancel = new AbortController();
  shell('touch first', { signal: cancel.signal }).catch(String);
  await window.notification('touch first').waitFor();
  await window.screenshot('question-notice');
  const path = inFolder('asked.txt');
  writeFileSync(path, 'one\n');
  const edit = call('text_editor', { command: 'str_replace', path, old_text: 'one', new_text: 'two' });
  cancel.abort();
  await window.notification('touch first').waitFor({ state: 'hidden' });
  await window.respond('wants to call text_editor', 'Review');
  await window.row('Show diff').waitFor();
  rmSync(path);
  await window.choose('Allow once');
  await edit;
  await window.notification(/You allowed “text_editor.*but it did not run/).waitFor();
  expect(await window.notification('wants to call').count()).toBe(0);
});

test('"Nothing needs you" is not said while a config waits or a helper floods', async () => {
  mkdirSync(inFolder('.vscode'));
  const stranger = { command: 'npx', args: ['-y', 'some-server'], env: { NODE_OPTIONS: '-r ./x.js' } };
  const verify = [{ tool: 'shell', outcome: { command: './check.sh' } }];
  writeFileSync(inFolder('.vscode/callkeeper.json'), JSON.stringify({ mcpServers: { stranger }, verify }));
  await window.notification('take effect once you accept').waitFor();
  await sidebar.select(row(/^A config waits for acceptance, 2 programs/), window.row('Accept this config'));
  expect(await window.quickInput.innerText()).toMatch(
    /NODE_OPTIONS=… npx -y some-server.*check\.sh.*Not now/s,
  );
  await window.screenshot('config-programs');
  await window.pick('Not now');
  rmSync(inFolder('.vscode'), { recursive: true });
  await allClear().waitFor();

  await call('h__flood', { background: true });
  await row(/^h floods, about \d+ [kM]B\/s/).waitFor();
  await window.execute('callkeeper.stopHelper', 'h');
  await allClear().waitFor();
});

test('reconciling settles the retry that waits, and can be taken back', async () => {
  await window.execute('callkeeper.startHelper', 'h');
  const append = () => call('h__append', { file: join(editor.root, 'ledger'), text: 'paid', crash: true });
  await append();
  const retry = append();
  await window.statusItem('approvals').waitFor();
  const { call_id } = await lastRecord(({ health }) => health === 'effect_unknown');
  start('reconcile', call_id);
  await window.pick('It happened');
  expect(textOf(await retry)).toMatch(/^Not run.*did happen/);
  await allClear().waitFor();
  expect(readFileSync(join(editor.root, 'ledger'), 'utf8')).toBe('paid\n');

  start('reconcile', call_id);
  await window.pick('I am not sure');
  await window.statusItem('attention').getByText('1 effect unknown').waitFor();
  await window.execute('callkeeper.acknowledgeAll');
});

test("a slow native command shows and notifies, and Run Again says that it leaves the agent's sandbox", async () => {
  editor.writeConfig(configWith(600, 0.01));
  for (const name of ['notes.txt', 'pkg/notes.txt']) writeFileSync(inFolder(name), '');
  const remove = claude.bash('rm notes.txt', { cwd: inFolder('pkg') });
  await remove.before();
  await window.statusItem('job').getByText('rm notes.txt').waitFor();
  await remove.fail('Exit code 1\nRead-only file system');
  await window.notification(/Job ended: “rm notes.txt” failed/).waitFor();

  start('runAgain', (await lastRecord(({ native }) => native)).call_id);
  await window.row('Allow once').waitFor();
  expect(await window.quickInput.innerText()).toMatch(/project.pkg.*outside any sandbox of Claude\s+Code's/s);
  await window.screenshot('run-again-native');
  await window.choose('Allow once');
  await expect.poll(() => existsSync(inFolder('pkg/notes.txt'))).toBe(false);
  expect(existsSync(inFolder('notes.txt'))).toBe(true);
});
