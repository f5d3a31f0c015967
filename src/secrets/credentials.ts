import { hasTokenShape } from './token-shapes';

// Names are compared in snake case, without a number or a stage such as `_prod` at their end.
const PASSWORD = String.raw`pass(?:word|wd|phrase)s?|(?:^|_|db|ssh|smtp|require)pass|_pwd?|^pwd`;
const ENDS_IN_PASSWORD = new RegExp(`(?:${PASSWORD})$`);
const ENDS_IN_CREDENTIAL = new RegExp(
  `(?:${PASSWORD}|token|secrets?|secret_id|credentials?|auth(?:_header|_code)?|authorization|bearer|cookies?|apikey|(?:^|_)(?:key|pat|sig))$`,
);
const HAS_CREDENTIAL_WORD =
  /token(?!s|iz)|secret(?!ar)|passw|passphrase|credential|(?:api|access|private)_?key/;
/** These words are also in the names of many plain settings, such as AUTH_SERVICE and KEY_ROTATION. */
const HAS_AMBIGUOUS_WORD = /auth(?!or(?!iz))|bearer|cookie|(?:^|_)(?:key|pat|pass|pwd|sig)_/;
const SETTING_ABOUT_A_CREDENTIAL = new RegExp(
  `_(?:${[
    'file|path|dir|folder|home|sock|socket|cache|location|store|backend|helper|command|cmd|var|env|ref|arn|id',
    'url|uri|endpoint|host|server|port|domain|region|project|bucket|issuer|audience|realm|tenant',
    'name|user|username|login|email|prefix|field|scopes?',
    'type|mode|method|provider|strategy|scheme|algorithm|alg|format|policy|version|source|regex|pattern',
    'enabled|disabled|required|limit|length|size|count|ttl|timeout|lifetime|expiry|expiration|expires(?:_in|_at)?',
  ].join('|')})$`,
);
const KEY_OF_ANOTHER_KIND =
  /(?:^|_)(?:public|publishable|sort|partition|range|foreign|cache|config|routing|project|object|idempotency)_key$/;
const IDENTIFIER =
  /(?:^|_)(?:(?<!session_)ids?|[gu]uid|tenant|project|account|subscription|workspace|org|team|zone|db|database|page|board|sheet|bucket|path|dir|folder|file|commit|rev|revision|ref|branch|tag|version|model|sha|hash|digest|checksum|fingerprint)$/;

// Masking one of these would hide nothing, and would damage every other text that has it.
const SWITCH =
  /^(?:|true|false|yes|no|on|off|none|null|undefined|(?:en|dis)abled|bearer|basic|--?[a-z][a-z-]*|x-[a-z-]+)$/i;
const PATH =
  /^(?:(?:~|\.{1,2})\/.*|\/[a-z]+|\/[a-z.][a-z\d._-]*\/.*|\/(?:Users|Library|Volumes|Applications)\/.*|[A-Z]:[\\/].*|(?:unix|file):.*|\\\\.*)$/;
const FILE_NAME = /^[\w./-]+\.(?:json|ya?ml|pem|key|crt|p12|pfx|pub|txt|env|sock)$/;
/** Says where a value comes from: a variable in any agent's syntax, a command, or an item in 1Password. */
const REFERENCE =
  /^(?:\$\{.*\}|\$(?:[A-Z_]+|[A-Z\d]+(?:_[A-Z\d]+)+)|%[A-Z_]\w*%|\{(?:env|file):.*\}|\$\(.*\)|op:\/\/.*)$/;
const PLACEHOLDER = /^(?:<.*>|your[-_ ].*here|YOUR_[A-Z_]+|x{3,}|\*+|\.{3})$/;
const NUMBER = /^-?\d{1,11}(?:\.\d+)?(?:ms|[smhd])?$/;

const snakeCase = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/_?\d{1,3}$|_(?:prod|production|staging|dev|test|live|old|new|value)$/, '');

/** Whether a variable, header, field or option of this name is meant for a credential. */
export function isCredentialName(name: string): boolean {
  const words = snakeCase(name);
  if (ENDS_IN_CREDENTIAL.test(words)) return !KEY_OF_ANOTHER_KIND.test(words);
  return HAS_CREDENTIAL_WORD.test(words) && !SETTING_ABOUT_A_CREDENTIAL.test(words);
}

/** Whether a variable, header, field or option holds a credential, judged by its name and its value. */
export function isCredential(name: string, value: string): boolean {
  if (hasTokenShape(value)) return true;
  // The shell's working folder, whatever it looks like. `Pwd` in a connection string is a password.
  if (name === 'PWD') return false;
  const words = snakeCase(name);
  const mayBeOne = HAS_AMBIGUOUS_WORD.test(words) && !SETTING_ABOUT_A_CREDENTIAL.test(words);
  if (!isCredentialName(name) && !(mayBeOne && looksRandom(value))) return false;
  if (NUMBER.test(value))
    return ENDS_IN_CREDENTIAL.test(words) && value.length >= (ENDS_IN_PASSWORD.test(words) ? 4 : 6);
  return ![SWITCH, PATH, FILE_NAME, REFERENCE, PLACEHOLDER].some((plain) => plain.test(value));
}

/** Whether this name is for an id, a place or a revision, which may look random and is still no credential. */
export function isIdentifierName(name: string): boolean {
  return IDENTIFIER.test(snakeCase(name)) && !isCredentialName(name);
}

/** Whether one word is a token by its shape, or looks drawn at random, whatever it is called. */
export function looksLikeToken(word: string): boolean {
  return hasTokenShape(word) || (/^[\w+=-]{20,}$/.test(word) && looksRandom(word));
}

function looksRandom(value: string): boolean {
  return (value.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= 4;
}
