import { orNothing } from '../errors/caught';
import { ExactNumber, roundNumbers } from '../json/exact-number';
import { parseJson } from '../json/parse';
import { asJson, isJson, isTooDeep, type Json } from '../json/values';

/** The members of a result, an error or a log message that are payload, and may be a bare number. */
const PAYLOADS = ['structuredContent', 'data'];

/**
 * Parses a JSON-RPC message or batch. Undefined if the text is not JSON. Numbers that are only passed on
 * stay exact. Those that we or the SDK read, such as an id, a code or progress, are plain numbers.
 */
export function parseMessage(text: string): unknown {
  const parsed = orNothing(() => parseJson(text));
  for (const message of Array.isArray(parsed) ? parsed : [parsed]) {
    if (!isJson(message)) continue;
    const body = asJson(message.params ?? message.result ?? message.error);
    for (const level of [message, body, body.task]) if (isJson(level)) roundOwnNumbers(level);
    if (message.method === 'initialize') roundWhole(body, 'capabilities');
    const meta = body._meta;
    if (!isJson(meta)) continue;
    for (const key in meta)
      if (key === 'progressToken' || key.startsWith('io.modelcontextprotocol/')) roundWhole(meta, key);
  }
  return parsed;
}

function roundOwnNumbers(level: Json): void {
  for (const key in level)
    if (level[key] instanceof ExactNumber && !PAYLOADS.includes(key)) level[key] = Number(level[key]);
}

function roundWhole(level: Json, key: string): void {
  if (key in level && !isTooDeep(level[key])) level[key] = roundNumbers(level[key]);
}
