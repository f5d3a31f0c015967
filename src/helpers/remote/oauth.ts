import {
  auth,
  computeScopeUnion,
  createPrivateKeyJwtAuth,
  discoverOAuthServerInfo,
  IssuerMismatchError,
  OAuthError,
  requestJwtAuthorizationGrant,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { randomBytes } from 'node:crypto';
import type { HelperConfig } from '../../config/schema/helper';
import { asJson } from '../../json/values';
import { clip } from '../client/fault';
import type { UserPrompts } from '../user-prompts';
import type { AuthorizationRequests } from './authorization-requests';
import { defaultRedirect, listenForCallback } from './callback';
import type { OAuthCredentials } from './oauth-credentials';

const SIGN_IN_MS = 600_000;
/** The grant types that need no person. */
const UNATTENDED_GRANTS = {
  authorization_code: undefined,
  client_credentials: 'client_credentials',
  jwt_bearer: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
};

export type RemoteSettings = HelperConfig & { readonly url: string };

/** What a 401 or 403 said in `WWW-Authenticate`. */
export interface Challenge {
  readonly authorization: 'missing' | 'insufficient_scope';
  readonly scope?: string | undefined;
  readonly resourceMetadataUrl?: URL | undefined;
}

interface Flow {
  readonly store: OAuthCredentials;
  readonly settings: RemoteSettings;
  readonly challenge: Challenge | undefined;
  readonly requests: AuthorizationRequests;
}

interface Browser {
  readonly redirectUrl: string;
  readonly state: string;
  open(url: URL): Promise<void>;
}

const unattendedGrant = ({ oauth }: RemoteSettings) =>
  UNATTENDED_GRANTS[oauth?.grant ?? 'authorization_code'];

/** Gets a token that needs no person: another host's newer one, a refreshed one, or the client's own. */
export async function renewTokens(flow: Flow, rejected: string | undefined): Promise<boolean> {
  const { store, settings, challenge, requests } = flow;
  return store.exclusively(async () => {
    const { tokens, port } = store.stored;
    if (tokens && tokens.access_token !== rejected) return true;
    const asClient = unattendedGrant(settings) !== undefined;
    // A refresh cannot widen the scope (RFC 6749, section 6).
    if (!asClient && (!tokens?.refresh_token || challenge?.authorization === 'insufficient_scope'))
      return false;
    const nobody = {
      redirectUrl: defaultRedirect(port),
      state: '',
      open: () => Promise.resolve(),
    };
    try {
      if ((await authorize(providerFor(flow, nobody), optionsFor(flow))) === 'AUTHORIZED') return true;
    } catch (error) {
      if (!requests.outage && (asClient || !(error instanceof OAuthError)))
        throw new Error(`Its token could not be renewed: ${clip((error as Error).message)}`, {
          cause: error,
        });
    }
    if (requests.outage) throw requests.outage;
    return false;
  });
}

/** The authorization code flow, with the user's browser and a redirect to loopback. */
export async function signInWithBrowser(
  flow: Flow,
  prompts: UserPrompts,
  signal: AbortSignal,
): Promise<void> {
  const { store, settings } = flow;
  await store.load();
  if (unattendedGrant(settings)) return void (await renewTokens(flow, store.stored.tokens?.access_token));
  if (!prompts.openUrl) throw new Error('There is no browser to sign in with here. Run: callkeeper sign-in');

  const state = randomBytes(24).toString('base64url');
  const { redirectUri, callbackPort } = settings.oauth ?? {};
  const fixedPort = Number(redirectUri && new URL(redirectUri).port) || callbackPort;
  const callback = await listenForCallback(state, fixedPort ?? store.stored.port ?? 0, redirectUri).catch(
    (error: unknown) => {
      if (fixedPort === undefined) return listenForCallback(state, 0, redirectUri);
      throw new Error(`The sign-in needs port ${fixedPort} for its redirect, and that port is in use.`, {
        cause: error,
      });
    },
  );
  try {
    // A registration names its redirect, so another redirect needs a new one.
    const { redirect_uris: registered } = asJson(store.stored.client);
    const isOther = Array.isArray(registered) && !registered.includes(callback.url);
    if (callback.port !== store.stored.port || isOther)
      await store.save({ port: callback.port, client: undefined });
    const open = async (url: URL) => {
      if (!['https:', 'http:'].includes(url.protocol))
        throw new Error('Its sign-in address is not a web address.');
      await prompts.openUrl?.(url.href);
    };
    const provider = providerFor(flow, { redirectUrl: callback.url, state, open });
    const options = optionsFor(flow);
    await authorize(provider, { ...options, forceReauthorization: true });
    const answer = await callback.answer(signal, SIGN_IN_MS);
    const authorizationCode = answer.get('code');
    if (!authorizationCode) throw new Error('The sign-in was refused or cancelled in the browser.');
    await authorize(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
    await store.save({ scope: options.scope });
  } finally {
    callback.close();
  }
}

/**
 * A server of 2025-03-26 has no resource metadata and is its own authorization server. Some of them
 * name a path of theirs as the issuer, against RFC 8414. That points at nobody else, so it is let pass.
 */
async function authorize(provider: OAuthClientProvider, options: Parameters<typeof auth>[1]) {
  try {
    return await auth(provider, options);
  } catch (error) {
    if (!(error instanceof IssuerMismatchError) || error.kind !== 'metadata') throw error;
    const { serverUrl } = options;
    const found = await discoverOAuthServerInfo(serverUrl, {
      ...options,
      skipIssuerMetadataValidation: true,
    });
    const issuer = URL.parse(found.authorizationServerMetadata?.issuer ?? '');
    if (found.resourceMetadata || issuer?.origin !== new URL(serverUrl).origin) throw error;
    await provider.saveDiscoveryState?.(found);
    return auth(provider, options);
  }
}

function optionsFor({ store, settings, challenge, requests: { fetch: fetchFn } }: Flow) {
  const { scope: asked, tokens } = store.stored;
  const widening = challenge?.authorization === 'insufficient_scope';
  const scope = widening
    ? computeScopeUnion(settings.oauth?.scope, asked, tokens?.scope, challenge.scope)
    : computeScopeUnion(settings.oauth?.scope ?? challenge?.scope, asked);
  return { serverUrl: settings.url, resourceMetadataUrl: challenge?.resourceMetadataUrl, scope, fetchFn };
}

function providerFor({ store, settings, requests }: Flow, available: Browser): OAuthClientProvider {
  const unattended = unattendedGrant(settings);
  const browser = unattended ? undefined : available;
  const { clientId, clientSecret, clientMetadataUrl, privateKey, algorithm = 'RS256' } = settings.oauth ?? {};
  let verifier = '';
  let discovered: OAuthDiscoveryState | undefined;
  return {
    redirectUrl: browser?.redirectUrl,
    clientMetadataUrl,
    clientMetadata: {
      client_name: 'Callkeeper',
      redirect_uris: browser ? [browser.redirectUrl] : [],
      grant_types: unattended ? [unattended] : ['authorization_code', 'refresh_token'],
      ...(browser && { response_types: ['code'], token_endpoint_auth_method: 'none' }),
    },
    state: () => browser?.state ?? '',
    // The stored copy adds the issuer that a configured client was first used with, which binds it there.
    clientInformation: () =>
      clientId
        ? { ...store.stored.client, client_id: clientId, client_secret: clientSecret }
        : store.stored.client,
    saveClientInformation: (client) => store.save({ client }),
    tokens: () => store.stored.tokens,
    saveTokens: (tokens) => store.save({ tokens }),
    invalidateCredentials: async (scope) => {
      // When discovery fails, the SDK guesses an endpoint, and a refusal there says nothing of the sign-in.
      if (requests.outage) return;
      if (scope === 'all' || scope === 'tokens') await store.save({ tokens: undefined });
      if (scope === 'all' || scope === 'client') await store.save({ client: undefined });
    },
    redirectToAuthorization: (url) => browser?.open(url),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
    discoveryState: () => discovered,
    saveDiscoveryState: (value) => void (discovered = value),
    ...(unattended && {
      async prepareTokenRequest(scope) {
        const params = new URLSearchParams({ grant_type: unattended, ...(scope && { scope }) });
        if (unattended === UNATTENDED_GRANTS.jwt_bearer)
          params.set('assertion', await assertionFor(settings, requests.fetch, discovered, scope));
        return params;
      },
    }),
    ...(clientId &&
      privateKey && {
        addClientAuthentication: createPrivateKeyJwtAuth({
          issuer: clientId,
          subject: clientId,
          privateKey,
          alg: algorithm,
        }),
      }),
  };
}

/** A workload's JWT goes as it is (RFC 7523). An ID token goes only to its identity provider (SEP-990). */
async function assertionFor(
  settings: RemoteSettings,
  fetchFn: FetchLike,
  discovered?: OAuthDiscoveryState,
  scope?: string,
) {
  const { assertion, clientId = '', identityTokenUrl, identityClientId = clientId } = settings.oauth ?? {};
  if (!assertion) throw new Error('The grant "jwt_bearer" needs an "assertion" in its "oauth" settings.');
  if (!identityTokenUrl) return assertion;
  const { jwtAuthGrant } = await requestJwtAuthorizationGrant({
    tokenEndpoint: identityTokenUrl,
    idToken: assertion,
    clientId: identityClientId,
    audience: discovered?.authorizationServerMetadata?.issuer ?? discovered?.authorizationServerUrl ?? '',
    resource: discovered?.resourceMetadata?.resource ?? settings.url,
    scope,
    fetchFn,
  });
  return jwtAuthGrant;
}
