import type { UnacceptedHelper } from '../../config/pending';
import type { Helper } from '../helper';
import { mayBeNameOf, offeredName } from './names';
import type { HelperStatus } from '../lifecycle/status';

/**
 * A tool or prompt that may belong to a helper whose catalog has not been read yet. An agent that kept its
 * list from an earlier host can ask for one.
 */
export interface PendingTool {
  /** As it would be offered. */
  readonly name: string;
  readonly helper: string;
  /** Starts the helper. Resolves once it has given its catalog, or has failed to. */
  listed(): Promise<unknown>;
  /** What to tell the agent if the helper has still given none. */
  whyUnavailable(): string | undefined;
}

/** `only` is set for an agent connected to a single helper, which uses that helper's unprefixed names. */
export function pendingToolOf(
  unread: readonly Helper[],
  asked: string,
  only?: string,
): PendingTool | undefined {
  const name = only === undefined ? asked : offeredName(only, asked);
  const owners = unread.filter(({ context }) =>
    only === undefined ? mayBeNameOf(context.name, name) : context.name === only,
  );
  const [first] = owners;
  if (!first) return undefined;
  return {
    name,
    helper: first.context.name,
    listed: () => Promise.all(owners.map((helper) => helper.listed())),
    whyUnavailable: () => absenceOf(first.status()),
  };
}

/** A tool that may belong to a helper whose config waits for the user. */
export function unacceptedToolOf(
  all: readonly UnacceptedHelper[],
  asked: string,
  only?: string,
): PendingTool | undefined {
  const owner = all.find(({ helper }) => (only === undefined ? mayBeNameOf(helper, asked) : helper === only));
  if (!owner) return undefined;
  const { helper, file } = owner;
  return {
    name: only === undefined ? asked : offeredName(only, asked),
    helper,
    listed: () => Promise.resolve(),
    whyUnavailable: () =>
      `Not run: the settings of the helper ${helper}, in ${file}, wait for the user's acceptance. ` +
      'Ask the user to accept them in VS Code, or with "callkeeper accept". Then list the tools again.',
  };
}

function absenceOf({ name, state, toolCount }: HelperStatus): string | undefined {
  const helper = `Not run: the helper ${name}`;
  if (state.kind === 'starting') return `${helper} is still starting. Send this again in a few seconds.`;
  if (toolCount !== undefined || !('cause' in state)) return undefined;
  return `${helper} cannot be used. ${[state.cause, state.fix].filter(Boolean).join(' ')} Tell the user.`;
}
