import {
  ProtocolError,
  ResourceNotFoundError,
  type GetPromptResult,
  type ReadResourceResult,
} from '@modelcontextprotocol/server';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { LOG_LEVELS } from '../mcp/protocol';
import { unlessAborted, within } from '../async/waiting';
import { NO_AGENT } from '../contracts/session';
import { orNothing } from '../errors/caught';
import { method, type MethodContext } from './agent-server';
import type { AgentRequest } from './agent-request';
import { jobIdIn, type Params } from './agent-connection';
import type { Route } from './resource-routes';
import { downgradeBlock, hasLinks } from './revisions';
import { RPC } from '../mcp/error-codes';

// Prompts, resources, completion and logging. None of them is a call, so none is approved or recorded.

const nothing = z.object({});
const withUri = z.looseObject({ uri: z.string() });

function forward({ parts, context }: MethodContext, helper: string, params: Params, from: AgentRequest) {
  const { session, agent, signal, onProgress: progress, meta } = from;
  const cancel = new AbortController();
  if (signal.aborted) cancel.abort();
  signal.addEventListener('abort', () => cancel.abort());
  const caller = { session, agent, signal: cancel.signal, progress };
  return parts.helpers.request(helper, context.mcpReq.method, { ...params, _meta: meta }, caller);
}

/** Waits for a helper's first start. Unlike a call, such a request cannot go on as a job. */
async function waitForStart({ parts, context }: MethodContext, start: Promise<unknown>): Promise<void> {
  const timeoutMs = parts.config().jobs.callPromoteSeconds * 1000;
  await unlessAborted(context.mcpReq.signal, within(timeoutMs, start)).catch(() => undefined);
}

function promptsFor({ parts, connection: { session } }: MethodContext) {
  return parts.helpers
    .prompts()
    .filter(({ helper }) => session.sees(helper))
    .map((prompt) => ({
      ...prompt,
      name: session.helper === undefined ? prompt.name : prompt.definition.name,
    }));
}

async function findPrompt(name: string, request: MethodContext): Promise<{ helper: string; name: string }> {
  const { helper } = request.connection.session;
  if (helper !== undefined) return { helper, name };
  const find = () => promptsFor(request).find((offered) => offered.name === name);
  const expected = find() ? undefined : request.parts.helpers.pendingTool(name);
  if (expected) await waitForStart(request, expected.listed());
  const prompt = find();
  if (prompt) return { helper: prompt.helper, name: prompt.definition.name };
  const unknown = `There is no prompt named "${name}". List the prompts again.`;
  throw new ProtocolError(RPC.invalidParams, expected?.whyUnavailable() ?? unknown);
}

async function findResource(uri: string, request: MethodContext): Promise<Route> {
  const { helpers } = request.parts;
  const { routes } = request.connection;
  const listedByOne = (listing: Promise<void>) =>
    listing.then(() => routes.known(uri) ?? Promise.reject(new ResourceNotFoundError(uri)));
  const listed = () => routes.known(uri) ?? Promise.any(helpers.listings().map(listedByOne));
  await waitForStart(request, helpers.ready().then(listed));
  const route = routes.find(uri);
  if (!route) throw new ResourceNotFoundError(uri);
  return route;
}

const listPrompts = method('prompts/list', nothing, async (_, request) => {
  await request.parts.helpers.ready();
  return { prompts: promptsFor(request).map(({ name, definition }) => ({ ...definition, name })) };
});

const getPrompt = method('prompts/get', z.looseObject({ name: z.string() }), (params, request) =>
  request.server.serve(request.context, params.name, async (agentRequest) => {
    const { helper, name } = await findPrompt(params.name, request);
    const result = await forward(request, helper, { ...params, name }, agentRequest);
    if (hasLinks(agentRequest.revision)) return result;
    const messages = (result as GetPromptResult).messages.map((message) => ({
      ...message,
      content: downgradeBlock(agentRequest.revision, message.content),
    }));
    return { ...result, messages };
  }),
);

const listResources = method('resources/list', nothing, async (_, { parts, connection }) => {
  await parts.helpers.ready();
  const own = parts.calls.jobs.list().filter(({ sessionId }) => sessionId === connection.session.id);
  const about = { description: "A job's status, exit status and latest output.", mimeType: 'text/plain' };
  return {
    resources: [
      ...connection.routes.resources(),
      ...own.map(({ uri, label }) => ({ uri, name: label, ...about })),
    ],
  };
});

const listTemplates = method('resources/templates/list', nothing, async (_, { parts, connection }) => {
  await parts.helpers.ready();
  return { resourceTemplates: connection.routes.templates() };
});

/** A helper that serves files must not be a way around a `path` rule. */
async function refuseKeptFile(uri: string, { parts, connection }: MethodContext): Promise<void> {
  const file = orNothing(() => fileURLToPath(uri));
  if (file === undefined || !(await parts.boundaries.keepsFrom(connection.session, file))) return;
  const refusal = `Not read: an approval rule denies or asks about ${file}. If you need it, ask the user.`;
  throw new ProtocolError(RPC.invalidParams, refusal);
}

const readResource = method('resources/read', withUri, async (params, request) => {
  const { uri } = params;
  const jobId = jobIdIn(uri);
  if (jobId !== undefined) {
    const text = await request.parts.calls.jobs.describe(jobId);
    if (text === undefined) throw new ResourceNotFoundError(uri);
    return { contents: [{ uri, mimeType: 'text/plain', text }] };
  }
  return request.server.serve(request.context, uri, async (agentRequest) => {
    const route = await findResource(uri, request);
    await refuseKeptFile(route.uri, request);
    if (route.uri.startsWith('ui://')) request.connection.routes.openedApps.add(route.helper);
    const result = await forward(request, route.helper, { ...params, uri: route.uri }, agentRequest);
    if (route.uri === uri) return result;
    const { contents } = result as ReadResourceResult;
    return {
      ...result,
      contents: contents.map((part) => (part.uri === route.uri ? { ...part, uri } : part)),
    };
  });
});

const reference = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ref/prompt'), name: z.string() }),
  z.object({ type: z.literal('ref/resource'), uri: z.string() }),
]);

const complete = method('completion/complete', z.looseObject({ ref: reference }), async (params, request) => {
  const { ref } = params;
  const { helper, ...own } = await (ref.type === 'ref/prompt'
    ? findPrompt(ref.name, request)
    : findResource(ref.uri, request));
  const caller = {
    session: request.connection.session,
    agent: NO_AGENT,
    signal: request.context.mcpReq.signal,
  };
  const forwarded = { ...params, ref: { ...ref, ...own } };
  return request.parts.helpers
    .request(helper, 'completion/complete', forwarded, caller)
    .catch((error: unknown) => {
      // We declare completions for every helper, so one that has none must not look broken.
      if ((error as { code?: unknown }).code === RPC.methodNotFound) return { completion: { values: [] } };
      throw error;
    });
});

export const helperMethods = [listPrompts, getPrompt, listResources, listTemplates, readResource, complete];

/** 2026-07-28 replaced these with `subscriptions/listen` and a level in each request. */
export const legacyMethods = [
  method('resources/subscribe', withUri, async ({ uri }, request) => {
    const { connection } = request;
    if (jobIdIn(uri) === undefined) await findResource(uri, request);
    await connection.subscribe(uri, [uri]).catch((error: unknown) => {
      connection.unsubscribe(uri);
      throw error;
    });
    setImmediate(() => connection.notifyIfEnded([uri]));
    return {};
  }),
  method('resources/unsubscribe', withUri, ({ uri }, { connection }) => {
    connection.unsubscribe(uri);
    return {};
  }),
  method('logging/setLevel', z.object({ level: z.enum(LOG_LEVELS) }), ({ level }, { connection }) => {
    connection.logLevel = level;
    return {};
  }),
];
