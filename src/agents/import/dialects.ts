import * as z from 'zod';
import type { Table } from '../../config/jsonc';
import { configSchema } from '../../config/schema/config';
import { transportName } from '../../config/settings';
import type { AgentId } from '../known';
import { NotPortable } from './dialect-variables';

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const strings = z.record(z.string(), scalar.nullable());
const names = z.array(z.string());
const amount = z.number().nonnegative();

/** Every key that some agent's server has and that means something here. */
export const serverSchema = z
  .object({
    type: z.string(),
    transportType: z.string(),
    command: z.string().min(1),
    args: z.array(scalar),
    env: strings,
    env_vars: z.unknown(),
    envFile: z.string(),
    cwd: z.string(),
    url: z.string().min(1),
    httpUrl: z.string().min(1),
    serverUrl: z.string().min(1),
    headers: strings,
    http_headers: strings,
    env_http_headers: z.record(z.string(), z.string()),
    bearer_token_env_var: z.string(),
    bearer_token: z.string(),
    oauth: z.record(z.string(), z.unknown()),
    auth: z.record(z.string(), z.unknown()),
    scopes: names,
    disabled: z.boolean(),
    enabled: z.boolean(),
    enabledTools: names,
    enabled_tools: names,
    includeTools: names,
    disabledTools: names,
    disabled_tools: names,
    excludeTools: names,
    timeout: amount,
    tool_timeout_sec: amount,
    startup_timeout_sec: amount,
    startup_timeout_ms: amount,
  })
  .partial()
  .loose();

type Server = z.output<typeof serverSchema>;
export type Note = (text: string) => void;

const UNITS_PER_SECOND: Partial<Record<AgentId, number>> = { cline: 1, gemini: 1000, 'claude-code': 1000 };

const APPROVALS = 'Callkeeper asks, until you allow the tool there';
const ADVICE: Record<string, string> = {
  autoApprove: APPROVALS,
  alwaysAllow: APPROVALS,
  trust: APPROVALS,
  default_tools_approval_mode: APPROVALS,
  sandboxEnabled: 'it will run with no sandbox',
};

/** A server of any agent as a helper. `text` rewrites the variables in a value. */
export function toHelper(
  server: Server,
  agent: AgentId | undefined,
  text: (value: string) => string,
  note: Note,
): Table {
  const texts = (values: Record<string, string | null> = {}) =>
    Object.entries(values).flatMap(([key, value]) => {
      if (value === null) note(`${key}: null was not carried over; a helper inherits your login environment`);
      return value === null ? [] : [[key, text(value)]];
    });
  const optional = (value: string | undefined) => (value ? text(value) : undefined);

  if (server.headersHelper) throw new NotPortable('its headers come from a "headersHelper" command');
  if (server.authProviderType && server.authProviderType !== 'dynamic_discovery') {
    throw new NotPortable('it signs in with Google credentials');
  }
  for (const [key, value] of Object.entries(server)) {
    const saysNothing = value === false || (Array.isArray(value) && value.length === 0);
    if (Object.hasOwn(serverSchema.shape, key) || saysNothing) continue;
    note(`"${key}" was not carried over${Object.hasOwn(ADVICE, key) ? `: ${ADVICE[key]}` : ''}`);
  }

  const type = transportOf(server, agent);
  const isLocal = server.command !== undefined && type !== 'http' && type !== 'sse';
  const { env_http_headers: fromEnv = {}, bearer_token: token, bearer_token_env_var: tokenVariable } = server;
  const launch = isLocal
    ? {
        command: optional(server.command),
        args: server.args?.map(text),
        env: Object.fromEntries(texts(server.env)) as Table,
        envFile: optional(server.envFile),
        cwd: optional(server.cwd),
      }
    : {
        type: type === 'stdio' ? undefined : type,
        url: optional(server.httpUrl ?? server.url ?? server.serverUrl),
        headers: Object.fromEntries([
          ...texts({ ...server.headers, ...server.http_headers }),
          ...Object.entries(fromEnv).map(([header, name]) => [header, `\${env:${name}}`]),
          ...texts(token ? { Authorization: `Bearer ${token}` } : {}),
          ...(tokenVariable ? [['Authorization', `Bearer \${env:${tokenVariable}}`]] : []),
        ]) as Table,
        oauth: oauthOf(server, text, note),
      };
  const unused = isLocal ? ['url', 'headers'] : ['command', 'args', 'env', 'envFile', 'cwd'];
  for (const key of unused.filter((key) => !isEmpty(server[key]))) {
    note(`"${key}" was not carried over, as a ${isLocal ? 'local' : 'remote'} helper has no use for it`);
  }
  // Gemini CLI lets a name be followed by arguments in parentheses, which it ignores.
  const enabledTools =
    server.enabledTools ??
    server.enabled_tools ??
    server.includeTools?.map((name) => name.replace(/\(.*/s, ''));
  const helper = withoutEmpty({
    ...launch,
    disabled: server.disabled === true || server.enabled === false || undefined,
    disabledTools: server.disabledTools ?? server.disabled_tools ?? server.excludeTools,
    ...timeoutsOf(server, agent, note),
  });
  // An empty list offers nothing, so it is kept.
  return enabledTools ? { ...helper, enabledTools } : helper;
}

/** Undefined lets the helper try Streamable HTTP and then SSE. */
function transportOf(server: Server, agent: AgentId | undefined): string | undefined {
  if (server.httpUrl) return 'http';
  const type = transportName(server.type || server.transportType) as string | undefined;
  if (type !== undefined && !['stdio', 'http', 'sse'].includes(type)) {
    throw new NotPortable(`its transport "${type}" is not one of stdio, http and sse`);
  }
  // To VS Code, "http" also means that it falls back to SSE.
  if (type === 'http' && agent === 'vscode' && server.command === undefined) return undefined;
  if (type !== undefined || server.command !== undefined) return type;
  if (agent === 'cline') return 'sse';
  if (agent === 'codex') return 'http';
  // Gemini CLI's `url` first meant SSE, and in later releases means either.
  return agent === 'gemini' && /\/sse\b/.test(server.url ?? '') ? 'sse' : undefined;
}

function oauthOf({ oauth, auth, scopes }: Server, text: (value: string) => string, note: Note): Table {
  const given = { ...auth, ...oauth };
  const { clientId, client_id, CLIENT_ID, clientSecret, client_secret, CLIENT_SECRET, ...rest } = given;
  const { scope, scopes: ownScopes, callbackPort, callback_port, enabled, ...unknown } = rest;
  for (const key of Object.keys(unknown)) note(`the OAuth setting "${key}" was not carried over`);
  const joined = (value: unknown) => (value ? text([value].flat().map(String).join(' ')) : undefined);
  return withoutEmpty({
    clientId: joined(clientId ?? client_id ?? CLIENT_ID),
    clientSecret: joined(clientSecret ?? client_secret ?? CLIENT_SECRET),
    callbackPort: callbackPort ?? callback_port,
    scope: joined(scope ?? ownScopes ?? scopes),
  });
}

/** An agent's timeout only ever raises our limits: here a slow call becomes a job, and need not be ended. */
function timeoutsOf(server: Server, agent: AgentId | undefined, note: Note): Table {
  const seconds = timeoutOf(server, agent, note) ?? 0;
  const { callIdleSeconds, callAbsoluteSeconds } = configSchema.parse({}).limits;
  if (seconds > 0 && seconds <= callIdleSeconds) {
    note(`its timeout of ${seconds} s was left out, as slow calls become jobs. "absoluteSeconds" ends them`);
  }
  return {
    startSeconds: server.startup_timeout_sec || (server.startup_timeout_ms ?? 0) / 1000 || undefined,
    idleSeconds: seconds > callIdleSeconds ? seconds : undefined,
    absoluteSeconds: seconds > callAbsoluteSeconds ? seconds : undefined,
  };
}

function timeoutOf({ timeout, tool_timeout_sec }: Server, agent: AgentId | undefined, note: Note) {
  if (timeout === undefined) return tool_timeout_sec;
  const perSecond = agent && UNITS_PER_SECOND[agent];
  if (perSecond) return timeout / perSecond;
  note(`"timeout": ${timeout} was not carried over, as its unit is unknown here; see "idleSeconds"`);
  return undefined;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

function withoutEmpty(table: Table): Table {
  return Object.fromEntries(Object.entries(table).filter(([, value]) => !isEmpty(value)));
}
