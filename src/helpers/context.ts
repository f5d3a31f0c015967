import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { HelperConfig } from '../config/schema/helper';
import type { Secrets } from '../secrets/secrets';
import { expandHelper } from '../config/variables';
import type { Processes } from '../processes/processes';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import type { CatalogKeeper } from './catalog/catalog-keeper';
import type { Channel, OutputSink } from './lifecycle/channel';
import type { UserPrompts } from './user-prompts';
import type { Credentials } from './remote/credentials';

/** What helpers need of the host. */
export interface Services {
  readonly paths: WorkspacePaths;
  readonly config: () => Config;
  /** The workspace folder whose config defined a helper. */
  readonly folderOf: (helper: string) => string | undefined;
  readonly processes: Processes;
  readonly secrets: Secrets;
  readonly redactor: Redactor;
  readonly journal: Pick<Journal, 'append'>;
  readonly prompts: UserPrompts;
  readonly output: (helper: string) => OutputSink;
}

/** What all runs of one helper share. */
export interface HelperContext {
  readonly name: string;
  readonly folder: string | undefined;
  readonly services: Services;
  readonly channel: Channel;
  readonly keeper: CatalogKeeper;
  readonly credentials: Credentials;
  /** As written in the config. */
  readonly settings: () => HelperConfig;
  readonly debugging: () => boolean;
}

/** A helper's settings with its own secrets filled in, which happens nowhere else. */
export async function expandedSettings({
  name,
  folder,
  services,
  settings,
}: HelperContext): Promise<HelperConfig> {
  const { processes, secrets } = services;
  return expandHelper(name, settings(), { folder, secrets, env: await processes.environment() });
}
