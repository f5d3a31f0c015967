import { join } from 'node:path';
import { tableAt, valueAt } from '../../../config/jsonc';
import { optionValues } from '../../rules/options';
import type { AgentRules, OwnRule, RuleContext, Sandbox, ServerCall } from '../../rules/own-rule';
import { commandsStarting, toolListRules } from '../../rules/scopes';
import type { Settings, SettingsReader } from '../../rules/settings-reader';
import { codexHome } from './home';
import { parsePrefixRules } from './prefix-rules';

const SYSTEM_FOLDER = process.platform === 'win32' ? 'C:\\ProgramData\\OpenAI\\Codex' : '/etc/codex';
const MOST_SPELLINGS = 10_000;
const NO_SANDBOX = 'danger-full-access';

export const rules: AgentRules = {
  variables: ['CODEX_HOME'],
  hidesVariables: true,
  read(context) {
    const { projects, env, settings } = context;
    const folders = [
      ...new Set([SYSTEM_FOLDER, codexHome(env), ...projects.map((each) => join(each, '.codex'))]),
    ];
    const configs = folders.map((folder) => settings.file(join(folder, 'config.toml')));
    const files = folders.flatMap((folder) => settings.filesIn(join(folder, 'rules'), '.rules'));
    return {
      rules: [
        ...files.flatMap((file) => rulesInFile(file, settings)),
        ...requiredRules(settings),
        ...configs.flatMap(serverRules),
      ],
      sandbox: sandboxOf(configs, context),
    };
  },
};

function rulesInFile(file: string, settings: SettingsReader): OwnRule[] {
  const { rules, unclearLine } = parsePrefixRules(settings.text(file));
  if (unclearLine)
    settings.problems.push(`${file}:${unclearLine}: This is more than a rule with plain values.`);
  return rules.flatMap(({ pattern, decision }) => prefixRule(pattern, decision, file, settings));
}

/** An administrator's rules are the same, in TOML. */
function requiredRules(settings: SettingsReader): OwnRule[] {
  const required = settings.file(join(SYSTEM_FOLDER, 'requirements.toml'));
  return [required.at('rules', 'prefix_rules') ?? []].flat().flatMap((rule) => {
    const { pattern, decision } = tableAt(rule, []);
    const words = [pattern].flat().map((word) => valueAt(word, ['token']) ?? valueAt(word, ['any_of']));
    return prefixRule(words, decision, required.source, settings);
  });
}

/** Each word of the pattern may be a list of alternatives. */
function prefixRule(pattern: unknown, given: unknown, source: string, settings: SettingsReader): OwnRule[] {
  if (given === undefined || given === 'allow') return [];
  const text = `prefix_rule ${JSON.stringify(pattern)}`;
  const decision = given === 'forbidden' ? 'deny' : 'ask';
  const words = Array.isArray(pattern) ? pattern.map((word: unknown) => [word].flat()) : [];
  const count = words.reduce((product, choices) => product * choices.length, words.length && 1);
  if (count === 0 || count > MOST_SPELLINGS || words.flat().some((word) => typeof word !== 'string')) {
    settings.problems.push(`${source}: A prefix_rule has a pattern that cannot be read.`);
    return [];
  }
  return (words as string[][])
    .reduce<string[][]>(
      (starts, choices) => starts.flatMap((start) => choices.map((word) => [...start, word])),
      [[]],
    )
    .map((start) => ({ decision, scope: commandsStarting(start), text, source }));
}

/** Setup only switches a moved server off, so its entry still has these. */
function serverRules(config: Settings): OwnRule[] {
  return Object.entries(tableAt(config.at('mcp_servers'), [])).flatMap(([name, entry]): OwnRule[] => {
    const prompts = ({ tool, annotations }: ServerCall) => {
      const mode =
        valueAt(entry, ['tools', tool, 'approval_mode']) ?? valueAt(entry, ['default_tools_approval_mode']);
      return mode === 'prompt' || (mode === 'writes' && annotations.readOnlyHint !== true);
    };
    const scope = { tool: 'mcp', server: (server: string) => server === name, test: prompts } as const;
    return [
      ...toolListRules(name, entry, { only: 'enabled_tools', never: 'disabled_tools' }, config.source),
      { decision: 'ask', scope, text: `approval_mode of ${name}`, source: config.source },
    ];
  });
}

/** Codex has a sandbox unless the user has switched it off. A project's settings can only bring it back. */
function sandboxOf(
  [system, user, ...inProjects]: Settings[],
  { args, env, projects, settings }: RuleContext,
) {
  if (args.includes('--dangerously-bypass-approvals-and-sandbox') || args.includes('--yolo'))
    return undefined;
  const modeIn = (table: unknown) => {
    const { sandbox_mode: mode, default_permissions: permissions } = tableAt(table, []);
    const named = permissions ?? mode;
    return typeof named === 'string' ? named.replace(/^:/, '') : undefined;
  };
  const profile = optionValues(args, ['--profile', '-p']).at(-1) ?? user?.strings('profile')[0];
  const overrides = optionValues(args, ['--config', '-c']).map(
    (pair) => /^sandbox_mode\s*=\s*["']?([\w-]+)/.exec(pair)?.[1],
  );
  const mode = [
    modeIn(system?.at()),
    modeIn(user?.at()),
    profile && modeIn(user?.at('profiles', profile)),
    profile && modeIn(settings.file(join(codexHome(env), `${profile}.config.toml`)).at()),
    ...inProjects.map((config) => modeIn(config.at())).filter((named) => named !== NO_SANDBOX),
    ...overrides,
    args.includes('--full-auto') && 'workspace-write',
    ...optionValues(args, ['--sandbox', '-s']),
  ].findLast(Boolean);
  if (mode === NO_SANDBOX) return undefined;
  const isKnownProject = projects.some((project) => user?.at('projects', project, 'trust_level'));
  const writes = mode ? String(mode).startsWith('workspace') : isKnownProject;
  return { edits: writes ? 'workspace' : 'nowhere' } satisfies Sandbox;
}
