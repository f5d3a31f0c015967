import type { HelperConfig } from '../../config/schema/helper';
import type { Fetch } from '../../network/network';
import type { Secrets } from '../../secrets/secrets';
import { clip, describeFault, notSent, type HelperFault } from '../client/fault';
import type { UserPrompts } from '../user-prompts';
import { AuthorizationRequests } from './authorization-requests';
import type { Challenge, RemoteSettings } from './oauth';
import { OAuthCredentials } from './oauth-credentials';
import { refusedStaticToken } from './static-token';
import { sha256 } from '../../text/sha256';

/** One remote helper's OAuth tokens. It renews them by itself, and opens a browser only on request. */
export class Credentials {
  /** The helper has accepted a token of ours. */
  granted = false;
  /** Set from a refusal until the next sign-in, or until the helper accepts what it refused. */
  refusal: HelperFault | undefined;
  private challenge: Challenge | undefined;
  private held: { readonly owner: string; readonly store: Promise<OAuthCredentials> } | undefined;
  private renewal: Promise<boolean> | undefined;
  private signingIn: AbortController | undefined;

  constructor(
    private readonly name: string,
    private readonly home: string,
    private readonly secrets: Secrets,
    private readonly fetch: Fetch,
    private readonly onChange: () => void,
  ) {}

  async token(settings: RemoteSettings): Promise<string | undefined> {
    return (await this.storeFor(settings)).stored.tokens?.access_token;
  }

  /** After `rejected` was refused, says whether there is a better token. Requests share one renewal. */
  async renew(
    settings: RemoteSettings,
    rejected: string | undefined,
    challenge: Challenge,
  ): Promise<boolean> {
    const store = await this.storeFor(settings);
    if (store.stored.tokens?.access_token !== rejected) return true;
    const requests = new AuthorizationRequests(this.fetch);
    this.renewal ??= import('./oauth')
      .then(({ renewTokens }) => renewTokens({ store, settings, challenge, requests }, rejected))
      .catch((error: unknown) => {
        this.forgetRefusal();
        throw error;
      })
      .finally(() => (this.renewal = undefined));
    return this.renewal;
  }

  accepted(withToken: boolean): void {
    this.granted ||= withToken;
    this.forgetRefusal();
  }

  /** For when the helper has accepted a request, or is down. Either way it no longer asks for a sign-in. */
  forgetRefusal(): void {
    // A missing scope concerns some requests only, so another's fate says nothing about it.
    if (this.challenge?.authorization === 'missing') this.setRefusal(undefined, undefined);
  }

  /** `written` is the config as the user wrote it. It is given if the request had no OAuth token. */
  refused(settings: RemoteSettings, challenge: Challenge, written: HelperConfig | undefined): HelperFault {
    const { authorization } = challenge;
    const { origin, pathname } = new URL(settings.url);
    const [resource, scope] = [origin + pathname, challenge.scope && clip(challenge.scope)];
    const ofToken = written && refusedStaticToken(written, origin, challenge);
    const need = authorization === 'missing' ? 'needs a sign-in' : 'needs a wider scope';
    const fault =
      ofToken ??
      notSent(`${resource} ${need}${scope ? ` (scope: ${scope})` : ''}.`, {
        fix: `The user must choose Sign In on it in the Helpers view, or run: callkeeper sign-in ${this.name}`,
        session: { authorization, resource, scope },
      });
    this.setRefusal(ofToken ? undefined : fault, challenge);
    return fault;
  }

  async signIn(settings: RemoteSettings, prompts: UserPrompts, signal?: AbortSignal): Promise<void> {
    this.abandonSignIn();
    const abandoned = (this.signingIn = new AbortController()).signal;
    const [{ signInWithBrowser }, store] = await Promise.all([import('./oauth'), this.storeFor(settings)]);
    const requests = new AuthorizationRequests(this.fetch);
    const flow = { store, settings, challenge: this.challenge, requests };
    await signInWithBrowser(flow, prompts, AbortSignal.any([abandoned, signal ?? abandoned])).catch(
      (error: unknown) => {
        throw requests.outage ? new Error(describeFault(requests.outage), { cause: error }) : error;
      },
    );
    this.setRefusal(undefined, undefined);
  }

  abandonSignIn(): void {
    this.signingIn?.abort();
  }

  private setRefusal(refusal: HelperFault | undefined, challenge: Challenge | undefined): void {
    [this.refusal, this.challenge] = [refusal, challenge];
    this.onChange();
  }

  /** Tokens are kept by address too, so that a config that reuses a helper's name does not get them. */
  private storeFor({ url, oauth }: RemoteSettings): Promise<OAuthCredentials> {
    // The address can change under an unchanged config, if it holds a secret.
    const owner = JSON.stringify([this.name, url, oauth?.clientId]);
    if (this.held?.owner !== owner) {
      const key = sha256(owner).slice(0, 32);
      this.held = { owner, store: new OAuthCredentials(key, this.home, this.secrets).load() };
    }
    return this.held.store;
  }
}
