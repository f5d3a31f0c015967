import type { Action, Arguments } from '../contracts/tool';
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
  const hash = (what: unknown) => journal.operationKey([name, what]);
  const paths = action.paths?.map(({ path }) => path);
  const wholeKey = hash(action.exclusive?.identity ?? [args, paths]);
  if (!key || action.exclusive) return { key: wholeKey, wholeKey };
  const named = Object.fromEntries(key.map((argument) => [argument, args[argument]]));
  return { key: hash([named, paths]), wholeKey };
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
