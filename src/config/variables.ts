import { parse as parseEnv } from 'dotenv';
import { homedir } from 'node:os';
import { basename, join, resolve, sep } from 'node:path';
import { variableIn } from '../text/variable-names';
import type { HelperConfig } from './schema/helper';
import { isSecretName, type Secrets } from '../secrets/secrets';
import { readText } from './text-file';

export interface VariableContext {
  folder: string | undefined;
  env: Readonly<Record<string, string | undefined>>;
  secrets: Pick<Secrets, 'require'>;
}

/** `${...}`, or the escape `$${`, which stands for a literal `${`. */
export const REFERENCE = /\$\$\{|\$\{([^{}]*)\}/g;
// VS Code's snippets ask for a token as an input.
const SECRET = /^(?:secret|input):(.*)$/s;
const ENVIRONMENT = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;

const PATH_VARIABLES = new Map<string, (folder: string | undefined) => string | undefined>([
  ['workspaceFolder', (folder) => folder],
  ['workspaceFolderBasename', (folder) => folder && basename(folder)],
  ['userHome', () => homedir()],
  ['pathSeparator', () => sep],
  ['/', () => sep],
]);

export function isPathVariable(reference: string): boolean {
  return PATH_VARIABLES.has(reference);
}

/** Fills in variables in one pass: what a variable holds is never expanded again. */
export async function expandText(text: string, owner: string, context: VariableContext): Promise<string> {
  const values: string[] = [];
  for (const [whole, name] of text.matchAll(REFERENCE)) {
    values.push(name === undefined ? '${' : ((await valueOf(name, owner, context)) ?? whole));
  }
  return text.replace(REFERENCE, () => values.shift() ?? '');
}

/** Fills in places and environment variables. Secrets, and variables that have no value, stay as written. */
export function expandWithoutSecrets(
  text: string,
  { folder, env }: Omit<VariableContext, 'secrets'>,
): string {
  return text.replace(REFERENCE, (whole, reference?: string) => {
    if (reference === undefined || SECRET.test(reference)) return whole;
    const place = PATH_VARIABLES.get(reference);
    const [, name = '', fallback] = ENVIRONMENT.exec(reference) ?? [];
    return (place ? place(folder) : variableIn(env, name) || fallback) ?? whole;
  });
}

async function valueOf(reference: string, owner: string, { folder, env, secrets }: VariableContext) {
  const secret = SECRET.exec(reference)?.[1];
  if (secret !== undefined) {
    if (isSecretName(secret)) return secrets.require(secret, owner);
    throw new Error(`${owner} uses \${${reference}}, but a secret's name has only letters, digits and _ . -`);
  }
  const pathVariable = PATH_VARIABLES.get(reference);
  if (pathVariable) {
    const value = pathVariable(folder);
    if (value === undefined) throw new Error(`${owner} uses \${${reference}}. Open a folder to use it.`);
    return value;
  }
  const [, name, fallback] = ENVIRONMENT.exec(reference) ?? [];
  if (name === undefined) return undefined;
  const set = variableIn(env, name);
  const value = fallback === undefined ? set : set || fallback;
  if (value === undefined) {
    throw new Error(
      `${owner} needs the environment variable ${name}, which is not set. Set it in your login shell, ` +
        `give a default as \${${name}:-value}, or use \${secret:name}.`,
    );
  }
  return value;
}

/** A helper as it is launched: variables filled in, `cwd` absolute, and `envFile` read into `env`. */
export async function expandHelper(
  name: string,
  helper: HelperConfig,
  context: VariableContext,
): Promise<HelperConfig> {
  const expand = (text: string) => expandText(text, name, context);
  const expandValues = async <Values extends Record<string, string>>(values: Values) => {
    const entries = Object.entries(values).filter(([, value]) => typeof value === 'string');
    const expanded = await Promise.all(entries.map(async ([key, value]) => [key, await expand(value)]));
    return Object.fromEntries(expanded) as Values;
  };
  const path = async (text: string) => resolvePath(await expand(text), context.folder);

  const { envFile, ...result } = helper;
  const fromFile = envFile === undefined ? {} : readEnvFile(name, await path(envFile));
  result.env = { ...fromFile, ...(await expandValues(helper.env)) };
  // A `${NAME}` that is in the helper's own `env` is left for sh or mcp-remote to expand, which keeps its
  // value off the command line.
  const escapeOwnEnv = (text: string) =>
    text.replace(REFERENCE, (whole, key?: string) =>
      key && Object.hasOwn(result.env, key) ? `$${whole}` : whole,
    );
  result.args = await Promise.all(helper.args.map((argument) => expand(escapeOwnEnv(argument))));
  result.headers = await expandValues(helper.headers);
  if (helper.command !== undefined) result.command = expandTilde(await expand(helper.command));
  if (helper.url !== undefined) result.url = await expand(helper.url);
  if (helper.cwd !== undefined) result.cwd = await path(helper.cwd);
  if (helper.oauth)
    result.oauth = { ...helper.oauth, ...(await expandValues(helper.oauth as Record<string, string>)) };
  return result;
}

export function resolvePath(path: string, folder: string | undefined): string {
  return resolve(folder ?? homedir(), expandTilde(path));
}

function expandTilde(path: string): string {
  return /^~([\\/]|$)/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** Its values are taken literally: the user accepted the config, and never saw this file. */
export function parseEnvFile(file: string): Record<string, string> | undefined {
  const text = readText(file);
  return text === undefined ? undefined : parseEnv(text);
}

function readEnvFile(owner: string, file: string): Record<string, string> {
  const variables = parseEnvFile(file);
  if (!variables) throw new Error(`${owner} needs its envFile ${file}. Create it, or remove "envFile".`);
  return variables;
}

/** The names of the secrets that a helper's settings refer to. */
export function secretsNamedIn(helper: object): string[] {
  const references = [...JSON.stringify(helper).matchAll(REFERENCE)];
  const names = references.flatMap(([, reference = '']) => SECRET.exec(reference)?.[1] ?? []);
  return [...new Set(names)].filter(isSecretName);
}

/** The secrets and environment variables that a text would read, in words. */
export function privateVariablesIn(text: string): string[] {
  const found = [...text.matchAll(REFERENCE)].flatMap(([, reference = '']) => {
    const secret = SECRET.exec(reference)?.[1];
    if (secret !== undefined) return [`secret ${JSON.stringify(secret)}`];
    const name = PATH_VARIABLES.has(reference) ? undefined : ENVIRONMENT.exec(reference)?.[1];
    return name === undefined ? [] : [`environment variable ${name}`];
  });
  return [...new Set(found)];
}
