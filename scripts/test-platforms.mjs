// The test files that need POSIX, by reason. Every other file runs on Windows too, and so does a new one.
const NEED_POSIX = {
  'They stop, suspend or count processes with signals and ps': `
    changes/tracking cli/connect/hosts cli/connect/wire gateway/http gateway/http-retries gateway/slow-start health/turn-ends
    helpers/doctor helpers/lifetime hooks/hosts host/handover host/retries processes/durability processes/kept
    processes/processes processes/supervision processes/supervision-approvals records/crashes records/full-disk
    tools/shell/adopt tools/shell/tool editor/first-run editor/handover soak/soak`,
  'They set or check permission bits': `
    approvals/grants bash/assess bash/git changes/cli changes/undo.property gateway/host-socket processes/job-logs
    records/journal secrets/sealer secrets/secrets tools/files/stored`,
  "They start a #! script, or the system's own shell, terminal or lsof": `
    calls/reconciliation changes/native cli/terminal-asker health/evidence-of-calls health/test-runs health/verifier-command
    editor/setup package processes/platforms secrets/host tools/shell/agent-environment`,
  'They start sshd': 'tools/files/remote tools/files/served tools/files/ssh',
  "They expect the POSIX launcher and agents' folders. test/windows/ covers those of Windows": `
    agents/first-run agents/hooks/other-dialects agents/import/formats agents/launcher agents/path-command
    agents/setup/hooks agents/setup/plan agents/setup/servers agents/uninstall config/formats editor/uninstall`,
  'They write POSIX paths into commands, rules or expected text': `
    approvals/credential-files approvals/everyday-lines approvals/native-rules approvals/policy
    approvals/protected-files approvals/shell-rules.property
    bash/harmless changes/fat cli/user-decisions config/variables tools/files/local`,
};

/** What this system leaves out: the globs, and the words with which each run says so. */
export function leftOut(platform = process.platform) {
  if (platform === 'darwin')
    return {
      globs: [],
      note: "Tests that need Linux's /proc or prlimit, or Bash 4, are reported as skipped.",
    };
  const groups = Object.entries(platform === 'win32' ? NEED_POSIX : {}).map(([reason, names]) => ({
    reason,
    names: names.trim().split(/\s+/),
  }));
  return {
    globs: groups.flatMap(({ names }) => names.map((name) => `test/${name}{,.long}.test.ts`)),
    note: groups
      .map(({ reason, names }) => `Not run on Windows: ${names.join(', ')}.\n  ${reason}.`)
      .join('\n'),
  };
}
