import type { Finder, Query } from '../disk/disk';
import { badPattern, parseFoundFiles, MATCH_BYTES, MATCHES_IN_A_FILE, LISTING_BYTES } from '../disk/ripgrep';
import type { RunScript } from './connection';
import * as scripts from './scripts';

/** Finds files and lines with git and grep, on a host that has no ripgrep. */
export function grepFinder(run: RunScript, hasPerlSyntax: boolean): Finder {
  /** Perl's syntax is the nearest to ripgrep's. The prefix lets `$` match before a CRLF, as it does there. */
  function flags({ text, regex }: Query): string[] {
    if (!regex) return ['-F', '-e', text];
    return hasPerlSyntax ? ['-P', '-e', `(*ANYCRLF)(?m)${text}`] : ['-E', '-e', text];
  }

  const checked: RunScript = async (...command) => {
    const ran = await run(...command);
    if (ran.status === scripts.BAD_PATTERN_STATUS) throw badPattern(ran.stderr);
    return ran;
  };

  async function list(script: string, args: string[]) {
    const ran = await checked(script, args, { maxBytes: LISTING_BYTES });
    const found = parseFoundFiles(ran);
    return ran.stderr.includes(scripts.NO_GIT_NOTE) ? { ...found, caveat: scripts.NO_GIT_NOTE } : found;
  }

  return {
    files: ({ folder }) => list(scripts.LIST_FILES, [folder]),
    filesWith: ({ folder }, query) => list(scripts.GREP_FILES, [folder, ...flags(query)]),
    lines(folder, files, query, context) {
      const args = [folder, `-C${context}`, `-m${MATCHES_IN_A_FILE + 1}`, ...flags(query)];
      const data = Buffer.from(files.map((file) => `./${file}\0`).join(''));
      return checked(scripts.GREP_LINES, args, { data, maxBytes: MATCH_BYTES });
    },
  };
}
