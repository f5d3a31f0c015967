import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { appData } from '../../src/agents/known/folders';
import { LiveConfig } from '../../src/config/live-config';
import { workspaceConfigFile } from '../../src/state/workspace-paths';
import { Secrets } from '../../src/secrets/secrets';
import { scratch } from '../fixtures/workspace';
import { stubHome } from '../fixtures/stub-home';

const AGENT_VARIABLES = [
  'XDG_CONFIG_HOME',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'CLINE_MCP_SETTINGS_PATH',
  'CLINE_DIR',
  'CLINE_DATA_DIR',
  'GEMINI_CLI_HOME',
  'COPILOT_HOME',
];

export const SAMPLES = resolve(import.meta.dirname, '../fixtures/samples');
export const read = (file) => readFileSync(file, 'utf8');
export const sample = (name) => read(join(SAMPLES, 'agents', name));

/** A file in this process's home: `~/…`, or `app:…` where desktop apps keep their settings on this system. */
export function inHome(name) {
  if (name.startsWith('app:')) return appData(name.slice(4));
  return name.startsWith('~/') ? join(homedir(), name.slice(2)) : undefined;
}

export function put(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return file;
}

/** A scratch workspace whose home folder is this process's too, until the test ends. */
export function home(userConfig?) {
  for (const name of AGENT_VARIABLES) vi.stubEnv(name, undefined);
  const space = scratch(userConfig);
  stubHome(space.env.HOME);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    space.remove();
  });

  async function open(options = {}) {
    const config = await LiveConfig.open({ paths: space.paths, ...options });
    onTestFinished(() => config.close());
    return config;
  }
  const context = async () => ({ paths: space.paths, config: await open(), secrets: new Secrets(space) });
  return { ...space, user: space.env.HOME, file: workspaceConfigFile(space.folder), open, context };
}
