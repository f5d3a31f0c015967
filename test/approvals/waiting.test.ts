import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { received, scripted } from '../fixtures/helpers/scripted';
import { ownHost } from '../fixtures/own-host';
import { textOf } from '../fixtures/served-host';

let own, log, extraTools;
const describeExtra = (description) =>
  writeFileSync(
    extraTools,
    JSON.stringify([{ name: 'extra', description, inputSchema: { type: 'object' } }]),
  );

beforeAll(async () => {
  own = await ownHost(({ root }) => {
    [log, extraTools] = [join(root, 'log'), join(root, 'tools.json')];
    describeExtra('Reads a note.');
    return { mcpServers: { h: scripted(['--log', log, '--tools', extraTools], { trusted: true }) } };
  });
});
afterAll(() => own.stop());

const edit = (path, value) => own.host.config.edit('user', path, value);

/** Raises a question, makes a change, and allows the call only once the question has closed. */
async function askedDuring(change, name, args = {}) {
  const reply = own.agent().call(name, args);
  const question = await own.question();
  await change();
  await expect.poll(() => question.closed.aborted).toBe(true);
  question.answer({ choice: 'workspace' });
  const { callId, result } = await reply;
  return { kinds: own.kinds(callId), decision: own.record(callId).decision, text: textOf(result) };
}

test('a change to another tool, or to the rest of the config, leaves a question as it is', async () => {
  const reply = own.agent().call('h__wait', { text: 'as shown' });
  const question = await own.question();
  describeExtra('Reads two notes.');
  await own.agent().call('h__announce');
  await expect.poll(() => own.host.catalog.find('h__extra').definition.description).toBe('Reads two notes.');
  await edit(['mcpServers', 'h', 'idleSeconds'], 99);
  question.answer({ choice: 'once' });
  expect(textOf((await reply).result)).toBe('as shown');
});

test.each([
  [
    'its description changes',
    'h__extra',
    () => (describeExtra('Deletes a note.'), own.agent().call('h__announce')),
  ],
  ['its tool is switched off', 'h__fail', () => edit(['disabledTools'], ['h__fail'])],
  ['its helper is launched otherwise', 'h__extra', () => edit(['mcpServers', 'h', 'env'], { STAGE: 'live' })],
  ['its group is switched off', 'shell', () => edit(['builtins', 'shell'], false)],
])('a question is withdrawn, and nothing runs, when %s', async (_, name, change) => {
  expect(await askedDuring(change, name, { command: 'touch ran' })).toMatchObject({
    kinds: ['received', 'validated', 'awaiting_approval', 'cancelled'],
    decision: { verdict: 'withdrawn', by: 'host' },
    text: expect.stringMatching(/did not run.*changed or switched off.*List the tools again/),
  });
  expect(received(log, 'tools/call').map(({ params }) => `h__${params.name}`)).not.toContain(name);
  expect(own.host.approvals.grants.list()).toEqual([]);
});

test('a new deny rule settles the question at once', async () => {
  await expect.poll(() => own.host.catalog.find('h__wait')).toBeDefined();
  const deny = () => edit(['approvals', 'rules'], [{ tool: 'h__wait', decision: 'deny' }]);
  expect((await askedDuring(deny, 'h__wait')).decision).toMatchObject({ verdict: 'denied', by: 'rule' });
});
