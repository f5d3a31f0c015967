import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { serve, textOf } from '../../fixtures/served-host';
import { sshNetwork } from '../../fixtures/sshd';
import { idsIn, insert, replace } from './harness';

const network = sshNetwork();
let host, agent, relay;

beforeAll(async () => {
  relay = await network.relay((await network.server('box')).port);
  network.alias('box', { Port: relay.port });
  const allowed = [
    { tool: 'shell' },
    { tool: 'batch_edit' },
    { tool: 'text_editor' },
    { tool: 'extract_lines' },
    { path: 'ssh://box/**' },
  ];
  const rules = allowed.map((rule) => ({ ...rule, decision: 'allow' }));
  host = await serve({ approvals: { rules: [...rules, { tool: 'view', path: '.env', decision: 'deny' }] } });
  agent = await host.agent();
});
afterAll(async () => {
  await host.stop();
  network.close();
});

const at = (name) => join(host.folder, name);
const lastRecord = async () => (await host.records()).at(-1);

it('lets a real agent view and edit, and records the edit as healthy', async () => {
  writeFileSync(at('a.txt'), 'one\ntwo\n');
  const id = idsIn(textOf(await agent.call('view', { path: 'a.txt' })));
  expect(textOf(await agent.call('view', { path: '.', content: 'two' }))).toContain(`a.txt:\n${id[2]}|two`);
  await agent.call('batch_edit', { path: 'a.txt', operations: [replace(id[2], 'TWO')] });
  expect(readFileSync(at('a.txt'), 'utf8')).toBe('one\nTWO\n');
  expect(await lastRecord()).toMatchObject({
    health: 'healthy',
    files: [{ path: at('a.txt'), change: 'edited' }],
  });
});

it('asks before a read outside the workspace and a write to the config, and so refuses them here', async () => {
  writeFileSync(join(host.root, 'outside'), 'private\n');
  const read = await agent.call('view', { path: '../outside' });
  const write = await agent.call('text_editor', {
    command: 'create',
    path: '.vscode/callkeeper.json',
    content: '{}',
  });
  expect([read.isError, write.isError, existsSync(at('.vscode'))]).toEqual([true, true, false]);
  expect(textOf(read)).not.toContain('private');
});

it('shows a file that a rule keeps from view through no other file tool', async () => {
  writeFileSync(at('.env'), 'KEY=private\n');
  const attempts = [
    ['view', { path: '.', content: 'KEY', include_hidden: true }],
    ['text_editor', { command: 'str_replace', path: '.env', old_text: 'absent', new_text: '' }],
    ['batch_edit', { path: '.env', operations: [insert(0, 'x')] }],
    ['extract_lines', { from_path: '.env', from_start: 1, append_path: 'copy', append_line: 0 }],
  ];
  for (const [name, args] of attempts) expect(textOf(await agent.call(name, args))).not.toContain('private');
  expect(existsSync(at('copy'))).toBe(false);
});

it('runs shell in the workdir, and says that it is local when the workdir is not', async () => {
  await agent.call('text_editor', { command: 'create', path: 'sub/f', content: '' });
  await agent.call('workdir', { path: 'sub' });
  expect(textOf(await agent.call('shell', { command: 'pwd' }))).toContain(at('sub'));
  await agent.call('workdir', { path: `ssh://box${host.folder}` });
  expect(textOf(await agent.call('shell', { command: 'pwd' }))).toMatch(/this machine|locally/);
  await agent.call('workdir', { reset: true });
});

/** Starts a remote write, and returns once the file is there, with the answer held up on its way back. */
async function writeUnanswered(name) {
  const content = randomBytes(50_000).toString('hex');
  const path = `ssh://box${at(name)}`;
  await agent.call('view', { path });
  void relay.jamAfter(content.length / 2, 'down');
  const writing = agent.call('text_editor', { command: 'create', path, content });
  await expect.poll(() => existsSync(at(name))).toBe(true);
  return { writing };
}

const settled = () =>
  expect
    .poll(lastRecord, { timeout: 70_000, interval: 500 })
    .toMatchObject({ outcome: 'unknown', health: 'healthy' });

it('records a write that lost its connection as effect_unknown, until a read-back settles it', async () => {
  const { writing } = await writeUnanswered('cut');
  relay.refusing = true;
  relay.cut();
  expect((await writing).isError).toBe(true);
  expect(await lastRecord()).toMatchObject({ outcome: 'unknown', health: 'effect_unknown' });
  relay.refusing = false;
  await settled();
});

it('reads back a write during which it was killed', async () => {
  const { writing } = await writeUnanswered('killed');
  writing.catch(() => undefined);
  await host.restart();
  await settled();
});
