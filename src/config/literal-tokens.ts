import { isCredential, looksLikeToken } from '../secrets/credentials';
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
const WORD = /(?<![\w+.-]|sha\d+:)[\w+.-]{16,}={0,2}/g;

/**
 * Replaces the credentials in a config value: all of it if `name` says that it is one, or else those
 * in a URL, a `name=value` pair or a word of their own. Variables stay as they are.
 */
export function replaceTokens(name: string, text: string, replace: Replace): string {
  const [, scheme = '', whole = ''] = new RegExp(`^(${SCHEME})(.*)$`, 'is').exec(text) ?? [];
  const hasVariables = [...text.matchAll(REFERENCE)].some(([, reference]) => reference !== undefined);
  if (!hasVariables && isCredential(name, whole)) {
    const unescaped = whole.replaceAll('$${', () => '${');
    return scheme + replace(unescaped, name);
  }
  const passes: ((literal: string) => string)[] = [
    (part) =>
      part.replace(URL_PASSWORD, (_, start: string, token: string) => start + replace(token, 'password')),
    (part) => inPairs(part, replace),
    (part) => part.replace(WORD, (word) => (looksLikeToken(word) ? replace(word, name || 'token') : word)),
  ];
  return passes.reduce(betweenVariables, inDefaults(name, text, replace));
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
