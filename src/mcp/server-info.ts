import { VERSION } from '../state/version';
import {
  LATEST_LEGACY,
  LEGACY_REVISIONS,
  META,
  MODERN_REVISION,
  TASKS_EXTENSION,
  type Era,
} from './protocol';

// `connect` answers the handshake from these when no host can, so this file must not import the SDK.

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
