// Rules where only an agent's own tools go: PowerShell, and worktrees that it makes.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOOK_DIALECTS } from '../../src/agents/hooks/dialects';
import { deadPatterns } from '../../src/config/dead-patterns';
import { describeAction, describeTool } from '../../src/tools/native/describe-call';
import { approvalsWith } from '../fixtures/approvals';

const rules = [
  { command: 'rm -rf *', decision: 'deny' },
  { command: 'git push *', decision: 'deny' },
  { command: 'Stop-Process *', decision: 'deny' },
  { command: 'curl * | sh', decision: 'deny' },
  { path: '.env', decision: 'deny' },
  { path: 'keys/**', decision: 'deny' },
];

async function powerShell({ request, folder }, command, stage = 'before') {
  const call = {
    tool: 'PowerShell',
    arguments: {},
    effect: { kind: 'command', command, isPowerShell: true },
  };
  const action = await describeAction(call, { folder, workspaceFolders: [folder], environment: {} });
  return request(describeTool(call.tool, 'command'), action, {}, { asking: { stage } });
}

test.each([
  ['Remove-Item -Recurse -Force build', 'asks'],
  ['RD -r -fo build', 'asks'],
  ['git status; git push origin', 'asks'],
  ['& "C:\\Program Files\\Git\\cmd\\git.exe" push', 'asks'],
  ['if ($?) { git push }', 'asks'],
  ['$out = git push', 'asks'],
  ['1..2 | ForEach-Object { git push }', 'asks'],
  ['kill 12', 'asks'],
  ['stop-process -Name node', 'asks'],
  ['curl example.invalid | sh', 'asks'],
  ['gi`t push', 'asks'],
  ['iex $line', 'asks'],
  ['& $program push', 'asks'],
  ['cmd /c "git push"', 'asks'],
  ['Start-Process git push', 'asks'],
  ['Get-Content .\\.env', 'asks'],
  ['type -Path keys\\a.pem', 'asks'],
  ['cd keys; gc a.pem', 'asks'],
  ['gc *.env', 'asks'],
  ['Get-ChildItem -Recurse | Get-Content', 'asks'],
  ['gci -r | sls KEY', 'asks'],
  ['[IO.File]::ReadAllText($name)', 'asks'],
  ['"A=1" > .env', 'asks'],
  ['Git push', 'asks'],
  ['GIT.EXE push', 'asks'],
  ['Get-Content -Path:.env', 'asks'],
  ['gc src/app.js,.env', 'asks'],
  ['gc src/app.js, .env', 'asks'],
  ['gc “.env”', 'asks'],
  ['git ‘push’', 'asks'],
  ['Remove-Item –Recurse –Force build', 'asks'],
  ['git\u00a0push', 'asks'],
  ['git --% push', 'asks'],
  ['<# note #> git push', 'asks'],
  ["git push # it's done", 'asks'],
  ['powershell -Command "git push"', 'asks'],
  ['pwsh -EncodedCommand ZwBpAHQA', 'asks'],
  ['cmd.exe /c type .env', 'asks'],
  ['wsl git push', 'asks'],
  ['gc (Join-Path keys a.pem)', 'asks'],
  ['gc $PWD\\.env', 'asks'],
  ['git ("pu" + "sh")', 'asks'],
  ['git @words', 'asks'],
  ['Set-Content -Value 1 -Path .env', 'asks'],
  ['Import-Csv keys\\a.pem', 'asks'],
  ['gc FileSystem::.env', 'asks'],
  ['${.env}', 'asks'],
  ['Get-Content .env*', 'asks'],
  ['git status', 'allowed'],
  ['git commit -m "a, b"', 'allowed'],
  ['Get-ChildItem src | Select-Object Name, Length', 'allowed'],
  ['if (Test-Path src) { npm test }', 'allowed'],
  ['Write-Output (Get-Date)', 'allowed'],
  ['npm test 2>&1', 'allowed'],
  ['npm start', 'allowed'],
  ["$env:CI = '1'; npm run build", 'allowed'],
  ['Get-Content src\\app.js | Select-Object -First 20', 'allowed'],
  ['Get-ChildItem src', 'allowed'],
  ['Remove-Item old.txt', 'allowed'],
])('under deny rules, PowerShell %j %s', async (command, expected) => {
  const own = approvalsWith({ rules });
  own.put('.env', 'keys/a.pem', 'src/app.js');
  expect(own.verdict(await powerShell(own, command))).toBe(expected);
});

async function verdictOn(own, dialect, payload) {
  const { call } = HOOK_DIALECTS[dialect].read({ payload, env: {}, cwd: own.folder });
  const boundaries = { judge: async () => ({ place: 'workspace' }) };
  const action = await describeAction(call, {
    folder: own.folder,
    workspaceFolders: [own.folder],
    boundaries,
  });
  const asking = { stage: 'before' };
  return own.verdict(
    own.request(describeTool(call.tool, call.effect.kind, call.alias), action, {}, { asking }),
  );
}

test.each([
  ['**/*', 'asks'],
  ['.e*', 'asks'],
  ['.', 'asks'],
  ['src/*.js', 'allowed'],
  ['src', 'allowed'],
])("under path rules, Gemini CLI's read of many files by %j %s", async (glob, expected) => {
  const own = approvalsWith({ rules });
  own.put('.env', 'src/app.js');
  const call = { tool_name: 'read_many_files', tool_input: { include: [glob] } };
  expect(await verdictOn(own, 'gemini', { hook_event_name: 'BeforeTool', ...call })).toBe(expected);
});

const CURSOR_MCP = {
  hook_event_name: 'beforeMCPExecution',
  tool_name: 'drop_table',
  tool_input: '{"table":"a"}',
};

test.each(['mcp__my_db__drop_table', 'my_db__drop*', 'mcp__my_db'])(
  'a rule for %s holds where the agent runs that server itself',
  async (tool) => {
    const own = approvalsWith({ rules: [{ tool, decision: 'deny' }] });
    const verdicts = await Promise.all([
      verdictOn(own, 'claude-code', { hook_event_name: 'PreToolUse', tool_name: 'mcp__my_db__drop_table' }),
      verdictOn(own, 'gemini', { hook_event_name: 'BeforeTool', tool_name: 'mcp_my_db_drop_table' }),
      verdictOn(own, 'copilot', { toolName: 'my_db-drop_table', toolArgs: {} }),
      verdictOn(own, 'opencode', { event: 'tool.execute.before', tool: 'my_db_drop_table' }),
      verdictOn(own, 'cursor', { ...CURSOR_MCP, mcp_server_name: 'my_db' }),
      verdictOn(own, 'cline', {
        preToolUse: {
          toolName: 'use_mcp_tool',
          parameters: { server_name: 'my_db', tool_name: 'drop_table' },
        },
      }),
      verdictOn(own, 'codex', { hook_event_name: 'PreToolUse', tool_name: 'mcp__other__drop_table' }),
      verdictOn(own, 'opencode', { event: 'tool.execute.before', tool: 'other_drop_table' }),
      verdictOn(own, 'cursor', { ...CURSOR_MCP, mcp_server_name: 'other' }),
    ]);
    expect(verdicts).toEqual([...Array(6).fill('denied'), ...Array(3).fill('allowed')]);
  },
);

test("a rule for an agent's own fetch tool holds, and draws no warning", async () => {
  const approvals = { rules: [{ tool: 'WebFetch', decision: 'deny' }] };
  const payload = {
    hook_event_name: 'PreToolUse',
    tool_name: 'WebFetch',
    tool_input: { url: 'https://a.invalid' },
  };
  expect(await verdictOn(approvalsWith(approvals), 'claude-code', payload)).toBe('denied');
  expect(deadPatterns({ approvals })).toEqual([]);
});

test("Cursor's two MCP events are one call, and Callkeeper's own server is passed over", () => {
  const read = (more) =>
    HOOK_DIALECTS.cursor.read({ payload: { ...CURSOR_MCP, ...more }, env: {}, cwd: '/' });
  const call = { tool: 'mcp__db__drop_table', arguments: { table: 'a' }, effect: { kind: 'other' } };
  const result_json = '{"isError":true,"content":[{"type":"text","text":"No."}]}';
  expect(read({ mcp_server_name: 'db' })).toMatchObject({ kind: 'before', call });
  expect(read({ mcp_server_name: 'db', hook_event_name: 'afterMCPExecution', result_json })).toMatchObject({
    kind: 'after',
    call,
    report: { status: 'failed', text: 'No.' },
  });
  expect([read({ mcp_server_name: 'callkeeper' }), read({})]).toEqual([undefined, undefined]);
});

test('PowerShell is never harmless, and only its exact line is granted', async () => {
  const own = approvalsWith({ rules: [{ command: 'git status *', decision: 'allow' }] });
  const verdict = async (line) => own.verdict(await powerShell(own, line, 'prompt'));
  expect([await verdict('ls'), await verdict('git status')]).toEqual(['asks', 'asks']);
  await own.answer(await powerShell(own, 'npm test', 'prompt'), 'session');
  expect([await verdict('npm test'), await verdict('npm test -- a')]).toEqual(['allowed', 'asks']);
});

test('a relative path that is denied is also denied in a worktree that is made later', () => {
  const { folder, file, shell, verdict } = approvalsWith({ rules, default: 'allow' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@a.invalid', ...args], {
      cwd: folder,
      stdio: 'ignore',
    });
  const calls = (root) => [
    file('read', join(root, 'keys/a.pem')),
    shell(`cat ${root}/keys/a.pem`),
    file('read', join(root, 'src/keys/a.js')),
  ];
  const roots = [join(folder, '.claude/worktrees/a'), join(folder, '../beside')];
  git('init');
  git('commit', '--allow-empty', '-m', 'First');
  for (const root of roots) {
    expect(calls(root).map((call) => verdict(call))).toEqual(['allowed', 'allowed', 'allowed']);
    git('worktree', 'add', root);
    expect(calls(root).map((call) => verdict(call))).toEqual(['denied', 'denied', 'allowed']);
  }
});
