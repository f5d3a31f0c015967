import { asJson } from '../../json/values';
import type { NativeKind } from '../events';
import type { CallRecord } from '../record';

/** What a call of a built-in tool, or of an agent's own, does. A helper's tool has no kind. */
export type CallKind =
  Exclude<NativeKind, 'other'> | 'create' | 'delete' | 'wait' | 'output' | 'cancel' | 'undo';

const BUILTIN_KINDS = new Map<string, CallKind>([
  ['shell', 'command'],
  ['view', 'read'],
  ['text_editor', 'edit'],
  ['batch_edit', 'edit'],
  ['extract_lines', 'edit'],
  ['job_wait', 'wait'],
  ['read_output', 'output'],
  ['job_cancel', 'cancel'],
  ['undo', 'undo'],
]);

export function kindOf({
  native_kind,
  helper,
  name,
  arguments: args,
  files,
}: CallRecord): CallKind | undefined {
  if (native_kind === 'other') return undefined;
  const kind = native_kind ?? (helper === null ? BUILTIN_KINDS.get(name) : undefined);
  const { command, content, pattern } = native_kind ? asJson({}) : asJson(args);
  if (kind === 'read') return (content ?? pattern) ? 'search' : kind;
  if (kind !== 'edit') return kind;
  const [change, ...others] = new Set(files?.map((file) => file.change));
  if (!change) return command === 'create' || command === 'delete' ? command : kind;
  return others.length > 0
    ? kind
    : ({ created: 'create', edited: 'edit', deleted: 'delete' } as const)[change];
}

const JOB = /^(?:callkeeper:\/\/jobs\/)?([0-9a-f]{16})$/;

/** The job that a call waits for, reads or cancels. */
export function jobIdIn(kind: CallKind | undefined, mainArgument: string): string | undefined {
  return kind === 'wait' || kind === 'output' || kind === 'cancel' ? JOB.exec(mainArgument)?.[1] : undefined;
}

/** What a wait's row calls its job. */
export function jobTextOf(job: { kind?: CallKind; name: string }, mainArgument: string): string {
  return job.kind === 'command' ? mainArgument : job.name;
}
