import { APPS_EXTENSION } from '../../mcp/protocol';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { AgentLink, AgentQuestion } from '../../contracts/session';
import type { HelperRequest } from './requests';
import { rpcFault } from './fault';
import type { Json } from '../../json/values';
import type { UserPrompts } from '../user-prompts';
import { RPC } from '../../mcp/error-codes';
import { isFolder } from '../../fs/missing';
import { roundNumbers } from '../../json/exact-number';

const QUESTIONS: readonly string[] = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

export interface QuestionTargets {
  readonly helper: string;
  readonly prompts: UserPrompts;
  /** The folders that are its roots when no agent gives any. */
  readonly folders: readonly string[];
  /** The agent that last said that its roots had changed. */
  rootsFrom?: AgentLink | undefined;
}

export interface HelperQuestion {
  readonly method: string;
  readonly params: Json;
  readonly signal: AbortSignal;
  /** The request that raised it, if that is known. */
  readonly owner?: HelperRequest;
  /** Its key in `inputRequests`. */
  readonly key?: string;
}

/** Puts a helper's question to the agent whose call raised it, never to another; failing that, to the user. */
export async function answerQuestion(question: HelperQuestion, answerers: QuestionTargets): Promise<Json> {
  const { params, signal, owner, key } = question;
  if (!QUESTIONS.includes(question.method)) {
    throw rpcFault({ code: RPC.methodNotFound, message: 'Method not found' });
  }
  const method = question.method as AgentQuestion;
  const agent = owner?.caller.agent ?? (method === 'roots/list' ? answerers.rootsFrom : undefined);
  if (agent?.canAnswer(method, params)) return agent.ask(method, params, signal, key);

  switch (method) {
    case 'roots/list':
      return {
        roots: answerers.folders.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })),
      };
    case 'elicitation/create':
      return (
        (await answerers.prompts.elicit?.(answerers.helper, roundNumbers(params), signal)) ?? {
          action: 'decline',
        }
      );
    case 'sampling/createMessage': {
      if (owner) owner.missing = ['sampling'];
      const message = owner
        ? 'The agent that made this call does not offer sampling.'
        : 'Callkeeper cannot tell which agent this sampling request is for.';
      throw rpcFault({ code: RPC.methodNotFound, message });
    }
  }
}

/** The client capabilities of one request: what its agent, or else the user, could answer. */
export function answerableCapabilities(agent: AgentLink, { prompts }: QuestionTargets): Json {
  const elicits = (mode: string) =>
    prompts.elicit !== undefined || agent.canAnswer('elicitation/create', { mode });
  const modes = ['form', 'url'].filter(elicits);
  const samples = (params?: Json) => agent.canAnswer('sampling/createMessage', params);
  return {
    roots: {},
    ...(modes.length > 0 && { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) }),
    ...(samples() && { sampling: samples({ tools: [] }) ? { tools: {} } : {} }),
    ...(agent.apps && { extensions: { [APPS_EXTENSION]: agent.apps } }),
  };
}

/**
 * Servers such as server-filesystem let roots replace the folders on their command line. So when
 * that ends in folders, they are the roots, and the helper keeps the reach that the user gave it.
 */
export function defaultRoots(
  args: readonly string[],
  cwd: string,
  workspace: readonly string[],
): readonly string[] {
  const named = args.slice(args.findLastIndex((arg) => !isFolder(resolve(cwd, arg))) + 1);
  return named.length > 0 ? named.map((arg) => resolve(cwd, arg)) : workspace;
}
