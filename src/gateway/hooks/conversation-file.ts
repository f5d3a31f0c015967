// A hook reads this store too, so it is reached without zod.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../errors/caught';
import { isRunning, type Identity } from '../../processes/process-table';
import { HOME_STORES } from '../../state/stores';
import { sha256 } from '../../text/sha256';
import type { HostAddress } from '../socket/host-cards';

/** One conversation of an agent that has hooks. It is stored, since it outlives a host. */
export interface StoredConversation {
  readonly agent: string;
  /** The session's id is a hash of this. The agent's `connect` has the same one. */
  readonly secret: string;
  /** The workspace that it stays with, wherever the agent goes. */
  readonly folders: readonly string[];
  /** The folder that Callkeeper's tools last followed it to. */
  readonly folder: string;
  readonly process?: Identity;
  /** The host that last heard from it. */
  readonly host?: HostAddress;
  /** Set from the end of its turn, or from a question in its own prompt, until it is heard from again. */
  readonly waiting?: { readonly after: 'turn' | 'prompt'; readonly since: number };
  /** The file that tells whether the user said no at its own prompt. */
  readonly transcript?: string;
}

export function conversationKey(agent: string, session: string): string {
  return `${agent}-${/^[\w-]{1,64}$/.test(session) ? session : sha256(session)}`;
}

export function storedConversation(home: string, key: string): StoredConversation | undefined {
  const file = join(home, HOME_STORES.conversations, `${key}.json`);
  return orNothing(() => (JSON.parse(readFileSync(file, 'utf8')) as { value: StoredConversation }).value);
}

/** Undefined unless its agent is known to run still. */
export function runningConversation(home: string, key: string): StoredConversation | undefined {
  const stored = storedConversation(home, key);
  return stored?.process && isRunning(stored.process) ? stored : undefined;
}
