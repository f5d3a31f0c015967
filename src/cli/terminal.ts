import { createInterface } from 'node:readline/promises';
import { visibleText } from '../text/visible-text';

/** Prints text that comes from a file, with control characters made visible. */
export function say(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${visibleText(text.trimEnd(), { multiline: true })}\n`);
}

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** Enter, and the end of input, mean no. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
