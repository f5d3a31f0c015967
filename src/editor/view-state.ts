// The choices of view that the editor keeps in VS Code's `workspaceState`.
import type { Memento } from 'vscode';
import * as z from 'zod';

const VERSION = 1;

/** One key. What a later release wrote, or what is damaged, reads as nothing. */
function viewState<Value>(key: string, schema: z.ZodType<Value>) {
  const versioned = z.object({ version: z.literal(VERSION), value: schema }).transform(({ value }) => value);
  // Release 0.1.0 stored the value alone.
  const stored = versioned.or(schema);
  return {
    read: (state: Pick<Memento, 'get'>): Value | undefined => stored.safeParse(state.get(key)).data,
    write: (state: Pick<Memento, 'update'>, value: Value) => state.update(key, { version: VERSION, value }),
  };
}

const layoutSchema = z.enum(['sessions', 'activity']);
export type Layout = z.infer<typeof layoutSchema>;

export const CALLS_LAYOUT = viewState('callkeeper.calls.layout', layoutSchema);

export const FOLLOWED_JOB = viewState(
  'callkeeper.followedJob',
  z.object({ id: z.string(), isInView: z.boolean() }),
);

/** For each session, up to when the user has acknowledged it. */
export const SEEN_SESSIONS = viewState('callkeeper.attention.seenSessions', z.record(z.string(), z.number()));
