import { join } from 'node:path';
import { tableAt, valueAt } from '../../../config/jsonc';
import { lastMatchWins, type AgentRules, type OwnRule } from '../../rules/own-rule';
import { commandsStarting, regexTest, toolsNamed } from '../../rules/scopes';
import type { Settings } from '../../rules/settings-reader';
import { vscodeUserFolders } from '../folders';

const SANDBOX_KEYS = ['chat.agent.sandbox.enabled', 'chat.tools.terminal.sandbox.enabled'];

/** The chat has no deny rules. An entry that is `false` in an auto-approve setting always asks. */
export const rules: AgentRules = {
  read({ projects, settings }) {
    const folders = [...vscodeUserFolders(), ...projects.map((project) => join(project, '.vscode'))];
    const layers = folders.map((folder) => settings.file(join(folder, 'settings.json')));
    const isSandboxed = layers.some(({ at }) => SANDBOX_KEYS.some((key) => at(key) && at(key) !== 'off'));
    return { rules: layers.flatMap(rulesIn), sandbox: isSandboxed ? {} : undefined };
  },
};

function rulesIn({ at, source }: Settings): OwnRule[] {
  const entries = (key: string) => Object.entries(tableAt(at(`chat.tools.${key}`), []));
  const asking = (key: string) =>
    entries(key).flatMap(([text, value]) => ((valueAt(value, ['approve']) ?? value) === false ? text : []));

  const commands = asking('terminal.autoApprove').map((text): OwnRule => {
    const [, pattern, flags] = /^\/(.+)\/([a-z]*)$/.exec(text) ?? [];
    if (pattern === undefined)
      return { decision: 'ask', scope: commandsStarting(text.split(/\s+/)), text, source };
    const test = regexTest(pattern, { ignoreCase: flags?.includes('i') });
    return { decision: 'ask', scope: { tool: 'shell', test }, text, source, unclear: !test };
  });
  const edits = entries('edits.autoApprove').map(([path, isApproved]): OwnRule => {
    return {
      decision: isApproved === false ? 'ask' : 'allow',
      scope: { tool: 'edit', path },
      text: path,
      source,
    };
  });
  const tools = asking('eligibleForAutoApproval').map((text): OwnRule => {
    const named = toolsNamed(text.includes('/') ? text.replace('/', '__') : `*__${text}`, (...names) =>
      names.join('__'),
    );
    return { decision: 'ask', scope: text === 'runInTerminal' ? { tool: 'shell' } : named, text, source };
  });
  return [...commands, ...lastMatchWins(edits), ...tools];
}
