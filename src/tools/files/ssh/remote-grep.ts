import type { Finder, FoundFiles, GrepOutput, Query, Walk } from '../disk/disk';
import {
  parseFoundFiles,
  MATCH_BYTES,
  MATCHES_IN_A_FILE,
  LISTING_BYTES,
  type CommandOutput,
} from '../disk/ripgrep';
import { FileError } from '../file-error';
import * as scripts from './scripts';

type Run = (
  script: string,
  args: string[],
  extras?: { data?: Buffer; maxBytes: number },
) => Promise<CommandOutput>;

/** Finds files and lines with git and grep, on a host that has no ripgrep. */
export class RemoteGrep implements Finder {
  constructor(
    private readonly run: Run,
    private readonly hasPerlSyntax: boolean,
  ) {}

  async files({ folder }: Walk): Promise<FoundFiles> {
    return found(await this.run(scripts.LIST_FILES, [folder], { maxBytes: LISTING_BYTES }));
  }

  async filesWith({ folder }: Walk, query: Query): Promise<FoundFiles> {
    const args = [folder, ...this.flags(query)];
    return found(checked(await this.run(scripts.GREP_FILES, args, { maxBytes: LISTING_BYTES })));
  }

  async lines(folder: string, files: readonly string[], query: Query, context: number): Promise<GrepOutput> {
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

function found(ran: CommandOutput): FoundFiles {
  return {
    ...parseFoundFiles(ran),
    ...(ran.stderr.includes(scripts.NO_GIT_NOTE) && { caveat: scripts.NO_GIT_NOTE }),
  };
}

function checked(ran: CommandOutput): CommandOutput {
  if (ran.status !== scripts.BAD_PATTERN_STATUS) return ran;
  throw new FileError(`The search did not run. Correct content, or leave out regex.\n${ran.stderr.trim()}`);
}
