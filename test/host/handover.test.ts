import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Host } from '../../src/host';
import { HostSocket } from '../../src/gateway/socket/host-socket';
import { Succession } from '../../src/gateway/socket/succession';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { askToHandOver, hostOf, insist, killHost } from '../fixtures/hosts';
import { faultsInJournal } from '../fixtures/journal';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';
import { DIST } from '../fixtures/workspace';
import { draw } from '../soak/mix';

const mcpServers = { h: scripted() };
const ASKS = {
  approvals: { default: 'allow', rules: [{ tool: 'shell', command: 'tee *', decision: 'ask' }] },
};
const asked = ({ log }) => ({ command: `tee -a ${log} <<< run` });

let host;
afterEach(() => host.stop());

/** A workspace with no host yet. */
async function withoutHost(config) {
  host = await serve({ mcpServers, ...config });
  await host.kill('SIGTERM');
}

/** An agent whose user answers each elicitation with what `answer` resolves to. */
function elicitingAgent(answer, era = 'legacy') {
  const method = era === 'legacy' ? ElicitRequestSchema : 'elicitation/create';
  const reply = async ({ params }) => ({
    action: 'accept',
    content: { decision: await answer(params.message) },
  });
  const prepare = (client) => client.setRequestHandler(method, reply);
  return host.agent({ era, capabilities: { elicitation: {} }, prepare });
}

/** A host in this process that takes over as a window does, and whose questions the test answers. */
async function openWindow(request?) {
  const { paths } = host;
  vi.stubEnv('HOME', host.env.HOME);
  const succession = new Succession(paths, 'window', new AbortController().signal);
  if (request) succession.ask(request);
  const socket = await succession.win(() => HostSocket.claim(paths, 'window'));
  const options = {
    paths,
    runtime: { node: process.execPath, dist: DIST },
    asker: { reachable: () => true, show() {} },
    prompts: {},
    secrets: {},
    output: () => ({ append() {}, replace() {}, dispose() {} }),
  };
  const window = await Host.open(options, socket);
  onTestFinished(() => window.close('stop'));
  const questions = async (count) => {
    await expect.poll(() => window.approvals.waiting()).toHaveLength(count);
    return window.approvals.waiting();
  };
  return Object.assign(window, { questions });
}

test('a window takes over from a background host, with its job and the questions of both eras', async () => {
  await withoutHost({ ...ASKS, jobs: { shellPromoteSeconds: 0.1, orphanSeconds: 600 } });
  const [build, old, modern] = [gate(host), gate(host), gate(host)];
  let answerLate;
  const late = new Promise((resolve) => (answerLate = resolve));
  const agents = [await elicitingAgent(() => late), await elicitingAgent(() => late, 'modern')];
  const job = jobOf(await agents[0].call('shell', { command: build.command }));
  await expect.poll(build.runs).toBe(1);
  const answers = [insist(agents[0], 'shell', asked(old)), insist(agents[1], 'shell', asked(modern))];
  await expect.poll(async () => (await statusOf(host)).approvals).toHaveLength(2);

  const window = await openWindow();
  // An answer to the old host's question allows nothing.
  answerLate('once');
  const questions = await window.questions(2);
  expect([old.runs(), modern.runs()]).toEqual([0, 0]);
  for (const question of questions) question.answer({ choice: 'once' });
  for (const answer of answers) expect(await answer).toContain('Exit status 0');
  expect(textOf(await agents[1].call('job_cancel', { job }))).toContain('was cancelled');
  expect([build.runs(), old.runs(), modern.runs()]).toEqual([1, 1, 1]);
  expect(await faultsInJournal(host.paths)).toEqual([]);
});

test('a job that awaits approval is asked again by the next window, under its own id', async () => {
  await withoutHost({ ...ASKS, jobs: { callPromoteSeconds: 0.1 } });
  const first = await openWindow();
  const [agent, write] = [await host.agent(), gate(host)];
  const job = jobOf(await agent.call('shell', asked(write)));
  await first.questions(1);

  const second = await openWindow('handover');
  const [question] = await second.questions(1);
  expect([question.id, question.request.session.agent]).toEqual([job, 'legacy-agent']);
  question.answer({ choice: 'once' });
  await expect.poll(async () => textOf(await agent.call('job_wait', { job }))).toContain('Exit status 0');
  expect(write.runs()).toBe(1);
  expect((await host.records()).filter(({ tool }) => tool === 'shell')).toMatchObject([
    { state: 'finished' },
  ]);
});

test("a handover waits for a helper's call and serves meanwhile, unless the user cuts the call off", async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers, limits: { reconnectSeconds: 600 } });
  const [agent, paid, cut] = [await host.agent(), gate(host), gate(host)];
  const [paying, cutOff] = [agent.call('h__append', paid.append), insist(agent, 'h__append', cut.append)];
  await expect.poll(() => [paid.runs(), cut.runs()]).toEqual([1, 1]);

  const successor = await askToHandOver(host);
  await expect.poll(() => successor.report?.waitingFor).toEqual(['h__append', 'h__append']);
  expect(textOf(await agent.call('h__echo', { text: 'served' }))).toBe('served');
  paid.open();
  expect(textOf(await paying)).toBe('appended');
  await expect.poll(() => successor.report?.waitingFor).toEqual(['h__append']);

  successor.ask('force');
  await successor.gone;
  await expect
    .poll(() => [host.child.exitCode, host.stderr])
    .toEqual([0, expect.stringContaining('taken over')]);
  await host.start();
  expect(await cutOff).toContain('may have happened');
  expect([paid.runs(), cut.runs()]).toEqual([1, 1]);
});

test('serve refuses to displace another serve, and recovers nothing', async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers });
  const [agent, payment] = [await host.agent(), gate(host)];
  const paying = agent.call('h__append', payment.append);
  await expect.poll(payment.runs).toBe(1);
  expect(await host.cli(['serve'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already listens'),
  });
  payment.open();
  expect(textOf(await paying)).toBe('appended');
  expect(await faultsInJournal(host.paths)).toEqual([]);
});

test('with no editor, kills and handovers at seeded points repeat no effect and leave no call open', async () => {
  await withoutHost({ ...ASKS, jobs: { shellPromoteSeconds: 0.1 }, limits: { reconnectSeconds: 0.1 } });
  const agent = await elicitingAgent((asked) =>
    delay(150, asked.includes('may have happened') ? 'deny' : 'once'),
  );
  const changes = [
    () => killHost(host),
    async () => (await askToHandOver(host)).gone,
    async () => (await askToHandOver(host, 'force')).gone,
  ];
  for (let round = 0; round < 6; round++) {
    const [payment, build, write] = [gate(host), gate(host), gate(host)];
    await agent.listTools();
    await hostOf(host);
    const answers = Promise.all([
      insist(agent, 'h__append', payment.append),
      insist(agent, 'shell', { command: build.command }),
      insist(agent, 'shell', asked(write)),
    ]);
    const opened = delay(400 * draw(`open ${round}`)).then(() => [payment.open(), build.open()]);
    await delay(400 * draw(`change ${round}`));
    await Promise.all([changes[round % changes.length](), opened]);
    const runs = [payment, build, write].map((effect) => effect.runs);
    // A call that was cut off before it could act is blocked, since nobody can know that.
    for (const [at, answer] of (await answers).entries())
      expect(answer.includes('may have happened') ? [0, 1] : [1], answer).toContain(runs[at]());
  }
  expect(await faultsInJournal(host.paths)).toEqual([]);
});
