import { join } from 'node:path';
import { valueAt } from '../../../config/jsonc';
import { valuesIn } from '../../import/files';
import { hasAnyKey, without, type ServerFormat } from '../../import/server-format';
import { emptyIfUnset, isSet, shellStyle, type TranslateVariable } from '../../import/variables';
import { geminiHome } from './home';

/** Gemini CLI compares the names of servers in this form. */
const idOf = (name: unknown) => String(name).trim().toLowerCase();

/** It fills in `env` and `headers` a second time: then an unset variable is empty, and Windows has `%NAME%`. */
const variable: TranslateVariable = (found, context) => {
  const { syntax, body, isInsideWord } = found;
  const isFilledTwice = context.field === 'env' || context.field === 'headers';
  const isName = /^[A-Za-z_]\w*$/.test(body);
  if (syntax === '{kind:NAME}') return undefined;
  if (syntax === '%NAME%') {
    return isFilledTwice && isName && context.platform === 'win32' ? emptyIfUnset(body, context) : undefined;
  }
  const isMeantAsVariable =
    isName && (syntax === '${NAME}' || (!isInsideWord && body === body.toUpperCase()));
  if (isFilledTwice && isMeantAsVariable && !isSet(body, context)) return emptyIfUnset(body, context);
  return shellStyle(found, context);
};

export const servers: ServerFormat = {
  fileName: /\/\.gemini\/[^/]+$/,
  recognizes: (server) => hasAnyKey(server, 'httpUrl', 'trust', 'includeTools', 'excludeTools'),
  switchedOff({ value }) {
    const excluded = [valueAt(value, ['mcp', 'excluded']) ?? []].flat().map(idOf);
    const allowed = valueAt(value, ['mcp', 'allowed']);
    // `gemini mcp disable` writes this file, for the user's servers and a project's alike.
    const enablement = valuesIn(join(geminiHome(), 'mcp-server-enablement.json'));
    return (name) =>
      excluded.includes(idOf(name)) ||
      (Array.isArray(allowed) && !allowed.map(idOf).includes(idOf(name))) ||
      valueAt(enablement, [idOf(name), 'enabled']) === false;
  },
  normalize: (server) => without(server, 'description'),
  variable,
  // Its `url` first meant SSE, and in later releases means either.
  remoteTransport: (written, url) => written ?? (/\/sse\b/.test(url) ? 'sse' : undefined),
  timeoutUnit: 'milliseconds',
};
