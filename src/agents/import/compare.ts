import { isDeepStrictEqual } from 'node:util';
import { isCredentialName } from '../../secrets/credentials';
import type { Secrets } from '../../secrets/secrets';
import { hideTokens, type WrittenHelper } from './helper-tokens';

/** A helper, and a way to look up the secrets that it names. */
export interface HelperWithSecrets {
  helper: WrittenHelper;
  secrets: Pick<Secrets, 'peek'>;
}

interface Credential {
  /** The secret's name. A token that is written out has none. */
  name?: string;
  /** Absent if it has not been given yet, or cannot be read here. */
  value?: string;
}

export type Comparison =
  | { kind: 'same' | 'different' }
  /** Only credentials differ, or may. Each pair is the helper's and the server's. */
  | { kind: 'other credentials'; pairs: [Credential, Credential][] };

const SECRET = /(?<!\$)\$\{(?:secret|input):([^{}]*)\}/g;
/** Settings that choose whose account a server acts as, though they are no secret. */
const CHOOSES_ACCOUNT =
  /profile|account|user|login|e?mail|tenant|org|team|project|context|config|host|url|uri|endpoint/i;

/**
 * Whether a helper can stand in for an agent's server: it starts the same program as the same account, and
 * offers no tool that the server withholds. Secrets' names do not count, nor do plain settings added since.
 */
export function compare(existing: HelperWithSecrets, server: HelperWithSecrets): Comparison {
  const [have, want] = [withoutCredentials(existing), withoutCredentials(server)];
  const added = [...have.keys()].filter((key) => !want.has(key));
  const isHarmless = (key: string) =>
    /^(env|headers) /.test(key) &&
    !isCredentialName(key) &&
    !CHOOSES_ACCOUNT.test(key) &&
    have.get(key)?.credentials.length === 0;
  if (!added.every(isHarmless) || offersMore(existing.helper, server.helper)) return { kind: 'different' };

  const pairs: [Credential, Credential][] = [];
  for (const [key, wanted] of want) {
    const had = have.get(key);
    if (had && isDeepStrictEqual(filled(had), filled(wanted))) continue;
    if (!had || !isDeepStrictEqual(had.parts, wanted.parts)) return { kind: 'different' };
    wanted.credentials.forEach((credential, index) => {
      const own = had.credentials[index] ?? {};
      if (!isSameCredential(own, credential)) pairs.push([own, credential]);
    });
  }
  return pairs.length === 0 ? { kind: 'same' } : { kind: 'other credentials', pairs };
}

/** A text, cut at its credentials. */
interface CutText {
  parts: string[];
  credentials: Credential[];
}

function withoutCredentials({ helper, secrets }: HelperWithSecrets): Map<string, CutText> {
  const written: string[] = [];
  const hidden = hideTokens(helper, (token) => `\${secret:#${written.push(token) - 1}}`);
  const credentialOf = (name: string): Credential =>
    name.startsWith('#') ? { value: written[Number(name.slice(1))] } : { name, value: secrets.peek(name) };
  const cut = (text: string): CutText => {
    const pieces = text.replace(/\$\{(?:env:)?(\w+)(?::-)?\}/g, '$${$1}').split(SECRET);
    return {
      parts: pieces.filter((_, index) => index % 2 === 0),
      credentials: pieces.filter((_, index) => index % 2 === 1).map(credentialOf),
    };
  };
  const { command, url, cwd, envFile, args = [], env = {}, headers = {}, oauth = {} } = hidden;
  const { clientId, clientSecret } = oauth;
  const texts: (readonly [string, string | undefined])[] = [
    ...Object.entries({ command, url, cwd, envFile, clientId, clientSecret }),
    ...args.map((text, index) => [`args ${index}`, text] as const),
    ...Object.entries(env).map(([name, text]) => [`env ${name}`, text] as const),
    ...Object.entries(headers).map(([name, text]) => [`headers ${name.toLowerCase()}`, text] as const),
  ];
  return new Map(texts.flatMap(([key, text]) => (text === undefined ? [] : [[key, cut(text)]])));
}

/** Equal texts match even if only one of them keeps a part in a secret. */
function filled({ parts, credentials }: CutText): string {
  const valueAt = (index: number) => {
    const { name, value } = credentials[index] ?? { value: '' };
    return value ?? `\${secret:${name}}`;
  };
  return parts.map((part, index) => part + valueAt(index)).join('');
}

function isSameCredential(have: Credential, want: Credential): boolean {
  if (want.value !== undefined) return have.value === want.value;
  // The agent asks for this one too, so all that can match is the name that an import gave it.
  const withoutCount = (name = '') => name.replace(/(-\d+)+$/, '');
  return withoutCount(have.name) === withoutCount(want.name);
}

function offersMore(have: WrittenHelper, want: WrittenHelper): boolean {
  const offers = ({ enabledTools, disabledTools }: WrittenHelper, tool: string) =>
    (enabledTools?.includes(tool) ?? true) && !disabledTools?.includes(tool);
  if (want.enabledTools && !have.enabledTools) return true;
  const named = [...(have.enabledTools ?? []), ...(want.disabledTools ?? [])];
  return named.some((tool) => offers(have, tool) && !offers(want, tool));
}
