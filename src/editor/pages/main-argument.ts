import type { CallSummary } from '../../records/history';
import { plainLine } from '../plain-text';
import { relativePath } from './wording';

type Call = Pick<CallSummary, 'call_id' | 'name' | 'helper' | 'mainArgument'>;

const JOB = /^(?:callkeeper:\/\/jobs\/)?([0-9a-f]{16})$/;
/** A string, which may be cut short, with the colon and bracket that make it a key; or punctuation. */
const JSON_PIECE = /"((?:[^"\\]|\\.)*)"?(:[[{]?)?|[[\]{},]/g;
/** A file in the workspace, which is shown by its name alone. One outside it keeps its folder. */
const LOCAL_FILE = /^(?!\.\.|[~\\/])[^\s:*]+[\\/]([^\s\\/]+\.\w+)$/;
const SHORT_LENGTH = 24;

const pathIn = (folders: readonly string[], text: string) =>
  folders.length === 1 && folders[0] === text ? '.' : relativePath(folders, text);

/** The tool's own name, without its helper's. */
export function shortName({ name, helper }: Pick<Call, 'name' | 'helper'>): string {
  return helper !== null && name.startsWith(`${helper}__`) ? name.slice(helper.length + 2) : name;
}

/** `{"items":[{"a":1,"b":"x"}]}` reads `a: 1, b: x`. It is not parsed, since a summary may hold only its start. */
function withoutSyntax(json: string, folders: readonly string[]): string {
  return json.replace(JSON_PIECE, (piece, text: string | undefined, key: string | undefined) => {
    if (text === undefined) return piece === ',' ? ', ' : '';
    if (key === undefined) return pathIn(folders, text);
    return key === ':' ? `${text}: ` : '';
  });
}

/** A call's main argument, made readable. A job's id is replaced by what it runs, if it is among `others`. */
export function mainArgumentOf(call: Call, folders: readonly string[], others: readonly Call[] = []): string {
  const { helper, name, mainArgument } = call;
  if (helper !== null)
    return mainArgument.startsWith('{"')
      ? withoutSyntax(mainArgument, folders)
      : pathIn(folders, mainArgument);
  const id = /^(job_|read_output$)/.test(name) ? JOB.exec(mainArgument)?.[1] : undefined;
  if (id === undefined) return pathIn(folders, mainArgument);
  const job = others.find(({ call_id }) => call_id === id);
  if (!job) return `job ${id.slice(0, 8)}`;
  return job.name === 'shell' ? job.mainArgument : shortName(job);
}

/** Shortens a main argument, so that a row has room for its duration and time. */
export function shortArgument({ name }: Pick<Call, 'name'>, mainArgument: string): string {
  const file = name === 'shell' ? undefined : LOCAL_FILE.exec(mainArgument)?.[1];
  return plainLine(file ?? mainArgument, SHORT_LENGTH);
}
