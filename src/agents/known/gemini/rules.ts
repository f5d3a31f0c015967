import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { tableAt, type Table } from '../../../config/jsonc';
import { optionValues, splitRule } from '../../rules/options';
import { lastMatchWins, type AgentRules, type OwnRule, type RuleContext } from '../../rules/own-rule';
import { toolListRules } from '../../rules/scopes';
import type { Settings } from '../../rules/settings-reader';
import { systemFolder } from '../folders';
import { geminiHome } from './home';
import { policyRules } from './policies';

export const rules: AgentRules = {
  variables: ['GEMINI_CLI_HOME', 'GEMINI_CLI_SYSTEM_SETTINGS_PATH'],
  read(context) {
    const { projects, env, args, settings } = context;
    const system = systemFolder({
      linux: 'gemini-cli',
      others: process.platform === 'darwin' ? 'GeminiCli' : 'gemini-cli',
    });
    const layers = [
      join(geminiHome(env), 'settings.json'),
      ...projects.map((project) => join(project, '.gemini', 'settings.json')),
      env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? join(system, 'settings.json'),
    ].map((file) => settings.file(file));
    const named = (key: string, option: string) => [
      ...layers.flatMap((layer) => layer.strings(key)),
      ...optionValues(args, [option]).flatMap((list) => list.split(',')),
    ];
    const tiers = [
      projects.map((project) => join(project, '.gemini', 'policies')),
      [join(geminiHome(env), 'policies'), ...named('policyPaths', '--policy')],
      [join(system, 'policies'), ...named('adminPolicyPaths', '--admin-policy')],
    ];
    const isSandboxed =
      layers.some(
        (layer) => isOn(layer.at('tools', 'sandbox')) || isOn(layer.at('security', 'toolSandboxing')),
      ) ||
      isOn(env.GEMINI_SANDBOX) ||
      args.some((arg) => arg === '--sandbox' || arg === '-s');
    return {
      rules: [
        ...lastMatchWins(tiers.flatMap((paths) => tierRules(paths, context))),
        ...layers.flatMap((layer) => settingsRules(layer, projects)),
      ],
      sandbox: isSandboxed ? { edits: 'workspace' } : undefined,
    };
  },
};

function isOn(value: unknown): boolean {
  return !!value && value !== 'false' && value !== '0' && tableAt(value, []).enabled !== false;
}

/** The rules of one tier, from the lowest priority to the highest. Among equals, the stricter comes last. */
function tierRules(paths: string[], { projects, settings }: RuleContext): OwnRule[] {
  const written = paths
    .map((path) => resolve(projects.at(-1) ?? '', path.replace(/^~(?=\/)/, homedir())))
    .flatMap((path) => (path.endsWith('.toml') ? path : settings.filesIn(path, '.toml')))
    .flatMap((file) =>
      [settings.file(file).at('rule') ?? []].flat().map((rule) => ({ file, rule: tableAt(rule, []) })),
    );
  const rank = ({ priority, decision }: Table) =>
    (Number(priority) || 0) * 3 + ['allow', 'ask_user', 'deny'].indexOf(String(decision));
  return written
    .sort((a, b) => rank(a.rule) - rank(b.rule))
    .flatMap(({ rule, file }) => policyRules(rule, file, projects));
}

/** The older way: lists of tools, where `run_shell_command(rm)` names a command's first words. */
function settingsRules(layer: Settings, projects: readonly string[]): OwnRule[] {
  const listed = (decision: string, tools: string[]) =>
    tools.map(splitRule).flatMap(({ name, argument }) => {
      return policyRules({ toolName: name, commandPrefix: argument, decision }, layer.source, projects);
    });
  const onlyThese = Array.isArray(layer.at('tools', 'core'))
    ? [
        ...listed('deny', ['run_shell_command', 'read_file', 'write_file']),
        ...listed('allow', layer.strings('tools', 'core')),
      ]
    : [];
  return [
    ...listed('deny', [...layer.strings('tools', 'exclude'), ...layer.strings('excludeTools')]),
    ...listed('ask_user', layer.strings('tools', 'confirmationRequired')),
    ...lastMatchWins(onlyThese).map((rule) => ({ ...rule, text: 'tools.core' })),
    ...Object.entries(tableAt(layer.at('mcpServers'), [])).flatMap(([name, entry]) =>
      toolListRules(name, entry, { only: 'includeTools', never: 'excludeTools' }, layer.source),
    ),
  ];
}
