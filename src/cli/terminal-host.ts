import { elicitingAsker } from '../approvals/eliciting-asker';
import { visibleText } from '../text/visible-text';
import type { WorkspacePaths } from '../state/workspace-paths';
import { describeProblem } from '../config/problem';
import type { OutputSink } from '../helpers/lifecycle/channel';
import { Host, type HostOptions } from '../host';

/** stdout may be an agent's protocol stream, so all that a host has to say goes to stderr. */
export function say(text: string): void {
  process.stderr.write(`${visibleText(text, { multiline: true })}\n`);
}

function stderrSink(helper: string): OutputSink {
  const append = (text: string) => {
    // A reader that has stalled must not make the host buffer a helper's output.
    if (text && !process.stderr.writableNeedDrain) say(text.trimEnd().replace(/^/gm, () => `[${helper}] `));
  };
  // A terminal cannot be rewritten, and has had all of the replacement already.
  return { append, replace: () => undefined, dispose: () => undefined };
}

/** Says each thing that is wrong with the config once, as it arises. */
function reportConfig({ config }: Host): void {
  let said = new Set<string>();
  const report = () => {
    const unaccepted = config.pending.map(
      ({ file }) =>
        `${file} is not accepted yet, so its helpers, allow rules and verifiers are off. Review it with "callkeeper accept".`,
    );
    const faults = new Set([...config.problems.map(describeProblem), ...unaccepted]);
    for (const fault of faults) if (!said.has(fault)) say(fault);
    said = faults;
  };
  config.on('change', report);
  report();
}

export async function openTerminalHost(
  options: Pick<HostOptions, 'paths' | 'asker' | 'trustedFile'>,
): Promise<Host> {
  // Whoever read stderr may go away before the host does.
  process.stderr.on('error', () => undefined);
  const host = await Host.open({
    ...options,
    runtime: { node: process.execPath, dist: __dirname },
    prompts: {},
    secrets: {},
    output: stderrSink,
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
  });
  reportConfig(host);
  return host;
}

/** The host that `connect` runs for its own agent while no other listens. */
export function openPrivateHost(paths: WorkspacePaths): Promise<Host> {
  return openTerminalHost({ paths, asker: elicitingAsker });
}
