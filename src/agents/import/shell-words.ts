// A helper is started with no shell, so what a user expects of one is written as Callkeeper's variables.
import { isTable } from '../../config/jsonc';

/** At the start of a word, or of the value in `NAME=value` or `--option=value`. */
const TILDE = /^([\w-]+=)?~(?=$|[\\/])/;
const HOME = /^([\w-]+=)?(?:~|\$HOME|%USERPROFILE%)(?=$|[\\/])/;
/** A `$` after a letter, or before lower case, is more often part of a password. */
const VARIABLE = /(?<![\w$\\])\$([A-Z_][A-Z\d_]*)\b|\$\{(HOME|PWD)\}|%(USERPROFILE)%/g;
const PLACES: Record<string, string> = { HOME: 'userHome', USERPROFILE: 'userHome', PWD: 'workspaceFolder' };

function expandVariables(text: string): string {
  return text.replace(VARIABLE, (_, plain?: string, braced?: string, windows?: string) => {
    const name = plain ?? braced ?? windows ?? '';
    return `\${${PLACES[name] ?? `env:${name}`}}`;
  });
}

/** One word of a command line, without its quotes. As in a shell, single quotes keep their text as it is. */
export function expandWord(word: string): string {
  return word
    .replace(TILDE, '$1$${userHome}')
    .replace(
      /'([^']*)'|"([^"]*)"|([^'"]+)/g,
      (_, single?: string, double?: string, bare?: string) => single ?? expandVariables(double ?? bare ?? ''),
    );
}

/** A README's server, with `home` in each text that starts with `~` or `$HOME`. */
export function withHomeExpanded(value: unknown, home: string): unknown {
  if (typeof value === 'string') return value.replace(HOME, (_, option: string = '') => option + home);
  if (Array.isArray(value)) return value.map((item) => withHomeExpanded(item, home));
  if (!isTable(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withHomeExpanded(item, home)]));
}
