import { segmentsOf } from './path-segments';

export const OWN_FILES = "Callkeeper's own config or state";

/** Files, and folders with all that is in them, that run code or set permissions. They count at any depth. */
const PROTECTED: Record<string, string[]> = {
  "git's config or hooks": [
    ...['.git', '.gitconfig', '.config/git', '.githooks', '.husky', '.lefthook', '.pre-commit-config.yaml'],
    ...['lefthook.yml', 'lefthook.yaml', '.lefthook.yml', 'lefthook-local.yml'],
  ],
  "an editor's tasks or settings": [
    ...['tasks', 'settings', 'launch'].map((name) => `.vscode/${name}.json`),
    ...['.vscode/extensions', '.vscode-server/data', '.devcontainer', '.devcontainer.json'],
    ...['Code', 'Code - Insiders', 'VSCodium', 'Cursor'].flatMap((editor) =>
      ['settings.json', 'tasks.json', 'mcp.json', 'profiles', 'globalStorage'].map(
        (name) => `${editor}/User/${name}`,
      ),
    ),
    ...['.zed', '.config/zed', '.idea', '.run', '.nvim.lua', '.exrc', '.dir-locals.el'],
  ],
  "an agent's config, hooks or server list": [
    ...['.vscode/mcp.json', '.mcp.json', '.claude', '.claude.json', '.claude-plugin', '.agents'],
    ...['.codex', '.gemini', '.cursor', '.copilot', '.cline', '.clinerules/hooks', 'Cline/Hooks'],
    ...['.github/hooks', '.github/agents', '.github/copilot', '.github/mcp.json'],
    ...['opencode.json', 'opencode.jsonc', '.opencode', '.config/opencode'],
    ...['claude_desktop_config.json', 'cline_mcp_settings.json', 'managed-settings.json'],
    ...['.roo', '.roomodes', '.kilocode', '.windsurf', '.codeium', '.continue', '.kiro', '.amazonq'],
    ...['.qwen', '.junie', '.aider.conf.yml'],
  ],
  'what a shell or package manager runs': [
    ...['.envrc', 'mise.toml', '.mise.toml', '.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs'],
    ...['.bashrc', '.bash_profile', '.bash_login', '.profile', '.zshrc', '.zshenv', '.zprofile'],
    ...['.config/fish', '.ssh'],
  ],
  [OWN_FILES]: ['.vscode/callkeeper.json'],
};

/** Agents keep checkouts of the project, and plain instructions, inside their own folders. */
const ORDINARY =
  /\/\.((claude|codex|cursor|cline|gemini)\/worktrees\/[^/]+|(claude|cursor)\/(rules|plans))(?=\/)/g;

const PROTECTED_PATHS = Object.entries(PROTECTED).flatMap(([kind, paths]) =>
  paths.map((path) => ({ kind, key: `/${segmentsOf(path).join('/')}/` })),
);

/** What a write to this path would change, in words, if it is a file that runs code or sets permissions. */
export function protectedKindOf(path: string): string | undefined {
  const segments = segmentsOf(path);
  const whole = `/${segments.join('/')}/`.replace(ORDINARY, '');
  const name = segments.at(-1) ?? '';
  if (name.endsWith('.code-workspace')) return "an editor's tasks or settings";
  // A folder such as `.vscode` can be moved into place with its files.
  const asParent = name.startsWith('.') ? `/${name}/` : undefined;
  return PROTECTED_PATHS.find(({ key }) => whole.includes(key) || (asParent && key.startsWith(asParent)))
    ?.kind;
}
