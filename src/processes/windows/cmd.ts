import { win32 } from 'node:path';

/**
 * `cmd /c "C:\a b\x.cmd" "C:\c d"` drops the line's first and last quote, and then finds neither path. It
 * keeps them if the line begins with another word.
 */
export function keepingQuotes(command: string, args: readonly string[]): string[] {
  const at = args.findIndex((word) => /^\/c$/i.test(word)) + 1;
  const isCmd = /^cmd(\.exe)?$/i.test(win32.basename(command));
  const losesQuotes = isCmd && at > 0 && at < args.length - 1 && /\s/.test(args[at] ?? '');
  return losesQuotes ? args.toSpliced(at, 0, 'call') : [...args];
}

/** The words with which another program runs a batch file. Its paths may hold spaces, `&` and brackets. */
export function batchCommand(words: readonly string[]): string[] {
  // /d leaves out the user's AutoRun commands, which may print.
  return ['cmd', '/d', '/c', 'call', ...words.map(quotable)];
}

/**
 * Whoever starts cmd quotes a word only if it has a space, and cmd reads the `&` in `C:\R&D` as its own. So
 * such a path takes a detour that has one, and that Windows removes before it looks at the disk.
 */
function quotable(word: string): string {
  if (!win32.isAbsolute(word) || /\s/.test(word) || !/[&()^,;=]/.test(word)) return word;
  const { root } = win32.parse(word);
  return `${root}a b\\..\\${word.slice(root.length)}`;
}
