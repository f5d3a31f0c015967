// The words above the first run's diff.
import { homedir } from 'node:os';
import type { AgentPlan, FirstRunPlan, FoundHelper } from '../../agents/first-run/plan';
import { AGENTS } from '../../agents/known';
import { shellQuoted } from '../../agents/setup/hook-command';
import { pathBelow } from '../../fs/paths';
import type { SecretStore } from '../../secrets/secrets';
import { counted } from '../../text/counted';

const ALL_OF = new Intl.ListFormat('en-GB');

export const labelsOf = (setups: readonly AgentPlan[]) =>
  ALL_OF.format(setups.map(({ agent }) => AGENTS[agent].label));

function placeOf(file: string, folders: readonly string[]): string {
  const [inWorkspace] = folders.flatMap((folder) => pathBelow(folder, file) ?? []);
  if (inWorkspace) return `this workspace's ${inWorkspace}`;
  const inHome = pathBelow(homedir(), file);
  return inHome ? `~/${inHome}` : file;
}

function helperLine({ name, helper, source }: FoundHelper, folders: readonly string[]): string {
  const { command = '', args = [], url, disabled } = helper;
  const target = url ?? [command, ...args].map(shellQuoted).join(' ');
  return `${name}, from ${placeOf(source, folders)}${disabled ? ', switched off' : ''}: ${target}`;
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length > 0 ? [heading, ...items.map((item) => `  ${item}`), ''] : [];
}

export function overviewOf(plan: FirstRunPlan, folders: readonly string[], store?: SecretStore): string[] {
  const { helpers, setups, notes, problems } = plan;
  const tokens = helpers.flatMap(({ secrets }) => Object.keys(secrets));
  const storeName = store === 'editor' ? "VS Code's secret storage" : 'an owner-only file, not encrypted';
  return [
    ...section('Left out:', problems),
    ...(helpers.length === 0 ? ['There is no MCP server to import. Add Helper adds one later.', ''] : []),
    ...section(`Callkeeper will start ${counted(helpers.length, 'server')}, for all your agents:`, [
      ...helpers.map((helper) => helperLine(helper, folders)),
      ...(tokens.length > 0 ? [`Their tokens go to ${storeName}: ${tokens.join(', ')}`] : []),
    ]),
    ...section('About the servers:', notes),
    ...setups.flatMap(({ agent, profile, notes }) =>
      section(`${AGENTS[agent].label} will be connected:`, [
        ...(profile.builtins.shell ? ["It gets Callkeeper's shell, which has no sandbox."] : []),
        ...notes,
        ...(notes.length === 0 ? ['Its calls to servers go through Callkeeper.'] : []),
      ]),
    ),
    'To take it back: Callkeeper: Disconnect an Agent.',
  ];
}
