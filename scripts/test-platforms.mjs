// Which of the tests a system can run. What it cannot is said at the start of each run.

/** These start no program, and assume no POSIX path. */
const PORTABLE = [
  'test/json/',
  'test/mcp/',
  'test/text/',
  'test/config/jsonc-edit.test.ts',
  'test/editor/throttle.test.ts',
  'test/patterns/uri-template.test.ts',
];

/** `only` is absent where every test file runs. */
export const PLATFORM_TESTS = {
  win32: {
    only: PORTABLE,
    note:
      `On Windows, only these tests run: ${PORTABLE.join(', ')}. The others assume POSIX paths or programs. ` +
      'test/windows/main-job.mjs tests the product there.',
  },
  darwin: {
    note: "On macOS, the tests that need Linux's /proc or prlimit, or Bash 4, are reported as skipped.",
  },
};
