import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/client';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Secrets } from '../../secrets/secrets';
import { HOME_STORES } from '../../state/stores';

const VERSION = 1;

export interface StoredCredentials {
  readonly tokens?: OAuthTokens | undefined;
  /** The registration that the authorization server gave us. */
  readonly client?: OAuthClientInformationMixed | undefined;
  /** The loopback port in that registration's redirect. */
  readonly port?: number | undefined;
  /** What has been asked for so far. A server need not repeat it with the tokens. */
  readonly scope?: string | undefined;
}

/** The tokens and client registration of a sign-in, as one secret. All of a user's workspaces share it. */
export class OAuthCredentials {
  stored: StoredCredentials = {};

  constructor(
    private readonly key: string,
    private readonly home: string,
    private readonly secrets: Secrets,
  ) {}

  /** An unreadable entry counts as signed out, and the next sign-in replaces it. */
  async load(): Promise<this> {
    try {
      const text = await this.secrets.get(`oauth:${this.key}`);
      const { version, ...stored } = JSON.parse(text ?? '{}') as StoredCredentials & { version?: number };
      this.setStored(version === VERSION ? stored : {});
    } catch {
      this.setStored({});
    }
    return this;
  }

  async save(change: StoredCredentials): Promise<void> {
    this.setStored({ ...this.stored, ...change });
    await this.secrets.set(`oauth:${this.key}`, JSON.stringify({ version: VERSION, ...this.stored }));
  }

  /** A server that rotates refresh tokens revokes them all if two hosts present the same one. */
  async exclusively<Value>(work: () => Promise<Value>): Promise<Value> {
    const { lock } = await import('proper-lockfile');
    const folder = join(this.home, HOME_STORES.locks);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const release = await lock(join(folder, this.key), {
      realpath: false,
      retries: { retries: 600, factor: 1, minTimeout: 100 },
      // By default a lock that went stale, as when the machine slept, ends the process.
      onCompromised: () => undefined,
    });
    try {
      await this.load();
      return await work();
    } finally {
      await release().catch(() => undefined);
    }
  }

  private setStored(stored: StoredCredentials): void {
    this.stored = stored;
    const { tokens, client } = stored;
    const values = [tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret];
    for (const secret of values) if (secret) this.secrets.remember(secret);
  }
}
