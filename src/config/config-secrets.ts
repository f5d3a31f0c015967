// The credentials that a config and an environment hold or refer to, found without starting any helper.
import { unescape as unescapeFromUrl } from 'node:querystring';
import { cachedRead } from '../state/cached-read';
import { isCredential, looksLikeToken } from '../secrets/credentials';
import type { SecretSource } from '../secrets/known-secrets';
import { replaceTokens } from './literal-tokens';
import type { Config } from './schema/config';
import type { HelperConfig } from './schema/helper';
import { expandWithoutSecrets, parseEnvFile, resolvePath, type VariableContext } from './variables';

type Environment = VariableContext['env'];

/** A name that says nothing about its value. */
const UNNAMED = 'value';

/** The credentials among environment variables: whole values, and parts such as the password of a URL. */
export function credentialsInEnvironment(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    if (isCredential(name, value)) return [value];
    // An exported shell function is source code.
    return name.startsWith('BASH_FUNC_') ? [] : credentialsInText(UNNAMED, value);
  });
}

/** A word that only looks random, such as a commit or a folder's name, counts in a helper's `url` alone. */
function credentialsInText(name: string, text: string): string[] {
  const found: string[] = [];
  replaceTokens(name, text, (token, hint) => {
    if (isCredential(hint, token) || (hint === 'url' && looksLikeToken(token)))
      found.push(token, ...(text.includes('://') ? [unescapeFromUrl(token)] : []));
    return '${found}';
  });
  return found;
}

function namedTexts({ env, headers, args, url, oauth }: HelperConfig): [string, string | undefined][] {
  const optionBefore = (index: number) => /^--?([\w-]+)$/.exec(args[index - 1] ?? '')?.[1] ?? UNNAMED;
  return [
    ...Object.entries(env),
    ...Object.entries(headers),
    ...args.map((argument, index): [string, string] => [optionBefore(index), argument]),
    ['url', url],
    ['secret', oauth?.clientSecret],
    ['secret', oauth?.privateKey],
    ['secret', oauth?.assertion],
  ];
}

/** One source for what is written in the config or in `env`, and one for each helper's `envFile`. */
export function secretSourcesOf(
  config: Config,
  folderOf: (helper: string) => string | undefined,
  env: Environment,
): SecretSource[] {
  const credentialsIn = (texts: [string, string | undefined][], folder: string | undefined) =>
    texts.flatMap(([name, text = '']) =>
      credentialsInText(name, expandWithoutSecrets(text, { folder, env })),
    );
  const written = [
    ...credentialsInEnvironment(env),
    ...credentialsIn(Object.entries(config.telemetry.headers), undefined),
  ];
  const envFiles = new Set<string>();
  for (const [name, helper] of Object.entries(config.mcpServers)) {
    const folder = folderOf(name);
    written.push(...credentialsIn(namedTexts(helper), folder));
    if (helper.envFile !== undefined)
      envFiles.add(resolvePath(expandWithoutSecrets(helper.envFile, { folder, env }), folder));
  }
  const sourceOf = (file: string) =>
    cachedRead(file, () => credentialsInEnvironment(parseEnvFile(file) ?? {}), []);
  return [() => written, ...[...envFiles].map(sourceOf)];
}
