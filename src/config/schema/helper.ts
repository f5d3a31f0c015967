import * as z from 'zod';
import { defaulted, duration, filledText, flag, namedTexts, optional, seconds, text, texts } from './units';

const LOOPBACK_URL = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(\/|$)/;

export const helperSchema = z
  .object({
    type: optional(z.enum(['stdio', 'http', 'sse']), 'Inferred from "command" or "url" if absent.'),
    command: optional(filledText, 'The program that starts a stdio helper.'),
    args: defaulted(texts, [], 'Its arguments.'),
    env: defaulted(namedTexts, {}, 'Variables to add to its environment. Write a token as ${secret:name}.'),
    envFile: optional(text, 'A .env file with more variables.'),
    cwd: optional(text, 'The folder it starts in. The workspace by default.'),
    url: optional(filledText, 'The address of a remote helper.'),
    headers: defaulted(namedTexts, {}, 'HTTP headers to send. Write a token as ${secret:name}.'),
    oauth: optional(
      z.object({
        clientId: optional(text, 'The id of a client registered in advance.'),
        clientSecret: optional(text, 'Its secret. Write it as ${secret:name}.'),
        privateKey: optional(text, 'A PKCS#8 key that signs for it, as ${secret:name}.'),
        algorithm: optional(text, 'The algorithm of that key. RS256 if absent.'),
        clientMetadataUrl: optional(text, 'The address of a client ID metadata document.'),
        grant: optional(
          z.enum(['authorization_code', 'client_credentials', 'jwt_bearer']),
          'With no browser: "client_credentials" as the client, "jwt_bearer" by its "assertion".',
        ),
        assertion: optional(text, 'The JWT for "jwt_bearer", as ${secret:name}.'),
        identityTokenUrl: optional(text, 'The token endpoint of an identity provider, to exchange it at.'),
        identityClientId: optional(text, 'The id of the client at that provider.'),
        callbackPort: optional(z.int().min(1).max(65_535), 'The loopback port of its redirect.'),
        redirectUri: optional(
          z
            .string()
            .regex(LOOPBACK_URL, 'must start with http://localhost, http://127.0.0.1 or http://[::1]'),
          'Its whole redirect, if that is not http://127.0.0.1:PORT/callback.',
        ),
        scope: optional(text, 'The scopes to ask for, in place of those that the server names.'),
      }),
      "How to sign in, where the server's own registration does not do.",
    ),
    workspace: optional(filledText, "In the user's config: the one folder in which it is offered."),
    disabled: flag(false, 'Switches the helper off.'),
    enabledTools: optional(texts, 'If present, its only tools that are offered.'),
    disabledTools: defaulted(texts, [], 'Its tools that agents are not offered.'),
    trusted: flag(false, 'Lets its read-only tools run unasked.'),
    perSession: flag(
      false,
      'Runs one process for each agent session, as a browser needs. On for known stateful servers.',
    ),
    sweep: flag(true, 'Stops every process that it started when it ends.'),
    startSeconds: seconds(60, 'How long it may take to answer the handshake.'),
    listWaitSeconds: seconds(5, 'How long a tool list waits for it, while its catalog is not yet cached.'),
    restartSeconds: seconds(0.5, 'The wait before a restart. It doubles with each crash in a row.'),
    stopWhenIdleSeconds: optional(duration, 'Stops it after this long with no request.'),
    callPromoteSeconds: optional(duration, 'Overrides jobs.callPromoteSeconds.'),
    idleSeconds: optional(duration, 'Overrides limits.callIdleSeconds.'),
    absoluteSeconds: optional(duration, 'Overrides limits.callAbsoluteSeconds.'),
  })
  .refine((helper) => (helper.command === undefined) !== (helper.url === undefined), {
    message: 'A helper needs either "command" or "url"',
  });

export type HelperConfig = z.infer<typeof helperSchema>;
