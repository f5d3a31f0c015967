// Codex open between turns, with its hooks trusted, and with Callkeeper's shell beside its own.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scripted } from '../../fixtures/helpers/scripted';
import { startCodexAppServer } from './harness/codex-app-server.mjs';
import { endedRecord, jobIn } from './harness/journey';
import { createMachine } from './harness/machine.mjs';

const ALLOWED = ['cat *', 'rm *', 'true', 'touch *'];

let machine, codex;
const call = (tool, args) => codex.callTool(tool, args);

beforeAll(async () => {
  machine = await createMachine();
  machine.configure({
    mcpServers: { slow: scripted([], { callPromoteSeconds: 1 }) },
    approvals: {
      rules: [
        { tool: 'slow__*', decision: 'allow' },
        ...ALLOWED.map((command) => ({ tool: 'shell', command, decision: 'allow' })),
      ],
    },
    jobs: { shellPromoteSeconds: 600 },
  });
  machine.write(
    '~/.codex/config.toml',
    'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"\n',
  );
  machine.write(
    '~/.codex/rules/default.rules',
    'prefix_rule(pattern = ["rm"], decision = "forbidden")\nprefix_rule(pattern = ["touch"], decision = "prompt")\n',
  );
  machine.write('kept.txt', 'kept text\n');
  await machine.callkeeper('setup', 'codex', '--yes', '--asks', 'callkeeper', '--builtins', 'shell,jobs');

  codex = await startCodexAppServer(machine);
  // Its first turn does not wait for MCP servers.
  while (
    !(await codex.call('functions.exec', 'text(ALL_TOOLS.map((it) => it.name))')).includes('slow__wait')
  );
});
afterAll(async () => {
  await codex?.stop();
  machine?.remove();
});

test("its own forbidden commands stay forbidden on Callkeeper's shell", async () => {
  expect(await call('mcp__callkeeper__shell', { command: 'cat kept.txt' })).toContain('kept text');
  expect(await call('mcp__callkeeper__shell', { command: 'true && rm kept.txt' })).toMatch(
    /Codex.*rule|rule.*Codex/,
  );
  expect(machine.exists('kept.txt')).toBe(true);
});

test('its own prompt rule reaches a person, though a rule of ours allows the command', async () => {
  const prompt = codex.next('item/commandExecution/requestApproval');
  const told = call('exec_command', { cmd: 'touch asked.txt' });
  const { id } = await prompt;
  expect(machine.exists('asked.txt')).toBe(false);
  codex.send({ id, result: { decision: 'accept' } });
  await told;
  expect(machine.exists('asked.txt')).toBe(true);
  expect(await endedRecord(machine, 'touch asked.txt')).toMatchObject({ native: true, exit_status: 0 });
});

test('a command that outlasts its call is recorded with its exit status', async () => {
  const cmd = 'until [ -e ~/outlasted ]; do sleep 0.2; done; exit 4';
  const [, session] = /"session_id":(\d+)/.exec(await call('exec_command', { cmd, yield_time_ms: 250 }));
  expect(await call('exec_command', { cmd, yield_time_ms: 250 })).toContain('already running');
  machine.write('~/outlasted', '');
  const poll = () => call('write_stdin', { session_id: Number(session), chars: '' });
  await expect.poll(poll).toContain('"exit_code":4');
  expect((await machine.records()).find(({ target }) => target === cmd)).toMatchObject({
    outcome: 'local_failure',
    exit_status: 4,
  });
});

test('a command that is declined at its prompt is recorded as not run, and can be tried again', async () => {
  for (const decision of ['decline', 'accept']) {
    void codex
      .next('item/commandExecution/requestApproval')
      .then(({ id }) => codex.send({ id, result: { decision } }));
    await call('exec_command', { cmd: 'touch twice.txt' });
  }
  const records = (await machine.records()).filter(({ target }) => target === 'touch twice.txt');
  expect(records.map(({ outcome }) => outcome)).toEqual(['cancelled', 'success']);
});

test("it is woken when a job ends, with the job's id and none of its output", async () => {
  const job = jobIn(
    await call('mcp__callkeeper__slow__wait', { until: machine.path('~/go'), text: 'slow result' }),
  );
  await Promise.all([codex.next('turn/completed'), codex.reply({ text: 'I will wait.' })]);

  machine.write('~/go', '');
  const { text } = await codex.turn();
  expect(text).toContain(job);
  expect(text).not.toContain('slow result');
});
