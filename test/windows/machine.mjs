// A Windows user's folders and programs, and the agents that they start.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const dist = join(process.argv[2], 'dist');
export const BASH = 'C:\\Program Files\\Git\\bin\\bash.exe';
export const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'callkeeper-')));
export const user = join(root, 'Zoë Müller');
export const home = join(user, 'AppData', 'Local', 'callkeeper');

/** VS Code's spelling of a path. Its terminal writes a capital. */
export const asEditor = (path) => path[0].toLowerCase() + path.slice(1);

const { PATH, ...inherited } = Object.fromEntries(
  Object.entries(process.env).map(([name, value]) => [name.toUpperCase(), value]),
);
const env = {
  ...inherited,
  Path: `${dirname(process.execPath)};${join(user, 'my tools')};${PATH}`,
  HOME: user,
  USERPROFILE: user,
  APPDATA: join(user, 'AppData', 'Roaming'),
  LOCALAPPDATA: join(user, 'AppData', 'Local'),
  CALLKEEPER_HOME: home,
};
mkdirSync(home, { recursive: true });

export function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
}

export function start(command, args, options = {}) {
  return spawn(command, args, { cwd: root, windowsHide: true, ...options, env: { ...env, ...options.env } });
}

/** Resolves once its output has closed, as an agent waits for a hook. */
export async function finish(child, input) {
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { status, stdout, stderr };
}

export const startCallkeeper = (args, cwd = root, from = dist) =>
  start(process.execPath, [join(from, 'cli.js'), ...args], { cwd });
export const callkeeper = (args, cwd) => finish(startCallkeeper(args, cwd));

export async function serve(args, from) {
  const host = startCallkeeper(['serve', ...args], root, from);
  let printed = '';
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (chunk) => (printed += chunk));
  await until(() => printed.includes('is ready') || host.exitCode !== null);
  if (host.exitCode !== null) throw new Error(printed);
  return host;
}

/** The deadline catches a hang, and measures nothing. */
export async function until(check) {
  const deadline = Date.now() + 300_000;
  while (!(await check())) {
    if (Date.now() > deadline) throw new Error(`It never came true: ${check}`);
    await sleep(100);
  }
}

/** Speaks MCP to a started `connect`. */
export async function agentOf(child) {
  const waiting = new Map();
  const complaints = text(child.stderr);
  const gone = once(child, 'exit').then(async () => ({ error: `connect ended: ${await complaints}` }));
  createInterface(child.stdout).on('line', (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  async function request(method, params) {
    const id = waiting.size + 1;
    const reply = new Promise((resolve) => waiting.set(id, resolve));
    send({ id, method, params });
    const { result, error } = await Promise.race([reply, gone]);
    if (error) throw new Error(JSON.stringify(error));
    return result;
  }
  const clientInfo = { name: 'windows-test', version: '1' };
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });

  async function begin(name, args = {}) {
    const { content, isError = false } = await request('tools/call', { name, arguments: args });
    const said = content.map((part) => part.text).join('\n');
    return { text: said, isError, job: /callkeeper:\/\/jobs\/([\w-]+)/.exec(said)?.[1] };
  }
  return {
    begin,
    /** On a slow machine any call may become a job, so this waits for its end. */
    async call(name, args) {
      let result = await begin(name, args);
      while (result.job && /job_wait/.test(result.text))
        result = await begin('job_wait', { job: result.job });
      return result;
    },
    close: () => (child.stdin.end(), gone),
  };
}
