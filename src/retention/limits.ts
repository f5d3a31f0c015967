import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Config } from '../config/schema/config';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES, WORKSPACE_STORES } from '../state/stores';

export interface AgeLimits {
  logDays: number;
  undoDays: number;
}

const KEY = 'limits';
const days = z.number().positive().optional();
const overridesSchema = z.object({ logDays: days, undoDays: days });
const acceptedSchema = z.object({
  accepted: z.object({
    jobs: z.object({ logDays: days }).optional(),
    limits: z.object({ undoDays: days }).optional(),
  }),
});

const overridesIn = (state: string) =>
  new JsonFileStore(join(state, WORKSPACE_STORES.retention), overridesSchema);

export function ageLimitsOf({ jobs, limits }: Config): AgeLimits {
  return { logDays: jobs.logDays, undoDays: limits.undoDays };
}

/** Notes where a workspace's limits differ from the user's, since its config may be deleted along with it. */
export function saveLimits(state: string, own: AgeLimits, user: AgeLimits): void {
  const overrides = {
    ...(own.logDays !== user.logDays && { logDays: own.logDays }),
    ...(own.undoDays !== user.undoDays && { undoDays: own.undoDays }),
  };
  if (Object.keys(overrides).length === 0 && !existsSync(state)) return;
  const store = overridesIn(state);
  if (!isDeepStrictEqual(store.get(KEY), overrides)) store.set(KEY, overrides, { fsync: false });
}

/** Undefined if no host has noted the limits of the workspace whose state folder this is. */
export function savedLimits(state: string, user: AgeLimits): AgeLimits | undefined {
  const overrides = overridesIn(state).get(KEY);
  return overrides && { ...user, ...overrides };
}

/** For a workspace with no note: any accepted config may be its own, so the longest limit applies. */
export function longestLimits(home: string, user: AgeLimits): AgeLimits {
  const store = new SealedFileStore(join(home, HOME_STORES.acceptedConfigs), acceptedSchema, home);
  // A damaged entry is not in force in its own workspace either.
  const configs = store.keys().flatMap((key) => store.getIfReadable(key)?.accepted ?? []);
  return {
    logDays: Math.max(user.logDays, ...configs.map(({ jobs }) => jobs?.logDays ?? 0)),
    undoDays: Math.max(user.undoDays, ...configs.map(({ limits }) => limits?.undoDays ?? 0)),
  };
}
