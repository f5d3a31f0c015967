import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createSocketFolder, socketFolder } from '../../state/sockets';

/**
 * Real pipes for a command's stdout and stderr. Node's own are sockets, which Linux cannot open by name, so
 * `echo failed > /dev/stderr` would itself fail. Undefined where Node's will have to do.
 * The caller closes each `writeFd` once the child has its copy.
 */
export async function realPipes(home: string) {
  if (process.platform !== 'linux') return undefined;
  const folder = socketFolder(home);
  const paths = [join(folder, randomUUID()), join(folder, randomUUID())] as const;
  const open = (path: string) => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return { writeFd: openSync(path, constants.O_WRONLY), reader: new Socket({ fd, writable: false }) };
  };
  try {
    createSocketFolder(home);
    await promisify(execFile)('mkfifo', ['-m', '600', ...paths]);
    return [open(paths[0]), open(paths[1])] as const;
  } catch {
    return undefined;
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}
