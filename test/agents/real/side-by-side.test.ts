// Claude Code and Codex work in one repository at once, each with its own tools.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { commit, treeOf } from '../../changes/files';
import { signIn, startAgent } from './harness/agent-run.mjs';
import { createMachine } from './harness/machine.mjs';

const SHARED = 'top\n-\n-\n-\nbottom\n';

let machine, claude, codex;
const codexTool = (name, args) =>
  codex.call('functions.exec', `text(await tools.${name}(${JSON.stringify(args)}))`);

beforeAll(async () => {
  machine = await createMachine();
  machine.configure({ jobs: { shellPromoteSeconds: 600 } });
  for (const name of ['claude-old', 'codex-old']) machine.write(name, `${name}\r\n`);
  machine.write('shared.txt', SHARED);
  commit(machine.project);
  machine.write('~/.codex/config.toml', 'sandbox_mode = "danger-full-access"\n');
  for (const id of ['claude-code', 'codex']) {
    signIn(machine, id);
    await machine.callkeeper('setup', id, '--yes');
  }
  claude = await startAgent(machine, 'claude-code', {
    args: ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
  });
  codex = await startAgent(machine, 'codex', { args: ['--dangerously-bypass-hook-trust'] });
}, 180_000);
afterAll(async () => {
  await Promise.all([claude?.stop(), codex?.stop()]);
  machine?.remove();
});

test("one agent's session is undone without the other's", async () => {
  const original = treeOf(machine.project);
  const file_path = machine.path('shared.txt');
  await claude.call('Read', { file_path });
  await codexTool('exec_command', { cmd: 'cat shared.txt' });
  await claude.call('Edit', { file_path, old_string: 'top', new_string: 'by claude' });
  const patch = '*** Begin Patch\n*** Update File: shared.txt\n@@\n-bottom\n+by codex\n*** End Patch';
  expect(await codexTool('apply_patch', patch)).toContain('Another agent ("Claude Code") changed shared.txt');
  await Promise.all([
    claude.call('Bash', { command: 'rm claude-old; echo new > claude-new' }),
    codexTool('exec_command', { cmd: 'rm codex-old; echo new > codex-new' }),
  ]);
  const compared = async () => (await machine.records()).every(({ files }) => files !== null);
  await expect.poll(compared).toBe(true);

  const records = await machine.records();
  const sessionOf = (name) => records.find(({ agent }) => agent === name).session_id;
  const diff = await machine.callkeeper('diff', '--session', sessionOf('Codex'));
  expect(diff.match(/^[+-](?![+-]).*/gm)).toEqual(['+new', '-codex-old', '-bottom', '+by codex']);

  await machine.callkeeper('undo', '--session', sessionOf('Codex'), '--yes');
  expect(Object.keys(treeOf(machine.project))).toEqual(['claude-new', 'codex-old', 'shared.txt']);
  expect(machine.read('shared.txt')).toBe(SHARED.replace('top', 'by claude'));
  expect(await codexTool('exec_command', { cmd: 'ls' })).toContain(
    'The user undid your changes to codex-new',
  );
  expect(await claude.call('Bash', { command: 'ls' })).not.toContain('undid');

  await machine.callkeeper('undo', '--session', sessionOf('Claude Code'), '--yes');
  expect(treeOf(machine.project)).toEqual(original);
});
