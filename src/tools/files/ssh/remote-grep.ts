import type { Finder, Found, Matches, Query, Walk } from '../disk/disk';
import { foundBy, MATCH_BYTES, MATCHES_IN_A_FILE, NAME_BYTES, type Ran } from '../disk/ripgrep';
import { Fault } from '../fault';
import * as scripts from './scripts';

type Run = (script: string, args: string[], extras?: { data?: Buffer; maxBytes: number }) => Promise<Ran>;

/** Finds files and lines with git and grep, on a host that has no ripgrep. */
export class RemoteGrep implements Finder {
  constructor(
    private readonly run: Run,
    private readonly hasPerlSyntax: boolean,
  ) {}

  async files({ folder }: Walk): Promise<Found> {
    return found(await this.run(scripts.LIST_FILES, [folder], { maxBytes: NAME_BYTES }));
  }

  async filesWith({ folder }: Walk, query: Query): Promise<Found> {
    const args = [folder, ...this.flags(query)];
    return found(checked(await this.run(scripts.GREP_FILES, args, { maxBytes: NAME_BYTES })));
  }

  async lines(folder: string, files: readonly string[], query: Query, context: number): Promise<Matches> {
    const args = [folder, `-C${context}`, `-m${MATCHES_IN_A_FILE + 1}`, ...this.flags(query)];
    const data = Buffer.from(files.map((file) => `./${file}\0`).join(''));
    const ran = checked(await this.run(scripts.GREP_LINES, args, { data, maxBytes: MATCH_BYTES }));
    return { output: ran.stdout, stopped: ran.stdoutTruncated };
  }

  /** Perl's syntax is the nearest to ripgrep's. The prefix lets `$` match before a CRLF, as it does there. */
  private flags({ text, regex }: Query): string[] {
    if (!regex) return ['-F', '-e', text];
    return this.hasPerlSyntax ? ['-P', '-e', `(*ANYCRLF)(?m)${text}`] : ['-E', '-e', text];
  }
}

function found(ran: Ran): Found {
  return {
    ...foundBy(ran),
    ...(ran.stderr.includes(scripts.NO_GIT_NOTE) && { caveat: scripts.NO_GIT_NOTE }),
  };
}

function checked(ran: Ran): Ran {
  if (ran.status !== scripts.BAD_PATTERN_STATUS) return ran;
  throw new Fault(`The search did not run. Correct content, or leave out regex.\n${ran.stderr.trim()}`);
}
