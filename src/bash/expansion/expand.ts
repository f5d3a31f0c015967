import type { ParsedScript, Word as WordNode, WordPart } from 'unbash';
import type { Disk } from '../disk';
import { HOLE, literalWord, wordOf, type Word } from '../words';
import { expandBraces } from './braces';
import { expandGlob, unescape } from './globs';

/** A word as the program receives it, or one with a `HOLE` if that is not known. */
export interface Argument extends Word {
  /** One of a glob's several matches, whose order depends on the locale. */
  readonly unordered?: boolean;
}

export interface Expansion {
  readonly folder: string;
  readonly disk: Disk;
  /** An earlier command of the line may have added files. */
  readonly afterChanges?: boolean;
  /** Collects the folders that globs look into, which even `echo ../*` reveals. */
  readonly searched?: Set<string>;
  /** The variables that are expanded. Any other could hold a secret, or change before it is used. */
  readonly variables: Readonly<Record<string, string | undefined>>;
}

const escape = (text: string) => text.replace(/[^\w/]/g, '\\$&');
/** Marks empty quotes, which keep a word alive and a tilde from expanding. No line holds a NUL. */
const QUOTES = '\0';

/** The text of `$(cat <<'EOF' … EOF)`, which is how agents pass a commit message. */
function hereText(script: ParsedScript | undefined): string | undefined {
  const [statement, ...others] = script?.commands ?? [];
  if (statement?.command.type !== 'Command' || others.length > 0) return undefined;
  const { name, prefix, suffix } = statement.command;
  const [input] = suffix;
  if (name?.text !== 'cat' || prefix.length > 0 || suffix.length > 1 || input?.type !== 'HereDoc') {
    return undefined;
  }
  return input.delimiter?.quoted && input.operator === '<<' ? input.body.text.trimEnd() : undefined;
}

/** The part as a pattern: a backslash marks each quoted character, and a `HOLE` what is not known. */
function patternOf(part: WordPart, quoted: boolean, expansion: Expansion): string {
  const joined = (parts: readonly WordPart[], inQuotes: boolean) =>
    parts.map((each) => patternOf(each, inQuotes, expansion)).join('');
  switch (part.type) {
    case 'Literal':
      return quoted ? escape(part.value) : unquoted(part.text);
    case 'SingleQuoted':
      return QUOTES + escape(part.value);
    case 'AnsiCQuoted':
      // Numeric escapes give bytes, which may not be the characters that the parser makes of them.
      return /\\[^ntr\\']/.test(part.text) ? HOLE : QUOTES + escape(part.value);
    case 'DoubleQuoted':
      return QUOTES + joined(part.parts, true);
    case 'Glob':
      return /['"$`]/.test(part.text) ? HOLE : unquoted(part.text);
    case 'BraceExpansion':
      return part.parts ? `{${joined(part.parts, false)}}` : unquoted(part.text);
    case 'SimpleExpansion':
    case 'ParameterExpansion': {
      const [, name = ''] = /^\$\{?([A-Z]+|\?)\}?$/.exec(part.text) ?? [];
      const value = expansion.variables[name];
      return value && (quoted || /^[\w/.@+-]+$/.test(value)) ? QUOTES + escape(value) : HOLE;
    }
    case 'CommandExpansion':
      return quoted ? escape(hereText(part.script) ?? HOLE) : HOLE;
    default:
      return HOLE;
  }
}

function unquoted(text: string): string {
  // Should the parser take an expansion for plain text, it must not pass as known.
  if (/`|\$[\w([{]/.test(text.replace(/\\./gs, (pair) => (pair === '\\\n' ? '' : '-')))) return HOLE;
  return text.replace(/\\./gs, (pair) => (pair === '\\\n' ? '' : pair));
}

function expandTilde(pattern: string, home: string | undefined): string | undefined {
  // Bash also expands a tilde in any word that looks like an assignment.
  if (/^\w+\+?=(.*:)?~/s.test(pattern)) return undefined;
  if (!pattern.startsWith('~')) return pattern;
  return home && /^~(\/|$)/.test(pattern) ? escape(home) + pattern.slice(1) : undefined;
}

/** What Bash makes of one word: braces, tilde, the known variables and globs, in that order. */
export function expandWord(node: WordNode, expansion: Expansion): Argument[] {
  const { folder, disk, variables } = expansion;
  const unknown = [{ text: wordOf(node).text, shape: HOLE }];
  const whole = node.parts
    ? node.parts.map((part) => patternOf(part, false, expansion)).join('')
    : unquoted(node.text);
  if (whole.includes(HOLE))
    return [{ text: wordOf(node).text, shape: unescape(whole).replaceAll(QUOTES, '') }];
  // Braces are expanded first, so `$HOME{a,b}` names the variables HOMEa and HOMEb.
  const bracesVariable = node.text.includes('$') && node.parts?.some(({ type }) => type === 'BraceExpansion');
  const patterns = bracesVariable || disk.exhausted ? undefined : expandBraces(whole);
  if (!patterns || !disk.spend(patterns.length * (1 + whole.length / 256))) return unknown;

  const words: Argument[] = [];
  for (const braced of patterns.filter((pattern) => pattern !== '')) {
    const pattern = expandTilde(braced, variables.HOME)?.replaceAll(QUOTES, '');
    const matches = pattern === undefined ? undefined : expandGlob(pattern, folder, disk, expansion.searched);
    if (pattern === undefined || !matches) return unknown;
    // A program would take a file named `--output=x` for a flag.
    const mayBeFlag = expansion.afterChanges && /^(-.*)?[*?]|^\[./s.test(pattern);
    if (mayBeFlag || matches.some((name) => name.startsWith('-'))) return unknown;
    if (matches.length === 0) words.push(literalWord(unescape(pattern)));
    for (const name of matches) words.push({ ...literalWord(name), unordered: matches.length > 1 });
  }
  return words;
}
