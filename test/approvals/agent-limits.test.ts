import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parsePrefixRules } from '../../src/agents/known/codex/prefix-rules';
import { readLimits } from '../../src/agents/rules/limits';
import { inHome, put } from '../config/home';
import { approvalsWith } from '../fixtures/approvals';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { stubHome } from '../fixtures/stub-home';

/** An agent with these files (`~/` is its home), under a config that allows everything. */
function agentWith(profile, files, { environment = {}, asksItself = false } = {}) {
  const space = approvalsWith({ default: 'allow' });
  const home = join(space.home, 'user');
  stubHome(home);
  for (const name of ['XDG_CONFIG_HOME', 'CODEX_HOME']) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const at = (name) => inHome(name) ?? join(space.folder, name);
  for (const [name, text] of Object.entries(files)) put(at(name), text);
  const as = { session: { profile, environment, asksItself } };
  const requestOf = (call) => {
    const [kind, name] = call.split(' ');
    if (kind === 'read' || kind === 'write') return space.file(kind, name, 'workspace', as);
    return /^[\w-]+__/.test(call)
      ? space.helper(kind, { ...as, args: JSON.parse(name ?? '{}') })
      : space.shell(call, as);
  };
  const verdict = (call) => space.verdict(requestOf(call));
  /** Checks calls, given under the verdict that each should get. */
  function gives(expected) {
    const pairs = Object.entries(expected).flatMap(([wanted, calls]) => calls.map((call) => [call, wanted]));
    expect(pairs.map(([call]) => [call, verdict(call)])).toEqual(pairs);
  }
  return { ...space, at, requestOf, gives, why: (call) => space.ask(requestOf(call)).question.card.why };
}

const NO_SANDBOX = 'sandbox_mode = "danger-full-access"\n';

test.each([false, true])("Claude Code's rules hold for our tools (it asks itself: %s)", (asksItself) => {
  const files = {
    '~/.claude/settings.json':
      '\uFEFF// mine\r\n{ "permissions": { "deny": ["Bash(rm:*)", "Read(./.env)"] } }',
    '.claude/settings.json': {
      permissions: { ask: ['Bash(git push *)', 'mcp__mail'], allow: ['Bash(rm x)'] },
    },
    '.claude/settings.local.json': { permissions: { deny: ['Edit(/src/gen/**)', 'mcp__my_db__drop'] } },
  };
  agentWith('claude-code', files, { asksItself }).gives({
    denied: [
      ...['rm x', 'ls && /bin/rm -r x', 'sh -c "sudo rm x"', 'cat .env', 'echo > src/gen/a'],
      ...['read .env', 'read sub/.env', 'write .env', 'write src/gen/a'],
      ...['my_db__drop', 'my_db-claude-code__drop'],
    ],
    asks: ['git push', 'git -C . push origin', '$tool x', 'mail__send'],
    allowed: ['git status', 'rmdir x', 'read src/gen/a', 'write src/a', 'my_db__query', 'mailer__send'],
  });
});

test("an agent's rules are its own: not another agent's, and not for the calls that it runs itself", () => {
  const { requestOf, verdict, shell, approvals, at } = agentWith('claude-code', {
    '.claude/settings.json': { permissions: { deny: ['Bash'] } },
  });
  const request = requestOf('ls');
  expect(approvals.decideWithoutAsking(request).rule).toBe(
    `Claude Code's own deny rule Bash (${at('.claude/settings.json')})`,
  );
  expect(verdict({ ...request, tool: { ...request.tool, native: true } })).toBe('allowed');
  expect(verdict(shell('ls', { session: { profile: 'gemini' } }))).toBe('allowed');
});

test('an agent with no token is held to the rules of the one that it says it is', () => {
  const { verdict, shell } = agentWith('claude-code', {
    '.claude/settings.json': { permissions: { deny: ['Bash'] } },
  });
  expect(verdict(shell('ls', { session: { agent: 'claude-code' } }))).toBe('denied');
  expect(verdict(shell('ls', { session: { agent: 'my-script' } }))).toBe('allowed');
});

test('a search leaves out the files that the agent may not read', async () => {
  const host = await serve(ALLOW_ALL);
  onTestFinished(() => host.stop());
  put(join(host.folder, '.claude/settings.json'), { permissions: { deny: ['Read(private/**)'] } });
  for (const name of ['private/a.txt', 'open/a.txt']) put(join(host.folder, name), 'needle');
  const agent = await host.agent({ name: 'claude-code' });
  const found = textOf(await agent.call('view', { path: '.', content: 'needle' }));
  expect(found).toContain('open/a.txt');
  expect(found).not.toContain('private/a.txt');
  expect(textOf(await agent.call('shell', { command: 'grep -r needle . | sort' }))).toContain('did not run');
});

test('a change holds from the next call, and a file that cannot be read makes calls ask', () => {
  const { gives, at, why } = agentWith('claude-code', {});
  const file = at('.claude/settings.json');
  gives({ allowed: ['rm x'] });
  put(file, { permissions: { deny: ['Bash(rm *)'] } });
  gives({ denied: ['rm x'] });
  for (const broken of ['{ "permissions": {', '[]', '{ "permissions": { "deny": [{}] } }']) {
    put(file, broken);
    gives({ asks: ['rm x', 'read a', 'db__drop'] });
  }
  writeFileSync(file, '\uFEFF{}', 'utf16le');
  expect(why('ls')).toContain('Save it with the encoding UTF-8');
  expect(why('ls')).toContain(`cannot be read, and may forbid it. ${file}`);
  rmSync(file);
  mkdirSync(file);
  gives({ asks: ['rm x'] });
  rmSync(file, { recursive: true });
  gives({ allowed: ['rm x'] });
});

test("Codex's prefix rules hold, and so does what a moved server's entry says of its tools", () => {
  const { gives, at } = agentWith('codex', {
    '~/.codex/config.toml': `${NO_SANDBOX}[mcp_servers.db]\nenabled = false\ndisabled_tools = ["drop"]\ntools.insert.approval_mode = "prompt"`,
    '~/.codex/rules/default.rules': `# no ("rm")\r\nprefix_rule(pattern=["rm"], decision="forbidden")\nprefix_rule(pattern=["ls"])`,
    '.codex/rules/team.rules': `VERBS = ['push', "reset"]\nprefix_rule(\n  pattern = ["git", VERBS],\n  decision = "prompt",\n  justification = """It's # risky""",\n)`,
  });
  gives({
    denied: ['rm', 'cd a; rm -f x', 'db__drop'],
    asks: ['git push', 'git reset --hard', 'db__insert'],
    allowed: ['ls', 'git log', 'db__query'],
  });
  put(at('~/.codex/rules/more.rules'), '[prefix_rule(pattern=[p], decision="forbidden") for p in ["dd"]]');
  gives({ denied: ['rm x'], asks: ['dd', 'ls'] });
});

test.each([
  'x = ["a"] + y',
  'prefix_rule(pattern=["a"',
  'def f():\n  pass',
  'prefix_rule(pattern=["a".upper()])',
])('Starlark that is more than plain values is not guessed at: %j', (text) =>
  expect(parsePrefixRules(`\n${text}`).unclearLine).toBe(2),
);

test('a command that leaves the sandbox asks and says so, and only a grant given to that question spares it', async () => {
  const { gives, why, answer, requestOf, configure, shell, at } = agentWith('codex', {
    '~/.codex/config.toml': 'sandbox_mode = "workspace-write"',
  });
  expect(why('ls')).toBe("It would run outside Codex's sandbox.");
  gives({ asks: ['touch a'], allowed: ['write a', 'read a', 'db__query'] });

  configure({ rules: [{ command: 'npm test', decision: 'allow' }] });
  await answer(shell('touch a'), 'workspace');
  gives({ asks: ['touch a', 'npm test'] });
  await answer(requestOf('touch a'), 'session');
  gives({ allowed: ['touch b'], asks: ['mkdir c'] });

  configure({ default: 'allow' });
  put(at('.codex/config.toml'), 'sandbox_mode = "read-only"');
  gives({ asks: ['write a'], allowed: ['read a', 'touch b'] });
});

test("Gemini CLI's policies hold, with their priorities", () => {
  const rule = (decision, priority, more) =>
    `[[rule]]\ndecision = "${decision}"\npriority = ${priority}\n${more}\n`;
  const shell = 'toolName = "run_shell_command"\n';
  agentWith('gemini', {
    '~/.gemini/settings.json': { tools: { exclude: ['run_shell_command(dd)'] } },
    '~/.gemini/policies/a.toml': [
      rule('allow', 200, `${shell}commandPrefix = "git status"`),
      rule('deny', 100, `${shell}commandPrefix = ["rm", "git"]`),
      rule('allow', 50, `${shell}commandPrefix = "rm"`),
      rule('ask_user', 1, `${shell}commandRegex = "npm (publish|login)"`),
      rule('deny', 1, `toolName = "write_file"\nargsPattern = '"file_path":"[^"]*\\.lock"'`),
      rule('deny', 1, `mcpName = "db"\ntoolName = "query"\nargsPattern = "DROP"`),
      rule('deny', 1, `toolName = "mcp_mail_*"`),
      rule('deny', 1, `mcpName = "web"\nargsPattern = "(?!safe)"`),
    ].join(''),
  }).gives({
    denied: ['rm x', 'git status; git push', 'dd', 'write a.lock', 'db__query {"sql":"DROP"}', 'mail__send'],
    asks: ['ls && npm publish', 'web__get'],
    allowed: ['git status -s', 'npm test', 'write a.txt', 'db__query {"sql":"SELECT"}'],
  });
});

test("in OpenCode's rules the last match wins", () => {
  const permission = {
    bash: { '*': 'ask', 'git *': 'allow', 'rm *': 'deny', 'rm -i *': 'ask' },
    read: { '*.env*': 'deny', '*.env.example': 'allow' },
    'db_*': 'deny',
    db_query: 'allow',
  };
  agentWith('opencode', {
    '~/.config/opencode/opencode.json': { permission },
    'opencode.jsonc': { permission: { bash: { 'git push *': 'deny' } }, tools: { write: false } },
  }).gives({
    denied: ['rm x', 'git push', 'read a/.env', 'write a', 'db__drop'],
    asks: ['ls', 'rm -i x', 'git log | wc'],
    allowed: ['git log', 'read .env.example', 'db__query'],
  });
});

test.each([
  ['cursor', { '.cursor/cli.json': { permissions: { deny: ['Shell(rm)'] } } }, 'denied'],
  ['cline', {}, 'denied'],
  [
    'vscode-chat',
    { '.vscode/settings.json': { 'chat.tools.terminal.autoApprove': { '/^rm /': false } } },
    'asks',
  ],
  ['windsurf', { 'app:Windsurf/User/settings.json': { 'windsurf.cascadeCommandsDenyList': ['rm'] } }, 'asks'],
  [
    'zed',
    {
      [process.platform === 'win32' ? 'app:Zed/settings.json' : '~/.config/zed/settings.json']: {
        agent: { tool_permissions: { tools: { terminal: { always_deny: [{ pattern: '^RM' }] } } } },
      },
    },
    'denied',
  ],
])("%s's rule against rm holds", (profile, files, verdict) => {
  const environment = { CLINE_COMMAND_PERMISSIONS: '{ "deny": ["rm *"] }' };
  agentWith(profile, files, { environment }).gives({ [verdict]: ['ls; rm x'], allowed: ['ls'] });
});

test("rules on an agent's command line count", () => {
  const { folder } = agentWith('copilot', {});
  const read = (agent, ...args) => readLimits(agent, { projects: [folder], env: {}, args });
  const texts = (...given) => [...new Set(read(...given).rules.map(({ text }) => text))];
  expect(
    texts('copilot', '--deny-tool=shell(git push)', '--deny-tool', 'db(drop)', 'write', '-p', 'go'),
  ).toEqual(['shell(git push)', 'db(drop)', 'write']);
  expect(texts('claude-code', '--disallowedTools', 'Bash(git push:*),Edit')).toEqual([
    'Bash(git push:*)',
    'Edit',
  ]);
  expect(read('codex').sandbox).toEqual({ edits: 'nowhere' });
  expect(read('codex', '-s', 'danger-full-access').sandbox).toBeUndefined();
});
