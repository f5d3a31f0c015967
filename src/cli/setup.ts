import { InvalidArgumentError, Option, type Command } from 'commander';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { AGENT_IDS, agentNamed, AGENTS } from '../agents/known';
import { installLauncher } from '../agents/launcher';
import type { AgentProfile } from '../agents/profiles';
import type { LiveConfig } from '../config/live-config';
import { Secrets } from '../secrets/secrets';
import { stateHome, type WorkspacePaths } from '../state/workspace-paths';
import { BUILTIN_GROUPS, type BuiltinGroup } from '../config/schema/config';
import { applySetup, currentProfile, planSetup, setupSnippet, type SetupChoices } from '../agents/setup/plan';
import { httpAddressOf, listenOnStablePort, rememberedPort } from '../gateway/http/port';
import { confirm, hasTerminal, say } from './terminal';
import { visibleText } from '../text/visible-text';
import { openConfig, workspaceOption } from './workspace';
import { sharedFileQuestion } from '../agents/setup/shared-files';
import { undoSetup } from '../agents/setup/undo';

interface Options {
  workspace?: string;
  builtins?: SetupChoices['builtins'];
  asks?: 'callkeeper' | 'agent';
  http?: boolean;
  editShared?: string[];
  hooks: boolean;
  snippet?: boolean;
  undo?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export function addSetupCommand(program: Command): void {
  const builtins = `the built-in tools that it gets: some of ${BUILTIN_GROUPS.join(',')}, or none`;
  const snippet = new Option('--snippet', 'print a token and settings to paste, and edit no file');
  program
    .command('setup')
    .description(
      'point an agent at Callkeeper, install its hooks, and switch off its own copies of imported servers',
    )
    .argument('<agent>', `${AGENT_IDS.join(', ')}, or with --snippet any name`)
    .addOption(workspaceOption())
    .option('--builtins <groups>', builtins, parseGroups)
    .addOption(new Option('--asks <who>', 'who asks before a call').choices(['callkeeper', 'agent']))
    .option('--http', "connect over this workspace's HTTP endpoint")
    .option('--no-hooks', "leave the agent's own commands and edits out of rules and records")
    .option('--edit-shared <file>', 'also switch off servers in this file of the workspace', addFile)
    .addOption(snippet.conflicts(['undo', 'dryRun']))
    .option('--undo', "restore the agent's files, and revoke its token")
    .option('--dry-run', 'show the diff, and change nothing')
    .option('-y, --yes', 'ask nothing on a terminal')
    .action((name: string, options: Options) => (options.undo ? undo(name, options) : setUp(name, options)));
}

const addFile = (file: string, files: string[] = []) => [...files, resolve(file)];

function parseGroups(list: string): Record<string, boolean> {
  const named = list === 'none' ? [] : list.split(',').map((group) => group.trim());
  if (named.some((group) => !BUILTIN_GROUPS.includes(group as BuiltinGroup))) {
    throw new InvalidArgumentError(`Use some of ${BUILTIN_GROUPS.join(',')}, or none.`);
  }
  return Object.fromEntries(BUILTIN_GROUPS.map((group) => [group, named.includes(group)]));
}

async function setUp(name: string, options: Options): Promise<void> {
  const agent = agentNamed(name);
  if (!agent && !options.snippet) {
    throw new Error(
      `Setup knows ${AGENT_IDS.join(', ')}. For any other, run: callkeeper setup ${name} --snippet`,
    );
  }
  const { paths, config } = await openConfig(options.workspace);
  const choices: SetupChoices = {
    builtins: options.builtins,
    hooks: options.hooks,
    asksItself: options.asks && options.asks === 'agent',
    httpUrl: options.http ? await httpAddress(paths, config) : undefined,
  };
  const install = () => installLauncher({ home: paths.home, node: process.execPath, dist: __dirname });
  if (!agent || options.snippet) {
    say(setupSnippet(name, paths, choices));
    await install();
    const advice = "Paste this into the agent's user-wide settings. Keep the token out of any repository.";
    return say(advice, process.stderr);
  }

  const interactive = hasTerminal() && !options.yes && !options.dryRun;
  if (interactive) choices.asksItself ??= await askWhoAsks(currentProfile(agent, paths));
  const context = { paths, config, secrets: new Secrets({ paths }) };
  const editShared = options.editShared ?? [];
  for (const shared of (interactive && planSetup(agent, context, { ...choices, editShared }).sharedFiles) ||
    []) {
    if (await confirm(visibleText(sharedFileQuestion(shared)))) editShared.push(shared.file);
  }
  const plan = planSetup(agent, context, { ...choices, editShared });
  for (const { diff } of plan.changes) say(diff);
  const groups = BUILTIN_GROUPS.filter((group) => plan.profile.builtins[group]).join(', ') || 'none';
  for (const note of [`Built-in tools: ${groups}. Choose with --builtins.`, ...plan.notes]) say(`- ${note}`);
  for (const { file } of plan.sharedFiles ?? [])
    say(`- To change it too, add: --edit-shared ${JSON.stringify(file)}`);
  if (options.dryRun || (interactive && !(await confirm('Go ahead?')))) return say('Nothing was changed.');
  await install();
  applySetup(plan, paths);
  say(`${AGENTS[agent].label} is set up; restart it. To take this back: callkeeper setup ${agent} --undo`);
}

/** Letting Callkeeper answer the agent's own prompts takes a yes. A bare Enter chooses nothing. */
async function askWhoAsks({ label, asksItself }: AgentProfile): Promise<boolean | undefined> {
  if (asksItself !== undefined) return asksItself;
  if (await confirm(`Should Callkeeper ask before a call, in place of ${label}'s own prompts?`)) return false;
  return (await confirm(`Should only ${label} ask, also about Callkeeper's tools?`)) || undefined;
}

async function httpAddress(paths: WorkspacePaths, config: LiveConfig): Promise<string> {
  const { enabled, port } = config.current.http;
  if (!enabled)
    throw new Error('The config switches HTTP off. Set "http.enabled" to true, or leave out --http.');
  if (port === 0)
    throw new Error('With "http.port" at 0 the address changes at each start. Remove that key.');
  return httpAddressOf(port ?? rememberedPort(paths) ?? (await reservePort(paths)));
}

/** No host has listened yet, so this chooses the port that it will take. */
async function reservePort(paths: WorkspacePaths): Promise<number> {
  const server = createServer();
  await listenOnStablePort(server, paths);
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

function undo(name: string, { dryRun }: Options): void {
  for (const { diff } of undoSetup(name, { home: stateHome() }, { dryRun })) say(diff);
  say(dryRun ? 'Nothing was changed.' : `${name} is as it was before setup, and its token is revoked.`);
}
