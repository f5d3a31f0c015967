import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DecisionPermits } from '../../src/approvals/decision-permits';
import { assessCommand } from '../../src/bash/assess';
import { callerEnvironment } from '../../src/processes/caller';
import { askingAgent } from '../fixtures/asking-agent';
import { scripted } from '../fixtures/helpers/scripted';
import { scratch } from '../fixtures/workspace';

const REFUSED = "gives a decision of the user's";

describe("an agent's command", () => {
  let space;
  beforeAll(async () => {
    space = await askingAgent({ approvals: { default: 'allow' }, mcpServers: { h: scripted() } });
    space.put('.vscode/callkeeper.json', JSON.stringify({ limits: { approvalsWaiting: 1 } }));
    space.put('hidden.sh', 'callkeeper accept --yes\n');
  });
  afterAll(() => space.stop());
  const isAccepted = async () => !(await space.cli(['config'])).stderr.includes('waits for');

  test('cannot hide a decision in a script, a clean environment or a line that was approved for another', async () => {
    const hidden = await space.sh('sh hidden.sh');
    expect(hidden).toEqual({ text: expect.stringContaining(REFUSED), asked: [] });
    space.put('clean.sh', 'env -i PATH="$PATH" CALLKEEPER_HOME="$CALLKEEPER_HOME" sh hidden.sh\ntrue\n');
    expect((await space.sh('sh clean.sh')).text).toContain(REFUSED);
    const beside = await space.sh('echo x | callkeeper secret set A; sh hidden.sh');
    expect(beside.text).toContain('Stored A');
    expect(beside.text).toContain(REFUSED);
    expect(await isAccepted()).toBe(false);
  });

  test('may use a Callkeeper of another state folder freely', async () => {
    space.put('other.sh', `echo x | CALLKEEPER_HOME=${space.root}/other callkeeper secret set B\n`);
    expect((await space.sh('sh other.sh')).text).toContain('Stored B');
  });

  test('gives a decision that the user approved, and the record names the agent and its call', async () => {
    await space.call('h__crash', {});
    const lost = (await space.records()).at(-1).call_id;
    const { text, asked } = await space.sh(`callkeeper reconcile ${lost} --did-not-happen`);
    expect([text, asked.length]).toEqual([expect.stringContaining('Recorded'), 1]);
    const [reconciled, acting] = (await space.records()).slice(-2);
    expect(reconciled.notes.map((note) => note.text)).toEqual([
      `The agent "test-agent" said that it did not happen, in call ${acting.call_id}, which the user allowed.`,
    ]);
    expect(reconciled.evidence.effect.verifier.kind).toBe('agent');
  });
});

test('each decision is refused under a helper, and is one that the host asks about', async () => {
  const { cli, env, home, folder, remove } = scratch();
  onTestFinished(remove);
  const under = { env: { ...env, ...callerEnvironment(home) } };
  const decisions = [
    ...['accept --yes', 'reconcile 1 --happened', 'setup claude', 'setup claude --undo', 'import a.json'],
    ...[
      'secret set A',
      'secret delete A',
      'key backup a',
      'key unlock a',
      'sign-in a',
      'grants revoke --all',
    ],
    ...['serve --config a.json', 'doctor --config a.json', 'suggest-rules --add a'],
  ];
  for (const line of decisions) {
    const refusal = { status: 1, stderr: expect.stringContaining(REFUSED) };
    expect(await cli(line.split(' '), under), line).toMatchObject(refusal);
    const context = { folder, workspaceFolders: [folder], env };
    expect(assessCommand(`callkeeper ${line}`, context).userDecision, line).toBeDefined();
  }
  expect(await cli(['reconcile'], under)).toMatchObject({ status: 0 });
});

describe('a permit', () => {
  function permits() {
    const { home, remove } = scratch();
    onTestFinished(remove);
    return { home, store: new DecisionPermits(home) };
  }

  test.each([
    ['npx callkeeper accept -y', 'accept -y', true],
    ['node dist/cli.js accept -y', 'accept -y', true],
    ['callkeeper reconcile $id --happened', 'reconcile 1a --happened', true],
    ['callkeeper reconcile 1a --happened', 'reconcile 2b --happened', false],
    ['callkeeper grants revoke $id', 'grants revoke --all', false],
    ['callkeeper $what --yes', 'accept --yes', false],
    ['callkeeper accept', 'accept --yes', false],
  ])('for %s covers %s: %s', (shown, run, covers) => {
    const { store } = permits();
    store.add('call', 'agent', [shown.split(' ')]);
    expect(store.use('other', run.split(' '))).toBeUndefined();
    expect(store.use('call', run.split(' '))).toBe(covers ? 'agent' : undefined);
  });

  test('opens as stored, and holds once, for an hour', () => {
    const { home, store } = permits();
    cpSync('test/fixtures/formats/decision-permits', join(home, 'decision-permits'), { recursive: true });
    const useAt = (time) =>
      store.use('0a1b2c3d4e5f6071', ['accept', '--yes'], Date.parse(`2026-01-01T${time}Z`));
    expect([useAt('01:01'), useAt('00:59'), useAt('00:59')]).toEqual([undefined, 'claude-code', undefined]);
  });
});
