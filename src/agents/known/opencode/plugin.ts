import { batchCommand } from '../../../processes/windows/cmd';
import type { Hook } from '../../setup/hook-command';

/** OpenCode has no hook commands, so this plugin runs ours. An error that it throws stops the call. */
export function pluginSource({ launcher, args, timeoutSeconds }: Hook): string {
  const command = process.platform === 'win32' ? batchCommand([launcher, ...args]) : [launcher, ...args];
  return `// Written by \`callkeeper setup opencode\`, and removed by its --undo.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';

const launcher = ${JSON.stringify(launcher)};
const [program, ...args] = ${JSON.stringify(command)};

async function runHook(payload) {
  if (!existsSync(launcher)) return {};
  const stdout = await new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: ${timeoutSeconds * 1000}, windowsHide: true }, (error, stdout) =>
      error ? reject(new Error(\`Callkeeper's hook failed. Ask the user to run callkeeper doctor. \${error.message}\`)) : resolve(stdout),
    );
    child.stdin.on('error', () => {});
    child.stdin.end(JSON.stringify(payload));
  });
  return stdout.trim() ? JSON.parse(stdout) : {};
}

// The calls that were let run, and whose end is not reported yet.
const running = new Set();
// OpenCode does not wait for an event's handler, and the end of a turn must not overtake a call's error.
let reported = Promise.resolve();

export const Callkeeper = async ({ directory: cwd }) => ({
  async 'tool.execute.before'(call, { args }) {
    const { deny } = await runHook({ event: 'tool.execute.before', cwd, ...call, args });
    if (deny) throw new Error(deny);
    running.add(call.callID);
  },
  async 'tool.execute.after'(call, result) {
    running.delete(call.callID);
    // The call has run, so its result must reach the model even if the hook fails.
    const { context } = await runHook({ event: 'tool.execute.after', cwd, ...call, result }).catch(() => ({}));
    if (!context) return;
    if (typeof result?.output === 'string') result.output = \`\${context}\\n\\n\${result.output}\`;
    else result?.content?.unshift({ type: 'text', text: context });
  },
  async event({ event: { type, properties } }) {
    const { sessionID, callID, tool, state } = properties?.part ?? properties ?? {};
    const report = (payload) =>
      (reported = reported.then(() => runHook({ cwd, sessionID, ...payload })).catch(() => {}));
    if (type === 'session.idle') await report({ event: type });
    // A call that throws, or that OpenCode refuses, has no after-hook.
    if (type === 'message.part.updated' && state?.status === 'error' && running.delete(callID))
      await report({ event: 'tool.error', callID, tool, args: state.input, error: state.error });
  },
});
`;
}
