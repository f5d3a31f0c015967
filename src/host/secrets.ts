import { AgentProfiles } from '../agents/profiles';
import { credentialsInEnvironment, secretSourcesOf } from '../config/config-secrets';
import type { LiveConfig } from '../config/live-config';
import type { Processes } from '../processes/processes';
import { cachedRead } from '../state/cached-read';
import type { SecretSource } from '../secrets/known-secrets';
import { Redactor } from '../secrets/redaction';
import type { Secrets } from '../secrets/secrets';
import type { WorkspacePaths } from '../state/workspace-paths';

/** The most that a result waits for SecretStorage, so that one which hangs blocks no call. */
const MAX_WAIT_MS = 3000;
const VARIABLES_REMEMBERED = 10_000;

interface Parts {
  paths: WorkspacePaths;
  config: LiveConfig;
  secrets: Secrets;
  processes: Processes;
}

/** A redactor that also knows the credentials in the config, its `envFile`s, the environment and agent profiles. */
export function hostRedactor({ paths, config, secrets, processes }: Parts): Redactor {
  secrets.masked.addSource(configuredSecrets(paths, config, processes));
  secrets.masked.addSource(agentTokens(paths));
  return new Redactor(
    () => secrets.known(),
    async () => {
      // The login shell has a time limit of its own.
      await processes.environment();
      await secrets.load(MAX_WAIT_MS);
    },
  );
}

/** Has the credentials among an agent's variables masked. Every hook sends them, so each is looked at once. */
export function environmentLearner(secrets: Secrets): (environment: Record<string, string>) => void {
  const seen = new Set<string>();
  return (environment) => {
    if (seen.size > VARIABLES_REMEMBERED) seen.clear();
    const fresh = Object.entries(environment).filter(([name, value]) => !seen.has(`${name}=${value}`));
    for (const [name, value] of fresh) seen.add(`${name}=${value}`);
    for (const credential of credentialsInEnvironment(Object.fromEntries(fresh)))
      secrets.remember(credential);
  };
}

function configuredSecrets(paths: WorkspacePaths, config: LiveConfig, processes: Processes): SecretSource {
  let inputs: unknown[] = [];
  let sources: SecretSource[] = [];
  let lists: (readonly string[])[] = [];
  let all: string[] = [];
  return () => {
    if (inputs[0] !== config.current || inputs[1] !== processes.loadedEnvironment) {
      inputs = [config.current, processes.loadedEnvironment];
      const env = { ...process.env, ...processes.loadedEnvironment };
      sources = secretSourcesOf(config.current, (helper) => config.folderOf(helper) ?? paths.folders[0], env);
    }
    const now = sources.map((source) => source());
    if (now.some((list, index) => list !== lists[index])) [lists, all] = [now, now.flat()];
    return all;
  };
}

function agentTokens(paths: WorkspacePaths): SecretSource {
  const profiles = new AgentProfiles(paths);
  return cachedRead(profiles.folder, () => profiles.list().map(({ token }) => token), []);
}
