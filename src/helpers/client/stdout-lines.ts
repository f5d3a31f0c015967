import { digestOf } from '../../json/digest';
import { canonicalText } from '../../json/canonical';
import { isJson, isTooDeep, type Json } from '../../json/values';
import { parseMessage } from '../../mcp/parse-message';

const REPLIES_REMEMBERED = 32;

/**
 * Finds the messages on the lines of a helper's stdout. A helper that prints without a line end, as a
 * progress indicator does, leaves that text in front of its next message. A helper that logs what it
 * receives prints a line of the same look, so what was sent to it is remembered, and never read back.
 */
export class StdoutLines {
  private readonly sentMethods = new Set<unknown>();
  private sentReplies: string[] = [];

  noteSent(message: Json): void {
    if (message.method !== undefined) this.sentMethods.add(message.method);
    else
      this.sentReplies = [...this.sentReplies, digestOf(canonicalText(message))].slice(-REPLIES_REMEMBERED);
  }

  /** `stray` is the text that is not protocol. */
  split(line: string): { messages: Json[]; stray?: string } {
    if (!line.includes('"jsonrpc"')) return { messages: [], stray: line };
    const whole = messagesIn(line.trimStart());
    if (whole.length > 0) return { messages: whole };
    const start = startOfLastValue(line);
    const messages = start > 0 ? messagesIn(line.slice(start)).filter((found) => !this.wasSent(found)) : [];
    return { messages, stray: messages.length > 0 ? line.slice(0, start) : line };
  }

  private wasSent(message: Json): boolean {
    if (message.method !== undefined) return this.sentMethods.has(message.method);
    return !isTooDeep(message) && this.sentReplies.includes(digestOf(canonicalText(message)));
  }
}

/** None if the text is not protocol, as a banner or a JSON log line is not. 2025-03-26 has batches. */
function messagesIn(text: string): Json[] {
  const messages = [parseMessage(text)].flat();
  return messages.filter((message): message is Json => isJson(message) && message.jsonrpc === '2.0');
}

/** Matches brackets from the line's end, since the text in front may hold any quotes and brackets. */
function startOfLastValue(line: string): number {
  let depth = 0;
  let inString = false;
  for (let at = line.trimEnd().length - 1; at >= 0; at--) {
    const character = line[at];
    if (character === '"' && !isEscaped(line, at)) inString = !inString;
    else if (inString) continue;
    else if (character === '}' || character === ']') depth++;
    else if (character === '{' || character === '[') depth--;
    if (depth <= 0) return at;
  }
  return -1;
}

function isEscaped(line: string, quote: number): boolean {
  let backslashes = 0;
  while (line[quote - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}
