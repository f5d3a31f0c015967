import { VERSION } from '../../state/version';
import type { SessionEvidence } from '../../health/evidence';
import { asFault, clip, HelperFault, notSent } from './fault';
import { asJson, asString, asStrings, type Json } from '../../json/values';
import type { JsonRpcClient } from './json-rpc-client';
import {
  APPS_EXTENSION,
  LATEST_LEGACY,
  LEGACY_REVISIONS,
  META,
  MODERN_REVISION,
  TASKS_EXTENSION,
  type Era,
} from '../../mcp/protocol';
import { within } from '../../async/waiting';
import { RPC } from '../../mcp/error-codes';

// Early SDKs shipped with a revision that was never published, and differs in nothing that we use.
const LEGACY = [...LEGACY_REVISIONS, '2024-10-07'];

const CLIENT = { name: 'callkeeper', version: VERSION };
const LEGACY_CAPABILITIES = {
  roots: { listChanged: true },
  sampling: {},
  elicitation: { form: {}, url: {} },
  extensions: { [APPS_EXTENSION]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};

/** Our own requests declare everything, so that a helper lists every tool that some agent could use. */
export function requestMeta(answerable: Json = { ...LEGACY_CAPABILITIES, roots: {} }): Json {
  return {
    [META.revision]: MODERN_REVISION,
    [META.client]: CLIENT,
    [META.capabilities]: {
      ...answerable,
      extensions: { ...asJson(answerable.extensions), [TASKS_EXTENSION]: {} },
    },
  };
}

export type HandshakeResult = ReturnType<typeof handshakeOf>;

/**
 * Finds a revision that both sides speak (2026-07-28, "Backward Compatibility"). It probes with
 * `server/discover`, and sends `initialize` if there is no answer after `probeWaitMs`. The probe stays open,
 * in case a modern helper is only slow. With `probeFirst` off, it probes only if `initialize` is refused.
 */
export async function negotiate(
  rpc: JsonRpcClient,
  probeFirst: boolean,
  probeWaitMs: number,
): Promise<HandshakeResult> {
  let probed: Json | HelperFault | undefined;
  const probe = async () => (probed = await discover(rpc));
  const probing = probeFirst ? probe() : undefined;
  if (probing) await within(probeWaitMs, probing);
  if (speaksModern(probed)) return handshakeOf('modern', MODERN_REVISION, probed);
  if (probed instanceof HelperFault && !isRefusal(probed)) throw probed;

  const params = { protocolVersion: LATEST_LEGACY, capabilities: LEGACY_CAPABILITIES, clientInfo: CLIENT };
  const initialized = await rpc.request('initialize', params).catch(asFault);
  if (initialized instanceof HelperFault) {
    if (!isRefusal(initialized)) throw initialized;
    const discovered = await within(probeWaitMs, probing ?? probe());
    if (speaksModern(discovered)) return handshakeOf('modern', MODERN_REVISION, discovered);
    const theirs = [...new Set([...revisionsIn(initialized), ...revisionsIn(discovered)])];
    throw theirs.length > 0
      ? incompatible(theirs, discovered instanceof HelperFault ? {} : asJson(discovered))
      : initialized;
  }

  const revision = asString(initialized.protocolVersion) ?? 'none';
  if (!LEGACY.includes(revision)) throw incompatible([revision], initialized);
  rpc.transport?.setRevision?.(revision);
  await rpc.notify('notifications/initialized');
  return {
    ...handshakeOf('legacy', revision, initialized),
    preferredEra: speaksModern(probed) ? 'modern' : 'legacy',
  };
}

async function discover(rpc: JsonRpcClient): Promise<Json | HelperFault> {
  const ask = () => rpc.request('server/discover', { _meta: requestMeta() }).catch(asFault);
  const answer = await ask();
  // A helper that refuses our revision while listing it is being upgraded; the list says to try again.
  return answer instanceof HelperFault && revisionsIn(answer).includes(MODERN_REVISION) ? ask() : answer;
}

function speaksModern(answer: Json | HelperFault | undefined): answer is Json {
  return !(answer instanceof HelperFault) && revisionsIn(answer).includes(MODERN_REVISION);
}

/** The helper is there, and turned this request down. Old HTTP servers do that with any status. */
function isRefusal({ reply, facts }: HelperFault): boolean {
  return reply.kind === 'protocol_error' || facts.httpStatus !== undefined;
}

function revisionsIn(answer: Json | HelperFault | undefined): string[] {
  if (!(answer instanceof HelperFault)) return asStrings(answer?.supportedVersions);
  const refusesRevision = answer.code === RPC.unsupportedRevision || answer.code === RPC.invalidParams;
  return refusesRevision ? asStrings(asJson(answer.data).supported) : [];
}

function sessionFacts(era: Era, answer: Json) {
  return {
    requested_revision: era === 'modern' ? MODERN_REVISION : LATEST_LEGACY,
    capabilities: boundedNames(Object.keys(asJson(answer.capabilities))),
    host_capabilities: Object.keys(LEGACY_CAPABILITIES),
  };
}

/** Evidence goes into every record, so a helper's names are bounded. */
export function boundedNames(names: string[]): string[] {
  return names.slice(0, 20).map((name) => name.slice(0, 64));
}

function handshakeOf(era: Era, revision: string, answer: Json) {
  const session: SessionEvidence = {
    authorization: 'none_needed',
    ...sessionFacts(era, answer),
    agreed_revision: revision,
    missing_capabilities: [],
    established_at: Date.now(),
  };
  return {
    era,
    /** The era to open with next time. A slow helper of both eras may have been given the older one. */
    preferredEra: era,
    capabilities: asJson(answer.capabilities),
    instructions: asString(answer.instructions),
    session,
  };
}

function incompatible(theirs: string[], answer: Json): HelperFault {
  const message = `It speaks MCP ${clip(theirs.join(', '))}, and Callkeeper speaks 2024-11-05 to ${MODERN_REVISION}.`;
  return notSent(message, {
    fix: 'Update whichever is older.',
    session: { ...sessionFacts('modern', answer), helper_revisions: boundedNames(theirs) },
  });
}
