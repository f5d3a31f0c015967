import { NO_EDITOR } from '../../processes/unattended';

const EDITOR_FAILURE = new RegExp(
  `${NO_EDITOR}.{0,40}(not found|no such file|ENOENT|fail|status)|(cannot|unable|could not|fail|error).{0,80}${NO_EDITOR}`,
  'i',
);

const NEEDS_EDITOR =
  'It tried to open an editor, and nobody is there to use one. Give the text with a flag (-m MESSAGE, -F FILE), ' +
  'or keep it as it is with --no-edit. For git rebase, put GIT_EDITOR=true before the command.';

/** How programs say that they wanted a person, and what to do about each. */
const PROMPTS: readonly (readonly [RegExp, string])[] = [
  [
    /terminal prompts disabled|could not read (Username|Password)|sudo: a (terminal|password) is required/,
    'It asked for a login, which only the user can give. Ask them to sign in, or to run it in a terminal.',
  ],
  [
    /[[(]y(es)?\/no?\b[^\n]{0,40}\s*$|Ok to proceed\?|\bEOFError(: EOF when reading a line|\s*$)|\npackage name: .*\s*$/i,
    'It asked a question, and there is no stdin. Pass its flag for that, such as --yes or -y, or pipe the answer in.',
  ],
  [
    /\bis not a (tty|terminal)\b|must be run from a terminal|\/dev\/tty.{0,3} (No such device|Device not configured)/i,
    'It wants a terminal, and there is none. Leave out -i and -t, or pass its flag for scripts, such as --non-interactive.',
  ],
];

/** What to tell an agent whose command wanted a person. */
export function promptAdvice(output: string, { failed }: { failed: boolean }): string | undefined {
  // A later part of the line may succeed, and so hide that the editor failed.
  if (EDITOR_FAILURE.test(output)) return NEEDS_EDITOR;
  return failed ? PROMPTS.find(([sign]) => sign.test(output))?.[1] : undefined;
}
