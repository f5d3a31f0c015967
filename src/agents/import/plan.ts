import { editConfigText, type Change } from '../../config/config-edit';
import { isSameJson } from '../../json/canonical';
import type { LiveConfig, Scope } from '../../config/live-config';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { describeProblem } from '../../config/problem';
import type { Secrets, SecretStore } from '../../secrets/secrets';
import { maskedDiff } from '../../config/text-diff';
import { readText } from '../../config/text-file';
import { privateVariablesIn } from '../../config/variables';
import { AGENT_IDS, AGENTS, existingFiles, type AgentId } from '../known';
import { convert, InvalidEntry } from './convert';
import { place, type ImportedHelper } from './place';
import type { ConfigView, PlanContext } from './plan-context';
import { SecretNames } from './secret-names';
import { NotPortable } from './server-format';
import { readSource, type Source } from './source';

export interface ImportContext {
  paths: WorkspacePaths;
  config: LiveConfig;
  secrets: Secrets;
}

/** A change to a config, or to an agent's settings, as the user is shown it. */
export interface SettingsDiff {
  file: string;
  before: string;
  after: string;
  diff: string;
}

export interface ImportPlan {
  helpers: ImportedHelper[];
  changes: SettingsDiff[];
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
  const all = AGENT_IDS.flatMap((agent) =>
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
  // Two agents may read one file.
  return all.filter(({ file }, index) => all.findIndex((other) => other.file === file) === index);
}

/** Changes nothing. Throws, naming the line, if the config is broken or the source has no valid server. */
export function planImport(
  file: string,
  context: ImportContext,
  options: { user?: boolean; agent?: AgentId } = {},
): ImportPlan {
  const source = readSource(file, context.paths.folders, options.agent);
  if (source.entries.length === 0 && source.otherProjects.length === 0) {
    throw new Error(
      `${source.file} has no servers under "mcpServers", or wherever a known agent keeps them.`,
    );
  }
  const plan = planSource(source, context, { scope: options.user ? 'user' : undefined });
  const shared = plan.helpers.filter(
    ({ helper }) => helper.command && !helper.perSession && !helper.disabled,
  );
  if (shared.length > 0) {
    const names = shared.map(({ name }) => name).join(', ');
    plan.notes.push(
      `All agents share one process of ${names}. If one must keep agents apart, set its "perSession".`,
    );
  }
  return plan;
}

export function planSource(
  source: Source,
  { config, secrets }: PlanContext,
  { scope, updatesTokens = false }: { scope?: Scope; updatesTokens?: boolean },
): ImportPlan {
  const names = new SecretNames(secrets);
  const helpers: ImportedHelper[] = [];
  const invalid: string[] = [];
  const notes = source.otherProjects.map(
    (project) => `${project} has servers of its own. Import again from there.`,
  );
  const placing = {
    config,
    secrets,
    names,
    updatesTokens,
    placed: helpers,
    suffix: source.agent ?? 'imported',
  };

  for (const entry of source.entries) {
    const own: string[] = [];
    const note = (text: string) => void own.push(`${entry.name}: ${text}`);
    try {
      const helper = convert(source, entry, names.reference, note);
      if (entry.project && !scope) helper.workspace = entry.project;
      const imported = place({ name: entry.name, scope: scope ?? entry.scope, helper }, { ...placing, note });
      if (!imported.isUpdate) describe(imported, names).forEach(note);
      helpers.push(imported);
      notes.push(...own);
    } catch (error) {
      if (!(error instanceof NotPortable)) throw error;
      const reason = `${entry.name}: not imported, as ${error.message}`;
      notes.push(reason);
      if (error instanceof InvalidEntry) invalid.push(reason);
    }
  }
  if (invalid.length > 0 && invalid.length === source.entries.length) throw new Error(invalid.join('\n'));
  return { helpers, notes, changes: configChanges(config, helpers) };
}

/** What adding the helpers does to the user's config and the workspace's. */
export function configChanges(config: ConfigView, helpers: ImportedHelper[]): SettingsDiff[] {
  return SCOPES.flatMap((scope) => preview(config, scope, helpers));
}

/** What a new helper needs and gets, and how it runs. */
function describe({ helper }: ImportedHelper, names: SecretNames): string[] {
  const used = names.usedBy(helper);
  const missing = used.filter(({ value }) => value === undefined);
  const reads = privateVariablesIn(JSON.stringify(helper));
  const foreign = reads.filter((read) => !used.some(({ name }) => read === `secret "${name}"`));
  return [
    ...missing.map(
      ({ name }) => `needs a secret. The editor asks for it, or run: callkeeper secret set ${name}`,
    ),
    ...foreign.map((read) => `gets your ${read}`),
    ...(helper.perSession
      ? ['keeps state, so each agent session gets a process of its own ("perSession")']
      : []),
    ...(helper.workspace ? ["is yours alone, so it goes to the user's config, for this workspace only"] : []),
  ];
}

/** Stores the tokens, then writes the helpers. They are the user's own edit, so they need no acceptance. */
export async function applyImport(
  { helpers }: Pick<ImportPlan, 'helpers'>,
  context: ImportContext,
  store?: SecretStore,
): Promise<void> {
  for (const [name, value] of helpers.flatMap((helper) => Object.entries(helper.secrets))) {
    await context.secrets.set(name, value, store);
  }
  for (const scope of SCOPES) {
    const changes = changesOf(helpers, scope, context.config);
    if (changes.length > 0) context.config.editAll(scope, changes);
  }
}

/** A helper that only gets a new token stays as it is written, and as accepted or not as it was. */
function changesOf(helpers: ImportedHelper[], scope: Scope, config: ConfigView): Change[] {
  return helpers
    .filter((helper) => helper.scope === scope)
    .filter(({ name, helper }) => !isSameJson(helper, config.written(scope).settings.mcpServers?.[name]))
    .map(({ name, helper }) => ({ path: ['mcpServers', name], value: helper }));
}

function preview(config: ConfigView, scope: Scope, helpers: ImportedHelper[]): SettingsDiff[] {
  const changes = changesOf(helpers, scope, config);
  if (changes.length === 0) return [];
  const { file } = config.written(scope);
  const error = config.problems.find((problem) => problem.file === file && problem.severity === 'error');
  if (error) throw new Error(`Fix the config first. ${describeProblem(error)}`);
  const before = readText(file) ?? '';
  const after = editConfigText(file, before, changes).text;
  return [{ file, before, after, diff: maskedDiff(file, before, after) }];
}
