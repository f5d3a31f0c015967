import { isSamePath } from '../../fs/paths';
import type { CallSummary } from '../../records/history';
import { jobIdIn } from '../../records/history/kinds';
import { verbOf } from '../../records/history/words';
import { plainLine } from '../plain-text';
import { relativePath } from './wording';

type Call = Pick<CallSummary, 'call_id' | 'name' | 'helper' | 'kind' | 'mainArgument'>;

/** A string, which may be cut short, with the colon and bracket that make it a key; or punctuation. */
const JSON_PIECE = /"((?:[^"\\]|\\.)*)"?(:[[{]?)?|[[\]{},]/g;
/** A file in the workspace, which is shown by its name alone. One outside it keeps its folder. */
const LOCAL_FILE = /^(?!\.\.|[~\\/])[^\s:*]+[\\/]([^\s\\/]+\.\w+)$/;
const SHORT_LENGTH = 24;
const SHORTEST_LENGTH = 16;

const pathIn = (folders: readonly string[], text: string) =>
  folders.length === 1 && folders.some((folder) => isSamePath(folder, text))
    ? '.'
    : relativePath(folders, text);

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

/** The job that a call waits for, reads or cancels. */
export function jobOf({ kind, mainArgument }: Call): string | undefined {
  return jobIdIn(kind, mainArgument);
}

/** A call's main argument, made readable. A job's id is replaced by what it runs, if it is among `others`. */
export function mainArgumentOf(call: Call, folders: readonly string[], others: readonly Call[] = []): string {
  const { kind, mainArgument } = call;
  if (kind === 'command') return mainArgument;
  if (!kind)
    return mainArgument.startsWith('{"')
      ? withoutSyntax(mainArgument, folders)
      : pathIn(folders, mainArgument);
  const id = jobOf(call);
  // A native call may name several files.
  if (id === undefined)
    return mainArgument
      .split(', ')
      .map((path) => pathIn(folders, path))
      .join(', ');
  const job = others.find(({ call_id }) => call_id === id);
  if (!job) return `job ${id.slice(0, 8)}`;
  return job.kind === 'command' ? job.mainArgument : shortName(job);
}

/** Shortens a main argument, so that a row has room for how it ended. */
export function shortArgument({ kind }: Pick<Call, 'kind'>, mainArgument: string, ending = ''): string {
  const length = Math.max(SHORTEST_LENGTH, SHORT_LENGTH - ending.length);
  if (kind === 'command' || kind === 'search') return plainLine(mainArgument, length);
  const names = mainArgument.split(', ').map((path) => LOCAL_FILE.exec(path)?.[1] ?? path);
  return plainLine(names.join(', '), SHORT_LENGTH);
}

/** What a call is about, given its main argument: "npm test", "Edited cart.js", or a helper's tool. */
export function subjectOf(call: CallSummary, argument: string): string {
  const verb = verbOf(call);
  if (verb) return `${verb} ${argument}`.trim();
  return (call.kind && argument) || shortName(call);
}
