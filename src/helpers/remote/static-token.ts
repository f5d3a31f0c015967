import type { HelperConfig } from '../../config/schema/helper';
import { REFERENCE } from '../../config/variables';
import { isCredentialName } from '../../secrets/credentials';
import { notSent, type HelperFault } from '../client/fault';
import type { Challenge } from './oauth';

/**
 * The fault for a refusal, if what was refused is a token from the helper's config. Signing in would not help
 * then. `written` is the config before its variables are filled in.
 */
export function refusedStaticToken(
  written: HelperConfig,
  resource: string,
  challenge: Challenge,
): HelperFault | undefined {
  const found = staticTokenIn(written, challenge);
  if (!found) return undefined;
  const { place, text } = found;
  const reference = [...text.matchAll(REFERENCE)].at(-1)?.[1] ?? '';
  const [, kind, name] = /^(?:(secret|input|env):)?([\w.-]+)/.exec(reference) ?? [];
  const isSecret = kind === 'secret' || kind === 'input';
  const source = name ? `, from the ${isSecret ? 'secret' : 'environment variable'} ${name}` : '';
  const how = isSecret
    ? `run "Callkeeper: Set Secret" in VS Code, or: callkeeper secret set ${name}`
    : name
      ? `set ${name} in the login shell, and restart Callkeeper.`
      : 'edit it in the config.';
  const lacks = challenge.authorization === 'insufficient_scope' ? ' It lacks a scope that is needed.' : '';
  return notSent(`${resource} refused the token in its ${place}${source}.${lacks}`, {
    fix: `The user must replace that token: ${how}`,
    refusedToken: true,
  });
}

function staticTokenIn({ headers, url = '', oauth }: HelperConfig, { resourceMetadataUrl }: Challenge) {
  const all = Object.entries(headers).map(([name, text]) => ({ name, text, place: `${name} header` }));
  const authorization = all.find(({ name }) => name.toLowerCase() === 'authorization');
  // A server that offers OAuth may want it as well as a key in another header.
  if (authorization || oauth || resourceMetadataUrl) return authorization;
  return [...all, { name: '', text: url, place: '"url"' }].find(
    ({ name, text }) => isCredentialName(name) || /\$\{(secret|input):/.test(text),
  );
}
