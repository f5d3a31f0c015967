import type { WorkspacePaths } from '../state/workspace-paths';
import type { UnacceptedHelper } from '../config/pending';
import type { Config } from '../config/schema/config';
import type { HelperConfig } from '../config/schema/helper';
import type { Secrets } from '../secrets/secrets';
import type { Fetch } from '../network/network';
import type { Processes } from '../processes/processes';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import type { CatalogKeeper } from './catalog/catalog-keeper';
import type { Channel, OutputSink } from './lifecycle/channel';
import type { UserPrompts } from './user-prompts';
import type { Credentials } from './remote/credentials';

/** What helpers need of the host. */
export interface HelperDependencies {
  readonly paths: WorkspacePaths;
  readonly config: () => Config;
  /** The workspace folder whose config defined a helper. */
  readonly folderOf: (helper: string) => string | undefined;
  /** The helpers whose entries wait for the user's acceptance. */
  readonly unaccepted?: () => readonly UnacceptedHelper[];
  readonly processes: Processes;
  readonly secrets: Secrets;
  readonly redactor: Redactor;
  readonly journal: Pick<Journal, 'append'>;
  readonly prompts: UserPrompts;
  readonly fetch: Fetch;
  readonly output: (helper: string) => OutputSink;
}

/** What starting a helper needs. It is replaced whenever the helper's launch settings change. */
export interface HelperContext extends HelperDependencies {
  readonly name: string;
  /** The workspace folder whose config defined it. */
  readonly folder: string | undefined;
  readonly channel: Channel;
  readonly keeper: CatalogKeeper;
  readonly credentials: Credentials;
  /** As written in the config. */
  readonly settings: () => HelperConfig;
  /** With variables and its own secrets filled in. */
  readonly expandedSettings: () => Promise<HelperConfig>;
  readonly debugging: () => boolean;
}
