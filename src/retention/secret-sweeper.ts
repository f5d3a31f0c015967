import { basename, join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../errors/caught';
import { pathsIn } from '../fs/listing';
import { runningHost } from '../gateway/socket/host-cards';
import type { KnownSecrets } from '../secrets/known-secrets';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES, WORKSPACE_STORES } from '../state/stores';
import type { WorkspacePaths } from '../state/workspace-paths';
import { allLogs, scrubLogs, sealPlainFiles } from './stored-secrets';

/** Late enough for the start and the agent's first requests to be over. */
const DELAY_MS = 700;
/** File times may be rounded down by this much. */
const CLOCK_TICK_MS = 2000;
const NOTE = 'scrubbed';
/** OAuth tokens come and go. A secret that has dropped out of the note is looked for everywhere again. */
const MOST_NOTED = 1000;

/** When all logs were last scrubbed of each secret, by its keyed hash. The latest come last. */
const noteSchema = z.array(z.tuple([z.string(), z.number()]));

/** Takes secrets out of what every workspace has stored, soon after a host starts and whenever it learns one. */
export class SecretSweeper {
  private readonly notes: JsonFileStore<z.infer<typeof noteSchema>>;
  private sweeping: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly secrets: KnownSecrets,
    private readonly keyedHash: (text: string) => string,
  ) {
    this.notes = new JsonFileStore(join(paths.state, WORKSPACE_STORES.retention), noteSchema);
  }

  start(): void {
    this.secrets.on('change', () => this.schedule());
    this.schedule();
  }

  /** Never rejects: what cannot be done now is tried again on the next run. */
  run(): Promise<void> {
    const sweep = async () => {
      await this.seal();
      await this.scrub();
    };
    return (this.sweeping = this.sweeping.then(sweep).catch(() => undefined));
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (this.closed) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.run();
    }, DELAY_MS).unref();
  }

  /** Another host seals its own workspace or, if it is of 0.1.0, still needs the plain files. */
  private async seal(): Promise<void> {
    const { home, state: own } = this.paths;
    for (const state of await pathsIn(join(home, HOME_STORES.workspaces))) {
      const isOthers = state !== own && (await runningHost(home, basename(state)).catch(() => true));
      if (!isOthers && !this.closed) await sealPlainFiles(home, state).catch(() => undefined);
    }
  }

  /** A new secret is looked for in every log. An older one may be in what another host has written since. */
  private async scrub(): Promise<void> {
    const { home } = this.paths;
    const secrets = this.secrets.current();
    if (secrets.length === 0 || (await allLogs(home)).length === 0 || this.closed) return;
    const startedAt = Date.now() - CLOCK_TICK_MS;
    const note = new Map(this.notes.getIfReadable(NOTE));
    const hashes = new Map(secrets.map((secret) => [secret, orNothing(() => this.keyedHash(secret))]));
    const bySince = new Map<number, string[]>();
    for (const [secret, hash = ''] of hashes) {
      const since = note.get(hash) ?? -Infinity;
      bySince.set(since, [...(bySince.get(since) ?? []), secret]);
    }
    let isComplete = true;
    for (const [since, group] of bySince)
      if (!(await scrubLogs(home, group, { since, isStopped: () => this.closed }))) isComplete = false;
    if (!isComplete || this.closed) return;
    for (const hash of hashes.values()) {
      if (hash === undefined) continue;
      note.delete(hash);
      note.set(hash, startedAt);
    }
    this.notes.set(NOTE, [...note].slice(-MOST_NOTED), { fsync: false });
  }
}
