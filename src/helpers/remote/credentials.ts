import { createHash } from 'node:crypto';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Secrets } from '../../secrets/secrets';
import { clip, notSent, type HelperFault } from '../client/fault';
import type { UserPrompts } from '../user-prompts';
import type { Challenge, RemoteSettings } from './challenge';
import { OAuthCredentials } from './oauth-credentials';

interface CredentialsOptions {
  readonly name: string;
  readonly services: { readonly paths: WorkspacePaths; readonly secrets: Secrets };
  readonly onChange: () => void;
}

/** One remote helper's OAuth tokens. It renews them unasked, and opens a browser only at the user's word. */
export class Credentials {
  /** The helper has accepted a token of ours. */
  granted = false;
  /** Set from a refusal until the next sign-in, or until the helper accepts what it refused. */
  refusal: HelperFault | undefined;
  private challenge: Challenge | undefined;
  private held: { readonly owner: string; readonly grant: Promise<OAuthCredentials> } | undefined;
  private renewal: Promise<boolean> | undefined;
  private signingIn: AbortController | undefined;

  constructor(private readonly options: CredentialsOptions) {}

  async token(settings: RemoteSettings): Promise<string | undefined> {
    return (await this.grantFor(settings)).stored.tokens?.access_token;
  }

  /** After `rejected` was refused, says whether there is a better token. Requests share one renewal. */
  async renew(
    settings: RemoteSettings,
    rejected: string | undefined,
    challenge: Challenge,
  ): Promise<boolean> {
    const grant = await this.grantFor(settings);
    if (grant.stored.tokens?.access_token !== rejected) return true;
    this.renewal ??= import('./oauth')
      .then(({ renewTokens }) => renewTokens({ grant, settings, challenge }, rejected))
      .finally(() => (this.renewal = undefined));
    return this.renewal;
  }

  accepted(withToken: boolean): void {
    this.granted ||= withToken;
    // A missing scope concerns some requests only, so another's success says nothing about it.
    if (this.challenge?.authorization === 'missing') this.setRefusal(undefined, undefined);
  }

  refused(settings: RemoteSettings, challenge: Challenge): HelperFault {
    const { name } = this.options;
    const { authorization } = challenge;
    const { origin, pathname } = new URL(settings.url);
    const [resource, scope] = [origin + pathname, challenge.scope && clip(challenge.scope)];
    const need = authorization === 'missing' ? 'needs a sign-in' : 'needs a wider scope';
    const ownHeader = Object.keys(settings.headers).some(
      (header) => header.toLowerCase() === 'authorization',
    );
    const fault = notSent(`${resource} ${need}${scope ? ` (scope: ${scope})` : ''}.`, {
      fix: ownHeader
        ? 'It refused the token in its "headers". The user must replace that token.'
        : `The user must choose Sign In on it in the Helpers view, or run: callkeeper sign-in ${name}`,
      session: { authorization, resource, scope },
    });
    this.setRefusal(fault, challenge);
    return fault;
  }

  async signIn(settings: RemoteSettings, prompts: UserPrompts, signal?: AbortSignal): Promise<void> {
    this.abandonSignIn();
    const abandoned = (this.signingIn = new AbortController()).signal;
    const [{ signInWithBrowser }, grant] = await Promise.all([import('./oauth'), this.grantFor(settings)]);
    await signInWithBrowser(
      { grant, settings, challenge: this.challenge },
      prompts,
      AbortSignal.any([abandoned, signal ?? abandoned]),
    );
    this.setRefusal(undefined, undefined);
  }

  abandonSignIn(): void {
    this.signingIn?.abort();
  }

  private setRefusal(refusal: HelperFault | undefined, challenge: Challenge | undefined): void {
    [this.refusal, this.challenge] = [refusal, challenge];
    this.options.onChange();
  }

  /** Tokens are kept by address too, so that a config that reuses a helper's name does not get them. */
  private grantFor({ url, oauth }: RemoteSettings): Promise<OAuthCredentials> {
    const { name, services } = this.options;
    // The address can change under an unchanged config, if it holds a secret.
    const owner = JSON.stringify([name, url, oauth?.clientId]);
    if (this.held?.owner !== owner) {
      const key = createHash('sha256').update(owner).digest('hex').slice(0, 32);
      this.held = { owner, grant: new OAuthCredentials(key, services).load() };
    }
    return this.held.grant;
  }
}
