import type * as z from 'zod';
import type { Table } from '../../config/jsonc';
import { replaceTokens, type Replace } from '../../config/literal-tokens';
import type { helperSchema } from '../../config/schema/helper';
import { isCredentialName } from '../../secrets/credentials';

export type WrittenHelper = z.input<typeof helperSchema>;

/** What a README puts where the reader's own value goes, in whatever setting it stands. */
const PLACEHOLDER = new RegExp(
  [
    String.raw`<(?:your|insert|enter|paste|add)[-_ ][\w -]{1,60}>`,
    String.raw`<[\w -]{0,60}(?:token|key|secret|password|pat)(?:[-_ ]here)?>`,
    String.raw`(?<![\w./-])(?:\w{2,10}[-_])?your[-_][\w-]{0,60}?(?:token|key|secret|password|here)(?![\w./-])`,
  ].join('|'),
  'gi',
);
/** These are placeholders only as the whole value of a credential. */
const CREDENTIAL_PLACEHOLDER =
  /^((?:Bearer|Basic|Token) )?(?:<[\w -]+>|\[[a-z_ -]+\]|\{[a-z_-]+\}|\{\{ ?\w+ ?\}\}|your[-_ ][a-z_ -]+|(?:[a-z]+[-_]){0,2}(?:x{3,}|\.{3}|\*{3,})|replace[-_ ]?(?:me|with[a-z_ -]+)|(?:[a-z]+[-_ ]){0,4}(?:key|token|secret|password)[-_ ](?:goes[-_ ])?here|(?:insert|paste|enter)[-_ ](?:[a-z]+[-_ ]){0,3}(?:key|token|secret|password)|todo|tbd|placeholder)$/i;

/** Changes each text of a helper that may hold a token. `name` is its variable, header or option, if any. */
function mapTexts(helper: WrittenHelper, change: (name: string, text: string) => string): WrittenHelper {
  const changed: Table = { ...helper };
  for (const key of ['command', 'url'] as const) {
    if (helper[key] !== undefined) changed[key] = change('', helper[key]);
  }
  for (const key of ['env', 'headers', 'oauth'] as const) {
    const values = Object.entries(helper[key] ?? {}) as [string, unknown][];
    if (values.length === 0) continue;
    changed[key] = Object.fromEntries(
      values.map(([name, value]) => [name, typeof value === 'string' ? change(name, value) : value]),
    );
  }
  if (helper.args) {
    changed.args = helper.args.map((argument, index, all) => {
      const option = argument.startsWith('--') ? undefined : /^--?(?!no-)[\w-]+$/.exec(all[index - 1] ?? '');
      return change(option?.[0] ?? '', argument);
    });
  }
  return changed;
}

export function hideTokens(helper: WrittenHelper, replace: Replace): WrittenHelper {
  const isPublic = (name: string) => name === 'clientId' || name === 'redirectUri';
  return mapTexts(helper, (name, text) => (isPublic(name) ? text : replaceTokens(name, text, replace)));
}

/** Puts a secret that has no value yet in the place of each placeholder, such as `<YOUR_TOKEN>`. */
export function askForPlaceholders(helper: WrittenHelper, askFor: (hint: string) => string): WrittenHelper {
  return mapTexts(helper, (name, text) => {
    const whole = isCredentialName(name) ? CREDENTIAL_PLACEHOLDER.exec(text) : null;
    if (whole) return (whole[1] ?? '') + askFor(name);
    return text
      .split(/(\$\{[^{}]*\})/)
      .map((part, index) => {
        if (index % 2 === 1) return part;
        return part.replace(PLACEHOLDER, (found) =>
          askFor(found === text && name ? name : found.replace(/[<>]/g, '')),
        );
      })
      .join('');
  });
}
