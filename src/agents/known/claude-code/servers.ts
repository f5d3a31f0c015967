import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isTable, tableAt, valueAt } from '../../../config/jsonc';
import { realPathEvenIfMissing } from '../../../fs/real-path';
import { namesListedIn } from '../../import/files';
import { without, type ServerFormat } from '../../import/server-format';
import { shellStyle } from '../../import/variables';
import { localSettingsFile, sharedSettingsFile, userSettingsFile } from './settings-files';

export const stateFile = () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json');

/** The servers of a project's .mcp.json that the user has rejected or switched off. */
function rejectedIn(project: string): string[] {
  const settings = [userSettingsFile(), sharedSettingsFile(project), localSettingsFile(project)];
  const inState = ['disabledMcpjsonServers', 'disabledMcpServers'].map((key) => ['projects', project, key]);
  return [
    ...settings.flatMap((file) => namesListedIn(file, ['disabledMcpjsonServers'])),
    ...namesListedIn(stateFile(), ...inState),
  ];
}

export const servers: ServerFormat = {
  fileName: /\/\.?claude\.json$|\/\.mcp\.json$/,
  userFileName: /\/\.claude\.json$/,
  projectSections: (value) =>
    Object.keys(tableAt(value, ['projects'])).map((project) => ({
      project,
      section: ['projects', project, 'mcpServers'],
    })),
  switchedOff({ file, value }, section) {
    const names =
      basename(file) === '.mcp.json'
        ? rejectedIn(dirname(realPathEvenIfMissing(file)))
        : [valueAt(value, [...section.slice(0, -1), 'disabledMcpServers'])].flat();
    return (name) => names.includes(name);
  },
  normalize(server) {
    const { oauth } = server;
    if (!isTable(oauth) || typeof oauth.callbackPort !== 'number') return server;
    // The client was registered with Claude Code's redirect, which names localhost and not 127.0.0.1.
    const redirectUri = `http://localhost:${oauth.callbackPort}/callback`;
    return { ...server, oauth: { ...without(oauth, 'callbackPort'), redirectUri } };
  },
  variable(variable, context) {
    if (variable.syntax !== '${NAME}') return undefined;
    return /^CLAUDE_PROJECT_DIR(:-|$)/.test(variable.body)
      ? '${workspaceFolder}'
      : shellStyle(variable, context);
  },
  timeoutUnit: 'milliseconds',
};
