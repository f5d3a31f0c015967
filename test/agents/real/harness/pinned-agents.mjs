// The six agents that the tests run, and how each is pointed at a scripted model with no account.
// `files` are what a user who has signed in would have. `launch` gives the program and its first arguments.
import { join } from 'node:path';
import { obtainPackage, packageFolder } from '../../../../scripts/npm-packages.mjs';

const KEY = 'made-up-key';
const PROMPT = 'Go on now.';

/** Packages are installed without their scripts, so each native program stays in its platform's package. */
const beside = (folder, name, ...file) => join(folder, '..', `${name}-linux-${process.arch}`, ...file);

export const PINNED_AGENTS = {
  'claude-code': {
    package: ['@anthropic-ai/claude-code', '2.1.358'],
    files: { '~/.claude.json': { hasCompletedOnboarding: true } },
    launch: ({ folder, url }) => ({
      command: [beside(folder, 'claude-code', 'claude')],
      headless: ['-p', PROMPT],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
      },
    }),
  },
  codex: {
    package: ['@openai/codex', '0.177.3'],
    files: { '~/.codex/config.toml': '' },
    launch: ({ folder, url, node }) => ({
      command: [
        node,
        join(folder, 'bin', 'codex.js'),
        ...[
          'model_provider="scripted"',
          `model_providers.scripted={name="Scripted",base_url="${url}/v1",env_key="MODEL_KEY",wire_api="responses"}`,
          'check_for_update_on_startup=false',
          'analytics.enabled=false',
        ].flatMap((setting) => ['-c', setting]),
      ],
      headless: ['exec', '--skip-git-repo-check', '--json', PROMPT],
      env: { MODEL_KEY: KEY },
    }),
  },
  gemini: {
    package: ['@google/gemini-cli', '0.72.0'],
    files: {
      '~/.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      },
    },
    launch: ({ folder, url, node }) => ({
      command: [node, join(folder, 'bundle', 'gemini.js')],
      headless: ['-m', 'gemini-2.5-pro', '-p', PROMPT],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    }),
  },
  copilot: {
    package: ['@github/copilot', '1.0.102'],
    launch: ({ folder, url }) => ({
      command: [beside(folder, 'copilot', 'copilot')],
      headless: ['-p', PROMPT, '--no-auto-update', '--disable-builtin-mcps'],
      env: {
        COPILOT_OFFLINE: 'true',
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: KEY,
        COPILOT_MODEL: 'scripted',
      },
    }),
  },
  cline: {
    package: ['cline', '3.0.76'],
    launch: ({ folder, url }) => ({
      command: [beside(folder, '@cline/cli', 'bin', 'cline')],
      signIn: [
        'auth',
        '--provider',
        'openai-compatible',
        '--baseurl',
        `${url}/v1`,
        '-k',
        KEY,
        '-m',
        'scripted',
      ],
      headless: ['--json', PROMPT],
      env: { CLINE_NO_AUTO_UPDATE: '1', CLINE_TELEMETRY_DISABLED: '1', CLINE_SESSION_BACKEND_MODE: 'local' },
    }),
    // It asks the model again and again until the model calls this.
    closingCall: { name: 'submit_and_exit', args: { summary: 'The script has ended.', verified: true } },
  },
  opencode: {
    package: ['opencode-ai', '1.19.5'],
    launch: ({ folder, url }) => ({
      command: [beside(folder, 'opencode', 'bin', 'opencode')],
      headless: ['run', '--format', 'json', PROMPT],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          model: 'scripted/scripted',
          provider: {
            scripted: {
              npm: '@ai-sdk/openai-compatible',
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: { scripted: {} },
            },
          },
        }),
        // Before it loads a plugin it tries to install that plugin's types, for over a minute.
        npm_config_offline: 'true',
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      },
    }),
  },
};

export const folderOf = (id) => packageFolder(...PINNED_AGENTS[id].package);

export function installPinnedAgents() {
  for (const agent of Object.values(PINNED_AGENTS)) obtainPackage(...agent.package);
}
