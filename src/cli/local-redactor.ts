import { secretSourcesOf } from '../config/config-secrets';
import type { LiveConfig } from '../config/live-config';
import { Redactor } from '../secrets/redaction';
import type { Secrets } from '../secrets/secrets';
import type { WorkspacePaths } from '../state/workspace-paths';

/** For a command that runs with no host. It masks `secrets`, and the credentials in the config. */
export function localRedactor(secrets: Secrets, config: LiveConfig, paths: WorkspacePaths): Redactor {
  const folderOf = (helper: string) => config.folderOf(helper) ?? paths.folders[0];
  for (const source of secretSourcesOf(config.current, folderOf, process.env))
    secrets.masked.addSource(source);
  return new Redactor(() => secrets.known());
}
