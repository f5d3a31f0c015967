import { randomBytes, timingSafeEqual } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { BuiltinGroup } from '../config/schema/config';
import { orNothing } from '../errors/caught';
import { cachedRead } from '../state/cached-read';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';

const storedSchema = z.object({
  label: z.string(),
  token: z.string(),
  /** Undefined until the user has chosen who asks. Only `false` lets Callkeeper answer the agent's own prompts. */
  asksItself: z.boolean().optional(),
  builtins: z.object({ shell: z.boolean(), jobs: z.boolean(), files: z.boolean() }),
  /** The variables that told setup where the agent's settings are. */
  environment: z.record(z.string(), z.string()).optional(),
  /** Where setup installed its hooks, if it did. */
  hookFiles: z.array(z.string()).optional(),
  /** Its servers that have another name here, because a different helper had theirs. */
  renamedServers: z.record(z.string(), z.string()).optional(),
});

/** How one agent was set up. The agent is known by its token, never by the name it claims. */
export type AgentProfile = z.infer<typeof storedSchema> & { id: string };

export interface ProfileChoices {
  label?: string;
  asksItself?: boolean | undefined;
  builtins?: Partial<Record<BuiltinGroup, boolean>>;
}

const ID = /^[a-z0-9][a-z0-9_-]{0,39}$/;
// A token names its profile, so that checking one reads a single file.
const TOKEN = /^ck_([a-z0-9_-]{1,40})_[0-9a-f]{48}$/;

/** A profile that is not stored yet. */
export function newProfile(id: string): AgentProfile {
  if (!ID.test(id)) {
    throw new Error(`${JSON.stringify(id)} cannot name an agent. Use up to 40 of a-z, 0-9, - and _.`);
  }
  const token = `ck_${id}_${randomBytes(24).toString('hex')}`;
  return { id, label: id, token, asksItself: undefined, builtins: { shell: true, jobs: true, files: true } };
}

export function withChoices(profile: AgentProfile, choices: ProfileChoices): AgentProfile {
  return { ...profile, ...choices, builtins: { ...profile.builtins, ...choices.builtins } };
}

/** Shared by all workspaces, and checked afresh each time, so that a removal holds at once. */
export class AgentProfiles {
  readonly folder: string;
  private readonly readers = new Map<string, () => AgentProfile | undefined>();
  private readonly store: JsonFileStore<z.infer<typeof storedSchema>>;

  constructor(paths: Pick<WorkspacePaths, 'home'>) {
    this.folder = join(paths.home, HOME_STORES.agentProfiles);
    this.store = new JsonFileStore(this.folder, storedSchema);
  }

  get(id: string): AgentProfile | undefined {
    const stored = this.store.get(id);
    return stored && { id, asksItself: undefined, ...stored };
  }

  ensure(id: string, defaults: ProfileChoices = {}): AgentProfile {
    return this.get(id) ?? this.save(withChoices(newProfile(id), defaults));
  }

  update(id: string, patch: ProfileChoices): AgentProfile {
    return this.save(withChoices(this.get(id) ?? newProfile(id), patch));
  }

  save(profile: AgentProfile): AgentProfile {
    const { id, ...stored } = profile;
    this.store.set(id, stored);
    return profile;
  }

  byToken(token: string): AgentProfile | undefined {
    const id = TOKEN.exec(token)?.[1];
    const profile = id === undefined ? undefined : this.current(id);
    const [ours, theirs] = [Buffer.from(profile?.token ?? ''), Buffer.from(token)];
    // A token's length is no secret.
    return ours.length === theirs.length && timingSafeEqual(ours, theirs) ? profile : undefined;
  }

  /** `get`, for every request: it reads the file only if that has changed. A damaged one gives no profile. */
  current(id: string): AgentProfile | undefined {
    const get = () => orNothing(() => this.get(id));
    const read = this.readers.get(id) ?? cachedRead(this.store.file(id), get, undefined, 0);
    const profile = read();
    if (profile) this.readers.set(id, read);
    return profile;
  }

  list(): AgentProfile[] {
    const ids = this.store.keys().sort();
    return ids.flatMap((id) => this.get(id) ?? []);
  }

  /** `list`, without the damaged ones. */
  readable(): AgentProfile[] {
    return this.store
      .keys()
      .sort()
      .flatMap((id) => this.current(id) ?? []);
  }

  remove(id: string): void {
    this.store.delete(id);
  }
}
