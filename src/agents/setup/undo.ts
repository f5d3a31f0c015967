import { join } from 'node:path';
import * as z from 'zod';
import { AgentProfiles } from '../profiles';
import type { SettingsDiff } from '../import/plan';
import { agentNamed, profileIdOf } from '../known';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { maskedDiff } from '../../config/text-diff';
import { writeText } from '../../config/text-file';
import { readAgentFile } from '../agent-file';
import { HookActivity } from '../hooks/activity';
import { editFile, type EditedFile } from './file-edits';
import { foldersMadeFor, modeOf, removeIfEmpty, restoreMode } from './file-state';
import { HOME_STORES } from '../../state/stores';
import { sha256 } from '../../text/sha256';

const path = z.array(z.union([z.string(), z.number()])).readonly();
const stepSchema = z.object({
  file: z.string(),
  /** Absent if setup made the file. */
  before: z.string().optional(),
  afterDigest: z.string(),
  mode: z.number().optional(),
  madeFolders: z.array(z.string()).optional(),
  inverse: z.array(
    z.union([
      z.object({
        list: path,
        hooks: z.array(z.record(z.string(), z.unknown())),
        keepsPositions: z.boolean().optional(),
      }),
      z.object({ path, item: z.string(), present: z.boolean() }),
      z.object({ path, value: z.unknown().optional() }).transform(({ path, value }) => ({ path, value })),
    ]),
  ),
});

type Home = Pick<WorkspacePaths, 'home'>;

const stepsStore = ({ home }: Home) => new JsonFileStore(join(home, HOME_STORES.setups), z.array(stepSchema));

const foldersOf = (steps: { madeFolders?: string[] }[] = []) =>
  steps.flatMap((step) => step.madeFolders ?? []);

/** The profile id of each agent whose files setup has changed. */
export const agentsSetUp = (paths: Home): string[] => stepsStore(paths).keys();

export function rememberSteps(paths: Home, profileId: string, changes: readonly EditedFile[]): void {
  const store = stepsStore(paths);
  const madeEarlier = store.keys().flatMap((id) => foldersOf(store.getIfReadable(id)));
  const steps = changes.map(({ file, before, after, existed, inverse }) => {
    const state = { mode: modeOf(file), madeFolders: foldersMadeFor(file, madeEarlier) };
    return { file, before: existed ? before : undefined, afterDigest: sha256(after), inverse, ...state };
  });
  store.set(profileId, [...(store.get(profileId) ?? []), ...steps]);
}

/**
 * Takes back every setup of an agent, and revokes its token. A file that nobody has changed since gets
 * its old bytes back; in any other, only setup's own edits are reversed.
 */
export function undoSetup(agent: string, paths: Home, { dryRun = false } = {}): SettingsDiff[] {
  const id = profileIdOf(agent);
  const store = stepsStore(paths);
  const profiles = new AgentProfiles(paths);
  const steps = store.get(id);
  if (!steps && !profiles.get(id)) throw new Error(`${agent} is not set up, so there is nothing to undo.`);

  const restored = [...new Set(steps?.map(({ file }) => file))].map((file) => {
    const now = readAgentFile(file);
    const text = (steps ?? [])
      .filter((step) => step.file === file)
      .reduceRight((text, { before, afterDigest, inverse }) => {
        if (text === undefined) return undefined;
        return sha256(text) === afterDigest ? before : editFile(file, text, inverse).after;
      }, now);
    return { file, now, text };
  });
  const changed = restored.filter(({ now, text }) => now !== text);
  if (!dryRun) {
    for (const { file, text } of changed) writeText(file, text);
    for (const { file } of restored) restoreMode(file, steps?.find((step) => step.file === file)?.mode);
    removeIfEmpty(foldersOf(steps));
    profiles.remove(id);
    store.delete(id);
    new HookActivity(paths.home).forget(agentNamed(id) ?? id);
  }
  return changed.map(({ file, now = '', text = '' }) => {
    return { file, before: now, after: text, diff: maskedDiff(file, now, text) };
  });
}
