import * as z from 'zod';
import { approvalsSchema } from './approvals';
import { helperSchema } from './helper';
import { count, days, defaulted, flag, GiB, KiB, MiB, namedTexts, optional, seconds, texts } from './units';
import { verifySchema } from './verify';

const builtins = z.object({
  shell: flag(true, 'Offers shell.'),
  jobs: flag(true, 'Offers job_wait, job_list, job_cancel and read_output.'),
  files: flag(true, 'Offers view, text_editor, batch_edit, extract_lines and workdir.'),
});

const jobs = z.object({
  shellPromoteSeconds: seconds(10, 'A shell command becomes a job this long after dispatch.'),
  callPromoteSeconds: seconds(45, 'No call is held longer than this after receipt.'),
  heartbeatSeconds: seconds(10, 'How often a waiting agent is sent progress.'),
  waitSeconds: seconds(45, 'The longest that one job_wait lasts.'),
  wakeAgents: flag(
    true,
    'Wakes an idle agent when its job ends or its missed question is answered, where its hooks can.',
  ),
  orphanSeconds: seconds(60, 'How long a shell job or kept process waits for the next host.'),
  logBytes: count(64 * MiB, "One job's log on disk. Its head and tail are kept."),
  totalLogBytes: count(GiB, 'All job logs together.'),
  logDays: days(7, 'How long a job log is kept.'),
});

const output = z.object({
  retainedPerCallBytes: count(16 * KiB, 'stderr kept for one call.'),
  retainedTotalBytes: count(256 * KiB, 'stderr kept for all calls in flight.'),
  agentExcerptBytes: count(4 * KiB, 'stderr shown to an agent when a call fails.'),
  retain: defaulted(z.enum(['tail', 'head', 'both']), 'tail', 'Which end of stderr is kept.'),
  graceSeconds: defaulted(z.number().min(0).max(600), 5, 'The wait between terminate and kill.'),
  resultTextBytes: count(64 * KiB, 'Text of one result. The rest is there for read_output.'),
  tailBytes: count(30_000, 'Output in a shell result or a job resource.'),
  channelBytes: count(MiB, "What a helper's output channel shows."),
  channelBytesPerSecond: count(64 * KiB, 'How fast that channel is written.'),
  channelTotalBytes: count(32 * MiB, 'After this much, the channel shows its tail only on request.'),
});

// A message becomes one string, and V8's longest is just under 512 MiB.
const LONGEST_MESSAGE = 256 * MiB;
const messageSize = z.int().min(1).max(LONGEST_MESSAGE);

const limits = z.object({
  messageBytes: defaulted(messageSize, 64 * MiB, 'One protocol message, up to 256 MiB.'),
  reconnectSeconds: seconds(15, 'How long connect waits for a lost host before it starts a background host.'),
  callIdleSeconds: seconds(600, 'How long a helper call may go without progress.'),
  callAbsoluteSeconds: seconds(7200, 'How long a helper call may run.'),
  shellAbsoluteSeconds: seconds(43_200, 'How long a shell command may run.'),
  verifierSeconds: seconds(30, 'How long a verifier may run.'),
  verifierBytes: count(MiB, 'How much output a verifier reads.'),
  callsInFlight: count(256, 'Calls and jobs at once.'),
  approvalsWaiting: count(50, 'Questions waiting at once.'),
  catalogTools: count(10_000, "Tools in one helper's catalog."),
  catalogPages: count(1000, "Pages in one helper's catalog."),
  recordedArgumentBytes: count(16 * KiB, 'Arguments kept in a record.'),
  recordedResultBytes: count(256 * KiB, 'Result kept in a record.'),
  journalBytes: count(GiB, "A workspace's journal. Past it, the oldest segments go."),
  editableFileBytes: count(16 * MiB, 'The largest file that the file tools edit.'),
  fileSeconds: seconds(120, 'How long one search, or one file operation over SSH, may run.'),
  sshConnectSeconds: seconds(20, 'How long an SSH login may take.'),
  trackingSeconds: seconds(0.75, 'How long, in all, a call waits for its changes to files to be found.'),
  undoBytes: count(256 * MiB, "A workspace's undo copies together. Past it, the oldest go."),
  undoFileBytes: count(8 * MiB, 'The largest file that is copied so that a command can be undone.'),
  undoDays: days(7, 'How long a change can be shown and undone.'),
});

const guards = z.object({
  duplicates: flag(true, 'Refuses a call that repeats one still running.'),
  sleep: flag(true, 'Refuses a sleep that only waits.'),
  endless: flag(true, 'Refuses programs that never exit, such as top.'),
  search: flag(true, 'Refuses a lone grep while view is offered.'),
});

const http = z.object({
  enabled: flag(true, 'Serves Streamable HTTP on loopback, once an agent has a token.'),
  port: optional(z.int().min(0).max(65_535), 'Chosen once and remembered if absent.'),
  sessionIdleSeconds: seconds(3600, "A token's session ends after this long with no open request."),
});

const telemetry = z.object({
  endpoint: optional(z.url(), 'An OTLP/HTTP collector. Spans are exported only if this is set.'),
  headers: defaulted(namedTexts, {}, 'HTTP headers for the collector.'),
});

export const configSchema = z.object({
  mcpServers: defaulted(z.record(z.string(), helperSchema), {}, 'Helpers, by name.'),
  builtins: builtins.prefault({}).describe('Groups of built-in tools.'),
  disabledTools: defaulted(texts, [], 'Tools to switch off, named as agents see them.'),
  approvals: approvalsSchema.prefault({}).describe('Which calls run, ask or are refused.'),
  verify: defaulted(z.array(verifySchema), [], 'How to check that a call did what it said.'),
  jobs: jobs.prefault({}).describe('When calls become jobs, and what is kept of them.'),
  output: output.prefault({}).describe('Bounds on output.'),
  limits: limits.prefault({}).describe('Other limits.'),
  guards: guards.prefault({}).describe('Refusals of wasted calls.'),
  http: http.prefault({}).describe('The HTTP endpoint for agents.'),
  telemetry: telemetry.prefault({}).describe('OpenTelemetry export.'),
});

export type Config = z.infer<typeof configSchema>;
/** What one config file says: valid, with no unknown keys and no defaults filled in. */
export type Settings = z.input<typeof configSchema>;
export type BuiltinGroup = keyof Config['builtins'];
export const BUILTIN_GROUPS = builtins.keyof().options;

/** A config is parsed so seldom that the code which zod would generate for it costs more than it saves. */
export const PARSE_ONCE = { jitless: true } as const;
