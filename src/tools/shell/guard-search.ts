import { posix } from 'node:path';
import { hasOption, optionValues, readOptions, type Options } from '../../bash/options';
import type { AnalyzedCommand } from '../../bash/analysis';
import { HOLE, isLiteral, literalWord, programName, type Word } from '../../bash/words';

const GREP_OPTIONS = {
  short: 'A:B:C:D:d:e:f:m:',
  long: 'regexp: file: include: exclude: exclude-dir: context: after-context: before-context: max-count:',
  anywhere: true,
};
/** The most that view takes. */
const MAX_CONTEXT = 100;
const MAX_VIEW_CALLS = 10;
const BEYOND_VIEW = 'v invert-match L files-without-match f file z V version help'.split(' ');

/** The arguments of the `view` calls that replace a grep, one for each path. Empty if none can. */
export function viewCallsFor({ words: [program, ...args], remote, input }: AnalyzedCommand): object[] {
  const name = programName(program?.text ?? '');
  if (!/^[ef]?grep$/.test(name) || input) return [];
  const options = readOptions(args, GREP_OPTIONS);
  const given = optionValues(options, 'e', 'regexp');
  const patterns = given.length > 0 ? given : options.operands.slice(0, 1);
  const paths = options.operands.slice(given.length > 0 ? 0 : 1);
  if (patterns.length === 0 || args.some(needsShell) || hasOption(options, ...BEYOND_VIEW)) return [];
  if (paths.length > MAX_VIEW_CALLS) return [];

  const around = optionValues(options, 'A', 'B', 'C', 'context', 'after-context', 'before-context');
  const context = around.reduce((most, { text }) => Math.max(most, Number.parseInt(text) || 0), 0);
  const includes = optionValues(options, 'include').map(({ text }) => text);
  return (paths.length > 0 ? paths : [literalWord('.')]).map((path) => ({
    ...placeOf(path, remote),
    ...searchOf(name, patterns, options),
    ...(includes.length > 0 && { pattern: includes.length > 1 ? `{${includes.join()}}` : includes[0] }),
    ...(context > 0 && { context: Math.min(context, MAX_CONTEXT) }),
  }));
}

/** view takes globs, but knows no other expansion. */
function needsShell(word: Word): boolean {
  return !isLiteral(word) && ['$', '`', '<(', HOLE].some((mark) => word.text.includes(mark));
}

function placeOf(word: Word, remote: string | undefined): { path: string; pattern?: string } {
  const segments = word.text.split('/');
  const glob = isLiteral(word) ? -1 : segments.findIndex((segment) => /[*?[{]/.test(segment));
  const local = glob < 0 ? word.text : segments.slice(0, glob).join('/') || (glob === 0 ? '.' : '/');
  const onRemote = /^[/~]/.test(local) ? posix.join('/', local) : posix.join('/~', local);
  const path = remote === undefined ? local : `ssh://${remote}${onRemote}`;
  return glob < 0 ? { path } : { path, pattern: segments.slice(glob).join('/') };
}

function searchOf(program: string, patterns: Word[], options: Options): { content: string; regex?: true } {
  const fixed = program === 'fgrep' || hasOption(options, 'F', 'fixed-strings');
  const extended = program === 'egrep' || hasOption(options, 'E', 'P', 'extended-regexp', 'perl-regexp');
  const expressions = patterns.map(({ text }) => (fixed ? escaped(text) : extended ? text : fromBasic(text)));
  let content = expressions.join('|');
  if (hasOption(options, 'x', 'line-regexp')) content = `^(?:${content})$`;
  else if (hasOption(options, 'w', 'word-regexp')) content = `\\b(?:${content})\\b`;
  if (hasOption(options, 'i', 'ignore-case')) content = `(?i)${content}`;
  const plain = patterns[0]?.text ?? '';
  return content === escaped(plain) ? { content: plain } : { content, regex: true };
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** In a basic expression these characters are operators only after a backslash: the reverse of view's. */
function fromBasic(expression: string): string {
  return expression.replace(/\[\^?\]?[^\]]{0,200}\]|\\.|[+?(){}|]/gs, (token) => {
    if (token.length === 1) return `\\${token}`;
    if (/^\\[<>]$/.test(token)) return '\\b';
    return /^\\[+?(){}|]$/.test(token) ? token.slice(1) : token;
  });
}
