import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ReplayState } from '../../../src/cli/connect/replay-state';

function harness() {
  const heard = [];
  const hear = (line) => line !== undefined && heard.push(JSON.parse(line));
  const replay = new ReplayState({ send: hear, reply: (_, line) => hear(line) });
  const link = () => {
    const received = [];
    replay.link((line) => received.push(JSON.parse(line)));
    return received;
  };
  const agent = (message) => replay.fromAgent(message, JSON.stringify(message));
  const host = (message) => replay.fromHost(message, JSON.stringify(message));
  return { replay, heard, link, agent, host };
}

test('however hosts come and go, each request is answered once and no call runs on two hosts', () => {
  const step = fc.constantFrom(
    'tools/call',
    'tools/list',
    'initialize',
    'ping',
    'flip',
    'reply',
    'handshake',
    'close',
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const { replay, heard, link, agent, host } = harness();
      const calls = [];
      let [inbox, asked] = [undefined, 0];
      const take = () => {
        const message = inbox?.shift();
        if (message?.method === 'tools/call') calls.push(message.id);
        return message;
      };
      const reply = (message = take()) => message && (host({ id: message.id, result: {} }), true);
      for (const next of steps) {
        if (next === 'reply') reply();
        else if (next === 'handshake') replay.answerHandshake();
        // A host that closes has run none of the calls that it left unanswered.
        else if (next === 'close') inbox = replay.unlink();
        else if (next !== 'flip') agent({ id: asked++, method: next, params: {} });
        else if (!inbox) inbox = link();
        else {
          while (take());
          inbox = replay.unlink('It crashed.');
        }
      }
      inbox ??= link();
      while (reply());
      expect(heard.map(({ id }) => id).sort((a, b) => a - b)).toEqual([...Array(asked).keys()]);
      expect(new Set(calls).size).toBe(calls.length);
    }),
  );
});

test("an answer to a lost host's question cannot answer the next host's", () => {
  const { replay, heard, link, agent, host } = harness();
  const question = { id: 0, method: 'elicitation/create' };
  link();
  host(question);
  replay.unlink();
  const received = link();
  host(question);
  const [first, withdrawal, second] = heard;
  expect(withdrawal).toMatchObject({ method: 'notifications/cancelled', params: { requestId: first.id } });
  agent({ id: first.id, result: { action: 'accept' } });
  agent({ id: second.id, result: { action: 'decline' } });
  expect(received).toMatchObject([{ id: 0, result: { action: 'decline' } }]);
});

test('a call that is cancelled while there is no host is never sent', () => {
  const { link, agent } = harness();
  agent({ id: 1, method: 'tools/call' });
  agent({ method: 'notifications/cancelled', params: { requestId: 1 } });
  expect(link()).toEqual([]);
});

test('a call that waits for a host carries the time at which it came', () => {
  const { link, agent } = harness();
  const call = { id: 1, method: 'tools/call', params: { name: 'x', _meta: { own: 1 } } };
  vi.spyOn(Date, 'now').mockReturnValueOnce(1234);
  agent(call);
  const received = link();
  agent({ ...call, id: 2 });
  expect(received.map(({ params }) => params._meta)).toEqual([
    { own: 1, 'callkeeper/receivedAt': 1234 },
    { own: 1 },
  ]);
});

test('a new host hears of the subscriptions that still stand, and not of those to ended jobs', () => {
  const { replay, link, agent, host } = harness();
  link();
  const uris = ['file:///kept', 'file:///dropped', 'callkeeper://jobs/ended', 'callkeeper://jobs/running'];
  const request = (method, uri) => (agent({ id: 1, method, params: { uri } }), host({ id: 1, result: {} }));
  for (const uri of uris) request('resources/subscribe', uri);
  request('resources/unsubscribe', uris[1]);
  for (const uri of [uris[0], uris[2]]) host({ method: 'notifications/resources/updated', params: { uri } });
  replay.unlink();
  expect(link().map(({ params }) => params.uri)).toEqual([uris[0], uris[3]]);
});
