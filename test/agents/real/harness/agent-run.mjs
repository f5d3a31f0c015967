// One run of a real agent, with the test in the place of its model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { assertIsolated } from './isolation.mjs';
import { folderOf, PINNED_AGENTS } from './pinned-agents.mjs';
import { startScriptedModel } from './scripted-model.mjs';

/** Writes the files that the agent needs before its first start, unless the test has written them. */
export function signIn(machine, id) {
  for (const [name, content] of Object.entries(PINNED_AGENTS[id].files ?? {}))
    if (!machine.exists(name)) machine.write(name, content);
}

/**
 * Starts an agent in the machine's project. `args` follow those of a headless run, which `mode` replaces.
 * Its stdin is closed at once, unless there is a `mode`.
 */
export async function startAgent(machine, id, { args = [], mode, env: extraEnv } = {}) {
  assertIsolated();
  signIn(machine, id);
  const { launch, closingCall } = PINNED_AGENTS[id];
  const model = await startScriptedModel();
  const launched = launch({ folder: folderOf(id), url: model.url, node: machine.node });
  const [program, ...leading] = launched.command;
  const env = { ...machine.env, ...launched.env, ...extraEnv };
  if (launched.signIn) await machine.run(program, [...leading, ...launched.signIn], { env });

  const child = spawn(program, [...leading, ...(mode ?? launched.headless), ...args], {
    cwd: machine.project,
    env,
    detached: true,
  });
  if (!mode) child.stdin.end();
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const exited = once(child, 'exit').then(([code]) => code);

  let coming;
  /** The request that awaits the model's reply, or undefined once the agent has exited. */
  const pendingTurn = () => (coming ??= Promise.race([model.nextTurn(), exited.then(() => undefined)]));
  async function turn() {
    const pending = await pendingTurn();
    if (!pending) throw new Error(`${id} exited with ${await exited}:\n${output.slice(-4000)}`);
    return pending;
  }
  async function reply(step) {
    const pending = await turn();
    coming = undefined;
    pending.reply(step);
  }

  return {
    child,
    exited,
    turn,
    reply,
    output: () => output,
    /** Runs another command of the agent's, such as `codex queue`. */
    command: (...words) => machine.run(program, [...leading, ...words], { env }),
    /** Has the model call a tool. Resolves with all that the model reads next. */
    async call(name, toolArgs) {
      await reply({ name, args: toolArgs });
      return (await turn()).text;
    },
    /** Has the model say that it is done, until the agent exits. Resolves with its exit code. */
    async finish() {
      for (let pending; (pending = await pendingTurn());) {
        const mustClose = pending.tools.some(({ name }) => name === closingCall?.name);
        await reply(mustClose ? closingCall : { text: 'Done.' });
      }
      model.close();
      return exited;
    },
    /** Ends the agent and its process group, whatever they are doing. */
    async stop() {
      model.close();
      try {
        process.kill(-child.pid, 'SIGKILL');
      } catch {
        // All of them have exited.
      }
      await exited;
    },
  };
}
