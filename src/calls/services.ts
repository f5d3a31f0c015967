import type { Approvals } from '../approvals/approvals';
import type { Changes } from '../changes/changes';
import type { Config } from '../config/schema/config';
import type { JobLogs } from '../processes/job-logs';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import type { Workdirs } from '../tools/workdirs';
import type { CallRequest } from './call';
import type { Jobs } from './jobs/jobs';
import type { UndeliveredResults } from './reconciliation/undelivered-results';
import type { UnresolvedEffects } from './reconciliation/unresolved-effects';
import type { VerifierContexts } from './verifier-context';

/** What the pipeline needs of the host. Each of its steps picks the members that it uses. */
export interface CallServices {
  config: () => Config;
  journal: Journal;
  redactor: Redactor;
  logs: JobLogs;
  approvals: Approvals;
  changes: Changes;
  jobs: Jobs;
  unresolved: UnresolvedEffects;
  undelivered: UndeliveredResults;
  verifierContext: VerifierContexts;
  workdirs: Workdirs;
  findTool: (name: string) => Pick<CallRequest, 'tool' | 'pendingTool'>;
}
