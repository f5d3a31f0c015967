import { orNothing } from '../../errors/caught';
import { isJson, type Json } from '../../json/values';
import { parseMessage } from '../../mcp/parse-message';

const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN/g;
/** A symbol, so that it stays on a copy of the result and is never written out. */
const HAD_NON_FINITE = Symbol('had NaN or Infinity');

/** Parses what a helper sent. Python writes `NaN` and `Infinity`, which JSON lacks, so they become strings. */
export function parseReply(text: string): unknown {
  const parsed = parseMessage(text);
  if (parsed !== undefined || !/^\s*\{.*\}\s*$/s.test(text) || !/NaN|Infinity/.test(text)) return parsed;
  const quote = (token: string) => (token.startsWith('"') ? token : `"${token}"`);
  const message = orNothing(() => parseMessage(text.replace(STRING_OR_NON_FINITE, quote)));
  if (isJson(message) && isJson(message.result)) Object.assign(message.result, { [HAD_NON_FINITE]: true });
  return message;
}

export const hadNonFinite = (result: Json) => HAD_NON_FINITE in result;
