// Plays an agent's part with no model and no account: it makes the calls, and runs the real hooks around them.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../programs.mjs';

const CLI = join(checkout, 'dist', 'cli.js');

const textOf = (result) =>
  result.content
    .map(({ text }) => text ?? '')
    .join('\n')
    .trim();

/** Resolves whatever the exit status. */
const run = (program, args, { input, ...options }) =>
  new Promise((resolve) => {
    const done = (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr });
    const child = execFile(program, args, options, done);
    child.stdin.on('error', () => undefined).end(input);
  });

/** Sets the agent up in a home under `root`, so that the user's own settings are neither read nor changed. */
export async function standInFor(agent, { root, folder, state, say }, ...setupFlags) {
  const home = join(root, `${agent}-home`);
  mkdirSync(home);
  const { PATH, SystemRoot, TMPDIR } = process.env;
  const env = { PATH, SystemRoot, TMPDIR, HOME: home, USERPROFILE: home, CALLKEEPER_HOME: state };
  async function callkeeper(args, input) {
    const { status, stdout, stderr } = await run(process.execPath, [CLI, ...args], {
      cwd: folder,
      env,
      input,
    });
    if (status !== 0) throw new Error(`callkeeper ${args.join(' ')} failed: ${stderr}`);
    return stdout;
  }
  await callkeeper(['setup', agent, '--yes', '--asks', 'callkeeper', ...setupFlags]);

  const session = { session_id: randomUUID(), cwd: folder, transcript_path: join(home, 'transcript.jsonl') };
  async function hook(hook_event_name, fields) {
    const answer = await callkeeper(
      ['hook', agent],
      JSON.stringify({ ...session, hook_event_name, ...fields }),
    );
    return answer ? JSON.parse(answer).hookSpecificOutput : {};
  }

  /** Undefined if the call may run. With `prompts`, the agent would ask its user first. */
  async function refusalOf(call, prompts) {
    const before = await hook('PreToolUse', call);
    if (before.permissionDecision === 'deny') return before.permissionDecisionReason;
    if (!prompts && before.permissionDecision !== 'ask') return undefined;
    const { decision } = await hook('PermissionRequest', call);
    return decision?.behavior === 'allow' ? undefined : (decision?.message ?? 'Nobody answered.');
  }

  /** One call of the agent's own tool. `act` does its work, and returns the tool's response. */
  async function native(tool_name, tool_input, act, { prompts } = {}) {
    say(`\n${agent}> ${tool_name} ${JSON.stringify(tool_input)}`);
    const call = { tool_name, tool_input, tool_use_id: randomUUID() };
    const refusal = await refusalOf(call, prompts);
    if (refusal) return say(refusal);
    const tool_response = await act(call.tool_use_id);
    await hook('PostToolUse', { ...call, tool_response });
    say(tool_response.trim());
  }

  /** As Codex runs a command: the exit status goes to its transcript. */
  const command = (text, options) =>
    native(
      'Bash',
      { command: text },
      async (id) => {
        const { status, stdout, stderr } = await run('bash', ['-c', text], { cwd: folder, env });
        const payload = { type: 'item_completed', item: { type: 'CommandExecution', id, exit_code: status } };
        appendFileSync(session.transcript_path, `${JSON.stringify({ payload })}\n`);
        return stdout + stderr;
      },
      options,
    );

  const read = (name) => readFileSync(join(folder, name), 'utf8');
  function replace(name, old, fresh) {
    writeFileSync(join(folder, name), read(name).replace(old, fresh));
    return `Updated ${name}.`;
  }

  /** Starts `callkeeper connect` with the token that setup wrote for Claude Code. */
  async function connect() {
    const server = JSON.parse(readFileSync(join(home, '.claude.json'), 'utf8')).mcpServers.callkeeper;
    const client = new Client({ name: agent, version: '1.0.0' });
    const launch = { command: process.execPath, args: [CLI, 'connect'], cwd: folder };
    await client.connect(new StdioClientTransport({ ...launch, env: { ...env, ...server.env } }));
    await client.listTools();

    async function call(name, args) {
      say(`\n${agent}> ${name} ${JSON.stringify(args)}`);
      const result = await client.callTool({ name, arguments: args });
      say(textOf(result));
      return result.content.find(({ type }) => type === 'resource_link')?.uri;
    }
    const hasEnded = async (uri) =>
      (await client.readResource({ uri })).contents[0].text.includes('Status: ended');
    async function finish(job) {
      if (!job) return;
      do await call('job_wait', { job });
      while (!(await hasEnded(job)));
    }
    return { call, finish, close: () => client.close() };
  }

  return { native, command, read, replace, connect, endTurn: () => hook('Stop') };
}
