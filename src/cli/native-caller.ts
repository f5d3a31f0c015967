import { showsDecision } from '../approvals/decision-permits';
import { assessCommand } from '../bash/assess';
import { commandStore } from '../calls/native/command-store';
import { orNothing } from '../errors/caught';
import { conversationStore } from '../gateway/hooks/conversations';
import { isSameProcess, processRows, type Identity } from '../processes/process-table';
import { pathsOfRealFolders } from '../state/workspace-paths';

async function ancestors(): Promise<Identity[]> {
  const rowOf = await processRows().catch(() => undefined);
  const found = new Map<number, Identity>();
  for (let row = rowOf?.(process.ppid); row && !found.has(row.pid); row = rowOf?.(row.parent))
    found.set(row.pid, row);
  return [...found.values()];
}

/**
 * The call of an agent's own shell that runs this program with `args` from a script or the like, so that its hook
 * could not ask about that.
 */
export async function hidingNativeCall(home: string, args: readonly string[]): Promise<string | undefined> {
  const conversations = conversationStore(home);
  const keys = orNothing(() => conversations.keys()) ?? [];
  // If the agent is the parent, its shell has become this program, and so the line named it.
  const above = keys.length > 0 ? (await ancestors()).slice(1) : [];
  const running = keys.flatMap((conversation) => {
    const { process: agent, folders = [] } = conversations.getIfReadable(conversation) ?? {};
    if (!agent || !above.some((each) => isSameProcess(each, agent))) return [];
    const commands = commandStore(pathsOfRealFolders(folders, home));
    return commands.keys().flatMap((callId) => {
      const stored = commands.getIfReadable(callId);
      if (stored?.key.conversation !== conversation) return [];
      const context = { folder: stored.folder, workspaceFolders: folders, env: process.env };
      const decisions = assessCommand(stored.label, context).commands.filter((each) => each.userDecision);
      return { callId, isShown: decisions.some(({ words }) => showsDecision(words, args)) };
    });
  });
  return running.some(({ isShown }) => isShown) ? undefined : running.at(-1)?.callId;
}
