import { systemCalls, withProcess } from './system-calls';

const PROCESS_QUERY_LIMITED_INFORMATION = 0x1000;
const TH32CS_SNAPPROCESS = 2;
const STILL_ACTIVE = 259;
const PROCESS_COMMAND_LINE_INFORMATION = 60;
/** A FILETIME counts 100 ns steps from 1601. */
const EPOCH_MS = 11_644_473_600_000;
/** The size and offsets of a 64-bit PROCESSENTRY32W. */
const ENTRY = { size: 568, pid: 8, parent: 32, program: 44 };
const UNICODE_STRING_BYTES = 16;

/** In epoch ms. A process that has exited has a start for as long as someone holds it open. */
export function startOf(pid: number): { started: number; running: boolean } | undefined {
  const { getTimes, getExitCode } = systemCalls();
  return withProcess(pid, PROCESS_QUERY_LIMITED_INFORMATION, (handle) => {
    const [created, unused, code] = [Buffer.alloc(8), Buffer.alloc(8), Buffer.alloc(4)];
    if (!getTimes(handle, created, unused, unused, unused) || !getExitCode(handle, code)) return undefined;
    const started = Number(created.readBigUInt64LE() / 10_000n) - EPOCH_MS;
    return { started, running: code.readUInt32LE() === STILL_ACTIVE };
  });
}

export function commandLineOf(pid: number): string {
  const line = withProcess(pid, PROCESS_QUERY_LIMITED_INFORMATION, (handle) => {
    const buffer = Buffer.alloc(UNICODE_STRING_BYTES + 0x10000);
    if (systemCalls().queryProcess(handle, PROCESS_COMMAND_LINE_INFORMATION, buffer, buffer.length, null) < 0)
      return undefined;
    return buffer.toString('utf16le', UNICODE_STRING_BYTES, UNICODE_STRING_BYTES + buffer.readUInt16LE());
  });
  return line ?? '';
}

/** Every process. `parent` stays as it was when the parent has gone, so it may now name another. */
export function listProcesses(): { pid: number; parent: number; program: string }[] {
  const { createSnapshot, firstProcess, nextProcess, closeHandle } = systemCalls();
  const snapshot = createSnapshot(TH32CS_SNAPPROCESS, 0);
  if (snapshot === -1) throw new Error('Windows gave no list of processes.');
  const entry = Buffer.alloc(ENTRY.size);
  entry.writeUInt32LE(ENTRY.size);
  const rows = [];
  for (let found = firstProcess(snapshot, entry); found; found = nextProcess(snapshot, entry)) {
    const [program = ''] = entry.toString('utf16le', ENTRY.program).split('\0', 1);
    rows.push({ pid: entry.readUInt32LE(ENTRY.pid), parent: entry.readUInt32LE(ENTRY.parent), program });
  }
  closeHandle(snapshot);
  return rows;
}
