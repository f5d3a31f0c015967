import { LiveConfig } from '../config/live-config';
import type { WorkspacePaths } from '../state/workspace-paths';
import { Secrets } from '../secrets/secrets';
import { NO_OUTPUT } from '../helpers/lifecycle/channel';
import { Helpers } from '../helpers/helpers';
import type { UserPrompts } from '../helpers/user-prompts';
import { Processes } from '../processes/processes';
import { Journal } from '../records/journal';
import { hostRedactor } from '../host-secrets';

export interface ConfigSource {
  paths: WorkspacePaths;
  trustedFile: string | undefined;
  storeInFile?: boolean;
}

/** Runs a command with helpers of its own. It is no host, so it takes over no jobs and serves no agents. */
export async function withOwnHelpers(
  source: ConfigSource,
  prompts: UserPrompts,
  work: (helpers: Helpers, config: LiveConfig) => Promise<void>,
): Promise<void> {
  const { paths } = source;
  const secrets = new Secrets(source);
  const [live] = await Promise.all([LiveConfig.open(source), secrets.load()]);
  live.close();
  const base = { paths, secrets, config: () => live.current };
  const journal = new Journal(base);
  const processes = new Processes({ ...base, runtime: { node: process.execPath, dist: __dirname } });
  const helpers = new Helpers({
    ...base,
    journal,
    processes,
    prompts,
    redactor: hostRedactor({ paths, config: live, secrets, processes }),
    folderOf: (helper) => live.folderOf(helper),
    output: () => NO_OUTPUT,
  });
  try {
    await work(helpers, live);
  } finally {
    await helpers.close();
    await Promise.all([processes.close('leave-jobs'), journal.close()]);
  }
}
