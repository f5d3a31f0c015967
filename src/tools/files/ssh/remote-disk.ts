import { posix } from 'node:path';
import {
  contentDigest,
  scratchNames,
  type Digest,
  type Disk,
  type PathInfo,
  type Finder,
  type Measure,
  type Swap,
  type SwapResult,
} from '../disk/disk';
import { Ripgrep } from '../disk/ripgrep';
import { FileError } from '../file-error';
import type { SshCommand, SshConnection } from './connection';
import { RemoteGrep } from './remote-grep';
import * as scripts from './scripts';

const NO_FILE = 'none';

type Extras = Pick<SshCommand, 'data' | 'maxBytes'>;

export class RemoteDisk implements Disk {
  constructor(
    private readonly connection: SshConnection,
    private readonly signal: AbortSignal,
  ) {}

  async inspect(given: string): Promise<PathInfo> {
    const fields = (await this.output(scripts.INSPECT, [given])).toString().split('\0');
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
  }

  read(path: string, firstLine: number, maxBytes: number): Promise<Buffer> {
    return this.output(scripts.READ, [path, String(firstLine), String(maxBytes)], { maxBytes });
  }

  async countLines(path: string): Promise<number> {
    return Number((await this.output(scripts.COUNT_LINES, [path])).toString());
  }

  async measure(folder: string, files: readonly string[]): Promise<Measure[]> {
    if (files.length === 0) return [];
    const names = files.map((file) => `./${file}`);
    const maxBytes = 2 * names.reduce((sum, name) => sum + Buffer.byteLength(name) + 20, 0);
    const output = await this.output(scripts.MEASURE, [folder, ...names], { maxBytes });
    const [all, text] = output.toString().split('\0').map(countsByName);
    return names.map((name) => {
      const count = all?.get(name) ?? 'unreadable';
      return count === 'unreadable' || count === text?.get(name) ? count : 'binary';
    });
  }

  async swap({ path, expected, content, mode, writeId }: Swap): Promise<SwapResult | null> {
    const { temporary, lock } = scratchPaths(path, writeId);
    const digests = [expected ?? NO_FILE, contentDigest(content) ?? NO_FILE];
    const args = [path, ...digests, mode?.toString(8) ?? '', temporary, lock];
    const { status, stdout, stderr } = await this.run(scripts.SWAP, args, { data: content ?? undefined });
    if (status === scripts.CHANGED_STATUS) return null;
    if (status !== 0) throw remoteFault(path, stderr);
    return { digest: stdout.length > 0 ? digestIn(stdout) : undefined };
  }

  async readBack({ path, writeId }: Pick<Swap, 'path' | 'writeId'>): Promise<Digest> {
    return digestIn(
      await this.output(scripts.CANCEL_AND_DIGEST, [path, scratchPaths(path, writeId).temporary]),
    );
  }

  async finder(): Promise<Finder> {
    const passes = (script: string) => this.connection.passes(script, this.signal);
    const run = this.run.bind(this);
    if (!(await passes(scripts.HAS_RIPGREP))) return new RemoteGrep(run, await passes(scripts.HAS_PERL_GREP));
    return new Ripgrep((folder, args, maxBytes) => run(scripts.RIPGREP, [folder, ...args], { maxBytes }));
  }

  private run(script: string, args: readonly string[], extras?: Extras) {
    return this.connection.run({ script, args, signal: this.signal, ...extras });
  }

  private async output(
    script: string,
    args: readonly [string, ...string[]],
    extras?: Extras,
  ): Promise<Buffer> {
    const { status, stdout, stderr } = await this.run(script, args, extras);
    if (status !== 0) throw remoteFault(args[0], stderr);
    return stdout;
  }
}

function scratchPaths(path: string, writeId: string) {
  const { lock, temporary } = scratchNames(posix.basename(path), writeId);
  return { lock: posix.join(path, '..', lock), temporary: posix.join(path, '..', temporary) };
}

function digestIn(output: Buffer): Digest {
  return output.toString() === NO_FILE ? null : output.toString();
}

function countsByName(output: string): Map<string, number> {
  return new Map([...output.matchAll(/^(.*):(\d+)$/gm)].map(([, name = '', count]) => [name, Number(count)]));
}

function remoteFault(path: string, stderr: string): FileError {
  return new FileError(
    `The SSH host could not use ${path}: ${stderr.trim().split('\n').at(-1) || 'it gave no reason'}`,
  );
}
