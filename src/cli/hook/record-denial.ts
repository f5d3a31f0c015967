import { receive } from '../../calls/receive';
import type { CallRequest } from '../../calls/call';
import { credentialsInEnvironment, secretSourcesOf } from '../../config/config-secrets';
import type { LiveConfig } from '../../config/live-config';
import { errorResult } from '../../contracts/results';
import type { Decision } from '../../records/events';
import { Journal } from '../../records/journal';
import { Redactor } from '../../secrets/redaction';
import { Secrets } from '../../secrets/secrets';
import type { WorkspacePaths } from '../../state/workspace-paths';

/** Writes a call that a hook denied with no host to the journal, in a segment of its own. */
export async function recordDenial(
  request: CallRequest,
  decision: Decision,
  live: LiveConfig,
  paths: WorkspacePaths,
): Promise<void> {
  const config = live.current;
  const secrets = new Secrets({ paths });
  const folderOf = (helper: string) => live.folderOf(helper) ?? paths.folders[0];
  for (const source of secretSourcesOf(config, folderOf, process.env)) secrets.masked.addSource(source);
  for (const credential of credentialsInEnvironment(process.env)) secrets.remember(credential);
  const redactor = new Redactor(() => secrets.known());
  const journal = new Journal({ paths, config: () => config });
  try {
    const call = receive(request, journal, redactor, config);
    const target = redactor.capped(decision.target, config.limits.recordedArgumentBytes).value as string;
    call.record({ kind: 'validated', target, read_only: false });
    call.end({ kind: 'cancelled', decision: { ...decision, target } }, { result: errorResult('') });
    await call.ended;
  } finally {
    await journal.close();
  }
}
