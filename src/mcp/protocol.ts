// What both sides of the host know of MCP. `connect` loads this at its start, so it imports nothing.

/** `legacy` opens with `initialize`. `modern` has no handshake, and each request describes its client. */
export type Era = 'legacy' | 'modern';

export const MODERN_REVISION = '2026-07-28';
export const LATEST_LEGACY = '2025-11-25';
export const LEGACY_REVISIONS = [LATEST_LEGACY, '2025-06-18', '2025-03-26', '2024-11-05'];
export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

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
