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

/** The questions of `rm -i`, `cp -i`, `mv -i`, `find -ok` and their like. With no answer, they skip the file and succeed. */
const SKIPPED_FILE =
  /\b(rm|cp|mv|ln): (remove|overwrite|replace|descend into) [^\n]{1,300}\? |^< \S+ \.\.\. [^\n]{1,300} > \? |^(remove|overwrite|override) [^\n]{1,300}\? (\(y\/n \[n\]\) |$(?!\n))/m;
/** An answer would have ended the line. */
const ENDS_IN_QUESTION =
  /([[(]y(es)?\/no?\b[^\n]{0,40}[\])][?:]? ?|\? |\b(password|passphrase)\b[^\n]{0,60}: )$/i;

/** Bash shows the prompt of `read -p` only on a terminal, so the output has no sign of it. */
const SILENT_PROMPT =
  /(?:^|[;&({\n]|\b(?:if|then|else|do|while|until)\s)[ \t]*read(?: +-\w+(?: +\d+)?){0,6} +-[ers]*p\b/;

const UNANSWERED =
  'It asked a question, and there is no stdin. Unless you piped an answer in, it got none, so check what it did. ' +
  'To go ahead, leave out -i, pass its flag for that, such as -f or --yes, or pipe the answer in.';

/** What to tell an agent whose command wanted a person. */
export function promptAdvice(
  output: string,
  { failed, command = '' }: { failed: boolean; command?: string },
): string | undefined {
  // A later part of the line may succeed, and so hide that the editor failed.
  if (EDITOR_FAILURE.test(output)) return NEEDS_EDITOR;
  const advice = failed ? PROMPTS.find(([sign]) => sign.test(output))?.[1] : undefined;
  const asked = SKIPPED_FILE.test(output) || ENDS_IN_QUESTION.test(output) || SILENT_PROMPT.test(command);
  return advice ?? (asked ? UNANSWERED : undefined);
}
