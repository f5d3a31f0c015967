import { mkdirSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { defaultRoots } from '../../src/helpers/client/questions';
import { withHeldClock } from '../fixtures/fake-clock';
import { received, scripted } from '../fixtures/helpers/scripted';
import { textOf } from '../fixtures/served-host';
import { hosted } from '../fixtures/own-host';

const [ELICIT, SAMPLE, ROOTS] = ['elicitation/create', 'sampling/createMessage', 'roots/list'];
const from = (who) => ({ action: 'accept', content: { who } });
const personAsked = [];
let own;

beforeAll(async () => {
  const prompts = { elicit: async (helper) => (personAsked.push(helper), from('person')) };
  own = await hosted(
    (file) => ({
      old: scripted(['--log', file('old')]),
      new: scripted(['--log', file('new'), '--revision', '2026-07-28']),
      hasty: scripted([], { idleSeconds: 1.5 }),
    }),
    { prompts },
  );
});
beforeEach(() => void (personAsked.length = 0));
afterAll(() => own.stop());

/** Keeps a call of another agent in flight during `work`. */
async function whileAnotherWaits(era, name, work) {
  const [other, until] = [own.agent({ [ELICIT]: from('other') }), own.file(`${era}-${name}`)];
  const waiting = other.call(`${era}__wait`, { until });
  await expect.poll(() => received(own.file(era), 'tools/call').at(-1)?.params.arguments.until).toBe(until);
  const result = await work();
  writeFileSync(until, '');
  await waiting;
  expect([...other.asked, ...other.told]).toEqual([]);
  return result;
}

describe.each(['old', 'new'])('a helper of the %s era', (era) => {
  test.each([ELICIT, SAMPLE, ROOTS])('puts %s to the agent whose call raised it', async (method) => {
    const [answer, params] = [
      { any: 'answer', _meta: { b: 2 } },
      { any: 'question', _meta: { a: 1 } },
    ];
    const agent = own.agent({ [method]: answer });
    expect((await agent.call(`${era}__ask`, { method, params })).json()).toEqual(answer);
    expect(agent.asked).toEqual([params]);
  });

  test('asks the user when the agent cannot answer', async () => {
    expect((await own.agent().call(`${era}__ask`)).json()).toEqual(from('person'));
    expect(personAsked).toEqual([era]);
  });

  test('has the workspace as its roots when the agent has none', async () => {
    const { roots } = (await own.call(`${era}__ask`, { method: ROOTS })).json();
    expect(roots).toEqual([{ uri: pathToFileURL(own.folder).href, name: 'work' }]);
  });

  test("puts a task's question to the task's agent, though another has a call in flight", async () => {
    const agent = own.agent({ [ELICIT]: from('mine') });
    const { result } = await whileAnotherWaits(era, 'task', async () => {
      const { job } = await agent.call(`${era}__task`, { question: { message: 'Who?' } });
      return own.host.calls.jobs.result(job.id, agent.session.ended);
    });
    expect(JSON.parse(textOf(result))).toEqual(from('mine'));
  });

  test("passes a log message to the call's agent, at the level that it asked for", async () => {
    const agent = own.agent({}, { logLevel: 'debug' });
    await agent.call(`${era}__log`, { level: 'debug', data: 'a detail' });
    expect(agent.told).toEqual([{ level: 'debug', data: 'a detail' }]);
    const { params } = received(own.file(era), era === 'old' ? 'logging/setLevel' : 'tools/call').at(-1);
    expect(params.level ?? params._meta['io.modelcontextprotocol/logLevel']).toBe('debug');
    await expect.poll(() => own.channel(era)).toContain('[log] debug: a detail');
  });
});

test("a modern helper's question finds its agent among several", async () => {
  const agent = own.agent({ [ELICIT]: from('mine') });
  expect((await whileAnotherWaits('new', 'ask', () => agent.call('new__ask'))).json()).toEqual(from('mine'));
});

test('when two agents could have raised it, neither gets it', async () => {
  const agent = own.agent({ [ELICIT]: from('mine'), [SAMPLE]: {} });
  const [elicited, sampled] = await whileAnotherWaits('old', 'ask', async () => [
    await agent.call('old__ask'),
    await agent.call('old__ask', { method: SAMPLE }),
    await agent.call('old__log'),
  ]);
  expect(elicited.json()).toEqual(from('person'));
  expect(sampled.json().error.message).toContain('cannot tell which agent');
  expect([...agent.asked, ...agent.told]).toEqual([]);
});

test('sampling that nobody offers makes the session incompatible', async () => {
  const { record } = await own.call('new__ask', { method: SAMPLE });
  expect(record()).toMatchObject({
    health: 'incompatible_session',
    evidence: { session: { missing_capabilities: ['sampling'] } },
  });
});

test('waiting for an answer is not idleness', async () => {
  const ask = async () => (await vi.advanceTimersByTimeAsync(1700), from('slow'));
  const agent = own.agent({ [ELICIT]: {} }, { ask });
  expect((await withHeldClock(() => agent.call('hasty__ask'))).json()).toEqual(from('slow'));
});

test("an agent's change of roots reaches the helpers that it has used", async () => {
  const agent = own.agent({ [ROOTS]: { roots: [] } });
  await agent.call('old__echo');
  own.helpers.rootsChanged(agent.session);
  await expect.poll(() => received(own.file('old'), 'notifications/roots/list_changed')).toHaveLength(1);
});

test('a cancelled call that may still ask makes the next question unclear', async () => {
  const cancel = new AbortController();
  const until = own.file('cancelled');
  const cancelled = own.agent().call('old__wait', { until, ignoreCancel: true }, { signal: cancel.signal });
  await expect.poll(() => received(own.file('old'), 'tools/call').at(-1).params.arguments.until).toBe(until);
  cancel.abort();
  await cancelled;
  expect((await own.agent({ [ELICIT]: from('mine') }).call('old__ask')).json()).toEqual(from('person'));
});

test('with nobody to ask, a question is declined', async () => {
  const alone = await hosted({ old: scripted() });
  expect((await alone.call('old__ask')).json()).toEqual({ action: 'decline' });
  await alone.stop();
});

test('folders at the end of a command line are the roots, so that a helper keeps its reach', () => {
  mkdirSync(own.file('data'));
  expect(defaultRoots(['-y', 'server', 'data', own.home], own.root, [own.folder])).toEqual([
    own.file('data'),
    own.home,
  ]);
  expect(defaultRoots(['--directory', 'data', 'run'], own.root, [own.folder])).toEqual([own.folder]);
});
