// Agents spell variables in four ways, and each fills in only some of them.

export interface Variable {
  syntax: '${NAME}' | '$NAME' | '%NAME%' | '{kind:NAME}';
  /** What stands between the delimiters, such as `env:HOME` or `PORT:-80`. */
  body: string;
  /** It follows a letter or a digit, as a `$` inside a password does. */
  isInsideWord: boolean;
}

export interface VariableContext {
  /** The key of the server whose value holds the variable. */
  field: 'command' | 'args' | 'env' | 'envFile' | 'cwd' | 'url' | 'headers' | 'oauth';
  /** The server's own `env`, as it is written. */
  ownEnv: Readonly<Record<string, string | null>>;
  environment: Readonly<Record<string, string | undefined>>;
  platform: NodeJS.Platform;
  /** VS Code's `inputs` beside the server. */
  inputs: unknown;
  /** Gives the reference to a secret that the user will be asked for. */
  askFor: (name: string) => string;
}

/** Gives a variable in Callkeeper's syntax, or undefined if its agent passes it on as text. */
export type TranslateVariable = (variable: Variable, context: VariableContext) => string | undefined;

const VARIABLE = /\$\{(?:([^{}]*)\})?|\$([A-Za-z_]\w*)|%(\w+)%|\{((?:env|file):[^{}]*)\}/g;
const SYNTAXES = ['${NAME}', '$NAME', '%NAME%', '{kind:NAME}'] as const;
const NAME_AND_DEFAULT = /^([A-Za-z_]\w*)(:-.*)?$/s;

/** Rewrites a value in Callkeeper's syntax. What its agent would pass on as text stays text. */
export function translateVariables(
  text: string,
  translate: TranslateVariable | undefined,
  context: VariableContext,
): string {
  return text.replace(VARIABLE, (whole, ...rest: unknown[]) => {
    const index = SYNTAXES.findIndex((_, group) => rest[group] !== undefined);
    const syntax = SYNTAXES[index];
    const isInsideWord = /[A-Za-z\d]/.test(text.charAt(Number(rest[SYNTAXES.length]) - 1));
    const translated = syntax && translate?.({ syntax, body: String(rest[index]), isInsideWord }, context);
    return translated ?? (whole.startsWith('${') ? `$${whole}` : whole);
  });
}

/** The name in `env:NAME`. */
export function envName(body: string): string | undefined {
  return /^env:([A-Za-z_]\w*)$/.exec(body)?.[1];
}

export function isSet(name: string, { environment }: VariableContext): boolean {
  return typeof environment[name] === 'string';
}

/**
 * A variable that its agent leaves empty if it is not set. Here a missing variable stops a helper, so one
 * that the server is running without gets an empty default.
 */
export function emptyIfUnset(name: string, context: VariableContext): string {
  return `\${env:${name}${isSet(name, context) ? '' : ':-'}}`;
}

/** `${NAME}`, `${NAME:-default}` or `$NAME`, of an agent that passes on an unset variable as text. */
export function shellStyle({ body, syntax, isInsideWord }: Variable, context: VariableContext) {
  const [, name, fallback] = NAME_AND_DEFAULT.exec(body) ?? [];
  if (name === undefined) return undefined;
  if (fallback) return `\${${body}}`;
  const ownValue = context.field === 'args' ? context.ownEnv[name] : undefined;
  // In `args`, Callkeeper leaves a plain `${NAME}` of the helper's own `env` for the program to fill in.
  if (ownValue && (isSet(name, context) || ownValue.includes(`\${${name}}`))) return `\${env:${name}}`;
  if (isSet(name, context)) return `\${${name}}`;
  // A lower-case name is a shell script's own variable.
  if (name !== name.toUpperCase()) return undefined;
  if (syntax === '${NAME}') return `\${${name}}`;
  return isInsideWord ? undefined : `\${${name}:-$${name}}`;
}
