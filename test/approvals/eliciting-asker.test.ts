import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { ElicitRequestSchema, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { elicitingAsker } from '../../src/approvals/eliciting-asker';
import { approvalsWith } from '../fixtures/approvals';
import { explainDecision } from '../../src/approvals/explain';
import { parseJson } from '../../src/json/parse';

/** The way back to a real SDK client, which checks the form against the protocol's schema. */
async function agentThat(reply) {
  const identity = { name: 'test', version: '1' };
  const [client, server] = [
    new Client(identity, { capabilities: { elicitation: {} } }),
    new Server(identity),
  ];
  client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => reply(params, signal));
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(near), client.connect(far)]);
  onTestFinished(() => client.close());
  return {
    canAnswer: () => true,
    ask: (method, params, signal) => server.request({ method, params }, ResultSchema, { signal }),
  };
}

test.each([
  [
    { action: 'accept', content: { decision: 'once' } },
    { verdict: 'allowed', by: 'user', scope: 'once' },
  ],
  [
    { action: 'accept', content: { decision: 'session' } },
    { verdict: 'allowed', scope: 'session' },
  ],
  [
    { action: 'accept', content: { decision: 'exact' } },
    { verdict: 'allowed', scope: 'session', rule: 'shell: npm test' },
  ],
  [
    { action: 'accept', content: { decision: 'deny', reason: 'No.' } },
    { verdict: 'denied', by: 'user', reason: 'No.' },
  ],
  [
    { action: 'decline', content: { decision: 'once' } },
    { verdict: 'denied', by: 'agent' },
  ],
  [{ action: 'cancel' }, { verdict: 'dismissed', by: 'agent' }],
  [
    { action: 'accept', content: {} },
    { verdict: 'denied', by: 'host' },
  ],
  [
    { action: 'accept', content: { decision: 'workspace' } },
    { verdict: 'denied', by: 'host' },
  ],
  [{ action: 'nonsense' }, { verdict: 'denied', by: 'host' }],
])('the reply %j gives %j', async (reply, expected) => {
  const { shell, ask } = approvalsWith({}, { asker: elicitingAsker });
  let form;
  const agent = await agentThat((params) => ((form = params), reply));
  expect(await ask(shell('npm test', { agent })).decision).toMatchObject(expected);
  expect(form.message).toMatch(/^Run: npm test\nRisk: \w.*\nFolder: /);
  expect(form.requestedSchema.properties.decision.enum).toEqual(['once', 'session', 'exact', 'deny']);
});

test.each(['decline', 'cancel'])('after a %s, the model is told how the user can answer', async (action) => {
  const { shell, ask } = approvalsWith({}, { asker: elicitingAsker });
  const agent = await agentThat(() => ({ action }));
  const told = explainDecision(await ask(shell('npm test', { agent })).decision, 'shell');
  expect(told).toMatch(/may not have seen it.*VS Code or run `callkeeper serve`/);
  expect(told).not.toMatch(/the user (denied|dismissed)/);
});

test('a warning that the call may already have run is in the first three lines of a narrow screen', async () => {
  const { shell, ask } = approvalsWith({}, { asker: elicitingAsker });
  let message;
  const agent = await agentThat((params) => ((message = params.message), { action: 'cancel' }));
  await ask(shell(`deploy ${'x'.repeat(140)}`, { agent, warning: 'It lost its reply.' })).decision;
  expect(
    message
      .match(/.{1,80}/g)
      .slice(0, 3)
      .join(''),
  ).toMatch(/^Run AGAIN .*: deploy x+…Risk: /);
});

test('a question shows a number as it was written', async () => {
  const { shell, ask } = approvalsWith({}, { asker: elicitingAsker });
  let message;
  const agent = await agentThat((params) => ((message = params.message), { action: 'cancel' }));
  await ask({ ...shell('npm test', { agent }), args: parseJson('{"row":1234567890123456789}') }).decision;
  expect(message).toContain('"row": 1234567890123456789');
});

test('an agent without elicitation is refused', async () => {
  const { shell, ask } = approvalsWith({}, { asker: elicitingAsker });
  expect(await ask(shell('npm test')).decision).toMatchObject({ verdict: 'denied', by: 'host' });
});

test('an expired question is taken back from the agent', async () => {
  const { shell, ask } = approvalsWith({ timeoutSeconds: 0.05 }, { asker: elicitingAsker });
  let asked;
  const agent = { canAnswer: () => true, ask: (_, __, signal) => new Promise(() => (asked = signal)) };
  expect((await ask(shell('npm test', { agent })).decision).verdict).toBe('expired');
  expect(asked.aborted).toBe(true);
});
