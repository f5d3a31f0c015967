// Two windows on one workspace.
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { workspacePaths } from '../../src/state/workspace-paths';
import { patient } from '../fixtures/config-file.mjs';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { hostOf, insist, killHost } from '../fixtures/hosts';
import { faultsInJournal } from '../fixtures/journal';
import { draw } from '../soak/mix';
import { startEditor } from './harness/editor.mjs';

const LONG = { timeout: 240_000 };
const config = patient({
  mcpServers: { h: scripted() },
  approvals: { default: 'allow', rules: [{ tool: 'shell', command: 'tee *', decision: 'ask' }] },
  jobs: { shellPromoteSeconds: 0.5, orphanSeconds: 600 },
  limits: { reconnectSeconds: 600 },
});

let editor, workspace, agent, first, second;
beforeAll(async () => {
  editor = await startEditor({ config });
  workspace = { paths: workspacePaths([editor.folder], editor.home) };
  agent = await editor.agent();
});
afterAll(() => editor?.close());

const pidOf = (window) => window.evaluate(() => process.pid);
const isHost = async (window) => (await hostOf(workspace)).process.pid === (await pidOf(window));
const waitUntilHost = (window) => expect.poll(() => isHost(window), { timeout: 60_000 }).toBe(true);
const asked = ({ log }) => ({ command: `tee -a ${log} <<< run` });
const questionWaits = () =>
  expect.poll(async () => (await statusOf(workspace)).approvals, { timeout: 60_000 }).toHaveLength(1);

/**
 * Changes the host at a seeded point, under a helper's call, a shell job and a question, which the agent
 * retries. `change` gets the function that lets the helper's call end, and resolves with the new host's window.
 */
async function survives(name, change) {
  const effects = [gate(editor), gate(editor), gate(editor)];
  const [payment, build, write] = effects;
  const answers = Promise.all([
    insist(agent, 'h__append', payment.append),
    insist(agent, 'shell', { command: build.command }),
    insist(agent, 'shell', asked(write)),
  ]);
  await expect.poll(() => [payment.runs(), build.runs()]).toEqual([1, 1]);
  await delay(1000 * draw(`change ${name}`));
  void delay(2000 * draw(`end ${name}`)).then(build.open);
  const window = await change(payment.open);
  await waitUntilHost(window);
  // The retry of a helper's call that was cut off asks too, and the user knows better than to allow it.
  let texts;
  void answers.then((all) => (texts = all));
  while (!texts) {
    const [question] = (await statusOf(workspace)).approvals;
    if (question)
      await window.execute(`callkeeper.${question.tool === 'shell' ? 'allow' : 'deny'}`, question.id);
    await delay(100);
  }
  expect(
    effects.map(({ runs }) => runs()),
    texts.join('\n'),
  ).toEqual([1, 1, 1]);
  expect(await faultsInJournal(workspace.paths)).toEqual([]);
  return texts[0];
}

test('a window takes over from a background host by itself, once its helper has answered', LONG, async () => {
  const [payment, build] = [gate(editor), gate(editor)];
  const answers = [
    insist(agent, 'h__append', payment.append),
    insist(agent, 'shell', { command: build.command }),
  ];
  await expect.poll(() => [payment.runs(), build.runs()]).toEqual([1, 1]);
  first = await editor.open();
  await first.statusItem('host').getByText('taking over').waitFor();
  payment.open();
  await waitUntilHost(first);
  await first.statusItem('job').waitFor();
  build.open();
  expect(await Promise.all(answers)).toEqual(['appended', expect.stringContaining('Exit status 0')]);
});

test('a second window takes over with one click, and the first stands by', LONG, async () => {
  second = await editor.open();
  await second.statusItem('host').getByText('standby').waitFor();
  const paid = await survives('click', async (endPayment) => {
    await second.statusItem('host').getByText('1 to approve').waitFor();
    await second.execute('workbench.view.extension.callkeeper');
    await second.screenshot('standby');
    await second.statusItem('host').click();
    await second.dialog.getByText('h__append').waitFor();
    await second.screenshot('take-over-waits');
    await second.dialog.getByRole('button', { name: 'Wait for Them' }).click();
    endPayment();
    return second;
  });
  expect(paid).toBe('appended');
  await first.statusItem('host').getByText('standby').waitFor();
});

test('when the host reloads, the other window follows', LONG, async () => {
  await survives('reload', () => second.reload().then(() => first));
  await second.statusItem('host').getByText('standby').waitFor();
});

test("when the host is killed under a helper's call, the retry in the other window asks", LONG, async () => {
  const paid = await survives('kill', async () => {
    await killHost(workspace);
    await first.page.close();
    return second;
  });
  expect(paid).toContain('may have happened');
});

test('a window whose tab has died is taken over with one click', LONG, async () => {
  const write = gate(editor);
  const answer = insist(agent, 'shell', asked(write));
  await questionWaits();
  const dead = await pidOf(second);
  // A crash gives the tab no chance to tell the server, as closing it would.
  const session = await second.page.context().newCDPSession(second.page);
  void session.send('Page.crash').catch(() => undefined);
  await second.page.waitForEvent('crash');

  const third = await editor.open();
  await third.statusItem('host').getByText('1 to approve').waitFor();
  expect((await hostOf(workspace)).process.pid).toBe(dead);
  await third.statusItem('host').click();
  await waitUntilHost(third);
  await third.answer('Allow once');
  expect([await answer, write.runs()]).toEqual([expect.stringContaining('Exit status 0'), 1]);
});
