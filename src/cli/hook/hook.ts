import { writeSync } from 'node:fs';
import { fromPosixSpelling } from '../../fs/paths';
import type { HookDialect, HookInput } from '../../agents/hooks/dialect';
import { within } from '../../async/waiting';
import type { HookAnswer, HookEvent } from '../../contracts/native';
import { messageOf, orNothing } from '../../errors/caught';
import { conversationKey, runningConversation } from '../../gateway/hooks/conversation-file';
import type { HookHello } from '../../gateway/socket/hello';
import { parseJson } from '../../json/parse';
import { isJson } from '../../json/values';
import { stateHome } from '../../state/workspace-paths';
import type { FoundWorkspace } from '../workspace-search';
import { askHost } from './ask-host';
import { readInput } from './read-input';

/** The share of the agent's timeout that the host has. The rest is for judging the call without it. */
const HOST_SHARE = 0.7;
/** A question is taken back this long before that, so that the host's answer still arrives. */
const REPLY_MS = 1000;

/** Judges a call by the rules alone. It is passed in, since only the full program has the rules' code. */
export type JudgeAlone = (hello: HookHello, found: FoundWorkspace, canAsk: boolean) => Promise<HookAnswer>;

/** What an agent's hook runs: it reads one event, asks the host, and answers in the agent's format. */
export async function hook(agent: string, dialect: HookDialect, judgeAlone: JudgeAlone, eventName?: string) {
  const text = await readInput();
  const payload = orNothing(() => parseJson(text));
  if (!isJson(payload)) throw new Error("hook expects an agent's event, as a JSON object on standard input.");
  const input: HookInput = {
    payload,
    eventName,
    env: process.env,
    cwd: orNothing(() => process.cwd()) ?? '/',
  };
  const read = dialect.read(input);
  const given = read && { ...read, folder: fromPosixSpelling(read.folder) };
  const event = given && ((await dialect.complete?.(given, input)) ?? given);
  const answer = event ? await answerTo(event, agent, dialect, input, judgeAlone) : {};
  const { json, stderr, exitStatus = 0 } = await dialect.write(answer, event, input);
  if (json) writeSync(1, `${asAscii(JSON.stringify(json))}\n`);
  if (stderr) writeSync(2, `${stderr}\n`);
  process.exit(exitStatus);
}

/** PowerShell passes a program's output on in the console's code page. */
const asAscii = (json: string) =>
  json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

async function answerTo(
  event: HookEvent,
  agent: string,
  dialect: HookDialect,
  input: HookInput,
  judgeAlone: JudgeAlone,
): Promise<HookAnswer> {
  const startedAt = Math.round(Date.now() - process.uptime() * 1000);
  const subscription = dialect.subscriptions.find(({ wakes }) => wakes);
  const wakeSeconds = event.kind === 'turn_end' && event.canWake ? subscription?.timeoutSeconds : undefined;
  const giveUpAt = startedAt + Math.round((wakeSeconds ?? dialect.timeoutSeconds) * 1000 * HOST_SHARE);
  const environment = process.env as Record<string, string>;
  const times = { startedAt, answerBy: giveUpAt - REPLY_MS };
  const hello: HookHello = { kind: 'hook', agent, event, environment, parent: process.ppid, ...times };
  const conversation = () => runningConversation(stateHome(), conversationKey(agent, event.session));
  const find = async () =>
    (await import('./find-host')).findHookWorkspace(
      conversation()?.folders,
      dialect.projectFolder?.(input) ?? event.folder,
    );
  const asked = askHost(hello, find, conversation()?.host).catch(() => undefined);
  const answer = await within(giveUpAt - Date.now(), asked);
  if (answer || event.kind !== 'before') return answer ?? {};

  const { canAsk } = dialect.abilities;
  const judged = find().then((found) => judgeAlone(hello, found, canAsk));
  return judged.catch((error: unknown) => ({
    decision: canAsk ? 'ask' : 'deny',
    reason: `Callkeeper could not check its rules for this call: ${messageOf(error)} Tell the user to run "callkeeper doctor".`,
  }));
}
