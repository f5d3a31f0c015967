// A password such as `postgres` is also an ordinary word. Masking it everywhere would damage files and
// output, and would give the password away, so it is masked only where it is used as a credential.
import { isCredentialName } from './credentials';

/** No pattern below looks further back than this from the start of a value. */
export const CONTEXT_CHARACTERS = 160;

const SHORT_NAME_OR_NUMBER = /^(?:[A-Za-z\d]{1,5}|[a-z_-]{1,7}|[\d.]{1,11})$/;
const ONE_WORD = /^(?:[A-Za-z][a-z]{1,12}|[A-Z]{2,13})$/;
/** Letters that no word has, and made-up words such as `topsecret` and `mypassword`. */
const NOT_A_WORD = /[^aeiouy]{5}|q[^ulm]|..(?:secret|passw)/i;

/** Whether a secret could just as well turn up in ordinary text. */
export function isWeak(secret: string): boolean {
  // The user's name is in most of their paths.
  if (secret === (process.env.USER ?? process.env.USERNAME)) return true;
  return SHORT_NAME_OR_NUMBER.test(secret) || (ONE_WORD.test(secret) && !NOT_A_WORD.test(secret));
}

const NAME = String.raw`([\w.-]{1,64})`;
const QUOTE = String.raw`(?:\\?["'\x60])`;
const GAP = String.raw`[ \t]{0,24}`;
const SCHEME = '(?:(?:Bearer|Basic|Token) )?';
const precededBy = (...forms: string[]) => new RegExp(`(?<=${forms.join('|')})`, 'iy');

const AFTER_NAME = precededBy(
  // Kubernetes puts `value:` on the line after `name:`. `view` starts that line with an id.
  String.raw`name${QUOTE}?: ${QUOTE}?${NAME}["',]{0,2}\s[\s\da-f:|]{0,48}${QUOTE}?value${QUOTE}?: ${QUOTE}?`,
  // NAME=value, "name": "value", ${NAME:-value}, "the password is value"
  String.raw`${NAME}${QUOTE}?\]?${GAP}(?::[=-]?|=>|={1,3}| is )${GAP}${QUOTE}?${SCHEME}`,
  // --name value, ["--name", "value"]
  String.raw`--${NAME}(?: |${QUOTE}, ?)${QUOTE}?`,
  // <name>value</name>
  `<${NAME}>`,
);
const AFTER_PASSWORD_SYNTAX = precededBy(
  // SQL
  String.raw`(?:password|identified by) ${QUOTE}`,
  // .netrc and redis.conf
  String.raw`login \S{1,64}\s{1,24}password `,
  'requirepass ',
  // mysql -pvalue, curl -u user:value
  String.raw` -p${QUOTE}?`,
  String.raw` (?:-u|--user) ${QUOTE}?[\w.@-]{1,64}:`,
);
const AFTER_USER = precededBy(String.raw`[\w/]:`);
// eslint-disable-next-line no-control-regex -- a colour code may follow a value
const END_OF_VALUE = /$|[\s"'`&;,)}\]<\\\x1b]/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Whether the text from `start` to `end` is a whole value that its surroundings mark as a credential. */
export function isUsedAsCredential(text: string, start: number, end: number): boolean {
  if (text[end] === '@') return matchAt(AFTER_USER, text, start) !== null;
  if (text[start - 1] === '\n' || !matchAt(END_OF_VALUE, text, end)) return false;
  if (matchAt(AFTER_PASSWORD_SYNTAX, text, start)) return true;
  const name = matchAt(AFTER_NAME, text, start)?.slice(1).find(Boolean);
  return name !== undefined && namesAsCredential(name, text.slice(start, end));
}

/** Whether a weak secret that is the value of `name` is a credential there. */
export function namesAsCredential(name: string, value: string): boolean {
  // A bare `key` is usually a map's key, and `this.password = password` passes a variable on.
  const lastPart = name.slice(name.lastIndexOf('.') + 1);
  return lastPart !== 'key' && lastPart !== value && isCredentialName(name);
}
