import type { HostSocket } from '../gateway/socket/host-socket';
import { Host, type HostOptions } from '../host';
import { usableInstallations } from '../agents/installations';
import { RIPGREP_NAME, shippedRipgrep } from '../processes/shipped-ripgrep';
import { say } from './terminal';

/** A host prints to stderr alone. */
export const report = (text: string) => say(text, process.stderr);

/** The .vsix's, or npm's. If an update has deleted this host's files, another installation's. Last, the PATH's. */
async function findRipgrep(home: string): Promise<string> {
  return (
    shippedRipgrep(__dirname) ??
    (await import('@vscode/ripgrep').catch(() => undefined))?.rgPath ??
    usableInstallations(home).flatMap(({ dist }) => shippedRipgrep(dist) ?? [])[0] ??
    RIPGREP_NAME
  );
}

/** A host in a process of its own, with no editor. */
export function openTerminalHost(
  options: Pick<HostOptions, 'paths' | 'asker' | 'output' | 'trustedFile'>,
  socket: HostSocket,
): Promise<Host> {
  // Whoever read stderr may go away before the host does.
  process.stderr.on('error', () => undefined);
  const ripgrep = () => findRipgrep(options.paths.home);
  const runtime = { node: process.execPath, dist: __dirname };
  return Host.open({ ...options, runtime, ripgrep, prompts: {}, secrets: {} }, socket);
}

/** A signal stops the host with its commands. Resolves with whether that is how it ended. */
export async function runUntilClosed(host: Host): Promise<boolean> {
  let wasSignalled = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      wasSignalled = true;
      void host.close('stop');
    });
  }
  await host.closed;
  return wasSignalled;
}
