import { setTimeout as sleep } from 'node:timers/promises';
import type { HelperRequest } from './requests';
import { asFault, protocolError, clip, describeFault, lost, notSent } from './fault';
import { asJson, asString, isJson, type Json } from '../../json/values';
import { parseRpcError } from './json-rpc-client';
import type { Era } from '../../mcp/protocol';

const MOST_ROUNDS = 100;
const EMPTY_ROUND_MS = 250;
const POLL_MS = { least: 20, usual: 1000, most: 60_000 };
const MOST_FAILED_POLLS = 5;

/** What `follow` needs from the connection, for one request of an agent. */
export interface FollowContext {
  readonly era: Era;
  readonly pending: HelperRequest;
  request(method: string, params: Json): Promise<Json>;
  /** For after the caller's signal has aborted. Nobody waits for the reply. */
  sendAndForget(method: string, params: Json): void;
  ask(method: string, params: Json, key: string): Promise<Json>;
}

/** Makes a request and follows it to its result: through rounds of input, and through a task. */
export async function follow(helper: FollowContext, method: string, params: Json): Promise<Json> {
  const { era, pending } = helper;
  let result = await helper.request(method, params);
  if (era === 'legacy') return params.task && isJson(result.task) ? followTask(helper, result.task) : result;

  // 2026-07-28, "Multi Round-Trip Requests": the helper itself asks for the request again.
  for (let round = 1; result.resultType === 'input_required'; round++) {
    if (round > MOST_ROUNDS)
      throw protocolError('endless_input', `It still asked for input after ${MOST_ROUNDS} rounds.`);
    const { inputRequests, requestState } = result;
    const questions = Object.entries(asJson(inputRequests));
    if (questions.length === 0) await pause(EMPTY_ROUND_MS, pending);
    const inputResponses = questions.length > 0 ? await answerAll(helper, questions) : undefined;
    result = await helper.request(method, { ...params, inputResponses, requestState }).catch(rethrowAsSent);
  }
  if (result.resultType === 'task') return followTask(helper, result);
  if (result.resultType === undefined || result.resultType === 'complete') return result;
  throw protocolError(
    'invalid_reply',
    `Its result has the unknown type ${clip(JSON.stringify(result.resultType))}.`,
  );
}

/** The helper has already received the call, so a later `not_sent` fault is rethrown as `lost`. */
function rethrowAsSent(error: unknown): never {
  const fault = asFault(error);
  if (fault.reply.kind !== 'not_sent') throw fault;
  const { staleConnection, ...facts } = fault.facts;
  throw lost('disconnected', fault.message, facts);
}

function pause(ms: number, { caller }: HelperRequest): Promise<void> {
  return sleep(ms, undefined, { signal: caller.signal }).catch(rethrowAsSent);
}

async function answerAll(helper: FollowContext, questions: [string, unknown][]): Promise<Json> {
  const answers = questions.map(async ([key, question]): Promise<[string, Json]> => {
    const { method, params } = asJson(question);
    const answer = helper.ask(asString(method) ?? '', asJson(params), key).catch((error: unknown) => {
      const reason = clip(asFault(error).message);
      if (helper.pending.caller.signal.aborted) return rethrowAsSent(notSent(reason));
      throw protocolError('unanswered_input', `It asked for input that could not be given: ${reason}`);
    });
    return [key, await answer];
  });
  return Object.fromEntries(await Promise.all(answers));
}

/** Polls a task of either era (2025-11-25 "Tasks", and the tasks extension) until it ends. */
async function followTask(helper: FollowContext, created: Json): Promise<Json> {
  const { era, pending } = helper;
  const taskId = asString(created.taskId);
  if (taskId === undefined) throw protocolError('invalid_reply', 'It answered with a task that has no id.');
  pending.taskId = taskId;
  pending.caller.onTask?.();
  const answered = new Set<string>();
  try {
    for (let task = await poll(helper, taskId); ; task = await poll(helper, taskId)) {
      if (task.status === 'cancelled') throw lost('cancelled', 'It cancelled its own task.');
      // The older `tasks/result` waits for the end, and carries the task's questions meanwhile.
      if (era === 'legacy' && task.status !== 'working')
        return await helper.request('tasks/result', { taskId });
      if (task.status === 'completed') return asJson(task.result);
      if (task.status === 'failed') throw parseRpcError(task.error);

      const questions = Object.entries(asJson(task.inputRequests)).filter(([key]) => !answered.has(key));
      if (questions.length > 0) {
        for (const [key] of questions) answered.add(key);
        const inputResponses = await answerAll(helper, questions);
        await helper.request('tasks/update', { taskId, inputResponses }).catch(rethrowAsLost);
      }
      const interval = Number(task.pollIntervalMs ?? task.pollInterval) || POLL_MS.usual;
      await pause(Math.min(Math.max(interval, POLL_MS.least), POLL_MS.most), pending);
    }
  } catch (error) {
    const unanswered = pending.caller.signal.aborted || asFault(error).reply.kind === 'protocol_error';
    if (unanswered) helper.sendAndForget('tasks/cancel', { taskId });
    return rethrowAsSent(error);
  }
}

/** `tasks/get` has no side effects, so a poll that was lost to a dropped connection is retried. */
async function poll(helper: FollowContext, taskId: string): Promise<Json> {
  for (let failures = 1; ; failures++) {
    try {
      return await helper.request('tasks/get', { taskId });
    } catch (error) {
      const { reply, facts } = asFault(error);
      const transient = reply.kind === 'lost' && reply.cause === 'disconnected' && !facts.exit;
      if (!transient || failures >= MOST_FAILED_POLLS) return rethrowAsLost(error);
      await pause(POLL_MS.usual, helper.pending);
    }
  }
}

/** A failed poll or update does not mean that the task failed, so its outcome is reported as lost. */
function rethrowAsLost(error: unknown): never {
  const fault = asFault(error);
  if (fault.reply.kind !== 'protocol_error') throw fault;
  throw lost('disconnected', `Its task could no longer be followed. ${describeFault(fault)}`);
}
