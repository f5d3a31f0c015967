import type * as z from 'zod';
import { isTable, type KeyPath, type Table } from '../../config/jsonc';
import { BrokenFile } from '../../config/problem';
import { helperSchema } from '../../config/schema/helper';
import { describeIssue } from '../../config/settings';
import { keepsSessionState } from '../../config/stateful-servers';
import { AGENTS } from '../known';
import { editorVariable } from '../known/vscode/servers';
import { askForPlaceholders, hideTokens, type WrittenHelper } from './helper-tokens';
import { NotPortable, type Note, type ServerFormat } from './server-format';
import { serverSchema, type Server } from './server-schema';
import type { SourceEntry, Source } from './source';
import { toHelper } from './to-helper';

/** Returns a `${secret:…}` reference for a value. With no value, the user will be asked for it. */
export type NameSecret = (preferredName: string, value?: string) => string;

/** An entry that is no valid server. The others in its file can still be used. */
export class InvalidEntry extends NotPortable {}

/** A file of no known agent may use every variable that a Callkeeper config or a README does. */
const ANY_AGENT: ServerFormat = {
  variable: (variable, context) =>
    variable.syntax === '${NAME}' ? (editorVariable(variable, context) ?? `\${${variable.body}}`) : undefined,
};

/** Throws `NotPortable`. No literal token is left in the helper. */
export function convert(
  source: Source,
  entry: SourceEntry,
  nameSecret: NameSecret,
  note: Note = () => undefined,
): WrittenHelper {
  const check = <Value>(schema: z.ZodType<Value>, value: unknown): Value => {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    const path = (issue?.path ?? []) as KeyPath;
    const cause = `${[entry.name, ...path].join('.')}: ${issue ? describeIssue(issue) : 'invalid'}`;
    const { message } = new BrokenFile(source.file, source.parsed.locate([...entry.path, ...path]), cause);
    throw new InvalidEntry(`it is not valid: ${message}`);
  };
  const format = source.agent ? AGENTS[source.agent].servers : ANY_AGENT;
  const { value, inputs } = entry;
  const server = check(
    serverSchema,
    isTable(value) ? withValues(format.normalize?.(value, note) ?? value) : value,
  );
  if (isCallkeeper(server)) throw new NotPortable('it is Callkeeper itself');

  const variables = { inputs, askFor: nameSecret, environment: process.env, platform: process.platform };
  const helper = toHelper(server, format, variables, note);
  if (entry.excluded) helper.disabled = true;
  if (!helper.command && !helper.url) throw new NotPortable('it has neither "command" nor "url"');
  if (keepsSessionState(check(helperSchema, helper))) helper.perSession = true;
  const secretFor = (hint: string, token?: string) =>
    nameSecret(`${entry.name}-${hint.replace(/^-+/, '')}`, token);
  return hideTokens(askForPlaceholders(helper, secretFor), (token, hint) => secretFor(hint, token));
}

function withValues(server: Table): Table {
  return Object.fromEntries(
    Object.entries(server).filter(([, value]) => value !== null && value !== undefined),
  );
}

function isCallkeeper({ command = '', args = [], ...rest }: Server): boolean {
  const connects = /callkeeper/i.test([command, ...args].join(' ')) && args.includes('connect');
  return connects || /"Bearer ck_[\w-]+"/.test(JSON.stringify(rest));
}
