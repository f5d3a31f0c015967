import { homedir } from 'node:os';
import { isAbsolute, posix, relative, resolve, sep } from 'node:path';
import { isOnForeignShare } from '../../fs/shares';
import { fromPosixSpelling, isInside, isSamePath } from '../../fs/paths';
import type { Config } from '../../config/schema/config';
import type { Session } from '../../contracts/session';
import type { TouchedPath } from '../../contracts/tool';
import type { Workdir, Workdirs } from '../workdirs';
import { type Boundaries, type Placement } from './boundaries';
import type { Disk, PathInfo } from './disk/disk';
import type { Disks } from './disk/disks';
import { FileError } from './file-error';
import { normalise, parseAddress, type SshHost } from './ssh/address';

type Access = TouchedPath['access'];

/** A path that has been looked up on its disk. */
export interface Target extends PathInfo, Placement {
  readonly host: SshHost | undefined;
  /** Its real path, or its `ssh://` address. */
  readonly address: string;
  /** How a result names it: relative to the session's folder where it can be. */
  readonly shown: string;
  readonly disk: Disk;
  /** Whether the editor has unsaved changes to it. */
  isUnsaved(): boolean;
}

/** A path from an agent, resolved for approval. */
export interface ResolvedPath {
  readonly touched: TouchedPath;
  /** Undefined when its host may not be contacted before approval. */
  readonly target: Target | undefined;
  /** Looks it up again, and throws if it no longer leads where it did. */
  confirm(signal?: AbortSignal): Promise<Target>;
}

interface Location {
  readonly host?: SshHost;
  readonly path: string;
}

interface Options {
  readonly disks: Disks;
  readonly boundaries: Boundaries;
  readonly workdirs: Workdirs;
  readonly config: () => Config;
  readonly isUnsaved: (path: string) => boolean;
}

/** Turns the paths that agents give into the files that they really are. */
export class Locator {
  constructor(private readonly options: Options) {}

  async claim(given: string, session: Session, access: Access): Promise<ResolvedPath> {
    const { disks, boundaries, workdirs } = this.options;
    const workdir = workdirs.of(session);
    const location = locationOf(given, workdir);
    const lookUp = (signal?: AbortSignal) => this.lookUp(location, access, workdir, signal);
    const mayLook = location.host ? disks.mayContact(location.host) : !isOnForeignShare(location.path);
    const target = mayLook ? await lookUp() : undefined;
    const { place } =
      target ?? (await boundaries.judge({ path: location.path, named: location.path }, access, true));
    const address = target?.address ?? addressOf(location);

    const confirm = async (signal?: AbortSignal) => {
      const now = await lookUp(signal);
      const same = target ? now.address === address : this.decisionHolds(address, now, access);
      if (same && now.place === place) return now;
      throw new FileError(
        `${address} leads to ${now.address}, which is not the path that was approved. ` +
          'Send the same call again, to have that path judged.',
      );
    };
    const named = addressOf(location);
    return {
      touched: { path: address, ...(named !== address && { named }), access, place },
      target,
      confirm,
    };
  }

  /** Looks up an address for the user, who needs no approval. */
  find(address: string): Promise<Target> {
    return this.lookUp(locationOf(address, { local: homedir() }), 'write');
  }

  private async lookUp(
    location: Location,
    access: Access,
    workdir?: Workdir,
    signal?: AbortSignal,
  ): Promise<Target> {
    const { host } = location;
    const disk = this.options.disks.diskOf(host, signal);
    const entry = await disk.inspect(location.path);
    const placement = await this.options.boundaries.judge(entry, access, host !== undefined);
    const address = addressOf({ host, path: entry.path });
    const base = workdir?.remote ?? workdir?.local;
    const isBelow =
      base !== undefined && Boolean(host) === Boolean(workdir?.remote) && isInside(base, address);
    const shown = isBelow ? relative(base, address).replaceAll(sep, '/') || '.' : address;
    const isUnsaved = () => !host && [entry.path, entry.named].some((path) => this.options.isUnsaved(path));
    return { ...entry, ...placement, host, address, shown, disk, isUnsaved };
  }

  /**
   * A path on an SSH host or a share is approved before it can be looked up. Says whether that also covers where it really leads.
   */
  private decisionHolds(judged: string, { address, path, named, host }: Target, access: Access): boolean {
    const { default: fallback, rules } = this.options.config().approvals;
    const nobodyWasAsked = fallback === 'allow' && rules.every(({ decision }) => decision !== 'ask');
    const isDirect = host ? path === named : isSamePath(path, named);
    return (isDirect || nobodyWasAsked) && !this.options.boundaries.isStricter(judged, address, access);
  }
}

function locationOf(given: string, { local, remote }: Workdir): Location {
  const address = parseAddress(given);
  if (address) return address;
  const isHome = /^~([\\/]|$)/.test(given);
  const base = remote === undefined || isAbsolute(given) ? undefined : parseAddress(remote);
  if (base) return { host: base.host, path: normalise(isHome ? `/${given}` : posix.join(base.path, given)) };
  return {
    path: isHome ? resolve(homedir(), `.${given.slice(1)}`) : resolve(local, fromPosixSpelling(given)),
  };
}

function addressOf({ host, path }: Location): string {
  return (host?.origin ?? '') + path;
}

export function refuseSealed(target: Target | undefined): void {
  if (!target?.sealed) return;
  throw new FileError(
    `${target.address} is in Callkeeper's state folder, which holds secrets and keys. ` +
      'No file tool reads it or changes it, even with approval. Use read_output for the log of a job.',
  );
}

/** Says what a path is, where a file or folder of another kind was needed. */
export function wrongKind({ kind, address }: Target): FileError {
  const about = {
    missing: /[*?|{]/.test(address)
      ? 'does not exist: path is one file or folder, not a glob or a list. View a folder with pattern, such as "docs/**|*.md".'
      : 'does not exist. To find a file, view a folder with pattern. text_editor creates new files.',
    folder: 'is a folder. Name a file in it.',
    file: 'is a file. Name a folder.',
    special: 'is a device, pipe or socket, which the file tools do not open.',
  };
  return new FileError(`${address} ${about[kind]}`);
}

/** Says that a file is not text that can be shown, with the likeliest cure. */
export function describeBinary({ shown, size }: Target, head: Buffer): string {
  return /^(fffe|feff)/.test(head.toString('hex', 0, 2))
    ? `${shown} is UTF-16 text, which the file tools treat as binary. Convert it to UTF-8 first, as with iconv.`
    : `${shown} is a binary file of ${size} bytes, so it has no lines to show, search or edit.`;
}
