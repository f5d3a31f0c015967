import type { Evidence } from '../health/evidence';
import type { TestResult } from '../health/test-runs/judge';
import type { StderrReport } from '../processes/stderr-report';

/** `ended` is for a native call whose agent gave its output, but no status. */
export type Outcome =
  'success' | 'ended' | 'remote_failure' | 'local_failure' | 'cancelled' | 'forced_termination' | 'unknown';

/** What an agent's own tool does, whatever the agent calls it. */
export type NativeKind = 'command' | 'read' | 'search' | 'edit' | 'fetch' | 'other';

/** How a test run stood when its agent ended a turn, if not well. */
export type TestsLeft = 'failed' | 'stale';

export interface Decision {
  verdict: 'allowed' | 'denied' | 'dismissed' | 'expired' | 'withdrawn';
  /** `agent` is one that asks the user itself, or that withdrew its call. `host` could not ask. */
  by: 'user' | 'rule' | 'grant' | 'default' | 'builtin' | 'trusted_helper' | 'agent' | 'host';
  scope?: 'once' | 'session' | 'workspace';
  /** The rule or grant, in words. */
  rule?: string;
  /** Why, for the agent to read. */
  reason?: string;
  /** Of a native call: its question went to the agent's own prompt, whose answer is not reported. */
  left_to_prompt?: true;
  /** The target as it was shown. */
  target: string;
}

/** A file that a call changed. */
export interface FileChange {
  /** An absolute path or an `ssh://` address. */
  path: string;
  change: 'created' | 'edited' | 'deleted';
  /** Why it may not be this call's work. */
  uncertain?: string;
}

/** What a call did to files. */
export interface FileFacts {
  /** Null if they were not tracked. */
  files?: FileChange[] | null;
  /** Why `files` is null, or does not list all. */
  files_note?: string;
}

/** The `error` of a call whose agent sent no report. */
export const UNREPORTED =
  'The agent never said how this call ended. It may have been refused or interrupted.';

/** How a dispatched call ended. */
export interface Ending extends FileFacts {
  outcome: Outcome;
  /** Only an observed exit. */
  exit_status?: number;
  exit_signal?: string;
  /** What went wrong, in a sentence. */
  error?: string;
  /** The MCP result, redacted and capped. */
  result?: unknown;
  /** How many of its first content blocks are Callkeeper's words for the model. */
  result_notes?: number;
  stderr?: StderrReport;
  evidence?: Evidence;
  /** What a check that failed looked at. */
  looked_at?: string;
  tests?: TestResult;
}

export type CallFact =
  | {
      kind: 'received';
      session_id: string;
      agent: string;
      /** Null for a built-in tool. */
      helper: string | null;
      /** The helper's own name for the tool. */
      tool: string;
      /** The name that agents see. */
      name: string;
      /** Redacted and capped. */
      arguments: unknown;
      /** Redaction or the cap changed `arguments`, so the call cannot be run again from its record. */
      arguments_altered?: true;
      /** Starting a helper and reading its catalog: `received`, `dispatched`, `finished`, with no decision. */
      discovery?: true;
      /** A call of the agent's own tool, which the agent runs. */
      native?: true;
      native_kind?: NativeKind;
      /** This call's own span, and the agent's span above it, as W3C trace context. */
      traceparent?: string;
      parent_traceparent?: string;
      /** For its span: the agent's JSON-RPC id and MCP revision. */
      request_id?: string;
      revision?: string;
    }
  | {
      kind: 'validated';
      target: string;
      read_only: boolean;
      /** Where a Bash command runs, or where a file tool's relative paths start. */
      folder?: string;
      /** Set if the call arrived before its helper had listed its tools, so that `received` lacks these. */
      found?: { helper: string | null; tool: string };
    }
  | { kind: 'awaiting_approval'; expires_at: number }
  | { kind: 'authorized'; decision: Decision }
  /** `operation` is a keyed hash, stored in the clear, so that a host can block a retry after a crash. */
  | { kind: 'dispatched'; operation?: string; evidence?: Evidence }
  | { kind: 'promoted' }
  /** A later host took over this shell job. */
  | { kind: 'adopted'; operation?: string }
  | { kind: 'verifying' }
  | ({ kind: 'finished' | 'cancelled_after_dispatch' } & Ending)
  | { kind: 'failed_before_dispatch'; error: string; guard?: string; evidence?: Evidence }
  | { kind: 'cancelled'; decision: Decision }
  /** May follow the terminal event: a late reply, a reconciliation. It can change the health, but not the state. */
  | {
      kind: 'evidence';
      evidence: Evidence;
      /** In place of the ending's, when the files could be compared only afterwards. */
      changed?: FileFacts;
      /** The undo that took the call back. Null once that was undone in turn. */
      undone_by?: string | null;
      undone_in_part?: boolean;
      /** Null once that no longer holds. */
      tests_left?: TestsLeft | null;
      note?: string;
      looked_at?: string;
    }
  /** The user has seen it, so it no longer needs attention. */
  | { kind: 'acknowledged' };

/** One thing that happened to a call. `at` is in epoch ms. */
export type CallEvent = CallFact & { call_id: string; at: number };

const TERMINAL = new Set(['finished', 'cancelled_after_dispatch', 'failed_before_dispatch', 'cancelled']);

/** Takes an event's kind or a record's state: the terminal ones have the same names. */
export function isTerminal(kind: string): boolean {
  return TERMINAL.has(kind);
}
