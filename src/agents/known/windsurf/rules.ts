import { homedir } from 'node:os';
import { join } from 'node:path';
import { tableAt } from '../../../config/jsonc';
import type { AgentRules, OwnRule } from '../../rules/own-rule';
import { commandsStarting, toolListRules } from '../../rules/scopes';
import { appData } from '../folders';

export const rules: AgentRules = {
  read({ settings }) {
    const editor = settings.file(appData('Windsurf', 'User', 'settings.json'));
    const servers = settings.file(join(homedir(), '.codeium', 'windsurf', 'mcp_config.json'));
    // Despite its name, this list makes Windsurf ask.
    const commands = editor.strings('windsurf.cascadeCommandsDenyList').map((text): OwnRule => {
      return { decision: 'ask', scope: commandsStarting(text.split(/\s+/)), text, source: editor.source };
    });
    const tools = Object.entries(tableAt(servers.at('mcpServers'), [])).flatMap(([name, entry]) =>
      toolListRules(name, entry, { only: 'enabledTools', never: 'disabledTools' }, servers.source),
    );
    return { rules: [...commands, ...tools] };
  },
};
