import { LiveConfig } from '../config/live-config';
import { Secrets } from '../secrets/secrets';
import { NO_OUTPUT } from '../helpers/lifecycle/channel';
import { Helpers } from '../helpers/helpers';
import type { UserPrompts } from '../helpers/user-prompts';
import { savedProxySettings } from '../network/editor-settings';
import { Network } from '../network/network';
import { Processes } from '../processes/processes';
import { Journal } from '../records/journal';
import { hostRedactor } from '../host/secrets';
import { findWorkspacePaths } from './workspace';

/** The command-line options that say which config and secret store to use. */
export interface ConfigFlags {
  workspace?: string;
  config?: string;
  storeInFile?: boolean;
}

/** Runs a command with its own helper processes. It is not a host: it adopts no jobs and serves no agents. */
export async function withOwnHelpers(
  { workspace, config: trustedFile, storeInFile }: ConfigFlags,
  prompts: UserPrompts,
  work: (helpers: Helpers, config: LiveConfig, secrets: Secrets) => Promise<void>,
): Promise<void> {
  const paths = await findWorkspacePaths(workspace);
  const secrets = new Secrets({ paths, storeInFile });
  const live = LiveConfig.read({ paths, trustedFile });
  const config = () => live.current;
  const journal = new Journal({ paths, config });
  const processes = new Processes({ paths, config, runtime: { node: process.execPath, dist: __dirname } });
  const network = new Network(
    () => processes.environment(),
    () => savedProxySettings(paths.home),
  );
  const helpers = new Helpers({
    paths,
    config,
    secrets,
    journal,
    processes,
    prompts,
    fetch: network.fetch,
    redactor: hostRedactor({ paths, config: live, secrets, processes }),
    folderOf: (helper) => live.folderOf(helper),
    output: () => NO_OUTPUT,
  });
  try {
    await work(helpers, live, secrets);
  } finally {
    await helpers.close();
    await Promise.all([processes.close('leave-jobs'), network.close(), journal.close()]);
  }
}
