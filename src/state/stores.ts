// Everything that Callkeeper stores, by its path. Users' data lies at these paths, so none may change.

/** In the state folder, shared by all workspaces. */
export const HOME_STORES = {
  userConfig: 'config.json',
  /** The launcher that agents run. */
  launcher: 'bin',
  /** Where each copy of Callkeeper that has used this folder is installed. */
  installations: 'installations',
  /** What the user accepted of each config file, and its last good copy. */
  acceptedConfigs: 'accepted',
  /** Each agent's token and choices. */
  agentProfiles: 'agents',
  /** The edits that `setup` made to each agent's files, for `--undo`. */
  setups: 'setups',
  /** The running conversations of agents that have hooks, each with its session and its workspace. */
  conversations: 'conversations',
  /** When each agent's hook last fired. */
  hookActivity: 'hook-activity',
  /** What each editor window has saved lately, and holds unsaved. */
  editorWindows: 'editor-windows',
  /** The user's decisions that an agent's command may give, by call. */
  decisionPermits: 'decision-permits',
  secrets: 'secrets',
  /** Where the user chose to keep secrets. */
  choices: 'choices',
  /** The keys that sign the journal, hash operations and seal stored data. */
  writingKeys: 'keys',
  publicKeys: 'keys/public',
  /** Reading keys that are kept in files, and not in the editor's secret storage. */
  readingKeys: 'keys/reading',
  /** Locks held while an OAuth token is renewed. */
  locks: 'locks',
  /** The editor's proxy settings, for hosts outside it. */
  network: 'network',
  sockets: 'sockets',
  /** One folder of `WORKSPACE_STORES` for each workspace. */
  workspaces: 'workspaces',
} as const;

/** In one workspace's own folder. */
export const WORKSPACE_STORES = {
  journal: 'journal',
  /** How far each journal segment is known to reach. */
  heads: 'heads',
  /** A marker for each writer whose calls may still be open in the journal. */
  writers: 'writers',
  /** The sidebar's index of the journal. It can be rebuilt. */
  index: 'index',
  grants: 'grants',
  /** Questions that nobody answered, and the answers that came afterwards. */
  missedQuestions: 'missed-questions',
  /** Calls that may have acted and lost their reply. */
  unresolvedEffects: 'doubts',
  /** What the verifiers of those calls, and of running ones, found before dispatch. */
  baselines: 'baselines',
  /** The results of side-effecting calls that have not reached their agents. */
  undeliveredResults: 'undelivered',
  /** Written by release 0.1.0 alone. A host moves what it finds here to `jobStates`. */
  claims: 'claims',
  jobStates: 'job-states',
  jobResults: 'job-results',
  /** The commands that a warden holds. */
  commands: 'shell-jobs',
  /** The commands that agents are running themselves. */
  nativeCalls: 'native-calls',
  logs: 'logs/v1',
  /** Each helper's last known tools, prompts and resources. */
  catalogs: 'catalogs',
  httpPort: 'http',
  /** Each session's working folder. */
  workdirs: 'workdirs',
  /** The lines of each file that a session was shown. */
  seenLines: 'sights',
  /** What calls changed, the files' contents, and the snapshot of the workspace. */
  undoCopies: 'undo',
  /** What each session has yet to be told of undos. */
  undoNotices: 'undo-notices',
  /** Each session's last test run. */
  testRuns: 'test-runs',
  /** How long this workspace keeps logs and undo copies, for other hosts to apply, and what its host has swept of secrets. */
  retention: 'retention',
} as const;
