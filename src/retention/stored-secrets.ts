// Takes secrets out of what was stored before they were known, or before stores were encrypted.
import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { pathsIn } from '../fs/listing';
import { scrubLog } from '../processes/log/scrub';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { Sealer } from '../secrets/sealer';
import { SecretFinder } from '../secrets/secret-finder';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES, WORKSPACE_STORES as STORES } from '../state/stores';
import { logWrittenAt } from './expiry';

const DONE = 'sealed';

export async function allLogs(home: string): Promise<string[]> {
  const states = await pathsIn(join(home, HOME_STORES.workspaces));
  return (await Promise.all(states.map((state) => pathsIn(join(state, STORES.logs))))).flat();
}

/** Overwrites `secrets` in every workspace's job logs, or those written `since`. False if it missed one. */
export async function scrubLogs(
  home: string,
  secrets: readonly string[],
  { since = -Infinity, isStopped = (): boolean => false } = {},
): Promise<boolean> {
  const finder = new SecretFinder(secrets, 'latin1');
  let isComplete = true;
  for (const log of finder.margin === 0 ? [] : await allLogs(home)) {
    if (isStopped()) return false;
    if ((await logWrittenAt(log)) >= since)
      await scrubLog(log, home, finder).catch(() => (isComplete = false));
  }
  return isComplete;
}

/** Encrypts the jobs, results and undo copies that 0.1.0 stored in plain files. It runs once for a workspace. */
export async function sealPlainFiles(home: string, state: string): Promise<void> {
  const notes = new JsonFileStore(join(state, STORES.retention), z.boolean());
  if (notes.getIfReadable(DONE)) return;
  const sealer = new Sealer(home);
  const seal = (content: unknown) =>
    typeof content === 'string'
      ? { sealed: sealer.seal(Buffer.from(content, 'base64')).toString('base64') }
      : content;
  const copies = new JsonFileStore(join(state, STORES.undoCopies), z.record(z.string(), z.unknown()));
  let count = await rewrite(copies, (copy) => ({
    ...copy,
    before: seal(copy.before),
    after: seal(copy.after),
  }));
  for (const name of [STORES.jobStates, STORES.jobResults])
    count += await rewrite(new SealedFileStore(join(state, name), z.unknown(), home), (value) => value);
  if (count > 0) notes.set(DONE, true);
}

/** Stores each entry again, and keeps its age. A damaged one is left as it is. */
async function rewrite<Value>(
  store: JsonFileStore<Value> | SealedFileStore<Value>,
  change: (value: Value) => Value,
): Promise<number> {
  const keys = store.keys();
  for (const key of keys) {
    const value = store.getIfReadable(key);
    if (value === undefined) continue;
    const { atime, mtime } = statSync(store.file(key));
    store.set(key, change(value));
    utimesSync(store.file(key), atime, mtime);
    await nextTurn();
  }
  return keys.length;
}
