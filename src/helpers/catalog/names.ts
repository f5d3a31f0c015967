import { sha256 } from '../../text/sha256';

/** Agents add a prefix of their own, and cap the whole at 64. */
const LONGEST = 48;
const DIGEST = 6;
const SHORTEST_TOOL = 20;

// With no `__` inside it and no `_` at its end, the first `__` of a name is where the helper's part ends.
const PLAIN_HELPER = /^[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*$/;
const UNSAFE = /[^A-Za-z0-9_-]+/g;
const ALTERED = new RegExp(`^(.{0,${LONGEST}}?)__.{0,${LONGEST}}_[0-9a-f]{${DIGEST}}$`);

/**
 * The name by which agents, rules and grants know a helper's tool or prompt. It depends on nothing
 * else in the catalog, so it never changes; a name that had to be altered ends in a digest.
 */
export function offeredName(helper: string, own: string): string {
  const plain = `${helper}__${own}`;
  const [safeHelper, safeOwn] = [helper.replace(UNSAFE, '_'), own.replace(UNSAFE, '_')];
  if (plain.length <= LONGEST && PLAIN_HELPER.test(helper) && safeOwn === own) return plain;

  const digest = sha256(JSON.stringify([helper, own])).slice(0, DIGEST);
  const room = LONGEST - DIGEST - '___'.length;
  const prefix = safeHelper.slice(
    0,
    Math.max(room - safeOwn.length, Math.min(helper.length, room - SHORTEST_TOOL)),
  );
  return `${prefix}__${safeOwn.slice(0, room - prefix.length)}_${digest}`;
}

/** Whether `offeredName` can give this name to something of this helper's. */
export function mayBeNameOf(helper: string, name: string): boolean {
  if (name.startsWith(`${helper}__`)) return true;
  const prefix = ALTERED.exec(name)?.[1];
  return prefix !== undefined && helper.replace(UNSAFE, '_').startsWith(prefix);
}
