import { INVALID_PARAMS, ProtocolError, type Result } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { quirksOf } from '../agents/known';
import { within } from '../async/waiting';
import type { Job } from '../contracts/job';
import type { ToolResult } from '../contracts/tool';
import { appUriOf } from '../helpers/catalog/app-meta';
import { appToolsNamed, listWithApps } from './apps';
import { method, type AgentServer, type ServerScope } from './agent-server';
import type { AgentRequest } from './agent-request';
import { withFirstInstructions } from './instructions';
import { RECEIVED_AT } from './socket/hello';
import type { Params } from './agent-connection';
import { projectResult, downgradeBlock, hasLinks } from './revisions';
import { taskOf } from './tasks';
import { isJson, type Json } from '../json/values';

/** An agent can write that date too, and a job's age is shown to the user. */
const LONGEST_WAIT_FOR_HOST_MS = 600_000;
// `z.record` would copy the arguments, and leave out one named `__proto__`.
const object = z.custom<Json>(isJson, 'Expected an object.');

const listTools = method('tools/list', z.object({}), async (_, { parts, connection, server, context }) => {
  const { session, routes } = connection;
  const { helper, revoked } = session;
  if (revoked) return { tools: [] };
  parts.refresh();
  const known = Object.keys(parts.config().mcpServers);
  if (helper !== undefined && !known.includes(helper)) {
    const advice = `The helpers are: ${known.join(', ') || 'none'}. callkeeper doctor explains a missing one.`;
    const unaccepted = parts.helpers.pendingTool('', helper)?.whyUnavailable();
    throw new ProtocolError(
      INVALID_PARAMS,
      unaccepted ?? `Callkeeper has no helper named "${helper}". ${advice}`,
    );
  }
  const ready = parts.helpers.ready();
  const seconds = quirksOf(session.clientName)?.listSeconds;
  await (seconds === undefined ? ready : within(seconds * 1000, Promise.all(parts.helpers.listings())));
  return { tools: listWithApps(parts.catalog.view(session), routes, server.showsApps(context)) };
});

const callSchema = z.object({ name: z.string(), arguments: object.nullish() });
export type CallParams = z.infer<typeof callSchema>;

const callTool = method('tools/call', callSchema, (params, { server, context }) =>
  server.serve(context, params.name, (request) => answerCall(params, server, request)),
);

export async function answerCall(
  { name, arguments: args }: CallParams,
  server: AgentServer,
  request: AgentRequest,
): Promise<Result> {
  const { parts, connection } = server.scope;
  const { session, agent, delivery, signal, onProgress, revision } = request;
  const { receivedAt, meta } = receiptOf(request.meta);
  parts.refresh();
  const find = () => findTool(name, server.scope);
  let tool = find();
  const pending = tool ? undefined : parts.helpers.pendingTool(name, connection.session.helper);
  const pendingTool = pending && connection.session.sees(pending.helper) ? pending : undefined;
  const { result, rpcError, job } = await parts.calls.call({
    session,
    name: (tool ?? pendingTool)?.name ?? name,
    tool,
    pendingTool,
    args: args ?? {},
    meta,
    agent,
    delivery,
    signal,
    onProgress,
    receivedAt,
    origin: { requestId: request.id, revision },
  });
  if (rpcError) throw new ProtocolError(rpcError.code, rpcError.message, rpcError.data);
  if (job && request.acceptsTask) return { ...taskOf(job), resultType: 'task' };
  tool ??= find();
  if (tool?.helper) connection.routes.noteLinks(tool.helper, result);
  if (tool?.helper && appUriOf(tool.definition)) connection.routes.openedApps.add(tool.helper);
  const helper = signal.aborted ? undefined : tool?.helper;
  const told = helper ? withFirstInstructions(result, helper, parts, connection.session) : result;
  const shown = hasLinks(revision) ? told : withoutNewerBlocks(told, revision, job);
  return projectResult(server, shown, tool?.definition.outputSchema);
}

/** By the name that the agent was offered, or by its helper's own if an app may call it. */
export function findTool(name: string, { parts, connection }: Pick<ServerScope, 'parts' | 'connection'>) {
  const view = parts.catalog.view(connection.session);
  const offered = view.tools.get(name);
  if (offered) return offered;
  const all = appToolsNamed(name, view);
  const meant =
    all.length > 1 ? all.filter(({ helper }) => connection.routes.openedApps.has(helper ?? '')) : all;
  if (meant.length === 1 || all.length === 0) return meant[0];
  throw new ProtocolError(
    INVALID_PARAMS,
    `Not run: "${name}" could mean ${all.map((tool) => tool.name).join(' or ')}. Call one by that name. ` +
      'For their apps to work side by side, the user must add each helper with "callkeeper connect --helper NAME".',
  );
}

/** `connect` dates a call that had to wait for a host. That is for us, and is not passed on to a helper. */
function receiptOf(given: Params | undefined): { receivedAt: number; meta: Params | undefined } {
  if (typeof given?.[RECEIVED_AT] !== 'number') return { receivedAt: Date.now(), meta: given };
  const { [RECEIVED_AT]: stamp, ...meta } = given;
  const receivedAt = Math.max(stamp, Date.now() - LONGEST_WAIT_FOR_HOST_MS);
  return { receivedAt, meta: Object.keys(meta).length > 0 ? meta : undefined };
}

function withoutNewerBlocks(result: ToolResult, revision: string, job: Job | undefined): ToolResult {
  // The text of a promoted result already gives the job's URI.
  const blocks = result.content.filter((block) => block.type !== 'resource_link' || block.uri !== job?.uri);
  return { ...result, content: blocks.map((block) => downgradeBlock(revision, block)) };
}

export const toolMethods = [listTools, callTool];
