// Each agent writes its own file with `mcp add`, so that a change in its format shows when its version is raised.
import { expect, onTestFinished, test } from 'vitest';
import { loopback } from '../../fixtures/helpers/remote';
import { signIn } from './harness/agent-run.mjs';
import { assertIsolated } from './harness/isolation.mjs';
import { createMachine } from './harness/machine.mjs';
import { folderOf, PINNED_AGENTS } from './harness/pinned-agents.mjs';

const TOKEN = 'sample-notes-value';
const VARIABLE = `NOTES_TOKEN=${TOKEN}`;
const COMMAND = ['--', 'notes-mcp', '--root', 'my données'];

/** For each agent: its file, and what follows `mcp add` for a local server and before the URL of a remote one. */
const ADDING = {
  'claude-code': [
    '~/.claude.json',
    ['notes', '-s', 'user', '-e', VARIABLE, ...COMMAND],
    ['tracker', '-s', 'user', '-t', 'http'],
  ],
  codex: ['~/.codex/config.toml', ['notes', '--env', VARIABLE, ...COMMAND], ['tracker', '--url']],
  gemini: [
    '~/.gemini/settings.json',
    ['-s', 'user', '-e', VARIABLE, 'notes', ...COMMAND.slice(1)],
    ['-s', 'user', '-t', 'http', 'tracker'],
  ],
  copilot: [
    '~/.copilot/mcp-config.json',
    ['notes', '--env', VARIABLE, ...COMMAND],
    ['--transport', 'http', 'tracker'],
  ],
  cline: [
    '~/.cline/data/settings/cline_mcp_settings.json',
    ['notes', '--yes', ...COMMAND],
    ['tracker', '--yes', '--transport', 'http'],
  ],
  opencode: [
    '~/.config/opencode/opencode.json',
    ['notes', '--env', VARIABLE, ...COMMAND],
    ['tracker', '--url'],
  ],
};

test.each(Object.entries(ADDING))('what %s adds is found and imported', async (id, [file, local, remote]) => {
  assertIsolated();
  const machine = await createMachine();
  onTestFinished(machine.remove);
  // Some agents ask a new server whether it wants a sign-in.
  const server = await loopback((_, response) => response.writeHead(404).end());
  onTestFinished(server.close);
  const url = `${server.origin}/mcp`;
  signIn(machine, id);
  const { command, env } = PINNED_AGENTS[id].launch({ folder: folderOf(id), url, node: machine.node });
  for (const words of [local, [...remote, url]]) {
    await machine.run(command[0], [...command.slice(1), 'mcp', 'add', ...words], {
      env: { ...machine.env, ...env },
    });
  }

  expect(await machine.callkeeper('import')).toContain(`${machine.path(file)}\n  notes, tracker`);
  await machine.callkeeper('import', machine.path(file), '--store-in-file');
  const written = machine.read('~/.local/share/callkeeper/config.json');
  const secret = local.includes(VARIABLE) && { env: { NOTES_TOKEN: '${secret:notes-NOTES_TOKEN}' } };
  expect(JSON.parse(written).mcpServers).toEqual({
    notes: { command: 'notes-mcp', args: COMMAND.slice(2), ...secret },
    tracker: expect.objectContaining({ url }),
  });
});
