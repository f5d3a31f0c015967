import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { isTable, tableAt, type KeyPath, type Table } from '../../config/jsonc';
import { replaceTokens, type Replace } from '../../config/literal-tokens';
import { BrokenFile } from '../../config/problem';
import { helperSchema } from '../../config/schema/helper';
import { describeIssue } from '../../config/settings';
import { NotPortable, translateVariables } from './dialect-variables';
import { serverSchema, toHelper, type Note } from './dialects';
import type { SourceEntry, Source } from './source';

export type WrittenHelper = z.input<typeof helperSchema>;

/** Returns a `${secret:…}` reference for a value. With no value, the user will be asked for it. */
export type NameSecret = (preferredName: string, value?: string) => string;

/** Throws `BrokenFile`, or `NotPortable`. No literal token is left in the helper. */
export function convert(
  source: Source,
  entry: SourceEntry,
  nameSecret: NameSecret,
  note: Note = () => undefined,
): WrittenHelper {
  const broken = (path: KeyPath, cause: string) => {
    const position = source.parsed.locate([...entry.path, ...path]);
    return new BrokenFile(source.file, position, `${[entry.name, ...path].join('.')}: ${cause}.`);
  };
  const check = <Value>(schema: z.ZodType<Value>, value: unknown): Value => {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    throw broken(issue?.path as KeyPath, issue ? describeIssue(issue) : 'invalid');
  };
  const given = isTable(entry.value)
    ? Object.fromEntries(Object.entries(entry.value).filter(([, value]) => value !== null))
    : entry.value;
  const server = check(serverSchema, given);
  if (isCallkeeper(server)) throw new NotPortable('it is Callkeeper itself');

  const translation = { agent: source.agent, inputs: entry.inputs, askFor: nameSecret };
  const helper = toHelper(server, source.agent, (text) => translateVariables(text, translation), note);
  if (entry.excluded) helper.disabled = true;
  if (!helper.command && !helper.url) throw new NotPortable('it has neither "command" nor "url"');
  check(helperSchema, helper);
  return hideTokens(helper, (token, hint) => nameSecret(`${entry.name}-${hint.replace(/^-+/, '')}`, token));
}

function isCallkeeper({ command = '', args = [], ...rest }: z.output<typeof serverSchema>): boolean {
  const connects = /callkeeper/i.test([command, ...args].join(' ')) && args.includes('connect');
  return connects || /"Bearer ck_[\w-]+"/.test(JSON.stringify(rest));
}

function hideTokens(helper: WrittenHelper, replace: Replace): WrittenHelper {
  const hidden: Table = { ...helper };
  for (const key of ['command', 'url'] as const) {
    if (helper[key] !== undefined) hidden[key] = replaceTokens('', helper[key], replace);
  }
  for (const key of ['env', 'headers', 'oauth'] as const) {
    const values = Object.entries(helper[key] ?? {}) as [string, unknown][];
    const hide = (name: string, value: unknown) =>
      name === 'clientId' || typeof value !== 'string' ? value : replaceTokens(name, value, replace);
    if (values.length > 0)
      hidden[key] = Object.fromEntries(values.map(([name, value]) => [name, hide(name, value)]));
  }
  if (helper.args) {
    hidden.args = helper.args.map((argument, index, all) => {
      const option = argument.startsWith('--') ? undefined : /^--?(?!no-)[\w-]+$/.exec(all[index - 1] ?? '');
      return replaceTokens(option?.[0] ?? '', argument, replace);
    });
  }
  return hidden;
}

/** The names that an import gives a server: its own, or if another helper has that, one with its agent's. */
export function namesFor({ agent }: Source, { name }: SourceEntry): string[] {
  return [name, `${name}-${agent ?? 'imported'}`];
}

/** Whether a helper runs the same server, whatever its secrets are called and whatever was added since. */
export function runsSameServer(helper: WrittenHelper, server: WrittenHelper): boolean {
  const [have, want] = [helper, server].map((one) => {
    const text = JSON.stringify(hideTokens(one, () => '${secret:}'));
    return JSON.parse(text.replace(/\$\{(secret|input):[^{}]*\}/g, '')) as WrittenHelper;
  });
  const launch = (one: WrittenHelper = {}) => [one.command, one.args ?? [], one.url, one.cwd];
  const covers = (key: string) =>
    Object.entries(tableAt(want, [key])).every(([name, value]) => tableAt(have, [key])[name] === value);
  return isDeepStrictEqual(launch(have), launch(want)) && covers('env') && covers('headers');
}
