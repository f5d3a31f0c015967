import { isCredential, isIdentifierName, looksLikeToken } from '../secrets/credentials';
import { hasTokenShape } from '../secrets/token-shapes';
import { REFERENCE } from './variables';

/** Gives the text that takes a token's place. `hint` says what the token is for. */
export type Replace = (token: string, hint: string) => string;

const SCHEME = String.raw`(?:(?:Bearer|Basic|Token)\s+)?`;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)([^\s/]{1,500})(?=@)/g;
const PAIR_NAME = new RegExp(
  String.raw`(?<![\w.-]|://|@)([\w.-]{1,80})["']?(?: = |=|: ?|(?<=--[\w-]+) )["']?${SCHEME}`,
  'gi',
);
const PAIR_VALUE = /[^\s"'&;,]*/y;
/** Stands in for a value, to ask whether any value of a name could be a credential. */
const RANDOM_VALUE = 'a1b2c3d4';
const VARIABLE_OR_WORD = /\$?\$\{[^{}]*\}|(?<![\w+.-]|sha\d+:)[\w+.-]{16,}={0,2}/g;
// These three match the text before a word.
const IN_FILE_PATH =
  /(?:^|[\s"'=,;]|:(?!\/\/))(?:~|\.{1,2}|[A-Za-z]:|file:\/\/|\$\{(?:workspaceFolder|userHome|(?:env:)?HOME)\})?[\\/](?![\\/]{2}|\/)(?:[^\s"'?]*[\\/])?$/;
const AT_REVISION = /(?:[@#]|\/(?:commit|archive|blob|tree|raw)\/|githubusercontent\.com\/\S*)$/;
const AFTER_NAME = /([\w.-]{1,80})["']?(?: = |=|: ?| )["']?$/;

/**
 * Replaces the credentials in a config value: all of it if `name` says that it is one, or else those
 * in a URL, a `name=value` pair or a word of their own. Variables stay as they are.
 */
export function replaceTokens(name: string, text: string, replace: Replace): string {
  const [, scheme = '', whole = ''] = new RegExp(`^(${SCHEME})(.*)$`, 'is').exec(text) ?? [];
  const hasVariables = [...text.matchAll(REFERENCE)].some(([, reference]) => reference !== undefined);
  const unescaped = whole.replaceAll('$${', () => '${');
  if (!hasVariables && isCredential(name, unescaped)) return scheme + replace(unescaped, name);
  const passes: ((literal: string) => string)[] = [
    (part) =>
      part.replace(URL_PASSWORD, (_, start: string, token: string) => start + replace(token, 'password')),
    (part) => inPairs(part, replace),
  ];
  const rest = passes.reduce(betweenVariables, inDefaults(name, text, replace));
  return rest.replace(VARIABLE_OR_WORD, (word, index: number) => {
    if (!looksLikeToken(word)) return word;
    const isPlain =
      !hasTokenShape(word) && isIdentifier(word, name, rest.slice(Math.max(0, index - 300), index));
    return isPlain ? word : replace(word, name || 'token');
  });
}

/** Whether a word that looks random is an id, a hash, a package's name or part of a path. */
function isIdentifier(word: string, name: string, before: string): boolean {
  return (
    isIdentifierName(AFTER_NAME.exec(before)?.[1] ?? (before.includes('://') ? '' : name)) ||
    IN_FILE_PATH.test(before) ||
    (AT_REVISION.test(before) && /^[\da-f]+$/.test(word)) ||
    /^sha\d+-/.test(word) ||
    (/^([a-z\d]{1,10}[-_])+[a-z\d]{1,10}$/.test(word) && /(^|[-_])(mcp|server)([-_]|$)/.test(word))
  );
}

/** For showing a file that may hold tokens. */
export function maskTokens(text: string, name = ''): string {
  return replaceTokens(name, text, () => '***');
}

function inDefaults(outerName: string, text: string, replace: Replace): string {
  return text.replace(REFERENCE, (whole, reference: string = '') => {
    const [, name = '', fallback = ''] = /^(?:env:)?(\w+):-(.+)$/s.exec(reference) ?? [];
    const hidden =
      fallback && replaceTokens(isCredential(outerName, fallback) ? outerName : name, fallback, replace);
    return hidden === fallback ? whole : hidden;
  });
}

function inPairs(text: string, replace: Replace): string {
  let result = '';
  let done = 0;
  for (const { 0: opening, 1: name = '', index } of text.matchAll(PAIR_NAME)) {
    if (index < done || !isCredential(name, RANDOM_VALUE)) continue;
    const start = (PAIR_VALUE.lastIndex = index + opening.length);
    const value = PAIR_VALUE.exec(text)?.[0] ?? '';
    if (!isCredential(name, value) || /^[[{]/.test(value)) continue;
    result += text.slice(done, start) + replace(value, name);
    done = start + value.length;
  }
  return result + text.slice(done);
}

function betweenVariables(text: string, change: (literal: string) => string): string {
  return text
    .split(/(\$?\$\{[^{}]*\})/)
    .map((part, index) => (index % 2 === 0 ? change(part) : part))
    .join('');
}
