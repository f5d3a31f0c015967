import { homedir } from 'node:os';
import { join } from 'node:path';

export const userSettingsFile = (env = process.env) =>
  join(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json');

export const sharedSettingsFile = (project: string) => join(project, '.claude', 'settings.json');

/** The user's own settings for one project. They are not shared with the team. */
export const localSettingsFile = (project: string) => join(project, '.claude', 'settings.local.json');
