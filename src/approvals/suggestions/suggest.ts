import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Rule } from '../../config/schema/approvals';
import type { Config } from '../../config/schema/config';
import type { CallRecord } from '../../records/record';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { dryRequest, dryShellRequest, namedTool, type DryRunPlace } from '../dry-run';
import { Policy } from '../policy';
import type { ApprovalRequest } from '../request';
import { candidatesFor, type Candidate } from './candidates';
import { groupPastCalls, type CallGroup, type PastCall } from './past-calls';

export const LEAST_CALLS = 3;
const MOST_SUGGESTIONS = 20;
/** Each takes a look at the disk, so only the most frequent are judged. Every denied one is. */
const MOST_GROUPS = 1000;

export interface Suggestion extends Candidate {
  /** The past calls that it would have let run unasked, newest first. */
  readonly calls: readonly PastCall[];
}

export interface SuggestionSource {
  readonly paths: WorkspacePaths;
  readonly config: Config;
  readonly records: AsyncIterable<CallRecord>;
  readonly env: DryRunPlace['env'];
}

/** Narrow allow rules for what the user keeps allowing, the most useful first. */
export async function suggestRules({ paths, config, records, env }: SuggestionSource): Promise<Suggestion[]> {
  const [folder] = paths.folders;
  if (folder === undefined) return [];
  const place = { folder, env };
  const allowsWith = (more: Rule[]) => {
    const approvals = { ...config.approvals, rules: [...config.approvals.rules, ...more] };
    const policy = new Policy({ config: { ...config, approvals }, paths });
    return (group: CallGroup) => {
      const ruling = policy.judge(requestOf(group, place));
      return ruling.kind === 'decided' && ruling.decision.verdict === 'allowed';
    };
  };

  const all = await groupPastCalls(records);
  const denied = all.filter((group) => group.denied.length > 0);
  const isAllowed = allowsWith([]);
  const frequent = all.toSorted((a, b) => b.allowed.length - a.allowed.length).slice(0, MOST_GROUPS);
  const found = new Map<string, Candidate & { groups: CallGroup[] }>();
  for (const group of frequent) {
    await nextTurn();
    if (group.allowed.length === 0 || isAllowed(group)) continue;
    for (const candidate of candidatesFor(group, { ...place, workspaceFolders: paths.folders })) {
      if (!allowsWith([candidate.rule])(group)) continue;
      const known = found.get(candidate.name) ?? { ...candidate, groups: [] };
      known.groups.push(group);
      found.set(candidate.name, known);
    }
  }

  const chosen: Suggestion[] = [];
  const covered = new Set<CallGroup>();
  for (const { groups, ...candidate } of [...found.values()].sort(
    (a, b) => count(b.groups) - count(a.groups),
  )) {
    if (chosen.length === MOST_SUGGESTIONS) break;
    if (count(groups.filter((group) => !covered.has(group))) < LEAST_CALLS) continue;
    // Two rules together can cover a line that neither covers alone.
    const allows = allowsWith([...chosen, candidate].map(({ rule }) => rule));
    let coversDenied = false;
    for (const group of denied.filter(({ name }) => name === candidate.rule.tool)) {
      await nextTurn();
      coversDenied ||=
        group.command === undefined
          ? mayCover(candidate.rule, group, folder)
          : allows(group) && !isAllowed(group);
    }
    if (coversDenied) continue;
    for (const group of groups) covered.add(group);
    chosen.push({
      ...candidate,
      calls: groups.flatMap(({ allowed }) => allowed).sort((a, b) => b.at - a.at),
    });
  }
  return chosen;
}

const count = (groups: readonly CallGroup[]) => groups.reduce((sum, { allowed }) => sum + allowed.length, 0);

/** A denied edit changed no file, so only its target says which it was for. */
function mayCover({ path }: Rule, { denied }: CallGroup, folder: string): boolean {
  return path === undefined || denied.some(({ target }) => target.includes(join(folder, path.slice(0, -2))));
}

function requestOf(group: CallGroup, place: DryRunPlace): ApprovalRequest {
  const { command, helper, files, readOnly } = group;
  if (command !== undefined) return dryShellRequest(command, place);
  if (helper !== null) return dryRequest(namedTool(group, 'helper'), {}, { target: '', readOnly }, place);
  const paths = files.map((path) => ({ path, access: 'write', place: 'workspace' }) as const);
  return dryRequest(namedTool(group, 'files'), {}, { target: '', readOnly: false, paths }, place);
}
