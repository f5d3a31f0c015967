// Each agent is given Callkeeper's shell, under a config that allows everything.
import { expect, onTestFinished, test } from 'vitest';
import { scripted } from '../../fixtures/helpers/scripted';
import { signIn, startAgent } from './harness/agent-run.mjs';
import { createMachine } from './harness/machine.mjs';

const notes = (({ command, args }) => ({ command, args }))(scripted());
const codexScript = (source) => ['functions.exec', source];

/** `files` forbid `rm`, and the tool `echo` of the server that the first of them has. */
const AGENTS = {
  'claude-code': {
    files: () => ({
      '~/.claude.json': { hasCompletedOnboarding: true, mcpServers: { notes } },
      '.claude/settings.json': { permissions: { deny: ['Bash(rm:*)', 'mcp__notes__echo'] } },
    }),
    args: ['--disallowedTools', 'Bash(unlink:*)'],
    tools: (run) => run.call('ToolSearch', { query: '+callkeeper', max_results: 100 }),
    ours: (tool, args) => [`mcp__callkeeper__${tool}`, args],
  },
  codex: {
    files: () => ({
      '~/.codex/config.toml': `sandbox_mode = "danger-full-access"
[mcp_servers.notes]
command = ${JSON.stringify(notes.command)}
args = ${JSON.stringify(notes.args)}
tools.echo.approval_mode = "prompt"
`,
      '~/.codex/rules/default.rules': 'prefix_rule(pattern=["rm"], decision="forbidden")\n',
    }),
    tools: (run) => run.call(...codexScript('text(ALL_TOOLS.map((it) => it.name).join(" "))')),
    ours: (tool, args) => codexScript(`text(await tools.mcp__callkeeper__${tool}(${JSON.stringify(args)}))`),
  },
  gemini: {
    files: (machine) => ({
      '~/.gemini/settings.json': {
        ...JSON.parse(machine.read('~/.gemini/settings.json')),
        mcpServers: { notes },
      },
      '~/.gemini/policies/mine.toml': `[[rule]]
toolName = "run_shell_command"
commandPrefix = "rm"
decision = "deny"
priority = 500

[[rule]]
mcpName = "notes"
toolName = "echo"
decision = "deny"
priority = 500
`,
    }),
    tools: async (run) => (await run.turn()).tools.map(({ name }) => name).join(),
    ours: (tool, args) => [`mcp_callkeeper_${tool}`, args],
  },
};

async function started(id, args = AGENTS[id].args) {
  const agent = AGENTS[id];
  const machine = await createMachine();
  onTestFinished(() => machine.remove());
  machine.configure({ approvals: { default: 'allow' } });
  machine.write('kept.txt', 'kept\n');
  signIn(machine, id);
  const files = agent.files(machine);
  for (const [name, content] of Object.entries(files)) machine.write(name, content);
  await machine.callkeeper('import', machine.path(Object.keys(files)[0]));
  await machine.callkeeper(
    'setup',
    id,
    '--yes',
    '--no-hooks',
    '--asks',
    'callkeeper',
    '--builtins',
    'shell,jobs',
  );
  const run = await startAgent(machine, id, { args });
  onTestFinished(() => run.stop());
  await expect.poll(() => agent.tools(run)).toContain('notes__echo');
  return { machine, ours: (tool, given) => run.call(...agent.ours(tool, given)) };
}

test.each(Object.keys(AGENTS))("what %s's settings forbid does not run through Callkeeper", async (id) => {
  const { machine, ours } = await started(id);
  await ours('shell', { command: 'touch made.txt' });
  expect(machine.exists('made.txt')).toBe(true);

  expect(await ours('shell', { command: 'ls && rm kept.txt' })).toContain('own deny rule');
  if (id === 'claude-code')
    expect(await ours('shell', { command: 'unlink kept.txt' })).toContain('--disallowedTools');
  expect(machine.exists('kept.txt')).toBe(true);
  expect(await ours('notes__echo', { text: 'from the helper' })).toContain('did not run');

  await machine.callkeeper('setup', id, '--undo', '--yes');
  await ours('shell', { command: 'touch later.txt' });
  expect(machine.exists('later.txt')).toBe(false);
});

test("a command does not leave Codex's sandbox unasked", async () => {
  const { machine, ours } = await started('codex', ['--sandbox', 'read-only']);
  expect(await ours('shell', { command: 'touch made.txt' })).toContain('did not run');
  expect(machine.exists('made.txt')).toBe(false);
});
