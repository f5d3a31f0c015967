import { posix } from 'node:path';
import { contentDigest, scratchNames, type Digest, type Disk } from '../disk/disk';
import { ripgrepFinder } from '../disk/ripgrep';
import { FileError } from '../file-error';
import type { RunScript, SshConnection } from './connection';
import { grepFinder } from './remote-grep';
import * as scripts from './scripts';

const NO_FILE = 'none';

export function remoteDisk(connection: SshConnection, signal: AbortSignal): Disk {
  const run: RunScript = (script, args, options) => connection.run({ script, args, signal, ...options });

  /** What a script prints about the path that is its first argument. */
  async function output(script: string, args: [string, ...string[]], maxBytes?: number): Promise<Buffer> {
    const { status, stdout, stderr } = await run(script, args, { maxBytes });
    if (status !== 0) throw remoteFault(args[0], stderr);
    return stdout;
  }

  return {
    async inspect(given) {
      const fields = (await output(scripts.INSPECT, [given])).toString().split('\0');
      const [path = '', named = '', kind, link, size, mode = '0'] = fields;
      if (posix.resolve('/', path) !== path) {
        throw new FileError(
          `${given} is a link that leads through a folder that does not exist. Name the file itself.`,
        );
      }
      return {
        path,
        named,
        kind: kind === 'file' || kind === 'folder' || kind === 'missing' ? kind : 'special',
        isLink: link === 'yes',
        size: Number(size),
        mode: parseInt(mode, 8),
      };
    },

    read: (path, firstLine, maxBytes) =>
      output(scripts.READ, [path, String(firstLine), String(maxBytes)], maxBytes),

    countLines: async (path) => Number((await output(scripts.COUNT_LINES, [path])).toString()),

    async measure(folder, files) {
      if (files.length === 0) return [];
      const names = files.map((file) => `./${file}`);
      const maxBytes = 2 * names.reduce((sum, name) => sum + Buffer.byteLength(name) + 20, 0);
      const counts = await output(scripts.MEASURE, [folder, ...names], maxBytes);
      const [all, text] = counts.toString().split('\0').map(countsByName);
      return names.map((name) => {
        const count = all?.get(name) ?? 'unreadable';
        return count === 'unreadable' || count === text?.get(name) ? count : 'binary';
      });
    },

    async swap({ path, expected, content, mode, writeId }) {
      const { temporary, lock } = scratchPaths(path, writeId);
      const digests = [expected ?? NO_FILE, contentDigest(content) ?? NO_FILE];
      const args = [path, ...digests, mode?.toString(8) ?? '', temporary, lock];
      const { status, stdout, stderr } = await run(scripts.SWAP, args, { data: content ?? undefined });
      if (status === scripts.CHANGED_STATUS) return null;
      if (status !== 0) throw remoteFault(path, stderr);
      const [digest, split] = stdout.toString().split(' ');
      return { digest: digest ? digestIn(digest) : undefined, isSplit: split !== undefined };
    },

    async readBack({ path, writeId }) {
      const { temporary } = scratchPaths(path, writeId);
      return digestIn((await output(scripts.CANCEL_AND_DIGEST, [path, temporary])).toString());
    },

    async finder() {
      const passes = (script: string) => connection.passes(script, signal);
      if (!(await passes(scripts.HAS_RIPGREP))) return grepFinder(run, await passes(scripts.HAS_PERL_GREP));
      return ripgrepFinder((folder, args, maxBytes) => run(scripts.RIPGREP, [folder, ...args], { maxBytes }));
    },
  };
}

function scratchPaths(path: string, writeId: string) {
  const { lock, temporary } = scratchNames(posix.basename(path), writeId);
  return { lock: posix.join(path, '..', lock), temporary: posix.join(path, '..', temporary) };
}

function digestIn(output: string): Digest {
  return output === NO_FILE ? null : output;
}

function countsByName(output: string): Map<string, number> {
  return new Map([...output.matchAll(/^(.*):(\d+)$/gm)].map(([, name = '', count]) => [name, Number(count)]));
}

function remoteFault(path: string, stderr: string): FileError {
  return new FileError(
    `The SSH host could not use ${path}: ${stderr.trim().split('\n').at(-1) || 'it gave no reason'}`,
  );
}
