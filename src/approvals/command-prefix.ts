import type { Command } from '../bash/parse';
import { isLiteral, programName } from '../bash/words';
import { isWrapper } from '../bash/wrappers';

/** The commands that begin with these words or, unless `open`, consist of them. */
export interface CommandPrefix {
  readonly words: string[];
  readonly open: boolean;
}

const oneOf = (names: string) => new RegExp(`^(${names.replaceAll(' ', '|')})[\\d.]*$`);

/** They run whatever code they are given. */
const INTERPRETER = oneOf(
  'node nodejs deno bun tsx ts-node python pypy ipython py ruby irb perl php lua luajit r rscript julia java ' +
    'groovy tclsh expect osascript pwsh powershell cmd csh tcsh nu [gmn]?awk g?sed ed ex vim? nvim emacs gdb ' +
    'psql mysql sqlite mongosh redis-cli tmux screen',
);
const PACKAGE_RUNNER = oneOf('npx bunx pnpx uvx');
/** Too much hangs on their arguments for one use to speak for the next. */
const DRASTIC = oneOf(
  'rm rmdir mv cp ln dd tee truncate shred chmod chown chgrp kill pkill killall curl wget scp rsync nc tar ' +
    'install mount umount crontab',
);
/** Whatever they do is chosen by a subcommand. */
const SUITE = oneOf(
  'git gh npm pnpm yarn cargo go docker podman kubectl helm make just uv pip pipx poetry conda bundle gem ' +
    'dotnet mvn gradle gradlew terraform aws gcloud az brew apt apt-get systemctl',
);
/** Their first argument is data, however much it looks like a subcommand. */
const PLAIN = oneOf('cd ls cat head tail wc echo printf grep rg mkdir touch which stat du diff pytest sleep');
/** Subcommands that say nothing until the next word. */
const LEADS_ON = oneOf(
  'run run-script exec x dlx compose container tool workspace pr issue repo stash remote',
);

const isSubcommand = (word: string) => /^[a-z][\w:-]*$/i.test(word);
const runsAnything = (word: string) =>
  isWrapper(word) || INTERPRETER.test(programName(word)) || PACKAGE_RUNNER.test(programName(word));

/** How many words say what the command does. Undefined if no prefix of it is safe to grant. */
function prefixLength([program = '', ...args]: string[]): number | undefined {
  const name = programName(program);
  const [first = '', second = ''] = args;
  if (PACKAGE_RUNNER.test(name)) return /^[@\w]/.test(first) && !runsAnything(first) ? 2 : undefined;
  if (runsAnything(program)) {
    if (/^py/.test(name) && first === '-m')
      return /^(pytest|unittest|mypy|ruff|black)$/.test(second) ? 3 : undefined;
    const runsScript = /^(node|tsx|bun|python|ruby|perl|php|(ba|z)?sh)[\d.]*$/.test(name);
    return runsScript && /^[\w./][\w./-]*\.\w+$/.test(first) ? 2 : undefined;
  }
  if (DRASTIC.test(name)) return undefined;
  if (PLAIN.test(name)) return 1;
  if (!isSubcommand(first)) return SUITE.test(name) || args.some(runsAnything) ? undefined : 1;
  const last = args.findIndex((word) => !LEADS_ON.test(word));
  const word = args[last] ?? '';
  return isSubcommand(word) && !runsAnything(word) ? last + 2 : undefined;
}

/** What to offer to allow from now on. Never a bare interpreter or wrapper. */
export function suggestPrefix({ words }: Command): CommandPrefix | undefined {
  const texts = words.map(({ shape }) => shape);
  const length = prefixLength(texts);
  if (length === undefined && texts.some(runsAnything)) return undefined;
  if (!words.slice(0, length).every(isLiteral)) return undefined;
  return { words: texts.slice(0, length), open: length !== undefined };
}

export function prefixCovers({ words, open }: CommandPrefix, command: Command): boolean {
  if (!open && command.words.length !== words.length) return false;
  return words.every((word, at) => command.words[at]?.shape === word);
}

export function describePrefix({ words, open }: CommandPrefix): string {
  const quoted = words.map((word) => (/^[\w./:=@%+,~-]+$/.test(word) ? word : JSON.stringify(word)));
  return open ? `${quoted.join(' ')} …` : quoted.join(' ');
}
