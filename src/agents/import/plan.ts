import { editConfigText, type Change } from '../../config/config-edit';
import { valueAt } from '../../config/jsonc';
import type { LiveConfig, Scope } from '../../config/live-config';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { describeProblem } from '../../config/problem';
import type { Secrets } from '../../secrets/secrets';
import { maskedDiff } from '../../config/text-diff';
import { readText } from '../../config/text-file';
import { privateVariablesIn } from '../../config/variables';
import { AGENT_IDS, AGENTS, existingFiles, type AgentId } from '../known';
import { convert, namesFor, runsSameServer, type WrittenHelper } from './convert';
import { NotPortable } from './dialect-variables';
import { SecretNames } from './secret-names';
import { readSource, type Source } from './source';

export interface ImportContext {
  paths: WorkspacePaths;
  config: LiveConfig;
  secrets: Secrets;
}

export interface ImportedHelper {
  name: string;
  scope: Scope;
  helper: WrittenHelper;
  /** The literal tokens that it had, by the names that it now uses for them. */
  secrets: Record<string, string>;
}

export interface FileDiff {
  file: string;
  before: string;
  after: string;
  diff: string;
}

export interface ImportPlan {
  helpers: ImportedHelper[];
  changes: FileDiff[];
  /** What was not carried over, and what the user must still do. */
  notes: string[];
}

export interface FoundSource {
  agent: AgentId;
  label: string;
  file: string;
  /** The names of its servers. */
  servers: string[];
  /** Why it cannot be read. */
  error?: string;
}

const SCOPES = ['user', 'workspace'] as const;

/** The known agents' files that have servers, or that are broken. */
export function findSources({ folders }: Pick<WorkspacePaths, 'folders'>): FoundSource[] {
  return AGENT_IDS.flatMap((agent) =>
    existingFiles(agent, folders).flatMap((file): FoundSource[] => {
      const found = { agent, label: AGENTS[agent].label, file };
      try {
        const servers = readSource(file, folders, agent).entries.map(({ name }) => name);
        return servers.some((name) => name !== 'callkeeper') ? [{ ...found, servers }] : [];
      } catch (error) {
        return [{ ...found, servers: [], error: (error as Error).message }];
      }
    }),
  );
}

/** Changes nothing. Throws, naming the line, if the source or the config is broken. */
export function planImport(
  file: string,
  context: ImportContext,
  options: { user?: boolean; agent?: AgentId } = {},
): ImportPlan {
  const source = readSource(file, context.paths.folders, options.agent);
  if (source.entries.length === 0 && source.otherProjects.length === 0) {
    throw new Error(`${source.file} has no servers under "mcpServers", "servers" or "mcp_servers".`);
  }
  return planSource(source, context, options.user ? 'user' : undefined);
}

export function planSource(source: Source, { config, secrets }: ImportContext, scope?: Scope): ImportPlan {
  const names = new SecretNames(secrets);
  const helpers: ImportedHelper[] = [];
  const notes = source.otherProjects.map(
    (project) => `${project} has servers of its own. Import again from there.`,
  );

  for (const entry of source.entries) {
    const target = scope ?? entry.scope;
    const own: string[] = [];
    try {
      const helper = convert(source, entry, names.reference, (text) => own.push(text));
      const existing = (name: string) =>
        (valueAt(config.written(target).settings, ['mcpServers', name]) as WrittenHelper | undefined) ??
        helpers.find((other) => other.name === name && other.scope === target)?.helper;
      const name = namesFor(source, entry).find((name) => runsSameServer(existing(name) ?? helper, helper));
      if (name === undefined) throw new NotPortable('another helper has its name');
      if (existing(name)) throw new NotPortable('it is already there');
      if (name !== entry.name) own.push(`another helper has its name, so it is "${name}" here`);

      const used = names.usedBy(helper);
      for (const secret of used.filter(({ value }) => value === undefined)) {
        own.push(`needs a secret. The editor asks for it, or run: callkeeper secret set ${secret.name}`);
      }
      const reads = privateVariablesIn(JSON.stringify(helper));
      const foreign = reads.filter((read) => !used.some((secret) => read === `secret "${secret.name}"`));
      own.push(...foreign.map((read) => `gets your ${read}`));
      const tokens = used.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]));
      helpers.push({ name, scope: target, helper, secrets: Object.fromEntries(tokens) });
      notes.push(...own.map((text) => `${entry.name}: ${text}`));
    } catch (error) {
      if (!(error instanceof NotPortable)) throw error;
      notes.push(`${entry.name}: not imported, as ${error.message}`);
    }
  }
  return { helpers, notes, changes: SCOPES.flatMap((each) => preview(config, each, helpers)) };
}

/** Stores the tokens, then writes the helpers. They are the user's own edit, so they need no acceptance. */
export async function applyImport({ helpers }: ImportPlan, context: ImportContext): Promise<void> {
  for (const [name, value] of helpers.flatMap((helper) => Object.entries(helper.secrets))) {
    await context.secrets.set(name, value);
  }
  for (const scope of SCOPES) {
    const changes = changesOf(helpers, scope);
    if (changes.length > 0) context.config.editAll(scope, changes);
  }
}

function changesOf(helpers: ImportedHelper[], scope: Scope): Change[] {
  return helpers
    .filter((helper) => helper.scope === scope)
    .map(({ name, helper }) => ({ path: ['mcpServers', name], value: helper }));
}

function preview(config: LiveConfig, scope: Scope, helpers: ImportedHelper[]): FileDiff[] {
  const changes = changesOf(helpers, scope);
  if (changes.length === 0) return [];
  const { file } = config.written(scope);
  const error = config.problems.find((problem) => problem.file === file && problem.severity === 'error');
  if (error) throw new Error(`Fix the config first. ${describeProblem(error)}`);
  const before = readText(file) ?? '';
  const after = editConfigText(file, before, changes).text;
  return [{ file, before, after, diff: maskedDiff(file, before, after) }];
}
