// Windows has no sessions and hides a process's environment, and MSYS2 breaks the chain of parent ids at each
// `exec`. But whatever a member of a job object starts is a member too, and cannot leave.
import { listProcesses, startOf } from './process-list';
import { systemCalls, withProcess, type Handle } from './system-calls';

const PROCESS_SET_QUOTA_AND_TERMINATE = 0x0101;
const JOB_OBJECT_BASIC_PROCESS_ID_LIST = 3;
const JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9;
const JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000;
/** The size of that information on 64 bits, and the offset of its flags. */
const LIMITS = { size: 144, flags: 16 };
const MOST_MEMBERS = 8192;

/** By mark. If this process dies, Windows closes them and ends their members. */
const jobs = new Map<string, Handle>();

/** Gives a child that has just started a job object of its own. Throws if it cannot. */
export function putInJob(root: number, mark: string): void {
  const { createJob, configureJob, assignToJob, closeHandle } = systemCalls();
  closeEmptyJobs();
  const job = createJob(null, null);
  const limits = Buffer.alloc(LIMITS.size);
  limits.writeUInt32LE(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, LIMITS.flags);
  configureJob(job, JOB_OBJECT_EXTENDED_LIMIT_INFORMATION, limits, limits.length);
  const assign = (pid: number) =>
    withProcess(pid, PROCESS_SET_QUOTA_AND_TERMINATE, (handle) => assignToJob(job, handle));
  if (!assign(root) && startOf(root)?.running) {
    closeHandle(job);
    throw new Error('Windows refused to put it in a job object.');
  }
  jobs.set(mark, job);

  // Node cannot start a process suspended, so a launcher may already have started the real program.
  const since = startOf(root)?.started ?? Infinity;
  const family = new Set([root]);
  for (let known = 0; known < family.size;) {
    known = family.size;
    for (const { pid, parent } of listProcesses()) {
      if (family.has(pid) || !family.has(parent) || (startOf(pid)?.started ?? 0) < since) continue;
      assign(pid);
      family.add(pid);
    }
  }
}

/** The members of every job whose mark begins so. Undefined if this process holds no such job. */
export function membersOfJobs(mark: string): Set<number> | undefined {
  const held = [...jobs].filter(([each]) => each.startsWith(mark));
  return held.length === 0 ? undefined : new Set(held.flatMap(([, job]) => membersOfJob(job)));
}

/** Returns how many jobs still have a member. */
export function closeEmptyJobs(): number {
  for (const [mark, job] of jobs) {
    if (membersOfJob(job).length > 0) continue;
    systemCalls().closeHandle(job);
    jobs.delete(mark);
  }
  return jobs.size;
}

function membersOfJob(job: Handle): number[] {
  // Two counts, and then the pids, of 8 bytes each. With more members than fit, it holds the first ones.
  const list = Buffer.alloc(8 + 8 * MOST_MEMBERS);
  systemCalls().queryJob(job, JOB_OBJECT_BASIC_PROCESS_ID_LIST, list, list.length, null);
  return Array.from({ length: list.readUInt32LE(4) }, (_, index) => list.readUInt32LE(8 + 8 * index));
}
