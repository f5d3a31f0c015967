import { digestOf } from '../../json/digest';
import { canonicalText } from '../../json/canonical';
import { isJson, isTooDeep, type Json } from '../../json/values';
import { parseReply } from './parse-reply';

const REPLIES_REMEMBERED = 32;

/**
 * Finds the messages on the lines of a helper's stdout. A helper that prints without a line end, as a
 * progress indicator does, leaves that text in front of its next message, or between a message and
 * its line end. A helper that logs what it receives prints a line of the same look, so what was sent
 * to it is remembered, and never read back.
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
    const messages: Json[] = [];
    let rest = line;
    for (;;) {
      const end = endOfFirstObject(rest);
      const leading = this.unsentIn(rest.slice(0, end));
      if (leading.length === 0) break;
      messages.push(...leading);
      rest = rest.slice(end);
    }
    const start = startOfLastValue(rest);
    const last = start > 0 ? this.unsentIn(rest.slice(start)) : [];
    const stray = last.length > 0 ? rest.slice(0, start) : rest;
    return { messages: [...messages, ...last], ...(stray !== '' && { stray }) };
  }

  private unsentIn(text: string): Json[] {
    return messagesIn(text).filter((found) => !this.wasSent(found));
  }

  private wasSent(message: Json): boolean {
    if (message.method !== undefined) return this.sentMethods.has(message.method);
    return !isTooDeep(message) && this.sentReplies.includes(digestOf(canonicalText(message)));
  }
}

/** None if the text is not protocol, as a banner or a JSON log line is not. 2025-03-26 has batches. */
function messagesIn(text: string): Json[] {
  const messages = [parseReply(text)].flat();
  return messages.filter((message): message is Json => isJson(message) && message.jsonrpc === '2.0');
}

/** 0 if the text does not begin with an object. */
function endOfFirstObject(text: string): number {
  if (!text.startsWith('{')) return 0;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"' && !isEscaped(text, at)) inString = !inString;
    else if (inString) continue;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return at + 1;
  }
  return 0;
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
