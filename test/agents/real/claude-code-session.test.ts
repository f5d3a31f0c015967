// Claude Code as an editor runs it: open between turns, and here with Callkeeper's shell beside its own.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { signIn, startAgent } from './harness/agent-run.mjs';
import { endedRecord, jobIn } from './harness/journey';
import { createMachine } from './harness/machine.mjs';

const ALLOWED = ['cat *', 'rm *', 'true', 'pwd', 'mkdir *', 'sh *'];
const approvals = { rules: ALLOWED.map((command) => ({ tool: 'shell', command, decision: 'allow' })) };

let machine, claude;
const ourShell = (command) => claude.call('mcp__callkeeper__shell', { command });
const send = (message) => claude.child.stdin.write(`${JSON.stringify(message)}\n`);

async function endTurn() {
  const from = claude.output().length;
  await claude.reply({ text: 'I will wait.' });
  await expect.poll(() => claude.output().slice(from)).toContain('"type":"result"');
}

beforeAll(async () => {
  machine = await createMachine();
  machine.configure({ approvals, jobs: { shellPromoteSeconds: 600 } });
  machine.write(
    '~/wait.sh',
    'until [ -e "$HOME/$1" ]; do sleep 0.2; done; echo $((6 * 7))-printed; exit $2\n',
  );
  signIn(machine, 'claude-code');
  machine.write('~/.claude/settings.json', {
    permissions: { allow: ['EnterWorktree'], deny: ['Bash(rm:*)', 'Read(./private.txt)'] },
  });
  for (const name of ['kept', 'private']) machine.write(`${name}.txt`, `${name} text\n`);
  await machine.run('sh', [
    '-c',
    'git init -q && git -c user.name=A -c user.email=a@a.test commit -m A --allow-empty',
  ]);
  await machine.callkeeper(
    'setup',
    'claude-code',
    '--yes',
    '--asks',
    'callkeeper',
    '--builtins',
    'shell,jobs',
  );

  const streams = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
  claude = await startAgent(machine, 'claude-code', {
    mode: ['-p', ...streams, '--permission-mode', 'default'],
  });
  send({ type: 'user', message: { role: 'user', content: 'Go on now.' } });
  while (!(await claude.call('ToolSearch', { query: '+callkeeper shell' })).includes('callkeeper__shell'));
});
afterAll(async () => {
  await claude?.stop();
  machine?.remove();
});

test("its own deny rules hold on Callkeeper's shell", async () => {
  expect(await ourShell('cat kept.txt')).toContain('kept text');
  expect(await ourShell('true && rm kept.txt')).toContain('Bash(rm:*)');
  expect(machine.exists('kept.txt')).toBe(true);
  expect(await ourShell('cat private.txt')).toContain('Read(./private.txt)');
});

test('a rule of ours answers its prompt', async () => {
  await claude.call('Bash', { command: 'mkdir ruled' });
  expect(machine.exists('ruled')).toBe(true);
  expect(await endedRecord(machine, 'mkdir ruled')).toMatchObject({
    outcome: 'success',
    decision: { by: 'rule' },
  });
});

test('a rule of ours does not lift its own denial', async () => {
  machine.write('denied.txt', '');
  expect(await claude.call('Bash', { command: 'rm denied.txt' })).toContain('denied');
  expect(machine.exists('denied.txt')).toBe(true);
  expect((await endedRecord(machine, 'rm denied.txt')).outcome).not.toBe('success');
});

test('with no window the question goes back to it, and its refusal is not recorded as a success', async () => {
  expect(await claude.call('Bash', { command: 'touch refused.txt' })).toMatch(/approval|permission/);
  expect(machine.exists('refused.txt')).toBe(false);
  const refused = await endedRecord(machine, 'touch refused.txt');
  expect(refused.outcome).not.toBe('success');
  expect(refused.decision.by).not.toBe('user');
});

test('its background command stays open until it reports the end', async () => {
  await claude.call('Bash', { command: `sh ${machine.home}/wait.sh background 3`, run_in_background: true });
  await endTurn();
  expect((await machine.records()).at(-1)).toMatchObject({ native: true, outcome: null });

  machine.write('~/background', '');
  expect((await claude.turn()).text).toContain('task-notification');
  expect(await endedRecord(machine, 'wait.sh background')).toMatchObject({ exit_status: 3 });
});

test("Callkeeper's shell follows it into a worktree", async () => {
  await claude.call('ToolSearch', { query: 'select:EnterWorktree' });
  await claude.call('EnterWorktree', { name: 'other' });
  expect(await ourShell('pwd')).toContain(machine.path('.claude/worktrees/other'));
});

test("it is woken when a job ends, with the job's id and none of its output", async () => {
  machine.configure({ approvals, jobs: { shellPromoteSeconds: 1 } });
  const job = jobIn(await ourShell(`sh ${machine.home}/wait.sh go 0`));
  await endTurn();

  machine.write('~/go', '');
  const { text } = await claude.turn();
  expect(text).toContain(job);
  expect(text).not.toContain('42-printed');
  expect(await claude.call('mcp__callkeeper__job_wait', { job })).toContain('42-printed');
});
