import { join } from 'node:path';
import * as z from 'zod';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';

const LIFETIME_MS = 60 * 60 * 1000;
const OWN_PROGRAM = /(^|[\\/])(callkeeper(\.cmd|\.exe|@.*)?|cli(\.js)?)$/i;
/** The shell may replace such a word, so the user approved whatever it stands for. */
const EXPANDS = /^~|[$`*?]/;

const permitSchema = z.object({
  agent: z.string(),
  approvedAt: z.number(),
  /** The arguments of each `callkeeper` command that was shown and has not run yet. */
  commands: z.array(z.array(z.string())),
});

type Permit = z.infer<typeof permitSchema>;

/**
 * The user's own decisions, such as `accept`, that the user let one call's command give. The host adds a
 * permit when the question is answered, and the CLI uses it up.
 */
export class DecisionPermits {
  private readonly store: JsonFileStore<Permit>;

  constructor(home: string) {
    this.store = new JsonFileStore(join(home, HOME_STORES.decisionPermits), permitSchema);
  }

  /** `commands` are the words of each command of the line that gives a decision. */
  add(callId: string, agent: string, commands: readonly (readonly string[])[], now = Date.now()): void {
    for (const key of this.store.keys()) if (!this.current(key, now)) this.store.delete(key);
    this.store.set(callId, { agent, approvedAt: now, commands: commands.map(ownArguments) });
  }

  /** Uses up the call's permit for these arguments, and returns its agent. Undefined if it has none. */
  use(callId: string, args: readonly string[], now = Date.now()): string | undefined {
    const permit = this.current(callId, now);
    const index = permit?.commands.findIndex((shown) => isAsShown(args, shown)) ?? -1;
    if (!permit || index < 0) return undefined;
    const commands = permit.commands.toSpliced(index, 1);
    if (commands.length > 0) this.store.set(callId, { ...permit, commands });
    else this.store.delete(callId);
    return permit.agent;
  }

  private current(callId: string, now: number): Permit | undefined {
    const permit = this.store.getIfReadable(callId);
    return permit && now - permit.approvedAt <= LIFETIME_MS ? permit : undefined;
  }
}

function ownArguments(words: readonly string[]): string[] {
  return words.slice(words.findIndex((word) => OWN_PROGRAM.test(word)) + 1 || 1);
}

/** Whether a command with these words runs `callkeeper` with `args`. */
export function showsDecision(words: readonly string[], args: readonly string[]): boolean {
  return isAsShown(args, ownArguments(words));
}

/** An expansion may supply a value, but never the name of the command or a flag. */
function isAsShown(args: readonly string[], shown: readonly string[]): boolean {
  return (
    args.length === shown.length &&
    args.every((arg, index) => {
      const word = shown[index] ?? '';
      const flag = /^--[\w-]+=/.exec(word)?.[0];
      if (arg === word) return true;
      return index > 0 && EXPANDS.test(word) && (flag ? arg.startsWith(flag) : !arg.startsWith('-'));
    })
  );
}
