import type { Table } from '../../config/jsonc';
import { configSchema } from '../../config/schema/config';
import { transportName } from '../../config/settings';
import { NotPortable, type Note, type ServerFormat } from './server-format';
import { serverSchema, type Server } from './server-schema';
import { emptyIfUnset, translateVariables, type VariableContext } from './variables';

const UNITS_PER_SECOND = { seconds: 1, milliseconds: 1000 };

const APPROVALS = 'Callkeeper asks, until you allow the tool there';
const ADVICE: Record<string, string> = {
  autoApprove: APPROVALS,
  alwaysAllow: APPROVALS,
  trust: APPROVALS,
  default_tools_approval_mode: APPROVALS,
  sandboxEnabled: 'it will run with no sandbox',
};

/** A server of any agent as a helper, with its variables in Callkeeper's syntax. */
export function toHelper(
  server: Server,
  format: ServerFormat,
  variables: Omit<VariableContext, 'field' | 'ownEnv'>,
  note: Note,
): Table {
  type Field = VariableContext['field'];
  const contextOf = (field: Field) => ({ ...variables, field, ownEnv: server.env ?? {} });
  const text = (field: Field, value: string) => translateVariables(value, format.variable, contextOf(field));
  const texts = (field: Field, values: Record<string, string | null> = {}) =>
    Object.entries(values).flatMap(([key, value]) => {
      if (value === null) note(`${key}: null was not carried over; a helper inherits your login environment`);
      return value === null ? [] : [[key, text(field, value)]];
    });
  const optional = (field: Field, value: string | undefined) => (value ? text(field, value) : undefined);

  if (server.headersHelper) throw new NotPortable('its headers come from a "headersHelper" command');
  if (server.authProviderType && server.authProviderType !== 'dynamic_discovery') {
    throw new NotPortable('it signs in with Google credentials');
  }
  for (const [key, value] of Object.entries(server)) {
    const saysNothing = value === false || (Array.isArray(value) && value.length === 0);
    if (Object.hasOwn(serverSchema.shape, key) || saysNothing) continue;
    note(`"${key}" was not carried over${Object.hasOwn(ADVICE, key) ? `: ${ADVICE[key]}` : ''}`);
  }

  const type = transportOf(server, format);
  const isLocal = server.command !== undefined && type !== 'http' && type !== 'sse';
  const { env_http_headers: fromEnv = {}, bearer_token: token, bearer_token_env_var: tokenVariable } = server;
  const launch = isLocal
    ? {
        command: optional('command', server.command),
        args: server.args?.map((argument) => text('args', argument)),
        env: Object.fromEntries(texts('env', server.env)) as Table,
        envFile: optional('envFile', server.envFile),
        cwd: optional('cwd', server.cwd),
      }
    : {
        type: type === 'stdio' ? undefined : type,
        url: optional('url', server.httpUrl ?? server.url ?? server.serverUrl),
        headers: Object.fromEntries([
          ...texts('headers', { ...server.headers, ...server.http_headers }),
          ...Object.entries(fromEnv).map(([header, name]) => [
            header,
            emptyIfUnset(name, contextOf('headers')),
          ]),
          ...texts('headers', token ? { Authorization: `Bearer ${token}` } : {}),
          ...(tokenVariable ? [['Authorization', `Bearer \${env:${tokenVariable}}`]] : []),
        ]) as Table,
        oauth: oauthOf(server, (value) => text('oauth', value), note),
      };
  const unused = isLocal ? ['url', 'headers'] : ['command', 'args', 'env', 'envFile', 'cwd'];
  for (const key of unused.filter((key) => !isEmpty(server[key]))) {
    note(`"${key}" was not carried over, as a ${isLocal ? 'local' : 'remote'} helper has no use for it`);
  }
  const enabledTools = enabledToolsOf(server, note);
  const helper = withoutEmpty({
    ...launch,
    disabled: server.disabled === true || server.enabled === false || undefined,
    disabledTools: server.disabledTools ?? server.disabled_tools ?? server.excludeTools,
    ...timeoutsOf(server, format, note),
  });
  // An empty list offers nothing, so it is kept.
  return enabledTools ? { ...helper, enabledTools } : helper;
}

function enabledToolsOf({ enabledTools, enabled_tools, includeTools, tools }: Server, note: Note) {
  // Copilot CLI's `tools` is a list, in which `*` means all. Codex's is a table of approvals.
  const listed = Array.isArray(tools) && !tools.includes('*') ? tools.map(String) : undefined;
  if (tools !== undefined && !Array.isArray(tools)) note(`"tools" was not carried over: ${APPROVALS}`);
  // Gemini CLI lets a name be followed by arguments in parentheses, which it ignores.
  return enabledTools ?? enabled_tools ?? includeTools?.map((name) => name.replace(/\(.*/s, '')) ?? listed;
}

/** Undefined lets the helper try Streamable HTTP and then SSE. */
function transportOf(server: Server, format: ServerFormat): string | undefined {
  if (server.httpUrl) return 'http';
  const named = transportName(server.type || server.transportType) as string | undefined;
  const type = named === 'local' ? 'stdio' : named;
  if (type !== undefined && !['stdio', 'http', 'sse'].includes(type)) {
    throw new NotPortable(`its transport "${type}" is not one of stdio, http and sse`);
  }
  return server.command === undefined && format.remoteTransport
    ? format.remoteTransport(type, server.url ?? '')
    : type;
}

function oauthOf({ oauth, auth, scopes }: Server, text: (value: string) => string, note: Note): Table {
  const given = { ...auth, ...oauth };
  const { clientId, client_id, CLIENT_ID, clientSecret, client_secret, CLIENT_SECRET, ...rest } = given;
  const {
    scope,
    scopes: ownScopes,
    callbackPort,
    callback_port,
    redirectUri,
    callback_url,
    enabled,
    ...unknown
  } = rest;
  for (const key of Object.keys(unknown)) note(`the OAuth setting "${key}" was not carried over`);
  const joined = (value: unknown) => (value ? text([value].flat().map(String).join(' ')) : undefined);
  return withoutEmpty({
    clientId: joined(clientId ?? client_id ?? CLIENT_ID),
    clientSecret: joined(clientSecret ?? client_secret ?? CLIENT_SECRET),
    callbackPort: callbackPort ?? callback_port,
    redirectUri: redirectUri ?? callback_url,
    scope: joined(scope ?? ownScopes ?? scopes),
  });
}

/** An agent's timeout only ever raises our limits: here a slow call becomes a job, and need not be ended. */
function timeoutsOf(server: Server, format: ServerFormat, note: Note): Table {
  const seconds = timeoutOf(server, format, note) ?? 0;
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

function timeoutOf({ timeout, tool_timeout_sec }: Server, { timeoutUnit }: ServerFormat, note: Note) {
  if (timeout === undefined) return tool_timeout_sec;
  if (timeoutUnit) return timeout / UNITS_PER_SECOND[timeoutUnit];
  note(`"timeout": ${timeout} was not carried over, as its unit is unknown here; see "idleSeconds"`);
  return undefined;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

function withoutEmpty(table: Table): Table {
  return Object.fromEntries(Object.entries(table).filter(([, value]) => !isEmpty(value)));
}
