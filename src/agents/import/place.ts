import type { Scope } from '../../config/live-config';
import { compare } from './compare';
import { freeName } from './free-name';
import type { WrittenHelper } from './helper-tokens';
import { isUnreadable, namesGivenTo, UNREADABLE_TOKEN } from './hosting';
import type { ConfigView, SecretsView } from './plan-context';
import type { SecretNames } from './secret-names';
import { NotPortable, type Note } from './server-format';

export interface ImportedHelper {
  name: string;
  scope: Scope;
  helper: WrittenHelper;
  /** The literal tokens that it had, by the names that it now uses for them. */
  secrets: Record<string, string>;
  /** It takes the place of the helper that has its name. */
  isUpdate?: true;
}

interface Options {
  config: ConfigView;
  secrets: SecretsView;
  names: SecretNames;
  /** The helpers that this import has placed so far. */
  placed: readonly ImportedHelper[];
  /** Added to a name that is taken. */
  suffix: string;
  /** Other credentials are a new token for the same server, and not a second account. */
  updatesTokens: boolean;
  note: Note;
}

type Server = Omit<ImportedHelper, 'secrets'>;

/** Names a server so that it neither replaces nor hides another. Throws `NotPortable` if it is already there. */
export function place(server: Server, options: Options): ImportedHelper {
  const { secrets, names, note } = options;
  const existing = existingHelpers(options);
  const taken = existing.map(({ name }) => name);
  const candidates = namesGivenTo(server.name, taken);
  const anySecret = { peek: (name: string) => names.peek(name) ?? secrets.peek(name) };
  const related = existing
    .filter(({ name }) => candidates.includes(name))
    .map((other) => ({
      ...other,
      comparison: compare(
        { helper: other.helper, secrets: anySecret },
        { helper: server.helper, secrets: names },
      ),
    }));

  const same = related.find((other) => other.comparison.kind === 'same' && reachesAsFar(other, server));
  if (same) throw new NotPortable(`it is already there${describePlace(same, server)}`);
  const sameName = related.filter(({ name }) => name === server.name);
  const outdated = options.updatesTokens
    ? sameName.find((other) => other.comparison.kind === 'other credentials' && reachesAsFar(other, server))
    : undefined;
  if (outdated?.comparison.kind === 'other credentials') {
    const { pairs } = outdated.comparison;
    const { name, scope, helper } = outdated;
    const tokens = pairs.flatMap(([{ name }, { value }]) => (name && value ? [[name, value] as const] : []));
    if (pairs.every(([, { value }]) => value === undefined)) throw new NotPortable('it is already there');
    note('it is already there, so its token is replaced');
    // A token that was written out in the config moves to the secret store.
    if (pairs.some(([have]) => !have.name)) {
      const env = server.helper.env && { ...helper.env, ...server.helper.env };
      const headers = server.helper.headers && { ...helper.headers, ...server.helper.headers };
      const merged = { ...helper, ...server.helper, ...(env && { env }), ...(headers && { headers }) };
      return { name, scope, helper: merged, secrets: names.valuesFor(server.helper), isUpdate: true };
    }
    return { name, scope, helper, secrets: Object.fromEntries(tokens), isUpdate: true };
  }
  if (related.some(({ comparison }) => isUnreadable(comparison, secrets)))
    throw new NotPortable(UNREADABLE_TOKEN);

  const clash = sameName.find(
    ({ scope, comparison }) => scope === server.scope || comparison.kind !== 'same',
  );
  const name = clash ? freeName(`${server.name}-${options.suffix}`, taken) : server.name;
  if (clash) {
    const whose =
      clash.scope === server.scope ? 'another' : `a ${clash.scope === 'user' ? 'user-wide' : 'workspace'}`;
    const why = clash.comparison.kind === 'other credentials' ? ' and other credentials' : '';
    note(`${whose} helper has its name${why}, so it is "${name}" here`);
  }
  return { ...server, name, secrets: names.valuesFor(server.helper) };
}

function existingHelpers({ config, placed }: Options): Server[] {
  // With no folder open there is only the user's file.
  const scopes: Scope[] = config.files.length > 1 ? ['workspace', 'user'] : ['user'];
  const written = scopes.flatMap((scope) =>
    Object.entries(config.written(scope).settings.mcpServers ?? {}).map(([name, helper]) => ({
      name,
      scope,
      helper,
    })),
  );
  return [...written, ...placed];
}

/** Whether a helper is offered in every workspace that the server is meant for. */
function reachesAsFar(existing: Server, server: Server): boolean {
  if (existing.scope === 'workspace') return server.scope === 'workspace' || !!server.helper.workspace;
  return !existing.helper.workspace || existing.helper.workspace === server.helper.workspace;
}

function describePlace(existing: Server, server: Server): string {
  const details = [
    existing.name !== server.name && `as "${existing.name}"`,
    existing.scope !== server.scope && `in the ${existing.scope}'s config`,
    existing.helper.disabled && !server.helper.disabled && 'switched off',
  ];
  return details.map((detail) => (detail ? `, ${detail}` : '')).join('');
}
