import type { Config } from '../config/schema/config';
import { mayBeNameOf } from '../helpers/catalog/names';
import { sha256 } from '../text/sha256';
import type { Grants } from './grants';

/** Identifies the program or address behind a helper's name. Another can list the very same tools. */
export function serverDigest(helper: string | null, { mcpServers }: Config): string | undefined {
  const settings = helper === null ? undefined : mcpServers[helper];
  if (!settings) return undefined;
  const { command, args, cwd, url } = settings;
  return sha256(JSON.stringify([command, args, cwd, url]));
}

/** Release 0.1.0 did not store a grant's server, so such a grant is tied to the one that is configured now. */
export function tieGrantsToServers(grants: Grants, config: Config): void {
  for (const grant of grants.list()) {
    if (grant.pin === undefined || grant.server !== undefined) continue;
    const helpers = Object.keys(config.mcpServers).filter((name) => mayBeNameOf(name, grant.tool));
    const [helper] = helpers.sort((a, b) => b.length - a.length);
    if (helper !== undefined) grants.update(grant, { server: serverDigest(helper, config) });
  }
}
