import { VERSION } from '../state/version';

// What both sides of the host know of MCP. `connect` loads this at its start, so it must stay light.

/** `legacy` opens with `initialize`. `modern` has no handshake, and each request describes its client. */
export type Era = 'legacy' | 'modern';

export const MODERN_REVISION = '2026-07-28';
export const LATEST_LEGACY = '2025-11-25';
export const LEGACY_REVISIONS = [LATEST_LEGACY, '2025-06-18', '2025-03-26', '2024-11-05'];
export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';

/** The most verbose first. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

export const META = {
  revision: 'io.modelcontextprotocol/protocolVersion',
  client: 'io.modelcontextprotocol/clientInfo',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  logLevel: 'io.modelcontextprotocol/logLevel',
  server: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
  task: 'io.modelcontextprotocol/related-task',
} as const;

// `connect` answers the handshake from these when no host can, so they must not need the SDK.

export const SERVER_INFO = { name: 'callkeeper', title: 'Callkeeper', version: VERSION };

export const INSTRUCTIONS =
  'A slow call goes on as a job and returns its callkeeper://jobs/ URI. Get its result with job_wait; never repeat the call.';

/** The same whatever the helpers are, since they come and go while an agent stays connected. */
export function capabilitiesOf(era: Era) {
  return {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
    ...(era === 'modern' && { extensions: { [TASKS_EXTENSION]: {} } }),
  };
}

export function initializeResult(requested: unknown) {
  return {
    protocolVersion: LEGACY_REVISIONS.find((revision) => revision === requested) ?? LATEST_LEGACY,
    capabilities: capabilitiesOf('legacy'),
    serverInfo: SERVER_INFO,
    instructions: INSTRUCTIONS,
  };
}

export function discoverResult() {
  return {
    resultType: 'complete',
    supportedVersions: [MODERN_REVISION],
    capabilities: capabilitiesOf('modern'),
    instructions: INSTRUCTIONS,
    ttlMs: 0,
    cacheScope: 'private',
    _meta: { [META.server]: SERVER_INFO },
  };
}
