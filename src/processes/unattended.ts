import type { Environment } from './login-environment';

/** No program has this name, so whatever opens an editor fails at once, and prints the name. */
export const NO_EDITOR = 'no-editor-in-callkeeper';

const EDITOR_VARIABLES = ['EDITOR', 'VISUAL', 'HGEDITOR', 'SVN_EDITOR', 'JJ_EDITOR'];
/** Their programs fall back to `EDITOR`, so they matter only if the user has set them. */
const OVERRIDES = ['GH_EDITOR', 'KUBE_EDITOR', 'SUDO_EDITOR', 'SYSTEMD_EDITOR'];
/** An agent may set one of these to accept a message as it is. */
const RETURNS_AT_ONCE = /^(:|(\S*\/)?(true|false|cat))$/;

/**
 * Git's variables outrank the user's `core.editor`, but also `git -c core.editor=true` and `EDITOR=true git`. This
 * script gives those two their say again. `$0` is the key of the setting.
 */
const GIT_SCRIPT = `given=$(git config --show-scope "$0" 2>/dev/null | sed -n 's/^command.//p')
[ "$0" = core.editor ] && fallback=$EDITOR || fallback=$GIT_EDITOR
eval "\${given:-\${fallback:-${NO_EDITOR}}}" '"$@"'`;
const gitEditor = (key: string) => `sh -c "\${CALLKEEPER_GIT_EDITOR:?}" ${key}`;

/** These keep git, ssh and gh from asking for a login in a dialog. The user's own values win. */
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  GH_PROMPT_DISABLED: '1',
};

/** The environment for a command that nobody sits in front of. */
export function unattended(env: Environment): Environment {
  const names = [...EDITOR_VARIABLES, ...OVERRIDES.filter((name) => env[name])];
  const editors = Object.entries({
    ...Object.fromEntries(names.map((name) => [name, NO_EDITOR])),
    GIT_EDITOR: gitEditor('core.editor'),
    GIT_SEQUENCE_EDITOR: gitEditor('sequence.editor'),
  }).filter(([name]) => !RETURNS_AT_ONCE.test(env[name] ?? ''));
  return { ...NO_PROMPTS, ...env, ...Object.fromEntries(editors), CALLKEEPER_GIT_EDITOR: GIT_SCRIPT };
}
