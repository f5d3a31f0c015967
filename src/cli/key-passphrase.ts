import { createInterface } from 'node:readline';

/** Asks on the terminal without showing what is typed, or takes lines of piped input, until the input ends. */
export async function askUnseen(...prompts: string[]): Promise<string[]> {
  const terminal = process.stdin.isTTY === true;
  // With no output stream, nothing is echoed.
  const input = createInterface({ input: process.stdin, terminal, historySize: 0 });
  const lines = input[Symbol.asyncIterator]();
  const answers: string[] = [];
  for (const prompt of prompts) {
    if (terminal) process.stderr.write(prompt);
    const line = await lines.next();
    if (terminal) process.stderr.write('\n');
    if (line.done) break;
    answers.push(line.value);
  }
  input.close();
  return answers;
}

export async function askPassphrase({ twice = false } = {}): Promise<string> {
  const again = twice && process.stdin.isTTY ? ['Once more: '] : [];
  const [passphrase, repeated] = await askUnseen('Passphrase: ', ...again);
  if (passphrase === undefined || (again.length > 0 && repeated === undefined))
    throw new Error('No passphrase was given. Type it in a terminal, or pipe it in.');
  if (repeated !== undefined && repeated !== passphrase) throw new Error('The passphrases differ.');
  return passphrase;
}
