import { delimiter } from 'node:path';
import { isTable, valueAt } from '../../../config/jsonc';
import { isPathVariable } from '../../../config/variables';
import { NotPortable, type ServerFormat } from '../../import/server-format';
import { emptyIfUnset, envName, translateVariables, type TranslateVariable } from '../../import/variables';

const ONLY_IN_VSCODE =
  /^(config:|command:|workspaceFolder:|env:.*[()]|(execPath|file|fileDirname|relativeFile)$)/;

/** The variables that need the editor: its inputs, its settings, and its old names for the workspace. */
export const editorVariable: TranslateVariable = ({ body }, context) => {
  if (body === 'workspaceRoot' || body === 'cwd') return '${workspaceFolder}';
  if (ONLY_IN_VSCODE.test(body)) throw new NotPortable(`only VS Code can fill in \${${body}}`);
  if (!body.startsWith('input:')) return undefined;
  const id = body.slice('input:'.length);
  const input: unknown = [context.inputs].flat().find((candidate) => valueAt(candidate, ['id']) === id);
  if (valueAt(input, ['type']) === 'command') {
    throw new NotPortable(`its input "${id}" runs a VS Code command`);
  }
  const fallback = valueAt(input, ['default']);
  const isPlain = typeof fallback === 'string' && fallback !== '' && !valueAt(input, ['password']);
  return isPlain ? translateVariables(fallback, variable, { ...context, inputs: [] }) : context.askFor(id);
};

/** `${env:NAME}`, `${workspaceFolder}` and the like, which the editors built on VS Code have too. */
export const basicVariable: TranslateVariable = ({ syntax, body }, context) => {
  if (syntax !== '${NAME}') return undefined;
  const name = envName(body);
  if (name) return emptyIfUnset(name, context);
  return isPathVariable(body) ? `\${${body}}` : undefined;
};

const variable: TranslateVariable = (found, context) =>
  found.syntax === '${NAME}' ? (editorVariable(found, context) ?? basicVariable(found, context)) : undefined;

const withHome = (argument: unknown) =>
  typeof argument === 'string' ? argument.replace(/^~(?=$|[\\/])/, '${userHome}') : argument;

const withPathAppended = ([name, value]: [string, unknown]) =>
  name.toUpperCase() === 'PATH' && typeof value === 'string'
    ? ([name, `\${env:${name}}${delimiter}${value}`] as const)
    : ([name, value] as const);

export const servers: ServerFormat = {
  userFileName: /\/User(\/profiles\/[^/]+)?\/[^/]+$/,
  // `mcp.json`, `settings.json` in its two spellings, and a `.code-workspace` in the same two.
  sections: () => [
    ['servers'],
    ['mcp', 'servers'],
    ['mcp.servers'],
    ['settings', 'mcp', 'servers'],
    ['settings', 'mcp.servers'],
  ],
  // As it starts a server, VS Code expands `~` in arguments, and adds a given PATH to the end of its own.
  normalize: ({ args, env, ...rest }) => ({
    ...rest,
    args: Array.isArray(args) ? args.map(withHome) : args,
    env: isTable(env) ? Object.fromEntries(Object.entries(env).map(withPathAppended)) : env,
  }),
  variable,
  // To VS Code, "http" also means that it falls back to SSE.
  remoteTransport: (written) => (written === 'http' ? undefined : written),
};
