import { assessCommand } from '../bash/assess';
import type { CommandAssessment, PathUse, Risk } from '../bash/assessment';
import type { Config } from '../config/schema/config';
import { isDisabled, VIEW } from '../config/tool-patterns';
import { Refusal } from '../contracts/tool';
import type { Decision } from '../records/events';
import type { WorkspacePaths } from '../state/workspace-paths';
import { refuseWastedCall } from '../tools/shell/guard';
import { choicesOf, type Choice } from './card';
import { dryShellRequest, SHELL, type DryRunPlace } from './dry-run';
import { Grants } from './grants';
import { Policy } from './policy';

interface ExplainedPath {
  path: string;
  /** With every symbolic link followed. */
  real_path: string;
  in_workspace: boolean;
  recursive: boolean;
}

export interface ExplainedCommand {
  words: readonly string[];
  risk: Risk;
  summary: string;
  reads: ExplainedPath[];
  writes: ExplainedPath[];
  paths_complete: boolean;
  network: boolean;
}

interface Outcome {
  /** `refuse` is a refusal before approval, as by a guard. */
  decision: 'allow' | 'ask' | 'deny' | 'refuse';
  by: Decision['by'] | null;
  /** The rule or grant, in the words of a call's record. */
  rule: string | null;
  reason: string;
  /** The grants that the question would offer. */
  offers: readonly Choice[];
}

/** As `callkeeper explain --json` prints it. */
export interface Explanation extends Outcome {
  command: string;
  folder: string;
  risk: Risk;
  summary: string;
  commands: ExplainedCommand[];
}

interface Workspace {
  readonly paths: WorkspacePaths;
  readonly config: Config;
  readonly configFiles: readonly string[];
}

/** What the host would decide for a shell command now, and why. It runs and stores nothing. */
export function explainCommand(command: string, workspace: Workspace, place: DryRunPlace): Explanation {
  const { folder, env } = place;
  const line = assessCommand(command, { folder, env, workspaceFolders: workspace.paths.folders });
  const { summary = line.summary, ...outcome } = outcomeOf(command, workspace, place);
  return { command, folder, ...outcome, risk: line.risk, summary, commands: line.commands.map(explained) };
}

function outcomeOf(
  command: string,
  { paths, config, configFiles }: Workspace,
  place: DryRunPlace,
): Outcome & { summary?: string } {
  const undecided = { by: null, rule: null, offers: [] };
  const refusal = refusalOf(command, config);
  if (refusal) return { decision: 'refuse', ...undecided, reason: refusal };

  const request = dryShellRequest(command, place);
  const grants = () => new Grants(paths).list();
  const ruling = new Policy({ config, paths, grants, configFiles: () => configFiles }).judge(request);
  const { reason } = ruling;
  if (ruling.kind === 'ask') {
    const offers = choicesOf(request, ruling).filter(({ id }) => id !== 'once' && id !== 'deny');
    return { decision: 'ask', ...undecided, reason, offers, summary: ruling.risk };
  }
  const { verdict, by, rule = null } = ruling.decision;
  return { decision: verdict === 'allowed' ? 'allow' : 'deny', by, rule, offers: [], reason };
}

function refusalOf(command: string, config: Config): string | undefined {
  if (!config.builtins.shell || isDisabled(SHELL, config)) return 'The config switches the shell tool off.';
  try {
    refuseWastedCall(command, { config, viewOffered: config.builtins.files && !isDisabled(VIEW, config) });
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

function explained({ words, risk, summary, reads, writes, pathsComplete, network }: CommandAssessment) {
  const pathOf = ({ path, realPath, inWorkspace, recursive }: PathUse): ExplainedPath => ({
    path,
    real_path: realPath,
    in_workspace: inWorkspace,
    recursive: recursive !== undefined,
  });
  return {
    words,
    risk,
    summary,
    reads: reads.map(pathOf),
    writes: writes.map(pathOf),
    paths_complete: pathsComplete,
    network,
  } satisfies ExplainedCommand;
}
