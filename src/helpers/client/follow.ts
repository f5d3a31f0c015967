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

/** What following one exchange needs of its connection. */
export interface FollowContext {
  readonly era: Era;
  readonly exchange: HelperRequest;
  request(method: string, params: Json): Promise<Json>;
  /** For after the caller's signal has aborted. Nobody waits for the reply. */
  tell(method: string, params: Json): void;
  ask(method: string, params: Json, key: string): Promise<Json>;
}

/** Makes a request and follows it to its result: through rounds of input, and through a task. */
export async function follow(conversation: FollowContext, method: string, params: Json): Promise<Json> {
  const { era, exchange } = conversation;
  let result = await conversation.request(method, params);
  if (era === 'legacy')
    return params.task && isJson(result.task) ? followTask(conversation, result.task) : result;

  // 2026-07-28, "Multi Round-Trip Requests": the helper itself asks for the request again.
  for (let round = 1; result.resultType === 'input_required'; round++) {
    if (round > MOST_ROUNDS)
      throw protocolError('endless_input', `It still asked for input after ${MOST_ROUNDS} rounds.`);
    const { inputRequests, requestState } = result;
    const questions = Object.entries(asJson(inputRequests));
    if (questions.length === 0) await pause(EMPTY_ROUND_MS, exchange);
    const inputResponses = questions.length > 0 ? await answerAll(conversation, questions) : undefined;
    result = await conversation
      .request(method, { ...params, inputResponses, requestState })
      .catch(afterStart);
  }
  if (result.resultType === 'task') return followTask(conversation, result);
  if (result.resultType === undefined || result.resultType === 'complete') return result;
  throw protocolError(
    'invalid_reply',
    `Its result has the unknown type ${clip(JSON.stringify(result.resultType))}.`,
  );
}

/** Once the helper has seen a call, no later trouble can mean that the call was never sent. */
function afterStart(error: unknown): never {
  const fault = asFault(error);
  if (fault.reply.kind !== 'not_sent') throw fault;
  const { staleConnection, ...facts } = fault.facts;
  throw lost('disconnected', fault.message, facts);
}

function pause(ms: number, { caller }: HelperRequest): Promise<void> {
  return sleep(ms, undefined, { signal: caller.signal }).catch(afterStart);
}

async function answerAll(conversation: FollowContext, questions: [string, unknown][]): Promise<Json> {
  const answers = questions.map(async ([key, question]): Promise<[string, Json]> => {
    const { method, params } = asJson(question);
    const answer = conversation.ask(asString(method) ?? '', asJson(params), key).catch((error: unknown) => {
      const reason = clip(asFault(error).message);
      if (conversation.exchange.caller.signal.aborted) return afterStart(notSent(reason));
      throw protocolError('unanswered_input', `It asked for input that could not be given: ${reason}`);
    });
    return [key, await answer];
  });
  return Object.fromEntries(await Promise.all(answers));
}

/** Polls a task of either era (2025-11-25 "Tasks", and the tasks extension) until it ends. */
async function followTask(conversation: FollowContext, created: Json): Promise<Json> {
  const { era, exchange } = conversation;
  const taskId = asString(created.taskId);
  if (taskId === undefined) throw protocolError('invalid_reply', 'It answered with a task that has no id.');
  exchange.taskId = taskId;
  exchange.caller.onTask?.();
  const answered = new Set<string>();
  try {
    for (let task = await poll(conversation, taskId); ; task = await poll(conversation, taskId)) {
      if (task.status === 'cancelled') throw lost('cancelled', 'It cancelled its own task.');
      // The older `tasks/result` waits for the end, and carries the task's questions meanwhile.
      if (era === 'legacy' && task.status !== 'working')
        return await conversation.request('tasks/result', { taskId });
      if (task.status === 'completed') return asJson(task.result);
      if (task.status === 'failed') throw parseRpcError(task.error);

      const questions = Object.entries(asJson(task.inputRequests)).filter(([key]) => !answered.has(key));
      if (questions.length > 0) {
        for (const [key] of questions) answered.add(key);
        const inputResponses = await answerAll(conversation, questions);
        await conversation.request('tasks/update', { taskId, inputResponses }).catch(lostTrack);
      }
      const interval = Number(task.pollIntervalMs ?? task.pollInterval) || POLL_MS.usual;
      await pause(Math.min(Math.max(interval, POLL_MS.least), POLL_MS.most), exchange);
    }
  } catch (error) {
    const unanswered = exchange.caller.signal.aborted || asFault(error).reply.kind === 'protocol_error';
    if (unanswered) conversation.tell('tasks/cancel', { taskId });
    return afterStart(error);
  }
}

/** Asking after a task changes nothing, so a poll that an HTTP hiccup lost is made again. */
async function poll(conversation: FollowContext, taskId: string): Promise<Json> {
  for (let failures = 1; ; failures++) {
    try {
      return await conversation.request('tasks/get', { taskId });
    } catch (error) {
      const { reply, facts } = asFault(error);
      const hiccup = reply.kind === 'lost' && reply.cause === 'disconnected' && !facts.exit;
      if (!hiccup || failures >= MOST_FAILED_POLLS) return lostTrack(error);
      await pause(POLL_MS.usual, conversation.exchange);
    }
  }
}

/** An error about a task is not the task's own failure: its work may have been done. */
function lostTrack(error: unknown): never {
  const fault = asFault(error);
  if (fault.reply.kind !== 'protocol_error') throw fault;
  throw lost('disconnected', `Its task could no longer be followed. ${describeFault(fault)}`);
}
