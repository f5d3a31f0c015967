// A first run, with no host and no cached catalog, of a helper that is slow to start and has much to say.
import { expect, onTestFinished, test } from 'vitest';
import { scripted } from '../../fixtures/helpers/scripted';
import { startAgent, signIn } from './harness/agent-run.mjs';
import { createMachine } from './harness/machine.mjs';

const INSTRUCTIONS = `${'Mind the order. '.repeat(200)}The last word.`;

async function start(id, helper) {
  const machine = await createMachine();
  onTestFinished(machine.remove);
  machine.configure({ mcpServers: { notes: helper }, approvals: { default: 'allow' } });
  signIn(machine, id);
  await machine.callkeeper('setup', id, '--yes', '--asks', 'callkeeper', '--no-hooks');
  const run = await startAgent(machine, id);
  onTestFinished(run.stop);
  return run;
}

test.each(['cline', 'copilot'])('%s is offered the tools of a slow helper', async (id) => {
  const run = await start(id, scripted(['--delay', '1000'], { listWaitSeconds: 0.01 }));
  const { tools } = await run.turn();
  expect(tools.map(({ name }) => name)).toContainEqual(expect.stringMatching(/notes__echo$/));
});

const script = (source) => ['functions.exec', source];
test.each([
  ['claude-code', ['ToolSearch', { query: '+notes__echo' }], ['mcp__callkeeper__notes__echo', { text: 'a' }]],
  [
    'codex',
    script('text(ALL_TOOLS.map((it) => it.name))'),
    script('text(await tools.mcp__callkeeper__notes__echo({ text: "a" }))'),
  ],
])("%s's model reads long instructions whole, and once", async (id, list, call) => {
  const run = await start(id, scripted(['--instructions', INSTRUCTIONS]));
  await expect.poll(() => run.call(...list), { timeout: 120_000 }).toContain('mcp__callkeeper__notes__echo');
  await run.call(...call);
  await run.call(...call);
  expect(JSON.stringify((await run.turn()).body).split(INSTRUCTIONS)).toHaveLength(2);
});
