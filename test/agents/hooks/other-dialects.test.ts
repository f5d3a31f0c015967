// The payloads of Gemini CLI, Copilot CLI, Cline and OpenCode are shortened from real runs. Those of
// VS Code's chat and Cursor follow their documentation.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HOOK_DIALECTS } from '../../../src/agents/hooks/dialects';

const inputOf = (payload) => ({ payload, env: {}, cwd: '/elsewhere' });
const read = (id, payload) => HOOK_DIALECTS[id].read(inputOf(payload));

/** For each agent, a call's payload: before it or, with a result, after it. */
const PAYLOADS = {
  gemini: (tool_name, tool_input, tool_response?) => ({
    session_id: 's',
    cwd: '/p',
    timestamp: '2026-01-01T00:00:00Z',
    hook_event_name: tool_response ? 'AfterTool' : 'BeforeTool',
    ...{ tool_name, tool_input, tool_response },
  }),
  copilot: (toolName, toolArgs, toolResult?) => ({
    ...{ sessionId: 's', cwd: '/p', timestamp: 1 },
    ...{ toolName, toolArgs, toolResult },
  }),
  cline: (name, input, output?) => ({
    taskId: 'conversation',
    sessionContext: { rootSessionId: 's' },
    workspaceRoots: ['/p'],
    hookName: output ? 'tool_result' : 'tool_call',
    [output ? 'tool_result' : 'tool_call']: { id: 'c', name, input, output },
  }),
  opencode: (tool, args, result?) => ({
    event: result ? 'tool.execute.after' : 'tool.execute.before',
    ...{ sessionID: 's', cwd: '/p', callID: 'c', tool, args, result },
  }),
  vscode: (tool_name, tool_input, tool_response?) => ({
    ...{ session_id: 's', cwd: '/p', timestamp: '2026-01-01T00:00:00Z', tool_use_id: 'c' },
    hook_event_name: tool_response ? 'PostToolUse' : 'PreToolUse',
    ...{ tool_name, tool_input, tool_response },
  }),
  cursor: (tool_name, tool_input, tool_output?) => ({
    ...{ conversation_id: 's', cwd: '', workspace_roots: ['/p'], cursor_version: '3.0', tool_use_id: 'c' },
    hook_event_name: tool_output ? 'postToolUse' : 'preToolUse',
    ...{ tool_name, tool_input, tool_output },
  }),
};
const SHELLS = {
  gemini: 'run_shell_command',
  copilot: 'bash',
  cline: 'run_commands',
  opencode: 'bash',
  vscode: 'run_in_terminal',
  cursor: 'Shell',
};
const IDS = Object.keys(PAYLOADS);
const command = (id, result?) => PAYLOADS[id](SHELLS[id], { command: 'rm x' }, result);

const runs = (text, more?) => ({ kind: 'command', command: text, ...more });
const reads = (...paths) => ({ kind: 'read', paths });
const writes = { kind: 'edit', files: [{ path: 'a', content: 'n' }] };
const replaces = { kind: 'edit', files: [{ path: 'a', replacements: [{ old: 'o', new: 'n' }] }] };
const PATCH = '*** Begin Patch\n*** Delete File: a\n*** End Patch';
const changes = { kind: 'edit', files: [{ path: 'a' }] };

describe('what a call does', () => {
  it.each([
    ['gemini', 'run_shell_command', { command: 'ls', dir_path: 'sub' }, runs('ls', { folder: 'sub' })],
    ['gemini', 'read_many_files', { include: ['a', 'b'] }, reads('a', 'b')],
    ['gemini', 'replace', { file_path: 'a', old_string: 'o', new_string: 'n' }, replaces],
    ['gemini', 'replace', { file_path: 'a', old_string: '', new_string: 'n' }, writes],
    ['gemini', 'mcp_github_search', {}, { kind: 'other' }],
    ['copilot', 'bash', '{"command":"ls"}', runs('ls', { isPowerShell: false })],
    ['copilot', 'powershell', { command: 'ls' }, runs('ls', { isPowerShell: true })],
    ['copilot', 'create', { path: 'a', file_text: 'n' }, writes],
    ['copilot', 'str_replace_editor', { command: 'view', path: 'a' }, reads('a')],
    ['copilot', 'grep', { paths: '.env' }, { kind: 'search', path: '.env', readsLines: true }],
    ['copilot', 'grep', { paths: ['a', '.env'] }, reads('a', '.env')],
    ['copilot', 'apply_patch', PATCH, changes],
    ['cline', 'run_commands', { commands: ['ls', 'rm x'] }, runs('ls\nrm x')],
    ['cline', 'run_commands', { commands: ['cd /tmp', 'rm x'] }, runs("bash -c 'cd /tmp'\nrm x")],
    ['cline', 'run_commands', { commands: ['echo "', 'rm x'] }, runs(`bash -c 'echo "'\nrm x`)],
    ['cline', 'run_commands', { commands: [{ command: 'rm', args: ['a b'] }] }, runs("rm 'a b'")],
    ['cline', 'run_commands', { cmd: 'ls' }, runs('ls')],
    ['cline', 'run_commands', ['ls'], runs('ls')],
    ['cline', 'read_files', { files: [{ path: 'a' }, { file_path: 'b' }, 'c'] }, reads('a', 'b', 'c')],
    ['cline', 'read_files', '.env', reads('.env')],
    ['cline', 'editor', { path: 'a', new_text: 'n', insert_line: null }, writes],
    ['cline', 'editor', { path: 'a', old_text: 'o', new_text: 'n' }, replaces],
    ['opencode', 'bash', { command: 'ls', workdir: 'sub' }, runs('ls', { folder: 'sub' })],
    ['opencode', 'edit', { filePath: 'a', oldString: 'o', newString: 'n' }, replaces],
    ['opencode', 'apply_patch', { patchText: PATCH }, changes],
    ['opencode', 'webfetch', { url: 'https://a.test' }, { kind: 'fetch', target: 'https://a.test' }],
    ['vscode', 'create_and_run_task', { task: { command: 'rm', args: ['x'] } }, runs('rm x')],
    ['vscode', 'read_file', { filePath: 'a' }, reads('a')],
    ['vscode', 'replace_string_in_file', { filePath: 'a', oldString: 'o', newString: 'n' }, replaces],
    ['vscode', 'multi_replace_string_in_file', { replacements: [{ filePath: 'a' }] }, changes],
    ['cursor', 'Write', { file_path: 'a', content: 'n' }, writes],
    ['cursor', 'Delete', { file_path: 'a' }, changes],
  ])('%s: %s %j', (id, tool, args, effect) => {
    const event = read(id, PAYLOADS[id](tool, args));
    expect(event).toMatchObject({ kind: 'before', session: 's', folder: '/p', call: { tool, effect } });
  });

  it('does not take the text that Cline inserts for the whole file', () => {
    const event = read('cline', PAYLOADS.cline('editor', { path: 'a', new_text: 'n', insert_line: 1 }));
    expect(event.call.effect).toEqual(changes);
  });

  it("reads the payloads of Cline's extension", () => {
    const preToolUse = { toolName: 'execute_command', parameters: { command: 'ls' } };
    const event = read('cline', { hookName: 'PreToolUse', taskId: 's', workspaceRoots: ['/p'], preToolUse });
    expect(event).toMatchObject({ kind: 'before', session: 's', folder: '/p', call: { effect: runs('ls') } });
  });
});

describe('how a command ended', () => {
  const gemini = (output, trailer = '') => ({
    llmContent: `<untrusted_context>\nOutput: ${output}${trailer}\nProcess Group PGID: 7\n</untrusted_context>`,
    returnDisplay: output,
  });
  const copilot = (textResultForLlm) => ({ resultType: 'success', textResultForLlm });
  const clineFailure = { result: 'out', error: 'Command exited with code 3', success: false };

  it.each([
    ['gemini', gemini('out'), 'succeeded', 0],
    ['gemini', gemini('out', '\nExit Code: 3'), 'failed', 3],
    ['gemini', gemini('out\nExit Code: 5'), 'succeeded', 0],
    ['gemini', gemini('out', '\nSignal: 9'), 'failed', undefined],
    ['gemini', { llmContent: 'Command moved to background (PID: 7).' }, 'background', undefined],
    ['gemini', { llmContent: 'A summary of the output' }, 'ended', undefined],
    ['copilot', copilot('out\n<shellId: 1 completed with exit code 0>'), 'succeeded', 0],
    ['copilot', copilot('<exited with exit code 0>\n<shellId: 1 completed with exit code 3>'), 'failed', 3],
    ['copilot', copilot('<command started in background with shellId: 3>'), 'background', undefined],
    ['copilot', copilot('out'), 'ended', undefined],
    ['cline', [{ result: 'out', success: true }], 'succeeded', 0],
    ['cline', [{ result: 'out', success: true }, clineFailure], 'failed', 3],
    ['opencode', { output: 'out', metadata: { exit: 3 } }, 'failed', 3],
    ['opencode', { output: 'out', metadata: { exit: null } }, 'interrupted', undefined],
    ['vscode', 'out\nCommand exited with code 3', 'failed', 3],
    ['vscode', 'out', 'ended', undefined],
    ['cursor', '{"exitCode":3,"stdout":"out"}', 'failed', 3],
    ['cursor', '{"exitCode":0,"output":"out"}', 'succeeded', 0],
  ])('%s: %j', (id, result, status, exitStatus) => {
    const { report } = read(id, command(id, result));
    expect([report.status, report.exitStatus]).toEqual([status, exitStatus]);
  });

  it.each([
    ['copilot', { error: 'No such path' }, 'failed'],
    ['opencode', { event: 'tool.error', error: 'The user rejected permission to use this' }, 'refused'],
    ['cursor', { hook_event_name: 'postToolUseFailure', failure_type: 'permission_denied' }, 'refused'],
    ['cursor', { hook_event_name: 'postToolUseFailure', failure_type: 'timeout' }, 'failed'],
  ])('%s: the failure %j', (id, fields, status) => {
    expect(read(id, { ...command(id), ...fields }).report.status).toBe(status);
  });
});

describe('what is passed over', () => {
  it.each([
    ['gemini', 'mcp_callkeeper_job_wait'],
    ['copilot', 'callkeeper-job_wait'],
    ['cline', 'callkeeper__job_wait'],
    ['opencode', 'callkeeper_job_wait'],
    ['vscode', 'mcp_callkeeper_job_wait'],
    ['cursor', 'MCP:job_wait'],
  ])("%s: Callkeeper's own tool", (id, tool) => {
    expect(read(id, PAYLOADS[id](tool, {}))?.call).toBeUndefined();
    expect(read(id, PAYLOADS[id](tool, {}, { output: 'done' }))).toBeUndefined();
  });

  const fromCopilot = { ...PAYLOADS.vscode('Bash', { command: 'ls' }), tool_use_id: undefined };
  it.each([
    ["VS Code's call in Copilot's hook", 'copilot', command('vscode')],
    ["Copilot's call in VS Code's hook", 'vscode', fromCopilot],
    ["Copilot's stop in VS Code's hook", 'vscode', { hook_event_name: 'Stop', stop_reason: 'end_turn' }],
    ["Copilot's call in Claude Code's hook", 'claude-code', fromCopilot],
    ["VS Code's stop in Claude Code's hook", 'claude-code', { hook_event_name: 'Stop', timestamp: 'now' }],
  ])('%s', (_, id, payload) => expect(read(id, payload)).toBeUndefined());
});

describe('answers', () => {
  const write = (id, answer) => HOOK_DIALECTS[id].write(answer, read(id, command(id)), inputOf(command(id)));

  it.each([
    ['gemini', { decision: 'deny', reason: 'No.' }],
    ['copilot', { permissionDecision: 'deny', permissionDecisionReason: 'No.' }],
    ['cline', { cancel: true, errorMessage: 'No.' }],
    ['opencode', { deny: 'No.' }],
    ['vscode', { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny' } }],
    ['cursor', { permission: 'deny', agent_message: 'No.' }],
  ])('%s denies', (id, json) => {
    expect(write(id, { decision: 'deny', reason: 'No.' })).toMatchObject({ json });
    expect(write(id, {})).toEqual({});
  });

  it.each(['gemini', 'copilot'])('%s is never given a decision that would lift its own denial', (id) => {
    expect(HOOK_DIALECTS[id].abilities.canAsk).toBe(false);
    for (const decision of ['allow', 'ask']) expect(write(id, { decision })).toEqual({});
  });
});

it.each(IDS)('%s reads a command whatever its arguments and result are', (id) => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (args, result) => {
      expect(read(id, PAYLOADS[id](SHELLS[id], args, result)).call.tool).toBe(SHELLS[id]);
    }),
    { numRuns: 50 },
  );
});
