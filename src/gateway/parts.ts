import type { Calls } from '../calls/calls';
import type { AgentProfiles } from '../agents/profiles';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Helpers } from '../helpers/helpers';
import type { Boundaries } from '../tools/files/boundaries';
import type { Catalog } from './catalog';

/** The parts of a host that the gateway serves to agents. */
export interface HostParts {
  readonly paths: WorkspacePaths;
  readonly config: () => Config;
  /** Catches up with files that were changed or replaced a moment ago, such as the config's. */
  readonly refresh: () => void;
  readonly catalog: Catalog;
  readonly calls: Calls;
  readonly boundaries: Boundaries;
  readonly helpers: Helpers;
  readonly profiles: AgentProfiles;
}
