import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/known';
import { protectedKindOf } from '../../src/tools/files/protected-files';
import { approvalsWith } from '../fixtures/approvals';

const EVERYTHING = { default: 'allow', rules: [{ path: '**', decision: 'allow' }] };
const SELF = { session: { asksItself: true } };

test('a write to a file that runs code asks, whatever is allowed, and offers no grant', () => {
  const { file, verdict, choices } = approvalsWith(EVERYTHING);
  const asking =
    '.git/config sub/.GIT/hooks/x sub/.git .vscode/tasks.json a/.VSCode/Settings.json team.code-workspace ' +
    '.husky/pre-push .envrc opencode.json .clinerules/hooks/PreToolUse .github/hooks/a.json .git./config ' +
    '.claude/settings.local.json .claude/worktrees/a/.mcp.json .codex/rules/a.rules .gemini/policies/a.toml';
  const ordinary =
    '.gitignore .github/README.md .vscode/extensions.json .clinerules/style.md src/git/config package.json ' +
    '.claude/worktrees/a/src/b.ts .cursor/rules/style.mdc docs/settings.json';
  const not = (expected) => (name) => verdict(file('write', name, 'workspace', SELF)) !== expected;
  expect(asking.split(' ').filter(not('asks'))).toEqual([]);
  expect(ordinary.split(' ').filter(not('allowed'))).toEqual([]);
  expect(verdict(file('read', '.git/config'))).toBe('allowed');
  expect(choices(file('write', '.git/config'))).toEqual(['once', 'deny']);
});

test('every file from which servers are imported is one', () => {
  const { folder } = approvalsWith();
  const files = Object.values(AGENTS).flatMap((agent) => agent.workspaceFiles(folder));
  expect(files.filter((path) => !protectedKindOf(path))).toEqual([]);
});

test('so is the place that a link of such a name leads to, and the folder that git takes hooks from', () => {
  const { folder, put, file, verdict } = approvalsWith(EVERYTHING);
  put('.git/hooks/a', '.vscode/a', 'agent/a');
  symlinkSync('agent', join(folder, '.claude'));
  symlinkSync('../config/tasks', join(folder, '.vscode/tasks.json'));
  symlinkSync('../../scripts/check', join(folder, '.git/hooks/pre-commit'));
  writeFileSync(join(folder, '.git/config'), '[core]\r\n\thooksPath = "tools/hooks"\r\n');
  const names = ['agent/settings.json', 'config/tasks', 'scripts/check', 'tools/hooks/pre-push', 'scripts/b'];
  expect(names.filter((name) => verdict(file('write', name)) === 'allowed')).toEqual(['scripts/b']);
});

test('a command that is known to write one asks', () => {
  const { folder, home, put, allBut } = approvalsWith(EVERYTHING);
  put('.git/hooks/a', '.vscode/tasks.json', 'a');
  symlinkSync('.git/hooks', join(folder, 'link'));
  const writes = [
    'echo x > .git/hooks/pre-commit',
    'cd .vscode && echo {} | tee tasks.json',
    'cp a link/pre-push',
    'sed -i s/a/b/ .vscode/*.json',
    'mv staged .claude',
    'unzip a.zip -d .claude',
    'perl -pi -e s/a/b/ .vscode/tasks.json',
    'echo {} > "$A/.claude/settings.json"',
    'sh -c "echo x >> .envrc"',
    'f=.mcp.json; echo {} > $f',
    'git config core.fsmonitor x',
    `cp a ${home}/config.json`,
  ];
  expect(allBut('asks', writes)).toEqual([]);
  const others = [
    'cat .git/HEAD',
    'git add .vscode && git commit -m x',
    'git init',
    'git commit -m "$(cat <<E\nTidy .vscode/tasks.json\nE\n)"',
    'echo .git >> .dockerignore',
  ];
  expect(allBut('allowed', others)).toEqual([]);
});

test("a helper's tool that names one asks, unless it only reads", () => {
  const { helper, verdict } = approvalsWith(EVERYTHING);
  const args = { edits: [{ path: '.cursor/mcp.json' }] };
  const calls = [
    helper('fs__edit', { args }),
    helper('fs__edit', { args: { files: { '.git/config': '' } } }),
    helper('fs__read', { args, definition: { annotations: { readOnlyHint: true } } }),
    helper('git__clone', { args: { url: 'https://a.invalid/b/.git', note: 'See .git' } }),
  ];
  expect(calls.map((call) => verdict(call))).toEqual(['asks', 'asks', 'allowed', 'allowed']);
});
