import canonicalize from 'canonicalize';
import type { Config } from '../config/schema/config';
import type { Journal } from '../records/journal';
import type { Job } from '../contracts/job';
import { Refusal, type Action, type Arguments } from '../contracts/tool';
import type { Call } from './call';
import type { Claims } from './claims';
import type { Jobs } from './jobs/jobs';

export interface Operation {
  /** A keyed hash of what makes two calls the same operation. */
  readonly key: string;
  /** The key that it had before the config named its `key` arguments. */
  readonly wholeKey: string;
}

type Subject = Pick<Action, 'shell' | 'paths'>;

export function operationOf(
  journal: Journal,
  name: string,
  args: Arguments,
  action: Subject,
  key?: string[],
): Operation {
  const hash = (what: unknown) => journal.operationKey(canonical([name, what]));
  const paths = action.paths?.map(({ path }) => path);
  const wholeKey = hash(action.shell ? [action.shell.command.trim(), action.shell.folder] : [args, paths]);
  if (!key || action.shell) return { key: wholeKey, wholeKey };
  return {
    key: hash([Object.fromEntries(key.map((argument) => [argument, args[argument]])), paths]),
    wholeKey,
  };
}

/** RFC 8785 cannot express half a surrogate pair, as is left of an emoji that was cut, or an infinite number. */
function canonical(value: unknown): string {
  try {
    return canonicalize(value) ?? '';
  } catch (error) {
    const next = 'Look for an emoji that was cut in half or a number that is too large, and send it again.';
    throw new Refusal(`Not run: its arguments are not well formed (${(error as Error).message}). ${next}`);
  }
}

/** The calls in flight that may have side effects, by operation. */
export class Operations {
  private readonly calls = new Map<string, Set<Call>>();
  private readonly keys = new WeakMap<Call, string>();
  private readonly published = new WeakSet<Call>();

  constructor(private readonly parts: { config: () => Config; claims: Claims; jobs: Jobs }) {}

  /** Throws a `Refusal` if the call is a duplicate of one under another host. */
  add(key: string, call: Call): void {
    const { config, claims, jobs } = this.parts;
    const shown = call.origin.name === 'shell' || call.promoted;
    const rival = shown ? claims.take(key, jobs.jobOf(call)) : claims.rival(key);
    if (rival && config().guards.duplicates) throw this.refusalOf(rival, key);
    this.enter(key, call);
    if (shown) this.keepPublished(key, call);
  }

  /** Takes over the operation of a command that an earlier host started. */
  adopt(key: string, call: Call): void {
    this.enter(key, call);
    this.publish(call);
  }

  /** Shows a job to the other hosts. One that only reads is no operation, and goes under its own id. */
  publish(call: Call): void {
    if (this.published.has(call)) return;
    const key = this.keys.get(call) ?? call.id;
    this.parts.claims.set(key, this.parts.jobs.jobOf(call));
    this.keepPublished(key, call);
  }

  /** A call of this operation that was stopped and has yet to end. What it did is not known until then. */
  stopping(key: string): Call | undefined {
    return this.find(key, (call) => call.signal.aborted);
  }

  /** A command is a duplicate from the start; any other call only once the first is a job. */
  duplicate(key: string, isCommand: boolean): Call | undefined {
    return this.find(key, (call) => isCommand || call.promoted);
  }

  private enter(key: string, call: Call): void {
    const same = this.calls.get(key) ?? new Set();
    this.calls.set(key, same.add(call));
    this.keys.set(call, key);
    void call.ended.then(() => {
      same.delete(call);
      if (same.size === 0) this.calls.delete(key);
    });
  }

  private keepPublished(key: string, call: Call): void {
    const { claims, jobs } = this.parts;
    this.published.add(call);
    let { status } = jobs.jobOf(call);
    call.watchers.add(() => {
      if (call.promoted) return;
      const job = jobs.jobOf(call);
      const handover = jobs.handoverOf(call);
      if (job.status !== status || handover) claims.set(key, job, handover);
      status = job.status;
      jobs.trackIfAwaited(call);
    });
    void call.ended.then(() => {
      claims.release(key, call.id);
      if (!call.promoted) jobs.trackIfAwaited(call);
    });
  }

  private refusalOf(rival: Job, key: string): Refusal {
    const { claims, jobs } = this.parts;
    jobs.awaitElsewhere(rival, () => claims.rival(key)?.id === rival.id);
    const same = rival.name === 'shell' ? 'The same command, in the same folder,' : 'The same call';
    return new Refusal(
      `Not run. ${same} is already in flight for another agent as ${rival.uri}\n` +
        `Call job_wait with job "${rival.id}" to get its result.`,
      'duplicates',
    );
  }

  private find(key: string, matches: (call: Call) => boolean): Call | undefined {
    for (const call of this.calls.get(key) ?? []) if (call.stage !== 'ended' && matches(call)) return call;
    return undefined;
  }
}
