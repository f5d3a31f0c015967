// The copies of Callkeeper that share one state folder: one in each editor, a checkout, or npm's.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../errors/caught';
import { namesIn } from '../fs/missing';
import type { Runtime } from '../processes/runtime';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';
import { sha256 } from '../text/sha256';

/** An editor keeps each release in a folder of its own, `PUBLISHER.callkeeper-VERSION[-PLATFORM]`. */
const EXTENSION_FOLDER = /^[^.]+\.callkeeper-(?=\d)/;

const storeIn = (home: string) =>
  new JsonFileStore(join(home, HOME_STORES.installations), z.object({ node: z.string(), dist: z.string() }));

/** The releases in one editor share one entry. */
export function rememberInstallation(home: string, { node, dist }: Runtime): void {
  const root = dirname(dist);
  const key = sha256(EXTENSION_FOLDER.test(basename(root)) ? dirname(root) : dist).slice(0, 16);
  const store = storeIn(home);
  const known = store.getIfReadable(key);
  if (known?.node !== node || known.dist !== dist) store.set(key, { node, dist }, { fsync: false });
}

/** Those that have been used, whether or not they are still there. */
export function rememberedInstallations(home: string): Runtime[] {
  const store = storeIn(home);
  return store.keys().flatMap((key) => store.getIfReadable(key) ?? []);
}

/** Those that can run now. They include an update that its editor has installed and not yet started. */
export function usableInstallations(home: string): Runtime[] {
  return rememberedInstallations(home)
    .flatMap(({ node, dist }) =>
      releasesBeside(dist).map((dist) => ({ node: existsSync(node) ? node : process.execPath, dist })),
    )
    .filter(({ dist }) => existsSync(join(dist, 'cli.js')));
}

/** Newest first. The editor lists in `.obsolete` those that it will delete, and renames one to `.vsctmp` as it does. */
function releasesBeside(dist: string): string[] {
  const prefix = EXTENSION_FOLDER.exec(basename(dirname(dist)))?.[0];
  if (!prefix) return [dist];
  const extensions = dirname(dirname(dist));
  const obsolete = orNothing(() =>
    Object.keys(JSON.parse(readFileSync(join(extensions, '.obsolete'), 'utf8')) as object),
  );
  return namesIn(extensions)
    .filter((name) => name.startsWith(prefix) && !name.endsWith('.vsctmp') && !obsolete?.includes(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(extensions, name, 'dist'));
}
