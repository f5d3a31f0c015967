import type { LiveConfig } from '../../config/live-config';
import type { Secrets } from '../../secrets/secrets';
import type { WorkspacePaths } from '../../state/workspace-paths';

export type ConfigView = Pick<LiveConfig, 'current' | 'files' | 'problems' | 'written'>;
export type SecretsView = Pick<Secrets, 'names' | 'peek' | 'storeOf'>;

/** All that planning an import or a setup reads. It can change nothing. */
export interface PlanContext {
  paths: WorkspacePaths;
  config: ConfigView;
  secrets: SecretsView;
}
