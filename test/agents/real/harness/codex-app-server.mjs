// Codex as its editor extension runs it. Unlike `codex exec`, it stays open between turns and can prompt.
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import { parse, stringify } from 'smol-toml';
import { startAgent } from './agent-run.mjs';

/**
 * Trusts its hooks and starts a turn. The run also has `callTool(name, args)`, `send(message)`, and
 * `next(method)` for the next message from Codex.
 */
export async function startCodexAppServer(machine) {
  const run = await startAgent(machine, 'codex', { mode: ['app-server'] });
  const messages = new EventEmitter().on('error', () => undefined);
  createInterface(run.child.stdout).on('line', (line) => {
    const message = JSON.parse(line);
    messages.emit(message.method ?? `reply ${message.id}`, message);
  });
  const next = (name) => new Promise((resolve) => messages.once(name, resolve));
  const send = (message) => run.child.stdin.write(`${JSON.stringify(message)}\n`);
  let lastId = 0;
  async function request(method, params) {
    send({ id: ++lastId, method, params });
    const { result, error } = await next(`reply ${lastId}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  await request('initialize', { clientInfo: { name: 'test', version: '1.0.0' } });
  await trustHooks(machine, request);
  const { thread } = await request('thread/start', {});
  await request('turn/start', { threadId: thread.id, input: [{ type: 'text', text: 'Go on now.' }] });
  const callTool = (name, args) =>
    run.call('functions.exec', `text(await tools.${name}(${JSON.stringify(args)}))`);
  return { ...run, callTool, next, send };
}

/** Stores what Codex does when the user trusts each hook in `/hooks`. */
async function trustHooks(machine, request) {
  const { data } = await request('hooks/list', { cwds: [machine.project] });
  const state = Object.fromEntries(data[0].hooks.map((it) => [it.key, { trusted_hash: it.currentHash }]));
  const file = '~/.codex/config.toml';
  machine.write(file, stringify({ ...parse(machine.read(file)), hooks: { state } }));
}
