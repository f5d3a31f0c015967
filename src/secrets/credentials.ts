const NAME =
  /token(?!s|iz)|secret|passw|passphrase|credential|auth(?!or(?!iz))|bearer|cookie|api.?key|(^|[^a-z])(key|pat|pass|pwd|sig)($|[^a-z])/i;
const NAME_OF_SOMETHING_ELSE =
  /[_-](file|path|dir|url|uri|endpoint|host|domain|type|mode|method|provider|name|user|username|scopes?|limit|sock|var)$/i;
const SHAPE =
  /^(gh[pousr]_|github_pat_|glpat-|sk[-_]|[rp]k_live_|xox[a-z]-|AKIA|ASIA|AIza|ya29\.|ntn_|lin_api_|eyJ)[\w.+/=-]{12,}$/;
// Switches, small numbers, options and paths would only be masked all over the records.
const PLAIN_VALUE =
  /^(|true|false|yes|no|on|off|none|Bearer|Basic|\d{1,5}|--?[a-z][a-z-]*|(~|\.{1,2})\/.*|\/[a-z.]+\/.*|\/Users\/.*|[A-Z]:\\.*)$/;

/** Whether a variable, header or option of this name holds a credential, given the value that it has. */
export function isCredential(name: string, value: string): boolean {
  if (SHAPE.test(value)) return true;
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2');
  return NAME.test(words) && !NAME_OF_SOMETHING_ELSE.test(words) && !PLAIN_VALUE.test(value);
}

/** Whether one word is a token by its shape, or looks drawn at random, whatever it is called. */
export function looksLikeToken(word: string): boolean {
  if (SHAPE.test(word)) return true;
  const changes = word.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0;
  return /^[\w+=-]{20,}$/.test(word) && changes >= 4;
}
