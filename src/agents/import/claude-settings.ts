import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseJsonc, valueAt, type KeyPath } from '../../config/jsonc';
import { MAX_AGENT_FILE_BYTES, readText } from '../../config/text-file';
import { AGENTS } from '../known';

// Claude Code keeps its choices about a server in other files than the server itself.

export const userSettingsFile = () =>
  join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json');

/** The user's own settings for one project. They are not shared with the team. */
export const localSettingsFile = (project: string) => join(project, '.claude', 'settings.local.json');

function settingsFiles(projects: readonly string[]): string[] {
  const shared = (project: string) => join(project, '.claude', 'settings.json');
  return [userSettingsFile(), ...projects.flatMap((each) => [shared(each), localSettingsFile(each)])];
}

function namesIn(files: string[], paths: KeyPath[]): string[] {
  return files.flatMap((file) => {
    const { value } = parseJsonc(file, readText(file, MAX_AGENT_FILE_BYTES) ?? '');
    return paths.flatMap((path) => valueAt(value, path)).filter((name) => typeof name === 'string');
  });
}

/** The servers of a project's .mcp.json that the user has rejected or switched off. */
export function switchedOffIn(mcpJson: string): string[] {
  const project = dirname(mcpJson);
  const inState = ['disabledMcpjsonServers', 'disabledMcpServers'].map((key) => ['projects', project, key]);
  return [
    ...namesIn(settingsFiles([project]), [['disabledMcpjsonServers']]),
    ...namesIn(AGENTS['claude-code'].userFiles(), inState),
  ];
}

/** Its deny and ask rules for a server's tools, which have other names through Callkeeper. */
export function restrictionsOn(server: string, projects: readonly string[]): string[] {
  const paths = ['deny', 'ask'].map((decision) => ['permissions', decision]);
  return namesIn(settingsFiles(projects), paths).filter((rule) => `${rule}__`.startsWith(`mcp__${server}__`));
}
