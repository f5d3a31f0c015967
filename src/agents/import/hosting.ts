import type { Secrets } from '../../secrets/secrets';
import { compare, type Comparison } from './compare';
import { convert } from './convert';
import type { WrittenHelper } from './helper-tokens';
import type { PlanContext } from './plan-context';
import { SecretNames } from './secret-names';
import { NotPortable } from './server-format';
import type { Source, SourceEntry } from './source';

/** `helper` is the name that the server has here. `reason` continues "It stays in its agent, as". */
export type Hosting =
  { kind: 'hosted'; helper: string } | { kind: 'off' } | { kind: 'stays'; reason: string };

export const UNREADABLE_TOKEN =
  "its token cannot be compared with the one in VS Code's SecretStorage from here. Do this in VS Code";

/** The names among `taken` that an import may have given a server: its own, or with an agent's added. */
export function namesGivenTo(name: string, taken: readonly string[]): string[] {
  return [name, ...taken.filter((other) => other.startsWith(`${name}-`))];
}

/** Whether the difference is only that a stored secret cannot be read by this process. */
export function isUnreadable(comparison: Comparison, secrets: Pick<Secrets, 'storeOf'>): boolean {
  return (
    comparison.kind === 'other credentials' &&
    comparison.pairs.every(
      ([{ name, value }, wanted]) =>
        wanted.value !== undefined && value === undefined && name && secrets.storeOf(name) === 'editor',
    )
  );
}

/** Whether Callkeeper runs an agent's server, as the same account, everywhere that the agent does. */
export function hostingOf(
  source: Source,
  entry: SourceEntry,
  { config, secrets }: Pick<PlanContext, 'config' | 'secrets'>,
): Hosting {
  const names = new SecretNames(secrets);
  let server: WrittenHelper;
  try {
    server = convert(source, entry, names.reference);
  } catch (error) {
    if (error instanceof NotPortable) return { kind: 'stays', reason: error.message };
    throw error;
  }
  if (server.disabled) return { kind: 'off' };

  const isEverywhere = entry.scope === 'user' && entry.project === undefined;
  const userHelpers = Object.entries(config.written('user').settings.mcpServers ?? {});
  const helpers = new Map<string, WrittenHelper>(
    isEverywhere
      ? userHelpers.filter(([, { workspace }]) => !workspace)
      : Object.entries(config.current.mcpServers),
  );
  let reason = 'Callkeeper does not run it';
  for (const name of namesGivenTo(entry.name, [...helpers.keys()])) {
    const helper = helpers.get(name);
    if (!helper || helper.disabled) continue;
    const comparison = compare({ helper, secrets }, { helper: server, secrets: names });
    if (comparison.kind === 'same') return { kind: 'hosted', helper: name };
    if (comparison.kind === 'different') continue;
    reason = isUnreadable(comparison, secrets)
      ? UNREADABLE_TOKEN
      : 'Callkeeper runs it with other credentials';
  }
  return { kind: 'stays', reason };
}
