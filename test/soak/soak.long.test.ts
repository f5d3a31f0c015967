// It reads /proc, so it needs Linux.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isTerminal } from '../../src/records/events';
import { History } from '../../src/records/history';
import { scripted } from '../fixtures/helpers/scripted';
import { askToHandOver } from '../fixtures/hosts';
import { connectAgent, serve } from '../fixtures/served-host';
import { choose, draw, moves } from './mix';

const FULL = process.env.SOAK_CALLS !== undefined;
const CALLS = Number(process.env.SOAK_CALLS ?? 4000);
const AGENTS = 20;
/** Of every three changes of host, one is a kill, one a handover, and one a handover that cuts calls off. */
const CHANGES = FULL ? 18 : 3;
const TIME_LIMIT_MS = FULL ? 60 * 60_000 : 600_000;

const config = {
  mcpServers: { steady: scripted(), noisy: scripted([], { absoluteSeconds: 2 }), brittle: scripted() },
  approvals: { default: 'allow', rules: [{ tool: 'steady__wait', decision: 'deny' }] },
  jobs: { shellPromoteSeconds: 0.1 },
  output: { graceSeconds: 1 },
  guards: { sleep: false },
  // Room for every record, so that the audit sees them all.
  limits: { journalBytes: 8 * 2 ** 30, reconnectSeconds: 600 },
};

const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;
const residentMB = (pid) =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
/** Every process of the run has inherited its state folder. */
const survivors = ({ home }) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, 'latin1').includes(home);
    } catch {
      return false;
    }
  });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Folds the journal without holding it: counts of what should never be, and the effects that were attempted. */
async function audit(paths) {
  const open = new Map();
  const found = { calls: 0, strayEnds: 0, attempted: new Set() };
  for await (const event of new History({ paths }).events()) {
    if (event.kind === 'received') {
      open.set(event.call_id, event.arguments?.text ?? event.arguments?.command?.split(' ')[1]);
      if (!event.discovery) found.calls++;
    }
    if (event.kind === 'dispatched' && event.operation) found.attempted.add(open.get(event.call_id));
    if (isTerminal(event.kind) && !open.delete(event.call_id)) found.strayEnds++;
  }
  return { ...found, open: [...open.keys()] };
}

test(
  `${CALLS} calls from ${AGENTS} agents, while helpers and agents fail and the host changes`,
  { timeout: TIME_LIMIT_MS },
  async () => {
    const host = await serve(config);
    onTestFinished(() => host.stop());
    const status = async () => JSON.parse((await host.cli(['status', '--json'])).stdout);
    const connect = (index) => connectAgent(host, { era: index % 2 ? 'modern' : 'legacy' });
    const first = await connect(0);
    const helpersListed = async () =>
      (await first.listTools()).tools.filter(({ name }) => name.endsWith('__echo')).length;
    await vi.waitUntil(async () => (await helpersListed()) === 3, 60_000);
    await first.call('shell', { command: 'true' });
    await first.close();
    const descriptorsAtRest = descriptors(host.child.pid);

    // A new host starts with fresh memory. So the first tenth and the whole second half run unbroken.
    const changes = new Map(
      Array.from({ length: CHANGES }, (_, at) => [
        Math.floor(CALLS * (0.11 + 0.39 * draw(`change ${at}`))),
        [undefined, 'handover', 'force'][at % 3],
      ]),
    );
    async function changeHost(request) {
      if (request) await (await askToHandOver(host, request)).gone;
      await host.restart();
    }
    const table = moves(host, FULL ? 1 : 20);
    const memory = { early: [], late: [] };
    const startedAt = Date.now();
    let restarting = Promise.resolve();
    let sent = 0;

    async function work(index) {
      let agent = await connect(index);
      while (sent < CALLS) {
        const n = sent++;
        if (changes.has(n)) restarting = restarting.then(() => changeHost(changes.get(n)));
        if (n % 100 === 0 && n > CALLS * 0.08 && n <= CALLS * 0.1)
          memory.early.push(residentMB(host.child.pid));
        if (n % 100 === 0 && n > CALLS * 0.98) memory.late.push(residentMB(host.child.pid));
        if (FULL && n % 100_000 === 0)
          console.log(`${n} calls after ${Math.round((Date.now() - startedAt) / 1000)} s`);
        await choose(table, n)(agent, n).catch((error) => {
          // An unknown tool is a protocol error, as MCP has it.
          if (error.code !== -32602) throw error;
        });
        // With no host to wait for, a new agent would start a background one.
        if (!agent.transport) agent = await restarting.then(() => connect(index));
      }
      await agent.close();
    }
    await Promise.all(Array.from({ length: AGENTS }, (_, index) => work(index)));
    await restarting;
    const seconds = (Date.now() - startedAt) / 1000;

    await expect
      .poll(status)
      .toMatchObject({ sessions: [], jobs: [], approvals: [], stderr: { retainedBytes: 0 } });
    await expect.poll(() => descriptors(host.child.pid)).toBeLessThanOrEqual(descriptorsAtRest + 2);
    expect(survivors(host)).toContain(String(host.child.pid));
    await host.kill('SIGTERM');
    await expect.poll(() => survivors(host)).toEqual([]);

    const { calls, open, strayEnds, attempted } = await audit(host.paths);
    const effects = readdirSync(host.folder)
      .filter((name) => name.startsWith('effects-'))
      .flatMap((name) => readFileSync(join(host.folder, name), 'utf8').match(/.+/g) ?? []);
    expect({ open, strayEnds }).toEqual({ open: [], strayEnds: 0 });
    // What an agent sends to a host in its last instant is answered by `connect`, and has no record.
    expect(calls).toBeGreaterThanOrEqual(CALLS - CHANGES * AGENTS);
    expect(effects.length).toBeGreaterThan(CALLS / 20);
    expect(effects.length - new Set(effects).size).toBe(0);
    expect(effects.filter((effect) => !attempted.has(effect))).toEqual([]);
    expect(await host.cli(['verify'])).toMatchObject({ status: 0 });

    if (!FULL) return;
    const [early, late] = [median(memory.early), median(memory.late)];
    console.log({
      calls,
      effects: effects.length,
      changes: changes.size,
      seconds,
      earlyMB: early,
      lateMB: late,
    });
    expect(late / early).toBeLessThanOrEqual(1.2);
  },
);
