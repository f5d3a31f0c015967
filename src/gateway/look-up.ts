import { holdSeconds } from '../calls/foreground';
import { mayBeNameOf } from '../helpers/names';
import type { HelperState } from '../helpers/status';
import { unlessAborted } from '../helpers/waiting';
import type { Signal } from '../tools/signal';
import type { Serving } from './agent-server';

// An agent may have kept its lists from an earlier host, and ask for something before any catalog is known here.

export interface Wanted<Found> {
  readonly find: () => Found | undefined;
  /** A tool's or a prompt's, which shows its helper. A URI may be any helper's. */
  readonly name?: string;
  readonly signal: Signal;
  readonly receivedAt?: number;
}

/** Waits for the helpers that may have it and have yet to say so, for as long as a call may be held. */
export async function lookUp<Found>(serving: Serving, wanted: Wanted<Found>): Promise<Found | undefined> {
  const { helpers, config } = serving.parts;
  const { find, name, signal, receivedAt = Date.now() } = wanted;
  const looks = candidates(serving, name).map(async (helper) => {
    await helpers.catalogOf(helper, receivedAt + holdSeconds(config(), helper) * 1000 - Date.now());
    if (find() === undefined) throw new Error(`${helper} does not have it.`);
  });
  await unlessAborted(signal, Promise.any(looks)).catch(() => undefined);
  return find();
}

/** What to tell the agent if a name was not found because its helper has given no catalog. */
export function absenceOf(serving: Serving, name: string): string | undefined {
  const owners = candidates(serving, name);
  const owner = serving.parts.helpers
    .status()
    .find((helper) => helper.toolCount === undefined && owners.includes(helper.name));
  const standing = owner && standingOf(owner.state);
  return standing && `Not run: the helper ${owner.name} ${standing}`;
}

function candidates({ parts, peer: { session } }: Serving, name: string | undefined): string[] {
  return Object.keys(parts.config().mcpServers).filter((helper) =>
    session.helper === undefined ? name === undefined || mayBeNameOf(helper, name) : session.sees(helper),
  );
}

function standingOf(state: HelperState): string | undefined {
  if (state.kind === 'starting') return 'is still starting. Send this again in a few seconds.';
  if (!('cause' in state)) return undefined;
  return `cannot be used. ${[state.cause, state.fix].filter(Boolean).join(' ')} Tell the user.`;
}
