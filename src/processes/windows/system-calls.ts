// The functions of Windows that Node does not offer. koffi calls them, and is loaded only on Windows.
import type * as Koffi from 'koffi';

/** Handles are small numbers. A failure is 0, or -1 for a snapshot. */
export type Handle = number;

function declare() {
  // Each path is written out, so that the bundler copies both files.
  /* eslint-disable @typescript-eslint/no-require-imports */
  const koffi = (
    process.arch === 'arm64'
      ? require('koffi/build/koffi/win32_arm64/koffi.node')
      : require('koffi/build/koffi/win32_x64/koffi.node')
  ) as typeof Koffi;
  /* eslint-enable @typescript-eslint/no-require-imports */
  const [kernel32, ntdll] = [koffi.load('kernel32.dll'), koffi.load('ntdll.dll')];
  const func = (prototype: string, library = kernel32) =>
    library.func(prototype) as (...args: (number | Buffer | null)[]) => number;
  return {
    closeHandle: func('int CloseHandle(intptr_t)'),
    openProcess: func('intptr_t OpenProcess(uint32_t, int, uint32_t)'),
    getExitCode: func('int GetExitCodeProcess(intptr_t, void *)'),
    getTimes: func('int GetProcessTimes(intptr_t, void *, void *, void *, void *)'),
    queryProcess: func('int NtQueryInformationProcess(intptr_t, int, void *, uint32_t, void *)', ntdll),
    createSnapshot: func('intptr_t CreateToolhelp32Snapshot(uint32_t, uint32_t)'),
    firstProcess: func('int Process32FirstW(intptr_t, void *)'),
    nextProcess: func('int Process32NextW(intptr_t, void *)'),
    createJob: func('intptr_t CreateJobObjectW(void *, void *)'),
    configureJob: func('int SetInformationJobObject(intptr_t, int, void *, uint32_t)'),
    assignToJob: func('int AssignProcessToJobObject(intptr_t, intptr_t)'),
    queryJob: func('int QueryInformationJobObject(intptr_t, int, void *, uint32_t, void *)'),
  };
}

let declared: ReturnType<typeof declare> | undefined;

/** Throws if koffi cannot be loaded, as where a policy allows only signed libraries. */
export const systemCalls = () => (declared ??= declare());

/** Undefined if the process has gone, or may not be opened with these rights. */
export function withProcess<Result>(pid: number, rights: number, use: (handle: Handle) => Result) {
  const { openProcess, closeHandle } = systemCalls();
  const handle = openProcess(rights, 0, pid);
  if (!handle) return undefined;
  try {
    return use(handle);
  } finally {
    closeHandle(handle);
  }
}
