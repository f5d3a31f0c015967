import { basename, dirname, join } from 'node:path';
import { isTable, tableAt } from '../../../config/jsonc';
import { namesListedIn } from '../../import/files';
import { hasAnyKey, without, type ServerFormat } from '../../import/server-format';
import { shellStyle, translateVariables, type TranslateVariable } from '../../import/variables';
import { copilotHome } from './home';

export const copilotFile = (name: string) => join(copilotHome(), name);

/** The user's own settings for the project that a file of servers belongs to, if it belongs to one. */
export function localSettingsBeside(file: string): string | undefined {
  const folder = dirname(file);
  const github = basename(file) === '.mcp.json' ? join(folder, '.github') : folder;
  return basename(github) === '.github' ? join(github, 'copilot', 'settings.local.json') : undefined;
}

const OAUTH_KEYS = ['oauthClientId', 'oauthScopes', 'oauthPublicClient'];

const variable: TranslateVariable = (found, context) => {
  if (found.syntax !== '${NAME}' && found.syntax !== '$NAME') return undefined;
  // Arguments see the server's own `env` too.
  const own = context.field === 'args' ? context.ownEnv[found.body] : undefined;
  if (typeof own !== 'string') return shellStyle(found, context);
  return translateVariables(own, variable, { ...context, field: 'env' });
};

/** A value in `env` that is only the name of a variable stands for that variable. */
function withBareName([key, value]: [string, unknown]): [string, unknown] {
  const isName = typeof value === 'string' && /^[A-Z_][A-Z\d_]*$/.test(value);
  return [key, isName && (value === key || process.env[value] !== undefined) ? `\${${value}}` : value];
}

export const servers: ServerFormat = {
  fileName: /\/mcp-config\.json$|\/\.github\/mcp\.json$/,
  userFileName: /\/\.copilot\/mcp-config\.json$/,
  recognizes: (server) =>
    (server.type === 'local' && typeof server.command === 'string') || hasAnyKey(server, ...OAUTH_KEYS),
  switchedOff({ file }) {
    const settings = [copilotFile('settings.json'), localSettingsBeside(file) ?? []].flat();
    const names = settings.flatMap((each) => namesListedIn(each, ['disabledMcpServers']));
    return (name) => names.includes(name);
  },
  normalize(server) {
    const { env, oauthClientId: clientId, oauthScopes: scopes } = server;
    return {
      ...without(server, ...OAUTH_KEYS),
      env: isTable(env) ? Object.fromEntries(Object.entries(env).map(withBareName)) : env,
      oauth: { clientId, scopes, ...tableAt(server, ['oauth']) },
    };
  },
  variable,
  timeoutUnit: 'milliseconds',
};
