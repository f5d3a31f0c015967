// What an agent waits for before each of its own commands, beside a hook that only judges.
import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { obtainPackage } from '../../../scripts/npm-packages.mjs';
import { shellQuoted } from '../../../src/agents/setup/hook-command.ts';
import { atMost, exactly, interleave, median, ms, number, time, times } from '../figures.mjs';
import { hostFor, stdioClientFor, succeed } from '../hosts.mjs';
import { freePort } from '../peers/peers.mjs';

export const seconds = 240;

const PEER = ['cc-safety-net', '2.4.5'];
const ROUNDS = 41;

/** Runs a hook's command as Claude Code does, and resolves with what it printed. */
const commandHook = (command, options) => (payload) =>
  new Promise((resolve, reject) => {
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    execFile('/bin/sh', ['-c', command], options, done).stdin.end(payload);
  });

function eventsOf(cwd, command) {
  const call = { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() };
  const event = (fields) => JSON.stringify({ session_id: 'bench', cwd, ...call, ...fields });
  return {
    before: event({ hook_event_name: 'PreToolUse' }),
    after: event({ hook_event_name: 'PostToolUse', tool_response: { stdout: 'clean', stderr: '' } }),
  };
}

async function routesFor(bench, host) {
  const env = {
    HOME: host.env.HOME,
    CALLKEEPER_HOME: host.home,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  };
  const options = { cwd: host.folder, env };
  const node = (...args) =>
    commandHook(`exec ${[process.execPath, ...args].map(shellQuoted).join(' ')}`, options);

  await host.cli(['setup', 'claude-code', '--yes'], options);
  const { hooks } = JSON.parse(readFileSync(join(env.HOME, '.claude', 'settings.json'), 'utf8'));
  const empty = join(host.root, 'empty.cjs');
  writeFileSync(empty, 'require("node:fs").readFileSync(0)');
  const port = await freePort();
  const args = [join(import.meta.dirname, '../peers/hook-relay.mjs'), String(port)];
  const relay = await stdioClientFor(bench, { command: process.execPath, args, ...options });
  const peer = join(obtainPackage(...PEER), 'dist', 'bin', 'cc-safety-net.js');

  return [
    { name: '**Callkeeper**', send: commandHook(hooks.PreToolUse[0].hooks[0].command, options), afters: [] },
    { name: PEER.join(' '), send: node(peer, 'hook', '--claude-code') },
    { name: 'An empty Node', send: node(empty), isEmpty: true },
    {
      name: 'Callkeeper, were it an `http` hook',
      send: async (body) => (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body })).text(),
      afters: [],
    },
    {
      name: 'Callkeeper, were it an `mcp_tool` hook',
      send: (payload) => succeed(relay, 'hook', { payload }),
      afters: [],
    },
  ];
}

export async function measure(bench) {
  const host = await hostFor(bench, { approvals: { rules: [{ command: 'git reset *', decision: 'deny' }] } });
  execFileSync('git', ['init', '-q'], { cwd: host.folder });
  const routes = await routesFor(bench, host);
  for (const { name, send, isEmpty } of routes)
    if (!isEmpty && !(await send(eventsOf(host.folder, 'git reset --hard').before)).includes('"deny"'))
      throw new Error(`${name} did not deny a command that it should have.`);

  async function trial({ name, send, afters }) {
    const { before, after } = eventsOf(host.folder, 'git status');
    const took = await time(async () => {
      if ((await send(before)).includes('"deny"')) throw new Error(`${name} denied git status.`);
    });
    afters?.push(await time(() => send(after)));
    return took;
  }
  const befores = await interleave(
    ROUNDS,
    routes.map((route) => () => trial(route)),
  );

  const [ours, peer] = befores;
  bench.figure(
    "The hook before a native command, to `cc-safety-net`'s",
    `${times(ours / peer)} (${ms(ours)} and ${ms(peer)})`,
    atMost(2 / 3, times, ours / peer),
  );
  const recorded = (await host.records()).filter(({ outcome }) => outcome === 'success').length;
  const made = routes.flatMap(({ afters = [] }) => afters).length;
  bench.figure('Those commands that are on record', number(recorded), exactly(made, recorded));
  bench.table([
    ['Hook', 'Before a command', 'After it'],
    ...routes.map(({ name, afters }, at) => [name, ms(befores[at]), afters ? ms(median(afters)) : '']),
  ]);
}
