// The real Claude Code and Codex, joined to a real VS Code.
import { afterAll, expect, test } from 'vitest';
import { Sidebar } from '../../editor/harness/sidebar.mjs';
import { shareWindow } from '../../editor/harness/shared-window';
import { signIn, startAgent } from './harness/agent-run.mjs';
import { startCodexAppServer } from './harness/codex-app-server.mjs';
import { endedRecord } from './harness/journey';
import { createMachine } from './harness/machine.mjs';

let window, sidebar, machine, claude, codex;
const settings = { 'callkeeper.approvals.guardMilliseconds': 250 };

shareWindow({ config: { approvals: { timeoutSeconds: 600 } }, settings }, async (opened) => {
  window = opened.window;
  sidebar = new Sidebar(window);
  machine = await createMachine({ root: opened.editor.root, state: opened.editor.home });
  signIn(machine, 'claude-code');
  await machine.callkeeper('setup', 'claude-code', '--yes', '--asks', 'callkeeper');
  claude = await startAgent(machine, 'claude-code', { args: ['--permission-mode', 'default'] });
  await sidebar.open();
});
afterAll(() => Promise.all([claude?.stop(), codex?.stop()]));

test('its own shell command waits, the quick-pick allows it, and the row appears', async () => {
  const command = 'touch allowed.txt && echo $((6 * 7))-printed';
  const told = claude.call('Bash', { command });
  await window.review();
  expect(await window.quickInput.innerText()).toContain('touch allowed.txt');
  expect(machine.exists('allowed.txt')).toBe(false);
  await window.screenshot('native-question');

  await window.choose('Allow once');
  expect(await told).toContain('42-printed');
  expect(machine.exists('allowed.txt')).toBe(true);
  await sidebar.row('Calls', /touch allowed\.txt/).waitFor();
  expect(await endedRecord(machine, command)).toMatchObject({
    native: true,
    outcome: 'success',
    exit_status: 0,
    decision: { by: 'user' },
  });
  await window.screenshot('native-row');
});

test('a command that it would not ask about gets a row and no question', async () => {
  expect(await claude.call('Bash', { command: 'ls -a' })).toContain('allowed.txt');
  await sidebar.row('Calls', /ls -a/).waitFor();
});

test('its own edit is shown as a diff, and a denial reaches the model', async () => {
  const told = claude.call('Write', { file_path: machine.path('denied.txt'), content: 'proposed line\n' });
  await window.answer('Show diff');
  await window.page.locator('.monaco-diff-editor', { hasText: /proposed\sline/ }).waitFor();
  await window.answer('Deny');
  expect(await told).toMatch(/user (denied|declined)/i);
  expect(machine.exists('denied.txt')).toBe(false);
  expect(await claude.finish()).toBe(0);
});

test("Codex's own prompt becomes the quick-pick, and it does not ask again", async () => {
  await window.tidy();
  machine.write(
    '~/.codex/config.toml',
    'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"\n',
  );
  machine.write('~/.codex/rules/default.rules', 'prefix_rule(pattern = ["touch"], decision = "prompt")\n');
  await machine.callkeeper('setup', 'codex', '--yes', '--asks', 'callkeeper');
  codex = await startCodexAppServer(machine);

  const told = codex.callTool('exec_command', { cmd: 'touch codex.txt' });
  await window.review();
  expect(await window.quickInput.innerText()).toContain('touch codex.txt');
  expect(machine.exists('codex.txt')).toBe(false);
  await window.choose('Allow once');
  await told;
  expect(await endedRecord(machine, 'codex.txt')).toMatchObject({ exit_status: 0, decision: { by: 'user' } });
  expect(codex.output()).not.toContain('requestApproval');
});
