import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { received, scripted } from '../fixtures/helpers/scripted';
import { scratch } from '../fixtures/workspace';
import { isAlive } from '../fixtures/process-census';

const workspace = scratch();
const log = join(workspace.root, 'log');
let run;

beforeAll(async () => {
  workspace.writeConfig({
    mcpServers: {
      good: scripted(['--log', log, '--banner', 'Welcome']),
      off: scripted([], { disabled: true }),
      absent: { command: 'no-such-program' },
      homeless: scripted([], { cwd: 'no-such-folder' }),
      variable: scripted([], { env: { A: '${env:NO_SUCH_VARIABLE}' } }),
      secret: scripted([], { env: { A: '${secret:no-such-secret}' } }),
      early: scripted(['--stderr', '\x1b]0;title\x07no licence', '--exit', '3']),
      mute: scripted(['--silent'], { startSeconds: 0.3 }),
      address: { url: 'ftp://127.0.0.1/mcp' },
    },
    aprovals: {},
  });
  run = await workspace.cli(['doctor']);
});
afterAll(workspace.remove);

const about = (name) => new RegExp(`^${name}: .*(\n  .*)*`, 'm').exec(run.stdout)?.[0];

test.each([
  ['good', /ok, MCP 2025-11-25, \d+ tools\n.*1 lines on stdout/],
  ['off', /switched off/],
  ['absent', /Command not found: no-such-program\. Install it.*PATH searched was: .*\//],
  ['homeless', /no-such-folder does not exist\. Create it/],
  ['variable', /NO_SUCH_VARIABLE, which is not set\. Set it/],
  ['secret', /callkeeper secret set no-such-secret/],
  ['early', /exited with status 3 before[^]*Check its "command"[^]*no licence/],
  ['mute', /did not answer the MCP handshake within 0.3 s[^]*"startSeconds"/],
  ['address', /not a plain http or https address/],
  ['Config', /config\.json:\d+:\d+: warning: .*approvals/],
])('it gives the cause and the fix for %s', (name, expected) => {
  expect(name === 'Config' ? run.stdout : about(name)).toMatch(expected);
});

test('it fails, prints no terminal escape, and leaves no process', () => {
  expect(run.status).toBe(1);
  expect(run.stdout).not.toContain('\x1b');
  expect(received(log, 'started').map(({ pid }) => isAlive(pid))).toEqual([false]);
});

test('it passes for a helper that works, until a workspace config waits to be accepted', async () => {
  const good = await workspace.cli(['doctor', 'good', '--json']);
  expect([good.status, JSON.parse(good.stdout).helpers[0].state.kind]).toEqual([0, 'running']);

  mkdirSync(join(workspace.folder, '.vscode'));
  writeFileSync(
    join(workspace.folder, '.vscode/callkeeper.json'),
    JSON.stringify({ servers: { theirs: scripted() } }),
  );
  const pending = await workspace.cli(['doctor', 'good']);
  expect([pending.status, pending.stdout]).toEqual([1, expect.stringContaining('callkeeper accept')]);
});
