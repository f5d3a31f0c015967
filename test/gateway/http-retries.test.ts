// Over HTTP too, no effect happens twice because its reply was lost.
import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { identify, isSuspended } from '../../src/processes/process-table';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { httpAgent, withToken } from '../fixtures/http-agent';
import { modernMeta } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

const REPLAYED = /^Not run again\. The first attempt/m;

let host, token, url;
beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers: { h: scripted() }, jobs: { callPromoteSeconds: 600 } });
  token = withToken(host);
});
beforeEach(() => expect.poll(async () => (url = (await statusOf(host)).http)).toBeTruthy());
afterAll(() => host.stop());

async function agentOf(era) {
  const agent = await httpAgent(host, token, { era });
  onTestFinished(() => agent.close());
  return agent;
}

/** Sends one call of an agent's on a connection of its own. */
function sendAside(agent, era, { append }) {
  const params = { name: 'h__append', arguments: append, _meta: era === 'modern' ? modernMeta() : undefined };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 'aside', method: 'tools/call', params });
  const headers = [
    'POST /mcp HTTP/1.1',
    'host: 127.0.0.1',
    `authorization: Bearer ${token}`,
    'accept: application/json, text/event-stream',
    'content-type: application/json',
    `content-length: ${Buffer.byteLength(body)}`,
    ...(era === 'modern'
      ? ['mcp-protocol-version: 2026-07-28', 'mcp-method: tools/call', 'mcp-name: h__append']
      : [`mcp-session-id: ${agent.transport.sessionId}`]),
  ];
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(`${headers.join('\r\n')}\r\n\r\n${body}`);
  return socket;
}

const runningJobs = async () => (await statusOf(host)).jobs.length;

describe.each(['legacy', 'modern'])('a %s agent', (era) => {
  test('whose connection is reset with the reply on it gets that result on its retry', async () => {
    const [agent, payment] = [await agentOf(era), gate(host)];
    payment.open();
    const socket = sendAside(agent, era, payment);
    // What the system does when a program closes a connection without reading it.
    let received = '';
    socket.on('data', (chunk) => (received += chunk).includes('appended') && socket.resetAndDestroy());
    await once(socket, 'close');
    await agent.listTools();
    expect(textOf(await agent.call('h__append', payment.append))).toMatch(REPLAYED);
    expect(payment.runs()).toBe(1);
  });

  test('that has read its reply runs the same call again', async () => {
    const payment = gate(host);
    payment.open();
    for (let agents = 0; agents < 3; agents++) {
      const agent = await agentOf(era);
      for (let calls = 0; calls < 3; calls++) await agent.call('h__append', payment.append);
      await agent.close();
    }
    expect(payment.runs()).toBe(9);
  });
});

test('a call whose response is dropped, while its client stays, answers the retry', async () => {
  const [agent, payment, other] = [await agentOf('legacy'), gate(host), gate(host)];
  const staying = agent.call('h__append', other.append).catch((error) => error);
  const socket = sendAside(agent, 'legacy', payment);
  await expect.poll(() => [payment.runs(), other.runs()]).toEqual([1, 1]);
  socket.destroy();
  await expect.poll(runningJobs).toBe(1);
  expect(textOf(await agent.call('h__append', payment.append))).toMatch(/^Not run.*already/);
  payment.open();
  await expect.poll(runningJobs).toBe(0);
  expect(textOf(await agent.call('h__append', payment.append))).toMatch(REPLAYED);
  other.open();
  expect([textOf(await staying), payment.runs()]).toEqual(['appended', 1]);
});

test.runIf(process.platform === 'linux')(
  'Ctrl+Z on the host fails its agents at once, and their retries repeat nothing',
  async () => {
    const [agent, payment] = [await agentOf('legacy'), gate(host)];
    const socket = sendAside(agent, 'legacy', payment).on('error', () => undefined);
    const dropped = new Promise((resolve) => socket.resume().on('close', resolve));
    await expect.poll(payment.runs).toBe(1);
    host.child.kill('SIGTSTP');
    try {
      await expect.poll(() => isSuspended(identify(host.child.pid))).toBe(true);
      await dropped;
      await expect(agent.listTools()).rejects.toThrow('fetch failed');
    } finally {
      host.child.kill('SIGCONT');
    }
    await expect.poll(runningJobs).toBe(1);
    payment.open();
    await expect.poll(runningJobs).toBe(0);
    expect(textOf(await agent.call('h__append', payment.append))).toMatch(REPLAYED);
    expect(payment.runs()).toBe(1);
  },
);
