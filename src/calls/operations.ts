import canonicalize from 'canonicalize';
import { Refusal, type Action, type Arguments } from '../contracts/tool';
import type { Journal } from '../records/journal';
import type { Call } from './call';

export interface Operation {
  /** A keyed hash of what makes two calls the same operation. */
  readonly key: string;
  /** The key that it had before the config named its `key` arguments. */
  readonly wholeKey: string;
}

export function operationOf(
  journal: Journal,
  name: string,
  args: Arguments,
  action: Pick<Action, 'exclusive' | 'paths'>,
  key?: string[],
): Operation {
  const hash = (what: unknown) => journal.operationKey(canonical([name, what]));
  const paths = action.paths?.map(({ path }) => path);
  const wholeKey = hash(action.exclusive?.identity ?? [args, paths]);
  if (!key || action.exclusive) return { key: wholeKey, wholeKey };
  const named = Object.fromEntries(key.map((argument) => [argument, args[argument]]));
  return { key: hash([named, paths]), wholeKey };
}

/** RFC 8785 cannot express half a surrogate pair, as is left of an emoji that was cut, or an infinite number. */
function canonical(value: unknown): string {
  try {
    return canonicalize(value) ?? '';
  } catch (error) {
    const next = 'Look for an emoji that was cut in half or a number that is too large, and send it again.';
    throw new Refusal(`Not run: its arguments are not well formed (${(error as Error).message}). ${next}`);
  }
}

/** The open calls that may have side effects, by operation. */
export class Operations {
  private readonly calls = new Map<string, Set<Call>>();

  add(key: string, call: Call): void {
    const same = this.calls.get(key) ?? new Set();
    this.calls.set(key, same.add(call));
    void call.ended.then(() => {
      same.delete(call);
      if (same.size === 0) this.calls.delete(key);
    });
  }

  /** The first call of the operation that has not ended, and that matches. */
  find(key: string, matches: (call: Call) => boolean): Call | undefined {
    return [...(this.calls.get(key) ?? [])].find((call) => call.state.kind !== 'ended' && matches(call));
  }
}
