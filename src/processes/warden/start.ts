import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { join, parse } from 'node:path';
import type { Config } from '../../config/schema/config';
import { addressOf, NAME_BYTES, socketFolder } from '../../state/sockets';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { LaunchError } from '../launch';
import { logsFolder } from '../log/segments';
import { identify } from '../process-table';
import type { Runtime } from '../runtime';
import { jobsFolder, type StoredCommand } from './command-store';
import type { Streams } from './connection';
import type { Orders, Settings } from './link';

export type WardenLocation = Pick<StoredCommand, 'warden' | 'wardenProcess'>;

/** The rest of the stderr total is always there for helpers, which cannot wait for a warden to make room. */
const COMMANDS_SHARE = 3 / 4;

/** For one of a host's wardens. It has more than one while it follows jobs that it adopted. */
export function settingsOf({ jobs, output }: Config, wardens: number): Settings {
  const retainedTotalBytes = Math.floor((output.retainedTotalBytes * COMMANDS_SHARE) / wardens);
  return { ...jobs, ...output, retainedTotalBytes };
}

/** Starts a warden that no signal to the host or its group reaches, and returns the pipes to it. */
export function startWarden(
  { paths, runtime, markVariable }: { paths: WorkspacePaths; runtime: Runtime; markVariable: string },
  settings: Settings,
): { streams: Streams; location: WardenLocation } {
  const orders: Orders = {
    markVariable,
    since: identify(process.pid).started,
    home: paths.home,
    address: addressOf(socketFolder(paths.home), randomBytes(NAME_BYTES).toString('hex')),
    jobsFolder: jobsFolder(paths),
    logsFolder: logsFolder(paths),
  };
  // The host's own options, such as a debugger's, are not the warden's.
  const { NODE_OPTIONS, ...env } = process.env;
  const child = spawn(runtime.node, [join(runtime.dist, 'warden.js'), JSON.stringify({ orders, settings })], {
    cwd: parse(runtime.dist).root,
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  child.on('error', () => undefined).unref();
  if (child.pid === undefined) {
    throw new LaunchError(`Callkeeper could not start its warden with ${runtime.node}. Restart Callkeeper.`);
  }
  return {
    streams: [child.stdout as Socket, child.stdin as Socket],
    location: { warden: orders.address, wardenProcess: identify(child.pid) },
  };
}
