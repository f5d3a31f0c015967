import { LiveConfig } from '../config/live-config';
import type { Places } from '../config/places';
import { Secrets } from '../config/secrets';
import { NO_OUTPUT } from '../helpers/channel';
import { Helpers } from '../helpers/helpers';
import type { Person } from '../helpers/person';
import { Processes } from '../processes/processes';
import { Journal } from '../records/journal';
import { Redactor } from '../records/redaction';

export interface ConfigSource {
  places: Places;
  trustedFile: string | undefined;
  storeInFile?: boolean;
}

/** Runs a command with helpers of its own. It is no host, so it takes over no jobs and serves no agents. */
export async function withOwnHelpers(
  source: ConfigSource,
  person: Person,
  work: (helpers: Helpers, config: LiveConfig) => Promise<void>,
): Promise<void> {
  const { places } = source;
  const secrets = new Secrets(source);
  const [live] = await Promise.all([LiveConfig.open(source), secrets.load()]);
  live.close();
  const base = { places, secrets, config: () => live.current };
  const journal = new Journal(base);
  const processes = new Processes({ ...base, runtime: { node: process.execPath, dist: __dirname } });
  const helpers = new Helpers({
    ...base,
    journal,
    processes,
    person,
    redactor: new Redactor(() => secrets.known()),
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
