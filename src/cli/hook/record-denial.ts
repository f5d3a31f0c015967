import { receive } from '../../calls/receive';
import type { CallRequest } from '../../calls/call';
import { credentialsInEnvironment } from '../../config/config-secrets';
import type { LiveConfig } from '../../config/live-config';
import { errorResult } from '../../contracts/results';
import type { Decision } from '../../records/events';
import { Journal } from '../../records/journal';
import { Secrets } from '../../secrets/secrets';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { localRedactor } from '../local-redactor';

/** Writes a call that a hook denied with no host to the journal, in a segment of its own. */
export async function recordDenial(
  request: CallRequest,
  decision: Decision,
  live: LiveConfig,
  paths: WorkspacePaths,
): Promise<void> {
  const config = live.current;
  const secrets = new Secrets({ paths });
  for (const credential of credentialsInEnvironment(process.env)) secrets.remember(credential);
  const redactor = localRedactor(secrets, live, paths);
  const journal = new Journal({ paths, config: () => config });
  try {
    const call = receive(request, journal, redactor, config);
    const target = redactor.cappedText(decision.target, config.limits.recordedArgumentBytes);
    call.record({ kind: 'validated', target, read_only: false });
    call.end({ kind: 'cancelled', decision: { ...decision, target } }, { result: errorResult('') });
    await call.ended;
  } finally {
    await journal.close();
  }
}
