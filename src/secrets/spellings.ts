import { escape as escapeForUrl, unescape as unescapeFromUrl } from 'node:querystring';
import { isCredential } from './credentials';

/** A shorter secret is not masked: it would turn up by chance, and the mask would give it away. */
export const SHORTEST_SECRET = 4;
/** The base64 of a shorter secret has too few characters that do not depend on its neighbours. */
const SHORTEST_IN_BASE64 = 10;

const AFTER_SCHEME = /^(?:Bearer|Basic|Token)\s+(\S+)$/i;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,200}:([^\s/]{1,500})@/;
const JSON_FIELD = /"([\w-]{1,64})"\s*:\s*"([^"\\]+(?:\\.[^"\\]*)*)"/g;
const LINE_OF_KEY = /^[\w+/=]{16,}$/;

/** Every text that would give a secret away: the secret and its secret parts, in each usual encoding. */
export function spellingsOf(secret: string): string[] {
  return partsOf(secret)
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .flatMap((part) => [part, JSON.stringify(part).slice(1, -1), ...inUrl(part), ...inBase64(part)]);
}

/** Programs print such parts alone, and `view` puts an id between the lines of a private key. */
function partsOf(secret: string): string[] {
  const whole = secret.trim();
  const inner = AFTER_SCHEME.exec(whole)?.[1] ?? URL_PASSWORD.exec(whole)?.[1];
  const fields = whole.startsWith('{') ? [...whole.matchAll(JSON_FIELD)] : [];
  return [
    whole,
    ...(inner === undefined ? [] : [inner, unescapeFromUrl(inner)]),
    ...fields.flatMap(([, name = '', value = '']) => (isCredential(name, value) ? partsOf(value) : [])),
    ...whole.split(/\r?\n|\\n/).filter((line) => LINE_OF_KEY.test(line)),
  ];
}

function inUrl(text: string): string[] {
  // Escaping throws on half a surrogate pair, which a round trip through UTF-8 replaces.
  return [escapeForUrl(Buffer.from(text).toString())];
}

/** Base64 encodes three bytes at a time, so a secret inside a longer text has three possible forms. */
function inBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  if (bytes.length < SHORTEST_IN_BASE64) return [];
  return [0, 1, 2].map((skipped) => {
    const rest = bytes.subarray(skipped);
    return rest.toString('base64').slice(0, Math.floor((rest.length * 4) / 3));
  });
}
